//! Methods of frames, generators and coroutines, and the functions of `sys` that trace them.
#![forbid(unsafe_code)]

mod async_generator;
mod frame;
pub mod generator;
mod locals_proxy;
mod tracing;
