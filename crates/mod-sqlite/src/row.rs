//! `Row`: a row whose values can be had by the names of their columns.

use crate::cursor::Cursor;
use taipan_core::Slice;
use taipan_core::prelude::*;

/// A row's values, by position or by the names of their columns in any letter case.
#[class("sqlite3.Row", subclassable)]
pub struct Row {
    header: Header,
    values: Ref<Tuple>,
    description: Value,
}

#[slot(Row, new, "Row(cursor, data, /)")]
pub fn new(class: &Type, cursor: &Cursor, values: Ref<Tuple>) -> Ref<Row> {
    Row { header: Header::new(), values, description: cursor.description.get() }.allocate_as(class)
}

impl Row {
    fn names(&self) -> impl Iterator<Item = &Str> {
        let columns = self.description.downcast::<Tuple>().map_or(&[][..], Tuple::as_slice);
        columns.iter().filter_map(|column| column.downcast::<Tuple>()?.get(0)?.downcast())
    }
}

/// The names of the columns.
#[method(Row, "keys(self, /)")]
fn keys(this: &Row) -> Ref<List> {
    List::from_vec(this.names().map(Value::from).collect())
}

#[slot(Row, get_item)]
fn get_item(t: &Thread, this: &Row, key: &Value) -> PyResult {
    let position;
    let index = match key.downcast::<Str>() {
        Some(wanted) => {
            let is_wanted = |name: &Str| match name.as_ascii().zip(wanted.as_ascii()) {
                Some((name, wanted)) => name.eq_ignore_ascii_case(wanted),
                None => name == wanted,
            };
            let Some(at) = this.names().position(is_wanted) else {
                raise!(t, IndexError, "No item with key {}", ops::repr(t, key)?);
            };
            position = at.into();
            &position
        }
        None if number::has_index(key) || key.is_instance::<Slice>() => key,
        None => raise!(t, IndexError, "Index must be int or string"),
    };
    ops::get_item(t, &this.values.as_value(), index)
}

#[slot(Row, length)]
fn length(this: &Row) -> usize {
    this.values.len()
}

#[slot(Row, iter)]
fn iter(t: &Thread, this: &Row) -> PyResult {
    ops::iter(t, &this.values.as_value())
}

#[slot(Row, hash)]
fn hash(t: &Thread, this: &Row) -> PyResult<i64> {
    let hash = ops::hash(t, &this.description)? ^ this.values.hash(t)?;
    Ok(if hash == -1 { -2 } else { hash })
}

#[slot(Row, compare)]
fn compare(t: &Thread, this: &Row, other: &Value, comparison: Comparison) -> PyResult {
    match other.downcast::<Row>().filter(|_| comparison.is_equality()) {
        None => Ok(Value::not_implemented()),
        Some(other) if ops::same_or_equal(t, &this.description, &other.description)? => {
            ops::compare(t, &this.values.as_value(), &other.values.as_value(), comparison)
        }
        Some(_) => Ok((comparison == Comparison::Ne).into()),
    }
}
