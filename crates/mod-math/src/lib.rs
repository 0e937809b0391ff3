//! The modules `math`, `cmath` and `_random`.
#![forbid(unsafe_code)]

mod cmath;
mod math;
mod random;
