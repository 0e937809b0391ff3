//! The exported functions. Each is called with the GIL held, and returns null with an exception pending if it fails.
#![allow(non_snake_case)]

use crate::exposure::{Exposed, Pointer};
use crate::extension::{ModuleDefinition, create_module};
use std::ffi::{c_int, c_long};
use taipan_core::heap;
use taipan_core::prelude::*;
use taipan_text::{MAX_CODE_POINT, Width};

fn returned(result: PyResult<impl Into<Value>>) -> Option<Exposed> {
    result.ok().map(|value| Exposed::new(value.into()))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _Py_Dealloc(object: Pointer) {
    // SAFETY: `Py_DECREF` calls this when it has dropped the last reference.
    unsafe { heap::destroy(object) }
}

#[unsafe(no_mangle)]
extern "C" fn PyModuleDef_Init(definition: &'static ModuleDefinition) -> Exposed {
    Exposed::new(definition.ready().to_value())
}

#[unsafe(no_mangle)]
extern "C" fn PyModule_Create2(definition: &'static ModuleDefinition, _api_version: c_int) -> Option<Exposed> {
    returned(create_module(Thread::current(), definition.ready(), None))
}

#[unsafe(no_mangle)]
extern "C" fn PyLong_FromLong(number: c_long) -> Exposed {
    Exposed::new(number.into())
}

#[unsafe(no_mangle)]
extern "C" fn PyFloat_FromDouble(number: f64) -> Exposed {
    Exposed::new(number.into())
}

#[unsafe(no_mangle)]
extern "C" fn PyUnicode_New(len: isize, largest: u32) -> Option<Exposed> {
    let t = Thread::current();
    returned(match usize::try_from(len) {
        Ok(0) => Ok(Str::empty().to_ref()),
        _ if largest > MAX_CODE_POINT => {
            Err(error!(t, SystemError, "invalid maximum character passed to PyUnicode_New"))
        }
        Ok(len) => {
            // SAFETY: the API obliges the caller to fill the string with characters of this width.
            unsafe { Str::uninitialized(len, len, Width::of(largest)) }.ok_or_else(|| exception::memory_error(t))
        }
        Err(_) => Err(error!(t, SystemError, "Negative size passed to PyUnicode_New")),
    })
}
