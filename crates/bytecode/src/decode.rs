//! Reading `co_code`. Offsets count code units of two bytes.

use crate::{Jump, Opcode};

/// An instruction with its `ExtendedArg` prefixes folded in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub opcode: Opcode,
    pub arg: u32,
    /// Where the first prefix is: what jumps and handlers point at.
    pub start: u32,
    /// Where the opcode itself is: half of `f_lasti`.
    pub offset: u32,
}

impl Instruction {
    /// Where the next instruction starts.
    #[inline]
    pub const fn end(&self) -> u32 {
        self.offset + 1 + self.opcode.caches()
    }

    /// Where a jump leads; `None` for other instructions and for a distance that leaves the range of offsets.
    #[inline]
    pub fn target(&self) -> Option<u32> {
        match self.opcode.jump()? {
            Jump::Forward => self.end().checked_add(self.arg),
            Jump::Backward => self.end().checked_sub(self.arg),
        }
    }
}

/// A byte that is no opcode. Decoding can go on at the next code unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DecodeError {
    pub byte: u8,
    pub offset: u32,
}

/// The iterator that [`instructions`] returns.
#[derive(Clone)]
pub struct Instructions<'a> {
    units: &'a [[u8; 2]],
    next: u32,
}

/// Decodes `code`, skipping caches.
pub fn instructions(code: &[u8]) -> Instructions<'_> {
    Instructions { units: code.as_chunks().0, next: 0 }
}

impl Iterator for Instructions<'_> {
    type Item = Result<Instruction, DecodeError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let start = self.next;
        let mut arg = 0u32;
        loop {
            let offset = self.next;
            let [byte, low] = *self.units.get(offset as usize)?;
            self.next += 1;
            arg = arg << 8 | u32::from(low);
            match Opcode::from_number(byte.into()) {
                None => return Some(Err(DecodeError { byte, offset })),
                Some(Opcode::ExtendedArg) => {}
                Some(opcode) => {
                    self.next += opcode.caches();
                    return Some(Ok(Instruction { opcode, arg, start, offset }));
                }
            }
        }
    }
}
