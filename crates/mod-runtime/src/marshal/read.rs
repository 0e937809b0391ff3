//! Reading values. No length in the data is trusted further than the data that follows it.

use taipan_bytecode::CodeFlags;
use taipan_bytecode::marshal::{DIGIT_BITS, long_from_digits, tag};
use taipan_core::code::{Parts, decode_text, intern_text};
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;
use taipan_core::{Code, Complex, Set, Slice};

use super::MAX_DEPTH;

/// Room for this many items is made before any is read.
const TRUSTED_COUNT: usize = 1 << 12;

pub(super) trait Source {
    const SHORTAGE: &'static str;

    /// The next `count` bytes, or `None` if there are fewer.
    fn take(&mut self, t: &Thread, count: usize) -> PyResult<Option<&[u8]>>;
}

impl Source for &[u8] {
    const SHORTAGE: &'static str = "marshal data too short";

    #[inline]
    fn take(&mut self, _t: &Thread, count: usize) -> PyResult<Option<&[u8]>> {
        Ok(self.split_off(..count))
    }
}

/// Reads no further than it must, so that the next value can be loaded from the same file.
pub(super) struct File<'a> {
    pub file: &'a Value,
    pub chunk: Vec<u8>,
}

impl Source for File<'_> {
    const SHORTAGE: &'static str = "EOF read where not expected";

    fn take(&mut self, t: &Thread, count: usize) -> PyResult<Option<&[u8]>> {
        let room = call!(t, &ByteArray::static_type().as_value(), count)?;
        let filled = number::to_isize(t, &call_method!(t, self.file, "readinto", &room)?)?;
        if filled > count as isize {
            raise!(t, ValueError, "read() returned too much data: {count} bytes requested, {filled} returned");
        }
        self.chunk = Buffer::readable(t, &room)?.to_vec();
        Ok(self.chunk.get(..count).filter(|_| filled == count as isize))
    }
}

pub(super) fn read(t: &Thread, source: impl Source, allow_code: bool) -> PyResult {
    Reader { t, source, allow_code, depth: 0, remembered: Vec::new() }.required("object")
}

struct Reader<'t, S> {
    t: &'t Thread,
    source: S,
    allow_code: bool,
    depth: u32,
    /// An immutable value's place stays empty until all of it has been read.
    remembered: Vec<Option<Value>>,
}

