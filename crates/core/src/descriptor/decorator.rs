//! `property`, `classmethod` and `staticmethod`.

use crate::BoundMethod;
use crate::prelude::*;
use std::cell::Cell;

/// An attribute that calls functions when it is read, assigned or deleted.
#[class("property", subclassable)]
pub struct Property {
    header: Header,
    pub getter: Field<Option<Value>>,
    pub setter: Field<Option<Value>>,
    pub deleter: Field<Option<Value>>,
    pub doc: Field<Option<Value>>,
    pub name: Field<Option<Value>>,
    pub doc_is_getters: Cell<bool>,
}

impl Property {
    pub fn empty(class: &Type) -> Ref<Self> {
        let [getter, setter, deleter, doc, name] = [const { Field::empty() }; 5];
        Self { header: Header::new(), getter, setter, deleter, doc, name, doc_is_getters: Cell::new(false) }
            .allocate_as(class)
    }

    /// The name that the class gave it, or else its getter's.
    pub fn find_name(&self, t: &Thread) -> PyResult<Option<Value>> {
        match (self.name.get(), self.getter.get()) {
            (None, Some(getter)) => ops::find_attribute(t, &getter, intern!("__name__")),
            (name, _) => Ok(name),
        }
    }

    #[cold]
    fn lacks<T>(&self, t: &Thread, instance: &Value, function: &str) -> PyResult<T> {
        let class = ops::repr(t, &instance.class().qualname().into())?;
        match self.find_name(t)? {
            Some(name) => {
                raise!(t, AttributeError, "property {} of {class} object has no {function}", ops::repr(t, &name)?)
            }
            None => raise!(t, AttributeError, "property of {class} object has no {function}"),
        }
    }
}

#[slot(Property, descriptor_get)]
fn get_property(t: &Thread, this: &Property, instance: Option<&Value>, _owner: Option<&Value>) -> PyResult {
    match (instance.and_then(Value::unless_none), this.getter.get()) {
        (None, _) => Ok(this.to_value()),
        (Some(instance), Some(getter)) => ops::call(t, &getter, Args::new(std::slice::from_ref(instance))),
        (Some(instance), None) => this.lacks(t, instance, "getter"),
    }
}

#[slot(Property, descriptor_set)]
fn set_property(t: &Thread, this: &Property, instance: &Value, value: Option<&Value>) -> PyResult<()> {
    let (function, role) = if value.is_some() { (&this.setter, "setter") } else { (&this.deleter, "deleter") };
    let Some(function) = function.get() else { return this.lacks(t, instance, role) };
    let arguments = [instance.borrowed(), value.unwrap_or(instance).borrowed()];
    ops::call(t, &function, Args::new(Borrowed::as_values(&arguments[..=usize::from(value.is_some())]))).map(drop)
}

/// Makes a function take the class, and not an instance, as its first argument.
#[class("classmethod", subclassable)]
pub struct ClassMethod {
    header: Header,
    pub callable: Field,
    #[dict]
    pub dict: Field<Option<Ref<Dict>>>,
}

/// Stops a function from being bound when it is read from a class or an instance.
#[class("staticmethod", subclassable)]
pub struct StaticMethod {
    header: Header,
    pub callable: Field,
    #[dict]
    pub dict: Field<Option<Ref<Dict>>>,
}

macro_rules! constructors {
    ($($class:ident),*) => {$(
        impl $class {
            pub fn new(callable: Value) -> Ref<Self> {
                Self::new_as(Self::static_type(), callable)
            }

            pub fn new_as(class: &Type, callable: Value) -> Ref<Self> {
                Self { header: Header::new(), callable: Field::new(callable), dict: Field::empty() }.allocate_as(class)
            }
        }
    )*};
}

constructors!(ClassMethod, StaticMethod);

#[slot(ClassMethod, descriptor_get)]
fn bind_to_class(this: &ClassMethod, instance: Option<&Value>, owner: Option<&Value>) -> Value {
    let class = owner.cloned().or_else(|| instance.map(|instance| instance.class().to_value()));
    BoundMethod::new(this.callable.get(), class.into()).into()
}

#[slot(StaticMethod, descriptor_get)]
fn leave_unbound(this: &StaticMethod, _instance: Option<&Value>, _owner: Option<&Value>) -> Value {
    this.callable.get()
}

#[slot(StaticMethod, call, "staticmethod(*args, **kwargs)")]
fn call_static(t: &Thread, this: &StaticMethod, args: Args) -> PyResult {
    ops::call(t, &this.callable.get(), args)
}
