//! Making generators and coroutines, and delegating to them.

use taipan_bytecode::CodeFlags;
use taipan_core::generator::{AsyncGenerator, Coroutine, Generator};
use taipan_core::prelude::*;
use taipan_ir::Operands;
use taipan_regcode::{Register, Routine};

use super::calls::Target;
use super::env::Fact;
use super::view::is;
use super::{Builder, V};
use crate::reason::Reason;
use crate::table;

impl Builder<'_> {
    /// Completes a call whose only work is to make a generator, if that is what it is.
    pub(super) fn start_generator(&mut self, target: &Target, parameters: &[V]) -> bool {
        if !target.tier.executable().starts_suspended(parameters.len()) || !self.may_guess(Reason::Range) {
            return false;
        }
        let class = match target.tier.code().flags {
            flags if flags.contains(CodeFlags::COROUTINE) => Coroutine::static_type(),
            flags if flags.contains(CodeFlags::ASYNC_GENERATOR) => AsyncGenerator::static_type(),
            _ => Generator::static_type(),
        };
        let args: Operands = [target.function].iter().chain(parameters).copied().collect();
        let generator = self.call(&table::START_GENERATOR, &args);
        self.learn(generator, Fact::Class(class.into(), None));
        self.deliver(generator);
        true
    }

    /// Completes the current instruction with `iter(iterable)`, if its `__iter__` is a generator function.
    pub(super) fn iterate_by_generator(&mut self, iterable: V) -> bool {
        let Some(class) = self.view(0, iterable).only_class() else { return false };
        let method = self.python_method(&class, intern!("__iter__"));
        let Some(target) =
            method.filter(|it| it.code().flags.contains(CodeFlags::GENERATOR)).and_then(|it| self.target(&it))
        else {
            return false;
        };
        self.guard_class(iterable, &class);
        self.start_generator(&target, &[iterable])
    }

    /// Whether `await` or `yield from` would delegate to the value itself, which is new and has been passed to nothing.
    pub(super) fn is_own_delegate(&self, routine: Routine, value: V) -> bool {
        let is_new = self.operands_of(value, &table::START_GENERATOR).is_some()
            && !self.ir.insts[value.index()..].iter().any(|inst| inst.args.contains(&value));
        let suits = |class: Ref<Type>| match routine {
            Routine::GetAwaitable => is::<Coroutine>(&class),
            _ => is::<Generator>(&class),
        };
        is_new && self.class_of(value).is_some_and(suits)
    }

    pub(super) fn send(&mut self, receiver: V, value: V, dst: Register, on_return: u32) {
        let result = self.call(&table::SEND, &[receiver, value]);
        let has_returned = self.second_result();
        self.set_register(dst, Some(result));
        self.when(has_returned, |this| this.go_to(on_return));
        self.go_on();
    }
}
