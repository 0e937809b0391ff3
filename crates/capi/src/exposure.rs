//! Objects as C may hold them: pointers, behind which no macro can find an immediate.

use std::mem::offset_of;
use std::ptr::NonNull;
use taipan_core::exception::BaseException;
use taipan_core::number::BoxedInt;
use taipan_core::prelude::*;
use taipan_core::{BoundMethod, CellObject, Function, Slice, list};
use taipan_layout::{self as layout, header::MAY_HOLD_IMMEDIATES};

/// An owned `PyObject *`.
#[repr(transparent)]
pub struct Exposed(Value);

/// A borrowed `PyObject *`.
pub type Pointer = NonNull<Header>;

fn boxed(value: Value) -> Value {
    let int = value.as_small().map(|number| number::box_int(number.into()));
    int.or_else(|| value.as_immediate_float().map(number::box_float)).unwrap_or(value)
}

/// The words of `object` that the macros in CPython's headers read as pointers, each of which may be null.
fn visible_fields(object: &Value) -> &[Field<Option<Value>>] {
    let at = |offset: usize| object.word() as usize + offset;
    let (start, count) = if let Some(tuple) = object.downcast::<Tuple>() {
        (at(layout::tuple::ITEMS), tuple.len())
    } else if let Some(list) = object.downcast::<List>() {
        // SAFETY: exposing runs no Python.
        (unsafe { list.as_slice() }.as_ptr() as usize, list.len())
    } else if object.is_exactly::<CellObject>() {
        (at(layout::cell::CONTENTS), 1)
    } else if object.is_exactly::<Slice>() {
        (at(offset_of!(Slice, start)), 3)
    } else if object.is_exactly::<BoundMethod>() {
        (at(layout::method::FUNCTION), 2)
    } else if object.is_exactly::<Function>() {
        (at(layout::function::DEFAULTS), 3)
    } else if object.downcast::<BaseException>().is_some() {
        (at(offset_of!(BaseException, args)), 1)
    } else {
        return &[];
    };
    // SAFETY: these are the object's own words, and they are only ever replaced by equal values.
    unsafe { std::slice::from_raw_parts(start as *const Field<Option<Value>>, count) }
}

impl Exposed {
    pub fn new(value: Value) -> Self {
        let value = boxed(value);
        let mut pending = vec![value.clone()];
        while let Some(object) = pending.pop() {
            if let Some(int) = object.downcast::<BoxedInt>() {
                // SAFETY: no arithmetic is under way while a value crosses.
                unsafe { int.expose() };
            }
            let Some(bits) = object.header().filter(|it| !it.is_immortal()).map(Header::bits) else { continue };
            // Extensions built for older versions count in the whole first word, so every flag goes.
            if bits.replace(0) & MAY_HOLD_IMMEDIATES != 0 {
                for field in visible_fields(&object) {
                    field.set(field.take().map(boxed));
                    pending.extend(field.get());
                }
            }
        }
        Self(value)
    }

    pub fn pointer(&self) -> Pointer {
        self.0.header().expect("an exposed value is an object").into()
    }

    /// Takes a value back from C. A number that fits becomes an immediate again.
    pub fn into_value(self) -> Value {
        let int = || number::as_i64(&self.0).filter(|_| self.0.is_exactly::<number::Int>()).and_then(Value::try_small);
        let float = || {
            number::as_f64(&self.0)
                .filter(|_| self.0.is_exactly::<number::Float>())
                .and_then(Value::try_immediate_float)
        };
        int().or_else(float).unwrap_or(self.0)
    }
}

#[hook(list::EXPOSE)]
fn expose_item(item: Value) -> Value {
    Exposed::new(item).0
}

/// What a C function's result means, given whether it left an exception.
pub fn checked_result(t: &Thread, result: Option<Exposed>, function: impl FnOnce() -> String) -> PyResult {
    match (result, t.has_exception()) {
        (Some(result), false) => Ok(result.into_value()),
        (None, true) => Err(Raised),
        (None, false) => raise!(t, SystemError, "{} returned NULL without setting an exception", function()),
        (Some(_), true) => {
            let message = format_args!("{} returned a result with an exception set", function());
            Err(exception::raise_from_pending(t, exception::SystemError::static_type(), message))
        }
    }
}
