//! Memory for machine code: writable while it is filled, executable afterwards, never both.
//!
//! Functions lie one after another in private chunks, each of which is unmapped when its last function is dropped. On x86-64
//! the chunks are in the lowest 2 GiB, so that code reaches the executable's functions and statics directly.

use std::io;
use std::ptr::null_mut;
use std::rc::Rc;

use libc::{MAP_ANONYMOUS, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};

#[cfg(target_arch = "x86_64")]
const PLACEMENT: i32 = libc::MAP_32BIT;
#[cfg(not(target_arch = "x86_64"))]
const PLACEMENT: i32 = 0;
const CHUNK: usize = 64 << 10;
const ALIGNMENT: usize = 32;

/// Machine code that has no address yet.
pub struct Assembled {
    pub(crate) bytes: Vec<u8>,
    /// The offset of each four bytes that count the distance to an address, and that address.
    pub(crate) near: Vec<(u32, u32)>,
}

impl ExecutableMemory {
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the chunk stays mapped and readable, and this part of it never changes.
        unsafe { std::slice::from_raw_parts(self.address as *const u8, self.size) }
    }
}

struct Chunk {
    start: usize,
    len: usize,
}

impl Chunk {
    fn new(len: usize) -> io::Result<Self> {
        // SAFETY: asks for fresh pages at an address of the kernel's choosing.
        let start = unsafe {
            libc::mmap(null_mut(), len, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS | PLACEMENT, -1, 0)
        };
        if start == libc::MAP_FAILED {
            Err(io::Error::last_os_error())
        } else {
            Ok(Self { start: start as usize, len })
        }
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        // SAFETY: `new` made this mapping, and whoever calls into it keeps it alive meanwhile.
        unsafe { libc::munmap(self.start as *mut libc::c_void, self.len) };
    }
}

/// Fails if writable pages can no longer be made executable, as under a hardened service manager. That must be known
/// before pages that hold running code are made writable.
fn check_permission() -> io::Result<()> {
    // SAFETY: the page is fresh, and nothing else learns of it.
    unsafe {
        let page = libc::mmap(null_mut(), 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if page == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        let refusal = (libc::mprotect(page, 1, PROT_READ | PROT_EXEC) != 0).then(io::Error::last_os_error);
        libc::munmap(page, 1);
        refusal.map_or(Ok(()), Err)
    }
}

/// One function.
pub struct ExecutableMemory {
    _chunk: Rc<Chunk>,
    pub address: usize,
    pub size: usize,
}

#[derive(Default)]
pub struct CodeSpace {
    /// The chunk that is being filled, and how much of it is.
    current: Option<(Rc<Chunk>, usize)>,
}

impl CodeSpace {
    pub const fn new() -> Self {
        Self { current: None }
    }

    /// # Safety
    /// No other thread may run code of this space meanwhile.
    pub unsafe fn install(&mut self, Assembled { mut bytes, near }: Assembled) -> io::Result<ExecutableMemory> {
        check_permission()?;
        let size = bytes.len();
        let (chunk, used) = match self.current.take().filter(|(chunk, used)| used + size <= chunk.len) {
            Some(current) => current,
            None => (Rc::new(Chunk::new(size.next_multiple_of(CHUNK))?), 0),
        };
        let address = chunk.start + used;
        for (offset, target) in near {
            let (field, end) = (&mut bytes[offset as usize..][..4], address as u32 + offset + 4);
            let addend = u32::from_le_bytes(field.try_into().expect("it has four bytes"));
            field.copy_from_slice(&addend.wrapping_add(target).wrapping_sub(end).to_le_bytes());
        }
        let protect = |protection| {
            // SAFETY: the pages are in the chunk, and by the caller's promise nothing is running in them.
            let status = unsafe {
                let into_page = address % libc::sysconf(libc::_SC_PAGESIZE) as usize;
                libc::mprotect((address - into_page) as _, into_page + size, protection)
            };
            if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
        };
        protect(PROT_READ | PROT_WRITE)?;
        // SAFETY: this part of the chunk is unused, and writable now.
        unsafe { (address as *mut u8).copy_from_nonoverlapping(bytes.as_ptr(), size) };
        protect(PROT_READ | PROT_EXEC).expect("the pages had this protection before");
        self.current = Some((chunk.clone(), (used + size).next_multiple_of(ALIGNMENT)));
        Ok(ExecutableMemory { _chunk: chunk, address, size })
    }
}