impl<S: Source> Reader<'_, S> {
    #[cold]
    fn bad<T>(&self, problem: &str) -> PyResult<T> {
        raise!(self.t, ValueError, "bad marshal data ({problem})")
    }

    #[inline]
    fn take(&mut self, count: usize) -> PyResult<&[u8]> {
        let t = self.t;
        self.source.take(t, count)?.ok_or_else(|| error!(t, EOFError, "{}", S::SHORTAGE))
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> PyResult<[u8; N]> {
        Ok(self.take(N)?.try_into().expect("the length is as asked"))
    }

    #[inline]
    fn byte(&mut self, place: &str) -> PyResult<u8> {
        let t = self.t;
        self.source.take(t, 1)?.map(|bytes| bytes[0]).ok_or_else(|| error!(t, EOFError, "EOF read where {place} expected"))
    }

    fn word(&mut self) -> PyResult<i32> {
        self.array().map(i32::from_le_bytes)
    }

    fn size(&mut self, of: &str) -> PyResult<usize> {
        usize::try_from(self.word()?).or_else(|_| self.bad(&format!("{of} size out of range")))
    }

    fn float(&mut self, as_text: bool) -> PyResult<f64> {
        if !as_text {
            return self.array().map(f64::from_le_bytes);
        }
        let (t, length) = (self.t, self.byte("not")?);
        let text = self.take(length.into())?;
        number::parse_float(t, &String::from_utf8_lossy(text).into_owned().into())
    }

    fn long(&mut self) -> PyResult {
        let count = self.word()?;
        let bytes = self.take(count.unsigned_abs() as usize * 2)?;
        let digits: Vec<u16> = bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect();
        if digits.iter().any(|digit| digit >> DIGIT_BITS != 0) {
            return self.bad("digit out of range in long");
        }
        if digits.last() == Some(&0) {
            return self.bad("unnormalized long data");
        }
        Ok(long_from_digits(count < 0, digits.into_iter()).into())
    }

    fn string(&mut self, kind: u8) -> PyResult<Ref<Str>> {
        let is_short = matches!(kind, tag::SHORT_ASCII | tag::SHORT_ASCII_INTERNED);
        let (t, length) = (self.t, if is_short { self.byte("not")?.into() } else { self.size("string")? });
        let text = self.take(length)?;
        match kind {
            tag::STR => decode_text(t, text),
            tag::INTERNED => intern_text(t, text),
            tag::ASCII_INTERNED | tag::SHORT_ASCII_INTERNED => Ok(Str::interned_latin1(text)),
            _ => Str::from_ascii_bytes(text).map_or_else(|| Str::decode(t, text, "latin-1", "strict"), Ok),
        }
    }

    #[inline]
    fn required(&mut self, container: &str) -> PyResult {
        self.value()?.ok_or_else(|| error!(self.t, TypeError, "NULL object in marshal data for {container}"))
    }

    fn items(&mut self, count: usize, container: &str) -> PyResult<Vec<Value>> {
        let mut items = Vec::with_capacity(count.min(TRUSTED_COUNT));
        for _ in 0..count {
            items.push(self.required(container)?);
        }
        Ok(items)
    }

    fn tuple(&mut self, count: usize) -> PyResult<Ref<Tuple>> {
        if count > TRUSTED_COUNT {
            return Ok(Tuple::from_vec(self.items(count, "tuple")?));
        }
        let mut outcome = Ok(());
        let tuple = Tuple::from_fn(count, |_| {
            let item = outcome.and_then(|()| self.required("tuple"));
            item.inspect_err(|&raised| outcome = Err(raised)).unwrap_or_default()
        });
        outcome.map(|()| tuple)
    }

    /// `None` is the mark that ends a dict.
    fn value(&mut self) -> PyResult<Option<Value>> {
        let first = self.byte("object")?;
        let kind = first & !tag::REMEMBER;
        let singleton = match kind {
            tag::NULL => return Ok(None),
            tag::NONE => Value::none(),
            tag::TRUE | tag::FALSE => (kind == tag::TRUE).into(),
            tag::ELLIPSIS => Value::ellipsis(),
            tag::STOP_ITERATION => exception::StopIteration::static_type().into(),
            tag::REFERENCE => {
                let index = self.word()? as usize;
                self.remembered.get(index).cloned().flatten().map_or_else(|| self.bad("invalid reference"), Ok)?
            }
            _ => {
                let place = (first != kind).then_some(self.remembered.len());
                self.remembered.extend(place.map(|_| None));
                let value = self.object(kind, place)?;
                return Ok(Some(self.remember(place, value)));
            }
        };
        Ok(Some(singleton))
    }

    fn remember<V: Clone + Into<Value>>(&mut self, place: Option<usize>, value: V) -> V {
        if let Some(place) = place {
            self.remembered[place] = Some(value.clone().into());
        }
        value
    }

    fn object(&mut self, kind: u8, place: Option<usize>) -> PyResult {
        Ok(match kind {
            tag::INT => self.word()?.into(),
            tag::INT64 => i64::from_le_bytes(self.array()?).into(),
            tag::LONG => self.long()?,
            tag::FLOAT | tag::TEXT_FLOAT => self.float(kind == tag::TEXT_FLOAT)?.into(),
            tag::COMPLEX | tag::TEXT_COMPLEX => {
                let as_text = kind == tag::TEXT_COMPLEX;
                Complex::new(self.float(as_text)?, self.float(as_text)?).into()
            }
            tag::BYTES => {
                let length = self.size("bytes object")?;
                Bytes::new(self.take(length)?).into()
            }
            tag::STR | tag::INTERNED | tag::ASCII | tag::ASCII_INTERNED | tag::SHORT_ASCII | tag::SHORT_ASCII_INTERNED => {
                self.string(kind)?.into()
            }
            _ => {
                self.depth += 1;
                if self.depth > MAX_DEPTH {
                    raise!(self.t, ValueError, "recursion limit exceeded");
                }
                self.t.check_stack(" while unmarshalling")?;
                let container = self.container(kind, place)?;
                self.depth -= 1;
                container
            }
        })
    }

    fn container(&mut self, kind: u8, place: Option<usize>) -> PyResult {
        let t = self.t;
        Ok(match kind {
            tag::SHORT_TUPLE | tag::TUPLE => {
                let count = if kind == tag::TUPLE { self.size("tuple")? } else { self.byte("not")?.into() };
                self.tuple(count)?.into()
            }
            tag::CODE if self.allow_code => self.code()?.into(),
            tag::CODE => raise!(t, ValueError, "unmarshalling code objects is disallowed"),
            tag::LIST => {
                let (count, list) = (self.size("list")?, self.remember(place, List::new()));
                (0..count).try_for_each(|_| self.required("list").map(|item| list.push(item)))?;
                list.into()
            }
            tag::DICT => {
                let dict = self.remember(place, Dict::new());
                while let Some(key) = self.value()?
                    && let Some(value) = self.value()?
                {
                    dict.set(t, key, value)?;
                }
                dict.into()
            }
            tag::SET => {
                let (count, set) = (self.size("set")?, self.remember(place, Set::new()));
                (0..count).try_for_each(|_| set.add(t, self.required("set")?))?;
                set.into()
            }
            tag::FROZEN_SET => {
                let count = self.size("set")?;
                FrozenSet::from_items(t, &self.items(count, "set")?)?.into()
            }
            tag::SLICE => Slice::new(self.required("object")?, self.required("object")?, self.required("object")?).into(),
            _ => return self.bad("unknown type code"),
        })
    }

    fn field<T: Object>(&mut self) -> PyResult<Ref<T>> {
        self.required("object")?.into_ref().map_err(|_| error!(self.t, SystemError, "bad argument to internal function"))
    }

    fn code(&mut self) -> PyResult<Ref<Code>> {
        let parts = Parts {
            arg_count: self.word()? as u32,
            posonly_arg_count: self.word()? as u32,
            kwonly_arg_count: self.word()? as u32,
            stack_size: self.word()? as u32,
            flags: CodeFlags::from_bits_retain(self.word()? as u32),
            bytecode: self.field()?,
            consts: self.field()?,
            names: self.field()?,
            local_names: self.field()?,
            local_kinds: self.field()?,
            filename: self.field()?,
            name: self.field()?,
            qualname: self.field()?,
            first_line: self.word()?,
            position_table: self.field()?,
            exception_table: self.field()?,
        };
        Code::new(self.t, parts)
    }
}
