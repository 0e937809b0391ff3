//! `_string`: the template parser, for `string.Formatter`.

use super::WellFormed;
use super::braces::key_value;
use std::cell::Cell;
use taipan_core::prelude::*;
use taipan_text::format::braces::{self, Piece, Step, Steps, Template};

native_module!(STRING, "_string", "The parser of str.format's templates.");

/// A string, and how much of it is still to be parsed.
#[derive(Trace)]
struct Source {
    string: Ref<Str>,
    remaining: Cell<usize>,
}

impl Source {
    fn rest(&self) -> Text<'_> {
        self.string.as_text().slice(self.string.len() - self.remaining.get()..)
    }
}

#[class("formatteriterator")]
struct PieceIterator {
    header: Header,
    source: Source,
}

#[class("fieldnameiterator")]
struct StepIterator {
    header: Header,
    source: Source,
}

#[slot(PieceIterator, iter)]
#[slot(StepIterator, iter)]
fn iter(this: &Value) -> Value {
    this.clone()
}

#[slot(PieceIterator, next)]
fn next_piece(t: &Thread, this: &PieceIterator) -> PyResult<Option<Value>> {
    let mut template = Template(this.source.rest());
    let piece = template.next_piece().well_formed(t)?;
    this.source.remaining.set(template.0.len());
    Ok(piece.map(|Piece { literal, field }| match field {
        Some(field) => tuple![literal, field.name, field.spec, field.conversion.map(Str::from_code_point)].into(),
        None => tuple![literal, (), (), ()].into(),
    }))
}

#[slot(StepIterator, next)]
fn next_step(t: &Thread, this: &StepIterator) -> PyResult<Option<Value>> {
    let mut steps = Steps(this.source.rest());
    let step = steps.next_step().well_formed(t)?;
    this.source.remaining.set(steps.0.len());
    Ok(step.map(|step| match step {
        Step::Attribute(name) => (true, name).into(),
        Step::Item(key) => (false, key_value(key)).into(),
    }))
}

fn expect_str<'a>(t: &Thread, value: &'a Value) -> PyResult<&'a Str> {
    value.downcast().ok_or_else(|| error!(t, TypeError, "expected str, got {}", value.type_name()))
}

/// Iterate over a template, giving (literal text, field name, spec, conversion) for each piece.
#[function(STRING, "formatter_parser(object, /)")]
fn formatter_parser(t: &Thread, template: &Value) -> PyResult<Ref<PieceIterator>> {
    let string = expect_str(t, template)?;
    let source = Source { string: string.to_ref(), remaining: Cell::new(string.len()) };
    Ok(PieceIterator { header: Header::new(), source }.allocate())
}

/// The argument that a field names, and an iterator of (is an attribute, key) for the steps from it.
#[function(STRING, "formatter_field_name_split(object, /)")]
fn formatter_field_name_split(t: &Thread, name: &Value) -> PyResult<(Value, Ref<StepIterator>)> {
    let string = expect_str(t, name)?;
    let (key, steps) = braces::split_name(string.as_text()).well_formed(t)?;
    let source = Source { string: string.to_ref(), remaining: Cell::new(steps.0.len()) };
    Ok((key_value(key), StepIterator { header: Header::new(), source }.allocate()))
}
