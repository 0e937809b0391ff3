//! The JIT's state for one code object, and the decisions of when to profile, compile and enter it.
//!
//! Code has one door for calls, and one for each loop header or resumption point at which a frame has been found hot.
//! All share the interpreter's one countdown, so whichever door it runs out at is the one that gains heat.

use std::cell::{self, Cell, RefCell};
use std::ptr::NonNull;
use std::rc::{Rc, Weak};

use taipan_bytecode::CodeFlags;
use taipan_core::frame::Frame;
use taipan_core::prelude::*;
use taipan_core::watch::Dependent;
use taipan_core::{Code, Function};
use taipan_interp::Executable;
use taipan_interp::tier::{self, HOT_CALL, HOT_FRAME, OBSERVE};
use taipan_regcode::{Handler, Op, Operand, Program};

use crate::build::Entry;
use crate::profile::{self, Seen, Site, Watched};
use crate::reason::Reason;
use crate::settings::{Mode, mode, thresholds};
use crate::unit::Unit;
use crate::{operands, worker};

/// How often the interpreter asks again while a compilation is under way.
const WHILE_COMPILING: u32 = 200;
/// How often it asks when there is nothing to expect.
const WHEN_SETTLED: u32 = 20_000;
/// Longer code waits no longer to be compiled.
const LARGEST_COUNTED: usize = 600;
const SAMPLES_AT_A_GLANCE: u8 = 3;
const LONG_CLOSURE_DOUBLINGS: u32 = 6;
/// Code that has left this often by raising, or for want of support, is not worth inlining.
const MOST_EXITS_BY_DESIGN: u32 = 12;

/// For how long a door stays shut.
#[derive(Clone, Copy, PartialEq)]
pub enum Closure {
    UntilHot,
    /// Until the program may have moved on to another phase.
    ForLong,
    ForGood,
}

#[derive(Default)]
struct Door {
    /// The instruction at which a frame is continued, or `None` for calls.
    pc: Option<u32>,
    heat: u32,
    compilations: u32,
    is_refused: bool,
    /// Compiled, or being compiled.
    unit: Option<Rc<Unit>>,
}

pub struct Tier {
    /// The code object, which owns this.
    code: NonNull<Code>,
    sites: RefCell<Box<[Site]>>,
    /// The globals and built-ins that the code was first seen with.
    namespaces: RefCell<Option<[Watched<Dict>; 2]>>,
    doors: RefCell<Vec<Door>>,
    /// What the countdown was last set to.
    period: Cell<u32>,
    /// The units of other code that rely on this.
    dependents: RefCell<Vec<Weak<Unit>>>,
    /// How many compilations have exited because a number did not fit an immediate.
    tag_failures: Cell<u8>,
    exits_by_design: Cell<u32>,
}

/// Those beyond the 64th are left out, and `build` refuses a function that has any.
fn rebound_parameters(code: &Code, program: &Program) -> u64 {
    let written = program.ops.iter().flat_map(|&op| operands::outputs(op, program));
    let parameters = written.filter(|register| register.index() < code.parameter_count());
    parameters.fold(0, |set, register| set | 1u64.unbounded_shl(register.0.into()))
}

impl Tier {
    pub fn existing(code: &Code) -> Option<&Rc<Self>> {
        Executable::if_lowered(code)?.tier.get()?.downcast_ref()
    }

    /// Starts to profile the code, if that has not begun.
    fn of(code: &Code, executable: &Executable, function: &Function) -> Rc<Self> {
        if let Some(tier) = Self::existing(code) {
            return tier.clone();
        }
        let tier = Rc::new(Self {
            code: code.into(),
            sites: RefCell::new(executable.program.ops.iter().map(|_| Site::default()).collect()),
            namespaces: RefCell::new(
                function
                    .builtins
                    .downcast::<Dict>()
                    .map(|builtins| [Watched::dict(&function.globals), Watched::dict(builtins)]),
            ),
            doors: RefCell::default(),
            period: Cell::new(0),
            dependents: RefCell::default(),
            tag_failures: Cell::new(0),
            exits_by_design: Cell::new(0),
        });
        if tier.can_be_called() {
            executable.taken_parameters.set(rebound_parameters(code, &executable.program));
        }
        executable.tier.get_or_init(|| Box::new(tier.clone()));
        tier.observe_all();
        tier.count_down_from(thresholds().period);
        tier
    }

