//! The packed instructions that the loop dispatches on, one for each `Op`.
//!
//! An operand is `registers[index] | constant`. For a register the constant is zero, and for a constant the index names
//! the frame's last register, which is always empty. So reading an operand never branches.

pub use crate::kind::Kind;
use std::cell::Cell;
use taipan_bytecode::{BinaryOp, Comparison};
use taipan_core::{Code, Str, Tuple, Value};
use taipan_regcode::{Collection, Op, Operand, Operands, Program, Register, Routine, Test};

/// The instruction must release `a`.
pub const TAKES_A: u8 = 1;
pub const TAKES_B: u8 = 2;
pub const TAKES_C: u8 = 4;
/// A branch is taken when its test is true.
pub const WHEN_TRUE: u8 = 8;
/// The instruction means the frame's namespace, which its cached form must find to be the globals.
pub const BY_NAME: u8 = 16;
/// A generator's result goes to `dst`, as for `Send` but not for `Next`.
pub const WANTS_RESULT: u8 = 32;
/// The instruction stores into `a`, which is a register, so its plan may use `constant_a`.
pub const STORES: u8 = 64;
/// One of the `Send` and the `Yield` of a `yield from` or an `await`, each of which only passes a value to the other.
pub const RELAYS: u8 = 128;

/// The outcomes of comparing two numbers, as the bits of `Instruction::guard` that accept them.
pub const UNORDERED: u32 = 1;
pub const LESS: u32 = 2;
pub const GREATER: u32 = 4;
pub const EQUAL: u32 = 8;

#[repr(C)]
pub struct Instruction {
    pub kind: Cell<Kind>,
    pub flags: u8,
    pub dst: u16,
    pub a: u16,
    pub b: u16,
    /// The distance in bytes of a jump, a count, a third operand's register, or a cached form's offsets.
    pub extra: Cell<u32>,
    /// The version that a cached form is valid for, an operator, a comparison's outcomes, or a routine's argument.
    pub guard: Cell<u32>,
    pub constant_a: Cell<u64>,
    pub constant_b: Cell<u64>,
    /// An address that a cached form needs, the instruction's `Input`s, a comparison, or a third operand's constant.
    pub cache: Cell<u64>,
}

impl Instruction {
    #[inline(always)]
    fn flagged(self, flags: u8) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    #[inline(always)]
    fn guarded(self, guard: u32) -> Self {
        Self { guard: guard.into(), ..self }
    }

    #[inline(always)]
    fn comparing(self, comparison: Comparison, accepted: u32) -> Self {
        Self { cache: Cell::new(comparison as u64), ..self }.guarded(accepted)
    }

    /// For the instruction at `index`.
    #[inline(always)]
    fn jumping(self, index: usize, target: u32) -> Self {
        Self { extra: target.wrapping_sub(index as u32).wrapping_mul(size_of::<Self>() as u32).into(), ..self }
    }

    /// The operator of a `Compare`, or of a branch on one.
    #[inline(always)]
    pub fn comparison(&self) -> taipan_core::Comparison {
        taipan_core::Comparison::ALL[self.cache.get() as usize]
    }

    /// # Safety
    /// The instruction must be a `Routine`.
    #[inline(always)]
    pub unsafe fn routine(&self) -> Routine {
        // SAFETY: packing left one there.
        unsafe { std::mem::transmute(self.constant_b.get() as u8) }
    }

    /// # Safety
    /// The instruction must be a `Build`.
    #[inline(always)]
    pub unsafe fn collection(&self) -> Collection {
        // SAFETY: packing left one there.
        unsafe { std::mem::transmute(self.guard.get() as u8) }
    }

    /// The operator of a `Binary`.
    #[inline(always)]
    pub fn operator(&self) -> BinaryOp {
        BinaryOp::ALL[self.guard.get() as usize]
    }
}

/// An operand from a list.
#[derive(Clone, Copy)]
pub struct Input {
    pub constant: u64,
    pub register: u16,
    pub taken: bool,
}

impl Input {
    /// The code's constants outlive its instructions, so their words are not counted.
    #[inline(always)]
    pub fn new(operand: Operand, code: &Code, empty: u16) -> Self {
        let constant = |value: &Value| Self { constant: value.word(), register: empty, taken: false };
        match operand {
            Operand::Borrow(Register(register)) => Self { constant: 0, register, taken: false },
            Operand::Take(Register(register)) => Self { constant: 0, register, taken: true },
            Operand::Constant(index) => constant(&code.consts().as_slice()[usize::from(index)]),
            Operand::Int(number) => constant(&number.into()),
            Operand::None => constant(&Value::none()),
            Operand::Absent => Self { constant: 0, register: empty, taken: false },
        }
    }
}

