//! Address space that is held back for when the rest has run out.
//!
//! Most small allocations cannot report failure. So when one fails, a piece of this lets it succeed, and the program gets a
//! `MemoryError` at its next safe point.

use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

use taipan_core::thread::poll;

const PIECE: usize = 2 << 20;
const PIECES: usize = 16;
const USUAL_STACK: usize = 8 << 20;

/// Requests from this size up come from code that handles their failure.
pub const LARGEST_RESCUE: usize = PIECE / 4;

static START: AtomicPtr<libc::c_void> = AtomicPtr::new(null_mut());
static PIECES_LEFT: AtomicUsize = AtomicUsize::new(0);

/// Called once, before there is another thread.
pub fn take_on() {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a fresh mapping, which nothing ever reads or writes.
    let start = unsafe { libc::mmap(null_mut(), PIECES * PIECE, libc::PROT_NONE, flags, -1, 0) };
    if start != libc::MAP_FAILED {
        START.store(start, Relaxed);
        PIECES_LEFT.store(PIECES, Relaxed);
    }
    grow_stack();
}

/// The main stack is mapped only as deep as it has been touched, and a failure to grow it later would be fatal.
fn grow_stack() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the second call writes far below any frame. If that is beyond the stack, the kernel just reports an error.
    unsafe {
        libc::getrlimit(libc::RLIMIT_STACK, &mut limit);
        let depth = (limit.rlim_cur as usize).min(USUAL_STACK) / 64 * 63;
        libc::getrlimit(libc::RLIMIT_STACK, (&raw mut limit).wrapping_byte_sub(depth));
    }
}

/// Gives a piece back to the system, and says whether there was one.
#[cold]
pub fn jettison() -> bool {
    let Ok(left) = PIECES_LEFT.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)) else { return false };
    // SAFETY: the piece is part of the mapping, and the count hands it out once.
    unsafe { libc::munmap(START.load(Relaxed).byte_add((left - 1) * PIECE), PIECE) };
    poll::request(poll::MEMORY_ERROR);
    true
}
