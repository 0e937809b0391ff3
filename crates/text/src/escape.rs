//! Backslash escapes, as `repr` and `ascii` write them.

use std::hint::select_unpredictable;

use crate::{Text, TextBuf, Unit, search, unicode, with_units};

/// Escapes come in crowds, and for this many characters after one a run is not worth measuring.
const CROWD: usize = 32;

/// `\xhh`, `\uhhhh` or `\Uhhhhhhhh`, as `N` is 4, 6 or 10.
#[inline(always)]
const fn code_escape<const N: usize>(letter: u8, code: u32) -> [u8; N] {
    let (mut escape, mut at) = ([b'\\'; N], 2);
    escape[1] = letter;
    while at < N {
        // A table, since the arithmetic that `hex` vectorises becomes unpredictable branches here.
        escape[at] = b"0123456789abcdef"[(code >> (4 * (N - 1 - at))) as usize & 0xF];
        at += 1;
    }
    escape
}

/// Writes the shortest escape that gives the character by its number.
#[inline(always)]
pub fn write_code_escape(out: &mut TextBuf, code: u32) {
    match code {
        ..0x100 => out.push_array(code_escape::<4>(b'x', code)),
        0x100..0x1_0000 => out.push_array(code_escape::<6>(b'u', code)),
        _ => out.push_array(code_escape::<10>(b'U', code)),
    }
}

#[inline]
const fn is_printable_ascii(code: u32) -> bool {
    matches!(code, 0x20..0x7F)
}

/// What follows the backslash, for a character that has an escape of its own.
#[inline(always)]
const fn escape_letter(code: u32) -> Option<u8> {
    match code {
        0x09 => Some(b't'),
        0x0A => Some(b'n'),
        0x0D => Some(b'r'),
        0x5C => Some(b'\\'),
        _ => None,
    }
}

/// How a character of the basic plane is written in ASCII, with the length in the last byte. It has no branch.
#[inline(always)]
fn spell(code: u32, quote: u8) -> [u8; 8] {
    static LATIN1: [u64; 256] = {
        let (mut spellings, mut code) = ([0; _], 0);
        while code < 256 {
            let [a, b, c, d] = code_escape(b'x', code);
            spellings[code as usize] = u64::from_le_bytes(match escape_letter(code) {
                Some(letter) => [b'\\', letter, 0, 0, 0, 0, 0, 2],
                None if is_printable_ascii(code) => [code as u8, 0, 0, 0, 0, 0, 0, 1],
                None => [a, b, c, d, 0, 0, 0, 4],
            });
            code += 1;
        }
        spellings
    };
    static HEX_PAIRS: [u16; 256] = {
        let (mut pairs, mut code) = ([0; _], 0);
        while code < 256 {
            let [_, _, high, low] = code_escape(b'x', code);
            pairs[code as usize] = u16::from_le_bytes([high, low]);
            code += 1;
        }
        pairs
    };
    let pair = |byte: u32| u64::from(HEX_PAIRS[byte as usize % 256]);
    let wide = u64::from_le_bytes(*b"\\u\0\0\0\0\0\x06") | pair(code >> 8) << 16 | pair(code) << 32;
    let usual = select_unpredictable(code < 0x100, LATIN1[code as usize % 256], wide);
    let quoted = u64::from_le_bytes([b'\\', quote, 0, 0, 0, 0, 0, 2]);
    select_unpredictable(code == u32::from(quote), quoted, usual).to_le_bytes()
}

/// Copies the runs of plain characters, and has `write_crowd` write what lies between.
#[inline(always)]
fn write_runs<U: Unit>(
    out: &mut TextBuf,
    mut units: &[U],
    plain_len: impl Fn(&[U]) -> usize,
    mut write_crowd: impl FnMut(&mut TextBuf, &[U]),
) {
    while !units.is_empty() {
        let (plain, rest) = units.split_at(plain_len(units));
        if !plain.is_empty() {
            out.push_text(U::text(plain));
        }
        let crowd;
        (crowd, units) = rest.split_at(rest.len().min(CROWD));
        write_crowd(out, crowd);
    }
}

