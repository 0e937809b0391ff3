//! `_zstd`: Zstandard.

mod classes;
mod context;
mod dictionary;
mod parameters;

use crate::streaming::Fault;
use taipan_core::prelude::*;

native_module!(ZSTD, "_zstd", "The native half of `compression.zstd`.");

/// The data or the options are not valid.
#[class("compression.zstd.ZstdError", base = exception::Exception, subclassable)]
struct Error;

#[module_init(ZSTD)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    use zstd_sys::{ZSTD_VERSION_MAJOR, ZSTD_VERSION_MINOR, ZSTD_VERSION_RELEASE};
    module.add("zstd_version_number", zstd_sys::ZSTD_VERSION_NUMBER);
    module.add("zstd_version", format!("{ZSTD_VERSION_MAJOR}.{ZSTD_VERSION_MINOR}.{ZSTD_VERSION_RELEASE}"));
    module.add("ZSTD_CLEVEL_DEFAULT", zstd_sys::ZSTD_CLEVEL_DEFAULT);
    module.add("ZSTD_DStreamOutSize", zstd_sys::ZSTD_BLOCKSIZE_MAX);
    parameters::add_constants(module);
    module.add_class::<Error>();
    module.add_class::<dictionary::Dictionary>();
    module.add_class::<classes::Compressor>();
    module.add_class::<classes::Decompressor>();
    Ok(())
}

pub enum Failure {
    OutOfMemory,
    /// What could not be done, and the library's reason.
    Unable(&'static str, String),
}

impl Fault for Failure {
    const OUT_OF_MEMORY: Self = Self::OutOfMemory;

    fn raise(self, t: &Thread) -> Raised {
        match self {
            Self::OutOfMemory => exception::memory_error(t),
            Self::Unable(action, reason) => error!(t, class = Error::static_type(), "Unable to {action}: {reason}"),
        }
    }
}

const START_OF_FRAME: &str = "Ensure the frame_buffer argument starts from the beginning of a frame";

/// The compressed size of the frame that the bytes start with.
#[function(ZSTD, "get_frame_size(frame_buffer)")]
fn frame_size(t: &Thread, data: Buffer) -> PyResult<usize> {
    context::frame_size(data.as_slice()).map_err(|reason| {
        error!(
            t,
            class = Error::static_type(),
            "Error when finding the compressed size of a Zstandard frame. {START_OF_FRAME}, and its length is not less \
             than this complete frame. Zstd error message: {reason}."
        )
    })
}

/// From a frame's header, its decompressed size or None, and the id of its dictionary or 0.
#[function(ZSTD, "get_frame_info(frame_buffer)")]
fn frame_info(t: &Thread, data: Buffer) -> PyResult<(Option<u64>, u32)> {
    context::frame_header(data.as_slice()).ok_or_else(|| {
        error!(
            t,
            class = Error::static_type(),
            "Error when getting information from the header of a Zstandard frame. {START_OF_FRAME}, and its length is \
             not less than the frame header (6~18 bytes)."
        )
    })
}
