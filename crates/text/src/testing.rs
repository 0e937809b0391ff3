//! Seeded random text for property tests.

use crate::TextBuf;

/// A xorshift generator.
pub struct Random(u64);

impl Random {
    pub fn new() -> Self {
        Self(0x9E37_79B9_7F4A_7C15)
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 16) as usize % limit
    }

    /// Two letters of any widths, the first of them `weight` times as common as the second.
    pub fn letters(&mut self, weight: usize) -> Vec<u32> {
        const CHOICES: [u32; 6] = [0x61, 0x01, 0xE9, 0x100, 0x6100, 0x1_0001];
        let mut letters = vec![CHOICES[self.below(CHOICES.len())]; weight];
        letters.push(CHOICES[self.below(CHOICES.len())]);
        letters
    }

    pub fn text(&mut self, letters: &[u32], max_len: usize) -> TextBuf {
        (0..self.below(max_len + 1)).map(|_| letters[self.below(letters.len())]).collect()
    }
}
