//! One collection: finding the garbage, letting Python code have its last word, and breaking the cycles.
//!
//! The collector holds a reference to each piece of garbage throughout, so none is freed until all are severed, and no
//! finaliser or callback ever meets a severed object.

use super::marks::{self, Candidates, Standing};
use super::{COLLECTOR, debug, generation_of};
use crate::heap::{self, HEAP};
use crate::instance;
use crate::prelude::*;
use crate::weakref::{self, WeakRef};
use std::time::Instant;

#[derive(Clone, Copy)]
pub struct Outcome {
    pub survivors: usize,
    pub collected: usize,
}

fn headers(objects: &[Value]) -> impl Iterator<Item = &Header> {
    objects.iter().filter_map(Value::header)
}

fn is_debugging(flag: i32) -> bool {
    COLLECTOR.debug.get() & flag != 0
}

fn report(t: &Thread, line: std::fmt::Arguments) {
    let Some(stderr) = t.interpreter().sys_attribute(intern!("stderr")) else { return };
    if call_method!(t, &stderr, "write", format!("gc: {line}\n")).is_err() {
        t.clear_exception();
    }
}

fn report_start(t: &Thread, generation: usize) {
    let mut sizes = [0; super::GENERATIONS];
    HEAP.for_each_collected(|object| sizes[generation_of(object)] += usize::from(marks::is_ordinary(object)));
    let [young, promoted, old] = sizes;
    report(t, format_args!("collecting generation {generation}..."));
    report(t, format_args!("objects in each generation: {young} {promoted} {old}"));
    report(t, format_args!("objects in permanent generation: {}", super::frozen_count()));
}

pub fn run(t: &Thread, generation: usize) -> Outcome {
    let started = is_debugging(debug::STATS).then(|| {
        report_start(t, generation);
        Instant::now()
    });
    let candidates = gather(generation);
    let examined = candidates.len();
    let mut garbage = candidates.into_unreachable(0);
    if is_debugging(debug::COLLECTABLE) {
        garbage
            .iter()
            .for_each(|object| report(t, format_args!("collectable <{} {:#x}>", object.type_name(), object.word())));
    }
    let callbacks = kill_weak_references(&garbage);
    if !callbacks.is_empty() || garbage.iter().any(|object| object.class().slots().finalize.get().is_some()) {
        weakref::run_callbacks(t, callbacks);
        headers(&garbage).for_each(|object| heap::finalize(t, object));
        garbage = still_unreachable(garbage);
        // References that the finalisers made must not lead to severed objects, and it is too late for callbacks.
        drop(kill_weak_references(&garbage));
    }
    let collected = garbage.len();
    dispose(garbage);
    if let Some(elapsed) = started.map(|started| started.elapsed().as_secs_f64()) {
        report(t, format_args!("done, {collected} unreachable, 0 uncollectable, {elapsed:.4}s elapsed"));
    }
    Outcome { survivors: examined - collected, collected }
}

fn gather(generation: usize) -> Candidates {
    let mut candidates = Candidates::default();
    let consider = |object: &Header| {
        // What C has seen has no flags and must be given none, so it passes for young while its page is in the nursery.
        let is_exposed = object.bits().get() == 0;
        if (generation != 0 || is_exposed || generation_of(object) == 0) && marks::is_ordinary(object) {
            if generation == 0 && !is_exposed { Standing::Promoted } else { Standing::Old }.assign(object);
            candidates.add(object);
        }
    };
    if generation == 0 {
        HEAP.for_each_in_nursery(consider)
    } else {
        HEAP.for_each_collected(consider)
    }
    HEAP.empty_nursery();
    candidates
}

/// Returns the references whose callbacks are due. One that is garbage itself is killed first and so never is.
fn kill_weak_references(garbage: &[Value]) -> Vec<Ref<WeakRef>> {
    garbage.iter().filter_map(WeakRef::of).for_each(WeakRef::kill);
    let mut due = Vec::new();
    headers(garbage).for_each(|object| weakref::kill_references(object, &mut due));
    due
}

/// Leaves out what the finalisers made reachable again.
fn still_unreachable(garbage: Vec<Value>) -> Vec<Value> {
    let mut candidates = Candidates::default();
    headers(&garbage).for_each(|object| candidates.add(object));
    candidates.into_unreachable(1)
}

fn dispose(garbage: Vec<Value>) {
    if is_debugging(debug::SAVE_ALL) {
        return garbage.into_iter().for_each(|object| COLLECTOR.garbage().push(object));
    }
    // Python must not be shown them now. The mark stays: a cycle that severing fails to break is never looked at again.
    headers(&garbage).for_each(|object| Standing::Ignored.assign(object));
    // SAFETY: only the collector and other garbage refer to these objects.
    headers(&garbage).for_each(|object| unsafe { instance::sever(object) });
}
