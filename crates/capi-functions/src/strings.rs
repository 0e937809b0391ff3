//! The `PyOS_*` functions on C strings, which ignore the locale.

use crate::parameters::terminated_copy;
use crate::prelude::*;
use taipan_numeric::float::{self, Notation, Style};

pub fn set_errno(errno: c_int) {
    // SAFETY: this is the thread's own `errno`.
    unsafe { libc::__errno_location().write(errno) }
}

unsafe extern "C" {
    fn vsnprintf(out: *mut u8, len: usize, format: *const c_char, arguments: &mut VaList) -> c_int;
}

/// `printf` into `out`, which is always terminated. Returns the length of the whole text.
pub fn print_into(out: &mut [u8], format: &CStr, arguments: &mut VaList) -> c_int {
    // SAFETY: the length is the slice's, and C vouches for the arguments.
    unsafe { vsnprintf(out.as_mut_ptr(), out.len(), format.as_ptr(), arguments) }
}

#[export]
fn PyOS_vsnprintf(mut out: Room<u8>, len: isize, format: &CStr, arguments: &mut VaList) -> c_int {
    print_into(out.first(len), format, arguments)
}

#[export]
fn PyOS_mystrnicmp(a: Array<u8>, b: Array<u8>, limit: usize) -> c_int {
    let [a, b] = [a, b].map(|text| text.until(limit, |&byte| byte == 0).iter().chain(&[0]).map(u8::to_ascii_lowercase));
    a.zip(b).map(|(a, b)| c_int::from(a) - c_int::from(b)).find(|&difference| difference != 0).unwrap_or(0)
}

#[export]
fn PyOS_mystricmp(a: Array<u8>, b: Array<u8>) -> c_int {
    PyOS_mystrnicmp(a, b, usize::MAX)
}

fn skip_spaces(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| matches!(byte, b'\t'..=b'\r' | b' ')).count()..]
}

/// The number at the start, which is `None` if it overflows, and what follows. Base 0 goes by Python's prefixes.
fn unsigned_prefix(text: &[u8], base: u32) -> (Option<u64>, &[u8]) {
    let text = skip_spaces(text);
    let digit = |byte: u8, base| char::from(byte).to_digit(base);
    let named = |letter: u8| [(b'b', 2), (b'o', 8), (b'x', 16)].into_iter().find(|it| it.0 == letter | 0x20);
    let (base, digits) = match text {
        [b'0', letter, first, ..]
            if let Some((_, named)) = named(*letter)
                && [0, named].contains(&base)
                && digit(*first, named).is_some() =>
        {
            (named, &text[2..])
        }
        // A decimal number has no leading zeros, unless it is zero.
        [b'0', ..] if base == 0 => return (Some(0), &text[text.iter().take_while(|&&byte| byte == b'0').count()..]),
        _ if base == 0 => (10, text),
        _ if (2..=36).contains(&base) => (base, text),
        _ => return (Some(0), text),
    };
    let mut values = digits.iter().map_while(|&byte| digit(byte, base));
    let rest = &digits[values.clone().count()..];
    (values.try_fold(0u64, |number, digit| number.checked_mul(base.into())?.checked_add(digit.into())), rest)
}

fn out_of_range<T>(largest: T) -> T {
    set_errno(libc::ERANGE);
    largest
}

#[export]
fn PyOS_strtoul(text: &CStr, mut end: Out<*const u8>, base: u32) -> u64 {
    let (number, rest) = unsigned_prefix(text.to_bytes(), base);
    end.put(rest.as_ptr());
    number.unwrap_or_else(|| out_of_range(u64::MAX))
}

#[export]
fn PyOS_strtol(text: &CStr, mut end: Out<*const u8>, base: u32) -> i64 {
    let (sign, (magnitude, rest)) = match skip_spaces(text.to_bytes()) {
        [b'-', digits @ ..] => (-1, unsigned_prefix(digits, base)),
        [b'+', digits @ ..] | digits => (1, unsigned_prefix(digits, base)),
    };
    end.put(rest.as_ptr());
    magnitude.and_then(|it| (sign * i128::from(it)).try_into().ok()).unwrap_or_else(|| out_of_range(i64::MAX))
}

/// Without `end`, the whole text must be a number. Without `overflow`, one that is too large is infinite.
#[export]
fn PyOS_string_to_double(t: &Thread, text: &CStr, mut end: Out<*const u8>, overflow: Option<&Type>) -> PyResult<f64> {
    let bytes = text.to_bytes();
    let parsed = taipan_numeric::parse::float_prefix(bytes);
    end.put(parsed.map_or(bytes, |(_, rest)| rest).as_ptr());
    let Some((number, rest)) = parsed.filter(|(_, rest)| rest.is_empty() || end.is_wanted()) else {
        raise!(t, ValueError, "could not convert string to float: '{}'", text.to_string_lossy());
    };
    match overflow.filter(|_| number.is_infinite() && bytes[..bytes.len() - rest.len()].iter().any(u8::is_ascii_digit))
    {
        Some(class) => raise!(t, class = class, "value too large to convert to float: '{}'", text.to_string_lossy()),
        None => Ok(number),
    }
}

#[export]
fn PyOS_double_to_string(
    t: &Thread,
    number: f64,
    code: u8,
    precision: c_int,
    flags: c_int,
    mut kind: Out<c_int>,
) -> PyResult<*mut u8> {
    let [shows_sign, mark_whole, alternate, no_negative_zero] = [1, 2, 4, 8].map(|flag| flags & flag != 0);
    let notation = match (code.to_ascii_lowercase(), usize::try_from(precision)) {
        (b'r', Ok(0)) => Notation::Shortest,
        (b'e', Ok(digits)) => Notation::Scientific(digits),
        (b'f', Ok(digits)) => Notation::Fixed(digits),
        (b'g', Ok(digits)) => Notation::General(digits.max(1)),
        _ => return Err(bad_internal_call()),
    };
    let (mut text, upper_case) = (String::new(), code.is_ascii_uppercase());
    float::write(&mut text, number, notation, Style { alternate, mark_whole, no_negative_zero, upper_case });
    if shows_sign && !text.starts_with('-') {
        text.insert(0, '+');
    }
    kind.put(if number.is_nan() { 2 } else { number.is_infinite().into() });
    terminated_copy(t, text.len(), text.bytes())
}
