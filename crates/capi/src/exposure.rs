//! Objects as C may hold them: pointers, behind which no macro can find an immediate.
//!
//! An object is exposed once the flags in its header are clear, so the second crossing costs one test.

use crate::function::definition_for;
use std::cell::{Cell, OnceCell};
use std::mem::offset_of;
use std::ops::Deref;
use std::ptr::NonNull;
use taipan_core::descriptor::*;
use taipan_core::exception::{BaseException, StopIteration};
use taipan_core::heap::{self, HEAP};
use taipan_core::number::{BoxedFloat, BoxedInt};
use taipan_core::prelude::*;
use taipan_core::types::flags;
use taipan_core::{BoundMethod, CellObject, Code, Function, Slice, list};
use taipan_layout::{self as layout, header};

/// An owned `PyObject *`.
#[derive(Clone)]
#[repr(transparent)]
pub struct Exposed(Value);

/// A borrowed `PyObject *` on its way to C, which something else keeps alive.
#[derive(Clone, Copy, PartialEq)]
#[repr(transparent)]
pub struct Lent(NonNull<Header>);

const UNEXPOSED: u32 = header::BITS_AT_BIRTH | header::NOTHING_TO_FINALIZE;

/// The classes in whose instances no macro finds another object.
const SHOWS_NO_OBJECTS: u64 = flags::STR_SUBCLASS | flags::DICT_SUBCLASS | flags::BYTES_SUBCLASS;

/// C may compare these ints by address, and borrow them for ever.
const SHARED_INTS: std::ops::Range<i64> = -5..257;
const SHARED_COUNT: usize = (SHARED_INTS.end - SHARED_INTS.start) as usize;
static SHARED: Global<[Field<Option<Value>>; SHARED_COUNT]> = Global::new([const { Field::empty() }; _]);

/// The layout of an int in C: a tag, and then digits of 30 bits.
const TAG: usize = 2;
pub(crate) const LEN_SHIFT: u32 = 3;
const DIGIT_BITS: u32 = 30;

/// An exposed number with one reference, which becomes the result.
#[inline(always)]
fn number_of_words<const N: usize>(words: [u64; N]) -> Value {
    let room = HEAP.allocate(size_of_val(&words), false).unwrap_or_else(|| heap::out_of_memory());
    // SAFETY: callers pass the words of an int or a float.
    unsafe {
        room.cast().write(words);
        Value::from_word(room.as_ptr() as u64)
    }
}

#[inline]
fn fresh_int(is_negative: bool, magnitude: u64) -> Value {
    const MASK: u64 = (1 << DIGIT_BITS) - 1;
    let class = std::ptr::from_ref(BoxedInt::static_type()) as u64;
    let len = u64::from((u64::BITS - magnitude.leading_zeros()).div_ceil(DIGIT_BITS));
    let tag = len << LEN_SHIFT | if magnitude == 0 { 1 } else { u64::from(is_negative) << 1 };
    let first_two = magnitude & MASK | (magnitude >> DIGIT_BITS & MASK) << 32;
    match magnitude >> (2 * DIGIT_BITS) {
        0 => number_of_words([1, class, tag, first_two]),
        third => number_of_words([1, class, tag, first_two, third]),
    }
}

#[inline]
fn box_small(number: i64) -> Value {
    match SHARED.get(number.wrapping_sub(SHARED_INTS.start) as usize) {
        Some(shared) => shared.get().unwrap_or_else(|| share(shared, number)),
        None => fresh_int(number < 0, number.unsigned_abs()),
    }
}

#[cold]
fn share(place: &Field<Option<Value>>, number: i64) -> Value {
    let int = fresh_int(number < 0, number.unsigned_abs());
    int.header().inspect(|header| header.make_immortal());
    place.set(Some(int.clone()));
    int
}

/// The exposed box of an immediate.
#[inline]
fn boxed(value: &Value) -> Option<Value> {
    let class = std::ptr::from_ref(BoxedFloat::static_type()) as u64;
    value.as_small().map(box_small).or_else(|| Some(number_of_words([1, class, value.as_immediate_float()?.to_bits()])))
}

/// The immediate that a boxed `int` or `float` stands for, if it fits one.
#[inline(always)]
pub fn as_immediate(value: &Value) -> Option<Value> {
    if value.downcast_exact::<BoxedInt>().is_some() {
        // SAFETY: an int has a tag, and at least one digit or limb.
        let (tag, digit) = unsafe {
            let tag = (value.word() as *const usize).add(TAG);
            (tag.read(), tag.add(1).cast::<u32>().read())
        };
        let is_compact = tag < 2 << LEN_SHIFT;
        return Value::try_small(if is_compact {
            (1 - (tag & 3) as i64) * i64::from(digit)
        } else {
            number::as_i64(value)?
        });
    }
    Value::try_immediate_float(value.downcast_exact::<BoxedFloat>()?.value)
}

