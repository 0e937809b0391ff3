//! `_IOBase`, and what the layers have in common.

use std::cell::Cell;

use taipan_core::instance;
use taipan_core::prelude::*;
use taipan_mod_os::call::reserve;
use taipan_os::Errno;

use crate::bytes_io::BytesIO;
use crate::file::FileIO;
use crate::string_io::{self, StringIO};
use crate::{Size, line_length, unsupported};

/// The base of all streams. It builds lines, iteration and clean-up on what a subclass provides.
#[class("_io._IOBase", subclassable, weakref)]
#[derive(Default)]
pub struct IOBase {
    header: Header,
    #[dict]
    pub dict: Field<Option<Ref<Dict>>>,
    closed: Cell<bool>,
    /// It is being closed because nothing refers to it, which deserves a warning.
    pub finalizing: Cell<bool>,
    /// How many streams have this one as their [`Lower`].
    wrappers: Cell<usize>,
}

impl IOBase {
    /// Whether the instance overrides none of its class's methods.
    #[inline]
    pub fn is_pristine(&self) -> bool {
        !self.dict.is_set()
    }
}

/// An attribute that belongs in `__dict__`, kept apart until that is asked for so that an ordinary stream stays pristine.
#[derive(Default, Trace)]
pub struct Attribute(Field<Option<Value>>);

impl Attribute {
    pub fn set(&self, value: Value) {
        self.0.set(Some(value));
    }

    pub fn get(&self, t: &Thread, owner: &Value, name: &Str) -> PyResult {
        let in_dict = || owner.downcast::<IOBase>()?.dict.get()?.get_str(name);
        self.0.get().or_else(in_dict).ok_or_else(|| ops::no_attribute(t, owner, name))
    }

    /// `None` deletes it.
    pub fn assign(&self, t: &Thread, owner: &Value, name: &Str, value: Option<&Value>) -> PyResult<()> {
        value.map_or_else(|| self.get(t, owner, name).map(drop), |_| Ok(()))?;
        self.0.set(value.cloned());
        if let Some(dict) = owner.downcast::<IOBase>().and_then(|base| base.dict.get()) {
            dict.remove_str(name);
            self.move_to(&dict, name);
        }
        Ok(())
    }

    fn move_to(&self, dict: &Dict, name: &Str) {
        self.0.take().into_iter().for_each(|value| dict.set_str(name, value));
    }

    /// The owner's `__dict__`, which holds the attribute from now on.
    pub fn reveal(&self, t: &Thread, owner: &Value, name: &Str) -> PyResult {
        instance::get_dict(t, owner)
            .inspect(|dict| dict.downcast().into_iter().for_each(|dict| self.move_to(dict, name)))
    }
}

/// The stream that another one wraps.
#[derive(Default)]
pub struct Lower {
    stream: Field<Option<Value>>,
    detached: Cell<bool>,
}

impl Lower {
    pub fn set(&self, stream: Option<Value>) {
        let count = |stream: &Option<Value>, change| {
            if let Some(base) = stream.as_ref().and_then(Value::downcast::<IOBase>) {
                base.wrappers.update(|count| count.wrapping_add_signed(change));
            }
        };
        count(&stream, 1);
        self.detached.set(false);
        count(&self.stream.replace(stream), -1);
    }

    pub fn detach(&self) {
        self.set(None);
        self.detached.set(true);
    }

    pub fn was_detached(&self) -> bool {
        self.detached.get()
    }

    pub fn peek(&self) -> Option<Value> {
        self.stream.get()
    }

    /// `name` is what the wrapper calls it.
    #[inline]
    pub fn get(&self, t: &Thread, name: &str) -> PyResult {
        self.stream.get().ok_or_else(|| match self.detached.get() {
            true => error!(t, ValueError, "{name} has been detached"),
            false => uninitialized(t),
        })
    }
}

impl Trace for Lower {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        self.stream.trace(visit);
    }

    fn sever(&mut self) {
        self.set(None);
    }
}

impl Drop for Lower {
    fn drop(&mut self) {
        self.set(None);
    }
}

