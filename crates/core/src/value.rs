//! The one-word value.
//!
//! A word is a 63-bit int, a self-tagged float or a counted pointer; `taipan_layout::tag` has the bits. It is never
//! zero, so `Option<Value>` and `PyResult<Value>` are one word too. A `Value` owns its reference and `&Value` borrows.

use crate::object::{Header, NativeClass, Object, Ref};
use crate::singleton::{ELLIPSIS, NONE, NOT_IMPLEMENTED};
use crate::types::C_RUNTIME;
use crate::{Float, Int, Type, number};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::num::NonZeroU64;
use std::ops::Deref;
use std::ptr::NonNull;
use taipan_layout::tag;

#[repr(transparent)]
pub struct Value(NonZeroU64, PhantomData<*const Header>);

impl Value {
    /// # Safety
    /// `word` must come from a value, and the caller gives up one reference to it.
    #[inline(always)]
    pub const unsafe fn from_word(word: u64) -> Self {
        // SAFETY: no value's word is zero.
        Self(unsafe { NonZeroU64::new_unchecked(word) }, PhantomData)
    }

    #[inline(always)]
    pub const fn word(&self) -> u64 {
        self.0.get()
    }

    /// The word, with the reference that this value owned.
    #[inline(always)]
    pub fn into_word(self) -> u64 {
        ManuallyDrop::new(self).word()
    }

    #[inline(always)]
    fn immortal<T>(object: &'static T) -> Self {
        // SAFETY: only immortal statics come here, and those are not counted.
        unsafe { Self::from_word(std::ptr::from_ref(object) as u64) }
    }

    #[inline(always)]
    pub fn none() -> Self {
        Self::immortal(&NONE)
    }

    #[inline(always)]
    pub fn not_implemented() -> Self {
        Self::immortal(&NOT_IMPLEMENTED)
    }

    #[inline(always)]
    pub fn ellipsis() -> Self {
        Self::immortal(&ELLIPSIS)
    }

    #[inline(always)]
    pub fn bool(truth: bool) -> Self {
        Self::immortal(if truth { &number::TRUE } else { &number::FALSE })
    }

    #[inline(always)]
    fn is_static<T>(&self, object: &'static T) -> bool {
        self.word() == std::ptr::from_ref(object) as u64
    }

    #[inline(always)]
    pub fn is_none(&self) -> bool {
        self.is_static(&NONE)
    }

    #[inline(always)]
    pub fn is_not_implemented(&self) -> bool {
        self.is_static(&NOT_IMPLEMENTED)
    }

    /// Whether this is `True` itself; `ops::truth` asks any value.
    #[inline(always)]
    pub fn is_true(&self) -> bool {
        self.is_static(&number::TRUE)
    }

    #[inline(always)]
    pub fn is_false(&self) -> bool {
        self.is_static(&number::FALSE)
    }

    #[inline(always)]
    pub fn as_bool(&self) -> Option<bool> {
        (self.is_true() || self.is_false()).then(|| self.is_true())
    }

    /// `None` for Python's `None`.
    #[inline]
    pub fn unless_none(&self) -> Option<&Self> {
        (!self.is_none()).then_some(self)
    }

    #[inline(always)]
    pub const fn small(number: i32) -> Self {
        // SAFETY: an int's word holds no reference.
        unsafe { Self::from_word((number as u64) << 1 | tag::INT) }
    }

    #[inline(always)]
    pub fn try_small(number: i64) -> Option<Self> {
        // SAFETY: an int's word holds no reference.
        number.checked_add(number).map(|doubled| unsafe { Self::from_word(doubled as u64 | tag::INT) })
    }

    #[inline(always)]
    pub fn is_small(&self) -> bool {
        self.word() & tag::INT != 0
    }

    /// The number, if this is an immediate int. Bools, subclasses and big ints are not.
    #[inline(always)]
    pub fn as_small(&self) -> Option<i64> {
        self.is_small().then(|| self.word() as i64 >> 1)
    }

