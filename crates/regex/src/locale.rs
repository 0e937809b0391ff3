//! What the C library's current locale says about a byte. Patterns with `re.LOCALE` ask at the time of matching.

use std::ffi::c_int;

/// Apply a `<ctype.h>` function to `code` if that is a byte.
fn ask(function: unsafe extern "C" fn(c_int) -> c_int, code: u32) -> Option<u32> {
    let byte = u8::try_from(code).ok()?;
    // SAFETY: the callers below pass functions that are defined for every `unsigned char`.
    Some(unsafe { function(byte.into()) } as u32)
}

pub fn is_alnum(code: u32) -> bool {
    ask(libc::isalnum, code).is_some_and(|answer| answer != 0)
}

pub fn lower(code: u32) -> u32 {
    ask(libc::tolower, code).unwrap_or(code)
}

pub fn upper(code: u32) -> u32 {
    ask(libc::toupper, code).unwrap_or(code)
}
