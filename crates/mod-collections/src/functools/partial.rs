//! `partial`, and the placeholder that leaves gaps among its arguments.

use super::{FUNCTOOLS, display_call};
use std::cell::OnceCell;
use taipan_core::prelude::*;
use taipan_core::types::SlotId;

/// The type of Placeholder, which marks a positional argument of a partial that the caller is to supply.
#[class("functools._PlaceholderType")]
struct Placeholder {
    header: Header,
}

fn placeholder() -> Value {
    static PLACEHOLDER: Global<OnceCell<Value>> = Global::new(OnceCell::new());
    PLACEHOLDER.get_or_init(|| Placeholder { header: Header::new() }.allocate().into()).clone()
}

fn is_placeholder(value: &Value) -> bool {
    value.is_exactly::<Placeholder>()
}

#[slot(Placeholder, new, "_PlaceholderType()")]
fn new_placeholder(t: &Thread, _class: &Type, args: Args) -> PyResult {
    if args.is_empty() { Ok(placeholder()) } else { Err(error!(t, TypeError, "PlaceholderType takes no arguments")) }
}

#[slot(Placeholder, repr)]
#[method(Placeholder, "__reduce__(self, /)")]
fn placeholder_name(_this: &Value) -> &'static str {
    "Placeholder"
}

#[module_init(FUNCTOOLS)]
fn add_classes(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<Partial>();
    module.add_class::<Placeholder>();
    module.add("Placeholder", placeholder());
    Ok(())
}

/// A function with some of its arguments already given.
#[class("functools.partial", subclassable, weakref)]
pub struct Partial {
    header: Header,
    /// Replaced as a whole, so a call in progress keeps the one that it began with.
    binding: Field<Binding>,
    #[dict]
    attributes: Field<Option<Ref<Dict>>>,
}

#[derive(Clone, Trace)]
struct Binding {
    function: Value,
    positional: Ref<Tuple>,
    /// How many of `positional` are placeholders. The last is not.
    gaps: usize,
    /// Programs can change this dict.
    keywords: Ref<Dict>,
}

#[class_init(Partial)]
fn present_members(_t: &Thread, dict: &Dict) -> PyResult<()> {
    taipan_core::descriptor::present_as_members(dict, &["func", "args", "keywords"]);
    Ok(())
}

taipan_core::expose_dict!(Partial);
taipan_mod_typing::class_getitem!(Partial);

impl Binding {
    fn new(t: &Thread, function: Value, positional: Ref<Tuple>, keywords: Ref<Dict>) -> PyResult<Self> {
        if positional.as_slice().last().is_some_and(is_placeholder) {
            raise!(t, TypeError, "trailing Placeholders are not allowed");
        }
        let gaps = positional.as_slice().iter().filter(|value| is_placeholder(value)).count();
        Ok(Self { function, positional, gaps, keywords })
    }

    /// The bound arguments with `given` in their gaps, as far as it goes, and the rest of `given` after them.
    fn combined(&self, given: &[Value]) -> Ref<Tuple> {
        let (bound, len) = (self.positional.as_slice(), self.positional.len() + given.len().saturating_sub(self.gaps));
        let mut given = given.iter();
        Tuple::from_fn(len, |at| match bound.get(at) {
            Some(value) if self.gaps == 0 || !is_placeholder(value) => value.clone(),
            gap => given.next().or(gap).into(),
        })
    }
}

#[slot(Partial, new, "partial(func, /, *args, **keywords)")]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<Partial>> {
    let Some((function, args)) = args.split_first() else {
        raise!(t, TypeError, "type 'partial' takes at least one argument")
    };
    if !ops::is_callable(function) {
        raise!(t, TypeError, "the first argument must be callable");
    }
    let mut binding =
        Binding::new(t, function.clone(), Tuple::from_slice(args.positional()), args.keywords().to_dict())?;
    if args.keywords().any(|(_, value)| is_placeholder(value)) {
        raise!(t, TypeError, "Placeholder cannot be passed as a keyword argument");
    }
    if let Some(inner) = flattenable(function) {
        let keywords = inner.keywords.copy();
        keywords.merge(t, &binding.keywords)?;
        binding = Binding::new(t, inner.function.clone(), inner.combined(args.positional()), keywords)?;
    }
    Ok(Partial { header: Header::new(), binding: Field::new(binding), attributes: Field::empty() }.allocate_as(class))
}

