//! UTF-16 and UTF-32.

use super::{Decoded, Encoded, fault, incomplete, join_surrogates, split_into_surrogates};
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

    #[inline]
    fn read<const N: usize>(self, bytes: &[u8; N]) -> u32 {
        let shift_in = |value: u32, &byte: &u8| value << 8 | u32::from(byte);
        if self == Self::Big { bytes.iter().fold(0, shift_in) } else { bytes.iter().rfold(0, shift_in) }
    }

    #[inline]
    fn bytes<const N: usize>(self, unit: u32) -> [u8; N] {
        std::array::from_fn(|at| (unit >> (8 * if self == Self::Big { N - 1 - at } else { at })) as u8)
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
        Some(if self == Self::Sixteen { order.read::<2>(input.first_chunk()?) } else { order.read::<4>(input.first_chunk()?) })
    }

    #[inline]
    pub(super) fn write_unit(self, order: ByteOrder, unit: u32, out: &mut Vec<u8>) {
        if self == Self::Sixteen { out.extend(order.bytes::<2>(unit)) } else { out.extend(order.bytes::<4>(unit)) }
    }

    /// The order declared by a byte order mark at the start of `input`.
    pub fn read_mark(self, input: &[u8]) -> Option<ByteOrder> {
        [ByteOrder::Little, ByteOrder::Big].into_iter().find(|&order| self.read_unit(order, input) == Some(BYTE_ORDER_MARK))
    }

    pub fn write_mark(self, out: &mut Vec<u8>) {
        self.write_unit(ByteOrder::NATIVE, BYTE_ORDER_MARK, out);
    }

    pub fn encode(self, order: ByteOrder, text: Text<'_>, at: usize, out: &mut Vec<u8>) -> Encoded {
        out.reserve((text.len() - at) * self.unit_size());
        match with_units!(text.slice(at..), |units| self.encode_until_surrogate(order, units, out)) {
            Some(encoded) => fault(at + encoded..at + encoded + 1, "surrogates not allowed"),
            None => Ok(()),
        }
    }

    fn encode_until_surrogate<U: Unit>(self, order: ByteOrder, units: &[U], out: &mut Vec<u8>) -> Option<usize> {
        let largest_unit = if self == Self::Sixteen { 0xFFFF } else { MAX_CODE_POINT };
        let mut rest = units;
        loop {
            let (run, after) = rest.split_at(count_while(rest, |unit| is_single(unit.code(), largest_unit)));
            if self == Self::Sixteen {
                out.extend(run.iter().flat_map(|unit| order.bytes::<2>(unit.code())));
            } else {
                out.extend(run.iter().flat_map(|unit| order.bytes::<4>(unit.code())));
            }
            let code = after.first()?.code();
            if is_surrogate(code) {
                return Some(units.len() - after.len());
            }
            split_into_surrogates(code).into_iter().for_each(|half| self.write_unit(order, half.into(), out));
            rest = &after[1..];
        }
    }

    pub fn decode(self, order: ByteOrder, input: &[u8], mut at: usize, is_final: bool, out: &mut TextBuf) -> Decoded {
        loop {
            at += match self {
                Self::Sixteen => decode_run::<2, u16>(order, &input[at..], out),
                Self::ThirtyTwo => decode_run::<4, u32>(order, &input[at..], out),
            };
            let Some(unit) = self.read_unit(order, &input[at..]) else {
                return if at == input.len() { Ok(at) } else { incomplete(at, input.len(), is_final, "truncated data") };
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

/// Whether a character is encoded as one unit of the same value.
#[inline]
fn is_single(code: u32, largest_unit: u32) -> bool {
    !is_surrogate(code) & (code <= largest_unit)
}

/// Decodes the leading units that stand for themselves, and returns how many bytes they took.
fn decode_run<const N: usize, U: Unit>(order: ByteOrder, input: &[u8], out: &mut TextBuf) -> usize {
    let units = input.as_chunks::<N>().0;
    let run = &units[..count_while(units, |unit| is_single(order.read(unit), U::MAX))];
    let mut native = [U::default(); 128];
    for block in run.chunks(native.len()) {
        native.iter_mut().zip(block).for_each(|(to, from)| *to = U::from_code(order.read(from)));
        out.push_text(U::text(&native[..block.len()]));
    }
    run.len() * N
}

/// The length of the longest prefix that passes `test`, checking a block at a time so that it vectorises.
#[inline]
pub(super) fn count_while<T>(items: &[T], test: impl Fn(&T) -> bool) -> usize {
    const BLOCK: usize = 16;
    let passes = |block: &&[T; BLOCK]| block.iter().fold(true, |all, item| all & test(item));
    let whole = BLOCK * items.as_chunks().0.iter().take_while(passes).count();
    whole + items[whole..].iter().take_while(|item| test(item)).count()
}
