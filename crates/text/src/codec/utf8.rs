//! UTF-8.

use std::hint::select_unpredictable;

use super::{Decoded, Encoded, fault, incomplete};
use crate::unicode::is_surrogate;
use crate::{Text, TextBuf, TextWriter, Unit, Width, with_units};

pub fn decode(input: &[u8], mut at: usize, is_final: bool, out: &mut TextBuf) -> Decoded {
    // Faults come in crowds, and the commonest is a stray byte of some other encoding.
    for _ in 0..if at > 0 { 16 } else { 0 } {
        let (code, size) = match input[at..] {
            [byte @ ..0x80, ..] => (byte.into(), 1),
            [lead @ 0xC2..0xE0, tail @ 0x80..0xC0, ..] => (u32::from(lead & 0x1F) << 6 | u32::from(tail & 0x3F), 2),
            [0x80..0xC2 | 0xF5..=0xFF, ..] => return fault(at..at + 1, "invalid start byte"),
            [0xC2..0xF5, 0..0x80 | 0xC0..=0xFF, ..] => return fault(at..at + 1, "invalid continuation byte"),
            [0xE1..0xED | 0xF1..0xF4, _, 0..0x80 | 0xC0..=0xFF, ..] => {
                return fault(at..at + 2, "invalid continuation byte");
            }
            _ => break,
        };
        out.push(code);
        at += size;
    }
    let error = match simdutf8::compat::from_utf8(&input[at..]) {
        Ok(valid) => {
            append_valid(valid.as_bytes(), out);
            return Ok(input.len());
        }
        Err(error) => error,
    };
    let start = at + error.valid_up_to();
    append_valid(&input[at..start], out);
    match (error.error_len(), &input[start..]) {
        (None, _) => incomplete(start, input.len(), is_final, "unexpected end of data"),
        // The `surrogatepass` handler needs all three bytes of a surrogate.
        (_, [0xED, 0xA0..=0xBF]) if !is_final => Ok(start),
        (Some(len), [0xC2..=0xF4, ..]) => fault(start..start + len, "invalid continuation byte"),
        _ => fault(start..start + 1, "invalid start byte"),
    }
}

/// Whether no byte could begin a character that the next continues, as is usual of text in a one-byte encoding.
/// Then each byte beyond ASCII is a fault of its own.
pub fn has_only_strays(input: &[u8]) -> bool {
    let is_clear = |block: &[u8], next: &[u8]| {
        block.iter().zip(next).fold(true, |all, (&a, &b)| all & !((a >= 0xC2) & (b & 0xC0 == 0x80)))
    };
    input.chunks(256).zip(input.get(1..).unwrap_or_default().chunks(256)).all(|(block, next)| is_clear(block, next))
}

/// UTF-8 that has been checked and measured, so that it can be decoded in place.
pub struct Valid<'a> {
    utf8: &'a [u8],
    pub len: usize,
    pub width: Width,
}

impl<'a> Valid<'a> {
    pub fn check(input: &'a [u8]) -> Option<Self> {
        // The vectorised check wants a whole block.
        let mut padded = [0; 64];
        let checked =
            padded.get_mut(..input.len()).map(|start| start.copy_from_slice(input)).map_or(input, |()| &padded);
        simdutf8::basic::from_utf8(checked).is_ok().then(|| Self::measure(input))
    }

    /// The largest byte tells the width.
    fn measure(utf8: &'a [u8]) -> Self {
        let (mut len, mut largest) = (0, 0);
        for block in utf8.chunks(224) {
            let step =
                |(starts, largest): (u8, u8), &byte: &u8| (starts + u8::from(byte as i8 >= -0x40), largest.max(byte));
            let starts;
            (starts, largest) = block.iter().fold((0, largest), step);
            len += usize::from(starts);
        }
        let width = match largest {
            ..0x80 => Width::Ascii,
            0x80..0xC4 => Width::Latin1,
            0xC4..0xF0 => Width::Ucs2,
            _ => Width::Ucs4,
        };
        Self { utf8, len, width }
    }

