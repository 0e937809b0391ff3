//! The geometry of exported memory.
//!
//! A `&View` is only ever lent by something that pins what it points to, which is what makes its methods safe.

use crate::Header;
use std::ffi::{CStr, c_char, c_int};
use std::ptr::{NonNull, null};

/// Which index varies fastest.
#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// The last.
    C,
    /// The first.
    Fortran,
}

/// CPython's `Py_buffer`. It owns nothing.
#[repr(C)]
pub struct View {
    pub(super) start: *mut u8,
    pub(super) owner: *const Header,
    pub(super) len: usize,
    pub(super) item_size: usize,
    pub(super) read_only: c_int,
    pub(super) dimensions: c_int,
    /// Null stands for bytes.
    pub(super) format: *const c_char,
    /// Null stands for a single row of all the items.
    pub(super) shape: *const usize,
    /// Null stands for C order.
    pub(super) strides: *const isize,
    /// Arrays of pointers to rows are not supported, so a `MemoryView` refuses a view that has these.
    pub(super) suboffsets: *const isize,
    pub(super) internal: *const (),
}

impl View {
    #[inline]
    pub(super) fn of_bytes(memory: *mut [u8], writable: bool) -> Self {
        Self {
            start: memory.cast(),
            owner: null(),
            len: memory.len(),
            item_size: 1,
            read_only: (!writable).into(),
            dimensions: 1,
            format: null(),
            shape: null(),
            strides: null(),
            suboffsets: null(),
            internal: null(),
        }
    }

    /// Writable items in C order. The view points to `format` and `shape`, which its exporter must keep.
    pub fn of_grid(memory: *mut [u8], format: &CStr, item_size: usize, shape: &[usize]) -> Self {
        let (format, dimensions, shape) = (format.as_ptr(), shape.len() as c_int, shape.as_ptr());
        Self { format, item_size, dimensions, shape, ..Self::of_bytes(memory, true) }
    }

