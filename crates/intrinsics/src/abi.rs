//! What the code generated from a manifest is written in, and how values cross from compiled code to an `impl`.

use std::ptr::NonNull;

use taipan_core::{Object, Static, Type};

pub use taipan_core::{Borrowed, NativeClass, PyResult, Ref, Thread, Value};
pub use taipan_ir::{Callee, Effects, Flags, Regions, Returns};

/// One record of a manifest.
pub struct Intrinsic {
    pub callee: Callee,
    /// A C function of the thread and the parameters.
    pub address: *const (),
    /// The class or module, and the attribute, of the Python callable that this is a typed form of.
    pub binding: Option<(&'static str, &'static str)>,
    pub is_static: bool,
    /// The receiver comes first, if there is one.
    pub params: &'static [Kind],
    pub result: Kind,
}

// SAFETY: the pointers are to code and to static classes, and are only read.
unsafe impl Sync for Intrinsic {}

/// A type in a signature.
#[derive(Clone, Copy)]
pub enum Kind {
    Void,
    Bool,
    Int,
    Float,
    /// A float, or an int converted to one.
    Real,
    Object,
    /// An object, or none at all.
    Optional,
    /// All the remaining arguments.
    Rest,
    Class(Static<Type>),
}

/// Borrowed values. The C convention passes this as it would a pointer and then a length, given two free registers.
#[repr(C)]
pub struct Array {
    start: *const Value,
    len: usize,
}

impl Array {
    #[inline(always)]
    pub fn as_slice(&self) -> &[Value] {
        // SAFETY: only compiled code makes one of these, from values that outlive the call.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

/// Owned values, which the callee must take by iterating to the end.
#[repr(transparent)]
pub struct Moved(Array);

/// An array that stands for registers has gaps, which give `None` as its end does.
impl Iterator for Moved {
    type Item = Value;

    #[inline(always)]
    fn next(&mut self) -> Option<Value> {
        self.0.len = self.0.len.checked_sub(1)?;
        // SAFETY: compiled code handed over a reference for each item, and this one is not read again.
        let item = unsafe { self.0.start.cast::<Option<Value>>().read() };
        self.0.start = self.0.start.wrapping_add(1);
        item
    }

    #[inline(always)]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.0.len, Some(self.0.len))
    }
}

impl ExactSizeIterator for Moved {}

/// Where a value lies, if it is there at all.
pub type Place = Option<NonNull<Value>>;

/// The result of a record with `borrowed_result`.
pub struct Unowned(u64);

impl From<&Value> for Unowned {
    #[inline(always)]
    fn from(value: &Value) -> Self {
        Self(value.word())
    }
}

/// A result, as it comes back in a register.
pub trait Word {
    fn word(self) -> i64;
}

macro_rules! words {
    ($(|$it:tt: $type:ty| $word:expr;)*) => {$(
        impl Word for $type {
            #[inline(always)]
            fn word(self) -> i64 {
                let $it = self;
                $word
            }
        }
    )*};
}

words! {
    |it: bool| it.into();
    |it: i64| it;
    |it: Value| it.into_word() as i64;
    |it: Option<Value>| it.map_or(0, Word::word);
    |it: Place| it.map_or(0, |place| place.as_ptr() as i64);
    |it: Unowned| it.0 as i64;
}

impl Word for () {
    #[inline(always)]
    fn word(self) -> i64 {
        0
    }
}

impl<T: Object> Word for Ref<T> {
    #[inline(always)]
    fn word(self) -> i64 {
        Word::word(self.into_value())
    }
}