    /// A NaN never fits, because containers tell NaNs apart by identity.
    #[inline(always)]
    pub fn try_immediate_float(number: f64) -> Option<Self> {
        let word = number.to_bits().wrapping_add(tag::FLOAT_BIAS).rotate_left(tag::FLOAT_ROTATION);
        // SAFETY: a word with the float tag holds no reference.
        (word & tag::MASK == tag::FLOAT && !number.is_nan()).then(|| unsafe { Self::from_word(word) })
    }

    #[inline(always)]
    pub fn as_immediate_float(&self) -> Option<f64> {
        let bits = self.word().rotate_right(tag::FLOAT_ROTATION).wrapping_sub(tag::FLOAT_BIAS);
        (self.word() & tag::MASK == tag::FLOAT).then(|| f64::from_bits(bits))
    }

    /// The object's header, unless this is an immediate.
    #[inline(always)]
    pub fn header(&self) -> Option<&Header> {
        // SAFETY: a word without a tag points to an object that this value keeps alive.
        (self.word() & tag::MASK == 0).then(|| unsafe { &*(self.word() as *const Header) })
    }

    /// The borrow must end before Python code runs, which may assign `__class__`.
    #[inline(always)]
    pub fn class(&self) -> &Type {
        match self.header() {
            Some(header) => header.class(),
            None if self.is_small() => Int::static_type(),
            None => Float::static_type(),
        }
    }

    /// The class's name as messages have it.
    pub fn type_name(&self) -> &str {
        self.class().name()
    }

    /// Whether both are the same word, which is Python's `is` unless they are numbers.
    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        self.word() == other.word()
    }

    /// Python's `is`.
    #[inline(always)]
    pub fn is_identical(&self, other: &Self) -> bool {
        self.is(other) || C_RUNTIME.installed().is_some() && self.is_same_number(other)
    }

    #[inline(never)]
    fn is_same_number(&self, other: &Self) -> bool {
        self.class().is(other.class()) && self.identity() == other.identity()
    }

    /// The word, or that of the immediate which this is a box of. Such boxes exist only for C's sake.
    #[inline]
    pub fn identity(&self) -> u64 {
        let immediate = match self.downcast_exact::<number::BoxedFloat>() {
            Some(float) => Self::try_immediate_float(float.value),
            None => self.downcast_exact::<number::BoxedInt>().and_then(|_| Self::try_small(number::as_i64(self)?)),
        };
        immediate.map_or(self.word(), Self::into_word)
    }

    #[inline]
    pub fn is_instance<C: NativeClass>(&self) -> bool {
        self.class().is_subtype(C::static_type())
    }

    #[inline(always)]
    pub fn is_exactly<C: NativeClass>(&self) -> bool {
        std::ptr::eq(self.class(), C::static_type())
    }

    /// The payload, if this is an instance of `T` or of a subclass. An immediate has none.
    #[inline(always)]
    pub fn downcast<T: Object>(&self) -> Option<&T> {
        // SAFETY: an instance of a class starts with that class's payload.
        T::is_instance(self.header()?.class()).then(|| unsafe { self.downcast_unchecked() })
    }

    #[inline(always)]
    pub fn downcast_exact<T: Object>(&self) -> Option<&T> {
        // SAFETY: an instance of a class starts with that class's payload.
        std::ptr::eq(self.header()?.class(), T::static_type()).then(|| unsafe { self.downcast_unchecked() })
    }

    /// # Safety
    /// This must be an instance of `T`, and not an immediate.
    #[inline(always)]
    pub unsafe fn downcast_unchecked<T: Object>(&self) -> &T {
        debug_assert!(self.header().is_some_and(|header| T::is_instance(header.class())));
        // SAFETY: the caller's promise.
        unsafe { &*(self.word() as *const T) }
    }

    /// An owned `downcast`, which hands the value back if it fails.
    #[inline]
    pub fn into_ref<T: Object>(self) -> Result<Ref<T>, Self> {
        match self.downcast::<T>().map(NonNull::from) {
            Some(pointer) => {
                std::mem::forget(self);
                // SAFETY: the forgotten reference moves to the result.
                Ok(unsafe { Ref::from_raw(pointer) })
            }
            None => Err(self),
        }
    }

    /// A copy that is not counted, for building argument arrays.
    #[inline(always)]
    pub fn borrowed(&self) -> Borrowed<'_> {
        // SAFETY: `self` keeps the object alive for as long as the result lives.
        unsafe { Borrowed::from_word(self.word()) }
    }
}

