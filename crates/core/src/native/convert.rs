//! Conversions between values and the types in a native function's Rust signature.

use super::Parameter;
use crate::{Object, PyResult, Ref, Str, Thread, Value, number, ops, raise};

pub trait FromArg<'a>: Sized {
    fn from_arg(t: &Thread, value: &'a Value, parameter: Parameter) -> PyResult<Self>;
}

macro_rules! from_arg {
    ($(impl $([$($generics:tt)*])? for $ty:ty: |$t:tt, $value:ident, $parameter:tt| $body:expr;)*) => {$(
        impl<'a, $($($generics)*)?> FromArg<'a> for $ty {
            #[inline]
            fn from_arg($t: &Thread, $value: &'a Value, $parameter: Parameter) -> PyResult<Self> {
                $body
            }
        }
    )*};
}

from_arg! {
    impl for &'a Value: |_, value, _| Ok(value);
    impl for Value: |_, value, _| Ok(value.clone());
    impl [T: Object] for &'a T: |t, value, at| value.downcast().ok_or_else(|| at.wrong_type(t, T::static_type().name(), value));
    impl [T: Object] for Ref<T>: |t, value, at| <&T>::from_arg(t, value, at).map(T::to_ref);
    impl for bool: |t, value, _| ops::truth(t, value);
    impl for f64: |t, value, _| number::to_f64(t, value);
    impl for i32: |t, value, _| number::to_i32(t, value);
    impl for i64: |t, value, _| number::to_i64(t, value);
    impl for isize: |t, value, _| number::to_isize(t, value);
    impl for &'a str: |t, value, at| {
        let text = <&Str>::from_arg(t, value, at)?.to_str(t)?;
        if text.contains('\0') {
            raise!(t, ValueError, "embedded null character");
        }
        Ok(text)
    };
}

/// The type that a method or slot gives its `self`.
pub trait Receiver<'a> {
    /// # Safety
    /// `value` must be an instance of the class that `Self` is the payload of.
    unsafe fn receive(value: &'a Value) -> Self;
}

impl<'a> Receiver<'a> for &'a Value {
    #[inline(always)]
    unsafe fn receive(value: &'a Value) -> Self {
        value
    }
}

impl<'a, T: Object> Receiver<'a> for &'a T {
    #[inline(always)]
    unsafe fn receive(value: &'a Value) -> Self {
        // SAFETY: the caller's promise.
        unsafe { value.downcast_unchecked() }
    }
}

/// What a function may return where the runtime expects a `PyResult<R>`.
pub trait Return<R> {
    fn into_result(self) -> PyResult<R>;
}

impl<T: Into<Value>> Return<Value> for T {
    #[inline(always)]
    fn into_result(self) -> PyResult<Value> {
        Ok(self.into())
    }
}

impl<T: Into<Value>> Return<Value> for PyResult<T> {
    #[inline(always)]
    fn into_result(self) -> PyResult<Value> {
        self.map(Into::into)
    }
}

macro_rules! returned_as_is {
    ($($ty:ty),*) => {$(
        impl Return<$ty> for $ty {
            #[inline(always)]
            fn into_result(self) -> PyResult<$ty> {
                Ok(self)
            }
        }

        impl Return<$ty> for PyResult<$ty> {
            #[inline(always)]
            fn into_result(self) -> Self {
                self
            }
        }
    )*};
}

returned_as_is!((), bool, i64, usize, Option<Value>, crate::Buffer, crate::types::Resumed);
