//! `bytes` and `bytearray`, laid out as CPython's. The contents of both are followed by a zero, for C.

mod array;

pub use array::{ByteArray, ByteArrayView};

use crate::heap;
use crate::prelude::*;
use std::cell::Cell;
use std::mem::offset_of;
use std::{ptr, slice};

/// bytes(source, encoding, errors): an immutable sequence of bytes.
///
/// The source is an iterable of ints below 256, a string with its encoding, anything that has a buffer, or a length,
/// which gives that many zeros. Without one, the sequence is empty.
#[class("bytes", subclassable, marked_by = BYTES_SUBCLASS, flag = MATCH_SELF, item_size = 1, size = Bytes::size_in_bytes)]
pub struct Bytes {
    header: Header,
    len: usize,
    /// -1 until computed.
    hash: Cell<i64>,
}

const _: () = assert!(offset_of!(Bytes, len) == Bytes::LEN_OFFSET && size_of::<Bytes>() == Bytes::DATA_OFFSET);

/// An immortal `bytes` of at most one byte.
#[repr(C, align(16))]
struct StaticBytes(Bytes, [u8; 2]);

impl StaticBytes {
    const fn new(len: usize, byte: u8) -> Self {
        Self(Bytes { header: Header::immortal(Bytes::TYPE), len, hash: Cell::new(-1) }, [byte, 0])
    }
}

static EMPTY: Global<StaticBytes> = Global::new(StaticBytes::new(0, 0));
static SINGLE: Global<[StaticBytes; 256]> = {
    let mut table = [const { StaticBytes::new(1, 0) }; 256];
    let mut byte = 0;
    while byte < table.len() {
        table[byte].1[0] = byte as u8;
        byte += 1;
    }
    Global::new(table)
};

impl Bytes {
    pub const LEN_OFFSET: usize = 16;
    pub const DATA_OFFSET: usize = 32;
    pub const MAX_LEN: usize = isize::MAX as usize - Self::DATA_OFFSET - 1;

    #[inline(always)]
    pub fn empty() -> &'static Self {
        &EMPTY.0
    }

    /// # Safety
    /// The contents must be written, through `data`, before they are read.
    #[inline(always)]
    pub unsafe fn uninitialized(class: &Type, len: usize) -> Option<Ref<Self>> {
        if len > Self::MAX_LEN {
            return None;
        }
        let bytes = heap::try_allocate(class, Self { header: Header::new(), len, hash: Cell::new(-1) })?;
        // SAFETY: the size includes the terminator.
        unsafe { bytes.data().add(len).write(0) };
        Some(bytes)
    }

    #[inline(always)]
    fn copy_of(class: &Type, contents: &[u8]) -> Option<Ref<Self>> {
        match contents {
            [] if ptr::eq(class, Self::static_type()) => Some(Self::empty().to_ref()),
            &[byte] if ptr::eq(class, Self::static_type()) => Some(SINGLE[usize::from(byte)].0.to_ref()),
            // SAFETY: the new object has room for exactly the contents.
            _ => unsafe {
                let bytes = Self::uninitialized(class, contents.len())?;
                let room = slice::from_raw_parts_mut(bytes.data(), contents.len());
                taipan_text::TextWriter::Latin1(room).write(Text::Latin1(contents));
                Some(bytes)
            },
        }
    }

    pub fn new(contents: &[u8]) -> Ref<Self> {
        Self::copy_of(Self::static_type(), contents).unwrap_or_else(|| heap::out_of_memory())
    }

    /// An instance of `class`, which is `bytes` or derives from it.
    pub fn new_as(t: &Thread, class: &Type, contents: &[u8]) -> PyResult<Ref<Self>> {
        Self::copy_of(class, contents).ok_or_else(|| exception::memory_error(t))
    }

    /// Zeroed bytes that `fill` writes before anything else sees them.
    #[inline]
    pub fn build(t: &Thread, len: usize, fill: impl FnOnce(&mut [u8])) -> PyResult<Ref<Self>> {
        Self::overwrite(t, len, |contents| {
            contents.fill(0);
            fill(contents);
        })
    }

    /// As `build` without the zeroing, for a `fill` that writes every byte and reads none first.
    #[inline]
    pub fn overwrite(t: &Thread, len: usize, fill: impl FnOnce(&mut [u8])) -> PyResult<Ref<Self>> {
        if len == 0 {
            fill(&mut []);
            return Ok(Self::empty().to_ref());
        }
        // SAFETY: `fill` writes the contents, and the object is not shared until it has.
        unsafe {
            let bytes = Self::uninitialized(Self::static_type(), len).ok_or_else(|| Self::too_large(t, len))?;
            fill(slice::from_raw_parts_mut(bytes.data(), len));
            Ok(bytes)
        }
    }

    #[cold]
    fn too_large(t: &Thread, len: usize) -> Raised {
        if len > Self::MAX_LEN {
            error!(t, OverflowError, "byte string is too large")
        } else {
            exception::memory_error(t)
        }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn size_in_bytes(&self) -> usize {
        Self::DATA_OFFSET + self.len + 1
    }

    #[inline(always)]
    pub fn data(&self) -> *mut u8 {
        ptr::from_ref(self).wrapping_add(1).cast_mut().cast()
    }

    #[inline(always)]
    pub fn as_slice(&self) -> &[u8] {
        // SAFETY: the contents follow the struct, and do not change once it is shared.
        unsafe { slice::from_raw_parts(self.data(), self.len) }
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<u8> {
        self.as_slice().get(index).copied()
    }

    /// Cached.
    #[inline]
    pub fn hash(&self) -> i64 {
        if self.hash.get() == -1 {
            self.hash.set(taipan_text::hash::hash_bytes(self.as_slice()) as i64);
        }
        self.hash.get()
    }
}

#[slot(Bytes, get_buffer)]
fn get_buffer(this: &Bytes, _flags: i32) -> Buffer {
    // SAFETY: the contents of a `bytes` never move.
    unsafe { Buffer::of_bytes(this.to_value(), ptr::slice_from_raw_parts_mut(this.data(), this.len), false, None) }
}
