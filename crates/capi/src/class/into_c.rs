//! Native slots that call C's. Each is reached through a thunk, whose context is the C function.

use super::fields::{Fields, sequence, tp};
use crate::calling::{Passed, as_tuple, as_vector, call_c, failure, result, status};
use crate::checked_result;
use crate::prelude::*;
use crate::thunk::context;
use taipan_core::types::{Resumed, flags};

pub use crate::buffer::import_from_c as get_buffer;

pub fn finalize(_t: &Thread, this: &Value) -> PyResult<()> {
    call_c!(context(), Passed::new(this).get() => ());
    Ok(())
}

#[inline]
fn checked(t: &Thread, callable: &Value, outcome: Option<Exposed>) -> PyResult {
    checked_result(t, outcome, || {
        ops::repr(t, callable).map_or_else(|_| callable.type_name().into(), |it| it.to_string())
    })
}

pub fn new(t: &Thread, class: &Value, args: Args) -> PyResult {
    let function = context();
    let class_object = Passed::new(class);
    checked(
        t,
        class,
        as_tuple(args, |tuple, dict| call_c!(function, class_object.get(), tuple, dict => Option<Exposed>)),
    )
}

pub fn init(t: &Thread, this: &Value, args: Args) -> PyResult {
    let function = context();
    let this = Passed::new(this);
    status(t, as_tuple(args, |tuple, dict| call_c!(function, this.get(), tuple, dict => c_int))).map(|_| Value::none())
}

/// Both `new` and `init`, which can then share one tuple of the arguments.
pub fn construct(t: &Thread, this: &Value, args: Args) -> PyResult {
    let class = this.downcast::<Type>().expect("only a class is constructed");
    as_tuple(args, |tuple, dict| construct_from(t, class, tuple, dict))
}

#[inline(always)]
pub fn construct_from(t: &Thread, class: &Type, tuple: Lent, dict: Option<Lent>) -> PyResult {
    let new = class.get(tp::NEW);
    if new == 0 {
        raise!(t, TypeError, "cannot create '{}' instances", class.name());
    }
    let object = checked(t, &class.as_value(), call_c!(new, Lent::object(class), tuple, dict => Option<Exposed>))?;
    let init = object.class().get(tp::INIT);
    if init != 0 && !object.class().has_object_init() && object.class().is_subtype(class) {
        status(t, call_c!(init, Passed::new(&object).get(), tuple, dict => c_int))?;
    }
    Ok(object)
}

/// The function that an instance has for vectorcalls, or zero.
#[inline(always)]
pub fn vectorcall_of(object: &Value) -> usize {
    match object.class().get(tp::VECTORCALL_OFFSET) {
        0 => 0,
        // SAFETY: the class says that its instances have a word there.
        offset => unsafe { ((object.word() as usize + offset) as *const usize).read() },
    }
}

pub fn call(t: &Thread, this: &Value, args: Args) -> PyResult {
    let function = context();
    let (class, callable) = (this.class(), Passed::new(this));
    let has_shortcut = class.has_flag(flags::HAVE_VECTORCALL) && class.get(tp::CALL) == function;
    let outcome = match if has_shortcut { vectorcall_of(this) } else { 0 } {
        0 => as_tuple(args, |tuple, dict| call_c!(function, callable.get(), tuple, dict => Option<Exposed>)),
        shortcut => as_vector(
            args,
            |array, count, names| call_c!(shortcut, callable.get(), array, count, names => Option<Exposed>),
        ),
    };
    checked(t, this, outcome)
}

pub fn get_attribute(t: &Thread, this: &Value, name: &Str) -> PyResult {
    let function = context();
    result(t, call_c!(function, Passed::new(this).get(), Lent::object(name) => Option<Exposed>))
}

pub fn get_attribute_by_text(t: &Thread, this: &Value, name: &Str) -> PyResult {
    let function = context();
    result(t, call_c!(function, Passed::new(this).get(), name.to_str(t)?.as_ptr() => Option<Exposed>))
}

#[inline(always)]
fn store<K>(t: &Thread, function: usize, this: &Value, key: K, value: Option<&Value>) -> PyResult<()> {
    let value = value.map(Passed::new);
    status(t, call_c!(function, Passed::new(this).get(), key, value.as_ref().map(Passed::get) => c_int)).map(drop)
}

pub fn set_attribute(t: &Thread, this: &Value, name: &Str, value: Option<&Value>) -> PyResult<()> {
    store(t, context(), this, Lent::object(name), value)
}

pub fn set_attribute_by_text(t: &Thread, this: &Value, name: &Str, value: Option<&Value>) -> PyResult<()> {
    store(t, context(), this, name.to_str(t)?.as_ptr(), value)
}

pub fn assign(t: &Thread, this: &Value, key: &Value, value: Option<&Value>) -> PyResult<()> {
    store(t, context(), this, Passed::new(key).get(), value)
}

