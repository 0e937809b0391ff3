//! `_collections`.

mod default_dict;
mod deque;
mod ordered_dict;

pub use deque::DequeReverseIterator;

use taipan_core::dict::hash_key;
use taipan_core::prelude::*;

native_module!(COLLECTIONS, "_collections", "The native containers of the collections package.");

#[module_init(COLLECTIONS)]
fn add_classes(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<default_dict::DefaultDict>();
    module.add_class::<deque::Deque>();
    module.add_class::<deque::DequeIterator>();
    module.add_class::<deque::DequeReverseIterator>();
    module.add_class::<ordered_dict::OrderedDict>();
    module.add_class::<TupleGetter>();
    Ok(())
}

/// What pickles a dict's subclass: a call with `args`, then `state`, then the items one by one.
fn reduce_mapping(t: &Thread, mapping: &Value, args: Ref<Tuple>, state: Value) -> PyResult<Ref<Tuple>> {
    let items = ops::iter(t, &call_method!(t, mapping, "items")?)?;
    Ok(tuple![mapping.class(), args, state, (), items])
}

/// Add one to the mapping's count of each item of the iterable.
#[function(COLLECTIONS, "_count_elements(mapping, iterable, /)")]
fn count_elements(t: &Thread, mapping: &Value, iterable: &Value) -> PyResult<()> {
    let increment = |count: &Value| match count.as_small() {
        Some(count) => Ok((count + 1).into()),
        None => ops::add(t, count, &Value::small(1)),
    };
    let is_inherited =
        |name| mapping.class().lookup(name).zip(Dict::static_type().lookup(name)).is_some_and(|(a, b)| a.is(&b));
    let Some(dict) =
        mapping.downcast::<Dict>().filter(|_| is_inherited(intern!("get")) && is_inherited(intern!("__setitem__")))
    else {
        let (items, get) = (ops::iter(t, iterable)?, ops::get_attribute(t, mapping, intern!("get"))?);
        return ops::for_each(t, &items, |item| {
            ops::set_item(t, mapping, &item, &increment(&call!(t, &get, &item, 0)?)?)
        });
    };
    ops::for_each(t, iterable, |item| {
        let hash = hash_key(t, &item)?;
        let Some(position) = dict.find(t, &item, hash)? else { return dict.add_absent(t, item, hash, Value::small(1)) };
        let count = dict.value_at(position).unwrap_or_default();
        if !count.is_small() {
            // Adding can run Python, after which the position means nothing.
            return dict.set_hashed(t, item, hash, increment(&count)?);
        }
        increment(&count).map(|count| dict.rebind(position, count))
    })
}

#[class("collections._tuplegetter")]
pub struct TupleGetter {
    header: Header,
    pub index: isize,
    doc: Field,
}

#[slot(TupleGetter, new, "_tuplegetter(index, doc, /)")]
fn new_getter(_class: &Type, index: isize, doc: Value) -> Ref<TupleGetter> {
    TupleGetter { header: Header::new(), index, doc: Field::new(doc) }.allocate()
}

#[slot(TupleGetter, descriptor_get)]
fn get_field(t: &Thread, this: &TupleGetter, instance: Option<&Value>, _owner: Option<&Value>) -> PyResult {
    let Some(instance) = instance.and_then(Value::unless_none) else { return Ok(this.to_value()) };
    let Some(tuple) = instance.downcast::<Tuple>() else {
        let (index, class) = (this.index, instance.type_name());
        raise!(t, TypeError, "descriptor for index '{index}' for tuple subclasses doesn't apply to a '{class}' object");
    };
    tuple.get(this.index as usize).cloned().ok_or_else(|| error!(t, IndexError, "tuple index out of range"))
}

#[slot(TupleGetter, descriptor_set)]
fn set_field(t: &Thread, _this: &TupleGetter, _instance: &Value, value: Option<&Value>) -> PyResult<()> {
    raise!(t, AttributeError, "can't {} attribute", if value.is_some() { "set" } else { "delete" })
}

#[getter(TupleGetter, "__doc__")]
fn doc(this: &TupleGetter) -> Value {
    this.doc.get()
}

#[setter(TupleGetter, "__doc__")]
fn set_doc(this: &TupleGetter, doc: Option<&Value>) {
    this.doc.set(doc.into());
}

#[slot(TupleGetter, repr)]
fn repr_getter(t: &Thread, this: &TupleGetter) -> PyResult {
    crate::functools::display_call(t, "_tuplegetter", &[this.index.into(), this.doc.get()], None)
}

#[method(TupleGetter, "__reduce__(self, /)")]
fn reduce_getter(this: &TupleGetter) -> Value {
    (this.class(), (this.index, this.doc.get())).into()
}
