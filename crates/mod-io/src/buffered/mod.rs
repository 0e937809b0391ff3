//! The buffered layer. The three classes share one [`Core`], and differ in which of its methods they show.
//!
//! A stream holds data that was read ahead or data that waits to be written, never both: it rewinds the raw stream
//! before it writes, and flushes before it reads. In a regular file, though, a write that falls within what was read
//! ahead edits it in place.
//!
//! The state is borrowed for as long as the stream's lock is held, across calls to the raw stream. Work that needs no
//! such call only tries for the borrow, and skips the lock.

mod pair;
mod raw;
mod reading;
mod writing;

use std::cell::{Cell, RefCell, RefMut};
use std::ops::{Deref, DerefMut, Range};

use taipan_core::prelude::*;
use taipan_mod_os::call::room_for;
use taipan_os::{c, thread};

pub use pair::Pair;

use crate::abstract_classes::BufferedIOBase;
use crate::base::{self, IOBase, Lower, describe, finally, pass_on_warning, refuse_pickling, says_closed};
use crate::file::FileIO;
use crate::{DEFAULT_BUFFER_SIZE, unsupported};

/// Reads a raw stream in large pieces.
#[class("_io.BufferedReader", base = BufferedIOBase, subclassable, weakref)]
#[derive(Default)]
pub struct Reader {
    base: IOBase,
    core: Core,
}

/// Writes to a raw stream in large pieces.
#[class("_io.BufferedWriter", base = BufferedIOBase, subclassable, weakref)]
#[derive(Default)]
pub struct Writer {
    base: IOBase,
    core: Core,
}

/// Reads and writes a seekable raw stream in large pieces.
#[class("_io.BufferedRandom", base = BufferedIOBase, subclassable, weakref)]
#[derive(Default)]
pub struct Random {
    base: IOBase,
    core: Core,
}

#[derive(Default, Trace)]
pub struct Core {
    raw: Lower,
    reads: Cell<bool>,
    writes: Cell<bool>,
    #[untraced]
    state: RefCell<State>,
    #[untraced]
    lock: thread::Lock,
    /// The thread that holds the lock.
    owner: Cell<u64>,
}

#[derive(Default)]
struct State {
    /// Zero once the stream is closed.
    capacity: usize,
    ahead: Vec<u8>,
    /// What a raw stream that is not one of ours last read into.
    foreign_room: Option<Ref<ByteArray>>,
    /// How much of `ahead` has been handed out.
    consumed: usize,
    /// The part of `ahead` that has been written over, and must go back to the file before it is discarded.
    edited: Range<usize>,
    /// Whether the raw stream is a file in which `ahead` can be edited.
    editable: bool,
    pending: Vec<u8>,
    /// The raw stream's position, if that is known.
    raw_position: Option<i64>,
}

impl State {
    #[inline]
    fn unread(&self) -> &[u8] {
        &self.ahead[self.consumed..]
    }

    /// Hands out up to `limit` bytes of what was read ahead.
    #[inline]
    fn take(&mut self, limit: usize) -> &[u8] {
        let start = self.consumed;
        self.consumed += limit.min(self.unread().len());
        &self.ahead[start..self.consumed]
    }

    fn discard_ahead(&mut self) {
        debug_assert!(self.edited.is_empty());
        self.ahead.clear();
        self.consumed = 0;
    }

    /// How far the position that the program sees is past the raw stream's.
    fn lead(&self) -> i64 {
        self.pending.len() as i64 - self.unread().len() as i64
    }
}

/// An instance of any of the three classes.
#[derive(Clone, Copy)]
pub struct Buffered<'a> {
    base: &'a IOBase,
    core: &'a Core,
}

/// A stream whose lock this thread holds.
struct Locked<'a> {
    t: &'a Thread,
    raw: Value,
    state: RefMut<'a, State>,
    /// Last, so that the borrow has ended when another thread can take the lock.
    _holding: Holding<'a>,
}

struct Holding<'a>(&'a Core);

impl Drop for Holding<'_> {
    fn drop(&mut self) {
        self.0.owner.set(0);
        self.0.lock.release();
    }
}

impl Deref for Locked<'_> {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl DerefMut for Locked<'_> {
    fn deref_mut(&mut self) -> &mut State {
        &mut self.state
    }
}

