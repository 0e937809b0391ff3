//! Splitting, joining, trimming and padding a `str`.

use crate::subject::{self, Justify};
use taipan_core::native::{FromArg, Parameter};
use taipan_core::prelude::*;
use taipan_text::split::{End, Ends};

fn split_from(t: &Thread, this: &Str, separator: Option<&Value>, most: isize, from: End) -> PyResult<Ref<List>> {
    let read = |value: &'_ Value| error!(t, TypeError, "must be str or None, not {}", value.type_name());
    let separator = separator.map(|value| value.downcast::<Str>().ok_or_else(|| read(value))).transpose()?;
    subject::split(t, this, separator.map(Str::as_text), most, from)
}

/// The pieces between occurrences of sep, cutting at most maxsplit times from the left.
///
/// Without sep, runs of whitespace separate the pieces and none is empty.
#[method(Str, "split(self, /, sep=None, maxsplit=-1)")]
fn split(t: &Thread, this: &Str, separator: Option<&Value>, most: isize) -> PyResult<Ref<List>> {
    split_from(t, this, separator, most, End::Left)
}

/// As split, but cutting from the right.
#[method(Str, "rsplit(self, /, sep=None, maxsplit=-1)")]
fn rsplit(t: &Thread, this: &Str, separator: Option<&Value>, most: isize) -> PyResult<Ref<List>> {
    split_from(t, this, separator, most, End::Right)
}

/// The lines of the string, with their line breaks only if keepends is true.
#[method(Str, "splitlines(self, /, keepends=False)")]
fn split_lines(t: &Thread, this: &Str, keep_ends: bool) -> PyResult<Ref<List>> {
    subject::split_lines(t, this, keep_ends)
}

fn partition_from(t: &Thread, this: &Str, separator: &Value, from: End) -> PyResult<Ref<Tuple>> {
    match separator.downcast::<Str>() {
        Some(text) => subject::partition(t, this, text.as_text(), separator.clone(), from),
        None => raise!(t, TypeError, "must be str, not {}", separator.type_name()),
    }
}

/// What precedes the first sep, sep itself, and what follows it; or the string and two empty ones.
#[method(Str, "partition(self, sep, /)")]
fn partition(t: &Thread, this: &Str, separator: &Value) -> PyResult<Ref<Tuple>> {
    partition_from(t, this, separator, End::Left)
}

/// What precedes the last sep, sep itself, and what follows it; or two empty strings and this one.
#[method(Str, "rpartition(self, sep, /)")]
fn rpartition(t: &Thread, this: &Str, separator: &Value) -> PyResult<Ref<Tuple>> {
    partition_from(t, this, separator, End::Right)
}

/// The strings of an iterable, with this one between each pair.
#[method(Str, "join(self, iterable, /)")]
fn join(t: &Thread, this: &Str, iterable: &Value) -> PyResult<Ref<Str>> {
    if let Some(list) = iterable.downcast_exact::<List>() {
        #[expect(unsafe_code, reason = "copying the list would cost as much as joining it")]
        // SAFETY: joining strings runs no Python.
        return join_items(t, this, unsafe { list.as_slice() });
    }
    match iterable.downcast_exact::<Tuple>() {
        Some(tuple) => join_items(t, this, tuple.as_slice()),
        None => join_items(t, this, &subject::items_to_join(t, iterable)?),
    }
}

fn join_items(t: &Thread, separator: &Str, items: &[Value]) -> PyResult<Ref<Str>> {
    if let Some(at) = items.iter().position(|item| item.downcast::<Str>().is_none()) {
        raise!(t, TypeError, "sequence item {at}: expected str instance, {} found", items[at].type_name());
    }
    #[expect(unsafe_code, reason = "checking again in each pass would slow a hot loop")]
    // SAFETY: every item is a string.
    separator.join(t, items.iter().map(|item| unsafe { item.downcast_unchecked() }))
}

