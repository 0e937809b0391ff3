//! Strings: making them, and reading and writing their characters.

mod codecs;
mod format;
mod methods;
mod writer;

pub use codecs::decode_utf8;
pub use format::formatted;

use crate::bytes::checked_len;
use crate::parameters::terminated_copy;
use crate::prelude::*;
use taipan_text::{MAX_CODE_POINT, Width};

/// Anything else is a `TypeError`.
#[inline]
fn text_argument<'a>(t: &Thread, object: &'a Value) -> PyResult<&'a Str> {
    object.downcast().ok_or_else(|| bad_argument(t))
}

/// As `text_argument`, with a message that names the class.
#[inline]
fn require_str<'a>(t: &Thread, object: &'a Value) -> PyResult<&'a Str> {
    object.downcast().ok_or_else(|| error!(t, TypeError, "must be str, not {}", object.type_name()))
}

/// The largest character that a string of this width can hold.
fn largest_of(width: Width) -> u32 {
    match width {
        Width::Ascii => 0x7f,
        Width::Latin1 => 0xff,
        Width::Ucs2 => 0xffff,
        Width::Ucs4 => MAX_CODE_POINT,
    }
}

#[export]
fn PyUnicode_New(t: &Thread, len: isize, largest: u32) -> PyResult<Ref<Str>> {
    match checked_len(t, len, "PyUnicode_New")? {
        0 => Ok(Str::empty().to_ref()),
        _ if largest > MAX_CODE_POINT => raise!(t, SystemError, "invalid maximum character passed to PyUnicode_New"),
        // SAFETY: the API obliges the caller to fill the string with characters that need this width.
        len => unsafe { Str::uninitialized(len, len, Width::of(largest)) }.ok_or_else(|| exception::memory_error(t)),
    }
}

#[export]
fn PyUnicode_FromString(t: &Thread, utf8: &CStr) -> PyResult<Ref<Str>> {
    decode_utf8(t, utf8.to_bytes(), None)
}

#[export]
fn PyUnicode_FromStringAndSize(t: &Thread, utf8: Array<u8>, len: isize) -> PyResult<Ref<Str>> {
    if checked_len(t, len, "PyUnicode_FromStringAndSize")? > 0 && utf8.is_null() {
        raise!(t, SystemError, "NULL string with positive size with NULL passed to PyUnicode_FromStringAndSize");
    }
    decode_utf8(t, codecs::input(t, utf8, len)?, None)
}

fn checked_code_points<'a>(t: &Thread, codes: &'a [u32]) -> PyResult<Text<'a>> {
    match codes.iter().copied().max().filter(|&code| code > MAX_CODE_POINT) {
        Some(code) => raise!(t, ValueError, "character U+{code:x} is not in range [U+0000; U+{MAX_CODE_POINT:x}]"),
        None => Ok(Text::Ucs4(codes)),
    }
}

pub fn from_code_points(t: &Thread, codes: &[u32]) -> PyResult<Ref<Str>> {
    Str::try_from_text(t, checked_code_points(t, codes)?)
}

#[export]
fn PyUnicode_FromWideChar(t: &Thread, codes: Array<u32>, len: isize) -> PyResult<Ref<Str>> {
    if codes.is_null() && len != 0 || len < -1 {
        return Err(bad_internal_call());
    }
    from_code_points(t, codes.first_or_terminated(len))
}

#[export]
fn PyUnicode_FromKindAndData(t: &Thread, unit_size: c_int, units: Array<u8>, len: isize) -> PyResult<Ref<Str>> {
    match unit_size {
        _ if len < 0 => raise!(t, ValueError, "size must be positive"),
        1 => Str::try_from_text(t, Text::Latin1(units.first(len))),
        2 => Str::try_from_text(t, Text::Ucs2(units.cast().first(len))),
        4 => from_code_points(t, units.cast().first(len)),
        _ => raise!(t, SystemError, "invalid kind"),
    }
}

pub use PyUnicode_FromOrdinal as from_ordinal;

#[export]
pub fn PyUnicode_FromOrdinal(t: &Thread, code: c_int) -> PyResult<Ref<Str>> {
    if code as u32 > MAX_CODE_POINT {
        raise!(t, ValueError, "chr() arg not in range(0x110000)");
    }
    Ok(Str::from_code_point(code as u32))
}

#[export]
fn PyUnicode_FromObject(t: &Thread, object: &Value) -> PyResult<Ref<Str>> {
    let wrong = || error!(t, TypeError, "Can't convert '{}' object to str implicitly", object.type_name());
    object.downcast().map(Str::to_exact).ok_or_else(wrong)
}

#[export]
fn _PyUnicode_Copy(t: &Thread, text: &Str) -> PyResult<Ref<Str>> {
    Str::build(t, text.len(), text.width(), |mut out| out.write(text.as_text()))
}

#[export]
fn PyUnicode_InternFromString(text: &str) -> Ref<Str> {
    Str::interned(text)
}

