//! `TypeVar`, `ParamSpec` and `TypeVarTuple`.

use crate::deferred::{Deferred, no_default};
use crate::union::checked_type;
use crate::{calling_module, typing};
use taipan_core::prelude::*;

/// What the three kinds have in common. A `TypeVarTuple` uses only the name and the default.
#[derive(Trace)]
pub struct Parameter {
    pub name: Ref<Str>,
    pub default: Deferred,
    pub bound: Deferred,
    pub constraints: Deferred,
    is_covariant: bool,
    is_contravariant: bool,
    infers_variance: bool,
}

impl Parameter {
    /// As the syntax `def f[name]` makes it.
    pub fn named(name: Ref<Str>) -> Self {
        let (default, bound, constraints) =
            (Deferred::known(Some(no_default())), Deferred::default(), Deferred::default());
        Self { name, default, bound, constraints, is_covariant: false, is_contravariant: false, infers_variance: true }
    }

    fn with_default(name: Ref<Str>, default: Option<Value>) -> Self {
        Self { default: Deferred::known(default.or_else(|| Some(no_default()))), ..Self::named(name) }
    }

    fn with_variance(
        self,
        t: &Thread,
        is_covariant: bool,
        is_contravariant: bool,
        infers_variance: bool,
    ) -> PyResult<Self> {
        if is_covariant && is_contravariant {
            raise!(t, ValueError, "Bivariant types are not supported.");
        }
        if infers_variance && (is_covariant || is_contravariant) {
            raise!(t, ValueError, "Variance cannot be specified with infer_variance.");
        }
        Ok(Self { is_covariant, is_contravariant, infers_variance, ..self })
    }

    pub fn of(value: &Value) -> Option<&Self> {
        let variable = value.downcast::<TypeVar>().map(|it| &it.parameter);
        variable
            .or(value.downcast::<ParamSpec>().map(|it| &it.parameter))
            .or(value.downcast::<TypeVarTuple>().map(|it| &it.parameter))
    }
}

