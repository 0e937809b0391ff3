//! `__buffer__` and `__release_buffer__`: the protocol as Python code sees it.

use super::{MemoryView, View, flags};
use crate::prelude::*;

/// The owner of an export that a `__buffer__` method made.
#[class("_buffer_wrapper")]
struct PythonExport {
    header: Header,
    /// Empty once it has been told that the export is over.
    exporter: Field<Option<Value>>,
    /// What the method returned.
    returned: Ref<MemoryView>,
    /// Keeps `returned` from being released while the export lasts.
    hold: Field<Option<Buffer>>,
    /// Keeps the memory pinned even after the exporter is told, which the collector does before the export is dropped.
    pin: Field<Option<Ref<MemoryView>>>,
}

impl PythonExport {
    fn notify_exporter(&self, t: &Thread) {
        self.hold.set(None);
        let Some(exporter) = self.exporter.take() else { return };
        t.preserving_exception(|| {
            if self.call_release_method(t, &exporter).is_err() {
                let message = format!("Exception ignored in __release_buffer__ of {}", exporter.type_name());
                exception::write_unraisable(t, Some(&message), None);
            }
        });
    }

    fn call_release_method(&self, t: &Thread, exporter: &Value) -> PyResult<()> {
        let is_own_memory = || self.returned.owner(t).is_ok_and(|owner| owner.is(exporter));
        let is_in_python =
            |name| exporter.class().lookup(name).is_some_and(|method| method.type_name() != "wrapper_descriptor");
        // A native base's method is only for views of the object's own memory, which are released below.
        if is_in_python(intern!("__release_buffer__")) {
            if !is_in_python(intern!("__buffer__")) {
                self.returned.restricted.set(true);
            }
            call_method!(t, exporter, "__release_buffer__", &self.returned)?;
        }
        if !self.returned.is_released() && is_own_memory() {
            t.catch::<exception::BufferError, _>(self.returned.release(t))?;
        }
        Ok(())
    }
}

/// In a garbage cycle the exporter must hear of the release while it is still whole.
#[slot(PythonExport, finalize)]
fn finalize(t: &Thread, this: &PythonExport) {
    this.notify_exporter(t);
}

/// The `get_buffer` slot of a class that defines either method in Python.
pub fn python_get_buffer(t: &Thread, exporter: &Value, request: i32) -> PyResult<Buffer> {
    t.check_stack(" while getting a buffer")?;
    let Some(method) = ops::lookup_special(t, exporter, intern!("__buffer__"))? else {
        raise!(t, TypeError, "a bytes-like object is required, not '{}'", exporter.type_name());
    };
    let Ok(returned) = call!(t, &method, request)?.into_ref::<MemoryView>() else {
        raise!(t, TypeError, "__buffer__ returned non-memoryview object");
    };
    let (hold, pin) = (returned.export(t, request)?, returned.duplicate(t, false)?);
    let view = View { ..hold.view };
    let (exporter, hold, pin) = (Field::new(Some(exporter.clone())), Field::new(Some(hold)), Field::new(Some(pin)));
    let owner = PythonExport { header: Header::new(), exporter, returned, hold, pin }.allocate();
    let release = |owner: &Value| {
        let export = owner.downcast::<PythonExport>().expect("the owner was made above");
        export.pin.set(None);
        export.notify_exporter(Thread::current());
    };
    // SAFETY: the geometry lies in `returned` and the memory is held by `pin`, both until the release.
    Ok(unsafe { Buffer::with_release(owner.into(), view, Box::new(release)) })
}

/// `__buffer__` of a native class, whose slot is `export`.
pub fn export_method(
    t: &Thread,
    this: &Value,
    export: fn(&Thread, &Value, i32) -> PyResult<Buffer>,
    request: &Value,
) -> PyResult {
    let Ok(request) = i32::try_from(number::to_index(t, request, exception::OverflowError::static_type())?) else {
        raise!(t, OverflowError, "buffer flags out of range");
    };
    if matches!(request, flags::READ | flags::WRITE) {
        raise!(t, SystemError, "bad argument to internal function");
    }
    Ok(MemoryView::from_buffer(t, export(t, this, request)?.satisfying(t, request)?)?.into())
}

/// `__release_buffer__` of a native class.
pub fn release_method(t: &Thread, this: &Value, view: &Value) -> PyResult {
    let Some(view) = view.downcast::<MemoryView>() else { raise!(t, TypeError, "expected a memoryview object") };
    if view.is_released() {
        raise!(t, ValueError, "memoryview's buffer has already been released");
    }
    if !view.owner(t)?.is(this) {
        raise!(t, ValueError, "memoryview's buffer does not point to this object");
    }
    view.release(t).map(Value::from)
}