impl<'a> Buffered<'a> {
    #[inline]
    fn exact(stream: &'a Value) -> Option<Self> {
        None.or_else(|| stream.downcast_exact().map(|Reader { base, core }| Self { base, core }))
            .or_else(|| stream.downcast_exact().map(|Writer { base, core }| Self { base, core }))
            .or_else(|| stream.downcast_exact().map(|Random { base, core }| Self { base, core }))
    }

    #[inline]
    fn of(stream: &'a Value) -> Self {
        Self::exact(stream)
            .or_else(|| stream.downcast().map(|Reader { base, core }| Self { base, core }))
            .or_else(|| stream.downcast().map(|Writer { base, core }| Self { base, core }))
            .or_else(|| stream.downcast().map(|Random { base, core }| Self { base, core }))
            .expect("a method is called on an instance of its class")
    }

    #[inline]
    pub fn pristine(stream: &'a Value) -> Option<Self> {
        Self::exact(stream).filter(|buffered| buffered.base.is_pristine())
    }

    /// The file at the bottom, if both layers are of the built-in classes.
    pub fn file_under(stream: &Value) -> Option<Ref<FileIO>> {
        Buffered::exact(stream)?.core.raw.peek()?.downcast_exact().map(FileIO::to_ref)
    }

    #[inline]
    fn raw(self, t: &Thread) -> PyResult {
        self.core.raw.get(t, "raw stream")
    }

    #[inline]
    fn is_closed(self, t: &Thread) -> PyResult<bool> {
        let raw = self.raw(t)?;
        let shut = self.core.state.try_borrow().is_ok_and(|state| state.capacity == 0);
        Ok(shut || raw.downcast_exact::<FileIO>().map_or_else(|| says_closed(t, &raw), |file| Ok(file.is_closed()))?)
    }

    /// What was read ahead can still be had after the raw stream has been closed.
    #[inline]
    fn check_open(self, t: &Thread, action: &str) -> PyResult<()> {
        if self.is_closed(t)? && !self.core.state.try_borrow().is_ok_and(|state| !state.unread().is_empty()) {
            raise!(t, ValueError, "{action} closed file");
        }
        Ok(())
    }

