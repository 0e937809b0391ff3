//! The x86-64 instructions that compiled code is made of. `cranelift-assembler-x64` encodes them.
//!
//! No move changes the flags. An operand that an instruction cannot take goes through [`SCRATCH`].

use cranelift_assembler_x64::{self as x64, Amode, DeferredTarget, GprMem, Scale, XmmMem, inst};
use taipan_ir::Field;

use super::link::{Label, Mark, Part, Section};

/// The sixteen general registers by their encodings, and then the sixteen for floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reg(pub u8);

pub const RAX: Reg = Reg(0);
pub const RCX: Reg = Reg(1);
pub const RDX: Reg = Reg(2);
pub const RSP: Reg = Reg(4);
pub const RSI: Reg = Reg(6);
pub const RDI: Reg = Reg(7);
pub const XMM0: Reg = Reg(16);
/// These four are never allocated.
pub const UNIT: Reg = Reg(3);
pub const THREAD: Reg = Reg(5);
pub const SCRATCH: Reg = Reg(11);
pub const FLOAT_SCRATCH: Reg = Reg(31);

impl Reg {
    pub fn is_float(self) -> bool {
        self.0 >= XMM0.0
    }

    pub fn bit(self) -> u32 {
        1 << self.0
    }

    fn code(self) -> u8 {
        self.0 % 16
    }

    pub fn at(self, offset: i32) -> Operand {
        Operand::Memory { base: self, offset }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    Memory {
        base: Reg,
        offset: i32,
    },
    Indexed {
        base: Reg,
        index: Reg,
        shift: u8,
        offset: i32,
    },
    /// Memory in the lowest 2 GiB, where the code is too.
    Near(u32),
    Constant(i64),
}

impl From<Reg> for Operand {
    fn from(register: Reg) -> Self {
        Self::Reg(register)
    }
}

impl From<i64> for Operand {
    fn from(constant: i64) -> Self {
        Self::Constant(constant)
    }
}

impl Operand {
    pub fn short_constant(self) -> Option<i32> {
        if let Self::Constant(constant) = self { constant.try_into().ok() } else { None }
    }

    fn address(self) -> Amode<u8> {
        match self {
            Self::Memory { base, offset } => {
                let simm32 = x64::AmodeOffsetPlusKnownOffset { simm32: offset.into(), offset: None };
                Amode::ImmReg { base: base.0, simm32, trap: None }
            }
            Self::Indexed { base, index, shift, offset } => {
                let (index, scale) = (x64::NonRspGpr::new(index.0), Scale::new(shift));
                Amode::ImmRegRegShift { base: base.0, index, scale, simm32: offset.into(), trap: None }
            }
            Self::Near(address) => Amode::RipRelative { target: DeferredTarget::Constant(x64::Constant(address)) },
            Self::Reg(_) | Self::Constant(_) => unreachable!("{self:?} is not in memory"),
        }
    }

    fn word(self) -> GprMem<u8, u8> {
        if let Self::Reg(register) = self { GprMem::Gpr(register.0) } else { GprMem::Mem(self.address()) }
    }

