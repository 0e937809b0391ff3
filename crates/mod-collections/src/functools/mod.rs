//! `_functools`.

mod cache;
mod partial;

use taipan_builtin_containers::sequence::push_repr;
use taipan_core::BoundMethod;
use taipan_core::prelude::*;

native_module!(FUNCTOOLS, "_functools", "Tools that act on functions.");

/// Fold an iterable from the left: each call of function takes the result so far and the next item.
///
/// The fold starts from initial if that is given, and otherwise from the first item.
#[function(FUNCTOOLS, "reduce(function, iterable, /, initial=?)")]
fn reduce(t: &Thread, function: &Value, iterable: &Value, mut result: Option<Value>) -> PyResult {
    let Some(items) = t.catch::<exception::TypeError, _>(ops::iter(t, iterable))? else {
        raise!(t, TypeError, "reduce() arg 2 must support iteration");
    };
    while let Some(item) = ops::next(t, &items)? {
        result = Some(match result {
            Some(so_far) => call!(t, function, so_far, item)?,
            None => item,
        });
    }
    result.ok_or_else(|| error!(t, TypeError, "reduce() of empty iterable with no initial value"))
}

/// Orders objects by a three-way comparison. One without an object is the key function that wraps others.
#[class("functools.KeyWrapper", unhashable)]
struct KeyWrapper {
    header: Header,
    compare: Value,
    object: Field<Option<Value>>,
}

/// A key function that sorts as mycmp says: it takes two items, and is negative, zero or positive for less, equal or more.
#[function(FUNCTOOLS, "cmp_to_key(mycmp)")]
fn cmp_to_key(compare: Value) -> Ref<KeyWrapper> {
    KeyWrapper { header: Header::new(), compare, object: Field::empty() }.allocate()
}

#[slot(KeyWrapper, call, "K(obj)")]
fn wrap(this: &KeyWrapper, object: Value) -> Ref<KeyWrapper> {
    KeyWrapper { header: Header::new(), compare: this.compare.clone(), object: Field::new(Some(object)) }.allocate()
}

#[slot(KeyWrapper, compare)]
fn compare(t: &Thread, this: &KeyWrapper, other: &Value, op: Comparison) -> PyResult {
    let Some(other) = other.downcast_exact::<KeyWrapper>() else {
        raise!(t, TypeError, "other argument must be K instance")
    };
    let Some((a, b)) = this.object.get().zip(other.object.get()) else { raise!(t, AttributeError, "object") };
    ops::compare(t, &call!(t, &this.compare, a, b)?, &Value::small(0), op)
}

/// The object that this key stands for.
#[getter(KeyWrapper, "obj")]
fn object(this: &KeyWrapper) -> Value {
    this.object.get().into()
}

#[setter(KeyWrapper, "obj")]
fn set_object(this: &KeyWrapper, object: Option<&Value>) {
    this.object.set(object.cloned());
}

#[getter(KeyWrapper, "__text_signature__")]
fn text_signature() -> &'static str {
    "(obj)"
}

/// In a class, these bind to an instance as a function does.
#[slot(partial::Partial, descriptor_get)]
#[slot(cache::Cache, descriptor_get)]
fn bind(this: &Value, instance: Option<&Value>, _owner: Option<&Value>) -> Value {
    match instance.and_then(Value::unless_none) {
        Some(instance) => BoundMethod::new(this.clone(), instance.clone()).into(),
        None => this.clone(),
    }
}

/// The source text of a call.
pub fn display_call(t: &Thread, name: &str, positional: &[Value], keywords: Option<&Dict>) -> PyResult {
    let mut out = TextBuf::from(format!("{name}(").as_str());
    let keywords = keywords.into_iter().flat_map(Dict::entries).map(|(name, value)| (Some(name), value));
    for (index, (name, value)) in positional.iter().map(|value| (None, value.clone())).chain(keywords).enumerate() {
        out.push_str(if index == 0 { "" } else { ", " });
        if let Some(name) = name {
            out.push_text(ops::str(t, &name)?.as_text());
            out.push_char('=');
        }
        push_repr(t, &mut out, &value)?;
    }
    out.push_char(')');
    Ok(out.into())
}
