//! The classes of single numbers, characters and untyped pointers.

use crate::assigned;
use crate::call::Conversion;
use crate::ctype::{CType, Kind, Metaclass, begin_initializing};
use crate::data::CData;
use crate::scalar::{Basic, LETTERS, Scalar};
use taipan_core::descriptor::ClassMethodDescriptor;
use taipan_core::prelude::*;

/// The metaclass of simple C types.
#[class("_ctypes.PyCSimpleType", base = Metaclass, subclassable)]
pub struct SimpleType;

/// The base of simple C types. A subclass names its type with a letter in `_type_`.
#[class("_ctypes._SimpleCData", base = CData, subclassable)]
pub struct Simple;

fn declared_scalar(t: &Thread, class: &Type) -> PyResult<Scalar> {
    let Some(declared) = ops::find_attribute(t, &class.as_value(), intern!("_type_"))? else {
        raise!(t, AttributeError, "class must define a '_type_' attribute");
    };
    let Some(declared) = declared.downcast::<Str>() else {
        raise!(t, TypeError, "class must define a '_type_' string attribute");
    };
    let &[letter] = declared.to_str(t)?.as_bytes() else {
        raise!(t, ValueError, "class must define a '_type_' attribute which must be a string of length 1");
    };
    Scalar::from_letter(letter).ok_or_else(|| {
        let rule = "which must be\na single character string containing one of the\nsupported types";
        error!(t, AttributeError, "class must define a '_type_' attribute {rule}: '{LETTERS}'.")
    })
}

fn is_fundamental(class: &Type) -> bool {
    class.base().is_some_and(|base| base.is(Simple::static_type()))
}

fn describe(t: &Thread, class: &Type, scalar: Scalar) -> PyResult<()> {
    let kind = if is_fundamental(class) { Kind::Fundamental(scalar) } else { Kind::Simple(scalar) };
    CType::like(scalar.basic, kind, &scalar.format()).attach(t, class).map(drop)
}

#[slot(SimpleType, init, "PyCSimpleType(*args, **kwargs)")]
fn initialize_class(t: &Thread, class: &Type, args: Args) -> PyResult<()> {
    begin_initializing(t, class, args)?;
    let scalar = declared_scalar(t, class)?;
    describe(t, class, scalar)?;
    let conversion = match scalar.basic {
        Basic::CharPointer => Some(Conversion::CharPointer),
        Basic::WideCharPointer => Some(Conversion::WideCharPointer),
        Basic::VoidPointer => Some(Conversion::VoidPointer),
        _ => None,
    };
    if let Some(conversion) = conversion.filter(|_| is_fundamental(class)) {
        class.store(intern!("from_param"), Some(ClassMethodDescriptor::new(class, conversion.function()).into()));
    }
    match args.positional() {
        [name, bases, namespace]
            if class.class().is(SimpleType::static_type()) && scalar.basic.has_other_byte_order() =>
        {
            let name = ops::add(t, name, &"_be".into())?;
            let new = ops::get_attribute(t, &Type::static_type().as_value(), intern!("__new__"))?;
            let arguments = [class.class().to_value(), name, bases.clone(), namespace.clone()];
            let twin = args.keywords().with_positional(&arguments, |args| ops::call(t, &new, args))?;
            twin.downcast().map_or(Ok(()), |twin| pair_byte_orders(t, class, twin, scalar))
        }
        _ => Ok(()),
    }
}

fn pair_byte_orders(t: &Thread, little: &Type, big: &Type, scalar: Scalar) -> PyResult<()> {
    describe(t, big, scalar.swapped())?;
    for class in [little, big] {
        class.store(intern!("__ctype_be__"), Some(big.to_value()));
        class.store(intern!("__ctype_le__"), Some(little.to_value()));
    }
    Ok(())
}

#[slot(Simple, new, "_SimpleCData(*args, **kwargs)")]
fn new(t: &Thread, class: &Type, _args: Args) -> PyResult<Ref<CData>> {
    CData::zeroed(t, class)
}

#[slot(Simple, init, "_SimpleCData(*args, **kwargs)")]
fn initialize(t: &Thread, this: &CData, args: Args) -> PyResult<()> {
    match Args::new(args.positional()).between(t, "__init__", 0, 1)? {
        [] => Ok(()),
        given => set_value(t, this, given.first()),
    }
}

#[inline]
fn scalar_of(t: &Thread, this: &CData) -> PyResult<Scalar> {
    this.ctype(t)?.scalar().ok_or_else(|| error!(t, TypeError, "abstract class"))
}

/// The contents, as a Python value.
#[getter(Simple, "value")]
fn value(t: &Thread, this: &CData) -> PyResult {
    // SAFETY: the instance has room for its type, and the program vouches for a pointer in it.
    unsafe { scalar_of(t, this)?.read(t, this.start()) }
}

#[setter(Simple, "value")]
fn set_value(t: &Thread, this: &CData, value: Option<&Value>) -> PyResult<()> {
    // SAFETY: the instance has room for its type.
    let kept = unsafe { scalar_of(t, this)?.write(t, this.start(), assigned(t, value)?) }?;
    this.keep(t, 0, kept)
}

#[slot(Simple, truth)]
fn truth(this: &CData) -> bool {
    this.with_bytes(|bytes| bytes.iter().any(|&byte| byte != 0))
}

#[slot(Simple, repr)]
fn repr(t: &Thread, this: &CData) -> PyResult<String> {
    let name = this.class().name();
    if !is_fundamental(this.class()) {
        return Ok(format!("<{name} object at {:#x}>", this.as_value().word()));
    }
    Ok(format!("{name}({})", ops::repr(t, &value(t, this)?)?))
}

/// Return what an output parameter of this type stands for.
#[method(Simple, "__ctypes_from_outparam__(self, /)")]
fn from_output_parameter(t: &Thread, this: &CData) -> PyResult {
    if is_fundamental(this.class()) { value(t, this) } else { Ok(this.to_value()) }
}
