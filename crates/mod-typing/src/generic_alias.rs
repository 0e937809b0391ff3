//! `list[int]`.

use crate::substitution::{self, as_tuple};
use crate::type_repr::{push_all, push_type};
use taipan_core::exception::{AttributeError, TypeError};
use taipan_core::prelude::*;

/// The attributes that an alias has for itself, and does not take from its origin.
const OWN_ATTRIBUTES: [&str; 9] = [
    "__class__",
    "__origin__",
    "__args__",
    "__unpacked__",
    "__parameters__",
    "__typing_unpacked_tuple_args__",
    "__mro_entries__",
    "__reduce_ex__",
    "__reduce__",
];
/// Those of the origin's that would make an alias pass for it.
const HIDDEN_ATTRIBUTES: [&str; 3] = ["__bases__", "__copy__", "__deepcopy__"];

/// A generic class together with type arguments, such as list[int].
#[class("types.GenericAlias", subclassable, weakref, flag = NOT_A_SEQUENCE)]
pub struct GenericAlias {
    header: Header,
    origin: Value,
    args: Ref<Tuple>,
    parameters: Field<Option<Ref<Tuple>>>,
    /// Whether it stands for `*origin[args]`.
    is_starred: bool,
}

impl GenericAlias {
    fn payload(origin: &Value, args: Ref<Tuple>, is_starred: bool) -> Self {
        Self { header: Header::new(), origin: origin.clone(), args, parameters: Field::empty(), is_starred }
    }

    fn with_star(&self, is_starred: bool) -> Ref<Self> {
        Self::payload(&self.origin, self.args.clone(), is_starred).allocate()
    }
}

/// `origin[item]`.
#[hook(ops::GENERIC_ALIAS)]
pub fn generic_alias(_t: &Thread, origin: &Value, item: &Value) -> PyResult {
    Ok(GenericAlias::payload(origin, as_tuple(item), false).allocate().into())
}

#[slot(GenericAlias, new, "GenericAlias(origin, args, /)")]
fn new(class: &Type, origin: &Value, item: &Value) -> Ref<GenericAlias> {
    GenericAlias::payload(origin, as_tuple(item), false).allocate_as(class)
}

fn push_argument(t: &Thread, out: &mut TextBuf, argument: &Value) -> PyResult<()> {
    let Some(types) = argument.downcast_exact::<List>() else { return push_type(t, out, argument) };
    out.push_char('[');
    // An item's `__repr__` can change the list.
    for index in 0..types.len() {
        let Some(item) = types.get(index) else { raise!(t, IndexError, "list index out of range") };
        out.push_str(if index == 0 { "" } else { ", " });
        push_type(t, out, &item)?;
    }
    out.push_char(']');
    Ok(())
}

#[slot(GenericAlias, repr)]
fn repr(t: &Thread, this: &GenericAlias) -> PyResult<TextBuf> {
    let mut out = TextBuf::from(if this.is_starred { "*" } else { "" });
    push_type(t, &mut out, &this.origin)?;
    let open = if this.args.is_empty() { "[()" } else { "[" };
    push_all(t, &mut out, this.args.as_slice(), [open, ", ", "]"], push_argument).map(|()| out)
}

#[slot(GenericAlias, hash)]
fn hash(t: &Thread, this: &GenericAlias) -> PyResult<i64> {
    t.check_stack(" while hashing")?;
    let hash = ops::hash(t, &this.origin)? ^ ops::hash(t, &this.args.as_value())?;
    Ok(if hash == -1 { -2 } else { hash })
}

#[slot(GenericAlias, compare)]
fn compare(t: &Thread, this: &GenericAlias, other: &Value, op: Comparison) -> PyResult {
    let Some(other) = other.downcast::<GenericAlias>().filter(|_| op.is_equality()) else {
        return Ok(Value::not_implemented());
    };
    let equal = this.is_starred == other.is_starred
        && ops::same_or_equal(t, &this.origin, &other.origin)?
        && ops::compare_truth(t, &this.args.as_value(), &other.args.as_value(), Comparison::Eq)?;
    Ok((equal == (op == Comparison::Eq)).into())
}

#[slot(GenericAlias, call, "GenericAlias(*args, **kwargs)")]
fn call_origin(t: &Thread, this: &GenericAlias, args: Args) -> PyResult {
    t.check_stack(" while calling a Python object")?;
    let instance = ops::call(t, &this.origin, args)?;
    let marked = ops::set_attribute(t, &instance, intern!("__orig_class__"), &this.as_value());
    t.catch::<TypeError, _>(t.catch::<AttributeError, _>(marked)).map(|_| instance)
}