    /// The address of the first item.
    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.start
    }

    /// An exporter may give a null address for no bytes, which a slice may not have.
    #[inline]
    pub(super) fn non_null_start(&self) -> *mut u8 {
        NonNull::new(self.start).unwrap_or(NonNull::dangling()).as_ptr()
    }

    /// The number of bytes in all the items.
    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline]
    pub fn item_size(&self) -> usize {
        self.item_size
    }

    #[inline]
    pub fn is_writable(&self) -> bool {
        self.read_only == 0
    }

    #[inline]
    pub fn dimensions(&self) -> usize {
        self.dimensions as usize
    }

    /// In the syntax of `struct`.
    #[inline]
    pub fn format(&self) -> &CStr {
        // SAFETY: an exporter's format is a C string that lasts as long as the export.
        if self.format.is_null() { c"B" } else { unsafe { CStr::from_ptr(self.format) } }
    }

    /// The number of items along a dimension.
    #[inline]
    pub fn extent(&self, dimension: usize) -> usize {
        assert!(dimension < self.dimensions());
        // SAFETY: the shape has an entry for each dimension.
        if self.shape.is_null() { self.len / self.item_size.max(1) } else { unsafe { *self.shape.add(dimension) } }
    }

    /// The distance in bytes between neighbours along a dimension.
    #[inline]
    pub fn stride(&self, dimension: usize) -> isize {
        assert!(dimension < self.dimensions());
        // SAFETY: the strides have an entry for each dimension.
        if self.strides.is_null() { self.packed_stride(dimension) } else { unsafe { *self.strides.add(dimension) } }
    }

    fn packed_stride(&self, dimension: usize) -> isize {
        (dimension + 1..self.dimensions()).fold(self.item_size, |size, inner| size * self.extent(inner)) as isize
    }

    pub fn shape(&self) -> impl ExactSizeIterator<Item = usize> {
        (0..self.dimensions()).map(|dimension| self.extent(dimension))
    }

    /// The dimensions, from the one that varies fastest.
    fn fastest_first(&self, order: Order) -> impl Iterator<Item = usize> + use<> {
        let count = self.dimensions();
        (0..count).map(move |at| if order == Order::C { count - 1 - at } else { at })
    }

    #[inline]
    pub fn is_contiguous(&self, order: Order) -> bool {
        (self.strides.is_null() && order == Order::C) || self.has_packed_strides(order)
    }

    fn has_packed_strides(&self, order: Order) -> bool {
        let packed = self.fastest_first(order).try_fold(self.item_size, |size, dimension| {
            let extent = self.extent(dimension);
            (extent <= 1 || self.stride(dimension) == size as isize).then(|| size.wrapping_mul(extent))
        });
        self.suboffsets.is_null() && (self.len == 0 || packed.is_some())
    }

    /// The bytes, if they are contiguous in C order.
    #[inline]
    pub fn as_slice(&self) -> Option<&[u8]> {
        // SAFETY: contiguous items fill `len` bytes from the start.
        self.is_contiguous(Order::C).then(|| unsafe { std::slice::from_raw_parts(self.non_null_start(), self.len) })
    }

    /// The address of the item that is at `position` when they are all taken in `order`.
    #[inline(always)]
    fn address(&self, position: usize, order: Order) -> *mut u8 {
        assert!(position.saturating_mul(self.item_size) < self.len && self.suboffsets.is_null());
        if self.dimensions == 1 {
            return self.start.wrapping_offset(self.stride(0) * position as isize);
        }
        self.address_in_grid(position, order)
    }

    fn address_in_grid(&self, mut position: usize, order: Order) -> *mut u8 {
        self.fastest_first(order).fold(self.start, |address, dimension| {
            let index = position % self.extent(dimension);
            position /= self.extent(dimension);
            address.wrapping_offset(self.stride(dimension) * index as isize)
        })
    }

    /// The bytes of the item at `position`, counting in C order.
    #[inline]
    pub fn item(&self, position: usize) -> &[u8] {
        // SAFETY: `address` checks the position.
        unsafe { std::slice::from_raw_parts(self.address(position, Order::C), self.item_size) }
    }

    /// Overwrites the item at `position`, counting in C order.
    #[inline]
    pub fn set_item(&self, position: usize, item: &[u8]) {
        assert!(self.is_writable() && item.len() == self.item_size);
        // SAFETY: `address` checks the position, and the copy allows for overlap.
        unsafe { self.address(position, Order::C).copy_from(item.as_ptr(), item.len()) }
    }

    /// Copies the items, taken in `order`, to `out`.
    pub fn gather(&self, order: Order, out: &mut [u8]) {
        assert!(out.len() == self.len);
        let run = if self.is_contiguous(order) { self.len } else { self.item_size };
        for (position, out) in out.chunks_exact_mut(run.max(1)).enumerate() {
            // SAFETY: a run is one item, or all of them when they are contiguous.
            unsafe { out.as_mut_ptr().copy_from(self.address(position, order), out.len()) };
        }
    }

    pub fn to_vec(&self, order: Order) -> Vec<u8> {
        let mut bytes = vec![0; self.len];
        self.gather(order, &mut bytes);
        bytes
    }

    /// Overwrites the items with as many from `source`, which may overlap them.
    pub fn copy_from(&self, source: &Self) {
        assert!(self.is_writable() && self.len == source.len);
        if self.is_contiguous(Order::C) && source.is_contiguous(Order::C) {
            // SAFETY: both are `len` contiguous bytes, and the copy allows for overlap.
            return unsafe { self.non_null_start().copy_from(source.non_null_start(), self.len) };
        }
        let items = source.to_vec(Order::C);
        items
            .chunks_exact(self.item_size.max(1))
            .enumerate()
            .for_each(|(position, item)| self.set_item(position, item));
    }
}
