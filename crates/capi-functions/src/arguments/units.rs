//! The units of an argument format, each of which converts one argument.

use super::{Label, arity};
use crate::float::Parts;
use crate::int::PyLong_AsLongLong;
use crate::parameters::{SUCCESS, Success, terminated_copy};
use crate::prelude::*;
use std::ptr;
use taipan_capi::buffer::{CBuffer, PyBuffer_FillInfo, PyBuffer_Release, PyObject_GetBuffer};
use taipan_capi::memory::PyMem_Free;
use taipan_core::buffer::flags;

/// Returns zero for failure. If it asks for that, it is called again without an object when a later argument fails.
type Converter = unsafe extern "C" fn(u64, *mut c_void) -> c_int;
pub const WANTS_CLEANUP: c_int = 0x20000;

/// What to give back if a later argument fails.
enum Acquired {
    Buffer(*mut CBuffer),
    Memory(*mut *mut u8),
    Converted(Converter, *mut c_void),
}

enum Problem {
    Raised,
    /// A `TypeError` still to be raised, with the places in nested sequences, innermost first.
    Mismatch(Box<(String, Vec<usize>)>),
    /// The extension's fault.
    Malformed(&'static str),
}

impl From<Raised> for Problem {
    fn from(_: Raised) -> Self {
        Self::Raised
    }
}

type Converted<T = ()> = Result<T, Problem>;

pub fn kind_of(argument: &Value) -> &str {
    if argument.is_none() { "None" } else { argument.type_name() }
}

#[cold]
fn mismatch(expected: impl std::fmt::Display, given: impl std::fmt::Display) -> Problem {
    Problem::Mismatch(Box::new((format!("must be {expected}, not {given}"), Vec::new())))
}

/// Walks a format's units and C's places for the results in step. Arguments are as C holds them.
pub struct Parser<'a> {
    t: &'a Thread,
    /// Those that are left.
    pub units: &'a [u8],
    label: Label<'a>,
    places: VaList,
    acquired: Vec<Acquired>,
}

impl Drop for Parser<'_> {
    #[inline]
    fn drop(&mut self) {
        while let Some(acquired) = self.acquired.pop() {
            // SAFETY: each was filled in by its unit, and C will not use it, since parsing failed.
            unsafe {
                match acquired {
                    Acquired::Buffer(buffer) => PyBuffer_Release(&mut *buffer),
                    Acquired::Memory(place) => PyMem_Free(place.replace(ptr::null_mut()).cast()),
                    Acquired::Converted(converter, place) => _ = converter(0, place),
                }
            }
        }
    }
}

impl<'a> Parser<'a> {
    #[inline]
    pub fn new(t: &'a Thread, units: &'a [u8], label: Label<'a>, places: &VaList) -> Self {
        Self { t, units, label, places: places.clone(), acquired: Vec::new() }
    }

    /// Leaves what was acquired to C.
    #[inline]
    pub fn finish(mut self) -> Success {
        self.acquired.clear();
        SUCCESS
    }

    #[inline]
    pub fn eat(&mut self, mark: u8) -> bool {
        self.units.split_first().filter(|(next, _)| **next == mark).map(|(_, rest)| self.units = rest).is_some()
    }

    #[inline]
    fn next(&mut self) -> u8 {
        self.units.split_off_first().copied().unwrap_or_default()
    }

    #[inline]
    pub fn argument(&mut self, argument: &Value, index: Option<usize>) -> PyResult<()> {
        self.convert(argument).map_err(|problem| self.report(problem, index))
    }

    #[cold]
    fn report(&self, problem: Problem, index: Option<usize>) -> Raised {
        let t = self.t;
        let place = |path: &[usize]| {
            let mut path = path.iter().rev();
            let function = self.label.callee("").to_string();
            let number = index.or_else(|| path.next().copied()).map(|index| format!(" {}", index + 1));
            let items: String = path.map(|item| format!(", item {item}")).collect();
            format!("{function} argument{}{items}", number.unwrap_or_default()).trim_start().to_owned()
        };
        match problem {
            _ if t.has_exception() => Raised,
            Problem::Mismatch(it) => self.label.complain(t, format_args!("{} {}", place(&it.1), it.0)),
            Problem::Malformed(fault) => error!(t, SystemError, "{} ({fault})", place(&[])),
            Problem::Raised => error!(t, SystemError, "{} (unspecified)", place(&[])),
        }
    }

