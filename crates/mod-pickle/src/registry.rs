//! The tables of `copyreg` and `_compat_pickle`, which programs can change.

use std::cell::OnceCell;
use taipan_core::import;
use taipan_core::prelude::*;

pub struct Registry {
    pub reducers: Ref<Dict>,
    pub extension_codes: Ref<Dict>,
    pub extension_names: Ref<Dict>,
    pub extension_cache: Ref<Dict>,
    pub from_python2: Renaming,
    pub to_python2: Renaming,
}

/// How names differ between Python 2 and 3, in one direction.
pub struct Renaming {
    globals: Ref<Dict>,
    modules: Ref<Dict>,
    /// What the names of the two tables start with.
    prefix: &'static str,
}

static REGISTRY: PerInterpreter<OnceCell<Registry>> = PerInterpreter::new(OnceCell::new);

pub fn get() -> &'static Registry {
    REGISTRY.get().expect("importing the module fills the registry")
}

fn table(t: &Thread, module: &str, name: &str) -> PyResult<Ref<Dict>> {
    let table = import::import_attribute(t, module, name)?.into_ref();
    table.map_err(|other| error!(t, RuntimeError, "{module}.{name} should be a dict, not {}", other.type_name()))
}

pub fn initialize(t: &Thread) -> PyResult<()> {
    let registry = Registry {
        reducers: table(t, "copyreg", "dispatch_table")?,
        extension_codes: table(t, "copyreg", "_extension_registry")?,
        extension_names: table(t, "copyreg", "_inverted_registry")?,
        extension_cache: table(t, "copyreg", "_extension_cache")?,
        from_python2: Renaming::new(t, "")?,
        to_python2: Renaming::new(t, "REVERSE_")?,
    };
    REGISTRY.get_or_init(|| registry);
    Ok(())
}

/// The two strings in a pair.
pub fn two_names(pair: &Value) -> Option<(&Value, &Value)> {
    match pair.downcast::<Tuple>()?.as_slice() {
        [module, name] if module.is_instance::<Str>() && name.is_instance::<Str>() => Some((module, name)),
        _ => None,
    }
}

impl Renaming {
    fn new(t: &Thread, prefix: &'static str) -> PyResult<Self> {
        let table = |name| table(t, "_compat_pickle", &format!("{prefix}{name}"));
        Ok(Self { globals: table("NAME_MAPPING")?, modules: table("IMPORT_MAPPING")?, prefix })
    }

    /// The module and name of a global in the other version.
    pub fn apply(&self, t: &Thread, module: &Value, name: &Value) -> PyResult<(Value, Value)> {
        let malformed = |table: &str, expected: &str, found: &str| {
            error!(t, RuntimeError, "_compat_pickle.{}{table} values should be {expected}, not {found}", self.prefix)
        };
        if let Some(renamed) = self.globals.get(t, &(module, name).into())? {
            return match (two_names(&renamed), renamed.downcast::<Tuple>().map(Tuple::as_slice)) {
                (Some((module, name)), _) => Ok((module.clone(), name.clone())),
                (_, Some([a, b])) => {
                    Err(malformed("NAME_MAPPING", "pairs of str", &format!("({}, {})", a.type_name(), b.type_name())))
                }
                _ => Err(malformed("NAME_MAPPING", "2-tuples", renamed.type_name())),
            };
        }
        match self.modules.get(t, module)? {
            Some(renamed) if !renamed.is_instance::<Str>() => {
                Err(malformed("IMPORT_MAPPING", "strings", renamed.type_name()))
            }
            renamed => Ok((renamed.unwrap_or_else(|| module.clone()), name.clone())),
        }
    }
}

/// Imports a module by a name that came from a program or a pickle.
pub fn import_named(t: &Thread, name: &Value) -> PyResult {
    import::import_module(t, name.downcast().ok_or_else(|| error!(t, TypeError, "module name must be a string"))?)
}

/// The parts of a dotted name.
pub fn split_path(name: &Str) -> impl Iterator<Item = Ref<Str>> {
    let mut start = 0;
    let dots = name.as_text().chars().enumerate().filter(|&(_, code)| code == u32::from('.')).map(|(at, _)| at);
    dots.chain([name.len()]).map(move |end| name.slice(std::mem::replace(&mut start, end + 1)..end).intern())
}

/// Follows a dotted name from `root`.
pub fn resolve_path(t: &Thread, root: &Value, name: &Str) -> PyResult {
    split_path(name).try_fold(root.clone(), |owner, part| ops::get_attribute(t, &owner, &part))
}
