//! The buffer protocol.
//!
//! An export pins memory but does not freeze it: Python code can write there whenever it runs. So a slice is borrowed
//! from a [`Buffer`] for one operation, and borrowed afresh after any call.

mod memory_view;
mod python;
mod view;

pub use memory_view::{MAX_DIMENSIONS, MemoryView};
pub use python::{export_method, python_get_buffer, release_method};
pub use view::{Order, View};

use crate::hooks::Hook;
use crate::native::{FromArg, Parameter};
use crate::prelude::*;
use std::cell::Cell;
use std::ffi::CStr;
use std::ptr::NonNull;

/// What a consumer asks for and can cope with: C's `PyBUF_*`.
pub mod flags {
    pub const SIMPLE: i32 = 0;
    pub const WRITABLE: i32 = 0x1;
    pub const FORMAT: i32 = 0x4;
    pub const ND: i32 = 0x8;
    pub const STRIDES: i32 = 0x10 | ND;
    pub const C_CONTIGUOUS: i32 = 0x20 | STRIDES;
    pub const F_CONTIGUOUS: i32 = 0x40 | STRIDES;
    pub const ANY_CONTIGUOUS: i32 = 0x80 | STRIDES;
    pub const INDIRECT: i32 = 0x100 | STRIDES;
    pub const FULL_READ_ONLY: i32 = INDIRECT | FORMAT;
    /// These two are for making a `memoryview`, and are no valid request.
    pub const READ: i32 = 0x100;
    pub const WRITE: i32 = 0x200;
}

/// Where compiled code finds the parts of an `array.array`.
pub mod array_layout {
    /// In items.
    pub const LEN: usize = 16;
    pub const ITEMS: usize = 24;
    /// A `u8`.
    pub const TYPECODE: usize = 48;
}

/// Gives the class `array.array`.
pub static ARRAY_CLASS: Hook<fn() -> &'static Type> = Hook::empty();

/// What ends an export.
enum Release {
    Nothing,
    Count(NonNull<Cell<usize>>),
    Call(Box<dyn FnOnce(&Value)>),
}

/// A view of an object's memory, which cannot be resized until this is dropped.
#[derive(Trace)]
pub struct Buffer {
    #[untraced]
    view: View,
    owner: Value,
    #[untraced]
    release: Release,
}

