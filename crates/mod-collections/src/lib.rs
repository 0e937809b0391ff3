//! The standard library's native containers and functional tools.
#![forbid(unsafe_code)]

mod bisect;
mod collections;
mod functools;
mod heapq;
mod itertools;
mod operator;

use taipan_core::prelude::*;

pub use operator::compare_digest;

pub use collections::TupleGetter;

#[hook(taipan_core::hooks::TAKE_REMAINING)]
fn take_remaining(t: &Thread, list: &List, iterator: &Value) -> PyResult<()> {
    match (
        iterator.downcast_exact::<itertools::Repeat>(),
        iterator.downcast_exact::<collections::DequeReverseIterator>(),
    ) {
        (Some(repeat), _) => repeat.move_to(t, list),
        (_, Some(reversed)) => reversed.move_to(t, list),
        _ => Ok(()),
    }
}
