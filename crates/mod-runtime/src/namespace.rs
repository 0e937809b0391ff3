//! `types.SimpleNamespace`.

use taipan_core::instance;
use taipan_core::prelude::*;

/// An object that is nothing but its attributes.
#[class("types.SimpleNamespace", subclassable, unhashable)]
pub struct SimpleNamespace {
    header: Header,
    #[dict]
    dict: Field<Option<Ref<Dict>>>,
}

impl SimpleNamespace {
    pub fn new(attributes: impl IntoIterator<Item = (&'static str, Value)>) -> Ref<Self> {
        let namespace = new(Self::static_type(), Args::default());
        attributes.into_iter().for_each(|(name, value)| namespace.attributes().set_str(&Str::interned(name), value));
        namespace
    }

    fn attributes(&self) -> Ref<Dict> {
        instance::dict(&self.as_value()).expect("a namespace has a dict")
    }
}

#[slot(SimpleNamespace, new, "SimpleNamespace(*args, **kwargs)")]
fn new(class: &Type, _args: Args) -> Ref<SimpleNamespace> {
    SimpleNamespace { header: Header::new(), dict: Field::new(Some(Dict::new())) }.allocate_as(class)
}

#[slot(SimpleNamespace, init, "SimpleNamespace(mapping_or_iterable=?, /, **kwargs)")]
fn init(t: &Thread, this: &SimpleNamespace, initial: Option<&Value>, keywords: Keywords) -> PyResult<()> {
    let attributes = this.attributes();
    if let Some(initial) = initial {
        let initial = call!(t, &Dict::static_type().as_value(), initial)?;
        if initial.downcast::<Dict>().is_some_and(|dict| dict.entries().any(|(key, _)| !key.is_instance::<Str>())) {
            raise!(t, TypeError, "keywords must be strings");
        }
        attributes.update(t, &initial)?;
    }
    keywords.for_each(|(name, value)| attributes.set_str(name, value.clone()));
    Ok(())
}

#[getter(SimpleNamespace, "__dict__")]
fn dict(this: &SimpleNamespace) -> Ref<Dict> {
    this.attributes()
}

#[slot(SimpleNamespace, repr)]
fn repr(t: &Thread, this: &SimpleNamespace) -> PyResult {
    let mut text = TextBuf::from(if this.is_exact() { "namespace" } else { this.class().name() });
    text.push_char('(');
    let start = text.len();
    let shown = t.guarding_repr(&this.as_value(), || {
        for (name, value) in this.attributes().copy().entries() {
            let Some(name) = name.downcast::<Str>().filter(|name| !name.is_empty()) else { continue };
            text.push_str(if text.len() > start { ", " } else { "" });
            text.push_text(name.as_text());
            text.push_char('=');
            text.push_text(ops::repr(t, &value)?.as_text());
        }
        Ok(")")
    });
    text.push_str(shown.unwrap_or(Ok("...)"))?);
    Ok(text.into())
}

#[slot(SimpleNamespace, compare)]
fn compare(t: &Thread, this: &SimpleNamespace, other: &Value, comparison: Comparison) -> PyResult {
    match other.downcast::<SimpleNamespace>().filter(|_| comparison.is_equality()) {
        Some(other) => ops::compare(t, &this.attributes().into(), &other.attributes().into(), comparison),
        None => Ok(Value::not_implemented()),
    }
}

/// Return the class, no arguments and the attributes, for pickling.
#[method(SimpleNamespace, "__reduce__(self, /)")]
fn reduce(this: &SimpleNamespace) -> Value {
    (this.class(), Tuple::empty(), this.attributes()).into()
}

/// Return a copy with the given attributes changed.
#[method(SimpleNamespace, "__replace__(self, /, **changes)")]
fn replace(t: &Thread, this: &SimpleNamespace, changes: Keywords) -> PyResult {
    let class = this.class().to_ref();
    let result = call!(t, &class.as_value())?;
    let Some(copy) = result.downcast::<SimpleNamespace>() else {
        let (made, called) = (result.class().full_name(), class.full_name());
        raise!(t, TypeError, "expect types.SimpleNamespace type, but {called}() returned '{made}' object");
    };
    copy.attributes().update(t, &this.attributes().into())?;
    changes.for_each(|(name, value)| copy.attributes().set_str(name, value.clone()));
    Ok(result)
}
