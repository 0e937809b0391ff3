//! Typed pointers.

use crate::array::Row;
use crate::ctype::{CType, Geometry, Kind, Metaclass, begin_initializing};
use crate::data::CData;
use crate::scalar::Basic;
use taipan_core::prelude::*;
use taipan_core::slice::{Slice, Span};

/// The metaclass of pointers.
#[class("_ctypes.PyCPointerType", base = Metaclass, subclassable)]
pub struct PointerType;

/// The base of pointers. POINTER() makes a subclass.
#[class("_ctypes._Pointer", base = CData, subclassable)]
pub struct Pointer;

/// What a pointer keeps, by these indices: what its target relies on, and the target.
const DEPENDENCIES: isize = 0;
const TARGET: isize = 1;

/// Sets what a pointer class points to, and returns the description of that.
fn aim<'a>(t: &Thread, class: &Type, ctype: &CType, target: &'a Value) -> PyResult<&'a CType> {
    let Some(target_class) = target.downcast::<Type>() else { raise!(t, TypeError, "_type_ must be a type") };
    let Some(described) = CType::of(target_class) else {
        raise!(t, TypeError, "{} must have storage info", ops::repr(t, target)?);
    };
    ctype.item.set(Some(target_class.to_ref()));
    if !described.pointer_class.is_set() {
        described.pointer_class.set(Some(class.to_value()));
    }
    Ok(described)
}

#[slot(PointerType, init, "PyCPointerType(*args, **kwargs)")]
fn initialize_class(t: &Thread, class: &Type, args: Args) -> PyResult<()> {
    let namespace = begin_initializing(t, class, args)?;
    let ctype = CType::like(Basic::VoidPointer, Kind::Pointer, "").attach(t, class)?;
    ctype.length.set(2);
    let Some(target) = namespace.and_then(|namespace| namespace.get_str(intern!("_type_"))) else { return Ok(()) };
    let Geometry { format, shape, .. } = &*aim(t, class, &ctype, &target)?.geometry.get();
    let extents: Vec<_> = shape.iter().map(usize::to_string).collect();
    let shape = if extents.is_empty() { String::new() } else { format!("({})", extents.join(",")) };
    let format = if format.is_empty() { c"B" } else { format }.to_string_lossy();
    ctype.geometry.set(Geometry::single(&format!("&{shape}{format}"), ctype.size.get()));
    Ok(())
}

/// Say what this class points to.
#[method(PointerType, "set_type(self, type, /)")]
fn set_type(t: &Thread, class: &Type, target: &Value) -> PyResult<()> {
    aim(t, class, CType::concrete(t, class)?, target)?;
    class.store(intern!("_type_"), Some(target.clone()));
    Ok(())
}

fn target_class(t: &Thread, class: &Type) -> PyResult<Ref<Type>> {
    let target = CType::of(class).and_then(|ctype| ctype.item.get());
    target.ok_or_else(|| error!(t, TypeError, "Cannot create instance: has no _type_"))
}

#[inline]
fn targets<'a>(t: &Thread, this: &'a CData) -> PyResult<Row<'a>> {
    let (start, item) = (this.address(), target_class(t, this.class())?);
    if start.is_null() {
        raise!(t, ValueError, "NULL pointer access");
    }
    let stride = CType::concrete(t, &item)?.size.get();
    // SAFETY: the program vouches for its pointers and their indices.
    Ok(unsafe { Row::new(this, item, start, stride) })
}

#[slot(Pointer, new, "_Pointer(*args, **kwargs)")]
fn new(t: &Thread, class: &Type, _args: Args) -> PyResult<Ref<CData>> {
    target_class(t, class)?;
    CData::zeroed(t, class)
}

#[slot(Pointer, init, "_Pointer(*args, **kwargs)")]
fn initialize(t: &Thread, this: &CData, args: Args) -> PyResult<()> {
    match Args::new(args.positional()).between(t, "POINTER", 0, 1)? {
        [] => Ok(()),
        given => set_contents(t, this, given.first()),
    }
}

/// The object that is pointed to.
#[getter(Pointer, "contents")]
fn contents(t: &Thread, this: &CData) -> PyResult {
    targets(t, this)?.place(0).instance(t)
}

fn undeleted<'a>(t: &Thread, value: Option<&'a Value>) -> PyResult<&'a Value> {
    value.ok_or_else(|| error!(t, TypeError, "Pointer does not support item deletion"))
}

#[setter(Pointer, "contents")]
fn set_contents(t: &Thread, this: &CData, value: Option<&Value>) -> PyResult<()> {
    let value = undeleted(t, value)?;
    let Some(target) = value.downcast::<CData>() else {
        let wanted = target_class(t, this.class())?;
        raise!(t, TypeError, "expected {} instead of {}", wanted.name(), value.type_name());
    };
    this.set_address(target.start());
    this.keep(t, TARGET, Some(value.clone()))?;
    this.keep(t, DEPENDENCIES, target.dependencies())
}

#[slot(Pointer, truth)]
fn truth(this: &CData) -> bool {
    !this.address().is_null()
}

/// A pointer has no length, so negative bounds do not count from the end.
fn span_of(t: &Thread, slice: &Slice) -> PyResult<Span> {
    let bound = |value: &Value| {
        value.unless_none().map(|value| number::to_index(t, value, exception::ValueError::static_type())).transpose()
    };
    let step = bound(&slice.step)?.unwrap_or(1);
    let start = match bound(&slice.start)? {
        _ if step == 0 => raise!(t, ValueError, "slice step cannot be zero"),
        None if step < 0 => raise!(t, ValueError, "slice start is required for step < 0"),
        start => start.unwrap_or(0),
    };
    let Some(stop) = bound(&slice.stop)? else { raise!(t, ValueError, "slice stop is required") };
    let len = if (step > 0) == (start < stop) { start.abs_diff(stop).div_ceil(step.unsigned_abs()) } else { 0 };
    Ok(Span { start, step, len })
}

#[slot(Pointer, get_item)]
fn get_item(t: &Thread, this: &CData, key: &Value) -> PyResult {
    if let Some(slice) = key.downcast_exact::<Slice>() {
        let span = span_of(t, slice)?;
        // SAFETY: no index is used.
        let nothing = || target_class(t, this.class()).map(|item| unsafe { Row::new(this, item, this.address(), 0) });
        return if span.len == 0 { nothing()? } else { targets(t, this)? }.slice(t, span);
    }
    if !number::has_index(key) {
        raise!(t, TypeError, "Pointer indices must be integer");
    }
    let index = number::to_index(t, key, exception::IndexError::static_type())?;
    targets(t, this)?.place(index).get(t)
}

#[slot(Pointer, set_item)]
fn set_item(t: &Thread, this: &CData, key: &Value, value: Option<&Value>) -> PyResult<()> {
    if !number::has_index(key) {
        raise!(t, TypeError, "sequence index must be integer, not '{}'", key.type_name());
    }
    let (index, value) = (number::to_index(t, key, exception::IndexError::static_type())?, undeleted(t, value)?);
    targets(t, this)?.set(t, index, value)
}
