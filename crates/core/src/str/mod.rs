//! Strings, laid out as CPython's.
//!
//! A string always has the least width that holds its text, so equal strings have equal storage. The characters are
//! followed by a zero, for C. An exact `str` is compact: its characters follow the struct, at offset 40 if they are
//! ASCII and otherwise at 56, after the UTF-8 cache. An instance of a subclass keeps them in an allocation of its own.

mod build;
pub mod codec;
mod intern;
pub mod iterator;
mod recurring;
mod statics;

pub use build::Fits;
pub use intern::Literal;
pub use statics::{LATIN1, StaticStr};
pub use taipan_text::{TextWriter, Width};

use crate::hooks::Hook;
use crate::object::{StartsWithHeader, Static};
use crate::prelude::*;
use std::cell::Cell;
use std::mem::offset_of;
use std::ptr::{self, NonNull};
use std::slice;

/// `format(value, spec)` for an exact `str` or an immediate number, without calling `__format__`. `None` declines.
pub static FORMAT_DIRECTLY: Hook<FormatFn> = Hook::empty();
pub type FormatFn = fn(&Thread, &Value, spec: &Str) -> PyResult<Option<Ref<Str>>>;

/// The bits of `Str::state`.
pub mod state {
    /// 1 if interned, 2 if immortal too, 3 if static as well.
    pub const INTERNED: u32 = 0b11;
    /// The bytes in a character: 1, 2 or 4.
    pub const KIND_SHIFT: u32 = 2;
    pub const KIND: u32 = 0b111 << KIND_SHIFT;
    pub const COMPACT: u32 = 1 << 5;
    pub const ASCII: u32 = 1 << 6;
    pub const STATIC: u32 = 1 << 7;
    pub const COMPACT_ASCII: u32 = COMPACT | ASCII;
}

/// What every string starts with: CPython's `PyASCIIObject`.
#[repr(C)]
pub struct Str {
    header: Header,
    len: Cell<usize>,
    /// -1 until computed.
    hash: Cell<i64>,
    state: Cell<u32>,
}

/// A zero-terminated UTF-8 copy of the text, made on demand. Compact ASCII strings need none.
#[repr(C)]
struct Utf8Cache {
    len: Cell<usize>,
    bytes: Cell<*mut u8>,
}

/// An immutable sequence of Unicode code points.
///
/// str(object) gives the informal text of an object. With an encoding or an error handler, the object must be
/// bytes-like, and is decoded; the defaults are 'utf-8' and 'strict'.
#[class("str", subclassable, marked_by = STR_SUBCLASS, flag = MATCH_SELF)]
struct SubclassStr {
    base: Str,
    #[untraced]
    utf8: Utf8Cache,
    /// Owned, and aligned for any width.
    characters: *mut [u32; 0],
}

const _: () = assert!(offset_of!(Str, len) == Str::LEN_OFFSET && offset_of!(Str, hash) == Str::HASH_OFFSET);
const _: () = assert!(offset_of!(Str, state) == Str::STATE_OFFSET && size_of::<Str>() == Str::ASCII_OFFSET);
const _: () = assert!(offset_of!(SubclassStr, characters) == Str::WIDE_OFFSET && size_of::<SubclassStr>() == 64);

impl NativeClass for Str {
    const TYPE: Static<Type> = SubclassStr::TYPE;
}

impl Trace for Str {
    const HOLDS_REFERENCES: bool = false;
}

// SAFETY: it is `repr(C)`, with the header first.
unsafe impl StartsWithHeader for Str {}

// SAFETY: both forms of string start with a `Str`.
unsafe impl Object for Str {
    const COLLECTED: bool = false;

    #[inline(always)]
    fn is_instance(class: &Type) -> bool {
        SubclassStr::is_instance(class)
    }
}

impl Str {
    pub const LEN_OFFSET: usize = 16;
    pub const HASH_OFFSET: usize = 24;
    pub const STATE_OFFSET: usize = 32;
    /// Where a compact ASCII string's characters are.
    pub const ASCII_OFFSET: usize = 40;
    /// Where any other compact string's characters are.
    pub const WIDE_OFFSET: usize = 56;

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn is_ascii(&self) -> bool {
        self.state.get() & state::ASCII != 0
    }

