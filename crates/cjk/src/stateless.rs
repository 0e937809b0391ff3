//! The codecs in which a character's bytes do not depend on those before it.

use crate::table::{Entry, THIRD_PLANE, Table};
use crate::{Step, Stop, combined_key, push_entry};
use taipan_text::{Text, TextBuf};

/// How a codec writes characters that are not in its table.
#[derive(Clone, Copy)]
pub enum Extension {
    None,
    /// GB 18030 numbers all the rest of Unicode.
    FourBytes,
    /// EUC-KR spells any Hangul syllable as a filler and three letters.
    SpelledSyllables,
}

/// The least value and the radix of each of the four bytes.
const FOUR_BYTES: [(u8, u32); 4] = [(0x81, 126), (b'0', 10), (0x81, 126), (b'0', 10)];
const FIRST_SUPPLEMENTARY_INDEX: u32 = 189_000;

const FIRST_SYLLABLE: u32 = 0xAC00;
const LETTER_ROW: u8 = 0xA4;
const FILLER: u8 = 0xD4;
/// The trail bytes of the letters that can begin a syllable, be its vowel and end it, in Unicode's order.
const LETTERS: [&[u8]; 3] = [
    b"\xA1\xA2\xA4\xA7\xA8\xA9\xB1\xB2\xB3\xB5\xB6\xB7\xB8\xB9\xBA\xBB\xBC\xBD\xBE",
    b"\xBF\xC0\xC1\xC2\xC3\xC4\xC5\xC6\xC7\xC8\xC9\xCA\xCB\xCC\xCD\xCE\xCF\xD0\xD1\xD2\xD3",
    b"\xD4\xA1\xA2\xA3\xA4\xA5\xA6\xA7\xA9\xAA\xAB\xAC\xAD\xAE\xAF\xB0\xB1\xB2\xB4\xB5\xB6\xB7\xB8\xBA\xBB\xBC\xBD\xBE",
];

impl Extension {
    fn encode(self, table: &Table, code: u32, out: &mut Vec<u8>) -> Option<()> {
        match self {
            Self::None => return None,
            Self::FourBytes => {
                let mut index = match code.checked_sub(0x1_0000) {
                    Some(offset) => FIRST_SUPPLEMENTARY_INDEX + offset,
                    None => {
                        let [first, _, index] =
                            table.numbered.get(table.numbered.partition_point(|it| it[1] < code))?;
                        index + code.checked_sub(*first)?
                    }
                };
                let mut bytes = [0; 4];
                for (byte, (least, radix)) in bytes.iter_mut().zip(FOUR_BYTES).rev() {
                    (*byte, index) = (least + (index % radix) as u8, index / radix);
                }
                out.extend(bytes);
            }
            Self::SpelledSyllables => {
                let index = code.checked_sub(FIRST_SYLLABLE)? as usize;
                let [initials, vowels, finals] = LETTERS;
                let (opening, ending) = (index / finals.len(), index % finals.len());
                let trails =
                    [FILLER, *initials.get(opening / vowels.len())?, vowels[opening % vowels.len()], finals[ending]];
                out.extend(trails.into_iter().flat_map(|trail| [LETTER_ROW, trail]));
            }
        }
        Some(())
    }

    /// For input whose first two bytes are not in the table, where `length` of them would be at fault.
    fn decode(self, table: &Table, input: &[u8], length: usize, out: &mut TextBuf) -> Step {
        let (code, used) = match (self, input) {
            (Self::FourBytes, [_, b'0'..=b'9', ..]) => {
                (decode_four_bytes(table, input.first_chunk().ok_or(Stop::Short)?), 4)
            }
            (Self::SpelledSyllables, [LETTER_ROW, FILLER, ..]) => {
                (decode_syllable(input.first_chunk().ok_or(Stop::Short)?), 8)
            }
            _ => (None, 0),
        };
        out.push(code.ok_or(Stop::Illegal(length))?);
        Ok(used)
    }
}

fn decode_four_bytes(table: &Table, bytes: &[u8; 4]) -> Option<u32> {
    let index = bytes.iter().zip(FOUR_BYTES).try_fold(0, |index, (byte, (least, radix))| {
        Some(index * radix + byte.checked_sub(least).map(u32::from).filter(|digit| *digit < radix)?)
    })?;
    if let Some(offset) = index.checked_sub(FIRST_SUPPLEMENTARY_INDEX) {
        return Some(0x1_0000 + offset).filter(|code| *code <= char::MAX.into());
    }
    let [first, last, start] = table.numbered[table.numbered.partition_point(|it| it[2] <= index) - 1];
    Some(first + index - start).filter(|code| *code <= last)
}

fn decode_syllable(bytes: &[u8; 8]) -> Option<u32> {
    let index = bytes.as_chunks().0[1..].iter().zip(LETTERS).try_fold(0, |index, ([lead, trail], letters)| {
        Some(index * letters.len() + letters.iter().position(|it| it == trail && *lead == LETTER_ROW)?)
    })?;
    Some(FIRST_SYLLABLE + index as u32)
}

#[inline(always)]
pub fn encode(
    table: &Table,
    extension: Extension,
    text: Text<'_>,
    at: usize,
    is_final: bool,
    out: &mut Vec<u8>,
) -> Step {
    let code = text.at(at);
    let (key, used) = match (combined_key(table, text, at, is_final)?, table.key(code)) {
        (Some(key), _) => (key, 2),
        (None, Some(key)) => (key, 1),
        (None, None) => return extension.encode(table, code, out).map(|()| 1).ok_or(Stop::Illegal(1)),
    };
    let [_, _, lead, trail] = key.to_be_bytes();
    match key {
        ..0x100 => out.push(trail),
        0x100..THIRD_PLANE => out.extend([lead, trail]),
        THIRD_PLANE.. => out.extend([0x8F, lead, trail]),
    }
    Ok(used)
}

#[inline(always)]
pub fn decode(table: &Table, extension: Extension, input: &[u8], out: &mut TextBuf) -> Step {
    let two = |lead, trail| u32::from(u16::from_be_bytes([lead, trail]));
    let (entry, used) = match (table.entry(input[0].into()), input) {
        (Entry::Lead(2), &[lead, trail, ..]) => (table.entry(two(lead, trail)), 2),
        (Entry::Lead(3), &[_, lead, trail, ..]) => (table.entry(THIRD_PLANE + two(lead, trail)), 3),
        (Entry::Lead(_), _) => return Err(Stop::Short),
        (entry, _) => (entry, 1),
    };
    match entry {
        Entry::Illegal(length) => extension.decode(table, input, length, out),
        _ => push_entry(entry, out).map(|()| used),
    }
}
