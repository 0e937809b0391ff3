//! The native modules that compress data: `zlib`, `_bz2`, `_lzma` and `_zstd`.

#![deny(unsafe_code)]

mod bz2;
mod decoding;
mod lzma;
mod streaming;
mod zlib;
mod zstd;
