//! The buffer protocol, in both directions, and `memoryview`.

use crate::Outcome;
use crate::calling::{Passed, call_c, status};
use crate::class::activate;
use crate::class::fields::{Fields, buffer as slot};
use crate::prelude::*;
use crate::thunk::context;
use std::ptr::{from_ref, null, null_mut};
use taipan_core::buffer::{MemoryView, Order, View, flags};
use taipan_core::import::import_attribute;

/// `Py_buffer`, which unlike a [`View`] owns a reference to its exporter.
#[repr(C)]
pub struct CBuffer {
    pub start: *mut u8,
    pub owner: *mut Header,
    pub len: usize,
    pub item_size: usize,
    pub read_only: c_int,
    pub dimensions: c_int,
    pub format: *const c_char,
    pub shape: *const usize,
    pub strides: *const isize,
    pub suboffsets: *const isize,
    pub internal: *mut c_void,
}

impl Default for CBuffer {
    fn default() -> Self {
        // SAFETY: zero is valid for every field.
        unsafe { std::mem::zeroed() }
    }
}

impl CBuffer {
    fn view(&self) -> &View {
        // SAFETY: both are `Py_buffer`, and C vouches for what this one points to.
        unsafe { &*from_ref(self).cast() }
    }

    fn to_view(&self) -> View {
        // SAFETY: a view owns nothing.
        unsafe { from_ref(self.view()).read() }
    }

    /// Has the exporter end the export, without releasing the reference to it.
    fn end(&mut self) {
        // SAFETY: the owner is null or an object.
        match unsafe { self.owner.as_ref() }.map_or(0, |owner| owner.class().get(slot::RELEASE)) {
            0 => {}
            release => call_c!(release, self.owner, &raw mut *self => ()),
        }
    }

    /// Takes the reference to the exporter, which is `None` if there is none.
    fn take_owner(&self) -> Value {
        // SAFETY: the owner is null or a reference of this buffer's.
        if self.owner.is_null() { Value::none() } else { unsafe { Value::from_word(self.owner as u64) } }
    }
}

/// The native slot of an exporter in C.
pub fn import_from_c(t: &Thread, this: &Value, request: i32) -> PyResult<Buffer> {
    // The geometry may point into the struct, so it must not move.
    let (function, mut export) = (context(), Box::<CBuffer>::default());
    status(t, call_c!(function, Passed::new(this).get(), &raw mut *export, request => c_int))?;
    // SAFETY: C keeps what the view points to until it is told of the end.
    Ok(unsafe { Buffer::with_release(export.take_owner(), export.to_view(), Box::new(move |_| export.end())) })
}

/// A native export while C has it, with the geometry that the native view left implied.
struct Export {
    _buffer: Buffer,
    geometry: Vec<isize>,
}

/// The C slot of a native exporter.
pub extern "C" fn export_to_c(this: Borrowed, out: Option<&mut CBuffer>, request: c_int) -> c_int {
    // SAFETY: `slots` pairs this adapter with such functions.
    let export = unsafe { std::mem::transmute::<usize, fn(&Thread, &Value, i32) -> PyResult<Buffer>>(context()) };
    let t = Thread::current();
    let fill = |out: &mut CBuffer| {
        out.owner = null_mut();
        let buffer = export(t, &this, request)?;
        let view = buffer.view();
        if this.class().get(slot::RELEASE) == 0 {
            // Only `bytes` has no end to its exports.
            return PyBuffer_FillInfo(t, Some(out), Some(this), view.start(), view.len(), 1, request);
        }
        if request & flags::WRITABLE != 0 && !view.is_writable() {
            raise!(t, BufferError, "Object is not writable.");
        }
        // SAFETY: both are `Py_buffer`.
        *out = unsafe { from_ref(view).cast::<CBuffer>().read() };
        let (wants, count) = (|flag| request & flag == flag, view.dimensions());
        let mut geometry = Vec::new();
        if wants(flags::ND) {
            geometry.extend(view.shape().map(|extent| extent as isize).chain((0..count).map(|at| view.stride(at))));
        } else {
            out.dimensions = 1;
        }
        out.format = if wants(flags::FORMAT) { view.format().as_ptr() } else { null() };
        let export = Box::leak(Box::new(Export { _buffer: buffer, geometry }));
        let geometry = Some(export.geometry.as_ptr()).filter(|_| !export.geometry.is_empty());
        out.shape = geometry.unwrap_or(null()).cast();
        out.strides = geometry.filter(|_| wants(flags::STRIDES)).map_or(null(), |it| it.wrapping_add(count));
        (out.owner, out.internal) = (this.to_value().into_word() as *mut Header, (&raw mut *export).cast());
        Ok(())
    };
    out.ok_or_else(|| error!(t, BufferError, "view==NULL argument is obsolete")).and_then(fill).into_c()
}

