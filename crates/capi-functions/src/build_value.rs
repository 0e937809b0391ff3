//! `Py_BuildValue`: making objects from C's values, as a format says.

use crate::float::Parts;
use crate::list::slots;
use crate::prelude::*;
use crate::unicode::{decode_utf8, from_code_points, from_ordinal};

struct Builder<'a> {
    t: &'a Thread,
    /// Those that are left.
    units: &'a [u8],
    values: VaList,
}

impl Builder<'_> {
    fn skip_separators(&mut self) {
        while let [b' ' | b'\t' | b',' | b':', rest @ ..] = self.units {
            self.units = rest;
        }
    }

    fn eat(&mut self, mark: u8) -> bool {
        self.units.strip_prefix(&[mark]).map(|rest| self.units = rest).is_some()
    }

    /// How many items come before the bracket `end`, or for `None` in all.
    fn count(&self, end: Option<u8>) -> PyResult<usize> {
        let (mut count, mut depth, mut units) = (0, 0, self.units.iter().copied());
        loop {
            match units.next() {
                unit if unit == end && depth <= 0 => return Ok(count),
                None => raise!(self.t, SystemError, "unmatched paren in format"),
                Some(b'(' | b'[' | b'{') if depth == 0 => (count, depth) = (count + 1, 1),
                Some(b'(' | b'[' | b'{') => depth += 1,
                Some(b')' | b']' | b'}') => depth -= 1,
                Some(b'#' | b'&' | b',' | b':' | b' ' | b'\t') => {}
                Some(_) if depth == 0 => count += 1,
                Some(_) => {}
            }
        }
    }

    fn items(&mut self, count: usize, end: Option<u8>) -> PyResult<Ref<Tuple>> {
        let (t, items) = (self.t, Tuple::from_fn(count, |_| Value::small(0)));
        for (index, slot) in slots(items.as_slice()).iter().enumerate() {
            let Ok(item) = self.item() else {
                // The remaining units may stand for references that C has given up.
                t.preserving_exception(|| {
                    (index + 1..count).for_each(|_| _ = self.item().map_err(|_| t.clear_exception()));
                    _ = self.close(end).map_err(|_| t.clear_exception());
                });
                return Err(Raised);
            };
            slot.set(Some(item));
        }
        self.close(end).map(|()| items)
    }

    fn close(&mut self, end: Option<u8>) -> PyResult<()> {
        self.skip_separators();
        if self.units.split_off_first().copied() != end {
            raise!(self.t, SystemError, "Unmatched paren in format");
        }
        Ok(())
    }

    fn bracketed(&mut self, end: u8) -> PyResult<Ref<Tuple>> {
        self.t.check_stack(" while building a value")?;
        self.items(self.count(Some(end))?, Some(end))
    }

    fn dict(&mut self) -> PyResult {
        let items = self.bracketed(b'}')?;
        let (pairs, []) = items.as_slice().as_chunks() else { raise!(self.t, SystemError, "Bad dict format") };
        let dict = Dict::with_capacity(pairs.len());
        pairs.iter().try_for_each(|[key, value]| dict.set(self.t, key.clone(), value.clone()))?;
        Ok(dict.into())
    }

    /// A null pointer stands for `None`.
    fn string<T: Default + PartialEq, R: Into<Value>>(&mut self, make: impl FnOnce(&[T]) -> PyResult<R>) -> PyResult {
        let (start, len) = (self.values.array(), if self.eat(b'#') { self.values.word() as isize } else { -1 });
        if start.is_null() { Ok(Value::none()) } else { make(start.first_or_terminated(len)).map(R::into) }
    }

    fn object(&mut self, is_stolen: bool) -> PyResult {
        let object = if self.eat(b'&') {
            type Converter = unsafe extern "C" fn(u64) -> Option<Value>;
            // SAFETY: C vouches that this unit comes with a function that makes an object, and its argument.
            unsafe { std::mem::transmute::<*mut (), Converter>(self.values.pointer())(self.values.word()) }
        } else if is_stolen {
            self.values.stolen()
        } else {
            self.values.object().map(Borrowed::to_value)
        };
        match object {
            Some(object) => Ok(object),
            None if self.t.has_exception() => Err(Raised),
            None => raise!(self.t, SystemError, "NULL object passed to Py_BuildValue"),
        }
    }

    fn item(&mut self) -> PyResult {
        let t = self.t;
        self.skip_separators();
        Ok(match self.units.split_off_first().copied().unwrap_or_default() {
            b'O' | b'S' => self.object(false)?,
            b'N' => self.object(true)?,
            b'(' => self.bracketed(b')')?.into(),
            b'[' => List::from_slice(t, self.bracketed(b']')?.as_slice())?.into(),
            b'{' => self.dict()?,
            b'b' | b'B' | b'h' | b'i' => self.values.int().into(),
            b'H' | b'I' => (self.values.int() as c_uint).into(),
            b'n' | b'l' | b'L' => (self.values.word() as i64).into(),
            b'k' | b'K' => self.values.word().into(),
            b'p' => Value::bool(self.values.int() != 0),
            b'f' | b'd' => self.values.double().into(),
            b'D' => self.values.array::<Parts>().first(1).first().ok_or_else(bad_internal_call)?.get().into(),
            b'c' => Bytes::new(&[self.values.int() as u8]).into(),
            b'C' => from_ordinal(t, self.values.int())?.into(),
            b's' | b'z' | b'U' => self.string(|utf8| decode_utf8(t, utf8, None))?,
            b'y' => self.string(|bytes| Ok(Bytes::new(bytes)))?,
            b'u' => self.string(|codes| from_code_points(t, codes))?,
            _ => raise!(t, SystemError, "bad format char passed to Py_BuildValue"),
        })
    }
}

#[export(_Py_VaBuildValue_SizeT)]
pub fn Py_VaBuildValue(t: &Thread, format: &CStr, values: &mut VaList) -> PyResult {
    let mut builder = Builder { t, units: format.to_bytes(), values: values.clone() };
    match builder.count(None)? {
        0 => Ok(Value::none()),
        1 => builder.item(),
        count => builder.items(count, None).map(Value::from),
    }
}

/// Lends `then` the items of a format. If there is only one, and it is a tuple, its items are meant.
pub fn build_arguments<R>(
    t: &Thread,
    format: Option<&CStr>,
    values: &mut VaList,
    then: impl FnOnce(&[Value]) -> PyResult<R>,
) -> PyResult<R> {
    let mut builder = Builder { t, units: format.unwrap_or_default().to_bytes(), values: values.clone() };
    let built = match builder.count(None)? {
        1 => builder.item()?,
        count => builder.items(count, None)?.into(),
    };
    then(built.downcast().map_or(std::slice::from_ref(&built), Tuple::as_slice))
}
