//! `tell` and `seek` in text.
//!
//! A decoder has state, so a position is a recipe: start at a byte where the decoder holds no input, give it these
//! flags, feed it so many bytes, and skip so many characters. Mostly all but the first are zero, and the number that
//! packs them is the offset in bytes.

use taipan_core::Int;
use taipan_core::prelude::*;
use taipan_os::c;

use super::codec::{self, DecoderState};
use super::{Decoder, TextFile, is_zero};
use crate::unsupported;

/// What the decoded text was made from: the decoder's flags, and its input up to the buffer's position.
#[derive(Clone)]
pub struct Snapshot {
    flags: u64,
    input: Ref<Bytes>,
}

impl Snapshot {
    pub fn new(before: DecoderState, input: Ref<Bytes>) -> Self {
        let input = if before.undecoded.is_empty() {
            input
        } else {
            Bytes::new(&[&before.undecoded, input.as_slice()].concat())
        };
        Self { flags: before.flags, input }
    }
}

#[derive(Default)]
struct Cookie {
    start: i64,
    flags: u32,
    bytes_to_feed: u32,
    characters_to_skip: u32,
    /// The bytes must be decoded as the last.
    at_end: bool,
}

impl Cookie {
    fn pack(&self, t: &Thread) -> PyResult {
        let rest = [self.flags, self.bytes_to_feed, self.characters_to_skip, self.at_end.into()];
        if rest == [0; 4] {
            return Ok(self.start.into());
        }
        let bytes = [&self.start.to_le_bytes(), rest.map(u32::to_le_bytes).as_flattened()].concat();
        call_method!(t, &Int::static_type().as_value(), "from_bytes", Bytes::new(&bytes), "little")
    }

    fn unpack(t: &Thread, number: &Value) -> PyResult<Self> {
        let number = number::to_int(t, number)?;
        if let Some(start) = number.as_small() {
            return Ok(Self { start, ..Self::default() });
        }
        let bytes = Buffer::readable(t, &call_method!(t, &number, "to_bytes", 21, "little")?)?.to_vec();
        let word = |at: usize| u32::from_le_bytes(std::array::from_fn(|index| bytes[at + index]));
        let start = i64::from_le_bytes(std::array::from_fn(|index| bytes[index]));
        Ok(Self {
            start,
            flags: word(8),
            bytes_to_feed: word(12),
            characters_to_skip: word(16),
            at_end: bytes[20] != 0,
        })
    }

    /// Puts a decoder in the state that it had at `start`.
    fn prime(&self, t: &Thread, decoder: &Decoder) -> PyResult<()> {
        // At the very start the state need not be all zeros: UTF-16 has yet to see its byte order mark.
        match (self.start, self.flags) {
            (0, 0) => codec::reset(t, decoder),
            _ => decoder.restore(t, DecoderState { flags: self.flags.into(), ..DecoderState::default() }),
        }
    }

    /// Moves `start` to a point where the decoder held no input.
    fn advance(&mut self, bytes: usize, characters: usize, state: &DecoderState) {
        self.start += bytes as i64;
        self.characters_to_skip -= characters as u32;
        self.flags = state.flags as u32;
    }

    /// Skips most of the way by decoding a guessed number of bytes, fewer each time until it does not overshoot.
    fn leap(&mut self, t: &Thread, decoder: &Decoder, input: &mut &[u8], mut guess: usize) -> PyResult<()> {
        let mut step = 1;
        while guess > 0 {
            self.prime(t, decoder)?;
            let characters = count_decoded(t, decoder, &input[..guess], false)?;
            let state = decoder.state(t)?;
            if characters > self.characters_to_skip as usize {
                (guess, step) = (guess.saturating_sub(step), step * 2);
            } else if state.undecoded.is_empty() {
                self.advance(guess, characters, &state);
                *input = &input[guess..];
                return Ok(());
            } else {
                (guess, step) = (guess.saturating_sub(state.undecoded.len()), 1);
            }
        }
        self.prime(t, decoder)
    }

    /// Goes the rest of the way a byte at a time.
    fn creep(&mut self, t: &Thread, decoder: &Decoder, mut input: &[u8]) -> PyResult<()> {
        let mut characters = 0;
        while characters < self.characters_to_skip as usize {
            let Some(byte) = input.split_off(..1) else {
                self.at_end = true;
                if characters + count_decoded(t, decoder, &[], true)? < self.characters_to_skip as usize {
                    raise!(t, OSError, "can't reconstruct logical file position");
                }
                break;
            };
            characters += count_decoded(t, decoder, byte, false)?;
            self.bytes_to_feed += 1;
            let state = decoder.state(t)?;
            if state.undecoded.is_empty() && characters <= self.characters_to_skip as usize {
                let bytes = std::mem::take(&mut self.bytes_to_feed);
                self.advance(bytes as usize, std::mem::take(&mut characters), &state);
            }
        }
        Ok(())
    }
}