    /// Fills storage of the measured length and width.
    pub fn write(&self, out: TextWriter<'_>) {
        match out {
            TextWriter::Latin1(units) => decode_valid(self.utf8, units),
            TextWriter::Ucs2(units) => decode_valid(self.utf8, units),
            TextWriter::Ucs4(units) => decode_valid(self.utf8, units),
        }
    }

    fn to_buffer<U: Unit>(&self) -> TextBuf {
        let mut units = vec![U::default(); self.len];
        decode_valid(self.utf8, &mut units);
        units.into()
    }
}

pub(crate) fn append_valid(utf8: &[u8], out: &mut TextBuf) {
    let valid = Valid::measure(utf8);
    let decoded = match valid.width {
        Width::Ascii => return out.push_latin1(utf8),
        Width::Latin1 => valid.to_buffer::<u8>(),
        Width::Ucs2 => valid.to_buffer::<u16>(),
        Width::Ucs4 => valid.to_buffer::<u32>(),
    };
    if out.is_empty() { *out = decoded } else { out.push_text(decoded.as_text()) }
}

/// Text is converted a block at a time, so that a block of ASCII is just copied.
const BLOCK: usize = 48;
const HIGH_BITS: u64 = u64::from_ne_bytes([0x80; 8]);

/// Calls `place` with each index and the sum of the sizes before it, and gives the sum of all, which must fit a byte.
/// One multiplication adds up eight, so that no store has to wait for the one before.
#[inline(always)]
fn lay_out(sizes: &[u8; BLOCK], mut place: impl FnMut(usize, usize)) -> usize {
    let mut total = 0;
    for (group, &sizes) in sizes.as_chunks().0.iter().enumerate() {
        let sizes = u64::from_le_bytes(sizes);
        let ends = (sizes + total).wrapping_mul(u64::from_ne_bytes([1; 8]));
        (0..8).for_each(|at| place(group * 8 + at, ((ends - sizes) >> (8 * at)) as usize % 256));
        total = ends >> 56;
    }
    total as usize
}

/// Copies the ASCII that `utf8` starts with, or at least its first byte, and says how much. It may scribble on the rest.
#[inline(always)]
fn copy_ascii_run<U: Unit>(utf8: &[u8], units: &mut [U]) -> usize {
    let mut run = 0;
    for (bytes, room) in utf8.as_chunks::<8>().0.iter().zip(units.as_chunks_mut::<8>().0) {
        room.iter_mut().zip(bytes).for_each(|(unit, &byte)| *unit = U::from_code(byte.into()));
        // Given the one load, the compiler would widen by shifting this word and not with a vector.
        let word = u64::from_le_bytes(*if size_of::<U>() == 1 { bytes } else { std::hint::black_box(bytes) });
        if word & HIGH_BITS != 0 {
            return run + (word & HIGH_BITS).trailing_zeros() as usize / 8;
        }
        run += 8;
    }
    units[0] = U::from_code(utf8[0].into());
    run.max(1)
}

/// Decodes the characters that start in a block, all of the basic plane, and says how many. Every byte is taken for a
/// first one, which vectorises, and what that gives for the others is written over.
#[inline(never)]
fn decode_block<U: Unit>(bytes: &[u8; BLOCK + 2], units: &mut [U]) -> usize {
    let (mut codes, mut starts) = ([0u16; BLOCK], [0u8; BLOCK]);
    for at in 0..BLOCK {
        let lead = u16::from(bytes[at]);
        let two = (lead & 0x1F) << 6 | u16::from(bytes[at + 1] & 0x3F);
        let three = two << 6 | u16::from(bytes[at + 2] & 0x3F);
        codes[at] = select_unpredictable(lead < 0x80, lead, select_unpredictable(lead < 0xE0, two, three));
        starts[at] = u8::from(bytes[at] as i8 >= -0x40);
    }
    let mut packed = [U::default(); 64];
    let len = lay_out(&starts, |at, place| packed[place % 64] = U::from_code(codes[at].into()));
    units[..len].copy_from_slice(&packed[..len]);
    len
}

