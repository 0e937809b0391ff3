//! What `str`'s methods and operators do, whatever a subclass overrides.

use super::require_str;
use crate::object::comparison;
use crate::prelude::*;
use taipan_core::slice::Bounds;
use taipan_text::search;

#[export]
fn PyUnicode_Concat(t: &Thread, head: Borrowed, tail: Borrowed) -> PyResult<Ref<Str>> {
    let wrong = || error!(t, TypeError, "can only concatenate str (not \"{}\") to str", tail.type_name());
    require_str(t, &head)?.add(t, tail.downcast().ok_or_else(wrong)?)
}

#[export]
fn PyUnicode_Compare(t: &Thread, a: Borrowed, b: Borrowed) -> PyResult<c_int> {
    match a.downcast::<Str>().zip(b.downcast::<Str>()) {
        Some((a, b)) => Ok(a.as_text().cmp(&b.as_text()) as c_int),
        None => raise!(t, TypeError, "Can't compare {} and {}", a.type_name(), b.type_name()),
    }
}

#[export(_PyUnicode_Equal)]
fn PyUnicode_Equal(t: &Thread, a: Borrowed, b: Borrowed) -> PyResult<bool> {
    match (a.downcast::<Str>(), b.downcast::<Str>()) {
        (Some(a), Some(b)) => Ok(a == b),
        (None, _) => Err(not_text(t, "first", &a)),
        (_, None) => Err(not_text(t, "second", &b)),
    }
}

#[cold]
fn not_text(t: &Thread, which: &str, given: &Value) -> Raised {
    error!(t, TypeError, "{which} argument must be str, not {}", given.class().full_name())
}

#[export]
fn PyUnicode_RichCompare(a: Borrowed, b: Borrowed, op: c_int) -> PyResult {
    let (texts, op) = (a.downcast::<Str>().zip(b.downcast()), comparison(op)?);
    Ok(texts.map_or_else(Value::not_implemented, |(a, b)| a.compare(b, op).into()))
}

/// The C string is taken as Latin-1.
#[export]
fn PyUnicode_CompareWithASCIIString(text: &Str, other: &CStr) -> PyResult<c_int> {
    Ok(text.as_text().cmp(&Text::Latin1(other.to_bytes())) as c_int)
}

#[export]
fn _PyUnicode_EqualToASCIIString(text: &Str, other: &CStr) -> bool {
    text.as_ascii().is_some_and(|ascii| ascii.as_bytes() == other.to_bytes())
}

fn equals_utf8(text: &Str, utf8: &[u8]) -> bool {
    text.as_ascii().map_or_else(|| str::from_utf8(utf8).is_ok_and(|it| text.equals(it)), |it| it.as_bytes() == utf8)
}

#[export]
fn PyUnicode_EqualToUTF8(text: &Str, utf8: &CStr) -> bool {
    equals_utf8(text, utf8.to_bytes())
}

#[export]
fn PyUnicode_EqualToUTF8AndSize(text: &Str, utf8: Array<u8>, len: isize) -> bool {
    equals_utf8(text, utf8.first(len))
}

#[export]
fn PyUnicode_IsIdentifier(text: &Str) -> bool {
    taipan_text::unicode::is_identifier(text.as_text())
}

#[export]
fn PyUnicode_Contains(t: &Thread, text: Borrowed, part: Borrowed) -> PyResult<bool> {
    let Some(part) = part.downcast::<Str>() else {
        raise!(t, TypeError, "'in <string>' requires string as left operand, not {}", part.type_name())
    };
    Ok(search::find(require_str(t, &text)?.as_text(), part.as_text()).is_some())
}

/// The part to search and where it starts. Not even an empty string is found in a part that ends before it starts.
#[inline]
fn window(text: &Str, start: isize, stop: isize) -> Option<(Text<'_>, usize)> {
    let clamp = |index| Bounds { start: index, stop: index, step: 1 }.within(text.len()).start as usize;
    let (first, end) = (if start < 0 { clamp(start) } else { start as usize }, clamp(stop));
    (first <= end).then(|| (text.as_text().slice(first..end), first))
}

fn position(text: &Str, start: isize, stop: isize, find: impl FnOnce(Text) -> Option<usize>) -> isize {
    window(text, start, stop).and_then(|(part, first)| Some((first + find(part)?) as isize)).unwrap_or(-1)
}

/// -1 is "not found", so failure is -2.
#[export]
fn PyUnicode_Find(t: &Thread, text: Borrowed, part: Borrowed, start: isize, stop: isize, direction: c_int) -> isize {
    let find = if direction > 0 { search::find } else { search::rfind };
    let texts = require_str(t, &text).and_then(|text| Ok((text, require_str(t, &part)?.as_text())));
    texts.map_or(-2, |(text, part)| position(text, start, stop, |text| find(text, part)))
}

#[export]
fn PyUnicode_FindChar(text: &Str, code: u32, start: isize, stop: isize, direction: c_int) -> isize {
    let find = if direction > 0 { search::find_char } else { search::rfind_char };
    position(text, start, stop, |text| find(text, code))
}

