//! The methods of `classmethod` and `staticmethod`.

use taipan_core::descriptor::{ClassMethod, StaticMethod, present_as_members};
use taipan_core::prelude::*;
use taipan_core::{Function, instance, watch};

/// The truth of `__isabstractmethod__`, which most things lack.
pub fn is_abstract(t: &Thread, value: &Value) -> PyResult<bool> {
    ops::find_attribute(t, value, intern!("__isabstractmethod__"))?.map_or(Ok(false), |flag| ops::truth(t, &flag))
}

fn wrap(t: &Thread, wrapper: &Header, field: &Field, callable: &Value) -> PyResult<()> {
    if !field.get().is_none() {
        watch::descriptor_will_change(wrapper);
    }
    field.set(callable.clone());
    let names = [intern!("__module__"), intern!("__name__"), intern!("__qualname__"), intern!("__doc__")];
    if let Some(function) = callable.downcast_exact::<Function>().filter(|_| !wrapper.class().is_heap()) {
        let values =
            [function.module.get(), function.name.get().into(), function.qualname.get().into(), function.doc()];
        let namespace = namespace(&wrapper.as_value());
        names.into_iter().zip(values).for_each(|(name, value)| namespace.set_str(name, value));
        return Ok(());
    }
    for name in names {
        if let Some(value) = ops::find_attribute(t, callable, name)? {
            ops::set_attribute(t, &wrapper.as_value(), name, &value)?;
        }
    }
    Ok(())
}

fn namespace(wrapper: &Value) -> Ref<Dict> {
    instance::dict(wrapper).expect("both classes have a `__dict__`")
}

/// An attribute that is copied from the callable on first use, since computing it may be costly or fail.
fn get_lazily(t: &Thread, wrapper: &Value, callable: &Value, name: &Str) -> PyResult {
    if let Some(copied) = namespace(wrapper).get_str(name) {
        return Ok(copied);
    }
    let value = ops::get_attribute(t, callable, name)?;
    namespace(wrapper).set_str(name, value.clone());
    Ok(value)
}

fn set_lazy(t: &Thread, wrapper: &Value, name: &Str, value: Option<&Value>) -> PyResult<()> {
    match value {
        Some(value) => namespace(wrapper).set_str(name, value.clone()),
        None => drop(namespace(wrapper).remove_str(name).ok_or_else(|| ops::no_attribute(t, wrapper, name))?),
    }
    Ok(())
}

macro_rules! wrapper {
    ($class:ident, $name:literal, $any_arguments:literal, $signature:literal) => {
        const _: () = {
            #[slot($class, new, $any_arguments)]
            fn new(class: &Type, _args: Args) -> Ref<$class> {
                $class::new_as(class, Value::none())
            }

            #[slot($class, init, $signature)]
            fn init(t: &Thread, this: &$class, callable: &Value) -> PyResult<()> {
                wrap(t, this.header(), &this.callable, callable)
            }

            #[slot($class, repr)]
            fn repr(t: &Thread, this: &$class) -> PyResult<String> {
                Ok(format!("<{}({})>", $name, ops::repr(t, &this.callable.get())?))
            }

            #[getter($class, "__func__")]
            fn function(this: &$class) -> Value {
                this.callable.get()
            }

            #[getter($class, "__wrapped__")]
            fn wrapped(this: &$class) -> Value {
                this.callable.get()
            }

            #[getter($class, "__isabstractmethod__")]
            fn wraps_abstract(t: &Thread, this: &$class) -> PyResult<bool> {
                is_abstract(t, &this.callable.get())
            }

            taipan_core::expose_dict!($class);

            #[class_init($class)]
            fn members(_t: &Thread, dict: &Dict) -> PyResult<()> {
                present_as_members(dict, &["__func__", "__wrapped__"]);
                Ok(())
            }

            #[class_method($class, "__class_getitem__(cls, object, /)")]
            fn subscript(t: &Thread, class: &Value, item: &Value) -> PyResult {
                ops::GENERIC_ALIAS.get()(t, class, item)
            }
        };
        wrapper!($class, lazy "__annotations__");
        wrapper!($class, lazy "__annotate__");
    };
    ($class:ident, lazy $attribute:literal) => {
        const _: () = {
            #[getter($class, $attribute)]
            fn get(t: &Thread, this: &$class) -> PyResult {
                get_lazily(t, &this.as_value(), &this.callable.get(), intern!($attribute))
            }

            #[setter($class, $attribute)]
            fn set(t: &Thread, this: &Value, value: Option<&Value>) -> PyResult<()> {
                set_lazy(t, this, intern!($attribute), value)
            }
        };
    };
}

wrapper!(ClassMethod, "classmethod", "classmethod(*args, **kwargs)", "classmethod(function, /)");
wrapper!(StaticMethod, "staticmethod", "staticmethod(*args, **kwargs)", "staticmethod(function, /)");