fn decode_valid<U: Unit>(utf8: &[u8], units: &mut [U]) {
    let (mut at, mut len) = (0, 0);
    let tail = |at: usize| u32::from(utf8[at] & 0x3F);
    while at < utf8.len() {
        let lead = u32::from(utf8[at]);
        // A lone space between the words of another script is not worth a run.
        if lead < 0x80 && utf8.get(at + 1).is_some_and(u8::is_ascii) {
            let run = copy_ascii_run(&utf8[at..], &mut units[len..]);
            (at, len) = (at + run, len + run);
            continue;
        }
        if U::MAX <= 0xFFFF
            && utf8.len() >= 4 * BLOCK
            && let Some(block) = utf8[at..].first_chunk::<{ BLOCK + 2 }>()
            && u64::from_ne_bytes(block.as_chunks().0[1]) & HIGH_BITS != 0
        {
            len += decode_block(block, &mut units[len..]);
            at += BLOCK + block[BLOCK..].iter().take_while(|&&byte| byte & 0xC0 == 0x80).count();
            continue;
        }
        let (code, size) = match lead {
            ..0x80 => (lead, 1),
            0x80..0xE0 => ((lead & 0x1F) << 6 | tail(at + 1), 2),
            0xE0..0xF0 => ((lead & 0x0F) << 12 | tail(at + 1) << 6 | tail(at + 2), 3),
            _ => ((lead & 0x07) << 18 | tail(at + 1) << 12 | tail(at + 2) << 6 | tail(at + 3), 4),
        };
        units[len] = U::from_code(code);
        (at, len) = (at + size, len + 1);
    }
}

/// A fault covers a whole run of surrogates.
pub fn encode(text: Text<'_>, at: usize, out: &mut Vec<u8>) -> Encoded {
    if let Text::Latin1(latin1) = text.slice(at..) {
        encode_latin1(latin1, out);
        return Ok(());
    }
    let Some(encoded) = with_units!(text.slice(at..), |units| encode_until_surrogate(units, out)) else {
        return Ok(());
    };
    let start = at + encoded;
    let run = text.slice(start..).chars().take_while(|&code| is_surrogate(code)).count();
    fault(start..start + run, "surrogates not allowed")
}

/// The size is known ahead, so the bytes go straight to their places.
fn encode_latin1(latin1: &[u8], out: &mut Vec<u8>) {
    const GROUP: usize = 16;
    const WINDOW: usize = 2 * GROUP + 1;
    static PAIRS: [[u8; 2]; 256] = {
        let (mut pairs, mut code) = ([[0; 2]; 256], 0);
        while code < pairs.len() {
            pairs[code] = if code < 0x80 { [code as u8, 0] } else { [0xC0 | code as u8 >> 6, code as u8 & 0xBF] };
            code += 1;
        }
        pairs
    };
    let count_high = |run: &[u8]| usize::from(run.iter().fold(0u8, |count, code| count + (code >> 7)));
    let (mut place, size) = (out.len(), latin1.len() + latin1.chunks(224).map(count_high).sum::<usize>());
    out.resize(place + size + WINDOW, 0);
    let out_bytes = out.as_mut_slice();
    let mut write = |group: &[u8]| {
        let (room, mut used) = (out_bytes[place..].first_chunk_mut::<WINDOW>().expect("there is room to spare"), 0);
        match group
            .as_array::<GROUP>()
            .filter(|group| u128::from_ne_bytes(**group) & u128::from_ne_bytes([0x80; _]) == 0)
        {
            Some(ascii) => {
                room[..GROUP].copy_from_slice(ascii);
                used = GROUP;
            }
            None => group.iter().for_each(|&code| {
                room[used % (2 * GROUP)..][..2].copy_from_slice(&PAIRS[usize::from(code)]);
                used += 1 + usize::from(code >> 7);
            }),
        }
        place += used;
    };
    let (groups, rest) = latin1.as_chunks::<GROUP>();
    groups.iter().for_each(|group| write(group));
    write(rest);
    out.truncate(place);
}

fn encode_until_surrogate<U: Unit>(units: &[U], out: &mut Vec<u8>) -> Option<usize> {
    out.reserve(units.len() + units.len().min(1 << 16) * 2);
    let mut buffer = BlockBuffer::default();
    for (number, block) in units.chunks(BLOCK).enumerate() {
        let (bytes, encoded) = buffer.encode(block);
        out.extend_from_slice(bytes);
        if encoded < block.len() {
            return Some(number * BLOCK + encoded);
        }
    }
    None
}

