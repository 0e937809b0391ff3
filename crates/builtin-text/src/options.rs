//! The command-line options that make text and bytes stricter.

use std::cell::OnceCell;
use taipan_core::prelude::*;
use taipan_core::str::codec::{LOOKUP_ERROR_HANDLER, LOOKUP_TEXT_CODEC};

/// A field of `sys.flags`, which is read once.
struct Flag(&'static str, Global<OnceCell<bool>>);

static BYTES_WARNING: Flag = Flag("bytes_warning", Global::new(OnceCell::new()));
static DEV_MODE: Flag = Flag("dev_mode", Global::new(OnceCell::new()));

impl Flag {
    #[inline]
    fn is_set(&self, t: &Thread) -> PyResult<bool> {
        self.1.get().map_or_else(|| self.read(t), |&set| Ok(set))
    }

    #[cold]
    fn read(&self, t: &Thread) -> PyResult<bool> {
        let Some(flags) = t.interpreter().sys_attribute(intern!("flags")) else { return Ok(false) };
        let set = ops::find_attribute(t, &flags, &Str::new(self.0))?.map_or(Ok(false), |flag| ops::truth(t, &flag))?;
        Ok(*self.1.get_or_init(|| set))
    }
}

/// Warns under `-b`.
pub fn warn_about_bytes(t: &Thread, message: &str) -> PyResult<()> {
    if BYTES_WARNING.is_set(t)? {
        exception::warn(t, exception::BytesWarning::static_type(), message, 1)
    } else {
        Ok(())
    }
}

/// Under `-X dev`, rejects unknown names even if the conversion at hand would not use them.
#[inline]
pub fn check_codec_names(t: &Thread, encoding: Option<&str>, errors: Option<&str>) -> PyResult<()> {
    if (encoding.is_none() && errors.is_none()) || !DEV_MODE.is_set(t)? || t.interpreter().finalizing.get() {
        return Ok(());
    }
    if let Some(encoding) = encoding.filter(|name| !matches!(*name, "utf-8" | "utf8" | "ascii")) {
        LOOKUP_TEXT_CODEC.get()(t, encoding)?;
    }
    errors.map_or(Ok(()), |errors| LOOKUP_ERROR_HANDLER.get()(t, errors).map(drop))
}
