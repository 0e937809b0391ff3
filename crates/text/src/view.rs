//! A borrowed string in one of the three widths that `str` objects use.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Bound, RangeBounds};

use crate::unit::Unit;

/// A sequence of code points, which may include lone surrogates.
///
/// A view need not be as narrow as its contents allow: a slice of wide text stays wide. Comparison is by code point.
#[derive(Clone, Copy)]
pub enum Text<'a> {
    Latin1(&'a [u8]),
    Ucs2(&'a [u16]),
    Ucs4(&'a [u32]),
}

/// The narrowest storage that holds some text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    Ascii,
    Latin1,
    Ucs2,
    Ucs4,
}

impl Width {
    #[inline]
    pub const fn of(code: u32) -> Self {
        match code {
            0..0x80 => Self::Ascii,
            0x80..0x100 => Self::Latin1,
            0x100..0x1_0000 => Self::Ucs2,
            _ => Self::Ucs4,
        }
    }

    /// The number of bytes that a character takes.
    #[inline]
    pub const fn unit_size(self) -> usize {
        match self {
            Self::Ascii | Self::Latin1 => 1,
            Self::Ucs2 => 2,
            Self::Ucs4 => 4,
        }
    }
}

/// Evaluates the body with the slice behind a [`Text`], once for each width: `with_units!(text, |units| units.len())`.
#[macro_export]
macro_rules! with_units {
    ($text:expr, |$units:ident| $body:expr) => {
        match $text {
            $crate::Text::Latin1($units) => $body,
            $crate::Text::Ucs2($units) => $body,
            $crate::Text::Ucs4($units) => $body,
        }
    };
}

impl<'a> Text<'a> {
    /// Points at real memory, because even an empty `memcpy` from a dangling pointer is slow on some processors.
    pub const EMPTY: Text<'static> = Text::Latin1(b"\0".split_at(0).0);

    /// Views a string that is known to be ASCII.
    #[inline]
    pub const fn ascii(text: &'a str) -> Self {
        debug_assert!(text.is_ascii());
        Self::Latin1(text.as_bytes())
    }

    #[inline]
    pub fn len(self) -> usize {
        with_units!(self, |units| units.len())
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn get(self, index: usize) -> Option<u32> {
        with_units!(self, |units| units.get(index).map(|unit| unit.code()))
    }

    /// The code point at `index`, which must be in range.
    #[inline]
    pub fn at(self, index: usize) -> u32 {
        with_units!(self, |units| units[index].code())
    }

    /// Whether `index` is in range and holds the given ASCII character.
    #[inline]
    pub fn has_at(self, index: usize, ascii: u8) -> bool {
        self.get(index) == Some(ascii.into())
    }

    #[inline(always)]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last + 1,
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len(),
        };
        with_units!(self, |units| Unit::text(&units[start..end]))
    }

    #[inline]
    pub fn chars(self) -> Chars<'a> {
        Chars { text: self, front: 0, back: self.len() }
    }

    /// Scans for the narrowest storage that would hold this text.
    #[inline]
    pub fn width(self) -> Width {
        match self {
            Self::Latin1(units) if units.is_ascii() => Width::Ascii,
            Self::Latin1(_) => Width::Latin1,
            Self::Ucs2(units) => scan_width(units),
            Self::Ucs4(units) => scan_width(units),
        }
    }

    #[inline]
    pub fn is_ascii(self) -> bool {
        self.width() == Width::Ascii
    }

    /// The storage, in native byte order.
    #[inline]
    pub fn raw_bytes(self) -> &'a [u8] {
        with_units!(self, |units| bytemuck::cast_slice(units))
    }

    /// Copies into `target`, which has the same length and is wide enough for every character.
    #[inline]
    pub fn copy_to<U: Unit>(self, target: &mut [U]) {
        match U::units(self) {
            Some(same) => target.copy_from_slice(same),
            None => with_units!(self, |units| convert(units, target)),
        }
    }
}

