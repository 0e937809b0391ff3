//! Owned text under construction.

use std::collections::TryReserveError;
use std::fmt;

use crate::codec::utf8;
use crate::{Text, Unit, Width, with_units};

/// A result that does not fit in memory: Python's `MemoryError`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

impl From<TryReserveError> for TooLarge {
    fn from(_: TryReserveError) -> Self {
        Self
    }
}

/// A growable string that widens only when a character requires it.
///
/// A size that a program chooses freely, such as a field width, goes through the methods that return [`TooLarge`].
#[derive(Clone, Default)]
pub struct TextBuf(Storage);

#[derive(Clone)]
enum Storage {
    Latin1(Vec<u8>),
    Ucs2(Vec<u16>),
    Ucs4(Vec<u32>),
}

impl Default for Storage {
    #[inline]
    fn default() -> Self {
        Self::Latin1(Vec::new())
    }
}

macro_rules! with_vec {
    ($storage:expr, |$units:ident| $body:expr) => {
        match $storage {
            Storage::Latin1($units) => $body,
            Storage::Ucs2($units) => $body,
            Storage::Ucs4($units) => $body,
        }
    };
}

impl TextBuf {
    #[inline]
    pub const fn new() -> Self {
        Self(Storage::Latin1(Vec::new()))
    }

    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        Self::from_latin1(Vec::with_capacity(capacity))
    }

    #[inline]
    pub fn from_latin1(units: Vec<u8>) -> Self {
        Self(Storage::Latin1(units))
    }

    /// The storage of a buffer that has only ever held Latin-1.
    pub fn into_latin1(self) -> Option<Vec<u8>> {
        if let Storage::Latin1(units) = self.0 { Some(units) } else { None }
    }

    #[inline]
    pub fn as_text(&self) -> Text<'_> {
        with_vec!(&self.0, |units| Unit::text(units))
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.as_text().len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Empties the buffer for reuse, keeping its storage only if that is narrow and holds at most `limit` characters.
    #[inline]
    pub fn reset(&mut self, limit: usize) {
        match &mut self.0 {
            Storage::Latin1(units) if units.capacity() <= limit => units.clear(),
            _ => *self = Self::new(),
        }
    }

    /// Keeps the storage, and so its width.
    #[inline]
    pub fn truncate(&mut self, len: usize) {
        with_vec!(&mut self.0, |units| units.truncate(len));
    }

    #[inline]
    pub fn clear(&mut self) {
        self.truncate(0);
    }

    #[inline]
    pub fn try_reserve(&mut self, additional: usize) -> Result<(), TooLarge> {
        Ok(with_vec!(&mut self.0, |units| units.try_reserve(additional))?)
    }

    #[inline]
    pub fn push(&mut self, code: u32) {
        match &mut self.0 {
            Storage::Latin1(units) if code <= 0xFF => units.push(code as u8),
            Storage::Ucs2(units) if code <= 0xFFFF => units.push(code as u16),
            Storage::Ucs4(units) => units.push(code),
            _ => self.push_wider(code),
        }
    }

    #[cold]
    fn push_wider(&mut self, code: u32) {
        self.widen(Width::of(code));
        self.push(code);
    }

    #[inline]
    pub fn push_char(&mut self, c: char) {
        self.push(c.into());
    }

    #[inline(always)]
    pub fn push_latin1(&mut self, latin1: &[u8]) {
        match &mut self.0 {
            Storage::Latin1(units) => extend(units, latin1),
            _ => self.push_mixed(Text::Latin1(latin1)),
        }
    }

    /// As `push_latin1`, without a call to copy so few.
    #[inline(always)]
    pub fn push_array<const N: usize>(&mut self, latin1: [u8; N]) {
        match &mut self.0 {
            Storage::Latin1(units) => units.extend((0..N).map(|index| latin1[index])),
            _ => self.push_mixed(Text::Latin1(&latin1)),
        }
    }

    #[inline]
    pub fn push_str(&mut self, text: &str) {
        if text.is_ascii() { self.push_latin1(text.as_bytes()) } else { utf8::append_valid(text.as_bytes(), self) }
    }

    #[inline(always)]
    pub fn push_text(&mut self, text: Text<'_>) {
        match text {
            Text::Latin1(latin1) => self.push_latin1(latin1),
            _ => self.push_mixed(text),
        }
    }

    fn push_mixed(&mut self, text: Text<'_>) {
        if matches!((&self.0, text), (Storage::Latin1(_), _) | (Storage::Ucs2(_), Text::Ucs4(_))) {
            self.widen(text.width());
        }
        with_vec!(&mut self.0, |units| append(units, text));
    }

    /// Appends `count` copies of a character.
    #[inline]
    pub fn push_repeated(&mut self, code: u32, count: usize) -> Result<(), TooLarge> {
        if count == 0 { Ok(()) } else { self.fill(code, count) }
    }

    fn fill(&mut self, code: u32, count: usize) -> Result<(), TooLarge> {
        self.widen(Width::of(code));
        self.try_reserve(count)?;
        with_vec!(&mut self.0, |units| units.resize(units.len() + count, Unit::from_code(code)));
        Ok(())
    }

    fn widen(&mut self, width: Width) {
        self.0 = match (&self.0, width) {
            (Storage::Latin1(old), Width::Ucs2) => Storage::Ucs2(widened(old, old.capacity())),
            (Storage::Latin1(old), Width::Ucs4) => Storage::Ucs4(widened(old, old.capacity())),
            (Storage::Ucs2(old), Width::Ucs4) => Storage::Ucs4(widened(old, old.capacity())),
            _ => return,
        };
    }
}

