//! Writing values, in any version of the format.

use taipan_bytecode::marshal::{Output, tag};
use taipan_core::prelude::*;
use taipan_core::set::{FrozenSet, Table};
use taipan_core::{Code, Complex, Float, Int, Set, Slice};
use taipan_hashtable::AddressTable;
use taipan_numeric::float::{self, Notation, Style};

use super::MAX_DEPTH;

// The versions that brought each feature.
const BINARY_FLOATS: i32 = 2;
const REFERENCES: i32 = 3;
const SHORT_FORMS: i32 = 4;
const SLICES: i32 = 5;

// How many references are accounted for, by how a value was reached.
const BORROWED: u32 = 1;
const FETCHED: u32 = 2;

pub(super) fn write(t: &Thread, value: &Value, version: i32, allow_code: bool, depth: u32) -> PyResult<Vec<u8>> {
    let mut writer = Writer {
        t,
        out: Output::default(),
        version,
        allow_code,
        depth,
        remembered: Default::default(),
        unfinished: Vec::new(),
    };
    // A module's code is always marked, so that its bytes do not depend on how the caller holds it.
    writer.value(value, if value.is_exactly::<Code>() { 0 } else { BORROWED })?;
    Ok(writer.out.0)
}

fn singleton_tag(value: &Value) -> Option<u8> {
    match value {
        _ if value.is_none() => Some(tag::NONE),
        _ if value.is_true() => Some(tag::TRUE),
        _ if value.is_false() => Some(tag::FALSE),
        _ if value.is(&Value::ellipsis()) => Some(tag::ELLIPSIS),
        _ => value.is(&exception::StopIteration::static_type().as_value()).then_some(tag::STOP_ITERATION),
    }
}

struct Writer<'t> {
    t: &'t Thread,
    out: Output,
    version: i32,
    allow_code: bool,
    depth: u32,
    /// By address. Holding each object keeps its address from being reused.
    remembered: AddressTable<(usize, Value)>,
    /// The addresses of the code objects and slices being written, which cannot be read back if they contain themselves.
    unfinished: Vec<u64>,
}

