//! The operators of an array, and its iterator.

use super::{Array, methods};
use crate::scalar::{copy_item, resolve_index};
use std::cell::Cell;
use taipan_core::Slice;
use taipan_core::import::import_attribute;
use taipan_core::prelude::*;
use taipan_core::slice::Span;
use taipan_numeric::packing::Kind;

#[slot(Array, length)]
fn length(this: &Array) -> usize {
    this.len()
}

#[inline]
fn to_index(t: &Thread, key: &Value) -> PyResult<isize> {
    if !number::has_index(key) {
        raise!(t, TypeError, "array indices must be integers");
    }
    number::to_index(t, key, exception::IndexError::static_type())
}

#[slot(Array, get_item)]
fn get_item(t: &Thread, this: &Array, key: &Value) -> PyResult {
    if let Some(slice) = key.downcast_exact::<Slice>() {
        let bounds = slice.bounds(t)?;
        return select(t, this, bounds.within(this.len())).map(Value::from);
    }
    let index = resolve_index(to_index(t, key)?, this.len()).unwrap_or(this.len());
    this.get(t, index)?.ok_or_else(|| error!(t, IndexError, "array index out of range"))
}

fn contiguous(span: Span) -> std::ops::Range<usize> {
    span.start as usize..span.start as usize + span.len
}

fn select(t: &Thread, this: &Array, span: Span) -> PyResult<Ref<Array>> {
    let selection = this.similar();
    if span.step == 1 {
        return this.with_bytes(|bytes| selection.extend(t, &bytes[this.span(contiguous(span))])).map(|()| selection);
    }
    selection.resize(t, span.len)?;
    this.with_bytes(|bytes| {
        selection.with_bytes_mut(|out| match this.item_size() {
            1 => gather::<1>(bytes, span, out),
            2 => gather::<2>(bytes, span, out),
            4 => gather::<4>(bytes, span, out),
            _ => gather::<8>(bytes, span, out),
        });
    });
    Ok(selection)
}

fn gather<const SIZE: usize>(bytes: &[u8], span: Span, out: &mut [u8]) {
    let items = bytes.as_chunks::<SIZE>().0;
    out.as_chunks_mut().0.iter_mut().zip(span.indices()).for_each(|(to, index)| *to = items[index]);
}

#[slot(Array, set_item)]
fn set_item(t: &Thread, this: &Array, key: &Value, value: Option<&Value>) -> PyResult<()> {
    if let Some(slice) = key.downcast_exact::<Slice>() {
        let bounds = slice.bounds(t)?;
        return assign_slice(t, this, bounds.within(this.len()), value);
    }
    let out_of_range = || error!(t, IndexError, "array assignment index out of range");
    let index = resolve_index(to_index(t, key)?, this.len()).ok_or_else(out_of_range)?;
    match value.map(|value| this.item_type.encode(t, value)).transpose()? {
        _ if index >= this.len() => return Err(out_of_range()),
        Some(item) => this.put(index, item),
        None => this.splice(t, index..index + 1, &[])?,
    }
    Ok(())
}

fn same_type<'a>(t: &Thread, this: &Array, other: &'a Array) -> PyResult<&'a Array> {
    if this.holds_same_type(other) {
        Ok(other)
    } else {
        raise!(t, TypeError, "bad argument type for built-in operation")
    }
}

fn assign_slice(t: &Thread, this: &Array, span: Span, value: Option<&Value>) -> PyResult<()> {
    let source = match value.map(|value| value.downcast::<Array>().ok_or(value)) {
        Some(Err(other)) => {
            raise!(t, TypeError, "can only assign array (not \"{}\") to array slice", other.type_name())
        }
        Some(Ok(source)) if same_type(t, this, source)?.len() != 0 => source,
        _ => return delete(t, this, span),
    };
    let source = this.unaliased(t, source)?;
    if span.step == 1 {
        return source.with_bytes(|bytes| this.splice(t, contiguous(span), bytes));
    }
    if source.len() != span.len {
        raise!(
            t,
            ValueError,
            "attempt to assign array of size {} to extended slice of size {}",
            source.len(),
            span.len
        );
    }
    source.with_bytes(|items| {
        let items = items.chunks_exact(this.item_size()).zip(span.indices());
        this.with_bytes_mut(|bytes| {
            items.for_each(|(item, index)| copy_item(item, &mut bytes[this.span(index..index + 1)]))
        });
    });
    Ok(())
}

