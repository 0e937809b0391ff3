//! The fast paths that need no cache. A temporary that held an immediate is left as it is.

use crate::arithmetic;
use crate::cursor::{Cursor, Step};
use crate::instruction::{EQUAL, GREATER, LESS, WHEN_TRUE};
use crate::semantics::sequences;
use crate::transfer;
use std::mem::MaybeUninit;
use taipan_core::generator::{Coroutine, Generator, State};
use taipan_core::list::ListIterator;
use taipan_core::prelude::*;
use taipan_core::range::RangeIterator;
use taipan_core::tuple::TupleIterator;
use taipan_core::{CellObject, Comparison};

const MOST_UNPACKED_IN_LINE: usize = 32;

/// Unwraps an `Option`, or leaves the fast path with a `Step`.
macro_rules! or_step {
    ($option:expr, $step:ident) => {
        match $option {
            Some(it) => it,
            None => return $crate::cursor::Step::$step,
        }
    };
}
pub(crate) use or_step;

/// A Python index into a sequence. One that is out of range stays so.
#[inline(always)]
fn position(key: &Value, len: usize) -> Option<usize> {
    key.as_small().map(|index| if index < 0 { len.wrapping_add(index as usize) } else { index as usize })
}

impl<'f> Cursor<'f> {
    #[inline(always)]
    pub fn copy(self) -> Step<'f> {
        self.write(self.instruction.dst, self.borrow_optional(self.a()).map(Borrowed::to_value));
        Step::Next
    }

    #[inline(always)]
    pub fn take(self) -> Step<'f> {
        self.write(self.instruction.dst, self.register(self.instruction.a).take());
        Step::Next
    }

    #[inline(always)]
    pub fn clear(self) -> Step<'f> {
        self.write(self.instruction.dst, None);
        Step::Next
    }

    #[inline(always)]
    pub fn check_bound(self) -> Step<'f> {
        if self.register(self.instruction.a).is_set() { Step::Next } else { Step::Generic }
    }

    #[inline(always)]
    pub fn copy_closure(self) -> Step<'f> {
        let closure = or_step!(self.frame.function.closure.get(), Next);
        let variables = &self.frame.registers()[self.instruction.dst.into()..self.frame.code.slot_count as usize];
        variables.iter().zip(closure.as_slice()).for_each(|(variable, cell)| variable.set(Some(cell.clone())));
        Step::Next
    }

    #[inline(always)]
    pub fn make_cell(self) -> Step<'f> {
        self.give(CellObject::new(self.register(self.instruction.dst).take()).into())
    }

    #[inline(always)]
    pub fn load_cell(self) -> Step<'f> {
        let cell = or_step!(self.borrow_optional(self.a()), Generic);
        self.give(or_step!(cell.downcast_exact::<CellObject>().and_then(|cell| cell.contents.get()), Generic))
    }

    #[inline(always)]
    pub fn store_cell(self) -> Step<'f> {
        let cell = or_step!(self.borrow_optional(self.a()), Generic);
        or_step!(cell.downcast_exact::<CellObject>(), Generic).assign(Some(self.own(self.b())));
        Step::Next
    }

    #[inline(always)]
    pub fn arithmetic(self, t: &Thread, operator: impl Fn(&Value, &Value) -> Option<Value>) -> Step<'f> {
        match operator(&self.borrow(self.a()), &self.borrow(self.b())) {
            Some(result) => self.give(result),
            None => self.apply_operator(t).into(),
        }
    }

    #[inline(always)]
    pub fn negate(self) -> Step<'f> {
        self.give(or_step!(arithmetic::negate(&self.borrow(self.a())), Generic))
    }

    #[inline(always)]
    pub fn release_both(self) {
        self.release(self.a());
        self.release(self.b());
    }

    #[inline(always)]
    pub fn get_item(self, t: &Thread) -> Step<'f> {
        let (container, key) = (self.borrow(self.a()), self.borrow(self.b()));
        let item = if let Some(list) = container.downcast_exact::<List>() {
            position(&key, list.len()).and_then(|at| list.get(at))
        } else if let Some(tuple) = container.downcast_exact::<Tuple>() {
            position(&key, tuple.len()).and_then(|at| tuple.as_slice().get(at).cloned())
        } else if container.class().has_flag(taipan_core::types::flags::HEAP_TYPE) {
            return self.subscript_instance(t).into();
        } else {
            let get_item = or_step!(container.class().slots().get_item.get(), Generic);
            Some(or_step!(get_item(t, &container, &key).ok(), Raise))
        };
        let item = or_step!(item, Generic);
        self.release_both();
        self.give(item)
    }

    #[inline(always)]
    pub fn set_item(self, t: &Thread) -> Step<'f> {
        let (container, key) = (self.borrow(self.a()), self.borrow(self.b()));
        let value = self.c();
        if let Some(list) = container.downcast_exact::<List>() {
            let at = or_step!(position(&key, list.len()).filter(|&at| at < list.len()), Generic);
            let (Ok(_old) | Err(_old)) = list.replace(at, self.own(value));
        } else {
            or_step!(ops::set_item(t, &container, &key, &self.borrow(value)).ok(), Raise);
            self.release(value);
        }
        self.release_both();
        Step::Next
    }

    #[inline(always)]
    pub fn build_tuple(self) -> Step<'f> {
        let items = self.inputs();
        self.give(Tuple::from_fn(items.len(), |index| self.own(items[index])).into())
    }

    #[inline(always)]
    pub fn append(self) -> Step<'f> {
        or_step!(self.borrow(self.a()).downcast::<List>(), Generic).push(self.own(self.b()));
        Step::Next
    }

    #[inline(always)]
    pub fn unpack(self) -> Step<'f> {
        let (source, targets) = (self.borrow(self.a()), self.inputs());
        // SAFETY: the items are all read before any register is written, and only that can run Python.
        let items = or_step!(unsafe { sequences::items_at_hand(&source) }, Generic);
        if let ([first, second], [first_target, second_target]) = (items, targets) {
            let (first, second) = (first.clone(), second.clone());
            self.release(self.a());
            self.write(first_target.register, Some(first));
            self.write(second_target.register, Some(second));
            return Step::Next;
        }
        let mut room = [const { MaybeUninit::uninit() }; MOST_UNPACKED_IN_LINE];
        let copies = or_step!(room.get_mut(..items.len()).filter(|copies| copies.len() == targets.len()), Generic);
        copies.iter_mut().zip(items).for_each(|(copy, item)| _ = copy.write(item.clone()));
        self.release(self.a());
        for (target, copy) in targets.iter().zip(copies) {
            // SAFETY: each copy was written above, and is read once.
            self.write(target.register, Some(unsafe { copy.assume_init_read() }));
        }
        Step::Next
    }

    /// A coroutine that has not started is its own iterator.
    #[inline(always)]
    pub fn await_coroutine(self) -> Step<'f> {
        let &[awaited] = self.inputs() else { return Step::Generic };
        or_step!(
            self.borrow(awaited).downcast_exact::<Coroutine>().filter(|it| it.generator.state.get() == State::Created),
            Generic
        );
        self.give(self.own(awaited))
    }

    /// A string in an f-string is itself.
    #[inline(always)]
    pub fn format(self, t: &Thread) -> Step<'f> {
        match *self.inputs() {
            [text] if self.borrow(text).is_exactly::<Str>() => self.give(self.own(text)),
            _ => self.run_routine(t).into(),
        }
    }

    #[inline(always)]
    pub fn branch(self, answer: PyResult<bool>) -> Step<'f> {
        if or_step!(answer.ok(), Raise) == self.has(WHEN_TRUE) { Step::Jump } else { Step::Next }
    }

    /// Gives the outcome of a test, which `guard` may negate.
    #[inline(always)]
    pub fn answer(self, answer: PyResult<bool>) -> Step<'f> {
        self.give(Value::bool(u32::from(or_step!(answer.ok(), Raise)) == self.instruction.guard.get()))
    }

    #[inline(always)]
    pub fn is_true(self, t: &Thread) -> PyResult<bool> {
        let value = self.borrow(self.a());
        if value.is_true() {
            return Ok(true);
        }
        if value.is_false() || value.is_none() {
            return Ok(false);
        }
        if let Some(number) = value.as_small() {
            return Ok(number != 0);
        }
        let truth = ops::truth(t, &value)?;
        self.release(self.a());
        Ok(truth)
    }

    #[inline(always)]
    pub fn is_same(self) -> bool {
        let same = self.borrow(self.a()).is_identical(&self.borrow(self.b()));
        self.release_both();
        same
    }

    #[inline(always)]
    pub fn is_member(self, t: &Thread) -> PyResult<bool> {
        let found = ops::contains(t, &self.borrow(self.b()), &self.borrow(self.a()))?;
        self.release_both();
        Ok(found)
    }

    /// Whether the operands compare as `guard` accepts, if they are immediates, or strings that are tested for equality.
    #[inline(always)]
    fn is_accepted(self) -> Option<bool> {
        let (a, b, accepted) = (self.borrow(self.a()), self.borrow(self.b()), self.instruction.guard.get());
        if let Some(outcome) = arithmetic::compare(&a, &b) {
            return Some(outcome & accepted != 0);
        }
        let (a, b) = (a.downcast_exact::<Str>()?, b.downcast_exact::<Str>()?);
        if (accepted & LESS == 0) != (accepted & GREATER == 0) {
            return None;
        }
        let outcome = if a.compare(b, Comparison::Eq) { EQUAL } else { LESS };
        self.release_both();
        Some(outcome & accepted != 0)
    }

    #[inline(always)]
    pub fn compare(self, t: &Thread) -> Step<'f> {
        match self.is_accepted() {
            Some(outcome) => self.give(outcome.into()),
            None => self.compare_objects(t).into(),
        }
    }

    #[inline(always)]
    pub fn branch_on_comparison(self, t: &Thread) -> Step<'f> {
        match self.is_accepted() {
            Some(true) => Step::Jump,
            Some(false) => Step::Next,
            None => self.branch(self.comparison_holds(t)),
        }
    }

    #[inline(always)]
    pub fn next_item(self, t: &Thread) -> Step<'f> {
        let iterator = self.borrow(self.a());
        let item = if let Some(range) = iterator.downcast_exact::<RangeIterator>() {
            range.advance()
        } else if let Some(list) = iterator.downcast_exact::<ListIterator>() {
            list.advance()
        } else if let Some(tuple) = iterator.downcast_exact::<TupleIterator>() {
            tuple.advance()
        } else if let Some(generator) =
            iterator.downcast_exact::<Generator>().filter(|it| transfer::can_resume(t, it, true))
        {
            return transfer::resume_inline(t, generator, Value::none());
        } else {
            or_step!(ops::next(t, &iterator).ok(), Raise)
        };
        self.give(or_step!(item, Jump))
    }

    #[inline(always)]
    pub fn send(self, t: &Thread) -> Step<'f> {
        let generator = transfer::inline_receiver(t, self, self.borrow(self.b()).is_none());
        transfer::resume_inline(t, or_step!(generator, Generic), self.own(self.b()))
    }
}
