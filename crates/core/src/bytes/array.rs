//! `bytearray`: a growable block that may also have a gap in front, so that deleting a prefix takes constant time.
//!
//! While the contents are exported, as a buffer or a [`ByteArrayView`], they may be written but their length is fixed.

use crate::heap::{self, HEAP};
use crate::prelude::*;
use std::alloc::{self, Layout};
use std::cell::Cell;
use std::mem::offset_of;
use std::ops::{Deref, Range};
use std::{ptr, slice};
use taipan_text::TextWriter;

/// bytearray(source, encoding, errors): a mutable sequence of bytes.
///
/// The source is an iterable of ints below 256, a string with its encoding, anything that has a buffer, or a length,
/// which gives that many zeros. Without one, the sequence is empty.
#[class("bytearray", subclassable, unhashable, flag = MATCH_SELF)]
pub struct ByteArray {
    header: Header,
    len: Cell<usize>,
    /// The size of `block`, which is null if this is zero.
    allocated: Cell<usize>,
    block: Cell<*mut u8>,
    /// The first byte: inside `block`, or a shared terminator if there is no block.
    start: Cell<*mut u8>,
    exports: Cell<usize>,
}

const _: () = assert!(offset_of!(ByteArray, len) == ByteArray::LEN_OFFSET && size_of::<ByteArray>() == 56);
const _: () = assert!(offset_of!(ByteArray, start) == ByteArray::START_OFFSET);

fn no_contents() -> *mut u8 {
    c"".as_ptr().cast_mut().cast()
}

/// The contents of a `bytearray`, which cannot be resized while this lives.
pub struct ByteArrayView<'a>(&'a ByteArray);

impl Deref for ByteArrayView<'_> {
    type Target = [u8];

    #[inline(always)]
    fn deref(&self) -> &[u8] {
        // SAFETY: the export keeps the contents where they are.
        unsafe { slice::from_raw_parts(self.0.start.get(), self.0.len()) }
    }
}

impl Drop for ByteArrayView<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.exports.update(|count| count - 1);
    }
}

impl ByteArray {
    pub const LEN_OFFSET: usize = 16;
    pub const START_OFFSET: usize = 40;

    /// An empty instance of `class`, which is `bytearray` or derives from it.
    #[inline]
    pub fn empty_as(class: &Type) -> Ref<Self> {
        let (block, start) = (Cell::new(ptr::null_mut()), Cell::new(no_contents()));
        Self { header: Header::new(), len: Cell::new(0), allocated: Cell::new(0), block, start, exports: Cell::new(0) }
            .allocate_as(class)
    }

    pub fn new(contents: &[u8]) -> Ref<Self> {
        Self::try_build(contents.len(), |out| TextWriter::Latin1(out).write(Text::Latin1(contents)))
            .unwrap_or_else(|| heap::out_of_memory())
    }

    /// For a `fill` that writes every byte and reads none first.
    #[inline]
    pub fn overwrite(t: &Thread, len: usize, fill: impl FnOnce(&mut [u8])) -> PyResult<Ref<Self>> {
        Self::try_build(len, fill).ok_or_else(|| exception::memory_error(t))
    }

    #[inline]
    fn try_build(len: usize, fill: impl FnOnce(&mut [u8])) -> Option<Ref<Self>> {
        let array = Self::empty_as(Self::static_type());
        array.set_len(len)?;
        array.with_mut(fill);
        Some(array)
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The size of the block, terminator included.
    pub fn allocated(&self) -> usize {
        self.allocated.get()
    }

    #[inline(always)]
    pub fn data(&self) -> *mut u8 {
        self.start.get()
    }

    #[inline(always)]
    pub fn view(&self) -> ByteArrayView<'_> {
        self.exports.update(|count| count + 1);
        ByteArrayView(self)
    }

