//! Methods of frames, generators and coroutines.
#![forbid(unsafe_code)]

mod async_generator;
mod frame;
mod generator;
mod locals_proxy;
