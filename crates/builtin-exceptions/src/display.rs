//! Showing exceptions that nothing caught.
//!
//! The `traceback` module does that best. The plainer text made here serves unraisable errors, and the times when that
//! module cannot run: early in start-up, late in shutdown, or with no stack left.

use crate::traceback::entries;
use std::ffi::OsString;
use std::fmt::Write as _;
use std::io::Write as _;
use std::os::unix::ffi::OsStringExt;
use taipan_core::exception::{BaseException, RuntimeError, SyntaxError, SystemExit, Traceback};
use taipan_core::native::SYS;
use taipan_core::native::plural;
use taipan_core::prelude::*;
use taipan_core::{audit, import};
use taipan_parser::{decode_source, normalize_newlines};

const DEFAULT_LIMIT: isize = 1000;
/// How many times the same line is shown in a row.
const MOST_REPEATS: usize = 3;

/// The text of a line of a source file, with its newline, if that can be read.
pub fn source_line(t: &Thread, filename: &Str, line: i32) -> Option<String> {
    let index = usize::try_from(line).ok()?.checked_sub(1)?;
    let path = OsString::from_vec(t.preserving_exception(|| filename.to_os_bytes(t)).ok()?);
    // Reading a pipe or a device could wait for ever.
    std::fs::metadata(&path).ok().filter(std::fs::Metadata::is_file)?;
    let bytes = std::fs::read(path).ok()?;
    let decode = |bytes: &[u8], encoding: &str| Str::decode(t, bytes, encoding, "replace").map(|text| text.to_string());
    let source =
        t.preserving_exception(|| decode_source(&bytes, decode)).unwrap_or_else(|_| String::from_utf8_lossy(&bytes));
    normalize_newlines(&source, false).split_inclusive('\n').nth(index).map(str::to_owned)
}

/// `sys.stderr`, unless that is missing or `None`.
pub(crate) fn stderr(t: &Thread) -> Option<Value> {
    t.interpreter().sys_attribute(intern!("stderr")).filter(|file| !file.is_none())
}

pub(crate) fn write_and_flush(t: &Thread, file: &Value, text: &TextBuf) -> PyResult<()> {
    call_method!(t, file, "write", Str::from_text(text.as_text()))?;
    call_method!(t, file, "flush").map(drop)
}

/// Writes to `sys.stderr`, or failing that to the process's own.
pub(crate) fn report(t: &Thread, text: &TextBuf) {
    let file = t.interpreter().sys_attribute(intern!("stderr"));
    let write = |file: &Value| call_method!(t, file, "write", Str::from_text(text.as_text()));
    t.preserving_exception(|| match file.filter(|file| file.is_none() || write(file).is_ok()) {
        Some(file) => _ = call_method!(t, &file, "flush"),
        None => _ = write!(std::io::stderr(), "{}", text.as_text()),
    });
}

/// Appends what `show` makes of `value`, or `fallback` if that fails.
pub(crate) fn push_shown(
    t: &Thread,
    out: &mut TextBuf,
    show: fn(&Thread, &Value) -> PyResult<Ref<Str>>,
    value: &Value,
    fallback: &str,
) {
    match t.preserving_exception(|| show(t, value)) {
        Ok(text) => out.push_text(text.as_text()),
        Err(Raised) => out.push_str(fallback),
    }
}

pub(crate) fn push_traceback(t: &Thread, out: &mut TextBuf, traceback: &Value) {
    let limit = t.interpreter().sys_attribute(intern!("tracebacklimit")).filter(number::is_int);
    let limit = limit.map_or(Ok(DEFAULT_LIMIT), |limit| number::to_isize_clamped(t, &limit)).unwrap_or(0).max(0);
    let place = |entry: Ref<Traceback>| (entry.frame.frame().code.clone(), entry.line().unwrap_or(-1));
    let places: Vec<_> = entries(traceback.clone().into_ref().ok()).map(place).collect();
    let places = &places[places.len().saturating_sub(limit as usize)..];
    out.push_str(if places.is_empty() { "" } else { "Traceback (most recent call last):\n" });
    for run in places.chunk_by(|a, b| a.0.as_ptr() == b.0.as_ptr() && a.1 == b.1) {
        let (code, line) = &run[0];
        let source = source_line(t, &code.filename.get(), *line);
        for _ in 0..run.len().min(MOST_REPEATS) {
            _ = writeln!(out, "  File \"{}\", line {line}, in {}", code.filename.get(), code.name);
            source.iter().for_each(|source| _ = writeln!(out, "    {}", source.trim()));
        }
        if let Some(more @ 1..) = run.len().checked_sub(MOST_REPEATS) {
            _ = writeln!(out, "  [Previous line repeated {more} more time{}]", plural(more));
        }
    }
}

pub(crate) fn push_class_name(t: &Thread, out: &mut TextBuf, class: &Value) {
    let text_of = |name| t.preserving_exception(|| ops::get_attribute(t, class, name)).ok()?.into_ref::<Str>().ok();
    _ = match text_of(intern!("__module__")) {
        Some(module) if module.equals("builtins") || module.equals("__main__") => Ok(()),
        Some(module) => write!(out, "{module}."),
        None => write!(out, "<unknown>."),
    };
    out.push_text(text_of(intern!("__qualname__")).as_deref().unwrap_or(intern!("<unknown>")).as_text());
}

