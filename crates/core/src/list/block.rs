//! The memory behind lists, dicts and sets.
//!
//! Small blocks are cells of the object heap's uncollected pages, which cost a few instructions to take and return.

use crate::heap::HEAP;
use std::alloc::{self, Layout};
use std::ptr::NonNull;
use taipan_layout::page::LARGEST_CELL;

fn layout(bytes: usize) -> Option<Layout> {
    Layout::from_size_align(bytes, align_of::<u64>()).ok()
}

/// Uninitialised memory. `bytes` is not zero.
#[inline(always)]
pub fn allocate(bytes: usize) -> Option<NonNull<u8>> {
    debug_assert!(bytes != 0);
    if bytes <= LARGEST_CELL {
        return HEAP.allocate(bytes, false);
    }
    allocate_large(bytes)
}

fn allocate_large(bytes: usize) -> Option<NonNull<u8>> {
    // SAFETY: the size is not zero.
    NonNull::new(unsafe { alloc::alloc(layout(bytes)?) }).inspect(|block| HEAP.report_allocated(block.as_ptr(), bytes))
}

/// # Safety
/// `block` must come from this module with the size `bytes`, and not be used again.
#[inline(always)]
pub unsafe fn free(block: NonNull<u8>, bytes: usize) {
    // SAFETY: the size tells which allocator the block came from. A free cell starts with a zero count.
    unsafe {
        if bytes <= LARGEST_CELL {
            block.cast::<u64>().write(0);
            HEAP.free(block.cast());
        } else {
            HEAP.report_freed(block.as_ptr());
            alloc::dealloc(block.as_ptr(), Layout::from_size_align_unchecked(bytes, align_of::<u64>()));
        }
    }
}

/// Moves a block's contents to one of another size, which is not zero. On failure the old block stays.
///
/// # Safety
/// As for `free`.
#[inline]
pub unsafe fn resize(block: NonNull<u8>, bytes: usize, new_bytes: usize) -> Option<NonNull<u8>> {
    // SAFETY: the caller's promise, and no more is copied than both blocks hold.
    unsafe {
        if bytes.min(new_bytes) > LARGEST_CELL {
            let moved = NonNull::new(alloc::realloc(block.as_ptr(), layout(bytes)?, layout(new_bytes)?.size()))?;
            HEAP.report_freed(block.as_ptr());
            HEAP.report_allocated(moved.as_ptr(), new_bytes);
            return Some(moved);
        }
        let moved = allocate(new_bytes)?;
        moved.copy_from_nonoverlapping(block, bytes.min(new_bytes));
        free(block, bytes);
        Some(moved)
    }
}
