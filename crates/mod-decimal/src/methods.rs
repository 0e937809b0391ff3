//! The specification's named operations. Each is a method of `Decimal`, and of `Context` with the number as `x`.

use crate::context::{Context, parse_rounding};
use crate::current::given_or_current;
use crate::decimal::{Decimal, operand, wrap};
use taipan_core::prelude::*;
use taipan_decimal::{Context as Arithmetic, Decimal as Number, Kind, Rounding};

/// What an operation can give.
pub trait Outcome {
    fn into_value(self) -> Value;
}

impl Outcome for Number {
    fn into_value(self) -> Value {
        wrap(self)
    }
}

impl Outcome for bool {
    fn into_value(self) -> Value {
        self.into()
    }
}

impl Outcome for &str {
    fn into_value(self) -> Value {
        self.into()
    }
}

pub fn unary<R: Outcome>(
    t: &Thread,
    context: &Context,
    a: &Value,
    operation: fn(&mut Arithmetic, &Number) -> R,
) -> PyResult {
    let a = operand(t, a)?;
    context.run(t, |it| operation(it, &a)).map(R::into_value)
}

fn binary<R: Outcome>(
    t: &Thread,
    context: &Context,
    [a, b]: [&Value; 2],
    operation: fn(&mut Arithmetic, &Number, &Number) -> R,
) -> PyResult {
    let (a, b) = (operand(t, a)?, operand(t, b)?);
    context.run(t, |it| operation(it, &a, &b)).map(R::into_value)
}

