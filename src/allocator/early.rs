//! The main thread's first blocks, which are cut from huge pages.
//!
//! The other allocators would spread them over hundreds of small pages, whose faults cost a seventh of start-up. Start-up
//! all but fills the first page, and the usual imports the second. Most blocks are there to stay, so one that is freed
//! is used again only for a block of about its size.

use std::alloc::Layout;
use std::cell::Cell;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use taipan_core::hooks;

use super::recent::{self, Shelf};
use super::{HUGE_PAGE, NATURAL_ALIGNMENT, PAGE};

const SIZE: usize = 2 * HUGE_PAGE;
/// The blocks that are too large for `recent` are multiples of this, up to `LARGE`.
const STEP: usize = 128;
/// Those beyond are multiples of this. They are cut only from the first page, since few are ever used again.
const LARGE: usize = 16 << 10;
const LARGEST: usize = 10 * LARGE;
/// That of objects, so that any of those blocks can serve for one.
const ALIGNMENT: usize = 16;

/// Until there are pages, an address that no block has.
static START: AtomicUsize = AtomicUsize::new(SIZE.wrapping_neg());

thread_local! {
    /// What is left of the pages. Other threads have nothing.
    static UNUSED: Cell<(*mut u8, usize)> = const { Cell::new((null_mut(), 0)) };
    static SHELVES: [Shelf; shelf_and_room(LARGEST).0 + 1] = const { [const { Shelf::new() }; _] };
}

/// Called once, before there is another thread.
#[inline(never)]
#[unsafe(export_name = "taipan_open_early_page")]
pub extern "C" fn open() {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a fresh mapping, which has room for aligned pages wherever it lies.
    unsafe {
        let room = libc::mmap(null_mut(), SIZE + HUGE_PAGE, access, flags, -1, 0);
        if room != libc::MAP_FAILED {
            let start = room.map_addr(|address| address.next_multiple_of(HUGE_PAGE));
            libc::madvise(start, SIZE, libc::MADV_HUGEPAGE);
            START.store(start.addr(), Relaxed);
            UNUSED.set((start.cast(), SIZE));
            SHELVES.with(|shelves| shelves.iter().for_each(|shelf| shelf.make_room(usize::MAX)));
            hooks::END_START_UP.install(close);
        }
    }
}

/// Gives the system back the part of the pages that has not been used.
fn close() {
    let (next, left) = UNUSED.take();
    let Some(spare @ 1..) = left.checked_sub(next.align_offset(PAGE)) else { return };
    // SAFETY: no block lies in that range, and none will.
    unsafe { libc::madvise(next.add(left - spare).cast(), spare, libc::MADV_DONTNEED) };
    // Otherwise the kernel would make the page whole again.
    // SAFETY: this advice leaves the contents alone.
    unsafe { libc::madvise(next.add(left).sub(SIZE).cast(), SIZE, libc::MADV_NOHUGEPAGE) };
}

#[inline(always)]
pub fn take(layout: Layout) -> Option<NonNull<u8>> {
    let (shelf, room) = shelf_and_room(layout.size());
    let fresh = || match room {
        ..=recent::LARGEST => cut(room, layout.align()),
        _ if room > LARGE && UNUSED.get().1 <= SIZE - HUGE_PAGE + room => None,
        _ => cut(room, layout.align().max(ALIGNMENT)),
    };
    SHELVES.with(|shelves| shelves.get(shelf)?.take(layout).or_else(fresh))
}

/// Where a block of that size is kept once it is freed, and how much it takes up.
#[inline(always)]
const fn shelf_and_room(size: usize) -> (usize, usize) {
    const SMALL_SHELVES: usize = recent::LARGEST / NATURAL_ALIGNMENT;
    let (first, step) = match size {
        // Whole words, as `recent` needs.
        ..=recent::LARGEST => (0, NATURAL_ALIGNMENT),
        _ if size <= LARGE => (SMALL_SHELVES, STEP),
        _ => (SMALL_SHELVES + LARGE / STEP, LARGE),
    };
    (first + size.div_ceil(step), size.next_multiple_of(step))
}

#[inline(always)]
fn cut(size: usize, alignment: usize) -> Option<NonNull<u8>> {
    let (next, left) = UNUSED.get();
    let skipped = next.align_offset(alignment);
    UNUSED.set((next.wrapping_add(skipped + size), left.checked_sub(skipped + size)?));
    NonNull::new(next.wrapping_add(skipped))
}

#[inline(always)]
pub fn owns(block: *mut u8) -> bool {
    block.addr().wrapping_sub(START.load(Relaxed)) < SIZE
}

/// # Safety
/// The block must be one that `take` gave for that size, and the caller's to free.
#[inline(always)]
pub unsafe fn give_back(block: *mut u8, size: usize) {
    // SAFETY: the caller's promise.
    SHELVES.with(|shelves| unsafe { shelves[shelf_and_room(size).0].keep(block) });
}
