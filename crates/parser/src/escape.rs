//! Backslash escapes in string and bytes literals.

use std::ops::Range;

use taipan_ast::encode_text;
use taipan_text::TextBuf;
use taipan_text::codec::Fault;
use taipan_text::codec::backslash::{self, BytesFault, Deprecated};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Literal {
    Str,
    Bytes,
}

pub(crate) struct Unescaped {
    pub bytes: Vec<u8>,
    /// The first sequence that only draws a warning, as the range of what follows its backslash.
    pub first_invalid: Option<Range<usize>>,
}

/// The warning for an escape that means nothing, and its wording as an error.
pub(crate) fn invalid_escape_messages(escaped: &str) -> (String, String) {
    let octal = if escaped.len() == 3 && escaped.is_ascii() { "octal " } else { "" };
    let fault = format!("\"\\{escaped}\" is an invalid {octal}escape sequence.");
    let advice = format!("Did you mean \"\\\\{escaped}\"? A raw string is also an option.");
    (format!("{fault} Such sequences will not work in the future. {advice}"), format!("{fault} {advice}"))
}

pub(crate) fn unescape(text: &str, literal: Literal) -> Result<Unescaped, String> {
    let (mut out, mut deprecated) = (TextBuf::with_capacity(text.len()), None);
    let bytes = match literal {
        Literal::Str => unescape_text(text, &mut out, &mut deprecated).map(|()| encode_text(out.as_text()))?,
        Literal::Bytes => match backslash::decode_bytes(text.as_bytes(), 0, &mut out, &mut deprecated) {
            Ok(()) => out.into_latin1().expect("the escapes of bytes give only bytes"),
            Err(BytesFault::InvalidHex(at)) => {
                return Err(format!("(value error) invalid \\x escape at position {}", at.start));
            }
            Err(BytesFault::TrailingBackslash) => unreachable!("it would have escaped the closing quote"),
        },
    };
    Ok(Unescaped { bytes, first_invalid: deprecated.and_then(|escape| locate(text, escape)) })
}

/// The codec reads Latin-1, so it is given only the runs of ASCII.
fn unescape_text(text: &str, out: &mut TextBuf, deprecated: &mut Option<Deprecated>) -> Result<(), String> {
    // CPython counts positions in a copy of the literal that spells each other character as a ten-byte escape.
    let mut position = 0;
    for piece in text.split_inclusive(|each: char| !each.is_ascii()) {
        let ascii = piece.trim_end_matches(|each: char| !each.is_ascii());
        // A backslash with no ASCII after it stands for itself.
        let end = ascii.len() - (ascii.len() - ascii.trim_end_matches('\\').len()) % 2;
        backslash::decode(&ascii.as_bytes()[..end], 0, true, out, deprecated).map_err(|Fault { range, reason }| {
            let (first, last) = (position + range.start, position + range.end - 1);
            format!("(unicode error) 'unicodeescape' codec can't decode bytes in position {first}-{last}: {reason}")
        })?;
        out.push_str(&piece[end..]);
        position += ascii.len() + 10;
    }
    Ok(())
}

fn locate(text: &str, escape: Deprecated) -> Option<Range<usize>> {
    let spelling = match escape {
        Deprecated::Unknown(letter) => char::from(letter).to_string(),
        Deprecated::Octal(value) => format!("{value:o}"),
    };
    let is_unescaped = |&at: &usize| (at - text[..at].trim_end_matches('\\').len()).is_multiple_of(2);
    let backslash = text.match_indices(&format!("\\{spelling}")).map(|(at, _)| at).find(is_unescaped)?;
    Some(backslash + 1..backslash + 1 + spelling.len())
}