/// The `bf_releasebuffer` of a native exporter. C may have filled the view itself, and named this object as its owner.
pub extern "C" fn end_export(_this: Borrowed, view: &mut CBuffer) {
    let export = std::mem::take(&mut view.internal).cast::<Export>();
    if !export.is_null() {
        // SAFETY: `export_to_c` leaked this box.
        drop(unsafe { Box::from_raw(export) });
    }
}

#[export]
pub fn PyObject_GetBuffer(t: &Thread, object: &Value, view: &mut CBuffer, request: c_int) -> PyResult<()> {
    activate();
    if matches!(request, flags::READ | flags::WRITE) {
        return Err(bad_internal_call());
    }
    match object.class().get(slot::GET) {
        0 => raise!(t, TypeError, "a bytes-like object is required, not '{}'", object.type_name()),
        export => status(t, call_c!(export, Passed::new(object).get(), &raw mut *view, request => c_int)).map(drop),
    }
}

#[export]
pub fn PyBuffer_Release(view: &mut CBuffer) {
    view.end();
    let owner = view.take_owner();
    view.owner = null_mut();
    drop(owner);
}

#[export]
pub fn PyBuffer_FillInfo(
    t: &Thread,
    view: Option<&mut CBuffer>,
    owner: Option<Borrowed>,
    start: *mut u8,
    len: usize,
    read_only: c_int,
    request: c_int,
) -> PyResult<()> {
    let Some(view) = view else { raise!(t, BufferError, "PyBuffer_FillInfo: view==NULL argument is obsolete") };
    if matches!(request, flags::READ | flags::WRITE) {
        return Err(bad_internal_call());
    }
    let wants = |flag| request & flag == flag;
    if wants(flags::WRITABLE) && read_only == 1 {
        raise!(t, BufferError, "Object is not writable.");
    }
    let owner = owner.map_or(0, |owner| Exposed::of(&owner).into_boxed().into_word()) as *mut Header;
    let format = if wants(flags::FORMAT) { c"B".as_ptr() } else { null() };
    *view = CBuffer { start, owner, len, item_size: 1, read_only, dimensions: 1, format, ..CBuffer::default() };
    if wants(flags::ND) {
        view.shape = &raw const view.len;
    }
    if wants(flags::STRIDES) {
        view.strides = (&raw const view.item_size).cast();
    }
    Ok(())
}

#[export]
fn PyObject_CheckBuffer(object: Borrowed) -> bool {
    Buffer::is_supported_by(&object)
}

#[export]
fn PyObject_CheckReadBuffer(t: &Thread, object: &Value) -> bool {
    t.preserving_exception(|| Buffer::readable(t, object).is_ok())
}

fn show_memory(buffer: Buffer, mut start: Out<*mut u8>, mut len: Out<usize>) {
    start.put(buffer.view().start());
    len.put(buffer.len());
}

#[export(PyObject_AsCharBuffer)]
fn PyObject_AsReadBuffer(t: &Thread, object: &Value, start: Out<*mut u8>, len: Out<usize>) -> PyResult<()> {
    Buffer::readable(t, object).map(|buffer| show_memory(buffer, start, len))
}

