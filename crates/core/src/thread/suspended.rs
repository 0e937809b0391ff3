//! Setting aside all the calls that a thread is in, so that it can run others on another native stack.

use super::{HandledException, STACK_MARGIN, Thread};
use crate::frame::{FrameLink, FrameStack};
use crate::{Field, Global, Header, Value};
use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::ptr::{NonNull, from_ref};

/// The fields of a [`Thread`] that describe its calls.
#[derive(Default)]
struct Parts {
    frame_link: Cell<FrameLink>,
    frame_stack: FrameStack,
    depth: Cell<i32>,
    /// `None` stands for the thread's outermost entry, whose exception is the next field.
    handled: Cell<Option<NonNull<HandledException>>>,
    outermost_exception: Field<Option<Value>>,
    native_stack_limit: Cell<usize>,
    native_stack_middle: Cell<usize>,
    is_tracing: Cell<bool>,
    queued_frees: RefCell<Option<Vec<NonNull<Header>>>>,
    being_shown: RefCell<Vec<u64>>,
}

/// Room for the calls that a thread has set aside.
pub struct SuspendedCalls(NonNull<Parts>);

static ALL: Global<RefCell<BTreeSet<NonNull<Parts>>>> = Global::new(RefCell::new(BTreeSet::new()));

/// Visits the innermost link of every chain of frames, whether it runs or is set aside.
pub fn for_each_chain(mut visit: impl FnMut(FrameLink)) {
    super::for_each(|thread| visit(thread.frame_link.get()));
    // SAFETY: parts leave the set before they are freed.
    ALL.borrow().iter().for_each(|parts| visit(unsafe { parts.as_ref() }.frame_link.get()));
}

impl Default for SuspendedCalls {
    fn default() -> Self {
        let parts = NonNull::from(Box::leak(Box::default()));
        ALL.borrow_mut().insert(parts);
        Self(parts)
    }
}

impl SuspendedCalls {
    fn parts(&self) -> &Parts {
        // SAFETY: only dropping this frees them.
        unsafe { self.0.as_ref() }
    }

    /// Says which native stack the first call will be made on.
    pub fn start_on(&self, stack: Range<usize>) {
        self.parts().native_stack_limit.set(stack.start + STACK_MARGIN);
        self.parts().native_stack_middle.set(stack.start.midpoint(stack.end));
    }

    pub fn frame_link(&self) -> FrameLink {
        self.parts().frame_link.get()
    }

    /// # Safety
    /// The thread must go on with the native stack of the calls that it gets, before it runs any Python.
    #[inline]
    pub unsafe fn exchange_with(&self, t: &Thread) {
        let parts = self.parts();
        parts.frame_link.swap(&t.frame_link);
        parts.frame_stack.swap(&t.frame_stack);
        t.recursion_remaining.set(t.recursion_limit.get() - parts.depth.replace(t.recursion_depth()));
        let handled = t.handled.get().filter(|it| it.as_ptr().cast_const() != from_ref(&t.outermost_handled));
        t.handled.set(parts.handled.replace(handled).or(Some(NonNull::from(&t.outermost_handled))));
        parts.outermost_exception.set(t.outermost_handled.exception.replace(parts.outermost_exception.take()));
        parts.native_stack_limit.swap(&t.native_stack_limit);
        parts.native_stack_middle.swap(&t.native_stack_middle);
        parts.is_tracing.swap(&t.is_tracing);
        parts.queued_frees.swap(&t.queued_frees);
        parts.being_shown.swap(&t.being_shown);
    }

    /// Frees the room for frames, if every call has returned, and says whether they have.
    pub fn release(&self) -> bool {
        let has_returned = self.frame_link().0 == 0;
        if has_returned {
            self.parts().frame_stack.release();
        }
        has_returned
    }
}

impl Drop for SuspendedCalls {
    /// Calls that never return keep all that they hold, since frame objects may point to them.
    fn drop(&mut self) {
        if self.release() {
            ALL.borrow_mut().remove(&self.0);
            // SAFETY: `default` leaked this box, and nothing else refers to it now.
            drop(unsafe { Box::from_raw(self.0.as_ptr()) });
        }
    }
}
