//! Python functions, their cells, and what binds them to instances and classes.

use crate::prelude::*;
use taipan_core::descriptor::{ClassMethod, StaticMethod};
use taipan_core::{BoundMethod, CellObject, Code, Function};

#[export]
pub fn PyFunction_New(t: &Thread, code: &Code, globals: &Dict) -> Ref<Function> {
    Function::new(t, code, globals)
}

#[export]
fn PyFunction_NewWithQualName(t: &Thread, code: &Code, globals: &Dict, qualname: Option<&Str>) -> Ref<Function> {
    let function = Function::new(t, code, globals);
    qualname.inspect(|qualname| function.qualname.set(qualname.to_ref()));
    function
}

#[export]
fn PyFunction_GetCode(function: &Function) -> Lent {
    Lent::object(&*function.code())
}

#[export]
fn PyFunction_GetGlobals(function: &Function) -> Lent {
    Lent::object(&*function.globals)
}

#[export]
fn PyFunction_GetModule(function: &Function) -> Lent {
    Lent::of(&function.module.get())
}

#[export]
fn PyFunction_GetDefaults(function: &Function) -> Option<Lent> {
    function.defaults().as_deref().map(Lent::object)
}

#[export]
fn PyFunction_GetKwDefaults(function: &Function) -> Option<Lent> {
    function.keyword_defaults().as_deref().map(Lent::object)
}

#[export]
fn PyFunction_GetClosure(function: &Function) -> Option<Lent> {
    function.closure.get().as_deref().map(Lent::object)
}

#[export]
fn PyFunction_GetAnnotations(t: &Thread, function: &Function) -> PyResult<Lent> {
    if !function.annotations.is_set() && function.annotate.get().is_none_or(|annotate| annotate.is_none()) {
        return Ok(Lent::of(&Value::none()));
    }
    // The function keeps what this computes.
    Ok(Lent::of(&ops::get_attribute(t, &function.as_value(), intern!("__annotations__"))?))
}

fn optional<T: Object>(t: &Thread, given: &Value, complaint: std::fmt::Arguments) -> PyResult<Option<Ref<T>>> {
    let wrong = || error!(t, SystemError, "{complaint}");
    given.unless_none().map(|given| given.downcast().map(T::to_ref).ok_or_else(wrong)).transpose()
}

#[export]
fn PyFunction_SetDefaults(t: &Thread, function: &Function, defaults: &Value) -> PyResult<()> {
    optional(t, defaults, format_args!("non-tuple default args")).map(|defaults| function.set_defaults(defaults))
}

#[export]
fn PyFunction_SetKwDefaults(t: &Thread, function: &Function, defaults: &Value) -> PyResult<()> {
    optional(t, defaults, format_args!("non-dict keyword only default args"))
        .map(|it| function.set_keyword_defaults(it))
}

#[export]
pub fn PyFunction_SetClosure(t: &Thread, function: &Function, closure: &Value) -> PyResult<()> {
    let closure = optional(t, closure, format_args!("expected tuple for closure, got '{}'", closure.type_name()))?;
    taipan_core::watch::function_will_change(function);
    function.closure.set(closure);
    Ok(())
}

#[export]
fn PyFunction_SetAnnotations(t: &Thread, function: &Function, annotations: &Value) -> PyResult<()> {
    function.annotations.set(optional::<Dict>(t, annotations, format_args!("non-dict annotations"))?.map(Value::from));
    function.annotate.set(None);
    Ok(())
}

#[export]
fn PyCell_New(contents: Option<Borrowed>) -> Ref<CellObject> {
    CellObject::new(contents.map(Borrowed::to_value))
}

#[export]
fn PyCell_Get(cell: &CellObject) -> Option<Value> {
    cell.contents.get()
}

#[export]
fn PyCell_Set(cell: &CellObject, contents: Option<Borrowed>) {
    cell.contents.set(contents.map(Borrowed::to_value));
}

#[export]
fn PyMethod_New(function: Borrowed, receiver: Borrowed) -> Ref<BoundMethod> {
    BoundMethod::new(function.to_value(), receiver.to_value())
}

#[export]
fn PyMethod_Function(method: &BoundMethod) -> Lent {
    Lent::of(&method.function)
}

#[export]
fn PyMethod_Self(method: &BoundMethod) -> Lent {
    Lent::of(&method.receiver)
}

#[export]
fn PyClassMethod_New(callable: &Value) -> Ref<ClassMethod> {
    ClassMethod::new(callable.clone())
}

#[export]
fn PyStaticMethod_New(callable: &Value) -> Ref<StaticMethod> {
    StaticMethod::new(callable.clone())
}
