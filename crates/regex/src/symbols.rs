//! One character of lookahead: which symbols can come next at each instruction.
//!
//! A symbol is a Latin-1 character, the last bits of a wider one, or [`END`]. Every set here may be too large but is
//! never too small, so skipping a path whose set lacks the next symbol skips only failures.

use std::ops::{BitAnd, BitOr};

use taipan_text::{Text, Unit};

use crate::program::{Anchor, Greed, Instruction, Program};

const FIRST_WIDE: usize = 256;
/// Enough to tell apart the letters of most alphabets.
const WIDE_SYMBOLS: usize = 32;
pub const END: usize = FIRST_WIDE + WIDE_SYMBOLS;

/// From this length on, a scan is worth handing to `memchr`.
const LONG_SCAN: usize = 32;
/// Each level of nested loops can need another pass. Beyond this many, the analysis gives up and allows everything.
const MAX_PASSES: usize = 24;

#[inline(always)]
pub fn symbol_of(code: u32) -> usize {
    (code as usize).min(FIRST_WIDE + code as usize % WIDE_SYMBOLS)
}

#[inline(always)]
pub fn symbol_at<U: Unit>(units: &[U], at: usize) -> usize {
    units.get(at).map_or(END, |unit| symbol_of(unit.code()))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Symbols([u64; 5]);

impl Symbols {
    pub const NONE: Self = Self([0; 5]);
    pub const ALL: Self = Self([u64::MAX; 5]);
    const LATIN1: Self = Self([u64::MAX, u64::MAX, u64::MAX, u64::MAX, 0]);

    fn only(symbol: usize) -> Self {
        Self(std::array::from_fn(|word| u64::from(word == symbol / 64) << (symbol % 64)))
    }

    pub fn of_char(code: u32) -> Self {
        Self::only(symbol_of(code))
    }

    pub fn of_table(latin1: &[bool; 256], wide: bool) -> Self {
        let pack = |flags: &[bool]| flags.iter().rfold(0, |bits, &flag| bits << 1 | u64::from(flag));
        Self(std::array::from_fn(|word| {
            latin1.chunks(64).nth(word).map_or(u64::from(wide) * ((1 << WIDE_SYMBOLS) - 1), pack)
        }))
    }

    pub fn members(self) -> impl Iterator<Item = usize> {
        let in_word = |(word, bits): (usize, u64)| {
            let remainders = std::iter::successors(Some(bits), |rest| Some(rest & rest.wrapping_sub(1)));
            remainders.take_while(|&rest| rest != 0).map(move |rest| word * 64 + rest.trailing_zeros() as usize)
        };
        self.0.into_iter().enumerate().flat_map(in_word).filter(|&symbol| symbol <= END)
    }

    /// The position of the last of `units` that is in the set.
    #[inline]
    pub fn last_in<U: Unit>(&self, units: &[U]) -> Option<usize> {
        match U::text(units) {
            Text::Latin1(bytes)
                if bytes.len() >= LONG_SCAN
                    && let Some(byte) = self.as_single_byte() =>
            {
                memchr::memrchr(byte, bytes)
            }
            _ => (0..units.len()).rfind(|&at| self.contains(symbol_at(units, at))),
        }
    }

    /// The symbol, if there is just one and it is a Latin-1 character.
    fn as_single_byte(&self) -> Option<u8> {
        let word = self.0.iter().position(|&bits| bits != 0)?;
        let symbol = word * 64 + self.0[word].trailing_zeros() as usize;
        u8::try_from(symbol).ok().filter(|_| *self == Self::only(symbol))
    }

    #[inline]
    pub fn contains(&self, symbol: usize) -> bool {
        self.0[symbol / 64] >> (symbol % 64) & 1 == 1
    }
}

impl BitOr for Symbols {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitAnd for Symbols {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

/// Fill in `program.viable`, and make possessive the spans that could gain nothing by giving characters back.
pub fn analyse(program: &mut Program) {
    program.viable = vec![Symbols::NONE; program.instructions.len()];
    if !(0..MAX_PASSES).any(|_| is_settled_after_pass(program)) {
        program.viable.fill(Symbols::ALL);
    }
    for (at, instruction) in program.instructions.iter_mut().enumerate() {
        if let Instruction::Span { class, bounds, greed, latin1_greed } = instruction {
            let contested = program.classes[*class as usize].symbols & program.viable[at + 1];
            if contested == Symbols::NONE || bounds.min == bounds.max {
                *greed = Greed::Possessive;
            }
            *latin1_greed = if contested & Symbols::LATIN1 == Symbols::NONE { Greed::Possessive } else { *greed };
        }
    }
}

fn is_settled_after_pass(program: &mut Program) -> bool {
    let mut settled = true;
    for at in (0..program.instructions.len()).rev() {
        let viable = viable_at(program, at);
        settled &= std::mem::replace(&mut program.viable[at], viable) == viable;
    }
    settled
}

fn viable_at(program: &Program, at: usize) -> Symbols {
    let of = |label: u32| program.viable[label as usize];
    let next = || program.viable[at + 1];
    match program.instructions[at] {
        Instruction::Char(code) => Symbols::of_char(code),
        Instruction::Span { class, bounds, .. } if bounds.min == 0 => program.classes[class as usize].symbols | next(),
        Instruction::Class(class) | Instruction::Span { class, .. } => program.classes[class as usize].symbols,
        Instruction::At(Anchor::End) => next() & Symbols::only(END),
        Instruction::At(Anchor::LineEnd | Anchor::LastLineEnd) => {
            next() & (Symbols::only(END) | Symbols::of_char(0x0A))
        }
        Instruction::At(_) | Instruction::Mark(_) | Instruction::AtomicStart(_) => next(),
        Instruction::Jump(label) | Instruction::LoopStart { test: label, .. } => of(label),
        Instruction::Fork { first, second, .. } => of(first) | of(second),
        Instruction::IfGroup { otherwise: label, .. } | Instruction::LoopTest { body: label, .. } => next() | of(label),
        Instruction::LookStart { behind: 0, negated: false, after, .. } => next() & of(after),
        Instruction::LookStart { after, .. } => of(after),
        // Reaching the end of an atomic part discards choices, which matters even when what follows fails.
        Instruction::AtomicEnd(_) | Instruction::LookEnd { .. } => Symbols::ALL,
        Instruction::Backreference { .. } | Instruction::Accept => Symbols::ALL,
        Instruction::Fail => Symbols::NONE,
    }
}