    /// Passes over the unit of an argument that was left out.
    pub fn skip(&mut self) -> PyResult<()> {
        let start = self.units;
        self.skip_unit().map_err(|fault| error!(self.t, SystemError, "{fault}: '{}'", String::from_utf8_lossy(start)))
    }

    fn skip_unit(&mut self) -> Result<(), &'static str> {
        let places = match self.next() {
            b'e' if self.eat(b's') || self.eat(b't') => 2 + usize::from(self.eat(b'#')),
            b'w' if self.eat(b'*') => 1,
            b's' | b'z' | b'y' if self.eat(b'*') => 1,
            b's' | b'z' | b'y' if self.eat(b'#') => 2,
            b'O' if self.eat(b'!') || self.eat(b'&') => 2,
            b'(' => {
                while !self.eat(b')') {
                    if self.units.is_empty() {
                        return Err("Unmatched left paren in format string");
                    }
                    self.skip_unit()?;
                }
                0
            }
            b')' => return Err("Unmatched right paren in format string"),
            unit if b"bBhHiIlkLKnfdDcCpSYUOszy".contains(&unit) => 1,
            _ => return Err("impossible<bad format char>"),
        };
        (0..places).for_each(|_| _ = self.places.word());
        Ok(())
    }

    #[inline]
    fn put<T>(&mut self, result: T) -> Converted {
        self.places.put(result);
        Ok(())
    }

    #[inline]
    fn bounded<T: TryFrom<i64>>(&mut self, argument: &Value, name: &str) -> Converted {
        let number = number::to_i64(self.t, argument)?;
        let side = if number < 0 { "less than minimum" } else { "greater than maximum" };
        self.put(T::try_from(number).map_err(|_| error!(self.t, OverflowError, "{name} is {side}"))?)
    }

    #[inline]
    fn instance(&mut self, argument: &Value, class: &Type) -> Converted {
        if !argument.class().is_subtype(class) {
            return Err(mismatch(class.name(), kind_of(argument)));
        }
        self.put(argument.word())
    }

    fn convert(&mut self, given: &Value) -> Converted {
        let t = self.t;
        let unit = self.next();
        match unit {
            b'O' if self.eat(b'!') => {
                let class = self.places.object().ok_or(Problem::Malformed("type is NULL"))?;
                self.instance(given, class.downcast().ok_or(Problem::Malformed("not a type"))?)
            }
            b'O' if self.eat(b'&') => self.with_converter(given),
            b'O' => self.put(given.word()),
            b'S' => self.instance(given, Bytes::static_type()),
            b'Y' => self.instance(given, ByteArray::static_type()),
            b'U' => self.instance(given, Str::static_type()),
            b's' | b'z' | b'y' => self.string(given, unit),
            b'e' => self.encoded(given),
            b'w' if self.eat(b'*') => self.buffer(given, flags::WRITABLE).map_err(|_| {
                t.clear_exception();
                mismatch("read-write bytes-like object", kind_of(given))
            }),
            b'w' => Err(Problem::Malformed("invalid use of 'w' format character")),
            b'c' => self.byte(given),
            b'C' => match given.downcast::<Str>() {
                Some(text) if text.len() == 1 => self.put(text.as_text().at(0)),
                Some(text) => Err(mismatch("a unicode character", format_args!("a string of length {}", text.len()))),
                None => Err(mismatch("a unicode character", kind_of(given))),
            },
            b'(' => self.sequence(given),
            _ => self.number(&taipan_capi::unbox(given.borrowed()), unit),
        }
    }

    #[inline]
    fn number(&mut self, given: &Value, unit: u8) -> Converted {
        let t = self.t;
        match unit {
            b'i' => self.bounded::<i32>(given, "signed integer"),
            b'h' => self.bounded::<i16>(given, "signed short integer"),
            b'b' => self.bounded::<u8>(given, "unsigned byte integer"),
            b'l' => self.put(number::to_i64(t, given)?),
            b'L' => self.put(PyLong_AsLongLong(t, given)?),
            b'n' => self.put(number::to_isize(t, given)?),
            b'B' => self.put(number::to_u64_masked(t, given)? as u8),
            b'H' => self.put(number::to_u64_masked(t, given)? as u16),
            b'I' => self.put(number::to_u64_masked(t, given)? as u32),
            b'k' | b'K' if !number::has_index(given) => Err(mismatch("int", kind_of(given))),
            b'k' | b'K' => self.put(number::to_u64_masked(t, given)?),
            b'f' => self.put(number::to_f64(t, given)? as f32),
            b'd' => self.put(number::to_f64(t, given)?),
            b'D' => self.put(Parts::of(number::to_complex(t, given)?)),
            b'p' => self.put(c_int::from(ops::truth(t, given)?)),
            _ => Err(Problem::Malformed("impossible<bad format char>")),
        }
    }

    fn with_converter(&mut self, given: &Value) -> Converted {
        // SAFETY: C vouches that this unit comes with a converter and a place for its result.
        let (converter, place, outcome) = unsafe {
            let converter = std::mem::transmute::<*mut (), Converter>(self.places.pointer());
            let place = self.places.pointer();
            (converter, place, converter(given.word(), place))
        };
        if outcome == WANTS_CLEANUP {
            self.acquired.push(Acquired::Converted(converter, place));
        }
        if outcome == 0 { Err(Problem::Raised) } else { Ok(()) }
    }

    fn byte(&mut self, given: &Value) -> Converted {
        const EXPECTED: &str = "a byte string of length 1";
        let (class, len, first) = match (given.downcast::<Bytes>(), given.downcast::<ByteArray>()) {
            (Some(bytes), _) => ("bytes", bytes.len(), bytes.get(0)),
            (_, Some(array)) => ("bytearray", array.len(), array.get(0)),
            _ => return Err(mismatch(EXPECTED, kind_of(given))),
        };
        let wrong_length = || mismatch(EXPECTED, format_args!("a {class} object of length {len}"));
        self.put(first.filter(|_| len == 1).ok_or_else(wrong_length)?)
    }

    fn buffer(&mut self, given: &Value, request: c_int) -> Converted {
        let place = self.places.pointer::<CBuffer>();
        // SAFETY: C vouches that the place is a `Py_buffer`.
        PyObject_GetBuffer(self.t, given, unsafe { &mut *place }, request)?;
        self.acquired.push(Acquired::Buffer(place));
        Ok(())
    }

    /// Bytes that stay where they are for as long as the object lives.
    fn lasting_bytes(&self, given: &Value) -> Converted<*const [u8]> {
        match given.downcast::<Bytes>() {
            Some(bytes) => Ok(bytes.as_slice()),
            None if given.class().lookup(intern!("__release_buffer__")).is_some() => {
                Err(mismatch("read-only bytes-like object", kind_of(given)))
            }
            None => Ok(Buffer::readable(self.t, given)?.as_slice()),
        }
    }

    /// `s` takes text, `z` takes `None` too, and `y` takes only bytes. With `#` or `*`, the first two take bytes too.
    fn string(&mut self, given: &Value, unit: u8) -> Converted {
        let t = self.t;
        let direct: Option<*const [u8]> = match given.downcast::<Str>() {
            Some(text) if unit != b'y' => Some(text.to_str(t)?.as_bytes()),
            _ => (unit == b'z' && given.is_none()).then_some(ptr::slice_from_raw_parts(ptr::null(), 0)),
        };
        if self.eat(b'*') {
            let Some(bytes) = direct else { return self.buffer(given, 0) };
            let (place, owner) = (self.places.pointer::<CBuffer>(), given.unless_none().map(Value::borrowed));
            // SAFETY: C vouches that the place is a `Py_buffer`, and the owner keeps the bytes alive.
            PyBuffer_FillInfo(t, unsafe { place.as_mut() }, owner, bytes.cast_mut().cast(), bytes.len(), 1, 0)?;
            self.acquired.push(Acquired::Buffer(place));
            return Ok(());
        }
        let wants_len = self.eat(b'#');
        let bytes = match direct {
            Some(bytes) => bytes,
            None if wants_len || unit == b'y' => self.lasting_bytes(given)?,
            None => return Err(mismatch(if unit == b'z' { "str or None" } else { "str" }, kind_of(given))),
        };
        self.places.put(bytes.cast::<u8>());
        if wants_len {
            return self.put(bytes.len());
        }
        // SAFETY: the argument keeps the bytes alive.
        if unsafe { bytes.as_ref() }.is_some_and(|bytes| bytes.contains(&0)) {
            let unit = if unit == b'y' { "byte" } else { "character" };
            return Err(error!(t, ValueError, "embedded null {unit}").into());
        }
        Ok(())
    }

    /// `es` and `et` copy into memory that C then frees, or with `#` into memory that it may supply.
    fn encoded(&mut self, given: &Value) -> Converted {
        let (t, encoding) = (self.t, self.places.array::<u8>().as_c_str().unwrap_or(c"utf-8"));
        let takes_bytes = match self.next() {
            unit @ (b's' | b't') => unit == b't',
            _ => return Err(Problem::Malformed("unknown parser marker combination")),
        };
        let encoded = match given.downcast::<Str>() {
            Some(text) => text.encode(t, &encoding.to_string_lossy(), "strict")?.into(),
            None if takes_bytes && (given.is_instance::<Bytes>() || given.is_instance::<ByteArray>()) => given.clone(),
            None => return Err(mismatch(if takes_bytes { "str, bytes or bytearray" } else { "str" }, kind_of(given))),
        };
        let encoded = Buffer::readable(t, &encoded)?;
        let (bytes, place) = (encoded.as_slice(), self.places.pointer::<*mut u8>());
        let len = self.eat(b'#').then(|| self.places.pointer::<isize>());
        // SAFETY: C vouches for both places, and that memory which it supplies has the length that it gives.
        unsafe {
            match len {
                None if bytes.contains(&0) => {
                    return Err(mismatch("encoded string without null bytes", kind_of(given)));
                }
                Some(room) if !place.read().is_null() => {
                    let (len, most) = (bytes.len(), room.read() - 1);
                    if len as isize > most {
                        return Err(
                            error!(t, ValueError, "encoded string too long ({len}, maximum length {most})").into()
                        );
                    }
                    place.read().copy_from(bytes.as_ptr(), len);
                    place.read().add(len).write(0);
                }
                _ => {
                    place.write(terminated_copy(t, bytes.len(), bytes.iter().copied())?);
                    self.acquired.push(Acquired::Memory(place));
                }
            }
            len.inspect(|len| len.write(bytes.len() as isize));
        }
        Ok(())
    }

    /// The units up to the parenthesis that closes the one just read.
    fn nested_units(&self) -> &'a [u8] {
        let mut depth = 1;
        let is_inside = |byte: &&u8| {
            depth += i32::from(**byte == b'(') - i32::from(**byte == b')');
            depth > 0
        };
        &self.units[..self.units.iter().take_while(is_inside).count()]
    }

    /// The items of a sequence other than a tuple. C may borrow from them, which only a tuple makes safe.
    #[cold]
    fn items_of(&self, given: &Value, units: &[u8], count: usize) -> Converted<Ref<Tuple>> {
        let t = self.t;
        let is_text = given.is_instance::<Str>() || given.is_instance::<Bytes>() || given.is_instance::<ByteArray>();
        if is_text || !ops::is_sequence(given) {
            return Err(mismatch(format_args!("{count}-item tuple"), kind_of(given)));
        }
        let borrows = units.iter().enumerate().any(|(at, unit)| match unit {
            b's' if at > 0 && units[at - 1] == b'e' => false,
            b's' | b'z' | b'y' => units.get(at + 1) != Some(&b'*'),
            b'O' => units.get(at + 1) != Some(&b'&'),
            _ => b"SUY".contains(unit),
        });
        if borrows {
            let message = format!("argument must be {count}-item tuple, not {}", given.class().full_name());
            exception::warn(t, exception::DeprecationWarning::static_type(), &message, 1)?;
        }
        let len = ops::length(t, given)?;
        if len != count {
            return Err(mismatch(
                format_args!("{} of length {count}", if borrows { "tuple" } else { "sequence" }),
                len,
            ));
        }
        Ok(Tuple::from_iterable(t, given)?)
    }

    fn sequence(&mut self, given: &Value) -> Converted {
        self.t.check_stack(" while parsing arguments")?;
        let units = self.nested_units();
        let count = arity(units).1;
        let items =
            given.downcast().map_or_else(|| self.items_of(given, units, count), |it: &Tuple| Ok(it.to_ref()))?;
        if items.len() != count {
            return Err(mismatch(format_args!("tuple of length {count}"), items.len()));
        }
        for (index, item) in items.as_slice().iter().enumerate() {
            self.convert(&Exposed::part(item.clone())).map_err(|mut problem| {
                if let Problem::Mismatch(mismatch) = &mut problem {
                    mismatch.1.push(index);
                }
                problem
            })?;
        }
        self.eat(b')');
        Ok(())
    }
}
