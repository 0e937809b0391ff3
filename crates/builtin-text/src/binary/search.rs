//! Looking for bytes in `bytes` and `bytearray`.

use super::{Binary, BytesLike, to_byte};
use crate::subject::{self, Subject, Window, position_or_minus_one};
use taipan_core::prelude::*;
use taipan_text::search;
use taipan_text::split::End;

type Bound<'a> = Option<&'a Value>;

/// Calls `search` with a needle that is bytes-like, or a single byte given as an integer.
#[inline]
fn with_needle<R>(t: &Thread, needle: &Value, search: impl FnOnce(Text) -> R) -> PyResult<R> {
    let (bytes, byte);
    let needle = if needle.is_exactly::<Bytes>() || Buffer::is_supported_by(needle) {
        bytes = BytesLike::read(t, needle)?;
        &*bytes
    } else if number::has_index(needle) {
        byte = [to_byte(t, needle)?];
        &byte
    } else {
        raise!(t, TypeError, "argument should be integer or bytes-like object, not '{}'", needle.type_name());
    };
    Ok(search(Text::Latin1(needle)))
}

#[slot(Bytes, contains)]
#[slot(ByteArray, contains)]
fn contains(t: &Thread, this: Binary, needle: &Value) -> PyResult<bool> {
    // An array may have an `__index__` that refuses, and is then searched for as bytes.
    let found = match number::has_index(needle).then(|| number::index(t, needle).inspect_err(|_| t.clear_exception())) {
        Some(Ok(integer)) => search::find_char(this.text(), to_byte(t, &integer)?.into()),
        _ => search::find(this.text(), BytesLike::read(t, needle)?.text()),
    };
    Ok(found.is_some())
}

fn locate(t: &Thread, this: &Binary, needle: &Value, start: Bound, end: Bound, from: End) -> PyResult<Option<usize>> {
    let window = Window::new(t, start, end)?;
    with_needle(t, needle, |needle| window.find(this.text(), needle, from))
}

/// The index of the first occurrence of sub within self[start:end], or -1.
#[method(Bytes, "find(self, sub, start=None, end=None, /)")]
#[method(ByteArray, "find(self, sub, start=None, end=None, /)")]
fn find(t: &Thread, this: Binary, needle: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<isize> {
    locate(t, &this, needle, start, end, End::Left).map(position_or_minus_one)
}

/// The index of the last occurrence of sub within self[start:end], or -1.
#[method(Bytes, "rfind(self, sub, start=None, end=None, /)")]
#[method(ByteArray, "rfind(self, sub, start=None, end=None, /)")]
fn rfind(t: &Thread, this: Binary, needle: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<isize> {
    locate(t, &this, needle, start, end, End::Right).map(position_or_minus_one)
}

/// As find, but raise ValueError if sub does not occur.
#[method(Bytes, "index(self, sub, start=None, end=None, /)")]
#[method(ByteArray, "index(self, sub, start=None, end=None, /)")]
fn index(t: &Thread, this: Binary, needle: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<usize> {
    locate(t, &this, needle, start, end, End::Left)?.ok_or_else(|| error!(t, ValueError, "subsection not found"))
}

/// As rfind, but raise ValueError if sub does not occur.
#[method(Bytes, "rindex(self, sub, start=None, end=None, /)")]
#[method(ByteArray, "rindex(self, sub, start=None, end=None, /)")]
fn rindex(t: &Thread, this: Binary, needle: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<usize> {
    locate(t, &this, needle, start, end, End::Right)?.ok_or_else(|| error!(t, ValueError, "subsection not found"))
}

/// How often sub occurs within self[start:end], without overlapping.
#[method(Bytes, "count(self, sub, start=None, end=None, /)")]
#[method(ByteArray, "count(self, sub, start=None, end=None, /)")]
fn count(t: &Thread, this: Binary, needle: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<usize> {
    let window = Window::new(t, start, end)?;
    with_needle(t, needle, |needle| window.count(this.text(), needle))
}

fn has_affix(t: &Thread, this: &Binary, affix: &Value, window: Window, at: End) -> PyResult<bool> {
    let affixes = match affix.downcast::<Tuple>() {
        Some(affixes) => affixes.as_slice(),
        None if Buffer::is_supported_by(affix) => std::slice::from_ref(affix),
        None => {
            let (method, given) = (subject::affix_method(at), affix.type_name());
            raise!(t, TypeError, "{method} first arg must be bytes or a tuple of bytes, not {given}");
        }
    };
    for affix in affixes {
        if window.has_affix(this.text(), BytesLike::read(t, affix)?.text(), at) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether self[start:end] begins with prefix, or with any in a tuple of them.
#[method(Bytes, "startswith(self, prefix, start=None, end=None, /)")]
#[method(ByteArray, "startswith(self, prefix, start=None, end=None, /)")]
fn starts_with(t: &Thread, this: Binary, prefix: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<bool> {
    has_affix(t, &this, prefix, Window::new(t, start, end)?, End::Left)
}

/// Whether self[start:end] ends with suffix, or with any in a tuple of them.
#[method(Bytes, "endswith(self, suffix, start=None, end=None, /)")]
#[method(ByteArray, "endswith(self, suffix, start=None, end=None, /)")]
fn ends_with(t: &Thread, this: Binary, suffix: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<bool> {
    has_affix(t, &this, suffix, Window::new(t, start, end)?, End::Right)
}
