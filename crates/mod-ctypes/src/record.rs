//! Structs and unions. `ctypes._layout` decides where their fields go.

use crate::ctype::{CType, Geometry, Kind, Metaclass, begin_initializing};
use crate::data::CData;
use crate::field::CField;
use taipan_core::import;
use taipan_core::prelude::*;

/// The metaclass of structs.
#[class("_ctypes.PyCStructType", base = Metaclass, subclassable)]
pub struct StructureType;

/// The metaclass of unions.
#[class("_ctypes.UnionType", base = Metaclass, subclassable)]
pub struct UnionType;

/// The base of structs. A subclass lists its names and types in `_fields_`.
#[class("_ctypes.Structure", base = CData, subclassable)]
pub struct Structure;

/// The base of unions. A subclass lists its names and types in `_fields_`.
#[class("_ctypes.Union", base = CData, subclassable)]
pub struct Union;

fn fields_in(tuple: &Tuple) -> impl Iterator<Item = &CField> {
    tuple.as_slice().iter().filter_map(Value::downcast_exact)
}

fn fields_of(ctype: &CType) -> Ref<Tuple> {
    ctype.fields.get().unwrap_or_else(|| Tuple::empty().to_ref())
}

/// The class's base, if that is a record itself.
fn concrete_base(class: &Type) -> Option<(Ref<Type>, Ref<CType>)> {
    let base = class.base()?;
    Some((base.to_ref(), CType::of(base).filter(|ctype| matches!(ctype.kind, Kind::Record))?.to_ref()))
}

#[slot(StructureType, init, "PyCStructType(*args, **kwargs)")]
#[slot(UnionType, init, "UnionType(*args, **kwargs)")]
fn initialize_class(t: &Thread, class: &Type, args: Args) -> PyResult<()> {
    begin_initializing(t, class, args)?;
    if class.dict().get_str(intern!("_abstract_")).is_some() {
        return Ok(());
    }
    let ctype = CType::new(Kind::Record, Geometry::single("B", 0)).attach(t, class)?;
    if let Some(fields) = class.dict().get_str(intern!("_fields_")) {
        return ops::set_attribute(t, &class.as_value(), intern!("_fields_"), &fields);
    }
    if let Some((_, base)) = concrete_base(class) {
        base.is_final.set(true);
        ctype.size.set(base.size.get());
        ctype.alignment.set(base.alignment.get());
        ctype.length.set(base.length.get());
        ctype.classes.set(base.classes.get());
        ctype.has_pointer.set(base.has_pointer.get());
        ctype.geometry.set(base.geometry.get());
        ctype.fields.set(base.fields.get());
    }
    Ok(())
}

#[slot(StructureType, set_attribute)]
#[slot(UnionType, set_attribute)]
fn set_class_attribute(t: &Thread, class: &Type, name: &Str, value: Option<&Value>) -> PyResult<()> {
    if let Some(fields) = value.filter(|_| name.equals("_fields_")) {
        lay_out(t, class, fields)?;
        add_anonymous_fields(t, class)?;
    }
    Type::static_type().slots().set_attribute.get().expect("`type` has the slot")(t, &class.as_value(), name, value)
}

fn compute_layout(t: &Thread, class: &Type, declared: &Value, base: Option<&Type>) -> PyResult {
    let get_layout = import::import_attribute(t, "ctypes._layout", "get_layout")?;
    call!(t, &get_layout, class, declared, class.class().is_subtype(StructureType::static_type()), base)
}

