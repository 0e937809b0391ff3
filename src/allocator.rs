//! The allocator beneath the object pages.
//!
//! mimalloc reserves address space without asking the kernel whether it can be backed, so an absurd request would
//! succeed and later exhaust the machine. Huge blocks therefore come from the system, whose refusal becomes a
//! `MemoryError`.

use std::alloc::{GlobalAlloc, Layout, System};

use mimalloc::MiMalloc;

const HUGE: usize = 256 << 20;

/// Every block of mimalloc's has this alignment, so asking for no more can skip its check for that.
const NATURAL_ALIGNMENT: usize = 8;

unsafe extern "C" {
    safe fn mi_malloc(size: usize) -> *mut u8;
}

pub struct Allocator;

/// Calls a method of whichever allocator serves blocks of that size.
macro_rules! by_size {
    ($size:expr, $($call:tt)*) => {
        if $size < HUGE { MiMalloc.$($call)* } else { System.$($call)* }
    };
}

// SAFETY: a block's size, which callers must always give correctly, decides who allocated it.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.align() <= NATURAL_ALIGNMENT && layout.size() < HUGE {
            return mi_malloc(layout.size());
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { by_size!(layout.size(), alloc(layout)) }
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        unsafe { by_size!(layout.size(), alloc_zeroed(layout)) }
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block goes back to the allocator that made it.
        unsafe { by_size!(layout.size(), dealloc(block, layout)) }
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        if (layout.size() < HUGE) == (new_size < HUGE) {
            // SAFETY: the block stays with the allocator that made it.
            return unsafe { by_size!(new_size, realloc(block, layout, new_size)) };
        }
        // SAFETY: the caller promises that the new size makes a valid layout, and both blocks hold the bytes copied.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(new_size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(new_size));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
