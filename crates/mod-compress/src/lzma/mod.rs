//! `_lzma`: LZMA and its filters, raw or in the .xz and .lzma containers.

mod filters;
mod stream;

use crate::decoding::decompressor_class;
use crate::streaming::{Fault, compressor_class, lock};
use filters::Chain;
use liblzma_sys::*;
use stream::Stream;
use taipan_core::prelude::*;
use taipan_mod_os::convert::unsigned;

native_module!(LZMA, "_lzma", "The native half of `lzma`.");

/// The data or the options are not valid.
#[class("_lzma.LZMAError", base = exception::Exception, subclassable)]
struct Error;

const FORMAT_AUTO: i32 = 0;
const FORMAT_XZ: i32 = 1;
const FORMAT_ALONE: i32 = 2;
const FORMAT_RAW: i32 = 3;
const CHECK_ID_MAX: u32 = 15;
const CHECK_UNKNOWN: u32 = CHECK_ID_MAX + 1;

#[module_init(LZMA)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    macro_rules! add_constants {
        ($($name:ident)*) => { $(module.add(stringify!($name).trim_start_matches("LZMA_"), $name);)* };
    }
    add_constants!(FORMAT_AUTO FORMAT_XZ FORMAT_ALONE FORMAT_RAW CHECK_ID_MAX CHECK_UNKNOWN);
    add_constants!(LZMA_CHECK_NONE LZMA_CHECK_CRC32 LZMA_CHECK_CRC64 LZMA_CHECK_SHA256);
    add_constants!(LZMA_FILTER_LZMA1 LZMA_FILTER_LZMA2 LZMA_FILTER_DELTA LZMA_FILTER_X86 LZMA_FILTER_IA64);
    add_constants!(LZMA_FILTER_ARM LZMA_FILTER_ARMTHUMB LZMA_FILTER_SPARC LZMA_FILTER_POWERPC);
    add_constants!(LZMA_MF_HC3 LZMA_MF_HC4 LZMA_MF_BT2 LZMA_MF_BT3 LZMA_MF_BT4);
    add_constants!(LZMA_MODE_FAST LZMA_MODE_NORMAL LZMA_PRESET_DEFAULT LZMA_PRESET_EXTREME);
    module.add_class::<Error>();
    module.add_class::<Compressor>();
    module.add_class::<Decompressor>();
    Ok(())
}

pub struct Status(lzma_ret);

impl Fault for Status {
    const OUT_OF_MEMORY: Self = Self(LZMA_MEM_ERROR);

    fn raise(self, t: &Thread) -> Raised {
        let message = match self.0 {
            LZMA_MEM_ERROR => return exception::memory_error(t),
            LZMA_UNSUPPORTED_CHECK => "Unsupported integrity check",
            LZMA_MEMLIMIT_ERROR => "Memory usage limit exceeded",
            LZMA_FORMAT_ERROR => "Input format not supported by decoder",
            LZMA_OPTIONS_ERROR => "Invalid or unsupported options",
            LZMA_DATA_ERROR => "Corrupt input data",
            LZMA_BUF_ERROR => "Insufficient buffer space",
            LZMA_PROG_ERROR => "Internal error",
            status => &format!("Unrecognized error from liblzma: {status}"),
        };
        error!(t, class = Error::static_type(), "{message}")
    }
}

fn check(t: &Thread, status: lzma_ret) -> PyResult<()> {
    if status == LZMA_OK { Ok(()) } else { Err(Status(status).raise(t)) }
}

/// Whether this kind of integrity check can be made.
#[function(LZMA, "is_check_supported(check_id, /)")]
fn is_check_supported(id: i32) -> bool {
    stream::is_check_supported(id as u32)
}

compressor_class!(Compressor, "_lzma.LZMACompressor", Stream);
decompressor_class!(Decompressor, "_lzma.LZMADecompressor", Stream, at_end = "Already at end of stream");

#[slot(Compressor, new, "LZMACompressor(format=1, check=-1, preset=None, filters=None)")]
fn new_compressor(
    t: &Thread,
    _class: &Type,
    format: i32,
    integrity: i32,
    preset: Option<&Value>,
    filters: Option<&Value>,
) -> PyResult<Ref<Compressor>> {
    if format != FORMAT_XZ && integrity != -1 && integrity != LZMA_CHECK_NONE as i32 {
        raise!(t, ValueError, "Integrity checks are only supported by FORMAT_XZ");
    }
    if preset.is_some() && filters.is_some() {
        raise!(t, ValueError, "Cannot specify both preset and filter chain");
    }
    let preset = preset.map_or(Ok(LZMA_PRESET_DEFAULT), |preset| unsigned(t, preset, "uint32_t"))?;
    let integrity = if integrity == -1 { LZMA_CHECK_CRC64 } else { integrity as u32 };
    let stream = match (format, filters) {
        (FORMAT_XZ, None) => Stream::preset_xz_encoder(t, preset, integrity),
        (FORMAT_XZ, Some(filters)) => Stream::xz_encoder(t, &Chain::new(t, filters)?, integrity),
        (FORMAT_ALONE, None) => Stream::alone_encoder(t, &filters::preset(t, preset)?),
        (FORMAT_ALONE, Some(filters)) => match Chain::new(t, filters)?.sole_lzma1() {
            Some(options) => Stream::alone_encoder(t, options),
            None => raise!(t, ValueError, "Invalid filter chain for FORMAT_ALONE - must be a single LZMA1 filter"),
        },
        (FORMAT_RAW, None) => raise!(t, ValueError, "Must specify filters for FORMAT_RAW"),
        (FORMAT_RAW, Some(filters)) => Stream::raw(t, &Chain::new(t, filters)?, true),
        _ => raise!(t, ValueError, "Invalid container format: {format}"),
    };
    stream.map(Compressor::new)
}

#[slot(Decompressor, new, "LZMADecompressor(format=FORMAT_AUTO, memlimit=None, filters=None)")]
fn new_decompressor(
    t: &Thread,
    _class: &Type,
    format: Option<i32>,
    memory_limit: Option<&Value>,
    filters: Option<&Value>,
) -> PyResult<Ref<Decompressor>> {
    let format = format.unwrap_or(FORMAT_AUTO);
    if format == FORMAT_RAW && memory_limit.is_some() {
        raise!(t, ValueError, "Cannot specify memory limit with FORMAT_RAW");
    }
    let memory_limit = memory_limit.map_or(Ok(u64::MAX), |limit| unsigned(t, limit, "uint64_t"))?;
    let stream = match (format, filters) {
        (FORMAT_RAW, None) => raise!(t, ValueError, "Must specify filters for FORMAT_RAW"),
        (FORMAT_RAW, Some(filters)) => Stream::raw(t, &Chain::new(t, filters)?, false),
        (_, Some(_)) => raise!(t, ValueError, "Cannot specify filters except with FORMAT_RAW"),
        (FORMAT_AUTO..=FORMAT_ALONE, None) => Stream::decoder(t, format, memory_limit),
        _ => raise!(t, ValueError, "Invalid container format: {format}"),
    };
    stream.map(Decompressor::new)
}

/// The kind of integrity check that the stream has, or CHECK_UNKNOWN until its header has been read.
#[getter(Decompressor, "check")]
fn integrity_check(this: &Decompressor) -> u32 {
    lock(&this.decoder).stream.integrity
}