fn delete(t: &Thread, this: &Array, span: Span) -> PyResult<()> {
    this.check_resizable(t)?;
    if span.len == 0 {
        return Ok(());
    }
    let span = span.ascending();
    if span.step == 1 {
        return this.splice(t, contiguous(span), &[]);
    }
    let ends = span.indices().skip(1).chain([this.len()]);
    this.with_bytes_mut(|bytes| {
        for (removed, (index, end)) in span.indices().zip(ends).enumerate() {
            bytes.copy_within(this.span(index + 1..end), (index - removed) * this.item_size());
        }
    });
    this.resize(t, this.len() - span.len)
}

#[slot(Array, contains)]
fn contains(t: &Thread, this: &Array, value: &Value) -> PyResult<bool> {
    Ok(this.find(t, value, 0..usize::MAX)?.is_some())
}

#[slot(Array, compare)]
fn compare(t: &Thread, this: &Array, other: &Value, op: Comparison) -> PyResult {
    let Some(other) = other.downcast::<Array>() else { return Ok(Value::not_implemented()) };
    let bytes_decide = this.holds_same_type(other) && this.item_type.scalar.kind != Kind::Float;
    if op.is_equality() && (this.len() != other.len() || bytes_decide) {
        let equal = this.len() == other.len() && this.with_bytes(|a| other.with_bytes(|b| a == b));
        return Ok((equal == (op == Comparison::Eq)).into());
    }
    for index in 0.. {
        let Some((a, b)) = this.get(t, index)?.zip(other.get(t, index)?) else { break };
        if !ops::same_or_equal(t, &a, &b)? {
            return ops::compare(t, &a, &b, op);
        }
    }
    Ok(op.holds(&this.len(), &other.len()).into())
}

#[slot(Array, concat)]
fn concat(t: &Thread, this: &Array, other: &Value) -> PyResult<Ref<Array>> {
    let Some(other) = other.downcast::<Array>() else {
        raise!(t, TypeError, "can only append array (not \"{}\") to array", other.type_name());
    };
    let (other, joined) = (same_type(t, this, other)?, methods::copy(t, this)?);
    joined.extend_from(t, other).map(|()| joined)
}

#[slot(Array, inplace_concat)]
fn inplace_concat(t: &Thread, this: &Array, other: &Value) -> PyResult {
    if !other.is_instance::<Array>() {
        raise!(t, TypeError, "can only extend array with array (not \"{}\")", other.type_name());
    }
    methods::extend(t, this, other).map(|()| this.to_value())
}

#[slot(Array, repeat)]
fn repeat(t: &Thread, this: &Array, times: isize) -> PyResult {
    let repeated = this.similar();
    this.with_bytes(|items| repeated.fill_repeating(t, items, times.max(0) as usize))?;
    Ok(repeated.into())
}

#[slot(Array, inplace_repeat)]
fn inplace_repeat(t: &Thread, this: &Array, times: isize) -> PyResult {
    let mut filled = this.len() * this.item_size();
    this.resize(t, this.len().saturating_mul(times.max(0) as usize))?;
    this.with_bytes_mut(|bytes| {
        while filled < bytes.len() {
            bytes.copy_within(..filled.min(bytes.len() - filled), filled);
            filled *= 2;
        }
    });
    Ok(this.to_value())
}

#[class("array.arrayiterator")]
struct Items {
    header: Header,
    /// Let go at the end.
    array: Field<Option<Ref<Array>>>,
    index: Cell<usize>,
}

#[slot(Array, iter)]
fn iter(this: &Array) -> Ref<Items> {
    Items { header: Header::new(), array: Field::new(Some(this.to_ref())), index: Cell::new(0) }.allocate()
}

#[slot(Items, iter)]
fn items_iter(this: &Value) -> Value {
    this.clone()
}

#[slot(Items, next)]
fn items_next(t: &Thread, this: &Items) -> PyResult<Option<Value>> {
    let Some(array) = this.array.get() else { return Ok(None) };
    let item = array.get(t, this.index.get())?;
    match item {
        Some(_) => this.index.update(|index| index + 1),
        None => this.array.set(None),
    }
    Ok(item)
}

#[method(Items, "__reduce__(self, /)")]
fn items_reduce(t: &Thread, this: &Items) -> PyResult {
    let iter = import_attribute(t, "builtins", "iter")?;
    Ok(match this.array.get() {
        Some(array) => (iter, (array,), this.index.get()).into(),
        None => (iter, (Tuple::empty(),)).into(),
    })
}

#[method(Items, "__setstate__(self, state, /)")]
fn items_set_state(this: &Items, index: isize) {
    this.index.set((index.max(0) as usize).min(this.array.get().map_or(0, |array| array.len())));
}