#[export]
fn PyObject_AsWriteBuffer(t: &Thread, object: &Value, start: Out<*mut u8>, len: Out<usize>) -> PyResult<()> {
    let buffer = Buffer::writable(t, object).map_err(|_| error!(t, TypeError, "expected a writable bytes-like object"));
    buffer.map(|buffer| show_memory(buffer, start, len))
}

/// The order that a letter asks for. `A` stands for whichever the view has.
fn order_for(view: &View, letter: u8) -> Order {
    let is_only_fortran = || view.is_contiguous(Order::Fortran) && !view.is_contiguous(Order::C);
    if letter == b'F' || letter == b'A' && is_only_fortran() { Order::Fortran } else { Order::C }
}

#[export]
fn PyBuffer_IsContiguous(view: &'static CBuffer, order: u8) -> bool {
    b"CFA".contains(&order) && view.suboffsets.is_null() && view.view().is_contiguous(order_for(view.view(), order))
}

#[export]
unsafe fn PyBuffer_GetPointer(view: &'static CBuffer, indices: *const isize) -> *mut u8 {
    // SAFETY: C vouches for an index for each dimension, and for the pointers that suboffsets speak of.
    (0..view.dimensions as usize).fold(view.start, |row, at| unsafe {
        let item = row.offset(view.view().stride(at) * *indices.add(at));
        let suboffset = if view.suboffsets.is_null() { -1 } else { *view.suboffsets.add(at) };
        if suboffset < 0 { item } else { item.cast::<*mut u8>().read().offset(suboffset) }
    })
}

/// Visits the address of each item, in an order.
fn for_each_item(view: &'static CBuffer, order: Order, mut visit: impl FnMut(*mut u8)) {
    let mut indices = vec![0; view.dimensions as usize];
    let mut dimensions: Vec<_> = (0..indices.len()).collect();
    if order == Order::C {
        dimensions.reverse();
    }
    for _ in 0..view.len / view.item_size.max(1) {
        // SAFETY: there is an index for each dimension, within its extent.
        visit(unsafe { PyBuffer_GetPointer(view, indices.as_ptr()) });
        _ = dimensions.iter().any(|&at| {
            indices[at] = (indices[at] + 1) % view.view().extent(at) as isize;
            indices[at] != 0
        });
    }
}

#[export]
unsafe fn PyBuffer_ToContiguous(
    t: &Thread,
    mut out: *mut u8,
    view: &'static CBuffer,
    len: usize,
    order: u8,
) -> PyResult<()> {
    if len != view.len {
        raise!(t, ValueError, "PyBuffer_ToContiguous: len != view->len");
    }
    // SAFETY: C vouches for room for all the items.
    unsafe {
        if PyBuffer_IsContiguous(view, order) {
            out.copy_from(view.start, len);
        } else {
            for_each_item(view, order_for(view.view(), order), |item| {
                out.copy_from(item, view.item_size);
                out = out.add(view.item_size);
            });
        }
    }
    Ok(())
}

#[export]
unsafe fn PyBuffer_FromContiguous(view: &'static CBuffer, source: *const u8, len: usize, order: u8) {
    let mut starts = (0..len / view.item_size.max(1)).map(|at| source.wrapping_add(at * view.item_size));
    for_each_item(view, order_for(view.view(), order), |item| {
        // SAFETY: C vouches for the length.
        starts.next().inspect(|&start| unsafe { item.copy_from(start, view.item_size) });
    });
}

