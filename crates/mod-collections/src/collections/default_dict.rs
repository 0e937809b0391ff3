//! `defaultdict`.

use taipan_builtin_containers::dict;
use taipan_builtin_containers::sequence::push_repr;
use taipan_core::prelude::*;

/// A dict that fills in a missing key, when subscripted, by calling its default_factory.
///
/// The first argument is the factory, or None. The others are those of dict.
#[class("collections.defaultdict", base = Dict, subclassable)]
pub struct DefaultDict {
    dict: Dict,
    factory: Field,
}

taipan_mod_typing::class_getitem!(DefaultDict);

#[class_init(DefaultDict)]
fn present_members(_t: &Thread, dict: &Dict) -> PyResult<()> {
    taipan_core::descriptor::present_as_members(dict, &["default_factory"]);
    Ok(())
}

#[slot(DefaultDict, new, "defaultdict(default_factory=None, /, *args, **kwargs)")]
fn new(class: &Type, _args: Args) -> Ref<DefaultDict> {
    DefaultDict { dict: Dict::payload(), factory: Field::default() }.allocate_as(class)
}

#[slot(DefaultDict, init, "defaultdict(default_factory=None, /, *args, **kwargs)")]
fn init(t: &Thread, this: &DefaultDict, args: Args) -> PyResult<()> {
    let none = Value::none();
    let (factory, args) = args.split_first().unwrap_or((&none, args));
    if !factory.is_none() && !ops::is_callable(factory) {
        raise!(t, TypeError, "first argument must be callable or None");
    }
    this.factory.set(factory.clone());
    dict::init(t, &this.dict, args)
}

/// What is called to make the value of a missing key, or None.
#[getter(DefaultDict, "default_factory")]
fn factory(this: &DefaultDict) -> Value {
    this.factory.get()
}

#[setter(DefaultDict, "default_factory")]
fn set_factory(this: &DefaultDict, factory: Option<&Value>) {
    this.factory.set(factory.into());
}

/// Store a new value from default_factory under key and return it. Without a factory, raise KeyError.
#[method(DefaultDict, "__missing__(self, key, /)")]
fn missing(t: &Thread, this: &DefaultDict, key: &Value) -> PyResult {
    let factory = this.factory.get();
    if factory.is_none() {
        return Err(exception::key_error(t, key));
    }
    let value = call!(t, &factory)?;
    if this.is_exact() {
        return this.dict.set_default(t, key, &value);
    }
    ops::set_item(t, &this.as_value(), key, &value).map(|()| value)
}

/// A new instance of the same class, with the same factory, that starts with the items of `mapping`.
fn alike(t: &Thread, model: &DefaultDict, mapping: &Value) -> PyResult {
    call!(t, &model.class().to_value(), model.factory.get(), mapping)
}

/// A new defaultdict with the same factory and items.
#[method(DefaultDict, "copy(self, /)")]
#[method(DefaultDict, "__copy__(self, /)")]
fn copy(t: &Thread, this: &DefaultDict) -> PyResult {
    alike(t, this, &this.as_value())
}

#[slot(DefaultDict, or)]
fn or(t: &Thread, left: &Value, right: &Value) -> PyResult {
    let model = left.downcast::<DefaultDict>().or_else(|| right.downcast());
    let Some(model) = model.filter(|_| left.is_instance::<Dict>() && right.is_instance::<Dict>()) else {
        return Ok(Value::not_implemented());
    };
    let union = alike(t, model, left)?;
    let Some(dict) = union.downcast::<Dict>() else { raise!(t, SystemError, "bad argument to internal function") };
    dict.update(t, right)?;
    Ok(union)
}

#[slot(DefaultDict, repr)]
fn repr(t: &Thread, this: &DefaultDict) -> PyResult {
    let (items, factory) = (dict::repr(t, &this.dict)?, this.factory.get());
    let mut out = TextBuf::from(format!("{}(", this.class().short_name()).as_str());
    if t.guarding_repr(&factory, || push_repr(t, &mut out, &factory)).transpose()?.is_none() {
        out.push_str("...");
    }
    out.push_str(", ");
    out.push_text(ops::str(t, &items)?.as_text());
    out.push_char(')');
    Ok(out.into())
}

#[method(DefaultDict, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &DefaultDict) -> PyResult<Ref<Tuple>> {
    let factory = this.factory.get();
    super::reduce_mapping(
        t,
        &this.as_value(),
        if factory.is_none() { tuple![] } else { tuple![factory] },
        Value::none(),
    )
}
