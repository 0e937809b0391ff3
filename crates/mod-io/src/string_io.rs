//! `StringIO`.

use std::cell::{Cell, RefCell};

use taipan_core::prelude::*;
use taipan_core::str::Fits;

use crate::Size;
use crate::abstract_classes::TextIOBase;
use crate::base::{IOBase, restore_attributes, uninitialized};
use crate::newline::{Endings, Newline};
use crate::text::line_from_override;

/// A text stream in memory. `newline` works as it does for a file.
#[class("_io.StringIO", base = TextIOBase, subclassable, weakref)]
#[derive(Default)]
pub struct StringIO {
    pub base: IOBase,
    #[untraced]
    contents: RefCell<Contents>,
    /// It may lie past the end.
    position: Cell<usize>,
    /// `None` before `__init__`.
    closed: Cell<Option<bool>>,
    newline: Cell<Newline>,
    endings: Cell<Option<Endings>>,
}

enum Contents {
    /// As narrow as it can be, while it has only been appended to.
    Appended(TextBuf),
    /// Any character can be overwritten by any other.
    Edited(Vec<u32>),
}

impl Default for Contents {
    fn default() -> Self {
        Self::Appended(TextBuf::new())
    }
}

impl Contents {
    #[inline]
    fn as_text(&self) -> Text<'_> {
        match self {
            Self::Appended(text) => text.as_text(),
            Self::Edited(codes) => Text::Ucs4(codes),
        }
    }

    #[inline]
    fn write_at(&mut self, t: &Thread, start: usize, text: Text) -> PyResult<()> {
        match self {
            Self::Appended(all) if start >= all.len() => {
                all.push_repeated(0, start - all.len()).and_then(|()| all.try_reserve(text.len())).fits(t)?;
                all.push_text(text);
            }
            Self::Appended(all) => {
                *self = Self::Edited(all.as_text().chars().collect());
                self.write_at(t, start, text)?;
            }
            Self::Edited(codes) => {
                let end = start + text.len();
                codes.try_reserve(end.saturating_sub(codes.len())).fits(t)?;
                codes.resize(end.max(codes.len()), 0);
                text.copy_to(&mut codes[start..end]);
            }
        }
        Ok(())
    }
}

impl StringIO {
    #[inline]
    fn check_open(&self, t: &Thread) -> PyResult<()> {
        if closed(t, self)? {
            raise!(t, ValueError, "I/O operation on closed file");
        }
        Ok(())
    }

    /// Reads at most `size` characters, or as few of those as `length` chooses.
    #[inline]
    fn take(&self, t: &Thread, size: Size, length: impl FnOnce(Text) -> Option<usize>) -> PyResult<Ref<Str>> {
        self.check_open(t)?;
        let contents = self.contents.borrow();
        let all = contents.as_text();
        let rest = all.slice(self.position.get().min(all.len())..);
        let rest = rest.slice(..rest.len().min(size.or_all()));
        let taken = length(rest).map_or(rest, |length| rest.slice(..length));
        self.position.update(|position| position + taken.len());
        Ok(Str::from_text(taken))
    }

    #[inline]
    fn put(&self, t: &Thread, text: Text) -> PyResult<()> {
        let changed = match self.endings.get() {
            Some(mut endings) => (endings.feed(text, true), self.endings.set(Some(endings))).0,
            None => self.newline.get().expand(text),
        };
        let (text, start) = (changed.as_ref().map_or(text, TextBuf::as_text), self.position.get());
        if start + text.len() > isize::MAX as usize {
            raise!(t, OverflowError, "new position too large");
        }
        if !text.is_empty() {
            self.contents.borrow_mut().write_at(t, start, text)?;
            self.position.set(start + text.len());
        }
        Ok(())
    }
}

#[slot(StringIO, new, "StringIO(*args, **kwargs)")]
fn new(class: &Type, _: Args) -> Ref<StringIO> {
    StringIO::default().allocate_as(class)
}

#[slot(StringIO, init, "StringIO(initial_value='', newline='\\n')")]
fn init(t: &Thread, this: &StringIO, initial: &Value, newline: &Value) -> PyResult<()> {
    let argument = match newline.downcast::<Str>() {
        None if !newline.is_none() => raise!(t, TypeError, "newline must be str or None, not {}", newline.type_name()),
        text => text.map(|text| text.to_str(t)).transpose()?,
    };
    let Some(mode) = Newline::parse(argument) else {
        raise!(t, ValueError, "illegal newline value: {}", ops::repr(t, newline)?)
    };
    let text = initial.downcast::<Str>();
    if text.is_none() && !initial.is_none() {
        raise!(t, TypeError, "initial_value must be str or None, not {}", initial.type_name());
    }
    this.newline.set(mode);
    this.endings.set(mode.tracker());
    this.closed.set(Some(false));
    this.contents.take();
    this.position.set(0);
    text.map(|text| this.put(t, text.as_text())).transpose()?;
    this.position.set(0);
    Ok(())
}

#[slot(StringIO, construct, "StringIO(initial_value='', newline='\\n')")]
fn construct(t: &Thread, _: &Type, initial: &Value, newline: &Value) -> PyResult<Ref<StringIO>> {
    let stream = StringIO::default().allocate();
    init(t, &stream, initial, newline).map(|()| stream)
}

#[getter(StringIO, "closed")]
#[inline]
fn closed(t: &Thread, this: &StringIO) -> PyResult<bool> {
    this.closed.get().ok_or_else(|| uninitialized(t))
}

