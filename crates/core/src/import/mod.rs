//! The ways into `importlib`. A module that is already loaded is found without running any of it.

pub mod audit;
mod names;
mod shadowing;
mod timing;

pub use names::{import_from, import_star};
pub use shadowing::{SCRIPT_FOLDER, Suspicion, file_origin, is_initializing};
pub use timing::REPORT_TIMES;

use crate::exception::{ImportError, Traceback};
use crate::frame::Frame;
use crate::prelude::*;

/// The built-in `__import__`, by which a replacement is recognised.
pub static ORIGINAL_IMPORT: PerInterpreter<Field<Option<Value>>> = PerInterpreter::new(Field::empty);

/// Imports by absolute name, and returns the last module of a dotted one.
pub fn import(t: &Thread, name: &str) -> PyResult {
    import_module(t, &Str::interned(name))
}

/// As `import`. It goes through `__import__`, so that a replacement sees it.
pub fn import_module(t: &Thread, name: &Str) -> PyResult {
    let Some(replacement) = replaced_import(t, &crate::function::current_builtins(t))? else {
        return without_importlib_frames(t, absolute(t, name));
    };
    let globals = t.frame().map_or_else(Dict::new, |frame| frame.globals().to_ref());
    call!(t, &replacement, name, &globals, &globals, List::new(), 0)?;
    loaded(t, name)?.ok_or_else(|| exception::key_error(t, &name.as_value()))
}

pub fn import_attribute(t: &Thread, module: &str, name: &str) -> PyResult {
    ops::get_attribute(t, &import(t, module)?, &Str::interned(name))
}

/// What `sys.modules` holds under `name`.
pub fn loaded(t: &Thread, name: &Str) -> PyResult<Option<Value>> {
    let modules = t.interpreter().modules();
    if name.is_exact() { Ok(modules.get_str(name)) } else { modules.get(t, &name.as_value()) }
}

/// The module of that name, which is made empty and registered if there is none.
pub fn add_module(t: &Thread, name: &Str) -> PyResult<Ref<Module>> {
    if let Some(Ok(module)) = loaded(t, name)?.map(Value::into_ref) {
        return Ok(module);
    }
    let module = Module::new(name);
    t.interpreter().modules().set(t, name.into(), module.to_value())?;
    Ok(module)
}

fn replaced_import(t: &Thread, builtins: &Value) -> PyResult<Option<Value>> {
    let function = match builtins.downcast_exact::<Dict>() {
        Some(builtins) => builtins.get_str(intern!("__import__")),
        None => ops::find_item(t, builtins, &intern!("__import__").as_value())?,
    };
    let Some(function) = function else { raise!(t, ImportError, "__import__ not found") };
    Ok(ORIGINAL_IMPORT.get().is_none_or(|original| !original.is(&function)).then_some(function))
}

/// `IMPORT_NAME`, through the `__import__` of `builtins`.
pub fn import_name(t: &Thread, frame: &Frame, name: &Str, from_list: &Value, level: &Value) -> PyResult {
    match replaced_import(t, frame.builtins())? {
        Some(replacement) => call!(t, &replacement, name, frame.globals(), frame.namespace.get(), from_list, level),
        None => import_level(t, name, Some(&frame.globals().as_value()), from_list, number::to_i32(t, level)?),
    }
}

/// What the built-in `__import__` does.
pub fn import_level(t: &Thread, name: &Str, globals: Option<&Value>, from_list: &Value, level: i32) -> PyResult {
    let full_name = match level {
        ..0 => raise!(t, ValueError, "level must be >= 0"),
        0 => name.to_ref(),
        _ => resolve_relative(t, name, globals, level as usize)?,
    };
    let result = absolute(t, &full_name).and_then(|module| {
        if !from_list.is_none() && ops::truth(t, from_list)? {
            return load_submodules(t, module, from_list);
        }
        let Some(dot) = name.as_text().chars().position(|code| code == '.'.into()) else {
            return Ok(module);
        };
        let head = full_name.slice(0..full_name.len() - (name.len() - dot));
        if level == 0 {
            return absolute(t, &head);
        }
        match loaded(t, &head)? {
            Some(package) => Ok(package),
            None => raise!(t, KeyError, "{} not in sys.modules as expected", ops::repr(t, &head.as_value())?),
        }
    });
    without_importlib_frames(t, result)
}

/// `importlib._bootstrap`.
pub fn importlib(t: &Thread) -> PyResult {
    t.interpreter().importlib.get().ok_or_else(|| error!(t, ImportError, "the import system is not running"))
}

