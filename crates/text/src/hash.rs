//! The hash of `str` and `bytes`: SipHash-1-3 of their storage, under a key fixed at start-up.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use siphasher::sip::SipHasher13;

static KEY: [AtomicU64; 2] = [AtomicU64::new(0), AtomicU64::new(0)];

/// Must be called before anything is hashed. The key is otherwise zero, as with `PYTHONHASHSEED=0`.
pub fn set_key(key: [u8; 16]) {
    for (half, bytes) in KEY.iter().zip(key.as_chunks().0) {
        half.store(u64::from_le_bytes(*bytes), Relaxed);
    }
}

pub fn key() -> [u64; 2] {
    [KEY[0].load(Relaxed), KEY[1].load(Relaxed)]
}

/// The key that `PYTHONHASHSEED=seed` stands for, so that sets iterate as they do in CPython under the same seed.
pub fn key_from_seed(seed: u32) -> [u8; 16] {
    let mut state = seed;
    std::array::from_fn(|_| {
        state = state.wrapping_mul(214_013).wrapping_add(2_531_011);
        if seed == 0 { 0 } else { (state >> 16) as u8 }
    })
}

/// Never -1, which C reserves for errors.
pub fn hash_bytes(bytes: &[u8]) -> isize {
    if bytes.is_empty() {
        return 0;
    }
    match SipHasher13::new_with_keys(KEY[0].load(Relaxed), KEY[1].load(Relaxed)).hash(bytes) as isize {
        -1 => -2,
        hash => hash,
    }
}