    pub fn of_function(function: &Function) -> Option<Rc<Self>> {
        let code = function.code();
        Some(Self::of(&code, Executable::if_lowered(&code)?, function))
    }

    pub fn code(&self) -> &Code {
        // SAFETY: the code owns this, and whoever else holds it holds the code too.
        unsafe { self.code.as_ref() }
    }

    pub fn executable(&self) -> &Executable {
        Executable::if_lowered(self.code()).expect("the executable owns this")
    }

    pub fn program(&self) -> &Program {
        &self.executable().program
    }

    pub fn site(&self, pc: u32) -> cell::Ref<'_, Site> {
        cell::Ref::map(self.sites.borrow(), |sites| &sites[pc as usize])
    }

    fn site_mut(&self, pc: u32) -> cell::RefMut<'_, Site> {
        cell::RefMut::map(self.sites.borrow_mut(), |sites| &mut sites[pc as usize])
    }

    /// The instructions that have been seen to run.
    pub fn reached(&self) -> impl Iterator<Item = (u32, Op)> {
        (0..).zip(self.program().ops.iter().copied()).filter(|&(pc, _)| self.site(pc).samples > 0)
    }

    /// The `except` clauses, and `finally` ones, that have been seen to run.
    pub fn handlers_reached(&self) -> impl Iterator<Item = &Handler> {
        self.program().handlers.iter().filter(|handler| !handler.saves_origin && self.site(handler.target).samples > 0)
    }

    pub fn namespaces(&self) -> Option<[Ref<Dict>; 2]> {
        let plain = |watched: &Watched<Dict>| {
            watched.get().filter(|dict| dict.as_value().is_exactly::<Dict>() && dict.has_only_string_keys())
        };
        self.namespaces.borrow().as_ref().and_then(|[globals, builtins]| Some([plain(globals)?, plain(builtins)?]))
    }

    pub fn is_compiled(&self) -> bool {
        self.doors.borrow().iter().any(|door| door.unit.as_ref().is_some_and(|unit| unit.is_ready()))
    }

    pub fn tag_failures(&self) -> u8 {
        self.tag_failures.get()
    }

    pub fn boxes_numbers(&self) -> bool {
        self.tag_failures() > 0
    }

    pub fn exits_by_design(&self) -> bool {
        self.exits_by_design.get() > MOST_EXITS_BY_DESIGN
    }

    pub fn note_detours(&self) {
        self.exits_by_design.update(|count| count.max(MOST_EXITS_BY_DESIGN + 1));
    }

    pub fn is_entered_by(&self, unit: &Unit) -> bool {
        self.with_door(unit.pc, |door| door.unit.as_deref().is_some_and(|current| std::ptr::eq(current, unit)))
    }

    pub fn add_dependent(&self, unit: &Rc<Unit>) {
        let mut dependents = self.dependents.borrow_mut();
        dependents.retain(|other| other.strong_count() > 0 && other.as_ptr() != Rc::as_ptr(unit));
        dependents.push(Rc::downgrade(unit));
    }

    fn observe_again(&self, pc: u32) {
        self.site_mut(pc).want_samples(self.program().ops[pc as usize]);
        self.executable().observe(pc, true);
    }

    /// Takes a few more samples everywhere, since a program's first are seldom all that it has to show.
    fn glance(&self) {
        for ((site, &op), pc) in self.sites.borrow_mut().iter_mut().zip(&self.program().ops).zip(0..) {
            if site.samples_wanted == 0 && profile::interest(op).0 > 0 {
                site.samples_wanted = SAMPLES_AT_A_GLANCE;
                self.executable().observe(pc, true);
            }
        }
    }

    pub fn observe_all(&self) {
        (0..self.program().ops.len() as u32).for_each(|pc| self.observe_again(pc));
    }

    /// Learns from an exit in this code. `is_first` says that the unit has not taken it before.
    pub fn note_exit(&self, unit: &Unit, pc: u32, reason: Reason, is_first: bool) {
        match reason {
            Reason::Unsupported | Reason::Raise | Reason::Captured => {
                self.exits_by_design.update(|count| count.saturating_add(1))
            }
            Reason::Tag if is_first => self.tag_failures.update(|count| count.saturating_add(1)),
            Reason::Type | Reason::Unreached => self.observe_again(pc),
            _ => {}
        }
        if is_first {
            self.site_mut(pc).note_failure(reason, unit.number);
        }
    }

    fn count_down_from(&self, period: u32) {
        self.period.set(period);
        self.executable().countdown.set(period);
    }

    /// Most code that gets warm never gets hot, so it is profiled late. That must not put off its compilation.
    fn credit_warmth(&self) {
        self.period.set(thresholds().warm);
    }

    fn restart_countdown(&self) {
        let period = |door: &Door| match &door.unit {
            Some(unit) if !unit.is_ready() => WHILE_COMPILING.min(thresholds().period),
            None if !door.is_refused => thresholds().period,
            _ => WHEN_SETTLED,
        };
        self.count_down_from(self.doors.borrow().iter().map(period).min().unwrap_or(thresholds().period));
    }

    fn with_door<R>(&self, pc: Option<u32>, work: impl FnOnce(&mut Door) -> R) -> R {
        let mut doors = self.doors.borrow_mut();
        let position = doors.iter().position(|door| door.pc == pc).unwrap_or_else(|| {
            doors.push(Door { pc, ..Door::default() });
            doors.len() - 1
        });
        work(&mut doors[position])
    }

    /// Whether the code behind a door is hot enough to be likely to repay its compilation.
    fn repays(&self, door: &Door) -> bool {
        let size = || self.reached().take(LARGEST_COUNTED).count() as u32;
        let least = thresholds().hot.saturating_mul(1 << door.compilations.min(31));
        door.heat.checked_sub(least).is_some_and(|spare| spare >= thresholds().per_instruction * size())
    }

    /// Adds the heat of one countdown to a door, and compiles it if that is enough.
    fn heat(self: &Rc<Self>, t: &Thread, pc: Option<u32>, entry: Entry) {
        let due = self.with_door(pc, |door| {
            door.heat = door.heat.saturating_add(self.period.get());
            let is_due = mode() != Mode::Off && door.unit.is_none() && !door.is_refused && self.repays(door);
            if !is_due && door.unit.is_none() && !door.is_refused && door.compilations < LONG_CLOSURE_DOUBLINGS {
                self.glance();
            }
            is_due.then_some(door.compilations)
        });
        // The builder recurses, and its code could not be entered with less stack anyway.
        if let Some(compilations) = due.filter(|_| t.stack_remaining() > tier::STACK_FOR_COMPILED_CODE) {
            // This comes first, so that the compiler's memory does not add to what start-up has yet to give back.
            taipan_core::hooks::END_START_UP.installed().inspect(|end| end());
            let unit = Unit::start(t, self, entry, compilations);
            self.with_door(pc, |door| {
                *door = Door { pc, heat: 0, compilations: compilations + 1, is_refused: unit.is_none(), unit }
            });
        }
        worker::install_finished();
    }

    /// Makes a unit that has been compiled the way in.
    pub fn open(&self, unit: &Unit) {
        self.set_entry(unit.pc, unit.entry());
    }

    fn set_entry(&self, pc: Option<u32>, entry: Option<tier::Entry>) {
        match pc {
            Some(pc) => self.executable().set_frame_entry(pc, entry),
            None => self.executable().compiled.set(entry),
        }
        self.restart_countdown();
    }

    /// Stops new activations of a unit.
    pub fn close(&self, unit: &Unit, closure: Closure) {
        let is_current = |other: &mut Rc<Unit>| std::ptr::eq(&**other, unit);
        let closed = self.with_door(unit.pc, |door| {
            let closed = door.unit.take_if(is_current)?;
            (door.heat, door.is_refused) = (0, closure == Closure::ForGood);
            door.compilations += if closure == Closure::ForLong { LONG_CLOSURE_DOUBLINGS } else { 0 };
            Some(closed)
        });
        if let Some(closed) = closed {
            closed.retire();
            self.set_entry(unit.pc, None);
        }
    }

    /// Invalidates this code's units, and those that inline or call it.
    fn invalidate(&self) {
        let own: Vec<_> = self.doors.borrow().iter().filter_map(|door| door.unit.clone()).collect();
        own.into_iter()
            .chain(self.dependents.take().iter().filter_map(Weak::upgrade))
            .for_each(|unit| unit.invalidate());
    }

    fn can_be_called(&self) -> bool {
        self.code().flags & (CodeFlags::OPTIMIZED | CodeFlags::RESUMABLE) == CodeFlags::OPTIMIZED
    }
}

