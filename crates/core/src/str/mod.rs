//! Strings, laid out as CPython's.

use crate::prelude::*;
use std::cell::Cell;

/// An immutable sequence of code points.
#[class("str", subclassable, marked_by = STR_SUBCLASS, flag = MATCH_SELF)]
pub struct Str {
    header: Header,
}

/// The immortal interned `&'static Str` for a literal.
#[macro_export]
macro_rules! intern {
    ($text:expr) => {{
        static CACHE: $crate::str::Literal = $crate::str::Literal::new($text);
        CACHE.get()
    }};
}

#[doc(hidden)]
pub struct Literal(Global<Cell<Option<&'static Str>>>, &'static str);

impl Literal {
    pub const fn new(text: &'static str) -> Self {
        Self(Global::new(Cell::new(None)), text)
    }

    #[inline]
    pub fn get(&self) -> &'static Str {
        self.0.get().unwrap_or_else(|| self.intern())
    }

    #[cold]
    fn intern(&self) -> &'static Str { todo!() }
}

impl Str {
    pub fn new(_text: &str) -> Ref<Self> { todo!() }
    /// Narrows the text to the least width that holds it.
    pub fn from_text(_text: Text) -> Ref<Self> { todo!() }
    pub fn from_code_point(_code: u32) -> Ref<Self> { todo!() }
    pub fn empty() -> &'static Self { todo!() }
    pub fn interned(_text: &str) -> Ref<Self> { todo!() }
    /// The one exact, interned string that equals this.
    pub fn intern(&self) -> Ref<Self> { todo!() }
    pub fn is_interned(&self) -> bool { todo!() }
    pub fn len(&self) -> usize { todo!() }
    pub fn is_empty(&self) -> bool { self.len() == 0 }
    pub fn as_text(&self) -> Text<'_> { todo!() }
    pub fn as_ascii(&self) -> Option<&str> { todo!() }
    /// UTF-8, which is cached. A lone surrogate is a `UnicodeEncodeError`.
    pub fn to_str(&self, _t: &Thread) -> PyResult<&str> { todo!() }
    pub fn equals(&self, _other: &str) -> bool { todo!() }
    /// Cached.
    pub fn hash(&self) -> i64 { todo!() }
    pub fn concat(_t: &Thread, _parts: &[&Str]) -> PyResult<Ref<Self>> { todo!() }
    /// `this + tail`, in place when nothing else refers to `this`, so that repeated appending is linear.
    pub fn append(_t: &Thread, _this: Ref<Self>, _tail: &Str) -> PyResult<Ref<Self>> { todo!() }
    pub fn encode(&self, _t: &Thread, _encoding: &str, _errors: &str) -> PyResult<Ref<Bytes>> { todo!() }
    pub fn decode(_t: &Thread, _bytes: &[u8], _encoding: &str, _errors: &str) -> PyResult<Ref<Self>> { todo!() }
    /// `os.fsdecode`.
    pub fn from_os_bytes(_bytes: &[u8]) -> Ref<Self> { todo!() }
    /// `os.fsencode`.
    pub fn to_os_bytes(&self, _t: &Thread) -> PyResult<Vec<u8>> { todo!() }
}

impl PartialEq for Str {
    fn eq(&self, _other: &Self) -> bool { todo!() }
}

impl std::fmt::Display for Str {
    fn fmt(&self, _out: &mut std::fmt::Formatter) -> std::fmt::Result { todo!() }
}

impl From<TextBuf> for Value {
    fn from(text: TextBuf) -> Self {
        Str::from_text(text.as_text()).into()
    }
}
