//! The types that `#[export]` functions take and return.
//!
//! ```ignore
//! #[export]
//! fn PyObject_GetAttrString(t: &Thread, object: &Value, name: &str) -> PyResult { ... }
//! ```
//!
//! | Parameter | In C |
//! |---|---|
//! | `&Thread` | Nothing. A function that may be called without the GIL takes none |
//! | `&Value` | A borrowed object, as an immediate if it is a number that fits one |
//! | `Borrowed` | A borrowed object as C holds it: for what is stored, since C may rely on the store to keep it alive |
//! | `&List`, `&Type`, ... | A borrowed instance; anything else is a `SystemError` |
//! | `Value` | A stolen reference |
//! | `&CStr`, `&str` | A C string, which for `&str` must be UTF-8 |
//! | `Option` of those | May be null; otherwise null is a `SystemError` |
//! | [`Out`], `&mut T`, `&'static T`, numbers, pointers, structs | Themselves |
//!
//! | Result | In C | On failure |
//! |---|---|---|
//! | `Value`, `Ref<T>`, [`Exposed`] | A new reference | Null |
//! | [`Lent`] | A borrowed reference | Null |
//! | `Option` of those | Null without an exception for `None` | Null |
//! | `()`, `bool` | An `int`, which also serves for `void` | -1 |
//! | Numbers | Themselves | -1 |
//! | Pointers | Themselves | Null |
//!
//! A result may be in a `PyResult`.

use crate::exposure::{Exposed, Lent, as_immediate, expose_pending_exception};
use hashbrown::HashSet;
use std::cell::RefCell;
use std::ffi::{CStr, c_char, c_int};
use std::mem::MaybeUninit;
use taipan_core::prelude::*;

/// A parameter that C passes as a pointer. `Kind` only keeps the implementations apart, and is always inferred.
pub trait Argument<'a, Kind = ()>: Sized {
    /// # Safety
    /// `word` must not be null, and must be what the module's table says.
    unsafe fn from_pointer(word: &'a mut u64) -> PyResult<Self>;

    /// # Safety
    /// `word` must be null, or what the module's table says.
    #[inline(always)]
    unsafe fn from_c(word: &'a mut u64) -> PyResult<Self> {
        // SAFETY: the caller's promise.
        if *word == 0 { Err(null_argument()) } else { unsafe { Self::from_pointer(word) } }
    }
}

/// A null often comes from a call that failed, whose exception then stands.
#[cold]
pub fn null_argument() -> Raised {
    let t = Thread::current();
    if t.has_exception() { Raised } else { error!(t, SystemError, "null argument to internal routine") }
}

/// `PyErr_BadInternalCall`.
#[cold]
pub fn bad_internal_call() -> Raised {
    error!(Thread::current(), SystemError, "bad argument to internal function")
}

impl<'a, Kind, T: Argument<'a, Kind>> Argument<'a, Kind> for Option<T> {
    #[inline(always)]
    unsafe fn from_pointer(word: &'a mut u64) -> PyResult<Self> {
        // SAFETY: the caller's promise.
        unsafe { T::from_pointer(word) }.map(Some)
    }

    #[inline(always)]
    unsafe fn from_c(word: &'a mut u64) -> PyResult<Self> {
        // SAFETY: the caller's promise.
        if *word == 0 { Ok(None) } else { unsafe { Self::from_pointer(word) } }
    }
}

impl<'a> Argument<'a> for Borrowed<'a> {
    #[inline(always)]
    unsafe fn from_pointer(word: &'a mut u64) -> PyResult<Self> {
        // SAFETY: C keeps its argument alive during the call.
        Ok(unsafe { Borrowed::from_word(*word) })
    }
}

impl<'a> Argument<'a> for &'a Value {
    #[inline(always)]
    unsafe fn from_pointer(word: &'a mut u64) -> PyResult<Self> {
        // SAFETY: C keeps its argument alive during the call, and a value is its word.
        unsafe {
            *word = as_immediate(&Borrowed::from_word(*word)).map_or(*word, Value::into_word);
            Ok(&*std::ptr::from_ref(word).cast())
        }
    }
}

impl<'a, T: Object> Argument<'a, Header> for &'a T {
    #[inline(always)]
    unsafe fn from_pointer(word: &'a mut u64) -> PyResult<Self> {
        // SAFETY: C keeps its argument alive during the call, and a value is its word.
        unsafe { &*std::ptr::from_ref(word).cast::<Value>() }.downcast().ok_or_else(bad_internal_call)
    }
}

impl Argument<'_> for Value {
    #[inline(always)]
    unsafe fn from_pointer(word: &mut u64) -> PyResult<Self> {
        // SAFETY: C gives up this reference.
        Ok(unsafe { Value::from_word(*word) })
    }
}

