//! The built-in iterators, and what all native iterators share.

mod enumerate;
mod filter;
mod lockstep;
mod reversed;
mod sequence;

pub use enumerate::Enumerate;
pub use filter::{Filter, satisfies};
pub use lockstep::{Map, Zip, iterate_each};
pub use reversed::{ListReverseIterator, Reversed};

use taipan_core::prelude::*;

/// Gives each class an `__iter__` that returns the instance.
#[macro_export]
macro_rules! self_iterating {
    ($($class:ident),+ $(,)?) => {$(
        const _: () = {
            #[::taipan_core::slot($class, iter)]
            fn iter(this: &::taipan_core::Value) -> ::taipan_core::Value {
                this.clone()
            }
        };
    )+};
}

pub use self_iterating;

/// The built-in that an iterator names in its pickle. Finding it can run Python, so this comes before reading any state.
pub fn builtin(t: &Thread, name: &Str) -> PyResult {
    ops::find_item(t, &function::current_builtins(t), &name.as_value())?
        .ok_or_else(|| error!(t, AttributeError, "{name}"))
}

/// The pickle of an iterator that is rebuilt from a list of what it has yet to yield.
pub fn reduce_to_items(t: &Thread, mut next: impl FnMut() -> PyResult<Option<Value>>) -> PyResult<(Value, Value)> {
    let items = List::new();
    while let Some(item) = next()? {
        items.try_push(t, item)?;
    }
    Ok((builtin(t, intern!("iter"))?, (items,).into()))
}

/// The pickle of an iterator that `make` rebuilds from a sequence and an index, or from `empty` if it is exhausted.
fn reduce_indexed(make: Value, state: Option<(Value, isize)>, empty: impl Into<Value>) -> Value {
    match state {
        Some((sequence, index)) => (make, (sequence,), index).into(),
        None => (make, (empty,)).into(),
    }
}

/// The argument of an iterator's `__setstate__`.
fn index_state(t: &Thread, state: &Value) -> PyResult<isize> {
    if !number::is_int(state) {
        raise!(t, TypeError, "an integer is required");
    }
    number::to_isize(t, state)
}
