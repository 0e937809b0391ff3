//! Frames: a fixed head followed by registers, the code's variables first and then its temporaries.
//!
//! A frame lives on its thread's frame stack, inside a generator, or, once it has finished, with its frame object.
//! Every register is either empty or owns a reference, so a frame can be traced or cleared at any instruction.

mod stack;

pub use stack::FrameStack;

use crate::list::block;
use crate::prelude::*;
use crate::{CellObject, Code, Function, tier};
use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::ptr::NonNull;
use taipan_bytecode::{CodeFlags, LocalKind};
use taipan_layout::frame as layout;

pub type Register = Field<Option<Value>>;

impl Register {
    /// `set`, with the commonest old contents, an immediate, told from the rest by one test.
    #[inline(always)]
    pub fn store(&self, contents: Option<Value>) {
        release(self.replace(contents));
    }
}

#[inline(always)]
fn release(contents: Option<Value>) {
    let word = contents.map_or(0, Value::into_word);
    if word & taipan_layout::tag::MASK == 0 {
        // SAFETY: an empty statement, which keeps the compiler from merging the two tests into a longer sequence.
        unsafe { std::arch::asm!("", options(nomem, nostack, preserves_flags)) };
        if let Some(object) = NonNull::new(word as *mut Header) {
            // SAFETY: the reference was given up above.
            unsafe { Header::release(object) }
        }
    }
}

/// What goes on when a frame returns.
#[derive(Clone, Copy, PartialEq, Debug)]
#[repr(u8)]
pub enum Caller {
    /// The interpreter returns to the native code that entered it.
    Native,
    /// The previous frame takes the result.
    Frame,
    /// The previous frame takes the instance that this `__init__` was called for.
    Constructor,
}

/// Null, a frame, or with the low bit set an activation of compiled code, which has frames only on demand.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub struct FrameLink(pub usize);

impl FrameLink {
    #[inline(always)]
    pub fn to(frame: &Frame) -> Self {
        Self(std::ptr::from_ref(frame) as usize)
    }

    /// # Safety
    /// What the link points to must stay linked for `'a`.
    #[inline]
    pub unsafe fn resolve<'a>(self) -> Option<&'a Frame> {
        let frame = if self.0 & 1 == 0 { self.0 as *const Frame } else { tier::EXPAND_ACTIVATION.get()(self) };
        // SAFETY: the caller's promise.
        unsafe { frame.as_ref() }
    }
}

#[repr(C)]
pub struct Frame {
    pub function: Ref<Function>,
    pub code: Ref<Code>,
    pub previous: Cell<FrameLink>,
    /// The instruction that is running, or that a suspended frame stopped at.
    pub pc: Cell<*const ()>,
    pub object: Field<Option<Ref<FrameObject>>>,
    /// The locals of a module or class body, or of `exec`.
    pub namespace: Field<Option<Value>>,
    pub register_count: u32,
    pub caller: Cell<Caller>,
    /// Whether this is the frame inside a `Generator`.
    pub in_generator: Cell<bool>,
    /// Set when something other than the frame's own code changes it, as `f_locals` does.
    pub written: Cell<bool>,
    pub registers: [Register; 0],
}

const _: () = {
    assert!(offset_of!(Frame, code) == layout::CODE && offset_of!(Frame, previous) == layout::PREVIOUS);
    assert!(offset_of!(Frame, pc) == layout::PC && offset_of!(Frame, object) == layout::OBJECT);
    assert!(offset_of!(Frame, namespace) == layout::NAMESPACE && offset_of!(Frame, caller) == layout::CALLER);
    assert!(offset_of!(Frame, register_count) == layout::REGISTER_COUNT && size_of::<Frame>() == layout::REGISTERS);
};

