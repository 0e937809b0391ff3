//! What the `class` statement calls.

use taipan_core::hooks::RUN_CODE;
use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;
use taipan_core::types::most_derived_metaclass;
use taipan_core::{CellObject, Function};

/// Run a class body and make the class, as the class statement does.
#[function(BUILTINS, "__build_class__(func, name, /, *args, **kwargs)")]
fn build_class(t: &Thread, args: Args) -> PyResult {
    let [body, name, written_bases @ ..] = args.positional() else {
        raise!(t, TypeError, "__build_class__: not enough arguments")
    };
    let Some(body) = body.downcast::<Function>() else {
        raise!(t, TypeError, "__build_class__: func must be a function")
    };
    if !name.is_instance::<Str>() {
        raise!(t, TypeError, "__build_class__: name is not a string");
    }
    let written_bases = Tuple::from_slice(written_bases);
    let bases = resolve_bases(t, &written_bases)?;
    let keywords = args.has_keywords().then(|| args.keywords().to_dict());
    let metaclass = choose_metaclass(t, keywords.as_ref().and_then(|it| it.remove_str(intern!("metaclass"))), &bases)?;
    let namespace = match ops::find_attribute(t, &metaclass, intern!("__prepare__"))? {
        Some(prepare) => ops::call_with_dict(t, &prepare, &[name.clone(), bases.to_value()], keywords.as_deref())?,
        None => Dict::new().into(),
    };
    if !ops::is_mapping(&namespace) {
        let metaclass = metaclass.downcast().map_or("<metaclass>", Type::name);
        raise!(t, TypeError, "{metaclass}.__prepare__() must return a mapping, not {}", namespace.type_name());
    }
    let cell = RUN_CODE.get()(t, &body.code(), &body.globals, &namespace, body.closure.get().as_deref())?;
    if bases.as_ptr() != written_bases.as_ptr() {
        ops::set_item(t, &namespace, &intern!("__orig_bases__").as_value(), &written_bases.into())?;
    }
    let class = ops::call_with_dict(t, &metaclass, &[name.clone(), bases.into(), namespace], keywords.as_deref())?;
    if let Some(cell) = cell.downcast().filter(|_| class.is_instance::<Type>()) {
        check_class_cell(t, cell, name, &class)?;
    }
    Ok(class)
}

/// Lets each base that is no class say what stands for it. The same tuple if none does.
fn resolve_bases(t: &Thread, written: &Tuple) -> PyResult<Ref<Tuple>> {
    let (mut bases, mut changed) = (Vec::with_capacity(written.len()), false);
    for base in written.as_slice() {
        let resolve =
            if base.is_instance::<Type>() { None } else { ops::find_attribute(t, base, intern!("__mro_entries__"))? };
        let Some(resolve) = resolve else {
            bases.push(base.clone());
            continue;
        };
        match call!(t, &resolve, written)?.downcast::<Tuple>() {
            Some(entries) => bases.extend_from_slice(entries.as_slice()),
            None => raise!(t, TypeError, "__mro_entries__ must return a tuple"),
        }
        changed = true;
    }
    Ok(if changed { Tuple::from_vec(bases) } else { written.to_ref() })
}

fn choose_metaclass(t: &Thread, named: Option<Value>, bases: &Tuple) -> PyResult {
    let metaclass = named.unwrap_or_else(|| bases.as_slice().first().map_or(Type::static_type(), Value::class).into());
    match metaclass.downcast() {
        Some(class) => Ok(most_derived_metaclass(t, class, bases.as_slice())?.into()),
        None => Ok(metaclass),
    }
}

/// `super()` in the class's methods is wrong unless the metaclass let `type` fill the cell.
fn check_class_cell(t: &Thread, cell: &CellObject, name: &Value, class: &Value) -> PyResult<()> {
    let contents = cell.contents.get();
    if contents.as_ref().is_some_and(|contents| contents.is(class)) {
        return Ok(());
    }
    let definition = format!("defining {} as {}", ops::repr(t, name)?, ops::repr(t, class)?);
    match contents {
        Some(other) => raise!(t, TypeError, "__class__ set to {} {definition}", ops::repr(t, &other)?),
        None => {
            raise!(t, RuntimeError, "__class__ not set {definition}. Was __classcell__ propagated to type.__new__?")
        }
    }
}
