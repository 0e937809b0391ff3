//! Loads a shared library, and makes the module that it defines.

use crate::exposure::{Exposed, Lent, checked_result};
use crate::function::MethodDefinition;
use libloading::os::unix::{Library, RTLD_NOW};
use std::cell::RefCell;
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::os::unix::ffi::OsStrExt;
use taipan_core::hooks::{CREATE_EXTENSION, EXECUTE_EXTENSION};
use taipan_core::prelude::*;

/// `PyModuleDef`, which is a static of the extension.
#[class("moduledef")]
pub struct ModuleDefinition {
    header: Header,
    bookkeeping: [usize; 3],
    name: *const c_char,
    doc: *const c_char,
    state_size: isize,
    methods: *const MethodDefinition,
    slots: *const DefinitionSlot,
}

/// `PyModuleDef_Slot`.
#[repr(C)]
struct DefinitionSlot {
    id: c_int,
    function: Option<unsafe extern "C" fn(Lent) -> c_int>,
}

const CREATE_SLOT: c_int = 1;
const EXEC_SLOT: c_int = 2;

/// The modules that have been created and not yet executed.
static UNEXECUTED: Global<RefCell<Vec<(Value, &'static ModuleDefinition)>>> = Global::new(RefCell::new(Vec::new()));

/// The entries of a C array, which may be null, up to the one that `is_end`.
///
/// # Safety
/// `first` must be null or point to a static array that has such an entry.
unsafe fn entries<T: 'static>(first: *const T, is_end: fn(&T) -> bool) -> impl Iterator<Item = &'static T> {
    // SAFETY: the caller's promise; nothing is read after the end.
    (0..).map_while(move |index| unsafe { first.as_ref().map(|_| &*first.add(index)) }.filter(|entry| !is_end(entry)))
}

/// # Safety
/// `text` must be null or a static C string.
pub unsafe fn optional_text(text: *const c_char) -> Option<Ref<Str>> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| Str::from_os_bytes(unsafe { CStr::from_ptr(text) }.to_bytes()))
}

impl ModuleDefinition {
    /// Gives the static its class.
    pub fn ready(&'static self) -> &'static Self {
        self.header.make_immortal();
        // SAFETY: this is that class's layout, and neither class is counted.
        unsafe { self.header.set_class(Self::static_type()) };
        self
    }

    fn slots(&self, id: c_int) -> impl Iterator<Item = &'static DefinitionSlot> {
        // SAFETY: the API ends the array with a zero id.
        unsafe { entries(self.slots, |slot| slot.id == 0) }.filter(move |slot| slot.id == id)
    }
}

/// Without a `name`, the module is called what its definition says.
pub fn create_module(t: &Thread, definition: &'static ModuleDefinition, name: Option<&Str>) -> PyResult<Ref<Module>> {
    // SAFETY: the API makes these static strings, and ends the methods with one that has no name.
    let (own_name, doc, methods) = unsafe {
        (
            optional_text(definition.name),
            optional_text(definition.doc),
            entries(definition.methods, MethodDefinition::is_end),
        )
    };
    let Some(name) = name.or(own_name.as_deref()) else { raise!(t, SystemError, "nameless module") };
    if definition.slots(CREATE_SLOT).next().is_some() {
        raise!(t, ImportError, "module {name} has a Py_mod_create slot, which Taipan does not support");
    }
    let module = Module::new(name);
    module.add("__doc__", doc);
    for method in methods {
        module.add(method.name(t)?, method.bind(t, &module, name)?);
    }
    Ok(module)
}

#[hook(CREATE_EXTENSION)]
fn create(t: &Thread, spec: &Value) -> PyResult {
    let text = |attribute| ops::get_attribute(t, spec, attribute).and_then(|value| ops::str(t, &value));
    let (name, path) = (text(intern!("name"))?, text(intern!("origin"))?);
    if name.as_text().chars().chain(path.as_text().chars()).any(|character| character == 0) {
        raise!(t, ValueError, "embedded null character");
    }
    let import_error = |message: String| {
        error!(t, ImportError, "{message}");
        exception::with_pending(t, |error: &exception::ImportError| {
            error.name.set(Some(name.to_value()));
            error.path.set(Some(path.to_value()));
        });
        Raised
    };
    let symbol = format!("PyInit_{}", name.to_str(t)?.rsplit('.').next().unwrap_or_default());
    // SAFETY: importing an extension trusts its code, and its entry point has this type.
    let initialized = unsafe {
        let library = Library::open(Some(OsStr::from_bytes(&path.to_os_bytes(t)?)), RTLD_NOW)
            .map_err(|error| import_error(error.to_string()))?;
        let entry = library.get::<unsafe extern "C" fn() -> Option<Exposed>>(symbol.as_bytes());
        let entry = *entry
            .map_err(|_| import_error(format!("dynamic module does not define module export function ({symbol})")))?;
        // Its statics are objects from now on, so it is never unloaded.
        library.into_raw();
        checked_result(t, entry(), || format!("initialization of {name}"))?
    };
    let Some(definition) = initialized.downcast_exact::<ModuleDefinition>() else { return Ok(initialized) };
    // SAFETY: a definition is a static of a library that stays loaded.
    let definition = unsafe { &*std::ptr::from_ref(definition) };
    let module = create_module(t, definition, Some(&name))?.into_value();
    UNEXECUTED.borrow_mut().push((module.clone(), definition));
    Ok(module)
}

#[hook(EXECUTE_EXTENSION)]
fn execute(t: &Thread, module: &Value) -> PyResult<()> {
    let found = UNEXECUTED.borrow_mut().extract_if(.., |(created, _)| created.is(module)).next();
    let Some((module, definition)) = found else { return Ok(()) };
    let module = Exposed::new(module);
    for function in definition.slots(EXEC_SLOT).filter_map(|slot| slot.function) {
        // SAFETY: an exec slot takes the module.
        let status = unsafe { function(module.lend()) };
        checked_result(t, (status == 0).then(|| Exposed::new(Value::none())), || "a module's exec slot".to_owned())?;
    }
    Ok(())
}
