//! ASCII, Latin-1, and code pages given as a table.

use super::{Decoded, Encoded, Handler, fault};
use crate::search::count_while;
use crate::{Text, TextBuf, Unit, escape, with_units};

/// What a decoding table holds for a byte that has no meaning.
pub const UNDEFINED: u32 = 0xFFFE;
pub const UNMAPPED: &str = "character maps to <undefined>";
const NOT_ASCII: &str = "ordinal not in range(128)";

pub fn decode_ascii(input: &[u8], at: usize, out: &mut TextBuf) -> Decoded {
    let end = at + count_while(&input[at..], u8::is_ascii);
    out.push_latin1(&input[at..end]);
    if end == input.len() { Ok(end) } else { fault(end..end + 1, NOT_ASCII) }
}

pub fn encode_ascii(text: Text<'_>, at: usize, out: &mut Vec<u8>) -> Encoded {
    with_units!(text, |units| encode_below(0x80, NOT_ASCII, units, at, out))
}

pub fn encode_latin1(text: Text<'_>, at: usize, out: &mut Vec<u8>) -> Encoded {
    with_units!(text, |units| encode_below(0x100, "ordinal not in range(256)", units, at, out))
}

fn encode_below<U: Unit>(limit: u32, reason: &'static str, units: &[U], at: usize, out: &mut Vec<u8>) -> Encoded {
    let end = at + count_while(&units[at..], |unit| unit.code() < limit);
    out.extend(units[at..end].iter().map(|unit| unit.code() as u8));
    match units[end..].iter().take_while(|unit| unit.code() >= limit).count() {
        0 => Ok(()),
        run => fault(end..end + run, reason),
    }
}

/// Encodes in one pass, if the handler has an answer for any character from `limit` up.
pub fn encode_leniently(text: Text<'_>, limit: u32, handler: Handler) -> Option<Vec<u8>> {
    let write = match handler {
        Handler::Replace => return Some(encode_lossily(text, limit, Some(b'?'))),
        Handler::Ignore => return Some(encode_lossily(text, limit, None)),
        Handler::BackslashReplace => escape::write_escaped_from,
        Handler::XmlCharRefReplace => escape::write_references_from,
        _ => return None,
    };
    let mut out = TextBuf::with_capacity(text.len() + 128);
    write(&mut out, text, limit);
    out.into_latin1()
}

/// Each character from `limit` up becomes `substitute`, or nothing.
pub fn encode_lossily(text: Text<'_>, limit: u32, substitute: Option<u8>) -> Vec<u8> {
    let (mut out, mut len) = (vec![0; text.len()], 0);
    with_units!(text, |units| for unit in units {
        let fits = unit.code() < limit;
        out[len] = if fits { unit.code() as u8 } else { substitute.unwrap_or(0) };
        len += usize::from(fits | substitute.is_some());
    });
    out.truncate(len);
    out
}

pub fn decode_with_table(table: Text<'_>, input: &[u8], at: usize, out: &mut TextBuf) -> Decoded {
    let end = at + with_units!(table, |table| decode_defined(table, &input[at..], out));
    if end == input.len() { Ok(end) } else { fault(end..end + 1, UNMAPPED) }
}

fn decode_defined<U: Unit>(table: &[U], input: &[u8], out: &mut TextBuf) -> usize {
    let (mut buffer, mut decoded) = ([U::default(); 128], 0);
    for block in input.chunks(buffer.len()) {
        let mut len = 0;
        while let Some(&unit) =
            block.get(len).and_then(|&byte| table.get(usize::from(byte))).filter(|unit| unit.code() != UNDEFINED)
        {
            buffer[len] = unit;
            len += 1;
        }
        out.push_text(U::text(&buffer[..len]));
        decoded += len;
        if len < block.len() {
            break;
        }
    }
    decoded
}

/// The inverse of a decoding table.
pub struct EncodingTable {
    /// For each 256 code points up to the largest that is mapped, an index into `pages`. Page zero maps nothing.
    directory: Vec<u16>,
    pages: Vec<[Option<u8>; 256]>,
}

impl EncodingTable {
    pub fn invert(decoding: Text<'_>) -> Self {
        let (mut directory, mut pages) = (Vec::new(), vec![[None; 256]]);
        for (code, byte) in decoding.chars().zip(0..=u8::MAX).filter(|&(code, _)| code != UNDEFINED) {
            let high = code as usize >> 8;
            directory.resize(directory.len().max(high + 1), 0);
            if directory[high] == 0 {
                directory[high] = pages.len() as u16;
                pages.push([None; 256]);
            }
            pages[usize::from(directory[high])][code as usize & 0xFF] = Some(byte);
        }
        Self { directory, pages }
    }

    pub fn size_in_bytes(&self) -> usize {
        size_of_val(self.directory.as_slice()) + size_of_val(self.pages.as_slice())
    }

    #[inline]
    fn get(&self, code: u32) -> Option<u8> {
        self.pages[usize::from(*self.directory.get(code as usize >> 8)?)][code as usize & 0xFF]
    }

    pub fn encode(&self, text: Text<'_>, at: usize, out: &mut Vec<u8>) -> Encoded {
        let before = out.len();
        with_units!(text, |units| out.extend(units[at..].iter().map_while(|unit| self.get(unit.code()))));
        let end = at + out.len() - before;
        match text.slice(end..).chars().take_while(|&code| self.get(code).is_none()).count() {
            0 => Ok(()),
            run => fault(end..end + run, UNMAPPED),
        }
    }
}
