//! The class `float`.

use std::cmp::Ordering;
use taipan_core::Float;
use taipan_core::number::{self, BoxedFloat, OrRaise};
use taipan_core::prelude::*;
use taipan_numeric::big;
use taipan_numeric::float::{self, Power};

/// The number in a method's receiver.
#[inline]
pub fn get(this: &Value) -> f64 {
    number::as_f64(this).expect("the receiver is a float")
}

/// The number in a float or an int.
#[inline]
pub fn operand(t: &Thread, value: &Value) -> PyResult<Option<f64>> {
    match value.as_immediate_float() {
        Some(number) => Ok(Some(number)),
        None => Ok(number::int_to_f64(t, value)?.or_else(|| number::as_f64(value))),
    }
}

/// Compares exactly with a float or an int. The outer `None` declines, and the inner one is for a NaN.
pub fn order(number: f64, other: &Value) -> Option<Option<Ordering>> {
    Some(match (other.as_small(), number::as_f64(other)) {
        (Some(int), _) => float::compare_i64(number, int),
        (_, Some(other)) => number.partial_cmp(&other),
        _ => big::compare_f64(&number::as_big(other)?, number).map(Ordering::reverse),
    })
}

#[slot(Float, construct)]
fn construct(t: &Thread, _class: &Type, args: Args) -> PyResult {
    args.between(t, "float", 0, 1)?.first().map_or(Ok(0.0.into()), |value| number::to_float(t, value))
}

#[slot(Float, new, "float(x=0, /)")]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult {
    // Keywords are left for a subclass's own `__init__`.
    let initializer = |class: &Type| class.lookup(intern!("__init__")).map(|method| method.word());
    let has_own_init = args.has_keywords() && initializer(class) != initializer(Float::static_type());
    let value = construct(t, class, if has_own_init { Args::new(args.positional()) } else { args })?;
    Ok(if std::ptr::eq(class, Float::static_type()) { value } else { BoxedFloat::instance(class, get(&value)) })
}

/// Convert a real number, but not a string.
#[class_method(Float, "from_number(cls, number, /)")]
fn from_number(t: &Thread, class: &Type, number: &Value) -> PyResult {
    let float = if number.is_exactly::<Float>() { number.clone() } else { number::to_f64(t, number)?.into() };
    crate::as_instance_of::<Float>(t, class, float)
}

/// Read the hexadecimal form that `hex` writes.
///
/// >>> float.fromhex('0x1.8p+1')
/// 3.0
#[class_method(Float, "fromhex(cls, string, /)")]
fn from_hex(t: &Thread, class: &Type, text: &Value) -> PyResult {
    let Some(text) = text.downcast::<Str>() else { raise!(t, TypeError, "bad argument type for built-in operation") };
    crate::as_instance_of::<Float>(t, class, float::from_hex(text.to_str(t)?.as_bytes()).or_raise(t)?.into())
}

/// Describe how the C type 'double' or 'float' is stored.
#[class_method(Float, "__getformat__(cls, typestr, /)")]
fn storage_format(t: &Thread, _class: &Type, c_type: &str) -> PyResult<&'static str> {
    if !matches!(c_type, "double" | "float") {
        raise!(t, ValueError, "__getformat__() argument 1 must be 'double' or 'float'");
    }
    Ok(if cfg!(target_endian = "little") { "IEEE, little-endian" } else { "IEEE, big-endian" })
}

#[slot(Float, repr)]
fn repr(this: &Value) -> String {
    float::repr(get(this))
}

#[slot(Float, hash)]
fn hash(this: &Value) -> i64 {
    number::hash_of(this).expect("the receiver is a float")
}

#[slot(Float, truth)]
fn truth(this: &Value) -> bool {
    get(this) != 0.0
}

#[slot(Float, compare)]
fn compare(this: &Value, other: &Value, op: Comparison) -> Value {
    match order(get(this), other) {
        Some(Some(order)) => op.holds(&order, &Ordering::Equal).into(),
        Some(None) => (op == Comparison::Ne).into(),
        None => Value::not_implemented(),
    }
}