impl Kind {
    /// How an instruction starts out.
    pub fn initial(op: Op) -> Self {
        Self::of(op)
    }

    /// Where the instruction is known, as in each arm of `Packer::pack`, this is a constant.
    #[inline(always)]
    fn of(op: Op) -> Self {
        match op {
            Op::Move { source: Operand::Take(_), .. } => Self::Take,
            Op::Move { source: Operand::Absent, .. } => Self::Clear,
            Op::Move { .. } => Self::Copy,
            Op::CheckBound { .. } => Self::CheckBound,
            Op::CopyClosure { .. } => Self::CopyClosure,
            Op::LoadCell { .. } => Self::LoadCell,
            Op::StoreCell { .. } => Self::StoreCell,
            Op::LoadGlobal { .. } | Op::StoreGlobal { .. } | Op::LoadName { .. } | Op::StoreName { .. } => {
                Self::Adaptive
            }
            Op::LoadAttribute { .. } | Op::LoadMethod { .. } | Op::LoadSuper { .. } => Self::Adaptive,
            Op::StoreAttribute { object: Operand::Borrow(_) | Operand::Take(_), .. } => Self::Adaptive,
            Op::Binary { op, .. } => Self::binary(op),
            Op::Negate { .. } => Self::Negate,
            Op::Compare { .. } => Self::Compare,
            Op::GetItem { .. } => Self::GetItem,
            Op::SetItem { .. } => Self::SetItem,
            Op::Build { collection: Collection::Tuple, .. } => Self::BuildTuple,
            Op::Build { collection: Collection::List, .. } => Self::BuildList,
            Op::Append { .. } => Self::Append,
            Op::Unpack { star: None, .. } => Self::Unpack,
            Op::Routine { routine: Routine::GetAwaitable, dst, .. } if dst != Register::DISCARD => Self::Await,
            Op::Routine { routine: Routine::FormatSimple, dst, .. } if dst != Register::DISCARD => Self::Format,
            Op::Routine { .. } => Self::Routine,
            Op::Build { .. } => Self::Build,
            Op::GetIterator { .. } => Self::GetIterator,
            Op::GetSlice { .. } => Self::GetSlice,
            Op::Test { test: Test::Is, .. } => Self::TestIs,
            Op::Test { test: Test::In, .. } => Self::TestIn,
            Op::Test { test: Test::Truth, .. } => Self::TestTruth,
            Op::MakeCell { .. } => Self::MakeCell,
            Op::Jump { .. } => Self::Jump,
            Op::Loop { .. } => Self::Loop,
            Op::Branch { test: Test::Truth, .. } => Self::BranchTruth,
            Op::Branch { test: Test::Compare(_), .. } => Self::BranchCompare,
            Op::Branch { test: Test::Is, .. } => Self::BranchIs,
            Op::Branch { test: Test::In, .. } => Self::BranchIn,
            Op::Branch { test: Test::Catches, .. } => Self::BranchCatches,
            Op::Next { .. } => Self::Next,
            Op::BeginHandling { .. } => Self::BeginHandling,
            Op::EndHandling { .. } => Self::EndHandling,
            Op::Call { names: Operand::Absent, .. } => Self::Call,
            Op::Call { .. } => Self::CallWithNames,
            Op::CallSpread { .. } => Self::CallSpread,
            Op::Return { .. } => Self::Return,
            Op::MakeGenerator => Self::MakeGenerator,
            Op::Yield { .. } => Self::Yield,
            Op::Send { .. } => Self::Send,
            _ => Self::Generic,
        }
    }

    /// How to run an instruction once without changing its form.
    pub fn uncached(op: Op) -> Self {
        Some(Self::initial(op)).filter(|&kind| kind != Self::Adaptive).unwrap_or(Self::Generic)
    }

    fn binary(op: BinaryOp) -> Self {
        match op.plain() {
            BinaryOp::Add => Self::Add,
            BinaryOp::Subtract => Self::Subtract,
            BinaryOp::Multiply => Self::Multiply,
            BinaryOp::TrueDivide => Self::TrueDivide,
            BinaryOp::FloorDivide => Self::FloorDivide,
            BinaryOp::Remainder => Self::Remainder,
            BinaryOp::Power => Self::Power,
            BinaryOp::And => Self::And,
            BinaryOp::Or => Self::Or,
            BinaryOp::Xor => Self::Xor,
            BinaryOp::Lshift => Self::ShiftLeft,
            BinaryOp::Rshift => Self::ShiftRight,
            _ => Self::Generic,
        }
    }
}

