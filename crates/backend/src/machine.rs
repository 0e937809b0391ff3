//! What a back end provides: places for values, and the instructions that [`crate::lower`] builds operations from.

use std::ops::Not;

use taipan_ir::{Access, Block, Callee, Cond, Field, FloatOp, IntOp, Repr, Value};

pub trait Machine: Data + Arithmetic + Tests + Control + Calls {}

impl<M: Data + Arithmetic + Tests + Control + Calls> Machine for M {}

/// Where values are. Every answer holds until the current instruction ends.
pub trait Places {
    /// Holds a word or a float, and can be written more than once.
    type Reg: Copy;
    /// A register, a constant or memory.
    type Operand: Copy + From<Self::Reg> + From<i64>;
    /// The outcome of a test. It must be used before anything else is computed.
    type Flag: Copy + Not<Output = Self::Flag>;

    /// Where a value is now, for one immediate use.
    fn location(&mut self, value: Value) -> Self::Operand;
    /// As `location`, and it stays there.
    fn operand(&mut self, value: Value) -> Self::Operand;
    /// A register with the value, which the instruction must not change.
    fn register(&mut self, value: Value) -> Self::Reg;
    /// A register with the value, which the instruction may change. It must have located its other operands.
    fn consume(&mut self, value: Value) -> Self::Reg;
    fn temporary(&mut self, repr: Repr) -> Self::Reg;

    /// A register for the result, which no operand is in.
    fn result(&mut self, repr: Repr) -> Self::Reg {
        self.temporary(repr)
    }

    /// A register for a result that is written after the last operand is read.
    fn late_result(&mut self, repr: Repr) -> Self::Reg {
        self.result(repr)
    }

    /// Says that the instruction has no more jumps to its exit.
    fn pass_exit(&mut self) {}
}

/// Memory, and moving words about.
pub trait Data: Places {
    /// A free word. An operation on a wide constant, or on two places in memory, may overwrite it.
    fn scratch(&mut self) -> Self::Reg;
    fn thread(&mut self) -> Self::Reg;
    /// Holds `Runtime::unit`.
    fn unit(&mut self) -> Self::Reg;

    fn at(&mut self, base: Self::Reg, offset: i32) -> Self::Operand;
    fn global(&mut self, address: u64) -> Self::Operand;
    fn activation(&mut self, offset: usize) -> Self::Operand;
    /// `parts` are the base, and the index if there is one.
    fn address(&mut self, access: Access, parts: &[Value]) -> Self::Operand;

    /// Copies 64 bits, whether they are a word's or a float's.
    fn copy(&mut self, to: impl Into<Self::Operand>, from: impl Into<Self::Operand>);
    fn address_of(&mut self, to: Self::Reg, memory: Self::Operand);
    fn load(&mut self, field: Field, to: Self::Reg, memory: Self::Operand);
    fn store(&mut self, field: Field, memory: Self::Operand, from: Self::Operand);

    /// The flag says that the difference is negative.
    fn subtract_32(&mut self, memory: Self::Operand, amount: i32) -> Self::Flag;
    /// Adds one, or minus one, to a reference count, unless that is negative. The flag says that it is now zero.
    fn change_count(&mut self, count: Self::Operand, change: i32, may_be_negative: bool) -> Self::Flag;
}

pub trait Arithmetic: Places {
    fn int(&mut self, op: IntOp, x: Value, y: Value) -> Self::Reg;
    /// The flag says that it overflowed.
    fn checked(&mut self, op: IntOp, x: Value, y: Value) -> (Self::Reg, Self::Flag);
    /// An operation with one operand is given it twice.
    fn float(&mut self, op: FloatOp, x: Value, y: Value) -> Self::Reg;

    fn add(&mut self, to: impl Into<Self::Operand>, amount: i64);
    fn halve(&mut self, word: Self::Reg);
    fn rotate_left(&mut self, word: Self::Reg, count: u32);
    /// `to = 2 * word + plus`
    fn double(&mut self, to: Self::Reg, word: Self::Reg, plus: i32);
    /// As `double`, between two registers. The flag says that it overflowed.
    fn double_checked(&mut self, to: Self::Reg, word: Self::Reg, plus: i32) -> Self::Flag;
    fn int_to_float(&mut self, to: Self::Reg, word: Self::Reg);
    /// Truncates. The flag says that the magnitude is not less than 2 to the 63rd.
    fn float_to_int(&mut self, to: Self::Reg, float: Self::Reg) -> Self::Flag;
}

pub trait Tests: Places {
    fn compare(&mut self, cond: Cond, a: impl Into<Self::Operand>, b: impl Into<Self::Operand>) -> Self::Flag;
    fn compare_32(&mut self, cond: Cond, memory: Self::Operand, constant: i32) -> Self::Flag;
    fn has_any_bit(&mut self, word: impl Into<Self::Operand>, mask: i32) -> Self::Flag;
    fn is_nan(&mut self, float: Self::Reg) -> Self::Flag;

    /// The answer of a comparison or a negation, as one or zero.
    fn truth(&mut self, condition: Value) -> Self::Reg;
    fn select(&mut self, condition: Value, yes: Value, no: Value) -> Self::Reg;
    fn select_constant(&mut self, condition: Value, yes: u64, no: u64) -> Self::Reg;
}

pub trait Control: Places {
    /// A place in the current instruction's code.
    type Label: Copy;

    /// Paths may reach the label with different values in `differing`, and in no other register that is read later.
    fn label(&mut self, differing: Option<Self::Reg>) -> Self::Label;
    /// Where to jump for the current instruction's exit, until another value is located.
    fn exit(&mut self) -> Self::Label;
    fn bind(&mut self, label: Self::Label);
    fn jump(&mut self, label: Self::Label);
    fn jump_if(&mut self, flag: Self::Flag, label: Self::Label);
    /// Emits a rare path, which is taken if the flag is set and which `path` must end with a jump.
    fn aside_if(&mut self, flag: Self::Flag, path: impl FnOnce(&mut Self));

    fn exit_if(&mut self, flag: Self::Flag) {
        let exit = self.exit();
        self.jump_if(flag, exit);
    }

    fn guard(&mut self, condition: Value);
    fn branch(&mut self, condition: Value, yes: Block, no: Block);
    /// Jumps to the block's successor, and gives its phis their values.
    fn go_on_from(&mut self, block: Block);
}

pub trait Calls: Places {
    /// Reads the current `Param` or `Argument`.
    fn parameter(&mut self) -> Self::Reg;
    /// Makes the current call. The result is a whole word or a double.
    fn call(&mut self, callee: &Callee) -> Self::Reg;
    /// Calls the runtime on a rare path, and keeps every live value. Memory is passed by its address.
    fn call_runtime(&mut self, function: u64, args: &[Self::Operand], result: Option<Self::Reg>);
    fn return_value(&mut self, value: Value);
}
