//! Calls across the boundary: how arguments are passed, and what results mean.

use crate::class::fields::{Fields, tp};
use crate::class::{construct_from, vectorcall_of};
use crate::exposure::{as_immediate, expose};
use crate::prelude::*;
use smallvec::SmallVec;
use taipan_core::types::flags;

/// Calls the C function at an address, with the parameters that the arguments' types spell.
macro_rules! call_c {
    ($address:expr $(, $argument:expr)* => $result:ty) => {
        // SAFETY: an extension vouches that each function that it hands over has the signature that the API lays down.
        unsafe {
            #[allow(clippy::missing_transmute_annotations)]
            let function = std::mem::transmute::<usize, unsafe extern "C" fn($($crate::calling::inferred!($argument)),*) -> $result>($address);
            function($($argument),*)
        }
    };
}

macro_rules! inferred {
    ($argument:expr) => {
        _
    };
}

pub(crate) use {call_c, inferred};

/// A value on loan to C for one call. An object's count is left alone, since some extensions draw conclusions from it.
pub struct Passed {
    object: Lent,
    _box: Option<Exposed>,
}

impl Passed {
    #[inline(always)]
    pub fn new(value: &Value) -> Self {
        match value.header() {
            Some(header) => Self { object: Lent::header(header), _box: None },
            None => {
                let boxed = Exposed::of(value);
                Self { object: boxed.lend(), _box: Some(boxed) }
            }
        }
    }

    #[inline(always)]
    pub fn get(&self) -> Lent {
        self.object
    }
}

/// Lends `then` the arguments of a vectorcall: the array, the number that are positional, and the names of the rest.
#[inline(always)]
pub fn as_vector<R>(args: Args, then: impl FnOnce(*const Lent, usize, Option<Lent>) -> R) -> R {
    let mut boxed = SmallVec::<[Exposed; 6]>::new();
    let array = if args.values().iter().all(|value| value.header().map(expose).is_some()) {
        args.values().as_ptr().cast()
    } else {
        args.values().iter().for_each(|value| boxed.push(Exposed::of(value)));
        boxed.as_ptr().cast()
    };
    then(array, args.positional().len(), args.names().map(Lent::object))
}

/// Lends `then` the arguments as a tuple, and as a dict if any have names.
#[inline]
pub fn as_tuple<R>(args: Args, then: impl FnOnce(Lent, Option<Lent>) -> R) -> R {
    let positional = args.positional();
    let tuple = Tuple::from_fn(positional.len(), |at| Exposed::of(&positional[at]).into_boxed());
    if !positional.is_empty() {
        tuple.header().bits().set(0);
    }
    let keywords = args.has_keywords().then(|| args.keywords().to_dict());
    then(Lent::object(&*tuple), keywords.as_deref().map(Lent::object))
}

/// An object from C, as an immediate if it is a number that fits one.
#[inline(always)]
pub fn unbox(object: Borrowed) -> Borrowed {
    // SAFETY: an immediate lives for ever.
    as_immediate(&object).map_or(object, |number| unsafe { Borrowed::from_word(number.into_word()) })
}

/// Lends `then` arguments from C, with every number that fits as an immediate.
#[inline]
pub fn unboxed<R>(arguments: &[Value], then: impl FnOnce(&[Value]) -> R) -> R {
    let mut copies = SmallVec::<[Borrowed; 8]>::new();
    then(if arguments.iter().all(|argument| as_immediate(argument).is_none()) {
        arguments
    } else {
        arguments.iter().for_each(|argument| copies.push(unbox(argument.borrowed())));
        Borrowed::as_values(&copies)
    })
}

/// Lends `then` the arguments that C gave as a tuple and a dict, either of which may be null.
pub fn from_tuple(
    t: &Thread,
    tuple: Option<&Tuple>,
    keywords: Option<&Dict>,
    then: impl FnOnce(Args) -> PyResult,
) -> PyResult {
    let positional = tuple.map_or(&[][..], Tuple::as_slice);
    let Some(keywords) = keywords.filter(|keywords| !keywords.is_empty()) else {
        return unboxed(positional, |values| then(Args::new(values)));
    };
    let (names, named): (Vec<_>, Vec<_>) = keywords.entries().unzip();
    if !names.iter().all(|name| name.downcast::<Str>().is_some()) {
        raise!(t, TypeError, "keywords must be strings");
    }
    let names = Tuple::from_vec(names);
    unboxed(&[positional, &named].concat(), |values| then(Args::with_names(values, Some(&names))))
}

/// Passes a vectorcall from C straight on, if the callee is C's too. That saves unboxing and boxing all that it carries.
#[inline]
pub fn forward_vectorcall(
    t: &Thread,
    callable: &Value,
    arguments: &[Value],
    names: Option<&Tuple>,
) -> Option<PyResult<Exposed>> {
    let function = if callable.class().has_flag(flags::HAVE_VECTORCALL) { vectorcall_of(callable) } else { 0 };
    let count = arguments.len() - names.map_or(0, Tuple::len);
    let call =
        || call_c!(function, Lent::of(callable), arguments.as_ptr(), count, names.map(Lent::object) => Option<Exposed>);
    (function != 0).then(|| forward(t, callable, call))
}

/// As `forward_vectorcall`, for a tuple and a dict.
#[inline]
pub fn forward_call(t: &Thread, callable: &Value, tuple: &Tuple, keywords: Option<&Dict>) -> Option<PyResult<Exposed>> {
    if let Some(outcome) = forward_construction(t, callable, Some(tuple), keywords) {
        return Some(outcome.map(Exposed::new));
    }
    let function = if callable.class().has_flag(flags::DEFINED_IN_C) { callable.class().get(tp::CALL) } else { 0 };
    let call =
        || call_c!(function, Lent::of(callable), Lent::object(tuple), keywords.map(Lent::object) => Option<Exposed>);
    (function != 0).then(|| forward(t, callable, call))
}

/// A class of C's gets the very dict that C calls it with, since it may know its own calls by that.
#[inline]
pub fn forward_construction(
    t: &Thread,
    callable: &Value,
    tuple: Option<&Tuple>,
    keywords: Option<&Dict>,
) -> Option<PyResult> {
    let (tuple, keywords) = (tuple?, keywords?);
    let class = callable.downcast::<Type>().filter(|it| it.has_flag(flags::DEFINED_IN_C) && it.has_type_call())?;
    let construct = |()| construct_from(t, class, Lent::object(tuple), Some(Lent::object(keywords)));
    Some(t.check_stack(" while calling a Python object").and_then(construct))
}

#[inline(always)]
fn forward(t: &Thread, callable: &Value, call: impl FnOnce() -> Option<Exposed>) -> PyResult<Exposed> {
    t.check_stack(" while calling a Python object")?;
    match call() {
        Some(result) if !t.has_exception() => Ok(result),
        outcome => crate::checked_result(t, outcome, || callable.type_name().into()).map(Exposed::new),
    }
}

/// What a slot's result means.
#[inline(always)]
pub fn result(t: &Thread, result: Option<Exposed>) -> PyResult {
    result.map(Exposed::into_value).ok_or_else(|| failure(t))
}

/// What a slot's status means: one that is negative is a failure.
#[inline(always)]
pub fn status(t: &Thread, status: c_int) -> PyResult<bool> {
    if status < 0 { Err(failure(t)) } else { Ok(status != 0) }
}

/// C has reported a failure, for which it should have set an exception.
#[cold]
pub fn failure(t: &Thread) -> Raised {
    if t.has_exception() { Raised } else { error!(t, SystemError, "error return without exception set") }
}
