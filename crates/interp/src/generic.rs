//! Runs any instruction that stays in its frame, with no assumptions about its operands.

use crate::call;
use crate::cursor::{Cursor, Onward, Step};
use crate::instruction::{Input, are_keyword_names};
use crate::semantics::{self, names, routines, sequences};
use taipan_bytecode::BinaryOp;
use taipan_core::ops::Method;
use taipan_core::prelude::*;
use taipan_core::types::Resumed;
use taipan_core::{CellObject, slice};
use taipan_regcode::{Op, Register, Stop, Test};

pub enum Failure {
    Raised,
    /// The exception already has this frame in its traceback.
    Reraised,
}

impl From<Raised> for Failure {
    fn from(_: Raised) -> Self {
        Self::Raised
    }
}

/// Where to go on.
type Outcome<'f> = Result<Cursor<'f>, Failure>;

#[inline(always)]
fn outcome(onward: Onward) -> Outcome {
    onward.ok_or(Failure::Raised)
}

/// Each of these lends operands to `work`, and releases them if it succeeds.
impl Cursor<'_> {
    #[inline(always)]
    fn using<R>(self, input: Input, work: impl FnOnce(&Value) -> PyResult<R>) -> PyResult<R> {
        let result = work(&self.borrow(input))?;
        self.release(input);
        Ok(result)
    }

    #[inline(always)]
    fn using_both<R>(self, work: impl FnOnce(&Value, &Value) -> PyResult<R>) -> PyResult<R> {
        let result = work(&self.borrow(self.a()), &self.borrow(self.b()))?;
        self.release_both();
        Ok(result)
    }

    #[inline(always)]
    fn using_list<R>(self, work: impl FnOnce(&[Value]) -> PyResult<R>) -> PyResult<R> {
        let result = self.lend(self.inputs(), work)?;
        for &input in self.inputs() {
            self.release(input);
        }
        Ok(result)
    }
}

impl<'f> Cursor<'f> {
    #[inline(always)]
    fn own_optional(self, input: Input) -> Option<Value> {
        self.borrow_optional(input).map(|_| self.own(input))
    }

    #[inline(always)]
    fn deliver_method(self, method: Method, object: Value) -> Self {
        let (callee, receiver) = match method {
            Method::Unbound(function) => (function, Some(object)),
            Method::Bound(attribute) => (attribute, None),
        };
        if self.instruction.b != Register::DISCARD.0 {
            self.write(self.instruction.b, receiver);
        }
        self.deliver(callee)
    }

    fn cell(self, t: &Thread, variable: Register) -> PyResult<Ref<CellObject>> {
        let cell = self.register(variable.0).get().and_then(|cell| cell.into_ref().ok());
        cell.ok_or_else(|| {
            error!(t, SystemError, "the variable '{}' has no cell", self.frame.code.local_name(variable.index()))
        })
    }

