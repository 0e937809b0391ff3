//! The modules `_weakref`, `gc` and `_contextvars`.
#![forbid(unsafe_code)]

pub mod contextvars;
mod gc;
mod proxy;
mod weakref;
