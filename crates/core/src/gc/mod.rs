//! The cycle collector.
//!
//! There are two generations. A young collection looks at the objects born since the last one, which it finds in the
//! heap's nursery pages, and its survivors are old. A full collection waits until the old generation has gained half
//! as many objects again as the last one left, or until young collections have freed many times its size. So old
//! garbage is found in the end, and the work for each allocation is bounded however large the heap is.
//! Python numbers three generations: 1 is what has seen no full collection, and collecting it collects everything.
//!
//! Young collections that find next to nothing are spaced further and further apart. A program that makes no cycles then
//! frees most of its objects before the collector has looked at them. The spacing is limited by the size of the old
//! generation, so that a program which starts to make cycles piles up no more than a share of that.

mod marks;
mod reclaim;

use crate::heap::HEAP;
use crate::prelude::*;
use crate::types::flags;
use marks::Standing;
use std::cell::{Cell, OnceCell};

pub const GENERATIONS: usize = 3;
pub const OLDEST: usize = GENERATIONS - 1;
/// The most that the first threshold is multiplied by.
const MAX_BACKOFF: usize = 32;
/// What it is multiplied by at first, and may be however few objects are old.
const FIRST_BACKOFF: usize = 10;
/// How many young objects are collected for each old one before a full collection is due regardless.
const CHURN_FACTOR: usize = 8;

/// The bits of `gc.set_debug`.
pub mod debug {
    pub const STATS: i32 = 1;
    pub const COLLECTABLE: i32 = 2;
    pub const UNCOLLECTABLE: i32 = 4;
    pub const SAVE_ALL: i32 = 32;
}

#[derive(Clone, Copy)]
pub struct Statistics {
    pub collections: usize,
    pub collected: usize,
}

pub struct Collector {
    enabled: Cell<bool>,
    thresholds: Cell<[usize; GENERATIONS]>,
    backoff: Cell<usize>,
    running: Cell<bool>,
    /// The young collections since the last full one, and the objects that survived them and that did not.
    young_collections: Cell<usize>,
    promoted: Cell<usize>,
    churned: Cell<usize>,
    /// The objects that survived the last full collection.
    long_lived: Cell<usize>,
    pub statistics: [Cell<Statistics>; GENERATIONS],
    pub debug: Cell<i32>,
    garbage: OnceCell<Ref<List>>,
    callbacks: OnceCell<Ref<List>>,
}

pub static COLLECTOR: Global<Collector> = Global::new(Collector {
    enabled: Cell::new(true),
    thresholds: Cell::new([2000, 10, 10]),
    backoff: Cell::new(1),
    running: Cell::new(false),
    young_collections: Cell::new(0),
    promoted: Cell::new(0),
    churned: Cell::new(0),
    long_lived: Cell::new(0),
    statistics: [const { Cell::new(Statistics { collections: 0, collected: 0 }) }; GENERATIONS],
    debug: Cell::new(0),
    garbage: OnceCell::new(),
    callbacks: OnceCell::new(),
});

/// Starts automatic collection. What start-up makes is nearly all there to stay, so the first one comes late.
pub fn initialize() {
    COLLECTOR.backoff.set(FIRST_BACKOFF);
    COLLECTOR.schedule();
}

/// Called at a poll when the heap has grown past its limit.
pub fn collect_automatically(t: &Thread) {
    if HEAP.growth() > COLLECTOR.growth_limit() {
        COLLECTOR.run(t, if COLLECTOR.is_full_collection_due() { OLDEST } else { 0 }, true);
    }
}

/// A full collection, which returns how many objects were unreachable.
pub fn collect(t: &Thread) -> usize {
    COLLECTOR.collect(t, OLDEST)
}

/// Whether the collector has reason to look at an object. It has none for an old tuple of untracked items.
pub fn is_tracked(value: &Value) -> bool {
    let Some(header) = value.header().filter(|header| header.class().has_flag(flags::HAVE_GC)) else { return false };
    let is_settled = |tuple: &Tuple| {
        let can_look = Thread::current().stack_remaining() > 0;
        if Standing::of(header) == Standing::Young || !can_look {
            return false;
        }
        // C may not have filled every slot yet.
        let mut holds_tracked = false;
        crate::Trace::trace(tuple, &mut |item| holds_tracked = holds_tracked || is_tracked(item));
        !holds_tracked
    };
    !header.is_immortal() && !value.downcast_exact().is_some_and(is_settled)
}

/// The objects that `keep` accepts among those that are collected and not frozen. `keep` must not allocate or free.
pub fn find_objects(mut keep: impl FnMut(&Header) -> bool) -> Vec<Value> {
    let mut found = Vec::new();
    HEAP.for_each_collected(|object| {
        if marks::is_ordinary(object) && keep(object) {
            found.push(object.as_value().to_value());
        }
    });
    found
}

/// About the last `count` of those that were made outside the pages.
pub(crate) fn newest_objects(count: usize) -> Vec<Value> {
    let mut found = Vec::new();
    HEAP.for_each_large(HEAP.large_containers().saturating_sub(count), |object| {
        found.extend(marks::is_ordinary(object).then(|| object.as_value().to_value()));
    });
    found
}

pub fn generation_of(object: &Header) -> usize {
    match Standing::of(object) {
        Standing::Young => 0,
        Standing::Promoted => 1,
        _ => OLDEST,
    }
}

/// Spares every collection a tuple, which must hold nothing that is collected.
pub(crate) fn ignore_flat(tuple: &Tuple) {
    if Standing::of(tuple.header()) == Standing::Young && tuple.is_exact() {
        Standing::Ignored.assign(tuple.header());
        HEAP.discount(1);
    }
}

