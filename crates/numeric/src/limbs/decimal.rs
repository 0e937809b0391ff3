//! Decimal digits to and from magnitudes so short that the schoolbook method, on the stack, is the fastest.

use super::{Divisor, Limbs, trim};
use crate::BigUint;

const MAX_LIMBS: usize = 16;
const GROUP_DIGITS: usize = 19;
const EIGHT: u64 = 100_000_000;
const GROUP: u64 = 10u64.pow(GROUP_DIGITS as u32);

/// Room for the digits of a short magnitude.
pub struct DigitBuffer([u8; (MAX_LIMBS + 2) * GROUP_DIGITS]);

impl Default for DigitBuffer {
    #[inline]
    fn default() -> Self {
        Self([b'0'; _])
    }
}

impl DigitBuffer {
    /// `None` if the magnitude is long.
    pub fn format(&mut self, Limbs { negative, magnitude }: Limbs<'_>) -> Option<&str> {
        let mut limbs = [0; MAX_LIMBS];
        let mut rest = limbs.get_mut(..magnitude.len())?;
        rest.copy_from_slice(magnitude);
        let (mut end, mut start) = (self.0.len(), self.0.len() - 1);
        while !rest.is_empty() {
            let mut remainder = 0;
            for limb in rest.iter_mut().rev() {
                (*limb, remainder) =
                    const { Divisor::new(GROUP) }.div_rem(u128::from(remainder) << 64 | u128::from(*limb));
            }
            // The zeros in front of a group are written over by the next.
            let eights = [remainder / (EIGHT * EIGHT), remainder / EIGHT % EIGHT, remainder % EIGHT];
            self.0[end - 24..end]
                .as_chunks_mut()
                .0
                .iter_mut()
                .zip(eights)
                .for_each(|(to, from)| *to = format_eight(from));
            start = end - 1 - remainder.checked_ilog10().unwrap_or(0) as usize;
            end -= GROUP_DIGITS;
            let len = trim(rest).len();
            rest = &mut rest[..len];
        }
        self.0[start - 1] = b'-';
        str::from_utf8(&self.0[start - usize::from(negative)..]).ok()
    }
}

/// The value of some ASCII digits.
pub fn parse_digits(digits: &[u8]) -> BigUint {
    if digits.len() > MAX_LIMBS * GROUP_DIGITS {
        return String::from_utf8_lossy(digits).parse().expect("these are digits");
    }
    let (mut limbs, mut len) = ([0u64; MAX_LIMBS], 0);
    for group in digits.rchunks(GROUP_DIGITS).rev() {
        let mut carry = parse_group(group);
        limbs[..len].iter_mut().for_each(|limb| (*limb, carry) = limb.carrying_mul(GROUP, carry));
        (limbs[len], len) = (carry, len + 1);
    }
    BigUint::from_words(trim(&limbs[..len]))
}

/// The value of as many ASCII digits as fit a word.
#[inline]
pub fn parse_group(digits: &[u8]) -> u64 {
    let (head, eights) = digits.as_rchunks();
    let head = head.iter().fold(0, |value, digit| value * 10 + u64::from(digit - b'0'));
    eights.iter().fold(head, |value, eight| value * EIGHT + parse_eight(*eight))
}

/// Splits a number below `10**8` into fours, those into pairs, and those into digits, side by side in one word.
#[inline]
pub fn format_eight(value: u64) -> [u8; 8] {
    let fours = (value / 10_000) | (value % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007F_0000_007F;
    let pairs = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
    (tens | (pairs - tens * 10) << 8 | 0x3030_3030_3030_3030).to_le_bytes()
}

/// Joins neighbouring digits into pairs, those into fours, and those into one number.
#[inline]
fn parse_eight(digits: [u8; 8]) -> u64 {
    let ones = u64::from_le_bytes(digits) & 0x0F0F_0F0F_0F0F_0F0F;
    let pairs = (ones * 10 + (ones >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    (fours * 10_000 + (fours >> 32)) & 0xFFFF_FFFF
}
