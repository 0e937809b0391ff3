//! What the interpreter and the core ask of the JIT.

use crate::frame::{Frame, FrameLink};
use crate::hooks::Hook;

/// Builds the frames of an activation of compiled code, and returns the innermost.
pub static EXPAND_ACTIVATION: Hook<fn(FrameLink) -> *const Frame> = Hook::empty();
/// The function of an activation's innermost frame, which need not be built for that.
pub static FUNCTION_OF_ACTIVATION: Hook<fn(FrameLink) -> crate::Ref<crate::Function>> = Hook::empty();
/// An activation holds no reference to its code object, which the function may be about to drop.
pub static FUNCTION_WILL_CHANGE: Hook<fn(&crate::Function)> = Hook::empty();
