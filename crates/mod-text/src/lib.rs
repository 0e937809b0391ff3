//! The native modules that convert text: `_codecs`, `unicodedata`, `binascii` and `_csv`.

#![forbid(unsafe_code)]

mod binascii;
mod codecs;
mod csv;
pub mod unicodedata;