#[inline]
fn operands(t: &Thread, a: &Value, b: &Value) -> PyResult<Option<(f64, f64)>> {
    let Some(a) = operand(t, a)? else { return Ok(None) };
    Ok(operand(t, b)?.map(|b| (a, b)))
}

macro_rules! operators {
    ($($name:ident: $operation:expr;)*) => {$(
        #[slot(Float, $name)]
        fn $name(t: &Thread, a: &Value, b: &Value) -> PyResult {
            let Some((a, b)) = operands(t, a, b)? else { return Ok(Value::not_implemented()) };
            let operation: fn(f64, f64) -> taipan_numeric::Result<_> = $operation;
            operation(a, b).or_raise(t).map(Value::from)
        }
    )*};
}

operators! {
    add: |a, b| Ok(a + b);
    subtract: |a, b| Ok(a - b);
    multiply: |a, b| Ok(a * b);
    true_divide: float::true_div;
    floor_divide: float::floor_div;
    remainder: float::modulo;
    divmod: float::div_mod;
}

#[slot(Float, power)]
pub fn power(t: &Thread, base: &Value, exponent: &Value, modulus: &Value) -> PyResult {
    if !modulus.is_none() {
        raise!(t, TypeError, "pow() 3rd argument not allowed unless all arguments are integers");
    }
    let Some((base, exponent)) = operands(t, base, exponent)? else { return Ok(Value::not_implemented()) };
    Ok(match float::pow(base, exponent).or_raise(t)? {
        Power::Real(power) => power.into(),
        Power::Complex(power) => power.into(),
    })
}

#[slot(Float, negative)]
fn negative(this: &Value) -> f64 {
    -get(this)
}

#[slot(Float, absolute)]
fn absolute(this: &Value) -> f64 {
    get(this).abs()
}

/// The number itself, as an exact float.
#[slot(Float, to_float)]
#[slot(Float, positive)]
#[getter(Float, "real")]
#[method(Float, "conjugate(self, /)")]
fn exact(this: &Value) -> Value {
    if this.is_exactly::<Float>() { this.clone() } else { get(this).into() }
}

/// The imaginary part, which is 0.0.
#[getter(Float, "imag")]
fn imag() -> f64 {
    0.0
}

/// Round towards zero, to an int.
#[slot(Float, to_int)]
#[method(Float, "__trunc__(self, /)")]
fn truncate(t: &Thread, this: &Value) -> PyResult {
    number::truncate(t, get(this))
}

/// Round down, to an int.
#[method(Float, "__floor__(self, /)")]
fn floor(t: &Thread, this: &Value) -> PyResult {
    number::truncate(t, get(this).floor())
}

/// Round up, to an int.
#[method(Float, "__ceil__(self, /)")]
fn ceil(t: &Thread, this: &Value) -> PyResult {
    number::truncate(t, get(this).ceil())
}

/// Round to an int, or to a float with `ndigits` decimal places. Ties go to the even neighbour.
#[method(Float, "__round__(self, ndigits=None, /)")]
pub fn round(t: &Thread, this: &Value, places: Option<&Value>) -> PyResult {
    match places {
        Some(places) => {
            float::round(get(this), number::to_isize_clamped(t, places)? as i64).or_raise(t).map(Value::from)
        }
        None => number::truncate(t, get(this).round_ties_even()),
    }
}

/// Give the exact value as a numerator and a positive denominator, in lowest terms.
///
/// >>> (2.375).as_integer_ratio()
/// (19, 8)
#[method(Float, "as_integer_ratio(self, /)")]
fn as_integer_ratio(t: &Thread, this: &Value) -> PyResult {
    float::as_integer_ratio(get(this)).or_raise(t).map(Value::from)
}

/// Write the exact value in hexadecimal, with a binary exponent.
///
/// >>> (12.0).hex()
/// '0x1.8000000000000p+3'
#[method(Float, "hex(self, /)")]
fn hex(this: &Value) -> String {
    float::to_hex(get(this))
}

/// Say whether the number is finite and whole.
#[method(Float, "is_integer(self, /)")]
fn is_integer(this: &Value) -> bool {
    get(this).fract() == 0.0
}

#[method(Float, "__getnewargs__(self, /)")]
fn new_arguments(this: &Value) -> (f64,) {
    (get(this),)
}
