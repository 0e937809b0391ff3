//! Functions of `taipan_capi` that these call as C would, since they only pass on what C gave them.

use crate::prelude::*;

/// `Py_buffer`.
pub enum CBuffer {}

/// `PyBUF_WRITABLE`.
pub const WRITABLE: c_int = 1;

unsafe extern "C" {
    pub safe fn PyMem_Malloc(size: usize) -> *mut c_void;
    pub safe fn PyMem_RawMalloc(size: usize) -> *mut c_void;
    pub fn PyMem_Free(block: *mut c_void);
    pub fn PyObject_GetBuffer(exporter: u64, view: *mut CBuffer, request: c_int) -> c_int;
    pub fn PyBuffer_FillInfo(
        view: *mut CBuffer,
        owner: u64,
        start: *const u8,
        len: usize,
        is_read_only: c_int,
        request: c_int,
    ) -> c_int;
    pub fn PyBuffer_Release(view: *mut CBuffer);
    pub fn PyType_Ready(class: *mut c_void) -> c_int;
    pub fn PyType_GetSlot(class: *const c_void, slot: c_int) -> *const c_void;
    pub safe fn PyErr_Print();
}
