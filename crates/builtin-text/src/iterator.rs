//! Iterators over `str`, `bytes` and `bytearray`. Each lets go of its sequence when it reaches the end.

use std::cell::Cell;
use taipan_core::prelude::*;

/// Calling `iter` on the sequence and setting the position remakes an iterator.
fn reduce(t: &Thread, empty: Value, state: impl FnOnce() -> Option<(Value, usize)>) -> PyResult {
    // Looking `iter` up can run Python that advances the iterator, so it comes first.
    let Some(iter) = t.interpreter().builtins().get(t, &intern!("iter").as_value())? else {
        raise!(t, AttributeError, "iter");
    };
    Ok(match state() {
        Some((sequence, position)) => (iter, (sequence,), position).into(),
        None => (iter, (empty,)).into(),
    })
}

#[inline]
fn byte_at(bytes: &Bytes, index: usize) -> Option<u8> {
    bytes.as_slice().get(index).copied()
}

macro_rules! iterator {
    ($name:literal, $iterator:ident, $sequence:ident, $empty:expr, $item:expr) => {
        #[class($name)]
        pub struct $iterator {
            header: Header,
            position: Cell<usize>,
            sequence: Field<Option<Ref<$sequence>>>,
        }

        impl $iterator {
            fn over(sequence: &$sequence) -> Value {
                Self { header: Header::new(), position: Cell::new(0), sequence: Field::new(Some(sequence.to_ref())) }.allocate().into()
            }
        }

        const _: () = {
            #[slot($iterator, iter)]
            fn iter(this: &Value) -> Value {
                this.clone()
            }

            #[slot($iterator, next)]
            fn next(this: &$iterator) -> Option<Value> {
                let sequence = this.sequence.take()?;
                let item = $item(&sequence, this.position.get())?;
                this.position.update(|position| position + 1);
                this.sequence.set(Some(sequence));
                Some(item.into())
            }

            /// The number of items that are left.
            #[method($iterator, "__length_hint__(self, /)")]
            fn length_hint(this: &$iterator) -> usize {
                this.sequence.get().map_or(0, |sequence| sequence.len().saturating_sub(this.position.get()))
            }

            /// The state for pickling.
            #[method($iterator, "__reduce__(self, /)")]
            fn pickle(t: &Thread, this: &$iterator) -> PyResult {
                reduce(t, $empty.into(), || Some((this.sequence.get()?.into(), this.position.get())))
            }

            /// Move to a position, for unpickling.
            #[method($iterator, "__setstate__(self, position, /)")]
            fn set_state(this: &$iterator, position: isize) {
                if let Some(sequence) = this.sequence.get() {
                    this.position.set(sequence.len().min(position.max(0) as usize));
                }
            }
        };
    };
}

iterator!("str_ascii_iterator", AsciiIterator, Str, Str::empty(), Str::get);
iterator!("str_iterator", StrIterator, Str, Str::empty(), Str::get);
iterator!("bytes_iterator", BytesIterator, Bytes, Tuple::empty(), byte_at);
iterator!("bytearray_iterator", ByteArrayIterator, ByteArray, Tuple::empty(), ByteArray::get);

#[slot(Str, iter)]
fn iterate_str(this: &Str) -> Value {
    if this.is_ascii() && this.is_exact() { AsciiIterator::over(this) } else { StrIterator::over(this) }
}

#[slot(Bytes, iter)]
fn iterate_bytes(this: &Bytes) -> Value {
    BytesIterator::over(this)
}

#[slot(ByteArray, iter)]
fn iterate_bytearray(this: &ByteArray) -> Value {
    ByteArrayIterator::over(this)
}
