//! The allocators. Extensions mix `PyMem_*` and `PyObject_*`, so both take their blocks from the object heap.

use crate::prelude::*;
use std::ptr::{NonNull, null_mut};
use taipan_core::heap::HEAP;
use taipan_core::list::block;

#[export(PyObject_Malloc)]
pub fn PyMem_Malloc(size: usize) -> *mut c_void {
    HEAP.allocate(size.max(1), false).map_or(null_mut(), |block| block.as_ptr().cast())
}

#[export(PyObject_Calloc)]
pub fn PyMem_Calloc(count: usize, item_size: usize) -> *mut c_void {
    let size = count.saturating_mul(item_size);
    let block = PyMem_Malloc(size);
    // SAFETY: the block has that size.
    NonNull::new(block).inspect(|block| unsafe { block.cast::<u8>().write_bytes(0, size) });
    block
}

/// # Safety
/// `block` must be null or come from this heap.
#[export(PyObject_Realloc)]
pub unsafe fn PyMem_Realloc(block: *mut c_void, size: usize) -> *mut c_void {
    let Some(old) = real_block(block) else { return PyMem_Malloc(size) };
    // SAFETY: the caller's promise.
    unsafe {
        match HEAP.usable_size(old.cast()) {
            _ if size == 0 => {
                block::free(old);
                NonNull::<Header>::dangling().as_ptr().cast()
            }
            room if size <= room && size >= room / 2 => block,
            room => block::resize(old, room, size).map_or(null_mut(), |moved| moved.as_ptr().cast()),
        }
    }
}

/// A list with no capacity has a dangling pointer for its storage, and never frees it. C may resize that, or to that.
#[inline(always)]
fn real_block(block: *mut c_void) -> Option<NonNull<u8>> {
    NonNull::new(block.cast()).filter(|block| block.addr().get() > align_of::<Header>())
}

/// # Safety
/// `block` must be null or come from this heap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn PyObject_Free(block: *mut c_void) {
    // SAFETY: the caller's promise.
    real_block(block).inspect(|&block| unsafe { block::free(block) });
}

/// # Safety
/// `block` must be null or come from this heap.
#[export(PyObject_GC_Del)]
pub unsafe fn PyMem_Free(block: *mut c_void) {
    // SAFETY: the caller's promise.
    unsafe { PyObject_Free(block) }
}

#[export]
pub fn PyMem_RawMalloc(size: usize) -> *mut c_void {
    // SAFETY: any size may be asked for.
    unsafe { libc::malloc(size.max(1)) }
}

#[export]
fn PyMem_RawCalloc(count: usize, item_size: usize) -> *mut c_void {
    // SAFETY: any size may be asked for.
    unsafe { libc::calloc(count.saturating_mul(item_size).max(1), 1) }
}

#[export]
unsafe fn PyMem_RawRealloc(block: *mut c_void, size: usize) -> *mut c_void {
    // SAFETY: C vouches for the block.
    unsafe { libc::realloc(block, size.max(1)) }
}

#[export]
unsafe fn PyMem_RawFree(block: *mut c_void) {
    // SAFETY: C vouches for the block.
    unsafe { libc::free(block) }
}

/// What the two functions below return while `tracemalloc` is off. They may be called without the GIL.
const NOT_TRACING: c_int = -2;

#[inline]
fn report(tell: impl FnOnce()) -> c_int {
    if !HEAP.is_observed() {
        return NOT_TRACING;
    }
    Thread::with_gil(|_| tell());
    0
}

#[export]
fn PyTraceMalloc_Track(domain: c_uint, block: *const u8, size: usize) -> c_int {
    report(|| HEAP.report_allocated_in(domain, block, size))
}

#[export]
fn PyTraceMalloc_Untrack(_domain: c_uint, block: *const u8) -> c_int {
    report(|| HEAP.report_freed(block))
}
