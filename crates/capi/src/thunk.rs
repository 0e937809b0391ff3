//! Closures that can stand where a plain function pointer must.
//!
//! A slot, on either side of the API, has no room for data, yet an adapter must know which function it adapts. A thunk
//! stores its context in a static and jumps to the adapter, which reads [`context`] before it calls anything. That
//! leaves the arguments alone, so it suits both calling conventions. The same pair always gives the same thunk, since
//! both sides compare slots by address.
//!
//! Every thunk is the same code, which finds its record at a fixed distance. So a block's code is written once, before
//! it is made executable.

use hashbrown::HashMap;
use std::cell::{Cell, RefCell};
use taipan_core::{Global, heap};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Thunk {
    pub adapter: usize,
    pub context: usize,
}

const SIZE: usize = 32;
const BLOCK: usize = 32 << 10;

#[derive(Default)]
struct Thunks {
    addresses: HashMap<Thunk, usize>,
    /// The start of each block's code, which its records follow.
    blocks: Vec<usize>,
}

static THUNKS: Global<RefCell<Option<Thunks>>> = Global::new(RefCell::new(None));
static CONTEXT: Global<Cell<usize>> = Global::new(Cell::new(0));

/// The context of the thunk that has just jumped here.
#[inline(always)]
pub fn context() -> usize {
    CONTEXT.get()
}

#[cfg(target_arch = "x86_64")]
fn code() -> [u8; SIZE] {
    let to_word =
        |word: usize, end_of_instruction: usize| ((BLOCK + word * 8 - end_of_instruction) as u32).to_le_bytes();
    let instructions: [&[u8]; 7] = [
        &[0x4c, 0x8b, 0x1d], // mov r11, [the context]
        &to_word(1, 7),
        &[0x48, 0x8b, 0x05], // mov rax, [the static's address]
        &to_word(2, 14),
        &[0x4c, 0x89, 0x18], // mov [rax], r11
        &[0xff, 0x25],       // jmp [the adapter]
        &to_word(0, 23),
    ];
    let mut code = instructions.concat().into_iter();
    std::array::from_fn(|_| code.next().unwrap_or(0xcc))
}

fn new_block() -> usize {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a fresh mapping, whose first half is filled and then protected.
    unsafe {
        let block = libc::mmap(std::ptr::null_mut(), 2 * BLOCK, access, kind, -1, 0);
        if block == libc::MAP_FAILED {
            heap::out_of_memory();
        }
        std::slice::from_raw_parts_mut(block.cast(), BLOCK / SIZE).fill(code());
        assert!(libc::mprotect(block, BLOCK, libc::PROT_READ | libc::PROT_EXEC) == 0, "memory can be made executable");
        block as usize
    }
}

impl Thunk {
    pub fn address(self) -> usize {
        let mut thunks = THUNKS.borrow_mut();
        let Thunks { addresses, blocks } = thunks.get_or_insert_default();
        let offset = addresses.len() * SIZE % BLOCK;
        *addresses.entry(self).or_insert_with(|| {
            if offset == 0 {
                blocks.push(new_block());
            }
            let address = blocks[blocks.len() - 1] + offset;
            // SAFETY: this is the thunk's own record.
            unsafe {
                ((address + BLOCK) as *mut [usize; 3]).write([self.adapter, self.context, CONTEXT.as_ptr() as usize])
            };
            address
        })
    }

    /// The thunk at an address, if that is one's.
    pub fn at(address: usize) -> Option<Self> {
        THUNKS.borrow().as_ref()?.blocks.iter().find(|&&start| address.wrapping_sub(start) < BLOCK)?;
        // SAFETY: a thunk's record follows it at this distance.
        let [adapter, context] = unsafe { ((address + BLOCK) as *const [usize; 2]).read() };
        Some(Self { adapter, context })
    }

    /// # Safety
    /// `F` must be the type of a pointer to the adapter.
    pub unsafe fn as_function<F>(self) -> F {
        // SAFETY: the caller's promise.
        unsafe { std::mem::transmute_copy(&self.address()) }
    }
}
