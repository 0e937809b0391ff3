//! Documents repeat their keys, within and between themselves. Keys are interned, so that they share memory and a
//! program's literals find them by identity, and the recent ones are remembered, which saves hashing them in earnest.

use crate::prelude::*;

const SLOT_BITS: u32 = 10;
/// Bounds the memory that the cache keeps alive.
const LONGEST_CACHED: usize = 64;

static RECENT: Global<[Field<Option<Ref<Str>>>; 1 << SLOT_BITS]> =
    Global::new([const { Field::empty() }; 1 << SLOT_BITS]);

/// The first and last bytes of a text, which are all of them if there are no more than sixteen.
#[inline(always)]
fn ends_of(bytes: &[u8]) -> (u64, u64) {
    if let Some((first, last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        (u64::from_le_bytes(*first), u64::from_le_bytes(*last))
    } else if let Some((first, last)) = bytes.first_chunk().zip(bytes.last_chunk()) {
        (u32::from_le_bytes(*first).into(), u32::from_le_bytes(*last).into())
    } else {
        (0, bytes.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)))
    }
}

impl Str {
    /// The interned string for a text that is likely to be met again soon.
    #[inline(always)]
    pub fn recurring(text: Text) -> Ref<Self> {
        const MIXER: u64 = 0x9E37_79B9_7F4A_7C15;
        // A collision costs no more than a miss, so the ends will do for a hash.
        let ends @ (first, last) = ends_of(text.raw_bytes());
        let hash =
            (first.wrapping_mul(MIXER).rotate_left(32) ^ last).wrapping_add(text.len() as u64).wrapping_mul(MIXER);
        let slot = &RECENT[(hash >> (u64::BITS - SLOT_BITS)) as usize];
        let is_same = |recent: &Ref<Self>| match (recent.as_text(), text) {
            (Text::Latin1(known), Text::Latin1(bytes)) if bytes.len() <= 16 => {
                known.len() == bytes.len() && ends_of(known) == ends
            }
            (known, _) => known == text,
        };
        slot.get().filter(is_same).unwrap_or_else(|| remember(slot, text))
    }
}

#[inline(never)]
fn remember(slot: &Field<Option<Ref<Str>>>, text: Text) -> Ref<Str> {
    let key = Str::from_text(text).intern();
    if key.len() <= LONGEST_CACHED {
        slot.set(Some(key.clone()));
    }
    key
}