pub fn uninitialized(t: &Thread) -> Raised {
    error!(t, ValueError, "I/O operation on uninitialized object")
}

pub fn closed_file(t: &Thread) -> Raised {
    error!(t, ValueError, "I/O operation on closed file.")
}

pub fn says_closed(t: &Thread, stream: &Value) -> PyResult<bool> {
    ops::truth(t, &ops::get_attribute(t, stream, intern!("closed"))?)
}

/// Makes a call into another stream again for as long as it raises `InterruptedError`.
pub fn despite_signals<T>(t: &Thread, mut call: impl FnMut() -> PyResult<T>) -> PyResult<T> {
    loop {
        let outcome = call();
        let number =
            outcome.is_err().then(|| t.pending_exception()?.downcast::<exception::OSError>()?.errno.get()?.as_small());
        if number.flatten() != Some(Errno::INTR.0.into()) {
            return outcome;
        }
        t.clear_exception();
    }
}

/// Like `try` and `finally`: if both fail, the first error becomes the context of the second.
pub fn finally<A, B>(t: &Thread, first: PyResult<A>, second: impl FnOnce() -> PyResult<B>) -> PyResult<B> {
    let Err(raised) = first else { return second() };
    let earlier = t.take_exception();
    drop(second());
    exception::chain_pending(t, earlier);
    Err(raised)
}

/// Passes on to the raw file at the bottom that `source` was left open.
pub fn pass_on_warning(t: &Thread, lower: Option<Value>, source: &Value) {
    if lower.is_some_and(|lower| call_method!(t, &lower, "_dealloc_warn", source).is_err()) {
        t.clear_exception();
    }
}

/// Shows a stream with whichever of some attributes it has.
pub fn describe(t: &Thread, stream: &Value, attributes: &[&Str]) -> PyResult {
    let show = || {
        let mut text = TextBuf::from(format!("<{}", stream.type_name()));
        for name in attributes {
            // A detached stream has no name.
            if let Some(value) = t.catch::<exception::ValueError, _>(ops::find_attribute(t, stream, name))?.flatten() {
                text.push_str(&format!(" {name}="));
                text.push_text(ops::repr(t, &value)?.as_text());
            }
        }
        text.push_char('>');
        Ok(text.into())
    };
    t.guarding_repr(stream, show)
        .unwrap_or_else(|| raise!(t, RuntimeError, "reentrant call inside {}.__repr__", stream.type_name()))
}

pub fn refuse_pickling(t: &Thread, stream: &Value) -> PyResult<()> {
    raise!(t, TypeError, "cannot pickle '{}' instances", stream.class().short_name())
}

/// Merges the attributes that a pickled stream had into the instance. `position` names the item in messages.
pub fn restore_attributes(t: &Thread, stream: &Value, attributes: &Value, position: &str) -> PyResult<()> {
    match instance::dict(stream) {
        _ if attributes.is_none() => Ok(()),
        Some(dict) if attributes.is_instance::<Dict>() => dict.update(t, attributes),
        _ => raise!(t, TypeError, "{position} item of state should be a dict, got a {}", attributes.type_name()),
    }
}

#[slot(IOBase, new, "_IOBase(*args, **kwargs)")]
fn new(class: &Type, _: Args) -> Ref<IOBase> {
    IOBase::default().allocate_as(class)
}

#[slot(IOBase, finalize)]
fn finalize(t: &Thread, this: &IOBase) {
    // The wrapper must be garbage as well. It will close this stream itself, after it has flushed into it.
    if this.wrappers.get() > 0 {
        return;
    }
    let stream = &this.as_value();
    // One that cannot say whether it is closed was never fully made.
    if says_closed(t, stream).inspect_err(|_| t.clear_exception()).unwrap_or(true) {
        return;
    }
    this.finalizing.set(true);
    if call_method!(t, stream, "close").is_err() {
        let shown = t.preserving_exception(|| ops::repr(t, stream).map(|text| text.to_string()).unwrap_or_default());
        exception::write_unraisable(t, Some(&format!("Exception ignored while finalizing file {shown}")), None);
    }
}

