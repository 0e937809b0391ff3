//! `open`, which stacks the layers that a mode calls for.

use taipan_core::prelude::*;
use taipan_mod_os::locale::flag_is_set;
use taipan_mod_os::path::fspath;

use crate::base::finally;
use crate::file::{self, FileIO};
use crate::text::{self, TextFile};
use crate::{DEFAULT_BUFFER_SIZE, IO, buffered};

const LARGEST_DEFAULT_BUFFER: usize = 8 << 20;

#[derive(Default)]
struct TextOptions<'a> {
    encoding: Option<&'a str>,
    errors: Option<&'a str>,
    newline: Option<&'a str>,
}

fn check_mode(t: &Thread, mode: &str, buffering: i32, options: &TextOptions) -> PyResult<()> {
    if mode.char_indices().any(|(at, letter)| !"xrwa+tb".contains(letter) || mode[..at].contains(letter)) {
        raise!(t, ValueError, "invalid mode: '{mode}'");
    }
    let complaint = match (mode.contains('b'), options) {
        (true, _) if mode.contains('t') => "can't have text and binary mode at once",
        _ if mode.matches(['x', 'r', 'w', 'a']).count() > 1 => "must have exactly one of create/read/write/append mode",
        (true, TextOptions { encoding: Some(_), .. }) => "binary mode doesn't take an encoding argument",
        (true, TextOptions { errors: Some(_), .. }) => "binary mode doesn't take an errors argument",
        (true, TextOptions { newline: Some(_), .. }) => "binary mode doesn't take a newline argument",
        (true, _) if buffering == 1 => {
            let message =
                "line buffering (buffering=1) isn't supported in binary mode, the default buffer size will be used";
            return exception::warn(t, exception::RuntimeWarning::static_type(), message, 1);
        }
        _ => return Ok(()),
    };
    raise!(t, ValueError, "{complaint}")
}

/// Wraps `top`, which starts as the raw file, in each layer in turn.
fn add_layers(
    t: &Thread,
    raw: &FileIO,
    top: &mut Value,
    mode: &str,
    buffering: i32,
    options: TextOptions,
) -> PyResult<()> {
    let size = match buffering {
        0 if mode.contains('b') => return Ok(()),
        0 => raise!(t, ValueError, "can't have unbuffered text I/O"),
        2.. => buffering as usize,
        _ => file::block_size(raw).clamp(DEFAULT_BUFFER_SIZE, LARGEST_DEFAULT_BUFFER),
    };
    *top = buffered::wrap(t, top, Some(size as isize), mode.contains(['r', '+']), mode.contains(['w', 'a', 'x', '+']))?;
    if mode.contains('b') {
        return Ok(());
    }
    let by_line = buffering == 1 || buffering < 0 && file::was_terminal(t, raw)?;
    let stream = TextFile::default().allocate();
    text::init(t, &stream, top, options.encoding, options.errors, options.newline, by_line, false)?;
    stream.mode.set(mode.into());
    *top = stream.into();
    Ok(())
}

/// Opens a file, given by path or descriptor, and returns a stream.
///
/// The mode has one of 'r' (read), 'w' (replace), 'a' (append) and 'x' (create), and may add '+' (both read and write)
/// and 'b' (bytes rather than text). `buffering` is 0 for none, 1 for a flush at each line, or a size in bytes.
/// `encoding`, `errors` and `newline` are for text: see `io.TextIOWrapper`. With `closefd` false, a descriptor outlives
/// the stream. `opener`, if given, is called with the path and flags in place of `os.open`.
#[function(
    IO,
    "open(file, mode='r', buffering=-1, encoding=None, errors=None, newline=None, closefd=True, opener=None)"
)]
#[allow(clippy::too_many_arguments)]
fn open(
    t: &Thread,
    file: &Value,
    mode: &str,
    buffering: i32,
    encoding: Option<&str>,
    errors: Option<&str>,
    newline: Option<&str>,
    owns_fd: bool,
    opener: Option<&Value>,
) -> PyResult {
    let file = if number::is_real(file) { file.clone() } else { fspath(t, file)? };
    let options = TextOptions { encoding, errors, newline };
    check_mode(t, mode, buffering, &options)?;
    let raw = FileIO::default().allocate();
    let raw_mode: String = "xrwa+".chars().filter(|&letter| mode.contains(letter)).collect();
    file::init(t, &raw, &file, &raw_mode, owns_fd, opener)?;
    let mut top = raw.to_value();
    match add_layers(t, &raw, &mut top, mode, buffering, options) {
        Ok(()) => Ok(top),
        failure => finally(t, failure, || call_method!(t, &top, "close")),
    }
}

/// Opens a file of code that is about to be run, as bytes.
#[function(IO, "open_code(path)")]
fn open_code(t: &Thread, path: &Str) -> PyResult {
    open(t, &path.as_value(), "rb", -1, None, None, None, true, None)
}

pub fn warn_of_default_encoding(t: &Thread, stack_level: isize) -> PyResult<()> {
    if !flag_is_set(t, intern!("warn_default_encoding"))? {
        return Ok(());
    }
    exception::warn(t, exception::EncodingWarning::static_type(), "'encoding' argument not specified", stack_level)
}

/// The encoding that was given, or else the default: "utf-8" in UTF-8 mode, and otherwise "locale".
#[function(IO, "text_encoding(encoding, stacklevel=2, /)")]
fn text_encoding(t: &Thread, encoding: Value, stack_level: i32) -> PyResult {
    if !encoding.is_none() {
        return Ok(encoding);
    }
    warn_of_default_encoding(t, stack_level as isize)?;
    Ok(if flag_is_set(t, intern!("utf8_mode"))? { intern!("utf-8") } else { intern!("locale") }.into())
}
