//! The payload of `array.array`, which starts as CPython's does because Cython reads it directly.
#![allow(unsafe_code)]

use super::item::ItemType;
use std::cell::Cell;
use std::mem::offset_of;
use std::ops::Range;
use taipan_core::buffer::array_layout;
use taipan_core::heap::HEAP;
use taipan_core::prelude::*;
use taipan_core::str::TextWriter;

/// A compact sequence of machine values of one type, which the typecode names.
#[class("array.array", subclassable, weakref, unhashable, flag = SEQUENCE)]
pub struct Array {
    header: Header,
    len: Cell<usize>,
    /// From `malloc`, or null while the capacity is zero.
    items: Cell<*mut u8>,
    capacity: Cell<usize>,
    pub item_type: &'static ItemType,
    /// In the place of C's list of weak references, since Cython checks the size of the struct.
    typecode: u8,
    exports: Cell<usize>,
}

const _: () = assert!(offset_of!(Array, len) == array_layout::LEN && offset_of!(Array, items) == array_layout::ITEMS);
const _: () = assert!(offset_of!(Array, typecode) == array_layout::TYPECODE);

impl Array {
    pub fn empty(class: &Type, item_type: &'static ItemType) -> Ref<Self> {
        Self {
            header: Header::new(),
            len: Cell::new(0),
            items: Cell::new(std::ptr::null_mut()),
            capacity: Cell::new(0),
            item_type,
            exports: Cell::new(0),
            typecode: item_type.typecode,
        }
        .allocate_as(class)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len.get()
    }

    pub fn capacity(&self) -> usize {
        self.capacity.get()
    }

    #[inline]
    pub fn item_size(&self) -> usize {
        self.item_type.scalar.size.into()
    }

    #[inline]
    fn memory(&self) -> *mut [u8] {
        let start = if self.items.get().is_null() { std::ptr::dangling_mut::<u64>().cast() } else { self.items.get() };
        std::ptr::slice_from_raw_parts_mut(start, self.len() * self.item_size())
    }

    /// `read` must neither run Python nor change this array.
    #[inline]
    pub fn with_bytes<R>(&self, read: impl FnOnce(&[u8]) -> R) -> R {
        // SAFETY: the items up to the length are initialised, and nothing writes to them meanwhile.
        read(unsafe { &*self.memory() })
    }

    /// `edit` must neither run Python nor look at this array.
    #[inline]
    pub fn with_bytes_mut<R>(&self, edit: impl FnOnce(&mut [u8]) -> R) -> R {
        // SAFETY: the items up to the length are initialised, and nothing else reaches them meanwhile.
        edit(unsafe { &mut *self.memory() })
    }

    /// The bytes that these items take.
    #[inline]
    pub fn span(&self, items: Range<usize>) -> Range<usize> {
        items.start * self.item_size()..items.end * self.item_size()
    }

    pub fn check_resizable(&self, t: &Thread) -> PyResult<()> {
        if self.exports.get() != 0 {
            raise!(t, BufferError, "cannot resize an array that is exporting buffers");
        }
        Ok(())
    }

    /// New items are zero.
    #[inline]
    pub fn resize(&self, t: &Thread, len: usize) -> PyResult<()> {
        self.make_room(t, len)?;
        let added = self.span(self.len.replace(len).min(len)..len);
        // SAFETY: these bytes are within the capacity.
        unsafe { self.memory().cast::<u8>().add(added.start).write_bytes(0, added.len()) };
        Ok(())
    }

    /// Fits the capacity to `len` items, after which the length must be set.
    #[inline]
    fn make_room(&self, t: &Thread, len: usize) -> PyResult<()> {
        if len != self.len() {
            self.check_resizable(t)?;
            if len > self.capacity() || len < self.capacity() / 4 {
                self.reallocate(len).ok_or_else(|| exception::memory_error(t))?;
            }
        }
        Ok(())
    }

    /// A first allocation is exact; later ones leave room to grow.
    #[cold]
    fn reallocate(&self, len: usize) -> Option<()> {
        let capacity = if self.capacity() == 0 { len } else { len.checked_add(len / 4 + 4)? };
        let size = isize::try_from(capacity.checked_mul(self.item_size())?).ok()?;
        // SAFETY: the items came from `malloc`, no export points to them, and the size is not zero.
        let items = std::ptr::NonNull::new(unsafe { libc::realloc(self.items.get().cast(), size as usize) })?;
        HEAP.report_freed(self.items.replace(items.as_ptr().cast()));
        HEAP.report_allocated(self.items.get(), size as usize);
        self.capacity.set(capacity);
        Some(())
    }

    /// Replaces some items with whole ones from `bytes`, which must not be this array's own.
    pub fn splice(&self, t: &Thread, items: Range<usize>, bytes: &[u8]) -> PyResult<()> {
        let (old_len, new_len) = (self.len(), self.len() - items.len() + bytes.len() / self.item_size());
        if new_len != old_len {
            self.check_resizable(t)?;
        }
        self.resize(t, new_len.max(old_len))?;
        let (start, tail) = (self.span(items.clone()).start, self.span(items.end..old_len));
        self.with_bytes_mut(|memory| {
            memory.copy_within(tail, start + bytes.len());
            memory[start..start + bytes.len()].copy_from_slice(bytes);
        });
        self.resize(t, new_len)
    }

    /// Appends whole items from `bytes`, which can be this array's own only by way of an export.
    pub fn extend(&self, t: &Thread, bytes: &[u8]) -> PyResult<()> {
        let len = self.len() + (bytes.len() >> self.item_size().ilog2());
        self.make_room(t, len)?;
        let added = self.span(self.len.replace(len)..len);
        // SAFETY: these bytes are within the capacity, and an export would have kept the array from growing.
        unsafe { self.memory().cast::<u8>().add(added.start).copy_from_nonoverlapping(bytes.as_ptr(), added.len()) };
        Ok(())
    }

    /// Fills an empty array with `times` copies of the items in `bytes`.
    pub fn fill_repeating(&self, t: &Thread, bytes: &[u8], times: usize) -> PyResult<()> {
        let len = (bytes.len() >> self.item_size().ilog2()).saturating_mul(times);
        self.make_room(t, len)?;
        self.len.set(len);
        self.with_bytes_mut(|room| TextWriter::Latin1(room).write_repeated(Text::Latin1(bytes), times));
        Ok(())
    }

    pub fn address(&self) -> usize {
        if self.len() == 0 { 0 } else { self.items.get() as usize }
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        HEAP.report_freed(self.items.get());
        // SAFETY: the items came from `malloc`, and every export held a reference to this array.
        unsafe { libc::free(self.items.get().cast()) };
    }
}

#[slot(Array, get_buffer)]
fn get_buffer(this: &Array, _request: i32) -> Buffer {
    // SAFETY: `resize` moves nothing while there are exports.
    let buffer = unsafe { Buffer::of_bytes(this.to_value(), this.memory(), true, Some(&this.exports)) };
    buffer.with_format(this.item_type.format, this.item_size())
}
