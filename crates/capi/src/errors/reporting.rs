//! Showing exceptions, and the errors that end the process.

use crate::prelude::*;
use taipan_builtin_exceptions::display;
use taipan_core::import::import_attribute;

#[export]
fn PyErr_PrintEx(t: &Thread, is_recorded: c_int) {
    if !t.has_exception() {
        return;
    }
    let (sys, names) =
        (t.interpreter().sys(), ["last_exc", "last_type", "last_value", "last_traceback"].map(Str::interned));
    let before = names.each_ref().map(|name| sys.get_str(name));
    display::REPORT_UNCAUGHT.get()(t);
    for (name, value) in names.iter().zip(before).filter(|_| is_recorded == 0) {
        match value {
            Some(value) => sys.set_str(name, value),
            None => drop(sys.remove_str(name)),
        }
    }
}

#[export]
pub fn PyErr_Print(t: &Thread) {
    PyErr_PrintEx(t, 1);
}

#[export]
fn PyErr_DisplayException(t: &Thread, exception: &Value) {
    display::display(t, exception);
}

#[export]
fn PyErr_Display(t: &Thread, _class: Option<&Value>, exception: &Value) {
    display::display(t, exception);
}

#[export]
fn PyErr_WriteUnraisable(t: &Thread, object: Option<&Value>) {
    if t.has_exception() {
        exception::write_unraisable(t, None, object);
    }
}

#[export]
fn PyTraceBack_Print(t: &Thread, traceback: &exception::Traceback, file: &Value) -> PyResult<()> {
    call_method!(t, file, "write", "Traceback (most recent call last):\n")?;
    call!(t, &import_attribute(t, "traceback", "print_tb")?, traceback, (), file).map(drop)
}

#[export]
fn PyErr_ProgramTextObject(t: &Thread, filename: Option<&Value>, line: c_int) -> Option<Value> {
    let read = || call!(t, &import_attribute(t, "linecache", "getline")?, filename, line);
    t.preserving_exception(|| read().ok()).filter(|text| text.downcast().is_some_and(|text: &Str| !text.is_empty()))
}

fn decoded(filename: Option<&CStr>) -> Option<Value> {
    filename.map(|name| Str::from_os_bytes(name.to_bytes()).into())
}

#[export]
fn PyErr_ProgramText(t: &Thread, filename: Option<&CStr>, line: c_int) -> Option<Value> {
    PyErr_ProgramTextObject(t, decoded(filename).as_ref(), line)
}

#[export]
fn PyErr_SyntaxLocationObject(t: &Thread, filename: Option<&Value>, line: c_int, column: c_int) {
    let Some(error) = t.pending_exception() else { return };
    let attributes = [
        ("lineno", Some(line.into())),
        ("offset", Some(Some(column).filter(|&column| column >= 0).into())),
        ("filename", filename.cloned()),
        ("text", PyErr_ProgramTextObject(t, filename, line)),
    ];
    for (name, value) in attributes {
        t.preserving_exception(|| value.map(|value| ops::set_attribute(t, &error, &Str::interned(name), &value)));
    }
}

#[export]
fn PyErr_RangedSyntaxLocationObject(
    t: &Thread,
    filename: Option<&Value>,
    line: c_int,
    column: c_int,
    end_line: c_int,
    end_column: c_int,
) {
    PyErr_SyntaxLocationObject(t, filename, line, column);
    let Some(error) = t.pending_exception() else { return };
    for (name, number) in [(intern!("end_lineno"), end_line), (intern!("end_offset"), end_column)] {
        _ = t.preserving_exception(|| ops::set_attribute(t, &error, name, &Some(number).filter(|&it| it >= 0).into()));
    }
}

#[export]
fn PyErr_SyntaxLocationEx(t: &Thread, filename: Option<&CStr>, line: c_int, column: c_int) {
    PyErr_SyntaxLocationObject(t, decoded(filename).as_ref(), line, column);
}

#[export]
fn PyErr_SyntaxLocation(t: &Thread, filename: Option<&CStr>, line: c_int) {
    PyErr_SyntaxLocationEx(t, filename, line, -1);
}

#[export]
fn _Py_FatalErrorFunc(function: Option<&CStr>, message: Option<&CStr>) -> ! {
    let parts: Vec<_> = function.into_iter().chain(message).map(CStr::to_string_lossy).collect();
    eprintln!("Fatal Python error: {}", parts.join(": "));
    std::process::abort()
}

#[export]
fn Py_FatalError(message: Option<&CStr>) -> ! {
    _Py_FatalErrorFunc(None, message)
}
