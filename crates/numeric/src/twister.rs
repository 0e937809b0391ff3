//! MT19937, the Mersenne Twister of Matsumoto and Nishimura, giving the sequences that `random` is known for.

pub const STATE_WORDS: usize = 624;
const MIDDLE: usize = 397;

#[derive(Clone)]
pub struct Twister {
    pub state: [u32; STATE_WORDS],
    /// The next word to give out. At `STATE_WORDS` the state is used up.
    pub index: usize,
}

impl Twister {
    /// Seeds from a key of at least one word, least significant first.
    pub fn from_key(key: &[u32]) -> Self {
        let spread = |word: u32, factor: u32| (word ^ word >> 30).wrapping_mul(factor);
        let mut state = [19_650_218; STATE_WORDS];
        for at in 1..STATE_WORDS {
            state[at] = spread(state[at - 1], 1_812_433_253).wrapping_add(at as u32);
        }
        // Both passes run round words 1 and up as a ring, the second going on from where the first stops.
        let mut ring = (1..STATE_WORDS).cycle();
        let mut previous = state[0];
        for ((offset, word), at) in key.iter().enumerate().cycle().take(key.len().max(STATE_WORDS)).zip(&mut ring) {
            previous = (state[at] ^ spread(previous, 1_664_525)).wrapping_add(*word).wrapping_add(offset as u32);
            state[at] = previous;
        }
        for at in ring.take(STATE_WORDS - 1) {
            previous = (state[at] ^ spread(previous, 1_566_083_941)).wrapping_sub(at as u32);
            state[at] = previous;
        }
        state[0] = 1 << 31;
        Self { state, index: STATE_WORDS }
    }

    /// Split where the indices wrap, so that the loops vectorise.
    #[inline(never)]
    fn refill(&mut self) {
        let state = &mut self.state;
        let mut twist = |at: usize, next: usize, far: usize| {
            let joined = state[at] & 0x8000_0000 | state[next] & 0x7fff_ffff;
            state[at] = state[far] ^ joined >> 1 ^ (joined & 1).wrapping_neg() & 0x9908_b0df;
        };
        (0..STATE_WORDS - MIDDLE).for_each(|at| twist(at, at + 1, at + MIDDLE));
        (STATE_WORDS - MIDDLE..STATE_WORDS - 1).for_each(|at| twist(at, at + 1, at + MIDDLE - STATE_WORDS));
        twist(STATE_WORDS - 1, 0, MIDDLE - 1);
        self.index = 0;
    }

    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.index >= STATE_WORDS {
            self.refill();
        }
        let mut word = self.state[self.index];
        self.index += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9d2c_5680;
        word ^= word << 15 & 0xefc6_0000;
        word ^ word >> 18
    }

    /// A multiple of `2**-53` in `[0, 1)`.
    #[inline]
    pub fn next_f64(&mut self) -> f64 {
        let (high, low) = (self.next_u32() >> 5, self.next_u32() >> 6);
        (i64::from(high) << 26 | i64::from(low)) as f64 / (1_u64 << 53) as f64
    }

    /// `count` bits, from 1 to 64. The low word is drawn first, and a partial word keeps its high bits.
    #[inline]
    pub fn next_bits(&mut self, count: u32) -> u64 {
        let low = u64::from(self.next_u32());
        if count <= 32 { low >> (32 - count) } else { low | u64::from(self.next_u32() >> (64 - count)) << 32 }
    }
}
