//! Character classes: everything that tests one character, other than a plain literal.
//!
//! The answers for Latin-1 are tabulated once; wider characters are put to the class's members.

use std::sync::OnceLock;

use taipan_text::{Unit, unicode};

use crate::code::{self, InvalidCode, Reader, require};
use crate::locale;
use crate::symbols::Symbols;

/// How case is ignored.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Fold {
    Exact,
    Ascii,
    Locale,
    Unicode,
}

impl Fold {
    pub fn lower(self, code: u32) -> u32 {
        match self {
            Self::Exact => code,
            Self::Ascii => u8::try_from(code).map_or(code, |byte| byte.to_ascii_lowercase().into()),
            Self::Locale => locale::lower(code),
            Self::Unicode => unicode::simple_lower(code),
        }
    }
}

pub fn is_ascii_cased(code: u32) -> bool {
    u8::try_from(code).is_ok_and(|byte| byte.is_ascii_alphabetic())
}

pub fn is_unicode_cased(code: u32) -> bool {
    unicode::simple_lower(code) != code || unicode::simple_upper(code) != code
}

/// What an escape such as `\d` stands for, in the order of `re._constants.CHCODES`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Category {
    Digit,
    Space,
    Word,
    LineBreak,
    LocaleWord,
    UnicodeDigit,
    UnicodeSpace,
    UnicodeWord,
    UnicodeLineBreak,
}

impl Category {
    fn numbered(number: u32) -> Option<Self> {
        use Category::*;
        let all =
            [Digit, Space, Word, LineBreak, LocaleWord, UnicodeDigit, UnicodeSpace, UnicodeWord, UnicodeLineBreak];
        all.get(number as usize).copied()
    }

    /// The answers for Latin-1. Not for the locale's category, whose answers change.
    fn table(self) -> &'static [bool; 256] {
        static TABLES: [OnceLock<[bool; 256]>; Category::UnicodeLineBreak as usize + 1] =
            [const { OnceLock::new() }; _];
        TABLES[self as usize].get_or_init(|| std::array::from_fn(|code| self.contains(code as u32)))
    }

    #[inline]
    pub fn contains(self, code: u32) -> bool {
        match self {
            Self::Digit => matches!(code, 0x30..=0x39),
            Self::Space => matches!(code, 0x09..=0x0D | 0x20),
            Self::LineBreak => code == 0x0A,
            Self::LocaleWord => code == 0x5F || locale::is_alnum(code),
            Self::UnicodeWord if code >= 0x80 => unicode::is_alnum(code),
            Self::Word | Self::UnicodeWord => matches!(code, 0x30..=0x39 | 0x41..=0x5A | 0x5F | 0x61..=0x7A),
            Self::UnicodeDigit => unicode::is_decimal(code),
            Self::UnicodeSpace => unicode::is_space(code),
            Self::UnicodeLineBreak => unicode::is_line_break(code),
        }
    }
}

#[derive(PartialEq)]
pub enum Member {
    Range(u32, u32),
    /// Also holds the characters whose upper case is in the range.
    CasedRange(u32, u32),
    Category {
        category: Category,
        negated: bool,
    },
    Bitmap([u32; 8]),
    /// The Basic Multilingual Plane in pages of 256: a byte for each page picks one of the `bitmaps`.
    Pages {
        choices: Vec<u8>,
        bitmaps: Vec<u32>,
    },
}

impl Member {
    fn read(reader: &mut Reader, opcode: u32) -> Result<Self, InvalidCode> {
        Ok(match opcode {
            code::LITERAL => reader.word().map(|code| Self::Range(code, code))?,
            code::RANGE => Self::Range(reader.word()?, reader.word()?),
            code::RANGE_UNI_IGNORE => Self::CasedRange(reader.word()?, reader.word()?),
            code::CATEGORY => {
                let number = reader.word()?;
                Self::Category {
                    category: Category::numbered(number / 2).ok_or(InvalidCode)?,
                    negated: number % 2 == 1,
                }
            }
            code::CHARSET => Self::Bitmap(reader.words(8)?.try_into().map_err(|_| InvalidCode)?),
            code::BIGCHARSET => {
                let count = reader.word()? as usize;
                let choices: Vec<u8> = reader.words(64)?.iter().flat_map(|word| word.to_ne_bytes()).collect();
                require(choices.iter().all(|&choice| usize::from(choice) < count))?;
                Self::Pages { choices, bitmaps: reader.words(count * 8)?.to_vec() }
            }
            _ => return Err(InvalidCode),
        })
    }

    fn contains(&self, code: u32) -> bool {
        let in_bitmap = |bitmap: &[u32]| bitmap[code as usize % 256 / 32] >> (code % 32) & 1 == 1;
        match *self {
            Self::Range(low, high) => (low..=high).contains(&code),
            Self::CasedRange(low, high) => [code, unicode::simple_upper(code)].iter().any(|c| (low..=high).contains(c)),
            Self::Category { category, negated } => category.contains(code) != negated,
            Self::Bitmap(ref bitmap) => code < 256 && in_bitmap(bitmap),
            Self::Pages { ref choices, ref bitmaps } => {
                choices.get(code as usize / 256).is_some_and(|&page| in_bitmap(&bitmaps[usize::from(page) * 8..]))
            }
        }
    }

