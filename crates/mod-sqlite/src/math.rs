//! SQLite's mathematical functions, which stock builds have and the bundled one leaves out.

use crate::database::Inside;
use crate::values::Datum;
use libsqlite3_sys::*;
use std::ffi::CStr;

#[derive(Clone, Copy)]
enum Formula {
    Constant(f64),
    /// Leaves an integer as it is.
    Rounding(fn(f64) -> f64),
    /// Is NULL unless its argument is positive.
    Logarithm(fn(f64) -> f64),
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
}

// Rust's own versions of these round differently from the C library's.
unsafe extern "C" {
    safe fn acosh(x: f64) -> f64;
    safe fn asinh(x: f64) -> f64;
    safe fn atanh(x: f64) -> f64;
}

static FUNCTIONS: [(&CStr, Formula); 30] = {
    use Formula::*;
    [
        (c"pi", Constant(std::f64::consts::PI)),
        (c"ceil", Rounding(f64::ceil)),
        (c"ceiling", Rounding(f64::ceil)),
        (c"floor", Rounding(f64::floor)),
        (c"trunc", Rounding(f64::trunc)),
        (c"ln", Logarithm(f64::ln)),
        (c"log", Logarithm(f64::log10)),
        (c"log10", Logarithm(f64::log10)),
        (c"log2", Logarithm(f64::log2)),
        (c"acos", Unary(f64::acos)),
        (c"acosh", Unary(|x| acosh(x))),
        (c"asin", Unary(f64::asin)),
        (c"asinh", Unary(|x| asinh(x))),
        (c"atan", Unary(f64::atan)),
        (c"atanh", Unary(|x| atanh(x))),
        (c"cos", Unary(f64::cos)),
        (c"cosh", Unary(f64::cosh)),
        (c"degrees", Unary(f64::to_degrees)),
        (c"exp", Unary(f64::exp)),
        (c"radians", Unary(f64::to_radians)),
        (c"sin", Unary(f64::sin)),
        (c"sinh", Unary(f64::sinh)),
        (c"sqrt", Unary(f64::sqrt)),
        (c"tan", Unary(f64::tan)),
        (c"tanh", Unary(f64::tanh)),
        (c"atan2", Binary(f64::atan2)),
        (c"log", Binary(|base, x| if base > 1.0 && x > 0.0 { x.ln() / base.ln() } else { f64::NAN })),
        (c"mod", Binary(|x, y| x % y)),
        (c"pow", Binary(f64::powf)),
        (c"power", Binary(f64::powf)),
    ]
};

pub fn register(inside: &Inside) -> taipan_core::PyResult<()> {
    const FLAGS: i32 = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS;
    FUNCTIONS.iter().try_for_each(|(name, formula)| {
        let count = match formula {
            Formula::Constant(_) => 0,
            Formula::Binary(_) => 2,
            _ => 1,
        };
        let data = std::ptr::from_ref(formula).cast_mut().cast();
        // SAFETY: the name and the formula are static.
        inside.check(unsafe {
            sqlite3_create_function_v2(
                inside.raw(),
                name.as_ptr(),
                count,
                FLAGS,
                data,
                Some(evaluate),
                None,
                None,
                None,
            )
        })
    })
}

/// The library stores a NaN as NULL.
unsafe extern "C" fn evaluate(context: *mut sqlite3_context, _count: i32, arguments: *mut *mut sqlite3_value) {
    // SAFETY: the library passes the formula, and as many arguments as that was registered with.
    unsafe {
        let kind = |at| sqlite3_value_numeric_type(*arguments.add(at));
        let real =
            |at| matches!(kind(at), SQLITE_INTEGER | SQLITE_FLOAT).then(|| sqlite3_value_double(*arguments.add(at)));
        let result = match *sqlite3_user_data(context).cast::<Formula>() {
            Formula::Rounding(_) if kind(0) == SQLITE_INTEGER => return Datum::of(*arguments).return_from(context),
            Formula::Constant(value) => Some(value),
            Formula::Rounding(function) | Formula::Unary(function) => real(0).map(function),
            Formula::Logarithm(function) => real(0).filter(|&x| x > 0.0).map(function),
            Formula::Binary(function) => real(0).zip(real(1)).map(|(a, b)| function(a, b)),
        };
        result.map_or(Datum::Null, Datum::Real).return_from(context);
    }
}