#[export(PyUnicode_InternImmortal)]
fn PyUnicode_InternInPlace(place: &mut Option<Exposed>) {
    if let Some(text) = place.as_ref().and_then(|text| text.downcast_exact::<Str>()) {
        *place = Some(Exposed::new(text.intern().into()));
    }
}

/// `_Py_Identifier`: a static name, and a word for the runtime's use that starts as -1.
#[repr(C)]
pub struct Identifier {
    text: Array<'static, u8>,
    interned: isize,
}

impl Identifier {
    pub fn get(&mut self) -> PyResult<&'static Str> {
        if self.interned == -1 {
            let name = crate::attributes::interned(self.text.as_c_str().unwrap_or_default())?;
            self.interned = std::ptr::from_ref(name.intern_for_ever()) as isize;
        }
        // SAFETY: the word is the address of an immortal string.
        Ok(unsafe { &*(self.interned as *const Str) })
    }
}

#[export]
fn _PyUnicode_FromId(identifier: &mut Identifier) -> PyResult<Lent> {
    identifier.get().map(Lent::object)
}

#[export]
fn _PyObject_GetAttrId(t: &Thread, object: &Value, name: &mut Identifier) -> PyResult {
    ops::get_attribute(t, object, name.get()?)
}

#[export]
fn PyUnicode_GetLength(t: &Thread, text: Borrowed) -> PyResult<usize> {
    Ok(text_argument(t, &text)?.len())
}

#[export]
fn PyUnicode_GetSize(t: &Thread, _text: usize) -> PyResult<usize> {
    raise!(t, RuntimeError, "PyUnicode_GetSize has been removed.")
}

#[export]
fn PyUnicode_KIND(t: &Thread, text: Borrowed) -> PyResult<c_int> {
    Ok(require_str(t, &text)?.width().unit_size() as c_int)
}

#[export]
fn PyUnicode_DATA(t: &Thread, text: Borrowed) -> PyResult<*mut u8> {
    Ok(require_str(t, &text)?.data())
}

#[export]
fn PyUnicode_AsUTF8AndSize(t: &Thread, text: Borrowed, mut len: Out<isize>) -> PyResult<*const u8> {
    let utf8 = text_argument(t, &text).and_then(|text| text.to_str(t));
    len.put(utf8.as_ref().map_or(-1, |utf8| utf8.len() as isize));
    utf8.map(str::as_ptr)
}

#[export]
fn PyUnicode_AsUTF8(t: &Thread, text: Borrowed) -> PyResult<*const u8> {
    Ok(text_argument(t, &text)?.to_str(t)?.as_ptr())
}

#[export]
fn PyUnicode_AsUCS4(t: &Thread, text: &Str, mut out: Room<u32>, room: isize, terminates: c_int) -> PyResult<*mut u32> {
    let out = out.first(room);
    if out.len() < text.len() + usize::from(terminates != 0) {
        out.first_mut().filter(|_| terminates != 0).into_iter().for_each(|first| *first = 0);
        raise!(t, SystemError, "string is longer than the buffer");
    }
    text.as_text().copy_to(&mut out[..text.len()]);
    if terminates != 0 {
        out[text.len()] = 0;
    }
    Ok(out.as_mut_ptr())
}

#[export]
fn PyUnicode_AsUCS4Copy(t: &Thread, text: &Str) -> PyResult<*mut u32> {
    terminated_copy(t, text.len(), text.as_text().chars())
}

/// Returns how many characters were copied, or without a buffer how large it should be.
#[export]
fn PyUnicode_AsWideChar(t: &Thread, text: &Value, mut out: Room<u32>, room: isize) -> PyResult<usize> {
    let text = text_argument(t, text)?;
    if out.is_null() {
        return Ok(text.len() + 1);
    }
    let out = out.first(room);
    out.iter_mut().zip(text.as_text().chars().chain([0])).for_each(|(place, code)| *place = code);
    Ok(out.len().min(text.len()))
}

fn reject_nulls(t: &Thread, text: &Str) -> PyResult<()> {
    if taipan_text::search::find_char(text.as_text(), 0).is_some() {
        raise!(t, ValueError, "embedded null character");
    }
    Ok(())
}

#[export]
fn PyUnicode_AsWideCharString(t: &Thread, text: &Value, mut len: Out<usize>) -> PyResult<*mut u32> {
    let text = text_argument(t, text)?;
    if !len.is_wanted() {
        reject_nulls(t, text)?;
    }
    len.put(text.len());
    PyUnicode_AsUCS4Copy(t, text)
}

fn out_of_range(t: &Thread) -> Raised {
    error!(t, IndexError, "string index out of range")
}

#[export]
fn PyUnicode_ReadChar(t: &Thread, text: Borrowed, index: isize) -> PyResult<u32> {
    text_argument(t, &text)?.as_text().get(index as usize).ok_or_else(|| out_of_range(t))
}

