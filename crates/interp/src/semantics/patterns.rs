//! The mapping and class patterns of `match`. Each gives the values for its sub-patterns, or `None`.

use smallvec::SmallVec;
use taipan_core::native::plural;
use taipan_core::prelude::*;
use taipan_core::types::flags;
use taipan_core::{BaseObject, Set};

type Values = SmallVec<[Value; 8]>;

pub fn match_keys(t: &Thread, subject: &Value, keys: &Tuple) -> PyResult<Option<Ref<Tuple>>> {
    if keys.is_empty() {
        return Ok(Some(keys.to_ref()));
    }
    // `get` with a default leaves a `defaultdict` as it was.
    let dict = subject.downcast_exact::<Dict>();
    let by_method = || {
        Ok((ops::get_method(t, subject, intern!("get"))?, BaseObject { header: Header::new() }.allocate().into_value()))
    };
    let method = dict.is_none().then(by_method).transpose()?;
    let find = |key: &Value| match &method {
        Some((get, missing)) => {
            Ok(Some(get.call(t, subject, Args::new(&[key.clone(), missing.clone()]))?).filter(|it| !it.is(missing)))
        }
        None => dict.map_or(Ok(None), |dict| dict.get(t, key)),
    };
    let (seen, mut values) = ((keys.len() > 1).then(Set::new), Values::new());
    for key in keys.as_slice() {
        if let Some(seen) = &seen {
            seen.add(t, key.clone())?;
            if seen.len() == values.len() {
                raise!(t, ValueError, "mapping pattern checks duplicate key ({})", ops::repr(t, key)?);
            }
        }
        let Some(value) = find(key)? else { return Ok(None) };
        values.push(value);
    }
    Ok(Some(Tuple::from_slice(&values)))
}

/// The attributes that `count` positional sub-patterns stand for, or `None` if the only one matches the subject itself.
fn positional_names(t: &Thread, class: &Type, count: usize) -> PyResult<Option<Ref<Tuple>>> {
    let declared = ops::find_attribute(t, &class.as_value(), intern!("__match_args__"))?;
    let names = match declared.as_ref().map(|names| names.downcast_exact::<Tuple>().ok_or(names)) {
        Some(Err(other)) => {
            raise!(t, TypeError, "{}.__match_args__ must be a tuple (got {})", class.name(), other.type_name())
        }
        Some(Ok(names)) => Some(names.to_ref()),
        None => (!class.has_flag(flags::MATCH_SELF)).then(|| Tuple::empty().to_ref()),
    };
    let allowed = names.as_ref().map_or(1, |names| names.len());
    if count > allowed {
        let plural = plural(allowed);
        raise!(t, TypeError, "{}() accepts {allowed} positional sub-pattern{plural} ({count} given)", class.name());
    }
    Ok(names)
}

pub fn match_class(
    t: &Thread,
    subject: &Value,
    class: &Value,
    count: usize,
    keywords: &Tuple,
) -> PyResult<Option<Ref<Tuple>>> {
    let Some(as_type) = class.downcast::<Type>() else { raise!(t, TypeError, "called match pattern must be a class") };
    if !ops::is_instance(t, subject, class)? {
        return Ok(None);
    }
    let positional = if count == 0 { Some(Tuple::empty().to_ref()) } else { positional_names(t, as_type, count)? };
    let mut values = Values::from_iter(positional.is_none().then(|| subject.clone()));
    let mut seen = SmallVec::<[&Str; 8]>::new();
    for name in positional.iter().flat_map(|names| &names.as_slice()[..count]).chain(keywords.as_slice()) {
        let Some(text) = name.downcast_exact::<Str>() else {
            raise!(t, TypeError, "__match_args__ elements must be strings (got {})", name.type_name())
        };
        if seen.contains(&text) {
            raise!(
                t,
                TypeError,
                "{}() got multiple sub-patterns for attribute {}",
                as_type.name(),
                ops::repr(t, name)?
            );
        }
        seen.push(text);
        let Some(value) = ops::find_attribute(t, subject, text)? else { return Ok(None) };
        values.push(value);
    }
    Ok(Some(Tuple::from_slice(&values)))
}