/// The words of `object` that the macros in CPython's headers read as pointers, each of which may be null.
pub(crate) fn visible_fields(object: &Value) -> [&[Field<Option<Value>>]; 2] {
    let words = |start: usize, count| {
        // SAFETY: these are the object's own words, and they are only ever replaced by equal values.
        unsafe { std::slice::from_raw_parts(start as *const Field<Option<Value>>, count) }
    };
    let at = |offset: usize, count| words(object.word() as usize + offset, count);
    let main = if let Some(tuple) = object.downcast::<Tuple>() {
        at(layout::tuple::ITEMS, tuple.len())
    } else if let Some(list) = object.downcast::<List>() {
        // SAFETY: exposing runs no Python.
        words(unsafe { list.as_slice() }.as_ptr() as usize, list.len())
    } else if object.class().is_heap() && !object.class().has_flag(flags::EXCEPTION_SUBCLASS) {
        &[]
    } else if object.is_exactly::<CellObject>() {
        at(layout::cell::CONTENTS, 1)
    } else if object.is_exactly::<Slice>() {
        at(offset_of!(Slice, start), 3)
    } else if object.is_exactly::<BoundMethod>() {
        at(layout::method::FUNCTION, 2)
    } else if let Some(function) = object.downcast_exact::<Function>() {
        function.thaw();
        at(layout::function::DEFAULTS, 3)
    } else if let Some(code) = object.downcast_exact::<Code>() {
        code.thaw();
        &[]
    } else if object.downcast::<BaseException>().is_some() {
        let has_value = object.downcast::<StopIteration>().is_some();
        return [at(offset_of!(BaseException, args), 1), at(offset_of!(StopIteration, value), has_value.into())];
    } else if let Some(function) = object.downcast_exact::<BuiltinFunction>() {
        define(&function.c_definition, || definition_for(function.function));
        // C only hands the receiver back, so it need not be more than a pointer.
        at(offset_of!(BuiltinFunction, receiver), function.receiver.iter().filter(|it| it.header().is_none()).count())
    } else {
        define_descriptor(object);
        &[]
    };
    [main, &[]]
}

fn define(definition: &Cell<*const ()>, make_up: impl FnOnce() -> *const ()) {
    if definition.get().is_null() {
        definition.set(make_up());
    }
}

/// C expects each descriptor to point to the struct that it was made from.
fn define_descriptor(object: &Value) {
    // Large enough for any of those structs, and writable, as they are.
    let blank = || Box::into_raw(Box::new([0usize; 7])).cast_const().cast();
    static BLANK: Global<OnceCell<*const ()>> = Global::new(OnceCell::new());
    if let Some(method) = object.downcast_exact::<MethodDescriptor>() {
        define(&method.common.c_definition, || definition_for(method.function));
    } else if let Some(method) = object.downcast_exact::<ClassMethodDescriptor>() {
        define(&method.common.c_definition, || definition_for(method.function));
    } else if let Some(common) = (object.downcast_exact().map(|it: &WrapperDescriptor| &it.common))
        .or_else(|| object.downcast_exact().map(|it: &MemberDescriptor| &it.common))
        .or_else(|| object.downcast_exact().map(|it: &GetSetDescriptor| &it.common))
    {
        define(&common.c_definition, || *BLANK.get_or_init(blank));
    }
}

#[inline(always)]
fn is_exposed(header: &Header) -> bool {
    header.bits().get() & UNEXPOSED == 0
}

/// Exposes one object, and gives `later` the unexposed ones that C can reach from it.
#[inline]
fn expose_alone(object: &Header, later: &mut Vec<NonNull<Header>>) {
    // Extensions built for older versions count in the whole first word, so every flag goes.
    object.bits().set(object.bits().get() & !UNEXPOSED);
    let value = object.as_value();
    if object.class().has_flag(SHOWS_NO_OBJECTS) {
        return;
    }
    if let Some(int) = value.downcast::<BoxedInt>() {
        // SAFETY: no arithmetic is under way while a value crosses.
        return unsafe { int.expose() };
    }
    for field in visible_fields(&value).into_iter().flatten() {
        // SAFETY: the borrow ends before the field is written.
        let Some(item) = (unsafe { field.peek() }) else { continue };
        match item.header() {
            None => field.set(boxed(item)),
            Some(item) if is_exposed(item) => {}
            Some(item) if item.class().has_flag(SHOWS_NO_OBJECTS) => item.bits().set(item.bits().get() & !UNEXPOSED),
            Some(item) => later.push(item.into()),
        }
    }
}

#[inline(never)]
fn expose_reachable(object: &Header) {
    let mut later = Vec::new();
    expose_alone(object, &mut later);
    while let Some(next) = later.pop() {
        // SAFETY: `object` keeps it alive, as exposing frees nothing.
        let next = unsafe { next.as_ref() };
        if !is_exposed(next) {
            expose_alone(next, &mut later);
        }
    }
}

