//! The fields of exception objects.

use crate::prelude::*;
use exception::{BaseException, CodecFault, Traceback, UnicodeDecodeError, UnicodeEncodeError, UnicodeTranslateError};

#[export]
fn PyException_GetTraceback(exception: &BaseException) -> Option<Value> {
    exception.traceback.get()
}

#[export]
fn PyException_SetTraceback(t: &Thread, exception: &BaseException, traceback: Option<&Value>) -> PyResult<()> {
    let traceback = traceback.and_then(Value::unless_none);
    if traceback.is_some_and(|traceback| !traceback.is_exactly::<Traceback>()) {
        raise!(t, TypeError, "__traceback__ must be a traceback or None");
    }
    exception.traceback.set(traceback.cloned());
    Ok(())
}

#[export]
fn PyException_GetCause(exception: &BaseException) -> Option<Value> {
    exception.cause.get()
}

#[export]
fn PyException_SetCause(exception: &BaseException, cause: Option<Value>) {
    exception.set_cause(cause);
}

#[export]
fn PyException_GetContext(exception: &BaseException) -> Option<Value> {
    exception.context.get()
}

#[export]
fn PyException_SetContext(exception: &BaseException, context: Option<Value>) {
    exception.context.set(context);
}

#[export]
fn PyException_GetArgs(exception: &BaseException) -> Ref<Tuple> {
    exception.args.get()
}

#[export]
fn PyException_SetArgs(exception: &BaseException, args: &Tuple) {
    exception.args.set(args.to_ref());
}

#[export]
unsafe fn PyUnicodeDecodeError_Create(
    t: &Thread,
    encoding: &str,
    bytes: *const u8,
    len: usize,
    start: isize,
    end: isize,
    reason: &str,
) -> PyResult {
    // SAFETY: C vouches for the length.
    let bytes = Bytes::new(if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(bytes, len) } });
    call!(t, &UnicodeDecodeError::static_type().as_value(), encoding, bytes, start, end, reason)
}

fn required(t: &Thread, field: &Field<Option<Value>>, name: &str) -> PyResult {
    field.get().ok_or_else(|| error!(t, TypeError, "UnicodeError '{name}' attribute is not set"))
}

fn length_of_object(t: &Thread, fault: &CodecFault) -> PyResult<isize> {
    Ok(ops::length(t, &required(t, &fault.object, "object")?)? as isize)
}

macro_rules! unicode_errors {
    ($($class:ident: $($encoding:ident)?, $object:ident $start:ident $set_start:ident $end:ident $set_end:ident $reason:ident $set_reason:ident;)*) => {$(
        const _: () = {
            fn fault<'a>(t: &Thread, error: &'a Value) -> PyResult<&'a CodecFault> {
                let refuse = || error!(t, TypeError, "expecting a {} object, got {}", stringify!($class), error.class().full_name());
                error.downcast::<$class>().map(|error| &error.fault).ok_or_else(refuse)
            }

            $(
                #[export]
                fn $encoding(t: &Thread, error: &Value) -> PyResult {
                    required(t, &fault(t, error)?.encoding, "encoding")
                }
            )?

            #[export]
            fn $object(t: &Thread, error: &Value) -> PyResult {
                required(t, &fault(t, error)?.object, "object")
            }

            #[export]
            fn $reason(t: &Thread, error: &Value) -> PyResult {
                required(t, &fault(t, error)?.reason, "reason")
            }

            #[export]
            fn $set_reason(t: &Thread, error: &Value, reason: &str) -> PyResult<()> {
                fault(t, error).map(|fault| fault.reason.set(Some(reason.into())))
            }

            #[export]
            fn $start(t: &Thread, error: &Value, mut start: Out<isize>) -> PyResult<()> {
                let fault = fault(t, error)?;
                length_of_object(t, fault).map(|len| start.put(fault.start.get().min(len - 1).max(0)))
            }

            #[export]
            fn $end(t: &Thread, error: &Value, mut end: Out<isize>) -> PyResult<()> {
                let fault = fault(t, error)?;
                length_of_object(t, fault).map(|len| end.put(fault.end.get().max(1).min(len)))
            }

            #[export]
            fn $set_start(t: &Thread, error: &Value, start: isize) -> PyResult<()> {
                fault(t, error).map(|fault| fault.start.set(start))
            }

            #[export]
            fn $set_end(t: &Thread, error: &Value, end: isize) -> PyResult<()> {
                fault(t, error).map(|fault| fault.end.set(end))
            }
        };
    )*};
}

unicode_errors! {
    UnicodeDecodeError: PyUnicodeDecodeError_GetEncoding, PyUnicodeDecodeError_GetObject
        PyUnicodeDecodeError_GetStart PyUnicodeDecodeError_SetStart PyUnicodeDecodeError_GetEnd
        PyUnicodeDecodeError_SetEnd PyUnicodeDecodeError_GetReason PyUnicodeDecodeError_SetReason;
    UnicodeEncodeError: PyUnicodeEncodeError_GetEncoding, PyUnicodeEncodeError_GetObject
        PyUnicodeEncodeError_GetStart PyUnicodeEncodeError_SetStart PyUnicodeEncodeError_GetEnd
        PyUnicodeEncodeError_SetEnd PyUnicodeEncodeError_GetReason PyUnicodeEncodeError_SetReason;
    UnicodeTranslateError: , PyUnicodeTranslateError_GetObject
        PyUnicodeTranslateError_GetStart PyUnicodeTranslateError_SetStart PyUnicodeTranslateError_GetEnd
        PyUnicodeTranslateError_SetEnd PyUnicodeTranslateError_GetReason PyUnicodeTranslateError_SetReason;
}
