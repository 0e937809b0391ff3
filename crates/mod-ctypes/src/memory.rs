//! Functions on raw addresses. `ctypes` calls most of them as it would any C function.

use crate::CTYPES;
use crate::ctype::{CType, Kind, to_address};
use crate::data::CData;
use crate::scalar::{Basic, Image};
use crate::wide;
use std::ffi::{CStr, c_int};
use taipan_capi::Exposed;
use taipan_core::audit;
use taipan_core::buffer::MemoryView;
use taipan_core::prelude::*;

#[module_init(CTYPES)]
fn add_addresses(_t: &Thread, module: &Module) -> PyResult<()> {
    let functions = [
        ("_memmove_addr", libc::memmove as *const ()),
        ("_memset_addr", libc::memset as *const ()),
        ("_cast_addr", cast as *const ()),
        ("_string_at_addr", string_at as *const ()),
        ("_wstring_at_addr", wide_string_at as *const ()),
        ("_memoryview_at_addr", memory_view_at as *const ()),
    ];
    functions.into_iter().for_each(|(name, address)| module.add(name, address as usize));
    Ok(())
}

/// The body of a function that returns a `PyObject *`, and is called with the GIL.
fn for_c(work: impl FnOnce(&Thread) -> PyResult) -> u64 {
    work(Thread::current()).map_or(0, |result| Exposed::new(result).into_boxed().into_word())
}

extern "C" fn cast(address: *const u8, source: &Header, class: &Header) -> u64 {
    for_c(|t| {
        let (source, class) = (source.as_value(), class.as_value());
        let is_pointer = |ctype: &CType| {
            matches!(ctype.kind, Kind::Pointer | Kind::Function) || ctype.basic().is_some_and(Basic::is_pointer)
        };
        if !CType::of_class(&class).is_some_and(is_pointer) {
            let name = class.downcast::<Type>().unwrap_or(class.class()).name();
            raise!(t, TypeError, "cast() argument 2 must be a pointer type, not {name}");
        }
        let result = CData::by_calling(t, &class)?;
        result.set_address(address);
        if let Some(source) = source.downcast::<CData>() {
            let kept = source.kept.get().unwrap_or_else(|| Dict::new().into());
            if let Some(table) = kept.downcast_exact::<Dict>() {
                table.set(t, source.as_value().word().into(), source.to_value())?;
            }
            source.kept.set(Some(kept.clone()));
            result.kept.set(Some(kept));
        }
        Ok(result.into())
    })
}

/// A size that is not negative, or `None` for -1.
fn given_size(t: &Thread, size: c_int, function: &str) -> PyResult<Option<usize>> {
    if size < -1 {
        raise!(t, SystemError, "Negative size passed to {function}");
    }
    Ok(usize::try_from(size).ok())
}

unsafe extern "C" fn string_at(start: *const u8, size: c_int) -> u64 {
    for_c(|t| {
        audit!(t, "ctypes.string_at", start as usize, size)?;
        // SAFETY: the program vouches for the address.
        let bytes = unsafe {
            match given_size(t, size, "PyBytes_FromStringAndSize")? {
                None => CStr::from_ptr(start.cast()).to_bytes(),
                Some(0) => &[],
                Some(_) if start.is_null() => raise!(t, ValueError, "NULL pointer access"),
                Some(size) => std::slice::from_raw_parts(start, size),
            }
        };
        Ok(Bytes::new(bytes).into())
    })
}

unsafe extern "C" fn wide_string_at(start: *const u8, size: c_int) -> u64 {
    for_c(|t| {
        audit!(t, "ctypes.wstring_at", start as usize, size)?;
        // SAFETY: the program vouches for the address.
        unsafe {
            match given_size(t, size, "PyUnicode_FromWideChar")? {
                None => wide::read(t, start, usize::MAX),
                Some(size) => wide::read_exactly(t, start, size),
            }
        }
    })
}

unsafe extern "C" fn memory_view_at(start: *mut u8, size: isize, read_only: c_int) -> u64 {
    for_c(|t| {
        audit!(t, "ctypes.memoryview_at", start as usize, size, read_only)?;
        let Ok(size) = usize::try_from(size) else {
            raise!(t, ValueError, "memoryview_at: size is negative (or overflowed): {size}");
        };
        let memory = std::ptr::slice_from_raw_parts_mut(start, size);
        // SAFETY: the program vouches for the memory.
        let buffer = unsafe { Buffer::of_bytes(Value::none(), memory, read_only == 0, None) };
        MemoryView::from_buffer(t, buffer).map(Value::from)
    })
}

/// Return the object whose id is given.
#[function(CTYPES, "PyObj_FromPtr(address, /)")]
fn object_at(t: &Thread, address: &Value) -> PyResult {
    // SAFETY: the program vouches for the address.
    let object = unsafe { Basic::Object.decode(t, &Image::of_word(to_address(t, address)? as u64)) }?;
    audit!(t, "ctypes.PyObj_FromPtr", &object)?;
    Ok(object)
}

/// Add a reference to an object, and return it.
#[function(CTYPES, "Py_INCREF(obj, /)")]
fn add_reference(object: Value) -> Value {
    std::mem::forget(object.clone());
    object
}

/// Take back a reference that Py_INCREF added, and return the object.
#[function(CTYPES, "Py_DECREF(obj, /)")]
fn drop_reference(object: Value) -> Value {
    // SAFETY: the program vouches for there being a reference to spare.
    drop(unsafe { Value::from_word(object.word()) });
    object
}
