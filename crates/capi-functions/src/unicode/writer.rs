//! Building a string piece by piece.

use super::codecs::decode_part;
use super::{checked_code_points, decode_utf8, formatted, largest_of};
use crate::object::{PyObject_Repr, PyObject_Str};
use crate::prelude::*;
use taipan_text::{MAX_CODE_POINT, Width};

/// `_PyUnicodeWriter`, whose macros write into the buffer. `PyUnicodeWriter` is the same on the heap.
#[derive(Default)]
#[repr(C)]
struct Writer {
    /// A string that nothing else sees, of which the first `len` characters have been written.
    buffer: Option<Ref<Str>>,
    data: usize,
    unit_size: c_int,
    largest: u32,
    capacity: usize,
    len: usize,
    least_capacity: usize,
    least_largest: u32,
    c_flags: [u8; 2],
}

impl Writer {
    fn written(&self) -> Text<'_> {
        self.buffer.as_deref().unwrap_or(Str::empty()).as_text().slice(..self.len)
    }

    #[inline]
    fn write(&mut self, t: &Thread, text: Text, width: Width) -> PyResult<()> {
        if text.len() > self.capacity - self.len || largest_of(width) > self.largest {
            _PyUnicodeWriter_PrepareInternal(t, self, text.len(), largest_of(width))?;
        }
        // SAFETY: only this writer has the buffer.
        self.buffer.as_ref().inspect(|buffer| unsafe { buffer.writer(self.len) }.write(text));
        self.len += text.len();
        Ok(())
    }

    fn write_text(&mut self, t: &Thread, text: Text) -> PyResult<()> {
        self.write(t, text, text.width())
    }
}

#[export]
fn _PyUnicodeWriter_Init(mut writer: Out<Writer>) {
    writer.put(Writer::default());
}

#[export]
fn _PyUnicodeWriter_PrepareInternal(t: &Thread, writer: &mut Writer, more: usize, largest: u32) -> PyResult<()> {
    let capacity = match writer.len.saturating_add(more) {
        needed if needed > writer.capacity => needed.max(writer.capacity * 2).max(writer.least_capacity).max(24),
        _ => writer.capacity,
    };
    let width = Width::of(largest.max(writer.largest).max(writer.least_largest));
    // SAFETY: the buffer is only ever read up to `len`, and never leaves the writer.
    let buffer = unsafe {
        let buffer = Str::uninitialized(capacity, capacity, width).ok_or_else(|| exception::memory_error(t))?;
        buffer.writer(0).write(writer.written());
        buffer
    };
    (writer.data, writer.unit_size) = (buffer.data() as usize, width.unit_size() as c_int);
    (writer.largest, writer.capacity, writer.buffer) = (largest_of(width), capacity, Some(buffer));
    Ok(())
}

#[export]
fn _PyUnicodeWriter_PrepareKindInternal(t: &Thread, writer: &mut Writer, unit_size: c_int) -> PyResult<()> {
    _PyUnicodeWriter_PrepareInternal(t, writer, 0, MAX_CODE_POINT.min(((1u64 << (8 * unit_size)) - 1) as u32))
}

#[export]
fn _PyUnicodeWriter_Finish(t: &Thread, writer: &mut Writer) -> PyResult<Ref<Str>> {
    Str::try_from_text(t, std::mem::take(writer).written())
}

#[export]
fn _PyUnicodeWriter_Dealloc(writer: &mut Writer) {
    *writer = Writer::default();
}

#[export]
fn PyUnicodeWriter_Create(t: &Thread, capacity: isize) -> PyResult<*mut Writer> {
    let capacity = capacity.try_into().map_err(|_| error!(t, ValueError, "length must be positive"))?;
    let mut writer = Box::<Writer>::default();
    _PyUnicodeWriter_PrepareInternal(t, &mut writer, capacity, 0)?;
    Ok(Box::into_raw(writer))
}

#[export]
fn PyUnicodeWriter_Finish(t: &Thread, writer: Option<Box<Writer>>) -> PyResult<Ref<Str>> {
    Str::try_from_text(t, writer.ok_or_else(bad_internal_call)?.written())
}

