//! The main thread's first blocks, which come from huge pages.
//!
//! The other allocators would spread them over hundreds of small pages, whose faults cost a seventh of start-up. Start-up
//! all but fills the first page, and the usual imports the second. All of a huge page is resident, so nothing in it may
//! lie idle: `talc` joins what is freed, and the small blocks are cut from runs of that.

use std::alloc::Layout;
use std::cell::{Cell, UnsafeCell};
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use taipan_core::hooks;
use talc::{DefaultBinning, base::Talc, source::Manual};

use super::recent::{self, Shelves, WORD};
use super::{HUGE_PAGE, MIDDLING, PAGE};

const SIZE: usize = 2 * HUGE_PAGE;
const RUN: Layout = Layout::new::<[u8; 4000]>();

/// Until there are pages, an address that no block has.
static START: AtomicUsize = AtomicUsize::new(SIZE.wrapping_neg());

struct Heap {
    blocks: Talc<Manual, DefaultBinning>,
    /// Where the part that `blocks` manages ends. It writes there, so it gets the second page only when it must.
    end: NonNull<u8>,
    can_grow: bool,
}

// Other threads have nothing, and what they free of the main thread's is lost.
thread_local! {
    static HEAP: UnsafeCell<Option<Heap>> = const { UnsafeCell::new(None) };
    /// What is left of the latest run. The place is null once no more are to be had.
    static UNCUT: Cell<(*mut u8, usize)> = const { Cell::new((null_mut(), 0)) };
    static FREED: Shelves = const { Shelves::new() };
}

#[inline(always)]
fn with_heap<R>(work: impl FnOnce(&mut Heap) -> Option<R>) -> Option<R> {
    // SAFETY: no work in this module allocates, so no other borrow begins during it.
    HEAP.with(|heap| work(unsafe { &mut *heap.get() }.as_mut()?))
}

/// Called once, before there is another thread.
#[inline(never)]
#[unsafe(export_name = "taipan_open_early_page")]
pub extern "C" fn open() {
    let (access, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a fresh mapping, which has room for aligned pages wherever it lies. Nothing is borrowing the heap yet.
    unsafe {
        let room = libc::mmap(null_mut(), SIZE + HUGE_PAGE, access, flags, -1, 0);
        if room != libc::MAP_FAILED {
            let start = room.map_addr(|address| address.next_multiple_of(HUGE_PAGE));
            libc::madvise(start, SIZE, libc::MADV_HUGEPAGE);
            let mut blocks = Talc::new(Manual);
            let end = blocks.claim(start.cast(), HUGE_PAGE);
            HEAP.with(|heap| *heap.get() = end.map(|end| Heap { blocks, end, can_grow: true }));
            START.store(start.addr(), Relaxed);
            UNCUT.set((start.cast(), 0));
            FREED.with(|shelves| shelves.make_room(usize::MAX));
            hooks::END_START_UP.install(close);
        }
    }
}

/// Gives the system back the part of the pages that lies beyond the last block.
fn close() {
    with_heap(|heap| {
        // SAFETY: `end` is up to date. The heap's own records are at its start, so it is never deleted.
        heap.end = unsafe { heap.blocks.truncate(heap.end, null_mut()) }?;
        heap.can_grow = false;
        let (start, spare) = (START.load(Relaxed), heap.end.as_ptr().map_addr(|end| end.next_multiple_of(PAGE)));
        // SAFETY: no block lies in that range, and none will.
        unsafe { libc::madvise(spare.cast(), start + SIZE - spare.addr(), libc::MADV_DONTNEED) };
        // Otherwise the kernel would make the page whole again.
        // SAFETY: this advice leaves the contents alone.
        Some(unsafe { libc::madvise(spare.with_addr(start).cast(), SIZE, libc::MADV_NOHUGEPAGE) })
    });
}

/// The layout must not be empty.
#[inline(always)]
pub fn take(layout: Layout) -> Option<NonNull<u8>> {
    match layout.size() {
        ..=recent::LARGEST => FREED.with(|shelves| shelves.take(layout)).or_else(|| cut(layout)),
        size if MIDDLING.contains(&size) => take_from_heap(layout),
        _ => None,
    }
}

#[inline(never)]
fn take_from_heap(layout: Layout) -> Option<NonNull<u8>> {
    // SAFETY: the layout is not empty, `end` is up to date, and the second page is the heap's to have.
    with_heap(|heap| unsafe {
        heap.blocks.try_allocate(layout).or_else(|| {
            std::mem::take(&mut heap.can_grow).then_some(())?;
            heap.end = heap.blocks.extend(heap.end, heap.end.as_ptr().add(HUGE_PAGE));
            heap.blocks.try_allocate(layout)
        })
    })
}

#[inline(always)]
fn cut(layout: Layout) -> Option<NonNull<u8>> {
    let (next, left) = UNCUT.get();
    let next = NonNull::new(next)?;
    // Whole words, as the shelves need.
    let (skipped, size) = (next.align_offset(layout.align()), layout.size().next_multiple_of(WORD));
    let Some(left) = left.checked_sub(skipped + size) else { return cut_from_new_run(layout) };
    // SAFETY: the run has that much left.
    unsafe {
        UNCUT.set((next.add(skipped + size).as_ptr(), left));
        Some(next.add(skipped))
    }
}

#[cold]
#[inline(never)]
fn cut_from_new_run(layout: Layout) -> Option<NonNull<u8>> {
    let run = take_from_heap(RUN.align_to(layout.align()).ok()?);
    UNCUT.set((run.map_or(null_mut(), NonNull::as_ptr), RUN.size()));
    cut(layout)
}

#[inline(always)]
pub fn owns(block: *mut u8) -> bool {
    block.addr().wrapping_sub(START.load(Relaxed)) < SIZE
}

/// Says whether the block could be given the new size where it is.
///
/// # Safety
/// As for `give_back`.
pub unsafe fn resize(block: *mut u8, layout: Layout, size: usize) -> bool {
    // SAFETY: the caller's promise, and only small blocks do not come straight from the heap.
    let resize = |heap: &mut Heap| unsafe { heap.blocks.try_realloc_in_place(block, layout, size) }.then_some(());
    MIDDLING.contains(&layout.size()) && MIDDLING.contains(&size) && with_heap(resize).is_some()
}

/// # Safety
/// The block must be one that `take` gave for that layout, and the caller's to free.
#[inline(always)]
pub unsafe fn give_back(block: *mut u8, layout: Layout) {
    // SAFETY: the caller's promise.
    unsafe {
        match layout.size() {
            ..=recent::LARGEST => _ = FREED.with(|shelves| shelves.keep(block, layout.size())),
            _ => give_back_to_heap(block, layout),
        }
    }
}

#[inline(never)]
unsafe fn give_back_to_heap(block: *mut u8, layout: Layout) {
    with_heap(|heap| {
        // SAFETY: as for `give_back`.
        unsafe { heap.blocks.deallocate(block, layout) };
        Some(())
    });
}
