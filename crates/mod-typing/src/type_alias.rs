//! What the `type` statement makes.

use crate::deferred::Deferred;
use crate::type_parameter::{Parameter, as_arguments};
use crate::{calling_module, generic_alias};
use taipan_core::prelude::*;

/// A name for a type, as `type Pair[T] = tuple[T, T]` makes. Its value is evaluated when first asked for.
#[class("typing.TypeAliasType", flag = NOT_A_SEQUENCE)]
pub struct TypeAliasType {
    header: Header,
    name: Ref<Str>,
    type_params: Ref<Tuple>,
    value: Deferred,
    module: Value,
}

impl TypeAliasType {
    pub fn new(t: &Thread, name: Ref<Str>, type_params: Option<Ref<Tuple>>, value: Deferred) -> Ref<Self> {
        let type_params = type_params.unwrap_or_else(|| Tuple::empty().to_ref());
        Self { header: Header::new(), name, type_params, value, module: calling_module(t) }.allocate()
    }
}

#[slot(TypeAliasType, new, "typealias(name, value, *, type_params=?)")]
fn new(
    t: &Thread,
    _class: &Type,
    name: Ref<Str>,
    value: Value,
    type_params: Option<Value>,
) -> PyResult<Ref<TypeAliasType>> {
    let type_params = type_params
        .map(Value::into_ref::<Tuple>)
        .transpose()
        .map_err(|_| error!(t, TypeError, "type_params must be a tuple"))?;
    let mut follows_default = false;
    for item in type_params.iter().flat_map(|all| all.as_slice()) {
        let Some(parameter) = Parameter::of(item) else {
            raise!(t, TypeError, "Expected a type param, got {}", ops::repr(t, item)?)
        };
        if std::mem::replace(&mut follows_default, parameter.default.is_a_default()) && !follows_default {
            raise!(t, TypeError, "non-default type parameter '{}' follows default type parameter", ops::repr(t, item)?);
        }
    }
    Ok(TypeAliasType::new(t, name, type_params, Deferred::known(Some(value))))
}

#[getter(TypeAliasType, "__name__")]
#[slot(TypeAliasType, repr)]
fn name(this: &TypeAliasType) -> Ref<Str> {
    this.name.clone()
}

/// Tell pickle to store this by name.
#[method(TypeAliasType, "__reduce__(self, /)")]
fn reduce(this: &TypeAliasType) -> Ref<Str> {
    name(this)
}

#[slot(TypeAliasType, get_item)]
fn get_item(t: &Thread, this: &TypeAliasType, item: &Value) -> PyResult {
    if this.type_params.is_empty() {
        raise!(t, TypeError, "Only generic type aliases are subscriptable");
    }
    generic_alias(t, &this.as_value(), item)
}

/// The type that it names.
#[getter(TypeAliasType, "__value__")]
fn value(t: &Thread, this: &TypeAliasType) -> PyResult {
    this.value.get(t).map(Value::from)
}

#[getter(TypeAliasType, "evaluate_value")]
fn evaluate_value(this: &TypeAliasType) -> Value {
    this.value.evaluator()
}

#[getter(TypeAliasType, "__type_params__")]
fn type_params(this: &TypeAliasType) -> Ref<Tuple> {
    this.type_params.clone()
}

#[getter(TypeAliasType, "__parameters__")]
fn parameters(t: &Thread, this: &TypeAliasType) -> PyResult<Ref<Tuple>> {
    as_arguments(t, &this.type_params)
}

#[getter(TypeAliasType, "__module__")]
fn module(this: &TypeAliasType) -> Value {
    this.module.clone()
}
