//! `OSError`, which chooses its own subclass.
//!
//! That choice makes `__new__` do the work of `__init__`. A subclass that overrides only `__init__` may take other
//! arguments, though, so for such a class the work waits for `OSError.__init__`.

use crate::{attributes, base};
use taipan_core::exception::*;
use taipan_core::prelude::*;

fn class_for(errno: i64) -> Option<&'static Type> {
    Some(match i32::try_from(errno).ok()? {
        libc::EAGAIN | libc::EALREADY | libc::EINPROGRESS => BlockingIOError::static_type(),
        libc::EPIPE | libc::ESHUTDOWN => BrokenPipeError::static_type(),
        libc::ECHILD => ChildProcessError::static_type(),
        libc::ECONNABORTED => ConnectionAbortedError::static_type(),
        libc::ECONNREFUSED => ConnectionRefusedError::static_type(),
        libc::ECONNRESET => ConnectionResetError::static_type(),
        libc::EEXIST => FileExistsError::static_type(),
        libc::ENOENT => FileNotFoundError::static_type(),
        libc::EISDIR => IsADirectoryError::static_type(),
        libc::ENOTDIR => NotADirectoryError::static_type(),
        libc::EINTR => InterruptedError::static_type(),
        libc::EACCES | libc::EPERM => PermissionError::static_type(),
        libc::ESRCH => ProcessLookupError::static_type(),
        libc::ETIMEDOUT => TimeoutError::static_type(),
        _ => return None,
    })
}

fn waits_for_init(class: &Type) -> bool {
    let inherits = |name| match (class.lookup(name), OSError::static_type().lookup(name)) {
        (Some(own), Some(inherited)) => own.is(&inherited),
        _ => true,
    };
    class.has_flag(taipan_core::types::flags::HEAP_TYPE)
        && !inherits(intern!("__init__"))
        && inherits(intern!("__new__"))
}

/// `errno`, `strerror` and up to three more, or nothing if the arguments do not have that form.
fn details(args: &[Value]) -> &[Value] {
    if (2..=5).contains(&args.len()) { args } else { &[] }
}

#[slot(OSError, new, "OSError(*args)")]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult {
    if waits_for_init(class) {
        return base::allocate(t, class, &[]);
    }
    let errno = details(args.positional()).first().filter(|_| std::ptr::eq(class, OSError::static_type()));
    let error = base::allocate(t, errno.and_then(number::as_i64).and_then(class_for).unwrap_or(class), &[])?;
    error.downcast().map_or(Ok(()), |error| fill(t, error, args)).map(|()| error.clone())
}

#[slot(OSError, init, "OSError(*args)")]
fn init(t: &Thread, this: &OSError, args: Args) -> PyResult<()> {
    if waits_for_init(this.class()) { fill(t, this, args) } else { Ok(()) }
}

fn fill(t: &Thread, this: &OSError, args: Args) -> PyResult<()> {
    let mut kept = args.without_keywords(t, this.class().name())?;
    let detail = |index: usize| details(args.values()).get(index).cloned();
    match detail(2).filter(|third| !third.is_none()) {
        Some(count) if this.as_value().is_exactly::<BlockingIOError>() && is_number(&count) => {
            set_written(t, this, Some(&count))?
        }
        Some(filename) => {
            this.filename.set(Some(filename));
            this.filename2.set(detail(4).filter(|second| !second.is_none()));
            kept = &kept[..2];
        }
        None => {}
    }
    this.errno.set(detail(0));
    this.strerror.set(detail(1));
    base::store_args(&this.base, kept);
    Ok(())
}

fn is_number(value: &Value) -> bool {
    let slots = value.class().slots();
    slots.index.get().or(slots.to_int.get()).or(slots.to_float.get()).is_some()
}

#[slot(OSError, str)]
fn str(t: &Thread, this: &OSError) -> PyResult<Ref<Str>> {
    if !(this.filename.is_set() || this.errno.is_set() && this.strerror.is_set()) {
        return base::str(t, &this.base);
    }
    let shown = |attribute: &Attribute| ops::str(t, &attribute.get().unwrap_or_default());
    let mut text =
        Str::concat(t, &[intern!("[Errno "), &*shown(&this.errno)?, intern!("] "), &*shown(&this.strerror)?])?;
    for (separator, name) in [(intern!(": "), &this.filename), (intern!(" -> "), &this.filename2)] {
        let Some(name) = name.get() else { break };
        text = Str::concat(t, &[&text, separator, &*ops::repr(t, &name)?])?;
    }
    Ok(text)
}

/// Tell pickle how to rebuild this exception.
#[method(OSError, "__reduce__(self, /)")]
fn reduce(this: &OSError) -> Value {
    let mut args = this.base.args.get().as_slice().to_vec();
    if let (2, Some(filename)) = (args.len(), this.filename.get()) {
        args.push(filename);
        args.extend(this.filename2.get().into_iter().flat_map(|second| [Value::none(), second]));
    }
    base::reduced(&this.base, Tuple::from_vec(args), this.base.dict.get())
}

/// How much was written before the stream would have blocked.
#[getter(OSError, "characters_written")]
fn written(t: &Thread, this: &OSError) -> PyResult<isize> {
    match this.written.0.get() {
        -1 => raise!(t, AttributeError, "characters_written"),
        count => Ok(count),
    }
}

#[setter(OSError, "characters_written")]
fn set_written(t: &Thread, this: &OSError, count: Option<&Value>) -> PyResult<()> {
    this.written.0.set(match count {
        Some(count) => number::to_index(t, count, ValueError::static_type())?,
        None => written(t, this).map(|_| -1)?,
    });
    Ok(())
}

attributes!(OSError {
    /// The system's number for the error.
    "errno": errno,
    /// The system's words for the error.
    "strerror": strerror,
    /// The path that was used.
    "filename": filename,
    /// The second path, for calls that take two.
    "filename2": filename2,
});