fn lay_out(t: &Thread, class: &Type, declared: &Value) -> PyResult<()> {
    let Some(ctype) = CType::of(class).filter(|ctype| matches!(ctype.kind, Kind::Record)) else {
        raise!(t, TypeError, "ctypes state is not initialized");
    };
    if ctype.is_final.get() {
        raise!(t, AttributeError, "_fields_ is final");
    }
    let (base_class, base) = concrete_base(class).unzip();
    let layout = compute_layout(t, class, declared, base_class.as_deref())?;
    let measure = |name: &Str| {
        let number = number::to_isize(t, &ops::get_attribute(t, &layout, name)?)?;
        usize::try_from(number).map_err(|_| error!(t, ValueError, "{name} must be a non-negative integer"))
    };
    let (alignment, size) = (measure(intern!("align"))?, measure(intern!("size"))?);
    let format = ops::str(t, &ops::get_attribute(t, &layout, intern!("format_spec"))?)?;
    let own = Tuple::from_iterable(t, &ops::get_attribute(t, &layout, intern!("fields"))?)?;

    let mut classes = base.as_ref().map(|base| base.classes.get()).unwrap_or_default();
    let mut has_pointer = base.as_ref().is_some_and(|base| base.has_pointer.get());
    for field in own.as_slice() {
        let Some(field) = field.downcast::<CField>() else {
            raise!(t, TypeError, "fields must be of type CField, got {}", field.class().full_name());
        };
        let member = CType::concrete(t, &field.member)?;
        member.is_final.set(true);
        has_pointer |= member.has_pointer.get();
        classes.include(member.classes.get(), field.offset, field.is_aligned(member));
        ops::set_attribute(t, &class.as_value(), &field.name, &field.as_value())?;
    }
    let inherited = base.as_deref().map_or_else(|| Tuple::empty().to_ref(), fields_of);
    let fields = Tuple::concat(t, inherited.as_slice(), own.as_slice())?;
    if ctype.is_final.replace(true) {
        raise!(t, AttributeError, "Structure or union cannot contain itself");
    }
    ctype.size.set(size);
    ctype.alignment.set(alignment);
    ctype.length.set(fields.len());
    ctype.classes.set(classes);
    ctype.has_pointer.set(has_pointer);
    ctype.geometry.set(Geometry::single(&format.to_string(), size));
    ctype.fields.set(Some(fields));
    Ok(())
}

/// Makes the fields of the members that `_anonymous_` names into fields of the class itself.
fn add_anonymous_fields(t: &Thread, class: &Type) -> PyResult<()> {
    let Some(names) = ops::find_attribute(t, &class.as_value(), intern!("_anonymous_"))? else { return Ok(()) };
    if !ops::is_iterable(&names) {
        raise!(t, TypeError, "_anonymous_ must be a sequence");
    }
    for name in ops::collect(t, &names)? {
        let name = ops::attribute_name(t, &name)?;
        let Ok(field) = ops::get_attribute(t, &class.as_value(), name)?.into_ref::<CField>() else {
            raise!(t, AttributeError, "'{name}' is specified in _anonymous_ but not in _fields_");
        };
        field.is_anonymous.set(true);
        lift_fields(t, class, &field)?;
    }
    Ok(())
}

fn lift_fields(t: &Thread, class: &Type, outer: &CField) -> PyResult<()> {
    t.check_stack(" while adding anonymous fields")?;
    ops::get_attribute(t, &outer.member.as_value(), intern!("_fields_"))?;
    for inner in fields_in(&fields_of(CType::concrete(t, &outer.member)?)) {
        let lifted = inner.seen_through(outer);
        match inner.is_anonymous.get() {
            true => lift_fields(t, class, &lifted)?,
            false => ops::set_attribute(t, &class.as_value(), &inner.name, &lifted.as_value())?,
        }
    }
    Ok(())
}

#[slot(Structure, new, "Structure(*args, **kwargs)")]
#[slot(Union, new, "Union(*args, **kwargs)")]
fn new(t: &Thread, class: &Type, _args: Args) -> PyResult<Ref<CData>> {
    CData::zeroed(t, class)
}

#[slot(Structure, init, "Structure(*args, **kwargs)")]
#[slot(Union, init, "Union(*args, **kwargs)")]
fn initialize(t: &Thread, this: &Value, args: Args) -> PyResult<()> {
    let fields = fields_of(CType::concrete(t, this.class())?);
    for (field, value) in fields_in(&fields).zip(args.positional()) {
        if args.keywords().any(|(name, _)| *name == *field.name) {
            raise!(t, TypeError, "duplicate values for field {}", ops::repr(t, &field.name.as_value())?);
        }
        ops::set_attribute(t, this, &field.name, value)?;
    }
    if args.positional().len() > fields.len() {
        raise!(t, TypeError, "too many initializers");
    }
    args.keywords().try_for_each(|(name, value)| ops::set_attribute(t, this, name, value))
}
