//! Encoding and decoding strings with the standard codecs, the file system's and the locale's.

use super::{reject_nulls, text_argument};
use crate::arguments::WANTS_CLEANUP;
use crate::codecs::{PyCodec_Decode, PyCodec_Encode, codec_function};
use crate::parameters::{SUCCESS, Success};
use crate::prelude::*;
use taipan_core::import::import_attribute;
use taipan_core::str::codec::{DECODE, ENCODE};
use taipan_mod_os::path::fspath;

#[inline]
pub fn decode_utf8(t: &Thread, bytes: &[u8], errors: Option<&str>) -> PyResult<Ref<Str>> {
    Str::from_ascii_bytes(bytes).map_or_else(|| DECODE.get()(t, bytes, "utf-8", errors), Ok)
}

#[inline]
pub fn input<'a>(t: &Thread, bytes: Array<'a, u8>, len: isize) -> PyResult<&'a [u8]> {
    match crate::bytes::checked_len(t, len, "PyUnicode_New")? {
        len if len > isize::MAX as usize / 4 => Err(exception::memory_error(t)),
        _ => Ok(bytes.first(len)),
    }
}

#[export]
fn PyUnicode_GetDefaultEncoding() -> *const c_char {
    c"utf-8".as_ptr()
}

#[export]
fn PyUnicode_Decode(
    t: &Thread,
    bytes: Array<u8>,
    len: isize,
    encoding: Option<&str>,
    errors: Option<&str>,
) -> PyResult<Ref<Str>> {
    match (input(t, bytes, len)?, encoding) {
        ([], _) => Ok(Str::empty().to_ref()),
        (bytes, None | Some("utf-8")) => decode_utf8(t, bytes, errors),
        (bytes, Some(encoding)) => DECODE.get()(t, bytes, encoding, errors),
    }
}

#[export]
fn PyUnicode_DecodeUTF8(t: &Thread, bytes: Array<u8>, len: isize, errors: Option<&str>) -> PyResult<Ref<Str>> {
    decode_utf8(t, input(t, bytes, len)?, errors)
}

#[export]
fn PyUnicode_DecodeASCII(t: &Thread, bytes: Array<u8>, len: isize, errors: Option<&str>) -> PyResult<Ref<Str>> {
    let bytes = input(t, bytes, len)?;
    Str::from_ascii_bytes(bytes).map_or_else(|| DECODE.get()(t, bytes, "ascii", errors), Ok)
}

#[export]
fn PyUnicode_DecodeLatin1(t: &Thread, bytes: Array<u8>, len: isize) -> PyResult<Ref<Str>> {
    Str::try_from_text(t, Text::Latin1(input(t, bytes, len)?))
}

#[export]
fn PyUnicode_FromEncodedObject(t: &Thread, object: &Value, encoding: Option<&str>, errors: Option<&str>) -> PyResult {
    call!(t, &Str::static_type().as_value(), object, encoding.unwrap_or("utf-8"), errors.unwrap_or("strict"))
}

#[export]
fn PyUnicode_AsEncodedString(
    t: &Thread,
    text: Borrowed,
    encoding: Option<&str>,
    errors: Option<&str>,
) -> PyResult<Ref<Bytes>> {
    let (text, encoding) = (text_argument(t, &text)?, encoding.unwrap_or("utf-8"));
    match text.as_ascii() {
        Some(ascii) if matches!(encoding, "utf-8" | "ascii") => Ok(Bytes::new(ascii.as_bytes())),
        _ => ENCODE.get()(t, text, encoding, errors),
    }
}

macro_rules! encoders {
    ($($name:ident $encoding:literal,)*) => {$(
        #[export]
        fn $name(t: &Thread, text: Borrowed) -> PyResult<Ref<Bytes>> {
            PyUnicode_AsEncodedString(t, text, Some($encoding), None)
        }
    )*};
}

