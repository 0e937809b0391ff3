//! The filters and registries. Programs may rebind them in the `warnings` module, which is therefore asked first.

use super::Issue;
use std::cell::Cell;
use taipan_core::exception::{
    DeprecationWarning, ImportError, ImportWarning, PendingDeprecationWarning, ResourceWarning,
};
use taipan_core::import;
use taipan_core::prelude::*;
use taipan_core::str::Literal;

/// A setting, as it was last seen in the `warnings` module.
pub struct Setting<T: Object> {
    name: Literal,
    last_seen: PerInterpreter<Field<Option<Ref<T>>>>,
    initial: fn() -> Ref<T>,
}

pub static FILTERS: Global<Setting<List>> = Setting::new("filters", default_filters);
pub static ONCE_REGISTRY: Global<Setting<Dict>> = Setting::new("onceregistry", Dict::new);
pub static DEFAULT_ACTION: Global<Setting<Str>> = Setting::new("defaultaction", || Str::interned("default"));
/// Registries that were filled under another version of the filters are void.
pub static VERSION: Global<Cell<i64>> = Global::new(Cell::new(0));
/// The context variable through which `catch_warnings` can give each task filters of its own.
pub static CONTEXT: PerInterpreter<Field<Option<Value>>> = PerInterpreter::new(Field::empty);

impl<T: Object> Setting<T> {
    const fn new(name: &'static str, initial: fn() -> Ref<T>) -> Global<Self> {
        Global::new(Self { name: Literal::new(name), last_seen: PerInterpreter::new(Field::empty), initial })
    }

    pub fn get(&self) -> Ref<T> {
        let value = self.last_seen.get().unwrap_or_else(self.initial);
        self.last_seen.set(Some(value.clone()));
        value
    }

    /// `complain` raises the error for a value of the wrong type.
    fn current(&self, t: &Thread, complain: impl FnOnce(&str) -> Raised) -> PyResult<Ref<T>> {
        if let Some(value) = python_module_attribute(t, self.name.get(), false)? {
            self.last_seen.set(Some(value.into_ref().map_err(|wrong| complain(wrong.type_name()))?));
        }
        Ok(self.get())
    }
}

fn default_filters() -> Ref<List> {
    let filter =
        |action, category: &Type, module: Option<&str>| tuple![Str::interned(action), (), category, module, 0].into();
    List::from_vec(vec![
        filter("default", DeprecationWarning::static_type(), Some("__main__")),
        filter("ignore", DeprecationWarning::static_type(), None),
        filter("ignore", PendingDeprecationWarning::static_type(), None),
        filter("ignore", ImportWarning::static_type(), None),
        filter("ignore", ResourceWarning::static_type(), None),
    ])
}

pub fn python_module_attribute(t: &Thread, name: &Str, may_import: bool) -> PyResult<Option<Value>> {
    let module = match may_import && !t.interpreter().finalizing.get() {
        true => t.catch::<ImportError, _>(import::import(t, "warnings"))?,
        false => t.interpreter().modules().get_str(intern!("warnings")),
    };
    module.map_or(Ok(None), |module| ops::find_attribute(t, &module, name))
}

pub fn once_registry(t: &Thread) -> PyResult<Ref<Dict>> {
    ONCE_REGISTRY.current(t, |found| error!(t, TypeError, "_warnings.onceregistry must be a dict, not '{found}'"))
}

pub fn already_warned(t: &Thread, registry: &Dict, key: &Value) -> PyResult<bool> {
    if registry.get_str(intern!("version")).and_then(|version| version.as_small()) != Some(VERSION.get()) {
        registry.clear();
        registry.set_str(intern!("version"), VERSION.get().into());
    }
    registry.get(t, key)?.map_or(Ok(false), |seen| ops::truth(t, &seen))
}

fn active_filters(t: &Thread) -> PyResult<Ref<List>> {
    let context = CONTEXT.get().map_or(Ok(Value::none()), |variable| call_method!(t, &variable, "get", ()))?;
    if context.is_none() {
        return FILTERS.current(t, |_| error!(t, ValueError, "_warnings.filters must be a list"));
    }
    let filters = ops::get_attribute(t, &context, intern!("_filters"))?;
    filters.into_ref().map_err(|_| error!(t, ValueError, "_filters of warnings._warnings_context must be a list"))
}

/// A filter's pattern is `None` for anything, a string for itself alone, or a compiled expression.
fn pattern_matches(t: &Thread, pattern: &Value, subject: &Value) -> PyResult<bool> {
    match pattern.unless_none() {
        None => Ok(true),
        Some(text) if text.is_exactly::<Str>() => ops::same_or_equal(t, text, subject),
        Some(expression) => ops::truth(t, &call_method!(t, expression, "match", subject)?),
    }
}

impl Issue<'_> {
    /// What the first filter that matches says to do, and that filter.
    pub(super) fn action(&self, t: &Thread) -> PyResult<(Ref<Str>, Value)> {
        let (filters, module) = (active_filters(t)?, self.origin.module_name());
        for (index, filter) in (0..).map_while(|index| filters.get(index)).enumerate() {
            let Some([action, text, category, modules, line]) = filter.downcast().map(Tuple::as_slice) else {
                raise!(t, ValueError, "_warnings.filters item {index} isn't a 5-tuple");
            };
            let Some(action) = action.downcast::<Str>() else {
                raise!(t, TypeError, "action must be a string, not '{}'", action.type_name());
            };
            let applies = pattern_matches(t, text, &self.text)?
                & pattern_matches(t, modules, &module)?
                & ops::is_subclass(t, &self.category, category)?
                & [0, self.origin.line.into()].contains(&number::to_i64(t, line)?);
            if applies {
                return Ok((action.to_ref(), filter.clone()));
            }
        }
        let complain = |found: &str| error!(t, TypeError, "_warnings.defaultaction must be a string, not '{found}'");
        Ok((DEFAULT_ACTION.current(t, complain)?, Value::none()))
    }
}
