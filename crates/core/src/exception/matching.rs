//! What `except` and `except*` catch.

use super::{BaseException, BaseExceptionGroup};
use crate::prelude::*;
use crate::types::flags;

/// The class, if `value` is a class of exceptions.
#[inline]
pub fn as_exception_class(value: &Value) -> Option<&Type> {
    value.downcast::<Type>().filter(|class| class.has_flag(flags::EXCEPTION_SUBCLASS))
}

/// Whether an exception instance or class matches a class or nested tuples of them.
pub fn matches(exception: &Value, classes: &Value) -> bool {
    let Some(class) = as_exception_class(exception).or(exception.downcast::<BaseException>().map(Object::class)) else {
        return exception.is(classes);
    };
    let (mut candidates, mut nested) = (std::slice::from_ref(classes), Vec::new());
    loop {
        for candidate in candidates {
            match candidate.downcast::<Type>() {
                Some(base) if base.has_flag(flags::EXCEPTION_SUBCLASS) && class.is_subtype(base) => return true,
                Some(_) => {}
                None => nested.extend(candidate.downcast::<Tuple>()),
            }
        }
        let Some(tuple) = nested.pop() else { return false };
        candidates = tuple.as_slice();
    }
}

#[inline]
fn listed(classes: &Value) -> &[Value] {
    classes.downcast::<Tuple>().map_or(std::slice::from_ref(classes), Tuple::as_slice)
}

/// `CHECK_EXC_MATCH`: whether `except classes` catches `exception`.
#[inline]
pub fn is_caught_by(t: &Thread, exception: &Value, classes: &Value) -> PyResult<bool> {
    listed(classes).iter().try_fold(false, |caught, class| match as_exception_class(class) {
        Some(class) => Ok(caught || exception.class().is_subtype(class)),
        None => raise!(t, TypeError, "catching classes that do not inherit from BaseException is not allowed"),
    })
}

/// `BaseExceptionGroup("", exceptions)`.
pub fn make_group(t: &Thread, exceptions: Value) -> PyResult {
    call!(t, &BaseExceptionGroup::static_type().as_value(), Str::empty(), exceptions)
}

/// `CHECK_EG_MATCH`: the part of `exception` that matches and the rest, each `None` if empty. Checks `classes` too.
pub fn split_for_except_star(t: &Thread, exception: &Value, classes: &Value) -> PyResult<(Value, Value)> {
    let is_caught = is_caught_by(t, exception, classes)?;
    if listed(classes)
        .iter()
        .filter_map(as_exception_class)
        .any(|class| class.is_subtype(BaseExceptionGroup::static_type()))
    {
        raise!(t, TypeError, "catching ExceptionGroups with except* is not allowed. Use except instead.");
    }
    match (is_caught, exception.is_instance::<BaseExceptionGroup>()) {
        (false, false) => Ok((Value::none(), exception.clone())),
        (true, true) => Ok((exception.clone(), Value::none())),
        (true, false) => {
            let group = make_group(t, (exception,).into())?;
            if let (Some(group), Some(frame)) = (group.downcast::<BaseException>(), t.frame()) {
                group.passed_through(frame);
            }
            Ok((group, Value::none()))
        }
        (false, true) => {
            let parts = call_method!(t, exception, "split", classes)?;
            let name = exception.type_name();
            match parts.downcast_exact::<Tuple>().map(Tuple::as_slice) {
                Some([matched, rest, ..]) => Ok((matched.clone(), rest.clone())),
                Some(short) => {
                    raise!(t, TypeError, "{name}.split must return a 2-tuple, got tuple of size {}", short.len())
                }
                None => raise!(t, TypeError, "{name}.split must return a tuple, not {}", parts.type_name()),
            }
        }
    }
}