    fn float(self) -> XmmMem<u8, u8> {
        if let Self::Reg(register) = self { XmmMem::Xmm(register.code()) } else { XmmMem::Mem(self.address()) }
    }
}

pub struct Encodings;

impl x64::Registers for Encodings {
    type ReadGpr = u8;
    type ReadWriteGpr = u8;
    type WriteGpr = u8;
    type ReadXmm = u8;
    type ReadWriteXmm = u8;
    type WriteXmm = u8;
}

macro_rules! encode {
    ($self:ident, $form:ident($($operand:expr),*)) => {
        inst::$form::<Encodings>::new($($operand),*).encode($self.section())
    };
}

macro_rules! conditions {
    ($($name:ident, $opposite:ident: $short:ident $long:ident $set:ident $choose:ident;)*) => {
        /// A state of the flags.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Flag { $($name),* }

        impl std::ops::Not for Flag {
            type Output = Self;

            fn not(self) -> Self {
                match self { $(Self::$name => Self::$opposite),* }
            }
        }

        /// `distance` counts from the end of the jump.
        pub fn encode_jump(flag: Option<Flag>, distance: i32, is_short: bool, code: &mut Vec<u8>) {
            match flag {
                None if is_short => inst::jmp_d8::new(distance as i8).encode(code),
                None => inst::jmp_d32::new(distance).encode(code),
                $(Some(Flag::$name) if is_short => inst::$short::new(distance as i8).encode(code),
                Some(Flag::$name) => inst::$long::new(distance).encode(code),)*
            }
        }

        impl Assembler {
            /// Gives one or zero.
            pub fn set_if(&mut self, flag: Flag, to: Reg) {
                match flag { $(Flag::$name => encode!(self, $set(to.0))),* }
                encode!(self, movzbl_rm(to.0, to.0));
            }

            pub fn move_if(&mut self, flag: Flag, to: Reg, from: Operand) {
                let from = self.without_constant(from).word();
                match flag { $(Flag::$name => encode!(self, $choose(to.0, from))),* }
            }
        }
    };
}

conditions! {
    Equal, NotEqual: je_d8 je_d32 sete_m cmoveq_rm;
    NotEqual, Equal: jne_d8 jne_d32 setne_m cmovneq_rm;
    Less, NotLess: jl_d8 jl_d32 setl_m cmovlq_rm;
    NotLess, Less: jge_d8 jge_d32 setge_m cmovgeq_rm;
    Greater, NotGreater: jg_d8 jg_d32 setg_m cmovgq_rm;
    NotGreater, Greater: jle_d8 jle_d32 setle_m cmovleq_rm;
    Below, NotBelow: jb_d8 jb_d32 setb_m cmovbq_rm;
    NotBelow, Below: jae_d8 jae_d32 setae_m cmovaeq_rm;
    Above, NotAbove: ja_d8 ja_d32 seta_m cmovaq_rm;
    NotAbove, Above: jbe_d8 jbe_d32 setbe_m cmovbeq_rm;
    Overflow, NoOverflow: jo_d8 jo_d32 seto_m cmovoq_rm;
    NoOverflow, Overflow: jno_d8 jno_d32 setno_m cmovnoq_rm;
    Unordered, Ordered: jp_d8 jp_d32 setp_m cmovpq_rm;
    Ordered, Unordered: jnp_d8 jnp_d32 setnp_m cmovnpq_rm;
}

/// Instructions on two words, of which at most the first changes.
macro_rules! word_instructions {
    ($($name:ident: $to_register:ident $from_register:ident $with_byte:ident $with_constant:ident;)*) => {
        impl Assembler {$(
            pub fn $name(&mut self, left: impl Into<Operand>, right: impl Into<Operand>) {
                let (left, right) = (left.into(), right.into());
                match (left, right.short_constant()) {
                    (_, Some(constant @ -128..128)) => encode!(self, $with_byte(left.word(), constant as i8)),
                    (_, Some(constant)) => encode!(self, $with_constant(left.word(), constant)),
                    (Operand::Reg(left), None) => {
                        let right = self.without_constant(right).word();
                        encode!(self, $to_register(left.0, right));
                    }
                    _ => {
                        let right = self.in_register(right);
                        encode!(self, $from_register(left.word(), right.0));
                    }
                }
            }
        )*}
    };
}

word_instructions! {
    add: addq_rm addq_mr addq_mi_sxb addq_mi_sxl;
    subtract: subq_rm subq_mr subq_mi_sxb subq_mi_sxl;
    and: andq_rm andq_mr andq_mi_sxb andq_mi_sxl;
    or: orq_rm orq_mr orq_mi_sxb orq_mi_sxl;
    xor: xorq_rm xorq_mr xorq_mi_sxb xorq_mi_sxl;
    compare: cmpq_rm cmpq_mr cmpq_mi_sxb cmpq_mi;
}

/// Instructions on 32 bits and a constant.
macro_rules! half_word_instructions {
    ($($name:ident: $with_byte:ident $with_constant:ident;)*) => {
        impl Assembler {$(
            pub fn $name(&mut self, left: Operand, constant: i32) {
                match i8::try_from(constant) {
                    Ok(byte) => encode!(self, $with_byte(left.word(), byte)),
                    Err(_) => encode!(self, $with_constant(left.word(), constant)),
                }
            }
        )*}
    };
}

half_word_instructions! {
    add_32: addl_mi_sxb addl_mi;
    subtract_32: subl_mi_sxb subl_mi;
    add_with_carry_32: adcl_mi_sxb adcl_mi;
    subtract_with_carry_32: sbbl_mi_sxb sbbl_mi;
    compare_32: cmpl_mi_sxb cmpl_mi;
}

/// With no count, these take it from `RCX`.
macro_rules! shifts {
    ($($name:ident: $by_constant:ident $by_register:ident;)*) => {
        impl Assembler {$(
            pub fn $name(&mut self, word: Reg, count: Option<u32>) {
                match count {
                    Some(count) => encode!(self, $by_constant(word.0, count as u8 % 64)),
                    None => encode!(self, $by_register(word.0, RCX.0)),
                }
            }
        )*}
    };
}

shifts! {
    shift_left: shlq_mi shlq_mc;
    shift_right: sarq_mi sarq_mc;
    shift_right_unsigned: shrq_mi shrq_mc;
    rotate_left: rolq_mi rolq_mc;
}

/// A constant goes through `FLOAT_SCRATCH`.
macro_rules! float_instructions {
    ($($name:ident: $form:ident $(($predicate:literal))?;)*) => {
        impl Assembler {$(
            pub fn $name(&mut self, left: Reg, mut right: Operand) {
                if let Operand::Constant(_) = right {
                    self.copy(FLOAT_SCRATCH, right);
                    right = FLOAT_SCRATCH.into();
                }
                encode!(self, $form(left.code(), right.float() $(, $predicate)?));
            }
        )*}
    };
}

float_instructions! {
    add_floats: addsd_a;
    subtract_floats: subsd_a;
    multiply_floats: mulsd_a;
    divide_floats: divsd_a;
    square_root: sqrtsd_a;
    // This needs SSE4.1, so amd64's own emitters do without it.
    round_down: roundsd_rmi(9u8);
    narrow_float: cvtsd2ss_a;
    widen_float: cvtss2sd_a;
    compare_floats: ucomisd_a;
    mask_if_floats_equal: cmpsd_a(0u8);
    and_float_bits: andps_a;
    xor_float_bits: xorps_a;
}

#[derive(Default)]
pub struct Assembler {
    pub sections: [Section; Part::COUNT],
    pub labels: u32,
    part: Part,
}

impl Assembler {
    pub fn section(&mut self) -> &mut Section {
        &mut self.sections[self.part as usize]
    }

