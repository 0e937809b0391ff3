//! What Python sees of the built-in containers and iterators, and the built-in functions that reduce an iterable.
//!
//! The storage itself is in the core. What is public here is shared with the containers of the standard library.

pub mod arguments;
pub mod dict;
pub mod iterators;
mod list;
mod range;
mod reductions;
pub mod sequence;
mod set;
mod slice;
mod tuple;

use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;
use taipan_core::{Range, Set, Slice};

#[module_init(BUILTINS)]
fn add_classes(_t: &Thread, builtins: &Module) -> PyResult<()> {
    builtins.add_class::<Dict>();
    builtins.add_class::<FrozenSet>();
    builtins.add_class::<List>();
    builtins.add_class::<Range>();
    builtins.add_class::<Set>();
    builtins.add_class::<Slice>();
    builtins.add_class::<Tuple>();
    builtins.add_class::<iterators::Enumerate>();
    builtins.add_class::<iterators::Filter>();
    builtins.add_class::<iterators::Map>();
    builtins.add_class::<iterators::Reversed>();
    builtins.add_class::<iterators::Zip>();
    Ok(())
}
