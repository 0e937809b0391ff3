//! `co_exceptiontable`: which handler covers which instructions.
//!
//! An entry is four numbers, each in big-endian groups of six bits. Bit 6 of a byte says that more follow, and bit 7
//! marks the first byte of an entry.

const MORE: u8 = 0x40;
const ENTRY_START: u8 = 0x80;

/// One entry. Offsets count code units; entries are sorted and do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: u32,
    /// Exclusive.
    pub end: u32,
    pub target: u32,
    /// How many stack entries survive unwinding.
    pub depth: u32,
    /// Whether the offset of the raising instruction is pushed beneath the exception.
    pub lasti: bool,
}

/// Reads entries until the table ends, even if that is within one.
pub fn read(table: &[u8]) -> impl Iterator<Item = Handler> + '_ {
    let mut bytes = table.iter();
    let mut number = move || {
        let mut value = 0u32;
        loop {
            let byte = bytes.next()?;
            value = value << 6 | u32::from(byte & 0x3F);
            if byte & MORE == 0 {
                return Some(value);
            }
        }
    };
    std::iter::from_fn(move || {
        let (start, length, target, state) = (number()?, number()?, number()?, number()?);
        Some(Handler { start, end: start.saturating_add(length), target, depth: state >> 1, lasti: state & 1 != 0 })
    })
}

/// Appends an entry.
pub fn write(table: &mut Vec<u8>, handler: Handler) {
    let first = table.len();
    let state = handler.depth << 1 | u32::from(handler.lasti);
    for value in [handler.start, handler.end - handler.start, handler.target, state] {
        for group in (1..=value.checked_ilog2().unwrap_or(0) / 6).rev() {
            table.push((value >> (6 * group)) as u8 & 0x3F | MORE);
        }
        table.push(value as u8 & 0x3F);
    }
    table[first] |= ENTRY_START;
}
