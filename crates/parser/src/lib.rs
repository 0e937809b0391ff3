//! Source text to tokens to syntax trees, with CPython's errors.
