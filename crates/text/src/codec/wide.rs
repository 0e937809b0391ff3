//! UTF-16 and UTF-32.

use super::{Decoded, Encoded, fault, incomplete, join_surrogates, split_into_surrogates};
use crate::search::count_while;
use crate::unicode::is_surrogate;
use crate::{MAX_CODE_POINT, Text, TextBuf, Unit, with_units};

const BYTE_ORDER_MARK: u32 = 0xFEFF;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub const NATIVE: Self = if cfg!(target_endian = "little") { Self::Little } else { Self::Big };

    /// Converts units between this order and the native one.
    #[inline]
    fn convert<W: Unit>(self, units: &mut [W]) {
        if self != Self::NATIVE {
            for unit in units {
                *unit = W::from_code(unit.code().swap_bytes() >> (32 - 8 * size_of::<W>()));
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Utf {
    Sixteen,
    ThirtyTwo,
}

impl Utf {
    pub const fn unit_size(self) -> usize {
        match self {
            Self::Sixteen => 2,
            Self::ThirtyTwo => 4,
        }
    }

    /// The name that errors report. Without an order, it is the codec that writes a byte order mark.
    pub const fn name(self, order: Option<ByteOrder>) -> &'static str {
        match (self, order) {
            (Self::Sixteen, None) => "utf-16",
            (Self::Sixteen, Some(ByteOrder::Little)) => "utf-16-le",
            (Self::Sixteen, Some(ByteOrder::Big)) => "utf-16-be",
            (Self::ThirtyTwo, None) => "utf-32",
            (Self::ThirtyTwo, Some(ByteOrder::Little)) => "utf-32-le",
            (Self::ThirtyTwo, Some(ByteOrder::Big)) => "utf-32-be",
        }
    }

    pub(super) fn read_unit(self, order: ByteOrder, input: &[u8]) -> Option<u32> {
        let (bytes, shift_in) =
            (input.get(..self.unit_size())?.iter(), |value: u32, &byte: &u8| value << 8 | u32::from(byte));
        Some(if order == ByteOrder::Big { bytes.fold(0, shift_in) } else { bytes.rev().fold(0, shift_in) })
    }

    #[inline]
    pub(super) fn write_unit(self, order: ByteOrder, unit: u32, out: &mut Vec<u8>) {
        match order {
            ByteOrder::Little => out.extend_from_slice(&unit.to_le_bytes()[..self.unit_size()]),
            ByteOrder::Big => out.extend_from_slice(&unit.to_be_bytes()[4 - self.unit_size()..]),
        }
    }

    /// The order declared by a byte order mark at the start of `input`.
    pub fn read_mark(self, input: &[u8]) -> Option<ByteOrder> {
        [ByteOrder::Little, ByteOrder::Big]
            .into_iter()
            .find(|&order| self.read_unit(order, input) == Some(BYTE_ORDER_MARK))
    }

    pub fn write_mark(self, out: &mut Vec<u8>) {
        self.write_unit(ByteOrder::NATIVE, BYTE_ORDER_MARK, out);
    }

    /// `input` as text, if it is aligned, in native order, and has one unit for each character.
    pub fn view(self, input: &[u8]) -> Option<Text<'_>> {
        fn singles<W: Unit>(input: &[u8]) -> Option<Text<'_>> {
            let units: &[W] = bytemuck::try_cast_slice(input).ok()?;
            (count_singles(units, W::MAX) == units.len()).then(|| W::text(units))
        }
        if self == Self::Sixteen { singles::<u16>(input) } else { singles::<u32>(input) }
    }

    /// How many units encode the text. `None` if it has a surrogate.
    pub fn measure(self, text: Text<'_>) -> Option<usize> {
        match (self, text) {
            (Self::Sixteen, Text::Ucs4(codes)) => {
                let step =
                    |(pairs, faulty), &code: &u32| (pairs + usize::from(code > 0xFFFF), faulty | is_surrogate(code));
                let (pairs, faulty) = codes.iter().fold((0, false), step);
                (!faulty).then_some(codes.len() + pairs)
            }
            _ => with_units!(text, |units| count_singles(units, MAX_CODE_POINT) == units.len()).then_some(text.len()),
        }
    }

    /// Encodes in native order into as many units as `measure` gave, and one more if `is_marked`. `out` is aligned.
    pub fn write(self, text: Text<'_>, is_marked: bool, out: &mut [u8]) {
        fn after_mark<W: Unit>(is_marked: bool, out: &mut [u8]) -> &mut [W] {
            let (mark, rest) = bytemuck::cast_slice_mut(out).split_at_mut(is_marked.into());
            mark.fill(W::from_code(BYTE_ORDER_MARK));
            rest
        }
        match (self, text) {
            (Self::Sixteen, Text::Ucs4(codes)) => _ = write_with_pairs(codes, after_mark(is_marked, out)),
            (Self::Sixteen, _) => text.copy_to::<u16>(after_mark(is_marked, out)),
            (Self::ThirtyTwo, _) => text.copy_to::<u32>(after_mark(is_marked, out)),
        }
    }

    fn largest_unit(self) -> u32 {
        if self == Self::Sixteen { 0xFFFF } else { MAX_CODE_POINT }
    }

    pub fn encode(self, order: ByteOrder, text: Text<'_>, at: usize, out: &mut Vec<u8>) -> Encoded {
        out.reserve((text.len() - at) * self.unit_size());
        match with_units!(text.slice(at..), |units| self.encode_until_surrogate(order, units, out)) {
            Some(encoded) => fault(at + encoded..at + encoded + 1, "surrogates not allowed"),
            None => Ok(()),
        }
    }

    fn encode_until_surrogate<U: Unit>(self, order: ByteOrder, units: &[U], out: &mut Vec<u8>) -> Option<usize> {
        let mut rest = units;
        loop {
            let (run, after) = rest.split_at(count_singles(rest, self.largest_unit()));
            match self {
                Self::Sixteen => encode_run::<u16>(order, U::text(run), out),
                Self::ThirtyTwo => encode_run::<u32>(order, U::text(run), out),
            }
            if is_surrogate(after.first()?.code()) {
                return Some(units.len() - after.len());
            }
            rest = &after[encode_with_pairs(order, after, out)..];
            rest.first()?;
        }
    }

    pub fn decode(self, order: ByteOrder, input: &[u8], mut at: usize, is_final: bool, out: &mut TextBuf) -> Decoded {
        _ = out.try_reserve((input.len() - at) / self.unit_size());
        loop {
            at += match self {
                Self::Sixteen => decode_run::<u16>(order, &input[at..], out),
                Self::ThirtyTwo => decode_run::<u32>(order, &input[at..], out),
            };
            let Some(unit) = self.read_unit(order, &input[at..]) else {
                return if at == input.len() {
                    Ok(at)
                } else {
                    incomplete(at, input.len(), is_final, "truncated data")
                };
            };
            let range = at..at + self.unit_size();
            match (self, unit, self.read_unit(order, &input[range.end..])) {
                (Self::ThirtyTwo, ..=MAX_CODE_POINT, _) => {
                    return fault(range, "code point in surrogate code point range(0xd800, 0xe000)");
                }
                (Self::ThirtyTwo, ..) => return fault(range, "code point not in range(0x110000)"),
                (_, 0xDC00.., _) => return fault(range, "illegal encoding"),
                (_, _, None) => return incomplete(at, input.len(), is_final, "unexpected end of data"),
                (_, high, Some(low @ 0xDC00..0xE000)) => out.push(join_surrogates(high, low)),
                _ => return fault(range, "illegal UTF-16 surrogate"),
            }
            at += 4;
        }
    }
}

