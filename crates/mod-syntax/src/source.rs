//! The text in a string, a buffer or the contents of a file.

use crate::errors::Reporter;
use std::borrow::Cow;
use taipan_ast::Arena;
use taipan_core::exception::{LookupError, SyntaxError, ValueError};
use taipan_core::prelude::*;
use taipan_parser::{DecodeError, decode_source, normalize_newlines};

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Object,
    File,
}

pub fn text<'a>(report: &Reporter, arena: &'a Arena, source: &'a Value, origin: Origin) -> PyResult<&'a str> {
    let t = report.t;
    // The parser can say where in a file the NUL is.
    let check_for_nul = |bytes: &[u8]| match origin == Origin::Object && bytes.contains(&0) {
        true => raise!(t, SyntaxError, "source code string cannot contain null bytes"),
        false => Ok(()),
    };
    let bytes = match (source.downcast::<Str>(), source.downcast::<Bytes>()) {
        (Some(text), _) => return text.to_str(t).and_then(|text| check_for_nul(text.as_bytes()).map(|()| text)),
        (_, Some(bytes)) => bytes.as_slice(),
        // A warning's handler could change a mutable buffer, so it is copied.
        _ if Buffer::is_supported_by(source) => arena.alloc_slice_copy(Buffer::readable(t, source)?.as_slice()),
        _ => raise!(t, TypeError, "compile() arg 1 must be a string, bytes or AST object"),
    };
    check_for_nul(bytes)?;
    match decode_source(bytes, |bytes, encoding| Ok(Str::decode(t, bytes, encoding, "strict")?.to_str(t)?.to_owned())) {
        Ok(Cow::Borrowed(text)) => Ok(text),
        Ok(Cow::Owned(text)) => Ok(arena.alloc_str(&text)),
        // The earlier fault is the one to report, and the parser reports NULs.
        Err(DecodeError::InvalidUtf8 { offset, .. }) if bytes[..offset].contains(&0) => {
            Ok(arena.alloc_str(&String::from_utf8_lossy(bytes)))
        }
        Err(error) => Err(undecodable(report, bytes, error, origin)),
    }
}

fn undecodable(report: &Reporter, bytes: &[u8], error: DecodeError<Raised>, origin: Origin) -> Raised {
    let t = report.t;
    let readable =
        |bytes| normalize_newlines(String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}'), false).into_owned();
    let line_text = |line: i32| readable(bytes).lines().nth(line as usize - 1).unwrap_or_default().to_owned();
    let (message, line, offset, end_offset) = match error {
        DecodeError::Decoder(Raised)
            if t.exception_is::<LookupError>() || t.exception_is::<ValueError>() || t.exception_is::<SyntaxError>() =>
        {
            let Ok(message) = ops::str(t, &t.take_exception()) else { return Raised };
            return exception::raise_with(
                t,
                SyntaxError::static_type(),
                &[message.into(), tuple![report.filename, 0, -1, ()].into()],
            );
        }
        DecodeError::Decoder(Raised) => return Raised,
        DecodeError::ConflictsWithMark { encoding, line } => {
            (format!("encoding problem: {encoding} with BOM"), line, 0, line_text(line).chars().count())
        }
        DecodeError::InvalidUtf8 { offset, declared } => {
            let before = readable(&bytes[..offset]);
            let (line, column) =
                (before.split('\n').count(), before.chars().rev().take_while(|&it| it != '\n').count() + 1);
            let (byte, file) = (bytes[offset], report.filename);
            let place = if origin == Origin::File {
                format!("in file {file} on line {line}")
            } else {
                format!("on line {line}")
            };
            let message = if declared && origin == Origin::File {
                let line_start = bytes[..offset].iter().rposition(|byte| b"\r\n".contains(byte)).map_or(0, |at| at + 1);
                _ = Str::decode(t, &bytes[line_start..], "utf-8", "strict");
                let Ok(reason) = ops::str(t, &t.take_exception()) else { return Raised };
                format!("(unicode error) {reason}")
            } else {
                format!(
                    "Non-UTF-8 code starting with '\\x{byte:02x}' {place}, but no encoding declared; \
                     see https://peps.python.org/pep-0263/ for details"
                )
            };
            (message, line as i32, column, column)
        }
    };
    report.syntax_error(
        SyntaxError::static_type(),
        &message,
        [line, offset as i32, line, end_offset as i32],
        Some(line_text(line)),
    )
}