/// How to pickle the stream. One whose class has no constructor of its own for protocols 0 and 1 uses that of 2.
#[method(IOBase, "__reduce_ex__(self, protocol, /)")]
fn reduce(t: &Thread, this: &Value, protocol: i32) -> PyResult {
    let has_constructor =
        this.is_instance::<BytesIO>() || this.is_instance::<StringIO>() || this.is_instance::<FileIO>();
    let root = taipan_core::BaseObject::static_type().as_value();
    call_method!(t, &root, "__reduce_ex__", this, if has_constructor { protocol } else { protocol.max(2) })
}

#[getter(IOBase, "__dict__")]
fn get_dict(t: &Thread, this: &Value) -> PyResult {
    instance::get_dict(t, this)
}

#[getter(IOBase, "_finalizing")]
fn is_finalizing(this: &IOBase) -> bool {
    this.finalizing.get()
}

#[setter(IOBase, "_finalizing")]
fn set_finalizing(t: &Thread, this: &IOBase, value: Option<&Value>) -> PyResult<()> {
    let Some(value) = value else { raise!(t, TypeError, "can't delete numeric/char attribute") };
    let Some(flag) = value.as_bool() else { raise!(t, TypeError, "attribute value type must be bool") };
    this.finalizing.set(flag);
    Ok(())
}

#[getter(IOBase, "closed")]
fn is_closed(this: &IOBase) -> bool {
    this.closed.get()
}

/// Flushes and closes the stream. Closing it again does nothing.
#[method(IOBase, "close(self, /)")]
pub fn close(t: &Thread, this: &IOBase) -> PyResult<()> {
    if this.closed.get() {
        return Ok(());
    }
    let flushed = call_method!(t, &this.as_value(), "flush");
    this.closed.set(true);
    flushed.map(drop)
}

/// Passes on whatever has been written and is still held.
#[method(IOBase, "flush(self, /)")]
fn flush(t: &Thread, this: &IOBase) -> PyResult<()> {
    if this.closed.get() { Err(closed_file(t)) } else { Ok(()) }
}

/// Moves to an offset from the start (0), the position (1) or the end (2), and returns the new position.
#[method(IOBase, "seek(self, offset, whence=os.SEEK_SET, /)")]
fn seek(t: &Thread, _: &Value, _: i32, _: Option<i32>) -> PyResult<()> {
    unsupported(t, "seek")
}

/// The position in the stream.
#[method(IOBase, "tell(self, /)")]
fn tell(t: &Thread, this: &Value) -> PyResult {
    call_method!(t, this, "seek", 0, 1)
}

/// Cuts the stream to a size, or at the position, and returns the new size.
#[method(IOBase, "truncate(self, size=None, /)")]
fn truncate(t: &Thread, _: &Value, _: &Value) -> PyResult<()> {
    unsupported(t, "truncate")
}

/// The descriptor underneath, if there is one.
#[method(IOBase, "fileno(self, /)")]
fn fileno(t: &Thread, _: &Value) -> PyResult<()> {
    unsupported(t, "fileno")
}

/// Whether the stream is a terminal.
#[method(IOBase, "isatty(self, /)")]
fn isatty(t: &Thread, this: &Value) -> PyResult<bool> {
    check_open(t, this).map(|()| false)
}

/// Whether the stream allows this.
#[method(IOBase, "seekable(self, /)")]
#[method(IOBase, "readable(self, /)")]
#[method(IOBase, "writable(self, /)")]
fn allows(_: &Value) -> bool {
    false
}

#[method(IOBase, "_checkClosed(self, /)")]
pub fn check_open(t: &Thread, this: &Value) -> PyResult<()> {
    match ops::find_attribute(t, this, intern!("closed"))? {
        Some(closed) if ops::truth(t, &closed)? => Err(closed_file(t)),
        _ => Ok(()),
    }
}

fn check_allows(t: &Thread, stream: &Value, ability: &Str) -> PyResult<bool> {
    match ops::call_method(t, stream, ability, Args::default())?.is_true() {
        true => Ok(true),
        false => unsupported(t, &format!("File or stream is not {ability}.")),
    }
}

