//! The operators of `Decimal`, each with the method of `Context` that does the same.

use crate::State;
use crate::context::Context;
use crate::current::current;
use crate::decimal::{Decimal, as_operand, from_int, operand, wrap};
use std::cmp::Ordering;
use taipan_core::Complex;
use taipan_core::prelude::*;
use taipan_decimal::status::{FLOAT_OPERATION, INVALID_OPERATION};
use taipan_decimal::{Context as Arithmetic, Decimal as Number};

#[inline(always)]
fn is_operand(value: &Value) -> bool {
    value.is_instance::<Decimal>() || number::is_int(value)
}

fn wrap_both((quotient, remainder): (Number, Number)) -> Value {
    (wrap(quotient), wrap(remainder)).into()
}

macro_rules! binary_operators {
    ($($(#[$($doc:tt)*])* $slot:ident, $signature:tt: $operation:ident, $finish:ident $(, $short:ident)?;)*) => {$(
        const _: () = {
            #[slot(Decimal, $slot)]
            fn operator(t: &Thread, a: &Value, b: &Value) -> PyResult {
                if !is_operand(a) || !is_operand(b) {
                    return Ok(Value::not_implemented());
                }
                in_context(t, &*current(t)?, a, b)
            }

            $(#[$($doc)*])*
            #[method(Context, $signature)]
            fn in_context(t: &Thread, this: &Context, a: &Value, b: &Value) -> PyResult {
                $(if let Some(result) = this.run_short(t, [a, b], Arithmetic::$short) {
                    return result;
                })?
                let (a, b) = (operand(t, a)?, operand(t, b)?);
                this.run(t, |it| it.$operation(&a, &b)).map($finish)
            }
        };
    )*};
}

binary_operators! {
    /// Give x + y.
    add, "add(self, x, y, /)": add, wrap, add_short;
    /// Give x - y.
    subtract, "subtract(self, x, y, /)": subtract, wrap, subtract_short;
    /// Give x * y.
    multiply, "multiply(self, x, y, /)": multiply, wrap, multiply_short;
    /// Give x / y.
    true_divide, "divide(self, x, y, /)": divide, wrap, divide_short;
    /// Give x / y, cut to an integer.
    floor_divide, "divide_int(self, x, y, /)": divide_int, wrap, divide_int_short;
    /// Give what integer division leaves, with the sign of x.
    remainder, "remainder(self, x, y, /)": remainder, wrap, remainder_short;
    /// Give the integer quotient and the remainder.
    divmod, "divmod(self, x, y, /)": divmod, wrap_both;
}

macro_rules! unary_operators {
    ($($(#[$($doc:tt)*])* $slot:ident, $signature:tt: $operation:ident;)*) => {$(
        const _: () = {
            #[slot(Decimal, $slot)]
            fn operator(t: &Thread, this: &Decimal) -> PyResult {
                current(t)?.run(t, |it| it.$operation(this.get())).map(wrap)
            }

            $(#[$($doc)*])*
            #[method(Context, $signature)]
            fn in_context(t: &Thread, this: &Context, a: &Value) -> PyResult {
                crate::methods::unary(t, this, a, Arithmetic::$operation)
            }
        };
    )*};
}

unary_operators! {
    /// Give -x.
    negative, "minus(self, x, /)": minus;
    /// Give +x, which is x rounded.
    positive, "plus(self, x, /)": plus;
    /// Give the absolute value of x.
    absolute, "abs(self, x, /)": abs;
}

/// Give a ** b. With modulo, give the exact remainder of that power; all three must then be integers.
#[method(Context, "power(self, /, a, b, modulo=None)")]
fn power_in(t: &Thread, this: &Context, a: &Value, b: &Value, modulus: Option<&Value>) -> PyResult {
    let (a, b, modulus) = (operand(t, a)?, operand(t, b)?, modulus.map(|it| operand(t, it)).transpose()?);
    let raise = |it: &mut Arithmetic| match modulus {
        Some(modulus) => it.power_modulo(&a, &b, &modulus),
        None => it.power(&a, &b),
    };
    this.run(t, raise).map(wrap)
}

#[slot(Decimal, power)]
fn power(t: &Thread, a: &Value, b: &Value, modulus: &Value) -> PyResult {
    let modulus = modulus.unless_none();
    if [a, b].into_iter().chain(modulus).any(|it| !is_operand(it)) {
        return Ok(Value::not_implemented());
    }
    power_in(t, &*current(t)?, a, b, modulus)
}

/// Two decimals that compare as `own` does with a float, a complex number or a fraction.
fn comparable(t: &Thread, own: &Number, other: &Value, op: Comparison) -> PyResult<Option<(Number, Number)>> {
    let on_real_axis = other.downcast::<Complex>().map(|it| it.get()).filter(|it| op.is_equality() && it.im == 0.0);
    if let Some(float) = number::as_f64(other).or(on_real_axis.map(|it| it.re)) {
        let context = current(t)?;
        match op.is_equality() {
            true => context.flags().update(|flags| flags | FLOAT_OPERATION),
            false => context.signal(t, FLOAT_OPERATION)?,
        }
        return Ok(Some((own.clone(), float.into())));
    }
    if !ops::is_instance(t, other, &State::get(t)?.rational)? {
        return Ok(None);
    }
    let term = |name| {
        let int = number::index(t, &ops::get_attribute(t, other, name)?)?;
        Ok(from_int(&int).expect("an index is an int"))
    };
    let (numerator, denominator) = (term(intern!("numerator"))?, term(intern!("denominator"))?);
    Ok(Some((Number { coefficient: &own.coefficient * &denominator.coefficient, ..own.clone() }, numerator)))
}

#[slot(Decimal, compare)]
fn compare(t: &Thread, this: &Decimal, other: &Value, op: Comparison) -> PyResult {
    let decide = |a: &Number, b: &Number| {
        let order = a.compare(b);
        if order.is_none() && (!op.is_equality() || a.is_signaling() || b.is_signaling()) {
            current(t)?.signal(t, INVALID_OPERATION)?;
        }
        Ok(order.map_or(op == Comparison::Ne, |order| op.holds(&order, &Ordering::Equal)).into())
    };
    match as_operand(other) {
        Some(other) => decide(this.get(), &other),
        None => comparable(t, this.get(), other, op)?.map_or(Ok(Value::not_implemented()), |(a, b)| decide(&a, &b)),
    }
}
