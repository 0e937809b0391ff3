//! The native modules that compress data: `zlib`.

#![deny(unsafe_code)]

mod zlib;
