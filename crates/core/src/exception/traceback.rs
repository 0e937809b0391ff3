//! The record of where an exception has been.

use super::BaseException;
use crate::frame::{Frame, FrameObject};
use crate::prelude::*;
use crate::tier;
use std::cell::Cell;

/// One frame that an exception passed through, with a link to the frame that it called.
#[class("traceback")]
pub struct Traceback {
    header: Header,
    pub next: Field<Option<Ref<Traceback>>>,
    pub frame: Ref<FrameObject>,
    /// `tb_lasti`.
    pub offset: i32,
    /// -1 stands for the line of `offset`, which most tracebacks are never asked for.
    line: Cell<i32>,
}

impl Traceback {
    #[inline]
    pub fn new(next: Option<Ref<Self>>, frame: Ref<FrameObject>, offset: i32, line: i32) -> Ref<Self> {
        Self { header: Header::new(), next: Field::new(next), frame, offset, line: Cell::new(line) }.allocate()
    }

    pub fn line(&self) -> Option<i32> {
        let code = &self.frame.frame().code;
        match (self.line.get(), usize::try_from(self.offset)) {
            (-1, Ok(offset)) => code.line_at(offset),
            (-1, Err(_)) => Some(code.first_line),
            (line, _) => Some(line),
        }
    }
}

/// An exception's `Traceback`, if any. Compiled code that catches an exception adds its entry only once this is used.
#[derive(Default, Trace)]
#[repr(transparent)]
pub struct TracebackField {
    first: Field<Option<Value>>,
}

impl std::ops::Deref for TracebackField {
    type Target = Field<Option<Value>>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        if tier::TRACEBACKS_ARE_OWED.get() {
            tier::COMPLETE_TRACEBACK.get()(self);
        }
        &self.first
    }
}

impl BaseException {
    /// Puts `frame`, at its current instruction, in front of the traceback.
    #[inline]
    pub fn passed_through(&self, frame: &Frame) {
        let next = self.traceback.take().and_then(|next| next.into_ref().ok());
        self.traceback.set(Some(Traceback::new(next, frame.to_object(), frame.offset() as i32, -1).into()));
    }
}

/// Puts `frame`, at its current instruction, in front of the pending exception's traceback.
pub fn add_traceback(t: &Thread, frame: &Frame) {
    super::with_pending(t, |exception: &BaseException| exception.passed_through(frame));
}
