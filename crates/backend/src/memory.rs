//! Memory for machine code: writable while it is filled, executable afterwards, never both.
//!
//! Each function has pages of its own. So no running code ever changes protection, a forked child shares nothing with
//! its parent, and freeing is unmapping.

use std::io;
use std::ptr::null_mut;

pub struct ExecutableMemory {
    address: usize,
    len: usize,
}

impl ExecutableMemory {
    pub(crate) fn new(code: &[u8]) -> io::Result<Self> {
        let (protection, flags) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: asks for fresh pages at an address of the kernel's choosing.
        let start = unsafe { libc::mmap(null_mut(), code.len(), protection, flags, -1, 0) };
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let memory = Self { address: start as usize, len: code.len() };
        // SAFETY: the mapping is ours alone, and long enough.
        let status = unsafe {
            start.cast::<u8>().copy_from_nonoverlapping(code.as_ptr(), code.len());
            libc::mprotect(start, code.len(), libc::PROT_READ | libc::PROT_EXEC)
        };
        if status == 0 { Ok(memory) } else { Err(io::Error::last_os_error()) }
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn size(&self) -> usize {
        self.len
    }
}

impl Drop for ExecutableMemory {
    fn drop(&mut self) {
        // SAFETY: `new` made this mapping, and whoever calls into it keeps `self` alive meanwhile.
        unsafe { libc::munmap(self.address as *mut libc::c_void, self.len) };
    }
}
