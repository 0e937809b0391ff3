//! One compilation: its life from the snapshot to the freeing of its machine code.
//!
//! A unit holds no references to the objects that it takes for constants. Watchpoints invalidate it before any of
//! them can die, and its running activations then take references to what they still need, and exit at their next
//! check.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::{Rc, Weak};
use std::time::Duration;

use taipan_backend::{CodeSpace, Compiled, ExecutableMemory};
use taipan_core::prelude::*;
use taipan_core::watch::Dependent;
use taipan_interp::tier;

use crate::build::{self, Entry, Layout};
use crate::reason::{Reason, Refusal};
use crate::report::Place;
use crate::runtime::States;
use crate::settings::thresholds;
use crate::statistics::{self, Event};
use crate::tier::{Closure, Tier};
use crate::{runtime, worker};

const DETOURS_IN_BATCH: u32 = 128;
/// Building frames costs about as much as compiled code gains on this many instructions.
const SHORTEST_PROFITABLE_RUN: u64 = 60;

/// The bits of `Unit::attention`.
pub mod attention {
    pub const INVALID: u32 = 1;
    pub const FINALIZERS: u32 = 2;
    pub const URGENT: u32 = INVALID | FINALIZERS;
    /// Added for each activation whose frames have been built.
    pub const EXPANDED: u32 = 4;
}

#[repr(C)]
pub struct Unit {
    /// Compiled code's checks test this.
    pub attention: Cell<u32>,
    /// The instruction at which it continues a frame, or `None` if it is called.
    pub pc: Option<u32>,
    /// Known only if something will show it.
    pub place: Option<Box<Place>>,
    /// Units are numbered in the order of their building.
    pub number: u32,
    this: Weak<Self>,
    tier: Weak<Tier>,
    inlined: Vec<Weak<Tier>>,
    /// Those of all the builder's states, until it is known which are used.
    all_layouts: Cell<Vec<Layout>>,
    compiled: OnceCell<Installed>,
    exits_left: Cell<u32>,
    /// An instruction has raised that had not when this was built.
    pub has_new_raise: Cell<bool>,
    /// How often it has had to build frames, though it guessed nothing wrong, in the current batch.
    detours: Cell<u32>,
    /// The instructions that it has run meanwhile, if it counts them.
    progress: Option<Box<Cell<u64>>>,
    _held: Vec<Value>,
}

struct Installed {
    code: ExecutableMemory,
    states: States,
}

static CODE_SPACE: Global<RefCell<CodeSpace>> = Global::new(RefCell::new(CodeSpace::new()));
static NEXT_NUMBER: Global<Cell<u32>> = Global::new(Cell::new(0));
/// Every unit that exists.
static UNITS: Global<RefCell<Vec<Weak<Unit>>>> = Global::new(RefCell::new(Vec::new()));
/// Units that nothing will enter again, and that may still be running.
static RETIRED: Global<RefCell<Vec<Rc<Unit>>>> = Global::new(RefCell::new(Vec::new()));

/// No compiled code reports its events.
#[hook(tier::TRACING_STARTED)]
pub fn invalidate_all() {
    UNITS.take().iter().filter_map(Weak::upgrade).for_each(|unit| unit.invalidate());
}

/// Dropping a unit can drop code objects, and so run Python.
fn free_retired(t: &Thread) {
    let mut retired = RETIRED.take();
    if !retired.is_empty() {
        let mut running = foldhash::HashSet::default();
        runtime::for_each_activation(|activation| _ = running.insert(activation.unit));
        let freed: Vec<_> =
            retired.extract_if(.., |unit| Rc::strong_count(unit) == 1 && !running.contains(&unit.address())).collect();
        RETIRED.borrow_mut().extend(retired);
        runtime::quietly(t, || drop(freed));
    }
}

impl Unit {
    /// Builds the IR and has it compiled. `None` if the code is refused.
    pub fn start(t: &Thread, tier: &Rc<Tier>, entry: Entry, compilations: u32) -> Option<Rc<Self>> {
        free_retired(t);
        let pc = match entry {
            Entry::Call(_) => None,
            Entry::Frame(frame) => Some(tier.executable().index_of(frame.pc.get())),
        };
        let place = statistics::wants_places().then(|| Box::new(Place::new(tier.code(), pc)));
        let progress = tier.exits_by_design().then(Box::default);
        let snapshot = build::build(t, tier, entry, progress.as_deref())
            .inspect_err(|&refusal| statistics::record(Event::Refused(refusal), place.as_deref(), format_args!("")))
            .ok()?;
        let unit = Rc::new_cyclic(|this| Self {
            attention: Cell::new(0),
            pc,
            all_layouts: Cell::new(snapshot.layouts),
            place,
            number: NEXT_NUMBER.replace(Self::next_number().saturating_add(1)),
            inlined: snapshot.assumptions.inlined.iter().map(Rc::downgrade).collect(),
            this: this.clone(),
            tier: Rc::downgrade(tier),
            compiled: OnceCell::new(),
            exits_left: Cell::new(thresholds().exits.saturating_mul(1 << compilations.min(24))),
            has_new_raise: Cell::new(false),
            detours: Cell::new(0),
            progress,
            _held: snapshot.assumptions.held,
        });
        // From here on a change invalidates the unit, whether or not it has been compiled yet.
        snapshot.assumptions.watched.into_iter().for_each(|subject| subject.add_dependent(unit.this.clone()));
        snapshot
            .assumptions
            .callees
            .iter()
            .chain(&snapshot.assumptions.inlined)
            .chain([tier])
            .for_each(|callee| callee.add_dependent(&unit));
        let mut units = UNITS.borrow_mut();
        if units.len() == units.capacity() {
            units.retain(|other| other.strong_count() > 0);
        }
        units.push(unit.this.clone());
        worker::submit(&unit, snapshot.function);
        Some(unit)
    }

