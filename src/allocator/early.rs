//! The main thread's first blocks, which are cut from one huge page.
//!
//! mimalloc would spread them over hundreds of small pages, whose faults cost a seventh of start-up. Most are there to
//! stay, so one that is freed is used again only by way of `recent`.

use std::alloc::Layout;
use std::cell::Cell;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{HUGE_PAGE, NATURAL_ALIGNMENT};

const LARGEST: usize = 4096;

/// Until there is a page, an address that no block has.
static START: AtomicUsize = AtomicUsize::new(HUGE_PAGE.wrapping_neg());

thread_local! {
    /// What is left of the page. Other threads have nothing.
    static UNUSED: Cell<(*mut u8, usize)> = const { Cell::new((null_mut(), 0)) };
}

/// Called once, before there is another thread.
#[inline(never)]
#[unsafe(export_name = "taipan_open_early_page")]
pub extern "C" fn open() {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a fresh mapping, which has room for an aligned page wherever it lies.
    unsafe {
        let room = libc::mmap(null_mut(), 2 * HUGE_PAGE, access, flags, -1, 0);
        if room != libc::MAP_FAILED {
            let page = room.map_addr(|address| address.next_multiple_of(HUGE_PAGE));
            libc::madvise(page, HUGE_PAGE, libc::MADV_HUGEPAGE);
            START.store(page.addr(), Relaxed);
            UNUSED.set((page.cast(), HUGE_PAGE));
        }
    }
}

/// Blocks are whole words, as `recent` needs.
#[inline(always)]
pub fn take(layout: Layout) -> Option<NonNull<u8>> {
    let (next, left) = UNUSED.get();
    if left < 2 * LARGEST || layout.size().max(layout.align()) > LARGEST {
        return None;
    }
    let skipped = next.align_offset(layout.align());
    let taken = skipped + layout.size().next_multiple_of(NATURAL_ALIGNMENT);
    UNUSED.set((next.wrapping_add(taken), left - taken));
    NonNull::new(next.wrapping_add(skipped))
}

#[inline(always)]
pub fn owns(block: *mut u8) -> bool {
    block.addr().wrapping_sub(START.load(Relaxed)) < HUGE_PAGE
}
