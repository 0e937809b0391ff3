//! The module `math`.

mod aggregates;
mod elementary;
mod integers;
mod representation;

use std::f64::consts::{E, PI, TAU};
use taipan_core::prelude::*;

native_module!(MATH, "math", "Mathematical functions of real numbers and integers.");

#[module_init(MATH)]
pub fn add_constants(_t: &Thread, module: &Module) -> PyResult<()> {
    for (name, value) in [("pi", PI), ("e", E), ("tau", TAU), ("inf", f64::INFINITY), ("nan", f64::NAN)] {
        module.add(name, value);
    }
    Ok(())
}

pub fn check_tolerances(t: &Thread, relative: f64, absolute: f64) -> PyResult<()> {
    if relative < 0.0 || absolute < 0.0 {
        raise!(t, ValueError, "tolerances must be non-negative");
    }
    Ok(())
}
