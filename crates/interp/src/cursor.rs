//! A position in a running frame, and access to its registers.
//!
//! This is where the interpreter trusts lowering: registers are in range, and an operand that is not optional has a
//! value. A cursor is two words, passed by value, so that the loop keeps it in machine registers.

use crate::Executable;
use crate::instruction::{Input, Instruction, Kind, STORES, TAKES_A, TAKES_B, TAKES_C};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use taipan_core::frame::{Frame, Register};
use taipan_core::{Borrowed, Value};

/// How many operands can be lent without allocating.
pub const FEW: usize = 16;

#[derive(Clone, Copy)]
pub struct Cursor<'f> {
    pub instruction: &'f Instruction,
    pub frame: &'f Frame,
}

/// What the loop does next.
pub enum Step<'f> {
    Next,
    /// To the instruction's own target.
    Jump,
    /// A fast path declined, with nothing changed.
    Generic,
    /// A cache did not apply, and nothing changed.
    Miss,
    /// Goes on elsewhere, perhaps in another frame.
    Continue(Cursor<'f>),
    /// The current instruction raised.
    Raise,
}

/// Where to go on, or `None` if the instruction raised. Code that is not inlined into the loop returns this, because it
/// fits two machine registers, whereas one `Step` in memory would put them all there.
pub type Onward<'f> = Option<Cursor<'f>>;

impl<'f> From<Onward<'f>> for Step<'f> {
    #[inline(always)]
    fn from(onward: Onward<'f>) -> Self {
        onward.map_or(Step::Raise, Step::Continue)
    }
}

impl<'f> Cursor<'f> {
    /// # Safety
    /// The frame must not finish or move while the cursor, or anything borrowed from it, is used.
    #[inline(always)]
    pub unsafe fn at(frame: NonNull<Frame>) -> Self {
        // SAFETY: the caller's promise; a frame's `pc` is an instruction of its code.
        unsafe { Self { instruction: &*frame.as_ref().pc.get().cast(), frame: frame.as_ref() } }
    }

    #[inline(always)]
    pub fn pc(self) -> *const () {
        std::ptr::from_ref(self.instruction).cast()
    }