    #[inline(always)]
    fn is_compact_ascii(&self) -> bool {
        self.state.get() & state::COMPACT_ASCII == state::COMPACT_ASCII
    }

    #[inline(always)]
    fn unit_size(&self) -> usize {
        ((self.state.get() & state::KIND) >> state::KIND_SHIFT) as usize
    }

    #[inline]
    pub fn width(&self) -> Width {
        match self.unit_size() {
            _ if self.is_ascii() => Width::Ascii,
            1 => Width::Latin1,
            2 => Width::Ucs2,
            _ => Width::Ucs4,
        }
    }

    #[inline(always)]
    fn address(&self, offset: usize) -> *mut u8 {
        ptr::from_ref(self).cast::<u8>().cast_mut().wrapping_add(offset)
    }

    /// The characters, followed by a zero.
    #[inline(always)]
    pub fn data(&self) -> *mut u8 {
        if self.is_compact_ascii() {
            self.address(Self::ASCII_OFFSET)
        } else if self.state.get() & state::COMPACT != 0 {
            self.address(Self::WIDE_OFFSET)
        } else {
            // SAFETY: a string that is not compact is a `SubclassStr`.
            unsafe { self.address(Self::WIDE_OFFSET).cast::<*mut u8>().read() }
        }
    }

    #[inline(always)]
    fn raw_bytes(&self) -> &[u8] {
        // SAFETY: that is the extent of the characters, which change only while nothing else refers to the string.
        unsafe { slice::from_raw_parts(self.data(), self.len() * self.unit_size()) }
    }

