//! `_decimal`.
