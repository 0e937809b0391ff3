//! Explaining why a module lacks a name.

use crate::prelude::*;

/// Whether the module with this spec is still running its body.
pub fn is_initializing(t: &Thread, spec: Option<&Value>) -> PyResult<bool> {
    let Some(spec) = spec else { return Ok(false) };
    ops::find_attribute(t, spec, intern!("_initializing"))?.map_or(Ok(false), |flag| ops::truth(t, &flag))
}

/// The file that a spec says its module came from.
pub fn file_origin(t: &Thread, spec: &Value) -> PyResult<Option<Ref<Str>>> {
    match ops::find_attribute(t, spec, intern!("has_location"))? {
        Some(flag) if ops::truth(t, &flag)? => {
            Ok(ops::find_attribute(t, spec, intern!("origin"))?.and_then(|origin| origin.into_ref().ok()))
        }
        _ => Ok(None),
    }
}

/// Whether a module lies beside the script, where it hides any library of the same name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suspicion {
    None,
    MayHideLibrary,
    HidesStandardLibrary,
}

impl Suspicion {
    pub fn of(t: &Thread, name: &Value, origin: Option<&Str>) -> PyResult<Self> {
        let (Some(origin), Some(first_path)) = (origin, SCRIPT_FOLDER.get()) else { return Ok(Self::None) };
        let origin = origin.to_os_bytes(t)?;
        let module = origin.strip_suffix(b"/__init__.py").unwrap_or(&origin);
        let folder = module.iter().rposition(|&byte| byte == b'/').map(|slash| &module[..slash]);
        let first_path = match first_path.to_os_bytes(t)? {
            path if path.is_empty() => {
                std::env::current_dir().unwrap_or_default().into_os_string().into_encoded_bytes()
            }
            path => path,
        };
        if folder != Some(&first_path) {
            return Ok(Self::None);
        }
        let standard = t.interpreter().sys_attribute(intern!("stdlib_module_names"));
        let is_set = |names: &Value| names.is_instance::<crate::Set>() || names.is_instance::<crate::set::FrozenSet>();
        let is_standard = standard.filter(is_set).map_or(Ok(false), |names| ops::contains(t, &names, name))?;
        Ok(if is_standard { Self::HidesStandardLibrary } else { Self::MayHideLibrary })
    }
}

/// What start-up put at the front of `sys.path`, if anything.
pub static SCRIPT_FOLDER: Global<Field<Option<Ref<Str>>>> = Global::new(Field::empty());
