//! Text algorithms for `str`, `bytes` and `bytearray`. Nothing here knows about objects.
//!
//! Code points are `u32`, not `char`, because Python strings may hold lone surrogates. Bytes are handled as Latin-1
//! [`Text`] under [`Alphabet::Ascii`], so each algorithm exists once.

#![forbid(unsafe_code)]

mod alphabet;
mod buf;
pub mod case;
pub mod codec;
pub mod edit;
pub mod escape;
pub mod format;
pub mod hash;
pub mod hex;
pub mod search;
pub mod split;
#[cfg(test)]
mod testing;
pub mod unicode;
mod unit;
mod view;
mod writer;

pub use alphabet::{Alphabet, Class};
pub use buf::{TextBuf, TooLarge};
pub use unit::Unit;
pub use view::{Chars, Text, Width};
pub use writer::TextWriter;

pub const MAX_CODE_POINT: u32 = 0x10_FFFF;