/// The binding of a partial that does nothing but apply it.
fn flattenable(function: &Value) -> Option<Binding> {
    let partial = function
        .downcast::<Partial>()
        .filter(|it| it.class().slots().agree(Partial::static_type().slots(), SlotId::call))?;
    partial.attributes.get().is_none_or(|attributes| attributes.is_empty()).then(|| partial.binding.get())
}

#[slot(Partial, call, "partial(*args, **kwargs)")]
fn call(t: &Thread, this: &Partial, args: Args) -> PyResult {
    t.check_stack(" while calling a Python object")?;
    let (binding, given) = (this.binding.get(), args.positional());
    let Binding { function, gaps, keywords, .. } = &binding;
    if given.len() < *gaps {
        raise!(
            t,
            TypeError,
            "missing positional arguments in 'partial' call; expected at least {gaps}, got {}",
            given.len()
        );
    }
    if keywords.is_empty() {
        return match binding.positional.as_slice() {
            [] => ops::call(t, function, args),
            [only] => args.with_first(only, |args| ops::call(t, function, args)),
            _ => ops::call(t, function, Args::with_names(binding.combined(args.values()).as_slice(), args.names())),
        };
    }
    let keywords = if args.has_keywords() { keywords.copy() } else { keywords.clone() };
    args.keywords().try_for_each(|(name, value)| keywords.set(t, name.to_value(), value.clone()))?;
    ops::call_with_dict(t, function, binding.combined(given).as_slice(), Some(&keywords))
}

/// The function that is called.
#[getter(Partial, "func")]
fn function(this: &Partial) -> Value {
    this.binding.get().function
}

/// The positional arguments that come before the caller's.
#[getter(Partial, "args")]
fn positional(this: &Partial) -> Ref<Tuple> {
    this.binding.get().positional
}

/// The keyword arguments, which the caller's override.
#[getter(Partial, "keywords")]
fn keywords(this: &Partial) -> Ref<Dict> {
    this.binding.get().keywords
}

#[slot(Partial, repr)]
fn repr(t: &Thread, this: &Partial) -> PyResult {
    let show = || {
        let (Binding { function, positional, keywords, .. }, class) = (this.binding.get(), this.class().to_ref());
        let module = ops::get_attribute(t, &class.as_value(), intern!("__module__"))?;
        let name = format!("{}.{}", ops::str(t, &module)?, class.qualname());
        Args::new(positional.as_slice())
            .with_first(&function, |all| display_call(t, &name, all.values(), Some(&keywords)))
    };
    t.guarding_repr(&this.as_value(), show).unwrap_or_else(|| Ok("...".into()))
}

#[method(Partial, "__reduce__(self, /)")]
fn reduce(this: &Partial) -> Value {
    let Binding { function, positional, keywords, .. } = this.binding.get();
    (this.class(), (&function,), tuple![&function, positional, keywords, this.attributes.get()]).into()
}

#[method(Partial, "__setstate__(self, object, /)")]
fn set_state(t: &Thread, this: &Partial, state: &Value) -> PyResult<()> {
    let invalid = || error!(t, TypeError, "invalid partial state");
    let Some([function, positional, keywords, attributes]) = state.downcast::<Tuple>().map(Tuple::as_slice) else {
        return Err(invalid());
    };
    let optional_dict =
        |value: &Value| value.unless_none().map(|it| it.clone().into_ref::<Dict>().map_err(|_| invalid())).transpose();
    let (keywords, attributes) = (optional_dict(keywords)?, optional_dict(attributes)?);
    let positional = positional.downcast::<Tuple>().filter(|_| ops::is_callable(function)).ok_or_else(invalid)?;
    let keywords =
        keywords.map_or_else(Dict::new, |keywords| if keywords.is_exact() { keywords } else { keywords.copy() });
    let positional = positional.slice(t, taipan_core::slice::Bounds::ALL)?;
    this.binding.set(Binding::new(t, function.clone(), positional, keywords)?);
    this.attributes.set(attributes);
    Ok(())
}
