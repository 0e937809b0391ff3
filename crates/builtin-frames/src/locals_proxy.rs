//! The `f_locals` of a function: a mapping that reads and writes the frame's variables.

use taipan_bytecode::LocalKind;
use taipan_core::frame::FrameObject;
use taipan_core::prelude::*;

/// A view of a frame's variables that writes through to them.
#[class("FrameLocalsProxy", unhashable, flag = MAPPING, flag = NOT_A_SEQUENCE)]
pub struct LocalsProxy {
    header: Header,
    frame: Ref<FrameObject>,
}

impl LocalsProxy {
    pub fn new(frame: &FrameObject) -> Self {
        Self { header: Header::new(), frame: frame.to_ref() }
    }

    /// The first variable that `key` names and that `accept` agrees to. A comprehension can give a name two variables.
    fn find(&self, t: &Thread, key: &Value, accept: impl Fn(usize) -> bool) -> PyResult<Option<usize>> {
        let (hash, code) = (ops::hash(t, key)?, self.frame.frame().code.clone());
        for (slot, name) in code.local_names().as_slice().iter().enumerate() {
            if ops::hash(t, name)? == hash && ops::same_or_equal(t, name, key)? && accept(slot) {
                return Ok(Some(slot));
            }
        }
        Ok(None)
    }

    fn find_writable(&self, t: &Thread, key: &Value) -> PyResult<Option<usize>> {
        self.find(t, key, |slot| !self.frame.frame().code.local_kind(slot).contains(LocalKind::HIDDEN))
    }

    fn get(&self, t: &Thread, key: &Value) -> PyResult<Option<Value>> {
        match self.find(t, key, |slot| self.frame.frame().variable(slot).is_some())? {
            Some(slot) => Ok(self.frame.frame().variable(slot)),
            None => self.frame.extra_locals.get().map_or(Ok(None), |extra| extra.get(t, key)),
        }
    }

    fn set(&self, t: &Thread, key: &Value, value: &Value) -> PyResult<()> {
        if let Some(slot) = self.find_writable(t, key)? {
            self.frame.set_variable(slot, value.clone());
            return Ok(());
        }
        let extra = self.frame.extra_locals.get().unwrap_or_else(Dict::new);
        self.frame.extra_locals.set(Some(extra.clone()));
        extra.set(t, key.clone(), value.clone())
    }

    fn remove(&self, t: &Thread, key: &Value) -> PyResult<Option<Value>> {
        if self.find_writable(t, key)?.is_some() {
            raise!(t, ValueError, "cannot remove local variables from FrameLocalsProxy");
        }
        self.frame.extra_locals.get().map_or(Ok(None), |extra| extra.remove(t, key))
    }

    fn entries(&self) -> Vec<(Value, Value)> {
        let (frame, extra) = (self.frame.frame(), self.frame.extra_locals.get());
        let names = frame.code.local_names().as_slice().iter().enumerate();
        let variables = names.filter_map(|(slot, name)| Some((name.clone(), frame.variable(slot)?)));
        variables.chain(extra.iter().flat_map(|extra| extra.entries())).collect()
    }

    fn list(&self, part: impl Fn((Value, Value)) -> Value) -> Ref<List> {
        List::from_vec(self.entries().into_iter().map(part).collect())
    }
}

fn is_dict_or_proxy(value: &Value) -> bool {
    value.downcast::<Dict>().is_some() || value.is_exactly::<LocalsProxy>()
}

#[slot(LocalsProxy, new, "FrameLocalsProxy(frame, /)")]
fn new(t: &Thread, _class: &Type, args: Args) -> PyResult<Ref<LocalsProxy>> {
    let [frame] = args.positional() else {
        raise!(t, TypeError, "FrameLocalsProxy expected 1 argument, got {}", args.positional().len())
    };
    let Some(frame) = frame.downcast() else { raise!(t, TypeError, "expect frame, not {}", frame.type_name()) };
    if args.has_keywords() {
        raise!(t, TypeError, "FrameLocalsProxy takes no keyword arguments");
    }
    Ok(LocalsProxy::new(frame).allocate())
}

#[slot(LocalsProxy, length)]
fn length(this: &LocalsProxy) -> usize {
    this.entries().len()
}

#[slot(LocalsProxy, get_item)]
fn get_item(t: &Thread, this: &LocalsProxy, key: &Value) -> PyResult {
    let Some(value) = this.get(t, key)? else {
        raise!(t, KeyError, "local variable '{}' is not defined", ops::repr(t, key)?)
    };
    Ok(value)
}

#[slot(LocalsProxy, set_item)]
fn set_item(t: &Thread, this: &LocalsProxy, key: &Value, value: Option<&Value>) -> PyResult<()> {
    match value {
        Some(value) => this.set(t, key, value),
        None => pop(t, this, key, None).map(drop),
    }
}

