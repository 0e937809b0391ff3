//! Operators on constants. `None` leaves an operation to run time, because it would raise or its result would be large.

use std::rc::Rc;

use taipan_bytecode::{BinaryOp, Constant, Text};
use taipan_numeric::float::{self, Power};
use taipan_numeric::{BigInt, Complex, big};

const MAX_INT_BITS: u64 = 128;
const MAX_TUPLE_LENGTH: usize = 256;
/// Counts the items of nested tuples too.
const MAX_TUPLE_ITEMS: usize = 1024;
const MAX_STRING_LENGTH: usize = 4096;

fn as_int(value: &Constant) -> Option<BigInt> {
    match value {
        Constant::Bool(value) => Some(u8::from(*value).into()),
        Constant::Int(value) => Some((*value).into()),
        Constant::BigInt(value) => Some(BigInt::clone(value)),
        _ => None,
    }
}

fn as_index(value: &Constant) -> Option<i64> {
    as_int(value)?.try_into().ok()
}

fn as_float(value: &Constant) -> Option<f64> {
    match value {
        Constant::Float(value) => Some(*value),
        _ => big::to_f64(&as_int(value)?).ok(),
    }
}

fn complex(value: Complex) -> Constant {
    Constant::Complex(value.re, value.im)
}

/// One constant that stands for all those that `==` finds equal to `value`.
pub fn equality_key(value: &Constant) -> Constant {
    match *value {
        Constant::Bool(value) => Constant::Int(value.into()),
        Constant::Float(value) if value.fract() == 0.0 => {
            big::from_f64(value).map_or(Constant::Float(value), Into::into)
        }
        Constant::Complex(real, 0.0) => equality_key(&Constant::Float(real)),
        // Adding zero turns a negative zero positive.
        Constant::Complex(real, imag) => Constant::Complex(real + 0.0, imag),
        Constant::Tuple(ref items) => Constant::Tuple(items.iter().map(equality_key).collect()),
        _ => value.clone(),
    }
}

pub fn frozen_set(mut items: Vec<Constant>) -> Constant {
    let mut seen = foldhash::HashSet::default();
    items.retain(|item| seen.insert(equality_key(item)));
    Constant::FrozenSet(items.into())
}

pub fn negate(value: &Constant) -> Option<Constant> {
    match *value {
        Constant::Float(value) => Some(Constant::Float(-value)),
        Constant::Complex(real, imag) => Some(Constant::Complex(-real, -imag)),
        _ => Some((-as_int(value)?).into()),
    }
}

pub fn plus(value: &Constant) -> Option<Constant> {
    match value {
        Constant::Float(_) | Constant::Complex(..) => Some(value.clone()),
        _ => Some(as_int(value)?.into()),
    }
}

/// `~True` warns, so it has to run.
pub fn invert(value: &Constant) -> Option<Constant> {
    if matches!(value, Constant::Bool(_)) { None } else { Some((!as_int(value)?).into()) }
}

pub fn not(value: &Constant) -> Option<Constant> {
    Some(Constant::Bool(!value.is_true()))
}

pub fn binary(op: BinaryOp, left: &Constant, right: &Constant) -> Option<Constant> {
    use Constant::{Bool, Bytes, Str, Tuple};
    match (op, left, right) {
        (BinaryOp::Subscr, ..) => subscript(left, right),
        (BinaryOp::Add, Str(a), Str(b)) => Some(Str(Text([a.as_bytes(), b.as_bytes()].concat().into()))),
        (BinaryOp::Add, Bytes(a), Bytes(b)) => Some(Bytes([&a[..], b].concat().into())),
        (BinaryOp::Add, Tuple(a), Tuple(b)) => Some(Tuple([&a[..], b].concat().into())),
        (BinaryOp::Multiply, sequence @ (Str(_) | Bytes(_) | Tuple(_)), count)
        | (BinaryOp::Multiply, count, sequence @ (Str(_) | Bytes(_) | Tuple(_))) => repeat(sequence, as_index(count)?),
        (BinaryOp::And, Bool(a), Bool(b)) => Some(Bool(a & b)),
        (BinaryOp::Or, Bool(a), Bool(b)) => Some(Bool(a | b)),
        (BinaryOp::Xor, Bool(a), Bool(b)) => Some(Bool(a ^ b)),
        (_, Constant::Complex(..), _) | (_, _, Constant::Complex(..)) => complexes(op, left, right).map(complex),
        (_, Constant::Float(_), _) | (_, _, Constant::Float(_)) => floats(op, as_float(left)?, as_float(right)?),
        _ => integers(op, &as_int(left)?, &as_int(right)?),
    }
}

fn integers(op: BinaryOp, a: &BigInt, b: &BigInt) -> Option<Constant> {
    let bits = big::bit_length(a);
    let fits = |result_bits: Option<u64>| a.is_zero() || b.is_zero() || result_bits.is_some_and(|n| n <= MAX_INT_BITS);
    let count = u64::try_from(b).ok();
    let result = match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::Multiply if fits(Some(bits + big::bit_length(b))) => a * b,
        BinaryOp::FloorDivide => big::floor_div(a, b).ok()?,
        BinaryOp::Remainder => big::modulo(a, b).ok()?,
        BinaryOp::TrueDivide => return big::true_div(a, b).ok().map(Constant::Float),
        BinaryOp::Power if big::is_negative(b) => return floats(op, big::to_f64(a).ok()?, big::to_f64(b).ok()?),
        BinaryOp::Power if fits(count.and_then(|count| count.checked_mul(bits))) => big::pow(a, b).ok()?,
        BinaryOp::Lshift if fits(count.and_then(|count| count.checked_add(bits))) => big::shl(a, b).ok()?,
        BinaryOp::Rshift => big::shr(a, b).ok()?,
        _ => return None,
    };
    Some(result.into())
}

