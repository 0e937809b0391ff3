//! Memory for machine code: writable while it is filled, executable afterwards, never both.
//!
//! Each function has pages of its own. So no running code ever changes protection, a forked child shares nothing with
//! its parent, and freeing is unmapping.

use std::io;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const PAGE: usize = 4096;
const CACHE_LINE: usize = 64;

static LINES_PLACED: AtomicUsize = AtomicUsize::new(0);

pub struct ExecutableMemory {
    mapping: usize,
    /// Where the code starts. If all code started a page, it would compete for the same few sets of the cache.
    offset: usize,
    len: usize,
}

impl ExecutableMemory {
    pub(crate) fn new(code: &[u8]) -> io::Result<Self> {
        let spare_lines = (code.len().next_multiple_of(PAGE) - code.len()) / CACHE_LINE;
        let offset = LINES_PLACED.fetch_add(code.len().div_ceil(CACHE_LINE), Relaxed) % (spare_lines + 1) * CACHE_LINE;
        let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: asks for fresh pages at an address of the kernel's choosing.
        let start = unsafe { libc::mmap(null_mut(), offset + code.len(), protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let memory = Self { mapping: start as usize, offset, len: code.len() };
        // SAFETY: the mapping is ours alone, and long enough.
        let status = unsafe {
            start.cast::<u8>().add(offset).copy_from_nonoverlapping(code.as_ptr(), code.len());
            libc::mprotect(start, offset + code.len(), libc::PROT_READ | libc::PROT_EXEC)
        };
        if status == 0 { Ok(memory) } else { Err(io::Error::last_os_error()) }
    }

    pub fn address(&self) -> usize {
        self.mapping + self.offset
    }

    pub fn size(&self) -> usize {
        self.len
    }
}

impl Drop for ExecutableMemory {
    fn drop(&mut self) {
        // SAFETY: `new` made this mapping, and whoever calls into it keeps `self` alive meanwhile.
        unsafe { libc::munmap(self.mapping as *mut libc::c_void, self.offset + self.len) };
    }
}
