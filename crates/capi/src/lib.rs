//! The object model of CPython's C API, and the loading of extension modules.
//!
//! C sees the runtime's own objects, once they are [`Exposed`]. An extension that needs a function that is not exported
//! fails to import, and the `ImportError` names the function.
#![allow(non_snake_case, improper_ctypes_definitions)]

extern crate self as taipan_capi;

mod allocation;
pub mod buffer;
mod calling;
pub mod class;
pub mod convert;
mod descriptor;
mod errors;
mod exposure;
mod extension;
mod frames;
mod function;
mod generic;
mod import;
mod lifetime;
mod locks;
pub mod memory;
mod module;
mod temporaries;
mod threads;
mod thunk;
mod tracing;
mod verification;

pub use calling::{forward_call, forward_vectorcall, unbox, unboxed};
pub use class::activate;
pub use convert::{Argument, Out, Outcome, bad_internal_call, null_argument, utf8};
use convert::{entries, lasting_text};
pub use errors::reporting::PyErr_Print;
pub use exposure::{Exposed, Lent, as_immediate, checked_result, expose_pending_exception};
pub use extension::SUBSTITUTE_EXTENSION;
pub use taipan_capi_macros::export;

/// What nearly every file of exported functions needs.
pub mod prelude {
    pub use crate::{Exposed, Lent, Out, bad_internal_call, export};
    pub use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};
    pub use taipan_core::prelude::*;
}