encoders! {
    PyUnicode_AsUTF8String "utf-8",
    PyUnicode_AsASCIIString "ascii",
    PyUnicode_AsLatin1String "latin-1",
    PyUnicode_AsUTF16String "utf-16",
    PyUnicode_AsUTF32String "utf-32",
    PyUnicode_AsUnicodeEscapeString "unicode-escape",
    PyUnicode_AsRawUnicodeEscapeString "raw-unicode-escape",
}

/// Calls a function of `_codecs` with the input, the error handler and `more`.
fn run(t: &Thread, function: &str, input: Value, errors: Option<&str>, more: &[Value]) -> PyResult<Ref<Tuple>> {
    let arguments = [&[input, errors.into()], more].concat();
    ops::call(t, &codec_function(t, function)?, Args::new(&arguments))?.into_ref().map_err(|_| bad_internal_call())
}

fn output(result: PyResult<Ref<Tuple>>) -> PyResult {
    Ok(result?.as_slice()[0].clone())
}

fn copied(t: &Thread, bytes: Array<u8>, len: isize) -> PyResult {
    Ok(Bytes::new_as(t, Bytes::static_type(), input(t, bytes, len)?)?.into())
}

/// If C asks how much was consumed, an unfinished sequence at the end is no error.
pub fn decode_part(
    t: &Thread,
    function: &str,
    bytes: &[u8],
    errors: Option<&str>,
    mut consumed: Out<usize>,
) -> PyResult {
    let result = run(t, function, Bytes::new(bytes).into(), errors, &[Value::bool(!consumed.is_wanted())])?;
    consumed.put(number::to_isize(t, &result.as_slice()[1])? as usize);
    output(Ok(result))
}

#[export]
fn PyUnicode_DecodeUTF8Stateful(
    t: &Thread,
    bytes: Array<u8>,
    len: isize,
    errors: Option<&str>,
    consumed: Out<usize>,
) -> PyResult {
    match consumed.is_wanted() {
        true => decode_part(t, "utf_8_decode", input(t, bytes, len)?, errors, consumed),
        false => PyUnicode_DecodeUTF8(t, bytes, len, errors).map(Value::from),
    }
}

#[export]
fn PyUnicode_DecodeUTF7Stateful(
    t: &Thread,
    bytes: Array<u8>,
    len: isize,
    errors: Option<&str>,
    consumed: Out<usize>,
) -> PyResult {
    decode_part(t, "utf_7_decode", input(t, bytes, len)?, errors, consumed)
}

#[export]
fn PyUnicode_DecodeUTF7(t: &Thread, bytes: Array<u8>, len: isize, errors: Option<&str>) -> PyResult<Ref<Str>> {
    DECODE.get()(t, input(t, bytes, len)?, "utf-7", errors)
}

#[export]
fn PyUnicode_DecodeUnicodeEscape(t: &Thread, bytes: Array<u8>, len: isize, errors: Option<&str>) -> PyResult {
    output(run(t, "unicode_escape_decode", copied(t, bytes, len)?, errors, &[]))
}

#[export]
fn PyUnicode_DecodeRawUnicodeEscape(t: &Thread, bytes: Array<u8>, len: isize, errors: Option<&str>) -> PyResult {
    output(run(t, "raw_unicode_escape_decode", copied(t, bytes, len)?, errors, &[]))
}

/// `order` is negative for little-endian, positive for big-endian, and zero until a mark has told.
fn decode_wide(
    t: &Thread,
    function: &str,
    bytes: Value,
    errors: Option<&str>,
    order: Option<&mut c_int>,
    consumed: Option<&mut isize>,
) -> PyResult {
    let more = [order.as_deref().copied().unwrap_or(0).into(), consumed.is_none().into()];
    let result = run(t, function, bytes, errors, &more)?;
    let [text, count, found_order] = result.as_slice() else { return Err(bad_internal_call()) };
    *order.unwrap_or(&mut 0) = number::to_i32(t, found_order)?;
    *consumed.unwrap_or(&mut 0) = number::to_isize(t, count)?;
    Ok(text.clone())
}