fn absolute(t: &Thread, name: &Str) -> PyResult {
    if name.is_empty() {
        raise!(t, ValueError, "Empty module name");
    }
    if let Some(module) = loaded(t, name)?.filter(|module| !module.is_none()) {
        let spec = match module.downcast_exact::<Module>() {
            Some(plain) => plain.dict().get_str(intern!("__spec__")),
            None => ops::find_attribute(t, &module, intern!("__spec__"))?,
        };
        if !is_initializing(t, spec.as_ref())? {
            timing::note_loaded(name);
            return Ok(module);
        }
        // Another thread may be running its body, and takes it out again if that fails.
        call_method!(t, &importlib(t)?, "_lock_unlock_module", name)?;
        if loaded(t, name)?.is_some_and(|current| current.is(&module)) {
            return Ok(module);
        }
    }
    let sys = |name| t.interpreter().sys_attribute(name);
    crate::audit!(t, "import", name, (), sys(intern!("path")), sys(intern!("meta_path")), sys(intern!("path_hooks")))?;
    timing::timed(name, || call_method!(t, &importlib(t)?, "_find_and_load", name, ORIGINAL_IMPORT.get()))
}

/// Makes sure that those of `names` that are submodules of a package are imported.
fn load_submodules(t: &Thread, module: Value, names: &Value) -> PyResult {
    if let (Some(plain), Some(names)) = (module.downcast_exact::<Module>(), names.downcast_exact::<Tuple>()) {
        let is_bound = |name: &Str| !name.equals("*") && plain.dict().get_str(name).is_some();
        if names.as_slice().iter().all(|name| name.downcast_exact().is_some_and(is_bound)) {
            return Ok(module);
        }
    }
    if ops::find_attribute(t, &module, intern!("__path__"))?.is_none() {
        return Ok(module);
    }
    call_method!(t, &importlib(t)?, "_handle_fromlist", module, names, ORIGINAL_IMPORT.get())
}

/// `name` without its last dotted part, if it has more than one.
fn parent_of(name: &Str) -> Option<Ref<Str>> {
    let after = name.as_text().chars().rev().position(|code| code == '.'.into())?;
    Some(name.slice(0..name.len() - after - 1))
}

fn resolve_relative(t: &Thread, name: &Str, globals: Option<&Value>, level: usize) -> PyResult<Ref<Str>> {
    let Some(globals) = globals else { raise!(t, KeyError, "'__name__' not in globals") };
    let Some(globals) = globals.downcast::<Dict>() else { raise!(t, TypeError, "globals must be a dict") };
    let Some(package) = package_of(t, globals)?.filter(|package| !package.is_empty()) else {
        raise!(t, ImportError, "attempted relative import with no known parent package");
    };
    let Some(base) = (1..level).try_fold(package, |package, _| parent_of(&package)) else {
        raise!(t, ImportError, "attempted relative import beyond top-level package");
    };
    if name.is_empty() { Ok(base) } else { Str::concat(t, &[&base, intern!("."), name]) }
}

/// The package that the module with these globals belongs to.
fn package_of(t: &Thread, globals: &Dict) -> PyResult<Option<Ref<Str>>> {
    let get = |name| globals.get_str(name).filter(|value| !value.is_none());
    let string =
        |value: Value, what: &str| value.into_ref::<Str>().map_err(|_| error!(t, TypeError, "{what} must be a string"));
    let parent = |spec: &Value| ops::get_attribute(t, spec, intern!("parent"));
    match (get(intern!("__package__")), get(intern!("__spec__"))) {
        (Some(package), spec) => {
            let package = string(package, "package")?;
            if let Some(spec) = spec
                && !ops::same_or_equal(t, &package.as_value(), &parent(&spec)?)?
            {
                exception::warn(t, exception::DeprecationWarning::static_type(), "__package__ != __spec__.parent", 1)?;
            }
            Ok(Some(package))
        }
        (None, Some(spec)) => string(parent(&spec)?, "__spec__.parent").map(Some),
        (None, None) => {
            let message = "can't resolve package from __spec__ or __package__, falling back on __name__ and __path__";
            exception::warn(t, exception::ImportWarning::static_type(), message, 1)?;
            let Some(name) = globals.get_str(intern!("__name__")) else {
                raise!(t, KeyError, "'__name__' not in globals")
            };
            let name = string(name, "__name__")?;
            Ok(if globals.get_str(intern!("__path__")).is_some() { Some(name) } else { parent_of(&name) })
        }
    }
}

/// Takes `importlib`'s frames out of a failure's traceback: all of them for an `ImportError`, and otherwise the runs
/// that only led to a module's own code.
fn without_importlib_frames(t: &Thread, result: PyResult) -> PyResult {
    let always = result.is_err() && t.exception_is::<ImportError>();
    result.map_err(|_| {
        exception::with_pending(t, |failure: &exception::BaseException| {
            let first = failure.traceback.get().and_then(|first| first.into_ref::<Traceback>().ok());
            let (mut kept, mut run_start) = (Vec::new(), 0);
            for entry in std::iter::successors(first, |entry| entry.next.get()) {
                let code = entry.frame.frame().code.clone();
                let file = code.filename.get();
                kept.push(entry);
                if !file.equals("<frozen importlib._bootstrap>")
                    && !file.equals("<frozen importlib._bootstrap_external>")
                {
                    run_start = kept.len();
                } else if always || code.name.equals("_call_with_frames_removed") {
                    kept.truncate(run_start);
                }
            }
            let first = kept.into_iter().rfold(None, |next, entry| {
                entry.next.set(next);
                Some(entry)
            });
            failure.traceback.set(first.map(Value::from));
        })
    })
}