    /// Gives the part that was being written.
    pub fn switch_to(&mut self, part: Part) -> Part {
        std::mem::replace(&mut self.part, part)
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.section().mark(Mark::Label(label));
    }

    pub fn jump(&mut self, label: Label) {
        self.section().mark(Mark::Jump(None, label));
    }

    pub fn jump_if(&mut self, flag: Flag, label: Label) {
        self.section().mark(Mark::Jump(Some(flag), label));
    }

    /// The memory at a fixed address.
    pub fn global(&mut self, address: u64) -> Operand {
        match i32::try_from(address) {
            Ok(near) => Operand::Near(near as u32),
            Err(_) => self.in_register(Operand::Constant(address as i64)).at(0),
        }
    }

    fn in_register(&mut self, operand: Operand) -> Reg {
        if let Operand::Reg(register) = operand {
            return register;
        }
        self.copy(SCRATCH, operand);
        SCRATCH
    }

    fn without_constant(&mut self, operand: Operand) -> Operand {
        if let Operand::Constant(_) = operand { self.in_register(operand).into() } else { operand }
    }

    /// Copies 64 bits.
    pub fn copy(&mut self, to: impl Into<Operand>, from: impl Into<Operand>) {
        match (to.into(), from.into()) {
            (to, from) if to == from => {}
            (Operand::Reg(to), from) if to.is_float() => self.copy_to_float(to, from),
            (Operand::Reg(to), Operand::Reg(from)) if from.is_float() => encode!(self, movq_b(to.0, from.code())),
            (to, Operand::Reg(from)) if from.is_float() => encode!(self, movsd_c_m(to.address(), from.code())),
            (Operand::Reg(to), Operand::Constant(bits @ 0..=0xffff_ffff)) => encode!(self, movl_oi(to.0, bits as u32)),
            (to, from) if let Some(constant) = from.short_constant() => encode!(self, movq_mi_sxl(to.word(), constant)),
            (Operand::Reg(to), Operand::Constant(bits)) => encode!(self, movabsq_oi(to.0, bits as u64)),
            (Operand::Reg(to), from) => encode!(self, movq_rm(to.0, from.word())),
            (to, from) => {
                let from = self.in_register(from);
                encode!(self, movq_mr(to.word(), from.0));
            }
        }
    }

    fn copy_to_float(&mut self, to: Reg, from: Operand) {
        match from {
            Operand::Constant(0) => self.xor_float_bits(to, to.into()),
            Operand::Reg(other) if other.is_float() => encode!(self, movaps_a(to.code(), from.float())),
            Operand::Reg(_) | Operand::Constant(_) => {
                let from = self.in_register(from);
                encode!(self, movq_a(to.code(), from.0));
            }
            _ => encode!(self, movsd_a_m(to.code(), from.address())),
        }
    }

