//! The ISO 2022 codecs, in which escape sequences choose among seven-bit character sets.
//!
//! The state holds the marks of the sets in the registers G0 to G3, then flags. A set's mark is the last byte of its
//! escape sequence, plus `WIDE` if its characters take two bytes.

use crate::table::*;
use crate::{Decoded, State, Step, Stop, combined_key, push_entry, run};
use taipan_text::{Text, TextBuf};

const ESCAPE: u8 = 0x1B;
const SHIFT_OUT: u8 = 0x0E;
const SHIFT_IN: u8 = 0x0F;

const WIDE: u8 = 0x80;
const ASCII: u8 = b'B';

const FLAGS: usize = 4;
/// G1 is in use.
const SHIFTED: u8 = 1;
/// An escape sequence that is not ISO 2022's is being passed through.
const PASSING: u8 = 2;

pub const ENCODER_STATE: State = [ASCII, ASCII, 0, 0, 0, 0, 0, 0];
pub const DECODER_STATE: State = [ASCII, ASCII, ASCII, 0, 0, 0, 0, 0];

#[derive(Clone, Copy)]
enum Repertoire {
    /// The keys of an EUC table, from this offset.
    Plane(&'static Source, u32),
    /// ASCII with a yen sign and an overline.
    Roman,
    Katakana,
    /// Only a single shift to G2 reaches these.
    Upper,
}

#[derive(Clone, Copy)]
struct Charset(u8, Repertoire);

const fn wide(mark: u8, source: &'static Source, offset: u32) -> Charset {
    Charset(mark | WIDE, Repertoire::Plane(source, offset))
}

const JIS_0208: Charset = wide(b'B', &EUC_JP, 0);
const JIS_0208_1978: Charset = wide(b'@', &EUC_JP, 0);
const JIS_0212: Charset = wide(b'D', &EUC_JP, THIRD_PLANE);
const KS_1001: Charset = wide(b'C', &CP949, 0);
const GB_2312: Charset = wide(b'A', &GB2312, 0);
const ROMAN: Charset = Charset(b'J', Repertoire::Roman);
const KATAKANA: Charset = Charset(b'I', Repertoire::Katakana);
const LATIN_1: Charset = Charset(b'A', Repertoire::Upper);
const LATIN_GREEK: Charset = Charset(b'F', Repertoire::Upper);

const ROMAN_SIGNS: [(u8, u32); 2] = [(b'\\', 0xA5), (b'~', 0x203E)];
const KATAKANA_OFFSET: u32 = 0xFF40;

pub struct Variant {
    /// In the order in which the encoder tries them.
    charsets: &'static [Charset],
    /// Whether the sets go in G1 and are reached by shifting, which is the Korean way.
    shifts: bool,
    /// The set in which one code can stand for two characters.
    pairs: Option<Charset>,
}

const fn japanese(charsets: &'static [Charset]) -> Variant {
    Variant { charsets, shifts: false, pairs: None }
}

const fn with_pairs(charsets: &'static [Charset]) -> Variant {
    Variant { pairs: Some(charsets[1]), ..japanese(charsets) }
}

pub static KR: Variant = Variant { charsets: &[KS_1001], shifts: true, pairs: None };
pub static JP: Variant = japanese(&[JIS_0208, ROMAN, JIS_0208_1978]);
pub static JP_1: Variant = japanese(&[JIS_0208, JIS_0212, ROMAN, JIS_0208_1978]);
pub static JP_2: Variant =
    japanese(&[JIS_0208, JIS_0212, KS_1001, GB_2312, ROMAN, JIS_0208_1978, LATIN_1, LATIN_GREEK]);
pub static JP_EXT: Variant = japanese(&[JIS_0208, JIS_0212, ROMAN, KATAKANA, JIS_0208_1978]);
pub static JP_3: Variant = with_pairs(&[JIS_0208, wide(b'O', &PLANES_2000, 0), wide(b'P', &PLANES_2000, THIRD_PLANE)]);
pub static JP_2004: Variant =
    with_pairs(&[JIS_0208, wide(b'Q', &PLANES_2004, 0), wide(b'P', &PLANES_2004, THIRD_PLANE)]);

/// The seven-bit bytes of an EUC key in the plane at `offset`.
#[inline]
fn in_plane(key: u32, offset: u32) -> Option<u16> {
    let cell = u16::try_from(key.checked_sub(offset)?).ok()?;
    cell.to_be_bytes().iter().all(|byte| *byte > 0xA0).then_some(cell & 0x7F7F)
}

impl Repertoire {
    #[inline]
    fn encode(self, code: u32) -> Option<u16> {
        match self {
            Self::Plane(source, offset) => in_plane(source.table().key(code)?, offset),
            Self::Roman => ROMAN_SIGNS.iter().find(|sign| sign.1 == code).map(|sign| sign.0.into()),
            Self::Katakana => matches!(code, 0xFF61..=0xFF9F).then(|| (code - KATAKANA_OFFSET) as u16),
            Self::Upper => None,
        }
    }

