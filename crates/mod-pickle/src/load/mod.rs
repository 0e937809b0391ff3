//! Running a pickle.

mod atoms;
mod containers;
mod input;
mod objects;
mod stack;

pub use input::{File, Input};
pub use objects::find_global;
pub use stack::Memo;

use crate::opcode::*;
use crate::{HIGHEST_PROTOCOL, unpickling_error};
use stack::Stack;
use std::cell::{Cell, RefCell};
use taipan_core::Set;
use taipan_core::prelude::*;

const DEFAULT_CODEC: (&str, &str) = ("ASCII", "strict");

#[derive(Clone, Trace)]
pub struct Settings {
    pub fix_imports: bool,
    /// How the 8-bit strings of Python 2 are decoded. The encoding "bytes" leaves them as they are.
    codec: Option<(String, String)>,
    /// An iterator over the buffers that were left out of the pickle.
    buffers: Option<Value>,
}

impl Settings {
    pub fn new(t: &Thread, fix_imports: bool, encoding: &str, errors: &str, buffers: Option<&Value>) -> PyResult<Self> {
        let buffers = buffers.and_then(Value::unless_none).map(|buffers| ops::iter(t, buffers)).transpose()?;
        let codec = ((encoding, errors) != DEFAULT_CODEC).then(|| (encoding.into(), errors.into()));
        Ok(Self { fix_imports, codec, buffers })
    }

    /// The encoding and the error handler.
    fn codec(&self) -> (&str, &str) {
        self.codec.as_ref().map_or(DEFAULT_CODEC, |(encoding, errors)| (encoding, errors))
    }
}

/// What Python code can see of an unpickler while it runs.
#[derive(Default, Trace)]
pub struct Progress {
    /// Never borrowed across Python code.
    pub memo: RefCell<Memo>,
    pub protocol: Cell<u8>,
}

struct Loader<'a> {
    t: &'a Thread,
    input: Input,
    stack: Stack,
    settings: &'a Settings,
    progress: &'a Progress,
    /// The `Unpickler`, if there is one. Its methods may be overridden.
    owner: Option<&'a Value>,
}

pub fn unpickle(t: &Thread, input: Input, settings: &Settings, progress: &Progress, owner: Option<&Value>) -> PyResult {
    progress.protocol.set(0);
    let mut loader = Loader { t, input, stack: Stack::new(), settings, progress, owner };
    loader.run()?;
    loader.input.settle(t)?;
    loader.stack.pop(t)
}

