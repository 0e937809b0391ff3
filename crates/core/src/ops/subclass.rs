//! `isinstance` and `issubclass`.

use crate::Function;
use crate::descriptor::MethodDescriptor;
use crate::hooks::{Hook, IS_TRACING};
use crate::prelude::*;
use std::slice::from_ref;

pub type MembersFn = fn(&Value) -> Option<Ref<Tuple>>;

/// The members of a `typing.Union`.
pub static UNION_MEMBERS: Hook<MembersFn> = Hook::empty();

pub type RecallFn = fn(check: &Function, class: &Type, object: &Value) -> Option<bool>;

/// What the `__instancecheck__` of a class would say, if it is `ABCMeta`'s and has been asked that before.
pub static RECALL_INSTANCE_CHECK: Hook<RecallFn> = Hook::empty();

/// The members of a tuple or a union.
#[inline]
fn alternatives(classes: &Value) -> Option<Ref<Tuple>> {
    match classes.downcast::<Tuple>() {
        Some(tuple) => Some(tuple.to_ref()),
        None if classes.is_instance::<Type>() => None,
        None => UNION_MEMBERS.installed()?(classes),
    }
}

fn any_of(t: &Thread, classes: &Tuple, mut test: impl FnMut(&Value) -> PyResult<bool>, place: &str) -> PyResult<bool> {
    t.check_stack(place)?;
    for class in classes.as_slice() {
        if test(class)? {
            return Ok(true);
        }
    }
    Ok(false)
}

#[inline]
pub fn is_instance(t: &Thread, object: &Value, classes: &Value) -> PyResult<bool> {
    if object.class().as_value().is(classes) {
        return Ok(true);
    }
    match classes.downcast_exact::<Type>() {
        Some(class) => is_instance_of_class(t, object, class),
        None => ask_instance_check(t, object, classes),
    }
}

fn ask_instance_check(t: &Thread, object: &Value, classes: &Value) -> PyResult<bool> {
    if let Some(classes) = alternatives(classes) {
        return any_of(t, &classes, |class| is_instance(t, object, class), " in __instancecheck__");
    }
    if let Some(class) = classes.downcast::<Type>()
        && let Some(check) = class.class().lookup(intern!("__instancecheck__"))
    {
        if check.downcast_exact::<MethodDescriptor>().is_some_and(is_check_of_type) {
            return is_instance_of_class(t, object, class);
        }
        if let Some(check) = check.downcast_exact().filter(|_| !IS_TRACING.get())
            && let Some(answer) = RECALL_INSTANCE_CHECK.get()(check, class, object)
        {
            return Ok(answer);
        }
    }
    match ops::find_special(t, classes, intern!("__instancecheck__"))? {
        Some(check) => ops::truth(t, &check.call(t, classes, Args::new(from_ref(object)))?),
        None => is_real_instance(t, object, classes),
    }
}

#[inline]
fn is_check_of_type(method: &MethodDescriptor) -> bool {
    method.owner().is(Type::static_type()) && method.function.name == "__instancecheck__"
}

#[inline]
fn is_instance_of_class(t: &Thread, object: &Value, class: &Type) -> PyResult<bool> {
    let is_real = object.class().is_subtype(class);
    if is_real || object.class().reports_own_class() { Ok(is_real) } else { claims_class(t, object, class) }
}

#[cold]
fn claims_class(t: &Thread, object: &Value, class: &Type) -> PyResult<bool> {
    let claimed = ops::find_attribute(t, object, intern!("__class__"))?;
    Ok(claimed.as_ref().and_then(Value::downcast::<Type>).is_some_and(|claimed| claimed.is_subtype(class)))
}

/// `type.__instancecheck__`.
pub fn is_real_instance(t: &Thread, object: &Value, class: &Value) -> PyResult<bool> {
    if let Some(class) = class.downcast() {
        return is_instance_of_class(t, object, class);
    }
    check_class(t, class, "isinstance() arg 2 must be a type, a tuple of types, or a union")?;
    ops::find_attribute(t, object, intern!("__class__"))?.map_or(Ok(false), |claimed| claims_base(t, &claimed, class))
}

pub fn is_subclass(t: &Thread, class: &Value, classes: &Value) -> PyResult<bool> {
    if classes.is_exactly::<Type>() {
        return Ok(class.is(classes) || is_real_subclass(t, class, classes)?);
    }
    if let Some(classes) = alternatives(classes) {
        return any_of(t, &classes, |base| is_subclass(t, class, base), " in __subclasscheck__");
    }
    match ops::find_special(t, classes, intern!("__subclasscheck__"))? {
        Some(check) => ops::truth(t, &check.call(t, classes, Args::new(from_ref(class)))?),
        None => is_real_subclass(t, class, classes),
    }
}

/// `type.__subclasscheck__`.
#[inline]
pub fn is_real_subclass(t: &Thread, class: &Value, base: &Value) -> PyResult<bool> {
    if let (Some(class), Some(base)) = (class.downcast::<Type>(), base.downcast()) {
        return Ok(class.is_subtype(base));
    }
    check_class(t, class, "issubclass() arg 1 must be a class")?;
    check_class(t, base, "issubclass() arg 2 must be a class, a tuple of classes, or a union")?;
    claims_base(t, class, base)
}

/// Anything with a tuple of `__bases__` passes for a class.
fn claimed_bases(t: &Thread, class: &Value) -> PyResult<Option<Ref<Tuple>>> {
    Ok(ops::find_attribute(t, class, intern!("__bases__"))?.and_then(|bases| bases.into_ref().ok()))
}

fn check_class(t: &Thread, class: &Value, complaint: &str) -> PyResult<()> {
    claimed_bases(t, class)?.map(drop).ok_or_else(|| error!(t, TypeError, "{complaint}"))
}

fn claims_base(t: &Thread, class: &Value, base: &Value) -> PyResult<bool> {
    let mut class = class.clone();
    while !class.is(base) {
        let Some(bases) = claimed_bases(t, &class)? else { return Ok(false) };
        match bases.as_slice() {
            [only] => class = only.clone(),
            _ => return any_of(t, &bases, |class| claims_base(t, class, base), " in __issubclass__"),
        }
        t.poll()?;
    }
    Ok(true)
}