    #[inline(always)]
    pub fn as_text(&self) -> Text<'_> {
        // SAFETY: as for `raw_bytes`, and the characters are aligned for their width.
        unsafe {
            if self.is_compact_ascii() {
                return Text::Latin1(slice::from_raw_parts(self.address(Self::ASCII_OFFSET), self.len()));
            }
            match self.unit_size() {
                1 => Text::Latin1(slice::from_raw_parts(self.data(), self.len())),
                2 => Text::Ucs2(slice::from_raw_parts(self.data().cast(), self.len())),
                _ => Text::Ucs4(slice::from_raw_parts(self.data().cast(), self.len())),
            }
        }
    }

    #[inline(always)]
    pub fn as_ascii(&self) -> Option<&str> {
        // SAFETY: ASCII is UTF-8, at one byte a character.
        self.is_ascii().then(|| unsafe { str::from_utf8_unchecked(slice::from_raw_parts(self.data(), self.len())) })
    }

    /// UTF-8, which is cached and followed by a zero. A lone surrogate is a `UnicodeEncodeError`.
    #[inline]
    pub fn to_str(&self, t: &Thread) -> PyResult<&str> {
        self.as_ascii().map_or_else(|| self.cached_utf8(t), Ok)
    }

    fn utf8_cache(&self) -> Option<&Utf8Cache> {
        // SAFETY: every string but a compact ASCII one has the cache after its `Str`.
        (!self.is_compact_ascii()).then(|| unsafe { &*self.address(size_of::<Self>()).cast() })
    }

    fn cached_utf8(&self, t: &Thread) -> PyResult<&str> {
        let cache = self.utf8_cache().expect("ASCII was dealt with");
        if cache.bytes.get().is_null() {
            let mut utf8 = Vec::new();
            taipan_text::codec::utf8::encode(self.as_text(), 0, &mut utf8)
                .map_err(|fault| codec::encode_error(t, "utf-8", self, &fault))?;
            cache.len.set(utf8.len());
            utf8.push(0);
            cache.bytes.set(Box::into_raw(utf8.into_boxed_slice()).cast());
        }
        // SAFETY: the cache holds what the encoder wrote, until the string dies or grows.
        Ok(unsafe { str::from_utf8_unchecked(slice::from_raw_parts(cache.bytes.get(), cache.len.get())) })
    }

    /// Nothing may be borrowing from the cache.
    unsafe fn drop_utf8_cache(&self) {
        if let Some(cache) = self.utf8_cache()
            && let Some(bytes) = NonNull::new(cache.bytes.replace(ptr::null_mut()))
        {
            // SAFETY: `cached_utf8` made it from a box of this length.
            drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(bytes.as_ptr(), cache.len.take() + 1)) });
        }
    }

    #[inline]
    pub fn equals(&self, other: &str) -> bool {
        self.as_ascii().map_or_else(|| self.as_text() == other, |ascii| ascii == other)
    }

    /// Cached.
    #[inline(always)]
    pub fn hash(&self) -> i64 {
        match self.hash.get() {
            -1 => self.compute_hash(),
            hash => hash,
        }
    }

    #[inline(never)]
    fn compute_hash(&self) -> i64 {
        self.hash.set(taipan_text::hash::hash_bytes(self.raw_bytes()) as i64);
        self.hash.get()
    }

    /// Applies a rich comparison to the texts.
    #[inline]
    pub fn compare(&self, other: &Self, comparison: Comparison) -> bool {
        match comparison {
            Comparison::Eq => self == other,
            Comparison::Ne => self != other,
            _ => comparison.holds(&self.as_text().cmp(&other.as_text()), &std::cmp::Ordering::Equal),
        }
    }

    /// The bytes that the string takes, as `__sizeof__` reports them.
    pub fn size_in_bytes(&self) -> usize {
        let cached = self.utf8_cache().filter(|cache| !cache.bytes.get().is_null());
        let fixed = match self.state.get() & state::COMPACT_ASCII {
            state::COMPACT_ASCII => Self::ASCII_OFFSET,
            state::COMPACT => Self::WIDE_OFFSET,
            _ => size_of::<SubclassStr>(),
        };
        fixed + (self.len() + 1) * self.unit_size() + cached.map_or(0, |cache| cache.len.get() + 1)
    }

    #[inline(never)]
    fn release_attachments(&self) {
        if self.is_interned() {
            intern::forget(self);
        }
        // SAFETY: the string is dead, so nothing borrows from it.
        unsafe {
            self.drop_utf8_cache();
            if self.state.get() & state::COMPACT == 0 {
                let words = build::words_for(self.len(), self.unit_size());
                drop(Box::from_raw(ptr::slice_from_raw_parts_mut(self.data().cast::<u32>(), words)));
            }
        }
    }
}

impl Drop for Str {
    #[inline(always)]
    fn drop(&mut self) {
        if self.state.get() & (state::COMPACT_ASCII | state::INTERNED) != state::COMPACT_ASCII {
            self.release_attachments();
        }
    }
}

impl PartialEq for Str {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other) || (self.len() == other.len() && self.has_same_characters(other))
    }
}

impl Str {
    /// The strings are equally long. Short ones are compared a word at a time, which avoids a call to `memcmp`.
    #[inline]
    fn has_same_characters(&self, other: &Self) -> bool {
        if self.is_compact_ascii() && other.is_compact_ascii() && self.len() < 8 {
            // SAFETY: cells are multiples of 16 bytes, so the word after the struct is inside the cell.
            let word = |string: &Self| u64::from_le(unsafe { string.address(Self::ASCII_OFFSET).cast::<u64>().read() });
            return (word(self) ^ word(other)) & ((1 << (8 * self.len())) - 1) == 0;
        }
        self.raw_bytes() == other.raw_bytes()
    }
}

impl Eq for Str {}

impl std::fmt::Display for Str {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.as_ascii() {
            Some(ascii) => out.pad(ascii),
            None => self.as_text().fmt(out),
        }
    }
}

impl From<Text<'_>> for Value {
    #[inline]
    fn from(text: Text) -> Self {
        Str::from_text(text).into()
    }
}

impl From<TextBuf> for Value {
    #[inline]
    fn from(text: TextBuf) -> Self {
        text.as_text().into()
    }
}
