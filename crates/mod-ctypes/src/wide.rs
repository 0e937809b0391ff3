//! Strings of `wchar_t`, which may lie at any alignment.

use taipan_core::prelude::*;

pub const UNIT: usize = size_of::<libc::wchar_t>();

pub fn decode(t: &Thread, units: &[u32]) -> PyResult {
    // The first test takes no branches, and clears nearly all text.
    if units.iter().fold(0, |all, unit| all | unit) > char::MAX.into()
        && let Some(unit) = units.iter().find(|&&unit| unit > char::MAX.into())
    {
        raise!(t, ValueError, "character U+{unit:x} is not in range [U+0000; U+10ffff]");
    }
    Str::try_from_text(t, Text::Ucs4(units)).map(Value::from)
}

/// # Safety
/// As many units as are taken must be readable.
unsafe fn unaligned(start: *const u8) -> impl Iterator<Item = u32> {
    // SAFETY: the caller's promise.
    (0..).map(move |at| unsafe { start.cast::<u32>().add(at).read_unaligned() })
}

/// # Safety
/// `count` units must be readable.
pub unsafe fn read_exactly(t: &Thread, start: *const u8, count: usize) -> PyResult {
    // SAFETY: the caller's promise.
    unsafe {
        match start.cast::<u32>().is_aligned() && count > 0 {
            true => decode(t, std::slice::from_raw_parts(start.cast(), count)),
            false => decode(t, &unaligned(start).take(count).collect::<Vec<_>>()),
        }
    }
}

/// The text before the first NUL, or all `limit` units.
///
/// # Safety
/// That much must be readable.
pub unsafe fn read(t: &Thread, start: *const u8, limit: usize) -> PyResult {
    unsafe extern "C" {
        fn wcsnlen(start: *const libc::wchar_t, limit: usize) -> usize;
    }
    // SAFETY: the caller's promise.
    unsafe {
        let count = match start.cast::<u32>().is_aligned() {
            true => wcsnlen(start.cast(), limit.min(isize::MAX as usize / UNIT)),
            false => unaligned(start).take(limit).take_while(|&unit| unit != 0).count(),
        };
        read_exactly(t, start, count)
    }
}

/// Writes as much of the text and then a NUL as fits.
pub fn write(text: &Str, room: &mut [u8]) {
    fn widen<Unit: Copy + Into<u32>>(units: &[Unit], room: &mut [[u8; UNIT]]) {
        room.iter_mut().zip(units).for_each(|(room, &unit)| *room = unit.into().to_ne_bytes());
    }
    let room = room.as_chunks_mut().0;
    taipan_text::with_units!(text.as_text(), |units| widen(units, room));
    room.iter_mut().skip(text.len()).take(1).for_each(|end| *end = [0; UNIT]);
}

/// A copy that ends in a NUL.
pub fn encode(t: &Thread, text: &Str) -> PyResult<Ref<Bytes>> {
    Bytes::overwrite(t, (text.len() + 1) * UNIT, |room| write(text, room))
}

pub fn argument<'a>(t: &Thread, value: &'a Value) -> PyResult<&'a Str> {
    let name = || value.type_name();
    value.downcast().ok_or_else(|| error!(t, TypeError, "unicode string expected instead of {} instance", name()))
}
