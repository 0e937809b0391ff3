//! The UTFs, ASCII and Latin-1. Each function returns its output and how much input it used.

use super::driver::{self, Encoder};
use super::{CODECS, registry};
use taipan_core::prelude::*;
use taipan_core::str::Fits;
use taipan_text::codec::wide::{ByteOrder, Utf};
use taipan_text::codec::{Handler, single_byte, utf7, utf8};

pub type Encoded = PyResult<(Ref<Bytes>, usize)>;
pub type Decoded = PyResult<(Ref<Str>, usize)>;

#[derive(Clone, Copy, PartialEq)]
pub enum Codec {
    Ascii,
    Latin1,
    Utf8,
    /// Without an order, a byte order mark is written and read.
    Wide(Utf, Option<ByteOrder>),
}

impl Codec {
    /// The codecs that `str.encode` and `bytes.decode` run without consulting the registry.
    pub fn named(encoding: &str) -> Option<Self> {
        Self::spelled(encoding.as_bytes()).or_else(|| {
            let (mut name, mut len) = ([0; 12], 0);
            registry::normalize(encoding, |byte| {
                if let Some(slot) = name.get_mut(len) {
                    (*slot, len) = (byte, len + 1);
                }
            });
            Self::spelled(&name[..len])
        })
    }

    /// Knows the normalised names, and the usual ones.
    #[inline]
    fn spelled(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"utf8" | b"utf_8" | b"utf-8" => Self::Utf8,
            b"ascii" | b"us_ascii" => Self::Ascii,
            b"latin1" | b"latin_1" | b"latin-1" | b"iso_8859_1" | b"iso-8859-1" | b"iso8859_1" => Self::Latin1,
            b"utf16" | b"utf_16" | b"utf-16" => Self::Wide(Utf::Sixteen, None),
            b"utf32" | b"utf_32" | b"utf-32" => Self::Wide(Utf::ThirtyTwo, None),
            _ => return None,
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Ascii => "ascii",
            Self::Latin1 => "latin-1",
            Self::Utf8 => "utf-8",
            Self::Wide(utf, order) => utf.name(order),
        }
    }

    pub fn encode(self, t: &Thread, text: &Str, errors: Option<&str>) -> PyResult<Ref<Bytes>> {
        let (mut out, mut unit_size) = (Vec::new(), 1);
        match (self, text.as_text()) {
            (Self::Wide(utf, order), _) => {
                unit_size = utf.unit_size();
                if order.is_none_or(|order| order == ByteOrder::NATIVE)
                    && !text.is_empty()
                    && let Some(units) = utf.measure(text.as_text())
                {
                    let units = if order.is_none() { units + 1 } else { units };
                    return Bytes::overwrite(t, units * unit_size, |out| {
                        utf.write(text.as_text(), order.is_none(), out)
                    });
                }
                out.try_reserve((text.len() + 1) * unit_size).fits(t)?;
                if order.is_none() {
                    utf.write_mark(&mut out);
                }
            }
            (_, Text::Latin1(bytes)) if self == Self::Latin1 || text.is_ascii() => {
                return Bytes::new_as(t, Bytes::static_type(), bytes);
            }
            (Self::Ascii | Self::Latin1, text) if let Some(handler) = errors.and_then(Handler::named) => {
                let limit = if self == Self::Ascii { 0x80 } else { 0x100 };
                if let Some(bytes) = single_byte::encode_leniently(text, limit, handler) {
                    return Bytes::new_as(t, Bytes::static_type(), &bytes);
                }
            }
            _ => {}
        }
        let step = &mut |text: Text, at, out: &mut Vec<u8>| {
            Ok(match self {
                Self::Ascii => single_byte::encode_ascii(text, at, out),
                Self::Latin1 => single_byte::encode_latin1(text, at, out),
                Self::Utf8 => utf8::encode(text, at, out),
                Self::Wide(utf, order) => utf.encode(order.unwrap_or(ByteOrder::NATIVE), text, at, out),
            })
        };
        Encoder { encoding: self.name(), unit_size, needs_ascii: self != Self::Latin1, step }.run(t, text, errors, out)
    }

    pub fn decode(self, t: &Thread, input: &[u8], errors: Option<&str>, is_final: bool) -> Decoded {
        match self {
            Self::Wide(utf, order) => {
                let marked = order.is_none().then(|| utf.read_mark(input)).flatten();
                let (order, start) =
                    (order.or(marked).unwrap_or(ByteOrder::NATIVE), marked.map_or(0, |_| utf.unit_size()));
                if order == ByteOrder::NATIVE
                    && let Some(text) = utf.view(&input[start..])
                {
                    return Ok((Str::try_from_text(t, text)?, input.len()));
                }
                let step = &mut |input: &[u8], at, out: &mut TextBuf| Ok(utf.decode(order, input, at, is_final, out));
                driver::decode(t, utf.name(Some(order)), errors, input, start, step)
            }
            Self::Latin1 => Ok((Str::try_from_text(t, Text::Latin1(input))?, input.len())),
            _ if let Some(ascii) = Str::from_ascii_bytes(input) => Ok((ascii, input.len())),
            Self::Utf8 if let Some(valid) = utf8::Valid::check(input).filter(|valid| valid.len > 1) => {
                Ok((Str::build(t, valid.len, valid.width, |out| valid.write(out))?, input.len()))
            }
            // The `email` package reads all its bytes this way, and so do programs that take Latin-1 for UTF-8.
            _ if let Some(handler @ ("surrogateescape" | "replace" | "ignore")) = errors
                && (self == Self::Ascii
                    || ((is_final || input.last().is_some_and(u8::is_ascii)) && utf8::has_only_strays(input))) =>
            {
                if handler == "ignore" {
                    let kept = single_byte::encode_lossily(Text::Latin1(input), 0x80, None);
                    return Ok((Str::try_from_text(t, Text::Latin1(&kept))?, input.len()));
                }
                let marks = if handler == "replace" { [0xFFFD, 0] } else { [0xDC00, 0xFF] };
                let convert = |byte: u16| if byte < 0x80 { byte } else { marks[0] | byte & marks[1] };
                let units: Vec<u16> = input.iter().map(|&byte| convert(byte.into())).collect();
                Ok((Str::try_from_text(t, Text::Ucs2(&units))?, input.len()))
            }
            Self::Ascii => driver::decode(t, self.name(), errors, input, 0, &mut |input, at, out| {
                Ok(single_byte::decode_ascii(input, at, out))
            }),
            Self::Utf8 => driver::decode(t, self.name(), errors, input, 0, &mut |input, at, out| {
                Ok(utf8::decode(input, at, is_final, out))
            }),
        }
    }
}

