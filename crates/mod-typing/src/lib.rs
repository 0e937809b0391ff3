//! The classes that annotations and t-strings evaluate to, and `_typing`.
#![forbid(unsafe_code)]

mod deferred;
mod generic;
mod generic_alias;
pub mod intrinsics;
mod param_spec;
mod substitution;
mod template;
mod type_alias;
mod type_parameter;
mod type_repr;
mod union;

pub use generic_alias::{GenericAlias, generic_alias};
pub use template::{Interpolation, Template, build_interpolation, build_template};
pub use union::Union;

use taipan_core::descriptor::present_as_members;
use taipan_core::import;
use taipan_core::prelude::*;

native_module!(TYPING, "_typing", "The parts of the typing module that syntax can produce.");

#[module_init(TYPING)]
fn init(t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<type_parameter::TypeVar>();
    module.add_class::<type_parameter::TypeVarTuple>();
    module.add_class::<type_parameter::ParamSpec>();
    module.add_class::<param_spec::ParamSpecArgs>();
    module.add_class::<param_spec::ParamSpecKwargs>();
    module.add_class::<type_alias::TypeAliasType>();
    module.add_class::<Union>();
    module.add("Generic", generic::class(t)?);
    module.add("NoDefault", deferred::no_default());
    Ok(())
}

/// Return the argument.
#[function(TYPING, "_idfunc(x, /)")]
fn identity(value: Value) -> Value {
    value
}

/// One of the `typing` module's names; it does the work that is not worth doing natively.
fn typing(t: &Thread, name: &str) -> PyResult {
    import::import_attribute(t, "typing", name)
}

/// The name of the module whose code is running.
fn calling_module(t: &Thread) -> Value {
    t.frame().map(|frame| frame.function.module.get()).unwrap_or_default()
}

/// The attributes that are plain fields.
#[class_init(GenericAlias)]
#[class_init(Union)]
#[class_init(Template)]
#[class_init(Interpolation)]
#[class_init(type_parameter::TypeVar)]
#[class_init(type_parameter::ParamSpec)]
#[class_init(type_parameter::TypeVarTuple)]
fn present_fields(_t: &Thread, namespace: &Dict) -> PyResult<()> {
    let fields = [
        "__name__",
        "__args__",
        "__origin__",
        "__unpacked__",
        "__covariant__",
        "__contravariant__",
        "__infer_variance__",
        "strings",
        "interpolations",
        "value",
        "expression",
        "conversion",
        "format_spec",
    ];
    present_as_members(namespace, &fields);
    Ok(())
}

/// Makes `Class[item]` a `GenericAlias`, for each class given.
#[macro_export]
macro_rules! class_getitem {
    ($($class:path),+ $(,)?) => {$(
        const _: () = {
            /// Name this class together with the types of its contents.
            #[::taipan_core::class_method($class, "__class_getitem__(cls, object, /)")]
            fn class_getitem(t: &::taipan_core::Thread, class: &::taipan_core::Value, item: &::taipan_core::Value) -> ::taipan_core::PyResult {
                $crate::generic_alias(t, class, item)
            }
        };
    )+};
}

class_getitem!(
    List,
    Tuple,
    Dict,
    taipan_core::Set,
    taipan_core::set::FrozenSet,
    exception::BaseExceptionGroup,
    taipan_core::generator::Generator,
    taipan_core::generator::Coroutine,
    taipan_core::generator::AsyncGenerator,
    Template,
    Interpolation,
);
