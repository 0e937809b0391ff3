//! The pending exception, and the one that is being handled.

mod classes;
mod instances;
pub mod reporting;

use crate::prelude::*;
use exception::{BaseException, ImportError, StopIteration};

type Slot<'a> = Out<'a, Option<Exposed>>;

#[export]
fn PyErr_Occurred(t: &Thread) -> *const Type {
    t.pending_exception().map_or(std::ptr::null(), |exception| exception.class())
}

#[export]
fn PyErr_Clear(t: &Thread) {
    t.clear_exception();
}

#[export]
fn PyErr_GivenExceptionMatches(exception: Option<Borrowed>, classes: Option<Borrowed>) -> bool {
    exception.zip(classes).is_some_and(|(exception, classes)| exception::matches(&exception, &classes))
}

#[export]
fn PyErr_ExceptionMatches(t: &Thread, classes: Option<Borrowed>) -> bool {
    PyErr_GivenExceptionMatches(t.pending_exception().as_ref().map(Value::borrowed), classes)
}

/// The instance that a class and a value stand for. The value may be one already, or its arguments.
fn normalized(t: &Thread, class: &Value, value: Option<&Value>) -> PyResult {
    let Some(class) = exception::as_exception_class(class) else {
        t.clear_exception();
        raise!(t, SystemError, "_PyErr_SetObject: exception {} is not a BaseException subclass", ops::repr(t, class)?);
    };
    match value.and_then(Value::unless_none) {
        Some(value) if value.class().is_subtype(class) => Ok(value.clone()),
        Some(value) => {
            exception::instantiate(t, class, value.downcast().map_or(std::slice::from_ref(value), Tuple::as_slice))
        }
        None => exception::instantiate(t, class, &[]),
    }
}

/// Like all that only raise, this returns null for those in C that pass the result on.
#[export]
pub fn PyErr_SetObject(t: &Thread, class: &Value, value: Option<&Value>) -> PyResult {
    let explain = |_| {
        let shown =
            t.preserving_exception(|| ops::repr(t, &value.into()).map_or("<unknown>".into(), |it| it.to_string()));
        let failed =
            |class: &Type| exception::add_note(t, &format!("Normalization failed: type={} args={shown}", class.name()));
        exception::as_exception_class(class).map_or(Raised, failed)
    };
    Err(exception::raise_instance(t, normalized(t, class, value).map_err(explain)?))
}

#[export]
fn PyErr_SetNone(t: &Thread, class: &Value) -> PyResult {
    PyErr_SetObject(t, class, None)
}

#[export]
fn PyErr_SetString(t: &Thread, class: &Value, message: &str) -> PyResult {
    PyErr_SetObject(t, class, Some(&message.into()))
}

#[export]
fn _PyErr_SetKeyError(t: &Thread, key: &Value) -> PyResult {
    Err(exception::key_error(t, key))
}

#[export]
fn PyErr_NoMemory(t: &Thread) -> PyResult {
    Err(exception::memory_error(t))
}

#[export]
fn PyErr_BadArgument(t: &Thread) -> PyResult {
    raise!(t, TypeError, "bad argument type for built-in operation")
}

#[export]
fn PyErr_BadInternalCall() -> PyResult {
    Err(bad_internal_call())
}

#[export]
fn _PyErr_BadInternalCall(t: &Thread, file: &str, line: c_int) -> PyResult {
    raise!(t, SystemError, "{file}:{line}: bad argument to internal function")
}

fn raise_errno(t: &Thread, errno: Option<i32>, class: &Value, filenames: &[&Value]) -> PyResult {
    let raised = exception::os_error(t, errno.unwrap_or(0), filenames);
    if class.is(&exception::OSError::static_type().as_value()) || !t.exception_is::<exception::OSError>() {
        return Err(raised);
    }
    // `OSError` keeps only the number and its text among its arguments.
    let error = t.take_exception();
    let mut arguments =
        error.downcast::<BaseException>().ok_or_else(bad_internal_call)?.args.get().as_slice()[..2].to_vec();
    arguments.extend(filenames.first().copied().cloned());
    arguments.extend(filenames.get(1).into_iter().flat_map(|&second| [Value::small(0), second.clone()]));
    PyErr_SetObject(t, class, Some(&Tuple::from_vec(arguments).into()))
}

fn errno() -> Option<i32> {
    std::io::Error::last_os_error().raw_os_error()
}

#[export]
fn PyErr_SetFromErrnoWithFilenameObjects(
    t: &Thread,
    class: &Value,
    first: Option<&Value>,
    second: Option<&Value>,
) -> PyResult {
    raise_errno(t, errno(), class, &first.into_iter().chain(second).collect::<Vec<_>>())
}

#[export]
fn PyErr_SetFromErrnoWithFilenameObject(t: &Thread, class: &Value, filename: Option<&Value>) -> PyResult {
    raise_errno(t, errno(), class, filename.as_slice())
}

