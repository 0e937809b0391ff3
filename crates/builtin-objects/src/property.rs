//! The methods of `property`.

use crate::decorator::is_abstract;
use taipan_core::descriptor::{Property, present_as_members};
use taipan_core::prelude::*;
use taipan_core::watch;

#[slot(Property, new, "property(*args, **kwargs)")]
fn new(class: &Type, _args: Args) -> Ref<Property> {
    Property::empty(class)
}

#[slot(Property, init, "property(fget=None, fset=None, fdel=None, doc=None)")]
fn init(
    t: &Thread,
    this: &Property,
    get: Option<Value>,
    set: Option<Value>,
    delete: Option<Value>,
    doc: Option<Value>,
) -> PyResult<()> {
    watch::descriptor_will_change(this.header());
    let _old = (
        this.getter.replace(get.clone()),
        this.setter.replace(set),
        this.deleter.replace(delete),
        this.doc.take(),
        this.name.take(),
    );
    let name = intern!("__doc__");
    let getters_doc = match get {
        Some(get) if doc.is_none() => ops::find_attribute(t, &get, name)?.filter(|doc| !doc.is_none()),
        _ => None,
    };
    this.doc_is_getters.set(getters_doc.is_some());
    if this.is_exact() {
        this.doc.set(doc.or(getters_doc));
        return Ok(());
    }
    // A subclass's own `__doc__` hides the member, so the instance must carry it. One with `__slots__` may not be able to.
    let stored = ops::set_attribute(t, &this.as_value(), name, &doc.or(getters_doc).into());
    if this.doc_is_getters.get() { stored } else { t.catch::<exception::AttributeError, _>(stored).map(drop) }
}

fn functions(this: &Property) -> [Option<Value>; 3] {
    [this.getter.get(), this.setter.get(), this.deleter.get()]
}

/// A property of the same class, with one of its three functions replaced.
fn copy_with(t: &Thread, this: &Property, index: usize, function: &Value) -> PyResult {
    let mut functions = functions(this);
    if !function.is_none() {
        functions[index] = Some(function.clone());
    }
    let [get, set, delete] = functions;
    let doc = this.doc.get().filter(|_| !this.doc_is_getters.get() || get.is_none());
    let copy = call!(t, &this.class().to_value(), get, set, delete, doc)?;
    copy.downcast::<Property>().inspect(|copy| copy.name.set(this.name.get()));
    Ok(copy)
}

/// Copy the property, with another function to read it.
#[method(Property, "getter(self, object, /)")]
fn with_getter(t: &Thread, this: &Property, function: &Value) -> PyResult {
    copy_with(t, this, 0, function)
}

/// Copy the property, with another function to assign it.
#[method(Property, "setter(self, object, /)")]
fn with_setter(t: &Thread, this: &Property, function: &Value) -> PyResult {
    copy_with(t, this, 1, function)
}

/// Copy the property, with another function to delete it.
#[method(Property, "deleter(self, object, /)")]
fn with_deleter(t: &Thread, this: &Property, function: &Value) -> PyResult {
    copy_with(t, this, 2, function)
}

/// Learn the name that the property has in its class.
#[method(Property, "__set_name__(self, owner, name, /)")]
fn learn_name(t: &Thread, this: &Property, args: Args) -> PyResult<()> {
    let [_, name] = args.without_keywords(t, "property.__set_name__")? else {
        raise!(t, TypeError, "__set_name__() takes 2 positional arguments but {} were given", args.values().len());
    };
    this.name.set(Some(name.clone()));
    Ok(())
}

#[getter(Property, "fget")]
fn get_function(this: &Property) -> Option<Value> {
    this.getter.get()
}

#[getter(Property, "fset")]
fn set_function(this: &Property) -> Option<Value> {
    this.setter.get()
}

#[getter(Property, "fdel")]
fn delete_function(this: &Property) -> Option<Value> {
    this.deleter.get()
}

#[getter(Property, "__doc__")]
fn doc(this: &Property) -> Option<Value> {
    this.doc.get()
}

#[setter(Property, "__doc__")]
fn set_doc(this: &Property, doc: Option<&Value>) {
    this.doc.set(doc.cloned());
}

#[getter(Property, "__name__")]
fn name(t: &Thread, this: &Property) -> PyResult {
    this.find_name(t)?.ok_or_else(|| error!(t, AttributeError, "'property' object has no attribute '__name__'"))
}

#[setter(Property, "__name__")]
fn set_name(this: &Property, name: Option<&Value>) {
    this.name.set(name.cloned());
}

#[getter(Property, "__isabstractmethod__")]
fn has_abstract_function(t: &Thread, this: &Property) -> PyResult<bool> {
    functions(this).iter().flatten().try_fold(false, |found, function| Ok(found || is_abstract(t, function)?))
}

#[class_init(Property)]
fn members(_t: &Thread, dict: &Dict) -> PyResult<()> {
    present_as_members(dict, &["fget", "fset", "fdel", "__doc__"]);
    Ok(())
}
