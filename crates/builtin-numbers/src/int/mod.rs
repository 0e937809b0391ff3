//! The class `int`.

pub mod arithmetic;
mod methods;

use taipan_core::Int;
use taipan_core::number::{self, BoxedInt, IntView};
use taipan_core::prelude::*;

/// The number in a method's receiver.
#[inline]
pub fn view(this: &Value) -> IntView<'_> {
    IntView::of(this).expect("the receiver is an int")
}

#[slot(Int, construct)]
fn construct(t: &Thread, class: &Type, args: Args) -> PyResult {
    match args.values() {
        [value] if !args.has_keywords() => number::to_int(t, value),
        values if values.len() > 2 && !args.has_keywords() => {
            raise!(t, TypeError, "int expected at most 2 arguments, got {}", values.len())
        }
        _ => class.slots().new.get().expect("declared below")(t, &class.as_value(), args),
    }
}

#[slot(Int, new, "int(x=?, /, base=?)")]
fn new(t: &Thread, class: &Type, value: Option<&Value>, base: Option<&Value>) -> PyResult {
    let int = match (value, base) {
        (None, None) => Value::small(0),
        (None, Some(_)) => raise!(t, TypeError, "int() missing string argument"),
        (Some(value), None) => number::to_int(t, value)?,
        (Some(text), Some(base)) => parse(t, text, base)?,
    };
    Ok(if std::ptr::eq(class, Int::static_type()) { int } else { BoxedInt::instance(class, view(&int).limbs()).into() })
}

fn parse(t: &Thread, text: &Value, base: &Value) -> PyResult {
    let base @ (0 | 2..=36) = number::to_isize_clamped(t, base)? else {
        raise!(t, ValueError, "int() base must be >= 2 and <= 36, or 0");
    };
    let is_text = text.is_instance::<Str>() || text.is_instance::<Bytes>() || text.is_instance::<ByteArray>();
    let parsed = if is_text { number::parse_int(t, text, base as u32)? } else { None };
    parsed.ok_or_else(|| error!(t, TypeError, "int() can't convert non-string with explicit base"))
}

#[slot(Int, repr)]
fn repr(t: &Thread, this: &Value) -> PyResult<Ref<Str>> {
    number::int_to_decimal(t, this)
}

#[slot(Int, hash)]
fn hash(this: &Value) -> i64 {
    number::hash_of(this).expect("the receiver is an int")
}

#[slot(Int, truth)]
fn truth(this: &Value) -> bool {
    !view(this).limbs().magnitude.is_empty()
}

#[slot(Int, compare)]
fn compare(this: &Value, other: &Value, op: Comparison) -> Value {
    match IntView::of(other) {
        Some(other) => op.holds(&view(this).limbs().compare(other.limbs()), &std::cmp::Ordering::Equal).into(),
        None => Value::not_implemented(),
    }
}

#[slot(Int, to_float)]
fn to_float(t: &Thread, this: &Value) -> PyResult {
    number::int_to_f64(t, this).map(Value::from)
}

/// The number itself, as an exact int.
#[slot(Int, to_int)]
#[slot(Int, index)]
#[slot(Int, positive)]
#[getter(Int, "real")]
#[getter(Int, "numerator")]
#[method(Int, "conjugate(self, /)")]
#[method(Int, "__trunc__(self, /)")]
#[method(Int, "__floor__(self, /)")]
#[method(Int, "__ceil__(self, /)")]
fn exact(this: &Value) -> Value {
    if this.is_small() { this.clone() } else { number::as_exact_int(this).expect("the receiver is an int") }
}