/// CPython's `COMPARE_OP` has the same bits.
fn outcomes(comparison: Comparison) -> u32 {
    comparison.pack() & (UNORDERED | LESS | GREATER | EQUAL)
}

/// Whether a call with that many inputs can have these names for its last arguments.
pub fn are_keyword_names(names: &Tuple, input_count: usize) -> bool {
    names.len() + 2 <= input_count && names.as_slice().iter().all(|name| name.downcast::<Str>().is_some())
}

pub struct Packer<'a> {
    pub code: &'a Code,
    pub program: &'a Program,
    pub inputs: &'a [Input],
}

impl Packer<'_> {
    #[inline(always)]
    fn input(&self, operand: Operand) -> Input {
        Input::new(operand, self.code, self.program.register_count as u16)
    }

    #[inline(always)]
    fn with(&self, op: Op, dst: Register, a: Operand, b: Operand) -> Instruction {
        let (a, b) = (self.input(a), self.input(b));
        Instruction {
            kind: Cell::new(Kind::of(op)),
            flags: (u8::from(a.taken) * TAKES_A) | (u8::from(b.taken) * TAKES_B),
            dst: dst.0,
            a: a.register,
            b: b.register,
            extra: Cell::new(0),
            guard: Cell::new(0),
            constant_a: Cell::new(a.constant),
            constant_b: Cell::new(b.constant),
            cache: Cell::new(0),
        }
    }

    /// Writing a result releases what was there, so an operand in `dst` needs no release of its own.
    #[inline(always)]
    fn overwriting(&self, op: Op, dst: Register, a: Operand, b: Operand) -> Instruction {
        let spare = |operand| if operand == Operand::Take(dst) { Operand::Borrow(dst) } else { operand };
        self.with(op, dst, spare(a), spare(b))
    }

    #[inline(always)]
    fn listing(&self, instruction: Instruction, list: Operands) -> Instruction {
        instruction.cache.set(self.inputs[list.range()].as_ptr() as u64);
        instruction.extra.set(list.len.into());
        instruction
    }

    fn with_third(&self, instruction: Instruction, c: Operand) -> Instruction {
        let c = self.input(c);
        instruction.cache.set(c.constant);
        instruction.extra.set(c.register.into());
        instruction.flagged(u8::from(c.taken) * TAKES_C)
    }

    /// Most code is packed once and runs once, so this takes only one unpredictable jump on the kind of instruction.
    #[inline(always)]
    pub fn pack(&self, index: usize) -> Instruction {
        use Operand::{Absent, Borrow};
        const NOWHERE: Register = Register::DISCARD;
        let op = self.program.ops[index];
        match op {
            Op::Move { dst, source } => self.with(op, dst, source, Absent),
            Op::CheckBound { variable } => self.with(op, NOWHERE, Borrow(variable), Absent),
            Op::CopyClosure { count } => {
                self.with(op, Register(self.program.variable_count as u16 - count), Absent, Absent)
            }
            Op::LoadCell { dst, cell } => self.with(op, dst, Borrow(cell), Absent),
            Op::StoreCell { cell, value } => self.with(op, NOWHERE, Borrow(cell), value),
            Op::LoadGlobal { dst, .. } => self.with(op, dst, Absent, Absent),
            Op::LoadName { dst, .. } => self.with(op, dst, Absent, Absent).flagged(BY_NAME),
            Op::StoreGlobal { value, .. } => self.with(op, NOWHERE, Absent, value),
            Op::StoreName { value, .. } => self.with(op, NOWHERE, Absent, value).flagged(BY_NAME),
            // Both loads empty `b` unless they give a receiver, and for an attribute that is the register that is empty anyway.
            Op::LoadAttribute { dst, object, .. } => self.overwriting(op, dst, object, Absent),
            Op::LoadMethod { dst, receiver, object, .. } | Op::LoadSpecial { dst, receiver, object, .. } => {
                self.overwriting(op, dst, object, Borrow(receiver))
            }
            Op::LoadSuper { dst, receiver, inputs, .. } => {
                self.listing(self.with(op, dst, Absent, Borrow(receiver)), inputs)
            }
            Op::StoreAttribute { object: a @ (Borrow(_) | Operand::Take(_)), value, .. } => {
                self.with(op, NOWHERE, a, value).flagged(STORES)
            }
            Op::StoreAttribute { object: a, value: b, .. }
            | Op::Append { list: a, item: b }
            | Op::Raise { exception: a, cause: b }
            | Op::Reraise { exception: a, origin: b } => self.with(op, NOWHERE, a, b),
            Op::Binary { op: operator, dst, a, b } => self.overwriting(op, dst, a, b).guarded(operator as u32),
            Op::Compare { op: how, dst, a, b } => self.overwriting(op, dst, a, b).comparing(how, outcomes(how)),
            Op::Test { when, dst, a, b, .. } => self.overwriting(op, dst, a, b).guarded(when.into()),
            Op::GetItem { dst, container, key } => self.overwriting(op, dst, container, key),
            Op::Negate { dst, value: a } | Op::Invert { dst, value: a } | Op::GetIterator { dst, iterable: a } => {
                self.overwriting(op, dst, a, Absent)
            }
            Op::SetItem { container, key, value } => self.with_third(self.with(op, NOWHERE, container, key), value),
            Op::GetSlice { dst, container: a, start: b, stop: c }
            | Op::CallSpread { dst, callee: a, positional: b, keywords: c } => {
                self.with_third(self.with(op, dst, a, b), c)
            }
            Op::SetSlice { inputs } => self.listing(self.with(op, NOWHERE, Absent, Absent), inputs),
            Op::Build { collection, dst, items } => {
                self.listing(self.with(op, dst, Absent, Absent), items).guarded(collection as u32)
            }
            Op::Routine { routine, arg, dst, inputs } => {
                let instruction = self.listing(self.with(op, dst, Absent, Absent), inputs).guarded(arg);
                Instruction { constant_b: Cell::new(routine as u64), ..instruction }
            }
            Op::Call { dst, inputs, names } => {
                self.listing(self.with(op, dst, names, Absent), inputs).guarded(self.are_checked(names, inputs).into())
            }
            Op::Unpack { source, targets, .. } => self.listing(self.with(op, NOWHERE, source, Absent), targets),
            Op::Branch { test, when, a, b, target } => {
                let branch = self.with(op, NOWHERE, a, b).flagged(u8::from(when) * WHEN_TRUE).jumping(index, target);
                match test {
                    Test::Compare(how) => branch.comparing(how, if when { outcomes(how) } else { !outcomes(how) }),
                    _ => branch,
                }
            }
            Op::Next { dst, iterator, target } => self.with(op, dst, Borrow(iterator), Absent).jumping(index, target),
            Op::Send { dst, receiver, value, target } => {
                let flags = WANTS_RESULT | self.relay_flag(index);
                self.with(op, dst, Borrow(receiver), value).flagged(flags).jumping(index, target)
            }
            Op::Yield { dst, value, .. } => {
                // A suspended frame goes on at its target, which saves a delegating one the jump back to its `Send`.
                let target = match self.program.ops.get(index + 1) {
                    Some(&Op::Jump { target }) => target,
                    _ => index as u32 + 1,
                };
                let flags = index.checked_sub(1).map_or(0, |send| self.relay_flag(send));
                self.with(op, dst, value, Absent).flagged(flags).jumping(index, target)
            }
            Op::MakeGenerator => self.with(op, NOWHERE, Absent, Absent).jumping(index, index as u32 + 1),
            Op::Jump { target } | Op::Loop { target } => self.with(op, NOWHERE, Absent, Absent).jumping(index, target),
            Op::Return { value } => {
                Instruction { extra: self.program.variable_count.into(), ..self.with(op, NOWHERE, value, Absent) }
            }
            Op::BeginHandling { dst, exception } => self.with(op, dst, exception, Absent),
            Op::ReraiseUnless { exception: a, .. } | Op::EndHandling { previous: a } => {
                self.with(op, NOWHERE, a, Absent)
            }
            Op::MakeCell { variable } => self.with(op, variable, Absent, Absent),
        }
    }

    /// Whether a call's keyword names are a constant that fits it.
    #[inline(always)]
    fn are_checked(&self, names: Operand, inputs: Operands) -> bool {
        let Operand::Constant(names) = names else { return false };
        let names = self.code.consts().as_slice()[usize::from(names)].downcast();
        names.is_some_and(|names| are_keyword_names(names, inputs.len.into()))
    }

    fn relay_flag(&self, send: usize) -> u8 {
        let relays = matches!(self.program.ops[send..], [Op::Send { dst, value, .. }, Op::Yield { dst: sent, value: item, .. }, Op::Jump { target }, ..]
            if target as usize == send && item == Operand::Take(dst) && value == Operand::Take(sent));
        u8::from(relays) * RELAYS
    }
}
