//! The small blocks that the main thread freed last, which it takes again first.
//!
//! mimalloc goes through a whole page before it reuses a block, so a short-lived buffer would miss the cache every time.
//! Its blocks are whole words, so one that served a size serves every size that needs as many words.

use std::alloc::Layout;
use std::cell::Cell;
use std::ptr::NonNull;

pub const LARGEST: usize = 1024;
const WORD: usize = size_of::<usize>();
const BLOCKS_OF_EACH_SIZE: usize = 8;

type Link = Option<NonNull<u8>>;

/// Free blocks of one size, each of which starts with a link to the next.
struct Shelf {
    top: Cell<Link>,
    room: Cell<usize>,
}

thread_local! {
    /// Other threads have no room on theirs, and so leave nothing behind when they end.
    static SHELVES: [Shelf; LARGEST / WORD + 1] = const { [const { Shelf { top: Cell::new(None), room: Cell::new(0) } }; _] };
}

#[inline(never)]
#[unsafe(export_name = "taipan_keep_recent_blocks")]
pub extern "C" fn keep_for_this_thread() {
    SHELVES.with(|shelves| shelves.iter().for_each(|shelf| shelf.room.set(BLOCKS_OF_EACH_SIZE)));
}

#[inline(always)]
pub fn take(layout: Layout) -> Link {
    SHELVES.with(|shelves| {
        let shelf = shelves.get(layout.size().div_ceil(WORD))?;
        let block = shelf.top.get().filter(|block| block.addr().get() & (layout.align() - 1) == 0)?;
        // SAFETY: `keep` wrote the link.
        shelf.top.set(unsafe { block.cast().read() });
        shelf.room.set(shelf.room.get() + 1);
        Some(block)
    })
}

/// Says whether there was room for the block.
///
/// # Safety
/// It must be a block of whole words with that size, and the caller's to free.
#[inline(always)]
pub unsafe fn keep(block: *mut u8, size: usize) -> bool {
    SHELVES.with(|shelves| {
        let Some(shelf) = shelves.get(size.div_ceil(WORD)).filter(|shelf| shelf.room.get() != 0) else { return false };
        // SAFETY: every block has at least one word, and is aligned for it.
        unsafe { block.cast::<Link>().write(shelf.top.replace(NonNull::new(block))) };
        shelf.room.set(shelf.room.get() - 1);
        true
    })
}
