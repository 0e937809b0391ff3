//! The words that `re._compiler` emits, numbered as in `re._constants`.

use crate::class::Fold;

/// The version of the numbering.
pub const MAGIC: u32 = 20230612;
/// As the upper bound of a repeat, no bound.
pub const MAX_REPEAT: u32 = u32::MAX;
pub const MAX_GROUPS: u32 = i32::MAX as u32 / 2;

pub const FAILURE: u32 = 0;
pub const SUCCESS: u32 = 1;
pub const ANY: u32 = 2;
pub const ANY_ALL: u32 = 3;
pub const ASSERT: u32 = 4;
pub const ASSERT_NOT: u32 = 5;
pub const AT: u32 = 6;
pub const BRANCH: u32 = 7;
pub const CATEGORY: u32 = 8;
pub const CHARSET: u32 = 9;
pub const BIGCHARSET: u32 = 10;
pub const GROUPREF: u32 = 11;
pub const GROUPREF_EXISTS: u32 = 12;
pub const IN: u32 = 13;
pub const INFO: u32 = 14;
pub const JUMP: u32 = 15;
pub const LITERAL: u32 = 16;
pub const MARK: u32 = 17;
pub const MAX_UNTIL: u32 = 18;
pub const MIN_UNTIL: u32 = 19;
pub const NOT_LITERAL: u32 = 20;
pub const NEGATE: u32 = 21;
pub const RANGE: u32 = 22;
pub const REPEAT: u32 = 23;
pub const REPEAT_ONE: u32 = 24;
pub const MIN_REPEAT_ONE: u32 = 26;
pub const ATOMIC_GROUP: u32 = 27;
pub const POSSESSIVE_REPEAT: u32 = 28;
pub const POSSESSIVE_REPEAT_ONE: u32 = 29;
/// The first of twelve opcodes: `GROUPREF`, `IN`, `LITERAL` and `NOT_LITERAL` under each way of ignoring case.
const GROUPREF_IGNORE: u32 = 30;
pub const RANGE_UNI_IGNORE: u32 = 42;

/// The operands of `AT`. The one after a boundary is its negation.
pub mod anchor {
    pub const START: u32 = 0;
    pub const LINE_START: u32 = 1;
    /// It means no more than `START` does.
    pub const SUBJECT_START: u32 = 2;
    pub const BOUNDARY: u32 = 3;
    pub const LAST_LINE_END: u32 = 5;
    pub const LINE_END: u32 = 6;
    pub const END: u32 = 7;
    pub const LOCALE_BOUNDARY: u32 = 8;
    pub const UNICODE_BOUNDARY: u32 = 10;
}

const FOLDABLE: [u32; 4] = [GROUPREF, IN, LITERAL, NOT_LITERAL];
const FOLDS: [Fold; 3] = [Fold::Ascii, Fold::Locale, Fold::Unicode];

/// Split an opcode that ignores case into the plain opcode and the way it does so.
pub fn split_fold(opcode: u32) -> (u32, Fold) {
    match opcode.checked_sub(GROUPREF_IGNORE).map(|offset| offset as usize) {
        Some(offset @ ..12) => (FOLDABLE[offset % 4], FOLDS[offset / 4]),
        _ => (opcode, Fold::Exact),
    }
}

/// The inverse of [`split_fold`].
pub fn with_fold(opcode: u32, fold: Fold) -> u32 {
    (GROUPREF_IGNORE..RANGE_UNI_IGNORE).find(|&folded| split_fold(folded) == (opcode, fold)).unwrap_or(opcode)
}

/// The words are not a program that `re._compiler` could have emitted.
#[derive(Debug, PartialEq, Eq)]
pub struct InvalidCode;

pub fn require(condition: bool) -> Result<(), InvalidCode> {
    if condition { Ok(()) } else { Err(InvalidCode) }
}

/// A cursor that never reads past the end.
pub struct Reader<'a> {
    words: &'a [u32],
    pub at: usize,
}

impl<'a> Reader<'a> {
    pub fn new(words: &'a [u32]) -> Self {
        Self { words, at: 0 }
    }

    pub fn is_finished(&self) -> bool {
        self.at == self.words.len()
    }

    pub fn peek_at(&self, at: usize) -> Result<u32, InvalidCode> {
        self.words.get(at).copied().ok_or(InvalidCode)
    }

    pub fn word(&mut self) -> Result<u32, InvalidCode> {
        Ok(self.words(1)?[0])
    }

    pub fn words(&mut self, count: usize) -> Result<&'a [u32], InvalidCode> {
        let words = self.words[self.at..].get(..count).ok_or(InvalidCode)?;
        self.at += count;
        Ok(words)
    }

    pub fn expect(&mut self, word: u32) -> Result<(), InvalidCode> {
        require(self.word()? == word)
    }

    /// Read an offset, which counts from its own position, and return the position that it points to.
    pub fn target(&mut self) -> Result<usize, InvalidCode> {
        let from = self.at;
        let offset = self.word()?;
        require(offset > 0)?;
        Ok(from + offset as usize)
    }
}
