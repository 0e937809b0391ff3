//! Finding which of a set of objects nothing outside the set can reach.
//!
//! Each candidate's header counts the references that other candidates hold to it. One that has more references than
//! that is held from outside, and so is all that it leads to. Reference counts are never touched, and no Python runs.

use crate::instance;
use crate::prelude::*;
use std::ptr::NonNull;
use taipan_layout::header::{COLLECTOR_COUNT, COLLECTOR_MARKS, YOUNG};

/// In the set being examined, and not yet known to be reachable.
const CANDIDATE: u32 = 1 << 28;
const STANDING_SHIFT: u32 = 29;
const STANDING: u32 = 0b11 << STANDING_SHIFT;

const _: () = assert!(CANDIDATE | STANDING == COLLECTOR_MARKS);

/// Where an object stands with the collector. These marks outlast a collection, and C clears them to `Old`.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Old,
    /// It has survived a young collection, but no full one.
    Promoted,
    Frozen,
    /// No collection looks at it again, and `gc` does not list it.
    Ignored,
    Young,
}

impl Standing {
    #[inline]
    pub fn of(object: &Header) -> Self {
        match object.bits().get() {
            bits if bits & YOUNG != 0 => Self::Young,
            bits => {
                [Self::Old, Self::Promoted, Self::Frozen, Self::Ignored][((bits & STANDING) >> STANDING_SHIFT) as usize]
            }
        }
    }

    /// Nothing becomes young again.
    #[inline]
    pub fn assign(self, object: &Header) {
        debug_assert!(self != Self::Young);
        object.bits().update(|bits| bits & !(YOUNG | STANDING) | (self as u32) << STANDING_SHIFT);
    }
}

/// Whether a collection may consider this object.
#[inline]
pub fn is_ordinary(object: &Header) -> bool {
    !matches!(Standing::of(object), Standing::Frozen | Standing::Ignored) && !object.is_immortal()
}

#[inline]
fn is_candidate(object: &Header) -> bool {
    object.bits().get() & CANDIDATE != 0
}

#[inline]
fn unmark(object: &Header) {
    object.bits().update(|bits| bits & !(CANDIDATE | COLLECTOR_COUNT));
}

/// Objects that stay alive as long as the set does, since nothing is freed meanwhile.
#[derive(Default)]
pub struct Candidates {
    objects: Vec<NonNull<Header>>,
    /// What does not fit the header, for objects that very many candidates refer to.
    surplus: hashbrown::HashMap<NonNull<Header>, usize>,
}

fn object<'a>(pointer: NonNull<Header>) -> &'a Header {
    // SAFETY: see `Candidates`.
    unsafe { pointer.as_ref() }
}

impl Candidates {
    /// An object for which there is no memory is left out, and so counts as reachable.
    #[inline]
    pub fn add(&mut self, object: &Header) {
        if self.objects.try_reserve(1).is_ok() {
            object.bits().update(|bits| bits | CANDIDATE);
            self.objects.push(object.into());
        }
    }

    pub fn len(&self) -> usize {
        self.objects.len()
    }

    /// `held` is how many references to each candidate are the collector's own.
    pub fn into_unreachable(mut self, held: usize) -> Vec<Value> {
        let mut pending = Vec::new();
        if pending.try_reserve_exact(self.len()).is_err() {
            self.objects.into_iter().map(object).for_each(unmark);
            return Vec::new();
        }
        self.count_inner_references();
        let Self { mut objects, surplus } = self;
        objects.retain(|&pointer| {
            let candidate = object(pointer);
            if is_candidate(candidate) {
                let count = candidate.bits().get() & COLLECTOR_COUNT;
                let more = if count == COLLECTOR_COUNT { surplus.get(&pointer).copied().unwrap_or(0) } else { 0 };
                if count as usize + more + held != candidate.refcount() as usize {
                    unmark_reachable(candidate, &mut pending);
                }
            }
            is_candidate(candidate)
        });
        let unreachable = objects.into_iter().map(object).filter(|object| is_candidate(object));
        unreachable.inspect(|object| unmark(object)).map(|object| object.as_value().to_value()).collect()
    }

    fn count_inner_references(&mut self) {
        let mut count = |target: &Header| match target.bits().get() & COLLECTOR_COUNT {
            COLLECTOR_COUNT => *self.surplus.entry(target.into()).or_default() += 1,
            _ => target.bits().update(|bits| bits + 1),
        };
        let mut sieve = Sieve::new();
        for &source in &self.objects {
            instance::trace(object(source), &mut |target| sieve.add(target, &mut count));
        }
        sieve.drain(count);
    }
}

/// `pending` is an empty work list, passed in so that its storage is reused. A `Sieve` does not pay here: going depth
/// first follows the order in which trees were allocated.
fn unmark_reachable(root: &Header, pending: &mut Vec<NonNull<Header>>) {
    unmark(root);
    let mut next = Some(root);
    while let Some(source) = next {
        instance::trace(source, &mut |target| {
            if let Some(target) = target.header().filter(|target| is_candidate(target)) {
                unmark(target);
                pending.push(target.into());
            }
        });
        next = pending.pop().map(object);
    }
}

const SIEVE_SIZE: usize = 128;

/// Picks the candidates out of a stream of references, a batch at a time. Nearly every header is a cache miss, and a loop
/// that does not branch on them waits for many at once.
struct Sieve {
    targets: [NonNull<Header>; SIEVE_SIZE],
    len: usize,
    /// Apart from the targets, so that no load has to wait to see where a store goes.
    candidates: [NonNull<Header>; SIEVE_SIZE],
}

impl Sieve {
    fn new() -> Self {
        Self { targets: [NonNull::dangling(); SIEVE_SIZE], len: 0, candidates: [NonNull::dangling(); SIEVE_SIZE] }
    }

    #[inline(always)]
    fn add(&mut self, target: &Value, visit: impl FnMut(&Header)) {
        if let Some(target) = target.header() {
            self.targets[self.len % SIEVE_SIZE] = target.into();
            self.len += 1;
            if self.len == SIEVE_SIZE {
                self.drain(visit);
            }
        }
    }

    #[inline(never)]
    fn drain(&mut self, visit: impl FnMut(&Header)) {
        let mut count = 0;
        for &target in &self.targets[..std::mem::take(&mut self.len)] {
            self.candidates[count % SIEVE_SIZE] = target;
            count += usize::from(is_candidate(object(target)));
        }
        self.candidates[..count].iter().copied().map(object).for_each(visit);
    }
}
