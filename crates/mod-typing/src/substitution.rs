//! Finding the type parameters in an alias or a union, and putting types in their place.

use taipan_core::prelude::*;

/// The items of a tuple or list, as `Callable` has among its arguments.
fn nested_items(value: &Value) -> Option<Vec<Value>> {
    value
        .downcast::<Tuple>()
        .map(|tuple| tuple.as_slice().to_vec())
        .or_else(|| value.downcast::<List>().map(List::to_vec))
}

/// What stands between square brackets, as a tuple.
pub fn as_tuple(item: &Value) -> Ref<Tuple> {
    item.clone().into_ref().unwrap_or_else(|single| tuple![single])
}

/// The type parameters of `args`, in order of first appearance, which `cache` remembers.
pub fn parameters(t: &Thread, args: &Tuple, cache: &Field<Option<Ref<Tuple>>>) -> PyResult<Ref<Tuple>> {
    if let Some(known) = cache.get() {
        return Ok(known);
    }
    let mut found = Vec::new();
    collect_parameters(t, args.as_slice(), &mut found)?;
    let found = Tuple::from_vec(found);
    cache.set(Some(found.clone()));
    Ok(found)
}

fn collect_parameters(t: &Thread, args: &[Value], found: &mut Vec<Value>) -> PyResult<()> {
    t.check_stack(" in __parameter__ calculation")?;
    // A bare generic class has parameters too, but they are not the alias's.
    for arg in args.iter().filter(|arg| !arg.is_instance::<Type>()) {
        let own = if ops::find_attribute(t, arg, intern!("__typing_subst__"))?.is_some() {
            Some(tuple![arg])
        } else if let Some(inner) = ops::find_attribute(t, arg, intern!("__parameters__"))? {
            inner.into_ref().ok()
        } else {
            nested_items(arg).map_or(Ok(()), |items| collect_parameters(t, &items, found))?;
            None
        };
        for parameter in own.iter().flat_map(|own| own.as_slice()) {
            if !found.iter().any(|known| known.is(parameter)) {
                found.push(parameter.clone());
            }
        }
    }
    Ok(())
}

/// Spreads each `*tuple[A, B]` of fixed length.
fn spread(t: &Thread, items: &[Value]) -> PyResult<Vec<Value>> {
    let mut spread = Vec::new();
    for item in items {
        let contents = match item.is_instance::<Type>() {
            true => None,
            false => ops::find_attribute(t, item, intern!("__typing_unpacked_tuple_args__"))?,
        };
        let contents = contents.as_ref().and_then(Value::downcast).map(Tuple::as_slice);
        let fixed = contents.filter(|contents| !contents.last().is_some_and(|last| last.is(&Value::ellipsis())));
        spread.extend_from_slice(fixed.unwrap_or(std::slice::from_ref(item)));
    }
    Ok(spread)
}

/// The `args` of `owner[item]`.
pub fn substitute(t: &Thread, owner: &Value, args: &Tuple, parameters: &Tuple, item: &Value) -> PyResult<Ref<Tuple>> {
    if parameters.is_empty() {
        raise!(t, TypeError, "{} is not a generic class", ops::repr(t, owner)?);
    }
    let mut values = Tuple::from_vec(spread(t, as_tuple(item).as_slice())?);
    for parameter in parameters.as_slice() {
        if let Some(prepare) =
            ops::find_attribute(t, parameter, intern!("__typing_prepare_subst__"))?.filter(|it| !it.is_none())
        {
            values = as_tuple(&call!(t, &prepare, owner, values)?);
        }
    }
    let (actual, expected) = (values.len(), parameters.len());
    if actual != expected {
        let amount = if actual > expected { "many" } else { "few" };
        raise!(
            t,
            TypeError,
            "Too {amount} arguments for {}; actual {actual}, expected {expected}",
            ops::repr(t, owner)?
        );
    }
    Bindings { t, parameters: parameters.as_slice(), values: values.as_slice() }
        .apply_to_all(args.as_slice())
        .map(Tuple::from_vec)
}

struct Bindings<'a> {
    t: &'a Thread,
    parameters: &'a [Value],
    values: &'a [Value],
}

impl Bindings<'_> {
    fn value_of(&self, parameter: &Value) -> Option<&Value> {
        self.parameters.iter().position(|known| known.is(parameter)).map(|index| &self.values[index])
    }

    fn apply_to_all(&self, args: &[Value]) -> PyResult<Vec<Value>> {
        let t = self.t;
        t.check_stack(" while substituting type parameters")?;
        let mut result = Vec::new();
        for arg in args {
            if arg.is_instance::<Type>() {
                result.push(arg.clone());
            } else if let Some(items) = nested_items(arg) {
                let items = self.apply_to_all(&items)?;
                result.push(if arg.is_instance::<Tuple>() {
                    Tuple::from_vec(items).into()
                } else {
                    List::from_vec(items).into()
                });
            } else {
                let flag = ops::find_attribute(t, arg, intern!("__typing_is_unpacked_typevartuple__"))?;
                let (is_unpacked, new) = (ops::truth(t, &flag.unwrap_or_default())?, self.apply(arg)?);
                match new.downcast::<Tuple>() {
                    _ if !is_unpacked => result.push(new),
                    Some(items) => result.extend_from_slice(items.as_slice()),
                    None => {
                        let (old, new) = (arg.class().full_name(), new.class().full_name());
                        raise!(t, TypeError, "expected __typing_subst__ of {old} objects to return a tuple, not {new}")
                    }
                }
            }
        }
        Ok(result)
    }

    fn apply(&self, arg: &Value) -> PyResult {
        let t = self.t;
        if let Some(substitute) = ops::find_attribute(t, arg, intern!("__typing_subst__"))? {
            let Some(value) = self.value_of(arg) else {
                raise!(
                    t,
                    TypeError,
                    "argument {} with __typing_subst__ was not found in __parameters__",
                    ops::repr(t, arg)?
                );
            };
            return call!(t, &substitute, value);
        }
        let inner =
            ops::find_attribute(t, arg, intern!("__parameters__"))?.and_then(|inner| inner.into_ref::<Tuple>().ok());
        let Some(inner) = inner.filter(|inner| !inner.is_empty()) else { return Ok(arg.clone()) };
        let mut item = Vec::new();
        for parameter in inner.as_slice() {
            let value = self.value_of(parameter).unwrap_or(parameter);
            // Only a `TypeVarTuple` is iterable, and it stands for several types.
            let several = value.downcast::<Tuple>().filter(|_| parameter.class().slots().iter.get().is_some());
            item.extend_from_slice(several.map_or(std::slice::from_ref(value), Tuple::as_slice));
        }
        ops::get_item(t, arg, &Tuple::from_vec(item).into())
    }
}
