//! What the interpreter and the core ask of the JIT.

use crate::Global;
use crate::exception::TracebackField;
use crate::frame::{Frame, FrameLink};
use crate::hooks::Hook;
use std::cell::Cell;

/// Builds the frames of an activation of compiled code, and returns the innermost.
pub static EXPAND_ACTIVATION: Hook<fn(FrameLink) -> *const Frame> = Hook::empty();
/// The function of an activation's innermost frame, which need not be built for that.
pub static FUNCTION_OF_ACTIVATION: Hook<fn(FrameLink) -> crate::Ref<crate::Function>> = Hook::empty();
/// An activation holds no reference to its code object, which the function may be about to drop.
pub static FUNCTION_WILL_CHANGE: Hook<fn(&crate::Function)> = Hook::empty();
/// Whether compiled code is handling some exception whose traceback lacks the entry for the frame that caught it.
pub static TRACEBACKS_ARE_OWED: Global<Cell<bool>> = Global::new(Cell::new(false));
/// Adds that entry, if this is such a traceback.
pub static COMPLETE_TRACEBACK: Hook<fn(&TracebackField)> = Hook::empty();
