//! C's slots that call native ones. Each is reached through a thunk, whose context is the native function.

use crate::Outcome;
use crate::calling::{forward_construction, from_tuple, unbox};
use crate::prelude::*;
use crate::thunk::context;
use taipan_core::native::NativeFn;
use taipan_core::types::*;

pub use crate::buffer::export_to_c as get_buffer;

macro_rules! adapters {
    ($t:ident; $(fn $name:ident($($parameter:ident: $ty:ty),*) -> $result:ty = |$function:ident: $kind:ty| $body:expr;)*) => {$(
        pub extern "C" fn $name($($parameter: $ty),*) -> <$result as Outcome>::C {
            // SAFETY: `slots` pairs each adapter with functions of its own kind.
            let ($function, $t) = (unsafe { std::mem::transmute::<usize, $kind>(context()) }, Thread::current());
            let outcome: PyResult<$result> = $body;
            outcome.into_c()
        }
    )*};
}

fn c_name(name: *const c_char) -> Ref<Str> {
    // SAFETY: the slot takes a C string.
    Str::from_os_bytes(unsafe { CStr::from_ptr(name) }.to_bytes())
}

adapters! { t;
    fn finalize(this: Borrowed) -> () = |finalize: fn(&Thread, &Value) -> PyResult<()>| finalize(t, &this);
    fn call(this: Borrowed, tuple: Option<&Tuple>, keywords: Option<&Dict>) -> Value =
        |call: NativeFn| forward_construction(t, &this, tuple, keywords).unwrap_or_else(|| {
            t.check_stack(" while calling a Python object")?;
            from_tuple(t, tuple, keywords, |args| call(t, &this, args))
        });
    fn new(class: Borrowed, tuple: Option<&Tuple>, keywords: Option<&Dict>) -> Value =
        |new: NativeFn| from_tuple(t, tuple, keywords, |args| new(t, &class, args));
    fn init(this: Borrowed, tuple: Option<&Tuple>, keywords: Option<&Dict>) -> () =
        |init: NativeFn| from_tuple(t, tuple, keywords, |args| init(t, &this, args)).map(drop);
    fn get_attribute(this: Borrowed, name: Borrowed) -> Value =
        |get: GetAttributeFn| ops::attribute_name(t, &name).and_then(|name| get(t, &unbox(this), name));
    fn get_attribute_by_text(this: Borrowed, name: *const c_char) -> Value = |get: GetAttributeFn| get(t, &unbox(this), &c_name(name));
    fn set_attribute(this: Borrowed, name: Borrowed, value: Option<Borrowed>) -> () =
        |set: SetAttributeFn| ops::attribute_name(t, &name).and_then(|name| set(t, &this, name, value.map(unbox).as_deref()));
    fn set_attribute_by_text(this: Borrowed, name: *const c_char, value: Option<Borrowed>) -> () =
        |set: SetAttributeFn| set(t, &this, &c_name(name), value.map(unbox).as_deref());
    fn descriptor_get(this: Borrowed, instance: Option<Borrowed>, owner: Option<Borrowed>) -> Value =
        |get: DescriptorGetFn| get(t, &this, instance.map(unbox).as_deref(), owner.as_deref());
    fn assign(this: Borrowed, key: Borrowed, value: Option<Borrowed>) -> () =
        |assign: AssignFn| assign(t, &this, &unbox(key), value.as_deref());
    fn item(this: Borrowed, index: isize) -> Value = |get: BinaryFn| get(t, &this, &index.into());
    fn assign_item(this: Borrowed, index: isize, value: Option<Borrowed>) -> () =
        |assign: AssignFn| assign(t, &this, &index.into(), value.as_deref());
    fn hash(this: Borrowed) -> i64 = |hash: fn(&Thread, &Value) -> PyResult<i64>| hash(t, &unbox(this));
    fn compare(this: Borrowed, other: Borrowed, op: c_int) -> Value =
        |compare: CompareFn| compare(t, &unbox(this), &unbox(other), Comparison::ALL[op as usize]);
    fn truth(this: Borrowed) -> bool = |truth: fn(&Thread, &Value) -> PyResult<bool>| truth(t, &unbox(this));
    fn contains(this: Borrowed, item: Borrowed) -> bool =
        |contains: fn(&Thread, &Value, &Value) -> PyResult<bool>| contains(t, &this, &unbox(item));
    fn length(this: Borrowed) -> usize = |length: fn(&Thread, &Value) -> PyResult<usize>| length(t, &this);
    fn unary(this: Borrowed) -> Value = |unary: UnaryFn| unary(t, &unbox(this));
    fn binary(a: Borrowed, b: Borrowed) -> Value = |binary: BinaryFn| binary(t, &unbox(a), &unbox(b));
    fn ternary(a: Borrowed, b: Borrowed, c: Borrowed) -> Value = |ternary: TernaryFn| ternary(t, &unbox(a), &unbox(b), &unbox(c));
    fn repeat(this: Borrowed, count: isize) -> Value = |repeat: RepeatFn| repeat(t, &this, count);
    fn next(this: Borrowed) -> Option<Value> = |next: NextFn| advance(t, next, &this);
    fn send(this: Borrowed, sent: Borrowed, given: Out<Option<Exposed>>) -> bool =
        |send: fn(&Thread, &Value, &Value) -> PyResult<Resumed>| hand_over(send(t, &this, &unbox(sent)), given);
}

/// C learns what a generator returned from the `StopIteration`, which the native slot would swallow.
#[inline]
fn advance(t: &Thread, next: NextFn, this: &Value) -> PyResult<Option<Value>> {
    let class = this.class();
    let is_own = class.slots().next.get().is_some_and(|own| std::ptr::fn_addr_eq(own, next));
    match class.slots().send.get() {
        _ if is_own && class.dispatches(SlotId::next) => ops::next_or_stop(t, this).map(Some),
        Some(send) if is_own && !class.has_flag(flags::FOREIGN) => match send(t, this, &Value::none())? {
            Resumed::Yielded(item) => Ok(Some(item)),
            Resumed::Returned(result) if result.is_none() => Ok(None),
            Resumed::Returned(result) => Err(exception::stop_iteration(t, result)),
        },
        _ => next(t, this),
    }
}

/// Says whether the generator yielded.
fn hand_over(step: PyResult<Resumed>, mut given: Out<Option<Exposed>>) -> PyResult<bool> {
    given.give(None);
    let has_yielded = matches!(step, Ok(Resumed::Yielded(_)));
    let (Resumed::Yielded(value) | Resumed::Returned(value)) = step?;
    given.give(Some(value));
    Ok(has_yielded)
}
