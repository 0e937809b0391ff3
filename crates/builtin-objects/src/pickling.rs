//! How an object that says nothing else is taken apart for `pickle` and `copy`.

use taipan_core::descriptor::{BuiltinFunction, MethodDescriptor};
use taipan_core::import::import_module;
use taipan_core::prelude::*;
use taipan_core::types::SlotId;
use taipan_core::{BaseObject, instance};

fn from_copyreg(t: &Thread, name: &Str) -> PyResult {
    let module = intern!("copyreg");
    ops::get_attribute(
        t,
        &t.interpreter().modules().get_str(module).map_or_else(|| import_module(t, module), Ok)?,
        name,
    )
}

fn is_inherited(method: &Value) -> bool {
    method.downcast::<MethodDescriptor>().is_some_and(|method| method.owner().is(BaseObject::static_type()))
}

/// Describe the object for pickle.
#[method(BaseObject, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &Value) -> PyResult {
    reduce_for(t, this, 0)
}

/// Describe the object for a protocol of pickle.
#[method(BaseObject, "__reduce_ex__(self, protocol, /)")]
fn reduce_ex(t: &Thread, this: &Value, protocol: i32) -> PyResult {
    let name = intern!("__reduce__");
    if let Some(reduce) = ops::find_attribute(t, this, name)?
        && !is_inherited(&ops::get_attribute(t, &this.class().to_value(), name)?)
    {
        return call!(t, &reduce);
    }
    reduce_for(t, this, protocol)
}

fn reduce_for(t: &Thread, this: &Value, protocol: i32) -> PyResult {
    if protocol < 2 {
        return call!(t, &from_copyreg(t, intern!("_reduce_ex"))?, this, protocol);
    }
    if !this.class().slots().has(SlotId::new) {
        raise!(t, TypeError, "cannot pickle '{}' object", this.type_name());
    }
    let (positional, keywords) = constructor_arguments(t, this)?;
    let (is_list, is_dict) = (this.is_instance::<List>(), this.is_instance::<Dict>());
    let state_is_all = positional.is_none() && !is_list && !is_dict;
    let (maker, arguments) = match keywords.filter(|keywords| !keywords.is_empty()) {
        Some(keywords) => (intern!("__newobj_ex__"), tuple![this.class(), positional, keywords]),
        None => {
            let positional = positional.iter().flat_map(|positional| positional.as_slice()).cloned();
            (intern!("__newobj__"), Tuple::from_vec([this.class().to_value()].into_iter().chain(positional).collect()))
        }
    };
    let maker = from_copyreg(t, maker)?;
    let state = match ops::get_method(t, this, intern!("__getstate__"))? {
        method if is_default_get_state(this, &method) => default_state(t, this, state_is_all)?,
        method => method.call(t, this, Args::default())?,
    };
    let items = is_list.then(|| ops::iter(t, this)).transpose()?;
    let pairs = is_dict.then(|| ops::iter(t, &call_method!(t, this, "items")?)).transpose()?;
    Ok(tuple![maker, arguments, state, items, pairs].into())
}

fn is_default_get_state(this: &Value, method: &ops::Method) -> bool {
    let Some(default) = BaseObject::static_type().lookup(intern!("__getstate__")) else { return false };
    match (method, method.callable().downcast::<BuiltinFunction>(), default.downcast::<MethodDescriptor>()) {
        (ops::Method::Unbound(method), ..) => method.is(&default),
        (_, Some(bound), Some(default)) => std::ptr::eq(bound.function, default.function) && bound.this().is(this),
        _ => false,
    }
}

type ConstructorArguments = (Option<Ref<Tuple>>, Option<Ref<Dict>>);

fn constructor_arguments(t: &Thread, this: &Value) -> PyResult<ConstructorArguments> {
    let ask = |name: &Str| {
        let Some(method) = ops::find_special(t, this, name)? else { return Ok(None) };
        let result = method.call(t, this, Args::default())?.into_ref::<Tuple>();
        result
            .map(Some)
            .map_err(|other| error!(t, TypeError, "{name} should return a tuple, not '{}'", other.type_name()))
    };
    let Some(both) = ask(intern!("__getnewargs_ex__"))? else { return Ok((ask(intern!("__getnewargs__"))?, None)) };
    let [positional, keywords] = both.as_slice() else {
        raise!(t, ValueError, "__getnewargs_ex__ should return a tuple of length 2, not {}", both.len());
    };
    let refuse = |which, wanted, given: &Value| {
        error!(
            t,
            TypeError,
            "{which} item of the tuple returned by __getnewargs_ex__ must be a {wanted}, not '{}'",
            given.type_name()
        )
    };
    let positional = positional.downcast::<Tuple>().ok_or_else(|| refuse("first", "tuple", positional))?;
    let keywords = keywords.downcast::<Dict>().ok_or_else(|| refuse("second", "dict", keywords))?;
    Ok((Some(positional.to_ref()), Some(keywords.to_ref())))
}

/// The attributes that pickle saves.
#[method(BaseObject, "__getstate__(self, /)")]
fn get_state(t: &Thread, this: &Value) -> PyResult {
    default_state(t, this, false)
}

/// `is_all` says that nothing else describes the object, so that it must have no native fields.
fn default_state(t: &Thread, this: &Value, is_all: bool) -> PyResult {
    let class = this.class().to_ref();
    if is_all && class.item_size() != 0 {
        raise!(t, TypeError, "cannot pickle {} objects", class.name());
    }
    let has_attributes =
        instance::attributes(this).is_none_or(|it| it.dictionary().is_some() || !it.shape().is_empty());
    let attributes =
        Value::from(has_attributes.then(|| instance::dict(this)).flatten().filter(|dict| !dict.is_empty()));
    let names = slot_names(t, &class)?;
    let count = names.as_ref().map_or(0, |names| names.len());
    let words = count + usize::from(class.dict_offset().is_some());
    if is_all && class.basic_size() > size_of::<Header>() + words * size_of::<Value>() {
        raise!(t, TypeError, "cannot pickle '{}' object", class.name());
    }
    let Some(names) = names.filter(|_| count != 0) else { return Ok(attributes) };
    let slots = Dict::new();
    for name in names.to_vec() {
        if let Some(value) = ops::find_attribute(t, this, ops::attribute_name(t, &name)?)? {
            slots.set(t, name, value)?;
        }
        if names.len() != count {
            raise!(t, RuntimeError, "__slotnames__ changed size during iteration");
        }
    }
    Ok(if slots.is_empty() { attributes } else { (attributes, slots).into() })
}

fn slot_names(t: &Thread, class: &Type) -> PyResult<Option<Ref<List>>> {
    let cached = class.dict().get_str(intern!("__slotnames__"));
    let is_cached = cached.is_some();
    let names = cached.map_or_else(|| call!(t, &from_copyreg(t, intern!("_slotnames"))?, class), Ok)?;
    match names.into_ref() {
        Ok(names) => Ok(Some(names)),
        Err(other) if other.is_none() => Ok(None),
        Err(other) if is_cached => {
            raise!(t, TypeError, "{}.__slotnames__ should be a list or None, not {}", class.name(), other.type_name())
        }
        Err(_) => raise!(t, TypeError, "copyreg._slotnames didn't return a list or None"),
    }
}
