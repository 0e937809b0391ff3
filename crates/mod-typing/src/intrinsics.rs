//! What the intrinsic instructions for type parameters do. Programs can build bytecode, so operands are checked.

use crate::deferred::Deferred;
use crate::type_alias::TypeAliasType;
use crate::type_parameter::{ParamSpec, Parameter, TypeVar, TypeVarTuple, as_arguments};
use crate::{generic, typing};
use taipan_core::prelude::*;

fn operand<T: Object>(t: &Thread, value: &Value) -> PyResult<Ref<T>> {
    value
        .clone()
        .into_ref()
        .map_err(|other| error!(t, SystemError, "expected {}, got {}", T::static_type().name(), other.type_name()))
}

pub fn typevar(t: &Thread, name: &Value) -> PyResult {
    Ok(TypeVar::new(Parameter::named(operand(t, name)?)).into())
}

pub fn typevar_with_bound(t: &Thread, name: &Value, evaluate: &Value) -> PyResult {
    let mut parameter = Parameter::named(operand(t, name)?);
    parameter.bound = Deferred::from_function(evaluate);
    Ok(TypeVar::new(parameter).into())
}

pub fn typevar_with_constraints(t: &Thread, name: &Value, evaluate: &Value) -> PyResult {
    let mut parameter = Parameter::named(operand(t, name)?);
    parameter.constraints = Deferred::from_function(evaluate);
    Ok(TypeVar::new(parameter).into())
}

pub fn paramspec(t: &Thread, name: &Value) -> PyResult {
    Ok(ParamSpec::new(Parameter::named(operand(t, name)?)).into())
}

pub fn typevartuple(t: &Thread, name: &Value) -> PyResult {
    Ok(TypeVarTuple::new(Parameter::named(operand(t, name)?)).into())
}

pub fn set_typeparam_default(t: &Thread, parameter: &Value, evaluate: &Value) -> PyResult {
    let Some(target) = Parameter::of(parameter) else {
        raise!(t, TypeError, "Expected a type param, got {}", ops::repr(t, parameter)?)
    };
    target.default.defer_to(evaluate);
    Ok(parameter.clone())
}

/// `Generic[*parameters]`, as the base of a class that has them.
pub fn subscript_generic(t: &Thread, parameters: &Value) -> PyResult {
    call!(t, &typing(t, "_GenericAlias")?, generic::class(t)?, as_arguments(t, &*operand(t, parameters)?)?)
}

/// Takes the name, the type parameters or `None`, and the function for the value.
pub fn typealias(t: &Thread, parts: &Value) -> PyResult {
    let parts = operand::<Tuple>(t, parts)?;
    let [name, parameters, evaluate] = parts.as_slice() else { raise!(t, SystemError, "a type alias has three parts") };
    let parameters = parameters.unless_none().map(|parameters| operand(t, parameters)).transpose()?;
    Ok(TypeAliasType::new(t, operand(t, name)?, parameters, Deferred::from_function(evaluate)).into())
}
