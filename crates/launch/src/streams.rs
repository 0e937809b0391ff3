//! `sys.stdin`, `sys.stdout` and `sys.stderr`.

use taipan_core::import;
use taipan_core::prelude::*;
use taipan_os::Fd;

use crate::complain;
use crate::config::Config;

/// Writes straight to standard error, until the io module is ready.
#[class("stderrprinter")]
pub struct EarlyStream {
    header: Header,
}

impl EarlyStream {
    pub fn new() -> Ref<Self> {
        Self { header: Header::new() }.allocate()
    }
}

/// Write the text at once.
#[method(EarlyStream, "write(self, text, /)")]
fn write_early(_this: &EarlyStream, text: &Str) -> usize {
    complain(text.to_string());
    text.len()
}

/// Do nothing, as nothing is buffered.
#[method(EarlyStream, "flush(self, /)")]
fn flush_early(_this: &EarlyStream) {}

pub fn open(t: &Thread, sys: &Module, config: &Config) -> PyResult<()> {
    let io = import::import(t, "_io")?;
    let encoding = match config.stream_encoding.as_str() {
        "utf-8" => intern!("utf-8").into(),
        name => {
            ops::get_attribute(t, &call_method!(t, &import::import(t, "_codecs")?, "lookup", name)?, intern!("name"))?
        }
    };
    for (fd, name) in (0..).zip(["stdin", "stdout", "stderr"]) {
        let is_open = taipan_os::fd::is_inheritable(fd).is_ok();
        let stream = if is_open { open_one(t, &io, config, fd, name, &encoding)? } else { Value::none() };
        sys.add(&format!("__{name}__"), &stream);
        sys.add(name, stream);
    }
    Ok(())
}

fn open_one(t: &Thread, io: &Value, config: &Config, fd: Fd, name: &str, encoding: &Value) -> PyResult {
    let (is_input, is_error) = (fd == 0, fd == 2);
    let is_unbuffered = config.level('u', "PYTHONUNBUFFERED") > 0;
    let (mode, is_raw) = (if is_input { "r" } else { "w" }, is_unbuffered && !is_input);
    let binary = call_method!(t, io, "open", fd, format!("{mode}b"), if is_raw { 0 } else { -1 }, (), (), (), false)?;
    let raw = if is_raw { binary.clone() } else { ops::get_attribute(t, &binary, intern!("raw"))? };
    ops::set_attribute(t, &raw, intern!("name"), &format!("<{name}>").into())?;
    let by_line = !is_unbuffered && (is_error || taipan_os::terminal::isatty(fd));
    let errors = if is_error { "backslashreplace" } else { &config.stream_errors };
    let stream = call_method!(t, io, "TextIOWrapper", binary, encoding, errors, "\n", by_line, is_unbuffered)?;
    ops::set_attribute(t, &stream, intern!("mode"), &mode.into())?;
    Ok(stream)
}

/// A stream of `sys`, unless it is missing or `None`.
pub fn get(t: &Thread, name: &Str) -> Option<Value> {
    t.interpreter().sys_attribute(name).filter(|stream| !stream.is_none())
}

/// Writes to `sys.stderr`, or to the process's own if that fails.
pub fn report(t: &Thread, text: &Str) {
    if get(t, intern!("stderr")).is_none_or(|stream| call_method!(t, &stream, "write", text).is_err()) {
        t.clear_exception();
        complain(text.to_string());
    }
}

pub fn flush(t: &Thread, name: &Str) -> PyResult<()> {
    let Some(stream) = get(t, name) else { return Ok(()) };
    let closed = ops::get_attribute(t, &stream, intern!("closed")).and_then(|closed| ops::truth(t, &closed));
    t.clear_exception();
    if closed.unwrap_or(false) { Ok(()) } else { call_method!(t, &stream, "flush").map(drop) }
}

/// Puts the program's output ahead of what is printed next. A failure is left for the last flush to report.
pub fn flush_quietly(t: &Thread) {
    for name in [intern!("stderr"), intern!("stdout")] {
        let _later = t.preserving_exception(|| flush(t, name));
    }
}