impl Frame {
    /// The head of a frame. It is valid once it lies in front of `register_count` initialised registers.
    #[inline(always)]
    pub fn head(function: Ref<Function>, code: Ref<Code>, pc: *const (), register_count: u32) -> Self {
        Self {
            function,
            code,
            previous: Cell::default(),
            pc: Cell::new(pc),
            object: Field::empty(),
            namespace: Field::empty(),
            register_count,
            caller: Cell::new(Caller::Native),
            in_generator: Cell::new(false),
            written: Cell::new(false),
            registers: [],
        }
    }

    #[inline(always)]
    pub const fn size_with(register_count: u32) -> usize {
        size_of::<Self>() + register_count as usize * size_of::<Register>()
    }

    #[inline(always)]
    pub fn registers(&self) -> &[Register] {
        // SAFETY: a frame is always followed by its registers.
        unsafe { std::slice::from_raw_parts(self.registers.as_ptr(), self.register_count as usize) }
    }

    #[inline(always)]
    pub fn globals(&self) -> &Dict {
        &self.function.globals
    }

    #[inline(always)]
    pub fn builtins(&self) -> &Value {
        &self.function.builtins
    }

    /// The caller's frame.
    pub fn back(&self) -> Option<&Frame> {
        // SAFETY: a frame's callers outlast its own linking.
        unsafe { self.previous.get().resolve() }
    }

    /// `f_lasti`.
    pub fn offset(&self) -> usize {
        if self.pc.get().is_null() {
            return 0;
        }
        let announced = self.object.get().and_then(|object| object.announced_offset.get());
        let executable = self.code.executable.get().expect("code that has a frame was lowered");
        announced.map_or_else(|| executable.bytecode_offset(self.pc.get()), |offset| offset as usize)
    }

    pub fn line(&self) -> Option<i32> {
        let assigned = self.object.get().and_then(|object| object.assigned_line());
        assigned.or_else(|| self.code.line_at(self.offset()))
    }

    /// The cell that holds a variable, if it has one.
    pub fn cell(&self, slot: usize) -> Option<Ref<CellObject>> {
        let captured = self.code.local_kind(slot).intersects(LocalKind::CELL | LocalKind::FREE);
        self.registers()[slot].get().filter(|_| captured)?.into_ref().ok()
    }

    /// The value of one of `code.local_names`, through its cell if it has one.
    pub fn variable(&self, slot: usize) -> Option<Value> {
        self.cell(slot).map_or_else(|| self.registers()[slot].get(), |cell| cell.contents.get())
    }

    /// Whether the variables that count are in registers: in a function, or in a comprehension that was inlined.
    pub fn has_fast_locals(&self) -> bool {
        let is_live_and_hidden =
            |slot| self.code.local_kind(slot).contains(LocalKind::HIDDEN) && self.variable(slot).is_some();
        self.code.flags.contains(CodeFlags::OPTIMIZED) || (0..self.code.slot_count as usize).any(is_live_and_hidden)
    }

    /// What `locals()` returns: the namespace itself, or a snapshot of a function's variables.
    pub fn locals(&self, t: &Thread) -> PyResult {
        let namespace = self.namespace.get();
        if !self.has_fast_locals() {
            let namespace = namespace.unwrap_or_else(|| Dict::new().into());
            self.namespace.set(Some(namespace.clone()));
            return Ok(namespace);
        }
        let snapshot = Dict::new();
        if let Some(namespace) = namespace.filter(|_| !self.code.flags.contains(CodeFlags::OPTIMIZED)) {
            snapshot.update(t, &namespace)?;
        }
        for slot in 0..self.code.slot_count as usize {
            if let Some(value) = self.variable(slot) {
                snapshot.set_str(self.code.local_name(slot), value);
            }
        }
        if let Some(extra) = self.object.get().and_then(|object| object.extra_locals.get()) {
            snapshot.update(t, &extra.as_value())?;
        }
        Ok(snapshot.into())
    }

    /// The frame object, which is made on first use.
    #[inline]
    pub fn to_object(&self) -> Ref<FrameObject> {
        self.object.get().unwrap_or_else(|| self.make_object())
    }