macro_rules! wide_decoders {
    ($($whole:ident $part:ident $function:literal,)*) => {$(
        #[export]
        fn $whole(t: &Thread, bytes: Array<u8>, len: isize, errors: Option<&str>, order: Option<&mut c_int>) -> PyResult {
            $part(t, bytes, len, errors, order, None)
        }

        #[export]
        fn $part(
            t: &Thread,
            bytes: Array<u8>,
            len: isize,
            errors: Option<&str>,
            order: Option<&mut c_int>,
            consumed: Option<&mut isize>,
        ) -> PyResult {
            decode_wide(t, $function, copied(t, bytes, len)?, errors, order, consumed)
        }
    )*};
}

wide_decoders! {
    PyUnicode_DecodeUTF16 PyUnicode_DecodeUTF16Stateful "utf_16_ex_decode",
    PyUnicode_DecodeUTF32 PyUnicode_DecodeUTF32Stateful "utf_32_ex_decode",
}

#[export]
fn PyUnicode_DecodeCharmap(
    t: &Thread,
    bytes: Array<u8>,
    len: isize,
    table: Option<&Value>,
    errors: Option<&str>,
) -> PyResult {
    output(run(t, "charmap_decode", copied(t, bytes, len)?, errors, &[table.cloned().into()]))
}

#[export]
fn PyUnicode_AsCharmapString(t: &Thread, text: &Value, table: Option<&Value>) -> PyResult {
    let table = table.and_then(Value::unless_none).ok_or_else(|| bad_argument(t))?;
    output(run(t, "charmap_encode", text_argument(t, text)?.into(), None, std::slice::from_ref(table)))
}

#[export]
fn PyUnicode_BuildEncodingMap(t: &Thread, table: &Value) -> PyResult {
    call!(t, &codec_function(t, "charmap_build")?, text_argument(t, table)?)
}

/// The deprecated functions that give a string to any codec, and may require a string back.
macro_rules! transforms {
    ($($name:ident $codec:ident $role:literal $must_be_text:literal,)*) => {$(
        #[export]
        fn $name(t: &Thread, text: &Value, encoding: Option<&str>, errors: Option<&str>) -> PyResult {
            text_argument(t, text)?;
            let encoding = encoding.unwrap_or("utf-8");
            match $codec(t, text, Some(encoding), errors)? {
                result if $must_be_text && !result.is_instance::<Str>() => {
                    let (role, given) = ($role, result.type_name());
                    let advice = format!("use codecs.{role}() to {role} to arbitrary types");
                    raise!(t, TypeError, "'{encoding}' {role}r returned '{given}' instead of 'str'; {advice}")
                }
                result => Ok(result),
            }
        }
    )*};
}

transforms! {
    PyUnicode_AsDecodedObject PyCodec_Decode "decode" false,
    PyUnicode_AsDecodedUnicode PyCodec_Decode "decode" true,
    PyUnicode_AsEncodedObject PyCodec_Encode "encode" false,
    PyUnicode_AsEncodedUnicode PyCodec_Encode "encode" true,
}

#[export]
fn PyUnicode_DecodeFSDefault(bytes: &CStr) -> Ref<Str> {
    Str::from_os_bytes(bytes.to_bytes())
}

#[export]
fn PyUnicode_DecodeFSDefaultAndSize(t: &Thread, bytes: Array<u8>, len: isize) -> PyResult<Ref<Str>> {
    input(t, bytes, len).map(Str::from_os_bytes)
}

#[export]
fn PyUnicode_EncodeFSDefault(t: &Thread, text: &Value) -> PyResult<Ref<Bytes>> {
    Ok(Bytes::new(&text_argument(t, text)?.to_os_bytes(t)?))
}

