//! The cycle collector.

use crate::Thread;

/// Called at a poll when the heap has grown past its limit.
pub fn collect_automatically(_t: &Thread) { todo!() }
/// A full collection, which returns how many objects were unreachable.
pub fn collect(_t: &Thread) -> usize { todo!() }