    fn make_object(&self) -> Ref<FrameObject> {
        let object = FrameObject {
            header: Header::new(),
            back: Field::empty(),
            frame: Cell::new(NonNull::from(self)),
            trace: Field::empty(),
            c_line: Cell::new(0),
            traces_lines: Cell::new(true),
            traces_opcodes: Cell::new(false),
            owns_frame: Cell::new(false),
            extra_locals: Field::empty(),
            overwritten: RefCell::default(),
            trace_position: Cell::default(),
            announced_offset: Cell::new(None),
            traced_call: Field::empty(),
        };
        let object = object.allocate();
        self.object.set(Some(object.clone()));
        object
    }

    /// Releases what an unlinked frame holds, or moves it into the frame object if something still refers to that.
    ///
    /// # Safety
    /// The frame is not used again. Its `previous` must be null or still linked.
    #[inline(always)]
    pub unsafe fn finish(frame: NonNull<Self>) {
        // SAFETY: the caller's promise.
        unsafe { Self::finish_with_live(frame, frame.as_ref().register_count) }
    }

    /// # Safety
    /// As for `finish`. Only the first `live` registers may hold counted references.
    #[inline(always)]
    pub unsafe fn finish_with_live(frame: NonNull<Self>, live: u32) {
        // SAFETY: the caller hands the frame over.
        unsafe {
            if frame.as_ref().object.is_set() && Self::move_into_object(frame, live) {
                return;
            }
            // Finalisers show that CPython goes from the last variable to the first.
            for register in frame.as_ref().registers().get_unchecked(..live as usize).iter().rev() {
                release(std::ptr::read(register.peek()));
            }
            // Field by field, because the compiler would not inline the whole frame's drop. There is no object by now.
            release(std::ptr::read(frame.as_ref().namespace.peek()));
            Header::release(std::ptr::read(&frame.as_ref().function).into_raw().cast());
            Header::release(std::ptr::read(&frame.as_ref().code).into_raw().cast());
        }
    }

    /// The copy has only the `live` registers, since it will never run.
    #[inline(never)]
    unsafe fn move_into_object(frame: NonNull<Self>, live: u32) -> bool {
        // SAFETY: the caller hands the frame over, and the copy takes its place.
        unsafe {
            let old = frame.as_ref();
            let Some(object) = old.object.take().filter(|object| object.header.refcount() > 1) else { return false };
            let copy = block::allocate(Self::size_with(live)).unwrap_or_else(|| crate::heap::out_of_memory());
            object.back.set(old.back().map(Self::to_object));
            old.previous.take();
            old.in_generator.set(false);
            copy.copy_from_nonoverlapping(frame.cast(), Self::size_with(live));
            copy.cast::<Self>().as_mut().register_count = live;
            object.frame.set(copy.cast());
            object.owns_frame.set(true);
            true
        }
    }
}

impl Trace for Frame {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        self.function.trace(visit);
        self.object.trace(visit);
        self.namespace.trace(visit);
        self.registers().trace(visit);
    }

    fn sever(&mut self) {
        self.namespace.set(None);
        self.registers().iter().rev().for_each(|register| register.set(None));
    }
}

/// A Python frame.
#[class("frame", manual_trace)]
pub struct FrameObject {
    header: Header,
    /// Set only once the frame has finished.
    back: Field<Option<Ref<FrameObject>>>,
    frame: Cell<NonNull<Frame>>,
    pub trace: Field<Option<Value>>,
    c_line: Cell<i32>,
    pub traces_lines: Cell<bool>,
    pub traces_opcodes: Cell<bool>,
    owns_frame: Cell<bool>,
    /// What was stored through `f_locals` under names that the code does not have.
    pub extra_locals: Field<Option<Ref<Dict>>>,
    /// The values that `set_variable` replaced, which a running instruction may still have borrowed.
    overwritten: RefCell<Vec<Value>>,
    pub trace_position: Cell<TracePosition>,
    /// While an event is announced, the offset that it is at, which may lie between two register instructions.
    pub announced_offset: Cell<Option<u32>>,
    /// The callee and first argument of a native call whose end is yet to be announced.
    pub traced_call: Field<Option<Ref<Tuple>>>,
}

