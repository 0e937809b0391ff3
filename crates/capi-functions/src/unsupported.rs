//! Functions that the runtime has no counterpart of. Libraries often link to one that they seldom call, such as those
//! that can also embed Python, so each exists and raises `NotImplementedError`.

use crate::prelude::*;
use taipan_capi::{Outcome, expose_pending_exception};

/// Some are meant to be called without the GIL.
fn refuse(function: &str) {
    Thread::with_gil(|t| {
        error!(t, NotImplementedError, "Taipan does not support {function}()");
        expose_pending_exception();
    });
}

/// The parameters are ignored, which the calling convention allows.
macro_rules! unsupported {
    ($($result:ty: $($name:ident)*;)*) => {$($(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> $result {
            refuse(stringify!($name));
            <$result as Outcome>::FAILURE
        }
    )*)*};
}

unsupported! {
    *const c_void: Py_NewInterpreter PyInterpreterState_New;
    c_int: Py_EndInterpreter PyInterpreterState_Clear PyInterpreterState_Delete _PyThreadState_Init;
    c_int: Py_Main Py_BytesMain Py_Finalize Py_FinalizeEx PyImport_AppendInittab PyImport_ExtendInittab PyConfig_Set;
    c_int: PyFunction_AddWatcher PyFunction_ClearWatcher PyCode_AddWatcher PyCode_ClearWatcher;
    c_int: PyFunction_SetVectorcall _PyInterpreterState_SetEvalFrameFunc PyRefTracer_SetTracer;
}

/// None can be set.
#[export]
fn PyRefTracer_GetTracer(mut data: Out<*const c_void>) -> *const c_void {
    data.put(std::ptr::null());
    std::ptr::null()
}
