//! Runs any instruction that stays in its frame, with no assumptions about its operands.

use crate::call::{self, Gathered};
use crate::cursor::{Cursor, Step};
use crate::instruction::Input;
use crate::semantics::{self, names, routines, sequences};
use taipan_bytecode::BinaryOp;
use taipan_core::ops::Method;
use taipan_core::prelude::*;
use taipan_core::types::{Resumed, flags};
use taipan_core::{CellObject, Function, slice};
use taipan_regcode::{Op, Operand, Operands, Register, Stop};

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

impl<'f> Cursor<'f> {
    #[inline(always)]
    fn input(self, operand: Operand) -> Input {
        Input::new(operand, &self.frame.code, self.frame.register_count as u16 - 1)
    }

    fn listed(self, list: Operands) -> &'f [Input] {
        &self.executable().inputs[list.range()]
    }

    /// Lends the operands to `work`, and releases them if it succeeds.
    #[inline(always)]
    fn using<const N: usize, R>(self, operands: [Operand; N], work: impl FnOnce([Borrowed; N]) -> PyResult<R>) -> PyResult<R> {
        let inputs = operands.map(|operand| self.input(operand));
        let result = work(inputs.map(|input| self.borrow(input)))?;
        inputs.into_iter().for_each(|input| self.release(input));
        Ok(result)
    }

    #[inline(always)]
    fn using_list<R>(self, list: Operands, work: impl FnOnce(&[Value]) -> PyResult<R>) -> PyResult<R> {
        let values: Gathered = self.listed(list).iter().map(|&input| self.borrow(input)).collect();
        let result = work(Borrowed::as_values(&values))?;
        self.listed(list).iter().for_each(|&input| self.release(input));
        Ok(result)
    }

    fn own_optional(self, operand: Operand) -> Option<Value> {
        let input = self.input(operand);
        self.borrow_optional(input).map(|_| self.own(input))
    }

    #[inline(always)]
    fn write(self, dst: Register, result: impl Into<Value>) -> Outcome<'f> {
        if dst != Register::DISCARD {
            self.register(dst.0).set(Some(result.into()));
        }
        Ok(self.next())
    }

    fn write_method(self, dst: Register, receiver: Register, method: Method, object: Value) -> Outcome<'f> {
        let (callee, object) = match method {
            Method::Unbound(function) => (function, Some(object)),
            Method::Bound(attribute) => (attribute, None),
        };
        self.register(receiver.0).set(object);
        self.write(dst, callee)
    }

    #[inline(always)]
    fn follow(self, step: Step<'f>) -> Outcome<'f> {
        match step {
            Step::Continue(elsewhere) => Ok(elsewhere),
            Step::Raise => Err(Failure::Raised),
            _ => Ok(self.next()),
        }
    }

    fn cell(self, t: &Thread, variable: Register) -> PyResult<Ref<CellObject>> {
        let cell = self.register(variable.0).get().and_then(|cell| cell.into_ref().ok());
        cell.ok_or_else(|| error!(t, SystemError, "the variable '{}' has no cell", self.frame.code.local_name(variable.index())))
    }

    fn binary(self, t: &Thread, op: BinaryOp, dst: Register, a: Operand, b: Operand) -> Outcome<'f> {
        // A string that is about to lose its only reference can grow in place.
        let doomed = matches!(a, Operand::Take(_)) || a == Operand::Borrow(dst) && a != b;
        if op.plain() == BinaryOp::Add
            && let (Operand::Take(register) | Operand::Borrow(register), true) = (a, doomed)
            && self.borrow(self.input(a)).is_exactly::<Str>()
            && let Some(tail) = self.borrow(self.input(b)).downcast_exact::<Str>()
            && let Some(Ok(head)) = self.register(register.0).take().map(Value::into_ref)
        {
            let joined = Str::append(t, head, tail).inspect_err(|_| self.register(register.0).set(Some(Value::none())))?;
            self.release(self.input(b));
            return self.write(dst, joined);
        }
        self.write(dst, self.using([a, b], |[a, b]| ops::binary(t, op, &a, &b))?)
    }

    /// A `__getitem__` written in Python runs in this loop.
    fn subscript(self, t: &Thread, dst: Register, container: Operand, key: Operand) -> Outcome<'f> {
        let object = self.borrow(self.input(container));
        let method = object.class().has_flag(flags::HEAP_TYPE).then(|| object.class().lookup(intern!("__getitem__"))).flatten();
        match method.filter(Value::is_exactly::<Function>) {
            Some(method) => {
                let started = self.using([container, key], |both| call::begin(t, &method, Args::new(Borrowed::as_values(&both))))?;
                self.follow(self.proceed(t, started))
            }
            None => self.write(dst, self.using([container, key], |[container, key]| ops::get_item(t, &container, &key))?),
        }
    }

    fn call_with_names(self, t: &Thread, names: Operand) -> Outcome<'f> {
        let names = self.own_optional(names);
        let valid = |names: &&Tuple| names.len() <= self.inputs().len() - 2 && names.as_slice().iter().all(|it| it.downcast::<Str>().is_some());
        let names = names.as_ref().map(|names| names.downcast().filter(valid).ok_or_else(|| error!(t, SystemError, "bad keyword names")));
        self.follow(self.call_any(t, names.transpose()?))
    }

    fn reraise(self, t: &Thread, exception: Value) -> Failure {
        if exception.downcast::<exception::BaseException>().is_none() {
            return error!(t, SystemError, "cannot reraise a '{}'", exception.type_name()).into();
        }
        t.restore_exception(exception);
        Failure::Reraised
    }

    fn raise(self, t: &Thread, exception: Operand, cause: Operand) -> Failure {
        match (self.own_optional(exception), self.own_optional(cause)) {
            (Some(exception), cause) => semantics::raise(t, &exception, cause.as_ref()).into(),
            (None, _) => match t.handled_exception() {
                Some(exception) => self.reraise(t, exception),
                None => error!(t, RuntimeError, "No active exception to reraise").into(),
            },
        }
    }
}

