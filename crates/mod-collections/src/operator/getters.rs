//! `itemgetter`, `attrgetter` and `methodcaller`.

use super::OPERATOR;
use crate::functools::display_call;
use taipan_core::import;
use taipan_core::prelude::*;

#[module_init(OPERATOR)]
fn add_classes(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<ItemGetter>();
    module.add_class::<AttributeGetter>();
    module.add_class::<MethodCaller>();
    Ok(())
}

/// The one object that a getter is called with. It may lead back to the getter.
#[inline]
fn operand<'a>(t: &Thread, args: Args<'a>, name: &str) -> PyResult<&'a Value> {
    t.check_stack(" while calling a Python object")?;
    Ok(&args.between(t, name, 1, 1)?[0])
}

/// What `fetch` gives for a single request, or a tuple of that for several.
#[inline]
fn one_or_all<T>(requests: &[T], fetch: impl Fn(&T) -> PyResult) -> PyResult {
    Ok(match requests {
        [only] => fetch(only)?,
        [first, second] => (fetch(first)?, fetch(second)?).into(),
        _ => Tuple::from_vec(requests.iter().map(fetch).collect::<PyResult<_>>()?).into(),
    })
}

fn at_least_one(t: &Thread, args: Args, name: &str) -> PyResult<Ref<Tuple>> {
    let most = args.values().len().max(1);
    Ok(Tuple::from_slice(args.between(t, name, 1, most)?))
}

fn repr_as_call(t: &Thread, this: &Value, positional: &[Value], keywords: Option<&Dict>) -> PyResult {
    let show = || display_call(t, this.type_name(), positional, keywords);
    t.guarding_repr(this, show).unwrap_or_else(|| Ok(format!("{}(...)", this.type_name()).into()))
}

#[getter(ItemGetter, "__text_signature__")]
#[getter(AttributeGetter, "__text_signature__")]
#[getter(MethodCaller, "__text_signature__")]
fn text_signature() -> &'static str {
    "(obj, /)"
}

/// A function that subscripts its argument with the item. Given several items, it returns a tuple.
#[class("operator.itemgetter")]
struct ItemGetter {
    header: Header,
    keys: Ref<Tuple>,
}

#[slot(ItemGetter, new, "itemgetter(item, /, *items)")]
fn new_item_getter(t: &Thread, _class: &Type, args: Args) -> PyResult<Ref<ItemGetter>> {
    Ok(ItemGetter { header: Header::new(), keys: at_least_one(t, args, "itemgetter")? }.allocate())
}

#[slot(ItemGetter, call, "itemgetter(obj, /)")]
fn get_items(t: &Thread, this: &ItemGetter, args: Args) -> PyResult {
    let container = operand(t, args, "itemgetter")?;
    one_or_all(this.keys.as_slice(), |key| ops::get_item(t, container, key))
}

#[slot(ItemGetter, repr)]
fn repr_item_getter(t: &Thread, this: &ItemGetter) -> PyResult {
    repr_as_call(t, &this.as_value(), this.keys.as_slice(), None)
}

#[method(ItemGetter, "__reduce__(self, /)")]
fn reduce_item_getter(this: &ItemGetter) -> Value {
    (this.class(), &this.keys).into()
}

/// A function that gets the named attribute of its argument. Given several names, it returns a tuple.
///
/// A name with dots in it follows a chain of attributes.
#[class("operator.attrgetter")]
struct AttributeGetter {
    header: Header,
    names: Ref<Tuple>,
    /// Each name, split at its dots.
    paths: Vec<Vec<Ref<Str>>>,
}

#[slot(AttributeGetter, new, "attrgetter(attr, /, *attrs)")]
fn new_attribute_getter(t: &Thread, _class: &Type, args: Args) -> PyResult<Ref<AttributeGetter>> {
    let names = at_least_one(t, args, "attrgetter")?;
    let paths: Option<_> = names.as_slice().iter().map(|name| name.downcast().map(split_path)).collect();
    let paths = paths.ok_or_else(|| error!(t, TypeError, "attribute name must be a string"))?;
    Ok(AttributeGetter { header: Header::new(), names, paths }.allocate())
}