const fn utf16(order: Option<ByteOrder>) -> Codec {
    Codec::Wide(Utf::Sixteen, order)
}

const fn utf32(order: Option<ByteOrder>) -> Codec {
    Codec::Wide(Utf::ThirtyTwo, order)
}

macro_rules! encoders {
    ($($signature:literal => $codec:expr,)*) => {$(
        const _: () = {
            /// Encode text. Return the bytes, and the number of characters used.
            #[function(CODECS, $signature)]
            fn encode(t: &Thread, text: &Str, errors: Option<&str>) -> Encoded {
                Ok(($codec.encode(t, text, errors)?, text.len()))
            }
        };
    )*};
}

encoders! {
    "ascii_encode(str, errors=None, /)" => Codec::Ascii,
    "latin_1_encode(str, errors=None, /)" => Codec::Latin1,
    "utf_8_encode(str, errors=None, /)" => Codec::Utf8,
    "utf_16_le_encode(str, errors=None, /)" => utf16(Some(ByteOrder::Little)),
    "utf_16_be_encode(str, errors=None, /)" => utf16(Some(ByteOrder::Big)),
    "utf_32_le_encode(str, errors=None, /)" => utf32(Some(ByteOrder::Little)),
    "utf_32_be_encode(str, errors=None, /)" => utf32(Some(ByteOrder::Big)),
}

macro_rules! incremental_decoders {
    ($($signature:literal => $codec:expr,)*) => {$(
        const _: () = {
            /// Decode bytes. Return the text and the number of bytes used, which omits an incomplete end unless final.
            #[function(CODECS, $signature)]
            fn decode(t: &Thread, input: Buffer, errors: Option<&str>, is_final: bool) -> Decoded {
                $codec.decode(t, input.as_slice(), errors, is_final)
            }
        };
    )*};
}