impl<'a> Argument<'a> for &'a CStr {
    #[inline(always)]
    unsafe fn from_pointer(word: &'a mut u64) -> PyResult<Self> {
        // SAFETY: the caller's promise.
        Ok(unsafe { CStr::from_ptr(*word as *const c_char) })
    }
}

impl<'a> Argument<'a> for &'a str {
    #[inline]
    unsafe fn from_pointer(word: &'a mut u64) -> PyResult<Self> {
        // SAFETY: the caller's promise.
        utf8(unsafe { <&CStr as Argument>::from_pointer(word) }?.to_bytes())
    }
}

/// Fails with the `UnicodeDecodeError` that decoding the bytes raises.
#[inline]
pub fn utf8(bytes: &[u8]) -> PyResult<&str> {
    std::str::from_utf8(bytes).map_err(|_| {
        let t = Thread::current();
        let decoded = call_method!(t, &Value::from(Bytes::new(bytes)), "decode");
        decoded.err().unwrap_or_else(bad_internal_call)
    })
}

/// A pointer, which may be null, to where C wants a result.
#[repr(transparent)]
pub struct Out<'a, T>(Option<&'a mut MaybeUninit<T>>);

impl<T> Out<'_, T> {
    pub fn is_wanted(&self) -> bool {
        self.0.is_some()
    }

    /// What was there is not released.
    #[inline]
    pub fn put(&mut self, result: T) {
        if let Some(place) = &mut self.0 {
            place.write(result);
        }
    }
}

impl Out<'_, Option<Exposed>> {
    /// Stores a new reference, or null.
    #[inline]
    pub fn give(&mut self, result: Option<Value>) {
        self.put(result.map(Exposed::new));
    }
}

/// What an exported function returns.
pub trait Outcome {
    type C;
    const FAILURE: Self::C;

    fn into_c(self) -> Self::C;
}

impl<T: Outcome> Outcome for PyResult<T> {
    type C = T::C;
    const FAILURE: T::C = T::FAILURE;

    #[inline(always)]
    fn into_c(self) -> T::C {
        match self {
            Ok(result) => result.into_c(),
            Err(Raised) => {
                expose_pending_exception();
                T::FAILURE
            }
        }
    }
}

macro_rules! outcomes {
    ($($([$($generics:tt)*])? |$it:tt: $ty:ty| -> $c:ty { $converted:expr } else $failure:expr;)*) => {$(
        impl $(<$($generics)*>)? Outcome for $ty {
            type C = $c;
            const FAILURE: $c = $failure;

            #[inline(always)]
            #[allow(clippy::let_unit_value)]
            fn into_c(self) -> $c {
                let $it = self;
                $converted
            }
        }
    )*};
    (numbers $($ty:ty)*) => {
        outcomes! { $(|it: $ty| -> $ty { it } else -1i8 as $ty;)* }
    };
}

outcomes!(numbers i32 i64 isize u32 u64 usize f64);

outcomes! {
    |_: ()| -> c_int { 0 } else -1;
    |it: bool| -> c_int { it.into() } else -1;
    [T] |it: *const T| -> *const T { it } else std::ptr::null();
    [T] |it: *mut T| -> *mut T { it } else std::ptr::null_mut();
    |it: Value| -> Option<Exposed> { Some(Exposed::new(it)) } else None;
    |it: Option<Value>| -> Option<Exposed> { it.map(Exposed::new) } else None;
    [T: Object] |it: Ref<T>| -> Option<Exposed> { Some(Exposed::new(it.into())) } else None;
    [T: Object] |it: Option<Ref<T>>| -> Option<Exposed> { it.map(|it| Exposed::new(it.into())) } else None;
    |it: Exposed| -> Option<Exposed> { Some(it) } else None;
    |it: Option<Exposed>| -> Option<Exposed> { it } else None;
    |it: Lent| -> Option<Lent> { Some(it) } else None;
    |it: Option<Lent>| -> Option<Lent> { it } else None;
}

/// The entries of a C array, which may be null, up to the one whose first word, its name, is null.
///
/// # Safety
/// `first` must be null or point to a lasting array that has such an entry.
pub(crate) unsafe fn entries<T: 'static>(first: *const T) -> impl Iterator<Item = &'static T> {
    // SAFETY: the caller's promise; nothing is read after the end.
    (0..).map_while(move |at| unsafe {
        (!first.is_null() && first.add(at).cast::<usize>().read() != 0).then(|| &*first.add(at))
    })
}

/// A copy that is never freed, and is shared with all equal ones.
pub(crate) fn lasting_text(text: &CStr) -> &'static CStr {
    static TEXTS: Global<RefCell<Option<HashSet<&CStr>>>> = Global::new(RefCell::new(None));
    TEXTS.borrow_mut().get_or_insert_default().get_or_insert_with(text, |text| Box::leak(text.into()))
}
