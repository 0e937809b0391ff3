//! CPython's abstract syntax tree, as plain data.