    /// `edit` must not read the contents by another route, which a buffer passed as an argument may be.
    #[inline(always)]
    pub fn with_mut<R>(&self, edit: impl FnOnce(&mut [u8]) -> R) -> R {
        let _export = self.view();
        // SAFETY: the export keeps the contents where they are.
        edit(unsafe { slice::from_raw_parts_mut(self.data(), self.len()) })
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<u8> {
        // SAFETY: in bounds.
        (index < self.len()).then(|| unsafe { self.data().add(index).read() })
    }

    /// `None` if the index is out of range.
    #[inline(always)]
    pub fn set(&self, index: usize, byte: u8) -> Option<()> {
        // SAFETY: in bounds.
        (index < self.len()).then(|| unsafe { self.data().add(index).write(byte) })
    }

    #[inline]
    pub fn check_resizable(&self, t: &Thread) -> PyResult<()> {
        if self.exports.get() > 0 {
            raise!(t, BufferError, "Existing exports of data: object cannot be re-sized");
        }
        Ok(())
    }

    /// New bytes are zero.
    pub fn resize(&self, t: &Thread, len: usize) -> PyResult<()> {
        let old_len = self.len();
        self.resize_uninitialized(t, len)?;
        if len > old_len {
            self.with_mut(|contents| contents[old_len..].fill(0));
        }
        Ok(())
    }

    #[inline]
    pub fn push(&self, t: &Thread, byte: u8) -> PyResult<()> {
        self.resize_uninitialized(t, self.len() + 1)?;
        self.set(self.len() - 1, byte);
        Ok(())
    }

    #[inline]
    pub fn extend(&self, t: &Thread, tail: &[u8]) -> PyResult<()> {
        let old_len = self.len();
        self.resize_uninitialized(t, old_len + tail.len())?;
        self.with_mut(|contents| TextWriter::Latin1(&mut contents[old_len..]).write(Text::Latin1(tail)));
        Ok(())
    }

    /// Replaces the bytes in `range`, which must be in bounds. `new` may be an export of this array.
    pub fn splice(&self, t: &Thread, range: Range<usize>, new: &[u8]) -> PyResult<()> {
        let (old_len, tail_at) = (self.len(), range.start + new.len());
        assert!(range.start <= range.end && range.end <= old_len);
        let len = old_len - range.len() + new.len();
        if len > old_len {
            self.resize_uninitialized(t, len)?;
            self.with_mut(|contents| contents.copy_within(range.end..old_len, tail_at));
        } else if len < old_len {
            self.check_resizable(t)?;
            if range.start == 0 {
                self.start.set(self.data().wrapping_add(old_len - len));
                self.len.set(len);
            } else {
                self.with_mut(|contents| contents.copy_within(range.end.., tail_at));
            }
            self.set_len(len).ok_or_else(|| exception::memory_error(t))?;
        }
        // SAFETY: the gap is in bounds and of this length, and `copy_from` allows overlap.
        unsafe { self.data().add(range.start).copy_from(new.as_ptr(), new.len()) };
        Ok(())
    }

    #[inline]
    fn resize_uninitialized(&self, t: &Thread, len: usize) -> PyResult<()> {
        if len == self.len() {
            return Ok(());
        }
        self.check_resizable(t)?;
        self.set_len(len).ok_or_else(|| exception::memory_error(t))
    }

    /// There are no exports. Keeps the block while it has room and is at least half used.
    #[inline]
    fn set_len(&self, len: usize) -> Option<()> {
        let allocated = self.allocated();
        if allocated == 0 && len == 0 {
            return Some(());
        }
        let room = if allocated == 0 { 0 } else { allocated - (self.data().addr() - self.block.get().addr()) };
        if len >= room || (len < allocated / 2 && allocated > 64) {
            // Only gradual growth is given slack, since a big jump tends to be the final size.
            let is_gradual = len >= room && allocated > 0 && len <= allocated + allocated / 2;
            self.reallocate(len.checked_add(if is_gradual { len / 4 + 8 } else { 1 })?)?;
        }
        self.len.set(len);
        // SAFETY: the block has room for `len` bytes and the terminator.
        unsafe { self.data().add(len).write(0) };
        Some(())
    }

    /// Moves the contents, or as much as fits, to the front of a block of `size` bytes.
    fn reallocate(&self, size: usize) -> Option<()> {
        let (layout, old_block) = (Layout::array::<u8>(size).ok()?, self.block.get());
        // SAFETY: `size` is not zero, and the old block was allocated with `allocated` bytes.
        let block = unsafe {
            if old_block.is_null() {
                alloc::alloc(layout)
            } else {
                if self.data() != old_block {
                    old_block.copy_from(self.data(), self.len() + 1);
                    self.start.set(old_block);
                }
                alloc::realloc(old_block, Layout::array::<u8>(self.allocated()).ok()?, size)
            }
        };
        (!block.is_null()).then(|| {
            if !old_block.is_null() {
                HEAP.report_freed(old_block);
            }
            HEAP.report_allocated(block, size);
            self.block.set(block);
            self.start.set(block);
            self.allocated.set(size);
        })
    }
}

impl Drop for ByteArray {
    fn drop(&mut self) {
        if self.allocated() > 0 {
            HEAP.report_freed(self.block.get());
            // SAFETY: the block was allocated with this size, and an alignment of one.
            unsafe { alloc::dealloc(self.block.get(), Layout::from_size_align_unchecked(self.allocated(), 1)) };
        }
    }
}

#[slot(ByteArray, get_buffer)]
fn get_buffer(this: &ByteArray, _flags: i32) -> Buffer {
    let contents = ptr::slice_from_raw_parts_mut(this.data(), this.len());
    // SAFETY: the contents move only while `exports` is zero.
    unsafe { Buffer::of_bytes(this.to_value(), contents, true, Some(&this.exports)) }
}
