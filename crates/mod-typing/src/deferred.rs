//! Bounds, defaults and the values of aliases, which are evaluated only when someone looks.

use crate::type_repr::{push_all, push_type};
use std::cell::OnceCell;
use taipan_core::prelude::*;

/// `annotationlib.Format.STRING`.
const STRING_FORMAT: i32 = 4;

#[derive(Default, Trace)]
pub struct Deferred {
    value: Field<Option<Value>>,
    /// Takes an `annotationlib.Format`, or nothing.
    function: Field<Option<Value>>,
}

impl Deferred {
    pub fn known(value: Option<Value>) -> Self {
        Self { value: Field::new(value), function: Field::empty() }
    }

    pub fn from_function(function: &Value) -> Self {
        Self { value: Field::empty(), function: Field::new(Some(function.clone())) }
    }

    pub fn defer_to(&self, function: &Value) {
        self.function.set(Some(function.clone()));
        self.value.set(None);
    }

    pub fn get(&self, t: &Thread) -> PyResult<Option<Value>> {
        if let (false, Some(function)) = (self.value.is_set(), self.function.get()) {
            self.value.set(Some(call!(t, &function)?));
        }
        Ok(self.value.get())
    }

    /// Whether it is a default, as opposed to the mark for none; this evaluates nothing.
    pub fn is_a_default(&self) -> bool {
        self.function.is_set() || self.value.get().is_some_and(|value| !value.is(&no_default()))
    }

    /// What the `evaluate_…` attributes hold.
    pub fn evaluator(&self) -> Value {
        let constant = |value| ConstEvaluator { header: Header::new(), value }.allocate().into();
        self.function.get().or_else(|| self.value.get().map(constant)).into()
    }
}

/// Gives a value that is already known, in any annotation format.
#[class("_typing._ConstEvaluator")]
struct ConstEvaluator {
    header: Header,
    value: Value,
}

#[slot(ConstEvaluator, call, "constevaluator.__call__(format, /)")]
fn evaluate(t: &Thread, this: &ConstEvaluator, format: i32) -> PyResult {
    let mut out = TextBuf::new();
    match this.value.downcast::<Tuple>() {
        _ if format != STRING_FORMAT => return Ok(this.value.clone()),
        Some(types) => push_all(t, &mut out, types.as_slice(), ["(", ", ", ")"], push_type)?,
        None => push_type(t, &mut out, &this.value)?,
    }
    Ok(out.into())
}

#[slot(ConstEvaluator, repr)]
fn repr(t: &Thread, this: &ConstEvaluator) -> PyResult<String> {
    Ok(format!("<constevaluator {}>", ops::repr(t, &this.value)?))
}

/// The type of NoDefault.
#[class("NoDefaultType")]
struct NoDefaultType {
    header: Header,
}

static NO_DEFAULT: Global<OnceCell<Value>> = Global::new(OnceCell::new());

pub fn no_default() -> Value {
    NO_DEFAULT.get_or_init(|| NoDefaultType { header: Header::new() }.allocate().into()).clone()
}

#[slot(NoDefaultType, new, "NoDefaultType()")]
fn new(t: &Thread, _class: &Type, args: Args) -> PyResult {
    if args.is_empty() { Ok(no_default()) } else { raise!(t, TypeError, "NoDefaultType takes no arguments") }
}

#[slot(NoDefaultType, repr)]
fn repr_no_default() -> &'static str {
    "typing.NoDefault"
}

/// Tell pickle to store this by name.
#[method(NoDefaultType, "__reduce__(self, /)")]
fn reduce(_this: &Value) -> &'static str {
    "NoDefault"
}
