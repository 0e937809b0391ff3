//! The arguments of a call, laid out as for CPython's vectorcall.

use super::Signature;
use crate::{Borrowed, Dict, Object, PyResult, Ref, Str, Thread, Tuple, Value, raise};
use std::marker::PhantomData;
use std::ptr::NonNull;

/// Positional arguments followed by keyword values, whose names are distinct strings.
///
/// It is two words so that it travels in registers. Three would be stored and copied at every layer of a call, and
/// reading back in one load what was stored in two stalls the processor.
#[derive(Clone, Copy)]
pub struct Args<'a> {
    /// The first value. With keywords, the high bits of the number of values lie above the address.
    start: NonNull<Value>,
    /// The number of values. With keywords: `NAMED`, then the address of the names, then the low bits of that number.
    rest: usize,
    borrows: PhantomData<(&'a [Value], &'a Tuple)>,
}

const NAMED: usize = 1 << 63;
/// Linux hands out no wider address unless it is asked to.
const ADDRESS_BITS: u32 = 48;
/// An object's address has three zeros to spare.
const NAMES_SHIFT: u32 = 63 - ADDRESS_BITS;
const LOW_COUNT_BITS: u32 = NAMES_SHIFT + 3;
const LOW_COUNT: usize = (1 << LOW_COUNT_BITS) - 1;

impl Default for Args<'_> {
    #[inline(always)]
    fn default() -> Self {
        Self::new(&[])
    }
}

impl<'a> Args<'a> {
    #[inline(always)]
    pub const fn new(values: &'a [Value]) -> Self {
        Self { start: NonNull::from_ref(values).cast(), rest: values.len(), borrows: PhantomData }
    }

    #[inline(always)]
    pub fn with_names(values: &'a [Value], names: Option<&'a Tuple>) -> Self {
        let plain = Self::new(values);
        let Some(names) = names.filter(|names| !names.is_empty()) else { return plain };
        let (names, high_count) = (std::ptr::from_ref(names).expose_provenance(), values.len() >> LOW_COUNT_BITS);
        assert!(
            (names | plain.start.addr().get()) >> ADDRESS_BITS == 0 && high_count >> (usize::BITS - ADDRESS_BITS) == 0
        );
        let start = plain.start.map_addr(|address| address | high_count << ADDRESS_BITS);
        Self { start, rest: NAMED | names << NAMES_SHIFT | values.len() & LOW_COUNT, ..plain }
    }

    /// The positional arguments and then the keyword values.
    #[inline(always)]
    pub fn values(self) -> &'a [Value] {
        let (mut start, mut count) = (self.start.as_ptr(), self.rest);
        if self.has_keywords() {
            count = start.addr() >> ADDRESS_BITS << LOW_COUNT_BITS | count & LOW_COUNT;
            start = start.map_addr(|address| address & ((1 << ADDRESS_BITS) - 1));
        }
        // SAFETY: that is the slice that this was made from.
        unsafe { std::slice::from_raw_parts(start, count) }
    }

    /// Never an empty tuple.
    #[inline(always)]
    pub fn names(self) -> Option<&'a Tuple> {
        let address = (self.rest & !NAMED & !LOW_COUNT) >> NAMES_SHIFT;
        // SAFETY: that is the tuple that this was made from.
        self.has_keywords().then(|| unsafe { &*std::ptr::with_exposed_provenance(address) })
    }

    #[inline(always)]
    pub fn has_keywords(self) -> bool {
        self.rest & NAMED != 0
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.rest == 0
    }

    #[inline(always)]
    pub fn positional(self) -> &'a [Value] {
        let values = self.values();
        self.names().map_or(values, |names| &values[..values.len() - names.len()])
    }

    #[inline]
    pub fn keywords(self) -> Keywords<'a> {
        let (names, values) = (self.names().map_or(&[][..], |names| names.as_slice()), self.values());
        Keywords { names, values: &values[values.len() - names.len()..], taken_by: None }
    }

    /// The first positional argument, and the rest.
    #[inline(always)]
    pub fn split_first(self) -> Option<(&'a Value, Self)> {
        Some((self.positional().first()?, Self::with_names(&self.values()[1..], self.names())))
    }

    /// Calls `then` with `first` in front of these arguments.
    #[inline]
    pub fn with_first<R>(self, first: &Value, then: impl FnOnce(Args) -> R) -> R {
        let (mut near, far) = ([first.borrowed(); 8], &mut Vec::new());
        let all = near.get_mut(..=self.values().len()).unwrap_or_else(|| {
            far.resize(self.values().len() + 1, first.borrowed());
            far
        });
        all[1..].iter_mut().zip(self.values()).for_each(|(to, from)| *to = from.borrowed());
        then(Args::with_names(Borrowed::as_values(all), self.names()))
    }

    /// The positional arguments of a function called `name` that takes no others.
    #[inline]
    pub fn without_keywords(self, t: &Thread, name: &str) -> PyResult<&'a [Value]> {
        if self.has_keywords() {
            raise!(t, TypeError, "{name}() takes no keyword arguments");
        }
        Ok(self.values())
    }

    /// As `without_keywords`, for a function that takes from `least` to `most` arguments.
    #[inline]
    pub fn between(self, t: &Thread, name: &str, least: usize, most: usize) -> PyResult<&'a [Value]> {
        let given = self.without_keywords(t, name)?.len();
        if given < least || given > most {
            return Err(super::bind::wrong_count(t, name, given, least, most));
        }
        Ok(self.values())
    }
}

/// Keyword arguments, as an iterator of names and values.
#[derive(Clone, Copy, Default)]
pub struct Keywords<'a> {
    names: &'a [Value],
    values: &'a [Value],
    /// Skips the names that this signature binds.
    pub(super) taken_by: Option<&'static Signature>,
}

impl<'a> Keywords<'a> {
    pub fn is_empty(mut self) -> bool {
        self.next().is_none()
    }

    pub fn get(mut self, name: &str) -> Option<&'a Value> {
        self.find(|(given, _)| given.equals(name)).map(|(_, value)| value)
    }

    pub fn to_dict(self) -> Ref<Dict> {
        let dict = Dict::new();
        self.for_each(|(name, value)| dict.set_str(name, value.clone()));
        dict
    }

    /// Calls `then` with `positional` and these keywords as one set of arguments.
    pub fn with_positional<R>(self, positional: &[Value], then: impl FnOnce(Args) -> R) -> R {
        if self.is_empty() {
            return then(Args::new(positional));
        }
        let names = Tuple::from_vec(self.map(|(name, _)| name.to_value()).collect());
        let values: Vec<_> = positional.iter().chain(self.map(|(_, value)| value)).map(Value::borrowed).collect();
        then(Args::with_names(Borrowed::as_values(&values), Some(&names)))
    }
}

impl<'a> Iterator for Keywords<'a> {
    type Item = (&'a Str, &'a Value);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (name, value) = (self.names.split_off_first()?, self.values.split_off_first()?);
            let name = name.downcast::<Str>().expect("keyword names are strings");
            if self.taken_by.is_none_or(|signature| signature.keyword_index(name).is_none()) {
                return Some((name, value));
            }
        }
    }
}
