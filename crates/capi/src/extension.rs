//! Loads a shared library, and makes the module that it defines.

use crate::calling::call_c;
use crate::class::activate;
use crate::errors::raise_import_error;
use crate::module::*;
use crate::prelude::*;
use libloading::os::unix::Library;
use std::cell::RefCell;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use taipan_core::hooks::{CREATE_EXTENSION, EXECUTE_EXTENSION, Hook};
use taipan_core::import::{add_module, import_attribute};

/// Extensions that rely on CPython's private state, and would corrupt the runtime's.
const REFUSED: [(&str, &str); 2] = [
    ("_time_machine", "it replaces the C functions inside CPython's own modules"),
    ("_jpype", "it stores data past the end of its objects, where their attributes are"),
];

type Substitute = fn(&Thread, name: &Str) -> PyResult<Option<Ref<Module>>>;

/// Gives the runtime's own version of an extension that would otherwise have to be refused.
pub static SUBSTITUTE_EXTENSION: Hook<Substitute> = Hook::empty();

/// A module that cannot be initialised twice. Importing it again copies what it first had.
struct Initialized {
    entry: usize,
    definition: &'static ModuleDefinition,
    contents: Ref<Dict>,
}

static INITIALIZED: Global<RefCell<Vec<Initialized>>> = Global::new(RefCell::new(Vec::new()));

fn entry_symbol(t: &Thread, name: &Str) -> PyResult<String> {
    let last = name.to_str(t)?.rsplit('.').next().unwrap_or_default();
    if last.is_ascii() {
        return Ok(format!("PyInit_{last}"));
    }
    let encoded = Str::new(last).encode(t, "punycode", "strict")?;
    Ok(format!("PyInitU_{}", String::from_utf8_lossy(encoded.as_slice()).replace('-', "_")))
}

/// The address of the library's function `symbol`, or what to tell the user.
fn find_entry(path: &[u8], flags: c_int, symbol: &str) -> Result<usize, String> {
    // A bare name would be searched for.
    let path = Path::new(if path.contains(&b'/') { "" } else { "." }).join(OsStr::from_bytes(path));
    // SAFETY: importing an extension trusts its code. Its statics become objects, so it is never unloaded.
    unsafe {
        let library = std::mem::ManuallyDrop::new(Library::open(Some(path), flags).map_err(|error| error.to_string())?);
        let entry = library.get::<*const ()>(symbol.as_bytes());
        entry
            .map(|entry| *entry as usize)
            .map_err(|_| format!("dynamic module does not define module export function ({symbol})"))
    }
}

#[hook(CREATE_EXTENSION)]
fn create(t: &Thread, spec: &Value) -> PyResult {
    let text = |attribute| ops::get_attribute(t, spec, attribute).and_then(|value| ops::str(t, &value));
    let (name, path) = (text(intern!("name"))?, text(intern!("origin"))?);
    if name.as_text().chars().chain(path.as_text().chars()).any(|character| character == 0) {
        raise!(t, ValueError, "embedded null character");
    }
    let refuse =
        |message: String| raise_import_error(t, Some(&message.into()), Some(&name.as_value()), Some(&path.as_value()));
    if let Some((_, reason)) = REFUSED.iter().find(|(refused, _)| name.equals(refused)) {
        return refuse(format!("{name} cannot run on Taipan: {reason}"));
    }
    taipan_core::audit!(t, "import", &name, &path, (), (), ())?;
    if let Some(module) = SUBSTITUTE_EXTENSION.installed().map_or(Ok(None), |substitute| substitute(t, &name))? {
        return Ok(module.into());
    }
    activate();
    // Every symbol is bound now, so that one that is missing is an error here and not a crash later.
    let flags = number::to_i32(t, &call!(t, &import_attribute(t, "sys", "getdlopenflags")?)?)? & !libc::RTLD_LAZY
        | libc::RTLD_NOW;
    match find_entry(&path.to_os_bytes(t)?, flags, &entry_symbol(t, &name)?) {
        Ok(entry) => copy_initialized(t, entry, &name)?.map_or_else(|| initialize(t, entry, spec, &name, &path), Ok),
        Err(message) => refuse(message),
    }
}

fn copy_initialized(t: &Thread, entry: usize, name: &Str) -> PyResult<Option<Value>> {
    let known = INITIALIZED.borrow().iter().find(|it| it.entry == entry).map(|it| (it.definition, it.contents.clone()));
    let Some((definition, contents)) = known else { return Ok(None) };
    check_interpreter(t, name, false)?;
    let module = add_module(t, name)?;
    module.dict().merge(t, &contents)?;
    PyState_AddModule(t, &module.as_value(), definition)?;
    Ok(Some(module.into()))
}

fn initialize(t: &Thread, entry: usize, spec: &Value, name: &Str, path: &Str) -> PyResult {
    let outer = BEING_INITIALIZED.replace(Some(name.to_ref()));
    let result = call_c!(entry => Option<Exposed>);
    BEING_INITIALIZED.set(outer);
    // SAFETY: a header's second word is its class, which a definition has only after `PyModuleDef_Init`.
    if result.as_ref().is_some_and(|object| unsafe { (object.word() as *const usize).add(1).read() } == 0) {
        std::mem::forget(result);
        raise!(t, SystemError, "init function of {name} returned uninitialized object");
    }
    let result = concluded(t, result, format_args!("initialization of {name}"), "raising")?.into_value();
    if let Some(definition) = result.downcast_exact::<ModuleDefinition>() {
        // SAFETY: a definition is a static of a library that stays loaded.
        return PyModule_FromDefAndSpec2(t, unsafe { &*std::ptr::from_ref(definition) }, spec);
    }
    let Some((module, definition)) = result.downcast().and_then(|module| Some((module, ModuleDefinition::of(module)?)))
    else {
        raise!(t, SystemError, "initialization of {name} did not return an extension module");
    };
    check_interpreter(t, name, false)?;
    module.add("__file__", path);
    PyState_AddModule(t, &result, definition)?;
    t.interpreter().modules().set_str(name, result.clone());
    if definition.state_size < 0 {
        INITIALIZED.borrow_mut().push(Initialized { entry, definition, contents: module.dict().copy() });
    }
    Ok(result)
}

#[hook(EXECUTE_EXTENSION)]
fn execute(t: &Thread, module: &Value) -> PyResult<()> {
    // A module that has its state has been executed.
    let Some(module) = module.downcast::<Module>().filter(|module| module.c_state.get().is_null()) else {
        return Ok(());
    };
    ModuleDefinition::of(module).map_or(Ok(()), |definition| PyModule_ExecDef(t, module, definition))
}
