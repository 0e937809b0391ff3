//! Native stacks, and jumping between them.

use std::arch::naked_asm;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use taipan_core::Global;

/// Of address space. Only the pages that calls reach take memory.
const SIZE: usize = 4 << 20;
const GUARD_SIZE: usize = 64 << 10;
/// A guard splits a mapping, and a process may have only some 65,000. The runtime's own checks do not need one.
const MOST_GUARDED: usize = 10_000;
const MOST_SPARE: usize = 64;
/// How many registers `jump` pushes.
const SAVED_REGISTERS: usize = 6;

static SPARE: Global<RefCell<Vec<Stack>>> = Global::new(RefCell::new(Vec::new()));
static MAPPED: Global<Cell<usize>> = Global::new(Cell::new(0));

/// It stays mapped unless it is given to `recycle`, since the runtime may point into one whose calls never returned.
pub struct Stack(usize);

impl Stack {
    pub fn new() -> Option<Self> {
        SPARE.borrow_mut().pop().or_else(Self::map)
    }

    fn map() -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        // SAFETY: the mapping is new, and the other two calls stay within it.
        unsafe {
            let start = libc::mmap(std::ptr::null_mut(), SIZE, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0);
            if start == libc::MAP_FAILED {
                return None;
            }
            libc::madvise(start, SIZE, libc::MADV_NOHUGEPAGE);
            if MAPPED.replace(MAPPED.get() + 1) < MOST_GUARDED {
                libc::mprotect(start, GUARD_SIZE, libc::PROT_NONE);
            }
            Some(Self(start as usize))
        }
    }

    pub fn usable(&self) -> Range<usize> {
        self.0 + GUARD_SIZE..self.0 + SIZE
    }

    /// The stack pointer to `jump` to, for `entry` to be called.
    pub fn prepare(&self, entry: extern "C" fn() -> !) -> usize {
        // A null return address ends any backtrace.
        let words = [entry as usize, 0];
        let start = self.usable().end - size_of_val(&words);
        // SAFETY: nothing runs on the stack yet.
        unsafe { (start as *mut [usize; 2]).write(words) };
        start - SAVED_REGISTERS * size_of::<usize>()
    }

    /// # Safety
    /// Nothing may run on the stack or point into it.
    pub unsafe fn recycle(self) {
        let mut spare = SPARE.borrow_mut();
        if spare.len() < MOST_SPARE {
            return spare.push(self);
        }
        MAPPED.update(|count| count - 1);
        // SAFETY: the caller's promise.
        unsafe { libc::munmap(self.0 as *mut _, SIZE) };
    }
}

/// Writes the stack pointer to `own`, and returns on the stack that `other` points into.
///
/// # Safety
/// `other` must come from an earlier jump or from `Stack::prepare`, and be used once.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
pub unsafe extern "C" fn jump(own: *mut usize, other: usize) {
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "mov [rdi], rsp; mov rsp, rsi",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
    )
}