#[export]
fn PyErr_SetFromErrnoWithFilename(t: &Thread, class: &Value, filename: Option<&CStr>) -> PyResult {
    raise_errno(t, errno(), class, filename.map(|name| Str::from_os_bytes(name.to_bytes()).into()).as_ref().as_slice())
}

#[export]
fn PyErr_SetFromErrno(t: &Thread, class: &Value) -> PyResult {
    raise_errno(t, errno(), class, &[])
}

#[export]
pub fn PyErr_SetImportErrorSubclass(
    t: &Thread,
    class: &Value,
    message: Option<&Value>,
    name: Option<&Value>,
    path: Option<&Value>,
) -> PyResult {
    if !class.downcast::<Type>().is_some_and(|class| class.is_subtype(ImportError::static_type())) {
        raise!(t, TypeError, "expected a subclass of ImportError");
    }
    let Some(message) = message else { raise!(t, TypeError, "expected a message argument") };
    let (values, names) = ([message.clone(), name.into(), path.into()], tuple![intern!("name"), intern!("path")]);
    Err(exception::raise_instance(t, ops::call(t, class, Args::with_names(&values, Some(&names)))?))
}

#[export]
pub fn PyErr_SetImportError(
    t: &Thread,
    message: Option<&Value>,
    name: Option<&Value>,
    path: Option<&Value>,
) -> PyResult {
    PyErr_SetImportErrorSubclass(t, &ImportError::static_type().as_value(), message, name, path)
}

pub use PyErr_SetImportError as raise_import_error;

#[export]
fn PyErr_GetRaisedException(t: &Thread) -> Option<Value> {
    t.has_exception().then(|| t.take_exception())
}

#[export]
fn PyErr_SetRaisedException(t: &Thread, exception: Option<Value>) {
    match exception {
        Some(exception) => _ = t.restore_exception(exception),
        None => t.clear_exception(),
    }
}

fn traceback_of(exception: &Value) -> Option<Value> {
    exception.downcast::<BaseException>()?.traceback.get()
}

#[export]
fn PyErr_Fetch(t: &Thread, mut class: Slot, mut value: Slot, mut traceback: Slot) {
    let exception = PyErr_GetRaisedException(t);
    class.give(exception.as_ref().map(|exception| exception.class().into()));
    traceback.give(exception.as_ref().and_then(traceback_of));
    value.give(exception);
}

#[export]
fn PyErr_Restore(t: &Thread, class: Option<Value>, value: Option<Value>, traceback: Option<Value>) -> PyResult<()> {
    t.clear_exception();
    let Some(class) = class else { return Ok(()) };
    let exception = normalized(t, &class, value.as_ref())?;
    let traceback = traceback.filter(|traceback| !traceback.is_none());
    if traceback.as_ref().is_some_and(|traceback| !traceback.is_exactly::<exception::Traceback>()) {
        raise!(t, TypeError, "traceback must be a Traceback or None");
    }
    exception.downcast::<BaseException>().inspect(|exception| exception.traceback.set(traceback));
    Err(t.restore_exception(exception))
}

#[export]
fn PyErr_NormalizeException(t: &Thread, class: &mut Option<Exposed>, value: &mut Option<Exposed>) {
    if let Some(given) = class.as_deref().filter(|class| exception::as_exception_class(class).is_some()) {
        let exception =
            t.preserving_exception(|| normalized(t, given, value.as_deref()).unwrap_or_else(|_| t.take_exception()));
        *class = Some(Exposed::new(exception.class().into()));
        *value = Some(Exposed::new(exception));
    }
}

#[export]
fn _PyErr_ChainExceptions1(t: &Thread, earlier: Option<Value>) {
    earlier.into_iter().for_each(|earlier| exception::chain_pending(t, earlier));
}

#[export]
fn PyErr_GetHandledException(t: &Thread) -> Option<Value> {
    t.handled_exception()
}

#[export]
fn PyErr_SetHandledException(t: &Thread, exception: Option<&Value>) {
    t.innermost_handled().exception.set(exception.and_then(Value::unless_none).cloned());
}

#[export]
fn PyErr_GetExcInfo(t: &Thread, mut class: Slot, mut value: Slot, mut traceback: Slot) {
    let exception = t.handled_exception();
    class.give(Some(exception.as_ref().map(Value::class).into()));
    traceback.give(Some(exception.as_ref().and_then(traceback_of).into()));
    value.give(exception);
}

#[export]
fn PyErr_SetExcInfo(t: &Thread, _class: Option<Value>, value: Option<Value>, _traceback: Option<Value>) {
    PyErr_SetHandledException(t, value.as_ref());
}

#[export]
fn _PyGen_FetchStopIterationValue(t: &Thread, mut value: Slot) -> PyResult<()> {
    value.give(Some(if t.has_exception() { exception::take_stop_iteration(t)? } else { Value::none() }));
    Ok(())
}

#[export]
fn _PyGen_SetStopIterationValue(t: &Thread, value: &Value) {
    exception::stop_iteration(t, value.clone());
    exception::with_pending(t, |stop: &StopIteration| _ = Lent::object(stop));
}
