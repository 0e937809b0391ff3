//! Turning objects into a pickle.

mod atoms;
mod containers;
mod globals;
mod instance;
mod memo;
mod output;
mod reduce;

pub use memo::Memo;

use crate::buffer::PickleBuffer;
use crate::opcode::*;
use crate::{HIGHEST_PROTOCOL, pickling_error};
use output::Output;
use std::cell::{Cell, RefCell};
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;
use taipan_core::{Float, Int, Set};

/// Whether anything but the container that is being written refers to an object.
#[derive(Clone, Copy, PartialEq)]
enum Owners {
    One,
    Unknown,
}

impl Owners {
    /// `references` counts the container's and the caller's.
    #[inline(always)]
    fn of(item: &Value, references: u32) -> Self {
        if item.header().is_some_and(|header| header.refcount() == references) { Self::One } else { Self::Unknown }
    }
}

#[derive(Clone, Default, Trace)]
pub struct Settings {
    pub protocol: u8,
    pub fix_imports: bool,
    /// The file's `write`, unless the pickle is to be returned.
    pub write: Option<Value>,
    pub buffer_callback: Option<Value>,
}

impl Settings {
    pub fn new(
        t: &Thread,
        file: Option<&Value>,
        protocol: Option<&Value>,
        fix_imports: bool,
        buffer_callback: Option<Value>,
    ) -> PyResult<Self> {
        let protocol = match protocol.map_or(Ok(-1), |protocol| number::to_i64(t, protocol))? {
            ..0 => HIGHEST_PROTOCOL,
            protocol if protocol <= HIGHEST_PROTOCOL.into() => protocol as u8,
            _ => raise!(t, ValueError, "pickle protocol must be <= {HIGHEST_PROTOCOL}"),
        };
        let find_write = |file| {
            ops::find_attribute(t, file, intern!("write"))?
                .ok_or_else(|| error!(t, TypeError, "file must have a 'write' attribute"))
        };
        let write = file.map(find_write).transpose()?;
        if buffer_callback.is_some() && protocol < 5 {
            raise!(t, ValueError, "buffer_callback needs protocol >= 5");
        }
        Ok(Self { protocol, fix_imports: fix_imports && protocol < 3, write, buffer_callback })
    }
}

/// What only a `Pickler` object can ask for.
#[derive(Default)]
pub struct Customs {
    pub persistent_id: Option<Value>,
    pub reducer_override: Option<Value>,
    pub dispatch_table: Option<Value>,
    /// Overrides the protocol's choice between binary and text instructions.
    pub binary: Option<bool>,
    /// Nothing is memoised.
    pub fast: bool,
}

struct Saver<'a> {
    t: &'a Thread,
    out: Output<'a>,
    /// Never borrowed across Python code.
    memo: &'a RefCell<Memo>,
    settings: &'a Settings,
    customs: &'a Customs,
    protocol: u8,
    binary: bool,
    /// Without a memo, the addresses of the mutable containers being written, for catching cycles.
    enclosing: foldhash::HashSet<u64>,
}

/// Pickles `object`. Returns the bytes, or `None` if they went to a file.
pub fn pickle(t: &Thread, object: &Value, settings: &Settings, customs: &Customs, memo: &RefCell<Memo>) -> PyResult {
    let (protocol, mut out) = (settings.protocol, Output::new(settings.write.as_ref()));
    if protocol >= 2 {
        out.op_with(PROTO, [protocol]);
    }
    if protocol >= 4 {
        out.open_frame();
    }
    let binary = customs.binary.unwrap_or(protocol >= 1);
    let mut saver = Saver { t, out, memo, settings, customs, protocol, binary, enclosing: Default::default() };
    saver.prepare_for_python()?;
    saver.save(object)?;
    saver.out.op(STOP);
    saver.out.finish(t)
}

/// As `pickle`, with a memo that is not needed afterwards. Its table is kept for the next call, unless it grew large.
pub fn pickle_once(t: &Thread, object: &Value, settings: &Settings) -> PyResult {
    static SPARE: Global<Cell<Option<Memo>>> = Global::new(Cell::new(None));
    let memo = RefCell::new(SPARE.take().unwrap_or_default());
    let pickled = pickle(t, object, settings, &Customs::default(), &memo);
    SPARE.set(memo.into_inner().recycled());
    pickled
}

