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
pub struct Shelf {
    top: Cell<Link>,
    room: Cell<usize>,
}

impl Shelf {
    pub const fn new() -> Self {
        Self { top: Cell::new(None), room: Cell::new(0) }
    }

    pub fn make_room(&self, blocks: usize) {
        self.room.set(blocks);
    }

    #[inline(always)]
    pub fn take(&self, layout: Layout) -> Link {
        let block = self.top.get().filter(|block| block.addr().get() & (layout.align() - 1) == 0)?;
        // SAFETY: `keep` wrote the link.
        self.top.set(unsafe { block.cast().read() });
        self.room.set(self.room.get() + 1);
        Some(block)
    }

    /// Says whether there was room for the block.
    ///
    /// # Safety
    /// It must be a block of whole words with the shelf's size, and the caller's to free.
    #[inline(always)]
    pub unsafe fn keep(&self, block: *mut u8) -> bool {
        let Some(room) = self.room.get().checked_sub(1) else { return false };
        // SAFETY: every block has at least one word, and is aligned for it.
        unsafe { block.cast::<Link>().write(self.top.replace(NonNull::new(block))) };
        self.room.set(room);
        true
    }
}

thread_local! {
    /// Other threads have no room on theirs, and so leave nothing behind when they end.
    static SHELVES: [Shelf; LARGEST / WORD + 1] = const { [const { Shelf::new() }; _] };
}

#[inline(never)]
#[unsafe(export_name = "taipan_keep_recent_blocks")]
pub extern "C" fn keep_for_this_thread() {
    SHELVES.with(|shelves| shelves.iter().for_each(|shelf| shelf.make_room(BLOCKS_OF_EACH_SIZE)));
}

#[inline(always)]
pub fn take(layout: Layout) -> Link {
    SHELVES.with(|shelves| shelves.get(layout.size().div_ceil(WORD))?.take(layout))
}

/// # Safety
/// As for `Shelf::keep`, of a block with that size.
#[inline(always)]
pub unsafe fn keep(block: *mut u8, size: usize) -> bool {
    // SAFETY: the caller's promise.
    SHELVES.with(|shelves| shelves.get(size.div_ceil(WORD)).is_some_and(|shelf| unsafe { shelf.keep(block) }))
}