/// Declares both methods of each operation in a list, which opens with the shape of their parameters.
macro_rules! method_pairs {
    ($kind:ident; $($(#[$($doc:tt)*])+ ($own:tt, $in_context:tt): $operation:expr;)*) => {$(
        const _: () = {
            method_pairs!(@$kind [$(#[$($doc)*])+] $own $in_context $operation);
        };
    )*};
    (@without_context [$($doc:tt)*] $own:tt $in_context:tt $operation:expr) => {
        $($doc)*
        #[method(Decimal, $own)]
        fn own(this: &Decimal) -> Value {
            inspect(this.get(), $operation)
        }

        $($doc)*
        #[method(Context, $in_context)]
        fn in_context(t: &Thread, _this: &Context, a: &Value) -> PyResult {
            Ok(inspect(&*operand(t, a)?, $operation))
        }
    };
    (@unary [$($doc:tt)*] $own:tt $in_context:tt $operation:expr) => {
        $($doc)*
        #[method(Decimal, $own)]
        fn own(t: &Thread, this: &Value, context: Option<&Value>) -> PyResult {
            in_context(t, &*given_or_current(t, context)?, this)
        }

        $($doc)*
        #[method(Context, $in_context)]
        fn in_context(t: &Thread, this: &Context, a: &Value) -> PyResult {
            unary(t, this, a, $operation)
        }
    };
    (@with_rounding [$($doc:tt)*] $own:tt $in_context:tt $operation:expr) => {
        $($doc)*
        #[method(Decimal, $own)]
        fn own(t: &Thread, this: &Decimal, rounding: Option<&Value>, context: Option<&Value>) -> PyResult {
            let (context, rounding) = choose_rounding(t, rounding, context)?;
            context.run(t, |it| it.rounding_by(rounding, |it| $operation(it, this.get()))).map(wrap)
        }

        $($doc)*
        #[method(Context, $in_context)]
        fn in_context(t: &Thread, this: &Context, a: &Value) -> PyResult {
            unary(t, this, a, $operation)
        }
    };
    (@binary [$($doc:tt)*] $own:tt $in_context:tt $operation:expr) => {
        $($doc)*
        #[method(Decimal, $own)]
        fn own(t: &Thread, this: &Value, other: &Value, context: Option<&Value>) -> PyResult {
            in_context(t, &*given_or_current(t, context)?, this, other)
        }

        $($doc)*
        #[method(Context, $in_context)]
        fn in_context(t: &Thread, this: &Context, a: &Value, b: &Value) -> PyResult {
            binary(t, this, [a, b], $operation)
        }
    };
}

#[inline]
fn inspect<R: Outcome>(number: &Number, operation: impl FnOnce(&Number) -> R) -> Value {
    operation(number).into_value()
}

/// The context and the rounding that two optional arguments ask for.
#[inline(always)]
fn choose_rounding(
    t: &Thread,
    rounding: Option<&Value>,
    context: Option<&Value>,
) -> PyResult<(Ref<Context>, Rounding)> {
    let context = given_or_current(t, context)?;
    let rounding = rounding.map_or(Ok(context.settings.get().arithmetic.rounding), |name| parse_rounding(t, name))?;
    Ok((context, rounding))
}

method_pairs! { without_context;
    /// Say whether the number is neither infinite nor a NaN.
    ("is_finite(self, /)", "is_finite(self, x, /)"): Number::is_finite;
    /// Say whether the number is an infinity of either sign.
    ("is_infinite(self, /)", "is_infinite(self, x, /)"): Number::is_infinite;
    /// Say whether the number is a NaN of either kind.
    ("is_nan(self, /)", "is_nan(self, x, /)"): Number::is_nan;
    /// Say whether the number is a quiet NaN.
    ("is_qnan(self, /)", "is_qnan(self, x, /)"): |a| a.kind == Kind::QuietNan;
    /// Say whether the number is a signaling NaN.
    ("is_snan(self, /)", "is_snan(self, x, /)"): Number::is_signaling;
    /// Say whether the number has a minus sign, as zeros and NaNs can.
    ("is_signed(self, /)", "is_signed(self, x, /)"): |a| a.negative;
    /// Say whether the number is a zero of either sign.
    ("is_zero(self, /)", "is_zero(self, x, /)"): Number::is_zero;
    /// Remove the sign, without rounding or signals.
    ("copy_abs(self, /)", "copy_abs(self, x, /)"): |a| a.with_sign(false);
    /// Change the sign, without rounding or signals.
    ("copy_negate(self, /)", "copy_negate(self, x, /)"): |a| a.with_sign(!a.negative);
}

method_pairs! { unary;
    /// Raise e to the power of the number, rounding to nearest.
    ("exp(self, /, context=None)", "exp(self, x, /)"): Arithmetic::exp;
    /// Give the natural logarithm, rounding to nearest.
    ("ln(self, /, context=None)", "ln(self, x, /)"): Arithmetic::ln;
    /// Give the logarithm to base ten, rounding to nearest.
    ("log10(self, /, context=None)", "log10(self, x, /)"): Arithmetic::log10;
    /// Give the square root, rounding to nearest.
    ("sqrt(self, /, context=None)", "sqrt(self, x, /)"): Arithmetic::sqrt;
    /// Give the exponent of the first digit, as a decimal.
    ("logb(self, /, context=None)", "logb(self, x, /)"): Arithmetic::logb;
    /// Exchange the zeros and ones of the number, padded to the precision.
    ("logical_invert(self, /, context=None)", "logical_invert(self, x, /)"): Arithmetic::logical_invert;
    /// Give the next smaller number that the context can hold.
    ("next_minus(self, /, context=None)", "next_minus(self, x, /)"): Arithmetic::next_minus;
    /// Give the next larger number that the context can hold.
    ("next_plus(self, /, context=None)", "next_plus(self, x, /)"): Arithmetic::next_plus;
    /// Round the number, and remove its trailing zeros.
    ("normalize(self, /, context=None)", "normalize(self, x, /)"): Arithmetic::normalize;
    /// Say whether the number is finite, and neither zero nor subnormal.
    ("is_normal(self, /, context=None)", "is_normal(self, x, /)"): |it, a| it.is_normal(a);
    /// Say whether the number is not zero and its first digit is below Emin.
    ("is_subnormal(self, /, context=None)", "is_subnormal(self, x, /)"): |it, a| it.is_subnormal(a);
    /// Name the kind of the number, such as '+Normal', '-Zero' or 'sNaN'.
    ("number_class(self, /, context=None)", "number_class(self, x, /)"): |it, a| it.number_class(a);
}

method_pairs! { with_rounding;
    /// The same as to_integral_value.
    ("to_integral(self, /, rounding=None, context=None)", "to_integral(self, x, /)"): Arithmetic::to_integral_value;
    /// Round to an integer, without signaling Inexact or Rounded.
    ("to_integral_value(self, /, rounding=None, context=None)", "to_integral_value(self, x, /)"): Arithmetic::to_integral_value;
    /// Round to an integer, signaling Inexact and Rounded as they apply.
    ("to_integral_exact(self, /, rounding=None, context=None)", "to_integral_exact(self, x, /)"): Arithmetic::to_integral_exact;
}

method_pairs! { binary;
    /// Give -1, 0 or 1 as the first number is less than, equal to or more than the second, or NaN if either is.
    ("compare(self, /, other, context=None)", "compare(self, x, y, /)"): Arithmetic::compare;
    /// Like compare, but any NaN signals InvalidOperation.
    ("compare_signal(self, /, other, context=None)", "compare_signal(self, x, y, /)"): Arithmetic::compare_signal;
    /// Give -1, 0 or 1 by an order in which every representation has a place of its own.
    ///
    /// >>> print(Decimal('2.50').compare_total(Decimal('2.5')))
    /// -1
    ("compare_total(self, /, other, context=None)", "compare_total(self, x, y, /)"): |_, a, b| Number::from(a.compare_total(b));
    /// Like compare_total, ignoring signs.
    ("compare_total_mag(self, /, other, context=None)", "compare_total_mag(self, x, y, /)"): |_, a, b| Number::from(a.compare_total_mag(b));
    /// Give the first number with the sign of the second, without rounding or signals.
    ///
    /// >>> print(Decimal('7.25').copy_sign(-1))
    /// -7.25
    ("copy_sign(self, /, other, context=None)", "copy_sign(self, x, y, /)"): |_, a, b| a.with_sign(b.negative);
    /// Say whether two numbers have the same exponent.
    ("same_quantum(self, /, other, context=None)", "same_quantum(self, x, y, /)"): |_, a, b| a.same_quantum(b);
    /// Give the larger number, rounded. A number is chosen over a quiet NaN.
    ("max(self, /, other, context=None)", "max(self, x, y, /)"): Arithmetic::max;
    /// Like max, ignoring signs.
    ("max_mag(self, /, other, context=None)", "max_mag(self, x, y, /)"): Arithmetic::max_mag;
    /// Give the smaller number, rounded. A number is chosen over a quiet NaN.
    ("min(self, /, other, context=None)", "min(self, x, y, /)"): Arithmetic::min;
    /// Like min, ignoring signs.
    ("min_mag(self, /, other, context=None)", "min_mag(self, x, y, /)"): Arithmetic::min_mag;
    /// Give the neighbour of the first number on the side of the second.
    ("next_toward(self, /, other, context=None)", "next_toward(self, x, y, /)"): Arithmetic::next_toward;
    /// Give the difference between the first number and the nearest multiple of the second.
    ("remainder_near(self, /, other, context=None)", "remainder_near(self, x, y, /)"): Arithmetic::remainder_near;
    /// Combine two numbers of zeros and ones, digit by digit, with 'and'.
    ("logical_and(self, /, other, context=None)", "logical_and(self, x, y, /)"): Arithmetic::logical_and;
    /// Combine two numbers of zeros and ones, digit by digit, with 'or'.
    ("logical_or(self, /, other, context=None)", "logical_or(self, x, y, /)"): Arithmetic::logical_or;
    /// Combine two numbers of zeros and ones, digit by digit, with 'exclusive or'.
    ("logical_xor(self, /, other, context=None)", "logical_xor(self, x, y, /)"): Arithmetic::logical_xor;
    /// Rotate the digits of the first number to the left, by as many places as the second says.
    ("rotate(self, /, other, context=None)", "rotate(self, x, y, /)"): Arithmetic::rotate;
    /// Shift the digits of the first number to the left, by as many places as the second says.
    ("shift(self, /, other, context=None)", "shift(self, x, y, /)"): Arithmetic::shift;
    /// Add the second number to the exponent of the first.
    ("scaleb(self, /, other, context=None)", "scaleb(self, x, y, /)"): Arithmetic::scaleb;
}

/// Round or pad the number to the exponent of exp.
///
/// >>> print(Decimal('19.996').quantize(Decimal('0.01')))
/// 20.00
#[method(Decimal, "quantize(self, /, exp, rounding=None, context=None)")]
fn quantize(t: &Thread, this: &Decimal, unit: &Value, rounding: Option<&Value>, context: Option<&Value>) -> PyResult {
    let (context, rounding) = choose_rounding(t, rounding, context)?;
    let quickly = |it: &mut Arithmetic, a, b| it.rounding_by(rounding, |it| it.quantize_short(a, b));
    context.run_short(t, [&this.as_value(), unit], quickly).unwrap_or_else(|| {
        let unit = operand(t, unit)?;
        context.run(t, |it| it.rounding_by(rounding, |it| it.quantize(this.get(), &unit))).map(wrap)
    })
}

/// Round or pad x to the exponent of y.
#[method(Context, "quantize(self, x, y, /)")]
pub fn quantize_in(t: &Thread, this: &Context, a: &Value, b: &Value) -> PyResult {
    this.run_short(t, [a, b], Arithmetic::quantize_short)
        .unwrap_or_else(|| binary(t, this, [a, b], Arithmetic::quantize))
}

/// Give self * other + third, rounded once.
///
/// >>> print(Decimal('1.5').fma(4, Decimal('0.25')))
/// 6.25
#[method(Decimal, "fma(self, /, other, third, context=None)")]
fn fma(t: &Thread, this: &Value, other: &Value, third: &Value, context: Option<&Value>) -> PyResult {
    fma_in(t, &*given_or_current(t, context)?, this, other, third)
}

/// Give x * y + z, rounded once.
#[method(Context, "fma(self, x, y, z, /)")]
fn fma_in(t: &Thread, this: &Context, a: &Value, b: &Value, c: &Value) -> PyResult {
    let (a, b, c) = (operand(t, a)?, operand(t, b)?, operand(t, c)?);
    this.run(t, |it| it.fma(&a, &b, &c)).map(wrap)
}

#[method(Context, "_apply(self, x, /)")]
fn apply(t: &Thread, this: &Context, a: &Value) -> PyResult {
    unary(t, this, a, |it, a| it.fit(a.clone()))
}

/// Give x as a decimal, without rounding or signals.
#[method(Context, "copy_decimal(self, x, /)")]
fn copy_decimal(t: &Thread, _this: &Context, a: &Value) -> PyResult {
    if a.is_instance::<Decimal>() { Ok(a.clone()) } else { Ok(wrap(operand(t, a)?.into_owned())) }
}

/// Give x, which must be a decimal: each has only one encoding.
#[method(Context, "canonical(self, x, /)")]
fn canonical(t: &Thread, _this: &Context, a: &Value) -> PyResult {
    if a.is_instance::<Decimal>() { Ok(a.clone()) } else { raise!(t, TypeError, "argument must be a Decimal") }
}

/// Give True for any decimal.
#[method(Context, "is_canonical(self, x, /)")]
fn is_canonical_in(t: &Thread, this: &Context, a: &Value) -> PyResult<bool> {
    canonical(t, this, a).map(|_| true)
}

/// Give True: a decimal has only one encoding.
#[method(Decimal, "is_canonical(self, /)")]
fn is_canonical(_this: &Decimal) -> bool {
    true
}

/// Give Decimal(10).
#[method(Decimal, "radix(self, /)")]
#[method(Context, "radix(self, /)")]
fn radix(_this: &Value) -> Value {
    wrap(10.into())
}