/// The pieces between matches and fields are often so short that calling `memcpy` would dominate.
#[inline(always)]
pub(crate) fn extend<U: Unit>(target: &mut Vec<U>, units: &[U]) {
    match *units {
        [] => {}
        [unit] => target.push(unit),
        _ => target.extend_from_slice(units),
    }
}

fn widened<S: Unit, T: Unit>(old: &[S], capacity: usize) -> Vec<T> {
    let mut units = Vec::new();
    // If the spare room cannot be had, whoever comes to fill it finds that out.
    _ = units.try_reserve(capacity);
    append(&mut units, S::text(old));
    units
}

fn append<U: Unit>(target: &mut Vec<U>, text: Text<'_>) {
    match U::units(text) {
        Some(same) => extend(target, same),
        None => with_units!(text, |units| target.extend(units.iter().map(|unit| U::from_code(unit.code())))),
    }
}

impl fmt::Write for TextBuf {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }
}

impl Extend<u32> for TextBuf {
    fn extend<I: IntoIterator<Item = u32>>(&mut self, codes: I) {
        codes.into_iter().for_each(|code| self.push(code));
    }
}

impl FromIterator<u32> for TextBuf {
    fn from_iter<I: IntoIterator<Item = u32>>(codes: I) -> Self {
        let codes = codes.into_iter();
        let mut buf = Self::with_capacity(codes.size_hint().0);
        buf.extend(codes);
        buf
    }
}

impl From<&str> for TextBuf {
    fn from(text: &str) -> Self {
        let mut buf = Self::with_capacity(text.len());
        buf.push_str(text);
        buf
    }
}

impl From<String> for TextBuf {
    fn from(text: String) -> Self {
        if text.is_ascii() { Self::from_latin1(text.into_bytes()) } else { text.as_str().into() }
    }
}

impl From<Text<'_>> for TextBuf {
    fn from(text: Text<'_>) -> Self {
        let mut buf = Self::new();
        buf.push_text(text);
        buf
    }
}

impl PartialEq for TextBuf {
    fn eq(&self, other: &Self) -> bool {
        self.as_text() == other.as_text()
    }
}

impl Eq for TextBuf {}

/// By code point, since equal buffers may differ in width.
impl std::hash::Hash for TextBuf {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_usize(self.len());
        self.as_text().chars().for_each(|code| state.write_u32(code));
    }
}

impl fmt::Display for TextBuf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.as_text(), f)
    }
}

impl fmt::Debug for TextBuf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.as_text(), f)
    }
}

/// Takes the storage as it is, which may be wider than its contents need.
impl<U: Unit> From<Vec<U>> for TextBuf {
    #[inline]
    fn from(units: Vec<U>) -> Self {
        Self(match size_of::<U>() {
            1 => Storage::Latin1(bytemuck::cast_vec(units)),
            2 => Storage::Ucs2(bytemuck::cast_vec(units)),
            _ => Storage::Ucs4(bytemuck::cast_vec(units)),
        })
    }
}
