//! Buffers in memory that the library reads and writes.

use super::errors;
use super::sys::*;
use crate::crypto::{Owned, bytes};
use std::ptr::{null, null_mut};
use taipan_core::prelude::*;

#[derive(Trace)]
pub struct Memory(Owned<Bio>);

impl Memory {
    pub fn new(t: &Thread) -> PyResult<Self> {
        // SAFETY: the new object is ours to free.
        unsafe { Owned::new(BIO_new(BIO_s_mem()), BIO_vfree) }.map(Self).ok_or_else(|| exception::memory_error(t))
    }

    pub fn holding(t: &Thread, data: &[u8]) -> PyResult<Self> {
        let memory = Self::new(t)?;
        memory.write(t, data).map(|()| memory)
    }

    /// What `print` writes to a fresh buffer.
    pub fn printed(t: &Thread, print: impl FnOnce(*mut Bio) -> i32) -> PyResult<Vec<u8>> {
        let memory = Self::new(t)?;
        if print(memory.get()) < 0 {
            return Err(errors::raise_queued(t));
        }
        let mut start = null::<u8>();
        // SAFETY: the command stores where the contents start, and returns their length.
        unsafe {
            let len = BIO_ctrl(memory.get(), BIO_CTRL_INFO, 0, (&raw mut start).cast());
            Ok(bytes(start, len as usize).to_vec())
        }
    }

    pub fn get(&self) -> *mut Bio {
        self.0.get()
    }

    fn control(&self, command: i32, number: i64) -> i64 {
        // SAFETY: the buffer is live, and the commands used in this file take no pointer.
        unsafe { BIO_ctrl(self.get(), command, number, null_mut()) }
    }

    pub fn pending(&self) -> usize {
        self.control(BIO_CTRL_PENDING, 0) as usize
    }

    fn write(&self, t: &Thread, data: &[u8]) -> PyResult<()> {
        let Ok(len) = data.len().try_into() else { raise!(t, OverflowError, "string longer than {} bytes", i32::MAX) };
        // SAFETY: the pointer and length are a slice's.
        if unsafe { BIO_write(self.get(), data.as_ptr(), len) } < 0 { Err(errors::raise_queued(t)) } else { Ok(()) }
    }
}

/// A queue of bytes between a TLS connection and whatever carries them.
#[class("_ssl.MemoryBIO")]
pub struct MemoryBio {
    header: Header,
    pub memory: Memory,
    is_finished: std::cell::Cell<bool>,
}

#[slot(MemoryBio, new, "MemoryBIO(*args, **kwargs)")]
fn new(t: &Thread, _class: &Type, args: Args) -> PyResult<Ref<MemoryBio>> {
    if !args.without_keywords(t, "MemoryBIO")?.is_empty() {
        raise!(t, TypeError, "MemoryBIO() takes no positional arguments");
    }
    Ok(MemoryBio { header: Header::new(), memory: Memory::new(t)?, is_finished: false.into() }.allocate())
}

/// Take at most size bytes, or all of them if size is negative.
#[method(MemoryBio, "read(self, size=-1, /)")]
fn read(t: &Thread, this: &MemoryBio, limit: i32) -> PyResult<Ref<Bytes>> {
    let len = this.memory.pending().min(limit.try_into().unwrap_or(i32::MAX as usize));
    Bytes::overwrite(t, len, |out| {
        // SAFETY: the pointer and length are a slice's, and that many bytes are pending.
        unsafe { BIO_read_ex(this.memory.get(), out.as_mut_ptr(), out.len(), &mut 0) };
    })
}

/// Add bytes, and return how many they were.
#[method(MemoryBio, "write(self, b, /)")]
fn write(t: &Thread, this: &MemoryBio, data: Buffer) -> PyResult<usize> {
    if this.is_finished.get() {
        return Err(errors::raise_plain(t, "cannot write() after write_eof()"));
    }
    this.memory.write(t, data.as_slice()).map(|()| data.len())
}

/// Say that nothing more will be written.
#[method(MemoryBio, "write_eof(self, /)")]
fn write_eof(this: &MemoryBio) {
    this.is_finished.set(true);
    this.memory.control(BIO_C_SET_BUF_MEM_EOF_RETURN, 0);
}

/// How many bytes can be read.
#[getter(MemoryBio, "pending")]
fn pending(this: &MemoryBio) -> usize {
    this.memory.pending()
}

/// Whether it is empty, and nothing more will be written.
#[getter(MemoryBio, "eof")]
fn is_at_end(this: &MemoryBio) -> bool {
    this.is_finished.get() && this.memory.pending() == 0
}