    #[inline(always)]
    pub fn executable(self) -> &'f Executable {
        Executable::running_in(self.frame)
    }

    /// The instruction's kind, as inline caches see and change it.
    #[inline]
    pub(crate) fn form(self) -> &'f Cell<Kind> {
        match self.instruction.kind.get() {
            Kind::Traced => self.executable().form(self.executable().index_of(self.pc())),
            _ => &self.instruction.kind,
        }
    }

    #[inline(always)]
    fn moved_by(self, bytes: isize) -> Self {
        // SAFETY: lowering checked that control stays inside the code.
        Self { instruction: unsafe { &*std::ptr::from_ref(self.instruction).byte_offset(bytes) }, ..self }
    }

    #[inline(always)]
    pub fn next(self) -> Self {
        self.moved_by(size_of::<Instruction>() as isize)
    }

    #[inline(always)]
    pub fn target(self) -> Self {
        self.moved_by(self.instruction.extra.get() as i32 as isize)
    }

    #[inline]
    pub fn at_index(self, index: u32) -> Self {
        self.moved_by(self.executable().pc_at(index).addr().wrapping_sub(self.pc().addr()) as isize)
    }

    #[inline(always)]
    pub fn has(self, flag: u8) -> bool {
        self.instruction.flags & flag != 0
    }

    #[inline(always)]
    pub fn register(self, index: u16) -> &'f Register {
        debug_assert!(u32::from(index) < self.frame.register_count);
        // SAFETY: lowering sized the frame for every register that it names.
        unsafe { &*self.frame.registers.as_ptr().add(index.into()) }
    }

    /// Releases what the register held.
    #[inline(always)]
    pub fn write(self, index: u16, contents: Option<Value>) {
        self.register(index).store(contents);
    }

    /// An operand's word, which is zero if it is absent.
    #[inline(always)]
    pub fn word(self, input: Input) -> u64 {
        // SAFETY: a register is one word, and only that is read.
        input.constant | unsafe { std::ptr::from_ref(self.register(input.register)).cast::<u64>().read() }
    }

    /// The value stays alive until the instruction releases it: `f_locals` keeps whatever it overwrites.
    #[inline(always)]
    pub fn borrow(self, input: Input) -> Borrowed<'f> {
        debug_assert!(self.word(input) != 0);
        // SAFETY: see above, and the module's note.
        unsafe { Borrowed::from_word(self.word(input)) }
    }

    #[inline(always)]
    pub fn borrow_optional(self, input: Input) -> Option<Borrowed<'f>> {
        (self.word(input) != 0).then(|| self.borrow(input))
    }

    /// Moves the operand out of its register if it is taken, and copies it if not.
    #[inline(always)]
    pub fn own(self, input: Input) -> Value {
        let value = self.borrow(input);
        if !input.taken {
            return value.to_value();
        }
        std::mem::forget(self.register(input.register).take());
        // SAFETY: the register's reference was forgotten, and moves to the result.
        unsafe { Value::from_word(value.word()) }
    }

    #[inline(always)]
    pub fn release(self, input: Input) {
        if input.taken {
            self.write(input.register, None);
        }
    }

    #[inline(always)]
    pub fn a(self) -> Input {
        Input { constant: self.instruction.constant_a.get(), register: self.instruction.a, taken: self.has(TAKES_A) }
    }

    #[inline(always)]
    pub fn b(self) -> Input {
        Input { constant: self.instruction.constant_b.get(), register: self.instruction.b, taken: self.has(TAKES_B) }
    }

    #[inline(always)]
    pub fn c(self) -> Input {
        Input {
            constant: self.instruction.cache.get(),
            register: self.instruction.extra.get() as u16,
            taken: self.has(TAKES_C),
        }
    }

    /// The object whose attribute the instruction loads or stores.
    #[inline(always)]
    pub fn object(self) -> Input {
        if self.has(STORES) { Input { constant: 0, ..self.a() } } else { self.a() }
    }

    /// Lends the operands to `work` as one slice.
    #[inline(always)]
    pub fn lend<R>(self, inputs: &[Input], work: impl FnOnce(&[Value]) -> R) -> R {
        let (mut few, many): (_, Vec<_>);
        let words = if inputs.len() <= FEW {
            few = [MaybeUninit::uninit(); FEW];
            self.lend_few(inputs, &mut few)
        } else {
            many = inputs.iter().map(|&input| self.borrow(input)).collect();
            Borrowed::as_values(&many)
        };
        work(words)
    }

    /// The first `FEW` operands, copied into `room`.
    #[inline(always)]
    pub fn lend_few<'r>(self, inputs: &[Input], room: &'r mut [MaybeUninit<Borrowed<'f>>; FEW]) -> &'r [Value] {
        let room = &mut room[..inputs.len().min(FEW)];
        for (slot, &input) in room.iter_mut().zip(inputs) {
            // SAFETY: the slot is there to be written. Volatile keeps so short a loop from being unrolled.
            unsafe { slot.as_mut_ptr().write_volatile(self.borrow(input)) };
        }
        // SAFETY: every slot has just been written.
        Borrowed::as_values(unsafe { room.assume_init_ref() })
    }

    #[inline(always)]
    pub fn release_all(self, inputs: &[Input]) {
        for &input in inputs.iter().rev() {
            self.release(input);
        }
    }

    /// The operands of an instruction that has a list of them.
    #[inline(always)]
    pub fn inputs(self) -> &'f [Input] {
        // SAFETY: packing pointed these two fields at a run of the executable's inputs.
        unsafe {
            std::slice::from_raw_parts(
                self.instruction.cache.get() as *const Input,
                self.instruction.extra.get() as usize,
            )
        }
    }

    /// Writes the instruction's result.
    #[inline(always)]
    pub fn give(self, result: Value) -> Step<'f> {
        self.write(self.instruction.dst, Some(result));
        Step::Next
    }

    /// As `give`, for an instruction that may discard its result. Returns the next one.
    #[inline(always)]
    pub fn deliver(self, result: Value) -> Self {
        if self.instruction.dst != taipan_regcode::Register::DISCARD.0 {
            self.give(result);
        }
        self.next()
    }
}
