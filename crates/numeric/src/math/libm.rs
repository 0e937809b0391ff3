//! Functions of the platform's libm that `std` lacks, or computes less accurately by formulas of its own.
#![allow(unsafe_code)]

// SAFETY: these are C99's signatures, and the functions are defined for every argument.
unsafe extern "C" {
    pub safe fn acosh(x: f64) -> f64;
    pub safe fn asinh(x: f64) -> f64;
    pub safe fn atanh(x: f64) -> f64;
    /// Under its usual name, the linker would take Rust's own version, which rounds differently.
    #[link_name = "cbrtf64"]
    pub safe fn cbrt(x: f64) -> f64;
    pub safe fn erf(x: f64) -> f64;
    pub safe fn erfc(x: f64) -> f64;
    pub safe fn nextafter(x: f64, y: f64) -> f64;
    pub safe fn remainder(x: f64, y: f64) -> f64;
}