/// Room for the encoding of one block, or of a line of text. Places are taken modulo `ROOM`, so need no bounds checks.
pub struct BlockBuffer([u8; ROOM + 4]);

const ROOM: usize = 512;

impl Default for BlockBuffer {
    #[inline]
    fn default() -> Self {
        Self([0; _])
    }
}

impl BlockBuffer {
    /// The most characters that fit, however wide they are.
    pub const CAPACITY: usize = ROOM / 4;

    /// Encodes at most `CAPACITY` characters, up to the first surrogate. Returns the bytes and the characters used.
    #[inline]
    pub fn encode<U: Unit>(&mut self, block: &[U]) -> (&[u8], usize) {
        if let Some(len) = block.as_array().and_then(|block| self.encode_whole(block)) {
            return (&self.0[..len], BLOCK);
        }
        let mut len = 0;
        for (at, unit) in block.iter().enumerate() {
            if unit.code() < 0x80 {
                self.0[len % ROOM] = unit.code() as u8;
                len += 1;
            } else if is_surrogate(unit.code()) {
                return (&self.0[..len], at);
            } else {
                let (bytes, size) = encode_one(unit.code());
                self.0[len % ROOM..][..4].copy_from_slice(&bytes);
                len += usize::from(size);
            }
        }
        (&self.0[..len], block.len())
    }

    /// Declines a surrogate. The loop vectorises, in halves so that a vector holds more, and has no branch to mispredict.
    #[inline(never)]
    fn encode_whole<U: Unit>(&mut self, block: &[U; BLOCK]) -> Option<usize> {
        if block.iter().fold(U::default(), |bits, &unit| bits | unit).code() < 0x80 {
            U::text(block).copy_to(&mut self.0[..BLOCK]);
            return Some(BLOCK);
        }
        let (mut halves, mut sizes, mut surrogates) = ([[0u16; 2]; BLOCK], [0u8; BLOCK], 0u16);
        for at in 0..BLOCK {
            let (code, plane) = (block[at].code() as u16, (block[at].code() >> 16) as u16);
            let (last, middle) = (0x80 | code & 0x3F, 0x80 | code >> 6 & 0x3F);
            let two = 0xC0 | code >> 6 | last << 8;
            let three = 0xE0 | code >> 12 | middle << 8;
            let four = 0x80F0 | plane >> 2 | (plane & 3) << 12 | code >> 12 << 8;
            let basic = select_unpredictable(code < 0x80, code, select_unpredictable(code < 0x800, two, three));
            halves[at] = [
                select_unpredictable(plane == 0, basic, four).to_le(),
                select_unpredictable(plane == 0, last, middle | last << 8).to_le(),
            ];
            sizes[at] =
                select_unpredictable(plane == 0, 1 + u16::from(code >= 0x80) + u16::from(code >= 0x800), 4) as u8;
            surrogates |= u16::from((plane == 0) & (code & 0xF800 == 0xD800));
        }
        let words: &[[u8; 4]] = bytemuck::cast_slice(&halves);
        (surrogates == 0).then(|| lay_out(&sizes, |at, place| self.0[place..][..4].copy_from_slice(&words[at])))
    }
}

/// The bytes for any code point, even a surrogate, and how many of them count.
#[inline(always)]
pub(super) fn encode_one(code: u32) -> ([u8; 4], u8) {
    let tail = |shift: u32| 0x80 | code >> shift & 0x3F;
    let (bytes, size) = match code {
        ..0x80 => (code, 1),
        0x80..0x800 => (0xC0 | code >> 6 | tail(0) << 8, 2),
        0x800..0x1_0000 => (0xE0 | code >> 12 | tail(6) << 8 | tail(0) << 16, 3),
        _ => (0xF0 | code >> 18 | tail(12) << 8 | tail(6) << 16 | tail(0) << 24, 4),
    };
    (bytes.to_le_bytes(), size)
}