/// A converter that leaves an object in `place`. Without a path, it releases that again.
fn convert_path(path: Option<&Value>, place: &mut u64, convert: impl FnOnce(&Value) -> PyResult) -> PyResult<Success> {
    let Some(path) = path else {
        // SAFETY: this converter put a reference there.
        drop((*place != 0).then(|| unsafe { Value::from_word(std::mem::take(place)) }));
        return Ok(SUCCESS);
    };
    *place = Exposed::new(convert(path)?).into_boxed().into_word();
    Ok(Success(WANTS_CLEANUP))
}

#[export]
fn PyUnicode_FSConverter(t: &Thread, path: Option<&Value>, place: &mut u64) -> PyResult<Success> {
    convert_path(path, place, |path| {
        let encoded = taipan_mod_os::path::OsText::new(t, path)?.0;
        Ok(if path.is_instance::<Bytes>() { path.clone() } else { Bytes::new(encoded.as_bytes()).into() })
    })
}

fn decoded_path(t: &Thread, path: &Value) -> PyResult<Ref<Str>> {
    let text =
        fspath(t, path)?.into_ref().or_else(|bytes| Buffer::with_bytes(t, &bytes, |it| Ok(Str::from_os_bytes(it))))?;
    reject_nulls(t, &text).map(|()| text)
}

#[export]
fn PyUnicode_FSDecoder(t: &Thread, path: Option<&Value>, place: &mut u64) -> PyResult<Success> {
    convert_path(path, place, |path| decoded_path(t, path).map(Value::from))
}

/// The locale's encoding, and one of the two error handlers that go with it.
fn locale_codec<'a>(t: &Thread, errors: Option<&'a str>) -> PyResult<(String, &'a str)> {
    match errors.unwrap_or("strict") {
        errors @ ("strict" | "surrogateescape") => {
            Ok((ops::str(t, &call!(t, &import_attribute(t, "_locale", "getencoding")?)?)?.to_string(), errors))
        }
        _ => raise!(t, ValueError, "unsupported error handler"),
    }
}

#[export]
fn PyUnicode_DecodeLocaleAndSize(t: &Thread, bytes: Array<u8>, len: isize, errors: Option<&str>) -> PyResult<Ref<Str>> {
    let (bytes, (encoding, errors)) = (bytes.first_or_terminated(len), locale_codec(t, errors)?);
    if bytes.contains(&0) {
        raise!(t, ValueError, "embedded null byte");
    }
    Str::decode(t, bytes, &encoding, errors)
}

#[export]
fn PyUnicode_DecodeLocale(t: &Thread, bytes: Array<u8>, errors: Option<&str>) -> PyResult<Ref<Str>> {
    PyUnicode_DecodeLocaleAndSize(t, bytes, -1, errors)
}

#[export]
fn PyUnicode_EncodeLocale(t: &Thread, text: &Value, errors: Option<&str>) -> PyResult<Ref<Bytes>> {
    let (text, (encoding, errors)) = (text_argument(t, text)?, locale_codec(t, errors)?);
    reject_nulls(t, text)?;
    text.encode(t, &encoding, errors)
}

#[export]
fn Py_DecodeLocale(t: &Thread, bytes: &CStr, mut len: Out<usize>) -> PyResult<*mut u32> {
    let text = Str::from_os_bytes(bytes.to_bytes());
    len.put(text.len());
    crate::parameters::terminated_copy_in(t, taipan_capi::memory::PyMem_RawMalloc, text.len(), text.as_text().chars())
}

/// Returns null, without an exception, if a character has no bytes, and tells which.
#[export]
fn Py_EncodeLocale(t: &Thread, codes: Array<u32>, mut fault: Out<isize>) -> PyResult<*mut u8> {
    let codes = codes.first_or_terminated(-1);
    let refused = codes.iter().position(|&code| char::from_u32(code).is_none() && !(0xdc80..=0xdcff).contains(&code));
    fault.put(refused.map_or(-1, |at| at as isize));
    if refused.is_some() {
        return Ok(std::ptr::null_mut());
    }
    let bytes = Str::from_text(Text::Ucs4(codes)).to_os_bytes(t)?;
    crate::parameters::terminated_copy(t, bytes.len(), bytes.into_iter())
}
