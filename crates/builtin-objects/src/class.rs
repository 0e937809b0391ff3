//! The methods and attributes of `type`.

use crate::object::{keys, merge_class_names};
use taipan_core::descriptor::present_as_members;
use taipan_core::prelude::*;
use taipan_core::types::flags;
use taipan_core::{audit, instance};

/// Where CPython keeps what it manages for an instance, which `__dictoffset__` and `__weakrefoffset__` report.
const MANAGED_DICT_OFFSET: isize = -1;
const MANAGED_WEAK_OFFSET: isize = -32;

#[slot(Type, repr)]
fn repr(this: &Type) -> String {
    format!("<class '{}'>", this.name_in_repr())
}

/// An entry of the class's own dict, as the class itself reads it.
pub fn own_attribute(t: &Thread, class: &Type, name: &Str) -> PyResult<Option<Value>> {
    let Some(found) = class.dict().get_str(name) else { return Ok(None) };
    match found.class().slots().descriptor_get.get() {
        Some(get) => get(t, &found, None, Some(&class.as_value())).map(Some),
        None => Ok(Some(found)),
    }
}

/// The new value of an attribute that a mutable class can change but not lose.
fn assigned<'a>(t: &Thread, class: &Type, name: &Str, value: Option<&'a Value>) -> PyResult<&'a Value> {
    class.check_mutable(t, name)?;
    let Some(value) = value else {
        raise!(t, TypeError, "cannot delete '{name}' attribute of immutable type '{}'", class.name())
    };
    audit!(t, "object.__setattr__", class, name, value)?;
    Ok(value)
}

fn assigned_as<'a, T: Object>(
    t: &Thread,
    class: &Type,
    name: &Str,
    value: Option<&'a Value>,
    kind: &str,
) -> PyResult<&'a T> {
    let value = assigned(t, class, name, value)?;
    let given = if kind == "string" { format!("'{}'", value.type_name()) } else { value.type_name().to_owned() };
    value
        .downcast()
        .ok_or_else(|| error!(t, TypeError, "can only assign {kind} to {}.{name}, not {given}", class.name()))
}

fn store(t: &Thread, class: &Type, name: &Str, value: Option<&Value>) -> PyResult<()> {
    class.store(name, Some(assigned(t, class, name, value)?.clone()));
    Ok(())
}

#[getter(Type, "__name__")]
fn name(this: &Type) -> Ref<Str> {
    this.name_object()
}

#[setter(Type, "__name__")]
fn set_name(t: &Thread, this: &Type, value: Option<&Value>) -> PyResult<()> {
    this.set_name(t, assigned_as(t, this, intern!("__name__"), value, "string")?)
}

#[getter(Type, "__qualname__")]
fn qualname(this: &Type) -> Ref<Str> {
    this.qualname()
}

#[setter(Type, "__qualname__")]
fn set_qualname(t: &Thread, this: &Type, value: Option<&Value>) -> PyResult<()> {
    assigned_as(t, this, intern!("__qualname__"), value, "string").map(|qualname| this.set_qualname(qualname))
}

#[getter(Type, "__module__")]
fn module(t: &Thread, this: &Type) -> PyResult {
    this.module().ok_or_else(|| error!(t, AttributeError, "__module__"))
}

#[setter(Type, "__module__")]
fn set_module(t: &Thread, this: &Type, value: Option<&Value>) -> PyResult<()> {
    store(t, this, intern!("__module__"), value)?;
    this.store(intern!("__firstlineno__"), None);
    Ok(())
}

#[getter(Type, "__bases__")]
fn bases(this: &Type) -> Ref<Tuple> {
    this.bases()
}

#[setter(Type, "__bases__")]
fn set_bases(t: &Thread, this: &Type, value: Option<&Value>) -> PyResult<()> {
    this.set_bases(t, assigned_as(t, this, intern!("__bases__"), value, "tuple")?)
}

#[getter(Type, "__base__")]
fn base(this: &Type) -> Value {
    this.base().into()
}

#[getter(Type, "__mro__")]
fn mro(this: &Type) -> Option<Ref<Tuple>> {
    Some(this.mro()).filter(|mro| !mro.is_empty())
}

#[getter(Type, "__dict__")]
fn dict(t: &Thread, this: &Value) -> PyResult {
    instance::get_dict(t, this)
}

#[getter(Type, "__doc__")]
fn doc(t: &Thread, this: &Type) -> PyResult {
    match this.definition() {
        Some(definition) => Ok(Some(definition.doc).filter(|doc| !doc.is_empty()).into()),
        None if let Some(found) = this.c_documentation().filter(|_| !this.is_heap()) => {
            Ok(Some(found.text).filter(|text| !text.is_empty()).into())
        }
        None => own_attribute(t, this, intern!("__doc__")).map(Value::from),
    }
}

#[setter(Type, "__doc__")]
fn set_doc(t: &Thread, this: &Type, value: Option<&Value>) -> PyResult<()> {
    store(t, this, intern!("__doc__"), value)
}

