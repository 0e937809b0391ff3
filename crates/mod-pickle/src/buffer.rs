//! `PickleBuffer`.

use taipan_core::buffer::{MemoryView, Order, flags};
use taipan_core::prelude::*;

/// Marks a buffer that may be passed beside a pickle instead of being copied into it.
#[class("pickle.PickleBuffer", weakref)]
pub struct PickleBuffer {
    header: Header,
    /// Unset once released.
    view: Field<Option<Ref<MemoryView>>>,
}

#[slot(PickleBuffer, new, "PickleBuffer(buffer, /)")]
fn new(t: &Thread, _class: &Type, exporter: &Value) -> PyResult<Ref<PickleBuffer>> {
    let view = MemoryView::from_buffer(t, Buffer::request(t, exporter, flags::FULL_READ_ONLY)?)?;
    Ok(PickleBuffer { header: Header::new(), view: Field::new(Some(view)) }.allocate())
}

impl PickleBuffer {
    fn view(&self, t: &Thread) -> PyResult<Ref<MemoryView>> {
        self.view.get().ok_or_else(|| error!(t, ValueError, "operation forbidden on released PickleBuffer object"))
    }

    /// The memory as one row of bytes, unless it has gaps.
    pub fn flat(&self, t: &Thread) -> PyResult<Option<Ref<MemoryView>>> {
        let memory = self.view(t)?;
        let view = memory.view(t)?;
        let is_contiguous = view.is_contiguous(Order::C) || view.is_contiguous(Order::Fortran);
        is_contiguous.then(|| memory.reshape(t, c"B", 1, &[view.len()])).transpose()
    }
}

#[slot(PickleBuffer, get_buffer)]
fn export(t: &Thread, this: &PickleBuffer, request: i32) -> PyResult<Buffer> {
    Buffer::request(t, &this.view(t)?.owner(t)?, request)
}

/// A memoryview of the memory as plain bytes. It is a BufferError if the memory is not contiguous.
#[method(PickleBuffer, "raw(self, /)")]
fn raw(t: &Thread, this: &PickleBuffer) -> PyResult<Ref<MemoryView>> {
    this.flat(t)?.ok_or_else(|| error!(t, BufferError, "cannot extract raw buffer from non-contiguous buffer"))
}

/// Let go of the buffer.
#[method(PickleBuffer, "release(self, /)")]
fn release(this: &PickleBuffer) {
    this.view.set(None);
}
