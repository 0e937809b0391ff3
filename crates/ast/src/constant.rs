//! The values that a `Constant` node can hold.

use taipan_numeric::BigInt;
use taipan_text::{Text, TextBuf};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant<'a> {
    None,
    Ellipsis,
    Bool(bool),
    Int(i64),
    /// An integer outside `i64`. The magnitude is little-endian, without trailing zero bytes.
    BigInt {
        negative: bool,
        magnitude: &'a [u8],
    },
    Float(f64),
    Complex {
        real: f64,
        imag: f64,
    },
    /// UTF-8 in which each surrogate stands alone as its own three bytes, as under `surrogatepass`.
    Str(&'a [u8]),
    Bytes(&'a [u8]),
    /// Never made by the parser, but allowed in trees built by Python code.
    Tuple(&'a [Constant<'a>]),
    /// Never made by the parser, but allowed in trees built by Python code.
    FrozenSet(&'a [Constant<'a>]),
}

impl<'a> Constant<'a> {
    pub fn from_integer(arena: &'a crate::Arena, value: &BigInt) -> Self {
        i64::try_from(value).map(Constant::Int).unwrap_or_else(|_| {
            let magnitude = arena.alloc_slice_copy(&value.clone().into_parts().1.to_le_bytes());
            Constant::BigInt { negative: *value < BigInt::ZERO, magnitude }
        })
    }

    /// The value of an `Int` or a `BigInt`.
    pub fn to_integer(self) -> Option<BigInt> {
        match self {
            Constant::Int(value) => Some(value.into()),
            Constant::BigInt { negative, magnitude } => {
                let value = BigInt::from_le_bytes(&[magnitude, &[0]].concat());
                Some(if negative { -value } else { value })
            }
            _ => None,
        }
    }
}

/// Appends a code point in the encoding of [`Constant::Str`].
fn push_code_point(out: &mut Vec<u8>, code: u32) {
    match char::from_u32(code) {
        Some(character) => out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
        None => out.extend([0xe0 | (code >> 12) as u8, 0x80 | (code >> 6 & 0x3f) as u8, 0x80 | (code & 0x3f) as u8]),
    }
}

/// `text` in the encoding of [`Constant::Str`].
pub fn encode_text(text: Text<'_>) -> Vec<u8> {
    if let Text::Latin1(units) = text
        && units.is_ascii()
    {
        return units.to_vec();
    }
    let mut out = Vec::with_capacity(text.len());
    text.chars().for_each(|code| push_code_point(&mut out, code));
    out
}

/// The inverse of [`encode_text`].
pub fn decode_text(encoded: &[u8]) -> TextBuf {
    let mut text = TextBuf::with_capacity(encoded.len());
    for sequence in encoded.chunk_by(|_, next| next & 0xc0 == 0x80) {
        let lead = sequence[0] & (0x7f >> sequence[0].leading_ones());
        text.push(sequence[1..].iter().fold(lead.into(), |code: u32, byte| code << 6 | u32::from(byte & 0x3f)));
    }
    text
}
