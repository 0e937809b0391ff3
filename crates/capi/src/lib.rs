//! CPython's C API, and the loading of extension modules.
//!
//! C sees the runtime's own objects. An extension that needs a function that is not exported here fails to import, and
//! the `ImportError` names the function.

mod exports;
mod exposure;
mod extension;
mod function;
