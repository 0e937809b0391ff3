//! Capsules: pointers that C passes around as objects.

use crate::prelude::*;
use std::cell::Cell;
use std::ptr;
use taipan_core::import::import;

type MakeTable = fn(&Thread) -> PyResult<Vec<*const ()>>;
type Destructor = unsafe extern "C" fn(Lent);

/// A pointer that only C can use.
#[class("PyCapsule", has_finalizer)]
pub struct Capsule {
    header: Header,
    pointer: Cell<*mut c_void>,
    name: Cell<*const c_char>,
    context: Cell<*mut c_void>,
    #[untraced]
    destructor: Cell<Option<Destructor>>,
    /// Supplies the pointer when it is first asked for.
    #[untraced]
    table: Option<MakeTable>,
}

impl Capsule {
    fn new(pointer: *mut c_void, name: *const c_char, table: Option<MakeTable>) -> Ref<Self> {
        let (pointer, name, destructor) = (Cell::new(pointer), Cell::new(name), Cell::new(None));
        Self { header: Header::new(), pointer, name, context: Cell::default(), destructor, table }.allocate()
    }

    /// A capsule for a table of pointers, which costs nothing unless C uses it.
    pub fn of_table(name: &'static CStr, table: MakeTable) -> Ref<Self> {
        let capsule = Self::new(ptr::null_mut(), name.as_ptr(), Some(table));
        // Only C can give it a destructor, and crossing into C undoes this.
        taipan_core::heap::skip_finalizer(capsule.header());
        capsule
    }

    #[inline]
    fn pointer(&self, t: &Thread) -> PyResult<*mut c_void> {
        if let Some(table) = self.table.filter(|_| self.pointer.get().is_null()) {
            self.pointer.set(table(t)?.leak().as_mut_ptr().cast());
        }
        Ok(self.pointer.get())
    }

    fn name(&self) -> Option<&CStr> {
        // SAFETY: the API obliges a name to outlive its capsule.
        Some(self.name.get()).filter(|name| !name.is_null()).map(|name| unsafe { CStr::from_ptr(name) })
    }
}

/// The destructor is given the capsule, which must be alive to be asked for its pointer.
#[slot(Capsule, finalize)]
fn finalize(this: &Capsule) {
    if let Some(destructor) = this.destructor.get() {
        // SAFETY: C gave this function for this purpose, and a finaliser runs once.
        unsafe { destructor(Lent::object(this)) };
    }
}

#[slot(Capsule, repr)]
fn repr(this: &Capsule) -> String {
    let name = this.name().map_or("NULL".into(), |name| format!("\"{}\"", name.to_string_lossy()));
    format!("<capsule object {name} at {this:p}>")
}

fn checked<'a>(t: &Thread, capsule: Option<&'a Value>, function: &str) -> PyResult<&'a Capsule> {
    let invalid = || error!(t, ValueError, "PyCapsule_{function} called with invalid PyCapsule object");
    capsule.and_then(Value::downcast_exact).ok_or_else(invalid)
}

#[export]
fn PyCapsule_New(
    t: &Thread,
    pointer: *mut c_void,
    name: *const c_char,
    destructor: Option<Destructor>,
) -> PyResult<Ref<Capsule>> {
    if pointer.is_null() {
        raise!(t, ValueError, "PyCapsule_New called with null pointer");
    }
    let capsule = Capsule::new(pointer, name, None);
    capsule.destructor.set(destructor);
    Ok(capsule)
}

#[export]
fn PyCapsule_IsValid(capsule: Option<&Value>, name: Option<&CStr>) -> bool {
    capsule.and_then(Value::downcast_exact::<Capsule>).is_some_and(|capsule| capsule.name() == name)
}

#[export]
fn PyCapsule_GetPointer(t: &Thread, capsule: Option<&Value>, name: Array<u8>) -> PyResult<*mut c_void> {
    match checked(t, capsule, "GetPointer")? {
        // NumPy asks several times in each operation, with the very string that it gave.
        capsule if capsule.name.get() == name.as_ptr().cast() || capsule.name() == name.as_c_str() => {
            capsule.pointer(t)
        }
        _ => raise!(t, ValueError, "PyCapsule_GetPointer called with incorrect name"),
    }
}

#[export]
fn PyCapsule_GetName(t: &Thread, capsule: Option<&Value>) -> PyResult<*const c_char> {
    Ok(checked(t, capsule, "GetName")?.name.get())
}

#[export]
fn PyCapsule_GetContext(t: &Thread, capsule: Option<&Value>) -> PyResult<*mut c_void> {
    Ok(checked(t, capsule, "GetContext")?.context.get())
}

#[export]
fn PyCapsule_GetDestructor(t: &Thread, capsule: Option<&Value>) -> PyResult<*const ()> {
    Ok(checked(t, capsule, "GetDestructor")?.destructor.get().map_or(ptr::null(), |function| function as *const ()))
}

#[export]
fn PyCapsule_SetPointer(t: &Thread, capsule: Option<&Value>, pointer: *mut c_void) -> PyResult<()> {
    let capsule = checked(t, capsule, "SetPointer")?;
    if pointer.is_null() {
        raise!(t, ValueError, "PyCapsule_SetPointer called with null pointer");
    }
    capsule.pointer.set(pointer);
    Ok(())
}

#[export]
fn PyCapsule_SetName(t: &Thread, capsule: Option<&Value>, name: *const c_char) -> PyResult<()> {
    checked(t, capsule, "SetName").map(|capsule| capsule.name.set(name))
}

#[export]
fn PyCapsule_SetContext(t: &Thread, capsule: Option<&Value>, context: *mut c_void) -> PyResult<()> {
    checked(t, capsule, "SetContext").map(|capsule| capsule.context.set(context))
}

#[export]
fn PyCapsule_SetDestructor(t: &Thread, capsule: Option<&Value>, destructor: Option<Destructor>) -> PyResult<()> {
    checked(t, capsule, "SetDestructor").map(|capsule| capsule.destructor.set(destructor))
}

/// The first part of the path is a module, and the others are attributes.
#[export]
fn PyCapsule_Import(t: &Thread, path: &CStr, _no_block: c_int) -> PyResult<*mut c_void> {
    let path = path.to_string_lossy();
    let mut parts = path.split('.');
    let module = parts.next().unwrap_or_default();
    let module = import(t, module)
        .map_err(|_| error!(t, ImportError, "PyCapsule_Import could not import module \"{module}\""))?;
    let found = parts.try_fold(module, |owner, name| ops::get_attribute(t, &owner, &Str::interned(name)))?;
    match found.downcast_exact::<Capsule>() {
        Some(capsule) if capsule.name().is_some_and(|name| name.to_bytes() == path.as_bytes()) => capsule.pointer(t),
        _ => raise!(t, AttributeError, "PyCapsule_Import \"{path}\" is not valid"),
    }
}
