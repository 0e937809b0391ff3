//! The attribute that exports a function of the C API.
