//! Syntax trees to CPython's exact bytecode.
