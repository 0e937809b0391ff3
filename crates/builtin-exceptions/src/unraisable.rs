//! Exceptions that have nowhere to go, such as those of finalisers.

use crate::display::{push_class_name, push_shown, push_traceback, stderr, triple, write_and_flush};
use taipan_core::audit;
use taipan_core::exception::{BaseException, WRITE_UNRAISABLE};
use taipan_core::native::SYS;
use taipan_core::prelude::*;
use taipan_core::structseq::StructSeq;

static HOOK_ARGUMENTS: StructSeq = StructSeq::new(
    "UnraisableHookArgs",
    "What sys.unraisablehook is told.",
    &["exc_type", "exc_value", "exc_traceback", "err_msg", "object"],
    5,
);

/// Takes the pending exception, and returns the fields of `HOOK_ARGUMENTS`.
fn take_details(t: &Thread, message: Option<&str>, object: Option<&Value>) -> Vec<Value> {
    let exception = t.take_exception();
    if let (Some(exception), Some(frame)) = (exception.downcast::<BaseException>(), t.frame())
        && !exception.traceback.is_set()
    {
        exception.passed_through(frame);
    }
    triple(&exception).into_iter().chain([message.into(), object.into()]).collect()
}

#[hook(WRITE_UNRAISABLE)]
fn write_unraisable(t: &Thread, message: Option<&str>, object: Option<&Value>) {
    let mut details = take_details(t, message, object);
    if let Some(hook) = t.interpreter().sys_attribute(intern!("unraisablehook")).filter(|hook| !hook.is_none()) {
        let arguments = HOOK_ARGUMENTS.make(details);
        details = match audit!(t, "sys.unraisablehook", &hook, &arguments).map(|()| call!(t, &hook, arguments)) {
            Ok(Ok(_)) => return,
            Ok(Err(Raised)) => take_details(t, Some("Exception ignored in sys.unraisablehook"), Some(&hook)),
            Err(Raised) => take_details(t, Some("Exception ignored in audit hook"), None),
        };
    }
    _ = show(t, &details);
    t.clear_exception();
}

fn show(t: &Thread, details: &[Value]) -> PyResult<()> {
    let (Some(file), [class, exception, traceback, message, object]) = (stderr(t), details) else { return Ok(()) };
    let mut out = TextBuf::new();
    if !message.is_none() || !object.is_none() {
        out.push_text(message.downcast().unwrap_or(intern!("Exception ignored in")).as_text());
        out.push_char(':');
        if !object.is_none() {
            out.push_char(' ');
            push_shown(t, &mut out, ops::repr, object, "<object repr() failed>");
        }
        out.push_char('\n');
    }
    push_traceback(t, &mut out, traceback);
    if !class.is_none() {
        push_class_name(t, &mut out, class);
        if !exception.is_none() {
            out.push_str(": ");
            push_shown(t, &mut out, ops::str, exception, "<exception str() failed>");
        }
        out.push_char('\n');
    }
    write_and_flush(t, &file, &out)
}

/// Show on `sys.stderr` an exception that could not be raised.
#[function(SYS, "unraisablehook(unraisable, /)")]
fn unraisablehook(t: &Thread, unraisable: &Value) -> PyResult<()> {
    match unraisable.downcast::<Tuple>().filter(|it| std::ptr::eq(it.class(), HOOK_ARGUMENTS.class())) {
        Some(details) => show(t, details.as_slice()),
        None => raise!(t, TypeError, "sys.unraisablehook argument type must be UnraisableHookArgs"),
    }
}
