//! Documents repeat their keys, within and between themselves. Keys are interned, so that they share memory and a
//! program's literals find them by identity, and the recent ones are remembered, which saves hashing them in earnest.

use taipan_core::prelude::*;

const SLOT_BITS: u32 = 10;
/// Bounds the memory that the cache keeps alive.
const LONGEST_CACHED: usize = 64;

static RECENT: Global<[Field<Option<Ref<Str>>>; 1 << SLOT_BITS]> =
    Global::new([const { Field::empty() }; 1 << SLOT_BITS]);

/// Reads only the two ends of the text: a collision costs no more than a miss.
#[inline(always)]
fn slot_of(bytes: &[u8]) -> usize {
    const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;
    let ends = if let Some((first, last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        u64::from_le_bytes(*first).wrapping_mul(MIXER).rotate_left(32) ^ u64::from_le_bytes(*last)
    } else if let Some((first, last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_le_bytes(*last))
    } else {
        bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte))
    };
    (ends.wrapping_add(bytes.len() as u64).wrapping_mul(MIXER) >> (u64::BITS - SLOT_BITS)) as usize
}

#[inline(always)]
pub fn key(text: Text) -> Ref<Str> {
    let slot = &RECENT[slot_of(text.raw_bytes())];
    slot.get().filter(|recent| recent.as_text() == text).unwrap_or_else(|| remember(slot, text))
}

#[inline(never)]
fn remember(slot: &Field<Option<Ref<Str>>>, text: Text) -> Ref<Str> {
    let key = Str::from_text(text).intern();
    if key.len() <= LONGEST_CACHED {
        slot.set(Some(key.clone()));
    }
    key
}
