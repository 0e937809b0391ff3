//! The allocator beneath the object pages.
//!
//! mimalloc reserves address space without asking the kernel whether it can be backed, so an absurd request would
//! succeed and later exhaust the machine. Huge blocks therefore come from the system, whose refusal becomes a
//! `MemoryError`. Large ones ask for huge pages, which spares them nearly all their page faults. Middling ones come from
//! the system too, since it joins free neighbours, whereas mimalloc would keep room for each of forty sizes.

mod early;
mod recent;

use std::alloc::{GlobalAlloc, Layout, System};
use std::ffi::{c_int, c_long};
use std::ops::RangeInclusive;

use mimalloc::MiMalloc;

use crate::ballast;

const MIDDLING: RangeInclusive<usize> = recent::LARGEST + 1..=512 << 10;
const LARGE: usize = 8 << 20;
const HUGE: usize = 256 << 20;
pub const PAGE: usize = 4096;
const HUGE_PAGE: usize = 2 << 20;

/// Numbers from `mi_option_t`, for which the crate has no names.
const PURGE_DELAY: c_int = 15;
const DESTROY_ON_EXIT: c_int = 22;
const ARENA_RESERVE_KIB: c_int = 23;

/// Every block of mimalloc's has this alignment, so asking for no more can skip its check for that.
const NATURAL_ALIGNMENT: usize = 8;

unsafe extern "C" {
    safe fn mi_malloc(size: usize) -> *mut u8;
    safe fn mi_option_set(option: c_int, value: c_long);
}

pub fn configure() {
    // With the default of a second, what the JIT's compiler frees would count as much as a small program's whole heap.
    mi_option_set(PURGE_DELAY, 20);
    // Above one, this means that nothing at all is done at exit.
    mi_option_set(DESTROY_ON_EXIT, 2);
    // The default of a gigabyte would use up a cap on address space that the program sets itself.
    mi_option_set(ARENA_RESERVE_KIB, 64 << 10);
    recent::keep_for_this_thread();
    early::open();
    ballast::take_on();
}

/// Makes an `attempt` at a block of that size, and does what a large block or a failure needs.
#[inline(always)]
fn obtain(size: usize, attempt: impl Fn() -> *mut u8) -> *mut u8 {
    reserve_for(size).note_request(size);
    let block = attempt();
    if block.is_null() || size >= LARGE { attend_to(block, size, &attempt) } else { block }
}

#[cold]
fn attend_to(mut block: *mut u8, size: usize, attempt: &dyn Fn() -> *mut u8) -> *mut u8 {
    while block.is_null() && size < ballast::LARGEST_RESCUE && reserve_for(size).jettison() {
        block = attempt();
    }
    if (LARGE..HUGE).contains(&size) && !block.is_null() {
        let skipped = block.align_offset(HUGE_PAGE);
        let whole_pages = (size - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range lies inside the block, and this advice leaves its contents alone.
        unsafe { libc::madvise(block.add(skipped).cast(), whole_pages, libc::MADV_HUGEPAGE) };
    }
    block
}

pub struct Allocator;

#[inline(always)]
fn is_from_system(size: usize) -> bool {
    MIDDLING.contains(&size) || size >= HUGE
}

#[inline(always)]
fn reserve_for(size: usize) -> &'static ballast::Ballast {
    if is_from_system(size) { &ballast::OF_SYSTEM } else { &ballast::OF_MIMALLOC }
}

/// Calls a method of whichever allocator serves blocks of that size.
macro_rules! by_size {
    ($size:expr, $($call:tt)*) => {
        if is_from_system($size) { System.$($call)* } else { MiMalloc.$($call)* }
    };
}

#[inline(never)]
fn allocate_any(layout: Layout) -> *mut u8 {
    // SAFETY: only `alloc` calls this, with a layout that is not empty.
    obtain(layout.size(), || unsafe { by_size!(layout.size(), alloc(layout)) })
}

// SAFETY: a block's address and its size, which callers must always give correctly, decide who allocated it.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if let Some(block) = recent::take(layout).or_else(|| early::take(layout)) {
            return block.as_ptr();
        }
        if layout.align() <= NATURAL_ALIGNMENT && layout.size() <= recent::LARGEST {
            let block = mi_malloc(layout.size());
            if !block.is_null() {
                return block;
            }
        }
        allocate_any(layout)
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if let Some(block) = recent::take(layout).or_else(|| early::take(layout)) {
            // SAFETY: the block has that many bytes.
            unsafe { block.write_bytes(0, layout.size()) };
            return block.as_ptr();
        }
        // SAFETY: the caller's promises are passed on.
        obtain(layout.size(), || unsafe { by_size!(layout.size(), alloc_zeroed(layout)) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block goes back to the allocator that made it.
        unsafe {
            match () {
                () if recent::keep(block, layout.size()) => {}
                () if early::owns(block) => early::give_back(block, layout),
                () => by_size!(layout.size(), dealloc(block, layout)),
            }
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        if early::owns(block) {
            // SAFETY: the caller's promises are passed on.
            if unsafe { early::resize(block, layout, new_size) } {
                return block;
            }
        } else if new_size > recent::LARGEST && is_from_system(layout.size()) == is_from_system(new_size) {
            // SAFETY: the block stays with the allocator that made it, and an attempt that fails leaves it as it was.
            return obtain(new_size, || unsafe { by_size!(new_size, realloc(block, layout, new_size)) });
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
