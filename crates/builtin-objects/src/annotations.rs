//! The lazily computed annotations of classes and modules.

use crate::class::own_attribute;
use taipan_core::import::is_initializing;
use taipan_core::prelude::*;

/// Calls an `__annotate__` function for its values.
fn compute(t: &Thread, annotate: Option<Value>) -> PyResult {
    let Some(annotate) = annotate.filter(ops::is_callable) else { return Ok(Dict::new().into()) };
    let annotations = call!(t, &annotate, 1)?;
    if !annotations.is_instance::<Dict>() {
        raise!(t, TypeError, "__annotate__ returned non-dict of type '{}'", annotations.type_name());
    }
    Ok(annotations)
}

fn checked_annotate<'a>(t: &Thread, value: Option<&'a Value>) -> PyResult<&'a Value> {
    match value {
        None => raise!(t, TypeError, "cannot delete __annotate__ attribute"),
        Some(value) if !value.is_none() && !ops::is_callable(value) => {
            raise!(t, TypeError, "__annotate__ must be callable or None")
        }
        Some(value) => Ok(value),
    }
}

/// What the class body set under `name`, or else what was stored under `hidden`.
fn class_entry(t: &Thread, class: &Type, name: &Str, hidden: &Str) -> PyResult<Option<Value>> {
    if !class.is_heap() {
        raise!(t, AttributeError, "type object '{}' has no attribute '{name}'", class.name());
    }
    own_attribute(t, class, name)?.map_or_else(|| own_attribute(t, class, hidden), |found| Ok(Some(found)))
}

#[getter(Type, "__annotate__")]
fn class_annotate(t: &Thread, this: &Type) -> PyResult {
    let hidden = intern!("__annotate_func__");
    let found = class_entry(t, this, intern!("__annotate__"), hidden)?;
    if found.is_none() {
        this.store(hidden, Some(Value::none()));
    }
    Ok(found.into())
}

#[setter(Type, "__annotate__")]
fn set_class_annotate(t: &Thread, this: &Type, value: Option<&Value>) -> PyResult<()> {
    this.check_mutable(t, intern!("__annotate__"))?;
    let annotate = checked_annotate(t, value)?;
    this.store(intern!("__annotate_func__"), Some(annotate.clone()));
    if !annotate.is_none() {
        this.store(intern!("__annotations_cache__"), None);
    }
    Ok(())
}

#[getter(Type, "__annotations__")]
fn class_annotations(t: &Thread, this: &Type) -> PyResult {
    let cache = intern!("__annotations_cache__");
    if let Some(found) = class_entry(t, this, intern!("__annotations__"), cache)? {
        return Ok(found);
    }
    let annotations = compute(t, Some(ops::get_attribute(t, &this.as_value(), intern!("__annotate__"))?))?;
    this.store(cache, Some(annotations.clone()));
    Ok(annotations)
}

#[setter(Type, "__annotations__")]
fn set_class_annotations(t: &Thread, this: &Type, value: Option<&Value>) -> PyResult<()> {
    let (name, cache) = (intern!("__annotations__"), intern!("__annotations_cache__"));
    this.check_mutable(t, name)?;
    if this.dict().get_str(name).is_some() {
        this.store(name, value.cloned());
        this.store(cache, None);
    } else if this.store(cache, value.cloned()).is_none() && value.is_none() {
        raise!(t, AttributeError, "{name}");
    }
    this.store(intern!("__annotate_func__"), None);
    this.store(intern!("__annotate__"), None);
    Ok(())
}

/// A subclass may give `__dict__` another meaning.
pub fn module_namespace(t: &Thread, module: &Value) -> PyResult<Ref<Dict>> {
    let namespace = ops::get_attribute(t, module, intern!("__dict__"))?;
    namespace.into_ref().map_err(|_| error!(t, TypeError, "<module>.__dict__ is not a dictionary"))
}

#[getter(Module, "__annotate__")]
fn module_annotate(t: &Thread, this: &Value) -> PyResult {
    let (namespace, name) = (module_namespace(t, this)?, intern!("__annotate__"));
    let annotate = Value::from(namespace.get_str(name));
    namespace.set_str(name, annotate.clone());
    Ok(annotate)
}

#[setter(Module, "__annotate__")]
fn set_module_annotate(t: &Thread, this: &Value, value: Option<&Value>) -> PyResult<()> {
    let (annotate, namespace) = (checked_annotate(t, value)?, module_namespace(t, this)?);
    namespace.set_str(intern!("__annotate__"), annotate.clone());
    if !annotate.is_none() {
        namespace.remove_str(intern!("__annotations__"));
    }
    Ok(())
}

#[getter(Module, "__annotations__")]
fn module_annotations(t: &Thread, this: &Value) -> PyResult {
    let (namespace, name) = (module_namespace(t, this)?, intern!("__annotations__"));
    if let Some(found) = namespace.get_str(name) {
        return Ok(found);
    }
    let may_get_more = is_initializing(t, ops::find_attribute(t, this, intern!("__spec__"))?.as_ref())?;
    let annotations = compute(t, namespace.get_str(intern!("__annotate__")))?;
    if !may_get_more {
        namespace.set_str(name, annotations.clone());
    }
    Ok(annotations)
}

#[setter(Module, "__annotations__")]
fn set_module_annotations(t: &Thread, this: &Value, value: Option<&Value>) -> PyResult<()> {
    let (namespace, name) = (module_namespace(t, this)?, intern!("__annotations__"));
    match value {
        Some(value) => namespace.set_str(name, value.clone()),
        None => drop(namespace.remove_str(name).ok_or_else(|| error!(t, AttributeError, "{name}"))?),
    }
    namespace.remove_str(intern!("__annotate__"));
    Ok(())
}
