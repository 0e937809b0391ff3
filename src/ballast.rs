//! Memory that is held back, untouched, for when the rest has run out.
//!
//! Most small allocations cannot report failure. So when one fails, a piece of this lets it succeed, and the program gets a
//! `MemoryError` at its next safe point. The piece is taken on again once a collection finds memory to spare.

use std::alloc::{GlobalAlloc, Layout};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use mimalloc::MiMalloc;
use taipan_core::hooks;
use taipan_core::thread::poll;

const PIECE: Layout = Layout::new::<[u64; 1 << 18]>();
const USUAL_STACK: usize = 8 << 20;

/// Requests from this size up come from code that handles their failure.
pub const LARGEST_RESCUE: usize = PIECE.size() / 4;

/// Any thread may empty a place, but only the one with the GIL fills it.
static PIECES: [AtomicPtr<u8>; 8] = [const { AtomicPtr::new(null_mut()) }; 8];

/// Called once, before there is another thread.
pub fn take_on() {
    restore();
    hooks::RESTORE_RESERVE.install(restore);
    grow_stack();
}

fn restore() {
    let mut empty = PIECES.iter().filter(|place| place.load(Relaxed).is_null()).peekable();
    if empty.peek().is_none() {
        return;
    }
    // SAFETY: the layout is not empty, and the block that is freed came from the same allocator.
    unsafe {
        // A program that is still handling the error must be left the piece that it was given.
        let margin = MiMalloc.alloc(PIECE);
        if !margin.is_null() {
            empty.for_each(|place| place.store(MiMalloc.alloc(PIECE), Relaxed));
            MiMalloc.dealloc(margin, PIECE);
        }
    }
}

/// The main stack is mapped only as deep as it has been touched, and a failure to grow it later would be fatal.
#[inline(never)]
#[unsafe(export_name = "taipan_grow_stack")]
extern "C" fn grow_stack() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the second call writes far below any frame. If that is beyond the stack, the kernel just reports an error.
    unsafe {
        libc::getrlimit(libc::RLIMIT_STACK, &mut limit);
        let depth = (limit.rlim_cur as usize).min(USUAL_STACK) / 64 * 63;
        libc::getrlimit(libc::RLIMIT_STACK, (&raw mut limit).wrapping_byte_sub(depth));
    }
}

/// Frees a piece, and says whether there was one.
#[cold]
pub fn jettison() -> bool {
    let mut pieces = PIECES.iter().map(|place| place.swap(null_mut(), Relaxed));
    let Some(piece) = pieces.find(|piece| !piece.is_null()) else { return false };
    // SAFETY: `restore` allocated the piece, and the swap hands it out once.
    unsafe { MiMalloc.dealloc(piece, PIECE) };
    poll::request(poll::MEMORY_ERROR);
    true
}
