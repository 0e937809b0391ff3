//! For `intrinsics/math.yaml`. These are the C library's functions, as the `math` module's are.

/// Wherever Python raises an error, C gives a result that is not finite, and so these decline.
macro_rules! from_libm {
    ($($name:ident = $method:ident($($argument:ident),*);)*) => {
        $(pub fn $name($($argument: f64),*) -> Option<f64> {
            Some(f64::$method($($argument),*)).filter(|result| result.is_finite())
        })*
    };
}

from_libm! {
    sqrt = sqrt(x);
    sin = sin(x);
    cos = cos(x);
    tan = tan(x);
    asin = asin(x);
    acos = acos(x);
    atan = atan(x);
    atan2 = atan2(y, x);
    tanh = tanh(x);
    exp = exp(x);
    log = ln(x);
    pow = powf(x, y);
}

pub fn fabs(x: f64) -> f64 {
    x.abs()
}

pub fn floor(x: f64) -> Option<i64> {
    super::builtins::truncate(x.floor())
}