impl Clone for Value {
    #[inline(always)]
    fn clone(&self) -> Self {
        if let Some(header) = self.header() {
            header.retain();
        }
        Self(self.0, PhantomData)
    }
}

impl Drop for Value {
    #[inline(always)]
    fn drop(&mut self) {
        if self.word() & tag::MASK == 0 {
            // SAFETY: the word is a pointer, and this value's reference ends here.
            unsafe { Header::release(NonNull::new_unchecked(self.word() as *mut Header)) }
        }
    }
}

impl Default for Value {
    #[inline]
    fn default() -> Self {
        Self::none()
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "<{} {:#x}>", self.type_name(), self.word())
    }
}

/// A value that something else keeps alive for `'a`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Borrowed<'a>(NonZeroU64, PhantomData<&'a Value>);

impl<'a> Borrowed<'a> {
    /// # Safety
    /// `word` must be a value that stays alive for `'a`.
    #[inline(always)]
    pub const unsafe fn from_word(word: u64) -> Self {
        // SAFETY: no value's word is zero.
        Self(unsafe { NonZeroU64::new_unchecked(word) }, PhantomData)
    }

    #[inline(always)]
    pub fn as_values<'s>(items: &'s [Borrowed<'a>]) -> &'s [Value] {
        // SAFETY: both are transparent words, and a shared slice drops nothing.
        unsafe { std::slice::from_raw_parts(items.as_ptr().cast(), items.len()) }
    }

    #[inline(always)]
    pub fn to_value(self) -> Value {
        Value::clone(&self)
    }
}

impl Deref for Borrowed<'_> {
    type Target = Value;

    #[inline(always)]
    fn deref(&self) -> &Value {
        &Self::as_values(std::slice::from_ref(self))[0]
    }
}

macro_rules! conversions {
    ($(impl $([$($generics:tt)*])? |$it:tt: $from:ty| $body:expr;)*) => {$(
        impl $(<$($generics)*>)? From<$from> for Value {
            #[inline]
            fn from($it: $from) -> Self {
                $body
            }
        }
    )*};
}

conversions! {
    impl |_: ()| Self::none();
    impl |it: bool| Self::bool(it);
    impl |it: &Value| it.clone();
    impl |it: Borrowed<'_>| it.to_value();
    impl |it: u8| Self::small(it.into());
    impl |it: i8| Self::small(it.into());
    impl |it: u16| Self::small(it.into());
    impl |it: i16| Self::small(it.into());
    impl |it: i32| Self::small(it);
    impl |it: u32| i64::from(it).into();
    impl |it: i64| Self::try_small(it).unwrap_or_else(|| number::box_int(it.into()));
    impl |it: isize| (it as i64).into();
    impl |it: u64| i128::from(it).into();
    impl |it: usize| (it as u64).into();
    impl |it: i128| i64::try_from(it).ok().and_then(Self::try_small).unwrap_or_else(|| number::box_int(it));
    impl |it: f64| Self::try_immediate_float(it).unwrap_or_else(|| number::box_float(it));
    impl |it: &str| crate::Str::new(it).into();
    impl |it: String| it.as_str().into();
    impl [T: Object] |it: &T| it.to_value();
    impl [T: Object] |it: &Ref<T>| it.to_value();
    impl [T: Object] |it: Ref<T>| it.into_value();
    impl [T: Into<Value>] |it: Option<T>| it.map_or_else(Self::none, Into::into);
    impl [A: Into<Value>] |it: (A,)| crate::tuple![it.0].into();
    impl [A: Into<Value>, B: Into<Value>] |it: (A, B)| crate::tuple![it.0, it.1].into();
    impl [A: Into<Value>, B: Into<Value>, C: Into<Value>] |it: (A, B, C)| crate::tuple![it.0, it.1, it.2].into();
}