#[inline]
fn strip_ends(t: &Thread, this: &Str, unwanted: Option<&Value>, ends: Ends, method: &str) -> PyResult {
    let refuse = || error!(t, TypeError, "{method} arg must be None or str");
    let unwanted = unwanted.map(|value| value.downcast::<Str>().ok_or_else(refuse)).transpose()?;
    Ok(subject::strip(this, ends, unwanted.map(Str::as_text)))
}

/// The string without whitespace, or without the given characters, at either end.
#[method(Str, "strip(self, chars=None, /)")]
fn strip(t: &Thread, this: &Str, unwanted: Option<&Value>) -> PyResult {
    strip_ends(t, this, unwanted, Ends::Both, "strip")
}

/// The string without whitespace, or without the given characters, at its start.
#[method(Str, "lstrip(self, chars=None, /)")]
fn lstrip(t: &Thread, this: &Str, unwanted: Option<&Value>) -> PyResult {
    strip_ends(t, this, unwanted, Ends::Left, "lstrip")
}

/// The string without whitespace, or without the given characters, at its end.
#[method(Str, "rstrip(self, chars=None, /)")]
fn rstrip(t: &Thread, this: &Str, unwanted: Option<&Value>) -> PyResult {
    strip_ends(t, this, unwanted, Ends::Right, "rstrip")
}

/// The string without prefix, if it starts with that.
#[method(Str, "removeprefix(self, prefix, /)")]
fn remove_prefix(this: &Str, prefix: &Str) -> Value {
    subject::remove_affix(this, prefix.as_text(), End::Left)
}

/// The string without suffix, if it ends with that.
#[method(Str, "removesuffix(self, suffix, /)")]
fn remove_suffix(this: &Str, suffix: &Str) -> Value {
    subject::remove_affix(this, suffix.as_text(), End::Right)
}

/// The string with new in place of the first count occurrences of old, or of all of them.
#[method(Str, "replace(self, old, new, /, count=-1)")]
fn replace(t: &Thread, this: &Str, old: &Str, new: &Str, most: isize) -> PyResult {
    if std::ptr::eq(old, new) {
        Ok(this.to_exact().into())
    } else {
        subject::replace(t, this, old.as_text(), new.as_text(), most)
    }
}

/// The string with each tab replaced by spaces up to the next tab stop.
#[method(Str, "expandtabs(self, /, tabsize=8)")]
fn expand_tabs(t: &Thread, this: &Str, tab_size: i32) -> PyResult {
    subject::expand_tabs(t, this, tab_size)
}

struct FillCharacter(u32);

impl FromArg<'_> for FillCharacter {
    fn from_arg(t: &Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        match value.downcast::<Str>().map(Str::as_text) {
            Some(text) if text.len() == 1 => Ok(Self(text.at(0))),
            Some(_) => raise!(t, TypeError, "The fill character must be exactly one character long"),
            None => raise!(t, TypeError, "The fill character must be a unicode character, not {}", value.type_name()),
        }
    }
}

/// The string, filled out to width on the right.
#[method(Str, "ljust(self, width, fillchar=' ', /)")]
fn ljust(t: &Thread, this: &Str, width: isize, fill: FillCharacter) -> PyResult {
    subject::pad(t, this, width, fill.0, Justify::Left)
}

/// The string, filled out to width on the left.
#[method(Str, "rjust(self, width, fillchar=' ', /)")]
fn rjust(t: &Thread, this: &Str, width: isize, fill: FillCharacter) -> PyResult {
    subject::pad(t, this, width, fill.0, Justify::Right)
}

/// The string, filled out to width on both sides.
#[method(Str, "center(self, width, fillchar=' ', /)")]
fn center(t: &Thread, this: &Str, width: isize, fill: FillCharacter) -> PyResult {
    subject::pad(t, this, width, fill.0, Justify::Center)
}

/// The string, filled out to width with zeros on the left but after any sign.
#[method(Str, "zfill(self, width, /)")]
fn zfill(t: &Thread, this: &Str, width: isize) -> PyResult {
    subject::pad(t, this, width, b'0'.into(), Justify::Number)
}
