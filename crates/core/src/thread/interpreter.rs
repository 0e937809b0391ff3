//! What the threads of one interpreter share.

use super::Thread;
use crate::{Dict, Field, Ref, Str, Value};
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::NonNull;

#[derive(Default)]
pub struct Interpreter {
    modules: OnceCell<Ref<Dict>>,
    sys: OnceCell<Ref<Dict>>,
    builtins: OnceCell<Ref<Dict>>,
    /// `importlib._bootstrap`, once it has run.
    pub importlib: Field<Option<Value>>,
    /// The `-O` level.
    pub optimize: Cell<u8>,
    pub finalizing: Cell<bool>,
    pub(super) threads: RefCell<Vec<NonNull<Thread>>>,
    pub(super) main_thread: Cell<Option<NonNull<Thread>>>,
    pub(super) signal_waits: Cell<bool>,
}

impl Interpreter {
    /// The original `sys.modules`.
    pub fn modules(&self) -> &Dict {
        self.modules.get_or_init(Dict::new)
    }

    /// The namespace of `sys`.
    pub fn sys(&self) -> &Dict {
        self.sys.get_or_init(Dict::new)
    }

    /// The namespace of `builtins`.
    pub fn builtins(&self) -> &Dict {
        self.builtins.get_or_init(Dict::new)
    }

    pub fn sys_attribute(&self, name: &Str) -> Option<Value> {
        self.sys().get_str(name)
    }

    /// `visit` must not release the GIL.
    pub fn for_each_thread(&self, mut visit: impl FnMut(&Thread)) {
        // SAFETY: a thread leaves the list, under the GIL, before its state is freed.
        self.threads.borrow().iter().for_each(|thread| visit(unsafe { thread.as_ref() }));
    }
}
