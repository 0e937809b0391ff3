//! The small blocks that the main thread freed last, which it takes again first.
//!
//! mimalloc goes through a whole page before it reuses a block, so a short-lived buffer would miss the cache every time.
//! Its blocks are whole words, so one that served a size serves every size that needs as many words.

use std::alloc::Layout;
use std::cell::Cell;
use std::ptr::NonNull;

pub const LARGEST: usize = 1024;
pub const WORD: usize = size_of::<usize>();
const BLOCKS_OF_EACH_SIZE: usize = 8;

type Link = Option<NonNull<u8>>;

/// Free blocks of one size, each of which starts with a link to the next.
struct Shelf {
    top: Cell<Link>,
    room: Cell<usize>,
}

/// A shelf for each small size. They start with no room.
pub struct Shelves([Shelf; LARGEST / WORD + 1]);

impl Shelves {
    pub const fn new() -> Self {
        Self([const { Shelf { top: Cell::new(None), room: Cell::new(0) } }; _])
    }

    pub fn make_room(&self, blocks_of_each_size: usize) {
        self.0.iter().for_each(|shelf| shelf.room.set(blocks_of_each_size));
    }

    #[inline(always)]
    fn for_size(&self, size: usize) -> Option<&Shelf> {
        self.0.get(size.div_ceil(WORD))
    }

    #[inline(always)]
    pub fn take(&self, layout: Layout) -> Link {
        let shelf = self.for_size(layout.size())?;
        let block = shelf.top.get().filter(|block| block.addr().get() & (layout.align() - 1) == 0)?;
        // SAFETY: `keep` wrote the link.
        shelf.top.set(unsafe { block.cast().read() });
        shelf.room.set(shelf.room.get() + 1);
        Some(block)
    }

    /// Says whether there was room for the block.
    ///
    /// # Safety
    /// The block must have that size, rounded up to whole words, and be the caller's to free.
    #[inline(always)]
    pub unsafe fn keep(&self, block: *mut u8, size: usize) -> bool {
        let Some(shelf) = self.for_size(size) else { return false };
        let Some(room) = shelf.room.get().checked_sub(1) else { return false };
        // SAFETY: every block has at least one word, and is aligned for it.
        unsafe { block.cast::<Link>().write(shelf.top.replace(NonNull::new(block))) };
        shelf.room.set(room);
        true
    }
}

thread_local! {
    /// Other threads have no room on theirs, and so leave nothing behind when they end.
    static SHELVES: Shelves = const { Shelves::new() };
}

#[inline(never)]
#[unsafe(export_name = "taipan_keep_recent_blocks")]
pub extern "C" fn keep_for_this_thread() {
    SHELVES.with(|shelves| shelves.make_room(BLOCKS_OF_EACH_SIZE));
}

#[inline(always)]
pub fn take(layout: Layout) -> Link {
    SHELVES.with(|shelves| shelves.take(layout))
}

/// # Safety
/// As for `Shelves::keep`.
#[inline(always)]
pub unsafe fn keep(block: *mut u8, size: usize) -> bool {
    // SAFETY: the caller's promise.
    SHELVES.with(|shelves| unsafe { shelves.keep(block, size) })
}