/// How far tracing has followed a frame. Sites are indices of bytecode instructions.
#[derive(Clone, Copy, Default)]
pub struct TracePosition {
    /// It is known only while the listeners, and the marks on the code's instructions, are those that it was noted under.
    pub epoch: u32,
    pub marking: u32,
    /// The last register instruction that was announced, and its site.
    pub op: u32,
    pub site: u32,
    pub has_branched: bool,
    /// Set when unwinding or a jump moves the frame.
    pub next_site: Option<u32>,
    pub is_fresh_from_jump: bool,
}

impl FrameObject {
    /// A frame that has not run and never will, as C makes for its tracebacks.
    pub fn inert(function: Ref<Function>, namespace: Option<Value>) -> Ref<Self> {
        let (code, word) = (function.code(), size_of::<Register>());
        let count = code.slot_count;
        let mut room = vec![0u64; Frame::size_with(count) / word];
        let frame = NonNull::from(&mut room[..]).cast::<Frame>();
        // SAFETY: the room holds a head and empty registers. Finishing moves the frame into its object.
        unsafe {
            frame.write(Frame::head(function, code, std::ptr::null(), count));
            frame.as_ref().namespace.set(namespace);
            let object = frame.as_ref().to_object();
            Frame::finish(frame);
            object
        }
    }

    /// The line that C has written into the frame.
    pub fn assigned_line(&self) -> Option<i32> {
        Some(self.c_line.get()).filter(|&line| line > 0)
    }

    /// The borrow must end before Python code runs: a frame moves when it finishes.
    pub fn frame(&self) -> &Frame {
        // SAFETY: a frame that moves or finishes updates its object.
        unsafe { self.frame.get().as_ref() }
    }

    /// # Safety
    /// `frame` must be where this object's frame has moved to.
    pub unsafe fn follow(&self, frame: &Frame) {
        self.frame.set(NonNull::from(frame));
    }

    pub fn has_finished(&self) -> bool {
        self.owns_frame.get()
    }

    pub fn back(&self) -> Option<Ref<Self>> {
        self.back.get().or_else(|| self.frame().back().map(Frame::to_object))
    }

    /// Assigns a variable from outside the frame's own code.
    pub fn set_variable(&self, slot: usize, value: Value) {
        let frame = self.frame();
        frame.written.set(true);
        match frame.cell(slot) {
            Some(cell) => drop(cell.assign(Some(value))),
            None => self.overwritten.borrow_mut().extend(frame.registers()[slot].replace(Some(value))),
        }
    }

    /// Releases all that a finished frame holds but its caller.
    pub fn clear(&self) {
        if self.has_finished() {
            self.trace.set(None);
            self.extra_locals.set(None);
            drop(self.overwritten.take());
            self.frame().registers().iter().rev().for_each(|register| register.set(None));
        }
    }
}

impl Trace for FrameObject {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        self.back.trace(visit);
        self.trace.trace(visit);
        self.extra_locals.trace(visit);
        self.overwritten.trace(visit);
        self.traced_call.trace(visit);
        if self.has_finished() {
            self.frame().trace(visit);
        }
    }

    fn sever(&mut self) {
        self.back.sever();
        self.trace.sever();
        self.extra_locals.sever();
        self.overwritten.sever();
        if self.has_finished() {
            // SAFETY: a finished frame is this object's alone.
            unsafe { self.frame.get().as_mut() }.sever();
        }
    }
}

impl Drop for FrameObject {
    fn drop(&mut self) {
        if self.has_finished() {
            // SAFETY: `move_into_object` put the frame in a block of its own.
            unsafe {
                Frame::finish(self.frame.get());
                block::free(self.frame.get().cast());
            }
        }
    }
}