incremental_decoders! {
    "utf_8_decode(data, errors=None, final=False, /)" => Codec::Utf8,
    "utf_16_decode(data, errors=None, final=False, /)" => utf16(None),
    "utf_16_le_decode(data, errors=None, final=False, /)" => utf16(Some(ByteOrder::Little)),
    "utf_16_be_decode(data, errors=None, final=False, /)" => utf16(Some(ByteOrder::Big)),
    "utf_32_decode(data, errors=None, final=False, /)" => utf32(None),
    "utf_32_le_decode(data, errors=None, final=False, /)" => utf32(Some(ByteOrder::Little)),
    "utf_32_be_decode(data, errors=None, final=False, /)" => utf32(Some(ByteOrder::Big)),
}

/// Decode ASCII. Return the text, and the number of bytes used.
#[function(CODECS, "ascii_decode(data, errors=None, /)")]
fn ascii_decode(t: &Thread, input: Buffer, errors: Option<&str>) -> Decoded {
    Codec::Ascii.decode(t, input.as_slice(), errors, true)
}

/// Decode Latin-1. Return the text, and the number of bytes used.
#[function(CODECS, "latin_1_decode(data, errors=None, /)")]
fn latin1_decode(t: &Thread, input: Buffer, errors: Option<&str>) -> Decoded {
    Codec::Latin1.decode(t, input.as_slice(), errors, true)
}

fn order_from_sign(sign: i32) -> Option<ByteOrder> {
    (sign != 0).then_some(if sign < 0 { ByteOrder::Little } else { ByteOrder::Big })
}

/// Encode as UTF-16: little-endian if byteorder is -1, big-endian if 1, and native with a mark if 0.
#[function(CODECS, "utf_16_encode(str, errors=None, byteorder=0, /)")]
fn utf16_encode(t: &Thread, text: &Str, errors: Option<&str>, order: i32) -> Encoded {
    Ok((utf16(order_from_sign(order)).encode(t, text, errors)?, text.len()))
}

/// Encode as UTF-32: little-endian if byteorder is -1, big-endian if 1, and native with a mark if 0.
#[function(CODECS, "utf_32_encode(str, errors=None, byteorder=0, /)")]
fn utf32_encode(t: &Thread, text: &Str, errors: Option<&str>, order: i32) -> Encoded {
    Ok((utf32(order_from_sign(order)).encode(t, text, errors)?, text.len()))
}

fn decode_with_order(t: &Thread, utf: Utf, input: &[u8], errors: Option<&str>, sign: i32, is_final: bool) -> PyResult {
    let (text, used) = Codec::Wide(utf, order_from_sign(sign)).decode(t, input, errors, is_final)?;
    let marked =
        utf.read_mark(input).filter(|_| sign == 0).map(|order| if order == ByteOrder::Little { -1 } else { 1 });
    Ok((text, used, marked.unwrap_or(sign)).into())
}

/// As utf_16_decode, but also take and return the byte order: -1, 1, or 0 while it is unknown.
#[function(CODECS, "utf_16_ex_decode(data, errors=None, byteorder=0, final=False, /)")]
fn utf16_decode_with_order(t: &Thread, input: Buffer, errors: Option<&str>, order: i32, is_final: bool) -> PyResult {
    decode_with_order(t, Utf::Sixteen, input.as_slice(), errors, order, is_final)
}

/// As utf_32_decode, but also take and return the byte order: -1, 1, or 0 while it is unknown.
#[function(CODECS, "utf_32_ex_decode(data, errors=None, byteorder=0, final=False, /)")]
fn utf32_decode_with_order(t: &Thread, input: Buffer, errors: Option<&str>, order: i32, is_final: bool) -> PyResult {
    decode_with_order(t, Utf::ThirtyTwo, input.as_slice(), errors, order, is_final)
}

/// Encode as UTF-7. Return the bytes, and the number of characters used.
#[function(CODECS, "utf_7_encode(str, errors=None, /)")]
fn utf7_encode(text: &Str, _errors: Option<&str>) -> (Ref<Bytes>, usize) {
    let mut out = Vec::with_capacity(text.len());
    utf7::encode(text.as_text(), &mut out);
    (Bytes::new(&out), text.len())
}

/// Decode UTF-7. Return the text and the number of bytes used, which omits an unfinished section unless final.
#[function(CODECS, "utf_7_decode(data, errors=None, final=False, /)")]
fn utf7_decode(t: &Thread, input: Buffer, errors: Option<&str>, is_final: bool) -> Decoded {
    driver::decode(t, "utf7", errors, input.as_slice(), 0, &mut |input, at, out| {
        Ok(utf7::decode(input, at, is_final, out))
    })
}