    #[inline(never)]
    pub fn apply_operator(self, t: &Thread) -> Onward<'f> {
        Some(self.deliver(self.binary(t, self.instruction.operator()).ok()?))
    }

    #[inline(never)]
    pub fn compare_objects(self, t: &Thread) -> Onward<'f> {
        Some(self.deliver(self.using_both(|a, b| ops::compare(t, a, b, self.instruction.comparison())).ok()?))
    }

    #[inline(never)]
    pub fn comparison_holds(self, t: &Thread) -> PyResult<bool> {
        self.using_both(|a, b| ops::compare_truth(t, a, b, self.instruction.comparison()))
    }

    #[inline(always)]
    fn binary(self, t: &Thread, op: BinaryOp) -> PyResult {
        let (a, b) = (self.a(), self.b());
        // A string that is about to lose its only reference can grow in place.
        if op.plain() == BinaryOp::Add
            && self.borrow(a).is_exactly::<Str>()
            && (a.taken || a.register == self.instruction.dst && a.register != b.register)
            && let Some(tail) = self.borrow(b).downcast_exact::<Str>()
            && let Some(Ok(head)) = self.register(a.register).take().map(Value::into_ref)
        {
            let joined = Str::append(t, head, tail).inspect_err(|_| self.write(a.register, Some(Value::none())))?;
            self.release(b);
            return Ok(joined.into());
        }
        // A variable that the result replaces does not count: a handler would see it if the operation failed.
        let is_overwritten =
            |register| register == self.instruction.dst && u32::from(register) >= self.frame.code.slot_count;
        let are_dying = [a, b].map(|it| (it.taken || is_overwritten(it.register)) && a.register != b.register);
        self.using_both(|a, b| ops::binary_consuming(t, op, a, b, are_dying))
    }

    #[inline(always)]
    pub fn test(self, t: &Thread, test: Test) -> PyResult<bool> {
        match test {
            Test::Truth => self.using(self.a(), |value| ops::truth(t, value)),
            _ => self.using_both(|a, b| semantics::test(t, test, a, b)),
        }
    }

    #[inline(never)]
    pub fn call_with_names(self, t: &Thread) -> Onward<'f> {
        let names = self.own_optional(self.a());
        let is_checked = self.instruction.guard.get() != 0;
        match names.as_ref().map(Value::downcast::<Tuple>) {
            None => self.call_any(t, None),
            Some(Some(names)) if is_checked || are_keyword_names(names, self.inputs().len()) => {
                self.call_naming(t, names)
            }
            Some(_) => Err(error!(t, SystemError, "bad keyword names")).ok(),
        }
    }

    #[inline(never)]
    pub fn run_routine(self, t: &Thread) -> Onward<'f> {
        // SAFETY: only the forms of a `Routine` come here.
        let (routine, arg) = (unsafe { self.instruction.routine() }, self.instruction.guard.get());
        let result =
            self.using_list(|inputs| routines::run(t, &self.frame.function, &self.frame.code, routine, arg, inputs));
        Some(self.deliver(result.ok()?))
    }

    #[inline(never)]
    pub fn build(self, t: &Thread) -> Onward<'f> {
        // SAFETY: only the forms of a `Build` come here.
        let collection = unsafe { self.instruction.collection() };
        Some(self.deliver(self.using_list(|items| sequences::build(t, collection, items)).ok()?))
    }

    #[inline(never)]
    pub fn build_list(self) -> Self {
        let items = self.inputs();
        self.deliver(List::from_fn(items.len(), |index| self.own(items[index])).into())
    }

    #[inline(never)]
    pub fn catches(self, t: &Thread) -> PyResult<bool> {
        self.using_both(|raised, classes| exception::is_caught_by(t, raised, classes))
    }

    #[inline(never)]
    pub fn begin_handling(self, t: &Thread) -> Self {
        self.deliver(t.innermost_handled().exception.replace(self.own_optional(self.a())).into())
    }

    #[inline(never)]
    pub fn end_handling(self, t: &Thread) -> Self {
        t.innermost_handled().exception.set(self.own_optional(self.a()).filter(|it| !it.is_none()));
        self.next()
    }

    #[inline(always)]
    pub fn get_iterator(self, t: &Thread) -> Step<'f> {
        self.using(self.a(), |iterable| ops::iter(t, iterable)).map_or(Step::Raise, |iterator| self.give(iterator))
    }

    #[inline(always)]
    pub fn get_slice(self, t: &Thread) -> Step<'f> {
        let part = self
            .using_both(|container, start| self.using(self.c(), |stop| slice::get_slice(t, container, start, stop)));
        part.map_or(Step::Raise, |part| self.give(part))
    }

    #[inline(never)]
    pub fn call_spread(self, t: &Thread) -> Onward<'f> {
        let keywords = self.own_optional(self.c());
        let begin = |callee: &Value, positional: &Value| {
            semantics::spread(t, callee, positional, keywords.as_ref(), |args| call::begin(t, callee, args))
        };
        let started = self.using_both(begin).ok()?;
        drop(keywords);
        self.proceed(t, started)
    }

    #[inline(never)]
    fn unpack_any(self, t: &Thread, star: Option<u8>) -> PyResult<()> {
        let mut items = sequences::Unpacked::new();
        self.using(self.a(), |source| sequences::unpack(t, source, self.inputs().len(), star, &mut items))?;
        self.inputs().iter().zip(items.drain(..)).for_each(|(target, item)| self.write(target.register, Some(item)));
        Ok(())
    }

    fn raise(self, t: &Thread) -> Failure {
        match (self.own_optional(self.a()), self.own_optional(self.b())) {
            (Some(exception), cause) => semantics::raise(t, &exception, cause.as_ref()).into(),
            (None, _) => match t.handled_exception() {
                Some(exception) => reraise(t, exception),
                None => error!(t, RuntimeError, "No active exception to reraise").into(),
            },
        }
    }

    fn reraise_from_origin(self, t: &Thread) -> Failure {
        let origin = self.own_optional(self.b()).and_then(|it| u32::try_from(it.as_small()?).ok());
        origin
            .filter(|&it| (it as usize) < self.executable().program.ops.len())
            .inspect(|&it| self.frame.pc.set(self.executable().pc_at(it)));
        reraise(t, self.own(self.a()))
    }
}

fn reraise(t: &Thread, exception: Value) -> Failure {
    if exception.downcast::<exception::BaseException>().is_none() {
        return error!(t, SystemError, "cannot reraise a '{}'", exception.type_name()).into();
    }
    t.restore_exception(exception);
    Failure::Reraised
}