#[inline(never)]
pub fn execute<'f>(t: &Thread, at: Cursor<'f>) -> Outcome<'f> {
    let (frame, function) = (at.frame, &*at.frame.function);
    let name_at = |index| semantics::name(&frame.code, index);
    match at.executable().op_at(at.pc()) {
        Op::CheckBound { variable } => return Err(names::unbound_variable(t, &frame.code, variable.index()).into()),
        Op::MakeCell { variable } => return at.write(variable, CellObject::new(at.register(variable.0).take())),
        Op::LoadCell { dst, cell } => {
            return at.write(dst, at.cell(t, cell)?.contents.get().ok_or_else(|| names::unbound_variable(t, &frame.code, cell.index()))?);
        }
        Op::StoreCell { cell, value } => at.cell(t, cell)?.contents.set(at.own_optional(value)),
        Op::LoadGlobal { dst, name } => return at.write(dst, names::load_global(t, function, name_at(name))?),
        Op::StoreGlobal { name, value } => function.globals.set(t, name_at(name).to_value(), at.own(at.input(value)))?,
        Op::LoadName { dst, name } => return at.write(dst, names::load_name(t, function, &names::namespace(t, frame)?, name_at(name))?),
        Op::StoreName { name, value } => at.using([value], |[it]| ops::set_item(t, &names::namespace(t, frame)?, &name_at(name).as_value(), &it))?,

        Op::LoadAttribute { dst, object, name } => return at.write(dst, at.using([object], |[it]| ops::get_attribute(t, &it, name_at(name)))?),
        Op::LoadMethod { dst, receiver, object, name } => {
            let method = ops::get_method(t, &at.borrow(at.input(object)), name_at(name))?;
            return at.write_method(dst, receiver, method, at.own(at.input(object)));
        }
        Op::LoadSpecial { dst, receiver, object, method } => {
            let method = semantics::load_special(t, &at.borrow(at.input(object)), method)?;
            return at.write_method(dst, receiver, method, at.own(at.input(object)));
        }
        Op::LoadSuper { dst, receiver, inputs, name, explicit } => {
            let as_method = receiver != Register::DISCARD;
            let load = |it: &[Value]| Ok((semantics::load_super(t, [&it[0], &it[1], &it[2]], name_at(name), explicit, as_method)?, it[2].clone()));
            return match at.using_list(inputs, load)? {
                (Method::Bound(attribute), _) if !as_method => at.write(dst, attribute),
                (method, object) => at.write_method(dst, receiver, method, object),
            };
        }
        Op::StoreAttribute { object, name, value } => at.using([object, value], |[it, value]| ops::set_attribute(t, &it, name_at(name), &value))?,
        Op::GetItem { dst, container, key } => return at.subscript(t, dst, container, key),
        Op::SetItem { container, key, value } => at.using([value, container, key], |[value, it, key]| ops::set_item(t, &it, &key, &value))?,
        Op::GetSlice { dst, container, start, stop } => {
            return at.write(dst, at.using([container, start, stop], |[it, start, stop]| slice::get_slice(t, &it, &start, &stop))?);
        }
        Op::SetSlice { inputs } => at.using_list(inputs, |it| slice::set_slice(t, &it[1], &it[2], &it[3], &it[0]))?,

        Op::Binary { op, dst, a, b } => return at.binary(t, op, dst, a, b),
        Op::Negate { dst, value } => return at.write(dst, at.using([value], |[it]| ops::negative(t, &it))?),
        Op::Invert { dst, value } => return at.write(dst, at.using([value], |[it]| ops::invert(t, &it))?),
        Op::Compare { op, dst, a, b } => return at.write(dst, at.using([a, b], |[a, b]| ops::compare(t, &a, &b, Comparison::ALL[op as usize]))?),
        op @ (Op::Test { test, when, a, b, .. } | Op::Branch { test, when, a, b, .. }) => {
            let b = if b == Operand::Absent { Operand::None } else { b };
            let holds = at.using([a, b], |[a, b]| semantics::test(t, test, &a, &b))? == when;
            return if let Op::Test { dst, .. } = op { at.write(dst, holds) } else { Ok(if holds { at.target() } else { at.next() }) };
        }

        Op::Build { collection, dst, items } => return at.write(dst, at.using_list(items, |items| sequences::build(t, collection, items))?),
        Op::Append { .. } => return Err(error!(t, SystemError, "only a list can be appended to").into()),
        Op::Unpack { source, targets, star } => {
            let items = at.using([source], |[it]| sequences::unpack(t, &it, targets.len.into(), star))?;
            at.listed(targets).iter().zip(items).for_each(|(target, item)| at.register(target.register).set(Some(item)));
        }
        Op::Routine { routine, arg, dst, inputs } => {
            return at.write(dst, at.using_list(inputs, |inputs| routines::run(t, function, &frame.code, routine, arg, inputs))?);
        }
        Op::GetIterator { dst, iterable } => return at.write(dst, at.using([iterable], |[it]| ops::iter(t, &it))?),

        Op::Call { names, .. } => return at.call_with_names(t, names),
        Op::CallSpread { callee, positional, keywords, .. } => {
            let keywords = at.own_optional(keywords);
            let spread = |[callee, positional]: [Borrowed; 2]| {
                semantics::spread(t, &callee, &positional, keywords.as_ref(), |args| call::begin(t, &callee, args))
            };
            let started = at.using([callee, positional], spread)?;
            drop(keywords);
            return at.follow(at.proceed(t, started));
        }
        Op::Send { dst, receiver, value, .. } => {
            return match at.using([Operand::Borrow(receiver), value], |[receiver, value]| ops::send(t, &receiver, &value))? {
                Resumed::Yielded(item) => at.write(dst, item),
                Resumed::Returned(result) => at.write(dst, result).map(|_| at.target()),
            };
        }

        Op::Raise { exception, cause } => return Err(at.raise(t, exception, cause)),
        Op::Reraise { exception, origin } => {
            let origin = at.own_optional(origin).and_then(|it| u32::try_from(it.as_small()?).ok());
            origin.filter(|&it| (it as usize) < at.executable().program.ops.len()).inspect(|&it| frame.pc.set(at.executable().pc_at(it)));
            return Err(at.reraise(t, at.own(at.input(exception))));
        }
        Op::ReraiseUnless { stop, exception } => {
            let exception = at.own(at.input(exception));
            let stops = match stop {
                Stop::Iteration => exception.is_instance::<exception::StopIteration>(),
                Stop::AsyncIteration => exception.is_instance::<exception::StopAsyncIteration>(),
            };
            if !stops {
                return Err(at.reraise(t, exception));
            }
        }
        Op::BeginHandling { dst, exception } => return at.write(dst, t.innermost_handled().exception.replace(at.own_optional(exception))),
        Op::EndHandling { previous } => t.innermost_handled().exception.set(at.own_optional(previous).filter(|it| !it.is_none())),

        Op::Move { .. } | Op::CopyClosure { .. } | Op::Jump { .. } | Op::Loop { .. } | Op::Next { .. } => unreachable!("never declines"),
        Op::Return { .. } | Op::MakeGenerator | Op::Yield { .. } => unreachable!("leaves the frame"),
    }
    Ok(at.next())
}