impl Buffer {
    /// For exporters of plain bytes. `exports` is raised until the view is dropped.
    ///
    /// # Safety
    /// The memory must stay where it is while `owner` lives and `exports` is not zero, and `exports` must be inside `owner`.
    #[inline]
    pub unsafe fn of_bytes(owner: Value, memory: *mut [u8], writable: bool, exports: Option<&Cell<usize>>) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::of_view(owner, View::of_bytes(memory, writable), exports) }
    }

    /// # Safety
    /// As for `of_bytes`, and for all that the view points to.
    #[inline]
    pub unsafe fn of_view(owner: Value, view: View, exports: Option<&Cell<usize>>) -> Self {
        exports.inspect(|count| count.update(|count| count + 1));
        Self { view, owner, release: exports.map_or(Release::Nothing, |count| Release::Count(count.into())) }
    }

    /// For exporters with work to do when the view is dropped. `release` receives the owner.
    ///
    /// # Safety
    /// All that the view points to must stay where it is until `release` is called.
    pub unsafe fn with_release(owner: Value, view: View, release: Box<dyn FnOnce(&Value)>) -> Self {
        Self { view, owner, release: Release::Call(release) }
    }

    /// Presents plain bytes as a row of items.
    pub fn with_format(mut self, format: &'static CStr, item_size: usize) -> Self {
        (self.view.format, self.view.item_size) = (format.as_ptr(), item_size);
        self
    }

    #[inline]
    pub fn is_supported_by(value: &Value) -> bool {
        value.class().slots().get_buffer.get().is_some()
    }

    /// `PyObject_GetBuffer`. The view is contiguous unless `request` includes strides.
    pub fn request(t: &Thread, value: &Value, request: i32) -> PyResult<Self> {
        match value.class().slots().get_buffer.get() {
            Some(export) => export(t, value, request)?.satisfying(t, request),
            None => raise!(t, TypeError, "a bytes-like object is required, not '{}'", value.type_name()),
        }
    }

    #[inline]
    fn satisfying(self, t: &Thread, request: i32) -> PyResult<Self> {
        if request & flags::WRITABLE != 0 && !self.view.is_writable() {
            raise!(t, BufferError, "Object is not writable.");
        }
        if request & flags::STRIDES != flags::STRIDES && !self.view.is_contiguous(Order::C) {
            raise!(t, BufferError, "underlying buffer is not C-contiguous");
        }
        Ok(self)
    }

    /// Contiguous bytes, or "a bytes-like object is required".
    #[inline]
    pub fn readable(t: &Thread, value: &Value) -> PyResult<Self> {
        match value.downcast_exact::<Bytes>().map(Bytes::as_slice) {
            Some(bytes) => {
                // SAFETY: bytes never move or change, and the view is not writable.
                Ok(unsafe { Self::of_bytes(value.clone(), std::ptr::from_ref(bytes).cast_mut(), false, None) })
            }
            None => Self::request(t, value, flags::SIMPLE),
        }
    }

    /// Lends contiguous bytes to `read`, with no export at all for `bytes`.
    #[inline]
    pub fn with_bytes<R>(t: &Thread, value: &Value, read: impl FnOnce(&[u8]) -> PyResult<R>) -> PyResult<R> {
        let export;
        read(match value.downcast_exact::<Bytes>() {
            Some(bytes) => bytes.as_slice(),
            None => {
                export = Self::request(t, value, flags::SIMPLE)?;
                export.as_slice()
            }
        })
    }

    pub fn writable(t: &Thread, value: &Value) -> PyResult<Self> {
        Self::request(t, value, flags::WRITABLE)
    }

    /// A view with any shape and strides, which is read through `to_vec` or `view`.
    pub fn strided(t: &Thread, value: &Value) -> PyResult<Self> {
        Self::request(t, value, flags::FULL_READ_ONLY)
    }

    #[inline]
    pub fn view(&self) -> &View {
        &self.view
    }

    #[inline]
    pub fn owner(&self) -> &Value {
        &self.owner
    }

    /// In bytes.
    #[inline]
    pub fn len(&self) -> usize {
        self.view.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn item_size(&self) -> usize {
        self.view.item_size()
    }

    /// For a view that was asked for without strides.
    #[inline]
    pub fn as_slice(&self) -> &[u8] {
        self.view.as_slice().expect("the request was for contiguous memory")
    }

    /// For a view that was asked for as `writable`.
    #[inline]
    pub fn as_mut_slice(&mut self) -> &mut [u8] {
        assert!(self.view.is_writable());
        let len = self.as_slice().len();
        // SAFETY: the export pins this memory, and its owner lets it be written.
        unsafe { std::slice::from_raw_parts_mut(self.view.non_null_start(), len) }
    }

    /// The bytes in C order, whatever the strides.
    pub fn to_vec(&self) -> Vec<u8> {
        self.view.to_vec(Order::C)
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        match std::mem::replace(&mut self.release, Release::Nothing) {
            Release::Nothing => {}
            // SAFETY: the count is inside the owner, which is still held.
            Release::Count(count) => unsafe { count.as_ref() }.update(|count| count - 1),
            Release::Call(release) => release(&self.owner),
        }
    }
}

impl FromArg<'_> for Buffer {
    #[inline]
    fn from_arg(t: &Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        Self::readable(t, value)
    }
}

/// An argument that is to be written to.
pub struct WritableBuffer(pub Buffer);

impl FromArg<'_> for WritableBuffer {
    fn from_arg(t: &Thread, value: &Value, parameter: Parameter) -> PyResult<Self> {
        Buffer::writable(t, value).map(Self).map_err(|_| {
            t.clear_exception();
            parameter.wrong_type(t, "read-write bytes-like object", value)
        })
    }
}