/// The widths' limits are powers of two, so the union of all bits decides as well as the maximum, and vectorises.
fn scan_width<U: Unit>(units: &[U]) -> Width {
    if units.len() < 16 {
        return Width::of(units.iter().fold(0, |bits, unit| bits | unit.code()));
    }
    let mut bits = 0;
    for block in units.chunks(64) {
        bits |= block.iter().fold(U::default(), |bits, &unit| bits | unit).code();
        if Width::of(bits) == Width::of(U::MAX) {
            break;
        }
    }
    Width::of(bits)
}

fn convert<S: Unit, T: Unit>(source: &[S], target: &mut [T]) {
    assert_eq!(source.len(), target.len());
    for (to, from) in target.iter_mut().zip(source) {
        *to = T::from_code(from.code());
    }
}

fn compare<A: Unit, B: Unit>(a: &[A], b: &[B]) -> Ordering {
    a.iter().map(|unit| unit.code()).cmp(b.iter().map(|unit| unit.code()))
}

/// Equal blocks are skipped with `memcmp`, whose order is that of bytes and so of no use.
fn compare_wide<U: Unit>(a: &[U], b: &[U]) -> Ordering {
    let skip = |from: usize, size: usize| {
        let pairs = a[from..].chunks(size).zip(b[from..].chunks(size));
        from + pairs.take_while(|(a, b)| a[0] == b[0] && a == b).map(|(a, _)| a.len()).sum::<usize>()
    };
    let same = skip(skip(0, 1024), 64);
    a[same..].cmp(&b[same..])
}

impl PartialEq for Text<'_> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Latin1(a), Self::Latin1(b)) => a == b,
            (Self::Ucs2(a), Self::Ucs2(b)) => a == b,
            (Self::Ucs4(a), Self::Ucs4(b)) => a == b,
            _ => self.len() == other.len() && self.cmp(other).is_eq(),
        }
    }
}

impl Eq for Text<'_> {}

impl PartialEq<str> for Text<'_> {
    #[inline]
    fn eq(&self, other: &str) -> bool {
        match *self {
            Self::Latin1(units) if other.is_ascii() => units == other.as_bytes(),
            _ => self.chars().eq(other.chars().map(u32::from)),
        }
    }
}

impl PartialEq<&str> for Text<'_> {
    #[inline]
    fn eq(&self, other: &&str) -> bool {
        *self == **other
    }
}

impl Ord for Text<'_> {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (*self, *other) {
            (Self::Latin1([a, ..]), Self::Latin1([b, ..])) if a != b => a.cmp(b),
            _ => self.compare_fully(*other),
        }
    }
}

impl Text<'_> {
    fn compare_fully(self, other: Self) -> Ordering {
        match (self, other) {
            (Self::Latin1(a), Self::Latin1(b)) => a.cmp(b),
            (Self::Ucs2(a), Self::Ucs2(b)) => compare_wide(a, b),
            (Self::Ucs4(a), Self::Ucs4(b)) => compare_wide(a, b),
            (a, b) => with_units!(a, |a| with_units!(b, |b| compare(a, b))),
        }
    }
}

impl PartialOrd for Text<'_> {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Rust strings cannot hold surrogates, so those are shown as `\udXXX`.
impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut shown = String::with_capacity(self.len());
        for code in self.chars() {
            match char::from_u32(code) {
                Some(c) => shown.push(c),
                None => shown += &format!("\\u{code:04x}"),
            }
        }
        f.pad(&shown)
    }
}

impl fmt::Debug for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.to_string(), f)
    }
}

/// The code points of a [`Text`]. Hot loops do better with [`with_units!`].
#[derive(Clone)]
pub struct Chars<'a> {
    text: Text<'a>,
    front: usize,
    back: usize,
}

impl Iterator for Chars<'_> {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        (self.front < self.back).then(|| {
            self.front += 1;
            self.text.at(self.front - 1)
        })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.back - self.front, Some(self.back - self.front))
    }
}

impl DoubleEndedIterator for Chars<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<u32> {
        (self.front < self.back).then(|| {
            self.back -= 1;
            self.text.at(self.back)
        })
    }
}

impl ExactSizeIterator for Chars<'_> {}
