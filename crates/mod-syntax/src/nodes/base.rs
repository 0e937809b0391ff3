//! `ast.AST`. Its methods go by the `_fields` of whatever class they find, so they serve programs' own nodes too.

use super::classes;
use taipan_core::exception::DeprecationWarning;
use taipan_core::native::plural;
use taipan_core::prelude::*;

const REPR_DEPTH: usize = 3;

/// The storage and methods of `ast.AST`.
#[class("_ast._Node", subclassable)]
pub struct Ast {
    header: Header,
    #[dict]
    dict: Field<Option<Ref<Dict>>>,
}

impl Ast {
    pub fn new(class: &Type, dict: Option<Ref<Dict>>) -> Ref<Self> {
        Self { header: Header::new(), dict: Field::new(dict) }.allocate_as(class)
    }
}

/// `ast.AST` itself. Tools add to it, as in `AST.parent = None`, which a built-in class would not allow.
pub fn create_root(t: &Thread) -> PyResult<Ref<Type>> {
    let namespace = Dict::new();
    for name in [intern!("_fields"), intern!("__match_args__"), intern!("_attributes"), intern!("__slots__")] {
        namespace.set_str(name, Tuple::empty().into());
    }
    let class = Type::create(t, "ast.AST", &[Ast::static_type()], &namespace)?;
    class.store(intern!("__slots__"), None);
    Ok(class)
}

#[slot(Ast, new, "AST(*args, **kwargs)")]
fn new(class: &Type, _args: Args) -> Ref<Ast> {
    Ast::new(class, None)
}

taipan_core::expose_dict!(Ast);

/// The names in a class attribute such as `_fields`.
fn names(t: &Thread, class: &Value, attribute: &Str) -> PyResult<Vec<Ref<Str>>> {
    ops::collect(t, &ops::get_attribute(t, class, attribute)?)?
        .iter()
        .map(|name| ops::attribute_name(t, name).map(Str::to_ref))
        .collect()
}

fn deprecate(t: &Thread, message: &str) -> PyResult<()> {
    exception::warn(t, DeprecationWarning::static_type(), message, 1)
}

#[slot(Ast, init, "AST(*args, **kwargs)")]
fn init(t: &Thread, this: &Value, args: Args) -> PyResult<()> {
    let class = this.class().to_ref();
    let (fields, given) =
        (Tuple::from_iterable(t, &ops::get_attribute(t, &class.as_value(), intern!("_fields"))?)?, args.positional());
    let fields = fields.as_slice();
    let is_named = |field: &Value, name: &Str| field.downcast::<Str>() == Some(name);
    if given.len() > fields.len() {
        let (bound, plural) = (if fields.is_empty() { "" } else { "at most " }, plural(fields.len()));
        raise!(
            t,
            TypeError,
            "{} constructor takes {bound}{} positional argument{plural}",
            class.short_name(),
            fields.len()
        );
    }
    fields
        .iter()
        .zip(given)
        .try_for_each(|(name, value)| ops::set_attribute(t, this, ops::attribute_name(t, name)?, value))?;
    for (name, value) in args.keywords() {
        match fields.iter().position(|field| is_named(field, name)) {
            Some(index) if index < given.len() => {
                raise!(t, TypeError, "{} got multiple values for argument '{name}'", class.name())
            }
            None if !ops::contains(
                t,
                &ops::get_attribute(t, &class.as_value(), intern!("_attributes"))?,
                &name.as_value(),
            )? =>
            {
                let advice =
                    "Support for arbitrary keyword arguments is deprecated and will be removed in Python 3.15.";
                deprecate(
                    t,
                    &format!("{}.__init__ got an unexpected keyword argument '{name}'. {advice}", class.name()),
                )?;
            }
            _ => {}
        }
        ops::set_attribute(t, this, name, value)?;
    }
    let mut missing =
        fields[given.len()..].iter().filter(|field| !args.keywords().any(|(name, _)| is_named(field, name)));
    missing.try_for_each(|field| fill_default(t, this, &class, field))
}

/// What a class's `_field_types` says of a field.
enum Declared {
    NoTypes,
    Unlisted,
    Optional,
    List,
    Required(Value),
}

fn declared(t: &Thread, class: &Type, field: &Value) -> PyResult<Declared> {
    let Some(types) = ops::find_attribute(t, &class.as_value(), intern!("_field_types"))? else {
        return Ok(Declared::NoTypes);
    };
    Ok(match ops::find_item(t, &types, field)? {
        None => Declared::Unlisted,
        Some(annotation) if annotation.is_exactly::<taipan_mod_typing::Union>() => Declared::Optional,
        Some(annotation) if annotation.is_exactly::<taipan_mod_typing::GenericAlias>() => Declared::List,
        Some(annotation) => Declared::Required(annotation),
    })
}

