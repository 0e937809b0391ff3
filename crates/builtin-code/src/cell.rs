//! `types.CellType`.

use taipan_core::CellObject;
use taipan_core::prelude::*;

#[slot(CellObject, new, "cell(contents=?, /)")]
fn new(_class: &Type, contents: Option<Value>) -> Ref<CellObject> {
    CellObject::new(contents)
}

#[getter(CellObject, "cell_contents")]
fn contents(t: &Thread, this: &CellObject) -> PyResult {
    this.contents.get().ok_or_else(|| error!(t, ValueError, "Cell is empty"))
}

#[setter(CellObject, "cell_contents")]
fn set_contents(this: &CellObject, value: Option<&Value>) {
    this.assign(value.cloned());
}

#[slot(CellObject, repr)]
fn repr(this: &CellObject) -> String {
    match this.contents.get() {
        Some(value) => format!("<cell at {this:p}: {:.80} object at {:#x}>", value.type_name(), value.word()),
        None => format!("<cell at {this:p}: empty>"),
    }
}

/// Cells compare by their contents, and an empty one comes first.
#[slot(CellObject, compare)]
fn compare(t: &Thread, this: &CellObject, other: &Value, comparison: Comparison) -> PyResult {
    let Some(other) = other.downcast::<CellObject>() else { return Ok(Value::not_implemented()) };
    match (this.contents.get(), other.contents.get()) {
        (Some(a), Some(b)) => ops::compare(t, &a, &b, comparison),
        (a, b) => Ok(comparison.holds(&a.is_some(), &b.is_some()).into()),
    }
}