    pub fn load(&mut self, field: Field, to: Reg, from: Operand) {
        match field {
            Field::I32 => encode!(self, movslq_rm(to.0, from.word())),
            Field::U32 => encode!(self, movl_rm(to.0, from.word())),
            Field::I16 => encode!(self, movswq_rm(to.0, from.word())),
            Field::U16 => encode!(self, movzwl_rm(to.0, from.word())),
            Field::I8 => encode!(self, movsbq_rm(to.0, from.word())),
            Field::U8 => encode!(self, movzbl_rm(to.0, from.word())),
            _ => self.copy(to, from),
        }
    }

    pub fn store(&mut self, field: Field, to: Operand, from: Operand) {
        match (field.bytes(), from) {
            (8, _) => self.copy(to, from),
            (4, Operand::Constant(bits)) => encode!(self, movl_mi(to.word(), bits as u32)),
            (bytes, _) => {
                let from = self.in_register(from).0;
                match bytes {
                    1 => encode!(self, movb_mr(to.word(), from)),
                    2 => encode!(self, movw_mr(to.word(), from)),
                    _ => encode!(self, movl_mr(to.word(), from)),
                }
            }
        }
    }

    pub fn address_of(&mut self, to: Reg, memory: Operand) {
        match memory {
            Operand::Memory { base, offset: 0 } => self.copy(to, base),
            _ => encode!(self, leaq_rm(to.0, memory.address())),
        }
    }

    /// Sets `Flag::Equal` if none of the mask's bits is set.
    pub fn test_bits(&mut self, word: impl Into<Operand>, mask: i32) {
        let word = word.into().word();
        match u8::try_from(mask) {
            Ok(byte) => encode!(self, testb_mi(word, byte)),
            Err(_) => encode!(self, testq_mi(word, mask)),
        }
    }

    /// Compares with zero.
    pub fn test(&mut self, word: impl Into<Operand>) {
        match word.into() {
            Operand::Reg(register) => encode!(self, testq_mr(register.0, register.0)),
            memory => self.compare(memory, 0),
        }
    }

    pub fn multiply(&mut self, left: Reg, right: Operand) {
        match right.short_constant() {
            Some(constant) => encode!(self, imulq_rmi_sxl(left.0, left.0, constant)),
            None => {
                let right = self.without_constant(right).word();
                encode!(self, imulq_rm(left.0, right));
            }
        }
    }

    /// `RDX` and `RAX` become the unsigned product with `RAX`.
    pub fn multiply_wide(&mut self, factor: Reg) {
        encode!(self, mulq_m(RAX.0, RDX.0, factor.0));
    }

    /// `RAX` becomes its unsigned quotient, and `RDX` the remainder.
    pub fn divide(&mut self, divisor: Reg) {
        self.copy(RDX, 0);
        encode!(self, divq_m(RAX.0, RDX.0, divisor.0, x64::TrapCode(std::num::NonZeroU8::MIN)));
    }

    pub fn negate(&mut self, word: Reg) {
        encode!(self, negq_m(word.0));
    }

    pub fn int_to_float(&mut self, to: Reg, from: Reg) {
        // The conversion would otherwise wait for the register's old contents.
        self.copy(to, 0);
        encode!(self, cvtsi2sdq_a(to.code(), from.0));
    }

    /// Gives `i64::MIN` for what does not fit.
    pub fn float_to_int(&mut self, to: Reg, from: Reg) {
        encode!(self, cvttsd2si_aq(to.0, from.code()));
    }

    pub fn push(&mut self, register: Reg) {
        if register.is_float() {
            self.address_of(RSP, RSP.at(-8));
            self.copy(RSP.at(0), register);
        } else {
            encode!(self, pushq_o(register.0));
        }
    }

    pub fn pop(&mut self, register: Reg) {
        if register.is_float() {
            self.copy(register, RSP.at(0));
            self.address_of(RSP, RSP.at(8));
        } else {
            encode!(self, popq_o(register.0));
        }
    }

    pub fn call(&mut self, address: Operand) {
        match address.short_constant() {
            Some(near) => {
                let section = self.section();
                inst::callq_d::new(0).encode(section);
                section.marks.push((section.bytes.len() as u32 - 4, Mark::Near(near as u32)));
            }
            None => {
                let address = self.without_constant(address).word();
                encode!(self, callq_m(address));
            }
        }
    }

    pub fn return_to_caller(&mut self) {
        inst::retq_zo::new().encode(self.section());
    }
}