impl Loader<'_> {
    /// The instructions that most pickles are made of. Each arm that makes a value leaves it to be pushed.
    fn run(&mut self) -> PyResult<()> {
        let t = self.t;
        loop {
            let value = match self.input.opcode(t)? {
                STOP => return Ok(()),
                MEMOIZE => {
                    let object = self.stack.top(t)?.clone();
                    let _displaced = self.progress.memo.borrow_mut().append(object);
                    continue;
                }
                SHORT_BINUNICODE => self.short_text()?,
                BINUNICODE => self.text::<4>()?,
                BININT1 => self.input.array::<1>(t)?[0].into(),
                BININT2 => u16::from_le_bytes(self.input.array(t)?).into(),
                BININT => i32::from_le_bytes(self.input.array(t)?).into(),
                BINFLOAT => f64::from_be_bytes(self.input.array(t)?).into(),
                BINGET => self.unsigned::<1>().and_then(|number| self.get(number as i64))?,
                LONG_BINGET => self.unsigned::<4>().and_then(|number| self.get(number as i64))?,
                NONE => Value::none(),
                NEWTRUE => true.into(),
                NEWFALSE => false.into(),
                EMPTY_TUPLE => Tuple::empty().into(),
                EMPTY_LIST => List::new().into(),
                EMPTY_DICT => Dict::new().into(),
                SHORT_BINBYTES => self.bytes::<1>()?,
                REDUCE => self.reduce()?,
                short @ TUPLE1..=TUPLE3 => {
                    self.stack.take_tuple(t, self.stack.below(t, usize::from(short - TUPLE1) + 1)?)?.into()
                }
                opcode => match self.perform(opcode)? {
                    true => continue,
                    false => self.make(opcode)?,
                },
            };
            // Most values are memoised at once, and a branch here is better predicted than the jump above.
            if self.input.skip(MEMOIZE) {
                let _displaced = self.progress.memo.borrow_mut().append(value.clone());
            }
            self.stack.push(value);
        }
    }

    /// Runs an instruction that makes no value, and says whether it was one.
    #[inline]
    fn perform(&mut self, opcode: u8) -> PyResult<bool> {
        let t = self.t;
        match opcode {
            MARK => self.stack.mark(),
            POP => self.stack.discard(t)?,
            POP_MARK => self.stack.unmark(t).map(|height| drop(self.stack.take_above(height)))?,
            APPEND => self.append(self.stack.below(t, 1)?)?,
            APPENDS => self.stack.unmark(t).and_then(|height| self.append(height))?,
            SETITEM => self.assign(self.stack.below(t, 2)?)?,
            SETITEMS => self.stack.unmark(t).and_then(|height| self.assign(height))?,
            ADDITEMS => self.stack.unmark(t).and_then(|height| self.add(height))?,
            BUILD => self.build()?,
            BINPUT => self.unsigned::<1>().and_then(|number| self.put(number as usize))?,
            LONG_BINPUT => self.unsigned::<4>().and_then(|number| self.put(number as usize))?,
            PUT => {
                let number = self.decimal_index()?;
                self.stack.top(t)?;
                self.put(usize::try_from(number).map_err(|_| error!(t, ValueError, "negative PUT argument"))?)?;
            }
            FRAME => {
                let too_long =
                    || error!(t, OverflowError, "FRAME length exceeds system's maximum of {} bytes", isize::MAX);
                let length = isize::try_from(self.unsigned::<8>()?).map_err(|_| too_long())?;
                self.input.enter_frame(t, length as usize)?;
            }
            PROTO => match self.input.array(t)? {
                [protocol @ ..=HIGHEST_PROTOCOL] => self.progress.protocol.set(protocol),
                [protocol] => raise!(t, ValueError, "unsupported pickle protocol: {protocol}"),
            },
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Runs any other instruction, and returns the value that it makes.
    #[inline(never)]
    fn make(&mut self, opcode: u8) -> PyResult {
        let t = self.t;
        match opcode {
            INT => self.decimal_int(),
            LONG => self.decimal_long(),
            LONG1 => self.unsigned::<1>().and_then(|count| self.binary_long(count as usize)),
            LONG4 => self.signed_count("LONG").and_then(|count| self.binary_long(count)),
            FLOAT => self.decimal_float(),
            STRING => self.quoted_string(),
            SHORT_BINSTRING => self.unsigned::<1>().and_then(|count| self.binary_string(count as usize)),
            BINSTRING => self.signed_count("BINSTRING").and_then(|count| self.binary_string(count)),
            UNICODE => Ok(Str::decode(t, self.input.line(t)?, "raw-unicode-escape", "strict")?.into()),
            BINUNICODE8 => self.text::<8>(),
            BINBYTES => self.bytes::<4>(),
            BINBYTES8 => self.bytes::<8>(),
            BYTEARRAY8 => self.byte_array(),
            NEXT_BUFFER => self.next_buffer(),
            READONLY_BUFFER => self.read_only_buffer(),
            DUP => self.stack.top(t).cloned(),
            GET => self.decimal_index().and_then(|number| self.get(number)),
            EMPTY_SET => Ok(Set::new().into()),
            TUPLE | LIST | DICT | FROZENSET => self.collect(opcode),
            GLOBAL => self.global_from_lines("utf-8"),
            STACK_GLOBAL => self.global_from_stack(),
            EXT1 => self.unsigned::<1>().and_then(|code| self.extension(code as i32)),
            EXT2 => self.unsigned::<2>().and_then(|code| self.extension(code as i32)),
            EXT4 => self.unsigned::<4>().and_then(|code| self.extension(code as i32)),
            NEWOBJ => self.new_object("NEWOBJ", None),
            NEWOBJ_EX => self.stack.pop(t).and_then(|keywords| self.new_object("NEWOBJ_EX", Some(keywords))),
            INST | OBJ => self.old_style_instance(opcode),
            PERSID | BINPERSID => self.persistent(opcode),
            0x20..=0x7E if !b"'\\".contains(&opcode) => {
                Err(unpickling_error!(t, "invalid load key, '{}'.", char::from(opcode)))
            }
            _ => Err(unpickling_error!(t, "invalid load key, '\\x{opcode:02x}'.")),
        }
    }

    /// A little-endian operand of `N` bytes.
    #[inline(always)]
    fn unsigned<const N: usize>(&mut self) -> PyResult<u64> {
        let mut bytes = [0; 8];
        bytes[..N].copy_from_slice(self.input.take(self.t, N)?);
        Ok(u64::from_le_bytes(bytes))
    }

    #[inline(always)]
    fn get(&self, number: i64) -> PyResult {
        let found = self.progress.memo.borrow().get(number as usize).cloned();
        found.ok_or_else(|| unpickling_error!(self.t, "Memo value not found at index {number}"))
    }

    #[inline(always)]
    fn put(&self, number: usize) -> PyResult<()> {
        let object = self.stack.top(self.t)?.clone();
        let _displaced = self.progress.memo.borrow_mut().put(number, object);
        Ok(())
    }
}
