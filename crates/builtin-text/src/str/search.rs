//! Looking for text in a `str`.

use crate::subject::{self, Window, position_or_minus_one};
use taipan_core::prelude::*;
use taipan_text::search;
use taipan_text::split::End;

type Bound<'a> = Option<&'a Value>;

#[slot(Str, contains)]
fn contains(t: &Thread, this: &Str, needle: &Value) -> PyResult<bool> {
    match needle.downcast::<Str>() {
        Some(needle) => Ok(search::find(this.as_text(), needle.as_text()).is_some()),
        None => raise!(t, TypeError, "'in <string>' requires string as left operand, not {}", needle.type_name()),
    }
}

#[inline]
fn locate(t: &Thread, this: &Str, needle: &Str, start: Bound, end: Bound, from: End) -> PyResult<Option<usize>> {
    Ok(Window::new(t, start, end)?.find(this.as_text(), needle.as_text(), from))
}

/// The index of the first occurrence of sub within self[start:end], or -1.
#[method(Str, "find(self, sub, start=None, end=None, /)")]
fn find(t: &Thread, this: &Str, needle: &Str, start: Option<&Value>, end: Option<&Value>) -> PyResult<isize> {
    locate(t, this, needle, start, end, End::Left).map(position_or_minus_one)
}

/// The index of the last occurrence of sub within self[start:end], or -1.
#[method(Str, "rfind(self, sub, start=None, end=None, /)")]
fn rfind(t: &Thread, this: &Str, needle: &Str, start: Option<&Value>, end: Option<&Value>) -> PyResult<isize> {
    locate(t, this, needle, start, end, End::Right).map(position_or_minus_one)
}

/// As find, but raise ValueError if sub does not occur.
#[method(Str, "index(self, sub, start=None, end=None, /)")]
fn index(t: &Thread, this: &Str, needle: &Str, start: Option<&Value>, end: Option<&Value>) -> PyResult<usize> {
    locate(t, this, needle, start, end, End::Left)?.ok_or_else(|| error!(t, ValueError, "substring not found"))
}

/// As rfind, but raise ValueError if sub does not occur.
#[method(Str, "rindex(self, sub, start=None, end=None, /)")]
fn rindex(t: &Thread, this: &Str, needle: &Str, start: Option<&Value>, end: Option<&Value>) -> PyResult<usize> {
    locate(t, this, needle, start, end, End::Right)?.ok_or_else(|| error!(t, ValueError, "substring not found"))
}

/// How often sub occurs within self[start:end], without overlapping.
#[method(Str, "count(self, sub, start=None, end=None, /)")]
fn count(t: &Thread, this: &Str, needle: &Str, start: Option<&Value>, end: Option<&Value>) -> PyResult<usize> {
    Ok(Window::new(t, start, end)?.count(this.as_text(), needle.as_text()))
}

#[inline(always)]
fn has_affix(t: &Thread, this: &Str, affix: &Value, window: Window, at: End) -> PyResult<bool> {
    match affix.downcast::<Str>() {
        Some(affix) => Ok(window.has_affix(this.as_text(), affix.as_text(), at)),
        None => has_any_affix(t, this, affix, window, at),
    }
}

fn has_any_affix(t: &Thread, this: &Str, affixes: &Value, window: Window, at: End) -> PyResult<bool> {
    let method = subject::affix_method(at);
    let Some(affixes) = affixes.downcast::<Tuple>() else {
        raise!(t, TypeError, "{method} first arg must be str or a tuple of str, not {}", affixes.type_name());
    };
    for affix in affixes.as_slice() {
        let Some(affix) = affix.downcast::<Str>() else {
            raise!(t, TypeError, "tuple for {method} must only contain str, not {}", affix.type_name());
        };
        if window.has_affix(this.as_text(), affix.as_text(), at) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether self[start:end] begins with prefix, or with any string in a tuple of them.
#[method(Str, "startswith(self, prefix, start=None, end=None, /)")]
fn starts_with(t: &Thread, this: &Str, prefix: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<bool> {
    has_affix(t, this, prefix, Window::new(t, start, end)?, End::Left)
}

/// Whether self[start:end] ends with suffix, or with any string in a tuple of them.
#[method(Str, "endswith(self, suffix, start=None, end=None, /)")]
fn ends_with(t: &Thread, this: &Str, suffix: &Value, start: Option<&Value>, end: Option<&Value>) -> PyResult<bool> {
    has_affix(t, this, suffix, Window::new(t, start, end)?, End::Right)
}