fn push_exception(t: &Thread, out: &mut TextBuf, exception: &BaseException) {
    push_traceback(t, out, &exception.traceback.get().unwrap_or_default());
    let mut subject = exception.to_value();
    if let Some(error) = exception.as_value().downcast::<SyntaxError>().filter(|error| error.lineno.is_set()) {
        for (prefix, part) in [("  File \"", &error.filename), ("\", line ", &error.lineno)] {
            out.push_str(prefix);
            push_shown(t, out, ops::str, &part.get().unwrap_or_default(), "?");
        }
        out.push_char('\n');
        subject = error.msg.get().unwrap_or_default();
    }
    push_class_name(t, out, &exception.class().to_value());
    let mut message = TextBuf::new();
    push_shown(t, &mut message, ops::str, &subject, "<exception str() failed>");
    out.push_str(if message.is_empty() { "" } else { ": " });
    out.push_text(message.as_text());
    out.push_char('\n');
}

/// An exception after its causes and contexts.
fn plain_text(t: &Thread, exception: &Value) -> TextBuf {
    const CAUSE: &str = "\nThe above exception was the direct cause of the following exception:\n\n";
    const CONTEXT: &str = "\nDuring handling of the above exception, another exception occurred:\n\n";
    let (mut chain, mut seen) = (Vec::new(), std::collections::HashSet::new());
    let mut next = Some((exception.clone(), ""));
    while let Some((exception, transition)) = next.filter(|(exception, _)| seen.insert(exception.word()))
        && let Ok(exception) = exception.into_ref::<BaseException>()
    {
        let context = exception.context.get().filter(|_| !exception.suppress_context.get());
        next = exception.cause.get().map(|cause| (cause, CAUSE)).or(context.map(|context| (context, CONTEXT)));
        chain.push((exception, transition));
    }
    let mut out = TextBuf::new();
    if chain.is_empty() {
        _ = writeln!(
            out,
            "TypeError: print_exception(): Exception expected for value, {} found",
            exception.type_name()
        );
    }
    for (exception, transition) in chain.iter().rev() {
        push_exception(t, &mut out, exception);
        out.push_str(transition);
    }
    out
}

/// Shows an exception on `sys.stderr`, with its traceback and all that led to it.
pub fn display(t: &Thread, exception: &Value) {
    if t.interpreter().sys_attribute(intern!("stderr")).is_some_and(|file| file.is_none()) {
        return;
    }
    t.preserving_exception(|| {
        let printer = import::import_attribute(t, "traceback", "_print_exception_bltin");
        if printer.and_then(|printer| call!(t, &printer, exception)).is_err() {
            t.clear_exception();
            report(t, &plain_text(t, exception));
        }
    });
}

/// An exception's class, itself and its traceback.
pub(crate) fn triple(exception: &Value) -> [Value; 3] {
    let traceback = exception.downcast::<BaseException>().and_then(|exception| exception.traceback.get());
    [exception.class().into(), exception.clone(), traceback.into()]
}

/// Treats the pending exception as one that ended the program: prints it, or exits if it is a `SystemExit`.
pub static REPORT_UNCAUGHT: taipan_core::hooks::Hook<fn(&Thread)> = taipan_core::hooks::Hook::empty();

/// Takes the pending exception, records it as `sys.last_exc` and hands it to `sys.excepthook`. If the hook raises
/// `SystemExit`, that is left pending.
pub fn print_pending(t: &Thread) {
    let (exception, sys) = (t.take_exception(), t.interpreter().sys());
    let parts = triple(&exception);
    sys.set_str(intern!("last_exc"), exception.clone());
    let names = [intern!("last_type"), intern!("last_value"), intern!("last_traceback")];
    names.iter().zip(&parts).for_each(|(name, part)| sys.set_str(name, part.clone()));
    let hook = sys.get_str(intern!("excepthook"));
    match t.catch::<RuntimeError, _>(audit!(t, "sys.excepthook", hook.as_ref(), &parts[0], &parts[1], &parts[2])) {
        Ok(Some(())) => {}
        Ok(None) => return,
        Err(Raised) => exception::write_unraisable(t, Some("Exception ignored in audit hook"), None),
    }
    match hook.map(|hook| ops::call(t, &hook, Args::new(&parts))) {
        Some(Ok(_)) => return,
        Some(Err(Raised)) if t.exception_is::<SystemExit>() => return,
        Some(Err(Raised)) => {
            let failure = t.take_exception();
            report(t, &"Error in sys.excepthook:\n".into());
            display(t, &failure);
            report(t, &"\nOriginal exception was:\n".into());
        }
        None => report(t, &"sys.excepthook is missing\n".into()),
    }
    display(t, &exception);
}

/// Show an exception and its traceback on `sys.stderr`.
#[function(SYS, "excepthook(exctype, value, traceback, /)")]
fn excepthook(t: &Thread, _class: &Value, exception: &Value, traceback: &Value) {
    if let Some(exception) = exception.downcast::<BaseException>()
        && !exception.traceback.is_set()
        && traceback.is_exactly::<Traceback>()
    {
        exception.traceback.set(Some(traceback.clone()));
    }
    display(t, exception);
}

#[module_init(SYS)]
fn keep_original_hooks(_t: &Thread, sys: &Module) -> PyResult<()> {
    sys.add("__excepthook__", sys.dict().get_str(intern!("excepthook")));
    sys.add("__unraisablehook__", sys.dict().get_str(intern!("unraisablehook")));
    Ok(())
}