impl Saver<'_> {
    fn save(&mut self, object: &Value) -> PyResult<()> {
        self.save_item(object, Owners::Unknown)
    }

    #[inline(always)]
    fn save_item(&mut self, object: &Value, owners: Owners) -> PyResult<()> {
        self.out.boundary(self.t)?;
        match &self.customs.persistent_id {
            Some(identify) => self.save_identified(identify, object),
            None => self.save_by_value(object, owners),
        }
    }

    /// Saves a part of `whole`, and says which part in a note on any exception.
    #[inline]
    fn save_part(&mut self, part: &Value, whole: &Value, role: impl std::fmt::Display) -> PyResult<()> {
        self.save(part).map_err(|_| self.add_note(whole, &role))
    }

    #[cold]
    fn add_note(&self, whole: &Value, role: &dyn std::fmt::Display) -> Raised {
        exception::add_note(self.t, &format!("when serializing {} {role}", whole.class().full_name()))
    }

    #[inline(never)]
    fn save_identified(&mut self, identify: &Value, object: &Value) -> PyResult<()> {
        self.prepare_for_python()?;
        let (t, id) = (self.t, call!(self.t, identify, object)?);
        if id.is_none() {
            return self.save_by_value(object, Owners::Unknown);
        }
        if self.binary {
            return self.save_by_value(&id, Owners::Unknown).map(|()| self.out.op(BINPERSID));
        }
        let id = ops::str(t, &id)?;
        let id =
            id.as_ascii().ok_or_else(|| pickling_error!(t, "persistent IDs in protocol 0 must be ASCII strings"))?;
        self.out.line(t, PERSID, id.as_bytes())
    }

    #[inline(always)]
    fn save_by_value(&mut self, object: &Value, owners: Owners) -> PyResult<()> {
        match object.as_small() {
            Some(number @ 0..=0xFF) if self.binary => self.out.op_with(BININT1, [number as u8]),
            Some(number) => self.save_small_int(number)?,
            None => self.save_by_class(object, owners)?,
        }
        Ok(())
    }

    /// The memo owns what it holds, so an object that has one owner is not there.
    fn save_by_class(&mut self, object: &Value, owners: Owners) -> PyResult<()> {
        if let Some(text) = object.downcast_exact::<Str>() {
            if owners != Owners::One && self.recall(object)? { Ok(()) } else { self.save_str(text, owners) }
        } else if object.is_none() {
            self.out.op(NONE);
            Ok(())
        } else if let Some(truth) = object.as_bool() {
            self.save_bool(truth)
        } else if object.is_exactly::<Float>() {
            self.save_float(number::as_f64(object).unwrap_or_default())
        } else if object.is_exactly::<Int>() {
            self.save_big_int(object)
        } else if owners != Owners::One && self.recall(object)? {
            Ok(())
        } else {
            self.save_compound(object, owners)
        }
    }

    #[inline(never)]
    fn save_compound(&mut self, object: &Value, owners: Owners) -> PyResult<()> {
        self.t.check_stack(" while pickling an object")?;
        if let Some(dict) = object.downcast_exact::<Dict>() {
            self.without_cycles(object, |saver| saver.save_dict(dict, owners))
        } else if let Some(list) = object.downcast_exact::<List>() {
            self.without_cycles(object, |saver| saver.save_list(list, owners))
        } else if let Some(tuple) = object.downcast_exact::<Tuple>() {
            self.save_tuple(tuple, owners)
        } else if let Some(bytes) = object.downcast_exact::<Bytes>() {
            self.save_bytes(bytes)
        } else if let Some(set) = object.downcast_exact::<Set>() {
            self.without_cycles(object, |saver| saver.save_set(set))
        } else if let Some(set) = object.downcast_exact::<FrozenSet>() {
            self.without_cycles(object, |saver| saver.save_frozen_set(set))
        } else if object.is_exactly::<ByteArray>() {
            self.save_byte_array(object)
        } else if let Some(buffer) = object.downcast_exact::<PickleBuffer>() {
            self.save_buffer(buffer)
        } else if self.save_instance(object, owners)? {
            Ok(())
        } else {
            self.save_other(object)
        }
    }

    #[inline(always)]
    fn without_cycles(&mut self, container: &Value, save: impl FnOnce(&mut Self) -> PyResult<()>) -> PyResult<()> {
        let address = container.word();
        if self.customs.fast && !self.enclosing.insert(address) {
            let class = container.type_name();
            raise!(
                self.t,
                ValueError,
                "fast mode: can't pickle cyclic objects including object type {class} at {address:#x}"
            );
        }
        save(self)?;
        if self.customs.fast {
            self.enclosing.remove(&address);
        }
        Ok(())
    }

    #[inline(always)]
    fn number_of(&self, object: &Value) -> Option<usize> {
        self.memo.borrow().number_of(object)
    }

    /// Refers to `object` by its number, if it has one.
    #[inline(always)]
    fn recall(&mut self, object: &Value) -> PyResult<bool> {
        let Some(number) = self.number_of(object) else { return Ok(false) };
        self.numbered([GET, BINGET, LONG_BINGET], number).map(|()| true)
    }

    /// Gives a number to `object`, which is on top of the unpickler's stack.
    #[inline(always)]
    fn memoize(&mut self, object: &Value, owners: Owners) -> PyResult<()> {
        if self.customs.fast {
            return Ok(());
        }
        let mut memo = self.memo.borrow_mut();
        let number = memo.len();
        match owners {
            Owners::One => memo.set_aside(self.t, number, object.clone())?,
            Owners::Unknown => memo.list(self.t, number, object.clone())?,
        }
        drop(memo);
        if self.protocol < 4 {
            return self.numbered([PUT, BINPUT, LONG_BINPUT], number);
        }
        self.out.op(MEMOIZE);
        Ok(())
    }

    /// Python code that supplies objects may reach into those that have been written.
    fn prepare_for_python(&self) -> PyResult<()> {
        self.memo.borrow_mut().list_all(self.t)
    }

    /// Memoises an object that was built from its parts. If saving those has memoised it already, the unpickler is told to
    /// discard this copy with `discard`, and to use that one.
    fn finish_built(&mut self, object: &Value, build: &[u8], discard: impl IntoIterator<Item = u8>) -> PyResult<()> {
        if self.number_of(object).is_none() {
            self.out.raw(build);
            return self.memoize(object, Owners::Unknown);
        }
        discard.into_iter().for_each(|opcode| self.out.op(opcode));
        self.recall(object).map(drop)
    }

    #[inline]
    fn numbered(&mut self, [text, short, long]: [u8; 3], number: usize) -> PyResult<()> {
        match (u8::try_from(number), u32::try_from(number)) {
            _ if !self.binary => self.out.line(self.t, text, number.to_string().as_bytes())?,
            (Ok(number), _) => self.out.op_with(short, [number]),
            (_, Ok(number)) => self.out.op_with(long, number.to_le_bytes()),
            _ => {
                return Err(pickling_error!(
                    self.t,
                    "memo id too large for LONG_BIN{}",
                    if text == GET { "GET" } else { "PUT" }
                ));
            }
        }
        Ok(())
    }
}
