//! The standard error handlers. Codecs apply them directly, and `codecs.lookup_error` wraps the same logic.

use super::utf8;
use super::wide::{ByteOrder, Utf};
use crate::unicode::{self, is_surrogate};
use crate::{Text, TextBuf, escape};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handler {
    Strict,
    Ignore,
    Replace,
    XmlCharRefReplace,
    BackslashReplace,
    NameReplace,
    SurrogatePass,
    SurrogateEscape,
}

/// What stands in for characters that cannot be encoded.
pub enum Replacement {
    /// Still to be encoded.
    Text(TextBuf),
    Bytes(Vec<u8>),
}

/// An encoding in which `surrogatepass` knows how to spell a surrogate.
enum Scheme {
    Utf8,
    Wide(Utf, ByteOrder),
}

impl Scheme {
    fn named(encoding: &str) -> Option<Self> {
        let name = encoding.to_ascii_lowercase().replace(['-', '_'], "");
        let (utf, order) = match name.as_str() {
            "utf8" | "cp65001" => return Some(Self::Utf8),
            _ => match name.strip_prefix("utf16") {
                Some(order) => (Utf::Sixteen, order),
                None => (Utf::ThirtyTwo, name.strip_prefix("utf32")?),
            },
        };
        let orders = [("", ByteOrder::NATIVE), ("le", ByteOrder::Little), ("be", ByteOrder::Big)];
        orders.into_iter().find(|&(suffix, _)| suffix == order).map(|(_, order)| Self::Wide(utf, order))
    }
}

impl Handler {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "strict" => Self::Strict,
            "ignore" => Self::Ignore,
            "replace" => Self::Replace,
            "xmlcharrefreplace" => Self::XmlCharRefReplace,
            "backslashreplace" => Self::BackslashReplace,
            "namereplace" => Self::NameReplace,
            "surrogatepass" => Self::SurrogatePass,
            "surrogateescape" => Self::SurrogateEscape,
            _ => return None,
        })
    }

    /// The byte that `surrogateescape` hid in this code point.
    pub fn escaped_byte(code: u32) -> Option<u8> {
        matches!(code, 0xDC80..=0xDCFF).then_some(code as u8)
    }

    /// What to write in place of `refused`. `None` means that the error stands.
    pub fn replace_text(self, refused: Text<'_>, encoding: &str) -> Option<Replacement> {
        let mut text = TextBuf::new();
        match self {
            Self::Strict => return None,
            Self::SurrogateEscape => {
                return refused.chars().map(Self::escaped_byte).collect::<Option<_>>().map(Replacement::Bytes);
            }
            Self::SurrogatePass => return encode_surrogates(refused, Scheme::named(encoding)?).map(Replacement::Bytes),
            Self::Ignore => {}
            Self::Replace => text.extend(refused.chars().map(|_| u32::from(b'?'))),
            Self::XmlCharRefReplace => escape::write_references_from(&mut text, refused, 0),
            Self::BackslashReplace => escape::write_escaped_from(&mut text, refused, 0),
            Self::NameReplace => refused.chars().for_each(|code| match unicode::name(code) {
                Some(name) => text.push_str(&format!("\\N{{{name}}}")),
                None => escape::write_code_escape(&mut text, code),
            }),
        }
        Some(Replacement::Text(text))
    }

    /// Whether this handler applies to decoding at all.
    pub fn decodes(self) -> bool {
        !matches!(self, Self::XmlCharRefReplace | Self::NameReplace)
    }

    /// Appends what stands in for the first `refused` bytes of `input`, and returns how many bytes to skip.
    /// `None` means that the error stands.
    #[inline]
    pub fn replace_bytes(self, input: &[u8], refused: usize, encoding: &str, out: &mut TextBuf) -> Option<usize> {
        match self {
            Self::Strict | Self::XmlCharRefReplace | Self::NameReplace => return None,
            Self::Ignore => {}
            Self::Replace => out.push_char(char::REPLACEMENT_CHARACTER),
            Self::BackslashReplace => escape::write_escaped_from(out, Text::Latin1(&input[..refused]), 0),
            Self::SurrogateEscape => {
                let escapable = input[..refused].iter().take(4).take_while(|byte| !byte.is_ascii()).count();
                input[..escapable].iter().for_each(|&byte| out.push(0xDC00 + u32::from(byte)));
                return (escapable > 0).then_some(escapable);
            }
            Self::SurrogatePass => {
                let (code, len) = match (Scheme::named(encoding)?, input) {
                    (Scheme::Wide(utf, order), _) => (utf.read_unit(order, input)?, utf.unit_size()),
                    (Scheme::Utf8, &[0xED, b @ 0x80..0xC0, c @ 0x80..0xC0, ..]) => {
                        (0xD000 | u32::from(b & 0x3F) << 6 | u32::from(c & 0x3F), 3)
                    }
                    (Scheme::Utf8, _) => return None,
                };
                out.push(is_surrogate(code).then_some(code)?);
                return Some(len);
            }
        }
        Some(refused)
    }
}

fn encode_surrogates(text: Text<'_>, scheme: Scheme) -> Option<Vec<u8>> {
    let mut out = Vec::new();
    for code in text.chars() {
        match scheme {
            _ if !is_surrogate(code) => return None,
            Scheme::Utf8 => out.extend_from_slice(&utf8::encode_one(code).0[..3]),
            Scheme::Wide(utf, order) => utf.write_unit(order, code, &mut out),
        }
    }
    Some(out)
}
