//! `_imp` and `__import__`: what `importlib` needs from the interpreter.

mod frozen;
mod lock;
mod short_cuts;

use std::hash::Hasher;

pub use frozen::{USE_FROZEN, run_frozen};
pub use short_cuts::allow_short_cuts;
use siphasher::sip::SipHasher13;
use taipan_core::native::{BUILTINS, ModuleDef, SYS};
use taipan_core::prelude::*;
use taipan_core::{Code, hooks, import};

native_module!(pub IMP, "_imp", "The low-level half of the import system.");

/// The first four bytes of a `.pyc` file, as a little-endian number.
pub const MAGIC_TOKEN: u32 = taipan_bytecode::MAGIC_NUMBER as u32 | u32::from_le_bytes(*b"\0\0\r\n");

#[module_init(IMP)]
fn add_constants(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add("check_hash_based_pycs", "default");
    module.add("pyc_magic_number_token", MAGIC_TOKEN);
    Ok(())
}

/// Import a module, as the import statement does.
///
/// Without a fromlist the result is the top-level package. A positive level makes the name relative to the package
/// that globals belong to. importlib.import_module() is easier to call.
#[function(BUILTINS, "__import__(name, globals=None, locals=None, fromlist=(), level=0)")]
fn import_builtin(
    t: &Thread,
    name: &Value,
    globals: Option<&Value>,
    _locals: Option<&Value>,
    from_list: Option<&Value>,
    level: i32,
) -> PyResult {
    let Some(name) = name.downcast() else { raise!(t, TypeError, "module name must be a string") };
    import::import_level(t, name, globals, from_list.unwrap_or(&Value::none()), level)
}

fn native(name: &Str) -> Option<&'static ModuleDef> {
    ModuleDef::named(name.as_ascii()?)
}

/// `sys` and `builtins` are made once, by start-up.
fn is_fundamental(definition: &ModuleDef) -> bool {
    std::ptr::eq(definition, &SYS) || std::ptr::eq(definition, &BUILTINS)
}

/// Return 1 for a native module, -1 for one that cannot be made again, and 0 otherwise.
#[function(IMP, "is_builtin(name, /)")]
fn is_builtin(name: &Str) -> i32 {
    native(name).map_or(0, |definition| if is_fundamental(definition) { -1 } else { 1 })
}

/// Make the native module that a spec names, without initialising it.
#[function(IMP, "create_builtin(spec, /)")]
fn create_builtin(t: &Thread, spec: &Value) -> PyResult<Option<Ref<Module>>> {
    let name = ops::get_attribute(t, spec, intern!("name"))?;
    let Some(name) = name.downcast::<Str>() else {
        raise!(t, TypeError, "name must be string, not {}", name.type_name())
    };
    if name.is_empty() {
        raise!(t, ValueError, "name must not be empty");
    }
    Ok(native(name).map(|definition| Module::from_definition(t, definition)))
}

/// Initialise a native module.
#[function(IMP, "exec_builtin(mod, /)")]
fn exec_builtin(t: &Thread, module: &Value) -> PyResult<i32> {
    let is_fundamental = |module: &&Module| {
        [t.interpreter().sys(), t.interpreter().builtins()].iter().any(|&dict| std::ptr::eq(dict, module.dict()))
    };
    module.downcast::<Module>().filter(|module| !is_fundamental(module)).map_or(Ok(()), |module| module.execute(t))?;
    Ok(0)
}

/// Load the extension module that a spec names.
#[function(IMP, "create_dynamic(spec, file=?, /)")]
fn create_dynamic(t: &Thread, spec: &Value, _file: Option<&Value>) -> PyResult {
    hooks::CREATE_EXTENSION.installed().ok_or_else(|| no_extensions(t))?(t, spec)
}

/// Initialise an extension module.
#[function(IMP, "exec_dynamic(mod, /)")]
fn exec_dynamic(t: &Thread, module: &Value) -> PyResult<i32> {
    hooks::EXECUTE_EXTENSION.installed().ok_or_else(|| no_extensions(t))?(t, module).map(|()| 0)
}

fn no_extensions(t: &Thread) -> Raised {
    error!(t, ImportError, "this executable was built without support for extension modules")
}

/// Return the endings of extension modules' file names.
#[function(IMP, "extension_suffixes()")]
fn extension_suffixes() -> Ref<List> {
    List::from_vec(vec![format!(".cpython-314-{}.so", crate::sys::MULTIARCH).into(), ".abi3.so".into(), ".so".into()])
}

/// Change the file name in a code object and in those nested in it.
#[function(IMP, "_fix_co_filename(code, path, /)")]
fn fix_filename(code: &Code, path: &Str) {
    let old = code.filename.get();
    let mut pending = Vec::from_iter((*old != *path).then_some(code));
    while let Some(code) = pending.pop() {
        if *code.filename.get() == *old {
            // First, since frozen code hands its file's name to nested code that it makes.
            pending.extend(code.consts().as_slice().iter().filter_map(Value::downcast::<Code>));
            code.filename.set(path.to_exact());
        }
    }
}

/// Return the digest by which a hash-based .pyc file recognises its source.
#[function(IMP, "source_hash(key, source)")]
fn source_hash(key: i64, source: Buffer) -> Ref<Bytes> {
    let mut hasher = SipHasher13::new_with_keys(key as u64, 0);
    hasher.write(source.as_slice());
    Bytes::new(&hasher.finish().to_le_bytes())
}
