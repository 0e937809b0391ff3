//! Text algorithms for `str`, `bytes` and `bytearray`. Nothing here knows about objects.
//!
//! Code points are `u32`, not `char`, because Python strings may hold lone surrogates.

#![forbid(unsafe_code)]

mod buf;
pub mod format;
pub mod unicode;
mod unit;
mod view;

pub use buf::{TextBuf, TooLarge};
pub use unit::Unit;
pub use view::{Chars, Text, Width};

pub const MAX_CODE_POINT: u32 = 0x10_FFFF;
