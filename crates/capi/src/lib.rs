//! CPython's C API, and the loading of extension modules.
