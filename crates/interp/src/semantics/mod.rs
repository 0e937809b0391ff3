//! What instructions mean, as functions of values. Both tiers call these.

pub mod awaiting;
pub mod names;
mod patterns;
pub mod routines;
pub mod sequences;

use smallvec::SmallVec;
use taipan_bytecode::SpecialMethod;
use taipan_core::Code;
use taipan_core::descriptor::Super;
use taipan_core::ops::Method;
use taipan_core::prelude::*;
use taipan_regcode::Test;

/// One of the code's names.
#[inline]
pub fn name(code: &Code, index: u32) -> &Str {
    code.names().as_slice()[index as usize].downcast().expect("a code object's names are strings")
}

#[inline]
pub fn test(t: &Thread, test: Test, a: &Value, b: &Value) -> PyResult<bool> {
    match test {
        Test::Truth => ops::truth(t, a),
        Test::Compare(op) => ops::compare_truth(t, a, b, Comparison::ALL[op as usize]),
        Test::Is => Ok(a.is_identical(b)),
        Test::In => ops::contains(t, b, a),
        Test::Catches => exception::is_caught_by(t, a, b),
    }
}

pub fn raise(t: &Thread, exception: &Value, cause: Option<&Value>) -> Raised {
    match cause {
        Some(cause) => exception::raise_with_cause(t, exception, cause),
        None => exception::raise_object(t, exception),
    }
}

fn special_name(method: SpecialMethod) -> &'static Str {
    match method {
        SpecialMethod::Enter => intern!("__enter__"),
        SpecialMethod::Exit => intern!("__exit__"),
        SpecialMethod::AsyncEnter => intern!("__aenter__"),
        SpecialMethod::AsyncExit => intern!("__aexit__"),
    }
}

/// A method of the context manager protocols.
pub fn load_special(t: &Thread, object: &Value, method: SpecialMethod) -> PyResult<Method> {
    use SpecialMethod::*;
    if let Some(found) = ops::find_special(t, object, special_name(method))? {
        return Ok(found);
    }
    const PROTOCOLS: [(&str, &str, [SpecialMethod; 2]); 2] = [
        ("context manager", "with", [Enter, Exit]),
        ("asynchronous context manager", "async with", [AsyncEnter, AsyncExit]),
    ];
    let is_async = matches!(method, AsyncEnter | AsyncExit);
    let ((wanted, ..), (other, keyword, methods)) =
        (PROTOCOLS[usize::from(is_async)], PROTOCOLS[usize::from(!is_async)]);
    let is_method = |method| {
        object.class().lookup(special_name(method)).is_some_and(|it| it.class().slots().descriptor_get.get().is_some())
    };
    let hint = match methods.into_iter().all(is_method) {
        true => format!(" but it supports the {other} protocol. Did you mean to use '{keyword}'?"),
        false => String::new(),
    };
    let class = object.class().full_name();
    raise!(
        t,
        TypeError,
        "'{class}' object does not support the {wanted} protocol (missed {} method){hint}",
        method.text()
    )
}

/// `super().name`, where the global `super` may be anything. The result is unbound only if `as_method`.
pub fn load_super(
    t: &Thread,
    [global, class, object]: [&Value; 3],
    name: &Str,
    explicit: bool,
    as_method: bool,
) -> PyResult<Method> {
    match class.downcast::<Type>().filter(|_| global.is(&Super::static_type().as_value())) {
        Some(class) if as_method => Super::get_method(t, class, object, name),
        Some(class) => Super::get_attribute(t, class, object, name).map(Method::Bound),
        None => {
            let proxy = if explicit { call!(t, global, class, object) } else { call!(t, global) }?;
            ops::get_attribute(t, &proxy, name).map(Method::Bound)
        }
    }
}

/// How a complaint about a call's arguments names the callee.
fn describe_callee(t: &Thread, callee: &Value) -> PyResult<String> {
    let Some(qualname) = ops::find_attribute(t, callee, intern!("__qualname__"))? else {
        return Ok(ops::str(t, callee)?.to_string());
    };
    let qualname = ops::str(t, &qualname)?;
    match ops::find_attribute(t, callee, intern!("__module__"))?.filter(|it| !it.is_none()) {
        Some(module) if !ops::same_or_equal(t, &module, &intern!("builtins").as_value())? => {
            Ok(format!("{}.{qualname}()", ops::str(t, &module)?))
        }
        _ => Ok(format!("{qualname}()")),
    }
}

/// Lays out the arguments of `callee(*positional, **keywords)` for `call`.
pub fn spread<R>(
    t: &Thread,
    callee: &Value,
    positional: &Value,
    keywords: Option<&Value>,
    call: impl FnOnce(Args) -> PyResult<R>,
) -> PyResult<R> {
    if !ops::is_iterable(positional) {
        raise!(
            t,
            TypeError,
            "{} argument after * must be an iterable, not {}",
            describe_callee(t, callee)?,
            positional.type_name()
        );
    }
    let positional = Tuple::from_iterable(t, positional)?;
    let Some(keywords) = keywords.and_then(Value::downcast::<Dict>).filter(|it| !it.is_empty()) else {
        return call(Args::new(positional.as_slice()));
    };
    let mut values: SmallVec<[Value; 8]> = positional.as_slice().iter().cloned().collect();
    let mut entries = keywords.entries();
    let names = Tuple::from_fn(keywords.len(), |_| {
        let (name, value) = entries.next().expect("the dict has that many entries");
        values.push(value);
        name
    });
    if names.as_slice().iter().any(|name| name.downcast::<Str>().is_none()) {
        raise!(t, TypeError, "keywords must be strings");
    }
    call(Args::with_names(&values, Some(&names)))
}
