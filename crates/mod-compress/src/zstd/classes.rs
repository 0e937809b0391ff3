//! `ZstdCompressor` and `ZstdDecompressor`.

use super::context::{Compression, Decompression, UNKNOWN_SIZE};
use super::dictionary::{Usage, with_usage};
use super::parameters::{self, LEVEL};
use super::{Error, Failure};
use crate::decoding::decompressor_class;
use crate::streaming::{Fault, lock, produce};
use std::sync::Mutex;
use taipan_core::prelude::*;
use zstd_sys::ZSTD_EndDirective::{self, *};

/// By their numbers.
const MODES: [(&str, ZSTD_EndDirective); 3] =
    [("CONTINUE", ZSTD_e_continue), ("FLUSH_BLOCK", ZSTD_e_flush), ("FLUSH_FRAME", ZSTD_e_end)];

/// Compresses data piece by piece, into any number of frames. Give either a level or a dict of options.
#[class("compression.zstd.ZstdCompressor")]
pub struct Compressor {
    header: Header,
    #[untraced]
    context: Mutex<Compression>,
}

#[class_init(Compressor)]
fn add_modes(_t: &Thread, namespace: &Dict) -> PyResult<()> {
    MODES.into_iter().for_each(|(name, mode)| namespace.set_str(&Str::interned(name), (mode as i32).into()));
    Ok(())
}

/// `None` stands for a level that is too large to show.
fn checked_level(t: &Thread, level: Option<i32>) -> PyResult<i32> {
    let (least, most) = parameters::bounds(t, LEVEL, true)?;
    level.filter(|level| (least..=most).contains(level)).ok_or_else(|| {
        let shown = level.map(|level| format!(" {level}")).unwrap_or_default();
        error!(t, ValueError, "illegal compression level{shown}; the valid range is [{least}, {most}]")
    })
}

fn loaded(t: &Thread, tables: &str, outcome: Option<Result<usize, Failure>>) -> PyResult<usize> {
    let Some(outcome) = outcome else {
        raise!(
            t,
            class = Error::static_type(),
            "Failed to create a {tables} instance from Zstandard dictionary content."
        );
    };
    outcome.map_err(|failure| failure.raise(t))
}

#[slot(Compressor, new, "ZstdCompressor(level=None, options=None, zstd_dict=None)")]
fn new_compressor(
    t: &Thread,
    _class: &Type,
    given_level: Option<&Value>,
    options: Option<&Value>,
    dictionary: Option<&Value>,
) -> PyResult<Ref<Compressor>> {
    let mut context = Compression::new().map_err(|failure| failure.raise(t))?;
    let mut level = zstd_sys::ZSTD_CLEVEL_DEFAULT as i32;
    match (given_level, options) {
        (Some(_), Some(_)) => raise!(t, TypeError, "Only one of level or options should be used."),
        (Some(given), None) if !number::is_int(given) => raise!(t, TypeError, "invalid type for level, expected int"),
        (Some(given), None) => {
            level = checked_level(t, number::as_i64(given).and_then(|level| level.try_into().ok()))?;
            context.set(LEVEL, level);
        }
        (None, Some(options)) => parameters::apply(t, options, true, |key, value| {
            if key == LEVEL {
                level = checked_level(t, Some(value))?;
            }
            Ok(context.set(key, value))
        })?,
        (None, None) => {}
    }
    if let Some((content, usage)) = dictionary.map(|given| with_usage(t, given, Usage::Undigested)).transpose()? {
        loaded(t, "ZSTD_CDict", t.without_gil(|| context.use_dictionary(content, usage, level)))?;
    }
    Ok(Compressor { header: Header::new(), context: Mutex::new(context) }.allocate())
}

/// Take more data, and return whatever compressed bytes are ready. mode may end the block or the frame too.
#[method(Compressor, "compress(self, /, data, mode=ZstdCompressor.CONTINUE)")]
fn compress(t: &Thread, this: &Compressor, data: Buffer, mode: Option<i32>) -> PyResult<Ref<Bytes>> {
    let Some(&(_, mode)) = MODES.get(mode.unwrap_or(ZSTD_e_continue as i32) as usize) else {
        let modes = "ZstdCompressor.CONTINUE, ZstdCompressor.FLUSH_BLOCK, ZstdCompressor.FLUSH_FRAME";
        raise!(t, ValueError, "mode argument wrong value, it should be one of {modes}.");
    };
    let data = data.as_slice();
    produce(t, &this.context, |context, out| context.compress(data, out, mode))
}

/// End the frame or the block, and return the compressed bytes that were held back.
#[method(Compressor, "flush(self, /, mode=ZstdCompressor.FLUSH_FRAME)")]
fn flush(t: &Thread, this: &Compressor, mode: Option<i32>) -> PyResult<Ref<Bytes>> {
    let Some(&(_, mode)) = MODES.get(mode.unwrap_or(ZSTD_e_end as i32) as usize).filter(|it| it.1 != ZSTD_e_continue)
    else {
        raise!(
            t,
            ValueError,
            "mode argument wrong value, it should be ZstdCompressor.FLUSH_FRAME or ZstdCompressor.FLUSH_BLOCK."
        );
    };
    produce(t, &this.context, |context, out| context.compress(&[], out, mode))
}

/// Promise how much data the next frame will have, so that its header can say so. None withdraws the promise.
#[method(Compressor, "set_pledged_input_size(self, size, /)")]
fn pledge(t: &Thread, this: &Compressor, size: &Value) -> PyResult<()> {
    const LIMIT: u64 = UNKNOWN_SIZE - 1;
    let size = match number::as_i128(size).and_then(|size| u64::try_from(size).ok()) {
        Some(size @ ..LIMIT) => size,
        _ if size.is_none() => UNKNOWN_SIZE,
        _ if number::is_int(size) => raise!(t, ValueError, "size argument should be a positive int less than {LIMIT}"),
        _ => raise!(t, TypeError, "an integer is required"),
    };
    let outcome =
        Some(lock(&this.context)).filter(|context| context.last_mode == ZSTD_e_end).map(|mut it| it.pledge(size));
    let Some(outcome) = outcome else {
        raise!(t, ValueError, "set_pledged_input_size() method must be called when last_mode == FLUSH_FRAME");
    };
    outcome.map(drop).map_err(|failure| failure.raise(t))
}

/// The mode of the last call. It starts as FLUSH_FRAME.
#[getter(Compressor, "last_mode")]
fn last_mode(this: &Compressor) -> i32 {
    lock(&this.context).last_mode as i32
}

decompressor_class!(
    Decompressor,
    "compression.zstd.ZstdDecompressor",
    Decompression,
    at_end = "Already at the end of a Zstandard frame."
);

#[slot(Decompressor, new, "ZstdDecompressor(zstd_dict=None, options=None)")]
fn new_decompressor(
    t: &Thread,
    _class: &Type,
    dictionary: Option<&Value>,
    options: Option<&Value>,
) -> PyResult<Ref<Decompressor>> {
    let mut context = Decompression::new().map_err(|failure| failure.raise(t))?;
    if let Some((content, usage)) = dictionary.map(|given| with_usage(t, given, Usage::Digested)).transpose()? {
        loaded(t, "ZSTD_DDict", context.use_dictionary(content, usage))?;
    }
    options.map_or(Ok(()), |options| parameters::apply(t, options, false, |key, value| Ok(context.set(key, value))))?;
    Ok(Decompressor::new(context))
}
