//! The class `complex`.

use crate::float;
use taipan_core::Complex;
use taipan_core::number::{self, OrRaise};
use taipan_core::prelude::*;
use taipan_numeric::parse::{self, ComplexError};
use taipan_numeric::{Complex as Pair, hash};

/// A real operand stays real, because widening it would change the signs of zeros and make NaNs of infinities.
#[derive(Clone, Copy)]
enum Operand {
    Real(f64),
    Complex(Pair),
}

impl Operand {
    #[inline]
    fn of(t: &Thread, value: &Value) -> PyResult<Option<Self>> {
        match value.downcast::<Complex>() {
            Some(complex) => Ok(Some(Self::Complex(complex.get()))),
            None => Ok(float::operand(t, value)?.map(Self::Real)),
        }
    }

    fn widen(self) -> Pair {
        match self {
            Self::Real(real) => real.into(),
            Self::Complex(complex) => complex,
        }
    }
}

#[slot(Complex, new, "complex(real=0, imag=0)")]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult {
    let value = match args.values() {
        [only] if !args.has_keywords() => {
            if only.is_exactly::<Complex>() && std::ptr::eq(class, Complex::static_type()) {
                return Ok(only.clone());
            }
            convert(t, only)?
        }
        _ => from_parts(t, class, args)?,
    };
    Ok(Complex::instance(class, value))
}

fn convert(t: &Thread, value: &Value) -> PyResult<Pair> {
    if let Some(text) = value.downcast::<Str>() {
        return match parse::complex(&number::numerals_to_ascii(text)) {
            Ok(number) => Ok(number),
            Err(ComplexError::Malformed) => raise!(t, ValueError, "complex() arg is a malformed string"),
            Err(ComplexError::MisplacedUnderscore) => {
                raise!(t, ValueError, "could not convert string to complex: {}", ops::repr(t, value)?)
            }
        };
    }
    match number::call_complex_method(t, value)? {
        Some(number) => Ok(number),
        None if number::is_real(value) => Ok(number::to_f64(t, value)?.into()),
        None => {
            raise!(t, TypeError, "complex() argument must be a string or a number, not {}", value.class().full_name())
        }
    }
}

/// `real + imag * 1j`.
fn from_parts(t: &Thread, class: &Type, args: Args) -> PyResult<Pair> {
    static SIGNATURE: taipan_core::native::Signature = taipan_core::native::Signature {
        name: "complex",
        parameters: &["real", "imag"],
        required: 0,
        positional_only: 0,
        positional: 2,
        varargs: false,
        varkeywords: false,
    };
    let [real, imag] = SIGNATURE.bind(t, &class.as_value(), args)?;
    let real = real.map_or(Ok(Operand::Real(0.0)), |real| part(t, real, "real"))?;
    Ok(match (real, imag.map(|imag| part(t, imag, "imag")).transpose()?) {
        (real, None) => real.widen(),
        (Operand::Real(re), Some(Operand::Real(im))) => Pair::new(re, im),
        (Operand::Real(re), Some(Operand::Complex(w))) => Pair::new(re - w.im, w.re),
        (Operand::Complex(z), Some(Operand::Real(im))) => Pair::new(z.re, im + z.im),
        (Operand::Complex(z), Some(Operand::Complex(w))) => Pair::new(z.re - w.im, w.re + z.im),
    })
}

/// A complex part is deprecated. Only the real part is asked for its `__complex__`.
fn part(t: &Thread, value: &Value, name: &str) -> PyResult<Operand> {
    let complaint = || format!("complex() argument '{name}' must be a real number, not {}", value.class().full_name());
    let converted =
        if name == "real" && value.header().is_some() { number::call_complex_method(t, value)? } else { None };
    match converted.or_else(|| value.downcast().map(Complex::get)) {
        Some(complex) => {
            if converted.is_none() || !number::is_real(value) {
                exception::warn(t, exception::DeprecationWarning::static_type(), &complaint(), 1)?;
            }
            Ok(Operand::Complex(complex))
        }
        None if number::is_real(value) => Ok(Operand::Real(float::get(&number::to_float(t, value)?))),
        None => raise!(t, TypeError, "{}", complaint()),
    }
}

