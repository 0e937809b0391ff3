//! The functions of CPython's C API that act on objects, each a thin adapter over an operation of the runtime.
