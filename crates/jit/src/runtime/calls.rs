//! Calls from compiled code to callees that it knows little about.
//!
//! Arguments are borrowed, but for those that are *given*: a bit for each position says that the call must release it.
//! A Python function gets its own references first, so an argument that it rebinds or deletes dies then.

use taipan_core::Function;
use taipan_core::descriptor::{BuiltinFunction, MethodDescriptor};
use taipan_core::native::NativeFn;
use taipan_core::prelude::*;
use taipan_interp::Executable;

const MOST_PARAMETERS_GATHERED: usize = 8;

fn positions(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        lowest
    })
}

#[inline(always)]
fn release(values: &[Value], given: u64) {
    // SAFETY: compiled code gave these references, each is released once, and the value is not used afterwards.
    positions(given).for_each(|position| drop(unsafe { std::ptr::read(&values[position]) }));
}

/// `function` is a `NativeFn` that accepts this receiver.
#[inline(always)]
pub fn call_native(t: &Thread, function: i64, receiver: &Value, values: &[Value]) -> PyResult {
    // SAFETY: the builder took the address from the callee.
    let function = unsafe { std::mem::transmute::<usize, NativeFn>(function as usize) };
    function(t, receiver, Args::new(values))
}

#[inline(always)]
pub fn call_borrowing(t: &Thread, callee: &Value, args: Args) -> PyResult {
    if let Some(builtin) = callee.downcast_exact::<BuiltinFunction>() {
        return (builtin.call)(t, &builtin.this(), args);
    }
    match callee.downcast_exact::<MethodDescriptor>().zip(args.split_first()) {
        Some((method, (receiver, rest))) if std::ptr::eq(receiver.class(), method.owner()) => {
            (method.call)(t, receiver, rest)
        }
        _ => ops::call(t, callee, args),
    }
}

#[inline(always)]
pub fn call(t: &Thread, callee: &Value, given: i64, values: &[Value]) -> PyResult {
    if let Some((function, receiver)) = Function::behind(callee) {
        call_function(t, function, receiver, given as u64, values)
    } else {
        let result = call_borrowing(t, callee, Args::new(values));
        release(values, given as u64);
        result
    }
}

pub fn binary_giving(t: &Thread, op: i64, given: i64, values: &[Value]) -> PyResult {
    let are_dying = [given & 1 != 0, given & 2 != 0];
    let result = ops::binary_consuming(t, ops::BinaryOp::ALL[op as usize], &values[0], &values[1], are_dying);
    release(values, given as u64);
    result
}

pub fn call_with_names(t: &Thread, callee: &Value, given: i64, names: &Tuple, values: &[Value]) -> PyResult {
    let (args, release) = (Args::with_names(values, Some(names)), || release(values, given as u64));
    if let Some((function, receiver)) = Function::behind(callee) {
        taipan_interp::call_releasing(t, function, receiver, args, release)
    } else {
        let result = call_borrowing(t, callee, args);
        release();
        result
    }
}

/// `values` is the iterable of positional arguments, and perhaps the dict of keywords.
pub fn call_spread(t: &Thread, callee: &Value, given: i64, values: &[Value]) -> PyResult {
    let (positional, keywords, release) = (&values[0], values.get(1), || release(values, given as u64));
    let has_keywords = keywords.is_some_and(|it| it.downcast::<Dict>().is_none_or(|it| !it.is_empty()));
    match positional.downcast_exact::<Tuple>() {
        Some(arguments) if !has_keywords && (given == 0 || only_borrows(callee)) => {
            let result = call(t, callee, 0, arguments.as_slice());
            release();
            result
        }
        _ => taipan_interp::spread_releasing(t, callee, positional, keywords, release),
    }
}

/// Whether all the arguments of a call are sure to live until it returns, whoever else lets go of them.
#[inline(always)]
fn only_borrows(callee: &Value) -> bool {
    Function::behind(callee).is_none_or(|(function, _)| {
        // SAFETY: the borrow ends at once.
        let executable = Executable::if_lowered(unsafe { function.peek_code() });
        executable.is_some_and(|it| it.compiled.get().is_some() && it.taken_parameters.get() == 0)
    })
}

#[inline(always)]
fn call_function(t: &Thread, function: &Function, receiver: Option<&Value>, given: u64, values: &[Value]) -> PyResult {
    call_compiled(t, function, receiver, given, values).unwrap_or_else(|| {
        taipan_interp::call_releasing(t, function, receiver, Args::new(values), || release(values, given))
    })
}

/// Calls a function's machine code, if it has some and the arguments are plainly its parameters.
#[inline(always)]
fn call_compiled(
    t: &Thread,
    function: &Function,
    receiver: Option<&Value>,
    given: u64,
    arguments: &[Value],
) -> Option<PyResult> {
    // SAFETY: the borrow ends before the call.
    let code = unsafe { function.peek_code() };
    let executable = Executable::if_lowered(code)?;
    let entry = executable.compiled.get().filter(|_| code.parameter_count() == code.arg_count as usize)?;
    let (skipped, taken) = (usize::from(receiver.is_some()), executable.taken_parameters.get());
    let missing = (code.arg_count as usize).checked_sub(arguments.len() + skipped)?;
    let enter = |parameters: *const Value, moved: u64| {
        // SAFETY: there is a value for each parameter, which is owned if it is taken and otherwise outlives the call.
        let result = unsafe { entry(t, function, parameters) };
        release(arguments, given & !moved);
        Some(result.ok_or(Raised))
    };
    if missing == 0 && receiver.is_none() && taken == 0 {
        return enter(arguments.as_ptr(), 0);
    }
    let defaults = if missing == 0 { None } else { Some(function.defaults()?) };
    let defaults =
        defaults.as_ref().map_or(Some(&[][..]), |all| all.as_slice().get(all.len().checked_sub(missing)?..))?;
    let mut parameters = [function.as_value(); MOST_PARAMETERS_GATHERED];
    let parameters = parameters.get_mut(..code.arg_count as usize)?;
    let values = receiver.into_iter().chain(arguments).chain(defaults);
    parameters.iter_mut().zip(values).for_each(|(parameter, value)| *parameter = value.borrowed());
    positions(taken & !(given << skipped)).for_each(|position| std::mem::forget(parameters[position].to_value()));
    enter(parameters.as_mut_ptr().cast(), taken >> skipped)
}

/// Stands in for the machine code of a function that has none.
pub fn interpret(t: &Thread, function: &Function, parameters: &[Value]) -> PyResult {
    // SAFETY: compiled code passes the parameters as it would to an entry.
    unsafe { taipan_interp::call_with_parameters(t, function, parameters) }
}
