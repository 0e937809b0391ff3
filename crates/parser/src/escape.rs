//! Backslash escapes in string and bytes literals.

use taipan_ast::push_code_point;
use taipan_text::unicode;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Literal {
    Str,
    Bytes,
}

pub(crate) struct Unescaped {
    pub bytes: Vec<u8>,
    /// The first sequence that only draws a warning, as the range of what follows its backslash.
    pub first_invalid: Option<std::ops::Range<usize>>,
}

/// The warning for an escape that means nothing, and its wording as an error.
pub(crate) fn invalid_escape_messages(escaped: &str) -> (String, String) {
    let octal = if escaped.len() == 3 && escaped.is_ascii() { "octal " } else { "" };
    let fault = format!("\"\\{escaped}\" is an invalid {octal}escape sequence.");
    let advice = format!("Did you mean \"\\\\{escaped}\"? A raw string is also an option.");
    (format!("{fault} Such sequences will not work in the future. {advice}"), format!("{fault} {advice}"))
}

pub(crate) fn unescape(text: &str, literal: Literal) -> Result<Unescaped, String> {
    let mut reader = Reader { text, at: 0, literal, out: Vec::with_capacity(text.len()), first_invalid: None };
    while let Some(distance) = memchr::memchr(b'\\', reader.rest()) {
        let backslash = reader.at + distance;
        reader.out.extend_from_slice(&text.as_bytes()[reader.at..backslash]);
        reader.at = backslash + 1;
        reader.escape().map_err(|reason| reader.describe(backslash, reason))?;
    }
    reader.out.extend_from_slice(&text.as_bytes()[reader.at..]);
    Ok(Unescaped { bytes: reader.out, first_invalid: reader.first_invalid })
}

struct Reader<'t> {
    text: &'t str,
    at: usize,
    literal: Literal,
    out: Vec<u8>,
    first_invalid: Option<std::ops::Range<usize>>,
}

impl<'t> Reader<'t> {
    fn rest(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.at..]
    }

    /// Reads what follows a backslash.
    fn escape(&mut self) -> Result<(), &'static str> {
        let Some(&letter) = self.rest().first().filter(|letter| letter.is_ascii()) else {
            self.out.push(b'\\');
            return Ok(());
        };
        let start = self.at;
        self.at += 1;
        let is_str = self.literal == Literal::Str;
        let code = match letter {
            b'\n' => return Ok(()),
            b'\\' | b'\'' | b'"' => letter.into(),
            b'a' => 0x07,
            b'b' => 0x08,
            b't' => 0x09,
            b'n' => 0x0a,
            b'v' => 0x0b,
            b'f' => 0x0c,
            b'r' => 0x0d,
            b'0'..=b'7' => {
                self.at = start;
                let code = self.digits(8, 3);
                if code > 0xff {
                    self.first_invalid.get_or_insert(start..self.at);
                }
                code
            }
            b'x' => self.hex(2).ok_or("truncated \\xXX escape")?,
            b'u' if is_str => self.hex(4).ok_or("truncated \\uXXXX escape")?,
            b'U' if is_str => self.hex(8).ok_or("truncated \\UXXXXXXXX escape")?,
            b'N' if is_str => self.named()?,
            _ => {
                self.first_invalid.get_or_insert(start..self.at);
                self.out.push(b'\\');
                letter.into()
            }
        };
        match self.literal {
            Literal::Bytes => self.out.push(code as u8),
            Literal::Str if code > char::MAX.into() => return Err("illegal Unicode character"),
            Literal::Str => push_code_point(&mut self.out, code),
        }
        Ok(())
    }

    fn digits(&mut self, radix: u32, at_most: usize) -> u32 {
        let digits = self.rest().iter().take(at_most).map_while(|&byte| char::from(byte).to_digit(radix));
        digits.inspect(|_| self.at += 1).fold(0, |value, digit| value * radix + digit)
    }

    fn hex(&mut self, count: usize) -> Option<u32> {
        let start = self.at;
        let value = self.digits(16, count);
        (self.at - start == count).then_some(value)
    }

    fn named(&mut self) -> Result<u32, &'static str> {
        const MALFORMED: &str = "malformed \\N character escape";
        let rest = self.text[self.at..].strip_prefix('{').ok_or(MALFORMED)?;
        let name = rest.split('}').next().unwrap_or_default();
        self.at += 1 + name.len();
        if name.is_empty() || name.len() == rest.len() {
            return Err(MALFORMED);
        }
        self.at += 1;
        unicode::lookup(name).ok_or("unknown Unicode character name")
    }

    fn describe(&self, backslash: usize, reason: &str) -> String {
        if self.literal == Literal::Bytes {
            return format!("(value error) invalid \\x escape at position {backslash}");
        }
        // CPython counts in a copy of the literal that spells each non-ASCII character as a ten-byte escape.
        let position =
            |end: usize| self.text[..end].chars().map(|each| if each.is_ascii() { 1 } else { 10 }).sum::<usize>();
        let (first, last) = (position(backslash), position(self.at) - 1);
        format!("(unicode error) 'unicodeescape' codec can't decode bytes in position {first}-{last}: {reason}")
    }
}
