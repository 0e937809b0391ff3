//! Comparing and hashing code objects, by everything but their file and qualified name.

use taipan_core::prelude::*;
use taipan_core::set::{FrozenSet, Table};
use taipan_core::{Code, Complex, Float, Int, Slice};

use super::map_items;
use crate::mix;

fn numbers(code: &Code) -> [u32; 5] {
    [code.arg_count, code.posonly_arg_count, code.kwonly_arg_count, code.flags.bits(), code.first_line as u32]
}

fn tables(code: &Code) -> [Borrowed<'_>; 6] {
    [
        code.name.as_value(),
        code.bytecode().as_value(),
        code.names().as_value(),
        code.local_names().as_value(),
        code.position_table().as_value(),
        code.exception_table().as_value(),
    ]
}

/// A value that equals another constant's only if one can stand in for the other, unlike `1` and `1.0`.
fn constant_key(t: &Thread, constant: &Value) -> PyResult {
    t.check_stack(" in comparison")?;
    let keys = |items: &[Value]| map_items(items, |item| constant_key(t, item));
    let key = if let Some(tuple) = constant.downcast_exact::<Tuple>() {
        keys(tuple.as_slice())?.into()
    } else if let Some(set) = Table::of(constant).filter(|_| constant.is_exactly::<FrozenSet>()) {
        FrozenSet::from_items(t, keys(&set.items().collect::<Vec<_>>())?.as_slice())?.into()
    } else if let Some(slice) = constant.downcast::<Slice>() {
        keys(&[slice.start.clone(), slice.stop.clone(), slice.step.clone()])?.into()
    } else if let Some(complex) = constant.downcast_exact::<Complex>() {
        (constant, complex.real.is_sign_negative(), complex.imaginary.is_sign_negative()).into()
    } else if constant.is_exactly::<Float>() {
        (constant, number::as_f64(constant).map(f64::is_sign_negative)).into()
    } else if constant.is_exactly::<Int>()
        || constant.is_exactly::<Str>()
        || constant.is_exactly::<Bytes>()
        || constant.is_exactly::<Code>()
    {
        constant.clone()
    } else {
        constant.word().into()
    };
    Ok((constant.class().to_value().word(), key).into())
}

fn are_equal(t: &Thread, a: &Code, b: &Code) -> PyResult<bool> {
    if numbers(a) != numbers(b) {
        return Ok(false);
    }
    for (a, b) in tables(a).iter().zip(&tables(b)) {
        if !ops::same_or_equal(t, a, b)? {
            return Ok(false);
        }
    }
    ops::same_or_equal(t, &constant_key(t, &a.consts().as_value())?, &constant_key(t, &b.consts().as_value())?)
}

#[slot(Code, compare)]
fn compare(t: &Thread, this: &Code, other: &Value, comparison: Comparison) -> PyResult {
    let Some(other) = other.downcast::<Code>().filter(|_| comparison.is_equality()) else {
        return Ok(Value::not_implemented());
    };
    Ok(comparison.holds(&(std::ptr::eq(this, other) || are_equal(t, this, other)?), &true).into())
}

#[slot(Code, hash)]
fn hash(t: &Thread, this: &Code) -> PyResult<i64> {
    t.check_stack(" while hashing")?;
    let start = numbers(this).into_iter().map(i64::from).fold(0, mix);
    tables(this)
        .iter()
        .chain([&this.consts().as_value()])
        .try_fold(start, |hash, part| Ok(mix(hash, ops::hash(t, part)?)))
}