    /// Marks the Latin-1 characters that the member contains.
    fn tabulate(&self, table: &mut [bool; 256]) {
        match *self {
            Self::Range(low, high) => {
                table.iter_mut().take(high as usize + 1).skip(low as usize).for_each(|it| *it = true)
            }
            Self::Category { category, negated } => {
                table.iter_mut().zip(category.table()).for_each(|(it, &is_member)| *it |= is_member != negated);
            }
            _ => table.iter_mut().zip(0..).for_each(|(it, code)| *it |= self.contains(code)),
        }
    }

    fn is_within_latin1(&self) -> bool {
        use Category::{Digit, LineBreak, Space, Word};
        matches!(
            self,
            Self::Range(_, ..256)
                | Self::Bitmap(_)
                | Self::Category { category: Digit | Space | Word | LineBreak, negated: false }
        )
    }
}

/// A class as the pattern spells it.
#[derive(PartialEq)]
pub struct Definition {
    pub members: Vec<Member>,
    pub negated: bool,
    pub fold: Fold,
}

impl Definition {
    /// Read members up to and including the word that ends them.
    pub fn read(reader: &mut Reader, fold: Fold) -> Result<Self, InvalidCode> {
        let mut definition = Self { members: Vec::new(), negated: false, fold };
        loop {
            match reader.word()? {
                code::FAILURE => return Ok(definition),
                code::NEGATE if definition.members.is_empty() => definition.negated = !definition.negated,
                opcode => definition.members.push(Member::read(reader, opcode)?),
            }
        }
    }

    #[inline(never)]
    fn contains(&self, code: u32) -> bool {
        let listed = |code| self.members.iter().any(|member| member.contains(code));
        let found = listed(self.fold.lower(code))
            || (self.fold == Fold::Locale && (listed(code) || listed(locale::upper(code))));
        found != self.negated
    }

    /// The answers for Latin-1, whose lower-case letters are all within it.
    fn table(&self) -> [bool; 256] {
        let mut listed = [false; 256];
        self.members.iter().for_each(|member| member.tabulate(&mut listed));
        if self.fold != Fold::Exact {
            let capitals = (0x41..=0x5A).chain(0xC0..=0xDE);
            capitals.for_each(|code| listed[code as usize] = listed[self.fold.lower(code) as usize]);
        }
        listed.map(|is_listed| is_listed != self.negated)
    }

    fn depends_on_locale(&self) -> bool {
        let is_local = |member: &Member| matches!(member, Member::Category { category: Category::LocaleWord, .. });
        self.fold == Fold::Locale || self.members.iter().any(is_local)
    }

    fn is_within_latin1(&self) -> bool {
        !self.negated && self.fold != Fold::Unicode && self.members.iter().all(Member::is_within_latin1)
    }
}

/// The quickest way to find where a run of members ends.
#[derive(Clone, Copy)]
enum Scan {
    Everything,
    AllBut(u8),
    Table,
    /// The locale may change between matches, so there is no table.
    Untabulated,
}

pub struct Class {
    table: [bool; 256],
    scan: Scan,
    /// At least the members.
    pub symbols: Symbols,
    pub definition: Definition,
}

impl Class {
    pub fn new(definition: Definition) -> Self {
        let scan = match (&definition.members[..], definition.negated, definition.fold) {
            _ if definition.depends_on_locale() => Scan::Untabulated,
            ([], true, _) => Scan::Everything,
            (&[Member::Range(low @ ..256, high)], true, Fold::Exact) if low == high => Scan::AllBut(low as u8),
            _ => Scan::Table,
        };
        let table = if matches!(scan, Scan::Untabulated) { [true; 256] } else { definition.table() };
        let symbols = Symbols::of_table(&table, !definition.is_within_latin1());
        Self { table, scan, symbols, definition }
    }

    #[inline]
    pub fn contains(&self, code: u32) -> bool {
        match self.table.get(code as usize) {
            Some(&answer) if !matches!(self.scan, Scan::Untabulated) => answer,
            _ => self.definition.contains(code),
        }
    }

    /// How many of the leading `units` are members.
    #[inline]
    pub fn run_length<U: Unit>(&self, units: &[U]) -> usize {
        let end = match self.scan {
            Scan::Everything => None,
            Scan::AllBut(byte) => position_of(byte, units),
            Scan::Table => units.iter().position(|unit| {
                !self.table.get(unit.code() as usize).copied().unwrap_or_else(|| self.definition.contains(unit.code()))
            }),
            Scan::Untabulated => units.iter().position(|unit| !self.definition.contains(unit.code())),
        };
        end.unwrap_or(units.len())
    }
}

#[inline]
fn position_of<U: Unit>(byte: u8, units: &[U]) -> Option<usize> {
    match U::text(units) {
        taipan_text::Text::Latin1(bytes) => memchr::memchr(byte, bytes),
        _ => units.iter().position(|unit| unit.code() == byte.into()),
    }
}
