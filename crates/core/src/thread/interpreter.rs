//! What the threads of one interpreter share.
//!
//! All interpreters share the heap, the built-in classes and the GIL. Each has its own modules, and its own copy of
//! every [`PerInterpreter`] static.

use super::Thread;
use crate::{Dict, Field, Ref, Str, Value};
use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ops::Deref;

/// What an interpreter may not do. The main one may do everything.
#[derive(Clone, Copy, Default)]
pub struct Restrictions {
    pub fork: bool,
    pub exec: bool,
    pub threads: bool,
    pub daemon_threads: bool,
}

#[derive(Default)]
pub struct Interpreter {
    /// Zero for the main interpreter.
    pub id: i64,
    pub forbids: Restrictions,
    modules: OnceCell<Ref<Dict>>,
    sys: OnceCell<Ref<Dict>>,
    builtins: OnceCell<Ref<Dict>>,
    /// `importlib._bootstrap`, once it has run.
    pub importlib: Field<Option<Value>>,
    /// The `-O` level.
    pub optimize: Cell<u8>,
    pub finalizing: Cell<bool>,
    /// The limit that a new thread starts with, once the program has chosen one.
    pub(super) recursion_limit: Cell<Option<i32>>,
    /// The contents of each `PerInterpreter` that has been used here, by its address. Empty in the main interpreter.
    statics: RefCell<BTreeMap<usize, Box<dyn Any>>>,
}

impl Interpreter {
    /// An interpreter with nothing in it yet. This record outlives it, so that no reference to it can dangle.
    pub fn new(id: i64, forbids: Restrictions) -> &'static Self {
        Box::leak(Box::new(Self { id, forbids, ..Self::default() }))
    }

    #[inline]
    pub fn is_main(&self) -> bool {
        self.id == 0
    }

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
        super::for_each(|thread| {
            if std::ptr::eq(thread.interpreter(), self) {
                visit(thread);
            }
        });
    }

    /// Lets go of all that a finalised interpreter holds. It does nothing if a thread is still inside, since that
    /// thread may have borrowed some of it.
    pub fn release(&self) {
        let mut is_vacant = true;
        self.for_each_thread(|_| is_vacant = false);
        if is_vacant {
            drop((self.statics.take(), self.importlib.take()));
            [&self.modules, &self.sys, &self.builtins].into_iter().filter_map(OnceCell::get).for_each(|it| it.clear());
        }
    }
}

/// State in a static of which each interpreter has its own, made on first use. It derefs to the running interpreter's,
/// and the borrow must not be stored beyond the native call that took it.
pub struct PerInterpreter<T> {
    main: OnceCell<T>,
    make: fn() -> T,
}

// SAFETY: the GIL serialises all code that can name runtime state.
unsafe impl<T> Sync for PerInterpreter<T> {}

impl<T: 'static> PerInterpreter<T> {
    /// `make` must run no Python.
    pub const fn new(make: fn() -> T) -> Self {
        Self { main: OnceCell::new(), make }
    }

    #[cold]
    fn in_subinterpreter(&self, interpreter: &Interpreter) -> &T {
        let key = std::ptr::from_ref(self).addr();
        if !interpreter.statics.borrow().contains_key(&key) {
            let state = Box::new((self.make)());
            interpreter.statics.borrow_mut().insert(key, state);
        }
        let state: *const T = interpreter.statics.borrow()[&key].downcast_ref::<T>().expect("a static has one type");
        // SAFETY: the box stays until `release`, which waits for every thread to have left the interpreter.
        unsafe { &*state }
    }
}

impl<T: 'static> Deref for PerInterpreter<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        let interpreter = Thread::current().interpreter();
        if interpreter.is_main() { self.main.get_or_init(self.make) } else { self.in_subinterpreter(interpreter) }
    }
}