/// Discards the contents.
#[method(StringIO, "close(self, /)")]
fn close(this: &StringIO) {
    this.closed.update(|closed| closed.map(|_| true));
    this.contents.take();
}

#[method(StringIO, "readable(self, /)")]
#[method(StringIO, "writable(self, /)")]
#[method(StringIO, "seekable(self, /)")]
fn allows(t: &Thread, this: &StringIO) -> PyResult<bool> {
    this.check_open(t).map(|()| true)
}

#[getter(StringIO, "line_buffering")]
fn line_buffering(t: &Thread, this: &StringIO) -> PyResult<bool> {
    this.check_open(t).map(|()| false)
}

#[getter(StringIO, "newlines")]
fn newlines(t: &Thread, this: &StringIO) -> PyResult<Option<Value>> {
    this.check_open(t).map(|()| this.endings.get().map(Endings::seen))
}

/// The whole contents.
#[method(StringIO, "getvalue(self, /)")]
fn getvalue(t: &Thread, this: &StringIO) -> PyResult<Ref<Str>> {
    this.check_open(t).map(|()| Str::from_text(this.contents.borrow().as_text()))
}

/// Reads at most `size` characters, or everything.
#[method(StringIO, "read(self, size=-1, /)")]
fn read(t: &Thread, this: &StringIO, size: Size) -> PyResult<Ref<Str>> {
    this.take(t, size, |_| None)
}

/// Reads one line with its ending, or at most `size` characters of it.
#[method(StringIO, "readline(self, size=-1, /)")]
fn readline(t: &Thread, this: &StringIO, size: Size) -> PyResult<Ref<Str>> {
    this.take(t, size, |rest| this.newline.get().line_length(rest))
}

#[slot(StringIO, next)]
fn next(t: &Thread, this: &StringIO) -> PyResult<Option<Value>> {
    this.check_open(t)?;
    let line = if this.is_exact() { readline(t, this, Size(-1))? } else { line_from_override(t, &this.as_value())? };
    Ok((!line.is_empty()).then(|| line.into()))
}

/// Writes at the position, and returns the string's length. A gap before the position is filled with zeros.
#[method(StringIO, "write(self, s, /)")]
pub fn write(t: &Thread, this: &StringIO, text: &Value) -> PyResult<usize> {
    let Some(text) = text.downcast::<Str>() else {
        raise!(t, TypeError, "string argument expected, got '{}'", text.type_name())
    };
    this.check_open(t)?;
    this.put(t, text.as_text()).map(|()| text.len())
}

/// The position in the stream.
#[method(StringIO, "tell(self, /)")]
fn tell(t: &Thread, this: &StringIO) -> PyResult<usize> {
    this.check_open(t).map(|()| this.position.get())
}

/// Moves to a position, or with an offset of 0 stays (1) or moves to the end (2).
#[method(StringIO, "seek(self, pos, whence=0, /)")]
fn seek(t: &Thread, this: &StringIO, offset: isize, whence: i32) -> PyResult<usize> {
    this.check_open(t)?;
    match (whence, offset) {
        (0, ..0) => raise!(t, ValueError, "Negative seek position {offset}"),
        (0, _) => this.position.set(offset as usize),
        (1, 0) => {}
        (2, 0) => this.position.set(this.contents.borrow().as_text().len()),
        (1 | 2, _) => raise!(t, OSError, "Can't do nonzero cur-relative seeks"),
        _ => raise!(t, ValueError, "Invalid whence ({whence}, should be 0, 1 or 2)"),
    }
    Ok(this.position.get())
}

/// Cuts the contents to a size, or at the position, which does not move.
#[method(StringIO, "truncate(self, pos=None, /)")]
fn truncate(t: &Thread, this: &StringIO, size: Option<Size>) -> PyResult<usize> {
    this.check_open(t)?;
    let size = match size {
        Some(Size(size @ ..0)) => raise!(t, ValueError, "Negative size value {size}"),
        size => size.map_or(this.position.get(), Size::or_all),
    };
    match &mut *this.contents.borrow_mut() {
        contents if size == 0 => *contents = Contents::default(),
        Contents::Appended(text) => text.truncate(size),
        Contents::Edited(codes) => codes.truncate(size),
    }
    Ok(size)
}

#[method(StringIO, "__getstate__(self, /)")]
fn getstate(t: &Thread, this: &StringIO) -> PyResult<Ref<Tuple>> {
    let attributes = this.base.dict.get().map(|dict| dict.copy());
    Ok(tuple![getvalue(t, this)?, this.newline.get().argument(), this.position.get(), attributes])
}

#[method(StringIO, "__setstate__(self, state, /)")]
fn setstate(t: &Thread, this: &StringIO, state: &Value) -> PyResult<()> {
    this.closed.get().map(|_| this.check_open(t)).transpose()?;
    let Some([text, newline, position, attributes, ..]) = state.downcast::<Tuple>().map(Tuple::as_slice) else {
        raise!(
            t,
            TypeError,
            "{}.__setstate__ argument should be 4-tuple, got {}",
            this.class().name(),
            state.type_name()
        );
    };
    init(t, this, text, newline)?;
    // The text was translated when it was first written, and must not be again.
    if let Some(text) = text.downcast::<Str>() {
        this.contents.replace(Contents::Appended(text.as_text().into()));
    }
    if !number::is_int(position) {
        raise!(t, TypeError, "third item of state must be an integer, got {}", position.type_name());
    }
    let Ok(position) = number::to_isize(t, position)?.try_into() else {
        raise!(t, ValueError, "position value cannot be negative")
    };
    this.position.set(position);
    restore_attributes(t, &this.as_value(), attributes, "fourth")
}
