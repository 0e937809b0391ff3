//! Frame objects.

use crate::generator::finalize;
use crate::locals_proxy::LocalsProxy;
use taipan_core::Code;
use taipan_core::frame::FrameObject;
use taipan_core::generator::{Generator, State};
use taipan_core::prelude::*;

#[slot(FrameObject, repr)]
fn repr(t: &Thread, this: &FrameObject) -> PyResult<String> {
    let (code, line) = (this.frame().code.clone(), this.frame().line().unwrap_or(-1));
    let file = ops::repr(t, &code.filename.get().as_value())?;
    Ok(format!("<frame at {:#x}, file {file}, line {line}, code {}>", this.as_value().word(), code.name))
}

/// The caller's frame, or None.
#[getter(FrameObject, "f_back")]
fn back(this: &FrameObject) -> Option<Ref<FrameObject>> {
    this.back()
}

/// The code that the frame runs.
#[getter(FrameObject, "f_code")]
fn code(this: &FrameObject) -> Ref<Code> {
    this.frame().code.clone()
}

/// The global namespace.
#[getter(FrameObject, "f_globals")]
fn globals(this: &FrameObject) -> Ref<Dict> {
    this.frame().globals().to_ref()
}

/// The built-in namespace.
#[getter(FrameObject, "f_builtins")]
fn builtins(this: &FrameObject) -> Value {
    this.frame().builtins().clone()
}

/// The local namespace, or a view of a function's variables that writes through to them.
#[getter(FrameObject, "f_locals")]
fn locals(t: &Thread, this: &FrameObject) -> PyResult {
    if this.frame().has_fast_locals() { Ok(LocalsProxy::new(this).allocate().into()) } else { this.frame().locals(t) }
}

/// The offset in the bytecode of the last instruction that was started.
#[getter(FrameObject, "f_lasti")]
fn last_instruction(this: &FrameObject) -> usize {
    this.frame().offset()
}

/// The current line.
#[getter(FrameObject, "f_lineno")]
fn line(this: &FrameObject) -> Option<i32> {
    this.frame().line()
}

#[setter(FrameObject, "f_lineno")]
fn set_line(t: &Thread, this: &FrameObject, line: Option<&Value>) -> PyResult<()> {
    match line {
        None => raise!(t, AttributeError, "cannot delete attribute"),
        Some(line) if !line.is_exactly::<number::Int>() => raise!(t, ValueError, "lineno must be an integer"),
        Some(line) => {
            let line = number::as_i64(line).and_then(|line| line.try_into().ok());
            taipan_interp::tracing::jump_to_line(
                t,
                this,
                line.ok_or_else(|| error!(t, ValueError, "lineno out of range"))?,
            )
        }
    }
}

/// The generator or coroutine that owns the frame, or None.
#[getter(FrameObject, "f_generator")]
fn generator(this: &FrameObject) -> Option<Ref<Generator>> {
    Generator::around(this.frame()).filter(|it| it.header().refcount() > 0).map(Generator::to_ref)
}

/// The function that traces this frame, or None.
#[getter(FrameObject, "f_trace")]
fn trace(this: &FrameObject) -> Option<Value> {
    this.trace.get()
}

#[setter(FrameObject, "f_trace")]
fn set_trace(this: &FrameObject, function: Option<&Value>) {
    this.trace.set(function.and_then(Value::unless_none).cloned());
}

fn switch(t: &Thread, value: Option<&Value>) -> PyResult<bool> {
    let Some(value) = value else { raise!(t, TypeError, "can't delete numeric/char attribute") };
    value.as_bool().ok_or_else(|| error!(t, TypeError, "attribute value type must be bool"))
}

/// Whether the trace function hears of each line.
#[getter(FrameObject, "f_trace_lines")]
fn traces_lines(this: &FrameObject) -> bool {
    this.traces_lines.get()
}

#[setter(FrameObject, "f_trace_lines")]
fn set_traces_lines(t: &Thread, this: &FrameObject, value: Option<&Value>) -> PyResult<()> {
    switch(t, value).map(|on| this.traces_lines.set(on))
}

/// Whether the trace function hears of each instruction.
#[getter(FrameObject, "f_trace_opcodes")]
fn traces_opcodes(this: &FrameObject) -> bool {
    this.traces_opcodes.get()
}

#[setter(FrameObject, "f_trace_opcodes")]
fn set_traces_opcodes(t: &Thread, this: &FrameObject, value: Option<&Value>) -> PyResult<()> {
    if value.is_none() {
        raise!(t, AttributeError, "attribute 'f_trace_opcodes' of 'frame' objects cannot be deleted");
    }
    switch(t, value).map(|on| taipan_interp::tracing::trace_opcodes(this, on))
}

/// Release the frame's variables.
#[method(FrameObject, "clear(self, /)")]
fn clear(t: &Thread, this: &FrameObject) -> PyResult<()> {
    match generator(this).map(|it| (it.state.get(), it)) {
        Some((State::Suspended, _)) => raise!(t, RuntimeError, "cannot clear a suspended frame"),
        Some((State::Created, generator)) => finalize(t, &generator.as_value()),
        _ if this.has_finished() => this.clear(),
        _ => raise!(t, RuntimeError, "cannot clear an executing frame"),
    }
    Ok(())
}

/// The size in bytes, with the variables.
#[method(FrameObject, "__sizeof__(self, /)")]
fn size(this: &FrameObject) -> usize {
    size_of::<FrameObject>() + taipan_core::frame::Frame::size_with(this.frame().register_count)
}