/// Convert a number, but not a string.
#[class_method(Complex, "from_number(cls, number, /)")]
fn from_number(t: &Thread, class: &Type, number: &Value) -> PyResult {
    let complex = if number.is_exactly::<Complex>() { number.clone() } else { number::to_complex(t, number)?.into() };
    crate::as_instance_of::<Complex>(t, class, complex)
}

#[slot(Complex, repr)]
fn repr(this: &Complex) -> String {
    this.get().repr()
}

#[slot(Complex, hash)]
fn hash(this: &Complex) -> i64 {
    let of_part = |part| hash::of_f64(part).unwrap_or_else(|| ops::identity_hash(&this.as_value()));
    hash::of_parts(of_part(this.real), of_part(this.imaginary))
}

#[slot(Complex, truth)]
fn truth(this: &Complex) -> bool {
    this.get() != Pair::ZERO
}

#[slot(Complex, compare)]
fn compare(this: &Complex, other: &Value, op: Comparison) -> Value {
    let equal = match other.downcast::<Complex>() {
        Some(other) => Some(this.get() == other.get()),
        None => float::order(this.real, other).map(|order| this.imaginary == 0.0 && order.is_some_and(|it| it.is_eq())),
    };
    equal
        .filter(|_| op.is_equality())
        .map_or_else(Value::not_implemented, |equal| (equal == (op == Comparison::Eq)).into())
}

#[inline]
fn operands(t: &Thread, a: &Value, b: &Value) -> PyResult<Option<(Operand, Operand)>> {
    let Some(a) = Operand::of(t, a)? else { return Ok(None) };
    Ok(Operand::of(t, b)?.map(|b| (a, b)))
}

macro_rules! operators {
    ($($name:ident $operator:tt;)*) => {$(
        #[slot(Complex, $name)]
        fn $name(t: &Thread, a: &Value, b: &Value) -> PyResult {
            Ok(match operands(t, a, b)? {
                Some((Operand::Real(x), w)) => (x $operator w.widen()).into(),
                Some((Operand::Complex(z), Operand::Real(y))) => (z $operator y).into(),
                Some((Operand::Complex(z), Operand::Complex(w))) => (z $operator w).into(),
                None => Value::not_implemented(),
            })
        }
    )*};
}

operators! {
    add +;
    subtract -;
    multiply *;
}

#[slot(Complex, true_divide)]
fn true_divide(t: &Thread, a: &Value, b: &Value) -> PyResult {
    let quotient = match operands(t, a, b)? {
        Some((Operand::Real(x), w)) => Pair::real_div(x, w.widen()),
        Some((Operand::Complex(z), Operand::Real(y))) => z.div_real(y),
        Some((Operand::Complex(z), Operand::Complex(w))) => z.true_div(w),
        None => return Ok(Value::not_implemented()),
    };
    quotient.or_raise(t).map(Value::from)
}

#[slot(Complex, power)]
fn power(t: &Thread, base: &Value, exponent: &Value, modulus: &Value) -> PyResult {
    let Some((base, exponent)) = operands(t, base, exponent)? else { return Ok(Value::not_implemented()) };
    if !modulus.is_none() {
        raise!(t, ValueError, "complex modulo");
    }
    base.widen().pow(exponent.widen()).or_raise(t).map(Value::from)
}

#[slot(Complex, negative)]
fn negative(this: &Complex) -> Pair {
    -this.get()
}

#[slot(Complex, absolute)]
fn absolute(t: &Thread, this: &Complex) -> PyResult<f64> {
    this.get().abs().or_raise(t)
}

/// The number itself, as an exact complex.
#[slot(Complex, positive)]
#[method(Complex, "__complex__(self, /)")]
fn exact(this: &Complex) -> Value {
    if this.is_exact() { this.to_value() } else { this.get().into() }
}

/// The real part.
#[getter(Complex, "real")]
fn real(this: &Complex) -> f64 {
    this.real
}

/// The imaginary part.
#[getter(Complex, "imag")]
fn imag(this: &Complex) -> f64 {
    this.imaginary
}

/// Negate the imaginary part.
#[method(Complex, "conjugate(self, /)")]
fn conjugate(this: &Complex) -> Pair {
    this.get().conjugate()
}

#[method(Complex, "__getnewargs__(self, /)")]
fn new_arguments(this: &Complex) -> (f64, f64) {
    (this.real, this.imaginary)
}
