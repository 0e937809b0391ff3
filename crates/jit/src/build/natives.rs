//! Calls to built-in callables that a manifest gives a typed form.

use std::cell::RefCell;
use std::mem::offset_of;

use foldhash::HashMap;
use taipan_core::descriptor::{BuiltinFunction, MethodDescriptor};
use taipan_core::native::{Member, ModuleDef, NativeFunction, Owner};
use taipan_core::prelude::*;
use taipan_intrinsics::abi::{Intrinsic, Kind};
use taipan_ir::{Access, Cond, Field};
use taipan_mod_intrinsics as foreign;

use super::calls::Arguments;
use super::emitters::Argument;
use super::values::address_of;
use super::view::{Numeric, View, is};
use super::{Builder, V};
use crate::reason::Reason;
use crate::table;

/// What `is_declared_by` has answered, by the addresses of the record and the function.
type Answers = HashMap<[i64; 2], bool>;

static ANSWERS: Global<RefCell<Option<Answers>>> = Global::new(RefCell::new(None));

fn implements(intrinsic: &Intrinsic, native: &NativeFunction) -> bool {
    let Some((owner, _)) = intrinsic.binding.filter(|&(_, name)| name == native.name) else { return false };
    let mut answers = ANSWERS.borrow_mut();
    let answer = answers.get_or_insert_default().entry([address_of(intrinsic), address_of(native)]);
    *answer.or_insert_with(|| is_declared_by(owner, intrinsic, native))
}

/// This searches the members of every module and class.
fn is_declared_by(owner: &str, intrinsic: &Intrinsic, native: &NativeFunction) -> bool {
    let owner = match intrinsic.params.first() {
        Some(&Kind::Class(class)) if !intrinsic.is_static => Some(Owner::class(class)),
        _ => ModuleDef::named(owner).map(Owner::module),
    };
    owner.is_some_and(|owner| declares(owner, native))
}

pub fn declares(owner: Owner, native: &NativeFunction) -> bool {
    owner
        .members()
        .any(|member| matches!(member, Member::Function(it) | Member::Method(it) if std::ptr::eq(it, native)))
}

fn accepts(kind: Kind, view: &View, is_receiver: bool) -> bool {
    match kind {
        Kind::Int => view.is_int(),
        Kind::Float => view.only_numbers() == Some(Numeric::Float),
        Kind::Real => view.only_numbers().is_some(),
        Kind::Class(class) => view
            .only_class()
            .is_some_and(|seen| std::ptr::eq(&*seen, class.get()) || is_receiver && seen.is_subtype(class.get())),
        Kind::Object | Kind::Rest => true,
        Kind::Void | Kind::Bool | Kind::Optional => false,
    }
}

impl Builder<'_> {
    /// `receiver` is what a built-in function is bound to. The path goes on unless a typed form fits.
    pub(super) fn call_native(&mut self, native: &NativeFunction, receiver: Option<V>, arguments: &Arguments) {
        if self.block.is_none() {
            return;
        }
        if let Some(function) = foreign::Function::of(native) {
            return self.call_foreign(function, arguments);
        }
        for intrinsic in table::BOUND.iter().filter(|intrinsic| implements(intrinsic, native)) {
            match receiver.filter(|_| !intrinsic.is_static) {
                Some(receiver) => self.call_typed(intrinsic, &arguments.with_first(receiver), false),
                None => self.call_typed(intrinsic, arguments, true),
            }
        }
    }

    /// For a built-in function or method that is no constant, but has always been the same.
    pub(super) fn call_seen_native(&mut self, callee: V, class: &Type, native: &NativeFunction, arguments: &Arguments) {
        let intrinsic = table::BOUND.iter().find(|intrinsic| implements(intrinsic, native));
        if intrinsic.is_none() && foreign::Function::of(native).is_none() {
            return;
        }
        let is_function = is::<BuiltinFunction>(class);
        self.guard_class(callee, class);
        let offset =
            if is_function { offset_of!(BuiltinFunction, function) } else { offset_of!(MethodDescriptor, function) };
        let actual = self.load(Access::fixed(Field::I64, offset as i32), &[callee]);
        self.guard_that(Cond::Eq, actual, address_of(native), Reason::Type);
        let receiver = is_function
            .then(|| self.load(Access::fixed(Field::Object, offset_of!(BuiltinFunction, receiver) as i32), &[callee]));
        if let (Some(receiver), Some(Kind::Class(owner))) =
            (receiver, intrinsic.filter(|it| !it.is_static).and_then(|it| it.params.first()))
        {
            self.guard_class(receiver, owner.get());
        }
        self.call_native(native, receiver, arguments);
    }

    pub(super) fn call_builtin_class(&mut self, class: &Type, arguments: &Arguments) {
        for intrinsic in table::BOUND.iter().filter(|intrinsic| intrinsic.binding == Some(("builtins", class.name()))) {
            self.call_typed(intrinsic, arguments, true);
        }
    }

    fn call_typed(&mut self, intrinsic: &'static Intrinsic, arguments: &Arguments, is_first_profiled: bool) {
        let (values, params) = (&arguments.values, intrinsic.params);
        let fits = params.len() == values.len()
            || matches!(params.last(), Some(Kind::Rest)) && values.len() >= params.len() - 1;
        if self.block.is_none()
            || arguments.names.is_some()
            || !fits
            || !self.may_guess(Reason::Range)
            || !self.may_guess(Reason::Overflow)
        {
            return;
        }
        let position = |index: usize| {
            if index > 0 || is_first_profiled {
                (arguments.profiled_from + index as isize) as usize
            } else {
                usize::MAX
            }
        };
        let kind = |index: usize| params[index.min(params.len() - 1)];
        let mut typed: Vec<Argument> = values
            .iter()
            .enumerate()
            .map(|(index, &value)| Argument { value, view: self.view(position(index), value) })
            .collect();
        if !typed
            .iter()
            .enumerate()
            .all(|(index, argument)| accepts(kind(index), &argument.view, index == 0 && !intrinsic.is_static))
        {
            return;
        }
        for (index, Argument { value, view }) in typed.iter_mut().enumerate() {
            match kind(index) {
                Kind::Int => *value = self.int(*value),
                Kind::Float | Kind::Real => *value = self.float(*value, view),
                Kind::Class(_) => self.guard_class(*value, &view.only_class().expect("it was accepted")),
                _ => {}
            }
        }
        if let Some(emit) = table::emitter(intrinsic) {
            emit(self, intrinsic, &typed);
        }
        if self.block.is_some() {
            self.finish_with(intrinsic, &typed.iter().map(|argument| argument.value).collect::<Vec<_>>());
        }
    }
}