#[inline(always)]
pub(crate) fn expose(object: &Header) {
    if is_exposed(object) {
    } else if object.class().has_flag(SHOWS_NO_OBJECTS) {
        object.bits().set(object.bits().get() & !UNEXPOSED);
    } else {
        expose_reachable(object);
    }
}

/// C reads the pending exception out of the thread's state.
#[cold]
pub fn expose_pending_exception() {
    Thread::current().pending_exception().as_ref().and_then(Value::header).inspect(|exception| expose(exception));
}

impl Exposed {
    #[inline]
    pub fn new(value: Value) -> Self {
        match value.header() {
            Some(object) => {
                expose(object);
                Self(value)
            }
            None => Self(boxed(&value).unwrap_or(value)),
        }
    }

    #[inline]
    pub fn of(value: &Value) -> Self {
        Self::new(value.clone())
    }

    #[inline]
    pub fn signed(number: i64) -> Self {
        Self(box_small(number))
    }

    #[inline]
    pub fn unsigned(number: u64) -> Self {
        i64::try_from(number).map_or_else(|_| Self(fresh_int(false, number)), Self::signed)
    }

    /// For a value that was read out of an object. C often releases that at once and goes on using it, since the object
    /// holds it too. So the box of an immediate lasts as one from [`Lent::of`] does.
    #[inline]
    pub fn part(value: Value) -> Self {
        let is_immediate = value.header().is_none();
        let exposed = Self::new(value);
        if is_immediate {
            shelter(exposed.0.clone());
        }
        exposed
    }

    /// Good for as long as something holds the object.
    #[inline]
    pub fn lend(&self) -> Lent {
        // SAFETY: an exposed value is an object.
        Lent(unsafe { NonNull::new_unchecked(self.0.word() as *mut Header) })
    }

    /// Takes a value back from C. A number that fits becomes an immediate again.
    #[inline]
    pub fn into_value(self) -> Value {
        as_immediate(&self.0).unwrap_or(self.0)
    }

    /// The object as C holds it, for storing where C may borrow it.
    #[inline]
    pub fn into_boxed(self) -> Value {
        self.0
    }
}

impl Deref for Exposed {
    type Target = Value;

    #[inline]
    fn deref(&self) -> &Value {
        &self.0
    }
}

/// The boxes that were lent last for numbers with no place to keep them.
static HOMELESS: Global<[Field<Option<Value>>; 1024]> = Global::new([const { Field::empty() }; _]);
static NEXT_HOMELESS: Global<Cell<usize>> = Global::new(Cell::new(0));

#[inline]
fn shelter(boxed: Value) {
    let at = NEXT_HOMELESS.replace((NEXT_HOMELESS.get() + 1) % HOMELESS.len());
    HOMELESS[at].set(Some(boxed));
}

impl Lent {
    /// Lends a value that something else holds. If it is an immediate, `store` must put its box where it was.
    #[inline]
    pub fn storing(value: &Value, store: impl FnOnce(Value)) -> Self {
        if let Some(object) = value.header() {
            return Self::header(object);
        }
        let exposed = Exposed::of(value);
        let lent = exposed.lend();
        if !exposed.header().is_some_and(Header::is_immortal) {
            store(exposed.0);
        }
        lent
    }

    /// Lends a value that something else holds, and that is seldom a number: a box lasts for a thousand more such loans.
    #[inline]
    pub fn of(value: &Value) -> Self {
        Self::storing(value, shelter)
    }

    /// Lends an object that something else holds.
    #[inline]
    pub fn object(object: &impl Object) -> Self {
        Self::header(object.header())
    }

    #[inline(always)]
    pub fn header(object: &Header) -> Self {
        expose(object);
        Self(object.into())
    }

    #[inline]
    pub fn to_value(self) -> Value {
        // SAFETY: something keeps the object alive.
        unsafe { self.0.as_ref() }.as_value().to_value()
    }

    #[inline]
    pub fn as_ptr(self) -> NonNull<Header> {
        self.0
    }
}

#[hook(list::EXPOSE)]
fn expose_item(item: Value) -> Value {
    Exposed::new(item).0
}

/// What a C function's result means, given whether it left an exception.
#[inline]
pub fn checked_result(t: &Thread, result: Option<Exposed>, function: impl FnOnce() -> String) -> PyResult {
    match (result, t.has_exception()) {
        (Some(result), false) => {
            result.downcast().inspect(|class| crate::class::notice_overwritten_slots(class));
            Ok(result.into_value())
        }
        (None, true) => Err(Raised),
        (result, _) => Err(inconsistent_result(t, result.is_some(), &t.preserving_exception(function))),
    }
}

#[cold]
fn inconsistent_result(t: &Thread, has_result: bool, function: &str) -> Raised {
    if !has_result {
        return error!(t, SystemError, "{function} returned NULL without setting an exception");
    }
    let message = format_args!("{function} returned a result with an exception set");
    exception::raise_from_pending(t, exception::SystemError::static_type(), message)
}
