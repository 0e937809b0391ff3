//! Making strings.

use super::{Str, SubclassStr, Utf8Cache, state};
use crate::heap::{self, HEAP};
use crate::prelude::*;
use std::cell::Cell;
use std::ops::Range;
use std::ptr::{self, NonNull};
use std::slice;
use taipan_text::{TextWriter, TooLarge, Width};

/// Turns a result that was too large into a `MemoryError`.
pub trait Fits<T> {
    fn fits(self, t: &Thread) -> PyResult<T>;
}

impl<T, E: Into<TooLarge>> Fits<T> for Result<T, E> {
    #[inline]
    fn fits(self, t: &Thread) -> PyResult<T> {
        self.map_err(|_| exception::memory_error(t))
    }
}

/// The 32-bit words that hold a subclass instance's characters and their terminator.
pub(super) fn words_for(len: usize, unit_size: usize) -> usize {
    ((len + 1) * unit_size).div_ceil(4)
}

#[inline(always)]
fn compact_size(len: usize, width: Width) -> Option<usize> {
    let start = if width == Width::Ascii { Str::ASCII_OFFSET } else { Str::WIDE_OFFSET };
    (len <= (isize::MAX as usize - 64) / 4).then(|| start + (len + 1) * width.unit_size())
}

impl Utf8Cache {
    fn empty() -> Self {
        Self { len: Cell::new(0), bytes: Cell::new(ptr::null_mut()) }
    }
}

impl Str {
    #[inline(always)]
    fn head(len: usize, width: Width, form: u32) -> Self {
        let bits = form
            | (width.unit_size() as u32) << state::KIND_SHIFT
            | if width == Width::Ascii { state::ASCII } else { 0 };
        Self { header: Header::new(), len: Cell::new(len), hash: Cell::new(-1), state: Cell::new(bits) }
    }

    /// A compact string of `len` characters, with room for `capacity`. This is `PyUnicode_New`.
    ///
    /// # Safety
    /// The characters must be written before they are read, and must need exactly `width`.
    #[inline(always)]
    pub unsafe fn uninitialized(len: usize, capacity: usize, width: Width) -> Option<Ref<Self>> {
        debug_assert!(len <= capacity);
        let string: NonNull<Self> = HEAP.allocate(compact_size(capacity, width)?, false)?.cast();
        // SAFETY: the room is fresh, and holds the struct, the cache if there is one, and the characters.
        unsafe {
            string.write(Self::head(len, width, state::COMPACT));
            string.as_ref().header.set_class(Self::static_type());
            if width != Width::Ascii {
                string.add(1).cast().write(Utf8Cache::empty());
            }
            string.as_ref().terminate();
            Some(Ref::from_raw(string))
        }
    }