    #[inline]
    fn decode(self, input: &[u8], out: &mut TextBuf) -> Step {
        let byte = input[0];
        out.push(match self {
            Self::Plane(source, offset) => {
                let cell = u16::from_be_bytes(*input.first_chunk().ok_or(Stop::Short)?);
                let key = offset + u32::from(cell ^ 0x8080);
                let pushed = in_plane(key, offset).and_then(|_| push_entry(source.table().entry(key), out).ok());
                return pushed.map(|()| 2).ok_or(Stop::Illegal(2));
            }
            Self::Roman => ROMAN_SIGNS.iter().find(|sign| sign.0 == byte).map_or(byte.into(), |sign| sign.1),
            Self::Katakana if matches!(byte, 0x21..=0x5F) => KATAKANA_OFFSET + u32::from(byte),
            Self::Katakana | Self::Upper => return Err(Stop::Illegal(1)),
        });
        Ok(1)
    }
}

#[inline(always)]
fn shift(state: &mut State, shifted: bool, out: &mut Vec<u8>) {
    if (state[FLAGS] & SHIFTED != 0) != shifted {
        state[FLAGS] ^= SHIFTED;
        out.push(if shifted { SHIFT_OUT } else { SHIFT_IN });
    }
}

#[inline(always)]
fn designate(state: &mut State, register: usize, mark: u8, out: &mut Vec<u8>) {
    if std::mem::replace(&mut state[register], mark) == mark {
        return;
    }
    let (place, last) = (b"()"[register], mark & !WIDE);
    match mark {
        _ if mark == JIS_0208.0 => out.extend_from_slice(&[ESCAPE, b'$', last]),
        WIDE.. => out.extend_from_slice(&[ESCAPE, b'$', place, last]),
        _ => out.extend_from_slice(&[ESCAPE, place, last]),
    }
}

pub fn reset_encoder(state: &mut State, out: &mut Vec<u8>) {
    shift(state, false, out);
    designate(state, 0, ASCII, out);
}

pub fn reset_decoder(state: &mut State) {
    state[0] = ASCII;
    state[FLAGS] &= !SHIFTED;
}

fn ends_escape(byte: u8) -> bool {
    matches!(byte, b'@'..=b'Z')
}

impl Variant {
    #[inline]
    fn charset(&self, mark: u8) -> Option<Repertoire> {
        self.charsets.iter().find(|charset| charset.0 == mark).map(|charset| charset.1)
    }

    #[inline(never)]
    pub fn encode(&self, state: &mut State, text: Text<'_>, at: usize, is_final: bool, out: &mut Vec<u8>) -> Decoded {
        // In variables of their own, these can stay in registers while bytes are stored.
        let (mut own_state, mut bytes) = (*state, std::mem::take(out));
        let reached =
            run(at, text.len(), is_final, |at| self.encode_one(&mut own_state, text, at, is_final, &mut bytes));
        (*state, *out) = (own_state, bytes);
        reached
    }

