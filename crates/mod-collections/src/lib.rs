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

/// Gives each class, which has a `#[dict]` field, the attribute `__dict__`.
macro_rules! expose_dict {
    ($($class:ident),+) => {$(
        const _: () = {
            #[getter($class, "__dict__")]
            fn get(t: &Thread, this: &Value) -> PyResult {
                taipan_core::instance::get_dict(t, this)
            }

            #[setter($class, "__dict__")]
            fn set(t: &Thread, this: &Value, dict: Option<&Value>) -> PyResult<()> {
                taipan_core::instance::set_dict(t, this, dict)
            }
        };
    )+};
}

use expose_dict;
