//! Reading, writing and deleting attributes.

use super::Method;
use crate::prelude::*;
use crate::types::{AttributeAccess, flags};
use crate::{descriptor, instance};

#[inline]
pub fn attribute_name<'a>(t: &Thread, name: &'a Value) -> PyResult<&'a Str> {
    name.downcast().ok_or_else(|| error!(t, TypeError, "attribute name must be string, not '{}'", name.type_name()))
}

#[inline]
fn through_slot(t: &Thread, object: &Value, name: &Str) -> PyResult {
    t.check_stack(" while getting an attribute")?;
    object
        .class()
        .slots()
        .get_attribute
        .get()
        .map_or_else(|| Err(no_attribute(t, object, name)), |get| get(t, object, name))
}

#[inline]
pub fn get_attribute(t: &Thread, object: &Value, name: &Str) -> PyResult {
    through_slot(t, object, name).map_err(|_| blame(t, object, name))
}

/// Tells a pending `AttributeError` that does not know it which access failed, for the sake of suggestions.
#[cold]
pub fn blame(t: &Thread, object: &Value, name: &Str) -> Raised {
    exception::with_pending(t, |error: &exception::AttributeError| {
        if !error.name.is_set() && !error.obj.is_set() {
            error.name.set(Some(name.into()));
            error.obj.set(Some(object.clone()));
        }
    })
}

/// `None` where `get_attribute` would raise `AttributeError`.
pub fn find_attribute(t: &Thread, object: &Value, name: &Str) -> PyResult<Option<Value>> {
    t.check_stack(" while getting an attribute")?;
    let found = match object.class().attribute_access() {
        AttributeAccess::Generic => generic_find_attribute(t, object, name),
        AttributeAccess::Class if let Some(class) = object.downcast::<Type>() => class.find_attribute(t, name),
        AttributeAccess::Module if let Some(module) = object.downcast::<Module>() => module.find_attribute(t, name),
        _ => through_slot(t, object, name).map(Some),
    };
    Ok(t.catch::<exception::AttributeError, _>(found)?.flatten())
}

/// As `get_attribute`, but leaves a method unbound.
pub fn get_method(t: &Thread, object: &Value, name: &Str) -> PyResult<Method> {
    if matches!(object.class().attribute_access(), AttributeAccess::Generic | AttributeAccess::GenericThenGetattr)
        && let Some(found) =
            object.class().lookup(name).filter(|found| found.class().has_flag(flags::METHOD_DESCRIPTOR))
    {
        return Ok(instance::find(t, object, name)?.map_or(Method::Unbound(found), Method::Bound));
    }
    get_attribute(t, object, name).map(Method::Bound)
}

#[inline]
fn assign(t: &Thread, object: &Value, name: &Str, value: Option<&Value>) -> PyResult<()> {
    object.class().slots().set_attribute.get().unwrap_or(generic_set_attribute)(t, object, name, value)
}

#[inline]
pub fn set_attribute(t: &Thread, object: &Value, name: &Str, value: &Value) -> PyResult<()> {
    assign(t, object, name, Some(value))
}

pub fn delete_attribute(t: &Thread, object: &Value, name: &Str) -> PyResult<()> {
    assign(t, object, name, None)
}

/// `object.__getattribute__`, with `None` where neither the object nor its class has the name.
#[inline(always)]
pub fn generic_find_attribute(t: &Thread, object: &Value, name: &Str) -> PyResult<Option<Value>> {
    let Some(found) = object.class().lookup(name) else { return instance::find(t, object, name) };
    if !descriptor::overrides_instance(&found)
        && let Some(own) = instance::find(t, object, name)?
    {
        return Ok(Some(own));
    }
    descriptor::bind(t, found, object).map(Some)
}

/// `object.__getattribute__`.
pub fn generic_get_attribute(t: &Thread, object: &Value, name: &Str) -> PyResult {
    generic_find_attribute(t, object, name)?.ok_or_else(|| no_attribute(t, object, name))
}

/// `object.__setattr__` and `object.__delattr__`.
pub fn generic_set_attribute(t: &Thread, object: &Value, name: &Str, value: Option<&Value>) -> PyResult<()> {
    let found = object.class().lookup(name);
    if let Some(found) = &found
        && let Some(set) = found.class().slots().descriptor_set.get()
    {
        return set(t, found, object, value);
    }
    let removed = match (instance::attributes(object), value) {
        (Some(_), Some(value)) => {
            instance::store(object, name, value.clone());
            return Ok(());
        }
        (Some(attributes), None) => match attributes.remove(name) {
            // CPython names the object only where it has looked in a dict.
            None if object.class().has_flag(flags::INLINE_VALUES) => {
                raise!(t, AttributeError, "{}", absence(object, name))
            }
            removed => removed,
        },
        (None, _) => {
            let dict = instance::dict(object).ok_or_else(|| nowhere_to_store(t, object, name, found.is_some()))?;
            match value {
                Some(value) => {
                    return dict.set(
                        t,
                        if name.is_exact() { name.intern().into() } else { name.into() },
                        value.clone(),
                    );
                }
                None => dict.remove(t, &name.as_value())?,
            }
        }
    };
    removed.map(drop).ok_or_else(|| no_attribute(t, object, name))
}

#[cold]
pub fn no_attribute(t: &Thread, object: &Value, name: &Str) -> Raised {
    exception::attribute_error(t, object, name, format_args!("{}", absence(object, name)))
}

fn absence(object: &Value, name: &Str) -> impl std::fmt::Display {
    std::fmt::from_fn(move |out| write!(out, "'{}' object has no attribute '{name}'", object.type_name()))
}

#[cold]
fn nowhere_to_store(t: &Thread, object: &Value, name: &Str, is_on_class: bool) -> Raised {
    let class = object.type_name();
    if is_on_class {
        return error!(t, AttributeError, "'{class}' object attribute '{name}' is read-only");
    }
    let reason =
        if object.class().has_generic_set_attribute() { " and no __dict__ for setting new attributes" } else { "" };
    exception::attribute_error(t, object, name, format_args!("{}{reason}", absence(object, name)))
}
