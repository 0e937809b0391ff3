//! Decimal digits to and from magnitudes so short that the schoolbook method, on the stack, is the fastest.

use super::{Limbs, divide_in_place, trim};
use crate::BigUint;

const MAX_LIMBS: usize = 16;
const GROUP_DIGITS: usize = 19;
const GROUP: u64 = 10u64.pow(GROUP_DIGITS as u32);

/// Room for the digits of a short magnitude.
pub struct DigitBuffer([u8; (MAX_LIMBS + 1) * GROUP_DIGITS]);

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
            let remainder = divide_in_place(rest, GROUP);
            let mut group = itoa::Buffer::new();
            let group = group.format(remainder).as_bytes();
            start = end - group.len();
            self.0[start..end].copy_from_slice(group);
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
        let (head, eights) = group.as_rchunks();
        let head = head.iter().fold(0, |value, digit| value * 10 + u64::from(digit - b'0'));
        let mut carry = eights.iter().fold(head, |value, eight| value * 100_000_000 + parse_eight(*eight));
        limbs[..len].iter_mut().for_each(|limb| (*limb, carry) = limb.carrying_mul(GROUP, carry));
        (limbs[len], len) = (carry, len + 1);
    }
    BigUint::from_words(trim(&limbs[..len]))
}

/// Joins neighbouring digits into pairs, those into fours, and those into one number.
#[inline]
fn parse_eight(digits: [u8; 8]) -> u64 {
    let ones = u64::from_le_bytes(digits) & 0x0F0F_0F0F_0F0F_0F0F;
    let pairs = (ones * 10 + (ones >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    (fours * 10_000 + (fours >> 32)) & 0xFFFF_FFFF
}
