//! What t-strings evaluate to.

use std::cell::Cell;
use taipan_bytecode::Conversion;
use taipan_core::import;
use taipan_core::prelude::*;

/// The literal text and the fields of a t-string, not yet joined.
#[class("string.templatelib.Template")]
pub struct Template {
    header: Header,
    /// One more than the interpolations, which go between them.
    strings: Ref<Tuple>,
    interpolations: Ref<Tuple>,
}

/// One field of a t-string: its value, and how it was written.
#[class("string.templatelib.Interpolation")]
pub struct Interpolation {
    header: Header,
    value: Value,
    expression: Value,
    conversion: Value,
    format_spec: Value,
}

/// `BUILD_TEMPLATE`.
pub fn build_template(strings: &Tuple, interpolations: &Tuple) -> Value {
    Template { header: Header::new(), strings: strings.to_ref(), interpolations: interpolations.to_ref() }
        .allocate()
        .into()
}

/// `BUILD_INTERPOLATION`.
pub fn build_interpolation(
    value: &Value,
    expression: &Str,
    conversion: Option<Conversion>,
    format_spec: &Str,
) -> Value {
    let conversion = conversion.map(Conversion::text).into();
    let (value, expression, format_spec) = (value.clone(), expression.into(), format_spec.into());
    Interpolation { header: Header::new(), value, expression, conversion, format_spec }.allocate().into()
}

impl Template {
    /// The strings and interpolations, as they alternate.
    fn part(&self, index: usize) -> Option<&Value> {
        [&self.strings, &self.interpolations][index % 2].as_slice().get(index / 2)
    }

    fn parts(&self) -> impl Iterator<Item = &Value> {
        (0..).map_while(|index| self.part(index))
    }

    /// Joins strings that are neighbours, and puts empty ones between interpolations that are.
    fn from_parts<'a>(t: &Thread, parts: impl Iterator<Item = &'a Value>) -> PyResult {
        let (mut strings, mut interpolations, mut text) = (Vec::new(), Vec::new(), Vec::new());
        for part in parts {
            if let Some(string) = part.downcast::<Str>() {
                text.push(string);
            } else if part.is_exactly::<Interpolation>() {
                strings.push(Str::concat(t, &std::mem::take(&mut text))?.into());
                interpolations.push(part.clone());
            } else {
                raise!(
                    t,
                    TypeError,
                    "Template.__new__ *args need to be of type 'str' or 'Interpolation', got {}",
                    part.class().full_name()
                );
            }
        }
        strings.push(Str::concat(t, &text)?.into());
        Ok(build_template(&Tuple::from_vec(strings), &Tuple::from_vec(interpolations)))
    }
}

impl Interpolation {
    fn fields(&self) -> Ref<Tuple> {
        tuple![&self.value, &self.expression, &self.conversion, &self.format_spec]
    }
}

#[slot(Template, new, "Template(*args)")]
fn new_template(t: &Thread, _class: &Type, args: Args) -> PyResult {
    if args.has_keywords() {
        raise!(t, TypeError, "Template.__new__ only accepts *args arguments");
    }
    Template::from_parts(t, args.values().iter())
}

#[slot(Template, concat)]
fn concat(t: &Thread, this: &Template, other: &Value) -> PyResult {
    let Some(other) = other.downcast::<Template>() else {
        let name = this.class().name();
        raise!(t, TypeError, "can only concatenate {name} (not \"{}\") to {name}", other.class().full_name());
    };
    Template::from_parts(t, this.parts().chain(other.parts()))
}

#[slot(Template, repr)]
fn repr_template(t: &Thread, this: &Template) -> PyResult<String> {
    let (strings, interpolations) =
        (ops::repr(t, &this.strings.as_value())?, ops::repr(t, &this.interpolations.as_value())?);
    Ok(format!("Template(strings={strings}, interpolations={interpolations})"))
}

/// The text around the interpolations.
#[getter(Template, "strings")]
fn strings(this: &Template) -> Ref<Tuple> {
    this.strings.clone()
}

/// The fields.
#[getter(Template, "interpolations")]
fn interpolations(this: &Template) -> Ref<Tuple> {
    this.interpolations.clone()
}

/// The value of each field.
#[getter(Template, "values")]
fn values(this: &Template) -> Ref<Tuple> {
    Tuple::from_vec(this.interpolations.as_slice().iter().filter_map(Value::downcast).map(value).collect())
}

/// Tell pickle how to rebuild this template.
#[method(Template, "__reduce__(self, /)")]
fn reduce_template(t: &Thread, this: &Template) -> PyResult {
    Ok((
        import::import_attribute(t, "string.templatelib", "_template_unpickle")?,
        (&this.strings, &this.interpolations),
    )
        .into())
}

/// Yields the parts of a template, less its empty strings.
#[class("string.templatelib.TemplateIter")]
struct TemplateIter {
    header: Header,
    template: Ref<Template>,
    index: Cell<usize>,
}

#[slot(Template, iter)]
fn iter(this: &Template) -> Ref<TemplateIter> {
    TemplateIter { header: Header::new(), template: this.to_ref(), index: Cell::new(0) }.allocate()
}

#[slot(TemplateIter, iter)]
fn iterator_itself(this: &Value) -> Value {
    this.clone()
}

#[slot(TemplateIter, next)]
fn next(this: &TemplateIter) -> Option<Value> {
    let parts =
        std::iter::from_fn(|| this.template.part(this.index.get()).inspect(|_| this.index.update(|index| index + 1)));
    parts.into_iter().find(|part| !part.downcast().is_some_and(Str::is_empty)).cloned()
}

#[slot(Interpolation, new, "Interpolation(value, expression='', conversion=None, format_spec='')")]
fn new_interpolation(
    t: &Thread,
    _class: &Type,
    value: &Value,
    expression: &Str,
    conversion: Option<&Str>,
    format_spec: &Str,
) -> PyResult {
    let known = conversion.and_then(|letter| Conversion::ALL.iter().copied().find(|known| letter.equals(known.text())));
    if conversion.is_some() && known.is_none() {
        raise!(t, ValueError, "Interpolation() argument 'conversion' must be one of 's', 'a' or 'r'");
    }
    Ok(build_interpolation(value, expression, known, format_spec))
}

#[class_init(Interpolation)]
fn add_match_args(_t: &Thread, namespace: &Dict) -> PyResult<()> {
    namespace.set_str(intern!("__match_args__"), tuple!["value", "expression", "conversion", "format_spec"].into());
    Ok(())
}

#[slot(Interpolation, repr)]
fn repr_interpolation(t: &Thread, this: &Interpolation) -> PyResult<Ref<Str>> {
    intern!("Interpolation").add(t, &*ops::repr(t, &this.fields().into())?)
}

/// Tell pickle how to rebuild this interpolation.
#[method(Interpolation, "__reduce__(self, /)")]
fn reduce_interpolation(this: &Interpolation) -> Value {
    (this.class(), this.fields()).into()
}

/// What the expression evaluated to.
#[getter(Interpolation, "value")]
fn value(this: &Interpolation) -> Value {
    this.value.clone()
}

/// The source of the expression.
#[getter(Interpolation, "expression")]
fn expression(this: &Interpolation) -> Value {
    this.expression.clone()
}

/// The letter after `!`, or None.
#[getter(Interpolation, "conversion")]
fn conversion(this: &Interpolation) -> Value {
    this.conversion.clone()
}

/// The text after `:`.
#[getter(Interpolation, "format_spec")]
fn format_spec(this: &Interpolation) -> Value {
    this.format_spec.clone()
}