impl Drop for Tier {
    fn drop(&mut self) {
        self.invalidate();
        self.doors.take().into_iter().filter_map(|door| door.unit).for_each(Unit::retire);
    }
}

#[hook(OBSERVE)]
fn observe(t: &Thread, frame: &Frame, pc: u32) {
    let tier = Tier::existing(&frame.code).expect("only a tier marks instructions");
    let op = tier.program().ops[pc as usize];
    let (count, mut in_detail) = profile::interest(op);
    let mut operands = std::mem::take(&mut tier.site_mut(pc).operands);
    let mut is_news = false;
    if count > 0 {
        let inputs = operands::inputs(op, tier.program());
        if operands.is_empty() {
            operands = vec![Seen::default(); count.min(inputs.len())].into();
        }
        for (position, (seen, input)) in operands.iter_mut().zip(inputs).enumerate() {
            let value = match input {
                Operand::Borrow(register) | Operand::Take(register) => frame.registers()[register.index()].get(),
                // The builder looks at a constant for itself.
                _ => continue,
            };
            if in_detail == Some(position) {
                value.as_ref().inspect(|value| profile::prepare_callee(t, value));
            }
            let is_class_for_super =
                matches!(op, Op::LoadSuper { .. }) && value.as_ref().is_some_and(Value::is_instance::<Type>);
            is_news |= seen.record(value.as_ref(), in_detail == Some(position) || is_class_for_super);
            // A call's first argument is its receiver, or else the next input.
            match (op, position, &value) {
                (Op::Call { .. }, 0, Some(callee)) if profile::looks_into_argument(callee) => in_detail = Some(1),
                (Op::Call { .. }, 1, None) if in_detail == Some(1) => in_detail = Some(2),
                _ => {}
            }
        }
    }
    let mut site = tier.site_mut(pc);
    (site.operands, site.samples, site.samples_wanted) =
        (operands, site.samples.saturating_add(1), site.samples_wanted.saturating_sub(1));
    if is_news {
        site.note_news(Unit::next_number());
    }
    if site.samples_wanted == 0 {
        tier.executable().observe(pc, false);
    }
}