#[method(IOBase, "_checkSeekable(self, /)")]
pub fn check_seekable(t: &Thread, this: &Value) -> PyResult<bool> {
    check_allows(t, this, intern!("seekable"))
}

#[method(IOBase, "_checkReadable(self, /)")]
pub fn check_readable(t: &Thread, this: &Value) -> PyResult<bool> {
    check_allows(t, this, intern!("readable"))
}

#[method(IOBase, "_checkWritable(self, /)")]
pub fn check_writable(t: &Thread, this: &Value) -> PyResult<bool> {
    check_allows(t, this, intern!("writable"))
}

#[slot(IOBase, iter)]
#[method(IOBase, "__enter__(self, /)")]
fn itself(t: &Thread, this: &Value) -> PyResult {
    check_open(t, this).map(|()| this.clone())
}

#[method(IOBase, "__exit__(self, /, *exc_info)")]
fn exit(t: &Thread, this: &Value, _: &[Value]) -> PyResult {
    call_method!(t, this, "close")
}

#[slot(IOBase, next)]
fn next_line(t: &Thread, this: &Value) -> PyResult<Option<Value>> {
    let line = call_method!(t, this, "readline")?;
    Ok((ops::length(t, &line)? > 0).then_some(line))
}

fn bytes_from(t: &Thread, method: &str, call: impl FnMut() -> PyResult) -> PyResult<Ref<Bytes>> {
    despite_signals(t, call)?.into_ref().map_err(|other| {
        error!(t, OSError, "{method}() should have returned a bytes object, not '{}'", other.type_name())
    })
}

/// Reads one line with its ending, or at most `size` bytes of it.
#[method(IOBase, "readline(self, size=-1, /)")]
fn readline(t: &Thread, this: &Value, size: Size) -> PyResult<Ref<Bytes>> {
    let peek = ops::find_attribute(t, this, intern!("peek"))?;
    let mut line = Vec::new();
    while line.len() < size.or_all() && line.last() != Some(&b'\n') {
        let ahead = peek.as_ref().map(|peek| bytes_from(t, "peek", || call!(t, peek, 1))).transpose()?;
        let ahead = ahead.as_deref().map_or(&[][..], Bytes::as_slice);
        let wanted = line_length(ahead, size.or_all() - line.len()).unwrap_or(ahead.len().max(1));
        let piece = bytes_from(t, "read", || call_method!(t, this, "read", wanted))?;
        if piece.is_empty() {
            break;
        }
        reserve(t, &mut line, piece.len())?;
        line.extend_from_slice(piece.as_slice());
    }
    Ok(Bytes::new(&line))
}

/// Reads the remaining lines, or stops once they hold more than `hint`.
#[method(IOBase, "readlines(self, hint=-1, /)")]
fn readlines(t: &Thread, this: &Value, Size(hint): Size) -> PyResult<Ref<List>> {
    if hint <= 0 {
        return List::from_iterable(t, this);
    }
    let (iterator, lines, mut total) = (ops::iter(t, this)?, List::new(), 0);
    while total <= hint as usize
        && let Some(line) = ops::next(t, &iterator)?
    {
        total = total.saturating_add(ops::length(t, &line)?);
        lines.push(line);
    }
    Ok(lines)
}

/// Writes each item, adding no line endings.
#[method(IOBase, "writelines(self, lines, /)")]
fn writelines(t: &Thread, this: &Value, lines: &Value) -> PyResult<()> {
    check_open(t, this)?;
    if let Some(memory) = this.downcast_exact::<StringIO>().filter(|memory| memory.base.is_pristine()) {
        return ops::for_each(t, lines, |line| string_io::write(t, memory, &line).map(drop));
    }
    let mut write = None;
    ops::for_each(t, lines, |line| {
        let write = match &mut write {
            Some(write) => write,
            unset => unset.insert(ops::get_attribute(t, this, intern!("write"))?),
        };
        despite_signals(t, || ops::call(t, write, Args::new(std::slice::from_ref(&line)))).map(drop)
    })
}
