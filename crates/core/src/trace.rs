//! How the cycle collector sees the references that a payload holds.

use crate::{Field, Header, Object, Ref, Value};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;

pub type Visitor<'a> = dyn FnMut(&Value) + 'a;

/// Missing a reference only leaks cycles; visiting one that is not owned would free live objects.
pub trait Trace {
    const HOLDS_REFERENCES: bool;

    /// Visits each owned reference once.
    fn trace(&self, _visit: &mut Visitor) {}

    /// Drops what references it can, to break a cycle that nothing reaches. Only `Drop` sees the payload afterwards.
    fn sever(&mut self) {}
}

impl Trace for Value {
    const HOLDS_REFERENCES: bool = true;

    #[inline]
    fn trace(&self, visit: &mut Visitor) {
        visit(self);
    }

    fn sever(&mut self) {
        drop(std::mem::take(self));
    }
}

impl<T: Object> Trace for Ref<T> {
    const HOLDS_REFERENCES: bool = true;

    #[inline]
    fn trace(&self, visit: &mut Visitor) {
        visit(&self.as_value());
    }
}

macro_rules! holds_nothing {
    ($($ty:ty),*) => {$(
        impl Trace for $ty {
            const HOLDS_REFERENCES: bool = false;
        }
    )*};
}

holds_nothing!((), Header, bool, char, u8, u16, u32, u64, usize, i8, i16, i32, i64, i128, isize, f32, f64, String, str);

impl<T: Copy> Trace for Cell<T> {
    const HOLDS_REFERENCES: bool = false;
}

impl<T: ?Sized> Trace for &'static T {
    const HOLDS_REFERENCES: bool = false;
}

impl<T> Trace for *const T {
    const HOLDS_REFERENCES: bool = false;
}

impl<T> Trace for *mut T {
    const HOLDS_REFERENCES: bool = false;
}

macro_rules! containers {
    ($(impl[$($generics:tt)*] $ty:ty: |$this:ident| $items:expr, $sever:expr;)*) => {$(
        impl<$($generics)*> Trace for $ty {
            const HOLDS_REFERENCES: bool = T::HOLDS_REFERENCES;

            #[inline]
            fn trace(&self, visit: &mut Visitor) {
                let $this = self;
                if T::HOLDS_REFERENCES {
                    $items.into_iter().for_each(|item| item.trace(visit));
                }
            }

            fn sever(&mut self) {
                let $this = self;
                if T::HOLDS_REFERENCES {
                    $sever;
                }
            }
        }
    )*};
}

containers! {
    impl[T: Trace] Option<T>: |it| it, drop(it.take());
    impl[T: Trace] OnceCell<T>: |it| it.get(), drop(it.take());
    impl[T: Trace] Vec<T>: |it| it, drop(std::mem::take(it));
    impl[T: Trace] VecDeque<T>: |it| it, drop(std::mem::take(it));
    impl[T: Trace] [T]: |it| it, it.iter_mut().for_each(T::sever);
    impl[T: Trace, const N: usize] [T; N]: |it| it, it.iter_mut().for_each(T::sever);
    impl[T: Trace + ?Sized] Box<T>: |it| [&**it], T::sever(it);
    // Contents that are being changed belong to an object in use, so whatever they refer to is alive.
    impl[T: Trace] RefCell<T>: |it| it.try_borrow().ok(), it.get_mut().sever();
}

impl<T: Trace> Trace for Field<T> {
    const HOLDS_REFERENCES: bool = T::HOLDS_REFERENCES;

    #[inline]
    fn trace(&self, visit: &mut Visitor) {
        // SAFETY: visitors run no Python.
        unsafe { self.peek() }.trace(visit);
    }

    fn sever(&mut self) {
        self.get_mut().sever();
    }
}

impl<A: Trace, B: Trace> Trace for (A, B) {
    const HOLDS_REFERENCES: bool = A::HOLDS_REFERENCES || B::HOLDS_REFERENCES;

    fn trace(&self, visit: &mut Visitor) {
        self.0.trace(visit);
        self.1.trace(visit);
    }

    fn sever(&mut self) {
        self.0.sever();
        self.1.sever();
    }
}