#[export]
fn PyObject_CopyData(t: &Thread, destination: &Value, source: &Value) -> PyResult<()> {
    if !Buffer::is_supported_by(destination) || !Buffer::is_supported_by(source) {
        raise!(t, TypeError, "both destination and source must be bytes-like objects");
    }
    let destination = Buffer::request(t, destination, flags::FULL_READ_ONLY | flags::WRITABLE)?;
    let source = Buffer::strided(t, source)?.to_vec();
    if destination.len() < source.len() {
        raise!(t, BufferError, "destination is too small to receive data from source");
    }
    // SAFETY: both are `Py_buffer`, and the export outlasts the call.
    unsafe { PyBuffer_FromContiguous(&*from_ref(destination.view()).cast(), source.as_ptr(), source.len(), b'C') };
    Ok(())
}

#[export]
unsafe fn PyBuffer_FillContiguousStrides(
    dimensions: c_int,
    shape: *const isize,
    strides: *mut isize,
    item_size: c_int,
    order: u8,
) {
    let count = dimensions as usize;
    // SAFETY: C vouches for an entry in both arrays for each dimension.
    (0..count).map(|at| if order == b'F' { at } else { count - 1 - at }).fold(item_size as isize, |size, at| unsafe {
        strides.add(at).write(size);
        size * *shape.add(at)
    });
}

#[export]
fn PyBuffer_SizeFromFormat(t: &Thread, format: &str) -> PyResult<isize> {
    number::to_isize(t, &call!(t, &import_attribute(t, "struct", "calcsize")?, format)?)
}

#[export]
fn PyMemoryView_FromObject(t: &Thread, object: &Value) -> PyResult<Ref<MemoryView>> {
    MemoryView::of(t, object)
}

#[export]
fn PyMemoryView_FromMemory(t: &Thread, start: *mut u8, len: usize, access: c_int) -> PyResult<Ref<MemoryView>> {
    let memory = std::ptr::slice_from_raw_parts_mut(start, len);
    // SAFETY: C vouches that the memory outlasts the view.
    MemoryView::from_buffer(t, unsafe { Buffer::of_bytes(Value::none(), memory, access == flags::WRITE, None) })
}

#[export]
fn PyMemoryView_FromBuffer(t: &Thread, view: &'static CBuffer) -> PyResult<Ref<MemoryView>> {
    if view.start.is_null() {
        raise!(t, ValueError, "PyMemoryView_FromBuffer(): info->buf must not be NULL");
    }
    // SAFETY: C vouches that the memory and the format outlast the view, which copies the geometry.
    MemoryView::from_buffer(t, unsafe { Buffer::of_view(Value::none(), view.to_view(), None) })
}

#[export]
fn PyMemoryView_GetContiguous(t: &Thread, object: &Value, access: c_int, letter: u8) -> PyResult<Ref<MemoryView>> {
    let whole = MemoryView::of(t, object)?;
    let view = whole.view(t)?;
    let order = order_for(view, letter);
    match (access == flags::WRITE, view.is_contiguous(order)) {
        (true, _) if !view.is_writable() => raise!(t, BufferError, "underlying buffer is not writable"),
        (_, true) => return Ok(whole),
        (true, _) => raise!(t, BufferError, "writable contiguous buffer requested for a non-contiguous object."),
        _ => {}
    }
    let (copy, format) = (Bytes::new(&view.to_vec(order)), view.format().to_owned());
    // SAFETY: both are `Py_buffer`.
    let mut packed = unsafe { from_ref(view).cast::<CBuffer>().read() };
    let mut strides = vec![0; view.dimensions()];
    let (item_size, letter) = (packed.item_size as c_int, if order == Order::C { b'C' } else { b'F' });
    // SAFETY: a memoryview has a shape. The new one copies the geometry, and the buffer keeps the bytes and the format.
    let buffer = unsafe {
        PyBuffer_FillContiguousStrides(packed.dimensions, packed.shape.cast(), strides.as_mut_ptr(), item_size, letter);
        (packed.start, packed.read_only) = (copy.as_slice().as_ptr().cast_mut(), 1);
        (packed.format, packed.strides) = (format.as_ptr(), strides.as_ptr());
        Buffer::with_release(copy.into(), packed.to_view(), Box::new(move |_| drop(format)))
    };
    MemoryView::from_buffer(t, buffer)
}
