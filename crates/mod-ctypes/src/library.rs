//! The dynamic linker.

use crate::CTYPES;
use crate::ctype::to_address;
use std::ffi::{CStr, CString, c_int, c_void};
use taipan_core::prelude::*;
use taipan_core::{audit, import};

#[module_init(CTYPES)]
fn add_modes(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add("RTLD_LOCAL", libc::RTLD_LOCAL);
    module.add("RTLD_GLOBAL", libc::RTLD_GLOBAL);
    Ok(())
}

/// Takes the linker's last complaint.
fn complaint() -> Option<Value> {
    // SAFETY: the message is this thread's own, and lasts until its next call of the linker.
    unsafe { libc::dlerror().as_ref().map(|text| Str::from_os_bytes(CStr::from_ptr(text).to_bytes()).into()) }
}

fn failure(t: &Thread, reason: Value) -> Raised {
    exception::raise_with(t, exception::OSError::static_type(), &[reason])
}

fn c_string(t: &Thread, bytes: &[u8]) -> PyResult<CString> {
    CString::new(bytes).map_err(|_| error!(t, ValueError, "embedded null byte"))
}

/// The address of a symbol, or why there is none. `kind` is what the message calls it.
fn find(t: &Thread, handle: usize, name: &[u8], kind: &str) -> PyResult<Result<usize, Value>> {
    let name = c_string(t, name)?;
    complaint();
    // SAFETY: the program vouches for the handle.
    let address = unsafe { libc::dlsym(handle as *mut c_void, name.as_ptr()) } as usize;
    let unexplained = || format!("{kind} '{}' not found", name.to_string_lossy()).into();
    Ok(if address == 0 { Err(complaint().unwrap_or_else(unexplained)) } else { Ok(address) })
}

/// As `find`, in a library as `ctypes` presents it.
pub fn find_in(t: &Thread, dll: &Value, name: &[u8], kind: &str) -> PyResult<Result<usize, Value>> {
    audit!(t, "ctypes.dlsym", dll, Str::from_os_bytes(name))?;
    let handle = ops::get_attribute(t, dll, intern!("_handle"))?;
    if !number::is_int(&handle) {
        raise!(t, TypeError, "the _handle attribute of the second argument must be an integer");
    }
    match t.catch::<exception::OverflowError, _>(to_address(t, &handle))? {
        Some(handle) => find(t, handle, name, kind),
        None => raise!(t, ValueError, "could not convert the _handle attribute to a pointer"),
    }
}

/// Open a shared library, or with None the program itself, and return its handle.
#[function(CTYPES, "dlopen(name, flag=0, /)")]
fn dlopen(t: &Thread, name: &Value, mode: i32) -> PyResult<usize> {
    let encode = |name| {
        let encoded = call!(t, &import::import_attribute(t, "os", "fsencode")?, name)?;
        Buffer::with_bytes(t, &encoded, |bytes| c_string(t, bytes))
    };
    let path = name.unless_none().map(encode).transpose()?;
    audit!(t, "ctypes.dlopen", name)?;
    // SAFETY: the program vouches for the library, whose initialisers this runs.
    let handle = unsafe { libc::dlopen(path.as_deref().map_or(std::ptr::null(), CStr::as_ptr), mode | libc::RTLD_NOW) };
    if handle.is_null() {
        return Err(failure(t, complaint().unwrap_or_else(|| "dlopen() error".into())));
    }
    Ok(handle as usize)
}

/// Close a shared library.
#[function(CTYPES, "dlclose(handle, /)")]
fn dlclose(t: &Thread, handle: &Value) -> PyResult<()> {
    // SAFETY: the program vouches for the handle, and that the library is no longer in use.
    match unsafe { libc::dlclose(to_address(t, handle)? as *mut c_void) } {
        0 => Ok(()),
        _ => Err(failure(t, complaint().unwrap_or_else(|| "dlclose() error".into()))),
    }
}

/// Return the address of a symbol in a shared library.
#[function(CTYPES, "dlsym(handle, name, /)")]
fn dlsym(t: &Thread, handle: &Value, name: &str) -> PyResult<usize> {
    audit!(t, "ctypes.dlsym/handle", handle, name)?;
    find(t, to_address(t, handle)?, name.as_bytes(), "symbol")?.map_err(|reason| failure(t, reason))
}

/// List the files of the shared libraries that are loaded.
#[function(CTYPES, "dllist()")]
fn dllist() -> Ref<List> {
    unsafe extern "C" fn add(library: *mut libc::dl_phdr_info, _size: usize, names: *mut c_void) -> c_int {
        // SAFETY: the linker passes a named library, and the list that it was given.
        unsafe { (*names.cast::<Vec<CString>>()).push(CStr::from_ptr((*library).dlpi_name).into()) };
        0
    }
    let mut names = Vec::<CString>::new();
    // SAFETY: `add` takes this list.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut names).cast()) };
    List::from_fn(names.len(), |at| Str::from_os_bytes(names[at].as_bytes()).into())
}
