//! `P.args` and `P.kwargs`.

use crate::type_parameter::ParamSpec;
use taipan_core::prelude::*;

macro_rules! halves {
    ($($(#[$attribute:meta])* $class:ident $name:literal $signature:literal)*) => {$(
        $(#[$attribute])*
        pub struct $class {
            header: Header,
            origin: Value,
        }

        const _: () = {
            #[getter(ParamSpec, $name)]
            fn half_of(origin: &Value) -> Ref<$class> {
                $class { header: Header::new(), origin: origin.clone() }.allocate()
            }

            #[slot($class, new, $signature)]
            fn new(_class: &Type, origin: &Value) -> Ref<$class> {
                half_of(origin)
            }

            /// The ParamSpec that it is part of.
            #[getter($class, "__origin__")]
            fn origin(this: &$class) -> Value {
                this.origin.clone()
            }

            #[slot($class, repr)]
            fn repr(t: &Thread, this: &$class) -> PyResult<Ref<Str>> {
                let name = this.origin.downcast::<ParamSpec>().map(|origin| origin.parameter.name.clone());
                name.map_or_else(|| ops::repr(t, &this.origin), Ok)?.add(t, intern!(concat!(".", $name)))
            }

            #[slot($class, compare)]
            fn compare(t: &Thread, this: &$class, other: &Value, op: Comparison) -> PyResult {
                match other.downcast::<$class>() {
                    Some(other) if op.is_equality() => ops::compare(t, &this.origin, &other.origin, op),
                    _ => Ok(Value::not_implemented()),
                }
            }

            /// Refuse to be a base class.
            #[method($class, "__mro_entries__(self, bases, /)")]
            fn mro_entries(t: &Thread, _this: &Value, _bases: &Value) -> PyResult<()> {
                raise!(t, TypeError, "Cannot subclass an instance of {}", stringify!($class))
            }
        };
    )*};
}

halves! {
    /// The positional part of a ParamSpec, for annotating *args.
    ///
    ///     >>> ParamSpec("Options").args
    ///     Options.args
    #[class("typing.ParamSpecArgs", weakref, unhashable)]
    ParamSpecArgs "args" "paramspecargs(origin)"
    /// The keyword part of a ParamSpec, for annotating **kwargs.
    ///
    ///     >>> ParamSpec("Options").kwargs
    ///     Options.kwargs
    #[class("typing.ParamSpecKwargs", weakref, unhashable)]
    ParamSpecKwargs "kwargs" "paramspeckwargs(origin)"
}