#[export]
fn PyUnicode_Count(t: &Thread, text: Borrowed, part: Borrowed, start: isize, stop: isize) -> PyResult<usize> {
    let (text, part) = (require_str(t, &text)?, require_str(t, &part)?);
    Ok(window(text, start, stop).map_or(0, |(text, _)| search::count(text, part.as_text())))
}

#[export]
fn PyUnicode_Tailmatch(
    t: &Thread,
    text: Borrowed,
    part: Borrowed,
    start: isize,
    stop: isize,
    direction: c_int,
) -> PyResult<isize> {
    let (text, part) = (require_str(t, &text)?, require_str(t, &part)?);
    let has = if direction > 0 { search::ends_with } else { search::starts_with };
    Ok(window(text, start, stop).is_some_and(|(text, _)| has(text, part.as_text())).into())
}

fn method(t: &Thread, name: &Str, text: &Value, arguments: &[Value]) -> PyResult {
    require_str(t, text)?;
    Args::new(arguments).with_first(text, |args| call_inherited::<Str>(t, name, args.values()))
}

#[export]
fn PyUnicode_Format(t: &Thread, format: &Value, arguments: &Value) -> PyResult {
    method(t, intern!("__mod__"), format, std::slice::from_ref(arguments))
}

/// Without a separator, it is a space.
#[export]
fn PyUnicode_Join(t: &Thread, separator: Option<&Value>, parts: &Value) -> PyResult {
    method(t, intern!("join"), separator.unwrap_or(&Str::latin1(b' ').as_value()), std::slice::from_ref(parts))
}

#[export]
fn _PyUnicode_JoinArray(t: &Thread, separator: Option<&Value>, parts: Array<Value>, count: isize) -> PyResult {
    PyUnicode_Join(t, separator, &Tuple::from_slice(parts.first(count)).into())
}

#[export]
fn PyUnicode_Replace(t: &Thread, text: &Value, old: &Value, new: &Value, limit: isize) -> PyResult {
    method(t, intern!("replace"), text, &[old.clone(), new.clone(), limit.into()])
}

fn split(t: &Thread, name: &Str, text: &Value, separator: Option<&Value>, limit: isize) -> PyResult {
    method(t, name, text, &[separator.map(|it| require_str(t, it)).transpose()?.into(), limit.into()])
}

#[export]
fn PyUnicode_Split(t: &Thread, text: &Value, separator: Option<&Value>, limit: isize) -> PyResult {
    split(t, intern!("split"), text, separator, limit)
}

#[export]
fn PyUnicode_RSplit(t: &Thread, text: &Value, separator: Option<&Value>, limit: isize) -> PyResult {
    split(t, intern!("rsplit"), text, separator, limit)
}

#[export]
fn PyUnicode_Splitlines(t: &Thread, text: &Value, keeps_ends: c_int) -> PyResult {
    method(t, intern!("splitlines"), text, &[Value::bool(keeps_ends != 0)])
}

#[export]
fn PyUnicode_Partition(t: &Thread, text: &Value, separator: &Value) -> PyResult {
    method(t, intern!("partition"), text, std::slice::from_ref(separator))
}

#[export]
fn PyUnicode_RPartition(t: &Thread, text: &Value, separator: &Value) -> PyResult {
    method(t, intern!("rpartition"), text, std::slice::from_ref(separator))
}

/// `str.translate`, except that a run of characters that map to `None` goes to the error handler.
#[export]
fn PyUnicode_Translate(t: &Thread, text: &Value, table: Option<&Value>, errors: Option<&str>) -> PyResult {
    let (text, table) = (require_str(t, text)?, table.ok_or_else(|| bad_argument(t))?);
    let translate = |part: Ref<Str>| method(t, intern!("translate"), &part.into(), std::slice::from_ref(table));
    if errors == Some("ignore") {
        return translate(text.to_ref());
    }
    let run = |from: usize, of_refused: bool| {
        for (index, code) in text.as_text().chars().enumerate().skip(from) {
            let entry = t.catch::<exception::LookupError, _>(ops::get_item(t, table, &code.into()))?;
            if entry.is_some_and(|entry| entry.is_none()) != of_refused {
                return Ok(index);
            }
        }
        Ok(text.len())
    };
    let (parts, mut at) = (List::new(), 0);
    loop {
        let start = run(at, false)?;
        parts.push(translate(text.slice(at..start))?);
        if start == text.len() {
            return PyUnicode_Join(t, Some(&Str::empty().as_value()), &parts.into());
        }
        let arguments =
            [text.to_value(), start.into(), run(start, true)?.into(), "character maps to <undefined>".into()];
        let fault = exception::instantiate(t, exception::UnicodeTranslateError::static_type(), &arguments)?;
        let handler = taipan_core::str::codec::LOOKUP_ERROR_HANDLER.get()(t, errors.unwrap_or("strict"))?;
        let answer = call!(t, &handler, fault)?;
        let Some([replacement, resume]) = answer.downcast().map(Tuple::as_slice) else {
            raise!(t, TypeError, "translating error handler must return (str, int) tuple")
        };
        parts.push(replacement.clone());
        let resume = number::to_isize(t, resume)?;
        at = if resume < 0 { text.len().wrapping_add_signed(resume) } else { resume as usize };
        if at > text.len() {
            raise!(t, IndexError, "position {resume} from error handler out of bounds");
        }
    }
}
