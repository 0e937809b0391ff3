//! The stable sort behind `list.sort`, for comparisons that can fail.
//!
//! A natural merge sort: it finds the runs already in the data, pads short ones by binary insertion and merges them in
//! the order that Munro and Wild's powersort gives. Python programs can watch the comparisons, and do sort partial orders
//! (sets, NaNs), so the sequence of questions asked is the one CPython asks.
//!
//! Whatever the comparison answers, and wherever it fails, the slice ends up a permutation of what it was.

#![forbid(unsafe_code)]

mod merge;
mod runs;
#[cfg(test)]
mod tests;

use merge::Merger;

/// A sorted stretch that waits to be merged with the one after it.
struct Pending {
    start: usize,
    /// How deep the boundary at the run's end lies in a balanced merge tree.
    depth: u32,
}

/// Sort `items` so that none is `less` than one before it, keeping equal items in order.
pub fn sort_by<T: Copy, E>(items: &mut [T], mut less: impl FnMut(T, T) -> Result<bool, E>) -> Result<(), E> {
    let len = items.len();
    if len < 2 {
        return Ok(());
    }
    let shortest = runs::shortest_run(len);
    let mut merger = Merger::new();
    let mut pending: Vec<Pending> = Vec::new();
    let (mut start, mut end) = (0, runs::next_run(items, shortest, &mut less)?);
    while end < len {
        let next_end = end + runs::next_run(&mut items[end..], shortest, &mut less)?;
        let depth = boundary_depth(start, end, next_end, len);
        while let Some(left) = pending.pop_if(|run| run.depth > depth) {
            merger.merge(&mut items[left.start..end], start - left.start, &mut less)?;
            start = left.start;
        }
        pending.push(Pending { start, depth });
        (start, end) = (end, next_end);
    }
    while let Some(left) = pending.pop() {
        // Of the last three runs, the middle one joins its shorter neighbour.
        if let Some(outer) = pending.last().filter(|outer| left.start - outer.start < len - start) {
            merger.merge(&mut items[outer.start..start], left.start - outer.start, &mut less)?;
        } else {
            merger.merge(&mut items[left.start..], start - left.start, &mut less)?;
            start = left.start;
        }
    }
    Ok(())
}

/// The first binary digit in which the midpoints of two adjacent runs differ, as fractions of the whole.
fn boundary_depth(start: usize, boundary: usize, end: usize, len: usize) -> u32 {
    let fraction = |twice_midpoint: usize| (((twice_midpoint as u128) << 63) / len as u128) as u64;
    (fraction(start + boundary) ^ fraction(boundary + end)).leading_zeros()
}
