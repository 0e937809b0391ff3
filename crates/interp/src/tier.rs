//! What the interpreter tells the JIT.

use std::cell::Cell;
use taipan_core::frame::Frame;
use taipan_core::hooks::Hook;
use taipan_core::{Function, Global, PyResult, Thread, Value};

/// Compiled code for a whole call. It links and counts itself. It gets one argument for each parameter, and borrows
/// all but `Executable::taken_parameters`, which it takes out of the array.
pub type Entry = unsafe extern "C" fn(&Thread, &Function, *const Value) -> Option<Value>;

/// Compiled code runs on the native stack, so with less than this left calls stay in the interpreter.
pub const STACK_FOR_COMPILED_CODE: usize = 256 << 10;

/// What `Executable::countdown` starts at. Calls, back edges and resumptions each take one from it.
pub static FIRST_COUNTDOWN: Global<Cell<u32>> = Global::new(Cell::new(u32::MAX));

/// Tracing has begun: running compiled code must leave. None is entered, and no other hook is called, until it ends.
pub static TRACING_STARTED: Hook<fn()> = Hook::empty();
/// Called before the instruction at that index runs, while `Executable::observe` has it marked.
pub static OBSERVE: Hook<fn(&Thread, &Frame, u32)> = Hook::empty();
/// A call brought the countdown to zero; it has wrapped unless the hook sets it. The arguments are bound, no frame is
/// linked, and `Executable::compiled` is looked at afterwards.
pub static HOT_CALL: Hook<fn(&Thread, &Function)> = Hook::empty();
/// A back edge or a resumption brought the countdown to zero, and the frame's `pc` is the instruction to run next. The
/// hook may run the frame on. The interpreter then continues, or unwinds, at whatever its `pc` is.
pub static HOT_FRAME: Hook<fn(&Thread, &Frame) -> PyResult<()>> = Hook::empty();