macro_rules! type_parameters {
    ($($(#[$attribute:meta])* $class:ident)*) => {$(
        $(#[$attribute])*
        pub struct $class {
            header: Header,
            #[dict]
            dict: Field<Option<Ref<Dict>>>,
            pub parameter: Parameter,
        }

        impl $class {
            pub fn new(parameter: Parameter) -> Ref<Self> {
                Self { header: Header::new(), dict: Field::empty(), parameter }.allocate()
            }

            /// Records the caller's module, in which pickle will look for it.
            fn declared(t: &Thread, parameter: Parameter) -> Ref<Self> {
                let this = Self::new(parameter);
                let dict = Dict::new();
                dict.set_str(intern!("__module__"), calling_module(t));
                this.dict.set(Some(dict));
                this
            }
        }

        const _: () = {
            #[slot($class, repr)]
            fn repr(t: &Thread, this: &$class) -> PyResult<Ref<Str>> {
                let sign = match this.parameter {
                    Parameter { infers_variance: true, .. } => "",
                    Parameter { is_covariant: true, .. } => "+",
                    Parameter { is_contravariant: true, .. } => "-",
                    _ => "~",
                };
                Str::new(sign).add(t, &this.parameter.name)
            }

            #[getter($class, "__name__")]
            fn name(this: &$class) -> Ref<Str> {
                this.parameter.name.clone()
            }

            /// Tell pickle to store this by name.
            #[method($class, "__reduce__(self, /)")]
            fn reduce(this: &$class) -> Ref<Str> {
                name(this)
            }

            /// What it stands for when no argument is given for it, or NoDefault.
            #[getter($class, "__default__")]
            fn default(t: &Thread, this: &$class) -> PyResult {
                this.parameter.default.get(t).map(Value::from)
            }

            #[getter($class, "evaluate_default")]
            fn evaluate_default(this: &$class) -> Value {
                this.parameter.default.evaluator()
            }

            /// Tell whether it has a default.
            #[method($class, "has_default(self, /)")]
            fn has_default(this: &$class) -> bool {
                this.parameter.default.is_a_default()
            }

            /// Refuse to be a base class.
            #[method($class, "__mro_entries__(self, bases, /)")]
            fn mro_entries(t: &Thread, _this: &Value, _bases: &Value) -> PyResult<()> {
                raise!(t, TypeError, "Cannot subclass an instance of {}", stringify!($class))
            }
        };
    )*};
}

type_parameters! {
    /// A parameter that stands for one type, as the T of `def first[T](items: list[T]) -> T`.
    #[class("typing.TypeVar", weakref)]
    TypeVar
    /// A parameter that stands for the parameters of a callable, as the P of `type Hook[**P] = Callable[P, None]`.
    ///
    ///     >>> Options = ParamSpec("Options", default=[int])
    ///     >>> Options.__default__
    ///     [<class 'int'>]
    #[class("typing.ParamSpec", weakref)]
    ParamSpec
    /// A parameter that stands for any number of types, as the Ts of `class Row[*Ts]`.
    #[class("typing.TypeVarTuple", weakref)]
    TypeVarTuple
}

/// Instances that do not name a module of their own find this one.
#[class_init(TypeVar)]
#[class_init(ParamSpec)]
#[class_init(TypeVarTuple)]
#[class_init(crate::Union)]
#[class_init(crate::param_spec::ParamSpecArgs)]
#[class_init(crate::param_spec::ParamSpecKwargs)]
fn name_module(_t: &Thread, namespace: &Dict) -> PyResult<()> {
    namespace.set_str(intern!("__module__"), "typing".into());
    Ok(())
}

macro_rules! variance_and_bound {
    ($($class:ident)*) => {$(
        const _: () = {
            #[getter($class, "__covariant__")]
            fn is_covariant(this: &$class) -> bool {
                this.parameter.is_covariant
            }

            #[getter($class, "__contravariant__")]
            fn is_contravariant(this: &$class) -> bool {
                this.parameter.is_contravariant
            }

            #[getter($class, "__infer_variance__")]
            fn infers_variance(this: &$class) -> bool {
                this.parameter.infers_variance
            }

            /// The type that it must be a subtype of, or None.
            #[getter($class, "__bound__")]
            fn bound(t: &Thread, this: &$class) -> PyResult {
                this.parameter.bound.get(t).map(Value::from)
            }
        };
    )*};
}

variance_and_bound!(TypeVar ParamSpec);

#[slot(
    TypeVar,
    new,
    "typevar(name, *constraints, bound=None, default=?, covariant=False, contravariant=False, infer_variance=False)"
)]
#[expect(clippy::too_many_arguments, reason = "the signature is Python's")]
fn new_type_var(
    t: &Thread,
    _class: &Type,
    name: Ref<Str>,
    constraints: &[Value],
    bound: Option<&Value>,
    default: Option<Value>,
    covariant: bool,
    contravariant: bool,
    infer_variance: bool,
) -> PyResult<Ref<TypeVar>> {
    let parameter =
        Parameter::with_default(name, default).with_variance(t, covariant, contravariant, infer_variance)?;
    let bound = bound.map(|bound| checked_type(t, bound, "Bound must be a type.")).transpose()?;
    let constraints = match constraints {
        [] => None,
        [_] => raise!(t, TypeError, "A single constraint is not allowed"),
        _ if bound.is_some() => raise!(t, TypeError, "Constraints cannot be combined with bound=..."),
        _ => Some(Tuple::from_slice(constraints).into()),
    };
    Ok(TypeVar::declared(
        t,
        Parameter { bound: Deferred::known(bound), constraints: Deferred::known(constraints), ..parameter },
    ))
}

#[slot(
    ParamSpec,
    new,
    "paramspec(name, *, bound=?, default=?, covariant=False, contravariant=False, infer_variance=False)"
)]
#[expect(clippy::too_many_arguments, reason = "the signature is Python's")]
fn new_param_spec(
    t: &Thread,
    _class: &Type,
    name: Ref<Str>,
    bound: Option<&Value>,
    default: Option<Value>,
    covariant: bool,
    contravariant: bool,
    infer_variance: bool,
) -> PyResult<Ref<ParamSpec>> {
    let parameter =
        Parameter::with_default(name, default).with_variance(t, covariant, contravariant, infer_variance)?;
    Ok(ParamSpec::declared(t, Parameter { bound: Deferred::known(bound.cloned()), ..parameter }))
}

