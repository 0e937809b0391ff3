//! `_warnings`: issuing a warning, which must work before the `warnings` module is imported and after it is gone.

mod filters;
mod lock;
mod module;
mod origin;

use crate::display::{push_shown, report, source_line};
use filters::{already_warned, python_module_attribute};
use std::fmt::Write as _;
use taipan_core::exception::{self, WARN};
use taipan_core::prelude::*;

/// Where a warning is said to come from.
pub struct Origin {
    pub filename: Ref<Str>,
    pub line: i32,
    /// The name that filters match; by default it is made from the file's.
    pub module: Option<Value>,
    /// The record of what has been shown for this module.
    pub registry: Option<Value>,
    /// The text of the line, if its file is not the place to find it.
    pub text: Option<Value>,
}

impl Origin {
    pub fn at(filename: &Str, line: i32) -> Self {
        Self { filename: filename.to_ref(), line, module: None, registry: None, text: None }
    }
}

#[hook(WARN)]
fn warn(t: &Thread, category: &Type, message: &str, stack_level: isize, source: Option<&Value>) -> PyResult<()> {
    warn_explicit(t, &category.as_value(), &message.into(), &Origin::on_stack(t, stack_level, &[]), source)
}

/// `message` is a warning, or the argument for a new one of `category`. `source` is the object that it is about.
pub fn warn_explicit(
    t: &Thread,
    category: &Value,
    message: &Value,
    origin: &Origin,
    source: Option<&Value>,
) -> PyResult<()> {
    // A module's name is `None` once it has been cleared at exit.
    if origin.module.as_ref().is_some_and(Value::is_none) {
        return Ok(());
    }
    let registry = match origin.registry.as_ref().and_then(Value::unless_none) {
        Some(registry) => {
            Some(registry.downcast().ok_or_else(|| error!(t, TypeError, "'registry' must be a dict or None"))?)
        }
        None => None,
    };
    let issue = if ops::is_instance(t, message, &exception::Warning::static_type().as_value())? {
        Issue { warning: message.clone(), text: ops::str(t, message)?.into(), category: message.class().into(), origin }
    } else {
        Issue { warning: call!(t, category, message)?, text: message.clone(), category: category.clone(), origin }
    };
    lock::holding(t, || if issue.is_to_be_shown(t, registry)? { issue.show(t, source) } else { Ok(()) })
}

/// One issuing of a warning.
struct Issue<'a> {
    warning: Value,
    text: Value,
    category: Value,
    origin: &'a Origin,
}

impl Issue<'_> {
    /// Applies the filters, which may also raise it.
    fn is_to_be_shown(&self, t: &Thread, registry: Option<&Dict>) -> PyResult<bool> {
        let key = Value::from((&self.text, &self.category, self.origin.line));
        if registry.map_or(Ok(false), |registry| already_warned(t, registry, &key))? {
            return Ok(false);
        }
        let (action, filter) = self.action(t)?;
        match action.as_ascii().unwrap_or_default() {
            "error" => return Err(exception::raise_object(t, &self.warning)),
            "ignore" => return Ok(false),
            "always" | "all" => return Ok(true),
            _ => registry.map_or(Ok(()), |registry| registry.set(t, key, true.into()))?,
        }
        let (registry, key) = match (action.as_ascii().unwrap_or_default(), registry.map(Dict::to_ref)) {
            ("once", registry) => {
                (registry.map_or_else(|| filters::once_registry(t), Ok)?, (&self.text, &self.category).into())
            }
            ("module", Some(registry)) => (registry, Value::from((&self.text, &self.category, 0))),
            ("module" | "default", _) => return Ok(true),
            _ => {
                let (action, filter) = (ops::repr(t, &action.into())?, ops::repr(t, &filter)?);
                raise!(t, RuntimeError, "Unrecognized action ({action}) in warnings.filters:\n {filter}")
            }
        };
        let is_first = !already_warned(t, &registry, &key)?;
        registry.set(t, key, true.into()).map(|()| is_first)
    }

    fn show(&self, t: &Thread, source: Option<&Value>) -> PyResult<()> {
        // Only the Python module can say where a leaked object was allocated.
        let Some(show) = python_module_attribute(t, intern!("_showwarnmsg"), source.is_some())? else {
            return self.show_plainly(t);
        };
        if !ops::is_callable(&show) {
            raise!(t, TypeError, "warnings._showwarnmsg() must be set to a callable");
        }
        let Some(record) = python_module_attribute(t, intern!("WarningMessage"), false)? else {
            raise!(t, RuntimeError, "unable to get warnings.WarningMessage");
        };
        let Origin { filename, line, text, .. } = self.origin;
        call!(t, &show, call!(t, &record, &self.warning, &self.category, filename, *line, (), text.as_ref(), source)?)
            .map(drop)
    }

    fn show_plainly(&self, t: &Thread) -> PyResult<()> {
        let Origin { filename, line, text, .. } = self.origin;
        let mut out = TextBuf::new();
        out.push_text(filename.as_text());
        _ = write!(out, ":{line}: {}: ", ops::str(t, &ops::get_attribute(t, &self.category, intern!("__name__"))?)?);
        push_shown(t, &mut out, ops::str, &self.text, "");
        out.push_char('\n');
        let text = text.as_ref().and_then(Value::downcast::<Str>).map(Str::to_string);
        if let Some(text) = text.or_else(|| source_line(t, filename, *line)) {
            _ = writeln!(out, "  {}", text.trim());
        }
        report(t, &out);
        Ok(())
    }
}
