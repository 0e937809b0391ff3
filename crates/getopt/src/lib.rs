//! CPython's command-line scanner.