    pub fn install(&self, outcome: Result<Compiled, String>, took: Duration) {
        let layouts = self.all_layouts.take();
        let Some(tier) = self.tier.upgrade().filter(|_| self.attention.get() & attention::INVALID == 0) else { return };
        let place = |Compiled { code, exits }| {
            let states = States::new(&exits, &layouts)?;
            // SAFETY: compiled code runs only under the GIL.
            Ok((unsafe { CODE_SPACE.borrow_mut().install(code) }.map_err(|error| error.to_string())?, states))
        };
        match outcome.and_then(place) {
            Ok((code, states)) => {
                statistics::record_code(&code, self.place.as_deref(), took);
                self.compiled.get_or_init(|| Installed { code, states });
                tier.open(self);
            }
            Err(error) => {
                self.record(Event::Refused(Refusal::Backend), format_args!(": {error}"));
                tier.close(self, Closure::ForGood);
            }
        }
    }

    fn record(&self, event: Event, detail: std::fmt::Arguments) {
        // Everything is discarded at the end, which is no news.
        let place = self.place.as_deref().filter(|_| !Thread::current().interpreter().finalizing.get());
        statistics::record(event, place, detail);
    }

    pub fn next_number() -> u32 {
        NEXT_NUMBER.get()
    }

    /// What surprised one instruction is likely to reach others, so all are profiled afresh.
    pub fn observe_again(&self) {
        self.inlined.iter().chain([&self.tier]).filter_map(Weak::upgrade).for_each(|tier| tier.observe_all());
    }

    pub fn address(&self) -> u64 {
        std::ptr::from_ref(self) as u64
    }

    /// Keeps the machine code mapped while its activation is not linked.
    pub fn hold(&self) -> Rc<Self> {
        self.this.upgrade().expect("a unit that runs is alive")
    }

    pub fn is_ready(&self) -> bool {
        self.compiled.get().is_some()
    }

    pub fn states(&self) -> &States {
        &self.compiled.get().expect("a unit that runs is compiled").states
    }

    pub fn entry(&self) -> Option<tier::Entry> {
        // SAFETY: the back end gives every function this signature.
        self.compiled.get().map(|compiled| unsafe { std::mem::transmute::<usize, tier::Entry>(compiled.code.address) })
    }

    /// Counts an exit that another compilation could avoid, and makes way for one after enough of them.
    pub fn count_avoidable_exit(&self, reason: Reason) {
        let left = self.exits_left.replace(self.exits_left.get().saturating_sub(reason.weight()));
        if let Some(tier) = self.tier.upgrade().filter(|_| (1..=reason.weight()).contains(&left)) {
            self.record(Event::Replaced, format_args!(" after {reason:?}"));
            tier.close(self, Closure::UntilHot);
        }
    }

    /// Counts a need for frames that no compilation could avoid. After many the code is compiled again to measure its
    /// progress, and if it makes too little between them it is left to the interpreter. Gives whether to stay in the unit,
    /// since a loop that has been given up would otherwise run on in it.
    pub fn count_detour(&self) -> bool {
        self.detours.update(|count| (count + 1) % DETOURS_IN_BATCH);
        if self.detours.get() != 0 {
            return true;
        }
        let Some(tier) = self.tier.upgrade().filter(|tier| tier.is_entered_by(self)) else { return false };
        match self.progress.as_deref().map(Cell::take) {
            None => {
                tier.note_detours();
                tier.close(self, Closure::UntilHot);
            }
            Some(steps) if steps < SHORTEST_PROFITABLE_RUN * u64::from(DETOURS_IN_BATCH) => {
                self.record(Event::Refused(Refusal::ExitsTooOften), format_args!(""));
                tier.close(self, Closure::ForLong);
            }
            Some(_) => return true,
        }
        false
    }

    pub fn retire(self: Rc<Self>) {
        RETIRED.borrow_mut().push(self);
    }
}

impl Dependent for Unit {
    fn invalidate(&self) {
        if self.attention.get() & attention::INVALID == 0 {
            self.attention.update(|bits| bits | attention::INVALID);
            self.record(Event::Invalidated, format_args!(""));
            runtime::expand_activations_of(self);
            self.tier.upgrade().inspect(|tier| tier.close(self, Closure::UntilHot));
        }
    }
}
