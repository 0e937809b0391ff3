//! CPython 3.14's instruction set and code objects, as plain data.