#[getter(Type, "__text_signature__")]
fn text_signature(this: &Type) -> Value {
    if this.definition().is_some() {
        return this.text_signature().into();
    }
    let in_dict = || {
        let doc = this.dict().get_str(intern!("__doc__"))?;
        Some(taipan_core::descriptor::Documentation::parse(this.name(), &doc.downcast::<Str>()?.to_string()))
    };
    this.c_documentation().or_else(in_dict).map(|found| found.signature).filter(|it| !it.is_empty()).into()
}

#[getter(Type, "__type_params__")]
fn type_params(this: &Type) -> Value {
    let own = this.dict().get_str(intern!("__type_params__")).filter(|_| this.is_heap());
    own.unwrap_or_else(|| Tuple::empty().into())
}

#[setter(Type, "__type_params__")]
fn set_type_params(t: &Thread, this: &Type, value: Option<&Value>) -> PyResult<()> {
    store(t, this, intern!("__type_params__"), value)
}

#[getter(Type, "__abstractmethods__")]
fn abstract_methods(t: &Thread, this: &Type) -> PyResult {
    let own = this.dict().get_str(intern!("__abstractmethods__")).filter(|_| !this.is(Type::static_type()));
    own.ok_or_else(|| error!(t, AttributeError, "__abstractmethods__"))
}

#[setter(Type, "__abstractmethods__")]
fn set_abstract_methods(t: &Thread, this: &Type, value: Option<&Value>) -> PyResult<()> {
    let name = intern!("__abstractmethods__");
    this.check_mutable(t, name)?;
    let is_abstract = value.map_or(Ok(false), |names| ops::truth(t, names))?;
    if this.store(name, value.cloned()).is_none() && value.is_none() {
        raise!(t, AttributeError, "{name}");
    }
    this.set_flags(flags::IS_ABSTRACT, if is_abstract { flags::IS_ABSTRACT } else { 0 });
    Ok(())
}

#[getter(Type, "__basicsize__")]
fn basic_size(this: &Type) -> usize {
    this.basic_size()
}

#[getter(Type, "__itemsize__")]
fn item_size(this: &Type) -> usize {
    this.item_size()
}

#[getter(Type, "__flags__")]
fn public_flags(this: &Type) -> u32 {
    this.flags() as u32
}

#[getter(Type, "__dictoffset__")]
fn dict_offset(this: &Type) -> isize {
    if this.has_flag(flags::MANAGED_DICT) { MANAGED_DICT_OFFSET } else { this.dict_offset().unwrap_or(0) as isize }
}

#[getter(Type, "__weakrefoffset__")]
fn weak_reference_offset(this: &Type) -> isize {
    if this.supports_weak_references() { MANAGED_WEAK_OFFSET } else { 0 }
}

#[class_init(Type)]
fn members(_t: &Thread, dict: &Dict) -> PyResult<()> {
    present_as_members(
        dict,
        &["__base__", "__basicsize__", "__itemsize__", "__flags__", "__dictoffset__", "__weakrefoffset__"],
    );
    Ok(())
}

/// List the class and its ancestors in the order in which attributes are looked for.
#[method(Type, "mro(self, /)")]
fn linearize(t: &Thread, this: &Type) -> PyResult<Ref<List>> {
    this.linearize(t).map(List::from_vec)
}

/// List the live classes that have this one as a direct base.
#[method(Type, "__subclasses__(self, /)")]
fn subclasses(this: &Type) -> Ref<List> {
    List::from_vec(this.subclasses().into_iter().map(Value::from).collect())
}

/// Make the namespace that a class body runs in.
#[class_method(Type, "__prepare__(cls, name, bases, /, **kwds)")]
fn prepare(_class: &Type, _args: Args) -> Ref<Dict> {
    Dict::new()
}

/// Tell whether an object is an instance of this class.
#[method(Type, "__instancecheck__(self, instance, /)")]
fn instance_check(t: &Thread, this: &Value, instance: &Value) -> PyResult<bool> {
    ops::is_real_instance(t, instance, this)
}

/// Tell whether a class derives from this one.
#[method(Type, "__subclasscheck__(self, subclass, /)")]
fn subclass_check(t: &Thread, this: &Value, subclass: &Value) -> PyResult<bool> {
    ops::is_real_subclass(t, subclass, this)
}

/// The names that dir() lists: those of the class and its bases, but not of its metaclass.
#[method(Type, "__dir__(self, /)")]
fn dir(t: &Thread, this: &Value) -> PyResult<Ref<List>> {
    let names = Dict::new();
    merge_class_names(t, &names, this)?;
    Ok(keys(&names))
}

/// The class object's own size in bytes.
#[method(Type, "__sizeof__(self, /)")]
fn size(this: &Type) -> usize {
    if this.is_heap() { this.payload_size() } else { size_of::<Type>() }
}