#[slot(GenericAlias, get_attribute)]
fn get_attribute(t: &Thread, this: &GenericAlias, name: &Str) -> PyResult {
    if name.as_ascii().is_some_and(|name| OWN_ATTRIBUTES.contains(&name) || HIDDEN_ATTRIBUTES.contains(&name)) {
        return ops::generic_get_attribute(t, &this.as_value(), name);
    }
    t.check_stack(" while getting an attribute")?;
    ops::get_attribute(t, &this.origin, name)
}

#[slot(GenericAlias, get_item)]
fn get_item(t: &Thread, this: &GenericAlias, item: &Value) -> PyResult<Ref<GenericAlias>> {
    let args = substitution::substitute(t, &this.as_value(), &this.args, &*parameters(t, this)?, item)?;
    Ok(GenericAlias::payload(&this.origin, args, this.is_starred).allocate())
}

/// The class that was subscripted.
#[getter(GenericAlias, "__origin__")]
fn origin(this: &GenericAlias) -> Value {
    this.origin.clone()
}

/// What it was subscripted with.
#[getter(GenericAlias, "__args__")]
fn args(this: &GenericAlias) -> Ref<Tuple> {
    this.args.clone()
}

/// Whether a star stands before it.
#[getter(GenericAlias, "__unpacked__")]
fn is_unpacked(this: &GenericAlias) -> bool {
    this.is_starred
}

/// The type parameters among its arguments.
#[getter(GenericAlias, "__parameters__")]
fn parameters(t: &Thread, this: &GenericAlias) -> PyResult<Ref<Tuple>> {
    substitution::parameters(t, &this.args, &this.parameters)
}

#[getter(GenericAlias, "__typing_unpacked_tuple_args__")]
fn unpacked_tuple_args(this: &GenericAlias) -> Option<Ref<Tuple>> {
    (this.is_starred && this.origin.is(&Tuple::static_type().as_value())).then(|| this.args.clone())
}

/// Stand for the origin in a list of bases.
#[method(GenericAlias, "__mro_entries__(self, bases, /)")]
fn mro_entries(this: &GenericAlias, _bases: &Value) -> Ref<Tuple> {
    tuple![&this.origin]
}

/// Refuse: an instance does not record its type arguments.
#[method(GenericAlias, "__instancecheck__(self, instance, /)")]
fn instance_check(t: &Thread, _this: &Value, _instance: &Value) -> PyResult<()> {
    raise!(t, TypeError, "isinstance() argument 2 cannot be a parameterized generic")
}

/// Refuse: a class does not record its type arguments.
#[method(GenericAlias, "__subclasscheck__(self, subclass, /)")]
fn subclass_check(t: &Thread, _this: &Value, _subclass: &Value) -> PyResult<()> {
    raise!(t, TypeError, "issubclass() argument 2 cannot be a parameterized generic")
}

fn builtin(t: &Thread, name: &Str) -> PyResult {
    t.interpreter().builtins().get(t, &name.as_value())?.ok_or_else(|| error!(t, AttributeError, "{name}"))
}

/// Tell pickle how to rebuild this alias.
#[method(GenericAlias, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &GenericAlias) -> PyResult {
    if this.is_starred {
        return Ok((builtin(t, intern!("next"))?, (iter(&this.with_star(false)),)).into());
    }
    Ok((this.class(), (&this.origin, &this.args)).into())
}

/// List the origin's attributes and the alias's own.
#[method(GenericAlias, "__dir__(self, /)")]
fn dir(t: &Thread, this: &GenericAlias) -> PyResult<Ref<List>> {
    t.check_stack(" while listing attributes")?;
    let mut names = ops::collect(t, &call!(t, &builtin(t, intern!("dir"))?, &this.origin)?)?;
    names.retain(|name| !name.downcast().and_then(Str::as_ascii).is_some_and(|name| OWN_ATTRIBUTES.contains(&name)));
    names.extend(OWN_ATTRIBUTES.map(Value::from));
    Ok(List::from_vec(names))
}

/// Yields the starred form of an alias, once.
#[class("generic_alias_iterator")]
struct AliasIterator {
    header: Header,
    alias: Field<Option<Ref<GenericAlias>>>,
}

#[slot(GenericAlias, iter)]
fn iter(this: &GenericAlias) -> Ref<AliasIterator> {
    AliasIterator { header: Header::new(), alias: Field::new(Some(this.to_ref())) }.allocate()
}

#[slot(AliasIterator, iter)]
fn iterator_itself(this: &Value) -> Value {
    this.clone()
}

#[slot(AliasIterator, next)]
fn next(this: &AliasIterator) -> Option<Value> {
    this.alias.take().map(|alias| alias.with_star(true).into())
}

/// Tell pickle how to rebuild this iterator.
#[method(AliasIterator, "__reduce__(self, /)")]
fn reduce_iterator(t: &Thread, this: &AliasIterator) -> PyResult<(Value, (Value,))> {
    Ok((builtin(t, intern!("iter"))?, (this.alias.get().map_or_else(|| Tuple::empty().into(), Value::from),)))
}
