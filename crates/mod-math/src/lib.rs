//! The modules `math`, `cmath`, `_random` and `_statistics`.
#![forbid(unsafe_code)]

mod cmath;
mod math;
mod random;
mod statistics;
