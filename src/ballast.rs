//! Memory that is held back, untouched, for when the rest has run out.
//!
//! Most small allocations cannot report failure. So when one fails, a piece of this lets it succeed, and the program gets a
//! `MemoryError` at its next safe point. The piece is taken on again once there is memory to spare, which collections and
//! later allocations look for. Neither allocator can use what the other has freed, so each has pieces of its own.

use std::alloc::{GlobalAlloc, Layout, System};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, AtomicUsize, Ordering::Relaxed};

use mimalloc::MiMalloc;
use taipan_core::hooks;
use taipan_core::thread::poll;

const PIECE: Layout = Layout::new::<[u64; 1 << 18]>();
const USUAL_STACK: usize = 8 << 20;

/// Requests from this size up come from code that handles their failure.
pub const LARGEST_RESCUE: usize = PIECE.size() / 4;

pub struct Ballast {
    source: &'static (dyn GlobalAlloc + Sync),
    pieces: [AtomicPtr<u8>; 4],
    /// The bytes asked for while a piece was missing, since the last attempt to restore it.
    asked_for: AtomicUsize,
}

pub static OF_MIMALLOC: Ballast = Ballast::new(&MiMalloc);
pub static OF_SYSTEM: Ballast = Ballast::new(&System);

impl Ballast {
    const fn new(source: &'static (dyn GlobalAlloc + Sync)) -> Self {
        Self { source, pieces: [const { AtomicPtr::new(null_mut()) }; _], asked_for: AtomicUsize::new(0) }
    }

    fn gaps(&self) -> impl Iterator<Item = &AtomicPtr<u8>> {
        self.pieces.iter().filter(|place| place.load(Relaxed).is_null())
    }

    fn fill(&self) {
        for place in self.gaps() {
            // SAFETY: the layout is not empty, and a piece that another thread has put there goes back where it came from.
            unsafe {
                let rival = place.swap(self.source.alloc(PIECE), Relaxed);
                if !rival.is_null() {
                    self.source.dealloc(rival, PIECE);
                }
            }
        }
    }

    /// Called before an allocation. Now and then it tries to restore what is missing.
    #[inline]
    pub fn note_request(&self, size: usize) {
        // The first place is the first to be emptied and to be filled, so this much keeps one piece ready.
        if self.pieces[0].load(Relaxed).is_null() && self.asked_for.fetch_add(size, Relaxed) > LARGEST_RESCUE {
            self.asked_for.store(0, Relaxed);
            self.restore();
        }
    }

    /// Says whether every piece is there afterwards.
    #[cold]
    fn restore(&self) -> bool {
        if self.gaps().next().is_some() {
            // SAFETY: the layout is not empty, and the block goes back where it came from.
            unsafe {
                // A program that is still handling the error must be left the piece that it was given.
                let margin = self.source.alloc(PIECE);
                if !margin.is_null() {
                    self.fill();
                    self.source.dealloc(margin, PIECE);
                }
            }
        }
        self.gaps().next().is_none()
    }

    /// Frees a piece, and says whether there was one.
    #[cold]
    pub fn jettison(&self) -> bool {
        let mut pieces = self.pieces.iter().map(|place| place.swap(null_mut(), Relaxed));
        let Some(piece) = pieces.find(|piece| !piece.is_null()) else { return false };
        // SAFETY: `fill` allocated the piece, and the swap hands it out once.
        unsafe { self.source.dealloc(piece, PIECE) };
        poll::request(poll::MEMORY_ERROR);
        true
    }
}

/// Called once, before there is another thread.
pub fn take_on() {
    OF_MIMALLOC.fill();
    OF_SYSTEM.fill();
    hooks::RESTORE_RESERVE.install(|| OF_MIMALLOC.restore() & OF_SYSTEM.restore());
    grow_stack();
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
