//! The ways in which C calls an object.

use crate::build_value::build_arguments;
use crate::prelude::*;
use taipan_capi::{forward_call, forward_vectorcall, unboxed};

/// Set in a vectorcall's count if the callee may use the word before the arguments.
const ARGUMENTS_OFFSET: usize = 1 << (usize::BITS - 1);

fn call_positionally(t: &Thread, callable: &Value, arguments: &[Value]) -> PyResult {
    unboxed(arguments, |arguments| ops::call(t, callable, Args::new(arguments)))
}

#[export]
fn PyCallable_Check(object: Option<Borrowed>) -> bool {
    object.is_some_and(|object| ops::is_callable(&object))
}

#[export]
fn PyVectorcall_NARGS(count: usize) -> isize {
    (count & !ARGUMENTS_OFFSET) as isize
}

fn all_of<'a>(arguments: Array<'a, Value>, count: usize, names: Option<&Tuple>) -> &'a [Value] {
    arguments.first(PyVectorcall_NARGS(count) + names.map_or(0, Tuple::len) as isize)
}

#[export]
fn PyObject_Vectorcall(
    t: &Thread,
    callable: Borrowed,
    arguments: Array<Value>,
    count: usize,
    names: Option<&Tuple>,
) -> PyResult<Exposed> {
    let arguments = all_of(arguments, count, names);
    forward_vectorcall(t, &callable, arguments, names).unwrap_or_else(|| {
        let call = |values: &[Value]| ops::call(t, &callable, Args::with_names(values, names));
        unboxed(arguments, call).map(Exposed::new)
    })
}

#[export]
fn PyObject_VectorcallMethod(
    t: &Thread,
    name: Borrowed,
    arguments: Array<Value>,
    count: usize,
    names: Option<&Tuple>,
) -> PyResult {
    let name = ops::attribute_name(t, &name)?;
    unboxed(all_of(arguments, count, names), |values| {
        let (receiver, args) = Args::with_names(values, names).split_first().ok_or_else(bad_internal_call)?;
        ops::call_method(t, receiver, name, args)
    })
}

#[export]
fn PyObject_VectorcallDict(
    t: &Thread,
    callable: Borrowed,
    arguments: Array<Value>,
    count: usize,
    keywords: Option<&Dict>,
) -> PyResult {
    unboxed(all_of(arguments, count, None), |values| ops::call_with_dict(t, &callable, values, keywords))
}

#[export(PyCFunction_Call)]
pub fn PyObject_Call(t: &Thread, callable: Borrowed, arguments: &Tuple, keywords: Option<&Dict>) -> PyResult {
    match forward_call(t, &callable, arguments, keywords) {
        Some(result) => result.map(Exposed::into_boxed),
        None => unboxed(arguments.as_slice(), |values| ops::call_with_dict(t, &callable, values, keywords)),
    }
}

#[export]
fn PyEval_CallObjectWithKeywords(
    t: &Thread,
    callable: Borrowed,
    arguments: Option<&Value>,
    keywords: Option<&Value>,
) -> PyResult {
    let Some(arguments) = arguments.map_or(Some(Tuple::empty()), Value::downcast) else {
        raise!(t, TypeError, "argument list must be a tuple")
    };
    let not_a_dict = || error!(t, TypeError, "keyword list must be a dictionary");
    PyObject_Call(t, callable, arguments, keywords.map(|it| it.downcast().ok_or_else(not_a_dict)).transpose()?)
}

#[export]
fn PyObject_CallObject(t: &Thread, callable: Borrowed, arguments: Option<&Value>) -> PyResult {
    PyEval_CallObjectWithKeywords(t, callable, arguments, None)
}

#[export]
fn PyObject_CallNoArgs(t: &Thread, callable: Borrowed) -> PyResult {
    ops::call(t, &callable, Args::default())
}

#[export]
fn PyObject_CallOneArg(t: &Thread, callable: Borrowed, argument: &Value) -> PyResult {
    ops::call(t, &callable, Args::new(std::slice::from_ref(argument)))
}

#[export]
fn taipan_call_with_format(t: &Thread, callable: &Value, format: Option<&CStr>, rest: &mut VaList) -> PyResult {
    build_arguments(t, format, rest, |arguments| call_positionally(t, callable, arguments))
}

#[export]
fn taipan_call_method_with_format(
    t: &Thread,
    receiver: &Value,
    name: &str,
    format: Option<&CStr>,
    rest: &mut VaList,
) -> PyResult {
    let method = ops::get_method(t, receiver, &Str::interned(name))?;
    if !ops::is_callable(method.callable()) {
        raise!(t, TypeError, "attribute of type '{}' is not callable", method.callable().type_name());
    }
    build_arguments(t, format, rest, |arguments| unboxed(arguments, |it| method.call(t, receiver, Args::new(it))))
}

/// Lends `then` the objects that come before a null.
fn with_objects<R>(rest: &mut VaList, then: impl FnOnce(&[Value]) -> R) -> R {
    let mut objects = std::iter::from_fn(|| rest.object()).fuse();
    let (mut near, mut count) = ([Str::empty().as_value(); 8], 0);
    for (slot, object) in near.iter_mut().zip(&mut objects) {
        (*slot, count) = (object, count + 1);
    }
    match objects.next() {
        None => unboxed(Borrowed::as_values(&near[..count]), then),
        next => unboxed(Borrowed::as_values(&near.into_iter().chain(next).chain(objects).collect::<Vec<_>>()), then),
    }
}

#[export]
fn taipan_call_with_objects(t: &Thread, callable: &Value, rest: &mut VaList) -> PyResult {
    with_objects(rest, |arguments| ops::call(t, callable, Args::new(arguments)))
}

#[export]
fn taipan_call_method_with_objects(t: &Thread, receiver: &Value, name: &Value, rest: &mut VaList) -> PyResult {
    let name = ops::attribute_name(t, name)?;
    with_objects(rest, |arguments| ops::call_method(t, receiver, name, Args::new(arguments)))
}

#[export]
fn taipan_call_identified_method(
    t: &Thread,
    receiver: &Value,
    name: &mut crate::unicode::Identifier,
    format: Option<&CStr>,
    rest: &mut VaList,
) -> PyResult {
    taipan_call_method_with_format(t, receiver, name.get()?.to_str(t)?, format, rest)
}

#[export]
fn _PyStack_AsDict(values: Array<Value>, names: &Tuple) -> Ref<Dict> {
    Args::with_names(values.first(names.len() as isize), Some(names)).keywords().to_dict()
}
