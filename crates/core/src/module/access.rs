//! Reading a module's attributes, and explaining why one is missing.

use crate::import::{Suspicion, file_origin, is_initializing};
use crate::prelude::*;

impl Module {
    /// A module's `__getattribute__`, with `None` where neither it nor its `__getattr__` is there to answer.
    pub fn find_attribute(&self, t: &Thread, name: &Str) -> PyResult<Option<Value>> {
        let found = t.catch::<exception::AttributeError, _>(ops::generic_find_attribute(t, &self.as_value(), name))?;
        match found.flatten() {
            None => self.dict().get_str(intern!("__getattr__")).map(|fallback| call!(t, &fallback, name)).transpose(),
            found => Ok(found),
        }
    }
}

#[slot(Module, get_attribute)]
fn get_attribute(t: &Thread, this: &Module, name: &Str) -> PyResult {
    match this.find_attribute(t, name)? {
        Some(value) => Ok(value),
        None => Err(exception::attribute_error(t, &this.as_value(), name, format_args!("{}", explain(t, this, name)?))),
    }
}

#[cold]
fn explain(t: &Thread, this: &Module, name: &Str) -> PyResult<String> {
    let Some(module) = this.dict().get_str(intern!("__name__")).and_then(|it| it.into_ref::<Str>().ok()) else {
        return Ok(format!("module has no attribute '{name}'"));
    };
    let plain = format!("module '{module}' has no attribute '{name}'");
    let Some(spec) = this.dict().get_str(intern!("__spec__")) else { return Ok(plain) };
    let origin = file_origin(t, &spec)?;
    let shadowing = Suspicion::of(t, &module.as_value(), origin.as_deref())?;
    let circular = "(most likely due to a circular import)";
    Ok(match (&origin, shadowing) {
        (Some(origin), Suspicion::HidesStandardLibrary) => format!(
            "{plain} (consider renaming '{origin}' since it has the same name as the standard library module named \
             '{module}' and prevents importing that standard library module)"
        ),
        _ if !is_initializing(t, Some(&spec))? => match is_loading_submodule(t, &spec, name)? {
            true => format!("cannot access submodule '{name}' of module '{module}' {circular}"),
            false => plain,
        },
        (Some(origin), Suspicion::MayHideLibrary) => {
            format!(
                "{plain} (consider renaming '{origin}' if it has the same name as a library you intended to import)"
            )
        }
        (Some(origin), _) => {
            format!("partially initialized module '{module}' from '{origin}' has no attribute '{name}' {circular}")
        }
        (None, _) => format!("partially initialized {plain} {circular}"),
    })
}

fn is_loading_submodule(t: &Thread, spec: &Value, name: &Str) -> PyResult<bool> {
    let loading = ops::find_attribute(t, spec, intern!("_uninitialized_submodules"))?;
    loading.map_or(Ok(false), |loading| ops::contains(t, &loading, &name.as_value()))
}
