//! The built-in codecs, as resumable steps.
//!
//! A step converts until the input ends or it meets a [`Fault`]. The caller asks an error handler what to put in the
//! output and where to go on, then runs the step again. So codecs call nothing back, and a handler may swap the input.

pub mod backslash;
mod handler;
pub mod single_byte;
pub mod utf7;
pub mod utf8;
pub mod wide;

use std::ops::Range;

pub use handler::{Handler, Replacement};

/// Input that a codec cannot convert.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub range: Range<usize>,
    pub reason: &'static str,
}

/// On success, the position reached: short of the end if more input is expected and the rest is incomplete.
pub type Decoded = Result<usize, Fault>;
pub type Encoded = Result<(), Fault>;

fn fault<T>(range: Range<usize>, reason: &'static str) -> Result<T, Fault> {
    Err(Fault { range, reason })
}

/// The input from `at` to `end` is a proper prefix of something valid.
fn incomplete(at: usize, end: usize, is_final: bool, reason: &'static str) -> Decoded {
    if is_final { fault(at..end, reason) } else { Ok(at) }
}

fn split_into_surrogates(code: u32) -> [u16; 2] {
    [0xD800 | ((code - 0x1_0000) >> 10) as u16, 0xDC00 | (code & 0x3FF) as u16]
}

fn join_surrogates(high: u32, low: u32) -> u32 {
    0x1_0000 + ((high & 0x3FF) << 10 | low & 0x3FF)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::TextBuf;
    use crate::testing::Random;
    use wide::{ByteOrder, Utf};

    type Encode = fn(&TextBuf, &mut Vec<u8>);
    type Decode = fn(&[u8], usize, bool, &mut TextBuf) -> Decoded;

    const CODECS: [(Encode, Decode); 5] = [
        (|text, out| utf8::encode(text.as_text(), 0, out).unwrap(), utf8::decode),
        (|text, out| utf7::encode(text.as_text(), out), utf7::decode),
        (
            |text, out| Utf::Sixteen.encode(ByteOrder::Big, text.as_text(), 0, out).unwrap(),
            |input, at, is_final, out| Utf::Sixteen.decode(ByteOrder::Big, input, at, is_final, out),
        ),
        (
            |text, out| Utf::ThirtyTwo.encode(ByteOrder::Little, text.as_text(), 0, out).unwrap(),
            |input, at, is_final, out| Utf::ThirtyTwo.decode(ByteOrder::Little, input, at, is_final, out),
        ),
        (
            |text, out| out.extend(backslash::encode(text.as_text())),
            |input, at, is_final, out| backslash::decode(input, at, is_final, out, &mut None),
        ),
    ];

    #[test]
    fn text_survives_decoding_in_two_chunks() {
        let mut random = Random::new();
        let letters = ['a', '+', '-', '\\', '\n', '~', '\0', 'é', 'Ж', '€', '😀'].map(u32::from);
        for (encode, decode) in CODECS.into_iter().cycle().take(5000) {
            let used = 1 + random.below(letters.len());
            let text = random.text(&letters[..used], 40);
            let (mut bytes, mut decoded) = (Vec::new(), TextBuf::new());
            encode(&text, &mut bytes);
            let reached = decode(&bytes[..random.below(bytes.len() + 1)], 0, false, &mut decoded).unwrap();
            assert_eq!(decode(&bytes, reached, true, &mut decoded), Ok(bytes.len()));
            assert_eq!(decoded, text);
        }
    }

    #[test]
    fn faults_in_noise_make_progress_and_stay_in_range() {
        let mut random = Random::new();
        let letters = b"\\+-uUxN{}07A\0\x80\xc3\xd8\xdc\xe0\xed\xf4".map(u32::from);
        for (_, decode) in CODECS.into_iter().cycle().take(5000) {
            let noise = random.text(&letters, 20).into_latin1().unwrap();
            let mut at = 0;
            while let Err(Fault { range, .. }) = decode(&noise, at, true, &mut TextBuf::new()) {
                assert!(at <= range.start && range.start < range.end && range.end <= noise.len(), "{noise:?}");
                at = range.end;
            }
        }
    }
}