impl Writer<'_> {
    fn unmarshallable<T>(&self) -> PyResult<T> {
        raise!(self.t, ValueError, "unmarshallable object")
    }

    fn size(&self, size: usize) -> PyResult<usize> {
        if i32::try_from(size).is_ok() { Ok(size) } else { self.unmarshallable() }
    }

    fn values<'v>(&mut self, values: impl IntoIterator<Item = &'v Value>) -> PyResult<()> {
        values.into_iter().try_for_each(|value| self.value(value, BORROWED))
    }

    /// An object with no more than `known_references` cannot be met again, and is not remembered.
    #[inline]
    fn value(&mut self, value: &Value, known_references: u32) -> PyResult<()> {
        if self.depth >= MAX_DEPTH {
            raise!(self.t, ValueError, "object too deeply nested to marshal");
        }
        match (value.header(), value.as_small().map(i32::try_from)) {
            (_, Some(Ok(small))) => self.out.counted(tag::INT, small as usize),
            (None, _) => self.object(value, 0)?,
            (Some(header), _) => self.pointer(value, header.refcount() > known_references)?,
        }
        Ok(())
    }

    fn pointer(&mut self, value: &Value, is_shared: bool) -> PyResult<()> {
        let string = value.downcast_exact::<Str>();
        if let Some(tag) = (is_shared && string.is_none()).then(|| singleton_tag(value)).flatten() {
            self.out.byte(tag);
            return Ok(());
        }
        let mut mark = 0;
        // Interned strings are always marked, so that a module's bytes do not depend on who else holds its names.
        if (is_shared || string.is_some_and(Str::is_interned)) && self.version >= REFERENCES {
            let next = self.remembered.len();
            let index = self.remembered.get_or_set(value.word() as usize, || (next, value.clone())).0;
            if index < next {
                if string.is_none() && self.unfinished.contains(&value.word()) {
                    raise!(self.t, ValueError, "cannot marshal recursion {} objects", value.type_name());
                }
                self.out.counted(tag::REFERENCE, index);
                return Ok(());
            }
            mark = tag::REMEMBER;
        }
        if let Some(string) = string {
            return self.string(string, mark);
        }
        self.t.check_stack(" while marshalling")?;
        let outer = self.unfinished.len();
        if mark != 0 && (value.is_exactly::<Code>() || value.is_exactly::<Slice>()) {
            self.unfinished.push(value.word());
        }
        self.depth += 1;
        self.object(value, mark)?;
        self.unfinished.truncate(outer);
        self.depth -= 1;
        Ok(())
    }

    fn object(&mut self, value: &Value, mark: u8) -> PyResult<()> {
        if value.is_exactly::<Int>() {
            match number::as_i64(value) {
                Some(small) => self.out.int(mark, small),
                None => self.out.long(mark, &number::to_big(self.t, value)?),
            }
        } else if value.is_exactly::<Float>() {
            self.floats([tag::FLOAT | mark, tag::TEXT_FLOAT | mark], &[number::to_f64(self.t, value)?]);
        } else if let Some(complex) = value.downcast_exact::<Complex>() {
            self.floats([tag::COMPLEX | mark, tag::TEXT_COMPLEX | mark], &[complex.real, complex.imaginary]);
        } else if let Some(bytes) = value.downcast_exact::<Bytes>() {
            self.size(bytes.len())?;
            self.out.bytes(tag::BYTES | mark, bytes.as_slice());
        } else if Buffer::is_supported_by(value) {
            let buffer = Buffer::readable(self.t, value).or_else(|_| self.unmarshallable())?;
            self.size(buffer.len())?;
            self.out.bytes(tag::BYTES | mark, buffer.as_slice());
        } else {
            self.container(value, mark)?;
        }
        Ok(())
    }

    fn container(&mut self, value: &Value, mark: u8) -> PyResult<()> {
        if let Some(tuple) = value.downcast_exact::<Tuple>() {
            match self.size(tuple.len())? {
                length if self.version >= SHORT_FORMS => self.out.tuple(mark, length),
                length => self.out.counted(tag::TUPLE | mark, length),
            }
            self.values(tuple.as_slice())
        } else if let Some(code) = value.downcast::<Code>() {
            self.code(code, mark)
        } else if let Some(list) = value.downcast_exact::<List>() {
            let len = self.size(list.len())?;
            self.out.counted(tag::LIST | mark, len);
            // An item's `__buffer__` could shorten the list.
            (0..len).try_for_each(|at| self.value(&list.get(at).map_or_else(|| self.unmarshallable(), Ok)?, FETCHED))
        } else if let Some(dict) = value.downcast_exact::<Dict>() {
            self.out.byte(tag::DICT | mark);
            dict.entries()
                .try_for_each(|(key, value)| self.value(&key, FETCHED).and_then(|()| self.value(&value, FETCHED)))?;
            self.out.byte(tag::NULL);
            Ok(())
        } else if let Some(set) =
            Table::of(value).filter(|_| value.is_exactly::<Set>() || value.is_exactly::<FrozenSet>())
        {
            self.set(if value.is_exactly::<Set>() { tag::SET } else { tag::FROZEN_SET } | mark, set)
        } else if let Some(slice) = value.downcast::<Slice>().filter(|_| self.version >= SLICES) {
            self.out.byte(tag::SLICE | mark);
            self.values([&slice.start, &slice.stop, &slice.step])
        } else {
            self.unmarshallable()
        }
    }

    fn string(&mut self, string: &Str, mark: u8) -> PyResult<()> {
        let encoded;
        let text = match string.as_ascii() {
            Some(ascii) => ascii.as_bytes(),
            None => {
                encoded = string.encode(self.t, "utf-8", "surrogatepass")?;
                encoded.as_slice()
            }
        };
        self.size(text.len())?;
        match self.version {
            SHORT_FORMS.. => self.out.str(mark, text, string.is_interned()),
            REFERENCES if string.is_interned() => self.out.bytes(tag::INTERNED | mark, text),
            _ => self.out.bytes(tag::STR | mark, text),
        }
        Ok(())
    }

    fn floats(&mut self, [binary, textual]: [u8; 2], values: &[f64]) {
        if self.version >= BINARY_FLOATS {
            return self.out.floats(binary, values);
        }
        self.out.byte(textual);
        for &value in values {
            let mut text = String::new();
            float::write(&mut text, value, Notation::General(17), Style::default());
            self.out.byte(text.len() as u8);
            self.out.0.extend(text.bytes());
        }
    }

    /// Members go in the order of their own encodings, which unlike their hashes is the same in every process.
    fn set(&mut self, tag: u8, set: &Table) -> PyResult<()> {
        let key = |item: &Value| {
            if set.len() > 1 { write(self.t, item, self.version, self.allow_code, self.depth) } else { Ok(Vec::new()) }
        };
        let encode = |item: Value| Ok((key(&item)?, item));
        let mut items = set.items().map(encode).collect::<PyResult<Vec<_>>>()?;
        items.sort_by(|a, b| a.0.cmp(&b.0));
        self.out.counted(tag, self.size(items.len())?);
        items.iter().try_for_each(|(_, item)| self.value(item, FETCHED))
    }

    fn code(&mut self, code: &Code, mark: u8) -> PyResult<()> {
        if !self.allow_code {
            raise!(self.t, ValueError, "marshalling code objects is disallowed");
        }
        self.out.byte(tag::CODE | mark);
        for word in [code.arg_count, code.posonly_arg_count, code.kwonly_arg_count, code.stack_size, code.flags.bits()]
        {
            self.out.word(word);
        }
        let filename = code.filename.get();
        let tables = [
            code.bytecode().as_value(),
            code.consts().as_value(),
            code.names().as_value(),
            code.local_names().as_value(),
        ];
        self.values(Borrowed::as_values(&tables))?;
        let labels =
            [code.local_kinds().as_value(), filename.as_value(), code.name.as_value(), code.qualname.as_value()];
        self.values(Borrowed::as_values(&labels))?;
        self.out.word(code.first_line as u32);
        self.values(Borrowed::as_values(&[code.position_table().as_value(), code.exception_table().as_value()]))
    }
}
