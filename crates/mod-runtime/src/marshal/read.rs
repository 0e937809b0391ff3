//! Reading values. No length in the data is trusted further than the data that follows it.

use taipan_bytecode::CodeFlags;
use taipan_bytecode::marshal::{DIGIT_BITS, long_from_digits, tag};
use taipan_core::code::{Parts, decode_text, intern_text};
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;
use taipan_core::{Code, Complex, Set, Slice};

use super::MAX_DEPTH;

/// A file is asked for at most this many bytes at a time.
const CHUNK: usize = 1 << 20;

const NO_OBJECT: &str = "EOF read where object expected";
const NO_LENGTH: &str = "EOF read where not expected";

#[cold]
fn too_short(t: &Thread, message: &str) -> Raised {
    error!(t, EOFError, "{message}")
}

pub(super) trait Source {
    const SHORTAGE: &'static str;

    /// The next `count` bytes, or `None` if there are fewer.
    fn take(&mut self, t: &Thread, count: usize) -> PyResult<Option<&[u8]>>;

    /// Whether `count` more bytes could be taken.
    fn has(&mut self, t: &Thread, count: usize) -> PyResult<bool>;

    /// How many values are likely to be referred back to.
    fn likely_references(&self) -> usize {
        0
    }
}

impl Source for &[u8] {
    const SHORTAGE: &'static str = "marshal data too short";

    #[inline(always)]
    fn take(&mut self, _t: &Thread, count: usize) -> PyResult<Option<&[u8]>> {
        Ok(self.split_off(..count))
    }

    fn has(&mut self, _t: &Thread, count: usize) -> PyResult<bool> {
        Ok(count <= self.len())
    }

    fn likely_references(&self) -> usize {
        (self.len() / 32).min(4096)
    }
}

/// Reads no further than it must, so that the next value can be loaded from the same file.
pub(super) struct File<'a> {
    file: &'a Value,
    buffer: Vec<u8>,
    /// How much of the buffer has been taken.
    taken: usize,
}

impl<'a> File<'a> {
    pub(super) fn new(file: &'a Value) -> Self {
        Self { file, buffer: Vec::new(), taken: 0 }
    }
}

impl Source for File<'_> {
    const SHORTAGE: &'static str = NO_LENGTH;

    fn take(&mut self, t: &Thread, count: usize) -> PyResult<Option<&[u8]>> {
        if self.taken == self.buffer.len() {
            self.buffer.clear();
            self.taken = 0;
        }
        let is_enough = self.has(t, count)?;
        Ok(is_enough.then(|| {
            self.taken += count;
            &self.buffer[self.taken - count..self.taken]
        }))
    }

    fn has(&mut self, t: &Thread, count: usize) -> PyResult<bool> {
        while let Some(missing @ 1..) = (self.taken + count).checked_sub(self.buffer.len()) {
            let (wanted, room) = (missing.min(CHUNK), ByteArray::new(&[]));
            room.resize(t, wanted)?;
            let filled = number::to_isize(t, &call_method!(t, self.file, "readinto", &room)?)?;
            if filled > wanted as isize {
                raise!(t, ValueError, "read() returned too much data: {wanted} bytes requested, {filled} returned");
            }
            if filled < wanted as isize || room.len() != wanted {
                return Ok(false);
            }
            self.buffer.extend_from_slice(&room.view());
        }
        Ok(true)
    }
}

pub(super) fn read(t: &Thread, source: impl Source, allow_code: bool) -> PyResult {
    let (remembered, items) = (Vec::with_capacity(source.likely_references()), Vec::with_capacity(128));
    Reader { t, source, allow_code, depth: 0, mutable_depth: 0, remembered, open_tuples: Vec::new(), items }
        .required("object")
}

struct Reader<'t, S> {
    t: &'t Thread,
    source: S,
    allow_code: bool,
    depth: u32,
    /// How many lists and dicts are being read.
    mutable_depth: u32,
    /// What back references find. An immutable value is `None` until it has been read.
    remembered: Vec<Option<Value>>,
    /// The tuples among those that are still being read, innermost last.
    open_tuples: Vec<OpenTuple>,
    /// The items so far of every tuple that is being read, innermost last.
    items: Vec<Value>,
}

/// A tuple may contain itself, but only by way of a list or a dict.
struct OpenTuple {
    place: usize,
    len: usize,
    mutable_depth: u32,
    /// Made before its items, if one of them refers to it.
    early: Option<Ref<Tuple>>,
}