    #[inline(always)]
    fn encode_one(&self, state: &mut State, text: Text<'_>, at: usize, is_final: bool, out: &mut Vec<u8>) -> Step {
        let code = text.at(at);
        if code < 0x80 {
            designate(state, 0, ASCII, out);
            shift(state, false, out);
            out.push(code as u8);
            return Ok(1);
        }
        let combined = match self.pairs {
            Some(Charset(mark, Repertoire::Plane(source, _))) => {
                combined_key(source.table(), text, at, is_final)?.map(|key| (mark, key as u16 & 0x7F7F, 2))
            }
            _ => None,
        };
        let alone =
            || self.charsets.iter().find_map(|Charset(mark, repertoire)| Some((*mark, repertoire.encode(code)?, 1)));
        let (mark, cell, used) = combined.or_else(alone).ok_or(Stop::Illegal(1))?;
        match self.shifts {
            true => designate(state, 1, mark, out),
            false => designate(state, 0, mark, out),
        }
        shift(state, self.shifts, out);
        if mark & WIDE != 0 {
            out.extend_from_slice(&cell.to_be_bytes())
        } else {
            out.push(cell as u8)
        }
        Ok(used)
    }

    fn has_g2(&self) -> bool {
        self.charset(LATIN_1.0).is_some()
    }

    /// Obeys an escape sequence that puts a set in a register.
    fn read_designation(&self, state: &mut State, input: &[u8]) -> Step {
        const LONGEST: usize = 16;
        let mut last = 1;
        while !ends_escape(*input.get(last).ok_or(Stop::Short)?) {
            // The 1990 revision of JIS X 0208 is announced by a prefix, with the usual sequence straight after it.
            last += if !self.shifts && input[last..].starts_with(b"&@") { 3 } else { 1 };
            if last >= LONGEST {
                return Err(Stop::Illegal(1));
            }
        }
        let (register, mark) = match input[1..=last] {
            [b'$', mark] | [b'$', b'(', mark] => (0, mark | WIDE),
            [b'$', b')', mark] => (1, mark | WIDE),
            [b'(', mark] => (0, mark),
            [b')', mark] => (1, mark),
            [b'.', mark] if self.has_g2() => (2, mark),
            [_, _, ESCAPE, b'$', b'B'] if !self.shifts => (0, JIS_0208.0),
            _ => return Err(Stop::Illegal(last + 1)),
        };
        if mark != ASCII && self.charset(mark).is_none() {
            return Err(Stop::Illegal(last + 1));
        }
        state[register] = mark;
        Ok(last + 1)
    }

    fn read_escape(&self, state: &mut State, input: &[u8], out: &mut TextBuf) -> Step {
        match *input.get(1).ok_or(Stop::Short)? {
            b'(' | b')' | b'$' | b'.' | b'&' => self.read_designation(state, input),
            b'N' if self.has_g2() => {
                let byte = u32::from(*input.get(2).ok_or(Stop::Short)?);
                let entry = match state[2] {
                    mark if mark == LATIN_GREEK.0 => GREEK.table().entry(byte),
                    mark if mark == LATIN_1.0 && byte < 0x80 => Entry::Character(byte + 0x80),
                    ASCII if byte < 0x80 => Entry::Character(byte),
                    _ => Entry::Illegal(3),
                };
                push_entry(entry, out).map(|()| 3).map_err(|_| Stop::Illegal(3))
            }
            _ => {
                out.push(ESCAPE.into());
                state[FLAGS] |= PASSING;
                Ok(1)
            }
        }
    }

    #[inline]
    pub fn decode(&self, state: &mut State, input: &[u8], out: &mut TextBuf) -> Step {
        let (byte, mark) = (input[0], state[usize::from(state[FLAGS] & SHIFTED)]);
        match byte {
            _ if state[FLAGS] & PASSING != 0 => state[FLAGS] ^= if ends_escape(byte) { PASSING } else { 0 },
            ESCAPE => return self.read_escape(state, input, out),
            SHIFT_IN | SHIFT_OUT if self.shifts => {
                state[FLAGS] = state[FLAGS] & !SHIFTED | if byte == SHIFT_OUT { SHIFTED } else { 0 };
                return Ok(1);
            }
            b'\n' => state[FLAGS] &= !SHIFTED,
            0x80.. => return Err(Stop::Illegal(1)),
            0x20.. if mark != ASCII => return self.charset(mark).ok_or(Stop::Illegal(1))?.decode(input, out),
            _ => {}
        }
        out.push(byte.into());
        Ok(1)
    }
}
