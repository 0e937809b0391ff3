//! The slots of `object`, which every class starts from.

use super::{C_RUNTIME, SlotId, flags};
use crate::prelude::*;
use crate::{BaseObject, instance};

#[slot(BaseObject, new, "object()")]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult {
    if !args.is_empty() {
        if !class.shares_with_object(SlotId::new) {
            raise!(t, TypeError, "object.__new__() takes exactly one argument (the type to instantiate)");
        }
        if class.has_object_init() {
            raise!(t, TypeError, "{}() takes no arguments", class.name());
        }
    }
    if class.has_flag(flags::IS_ABSTRACT) {
        return refuse_abstract(t, class);
    }
    if class.has_flag(flags::FOREIGN) {
        return (C_RUNTIME.get().instantiate)(t, class);
    }
    Ok(instance::allocate(class))
}

#[cold]
fn refuse_abstract(t: &Thread, class: &Type) -> PyResult {
    let names = List::new();
    names.extend(t, &ops::get_attribute(t, &class.as_value(), intern!("__abstractmethods__"))?)?;
    names.sort(t, None, false)?;
    let plural = if names.len() > 1 { "s" } else { "" };
    let names = ops::str(t, &call_method!(t, &Value::from("', '"), "join", names)?)?;
    raise!(
        t,
        TypeError,
        "Can't instantiate abstract class {} without an implementation for abstract method{plural} '{names}'",
        class.name()
    )
}

#[slot(BaseObject, init, "object()")]
fn init(t: &Thread, this: &Value, args: Args) -> PyResult<()> {
    let class = this.class();
    let blamed = match args.is_empty() {
        false if !class.has_object_init() => "object",
        false if class.shares_with_object(SlotId::new) => class.name(),
        _ => return Ok(()),
    };
    raise!(t, TypeError, "{blamed}.__init__() takes exactly one argument (the instance to initialize)")
}

#[slot(BaseObject, get_attribute)]
fn get_attribute(t: &Thread, this: &Value, name: &Str) -> PyResult {
    ops::generic_get_attribute(t, this, name)
}

#[slot(BaseObject, set_attribute)]
fn set_attribute(t: &Thread, this: &Value, name: &Str, value: Option<&Value>) -> PyResult<()> {
    ops::generic_set_attribute(t, this, name, value)
}

#[slot(BaseObject, repr)]
fn repr(this: &Value) -> String {
    format!("<{} object at {:#x}>", this.class().name_in_repr(), this.word())
}

#[slot(BaseObject, str)]
fn str(t: &Thread, this: &Value) -> PyResult {
    this.class().slots().repr.get().map_or_else(|| Ok(repr(this).into()), |repr| repr(t, this))
}

#[slot(BaseObject, hash)]
fn hash(this: &Value) -> i64 {
    ops::identity_hash(this)
}

#[slot(BaseObject, compare)]
fn compare(t: &Thread, this: &Value, other: &Value, op: Comparison) -> PyResult {
    match (op, this.class().slots().compare.get()) {
        (Comparison::Eq, _) if this.is(other) => Ok(true.into()),
        (Comparison::Ne, Some(compare)) => {
            let equal = compare(t, this, other, Comparison::Eq)?;
            Ok(if equal.is_not_implemented() { equal } else { Value::bool(!ops::truth(t, &equal)?) })
        }
        _ => Ok(Value::not_implemented()),
    }
}
