//! `pyexpat` and `_elementtree`, on the system's Expat, with short cuts for plain trees. All the `unsafe` is in `expat`.
#![deny(unsafe_code)]

mod etree;
#[allow(unsafe_code)]
mod expat;
mod pyexpat;

use std::cell::RefCell;
use taipan_core::prelude::*;

fn load_expat(t: &Thread) -> PyResult<()> {
    expat::load().map(drop).map_err(|missing| error!(t, ImportError, "{missing}"))
}

/// Expat hands over all text as UTF-8.
#[inline]
fn decode(t: &Thread, utf8: &[u8]) -> PyResult<Ref<Str>> {
    Str::from_ascii_bytes(utf8).map_or_else(|| Str::decode(t, utf8, "utf-8", "strict"), Ok)
}

/// The strings for the names that a parser has met, which saves decoding and hashing them again.
#[derive(Default)]
struct Names(RefCell<foldhash::HashMap<Box<[u8]>, Ref<Str>>>);

impl Names {
    #[inline]
    fn get(&self, utf8: &[u8], make: impl FnOnce() -> PyResult<Ref<Str>>) -> PyResult<Ref<Str>> {
        if let Some(name) = self.0.borrow().get(utf8) {
            return Ok(name.clone());
        }
        let name = make()?.intern();
        self.0.borrow_mut().insert(utf8.into(), name.clone());
        Ok(name)
    }
}

/// Exact strings are never part of a cycle.
impl Trace for Names {
    const HOLDS_REFERENCES: bool = false;
}

/// An argument that is `None` or a string for C.
fn optional_c_string(t: &Thread, what: &str, given: Option<&Value>) -> PyResult<Option<std::ffi::CString>> {
    let Some(given) = given.and_then(Value::unless_none) else { return Ok(None) };
    let Some(text) = given.downcast::<Str>() else {
        raise!(t, TypeError, "{what} must be str or None, not {}", given.type_name());
    };
    std::ffi::CString::new(text.to_str(t)?).map(Some).map_err(|_| error!(t, ValueError, "embedded null character"))
}

/// Raises an instance of `class` that says where `parser` stands, with the given attributes.
#[cold]
fn raise_at(t: &Thread, class: &Type, parser: &expat::Parser, reason: &str, attributes: &[(&str, Value)]) -> Raised {
    let message = format!("{reason}: line {}, column {}", parser.line(), parser.column());
    let error = exception::instantiate(t, class, &[message.into()]).and_then(|error| {
        attributes.iter().try_for_each(|(name, value)| ops::set_attribute(t, &error, &Str::interned(name), value))?;
        Ok(error)
    });
    error.map_or_else(|raised| raised, |error| exception::raise_instance(t, error))
}
