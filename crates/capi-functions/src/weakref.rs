//! Weak references.

use crate::attributes::give_found;
use crate::prelude::*;
use taipan_core::weakref::WeakRef;

#[export]
fn PyWeakref_NewRef(t: &Thread, referent: &Value, callback: Option<&Value>) -> PyResult<Ref<WeakRef>> {
    WeakRef::new(t, referent, callback.and_then(Value::unless_none).cloned())
}

#[export]
fn PyWeakref_NewProxy(t: &Thread, referent: &Value, callback: Option<&Value>) -> PyResult {
    WeakRef::new_proxy(t, referent, callback.and_then(Value::unless_none).cloned())
}

fn referent(t: &Thread, reference: Option<&Value>) -> PyResult<Option<Value>> {
    let reference = reference.ok_or_else(bad_internal_call)?;
    match WeakRef::of(reference) {
        Some(reference) => Ok(reference.upgrade()),
        None => raise!(t, TypeError, "expected a weakref, got {}", reference.class().full_name()),
    }
}

#[export]
fn PyWeakref_GetRef(t: &Thread, reference: Option<&Value>, out: Out<Option<Exposed>>) -> PyResult<bool> {
    give_found(out, || referent(t, reference))
}

#[export]
fn PyWeakref_IsDead(t: &Thread, reference: Option<&Value>) -> PyResult<bool> {
    Ok(referent(t, reference)?.is_none())
}

#[export]
fn PyWeakref_GetObject(reference: &Value) -> PyResult<Lent> {
    Ok(Lent::of(&WeakRef::of(reference).ok_or_else(bad_internal_call)?.upgrade().into()))
}

#[export]
fn _PyWeakref_ClearRef(reference: &Value) {
    WeakRef::of(reference).inspect(|reference| reference.kill());
}
