//! The C locale and message catalogues.
//!
//! The locale is one for the whole process, so callers change it only while they hold the GIL. Text comes back as the
//! locale's own bytes, for [`decode`].

use std::ffi::{CStr, CString, c_char};

use crate::constants::LANGUAGE_INFO;
use crate::{Errno, Result, ToC, c, copy_string};

unsafe extern "C" {
    fn mbrtowc(output: *mut u32, input: *const u8, length: usize, state: *mut u64) -> isize;
    fn wcscoll(left: *const u32, right: *const u32) -> i32;
    fn wcsxfrm(output: *mut u32, input: *const u32, length: usize) -> usize;
    fn dcgettext(domain: *const c_char, message: *const c_char, category: i32) -> *const c_char;
    fn textdomain(domain: *const c_char) -> *const c_char;
    fn bindtextdomain(domain: *const c_char, folder: *const c_char) -> *const c_char;
    fn bind_textdomain_codeset(domain: *const c_char, codeset: *const c_char) -> *const c_char;
}

/// Without a name, only asks. Returns `None` if the request cannot be met.
pub fn setlocale(category: i32, name: Option<&CStr>) -> Option<Vec<u8>> {
    // SAFETY: the name is null or terminated, and the result is copied at once.
    unsafe { copy_string(c::setlocale(category, name.to_c())) }
}

/// Empty for an item that is not in [`LANGUAGE_INFO`], since some of glibc's are not strings.
pub fn language_info(item: i32) -> Vec<u8> {
    let known = LANGUAGE_INFO.iter().any(|&(_, known)| known == item.into());
    // SAFETY: the item is a string, which is copied at once.
    known.then(|| unsafe { copy_string(c::nl_langinfo(item)) }).flatten().unwrap_or_default()
}

/// The entries of `ERA`, or else of `ALT_DIGITS`, which glibc lays end to end.
pub fn language_info_list(item: i32) -> Vec<Vec<u8>> {
    const ERA_COUNT: i32 = 0x2_0032;
    // SAFETY: the arguments are numbers. The count comes back in the low half of the pointer.
    let (mut next, limit) = unsafe {
        match item {
            c::ERA => (c::nl_langinfo(c::ERA), c::nl_langinfo(ERA_COUNT) as usize as u32),
            _ => (c::nl_langinfo(c::ALT_DIGITS), 100),
        }
    };
    let entries = std::iter::from_fn(|| {
        // SAFETY: below the limit, a string that is not empty is followed by another.
        let entry = unsafe { copy_string(next) }.filter(|entry| !entry.is_empty())?;
        next = next.wrapping_add(entry.len() + 1);
        Some(entry)
    });
    entries.take(limit as usize).collect()
}

/// Runs `action` with the character set of the locale that `category` is set to.
pub fn with_charset_of<T>(category: i32, action: impl FnOnce() -> T) -> T {
    let name_of = |category| setlocale(category, None).and_then(|name| CString::new(name).ok());
    let (usual, wanted) = (name_of(c::LC_CTYPE), name_of(category));
    if usual == wanted {
        return action();
    }
    setlocale(c::LC_CTYPE, wanted.as_deref());
    let result = action();
    setlocale(c::LC_CTYPE, usual.as_deref());
    result
}

/// Decodes to code points. A byte that makes no sense becomes a lone surrogate, as with `surrogateescape`.
pub fn decode(mut bytes: &[u8]) -> Vec<u32> {
    let mut text = Vec::with_capacity(bytes.len());
    while let Some(&first) = bytes.first() {
        let (mut character, mut state) = (0, 0);
        // SAFETY: the length is the slice's, and a cleared word is the initial `mbstate_t`.
        let used = unsafe { mbrtowc(&mut character, bytes.as_ptr(), bytes.len(), &mut state) };
        let valid = used >= 0 && char::from_u32(character).is_some();
        text.push(if valid { character } else { 0xdc00 + u32::from(first) });
        bytes = &bytes[if valid { used.max(1) as usize } else { 1 }..];
    }
    text
}

/// The fields of an `lconv` by name. The numbers in a grouping end with 0 (repeat) or 127 (stop).
pub struct Conventions {
    pub numeric: [(&'static str, Vec<u8>); 2],
    pub monetary: [(&'static str, Vec<u8>); 6],
    pub groupings: [(&'static str, Vec<u8>); 2],
    pub numbers: [(&'static str, i8); 8],
}

pub fn conventions() -> Conventions {
    // SAFETY: the result is never null, and is copied at once.
    let lconv = unsafe { *c::localeconv() };
    // SAFETY: it is only given the strings of `lconv`.
    let copy = |(name, text): (_, *mut c_char)| (name, unsafe { copy_string(text) }.unwrap_or_default());
    macro_rules! fields {
        ($($name:ident)*) => { [$((stringify!($name), lconv.$name)),*] };
    }
    Conventions {
        numeric: fields!(decimal_point thousands_sep).map(copy),
        monetary:
            fields!(int_curr_symbol currency_symbol mon_decimal_point mon_thousands_sep positive_sign negative_sign)
                .map(copy),
        groupings: fields!(mon_grouping grouping).map(copy).map(|(name, mut sizes)| {
            match sizes.iter().position(|&size| size == 127) {
                Some(stop) => sizes.truncate(stop + 1),
                None if sizes.is_empty() => {}
                None => sizes.push(0),
            }
            (name, sizes)
        }),
        numbers: fields!(
            int_frac_digits frac_digits p_cs_precedes p_sep_by_space n_cs_precedes n_sep_by_space p_sign_posn n_sign_posn
        ),
    }
}

fn terminated(text: &[u32]) -> Vec<u32> {
    [text, &[0]].concat()
}

pub fn collate(left: &[u32], right: &[u32]) -> i32 {
    // SAFETY: both are terminated.
    unsafe { wcscoll(terminated(left).as_ptr(), terminated(right).as_ptr()) }
}

/// A string that compares by code point as `text` does by [`collate`].
pub fn collation_key(text: &[u32]) -> Vec<u32> {
    let text = terminated(text);
    // SAFETY: the text is terminated, and each length is that of the output.
    unsafe {
        let mut key = vec![0; wcsxfrm(std::ptr::null_mut(), text.as_ptr(), 0) + 1];
        let length = wcsxfrm(key.as_mut_ptr(), text.as_ptr(), key.len());
        key.truncate(length);
        key
    }
}

pub fn translate(domain: Option<&CStr>, message: &CStr, category: i32) -> Vec<u8> {
    // SAFETY: the strings are null or terminated, and the result is copied at once.
    unsafe { copy_string(dcgettext(domain.to_c(), message.as_ptr(), category)) }.unwrap_or_default()
}

pub fn text_domain(domain: Option<&CStr>) -> Result<Vec<u8>> {
    // SAFETY: as for `translate`.
    unsafe { copy_string(textdomain(domain.to_c())) }.ok_or_else(Errno::last)
}

pub fn bind_text_domain(domain: &CStr, folder: Option<&CStr>) -> Result<Vec<u8>> {
    // SAFETY: as for `translate`.
    unsafe { copy_string(bindtextdomain(domain.as_ptr(), folder.to_c())) }.ok_or_else(Errno::last)
}

pub fn bind_codeset(domain: &CStr, codeset: Option<&CStr>) -> Option<Vec<u8>> {
    // SAFETY: as for `translate`.
    unsafe { copy_string(bind_textdomain_codeset(domain.as_ptr(), codeset.to_c())) }
}