    fn lock(self, t: &'a Thread) -> PyResult<Locked<'a>> {
        let core = self.core;
        if core.owner.get() == t.id.get() {
            raise!(t, RuntimeError, "reentrant call inside {}", ops::repr(t, &self.base.as_value())?);
        }
        while !core.lock.try_acquire() {
            // A daemon thread that holds the lock now will never run again.
            if t.interpreter().finalizing.get() {
                let stream = ops::repr(t, &self.base.as_value())?;
                raise!(
                    t,
                    RuntimeError,
                    "could not acquire lock for {stream} at interpreter shutdown, possibly due to daemon threads"
                );
            }
            if t.without_gil(|| core.lock.acquire(None)).is_ok() {
                break;
            }
            t.check_signals()?;
        }
        core.owner.set(t.id.get());
        let holding = Holding(core);
        Ok(Locked { t, raw: self.raw(t)?, state: core.state.borrow_mut(), _holding: holding })
    }

    fn lock_open(self, t: &'a Thread, action: &str) -> PyResult<Locked<'a>> {
        self.check_open(t, action)?;
        let locked = self.lock(t)?;
        // Another thread may have closed it during the wait.
        if locked.capacity == 0 {
            raise!(t, ValueError, "{action} closed file");
        }
        Ok(locked)
    }

    fn attach(self, t: &Thread, raw: &Value, size: Option<isize>, reads: bool, writes: bool) -> PyResult<()> {
        let Ok(mut state) = self.core.state.try_borrow_mut() else {
            raise!(t, RuntimeError, "cannot initialize a buffered stream that is in use");
        };
        *state = State::default();
        drop(state);
        self.core.raw.set(None);
        (reads && writes).then(|| base::check_seekable(t, raw)).transpose()?;
        reads.then(|| base::check_readable(t, raw)).transpose()?;
        writes.then(|| base::check_writable(t, raw)).transpose()?;
        let capacity = match size {
            Some(..=0) => raise!(t, ValueError, "buffer size must be strictly positive"),
            size => size.map_or(DEFAULT_BUFFER_SIZE, isize::cast_unsigned),
        };
        // The room is taken as it is needed, but a size that cannot be had is refused now.
        (capacity > DEFAULT_BUFFER_SIZE).then(|| room_for(t, capacity)).transpose()?;
        self.core.reads.set(reads);
        self.core.writes.set(writes);
        self.core.raw.set(Some(raw.clone()));
        let editable = FileIO::pristine(raw).is_some_and(FileIO::writes_in_place);
        self.lock(t).map(|mut locked| *locked = State { capacity, editable, ..State::default() })
    }
}

macro_rules! constructors {
    ($($class:ident $new:ident $init:ident $signature:literal reads: $reads:literal, writes: $writes:literal;)*) => {$(
        #[slot($class, new, "__new__(*args, **kwargs)")]
        fn $new(class: &Type, _: Args) -> Ref<$class> {
            $class::default().allocate_as(class)
        }

        #[slot($class, init, $signature)]
        fn $init(t: &Thread, this: &Value, raw: &Value, size: Option<isize>) -> PyResult<()> {
            Buffered::of(this).attach(t, raw, size, $reads, $writes)
        }
    )*};
}

constructors! {
    Reader new_reader init_reader "BufferedReader(raw, buffer_size=DEFAULT_BUFFER_SIZE)" reads: true, writes: false;
    Writer new_writer init_writer "BufferedWriter(raw, buffer_size=DEFAULT_BUFFER_SIZE)" reads: false, writes: true;
    Random new_random init_random "BufferedRandom(raw, buffer_size=DEFAULT_BUFFER_SIZE)" reads: true, writes: true;
}

/// Puts a buffer of the class that suits on a raw stream.
pub fn wrap(t: &Thread, raw: &Value, size: Option<isize>, reads: bool, writes: bool) -> PyResult {
    let stream: Value = match (reads, writes) {
        (true, true) => Random::default().allocate().into(),
        (true, false) => Reader::default().allocate().into(),
        (false, _) => Writer::default().allocate().into(),
    };
    Buffered::of(&stream).attach(t, raw, size, reads, writes).map(|()| stream)
}

/// Gives each function to all three classes.
macro_rules! shared {
    ($($(#[doc = $doc:literal])* #[shared($kind:ident, $name:tt)] fn $function:ident $parameters:tt $(-> $result:ty)? $body:block)*) => {$(
        $(#[doc = $doc])*
        #[$kind(Reader, $name)]
        #[$kind(Writer, $name)]
        #[$kind(Random, $name)]
        fn $function $parameters $(-> $result)? $body
    )*};
}

fn ask_raw(t: &Thread, this: &Value, method: &Str) -> PyResult {
    ops::call_method(t, &Buffered::of(this).raw(t)?, method, Args::default())
}

fn raw_attribute(t: &Thread, this: &Value, name: &Str) -> PyResult {
    ops::get_attribute(t, &Buffered::of(this).raw(t)?, name)
}

shared! {
    #[shared(slot, repr)]
    fn repr(t: &Thread, this: &Value) -> PyResult {
        describe(t, this, &[intern!("name")])
    }

    /// Flushes, and closes the raw stream.
    #[shared(method, "close(self, /)")]
    fn close(t: &Thread, this: &Value) -> PyResult {
        let stream = Buffered::of(this);
        if says_closed(t, &stream.raw(t)?)? {
            return Ok(Value::none());
        }
        if stream.base.finalizing.get() {
            dealloc_warn(t, this, this);
        }
        finally(t, call_method!(t, this, "flush"), || {
            let mut locked = stream.lock(t)?;
            *locked = State::default();
            call_method!(t, &locked.raw, "close")
        })
    }

    /// Flushes, returns the raw stream, and leaves this one unusable.
    #[shared(method, "detach(self, /)")]
    fn detach(t: &Thread, this: &Value) -> PyResult {
        let stream = Buffered::of(this);
        let raw = stream.raw(t)?;
        call_method!(t, this, "flush")?;
        *stream.lock(t)? = State::default();
        stream.core.raw.detach();
        Ok(raw)
    }

    /// The position in the stream.
    #[shared(method, "tell(self, /)")]
    fn tell(t: &Thread, this: &Value) -> PyResult<i64> {
        let mut locked = Buffered::of(this).lock(t)?;
        Ok(locked.tell_raw()?.saturating_add(locked.lead()).max(0))
    }

    /// Moves to an offset from the start (0), the position (1) or the end (2), and returns the new position.
    #[shared(method, "seek(self, target, whence=0, /)")]
    fn seek(t: &Thread, this: &Value, target: &Value, whence: i32) -> PyResult<i64> {
        let stream = Buffered::of(this);
        let raw = stream.raw(t)?;
        if !(c::SEEK_SET..=c::SEEK_HOLE).contains(&whence) {
            raise!(t, ValueError, "whence value {whence} unsupported");
        }
        stream.check_open(t, "seek of")?;
        if !FileIO::pristine(&raw).is_some_and(FileIO::is_regular) {
            base::check_seekable(t, &raw)?;
        }
        let target = raw::to_offset(t, target)?;
        stream.lock(t)?.seek(target, whence)
    }

    /// Cuts the stream to a size, or at the position, and returns the new size.
    #[shared(method, "truncate(self, pos=None, /)")]
    fn truncate(t: &Thread, this: &Value, size: &Value) -> PyResult {
        let stream = Buffered::of(this);
        let mut locked = stream.lock_open(t, "truncate of")?;
        if !stream.core.writes.get() {
            return unsupported(t, "truncate");
        }
        locked.synchronize()?;
        locked.raw_position = None;
        call_method!(t, &locked.raw, "truncate", size)
    }

    #[shared(method, "seekable(self, /)")]
    fn seekable(t: &Thread, this: &Value) -> PyResult {
        ask_raw(t, this, intern!("seekable"))
    }

    #[shared(method, "fileno(self, /)")]
    fn fileno(t: &Thread, this: &Value) -> PyResult {
        ask_raw(t, this, intern!("fileno"))
    }

    #[shared(method, "isatty(self, /)")]
    fn isatty(t: &Thread, this: &Value) -> PyResult {
        ask_raw(t, this, intern!("isatty"))
    }

    #[shared(method, "_dealloc_warn(self, source, /)")]
    fn dealloc_warn(t: &Thread, this: &Value, source: &Value) {
        pass_on_warning(t, Buffered::of(this).core.raw.peek(), source);
    }

    #[shared(method, "__getstate__(self, /)")]
    fn getstate(t: &Thread, this: &Value) -> PyResult<()> {
        refuse_pickling(t, this)
    }

    #[shared(method, "__sizeof__(self, /)")]
    fn size_in_bytes(t: &Thread, this: &Value) -> PyResult {
        let capacity = Buffered::of(this).core.state.try_borrow().map_or(0, |state| state.capacity);
        ops::add(t, &ops::get_attribute(t, &this.class().to_value(), intern!("__basicsize__"))?, &capacity.into())
    }

    #[shared(getter, "raw")]
    fn raw_stream(this: &Value) -> Option<Value> {
        Buffered::of(this).core.raw.peek()
    }

    #[shared(getter, "closed")]
    fn closed(t: &Thread, this: &Value) -> PyResult {
        raw_attribute(t, this, intern!("closed"))
    }

    #[shared(getter, "name")]
    fn name(t: &Thread, this: &Value) -> PyResult {
        raw_attribute(t, this, intern!("name"))
    }

    #[shared(getter, "mode")]
    fn mode(t: &Thread, this: &Value) -> PyResult {
        raw_attribute(t, this, intern!("mode"))
    }
}

impl Locked<'_> {
    fn seek(&mut self, target: i64, whence: i32) -> PyResult<i64> {
        if whence <= c::SEEK_CUR && (!self.unread().is_empty() || !self.edited.is_empty()) {
            let end = self.raw_position.map_or_else(|| self.tell_raw(), Ok)?;
            let start = end - self.ahead.len() as i64;
            let wanted = if whence == c::SEEK_SET { target } else { target.saturating_add(end + self.lead()) };
            if (start..=end).contains(&wanted) {
                self.consumed = (wanted - start) as usize;
                return Ok(wanted.max(0));
            }
        }
        self.write_pending()?;
        let position =
            self.seek_raw(if whence == c::SEEK_CUR { target.saturating_add(self.lead()) } else { target }, whence)?;
        self.discard_ahead();
        Ok(position)
    }

    /// Empties the buffer, and brings the raw stream to the position that the program sees.
    fn synchronize(&mut self) -> PyResult<()> {
        self.write_pending()?;
        if !self.unread().is_empty() {
            self.seek_raw(self.lead(), c::SEEK_CUR)?;
        }
        self.discard_ahead();
        Ok(())
    }
}
