//! The methods of `object`.

use taipan_core::prelude::*;
use taipan_core::{BaseObject, audit, instance};

/// The object's class.
#[getter(BaseObject, "__class__")]
fn class(this: &Value) -> Value {
    this.class().to_value()
}

#[setter(BaseObject, "__class__")]
fn set_class(t: &Thread, this: &Value, class: Option<&Value>) -> PyResult<()> {
    let Some(given) = class else { raise!(t, TypeError, "can't delete __class__ attribute") };
    let Some(class) = given.downcast::<Type>() else {
        raise!(t, TypeError, "__class__ must be set to a class, not '{}' object", given.type_name());
    };
    audit!(t, "object.__setattr__", this, "__class__", class)?;
    instance::set_class(t, this, class)
}

/// Return str(self), which is all that an empty format asks for. Any other format is a TypeError.
#[method(BaseObject, "__format__(self, format_spec, /)")]
fn format(t: &Thread, this: &Value, spec: &Str) -> PyResult<Ref<Str>> {
    if !spec.is_empty() {
        raise!(t, TypeError, "unsupported format string passed to {}.__format__", this.type_name());
    }
    ops::str(t, this)
}

/// The object's own size in bytes.
#[method(BaseObject, "__sizeof__(self, /)")]
fn size(this: &Value) -> usize {
    instance::fixed_and_item_size(this)
}

/// The names that dir() lists.
#[method(BaseObject, "__dir__(self, /)")]
fn dir(t: &Thread, this: &Value) -> PyResult<Ref<List>> {
    let names = Dict::new();
    if let Some(own) = ops::find_attribute(t, this, intern!("__dict__"))?.filter(Value::is_instance::<Dict>) {
        names.update(t, &own)?;
    }
    if let Some(class) = ops::find_attribute(t, this, intern!("__class__"))? {
        merge_class_names(t, &names, &class)?;
    }
    Ok(keys(&names))
}

pub fn keys(dict: &Dict) -> Ref<List> {
    List::from_vec(dict.entries().map(|(name, _)| name).collect())
}

/// Adds the attributes of anything that acts as a class, and of its bases.
pub fn merge_class_names(t: &Thread, names: &Dict, class: &Value) -> PyResult<()> {
    t.check_stack(" while listing attributes")?;
    if let Some(own) = ops::find_attribute(t, class, intern!("__dict__"))? {
        names.update(t, &own)?;
    }
    let Some(bases) = ops::find_attribute(t, class, intern!("__bases__"))? else { return Ok(()) };
    (0..ops::length(t, &bases)?).try_for_each(|at| merge_class_names(t, names, &ops::get_item(t, &bases, &at.into())?))
}

/// Runs when the class is subclassed. This one does nothing.
#[class_method(BaseObject, "__init_subclass__(cls, /)")]
fn init_subclass(t: &Thread, class: &Type, args: Args) -> PyResult<()> {
    match args.values().len() {
        0 => Ok(()),
        _ if args.has_keywords() => {
            raise!(t, TypeError, "{}.__init_subclass__() takes no keyword arguments", class.qualname())
        }
        given => raise!(t, TypeError, "{}.__init_subclass__() takes no arguments ({given} given)", class.qualname()),
    }
}

/// Lets an abstract class decide issubclass(): True, False, or NotImplemented for the usual rules.
#[class_method(BaseObject, "__subclasshook__(cls, object, /)")]
fn subclass_hook(_class: &Type, _candidate: &Value) -> Value {
    Value::not_implemented()
}
