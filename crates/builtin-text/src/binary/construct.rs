//! Making `bytes` and `bytearray` objects out of other things.

use super::{to_byte, try_byte};
use crate::str::encode;
use taipan_core::prelude::*;
use taipan_core::str::Fits;

/// What the arguments of either constructor ask for.
enum Source<'a> {
    Nothing,
    Encoded(Ref<Bytes>),
    Object(&'a Value),
}

impl<'a> Source<'a> {
    fn read(t: &Thread, source: Option<&'a Value>, encoding: Option<&str>, errors: Option<&str>) -> PyResult<Self> {
        match (source.and_then(Value::downcast::<Str>), encoding, errors) {
            (Some(text), Some(_), _) => encode(t, text, encoding, errors).map(Self::Encoded),
            (None, Some(_), _) => raise!(t, TypeError, "encoding without a string argument"),
            (Some(_), None, Some(_)) => raise!(t, TypeError, "string argument without an encoding"),
            (None, None, Some(_)) => raise!(t, TypeError, "errors without a string argument"),
            (_, None, None) => Ok(source.map_or(Self::Nothing, Self::Object)),
        }
    }
}

/// The number of zeros that `source` asks for, if it is an integer.
fn read_count(t: &Thread, source: &Value) -> PyResult<Option<usize>> {
    if source.downcast::<Str>().is_some() {
        raise!(t, TypeError, "string argument without an encoding");
    }
    if !number::has_index(source) {
        return Ok(None);
    }
    let count =
        t.catch::<exception::TypeError, _>(number::to_index(t, source, exception::OverflowError::static_type()))?;
    count.map(|count| usize::try_from(count).map_err(|_| error!(t, ValueError, "negative count"))).transpose()
}

/// Calls `consume` with the contents of any buffer, in logical order.
fn with_contents<R>(t: &Thread, source: &Value, consume: impl FnOnce(&[u8]) -> PyResult<R>) -> PyResult<R> {
    let buffer = Buffer::strided(t, source)?;
    match buffer.view().as_slice() {
        Some(contiguous) => consume(contiguous),
        None => consume(&buffer.to_vec()),
    }
}

/// Visits the items of `source`. `Ok(false)` if it is not iterable.
pub(super) fn for_each_item(t: &Thread, source: &Value, visit: impl FnMut(Value) -> PyResult<()>) -> PyResult<bool> {
    if let Some(list) = source.downcast_exact::<List>() {
        return list.items().try_for_each(visit).map(|()| true);
    }
    let iterator = t.catch::<exception::TypeError, _>(ops::iter(t, source))?;
    iterator.map_or(Ok(false), |iterator| ops::for_each(t, &iterator, visit).map(|()| true))
}

/// The result of `__bytes__`, if the object's class has that.
pub fn call_bytes_method(t: &Thread, source: &Value) -> PyResult<Option<Ref<Bytes>>> {
    let Some(method) = ops::lookup_special(t, source, intern!("__bytes__"))? else { return Ok(None) };
    let refuse = |result: Value| error!(t, TypeError, "__bytes__ returned non-bytes (type {})", result.type_name());
    call!(t, &method)?.into_ref().map(Some).map_err(refuse)
}

/// The bytes of a buffer or of an iterable of ints: `PyBytes_FromObject`.
pub fn bytes_from_object(t: &Thread, source: &Value) -> PyResult<Ref<Bytes>> {
    if let Some(bytes) = source.downcast_exact::<Bytes>() {
        return Ok(bytes.to_ref());
    }
    if Buffer::is_supported_by(source) {
        return with_contents(t, source, |contents| Bytes::new_as(t, Bytes::static_type(), contents));
    }
    let mut contents = Vec::with_capacity(source.downcast_exact().map_or(0, List::len));
    let push = |item: Value| {
        let byte = try_byte(t, &item)?.ok_or_else(|| error!(t, ValueError, "bytes must be in range(0, 256)"))?;
        if contents.len() == contents.capacity() {
            contents.try_reserve(1).fits(t)?;
        }
        contents.push(byte);
        Ok(())
    };
    if source.downcast::<Str>().is_some() || !for_each_item(t, source, push)? {
        raise!(t, TypeError, "cannot convert '{}' object to bytes", source.type_name());
    }
    Bytes::new_as(t, Bytes::static_type(), &contents)
}

#[slot(Bytes, new, "bytes(source=?, encoding=?, errors=?)")]
fn new_bytes(
    t: &Thread,
    class: &Type,
    source: Option<&Value>,
    encoding: Option<&str>,
    errors: Option<&str>,
) -> PyResult<Ref<Bytes>> {
    let bytes = match Source::read(t, source, encoding, errors)? {
        Source::Nothing => Bytes::empty().to_ref(),
        Source::Encoded(bytes) => bytes,
        Source::Object(source) if source.is_exactly::<List>() || source.is_exactly::<ByteArray>() => {
            bytes_from_object(t, source)?
        }
        Source::Object(source) if let Some(bytes) = source.downcast_exact::<Bytes>() => bytes.to_ref(),
        Source::Object(source) if let Some(bytes) = call_bytes_method(t, source)? => bytes,
        Source::Object(source) if let Some(count) = read_count(t, source)? => Bytes::build(t, count, |_| {})?,
        Source::Object(source) => bytes_from_object(t, source)?,
    };
    if std::ptr::eq(class, Bytes::static_type()) { Ok(bytes) } else { Bytes::new_as(t, class, bytes.as_slice()) }
}

#[slot(ByteArray, new, "bytearray(*args, **kwargs)")]
fn new_bytearray(class: &Type, _args: Args) -> Ref<ByteArray> {
    ByteArray::empty_as(class)
}

#[slot(ByteArray, init, "bytearray(source=?, encoding=?, errors=?)")]
pub(super) fn init_bytearray(
    t: &Thread,
    this: &ByteArray,
    source: Option<&Value>,
    encoding: Option<&str>,
    errors: Option<&str>,
) -> PyResult<()> {
    this.resize(t, 0)?;
    match Source::read(t, source, encoding, errors)? {
        Source::Nothing => Ok(()),
        Source::Encoded(bytes) => this.extend(t, bytes.as_slice()),
        Source::Object(source) if let Some(count) = read_count(t, source)? => this.resize(t, count),
        Source::Object(source) if Buffer::is_supported_by(source) => {
            with_contents(t, source, |contents| this.extend(t, contents))
        }
        Source::Object(source) if for_each_item(t, source, |item| this.push(t, to_byte(t, &item)?))? => Ok(()),
        Source::Object(source) => raise!(t, TypeError, "cannot convert '{}' object to bytearray", source.type_name()),
    }
}
