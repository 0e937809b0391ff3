//! The text that a pattern is run on, and the walk from one match in it to the next.

use crate::pattern::Pattern;
use std::cell::Cell;
use taipan_core::prelude::*;
use taipan_regex::{Captures, Placement, Query, Scratch, Stopped};

/// A string, or the bytes of a buffer, which cannot be resized meanwhile.
#[derive(Trace)]
pub struct Subject {
    pub object: Value,
    /// Only for what is neither a `str` nor exactly a `bytes`.
    buffer: Option<Box<Buffer>>,
}

impl Subject {
    #[inline(always)]
    pub fn of(t: &Thread, object: &Value) -> PyResult<Self> {
        let is_direct = object.downcast::<Str>().is_some() || object.is_exactly::<Bytes>();
        Ok(Self { object: object.clone(), buffer: if is_direct { None } else { Some(buffer_of(t, object)?) } })
    }

    #[inline]
    pub fn is_bytes(&self) -> bool {
        self.object.downcast::<Str>().is_none()
    }

    #[inline(always)]
    pub fn text(&self) -> Text<'_> {
        match (self.object.downcast::<Str>(), &self.buffer) {
            (Some(string), _) => string.as_text(),
            (None, Some(buffer)) => Text::Latin1(buffer.as_slice()),
            (None, None) => Text::Latin1(self.object.downcast::<Bytes>().map_or(&[], Bytes::as_slice)),
        }
    }

    /// A part of the text. A buffer may have shrunk since the span was found.
    #[inline(always)]
    pub fn part(&self, (start, end): (usize, usize)) -> Text<'_> {
        let text = self.text();
        text.slice(start.min(text.len())..end.min(text.len()))
    }

    /// A part of the text, as a `str` or a `bytes`.
    #[inline]
    pub fn slice(&self, span: (usize, usize)) -> Value {
        if let Some(string) = self.object.downcast_exact::<Str>() {
            return string.slice(span.0..span.1).into();
        }
        if span == (0, self.text().len()) && self.object.is_exactly::<Bytes>() {
            return self.object.clone();
        }
        self.value_of(self.part(span))
    }

    /// A `str` or a `bytes`, whichever suits this subject.
    #[inline]
    pub fn value_of(&self, text: Text) -> Value {
        match text {
            Text::Latin1(bytes) if self.is_bytes() => Bytes::new(bytes).into(),
            _ => Str::from_text(text).into(),
        }
    }
}

#[cold]
fn buffer_of(t: &Thread, object: &Value) -> PyResult<Box<Buffer>> {
    Buffer::readable(t, object).map(Box::new).map_err(|_| {
        t.clear_exception();
        error!(t, TypeError, "expected string or bytes-like object, got '{}'", object.type_name())
    })
}

/// The engine's memory, between runs. A run that a signal handler starts inside another makes its own.
static SCRATCH: Global<Cell<Option<Box<Scratch>>>> = Global::new(Cell::new(None));

#[derive(Trace)]
pub struct Walk {
    pub subject: Subject,
    /// The bounds that the caller gave, within the subject's length.
    pub first: usize,
    pub end: usize,
    /// Where the next match may start, and whether the last one was empty.
    resume: Cell<(usize, bool)>,
}

impl Walk {
    #[inline(always)]
    pub fn new(t: &Thread, pattern: &Pattern, object: &Value, first: isize, end: Option<isize>) -> PyResult<Self> {
        let subject = Subject::of(t, object)?;
        match pattern.is_bytes.filter(|&is_bytes| is_bytes != subject.is_bytes()) {
            Some(true) => raise!(t, TypeError, "cannot use a bytes pattern on a string-like object"),
            Some(false) => raise!(t, TypeError, "cannot use a string pattern on a bytes-like object"),
            None => {}
        }
        let len = subject.text().len();
        let [first, end] = [first, end.unwrap_or(isize::MAX)].map(|bound| (bound.max(0) as usize).min(len));
        Ok(Self { subject, first, end, resume: Cell::new((first, false)) })
    }

    pub fn whole(t: &Thread, pattern: &Pattern, object: &Value) -> PyResult<Self> {
        Self::new(t, pattern, object, 0, None)
    }

    /// Finds the next match, and returns what `read` makes of it.
    #[inline]
    pub fn step<R>(
        &self,
        t: &Thread,
        pattern: &Pattern,
        placement: Placement,
        read: impl FnOnce(Captures) -> R,
    ) -> PyResult<Option<R>> {
        let (start, must_advance) = self.resume.get();
        let query = Query { subject: self.subject.part((0, self.end)), start, placement, must_advance };
        if pattern.regex.plainly_fails(&query) {
            return Ok(None);
        }
        let mut scratch = SCRATCH.take().unwrap_or_default();
        let outcome = match pattern.regex.run(&query, &mut scratch, &mut || t.check_signals().is_ok()) {
            Ok(found) => Ok(found.map(|captures| {
                let (start, end) = captures.whole();
                self.resume.set((end, start == end));
                read(captures)
            })),
            Err(Stopped::Interrupted) => Err(Raised),
            Err(Stopped::OutOfMemory) => Err(exception::memory_error(t)),
        };
        scratch.trim();
        SCRATCH.set(Some(scratch));
        outcome
    }
}