#[inline(always)]
pub fn execute<'f>(t: &Thread, at: Cursor<'f>) -> Outcome<'f> {
    let (frame, function) = (at.frame, &*at.frame.function);
    let name_at = |index| semantics::name(&frame.code, index);
    let unbound = |variable: Register| names::unbound_variable(t, &frame.code, variable.index());
    // An instruction with no destination discards this.
    let result: Value = match at.executable().op_at(at.pc()) {
        Op::CheckBound { variable } => return Err(unbound(variable).into()),
        Op::LoadCell { cell, .. } => at.cell(t, cell)?.contents.get().ok_or_else(|| unbound(cell))?,
        Op::StoreCell { cell, .. } => at.cell(t, cell)?.assign(at.own_optional(at.b())).into(),
        Op::LoadGlobal { name, .. } => names::load_global(t, function, name_at(name))?,
        Op::StoreGlobal { name, .. } => function.globals.set(t, name_at(name).to_value(), at.own(at.b()))?.into(),
        Op::LoadName { name, .. } => names::load_name(t, function, &names::namespace(t, frame)?, name_at(name))?,
        Op::StoreName { name, .. } => {
            at.using(at.b(), |it| ops::set_item(t, &names::namespace(t, frame)?, &name_at(name).as_value(), it))?.into()
        }

        Op::LoadAttribute { name, .. } => at.using(at.a(), |object| ops::get_attribute(t, object, name_at(name)))?,
        Op::LoadMethod { name, .. } => {
            return Ok(at.deliver_method(ops::get_method(t, &at.borrow(at.a()), name_at(name))?, at.own(at.a())));
        }
        Op::LoadSpecial { method, .. } => {
            return Ok(at.deliver_method(semantics::load_special(t, &at.borrow(at.a()), method)?, at.own(at.a())));
        }
        Op::LoadSuper { receiver, name, explicit, .. } => {
            let load = |it: &[Value]| {
                semantics::load_super(
                    t,
                    [&it[0], &it[1], &it[2]],
                    name_at(name),
                    explicit,
                    receiver != Register::DISCARD,
                )
            };
            let (method, object) = at.using_list(|inputs| Ok((load(inputs)?, inputs[2].clone())))?;
            return Ok(at.deliver_method(method, object));
        }
        Op::StoreAttribute { name, .. } => at
            .using(at.object(), |object| at.using(at.b(), |it| ops::set_attribute(t, object, name_at(name), it)))?
            .into(),
        Op::GetItem { .. } => at.using_both(|container, key| ops::get_item(t, container, key))?,
        Op::SetItem { .. } => {
            at.using_both(|container, key| at.using(at.c(), |value| ops::set_item(t, container, key, value)))?.into()
        }
        Op::SetSlice { .. } => at.using_list(|it| slice::set_slice(t, &it[1], &it[2], &it[3], &it[0]))?.into(),

        Op::Binary { .. } => return outcome(at.apply_operator(t)),
        Op::Negate { .. } => at.using(at.a(), |value| ops::negative(t, value))?,
        Op::Invert { .. } => at.using(at.a(), |value| ops::invert(t, value))?,
        Op::Compare { .. } => return outcome(at.compare_objects(t)),
        Op::Test { test, when, .. } => (at.test(t, test)? == when).into(),
        Op::Branch { test, when, .. } => return Ok(if at.test(t, test)? == when { at.target() } else { at.next() }),

        Op::Append { .. } => return Err(error!(t, SystemError, "only a list can be appended to").into()),
        Op::Unpack { star, .. } => at.unpack_any(t, star)?.into(),
        Op::Routine { .. } => return outcome(at.run_routine(t)),
        Op::Build { .. } => return outcome(at.build(t)),

        Op::CallSpread { .. } => return outcome(at.call_spread(t)),
        Op::Send { .. } => match at.using_both(|receiver, value| ops::send(t, receiver, value))? {
            Resumed::Yielded(item) => item,
            Resumed::Returned(result) => {
                at.give(result);
                return Ok(at.target());
            }
        },

        Op::Raise { .. } => return Err(at.raise(t)),
        Op::Reraise { .. } => return Err(at.reraise_from_origin(t)),
        Op::ReraiseUnless { stop, .. } => match (stop, at.own(at.a())) {
            (Stop::Iteration, exception) if exception.is_instance::<exception::StopIteration>() => exception,
            (Stop::AsyncIteration, exception) if exception.is_instance::<exception::StopAsyncIteration>() => exception,
            (_, exception) => return Err(reraise(t, exception)),
        },
        Op::BeginHandling { .. } => return Ok(at.begin_handling(t)),
        Op::EndHandling { .. } => return Ok(at.end_handling(t)),

        Op::Move { .. } | Op::CopyClosure { .. } | Op::Jump { .. } | Op::Loop { .. } | Op::Next { .. } => {
            unreachable!("never declines")
        }
        Op::MakeCell { .. } | Op::GetSlice { .. } | Op::GetIterator { .. } | Op::Call { .. } => {
            unreachable!("never declines")
        }
        Op::Return { .. } | Op::MakeGenerator | Op::Yield { .. } => unreachable!("leaves the frame"),
    };
    Ok(at.deliver(result))
}
