//! Finding the code to blame for a warning.

use super::Origin;
use taipan_core::frame::Frame;
use taipan_core::import;
use taipan_core::prelude::*;

fn is_in_import_system(frame: &Frame) -> bool {
    frame.code.filename.get().as_ascii().is_some_and(|name| name.contains("importlib") && name.contains("_bootstrap"))
}

fn starts_with(text: &Str, prefix: &Str) -> bool {
    text.len() >= prefix.len() && text.as_text().slice(..prefix.len()) == prefix.as_text()
}

impl Origin {
    /// The frame `level` calls up, not counting the import system's, nor those whose files have `skipped` prefixes.
    pub fn on_stack(t: &Thread, level: isize, skipped: &[&Str]) -> Self {
        let counts_all = t.frame().is_some_and(is_in_import_system);
        let is_skipped = |frame: &Frame| {
            is_in_import_system(frame) || skipped.iter().any(|prefix| starts_with(&frame.code.filename.get(), prefix))
        };
        let frames = std::iter::successors(t.frame(), |frame| frame.back()).enumerate();
        let mut counted = frames.filter(|(depth, frame)| *depth == 0 || counts_all || !is_skipped(frame));
        let (globals, place) = match counted.nth(level.max(1) as usize - 1) {
            Some((_, frame)) => (frame.globals(), Self::at(&frame.code.filename.get(), frame.line().unwrap_or(-1))),
            None => (t.interpreter().sys(), Self::at(intern!("<sys>"), 0)),
        };
        let registry = globals.get_str(intern!("__warningregistry__")).unwrap_or_else(|| Dict::new().into());
        globals.set_str(intern!("__warningregistry__"), registry.clone());
        let module = globals.get_str(intern!("__name__")).filter(|name| name.is_none() || name.is_instance::<Str>());
        Self { module: module.or_else(|| Some("<string>".into())), registry: Some(registry), ..place }
    }

    pub(super) fn module_name(&self) -> Value {
        self.module.clone().unwrap_or_else(|| match self.filename.len() {
            0 => "<unknown>".into(),
            length @ 3.. if self.filename.as_text().slice(length - 3..) == *".py" => {
                self.filename.slice(0..length - 3).into()
            }
            _ => self.filename.to_value(),
        })
    }
}

/// A line of the source that a module's loader supplies.
pub fn line_from_loader(t: &Thread, globals: &Dict, line: i32) -> PyResult<Option<Value>> {
    let loader = call!(t, &import::import_attribute(t, "importlib._bootstrap_external", "_bless_my_loader")?, globals)?;
    // A module that runs as `__main__` is known to its loader by the name in its spec.
    let spec_name = ops::find_attribute(t, &globals.get_str(intern!("__spec__")).unwrap_or_default(), intern!("name"))?;
    let (Some(name), Some(get_source)) =
        (spec_name.or(globals.get_str(intern!("__name__"))), ops::find_attribute(t, &loader, intern!("get_source"))?)
    else {
        return Ok(None);
    };
    let Ok(source) =
        t.catch::<exception::ImportError, _>(call!(t, &get_source, name))?.unwrap_or_default().into_ref::<Str>()
    else {
        return Ok(None);
    };
    let lines = call_method!(t, &source.to_exact().into(), "splitlines")?;
    Ok(lines.downcast::<List>().and_then(|lines| lines.get(usize::try_from(line).ok()?.checked_sub(1)?)))
}