#[hook(HOT_CALL)]
fn hot_call(t: &Thread, function: &Function) {
    let code = function.code();
    let Some(tier) = Tier::existing(&code) else {
        return drop(Tier::of_function(function).inspect(|it| it.credit_warmth()));
    };
    match () {
        _ if tier.site(0).samples == 0 => tier.observe_again(0),
        _ if tier.can_be_called() => tier.heat(t, None, Entry::Call(function)),
        _ => {}
    }
    tier.restart_countdown();
}

#[hook(HOT_FRAME)]
fn hot_frame(t: &Thread, frame: &Frame) -> PyResult<()> {
    let executable = Executable::running_in(frame);
    let Some(tier) = Tier::existing(&frame.code) else {
        Tier::of(&frame.code, executable, &frame.function).credit_warmth();
        return Ok(());
    };
    let pc = executable.index_of(frame.pc.get());
    let is_ordinary = frame.namespace.get().is_none_or(|namespace| namespace.is(&frame.globals().as_value()));
    // A function that is called often needs no way into the middle of its loops.
    let is_called =
        tier.can_be_called() && tier.site(0).samples > 0 && frame.function.code().as_ptr() == frame.code.as_ptr();
    let awaits_call_unit = is_called
        && tier.with_door(None, |door| !door.is_refused && door.unit.as_ref().is_none_or(|unit| !unit.is_ready()));
    match () {
        _ if awaits_call_unit => tier.heat(t, None, Entry::Call(&frame.function)),
        _ if is_ordinary => tier.heat(t, Some(pc), Entry::Frame(frame)),
        _ => {}
    }
    tier.restart_countdown();
    Ok(())
}

#[hook(taipan_core::tier::FUNCTION_WILL_CHANGE)]
fn function_will_change(function: &Function) {
    // Giving a new function its defaults comes here too, and must not cost its siblings their code. Such a function is
    // in one register, and the code that makes it holds its code.
    let is_new =
        function.header().refcount() == 1 && !function.watched.get() && function.code().header().refcount() > 2;
    if !is_new {
        Tier::existing(&function.code()).inspect(|tier| tier.invalidate());
    }
}