fn is_frozen(object: &Header) -> bool {
    Standing::of(object) == Standing::Frozen
}

fn reassign(selects: fn(&Header) -> bool, standing: Standing) {
    HEAP.for_each_collected(|object| {
        if selects(object) {
            standing.assign(object);
        }
    });
}

/// Makes all later collections ignore the objects that exist now.
pub fn freeze() {
    reassign(marks::is_ordinary, Standing::Frozen);
    HEAP.empty_nursery();
}

pub fn unfreeze() {
    reassign(is_frozen, Standing::Old);
}

pub fn frozen_count() -> usize {
    let mut count = 0;
    HEAP.for_each_collected(|object| count += usize::from(is_frozen(object)));
    count
}

impl Collector {
    /// `gc.garbage`.
    pub fn garbage(&self) -> &List {
        self.garbage.get_or_init(List::new)
    }

    /// `gc.callbacks`.
    pub fn callbacks(&self) -> &List {
        self.callbacks.get_or_init(List::new)
    }

    pub fn is_enabled(&self) -> bool {
        self.enabled.get()
    }

    pub fn set_enabled(&self, enabled: bool) {
        self.enabled.set(enabled);
        self.schedule();
    }

    pub fn thresholds(&self) -> [usize; GENERATIONS] {
        self.thresholds.get()
    }

    pub fn set_thresholds(&self, thresholds: [usize; GENERATIONS]) {
        self.thresholds.set(thresholds);
        self.backoff.set(1);
        self.schedule();
    }

    /// The number of young objects, then the young collections since the last full one in units of the thresholds.
    pub fn counts(&self) -> [usize; GENERATIONS] {
        let mut young = 0;
        HEAP.for_each_in_nursery(|object| young += usize::from(generation_of(object) == 0));
        let (collections, period) = (self.young_collections.get(), self.thresholds()[1].saturating_add(1));
        [young, collections % period, collections / period]
    }

    pub fn is_running(&self) -> bool {
        self.running.get()
    }

    /// Whether a collection may start now without being asked for.
    pub(crate) fn is_automatic(&self) -> bool {
        self.thresholds()[0] != 0 && self.is_enabled() && !self.running.get()
    }

    fn growth_limit(&self) -> usize {
        if self.is_automatic() { self.thresholds()[0].saturating_mul(self.backoff.get()) } else { usize::MAX }
    }

    fn schedule(&self) {
        HEAP.set_growth_limit(self.growth_limit());
    }

    fn is_full_collection_due(&self) -> bool {
        let least = self.thresholds().into_iter().fold(1, usize::saturating_mul);
        let (promoted, long_lived) = (self.promoted.get(), self.long_lived.get());
        // A program whose young objects die in cycles is likely to have old ones that did too.
        let least_promoted = least - self.churned.get().min(least / 4 * 3);
        promoted > least_promoted.max(long_lived / 2)
            || self.churned.get() > least.max((long_lived + promoted) * CHURN_FACTOR)
    }

    /// Returns how many objects were unreachable, or zero if a collection is already under way.
    pub fn collect(&self, t: &Thread, generation: usize) -> usize {
        self.run(t, generation, false)
    }

    fn run(&self, t: &Thread, generation: usize, automatic: bool) -> usize {
        if self.running.replace(true) {
            return 0;
        }
        self.schedule();
        let deferring = t.defers_finalizers.replace(false);
        let outcome = t.preserving_exception(|| {
            self.announce(t, "start", generation, 0);
            let outcome = reclaim::run(t, generation);
            self.record(generation, outcome);
            self.announce(t, "stop", generation, outcome.collected);
            outcome
        });
        t.defers_finalizers.set(deferring);
        crate::heap::restore_reserve();
        let was_wasted = automatic && outcome.collected < outcome.survivors / 4;
        let share_of_old = (self.long_lived.get() + self.promoted.get()) / 2 / self.thresholds()[0].max(1);
        let most = share_of_old.clamp(FIRST_BACKOFF, MAX_BACKOFF);
        self.backoff.update(|backoff| if was_wasted { (backoff * 2).min(most) } else { backoff.div_ceil(4) });
        self.running.set(false);
        self.schedule();
        outcome.collected
    }

    fn record(&self, generation: usize, outcome: reclaim::Outcome) {
        if generation == 0 {
            self.young_collections.update(|count| count + 1);
            self.promoted.update(|count| count + outcome.survivors);
            self.churned.update(|count| count + outcome.collected);
        } else {
            self.young_collections.set(0);
            self.promoted.set(0);
            self.churned.set(0);
            self.long_lived.set(outcome.survivors);
        }
        self.statistics[generation].update(|so_far| Statistics {
            collections: so_far.collections + 1,
            collected: so_far.collected + outcome.collected,
        });
    }

    fn announce(&self, t: &Thread, phase: &str, generation: usize, collected: usize) {
        let Some(callbacks) = self.callbacks.get().filter(|_| !t.interpreter().finalizing.get()) else { return };
        for callback in (0..).map_while(|at| callbacks.get(at)) {
            let info = Dict::new();
            info.set_str(intern!("generation"), generation.into());
            info.set_str(intern!("collected"), collected.into());
            info.set_str(intern!("uncollectable"), 0.into());
            if call!(t, &callback, phase, info).is_err() {
                exception::write_unraisable(t, Some("Exception ignored while calling GC callback"), Some(&callback));
            }
        }
    }
}