fn count_decoded(t: &Thread, decoder: &Decoder, input: &[u8], is_last: bool) -> PyResult<usize> {
    decoder.decode(t, &Bytes::new(input).into(), is_last).map(|text| text.len())
}

impl TextFile {
    fn check_seekable(&self, t: &Thread) -> PyResult<()> {
        self.check_open(t)?;
        if self.seekable.get() { Ok(()) } else { unsupported(t, "underlying stream is not seekable") }
    }

    fn seek_to_end(&self, t: &Thread) -> PyResult {
        call_method!(t, &self.as_value(), "flush")?;
        self.forget_decoded();
        self.decoder.get().map(|decoder| codec::reset(t, &decoder)).transpose()?;
        let position = call_method!(t, &self.buffer(t)?, "seek", 0, c::SEEK_END)?;
        self.reset_encoder(t, is_zero(t, &position)?).map(|()| position)
    }

    fn seek_to(&self, t: &Thread, cookie: &Cookie) -> PyResult<()> {
        call_method!(t, &self.buffer(t)?, "seek", cookie.start)?;
        self.forget_decoded();
        self.decoder.get().map(|decoder| cookie.prime(t, &decoder)).transpose()?;
        let mut snapshot = Snapshot { flags: cookie.flags.into(), input: Bytes::empty().to_ref() };
        if cookie.characters_to_skip > 0 {
            snapshot.input =
                call_method!(t, &self.buffer(t)?, "read", cookie.bytes_to_feed)?.into_ref().map_err(|other| {
                    error!(
                        t,
                        TypeError,
                        "underlying read() should have returned a bytes object, not '{}'",
                        other.type_name()
                    )
                })?;
            let text = self.decoder(t)?.decode(t, &snapshot.input.as_value(), cookie.at_end)?;
            if text.len() < cookie.characters_to_skip as usize {
                raise!(t, OSError, "can't restore logical file position");
            }
            self.set_decoded(Some(text));
            self.consumed.set(cookie.characters_to_skip as usize);
        }
        self.snapshot.set(Some(snapshot));
        self.reset_encoder(t, cookie.start == 0 && cookie.flags == 0)
    }
}

/// A number that `seek` can come back to. It need not be an offset.
#[method(TextFile, "tell(self, /)")]
fn tell(t: &Thread, this: &TextFile) -> PyResult {
    this.check_seekable(t)?;
    if !this.telling.get() {
        raise!(t, OSError, "telling position disabled by 'next()' call");
    }
    this.pass_on_pending(t)?;
    call_method!(t, &this.as_value(), "flush")?;
    let position = this.ask_buffer(t, intern!("tell"))?;
    let (Some(decoder), Some(Snapshot { flags, input })) = (this.decoder.get(), this.snapshot.get()) else {
        return Ok(position);
    };
    let (mut input, consumed) = (input.as_slice(), this.consumed.get());
    let start = number::to_i64(t, &position)?.saturating_sub(input.len() as i64);
    let mut cookie = Cookie { start, flags: flags as u32, characters_to_skip: consumed as u32, ..Cookie::default() };
    if flags == 0
        && decoder.is_native()
        && this.decoded.get().is_some_and(|text| text.len() == input.len())
        && input.is_ascii()
    {
        // Each byte became one character.
        cookie.advance(consumed, consumed, &DecoderState::default());
    } else if consumed > 0 {
        let saved = decoder.state(t)?;
        let guess = ((consumed as f64 * this.bytes_per_character.get()) as usize).min(input.len());
        let found = cookie.leap(t, &decoder, &mut input, guess).and_then(|()| cookie.creep(t, &decoder, input));
        crate::base::finally(t, found, || decoder.restore(t, saved))?;
    }
    cookie.pack(t)
}

/// Moves to a position from `tell` or to 0, or with an offset of 0 stays (1) or moves to the end (2).
#[method(TextFile, "seek(self, cookie, whence=0, /)")]
fn seek(t: &Thread, this: &TextFile, position: Value, whence: i32) -> PyResult {
    this.check_seekable(t)?;
    let position = match whence {
        c::SEEK_SET => position,
        c::SEEK_CUR if is_zero(t, &position)? => call_method!(t, &this.as_value(), "tell")?,
        c::SEEK_END if is_zero(t, &position)? => return this.seek_to_end(t),
        c::SEEK_CUR => return unsupported(t, "can't do nonzero cur-relative seeks"),
        c::SEEK_END => return unsupported(t, "can't do nonzero end-relative seeks"),
        _ => raise!(t, ValueError, "invalid whence ({whence}, should be 0, 1 or 2)"),
    };
    if ops::compare_truth(t, &position, &Value::small(0), Comparison::Lt)? {
        raise!(t, ValueError, "negative seek position {}", ops::repr(t, &position)?);
    }
    call_method!(t, &this.as_value(), "flush")?;
    this.seek_to(t, &Cookie::unpack(t, &position)?).map(|()| position)
}
