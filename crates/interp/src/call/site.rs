//! The instructions that call. Arguments move from the caller's registers straight to where the callee wants them.

use super::{Pending, Started, begin, exactly_fitting, executable_of, plain_initializer, ready_entry, run_entry};
use crate::cursor::{Cursor, FEW, Onward, Step};
use crate::fast::or_step;
use crate::instruction::Input;
use crate::{Executable, generator};
use std::mem::MaybeUninit;
use std::ptr::NonNull;
use taipan_core::descriptor::{BuiltinFunction, MethodDescriptor};
use taipan_core::frame::Caller;
use taipan_core::prelude::*;
use taipan_core::{Function, instance};

impl<'f> Cursor<'f> {
    /// Finishes an instruction that made a call, once it has released its operands.
    #[inline(always)]
    pub fn proceed(self, t: &Thread, started: Started) -> Onward<'f> {
        match started {
            Started::Finished(result) => Some(self.deliver(result)),
            Started::Frame(pending) if pending.frame().caller.get() == Caller::Constructor => {
                pending.enter(t, self, Caller::Constructor)
            }
            Started::Frame(pending) => pending.enter(t, self, Caller::Frame),
        }
    }

    /// Calls a method that an operator or an attribute stands for, with the instruction's operands as its arguments.
    #[inline(always)]
    pub fn call_implicitly<const N: usize>(self, t: &Thread, method: Value, arguments: [Input; N]) -> Onward<'f> {
        match exactly_fitting(&method, N) {
            Some(executable) if executable.compiled.get().is_none() => {
                self.enter_with(t, executable, method, &arguments)
            }
            Some(executable) => self.call_compiled(t, executable, method, &arguments),
            None => {
                let started = self.lend(&arguments, |values| begin(t, &method, Args::new(values))).ok()?;
                arguments.into_iter().for_each(|argument| self.release(argument));
                self.proceed(t, started)
            }
        }
    }

    /// Moves the arguments straight into a frame. `executable` is what `exactly_fitting` found for `function`.
    #[inline(always)]
    fn enter_with(self, t: &Thread, executable: &Executable, function: Value, arguments: &[Input]) -> Onward<'f> {
        // SAFETY: only a function has an executable.
        let function = unsafe { Ref::from_raw(NonNull::new_unchecked(function.into_word() as *mut Function)) };
        // SAFETY: `new` asks only for the indices below the count.
        let argument = |index| self.own(unsafe { *arguments.get_unchecked(index) });
        Pending::new(t, function, executable, arguments.len(), argument).enter(t, self, Caller::Frame)
    }

    /// `container[key]` for an instance of a class written in Python.
    #[inline(never)]
    pub fn subscript_instance(self, t: &Thread) -> Onward<'f> {
        let container = self.borrow(self.a());
        if let Some(method) = container.class().lookup(intern!("__getitem__")).filter(Value::is_exactly::<Function>) {
            return self.call_implicitly(t, method, [self.a(), self.b()]);
        }
        let item = ops::get_item(t, &container, &self.borrow(self.b())).ok()?;
        self.release_both();
        Some(self.deliver(item))
    }

    /// The callee, and the arguments with the receiver if there is one.
    #[inline(always)]
    fn split_call(self) -> (Input, &'f [Input]) {
        let inputs = self.inputs();
        // SAFETY: a call's inputs start with a callee and an optional receiver.
        unsafe {
            (
                *inputs.get_unchecked(0),
                inputs.get_unchecked(1 + usize::from(self.word(*inputs.get_unchecked(1)) == 0)..),
            )
        }
    }

    #[inline(always)]
    pub fn call(self, t: &Thread) -> Step<'f> {
        let (callee, arguments) = self.split_call();
        match exactly_fitting(&self.borrow(callee), arguments.len()) {
            Some(executable) if executable.compiled.get().is_none() => {
                self.enter_with(t, executable, self.own(callee), arguments).into()
            }
            Some(executable) => self.call_compiled(t, executable, self.own(callee), arguments).into(),
            None => self.call_other(t, callee, arguments),
        }
    }

    /// As `enter_with`, for a function that has been compiled.
    #[inline(never)]
    fn call_compiled(self, t: &Thread, executable: &Executable, function: Value, arguments: &[Input]) -> Onward<'f> {
        let Some(entry) = ready_entry(t, executable).filter(|_| arguments.len() <= FEW) else {
            return self.enter_with(t, executable, function, arguments);
        };
        let mut room = [MaybeUninit::uninit(); FEW];
        // SAFETY: only a function has an executable, and these arguments fill its parameters.
        let result =
            unsafe { run_entry(t, entry, function.downcast_unchecked(), self.lend_few(arguments, &mut room)) }.ok()?;
        self.release_all(arguments);
        Some(self.deliver(result))
    }

    /// Calls anything but a Python function that the arguments fit exactly, with the least ado for native code.
    #[inline(always)]
    fn call_other(self, t: &Thread, input: Input, arguments: &[Input]) -> Step<'f> {
        let (callee, mut room) = (self.borrow(input), [MaybeUninit::uninit(); FEW]);
        let (call, receiver, rest) = if callee.is_exactly::<Function>() {
            return self.call_unusual_function(t, None).into();
        } else if arguments.len() > FEW {
            return self.call_any(t, None).into();
        } else if let Some(method) = callee.downcast_exact::<MethodDescriptor>()
            && let [receiver, rest @ ..] = arguments
            && self.borrow(*receiver).class().is_subtype(method.owner())
        {
            (method.call, self.borrow(*receiver), rest)
        } else if let Some(builtin) = callee.downcast_exact::<BuiltinFunction>() {
            (builtin.call, builtin.this(), arguments)
        } else if let Some(class) = callee.downcast_exact::<Type>()
            && let Some(construct) = class.slots().construct.get()
        {
            (construct, callee, arguments)
        } else {
            return self.call_with_receiver(t, None).into();
        };
        let result = or_step!(call(t, &receiver, Args::new(self.lend_few(rest, &mut room))).ok(), Raise);
        self.release_all(arguments);
        self.release(input);
        // A signal that arrived during a native call is handled before the next statement.
        or_step!(t.poll().ok(), Raise);
        Step::Continue(self.deliver(result))
    }

    #[inline(always)]
    pub fn call_naming(self, t: &Thread, names: &Tuple) -> Onward<'f> {
        match self.borrow(self.split_call().0).is_exactly::<Function>() {
            true => self.call_unusual_function(t, Some(names)),
            false => self.call_with_receiver(t, Some(names)),
        }
    }

    /// Calls a class or a bound method, moving the arguments straight into a frame if there is to be one.
    #[inline(never)]
    fn call_with_receiver(self, t: &Thread, names: Option<&Tuple>) -> Onward<'f> {
        let (input, arguments) = self.split_call();
        let callee = self.borrow(input);
        let (function, receiver, is_new) = if let Some((function, Some(receiver))) = Function::behind(&callee) {
            (function.to_ref(), receiver.clone(), false)
        } else if let Some(class) = callee.downcast::<Type>()
            && let Some(init) = plain_initializer(class)
        {
            (init, instance::allocate(class), true)
        } else {
            return self.call_any(t, names);
        };
        let argument =
            |index: usize| index.checked_sub(1).map_or_else(|| receiver.clone(), |at| self.own(arguments[at]));
        let pending = match exactly_fitting(&function.as_value(), arguments.len() + 1) {
            Some(executable) if names.is_none() => Pending::new(t, function, executable, arguments.len() + 1, argument),
            _ => Pending::binding(t, function, arguments.len() + 1, names, argument).ok()?,
        };
        let caller = is_new.then_some(receiver).map_or(Caller::Frame, |instance| pending.await_instance(instance));
        self.release(input);
        pending.enter(t, self, caller)
    }

    /// A generator function, or one whose arguments must be matched to its parameters.
    #[inline(never)]
    fn call_unusual_function(self, t: &Thread, names: Option<&Tuple>) -> Onward<'f> {
        let (callee, arguments) = self.split_call();
        let (function, argument) = (self.own(callee).into_ref::<Function>().ok()?, |index| self.own(arguments[index]));
        if names.is_none() {
            if let Some(generator) = generator::start_with(t, &function, arguments.len(), argument) {
                return Some(self.deliver(generator));
            }
            // Most often the last parameters just take their defaults.
            if let Some((executable, defaults)) = executable_of(&function).zip(function.defaults())
                && let Some(missing) = executable.simple_arity.checked_sub(arguments.len())
                && let Some(first) = defaults.len().checked_sub(missing)
            {
                let argument = |index: usize| match index.checked_sub(arguments.len()) {
                    Some(past) => defaults.as_slice()[first + past].clone(),
                    None => argument(index),
                };
                return Pending::new(t, function, executable, executable.simple_arity, argument).enter(
                    t,
                    self,
                    Caller::Frame,
                );
            }
        }
        Pending::binding(t, function, arguments.len(), names, argument).ok()?.enter(t, self, Caller::Frame)
    }

    #[inline(never)]
    pub fn call_any(self, t: &Thread, names: Option<&Tuple>) -> Onward<'f> {
        let (callee, arguments) = self.split_call();
        let started =
            self.lend(arguments, |values| begin(t, &self.borrow(callee), Args::with_names(values, names))).ok()?;
        self.release_all(arguments);
        self.release(callee);
        if matches!(started, Started::Finished(_)) {
            t.poll().ok()?;
        }
        self.proceed(t, started)
    }
}
