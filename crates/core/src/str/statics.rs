//! The empty string and the 256 Latin-1 characters, which are immortal and count as interned.

use super::{Str, state};
use crate::prelude::*;
use std::cell::{Cell, UnsafeCell};

/// A compact string of at most one character, in 64 bytes.
#[repr(C, align(16))]
pub struct StaticStr {
    string: Str,
    /// ASCII starts here. Otherwise the UTF-8 cache does, and the character follows it.
    tail: UnsafeCell<[u8; 24]>,
}

impl StaticStr {
    const fn new(character: Option<u8>) -> Self {
        let mut tail = [0; 24];
        let mut bits = state::INTERNED | state::STATIC | state::COMPACT | 1 << state::KIND_SHIFT;
        match character {
            Some(wide @ 0x80..) => tail[Str::WIDE_OFFSET - Str::ASCII_OFFSET] = wide,
            Some(ascii) => (tail[0], bits) = (ascii, bits | state::ASCII),
            None => bits |= state::ASCII,
        }
        let (len, hash) = (Cell::new(character.is_some() as usize), Cell::new(-1));
        Self {
            string: Str { header: Header::immortal(Str::TYPE), len, hash, state: Cell::new(bits) },
            tail: UnsafeCell::new(tail),
        }
    }
}

static EMPTY: Global<StaticStr> = Global::new(StaticStr::new(None));

/// Indexed by code point.
pub static LATIN1: Global<[StaticStr; 256]> = {
    let mut table = [const { StaticStr::new(None) }; 256];
    let mut code = 0;
    while code < table.len() {
        std::mem::forget(std::mem::replace(&mut table[code], StaticStr::new(Some(code as u8))));
        code += 1;
    }
    Global::new(table)
};

impl Str {
    #[inline(always)]
    pub fn empty() -> &'static Self {
        &EMPTY.string
    }

    #[inline(always)]
    pub fn latin1(code: u8) -> &'static Self {
        &LATIN1[usize::from(code)].string
    }

    /// The static string with this text, if there is one.
    #[inline(always)]
    pub(super) fn find_static(text: Text) -> Option<&'static Self> {
        match text.len() {
            0 => Some(Self::empty()),
            1 => u8::try_from(text.at(0)).ok().map(Self::latin1),
            _ => None,
        }
    }
}