#[export]
fn PyUnicode_Substring(t: &Thread, text: &Str, start: isize, stop: isize) -> PyResult<Ref<Str>> {
    if start < 0 || stop < 0 {
        return Err(out_of_range(t));
    }
    let stop = text.len().min(stop as usize);
    Ok(text.slice(stop.min(start as usize)..stop))
}

fn check_unused(t: &Thread, text: &Str) -> PyResult<()> {
    text.is_unused().then_some(()).ok_or_else(|| error!(t, SystemError, "Cannot modify a string currently used"))
}

#[export]
fn PyUnicode_WriteChar(t: &Thread, text: Borrowed, index: isize, code: u32) -> PyResult<()> {
    let text = text_argument(t, &text)?;
    if index as usize >= text.len() {
        return Err(out_of_range(t));
    }
    check_unused(t, text)?;
    if code > largest_of(text.width()) {
        raise!(t, ValueError, "character out of range");
    }
    // SAFETY: only C has the string.
    unsafe { text.writer(index as usize) }.fill(code, 1);
    Ok(())
}

#[export]
fn PyUnicode_Fill(t: &Thread, text: &Str, start: isize, count: isize, code: u32) -> PyResult<usize> {
    check_unused(t, text)?;
    let start = usize::try_from(start).map_err(|_| out_of_range(t))?.min(text.len());
    if code > largest_of(text.width()) {
        raise!(t, ValueError, "fill character is bigger than the string maximum character");
    }
    let count = (count.max(0) as usize).min(text.len() - start);
    // SAFETY: only C has the string.
    unsafe { text.writer(start) }.fill(code, count);
    Ok(count)
}

/// Checks nothing: the characters must fit, in number and in width.
#[export]
fn _PyUnicode_FastCopyCharacters(target: &Str, at: usize, source: &Str, start: usize, count: usize) {
    let copy;
    let mut part = source.as_text().slice(start..start + count);
    if std::ptr::eq(target, source) {
        copy = Str::from_text(part);
        part = copy.as_text();
    }
    // SAFETY: C vouches that only it has the target, and `part` lies elsewhere.
    unsafe { target.writer(at) }.write(part);
}

#[export]
fn PyUnicode_CopyCharacters(
    t: &Thread,
    target: &Str,
    at: usize,
    source: &Str,
    start: usize,
    count: isize,
) -> PyResult<usize> {
    if start > source.len() || at > target.len() {
        return Err(out_of_range(t));
    }
    let count = usize::try_from(count).map_err(|_| error!(t, SystemError, "how_many cannot be negative"))?;
    let count = count.min(source.len() - start);
    if at + count > target.len() {
        raise!(t, SystemError, "Cannot write {count} characters at {at} in a string of {} characters", target.len());
    }
    if count > 0 {
        check_unused(t, target)?;
        if source.width() > target.width() && source.as_text().slice(start..start + count).width() > target.width() {
            let [from, to] = [source, target].map(|it| ["ascii", "latin1", "UCS2", "UCS4"][it.width() as usize]);
            raise!(t, SystemError, "Cannot copy {from} characters into a string of {to} characters");
        }
        _PyUnicode_FastCopyCharacters(target, at, source, start, count);
    }
    Ok(count)
}

#[export]
fn PyUnicode_Resize(t: &Thread, place: Option<&mut Option<Exposed>>, len: isize) -> PyResult<()> {
    let is_valid = |place: &&mut Option<Exposed>| len >= 0 && place.as_ref().is_some_and(|it| it.is_instance::<Str>());
    let place = place.filter(is_valid).ok_or_else(bad_internal_call)?;
    let old: Ref<Str> = place.take().and_then(|old| old.into_boxed().into_ref().ok()).ok_or_else(bad_internal_call)?;
    let new = match len as usize {
        len if len == old.len() => old,
        0 => Str::empty().to_ref(),
        // SAFETY: the API obliges the caller to fill in the rest.
        len => unsafe { Str::resize(t, old, len) }?,
    };
    *place = Some(Exposed::new(new.into()));
    Ok(())
}

/// Leaves null in `place` if it fails.
#[export]
fn PyUnicode_Append(t: &Thread, place: Option<&mut Option<Exposed>>, tail: Option<Borrowed>) -> PyResult<()> {
    let invalid = || if t.has_exception() { Raised } else { bad_internal_call() };
    let place = place.ok_or_else(invalid)?;
    let head = place.take().and_then(|head| head.into_boxed().into_ref().ok());
    let (head, tail) = head.zip(tail.as_deref().and_then(Value::downcast)).ok_or_else(invalid)?;
    *place = Some(Exposed::new(Str::append(t, head, tail)?.into()));
    Ok(())
}

#[export]
fn PyUnicode_AppendAndDel(t: &Thread, place: Option<&mut Option<Exposed>>, tail: Option<Value>) -> PyResult<()> {
    PyUnicode_Append(t, place, tail.as_ref().map(Value::borrowed))
}
