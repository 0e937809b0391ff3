//! What is particular to x86-64: `long double`, and how a struct is passed by value.
//!
//! libffi cannot be told of unions, arrays or packed fields. So a struct is classified here, as the System V convention
//! says, and libffi is given another that travels the same way.

use crate::libffi::{Code, FfiType};
use std::arch::asm;

/// A larger struct is passed in memory.
pub const MAX_IN_REGISTERS: usize = 16;

/// Where a byte of a struct has to travel. Where bytes share a register, the later of these wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    #[default]
    Padding,
    Float,
    Integer,
    LongDouble,
    Memory,
}

/// The classes of a type's first bytes.
#[derive(Clone, Copy, Default)]
pub struct Classes([Class; MAX_IN_REGISTERS]);

static TOO_LARGE: FfiType = FfiType::compound(Code::Struct, 1024, 8, &[Some(&FfiType::WORD), None]);
static IN_MEMORY: [Option<&FfiType>; 2] = [Some(&TOO_LARGE), None];

impl Classes {
    pub fn of_scalar(scalar: FfiType) -> Self {
        let class = match scalar.code {
            _ if scalar.alignment() == FfiType::LONG_DOUBLE.alignment() => Class::LongDouble,
            Code::Float | Code::Double | Code::Complex => Class::Float,
            _ => Class::Integer,
        };
        Self(std::array::from_fn(|at| if at < scalar.size { class } else { Class::Padding }))
    }

    /// Adds a member.
    pub fn include(&mut self, member: Self, offset: usize, is_aligned: bool) {
        for (own, added) in self.0.iter_mut().skip(offset).zip(member.0) {
            let overlays_long_double =
                *own != added && added.min(*own) == Class::Float && added.max(*own) == Class::LongDouble;
            *own = if is_aligned && !overlays_long_double { added.max(*own) } else { Class::Memory };
        }
    }

    pub fn to_ffi_type(self, size: usize, alignment: usize) -> FfiType {
        const WORD: Option<&FfiType> = Some(&FfiType::WORD);
        const DOUBLE: Option<&FfiType> = Some(&FfiType::DOUBLE);
        let register = |at: usize| self.0[at..at + 8].iter().copied().max().unwrap_or_default();
        let elements: &[_] = match (register(0), register(8)) {
            _ if size == 0 => &[None],
            _ if size > MAX_IN_REGISTERS => &IN_MEMORY,
            (Class::Memory, _) | (_, Class::Memory) => &IN_MEMORY,
            (Class::LongDouble, _) => return FfiType::LONG_DOUBLE,
            (Class::Float, Class::Padding) => &[DOUBLE, None],
            (Class::Float, Class::Float) => &[DOUBLE, DOUBLE, None],
            (Class::Float, _) => &[DOUBLE, WORD, None],
            (_, Class::Padding) => &[WORD, None],
            (_, Class::Float) => &[WORD, DOUBLE, None],
            _ => &[WORD, WORD, None],
        };
        FfiType::compound(Code::Struct, size, alignment.clamp(1, 1 << 15) as u16, elements)
    }
}

pub fn long_double_to_f64(bytes: [u8; 16]) -> f64 {
    let mut number = 0.0;
    // SAFETY: both operands are large enough, and the x87 stack is left empty.
    unsafe {
        asm!(
            "fld tbyte ptr [{}]", "fstp qword ptr [{}]", in(reg) &bytes, in(reg) &mut number,
            out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
            out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
            options(nostack),
        );
    }
    number
}

pub fn f64_to_long_double(number: f64) -> [u8; 16] {
    let mut bytes = [0; 16];
    // SAFETY: both operands are large enough, and the x87 stack is left empty.
    unsafe {
        asm!(
            "fld qword ptr [{}]", "fstp tbyte ptr [{}]", in(reg) &number, in(reg) &mut bytes,
            out("st(0)") _, out("st(1)") _, out("st(2)") _, out("st(3)") _,
            out("st(4)") _, out("st(5)") _, out("st(6)") _, out("st(7)") _,
            options(nostack),
        );
    }
    bytes
}
