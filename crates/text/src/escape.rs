//! Backslash escapes, as `repr` and `ascii` write them.

use crate::{Text, TextBuf, Unit, search, unicode, with_units};

/// Writes `\xhh`, `\uhhhh` or `\Uhhhhhhhh`, whichever is shortest.
#[inline(always)]
pub fn write_code_escape(out: &mut TextBuf, code: u32) {
    // A table, since the arithmetic that `hex` vectorises becomes unpredictable branches here.
    let digit = |place: u32| b"0123456789abcdef"[(code >> (4 * place)) as usize & 0xF];
    let [a, b, c, d, e, f] = [digit(5), digit(4), digit(3), digit(2), digit(1), digit(0)];
    match code {
        ..0x100 => out.push_array([b'\\', b'x', e, f]),
        0x100..0x1_0000 => out.push_array([b'\\', b'u', c, d, e, f]),
        _ => out.push_array([b'\\', b'U', b'0', b'0', a, b, c, d, e, f]),
    }
}

#[inline]
fn is_printable_ascii(code: u32) -> bool {
    matches!(code, 0x20..0x7F)
}

#[inline(always)]
fn write_escaped<U: Unit>(out: &mut TextBuf, mut units: &[U], quote: u8, is_printable: impl Fn(u32) -> bool) {
    let is_plain = |code| is_printable(code) && code != u32::from(quote) && code != u32::from(b'\\');
    while !units.is_empty() {
        let (plain, rest) = units.split_at(units.iter().position(|unit| !is_plain(unit.code())).unwrap_or(units.len()));
        out.push_text(U::text(plain));
        // Escapes come in crowds, and between them a run is not worth measuring.
        let crowd;
        (crowd, units) = rest.split_at(rest.len().min(32));
        for unit in crowd {
            match unit.code() {
                code if is_plain(code) => out.push(code),
                0x09 => out.push_array(*b"\\t"),
                0x0A => out.push_array(*b"\\n"),
                0x0D => out.push_array(*b"\\r"),
                code if is_printable_ascii(code) => out.push_array([b'\\', code as u8]),
                code => write_code_escape(out, code),
            }
        }
    }
}

/// Escapes everything but printable ASCII, and also the backslash and `quote` (which may be the backslash).
pub fn write_ascii_escaped(out: &mut TextBuf, text: Text<'_>, quote: u8) {
    with_units!(text, |units| write_escaped(out, units, quote, is_printable_ascii));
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
    with_units!(text, |units| write_escaped(out, units, quote, unicode::is_printable));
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
    with_units!(text, |units| for unit in units {
        if unit.code() < limit { out.push(unit.code()) } else { write_code_escape(out, unit.code()) }
    });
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
