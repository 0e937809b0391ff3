//! The arguments of a call, laid out as for CPython's vectorcall.

use super::Signature;
use crate::{Borrowed, Dict, Object, PyResult, Ref, Str, Thread, Tuple, Value, raise};

/// Positional arguments followed by keyword values, whose names are distinct strings.
#[derive(Clone, Copy, Default)]
pub struct Args<'a> {
    values: &'a [Value],
    names: Option<&'a Tuple>,
}

impl<'a> Args<'a> {
    #[inline(always)]
    pub const fn new(values: &'a [Value]) -> Self {
        Self { values, names: None }
    }

    #[inline(always)]
    pub fn with_names(values: &'a [Value], names: Option<&'a Tuple>) -> Self {
        Self { values, names: names.filter(|names| !names.is_empty()) }
    }

    /// The same arguments, to be handed straight on. A plain copy would read in one load the two words that the caller
    /// has only just stored, which stalls the processor.
    #[inline(always)]
    pub fn relayed(self) -> Self {
        Self { values: &self.values[..std::hint::black_box(self.values.len())], names: self.names }
    }

    /// The positional arguments and then the keyword values.
    #[inline(always)]
    pub fn values(self) -> &'a [Value] {
        self.values
    }

    /// Never an empty tuple.
    #[inline(always)]
    pub fn names(self) -> Option<&'a Tuple> {
        self.names
    }

    #[inline(always)]
    pub fn has_keywords(self) -> bool {
        self.names.is_some()
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.values.is_empty()
    }

    #[inline(always)]
    pub fn positional(self) -> &'a [Value] {
        match self.names {
            None => self.values,
            Some(names) => &self.values[..self.values.len() - names.len()],
        }
    }

    #[inline]
    pub fn keywords(self) -> Keywords<'a> {
        let names = self.names.map_or(&[][..], |names| names.as_slice());
        Keywords { names, values: &self.values[self.values.len() - names.len()..], taken_by: None }
    }

    /// The first positional argument, and the rest.
    #[inline(always)]
    pub fn split_first(self) -> Option<(&'a Value, Self)> {
        Some((self.positional().first()?, Self { values: &self.values[1..], names: self.names }))
    }

    /// Calls `then` with `first` in front of these arguments.
    #[inline]
    pub fn with_first<R>(self, first: &Value, then: impl FnOnce(Args) -> R) -> R {
        let (mut near, far) = ([first.borrowed(); 8], &mut Vec::new());
        let all = near.get_mut(..=self.values.len()).unwrap_or_else(|| {
            far.resize(self.values.len() + 1, first.borrowed());
            far
        });
        all[1..].iter_mut().zip(self.values).for_each(|(to, from)| *to = from.borrowed());
        then(Args { values: Borrowed::as_values(all), names: self.names })
    }

    /// The positional arguments of a function called `name` that takes no others.
    #[inline]
    pub fn without_keywords(self, t: &Thread, name: &str) -> PyResult<&'a [Value]> {
        if self.has_keywords() {
            raise!(t, TypeError, "{name}() takes no keyword arguments");
        }
        Ok(self.values)
    }

    /// As `without_keywords`, for a function that takes from `least` to `most` arguments.
    #[inline]
    pub fn between(self, t: &Thread, name: &str, least: usize, most: usize) -> PyResult<&'a [Value]> {
        let given = self.without_keywords(t, name)?.len();
        if given < least || given > most {
            return Err(super::bind::wrong_count(t, name, given, least, most));
        }
        Ok(self.values)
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
