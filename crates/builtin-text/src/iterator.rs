//! The methods of the iterators over `str`, `bytes` and `bytearray`.

use taipan_core::prelude::*;
use taipan_core::str::iterator::{AsciiIterator, ByteArrayIterator, BytesIterator, StrIterator};

/// Calling `iter` on the sequence and setting the position remakes an iterator.
fn reduce(t: &Thread, empty: Value, state: impl FnOnce() -> Option<(Value, usize)>) -> PyResult {
    // Looking `iter` up can run Python that advances the iterator, so it comes first.
    let Some(iter) = ops::find_item(t, &taipan_core::function::current_builtins(t), &intern!("iter").as_value())?
    else {
        raise!(t, AttributeError, "iter");
    };
    Ok(match state() {
        Some((sequence, position)) => (iter, (sequence,), position).into(),
        None => (iter, (empty,)).into(),
    })
}

macro_rules! iterator {
    ($iterator:ident, $empty:expr) => {
        const _: () = {
            #[slot($iterator, iter)]
            fn iter(this: &Value) -> Value {
                this.clone()
            }

            #[slot($iterator, next)]
            fn next(this: &$iterator) -> Option<Value> {
                this.advance()
            }

            /// The number of items that are left.
            #[method($iterator, "__length_hint__(self, /)")]
            fn length_hint(this: &$iterator) -> usize {
                this.sequence.get().map_or(0, |sequence| sequence.len().saturating_sub(this.index.get()))
            }

            /// The state for pickling.
            #[method($iterator, "__reduce__(self, /)")]
            fn pickle(t: &Thread, this: &$iterator) -> PyResult {
                reduce(t, $empty.into(), || Some((this.sequence.get()?.into(), this.index.get())))
            }

            /// Move to a position, for unpickling.
            #[method($iterator, "__setstate__(self, position, /)")]
            fn set_state(this: &$iterator, position: isize) {
                if let Some(sequence) = this.sequence.get() {
                    this.index.set(sequence.len().min(position.max(0) as usize));
                }
            }
        };
    };
}

iterator!(AsciiIterator, Str::empty());
iterator!(StrIterator, Str::empty());
iterator!(BytesIterator, Tuple::empty());
iterator!(ByteArrayIterator, Tuple::empty());

#[slot(Str, iter)]
fn iterate_str(this: &Str) -> Value {
    if this.is_ascii() && this.is_exact() {
        AsciiIterator::new(this.to_ref()).into()
    } else {
        StrIterator::new(this.to_ref()).into()
    }
}

#[slot(Bytes, iter)]
fn iterate_bytes(this: &Bytes) -> Value {
    BytesIterator::new(this.to_ref()).into()
}

#[slot(ByteArray, iter)]
fn iterate_bytearray(this: &ByteArray) -> Value {
    ByteArrayIterator::new(this.to_ref()).into()
}
