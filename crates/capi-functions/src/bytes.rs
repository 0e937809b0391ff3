//! `bytes` and `bytearray`.

use crate::prelude::*;
use std::io::Write;
use std::ptr::NonNull;
use taipan_core::heap::HEAP;
use taipan_core::import::import_attribute;

/// A length that C gave to `function`.
pub fn checked_len(t: &Thread, len: isize, function: &str) -> PyResult<usize> {
    len.try_into().map_err(|_| error!(t, SystemError, "Negative size passed to {function}"))
}

/// Without contents, C writes them afterwards.
#[export]
fn PyBytes_FromStringAndSize(t: &Thread, contents: Array<u8>, len: isize) -> PyResult<Ref<Bytes>> {
    match checked_len(t, len, "PyBytes_FromStringAndSize")? {
        len if contents.is_null() || len > Bytes::MAX_LEN => Bytes::overwrite(t, len, |_| ()),
        _ => Bytes::new_as(t, Bytes::static_type(), contents.first(len)),
    }
}

#[export]
fn PyBytes_FromString(contents: &CStr) -> Ref<Bytes> {
    Bytes::new(contents.to_bytes())
}

/// Unlike `bytes()`, takes no length and does not ask `__bytes__`.
#[export]
pub fn PyBytes_FromObject(t: &Thread, object: &Value) -> PyResult {
    if object.is_exactly::<Bytes>() {
        return Ok(object.clone());
    }
    if Buffer::is_supported_by(object) {
        return Ok(Bytes::new(&Buffer::strided(t, object)?.to_vec()).into());
    }
    if !ops::is_iterable(object) || object.is_instance::<Str>() {
        raise!(t, TypeError, "cannot convert '{}' object to bytes", object.type_name());
    }
    call!(t, &Bytes::static_type().as_value(), ops::iter(t, object)?)
}

fn expected<'a>(t: &Thread, object: &'a Value) -> PyResult<&'a Bytes> {
    object.downcast().ok_or_else(|| error!(t, TypeError, "expected bytes, {} found", object.type_name()))
}

#[export]
fn PyBytes_Size(t: &Thread, bytes: Borrowed) -> PyResult<usize> {
    Ok(expected(t, &bytes)?.len())
}

#[export]
fn PyBytes_AsString(t: &Thread, bytes: Borrowed) -> PyResult<*mut u8> {
    Ok(expected(t, &bytes)?.data())
}

#[export]
fn PyBytes_AsStringAndSize(t: &Thread, bytes: Borrowed, mut data: Out<*mut u8>, mut len: Out<usize>) -> PyResult<()> {
    let bytes = expected(t, &bytes)?;
    data.put(bytes.data());
    len.put(bytes.len());
    if !len.is_wanted() && bytes.as_slice().contains(&0) {
        raise!(t, ValueError, "embedded null byte");
    }
    Ok(())
}

/// Exports both operands of a concatenation.
fn operands(t: &Thread, a: &Value, b: &Value) -> PyResult<(Buffer, Buffer)> {
    Buffer::readable(t, a)
        .and_then(|first| Ok((first, Buffer::readable(t, b)?)))
        .map_err(|_| error!(t, TypeError, "can't concat {} to {}", b.type_name(), a.type_name()))
}

/// Leaves null in `place` if it fails, or if either operand is null.
#[export]
fn PyBytes_Concat(t: &Thread, place: &mut Option<Exposed>, tail: Option<&Value>) -> PyResult<()> {
    let Some((head, tail)) = place.take().zip(tail) else { return Ok(()) };
    let (head, tail) = operands(t, &head, tail)?;
    let joined = Bytes::overwrite(t, head.len() + tail.len(), |out| {
        out[..head.len()].copy_from_slice(head.as_slice());
        out[head.len()..].copy_from_slice(tail.as_slice());
    })?;
    *place = Some(Exposed::new(joined.into()));
    Ok(())
}

#[export]
fn PyBytes_ConcatAndDel(t: &Thread, place: &mut Option<Exposed>, tail: Option<Value>) -> PyResult<()> {
    PyBytes_Concat(t, place, tail.as_ref())
}

#[export]
fn _PyBytes_Resize(t: &Thread, place: &mut Option<Exposed>, len: isize) -> PyResult<()> {
    let old = place.take().and_then(|old| old.into_boxed().into_ref::<Bytes>().ok());
    let (old, len) = old.zip(usize::try_from(len).ok()).ok_or_else(bad_internal_call)?;
    let has_room = || {
        // SAFETY: a counted `bytes` is in the heap.
        let room = unsafe { HEAP.usable_size(NonNull::from(old.header())) } - Bytes::DATA_OFFSET;
        (room / 2 + 1..room).contains(&len)
    };
    let new = if len == old.len() {
        old
    } else if old.is_exact() && old.header().refcount() == 1 && has_room() {
        // SAFETY: nothing else has the object, whose length and hash lie side by side before its contents.
        unsafe {
            old.as_ptr().byte_add(Bytes::LEN_OFFSET).cast::<[isize; 2]>().write([len as isize, -1]);
            old.data().add(len).write(0);
        }
        old
    } else {
        let kept = &old.as_slice()[..len.min(old.len())];
        Bytes::overwrite(t, len, |out| out[..kept.len()].copy_from_slice(kept))?
    };
    *place = Some(Exposed::new(new.into()));
    Ok(())
}

#[export(_PyBytes_Join)]
fn PyBytes_Join(t: &Thread, separator: &Value, parts: &Value) -> PyResult {
    if !separator.is_instance::<Bytes>() {
        raise!(t, TypeError, "sep: expected bytes, got {}", separator.class().full_name());
    }
    call_inherited::<Bytes>(t, intern!("join"), &[separator.clone(), parts.clone()])
}

