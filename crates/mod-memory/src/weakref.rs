//! The module `_weakref`, and the behaviour of plain references.

use taipan_core::prelude::*;
use taipan_core::weakref::{CallableProxy, Proxy, WeakRef, references_to};

native_module!(WEAKREF, "_weakref", "References that do not keep an object alive.");

#[module_init(WEAKREF)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add("ref", WeakRef::static_type());
    module.add_class::<WeakRef>();
    module.add_class::<Proxy>();
    module.add_class::<CallableProxy>();
    Ok(())
}

/// Count the weak references and proxies to an object.
#[function(WEAKREF, "getweakrefcount(object, /)")]
fn count(object: &Value) -> usize {
    references_to(object).len()
}

/// List the weak references and proxies to an object.
#[function(WEAKREF, "getweakrefs(object, /)")]
fn list(object: &Value) -> Ref<List> {
    List::from_vec(references_to(object).into_iter().map(Value::from).collect())
}

/// Make a stand-in for an object that does not keep it alive. The callback receives the proxy when the object dies.
#[function(WEAKREF, "proxy(object, callback=None, /)")]
fn proxy(t: &Thread, object: &Value, callback: Option<Value>) -> PyResult {
    WeakRef::new_proxy(t, object, callback)
}

/// Delete a key from a dict if its value is a dead reference.
#[function(WEAKREF, "_remove_dead_weakref(dct, key, /)")]
fn remove_dead(t: &Thread, dict: &Dict, key: &Value) -> PyResult<()> {
    let is_dead = |value: &Value| match WeakRef::of(value) {
        Some(reference) => Ok(reference.upgrade().is_none()),
        None => raise!(t, TypeError, "not a weakref"),
    };
    // Finding a key can run Python, during which another thread may store a live reference. That one is put back.
    if dict.get(t, key)?.map_or(Ok(false), |value| is_dead(&value))?
        && let Some(removed) = dict.remove(t, key)?
        && !is_dead(&removed)?
    {
        dict.set(t, key.clone(), removed)?;
    }
    Ok(())
}

#[slot(WeakRef, new)]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<WeakRef>> {
    let args = Args::new(args.positional()).between(t, "__new__", 1, 2)?;
    WeakRef::new_as(t, class, &args[0], args.get(1).cloned())
}

#[slot(WeakRef, init)]
fn initialize(t: &Thread, _this: &Value, args: Args) -> PyResult<()> {
    args.without_keywords(t, "ref")?;
    args.between(t, "__init__", 1, 2).map(drop)
}

#[slot(WeakRef, construct)]
fn construct(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<WeakRef>> {
    new(t, class, Args::new(args.without_keywords(t, "ref")?))
}

#[slot(WeakRef, call)]
fn call(t: &Thread, this: &WeakRef, args: Args) -> PyResult {
    args.between(t, "weakref", 0, 0)?;
    Ok(this.upgrade().into())
}

/// A dead reference keeps the hash that it had, so that it can still be found in a dict.
#[slot(WeakRef, hash)]
fn hash(t: &Thread, this: &WeakRef) -> PyResult<i64> {
    if this.hash.get() == -1 {
        let Some(referent) = this.upgrade() else { raise!(t, TypeError, "weak object has gone away") };
        this.hash.set(ops::hash(t, &referent)?);
    }
    Ok(this.hash.get())
}

#[slot(WeakRef, compare)]
fn compare(t: &Thread, this: &WeakRef, other: &Value, op: Comparison) -> PyResult {
    let Some(other) = other.downcast::<WeakRef>().filter(|_| op.is_equality()) else {
        return Ok(Value::not_implemented());
    };
    match this.upgrade().zip(other.upgrade()) {
        Some((a, b)) => ops::compare(t, &a, &b, op),
        None => Ok((std::ptr::eq(this, other) == (op == Comparison::Eq)).into()),
    }
}

/// The text of a `repr`, where `detail` is what follows a live referent.
pub fn describe(kind: &str, this: &WeakRef, detail: &str) -> String {
    let state = match this.upgrade() {
        Some(referent) => format!("to '{}' at {:#x}{detail}", referent.class().full_name(), referent.word()),
        None => "dead".into(),
    };
    format!("<{kind} at {this:p}; {state}>")
}

#[slot(WeakRef, repr)]
fn repr(t: &Thread, this: &WeakRef) -> PyResult<String> {
    let referent = this.upgrade();
    let name = referent.as_ref().map_or(Ok(None), |referent| ops::lookup_special(t, referent, intern!("__name__")))?;
    let detail = name.as_ref().and_then(Value::downcast::<Str>).map(|name| format!(" ({name})"));
    Ok(describe("weakref", this, &detail.unwrap_or_default()))
}

/// What is called when the referent dies, or None.
#[getter(WeakRef, "__callback__")]
fn callback(this: &WeakRef) -> Value {
    this.callback().into()
}

taipan_mod_typing::class_getitem!(WeakRef);
