//! The registries of codecs and error handlers.

use crate::prelude::*;
use taipan_core::import::import_attribute;

pub fn codec_function(t: &Thread, name: &str) -> PyResult {
    import_attribute(t, "_codecs", name)
}

#[export]
fn PyCodec_Register(t: &Thread, search: &Value) -> PyResult<()> {
    call!(t, &codec_function(t, "register")?, search).map(drop)
}

#[export]
fn PyCodec_Unregister(t: &Thread, search: &Value) -> PyResult<()> {
    call!(t, &codec_function(t, "unregister")?, search).map(drop)
}

fn required<'a>(t: &Thread, encoding: Option<&'a str>) -> PyResult<&'a str> {
    encoding.ok_or_else(|| bad_argument(t))
}

fn lookup(t: &Thread, encoding: Option<&str>) -> PyResult {
    call!(t, &codec_function(t, "lookup")?, required(t, encoding)?)
}

#[export]
fn PyCodec_KnownEncoding(t: &Thread, encoding: Option<&str>) -> bool {
    lookup(t, encoding).map_err(|_| t.clear_exception()).is_ok()
}

/// The error handler is passed only if C names one.
fn call_with_errors(t: &Thread, function: &Value, arguments: &[Value], errors: Option<&str>) -> PyResult {
    ops::call(t, function, Args::new(&[arguments, errors.map(Value::from).as_slice()].concat()))
}

#[export]
pub fn PyCodec_Encode(t: &Thread, input: &Value, encoding: Option<&str>, errors: Option<&str>) -> PyResult {
    call_with_errors(t, &codec_function(t, "encode")?, &[input.clone(), required(t, encoding)?.into()], errors)
}

#[export]
pub fn PyCodec_Decode(t: &Thread, input: &Value, encoding: Option<&str>, errors: Option<&str>) -> PyResult {
    call_with_errors(t, &codec_function(t, "decode")?, &[input.clone(), required(t, encoding)?.into()], errors)
}

/// One of the four functions in a `CodecInfo`.
fn part(t: &Thread, encoding: Option<&str>, index: i32) -> PyResult {
    ops::get_item(t, &lookup(t, encoding)?, &Value::small(index))
}

#[export]
fn PyCodec_Encoder(t: &Thread, encoding: Option<&str>) -> PyResult {
    part(t, encoding, 0)
}

#[export]
fn PyCodec_Decoder(t: &Thread, encoding: Option<&str>) -> PyResult {
    part(t, encoding, 1)
}

#[export]
fn PyCodec_StreamReader(t: &Thread, encoding: Option<&str>, stream: &Value, errors: Option<&str>) -> PyResult {
    call_with_errors(t, &part(t, encoding, 2)?, std::slice::from_ref(stream), errors)
}

#[export]
fn PyCodec_StreamWriter(t: &Thread, encoding: Option<&str>, stream: &Value, errors: Option<&str>) -> PyResult {
    call_with_errors(t, &part(t, encoding, 3)?, std::slice::from_ref(stream), errors)
}

#[export]
fn PyCodec_IncrementalEncoder(t: &Thread, encoding: Option<&str>, errors: Option<&str>) -> PyResult {
    call_with_errors(t, &ops::get_attribute(t, &lookup(t, encoding)?, intern!("incrementalencoder"))?, &[], errors)
}

#[export]
fn PyCodec_IncrementalDecoder(t: &Thread, encoding: Option<&str>, errors: Option<&str>) -> PyResult {
    call_with_errors(t, &ops::get_attribute(t, &lookup(t, encoding)?, intern!("incrementaldecoder"))?, &[], errors)
}

#[export]
fn PyCodec_RegisterError(t: &Thread, name: &str, handler: &Value) -> PyResult<()> {
    call!(t, &codec_function(t, "register_error")?, name, handler).map(drop)
}

#[export]
fn PyCodec_LookupError(t: &Thread, name: Option<&str>) -> PyResult {
    taipan_core::str::codec::LOOKUP_ERROR_HANDLER.get()(t, name.unwrap_or("strict"))
}

macro_rules! handlers {
    ($($name:ident $handler:literal,)*) => {$(
        #[export]
        fn $name(t: &Thread, fault: &Value) -> PyResult {
            call!(t, &PyCodec_LookupError(t, Some($handler))?, fault)
        }
    )*};
}

handlers! {
    PyCodec_StrictErrors "strict",
    PyCodec_IgnoreErrors "ignore",
    PyCodec_ReplaceErrors "replace",
    PyCodec_XMLCharRefReplaceErrors "xmlcharrefreplace",
    PyCodec_BackslashReplaceErrors "backslashreplace",
    PyCodec_NameReplaceErrors "namereplace",
}