#[slot(TypeVarTuple, new, "typevartuple(name, *, default=?)")]
fn new_type_var_tuple(t: &Thread, _class: &Type, name: Ref<Str>, default: Option<Value>) -> Ref<TypeVarTuple> {
    TypeVarTuple::declared(t, Parameter::with_default(name, default))
}

/// The types that it must be one of.
#[getter(TypeVar, "__constraints__")]
fn constraints(t: &Thread, this: &TypeVar) -> PyResult {
    Ok(this.parameter.constraints.get(t)?.unwrap_or_else(|| Tuple::empty().into()))
}

#[getter(TypeVar, "evaluate_constraints")]
fn evaluate_constraints(this: &TypeVar) -> Value {
    this.parameter.constraints.evaluator()
}

#[getter(TypeVar, "evaluate_bound")]
fn evaluate_bound(this: &TypeVar) -> Value {
    this.parameter.bound.evaluator()
}

/// Check the type that is to replace it.
#[method(TypeVar, "__typing_subst__(self, arg, /)")]
fn substitute_type(t: &Thread, this: &Value, arg: &Value) -> PyResult {
    call!(t, &typing(t, "_typevar_subst")?, this, arg)
}

/// Add its default to the arguments of an alias, if they stop just short of it.
#[method(TypeVar, "__typing_prepare_subst__(self, alias, args, /)")]
fn prepare_type(t: &Thread, this: &TypeVar, alias: &Value, args: &Value) -> PyResult {
    let parameters = ops::get_attribute(t, alias, intern!("__parameters__"))?;
    let (index, given) =
        (number::to_isize(t, &call_method!(t, &parameters, "index", this)?)?, ops::length(t, args)? as isize);
    if index < given {
        return Ok(args.clone());
    }
    if index == given && this.parameter.default.is_a_default() {
        return ops::add(t, args, &(this.parameter.default.get(t)?,).into());
    }
    raise!(
        t,
        TypeError,
        "Too few arguments for {}; actual {given}, expected at least {}",
        ops::str(t, alias)?,
        index.saturating_add(1)
    )
}

/// Check the parameters that are to replace it.
#[method(ParamSpec, "__typing_subst__(self, arg, /)")]
fn substitute_parameters(t: &Thread, this: &Value, arg: &Value) -> PyResult {
    call!(t, &typing(t, "_paramspec_subst")?, this, arg)
}

/// Gather those arguments of an alias that belong to it.
#[method(ParamSpec, "__typing_prepare_subst__(self, alias, args, /)")]
fn prepare_parameters(t: &Thread, this: &Value, alias: &Value, args: &Value) -> PyResult {
    call!(t, &typing(t, "_paramspec_prepare_subst")?, this, alias, args)
}

/// Refuse: it can be replaced only where it is unpacked.
#[method(TypeVarTuple, "__typing_subst__(self, arg, /)")]
fn substitute_types(t: &Thread, _this: &Value, _arg: &Value) -> PyResult<()> {
    raise!(t, TypeError, "Substitution of bare TypeVarTuple is not supported")
}

/// Gather those arguments of an alias that belong to it.
#[method(TypeVarTuple, "__typing_prepare_subst__(self, alias, args, /)")]
fn prepare_types(t: &Thread, this: &Value, alias: &Value, args: &Value) -> PyResult {
    call!(t, &typing(t, "_typevartuple_prepare_subst")?, this, alias, args)
}

fn unpacked(t: &Thread, value: &Value) -> PyResult {
    ops::get_item(t, &typing(t, "Unpack")?, value)
}

/// `*Ts` is `Unpack[Ts]`.
#[slot(TypeVarTuple, iter)]
#[slot(crate::type_alias::TypeAliasType, iter)]
fn star(t: &Thread, this: &Value) -> PyResult {
    ops::iter(t, &(unpacked(t, this)?,).into())
}

/// Type parameters as they are used in a subscript, with each `TypeVarTuple` unpacked.
pub fn as_arguments(t: &Thread, parameters: &Tuple) -> PyResult<Ref<Tuple>> {
    let argument = |parameter: &Value| {
        if parameter.is_exactly::<TypeVarTuple>() { unpacked(t, parameter) } else { Ok(parameter.clone()) }
    };
    parameters.as_slice().iter().map(argument).collect::<PyResult<_>>().map(Tuple::from_vec)
}
