//! Equality of a view with any buffer, which goes by the values of the items and not by their bytes.

use crate::scalar;
use taipan_core::buffer::{MemoryView, View};
use taipan_core::prelude::*;
use taipan_numeric::packing::{Kind, Layout};

/// Dimensions inside an empty one do not count.
pub fn have_same_shape(a: &View, b: &View) -> bool {
    let first_difference = a.shape().zip(b.shape()).find(|&(a, b)| a != b || a == 0);
    a.dimensions() == b.dimensions() && first_difference.is_none_or(|(a, b)| a == b)
}

/// `None` for a format that `struct` cannot read, whose items equal nothing.
fn layout_of(view: &View) -> Option<Layout> {
    Layout::parse(view.format().to_bytes()).ok().filter(|layout| layout.size == view.item_size())
}

fn equal(t: &Thread, a: &View, b: &View) -> PyResult<bool> {
    if !have_same_shape(a, b) {
        return Ok(false);
    }
    let has_unique_encodings = |view: &View| {
        super::native_scalar(view.format().to_bytes())
            .is_some_and(|scalar| !matches!(scalar.kind, Kind::Float | Kind::Bool))
    };
    if let Some((a, b)) = a.as_slice().zip(b.as_slice()).filter(|_| a.format() == b.format() && has_unique_encodings(a))
    {
        return Ok(a == b);
    }
    let Some((a_layout, b_layout)) = layout_of(a).zip(layout_of(b)) else { return Ok(false) };
    let count = a.len().checked_div(a.item_size()).unwrap_or(0);
    for position in 0..count {
        for ((a_scalar, a_place), (b_scalar, b_place)) in a_layout.items().zip(b_layout.items()) {
            let x = scalar::decode(a_scalar.kind, a_layout.order, &a.item(position)[a_place]);
            let y = scalar::decode(b_scalar.kind, b_layout.order, &b.item(position)[b_place]);
            if !ops::same_or_equal(t, &x, &y)? {
                return Ok(false);
            }
        }
    }
    Ok(count == 0 || a_layout.values == b_layout.values)
}

#[slot(MemoryView, compare)]
fn compare(t: &Thread, this: &MemoryView, other: &Value, op: Comparison) -> PyResult {
    if !op.is_equality() {
        return Ok(Value::not_implemented());
    }
    let equal = if this.is_released() || other.downcast::<MemoryView>().is_some_and(MemoryView::is_released) {
        this.as_value().is(other)
    } else {
        let this = Buffer::strided(t, &this.as_value())?;
        let Ok(other) = Buffer::strided(t, other) else {
            t.clear_exception();
            return Ok(Value::not_implemented());
        };
        equal(t, this.view(), other.view())?
    };
    Ok((equal == (op == Comparison::Eq)).into())
}