impl<S: Source> Reader<'_, S> {
    #[cold]
    fn bad<T>(&self, problem: &str) -> PyResult<T> {
        raise!(self.t, ValueError, "bad marshal data ({problem})")
    }

    #[inline(always)]
    fn take(&mut self, count: usize) -> PyResult<&[u8]> {
        let t = self.t;
        self.source.take(t, count)?.ok_or_else(|| too_short(t, S::SHORTAGE))
    }

    #[inline(always)]
    fn array<const N: usize>(&mut self) -> PyResult<[u8; N]> {
        Ok(self.take(N)?.try_into().expect("the length is as asked"))
    }

    /// `shortage` is the message if there is none.
    #[inline(always)]
    fn byte(&mut self, shortage: &str) -> PyResult<u8> {
        let t = self.t;
        self.source.take(t, 1)?.map(|bytes| bytes[0]).ok_or_else(|| too_short(t, shortage))
    }

    #[inline(always)]
    fn word(&mut self) -> PyResult<i32> {
        self.array().map(i32::from_le_bytes)
    }

    #[inline(always)]
    fn size(&mut self, of: &str) -> PyResult<usize> {
        usize::try_from(self.word()?).or_else(|_| self.bad(&format!("{of} size out of range")))
    }

    fn float(&mut self, as_text: bool) -> PyResult<f64> {
        if !as_text {
            return self.array().map(f64::from_le_bytes);
        }
        let (t, length) = (self.t, self.byte(NO_LENGTH)?);
        let text = self.take(length.into())?;
        number::parse_float(t, &String::from_utf8_lossy(text).into_owned().into())
    }

    #[inline(never)]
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

    #[inline(always)]
    fn string(&mut self, kind: u8) -> PyResult<Ref<Str>> {
        let is_short = matches!(kind, tag::SHORT_ASCII | tag::SHORT_ASCII_INTERNED);
        let (t, length) = (self.t, if is_short { self.byte(NO_LENGTH)?.into() } else { self.size("string")? });
        let text = self.take(length)?;
        match kind {
            tag::STR => decode_text(t, text),
            tag::INTERNED => intern_text(t, text),
            tag::ASCII_INTERNED | tag::SHORT_ASCII_INTERNED => Ok(Str::interned_latin1(text)),
            _ => Str::from_ascii_bytes(text).map_or_else(|| Str::decode(t, text, "latin-1", "strict"), Ok),
        }
    }

    /// Most of a compiled module is back references and names, so those are read in line.
    #[inline(always)]
    fn required(&mut self, container: &str) -> PyResult {
        const NAME: u8 = tag::SHORT_ASCII_INTERNED | tag::REMEMBER;
        match self.byte(NO_OBJECT)? {
            tag::REFERENCE => self.reference(),
            NAME => self.name(),
            first => self.value(first)?.ok_or_else(|| self.misplaced_end(container)),
        }
    }

    #[cold]
    fn misplaced_end(&self, container: &str) -> Raised {
        error!(self.t, TypeError, "NULL object in marshal data for {container}")
    }

    /// `None` is the mark that ends a dict.
    fn optional(&mut self) -> PyResult<Option<Value>> {
        let first = self.byte(NO_OBJECT)?;
        self.value(first)
    }

    #[inline(never)]
    fn name(&mut self) -> PyResult {
        let name = Value::from(self.string(tag::SHORT_ASCII_INTERNED)?);
        self.remembered.push(Some(name.clone()));
        Ok(name)
    }

    /// Reads `count` values onto `self.items`, and returns where they start.
    #[inline(always)]
    fn stack_items(&mut self, count: usize, container: &str) -> PyResult<usize> {
        let start = self.items.len();
        for _ in 0..count {
            let item = self.required(container)?;
            self.items.push(item);
        }
        Ok(start)
    }

    #[inline(never)]
    fn tuple(&mut self, len: usize, place: Option<usize>) -> PyResult<Ref<Tuple>> {
        if let Some(place) = place {
            self.open_tuples.push(OpenTuple { place, len, mutable_depth: self.mutable_depth, early: None });
        }
        let start = self.stack_items(len, "tuple")?;
        let mut items = self.items.drain(start..);
        let Some(early) = place.and_then(|_| self.open_tuples.pop()?.early) else {
            return Ok(Tuple::from_fn(len, |_| items.next().expect("there are that many")));
        };
        for (slot, item) in early.as_slice().iter().map(std::ptr::from_ref).zip(items) {
            #[expect(unsafe_code, reason = "a tuple can come to contain itself in no other way")]
            // SAFETY: only the values being read refer to the tuple, and nothing is borrowing its items.
            drop(unsafe { slot.cast_mut().replace(item) });
        }
        Ok(early)
    }

    #[inline(always)]
    fn reference(&mut self) -> PyResult {
        let place = self.word()? as usize;
        match self.remembered.get(place) {
            Some(Some(value)) => Ok(value.clone()),
            _ => self.open_tuple(place),
        }
    }

    #[cold]
    fn open_tuple(&mut self, place: usize) -> PyResult {
        let t = self.t;
        let is_wanted = |tuple: &&mut OpenTuple| tuple.place == place && tuple.mutable_depth < self.mutable_depth;
        let Some(OpenTuple { len, early, .. }) = self.open_tuples.iter_mut().find(is_wanted) else {
            return self.bad("invalid reference");
        };
        if early.is_none() {
            // Each item that is still to come takes at least a byte.
            if !self.source.has(t, len.saturating_sub(self.items.len() + 1))? {
                return Err(too_short(t, NO_OBJECT));
            }
            // With a list in every slot, the tuple cannot be hashed or taken for acyclic before it is filled.
            let placeholder = List::new();
            *early = Some(Tuple::try_from_fn(t, *len, |_| placeholder.to_value())?);
        }
        Ok(early.clone().into())
    }

    #[inline(never)]
    fn mutable_container(&mut self, kind: u8, place: Option<usize>) -> PyResult {
        let t = self.t;
        if kind == tag::LIST {
            let (count, list) = (self.size("list")?, self.remember(place, List::new()));
            (0..count).try_for_each(|_| list.try_push(t, self.required("list")?))?;
            return Ok(list.into());
        }
        let dict = self.remember(place, Dict::new());
        while let Some(key) = self.optional()?
            && let Some(value) = self.optional()?
        {
            dict.set(t, key, value)?;
        }
        Ok(dict.into())
    }

    /// The value that starts with that byte.
    #[inline(never)]
    fn value(&mut self, first: u8) -> PyResult<Option<Value>> {
        let kind = first & !tag::REMEMBER;
        let singleton = match kind {
            tag::NULL => return Ok(None),
            tag::NONE => Value::none(),
            tag::TRUE | tag::FALSE => (kind == tag::TRUE).into(),
            tag::ELLIPSIS => Value::ellipsis(),
            tag::STOP_ITERATION => exception::StopIteration::static_type().into(),
            tag::REFERENCE => self.reference()?,
            _ => {
                let place = (first != kind).then_some(self.remembered.len());
                if place.is_some() {
                    self.remembered.push(None);
                }
                let value = self.object(kind, place)?;
                return Ok(Some(self.remember(place, value)));
            }
        };
        Ok(Some(singleton))
    }

    #[inline]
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
                Bytes::new_as(self.t, Bytes::static_type(), self.take(length)?)?.into()
            }
            tag::STR
            | tag::INTERNED
            | tag::ASCII
            | tag::ASCII_INTERNED
            | tag::SHORT_ASCII
            | tag::SHORT_ASCII_INTERNED => self.string(kind)?.into(),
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
                let count = if kind == tag::TUPLE { self.size("tuple")? } else { self.byte(NO_LENGTH)?.into() };
                self.tuple(count, place)?.into()
            }
            tag::CODE if self.allow_code => self.code()?.into(),
            tag::CODE => raise!(t, ValueError, "unmarshalling code objects is disallowed"),
            tag::LIST | tag::DICT => {
                self.mutable_depth += 1;
                let container = self.mutable_container(kind, place)?;
                self.mutable_depth -= 1;
                container
            }
            tag::SET => {
                let (count, set) = (self.size("set")?, self.remember(place, Set::new()));
                (0..count).try_for_each(|_| set.add(t, self.required("set")?))?;
                set.into()
            }
            tag::FROZEN_SET => {
                let count = self.size("set")?;
                let start = self.stack_items(count, "set")?;
                FrozenSet::from_items(t, self.items.drain(start..).as_slice())?.into()
            }
            tag::SLICE => {
                Slice::new(self.required("object")?, self.required("object")?, self.required("object")?).into()
            }
            _ => return self.bad("unknown type code"),
        })
    }

    #[inline(always)]
    fn field<T: Object>(&mut self) -> PyResult<Ref<T>> {
        self.required("object")?
            .into_ref()
            .map_err(|_| error!(self.t, SystemError, "bad argument to internal function"))
    }

    #[inline(never)]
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
