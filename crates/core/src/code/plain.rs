//! Making objects of what the compiler produces.

use super::{Code, Parts};
use crate::Slice;
use crate::prelude::*;
use crate::set::FrozenSet;
use foldhash::HashMap;
use taipan_bytecode::marshal::is_name_like;
use taipan_bytecode::{Constant, Name};

impl Code {
    pub fn from_plain(t: &Thread, code: &taipan_bytecode::Code) -> PyResult<Ref<Self>> {
        let filename = intern_text(t, code.filename.as_bytes())?;
        Loader { t, filename, shared: HashMap::default(), tuples: HashMap::default(), tables: HashMap::default() }
            .code(code)
    }
}

/// Decodes UTF-8 in which surrogates may stand.
pub fn decode_text(t: &Thread, text: &[u8]) -> PyResult<Ref<Str>> {
    match Str::from_ascii_bytes(text).or_else(|| str::from_utf8(text).ok().map(Str::new)) {
        Some(text) => Ok(text),
        None => Str::decode(t, text, "utf-8", "surrogatepass"),
    }
}

pub fn intern_text(t: &Thread, text: &[u8]) -> PyResult<Ref<Str>> {
    if text.is_ascii() { Ok(Str::interned_latin1(text)) } else { Ok(decode_text(t, text)?.intern()) }
}

/// Equal constants anywhere in one compilation become one object.
struct Loader<'a> {
    t: &'a Thread,
    filename: Ref<Str>,
    shared: HashMap<&'a Constant, Value>,
    tuples: HashMap<&'a [Constant], Ref<Tuple>>,
    tables: HashMap<&'a [u8], Ref<Bytes>>,
}

fn names(names: &[Name]) -> Ref<Tuple> {
    Tuple::from_fn(names.len(), |index| Str::interned(&names[index]).into())
}

impl<'a> Loader<'a> {
    fn code(&mut self, code: &'a taipan_bytecode::Code) -> PyResult<Ref<Code>> {
        let kinds: Vec<u8> = code.local_kinds.iter().map(|kind| kind.bits()).collect();
        let parts = Parts {
            arg_count: code.arg_count,
            posonly_arg_count: code.posonly_arg_count,
            kwonly_arg_count: code.kwonly_arg_count,
            stack_size: code.stack_size,
            flags: code.flags,
            bytecode: Bytes::new(&code.bytecode),
            consts: self.tuple(&code.consts)?,
            names: names(&code.names),
            local_names: names(&code.local_names),
            local_kinds: Bytes::new(&kinds),
            filename: self.filename.clone(),
            name: Str::interned(&code.name),
            qualname: Str::interned(&code.qualname),
            first_line: code.first_line,
            position_table: self.table(&code.position_table),
            exception_table: self.table(&code.exception_table),
        };
        Code::new(self.t, parts)
    }

    fn table(&mut self, table: &'a [u8]) -> Ref<Bytes> {
        self.tables.entry(table).or_insert_with(|| Bytes::new(table)).clone()
    }

    fn tuple(&mut self, items: &'a [Constant]) -> PyResult<Ref<Tuple>> {
        self.t.check_stack(" during compilation")?;
        if let Some(known) = self.tuples.get(items) {
            return Ok(known.clone());
        }
        let tuple = Tuple::from_vec(items.iter().map(|item| self.constant(item)).collect::<PyResult<_>>()?);
        self.tuples.insert(items, tuple.clone());
        Ok(tuple)
    }

    fn constant(&mut self, constant: &'a Constant) -> PyResult {
        let t = self.t;
        match constant {
            Constant::None => Ok(Value::none()),
            Constant::Ellipsis => Ok(Value::ellipsis()),
            Constant::Bool(value) => Ok((*value).into()),
            Constant::Int(value) => Ok((*value).into()),
            Constant::Float(value) => Ok((*value).into()),
            Constant::Str(text) if is_name_like(text.as_bytes()) => Ok(Str::interned_latin1(text.as_bytes()).into()),
            Constant::Tuple(items) => Ok(self.tuple(items)?.into()),
            Constant::Code(code) => Ok(self.code(code)?.into()),
            Constant::Str(text) => self.share(constant, |_| Ok(decode_text(t, text.as_bytes())?.into())),
            Constant::Bytes(bytes) => self.share(constant, |_| Ok(Bytes::new(bytes).into())),
            Constant::BigInt(value) => self.share(constant, |_| Ok(number::BigInt::clone(value).into())),
            Constant::Complex(real, imag) => self.share(constant, |_| Ok(crate::Complex::new(*real, *imag).into())),
            Constant::FrozenSet(items) => {
                self.share(constant, |this| Ok(FrozenSet::from_items(t, this.tuple(items)?.as_slice())?.into()))
            }
            Constant::Slice(parts) => self.share(constant, |this| {
                Ok(Slice::new(this.constant(&parts[0])?, this.constant(&parts[1])?, this.constant(&parts[2])?).into())
            }),
        }
    }

    fn share(&mut self, constant: &'a Constant, make: impl FnOnce(&mut Self) -> PyResult) -> PyResult {
        if let Some(known) = self.shared.get(constant) {
            return Ok(known.clone());
        }
        let value = make(self)?;
        self.shared.insert(constant, value.clone());
        Ok(value)
    }
}