/// A key as `sq_item` takes it: a negative one has had the length added.
fn position(t: &Thread, this: &Value, key: &Value) -> PyResult<isize> {
    if !number::has_index(key) {
        raise!(t, TypeError, "sequence index must be integer, not '{}'", key.type_name());
    }
    let index = number::to_index(t, key, exception::IndexError::static_type())?;
    let has_length = this.class().get(sequence::LENGTH) != 0;
    Ok(if index < 0 && has_length { index + ops::length(t, this)? as isize } else { index })
}

pub fn item(t: &Thread, this: &Value, key: &Value) -> PyResult {
    let function = context();
    result(t, call_c!(function, Passed::new(this).get(), position(t, this, key)? => Option<Exposed>))
}

pub fn assign_item(t: &Thread, this: &Value, key: &Value, value: Option<&Value>) -> PyResult<()> {
    store(t, context(), this, position(t, this, key)?, value)
}

pub fn descriptor_get(t: &Thread, this: &Value, instance: Option<&Value>, owner: Option<&Value>) -> PyResult {
    let function = context();
    let (instance, owner) = (instance.map(Passed::new), owner.map(Passed::new));
    let (instance, owner) = (instance.as_ref().map(Passed::get), owner.as_ref().map(Passed::get));
    result(t, call_c!(function, Passed::new(this).get(), instance, owner => Option<Exposed>))
}

pub fn hash(t: &Thread, this: &Value) -> PyResult<i64> {
    match call_c!(context(), Passed::new(this).get() => i64) {
        -1 if t.has_exception() => Err(Raised),
        -1 => Ok(-2),
        hash => Ok(hash),
    }
}

pub fn compare(t: &Thread, this: &Value, other: &Value, op: Comparison) -> PyResult {
    result(t, call_c!(context(), Passed::new(this).get(), Passed::new(other).get(), op as c_int => Option<Exposed>))
}

pub fn truth(t: &Thread, this: &Value) -> PyResult<bool> {
    status(t, call_c!(context(), Passed::new(this).get() => c_int))
}

pub fn contains(t: &Thread, this: &Value, item: &Value) -> PyResult<bool> {
    status(t, call_c!(context(), Passed::new(this).get(), Passed::new(item).get() => c_int))
}

pub fn length(t: &Thread, this: &Value) -> PyResult<usize> {
    usize::try_from(call_c!(context(), Passed::new(this).get() => isize)).map_err(|_| failure(t))
}

pub fn unary(t: &Thread, this: &Value) -> PyResult {
    result(t, call_c!(context(), Passed::new(this).get() => Option<Exposed>))
}

pub fn binary(t: &Thread, a: &Value, b: &Value) -> PyResult {
    result(t, call_c!(context(), Passed::new(a).get(), Passed::new(b).get() => Option<Exposed>))
}

pub fn ternary(t: &Thread, a: &Value, b: &Value, c: &Value) -> PyResult {
    result(t, call_c!(context(), Passed::new(a).get(), Passed::new(b).get(), Passed::new(c).get() => Option<Exposed>))
}

pub fn repeat(t: &Thread, this: &Value, count: isize) -> PyResult {
    result(t, call_c!(context(), Passed::new(this).get(), count => Option<Exposed>))
}

pub fn next(t: &Thread, this: &Value) -> PyResult<Option<Value>> {
    match call_c!(context(), Passed::new(this).get() => Option<Exposed>) {
        None if t.has_exception() => t.catch::<exception::StopIteration, _>(Err(Raised)),
        item => Ok(item.map(Exposed::into_value)),
    }
}

pub fn send(t: &Thread, this: &Value, sent: &Value) -> PyResult<Resumed> {
    let (function, mut given) = (context(), None::<Exposed>);
    let has_yielded =
        status(t, call_c!(function, Passed::new(this).get(), Passed::new(sent).get(), &raw mut given => c_int))?;
    result(t, given).map(if has_yielded { Resumed::Yielded } else { Resumed::Returned })
}

/// The `send` of an iterator that has no `am_send`. Unlike `next`, it keeps what the `StopIteration` carries.
pub fn send_by_iterating(t: &Thread, this: &Value, sent: &Value) -> PyResult<Resumed> {
    let step = match this.class().get(tp::ITER_NEXT) {
        next if next != 0 && sent.is_none() => match call_c!(next, Passed::new(this).get() => Option<Exposed>) {
            None if !t.has_exception() => return Ok(Resumed::Returned(Value::none())),
            item => result(t, item),
        },
        _ => call_method!(t, this, "send", sent),
    };
    let returned =
        |_| exception::take_stop_iteration(t).map(|it| Resumed::Returned(crate::as_immediate(&it).unwrap_or(it)));
    step.map(Resumed::Yielded).or_else(returned)
}
