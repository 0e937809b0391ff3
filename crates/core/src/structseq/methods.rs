//! The methods that every struct sequence has. Their classes are made at run time, so they are declared by hand.

use super::{StructSeq, field};
use crate::native::{NativeFunction, Signature, required};
use crate::prelude::*;

pub static NEW: NativeFunction = NativeFunction {
    name: "__new__",
    text_signature: "($type, *args, **kwargs)",
    doc: "Make an instance from a sequence of its fields. A dict can give those that are not items.",
    call: new,
};

pub static REPR: NativeFunction =
    NativeFunction { name: "__repr__", text_signature: "($self, /)", doc: "The items with their names.", call: repr };

pub static REDUCE: NativeFunction =
    NativeFunction { name: "__reduce__", text_signature: "($self, /)", doc: "", call: reduce };

pub static REPLACE: NativeFunction = NativeFunction {
    name: "__replace__",
    text_signature: "($self, /, **changes)",
    doc: "A copy in which the named fields have new values.",
    call: replace,
};

static SIGNATURE: Signature = Signature {
    name: "structseq",
    parameters: &["sequence", "dict"],
    required: 1,
    positional_only: 0,
    positional: 2,
    varargs: false,
    varkeywords: false,
};

fn new(t: &Thread, owner: &Value, args: Args) -> PyResult {
    let definition = StructSeq::of(t, owner.downcast().expect("`__new__` is bound to its class"))?;
    let name = definition.name;
    let Some((_, args)) = args.split_first().filter(|(class, _)| class.is(owner)) else {
        raise!(t, TypeError, "{name}.__new__(X): X is not a subtype of {name}");
    };
    if let Some(signature) = definition.signature {
        let [only] = signature.bind(t, owner, args)?;
        return Ok(definition.make(vec![required(only).clone()]));
    }
    let [sequence, hidden] = SIGNATURE.bind(t, owner, args)?;
    let Some(items) = t.catch::<exception::TypeError, _>(ops::iter(t, required(sequence)))? else {
        raise!(t, TypeError, "constructor requires a sequence");
    };
    let mut values = ops::collect(t, &items)?;
    let not_a_dict = || error!(t, TypeError, "{name}() takes a dict as second arg, if any");
    let hidden = hidden.map(|hidden| hidden.downcast::<Dict>().ok_or_else(not_a_dict)).transpose()?;
    check_length(t, definition, values.len())?;
    let mut unused = hidden.map_or(0, Dict::len);
    for name in &definition.fields[values.len()..] {
        let value = hidden.and_then(|hidden| hidden.get_str(&Str::new(name)));
        unused -= usize::from(value.is_some());
        values.push(value.into());
    }
    if unused > 0 {
        raise!(t, TypeError, "{name}() got duplicate or unexpected field name(s)");
    }
    for &(index, fallback) in definition.fallbacks {
        values[index] = values[index].unless_none().unwrap_or(&values[fallback]).clone();
    }
    Ok(definition.make(values))
}

fn check_length(t: &Thread, definition: &StructSeq, given: usize) -> PyResult<()> {
    let (least, most) = (definition.visible, definition.fields.len());
    let expected = match given {
        _ if (least..=most).contains(&given) => return Ok(()),
        _ if least == most => format!("a {least}"),
        _ if given < least => format!("an at least {least}"),
        _ => format!("an at most {most}"),
    };
    raise!(t, TypeError, "{}() takes {expected}-sequence ({given}-sequence given)", definition.name)
}

/// An item without a name borrows the next one that there is, as `os.stat_result` needs for its times.
fn repr(t: &Thread, this: &Value, args: Args) -> PyResult {
    args.between(t, "__repr__", 0, 0)?;
    let definition = StructSeq::of(t, this.class())?;
    let mut out = TextBuf::from(format!("{}(", definition.name).as_str());
    for (index, (_, name)) in definition.named_fields().take(definition.visible).enumerate() {
        out.push_str(&format!("{}{name}=", if index == 0 { "" } else { ", " }));
        out.push_text(ops::repr(t, &field(this, index))?.as_text());
    }
    out.push_char(')');
    Ok(out.into())
}

fn reduce(t: &Thread, this: &Value, args: Args) -> PyResult {
    args.between(t, "__reduce__", 0, 0)?;
    let (definition, hidden) = (StructSeq::of(t, this.class())?, Dict::new());
    if definition.signature.is_some() {
        return Ok((this.class(), (field(this, 0),)).into());
    }
    for (index, name) in definition.named_fields().filter(|&(index, _)| index >= definition.visible) {
        hidden.set_str(&Str::interned(name), field(this, index));
    }
    Ok((this.class(), (Tuple::from_fn(definition.visible, |index| field(this, index)), hidden)).into())
}

fn replace(t: &Thread, this: &Value, args: Args) -> PyResult {
    let definition = StructSeq::of(t, this.class())?;
    if !args.positional().is_empty() {
        raise!(t, TypeError, "__replace__() takes no positional arguments");
    }
    if definition.fields.contains(&"") {
        raise!(t, TypeError, "__replace__() is not supported for {} because it has unnamed field(s)", definition.name);
    }
    let changes = args.keywords().to_dict();
    let value = |(index, name)| changes.remove_str(&Str::new(name)).unwrap_or_else(|| field(this, index));
    let values = definition.named_fields().map(value).collect();
    if !changes.is_empty() {
        let names = List::from_vec(changes.entries().map(|(name, _)| name).collect());
        raise!(t, TypeError, "Got unexpected field name(s): {}", ops::repr(t, &names.into())?);
    }
    Ok(definition.make(values))
}
