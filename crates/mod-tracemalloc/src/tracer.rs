//! The table of traces, which the heap keeps up to date.
//!
//! The heap reports from inside any allocation or free, so no table is borrowed while an object is made or dropped.

use crate::traceback::{ByPlaces, Traceback};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use taipan_core::heap::{HEAP, Observer};
use taipan_core::{Global, Thread};
use taipan_hashtable::{AddressTable, Table};

#[derive(Clone)]
pub struct Trace {
    pub domain: u32,
    pub size: usize,
    pub traceback: Rc<Traceback>,
}

pub struct Tracer {
    running: Cell<bool>,
    /// Set while the tracer's own allocations are under way.
    busy: Cell<bool>,
    pub frame_limit: Cell<usize>,
    traces: RefCell<AddressTable<Trace>>,
    /// Each traceback maps to itself, and stays until the traces are cleared. So dropping a trace frees no object.
    tracebacks: RefCell<Table<Rc<Traceback>, Rc<Traceback>, ByPlaces>>,
    pub size: Cell<usize>,
    pub peak: Cell<usize>,
}

pub static TRACER: Global<Tracer> = Global::new(Tracer {
    running: Cell::new(false),
    busy: Cell::new(false),
    frame_limit: Cell::new(1),
    traces: RefCell::new(Table::new()),
    tracebacks: RefCell::new(Table::new()),
    size: Cell::new(0),
    peak: Cell::new(0),
});

static OBSERVER: Observer = Observer {
    allocated: |address, size, domain| TRACER.add(address, size, domain),
    freed: |address| TRACER.remove(address),
};

impl Tracer {
    pub fn is_running(&self) -> bool {
        self.running.get()
    }

    pub fn start(&self, frame_limit: usize) {
        if !self.running.replace(true) {
            self.frame_limit.set(frame_limit);
            taipan_interp::tracing::keep_positions_exact(true);
            HEAP.set_observer(Some(&OBSERVER));
        }
    }

    pub fn stop(&self) {
        if self.running.replace(false) {
            HEAP.set_observer(None);
            taipan_interp::tracing::keep_positions_exact(false);
            self.clear();
        }
    }

    pub fn clear(&self) {
        self.size.set(0);
        self.peak.set(0);
        drop((self.traces.take(), self.tracebacks.take()));
    }

    /// Runs `work`, which must run no Python, without tracing what it allocates.
    pub fn unobserved<R>(&self, work: impl FnOnce() -> R) -> R {
        let was_busy = self.busy.replace(true);
        let result = work();
        self.busy.set(was_busy);
        result
    }

    fn add(&self, address: usize, size: usize, domain: u32) {
        if self.busy.get() {
            return;
        }
        let captured = Rc::new(self.unobserved(|| Traceback::capture(Thread::current(), self.frame_limit.get())));
        let traceback = self.tracebacks.borrow_mut().get_or_set(captured.clone(), || captured.clone()).clone();
        let replaced = self.traces.borrow_mut().set(address, Trace { domain, size, traceback });
        self.size.update(|total| total + size - replaced.map_or(0, |trace| trace.size));
        self.peak.update(|peak| peak.max(self.size.get()));
    }

    fn remove(&self, address: usize) {
        let removed = self.traces.borrow_mut().steal(&address);
        self.size.update(|total| total - removed.map_or(0, |trace| trace.size));
    }

    pub fn trace_at(&self, address: usize) -> Option<Trace> {
        self.traces.borrow().get(&address).cloned()
    }

    pub fn traces(&self) -> Vec<Trace> {
        self.traces.borrow().iter().map(|(_, trace)| trace.clone()).collect()
    }

    pub fn footprint(&self) -> usize {
        let tracebacks = self.tracebacks.borrow();
        self.traces.borrow().footprint()
            + tracebacks.footprint()
            + tracebacks.iter().map(|(it, _)| it.footprint()).sum::<usize>()
    }
}
