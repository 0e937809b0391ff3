//! From the bytes of a file to text: byte order marks, coding lines and line ends.

use std::borrow::Cow;

use crate::error::{Error, ErrorKind};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Debug)]
pub enum DecodeError<E> {
    /// A byte order mark says UTF-8, but the coding line, at `line`, names this other encoding.
    ConflictsWithMark { encoding: String, line: i32 },
    /// The source should be UTF-8, and is not from the byte at this offset.
    InvalidUtf8 { offset: usize, declared: bool },
    /// What the caller's decoder reported.
    Decoder(E),
}

/// Decodes a source file. `decoder` is given the bytes and the name from the coding line, unless that is UTF-8.
pub fn decode_source<E>(
    bytes: &[u8],
    decoder: impl FnOnce(&[u8], &str) -> Result<String, E>,
) -> Result<Cow<'_, str>, DecodeError<E>> {
    let body = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes);
    let mark = bytes.len() - body.len();
    match declared_encoding(body) {
        Some((encoding, line)) if encoding != "utf-8" => match mark {
            0 => decoder(body, encoding).map(Cow::Owned).map_err(DecodeError::Decoder),
            _ => Err(DecodeError::ConflictsWithMark { encoding: encoding.to_owned(), line }),
        },
        declaration => str::from_utf8(body).map(Cow::Borrowed).map_err(|error| DecodeError::InvalidUtf8 {
            offset: mark + error.valid_up_to(),
            declared: mark != 0 || declaration.is_some(),
        }),
    }
}

/// The encoding named by a comment on one of the first two lines, with no code before it, and that line's number.
fn declared_encoding(mut rest: &[u8]) -> Option<(&str, i32)> {
    for number in 1..=2 {
        let (line, after) = rest.split_at(memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()));
        if line.iter().find(|byte| !b" \t\x0c".contains(byte)).is_some_and(|&first| first != b'#') {
            return None;
        }
        if let Some(name) = memchr::memmem::find_iter(line, "coding").find_map(|at| encoding_name(&line[at + 6..])) {
            return Some((canonical_name(name), number));
        }
        rest = after.strip_prefix(b"\r\n").or(after.get(1..))?;
    }
    None
}

fn encoding_name(after_coding: &[u8]) -> Option<&str> {
    let [b':' | b'=', rest @ ..] = after_coding else { return None };
    let rest = &rest[rest.iter().take_while(|byte| b" \t".contains(byte)).count()..];
    let length = rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(byte)).count();
    str::from_utf8(&rest[..length]).ok().filter(|name| !name.is_empty())
}

/// Editors add suffixes such as `-unix` to the two commonest names.
fn canonical_name(name: &str) -> &str {
    let dashed = name.to_ascii_lowercase().replace('_', "-") + "-";
    if dashed.starts_with("utf-8-") {
        "utf-8"
    } else if ["latin-1-", "iso-8859-1-", "iso-latin-1-"].iter().any(|prefix| dashed.starts_with(prefix)) {
        "iso-8859-1"
    } else {
        name
    }
}

/// Ends every line with `\n`; the last one too, if `end_last_line`.
pub fn normalize_newlines(source: &str, end_last_line: bool) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(source);
    if memchr::memchr(b'\r', source.as_bytes()).is_some() {
        text = Cow::Owned(source.replace("\r\n", "\n").replace('\r', "\n"));
    }
    if end_last_line && !text.is_empty() && !text.ends_with('\n') {
        text.to_mut().push('\n');
    }
    text
}

/// The lexer takes NUL for the end of the text, and positions are 32-bit.
pub(crate) fn check_parsable(source: &str) -> Result<(), Box<Error>> {
    let (message, offset) = match memchr::memchr(0, source.as_bytes()) {
        Some(offset) => ("source code cannot contain null bytes", offset),
        None if source.len() >= i32::MAX as usize => ("source code cannot be larger than 2 GiB", 0),
        None => return Ok(()),
    };
    let line = source[..offset].split('\n').count() as i32;
    let text = source[..offset].rsplit('\n').next().unwrap_or_default();
    let span = taipan_ast::Span { line, col: -1, end_line: line, end_col: -1 };
    Err(Box::new(Error::new(ErrorKind::Syntax, message.to_owned(), span, text)))
}