    /// # Safety
    /// Nothing else may refer to the string, and it must have room for `len` characters and one more.
    #[inline(always)]
    unsafe fn terminate(&self) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.unit_size() {
                1 => self.data().add(self.len()).write(0),
                2 => self.data().cast::<u16>().add(self.len()).write(0),
                _ => self.data().cast::<u32>().add(self.len()).write(0),
            }
        }
    }

    /// # Safety
    /// Nothing else may read the characters from `start` on while the writer lives.
    #[inline(always)]
    pub unsafe fn writer(&self, start: usize) -> TextWriter<'_> {
        let (data, len) = (self.data(), self.len() - start);
        // SAFETY: these are the string's own characters.
        unsafe {
            match self.unit_size() {
                1 => TextWriter::Latin1(slice::from_raw_parts_mut(data.add(start), len)),
                2 => TextWriter::Ucs2(slice::from_raw_parts_mut(data.cast::<u16>().add(start), len)),
                _ => TextWriter::Ucs4(slice::from_raw_parts_mut(data.cast::<u32>().add(start), len)),
            }
        }
    }

    #[inline(always)]
    fn try_build(len: usize, capacity: usize, width: Width, fill: impl FnOnce(TextWriter)) -> Option<Ref<Self>> {
        // SAFETY: `fill` writes the characters, and the string is not shared until it has.
        unsafe {
            let string = Self::uninitialized(len, capacity, width)?;
            fill(string.writer(0));
            debug_assert_eq!(string.as_text().width(), width);
            Some(string)
        }
    }

    /// A string that `fill` writes in place. It must write all `len` characters, which must need exactly `width`.
    #[inline(always)]
    pub fn build(t: &Thread, len: usize, width: Width, fill: impl FnOnce(TextWriter)) -> PyResult<Ref<Self>> {
        if len == 0 {
            return Ok(Self::empty().to_ref());
        }
        Self::try_build(len, len, width, fill).ok_or_else(|| exception::memory_error(t))
    }

    #[inline(always)]
    fn copy_of(text: Text, width: impl FnOnce() -> Width) -> Option<Ref<Self>> {
        match Self::find_static(text) {
            Some(string) => Some(string.to_ref()),
            None => Self::try_build(text.len(), text.len(), width(), |mut out| out.write(text)),
        }
    }

    /// `ascii` is known to be ASCII.
    fn from_ascii(ascii: &[u8]) -> Ref<Self> {
        Self::copy_of(Text::Latin1(ascii), || Width::Ascii).unwrap_or_else(|| heap::out_of_memory())
    }

    pub fn new(text: &str) -> Ref<Self> {
        if text.is_ascii() { Self::from_ascii(text.as_bytes()) } else { Self::from_text(TextBuf::from(text).as_text()) }
    }

    /// `None` unless every byte is ASCII.
    #[inline]
    pub fn from_ascii_bytes(bytes: &[u8]) -> Option<Ref<Self>> {
        bytes.is_ascii().then(|| Self::from_ascii(bytes))
    }

    /// Narrows the text to the least width that holds it.
    #[inline]
    pub fn from_text(text: Text) -> Ref<Self> {
        match text {
            Text::Latin1(bytes) if bytes.is_ascii() => Self::from_ascii(bytes),
            _ => Self::from_wide(text),
        }
    }

    fn from_wide(text: Text) -> Ref<Self> {
        Self::copy_of(text, || text.width()).unwrap_or_else(|| heap::out_of_memory())
    }

    /// As `from_text`, for text so large that a copy may not fit.
    #[inline]
    pub fn try_from_text(t: &Thread, text: Text) -> PyResult<Ref<Self>> {
        match text {
            Text::Latin1(bytes) if bytes.len() < 4096 && bytes.is_ascii() => Ok(Self::from_ascii(bytes)),
            _ => Self::try_from_any(t, text),
        }
    }

    fn try_from_any(t: &Thread, text: Text) -> PyResult<Ref<Self>> {
        Self::copy_of(text, || text.width()).ok_or_else(|| exception::memory_error(t))
    }

    #[inline(always)]
    pub fn from_code_point(code: u32) -> Ref<Self> {
        match u8::try_from(code) {
            Ok(latin1) => Self::latin1(latin1).to_ref(),
            Err(_) => Self::from_wide_code_point(code),
        }
    }

    fn from_wide_code_point(code: u32) -> Ref<Self> {
        let string = match u16::try_from(code) {
            Ok(unit) => Self::try_build(1, 1, Width::Ucs2, |mut out| out.write(Text::Ucs2(&[unit]))),
            Err(_) => Self::try_build(1, 1, Width::Ucs4, |mut out| out.write(Text::Ucs4(&[code]))),
        };
        string.unwrap_or_else(|| heap::out_of_memory())
    }

    /// This text as an instance of `class`, which is `str` or derives from it.
    pub fn to_class(&self, t: &Thread, class: &Type) -> PyResult<Ref<Self>> {
        if ptr::eq(class, Self::static_type()) {
            return Ok(self.to_exact());
        }
        let (mut words, count) = (Vec::new(), words_for(self.len(), self.unit_size()));
        words.try_reserve_exact(count).fits(t)?;
        words.resize(count, 0u32);
        let characters = Box::into_raw(words.into_boxed_slice()).cast();
        let payload =
            SubclassStr { base: Self::head(self.len(), self.width(), 0), utf8: Utf8Cache::empty(), characters };
        // SAFETY: a `SubclassStr` starts with a `Str`, and nothing else has seen it yet.
        unsafe {
            let string = Ref::<Self>::from_raw(payload.allocate_as(class).into_raw().cast());
            string.writer(0).write(self.as_text());
            Ok(string)
        }
    }

    /// This string if it is an exact `str`, and otherwise a copy that is.
    #[inline]
    pub fn to_exact(&self) -> Ref<Self> {
        if self.is_exact() { self.to_ref() } else { Self::from_wide(self.as_text()) }
    }

    /// The exact string for `part`, which must be a slice of `self.as_text()`.
    #[inline(always)]
    pub fn part(&self, part: Text) -> Ref<Self> {
        debug_assert!(part.is_empty() || self.raw_bytes().as_ptr_range().contains(&part.raw_bytes().as_ptr()));
        match part {
            _ if part.len() == self.len() => self.to_exact(),
            Text::Latin1(ascii) if self.is_ascii() => Self::from_ascii(ascii),
            _ => Self::from_wide(part),
        }
    }

    /// The range must be in bounds.
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Ref<Self> {
        self.part(self.as_text().slice(range))
    }

    /// The string of one character at `index`.
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<Ref<Self>> {
        self.as_text().get(index).map(Self::from_code_point)
    }

    #[inline]
    pub fn concat(t: &Thread, parts: &[&Str]) -> PyResult<Ref<Self>> {
        Self::empty().join(t, parts.iter().copied())
    }

    /// The parts with this string between them. Both passes over `parts` must yield the same strings.
    #[inline]
    pub fn join<'a>(&self, t: &Thread, parts: impl Iterator<Item = &'a Str> + Clone) -> PyResult<Ref<Self>> {
        let (mut count, mut len, mut width, mut last_with_text) = (0usize, 0usize, Width::Ascii, Self::empty());
        for part in parts.clone() {
            (count, len) = (count + 1, len.saturating_add(part.len()));
            if !part.is_ascii() {
                width = width.max(part.width());
            }
            if !part.is_empty() {
                last_with_text = part;
            }
        }
        if count > 1 && !self.is_empty() {
            (len, width) = (len.saturating_add(self.len().saturating_mul(count - 1)), width.max(self.width()));
        }
        if len == last_with_text.len() {
            return Ok(last_with_text.to_exact());
        }
        Self::build(t, len, width, |mut out| {
            let mut needs_separator = false;
            for part in parts {
                if needs_separator {
                    self.write_to(&mut out);
                }
                part.write_to(&mut out);
                needs_separator = !self.is_empty();
            }
        })
    }

    /// Short strings are copied with the rest of their cell, which makes for fewer branches to mispredict.
    #[inline(always)]
    fn write_to(&self, out: &mut TextWriter) {
        let characters = self.address(Self::ASCII_OFFSET);
        // SAFETY: cells are multiples of 16 bytes, so that many bytes after the struct are inside the cell.
        unsafe {
            match self.len() {
                len @ ..8 if self.is_compact_ascii() => out.write_padded::<8>(&*characters.cast(), len),
                len @ ..24 if self.is_compact_ascii() => out.write_padded::<24>(&*characters.cast(), len),
                _ => out.write(self.as_text()),
            }
        }
    }

    /// `self + tail`.
    pub fn add(&self, t: &Thread, tail: &Str) -> PyResult<Ref<Self>> {
        self.add_with_room(t, tail, 0)
    }

    #[inline(always)]
    fn add_with_room(&self, t: &Thread, tail: &Str, spare: usize) -> PyResult<Ref<Self>> {
        if self.is_empty() || tail.is_empty() {
            return Ok(if tail.is_empty() { self } else { tail }.to_exact());
        }
        let (len, width) = (self.len() + tail.len(), self.width().max(tail.width()));
        let fill = |mut out: TextWriter| {
            out.write(self.as_text());
            out.write(tail.as_text());
        };
        Self::try_build(len, len + spare, width, fill).ok_or_else(|| exception::memory_error(t))
    }

    /// Whether the one holder of this string may change it.
    #[inline(always)]
    pub fn is_private(&self) -> bool {
        self.header.refcount() == 1 && self.state.get() & (state::COMPACT | state::INTERNED) == state::COMPACT
    }

    /// Whether C may still write the characters, as nothing depends on them yet.
    pub fn is_unused(&self) -> bool {
        self.is_private() && self.hash.get() == -1
    }

    /// A string of the same width with the first `len` characters, in place if it can be. Repeated growth is linear.
    ///
    /// # Safety
    /// Added characters must be written before they are read, and the result must still need its width.
    pub unsafe fn resize(t: &Thread, this: Ref<Self>, len: usize) -> PyResult<Ref<Self>> {
        let fits = |size| {
            // SAFETY: a private string came from the heap.
            let room = unsafe { HEAP.usable_size(NonNull::from(&this.header)) };
            (room / 2..=room).contains(&size)
        };
        if this.is_private() && compact_size(len, this.width()).is_some_and(fits) {
            this.len.set(len);
            this.hash.set(-1);
            // SAFETY: the only reference is ours, so nothing borrows from the string, and there is room.
            unsafe {
                this.drop_utf8_cache();
                this.terminate();
            }
            return Ok(this);
        }
        let capacity = len.saturating_add(if len > this.len() { this.len() / 4 } else { 0 });
        // SAFETY: the new string is not shared, and the caller writes the rest.
        unsafe {
            let new = Self::uninitialized(len, capacity, this.width()).ok_or_else(|| exception::memory_error(t))?;
            new.writer(0).write(this.as_text().slice(..len.min(this.len())));
            Ok(new)
        }
    }

    /// `this + tail`, in place when nothing else refers to `this`, so that repeated appending is linear.
    pub fn append(t: &Thread, this: Ref<Self>, tail: &Str) -> PyResult<Ref<Self>> {
        if !this.is_private() || ptr::eq(&*this, tail) {
            return this.add(t, tail);
        }
        let (old_len, len) = (this.len(), this.len() + tail.len());
        // SAFETY: a compact string with a count of one came from the heap.
        let room = unsafe { HEAP.usable_size(NonNull::from(&this.header)) };
        if tail.width() > this.width() || compact_size(len, this.width()).is_none_or(|size| size > room) {
            return this.add_with_room(t, tail, old_len / 4);
        }
        this.len.set(len);
        this.hash.set(-1);
        // SAFETY: the only reference is ours, so nothing borrows from the string, and there is room.
        unsafe {
            this.drop_utf8_cache();
            this.writer(old_len).write(tail.as_text());
            this.terminate();
        }
        Ok(this)
    }
}