fn floats(op: BinaryOp, a: f64, b: f64) -> Option<Constant> {
    Some(Constant::Float(match op {
        BinaryOp::Add => a + b,
        BinaryOp::Subtract => a - b,
        BinaryOp::Multiply => a * b,
        BinaryOp::TrueDivide => float::true_div(a, b).ok()?,
        BinaryOp::FloorDivide => float::floor_div(a, b).ok()?,
        BinaryOp::Remainder => float::modulo(a, b).ok()?,
        BinaryOp::Power => match float::pow(a, b).ok()? {
            Power::Real(value) => value,
            Power::Complex(value) => return Some(complex(value)),
        },
        _ => return None,
    }))
}

/// A real operand is not widened first, since a made-up imaginary zero would spoil signs and infinities.
fn complexes(op: BinaryOp, left: &Constant, right: &Constant) -> Option<Complex> {
    macro_rules! arithmetic {
        ($a:expr, $b:expr, $divide:expr) => {{
            let (a, b) = ($a, $b);
            match op {
                BinaryOp::Add => Some(a + b),
                BinaryOp::Subtract => Some(a - b),
                BinaryOp::Multiply => Some(a * b),
                BinaryOp::TrueDivide => $divide(a, b).ok(),
                BinaryOp::Power => Complex::pow(a.into(), b.into()).ok(),
                _ => None,
            }
        }};
    }
    match (left, right) {
        (&Constant::Complex(a, b), &Constant::Complex(c, d)) => {
            arithmetic!(Complex::new(a, b), Complex::new(c, d), Complex::true_div)
        }
        (&Constant::Complex(a, b), real) => arithmetic!(Complex::new(a, b), as_float(real)?, Complex::div_real),
        (real, &Constant::Complex(c, d)) => arithmetic!(as_float(real)?, Complex::new(c, d), Complex::real_div),
        _ => None,
    }
}

/// Takes the items of `value` and the tuples within it out of `budget`, giving up as soon as that runs out.
fn spend_items(value: &Constant, budget: usize) -> Option<usize> {
    let Constant::Tuple(items) = value else { return Some(budget) };
    items.iter().try_fold(budget.checked_sub(items.len())?, |budget, item| spend_items(item, budget))
}

fn repeat(sequence: &Constant, count: i64) -> Option<Constant> {
    if !sequence.is_true() {
        return Some(sequence.clone());
    }
    let count = usize::try_from(count).ok()?;
    match sequence {
        Constant::Str(text) if count <= MAX_STRING_LENGTH / text.characters().count() => {
            Some(Constant::Str(Text(text.as_bytes().repeat(count).into())))
        }
        Constant::Bytes(bytes) if count <= MAX_STRING_LENGTH / bytes.len() => {
            Some(Constant::Bytes(bytes.repeat(count).into()))
        }
        Constant::Tuple(items) if count <= MAX_TUPLE_LENGTH / items.len() => {
            spend_items(sequence, MAX_TUPLE_ITEMS.checked_div(count).unwrap_or(usize::MAX))?;
            Some(Constant::Tuple(items.iter().cycle().take(items.len() * count).cloned().collect()))
        }
        _ => None,
    }
}

fn subscript(sequence: &Constant, index: &Constant) -> Option<Constant> {
    let is_slice = matches!(index, Constant::Slice(_));
    Some(match sequence {
        Constant::Str(text) => {
            Constant::Str(Text(select(&text.characters().collect::<Vec<_>>(), index)?.concat().into()))
        }
        Constant::Bytes(bytes) if is_slice => Constant::Bytes(select(bytes, index)?.into()),
        Constant::Bytes(bytes) => Constant::Int(select(bytes, index)?.pop()?.into()),
        Constant::Tuple(items) if is_slice => Constant::Tuple(Rc::from(select(items, index)?)),
        Constant::Tuple(items) => select(items, index)?.pop()?,
        _ => return None,
    })
}

/// The items that a slice selects, or the one that an integer does.
fn select<T: Clone>(items: &[T], index: &Constant) -> Option<Vec<T>> {
    let length = items.len() as i64;
    let wrap = |index: i64| if index < 0 { index + length } else { index };
    let Constant::Slice(parts) = index else {
        return Some(vec![items.get(usize::try_from(wrap(as_index(index)?)).ok()?)?.clone()]);
    };
    let [start, stop, step] = &**parts;
    let step = if *step == Constant::None { 1 } else { as_index(step).filter(|&step| step != 0)? };
    // A backward slice covers the half-open range that is one to the right of its bounds.
    let shift = i64::from(step < 0);
    let bound = |bound: &Constant, default: i64| match bound {
        Constant::None => Some(default as usize),
        _ => Some(wrap(as_index(bound)?).saturating_add(shift).clamp(0, length) as usize),
    };
    let (low, high) = if step > 0 { (start, stop) } else { (stop, start) };
    let span = items.get(bound(low, 0)?..bound(high, length)?).unwrap_or_default().iter().cloned();
    let stride = step.unsigned_abs() as usize;
    Some(if step > 0 { span.step_by(stride).collect() } else { span.rev().step_by(stride).collect() })
}
