//! `None`, `NotImplemented` and `Ellipsis`.

use taipan_core::prelude::*;
use taipan_core::singleton::{EllipsisType, NoneType, NotImplementedType};

fn construct(t: &Thread, class: &str, args: Args, instance: Value) -> PyResult {
    if !args.is_empty() {
        raise!(t, TypeError, "{class} takes no arguments");
    }
    Ok(instance)
}

#[slot(NoneType, new, "NoneType()")]
fn new_none(t: &Thread, _class: &Type, args: Args) -> PyResult {
    construct(t, "NoneType", args, Value::none())
}

#[slot(NoneType, repr)]
fn none_repr() -> &'static Str {
    intern!("None")
}

#[slot(NoneType, truth)]
fn none_truth() -> bool {
    false
}

/// The same in every run, unlike an address, so that sets that hold `None` have a repeatable order.
#[slot(NoneType, hash)]
fn none_hash() -> i64 {
    0xfca8_6420
}

#[slot(NotImplementedType, new, "NotImplementedType()")]
fn new_not_implemented(t: &Thread, _class: &Type, args: Args) -> PyResult {
    construct(t, "NotImplementedType", args, Value::not_implemented())
}

#[slot(NotImplementedType, repr)]
fn not_implemented_repr() -> &'static Str {
    intern!("NotImplemented")
}

#[slot(NotImplementedType, truth)]
fn not_implemented_truth(t: &Thread) -> PyResult<bool> {
    raise!(t, TypeError, "NotImplemented should not be used in a boolean context")
}

#[method(NotImplementedType, "__reduce__(self, /)")]
fn reduce_not_implemented(_this: &Value) -> &'static Str {
    not_implemented_repr()
}

#[slot(EllipsisType, new, "ellipsis()")]
fn new_ellipsis(t: &Thread, _class: &Type, args: Args) -> PyResult {
    construct(t, "EllipsisType", args, Value::ellipsis())
}

#[slot(EllipsisType, repr)]
fn ellipsis_repr() -> &'static Str {
    intern!("Ellipsis")
}

#[method(EllipsisType, "__reduce__(self, /)")]
fn reduce_ellipsis(_this: &Value) -> &'static Str {
    ellipsis_repr()
}
