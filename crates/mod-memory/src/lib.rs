//! The modules `_weakref`, `gc` and `_contextvars`.
#![forbid(unsafe_code)]

mod contextvars;
mod gc;
mod proxy;
mod weakref;
