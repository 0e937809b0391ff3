//! Strings of `wchar_t`, which may lie at any alignment.

use taipan_core::prelude::*;

pub const UNIT: usize = size_of::<libc::wchar_t>();

pub fn decode(t: &Thread, units: impl Iterator<Item = u32>) -> PyResult {
    let mut text = TextBuf::new();
    for unit in units {
        if unit > char::MAX.into() {
            raise!(t, ValueError, "character U+{unit:x} is not in range [U+0000; U+10ffff]");
        }
        text.push(unit);
    }
    Ok(text.into())
}

/// # Safety
/// As many units as are taken must be readable.
pub unsafe fn units(start: *const u8) -> impl Iterator<Item = u32> {
    // SAFETY: the caller's promise.
    (0..).map(move |at| unsafe { start.cast::<u32>().add(at).read_unaligned() })
}

/// The text before the first NUL, or all `limit` units.
///
/// # Safety
/// That much must be readable.
pub unsafe fn read(t: &Thread, start: *const u8, limit: usize) -> PyResult {
    // SAFETY: the caller's promise.
    decode(t, unsafe { units(start) }.take(limit).take_while(|&unit| unit != 0))
}

/// Writes as much of the text and then a NUL as fits.
pub fn write(text: &Str, room: &mut [u8]) {
    for (room, unit) in room.as_chunks_mut().0.iter_mut().zip(text.as_text().chars().chain([0])) {
        *room = unit.to_ne_bytes();
    }
}

/// A copy that ends in a NUL.
pub fn encode(t: &Thread, text: &Str) -> PyResult<Ref<Bytes>> {
    Bytes::overwrite(t, (text.len() + 1) * UNIT, |room| write(text, room))
}

pub fn argument<'a>(t: &Thread, value: &'a Value) -> PyResult<&'a Str> {
    let name = || value.type_name();
    value.downcast().ok_or_else(|| error!(t, TypeError, "unicode string expected instead of {} instance", name()))
}
