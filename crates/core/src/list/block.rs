//! The memory behind lists, dicts and sets.
//!
//! Blocks come from the object heap, as C's `PyMem_*` blocks do, since mypyc resizes a list's storage by itself. Small ones
//! are cells of its uncollected pages, which cost a few instructions to take and return.

use crate::heap::HEAP;
use std::ptr::NonNull;

/// Uninitialised memory. `bytes` is not zero.
#[inline(always)]
pub fn allocate(bytes: usize) -> Option<NonNull<u8>> {
    debug_assert!(bytes != 0);
    HEAP.allocate(bytes, false)
}

/// # Safety
/// `block` must come from the object heap, and not be used again.
#[inline(always)]
pub unsafe fn free(block: NonNull<u8>) {
    // SAFETY: the caller's promise. A free cell starts with a zero count.
    unsafe {
        block.cast::<u64>().write(0);
        HEAP.free(block.cast());
    }
}

/// Moves a block's first `bytes` to one of another size, which is not zero. On failure the old block stays.
///
/// # Safety
/// As for `free`. The block must be uncollected, and have that many bytes.
#[inline]
pub unsafe fn resize(block: NonNull<u8>, bytes: usize, new_bytes: usize) -> Option<NonNull<u8>> {
    // SAFETY: the caller's promise, and no more is copied than both blocks hold.
    unsafe {
        if bytes.min(new_bytes) > taipan_layout::page::LARGEST_CELL {
            return HEAP.resize_large(block, new_bytes);
        }
        let moved = allocate(new_bytes)?;
        moved.copy_from_nonoverlapping(block, bytes.min(new_bytes));
        free(block);
        Some(moved)
    }
}