#[slot(LocalsProxy, contains)]
fn contains(t: &Thread, this: &LocalsProxy, key: &Value) -> PyResult<bool> {
    Ok(this.get(t, key)?.is_some())
}

#[slot(LocalsProxy, iter)]
fn iter(t: &Thread, this: &LocalsProxy) -> PyResult {
    ops::iter(t, &keys(this).as_value())
}

#[slot(LocalsProxy, repr)]
fn repr(t: &Thread, this: &LocalsProxy) -> PyResult<Ref<Str>> {
    t.guarding_repr(&this.as_value(), || ops::repr(t, &copy(t, this)?.as_value()))
        .unwrap_or_else(|| Ok(Str::new("{...}")))
}

#[slot(LocalsProxy, compare)]
fn compare(t: &Thread, this: &LocalsProxy, other: &Value, op: Comparison) -> PyResult {
    match other.downcast::<LocalsProxy>() {
        Some(other) if op.is_equality() => Ok(op.holds(&this.frame.as_ptr(), &other.frame.as_ptr()).into()),
        None if other.downcast::<Dict>().is_some() => ops::compare(t, &copy(t, this)?.as_value(), other, op),
        _ => Ok(Value::not_implemented()),
    }
}

#[slot(LocalsProxy, or)]
fn merge(t: &Thread, a: &Value, b: &Value) -> PyResult {
    if !is_dict_or_proxy(a) || !is_dict_or_proxy(b) {
        return Ok(Value::not_implemented());
    }
    let merged = Dict::new();
    [a, b].into_iter().try_for_each(|part| merged.update(t, part))?;
    Ok(merged.into())
}

#[slot(LocalsProxy, inplace_or)]
fn merge_in_place(t: &Thread, this: &LocalsProxy, other: &Value) -> PyResult {
    if is_dict_or_proxy(other) {
        update(t, this, other).map(|()| this.to_value())
    } else {
        Ok(Value::not_implemented())
    }
}

/// Assign each item of a dict or of another such view.
#[method(LocalsProxy, "update(self, other, /)")]
fn update(t: &Thread, this: &LocalsProxy, other: &Value) -> PyResult<()> {
    if !is_dict_or_proxy(other) {
        raise!(t, TypeError, "update() argument must be dict or another FrameLocalsProxy");
    }
    ops::collect(t, &call_method!(t, other, "keys")?)?
        .iter()
        .try_for_each(|key| this.set(t, key, &ops::get_item(t, other, key)?))
}

/// Return a dict of the variables as they are now.
#[method(LocalsProxy, "copy(self, /)")]
fn copy(t: &Thread, this: &LocalsProxy) -> PyResult<Ref<Dict>> {
    let dict = Dict::new();
    this.entries().into_iter().try_for_each(|(key, value)| dict.set(t, key, value))?;
    Ok(dict)
}

/// Return a list of the names.
#[method(LocalsProxy, "keys(self, /)")]
fn keys(this: &LocalsProxy) -> Ref<List> {
    this.list(|(key, _)| key)
}

/// Return a list of the values.
#[method(LocalsProxy, "values(self, /)")]
fn values(this: &LocalsProxy) -> Ref<List> {
    this.list(|(_, value)| value)
}

/// Return a list of (name, value) pairs.
#[method(LocalsProxy, "items(self, /)")]
fn items(this: &LocalsProxy) -> Ref<List> {
    this.list(Value::from)
}

/// Return a list of the names, last first.
#[method(LocalsProxy, "__reversed__(self, /)")]
fn reversed(this: &LocalsProxy) -> Ref<List> {
    List::from_vec(this.entries().into_iter().rev().map(|(key, _)| key).collect())
}

/// Return the value of a name, or the default.
#[method(LocalsProxy, "get(self, key, default=None, /)")]
fn get(t: &Thread, this: &LocalsProxy, key: &Value, default: Value) -> PyResult {
    Ok(this.get(t, key)?.unwrap_or(default))
}

/// Return the value of a name, first assigning the default if it has none.
#[method(LocalsProxy, "setdefault(self, key, default=None, /)")]
fn set_default(t: &Thread, this: &LocalsProxy, key: &Value, default: Value) -> PyResult {
    this.get(t, key)?.map_or_else(|| this.set(t, key, &default).map(|()| default), Ok)
}

/// Remove a name that is not one of the code's variables, and return its value.
#[method(LocalsProxy, "pop(self, key, default=?, /)")]
fn pop(t: &Thread, this: &LocalsProxy, key: &Value, default: Option<Value>) -> PyResult {
    this.remove(t, key)?.or(default).ok_or_else(|| exception::key_error(t, key))
}