fn write_in_ascii<U: Unit>(out: &mut TextBuf, crowd: &[U], quote: u8) {
    // Indexed by a byte, so that it needs no bounds checks.
    let (mut buffer, mut len) = ([0; 256 + 8], 0);
    let mut append = |spelling: [u8; 8]| {
        buffer[len % 256..][..8].copy_from_slice(&spelling);
        len += usize::from(spelling[7]);
    };
    let basic = search::count_while(crowd, |unit| unit.code() <= 0xFFFF);
    // Looking several up first keeps each from waiting for the store before it.
    let (fours, rest) = crowd[..basic].as_chunks::<4>();
    for four in fours {
        let spelled = |at: usize| spell(four[at].code(), quote);
        [spelled(0), spelled(1), spelled(2), spelled(3)].into_iter().for_each(&mut append);
    }
    rest.iter().for_each(|unit| append(spell(unit.code(), quote)));
    out.push_latin1(&buffer[..len]);
    if let [beyond, rest @ ..] = &crowd[basic..] {
        write_code_escape(out, beyond.code());
        write_in_ascii(out, rest, quote);
    }
}

/// Escapes everything but printable ASCII, and also the backslash and `quote` (which may be the backslash).
pub fn write_ascii_escaped(out: &mut TextBuf, text: Text<'_>, quote: u8) {
    let is_plain = |code| is_printable_ascii(code) & (code != u32::from(quote)) & (code != u32::from(b'\\'));
    with_units!(text, |units| write_runs(
        out,
        units,
        |units| search::count_while(units, |unit| is_plain(unit.code())),
        |out, crowd| write_in_ascii(out, crowd, quote)
    ));
}

/// Single quotes, unless double ones save an escape.
pub fn choose_quote(text: Text<'_>) -> u8 {
    let has = |quote: u8| search::find_char(text, quote.into()).is_some();
    if has(b'\'') && !has(b'"') { b'"' } else { b'\'' }
}

/// Whether the `repr` of `text` is just `text` in single quotes. Only Latin-1 storage is examined.
#[inline]
pub fn needs_no_escapes(text: Text<'_>) -> bool {
    let is_plain = |&unit: &u8| is_printable_ascii(unit.into()) & (unit != b'\'') & (unit != b'\\');
    matches!(text, Text::Latin1(units) if units.iter().fold(true, |plain, unit| plain & is_plain(unit)))
}

pub fn write_str_repr(out: &mut TextBuf, text: Text<'_>) {
    let quote = choose_quote(text);
    out.push(quote.into());
    let is_plain = |code| unicode::is_printable(code) && code != u32::from(quote) && code != u32::from(b'\\');
    let write = |out: &mut TextBuf, code| match code {
        _ if is_plain(code) => out.push(code),
        _ if let Some(letter) = escape_letter(code) => out.push_array([b'\\', letter]),
        _ if code == u32::from(quote) => out.push_array([b'\\', quote]),
        _ => write_code_escape(out, code),
    };
    with_units!(text, |units| write_runs(
        out,
        units,
        |units| units.iter().position(|unit| !is_plain(unit.code())).unwrap_or(units.len()),
        |out, crowd| crowd.iter().for_each(|unit| write(out, unit.code()))
    ));
    out.push(quote.into());
}

pub fn write_bytes_repr(out: &mut TextBuf, bytes: &[u8]) {
    let quote = choose_quote(Text::Latin1(bytes));
    out.push_latin1(&[b'b', quote]);
    write_ascii_escaped(out, Text::Latin1(bytes), quote);
    out.push(quote.into());
}

/// Escapes the characters from `limit` up and leaves the rest alone. With 0x80, this turns a `repr` into an `ascii`.
pub fn write_escaped_from(out: &mut TextBuf, text: Text<'_>, limit: u32) {
    with_units!(text, |units| write_runs(
        out,
        units,
        |units| search::count_while(units, |unit| unit.code() < limit),
        |out, crowd| for unit in crowd {
            if unit.code() < limit { out.push(unit.code()) } else { write_code_escape(out, unit.code()) }
        }
    ));
}

/// Writes the characters from `limit` up as XML's decimal references, and leaves the rest alone.
pub fn write_references_from(out: &mut TextBuf, text: Text<'_>, limit: u32) {
    with_units!(text, |units| for unit in units {
        let (mut reference, mut rest) = ([b';'; 10], unit.code());
        if rest < limit {
            out.push(rest);
            continue;
        }
        let mut start = reference.len() - 1;
        while rest > 0 || start == reference.len() - 1 {
            start -= 1;
            (reference[start], rest) = (b'0' + (rest % 10) as u8, rest / 10);
        }
        reference[start - 2..start].copy_from_slice(b"&#");
        out.push_latin1(&reference[start - 2..]);
    });
}
