//! The intrinsic opcodes that belong to no other subject.

#![forbid(unsafe_code)]

use taipan_bytecode::CodeFlags;
use taipan_core::exception::{BaseException, IndexError, StopAsyncIteration, StopIteration};
use taipan_core::frame::Frame;
use taipan_core::prelude::*;
use taipan_core::{Function, generator};

fn calling_frame(t: &Thread) -> &Frame {
    t.frame().expect("an opcode runs in a frame")
}

pub fn invalid_unary(t: &Thread, _: &Value) -> PyResult {
    raise!(t, SystemError, "invalid intrinsic function");
}

pub fn invalid_binary(t: &Thread, operand: &Value, _: &Value) -> PyResult {
    invalid_unary(t, operand)
}

pub fn print(t: &Thread, value: &Value) -> PyResult {
    let Some(hook) = t.interpreter().sys_attribute(intern!("displayhook")) else {
        raise!(t, RuntimeError, "lost sys.displayhook");
    };
    ops::call(t, &hook, Args::new(std::slice::from_ref(value)))
}

pub fn import_star(t: &Thread, module: &Value) -> PyResult {
    let locals = calling_frame(t).locals(t)?;
    let listed = ops::find_attribute(t, module, intern!("__all__"))?;
    let is_listed = listed.is_some();
    let names = listed.map_or_else(|| namespace_keys(t, module), Ok)?;
    for position in 0i64.. {
        let Some(name) = t.catch::<IndexError, _>(ops::get_item(t, &names, &position.into()))? else { break };
        let Some(text) = name.downcast::<Str>() else { return misnamed_export(t, module, &name, is_listed) };
        if is_listed || !text.as_text().has_at(0, b'_') {
            ops::set_item(t, &locals, &name, &ops::get_attribute(t, module, text)?)?;
        }
    }
    Ok(Value::none())
}

fn namespace_keys(t: &Thread, module: &Value) -> PyResult {
    let Some(namespace) = ops::find_attribute(t, module, intern!("__dict__"))? else {
        raise!(t, ImportError, "from-import-* object has no __dict__ and no __all__");
    };
    let keys = ops::call_method(t, &namespace, intern!("keys"), Args::default())?;
    Ok(List::from_vec(ops::collect(t, &keys)?).into())
}

fn misnamed_export(t: &Thread, module: &Value, name: &Value, is_listed: bool) -> PyResult {
    let module_name = ops::get_attribute(t, module, intern!("__name__"))?;
    let Some(module_name) = module_name.downcast::<Str>() else {
        raise!(t, TypeError, "module __name__ must be a string, not {}", module_name.type_name());
    };
    let (member, collection) = if is_listed { ("Item", "__all__") } else { ("Key", "__dict__") };
    raise!(t, TypeError, "{member} in {module_name}.{collection} must be str, not {}", name.type_name());
}

pub fn stop_iteration_error(t: &Thread, escaping: &Value) -> PyResult {
    let flags = calling_frame(t).code.flags;
    let is_async_generator = flags.contains(CodeFlags::ASYNC_GENERATOR);
    let signal = match () {
        _ if escaping.is_instance::<StopIteration>() => "StopIteration",
        _ if is_async_generator && escaping.is_instance::<StopAsyncIteration>() => "StopAsyncIteration",
        _ => return Ok(escaping.clone()),
    };
    let kind = match () {
        _ if is_async_generator => "async generator",
        _ if flags.contains(CodeFlags::COROUTINE) => "coroutine",
        _ => "generator",
    };
    let _ = error!(t, RuntimeError, "{kind} raised {signal}");
    let replacement = t.take_exception();
    if let Some(error) = replacement.downcast::<BaseException>() {
        error.cause.set(Some(escaping.clone()));
        error.context.set(Some(escaping.clone()));
        error.suppress_context.set(true);
    }
    Ok(replacement)
}

pub fn async_gen_wrap(_: &Thread, value: &Value) -> PyResult {
    Ok(generator::wrap_yielded(value.clone()))
}

pub fn list_to_tuple(t: &Thread, list: &Value) -> PyResult {
    let Some(list) = list.downcast::<List>() else { raise!(t, SystemError, "INTRINSIC_LIST_TO_TUPLE needs a list") };
    Ok(list.to_tuple().into())
}

pub fn set_function_type_params(t: &Thread, function: &Value, parameters: &Value) -> PyResult {
    let Some(generic) = function.downcast::<Function>() else {
        raise!(t, SystemError, "INTRINSIC_SET_FUNCTION_TYPE_PARAMS needs a function");
    };
    generic.type_params.set(Some(parameters.clone()));
    Ok(function.clone())
}