/// How many of the leading characters are each encoded as one unit of the same value.
fn count_singles<U: Unit>(units: &[U], largest_unit: u32) -> usize {
    // The union of a block's bits is the cheapest proof, and it serves for most scripts.
    let is_low = |block: &&[U]| block.iter().fold(U::default(), |bits, &unit| bits | unit).code() < 0x8000;
    let low: usize = units.chunks(BLOCK).take_while(is_low).map(<[U]>::len).sum();
    low + count_while(&units[low..], |unit| !is_surrogate(unit.code()) & (unit.code() <= largest_unit))
}

/// Runs pass through an aligned buffer of this many units.
const BLOCK: usize = 128;

/// Each character of `run` fits one `W`.
fn encode_run<W: Unit>(order: ByteOrder, run: Text<'_>, out: &mut Vec<u8>) {
    let mut buffer = [W::default(); BLOCK];
    for start in (0..run.len()).step_by(BLOCK) {
        let block = &mut buffer[..BLOCK.min(run.len() - start)];
        run.slice(start..start + block.len()).copy_to(block);
        order.convert(block);
        out.extend_from_slice(bytemuck::cast_slice(block));
    }
}

/// Says how many units it wrote.
fn write_with_pairs<U: Unit>(codes: &[U], out: &mut [u16]) -> usize {
    let mut len = 0;
    for code in codes.iter().map(|unit| unit.code()) {
        if code > 0xFFFF {
            out[len..len + 2].copy_from_slice(&split_into_surrogates(code));
            len += 2;
        } else {
            out[len] = code as u16;
            len += 1;
        }
    }
    len
}

/// Characters beyond the basic plane seldom come alone. This encodes a stretch as UTF-16, stopping at a surrogate, and
/// says how many characters it took.
fn encode_with_pairs<U: Unit>(order: ByteOrder, units: &[U], out: &mut Vec<u8>) -> usize {
    let (mut buffer, stretch) = ([0u16; BLOCK], &units[..units.len().min(BLOCK / 2)]);
    let taken = count_while(stretch, |unit| !is_surrogate(unit.code()));
    let len = write_with_pairs(&stretch[..taken], &mut buffer);
    order.convert(&mut buffer[..len]);
    out.extend_from_slice(bytemuck::cast_slice(&buffer[..len]));
    taken
}

/// Decodes the leading units that stand for themselves, and returns how many bytes they took.
fn decode_run<W: Unit>(order: ByteOrder, input: &[u8], out: &mut TextBuf) -> usize {
    let (mut buffer, mut used) = ([W::default(); BLOCK], 0);
    for bytes in input.chunks(size_of_val(&buffer)) {
        let block = &mut buffer[..bytes.len() / size_of::<W>()];
        let size = size_of_val(block);
        bytemuck::cast_slice_mut(block).copy_from_slice(&bytes[..size]);
        order.convert(block);
        let run = count_singles(block, W::MAX);
        out.push_text(W::text(&block[..run]));
        used += run * size_of::<W>();
        if run < BLOCK {
            break;
        }
    }
    used
}
