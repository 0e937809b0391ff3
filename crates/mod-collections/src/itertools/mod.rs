//! `itertools`.

mod combinatorics;
mod endless;
mod grouping;
mod joining;
mod mapping;
mod selecting;
mod tee;

pub use endless::Repeat;

use taipan_builtin_containers::iterators::self_iterating;
use taipan_core::prelude::*;

native_module!(ITERTOOLS, "itertools", "Building blocks for iterators.");

/// Makes each class an iterator, and a member of the module.
macro_rules! export_iterators {
    ($($class:ident),+) => {
        super::self_iterating!($($class),+);

        #[module_init(super::ITERTOOLS)]
        fn add_classes(_t: &Thread, module: &Module) -> PyResult<()> {
            $(module.add_class::<$class>();)+
            Ok(())
        }
    };
}

use export_iterators;

/// An iterator that is let go of, for good, as soon as it ends or fails.
#[derive(Trace)]
struct Source(Field<Option<Value>>);

impl Source {
    fn new(t: &Thread, iterable: &Value) -> PyResult<Self> {
        Ok(Self(Field::new(Some(ops::iter(t, iterable)?))))
    }

    #[inline(always)]
    fn next(&self, t: &Thread) -> PyResult<Option<Value>> {
        let Some(iterator) = self.0.get() else { return Ok(None) };
        let item = ops::next(t, &iterator);
        if !matches!(item, Ok(Some(_))) {
            self.close();
        }
        item
    }

    fn close(&self) {
        self.0.set(None);
    }

    fn is_open(&self) -> bool {
        self.0.is_set()
    }
}

/// Evaluates to the contents of a `Some`, and ends the iteration on a `None`.
macro_rules! or_end {
    ($item:expr) => {
        match $item {
            Some(item) => item,
            None => return Ok(None),
        }
    };
}

use or_end;

/// The result of a function that an iterator calls, or `None` if that raised `StopIteration`.
#[inline(always)]
fn apply(t: &Thread, function: &Value, args: &[Value]) -> PyResult<Option<Value>> {
    t.catch::<exception::StopIteration, _>(ops::call(t, function, Args::new(args)))
}
