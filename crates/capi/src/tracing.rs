//! Trace and profile functions that are written in C.

use crate::calling::{Passed, call_c, status};
use crate::prelude::*;
use taipan_core::audit;
use taipan_core::frame::FrameObject;
use taipan_interp::tracing::{NativeListener, set_profile_function, set_trace_function};

/// In the order of C's `PyTrace_*`.
const EVENTS: [&str; 8] = ["call", "exception", "line", "return", "c_call", "c_exception", "c_return", "opcode"];

fn listener(function: usize, object: Option<Borrowed>) -> Value {
    let is_null = object.is_none();
    let notify = move |t: &Thread, object: &Value, frame: &FrameObject, event: &Str, argument: &Value| {
        let object = (!is_null).then(|| Lent::of(object));
        let event = EVENTS.iter().position(|name| event.equals(name)).ok_or_else(bad_internal_call)? as c_int;
        status(t, call_c!(function, object, Lent::object(frame), event, Passed::new(argument).get() => c_int)).map(drop)
    };
    (function != 0).then(|| NativeListener::new(object.into(), Box::new(notify))).into()
}

macro_rules! setters {
    ($($name:ident $event:literal $set:ident $for_all_threads:literal;)*) => {$(
        #[export]
        fn $name(t: &Thread, function: usize, object: Option<Borrowed>) {
            match audit!(t, $event) {
                Ok(()) => $set(t, &listener(function, object), $for_all_threads),
                Err(Raised) => exception::write_unraisable(t, Some(concat!("Exception ignored in ", stringify!($name))), None),
            }
        }
    )*};
}

setters! {
    PyEval_SetTrace "sys.settrace" set_trace_function false;
    PyEval_SetTraceAllThreads "sys.settrace" set_trace_function true;
    PyEval_SetProfile "sys.setprofile" set_profile_function false;
    PyEval_SetProfileAllThreads "sys.setprofile" set_profile_function true;
}

#[export]
unsafe fn PyThreadState_EnterTracing(state: *const Thread) {
    // SAFETY: C vouches for the state.
    unsafe { &*state }.is_tracing.set(true);
}

#[export]
unsafe fn PyThreadState_LeaveTracing(state: *const Thread) {
    // SAFETY: C vouches for the state.
    unsafe { &*state }.is_tracing.set(false);
}