fn fill_default(t: &Thread, this: &Value, class: &Type, field: &Value) -> PyResult<()> {
    const LATER: &str = "This will become an error in Python 3.15.";
    let classes = classes::all(t)?;
    let set = |value: &Value| ops::set_attribute(t, this, ops::attribute_name(t, field)?, value);
    match declared(t, class, field)? {
        Declared::NoTypes | Declared::Optional => Ok(()),
        Declared::Unlisted => deprecate(
            t,
            &format!("Field {} is missing from {}._field_types. {LATER}", ops::repr(t, field)?, class.name()),
        ),
        Declared::List => set(&List::new().into()),
        Declared::Required(annotation) if annotation.is(&classes.named("expr_context").as_value()) => {
            set(&classes.list[classes.index_of("Load")].singleton)
        }
        Declared::Required(_) => deprecate(
            t,
            &format!(
                "{}.__init__ missing 1 required positional argument: {}. {LATER}",
                class.name(),
                ops::repr(t, field)?
            ),
        ),
    }
}

/// Tell pickle how to rebuild this node.
#[method(Ast, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &Value) -> PyResult {
    let (class, state) = (this.class().to_value(), ops::get_attribute(t, this, intern!("__dict__"))?);
    // The state restores the fields; placeholders only keep the constructor from warning of their absence.
    let mut placeholders = Vec::new();
    for field in names(t, &class, intern!("_fields"))? {
        if !ops::contains(t, &state, &field.as_value())? {
            break;
        }
        placeholders.push(Value::none());
    }
    Ok((class, Tuple::from_vec(placeholders), state).into())
}

/// Return a copy of this node with some fields or positions changed.
#[method(Ast, "__replace__(self, /, **fields)")]
fn replace(t: &Thread, this: &Ast, changes: Keywords) -> PyResult {
    let class = this.class().to_ref();
    let fields = names(t, &class.as_value(), intern!("_fields"))?;
    let known = [fields.clone(), names(t, &class.as_value(), intern!("_attributes"))?].concat();
    let (own, arguments) = (this.dict.get().unwrap_or_else(Dict::new), Dict::new());
    known.iter().for_each(|name| own.get_str(name).into_iter().for_each(|value| arguments.set_str(name, value)));
    for (name, value) in changes {
        if !known.iter().any(|known| **known == *name) {
            raise!(t, TypeError, "{}.__replace__ got an unexpected keyword argument '{name}'.", class.name());
        }
        arguments.set_str(name, value.clone());
    }
    let mut missing = Vec::new();
    for field in fields.iter().filter(|field| arguments.get_str(field).is_none()) {
        if !matches!(declared(t, &class, &field.as_value())?, Declared::Optional) {
            missing.push(ops::repr(t, &field.as_value())?.to_string());
        }
    }
    if !missing.is_empty() {
        missing.sort();
        let plural = plural(missing.len());
        raise!(
            t,
            TypeError,
            "{}.__replace__ missing {} keyword argument{plural}: {}.",
            class.name(),
            missing.len(),
            missing.join(", ")
        );
    }
    ops::call_with_dict(t, &class.as_value(), &[], Some(&arguments))
}

#[slot(Ast, repr)]
fn repr(t: &Thread, this: &Value) -> PyResult<String> {
    show(t, this, REPR_DEPTH)
}

/// Shows nodes to `depth` levels.
fn show(t: &Thread, value: &Value, depth: usize) -> PyResult<String> {
    if !value.is_instance::<Ast>() {
        return Ok(ops::repr(t, value)?.to_string());
    }
    let class = value.class().to_ref();
    let show_fields = || {
        let show_field =
            |name: &Ref<Str>| Ok(format!("{name}={}", show_field(t, &ops::get_attribute(t, value, name)?, depth - 1)?));
        Ok(names(t, &class.as_value(), intern!("_fields"))?
            .iter()
            .map(show_field)
            .collect::<PyResult<Vec<_>>>()?
            .join(", "))
    };
    let fields = (depth > 0).then(|| t.guarding_repr(value, show_fields)).flatten().transpose()?;
    Ok(format!("{}({})", class.name(), fields.as_deref().unwrap_or("...")))
}

/// Of a sequence, only the ends are shown.
fn show_field(t: &Thread, value: &Value, depth: usize) -> PyResult<String> {
    let (items, open, close) = match (value.downcast::<List>(), value.downcast::<Tuple>()) {
        (Some(list), _) => (list.to_vec(), '[', ']'),
        (_, Some(tuple)) => (tuple.as_slice().to_vec(), '(', ')'),
        _ => return show(t, value, depth),
    };
    Ok(match &items[..] {
        [] => format!("{open}{close}"),
        [only] => format!("{open}{}{close}", show(t, only, depth)?),
        [first, between @ .., last] => {
            format!(
                "{open}{}, {}{}{close}",
                show(t, first, depth)?,
                if between.is_empty() { "" } else { "..., " },
                show(t, last, depth)?
            )
        }
    })
}
