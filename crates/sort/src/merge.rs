//! Merging two adjacent runs, galloping through stretches where one of them keeps winning.
//!
//! The shorter run is copied aside. If that is the right one, the slice is reversed for the duration of the merge, so
//! that one forward loop serves both directions.

/// A gallop that takes this many items has paid for its extra comparisons.
const WORTHWHILE_GALLOP: usize = 7;

/// What carries over from one merge to the next.
pub struct Merger<T> {
    aside: Vec<T>,
    /// The winning streak that starts a gallop. It falls while galloping pays, and rises when it does not.
    patience: usize,
}

impl<T: Copy> Merger<T> {
    pub fn new() -> Self {
        Self { aside: Vec::new(), patience: WORTHWHILE_GALLOP }
    }

    /// Merge the runs that meet at `boundary`.
    pub fn merge<E>(
        &mut self,
        items: &mut [T],
        boundary: usize,
        less: &mut impl FnMut(T, T) -> Result<bool, E>,
    ) -> Result<(), E> {
        // Items at either end that are already in place take no part.
        let start = gallop(boundary, false, |at| Ok(!less(items[boundary], items[at])?))?;
        if start == boundary {
            return Ok(());
        }
        let len = items.len();
        let end = len - gallop(len - boundary, true, |at| Ok(!less(items[len - 1 - at], items[boundary - 1])?))?;
        if end == boundary {
            return Ok(());
        }
        let (left, right) = (boundary - start, end - boundary);
        let items = &mut items[start..end];
        let mirrored = left > right;
        if mirrored {
            items.reverse();
        }
        let next = left.min(right);
        self.aside.clear();
        self.aside.extend_from_slice(&items[..next]);
        let mut merge = Merge { items, aside: &self.aside, next, mirrored };
        let outcome = merge.run(&mut self.patience, &mut |a, b| if mirrored { less(b, a) } else { less(a, b) });
        merge.finish();
        if mirrored {
            items.reverse();
        }
        outcome
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    /// The run that was copied aside. It wins ties.
    Aside,
    InPlace,
}

/// A merge under way. `items` holds the output, then a gap as long as `aside`, then from `next` the other run.
struct Merge<'a, T> {
    items: &'a mut [T],
    aside: &'a [T],
    next: usize,
    mirrored: bool,
}

impl<T: Copy> Merge<'_, T> {
    /// Trimming showed that the run in place starts the output and that the last item aside ends it.
    fn run<E>(&mut self, patience: &mut usize, less: &mut impl FnMut(T, T) -> Result<bool, E>) -> Result<(), E> {
        self.take_one(Side::InPlace);
        loop {
            self.alternate(*patience, less)?;
            if self.is_decided() {
                return Ok(());
            }
            *patience += 1;
            loop {
                *patience = (*patience - 1).max(1);
                let longest = self.gallop_both(less)?;
                if self.is_decided() {
                    return Ok(());
                }
                if longest < WORTHWHILE_GALLOP {
                    break;
                }
            }
            *patience += 1;
        }
    }

    /// Take items one by one until a side has won `patience` times in a row.
    fn alternate<E>(&mut self, patience: usize, less: &mut impl FnMut(T, T) -> Result<bool, E>) -> Result<(), E> {
        let (mut leader, mut streak) = (Side::Aside, 0);
        while streak < patience && !self.is_decided() {
            let winner = if less(self.items[self.next], self.aside[0])? { Side::InPlace } else { Side::Aside };
            self.take_one(winner);
            streak = if winner == leader { streak + 1 } else { 1 };
            leader = winner;
        }
        Ok(())
    }

    /// Gallop through the left run and then the right one. Returns the longer of the two stretches taken.
    fn gallop_both<E>(&mut self, less: &mut impl FnMut(T, T) -> Result<bool, E>) -> Result<usize, E> {
        let (left, right) = if self.mirrored { (Side::InPlace, Side::Aside) } else { (Side::Aside, Side::InPlace) };
        let mut longest = 0;
        for (side, other) in [(left, right), (right, left)] {
            if self.is_decided() {
                break;
            }
            let (aside, in_place) = (self.aside, &self.items[self.next..]);
            let count = match side {
                Side::Aside => gallop(aside.len(), self.mirrored, |at| Ok(!less(in_place[0], aside[at])?))?,
                Side::InPlace => gallop(in_place.len(), self.mirrored, |at| less(in_place[at], aside[0]))?,
            };
            longest = longest.max(count);
            self.take(side, count);
            if !self.is_decided() {
                self.take_one(other);
            }
        }
        Ok(longest)
    }

    fn is_decided(&self) -> bool {
        self.aside.len() <= 1 || self.next == self.items.len()
    }

    fn take_one(&mut self, side: Side) {
        let gap = self.next - self.aside.len();
        match side {
            Side::Aside => (self.items[gap], self.aside) = (self.aside[0], &self.aside[1..]),
            Side::InPlace => (self.items[gap], self.next) = (self.items[self.next], self.next + 1),
        }
    }

    fn take(&mut self, side: Side, count: usize) {
        let gap = self.next - self.aside.len();
        match side {
            Side::Aside => {
                self.items[gap..gap + count].copy_from_slice(&self.aside[..count]);
                self.aside = &self.aside[count..];
            }
            Side::InPlace => {
                self.items.copy_within(self.next..self.next + count, gap);
                self.next += count;
            }
        }
    }

    /// Close the gap, whether the merge was decided or failed.
    fn finish(mut self) {
        if self.aside.len() == 1 {
            self.take(Side::InPlace, self.items.len() - self.next);
        }
        self.take(Side::Aside, self.aside.len());
    }
}

/// How many of the indices `0..len` pass, given that those that pass come first, in time logarithmic in the answer.
/// `mirrored` indices count from the right end of a run, where the bisection rounds the other way.
fn gallop<E>(len: usize, mirrored: bool, mut passes: impl FnMut(usize) -> Result<bool, E>) -> Result<usize, E> {
    let (mut low, mut high) = (0, 0);
    while high < len && passes(high)? {
        (low, high) = (high + 1, 2 * high + 1);
    }
    high = high.min(len);
    while low < high {
        let middle = low.midpoint(high - usize::from(mirrored));
        if passes(middle)? {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    Ok(low)
}