#[export]
fn _PyBytes_Find(haystack: Array<u8>, len: isize, needle: Array<u8>, needle_len: isize, offset: isize) -> isize {
    let found = taipan_text::search::find(Text::Latin1(haystack.first(len)), Text::Latin1(needle.first(needle_len)));
    found.map_or(-1, |at| at as isize + offset)
}

#[export]
fn PyBytes_Repr(bytes: &Bytes, chooses_quote: c_int) -> Value {
    let (mut out, text) = (TextBuf::from("b"), Text::Latin1(bytes.as_slice()));
    let quote = if chooses_quote != 0 { taipan_text::escape::choose_quote(text) } else { b'\'' };
    out.push(quote.into());
    taipan_text::escape::write_ascii_escaped(&mut out, text, quote);
    out.push(quote.into());
    out.into()
}

#[export]
fn PyBytes_DecodeEscape(t: &Thread, escaped: Array<u8>, len: isize, errors: Option<&str>) -> PyResult {
    let escaped = PyBytes_FromStringAndSize(t, escaped, len)?;
    ops::get_item(t, &call!(t, &import_attribute(t, "_codecs", "escape_decode")?, escaped, errors)?, &Value::small(0))
}

/// A few of `printf`'s conversions, without widths. From one that is unknown on, the format is copied as it is.
#[export]
fn PyBytes_FromFormatV(t: &Thread, format: &CStr, arguments: &mut VaList) -> PyResult<Ref<Bytes>> {
    let (mut rest, mut out, mut arguments) = (format.to_bytes(), Vec::new(), arguments.clone());
    while let Some(at) = rest.iter().position(|&byte| byte == b'%') {
        out.extend(&rest[..at]);
        rest = &rest[at..];
        let end = rest.iter().skip(1).position(|&byte| byte == b'%' || byte.is_ascii_alphabetic());
        let (options, conversion) = rest.split_at(end.map_or(rest.len(), |end| end + 1));
        let written = match conversion {
            [b'l' | b'z', b'd', ..] => write!(out, "{}", arguments.word() as i64),
            [b'l' | b'z', b'u', ..] => write!(out, "{}", arguments.word()),
            [b'd' | b'i', ..] => write!(out, "{}", arguments.int()),
            [b'u', ..] => write!(out, "{}", arguments.int() as c_uint),
            [b'x', ..] => write!(out, "{:x}", arguments.int()),
            [b'p', ..] => write!(out, "{:#x}", arguments.word()),
            [b'%', ..] => write!(out, "%"),
            [b'c', ..] => match u8::try_from(arguments.int()) {
                Ok(byte) => out.write_all(&[byte]),
                Err(_) => {
                    raise!(t, OverflowError, "PyBytes_FromFormatV(): %c format expects an integer in range [0; 255]")
                }
            },
            [b's', ..] => {
                let precision =
                    options.split(|&byte| byte == b'.').nth(1).and_then(taipan_numeric::parse::small_decimal);
                let limit = precision.filter(|&limit| limit > 0).map_or(usize::MAX, |limit| limit as usize);
                out.write_all(arguments.array().until(limit, |&byte| byte == 0))
            }
            _ => break,
        };
        written.expect("a vector takes all that is written");
        rest = &conversion[if matches!(conversion[0], b'l' | b'z') { 2 } else { 1 }..];
    }
    out.extend(rest);
    Ok(Bytes::new(&out))
}

#[unsafe(no_mangle)]
static _PyByteArray_empty_string: Global<std::cell::Cell<u8>> = Global::new(std::cell::Cell::new(0));

/// Without contents, C writes them afterwards.
#[export]
fn PyByteArray_FromStringAndSize(t: &Thread, contents: Array<u8>, len: isize) -> PyResult<Ref<ByteArray>> {
    ByteArray::overwrite(t, checked_len(t, len, "PyByteArray_FromStringAndSize")?, |out| {
        if !contents.is_null() {
            out.copy_from_slice(contents.first(len));
        }
    })
}

#[export]
fn PyByteArray_FromObject(t: &Thread, object: &Value) -> PyResult {
    call!(t, &ByteArray::static_type().as_value(), object)
}

#[export]
fn PyByteArray_Size(array: &ByteArray) -> usize {
    array.len()
}

#[export]
fn PyByteArray_AsString(array: &ByteArray) -> *mut u8 {
    array.data()
}

#[export]
fn PyByteArray_Resize(t: &Thread, array: &ByteArray, len: isize) -> PyResult<()> {
    let negative = |_| error!(t, ValueError, "Can only resize to positive sizes, got {len}");
    array.resize(t, len.try_into().map_err(negative)?)
}

#[export]
fn PyByteArray_Concat(t: &Thread, a: &Value, b: &Value) -> PyResult<Ref<ByteArray>> {
    let (head, tail) = operands(t, a, b)?;
    let joined = ByteArray::new(head.as_slice());
    joined.extend(t, tail.as_slice())?;
    Ok(joined)
}

#[export]
fn PyPickleBuffer_FromObject(t: &Thread, exporter: &Value) -> PyResult {
    call!(t, &import_attribute(t, "_pickle", "PickleBuffer")?, exporter)
}

#[export]
fn PyPickleBuffer_Release(t: &Thread, buffer: &Value) -> PyResult<()> {
    call_method!(t, &import_attribute(t, "_pickle", "PickleBuffer")?, "release", buffer).map(drop)
}