fn split_path(name: &Str) -> Vec<Ref<Str>> {
    let (text, mut start) = (name.as_text(), 0);
    let dots = text.chars().enumerate().filter(|&(_, code)| code == u32::from('.')).map(|(at, _)| at);
    let part = |end: usize| Str::from_text(text.slice(std::mem::replace(&mut start, end + 1)..end)).intern();
    dots.chain([text.len()]).map(part).collect()
}

#[slot(AttributeGetter, call, "attrgetter(obj, /)")]
fn get_attributes(t: &Thread, this: &AttributeGetter, args: Args) -> PyResult {
    let object = operand(t, args, "attrgetter")?;
    one_or_all(&this.paths, |path| {
        path.iter().try_fold(object.clone(), |owner, name| ops::get_attribute(t, &owner, name))
    })
}

#[slot(AttributeGetter, repr)]
fn repr_attribute_getter(t: &Thread, this: &AttributeGetter) -> PyResult {
    repr_as_call(t, &this.as_value(), this.names.as_slice(), None)
}

#[method(AttributeGetter, "__reduce__(self, /)")]
fn reduce_attribute_getter(this: &AttributeGetter) -> Value {
    (this.class(), &this.names).into()
}

/// A function that calls the named method of its argument, with the other arguments given here.
#[class("operator.methodcaller")]
struct MethodCaller {
    header: Header,
    name: Ref<Str>,
    /// The two parts of an `Args`.
    values: Ref<Tuple>,
    keyword_names: Option<Ref<Tuple>>,
}

impl MethodCaller {
    fn args(&self) -> Args<'_> {
        Args::with_names(self.values.as_slice(), self.keyword_names.as_deref())
    }

    fn name_and_positional(&self) -> Ref<Tuple> {
        Args::new(self.args().positional()).with_first(&self.name.as_value(), |all| Tuple::from_slice(all.values()))
    }
}

#[slot(MethodCaller, new, "methodcaller(name, /, *args, **kwargs)")]
fn new_method_caller(t: &Thread, _class: &Type, args: Args) -> PyResult<Ref<MethodCaller>> {
    let Some((name, args)) = args.split_first() else {
        raise!(t, TypeError, "methodcaller needs at least one argument, the method name");
    };
    let name = name.downcast::<Str>().ok_or_else(|| error!(t, TypeError, "method name must be a string"))?.intern();
    let (values, keyword_names) = (Tuple::from_slice(args.values()), args.names().map(Tuple::to_ref));
    Ok(MethodCaller { header: Header::new(), name, values, keyword_names }.allocate())
}

#[slot(MethodCaller, call, "methodcaller(obj, /)")]
fn call_named_method(t: &Thread, this: &MethodCaller, args: Args) -> PyResult {
    ops::call_method(t, operand(t, args, "methodcaller")?, &this.name, this.args())
}

#[slot(MethodCaller, repr)]
fn repr_method_caller(t: &Thread, this: &MethodCaller) -> PyResult {
    repr_as_call(t, &this.as_value(), this.name_and_positional().as_slice(), Some(&this.args().keywords().to_dict()))
}

/// A pickle passes no keywords, so any are bound beforehand by a `partial`.
#[method(MethodCaller, "__reduce__(self, /)")]
fn reduce_method_caller(t: &Thread, this: &MethodCaller) -> PyResult {
    let args = this.args();
    if !args.has_keywords() {
        return Ok((this.class(), this.name_and_positional()).into());
    }
    let (partial, bound) =
        (import::import_attribute(t, "functools", "partial")?, [this.class().into(), this.name.to_value()]);
    let make = args.keywords().with_positional(&bound, |args| ops::call(t, &partial, args))?;
    Ok((make, Tuple::from_slice(args.positional())).into())
}
