//! `types.FunctionType`.

use taipan_bytecode::CodeFlags;
use taipan_core::prelude::*;
use taipan_core::{CellObject, Code, Function, audit};

use crate::attributes;

/// `annotationlib.Format.VALUE`.
const VALUE_FORMAT: i32 = 1;

/// A value that must be a `T` if it is given and is not `None`.
fn optional<T: Object>(t: &Thread, value: Option<&Value>, message: &str) -> PyResult<Option<Ref<T>>> {
    value.and_then(Value::unless_none).map(|value| required(t, Some(value), message)).transpose()
}

fn required<T: Object>(t: &Thread, value: Option<&Value>, message: &str) -> PyResult<Ref<T>> {
    value.and_then(Value::downcast::<T>).map(T::to_ref).ok_or_else(|| error!(t, TypeError, "{message}"))
}

#[slot(Function, new, "function(code, globals, name=None, argdefs=None, closure=None, kwdefaults=None)")]
#[expect(clippy::too_many_arguments, reason = "they are the constructor's parameters")]
fn new(
    t: &Thread,
    _class: &Type,
    code: &Code,
    globals: &Dict,
    name: Option<&Value>,
    defaults: Option<&Value>,
    closure: Option<&Value>,
    keyword_defaults: Option<&Value>,
) -> PyResult<Ref<Function>> {
    let name = optional::<Str>(t, name, "arg 3 (name) must be None or string")?;
    let defaults = optional(t, defaults, "arg 4 (defaults) must be None or tuple")?;
    let closure = optional::<Tuple>(t, closure, "arg 5 (closure) must be None or tuple")?;
    if closure.is_none() && code.free_count > 0 {
        raise!(t, TypeError, "arg 5 (closure) must be tuple");
    }
    let keyword_defaults = optional(t, keyword_defaults, "arg 6 (kwdefaults) must be None or dict")?;
    let cells = closure.as_deref().map_or(&[][..], Tuple::as_slice);
    if cells.len() != code.free_count as usize {
        raise!(t, ValueError, "{} requires closure of length {}, not {}", code.name, code.free_count, cells.len());
    }
    if let Some(other) = cells.iter().find(|cell| !cell.is_exactly::<CellObject>()) {
        raise!(t, TypeError, "arg 5 (closure) expected cell, found {}", other.type_name());
    }
    audit!(t, "function.__new__", code)?;
    let function = Function::new(t, code, globals);
    function.name.set(name.unwrap_or_else(|| code.name.clone()));
    function.set_defaults(defaults);
    function.set_keyword_defaults(keyword_defaults);
    function.closure.set(closure);
    Ok(function)
}

#[slot(Function, repr)]
fn repr(t: &Thread, this: &Function) -> PyResult<Ref<Str>> {
    Str::concat(t, &[intern!("<function "), &this.qualname.get(), &Str::new(&format!(" at {this:p}>"))])
}

attributes!(Function, |this| {
    "__name__" => this.name.get(),
    "__qualname__" => this.qualname.get(),
    "__doc__" => this.doc(),
    "__module__" => this.module.get(),
    "__globals__" => &this.globals,
    "__builtins__" => &this.builtins,
    "__closure__" => this.closure.get(),
    "__code__" => this.code(),
    "__defaults__" => this.defaults(),
    "__kwdefaults__" => this.keyword_defaults(),
    "__annotate__" => this.annotate.get(),
    "__type_params__" => this.type_params.get().unwrap_or_else(|| Tuple::empty().into()),
});

taipan_core::expose_dict!(Function);

#[setter(Function, "__name__")]
fn set_name(t: &Thread, this: &Function, value: Option<&Value>) -> PyResult<()> {
    required(t, value, "__name__ must be set to a string object").map(|name| this.name.set(name))
}

#[setter(Function, "__qualname__")]
fn set_qualname(t: &Thread, this: &Function, value: Option<&Value>) -> PyResult<()> {
    required(t, value, "__qualname__ must be set to a string object").map(|name| this.qualname.set(name))
}

#[setter(Function, "__doc__")]
fn set_doc(this: &Function, value: Option<&Value>) {
    this.set_doc(value.into());
}

#[setter(Function, "__module__")]
fn set_module(this: &Function, value: Option<&Value>) {
    this.module.set(value.into());
}

#[setter(Function, "__code__")]
fn set_code(t: &Thread, this: &Function, value: Option<&Value>) -> PyResult<()> {
    let code = required::<Code>(t, value, "__code__ must be set to a code object")?;
    audit!(t, "object.__setattr__", this, "__code__", &code)?;
    let cells = this.closure.get().map_or(0, |closure| closure.len());
    if cells != code.free_count as usize {
        raise!(
            t,
            ValueError,
            "{}() requires a code object with {cells} free vars, not {}",
            this.name.get(),
            code.free_count
        );
    }
    if (code.flags ^ this.code().flags).intersects(CodeFlags::RESUMABLE) {
        let message =
            "Assigning a code object of non-matching type is deprecated (e.g., from a generator to a plain function)";
        exception::warn(t, exception::DeprecationWarning::static_type(), message, 1)?;
    }
    this.set_code(code);
    Ok(())
}

#[setter(Function, "__defaults__")]
fn set_defaults(t: &Thread, this: &Function, value: Option<&Value>) -> PyResult<()> {
    optional(t, value, "__defaults__ must be set to a tuple object").map(|defaults| this.set_defaults(defaults))
}

#[setter(Function, "__kwdefaults__")]
fn set_keyword_defaults(t: &Thread, this: &Function, value: Option<&Value>) -> PyResult<()> {
    optional(t, value, "__kwdefaults__ must be set to a dict object")
        .map(|defaults| this.set_keyword_defaults(defaults))
}

#[setter(Function, "__type_params__")]
fn set_type_params(t: &Thread, this: &Function, value: Option<&Value>) -> PyResult<()> {
    required::<Tuple>(t, value, "__type_params__ must be set to a tuple")
        .map(|params| this.type_params.set(Some(params.into())))
}

#[setter(Function, "__annotate__")]
fn set_annotate(t: &Thread, this: &Function, value: Option<&Value>) -> PyResult<()> {
    match value.map(Value::unless_none) {
        None => raise!(t, TypeError, "__annotate__ cannot be deleted"),
        Some(None) => this.annotate.set(None),
        Some(Some(annotate)) if ops::is_callable(annotate) => {
            this.annotate.set(Some(annotate.clone()));
            this.annotations.set(None);
        }
        Some(_) => raise!(t, TypeError, "__annotate__ must be callable or None"),
    }
    Ok(())
}

#[getter(Function, "__annotations__")]
fn annotations(t: &Thread, this: &Function) -> PyResult {
    let annotations = match (this.annotations.get(), this.annotate.get().filter(ops::is_callable)) {
        (Some(known), _) => return Ok(known),
        (None, Some(annotate)) => call!(t, &annotate, VALUE_FORMAT)?,
        (None, None) => Dict::new().into(),
    };
    if !annotations.is_instance::<Dict>() {
        raise!(t, TypeError, "__annotate__ returned non-dict of type '{}'", annotations.type_name());
    }
    this.annotations.set(Some(annotations.clone()));
    Ok(annotations)
}

#[setter(Function, "__annotations__")]
fn set_annotations(t: &Thread, this: &Function, value: Option<&Value>) -> PyResult<()> {
    this.annotations.set(optional::<Dict>(t, value, "__annotations__ must be set to a dict object")?.map(Value::from));
    this.annotate.set(None);
    Ok(())
}
