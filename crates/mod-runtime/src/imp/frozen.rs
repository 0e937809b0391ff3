//! The modules that were compiled into the executable.

use std::cell::Cell;

use taipan_core::buffer::MemoryView;
use taipan_core::prelude::*;
use taipan_core::{Code, hooks, import};
use taipan_stdlib::{FROZEN, Frozen};

use super::IMP;
use crate::marshal;

/// `-X frozen_modules`. The import system's own modules are used regardless.
pub static USE_FROZEN: Global<Cell<bool>> = Global::new(Cell::new(true));
static OVERRIDE: Global<Cell<Option<bool>>> = Global::new(Cell::new(None));

fn is_enabled(module: &Frozen) -> bool {
    module.is_bootstrap || OVERRIDE.get().unwrap_or(USE_FROZEN.get())
}

fn find(name: &Str) -> Option<&'static Frozen> {
    taipan_stdlib::frozen(name.as_ascii()?).filter(|module| is_enabled(module))
}

fn failure(t: &Thread, name: &Str, describe: impl FnOnce(Ref<Str>) -> String) -> Raised {
    let Ok(quoted) = ops::repr(t, &name.as_value()) else { return Raised };
    error!(t, ImportError, "{}", describe(quoted));
    exception::with_pending(t, |error: &exception::ImportError| error.name.set(Some(name.into())))
}

fn require(t: &Thread, name: &Str) -> PyResult<&'static Frozen> {
    find(name).ok_or_else(|| failure(t, name, |name| format!("No such frozen object named {name}")))
}

fn code_of(module: &Frozen) -> Ref<Code> {
    Code::from_frozen(module.code, Str::interned(module.filename))
}

fn unmarshal(t: &Thread, name: &Str, data: &[u8]) -> PyResult<Ref<Code>> {
    let Ok(code) = marshal::from_bytes(t, data) else {
        t.clear_exception();
        return Err(failure(t, name, |name| format!("Frozen object named {name} is invalid")));
    };
    code.into_ref()
        .or_else(|_| raise!(t, TypeError, "frozen object {} is not a code object", ops::repr(t, &name.as_value())?))
}

/// Run a frozen module without importlib, and return it; or return None if there is no such module.
#[function(IMP, "init_frozen(name, /)")]
pub fn run_frozen(t: &Thread, name: &Str) -> PyResult<Option<Ref<Module>>> {
    let Some(frozen) = find(name) else { return Ok(None) };
    let (code, module) = (code_of(frozen), import::add_module(t, name)?);
    if frozen.is_package {
        module.add("__path__", List::new());
    }
    module.add("__builtins__", t.interpreter().builtins());
    module.add("__origname__", frozen.origin);
    hooks::RUN_CODE.get()(t, &code, module.dict(), &module.dict().as_value(), None)?;
    Ok(Some(module))
}

/// Return a frozen module's data if asked for, whether it is a package, and its original name; or None.
#[function(IMP, "find_frozen(name, /, *, withdata=False)")]
fn find_frozen(t: &Thread, name: &Str, with_data: bool) -> PyResult {
    let Some(frozen) = find(name) else { return Ok(Value::none()) };
    let data = with_data.then(|| MemoryView::of(t, &Bytes::new(frozen.data).into())).transpose()?;
    Ok((data, frozen.is_package, frozen.origin).into())
}

/// Return the code of a frozen module, from data if that is given.
#[function(IMP, "get_frozen_object(name, data=None, /)")]
fn frozen_code(t: &Thread, name: &Str, data: Option<&Value>) -> PyResult<Ref<Code>> {
    match data {
        None => require(t, name).map(code_of),
        Some(data) if Buffer::is_supported_by(data) => unmarshal(t, name, Buffer::readable(t, data)?.as_slice()),
        Some(data) => raise!(t, TypeError, "get_frozen_object() argument 2 must be bytes, not {}", data.type_name()),
    }
}

/// Return whether there is a frozen module of that name.
#[function(IMP, "is_frozen(name, /)")]
fn is_frozen(name: &Str) -> bool {
    find(name).is_some()
}

/// Return whether a frozen module is a package.
#[function(IMP, "is_frozen_package(name, /)")]
fn is_package(t: &Thread, name: &Str) -> PyResult<bool> {
    Ok(require(t, name)?.is_package)
}

/// Return the names of the frozen modules in use.
#[function(IMP, "_frozen_module_names()")]
fn names() -> Ref<List> {
    List::from_vec(FROZEN.iter().filter(|module| is_enabled(module)).map(|module| module.name.into()).collect())
}

/// Turn frozen modules on (1) or off (-1), or go back to the command line's setting (0).
#[function(IMP, "_override_frozen_modules_for_tests(override, /)")]
fn override_setting(setting: i32) {
    OVERRIDE.set((setting != 0).then_some(setting > 0));
}