#[export]
fn PyUnicodeWriter_Discard(_writer: Option<Box<Writer>>) {}

#[export(_PyUnicodeWriter_WriteChar)]
fn PyUnicodeWriter_WriteChar(t: &Thread, writer: &mut Writer, code: u32) -> PyResult<()> {
    if code > MAX_CODE_POINT {
        raise!(t, ValueError, "character must be in range(0x110000)");
    }
    writer.write(t, Text::Ucs4(&[code]), Width::of(code))
}

#[export]
fn _PyUnicodeWriter_WriteStr(t: &Thread, writer: &mut Writer, text: &Str) -> PyResult<()> {
    writer.write(t, text.as_text(), text.width())
}

#[export]
fn PyUnicodeWriter_WriteStr(t: &Thread, writer: &mut Writer, object: Option<&Value>) -> PyResult<()> {
    _PyUnicodeWriter_WriteStr(t, writer, &*PyObject_Str(t, object)?)
}

#[export]
fn PyUnicodeWriter_WriteRepr(t: &Thread, writer: &mut Writer, object: Option<&Value>) -> PyResult<()> {
    _PyUnicodeWriter_WriteStr(t, writer, &*PyObject_Repr(t, object)?)
}

#[export(_PyUnicodeWriter_WriteSubstring)]
fn PyUnicodeWriter_WriteSubstring(
    t: &Thread,
    writer: &mut Writer,
    text: &Value,
    start: isize,
    end: isize,
) -> PyResult<()> {
    match text.downcast::<Str>() {
        None => raise!(t, TypeError, "expect str, not {}", text.class().full_name()),
        Some(_) if start < 0 || start > end => raise!(t, ValueError, "invalid start argument"),
        Some(text) if end as usize > text.len() => raise!(t, ValueError, "invalid end argument"),
        Some(text) => writer.write_text(t, text.as_text().slice(start as usize..end as usize)),
    }
}

#[export(_PyUnicodeWriter_WriteASCIIString, _PyUnicodeWriter_WriteLatin1String)]
fn PyUnicodeWriter_WriteASCII(t: &Thread, writer: &mut Writer, latin1: Array<u8>, len: isize) -> PyResult<()> {
    writer.write_text(t, Text::Latin1(latin1.first_or_terminated(len)))
}

#[export]
fn PyUnicodeWriter_WriteUTF8(t: &Thread, writer: &mut Writer, utf8: Array<u8>, len: isize) -> PyResult<()> {
    match utf8.first_or_terminated(len) {
        ascii if ascii.is_ascii() => writer.write(t, Text::Latin1(ascii), Width::Ascii),
        utf8 => _PyUnicodeWriter_WriteStr(t, writer, &*decode_utf8(t, utf8, None)?),
    }
}

#[export]
fn PyUnicodeWriter_DecodeUTF8Stateful(
    t: &Thread,
    writer: &mut Writer,
    utf8: Array<u8>,
    len: isize,
    errors: Option<&str>,
    mut consumed: Out<usize>,
) -> PyResult<()> {
    consumed.put(0);
    PyUnicodeWriter_WriteStr(
        t,
        writer,
        Some(&decode_part(t, "utf_8_decode", utf8.first_or_terminated(len), errors, consumed)?),
    )
}

#[export]
fn PyUnicodeWriter_WriteWideChar(t: &Thread, writer: &mut Writer, codes: Array<u32>, len: isize) -> PyResult<()> {
    writer.write_text(t, checked_code_points(t, codes.first_or_terminated(len))?)
}

#[export]
fn PyUnicodeWriter_WriteUCS4(t: &Thread, writer: &mut Writer, codes: Array<u32>, len: isize) -> PyResult<()> {
    if len < 0 {
        raise!(t, ValueError, "size must be positive");
    }
    PyUnicodeWriter_WriteWideChar(t, writer, codes, len)
}

#[export]
fn taipan_write_formatted(t: &Thread, writer: &mut Writer, format: &CStr, arguments: &mut VaList) -> PyResult<()> {
    _PyUnicodeWriter_WriteStr(t, writer, &*formatted(t, format, arguments)?)
}
