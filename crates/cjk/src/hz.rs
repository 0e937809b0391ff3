//! HZ (RFC 1843): seven-bit GB 2312 between `~{` and `~}`. The state's first byte says whether that is open.

use crate::table::GB2312;
use crate::{State, Step, Stop, push_entry};
use taipan_text::TextBuf;

#[inline]
pub fn switch(state: &mut State, chinese: bool, out: &mut Vec<u8>) {
    if (state[0] != 0) != chinese {
        state[0] = chinese.into();
        out.extend(if chinese { b"~{" } else { b"~}" });
    }
}

#[inline]
pub fn encode(state: &mut State, code: u32, out: &mut Vec<u8>) -> Step {
    let key = GB2312.table().key(code).ok_or(Stop::Illegal(1))?;
    switch(state, key >= 0x80, out);
    match (key as u16 & 0x7F7F).to_be_bytes() {
        [0, b'~'] => out.extend(b"~~"),
        [0, ascii] => out.push(ascii),
        bytes => out.extend(bytes),
    }
    Ok(1)
}

#[inline]
pub fn decode(state: &mut State, input: &[u8], out: &mut TextBuf) -> Step {
    match (state[0] != 0, input) {
        (_, [b'~']) | (true, [..0x80]) => return Err(Stop::Short),
        (false, [b'~', b'~', ..]) => out.push_char('~'),
        (false, [b'~', b'\n', ..]) => {}
        (false, [b'~', b'{', ..]) => state[0] = 1,
        (true, [b'~', b'}', ..]) => state[0] = 0,
        (_, [b'~', ..]) => return Err(Stop::Illegal(1)),
        (false, &[ascii @ ..0x80, ..]) => {
            out.push(ascii.into());
            return Ok(1);
        }
        (true, &[lead @ ..0x80, trail @ ..0x80, ..]) => {
            push_entry(GB2312.table().entry((u16::from_be_bytes([lead, trail]) | 0x8080).into()), out)?;
        }
        _ => return Err(Stop::Illegal(1)),
    }
    Ok(2)
}
