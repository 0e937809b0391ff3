//! Calls: finding out the callee, and binding the arguments at compile time.

use std::rc::Rc;

use smallvec::SmallVec;
use taipan_bytecode::CodeFlags;
use taipan_core::descriptor::{BuiltinFunction, MethodDescriptor, WrapperDescriptor};
use taipan_core::native::NativeFn;
use taipan_core::prelude::*;
use taipan_core::types::flags;
use taipan_core::watch::Subject;
use taipan_core::{BoundMethod, Function};
use taipan_intrinsics::abi::Intrinsic;
use taipan_ir::{Access, Cond, Field, Operands, Regions};
use taipan_layout::{function, header, method};
use taipan_regcode as regcode;

use super::entry;
use super::values::address_of;
use super::view::{Case, View, is};
use super::{Builder, V};
use crate::profile::{Detail, Plain, is_method_of_object};
use crate::reason::Reason;
use crate::table;
use crate::tier::Tier;

/// A call's arguments.
#[derive(Clone, Default)]
pub struct Arguments {
    /// The positional ones, and then those that `names` names.
    pub values: Operands,
    pub names: Option<Ref<Tuple>>,
    /// The position in the profile of the first value, plus one for each value in front that the profile lacks.
    pub profiled_from: isize,
}

/// A Python function whose code is known.
pub struct Target {
    pub function: V,
    /// The function itself, if it is a constant.
    pub known: Option<Ref<Function>>,
    pub tier: Rc<Tier>,
    /// Known or guarded, if the function can be inlined.
    pub namespaces: Option<[Ref<Dict>; 2]>,
}

impl Arguments {
    pub fn positional(values: &[V]) -> Self {
        Self { values: values.into(), names: None, profiled_from: isize::MAX / 2 }
    }

    pub fn with_first(&self, first: V) -> Self {
        let values = [first].into_iter().chain(self.values.iter().copied()).collect();
        Self { values, names: self.names.clone(), profiled_from: self.profiled_from - 1 }
    }
}

impl Builder<'_> {
    pub(super) fn call_instruction(&mut self, inputs: regcode::Operands, names: regcode::Operand) {
        let inputs: SmallVec<[_; 8]> = self.program().operands(inputs).into();
        let inputs: SmallVec<[_; 8]> = inputs.into_iter().map(|input| self.optional(input)).collect();
        let is_valid = |names: &Ref<Tuple>| {
            names.len() + 2 <= inputs.len() && names.as_slice().iter().all(Value::is_exactly::<Str>)
        };
        let names = self.optional(names).map(|names| self.known(names)?.into_ref::<Tuple>().ok().filter(is_valid));
        let (Some(callee), Some(values), None | Some(Some(_))) =
            (inputs[0], inputs[2..].iter().copied().collect(), &names)
        else {
            return self.leave(Reason::Unsupported);
        };
        let arguments = Arguments { values, names: names.flatten(), profiled_from: 2 };
        let Some(receiver) = inputs[1] else { return self.call_value(callee, &arguments) };
        if self.maybe_empty.contains(&receiver) {
            let seen = self.site().operands.get(1).map(|seen| (seen.plain, seen.objects.len()));
            let (is_empty, may_guess) = (self.compare_with(Cond::Eq, receiver, 0), self.may_guess(Reason::Type));
            if seen.is_some_and(|(plain, _)| !plain.contains(Plain::EMPTY)) && may_guess {
                self.guard_that(Cond::Ne, receiver, 0, Reason::Type);
            } else {
                self.case(is_empty, seen == Some((Plain::EMPTY, 0)) && may_guess, |this| {
                    this.call_value(callee, &arguments)
                });
            }
        }
        if self.block.is_some() {
            self.call_value(callee, &arguments.with_first(receiver));
        }
    }

    pub(super) fn call_value(&mut self, callee: V, arguments: &Arguments) {
        if let Some(known) = self.known(callee) {
            return self.call_constant(&known, arguments);
        }
        if let Some(&[function, receiver]) = self.parts_of::<BoundMethod>(callee, header::SIZE).as_deref()
            && let Some(function) = self.known(function)
        {
            return self.call_constant(&function, &arguments.with_first(receiver));
        }
        if self.fresh_target(callee).is_some_and(|target| self.call_target(&target, arguments, None)) {
            return;
        }
        if let Some(choices) = self.constant_choices(callee) {
            for (position, &choice) in choices.iter().enumerate() {
                let matches = if position + 1 == choices.len() {
                    self.ir.bool(true)
                } else {
                    self.compare(Cond::Eq, callee, choice)
                };
                self.when(matches, |this| this.call_value(choice, arguments));
            }
            return;
        }
        let mut view = self.view(0, callee);
        // The wrapper of a decorator has seen many callees, but where it is inlined its cell tells which.
        if let Some(likely) = self.likely.get(&callee).filter(|_| !self.site().has_failed(Reason::Type)) {
            let case = Case { class: likely.class().to_ref(), detail: Detail::of(likely) };
            if matches!(case.detail, Detail::Code(_)) {
                view = View { plain: Plain::empty(), cases: vec![case] };
            }
        }
        for case in view.only_objects().filter(|cases| cases.len() <= 3).unwrap_or_default() {
            if self.block.is_some() {
                self.call_case(callee, case, view.cases.len() == 1, arguments);
            }
        }
        if self.block.is_some() {
            self.call_generic(callee, arguments);
        }
    }

    /// The distinct constants that a finished phi chooses among, as after looking up a method on several classes.
    fn constant_choices(&self, callee: V) -> Option<Vec<V>> {
        let phi = &self.ir[callee];
        let mut choices = phi.args.to_vec();
        choices.sort_unstable();
        choices.dedup();
        let are_constant = choices.iter().all(|&choice| self.known(choice).is_some());
        (phi.op == taipan_ir::Op::Phi && !self.loop_phis.contains(&callee) && are_constant).then_some(choices)
    }

    /// Builds the call for one kind of callee that the profile saw. The path goes on if the callee may be another.
    fn call_case(&mut self, callee: V, case: &Case, is_only: bool, arguments: &Arguments) {
        match &case.detail {
            Detail::Class(class) => {
                // Building an earlier case may have changed the class.
                let Some(class) = class.get() else { return };
                let matches = self.is_class(callee, &class);
                self.case(matches, is_only, |this| this.call_constant(&class.as_value(), arguments));
            }
            Detail::Code(tier) => {
                let tier = tier.upgrade().expect("a view has live code");
                self.class_case(callee, &case.class, true, |this| {
                    if is::<Function>(&case.class) {
                        return this.call_by_code(callee, &tier, is_only, arguments);
                    }
                    let [function, receiver] = [method::FUNCTION, method::RECEIVER]
                        .map(|offset| this.load(Access::fixed(Field::Object, offset as i32), &[callee]));
                    this.guard_class(function, Function::static_type());
                    this.call_by_code(function, &tier, is_only, &arguments.with_first(receiver));
                });
            }
            Detail::Native(native) if is_only => self.call_seen_native(callee, &case.class, native, arguments),
            _ if is_only => self.call_instance(callee, &case.class, arguments),
            _ => {}
        }
    }

    pub(super) fn call_instance(&mut self, callee: V, class: &Type, arguments: &Arguments) {
        if let Some(method) = self.python_method(class, intern!("__call__")) {
            self.guard_class(callee, class);
            self.call_constant(&method.as_value(), &arguments.with_first(callee));
        }
    }

    /// A special method that is a Python function.
    pub(super) fn python_method(&mut self, class: &Type, name: &Str) -> Option<Ref<Function>> {
        class.has_flag(flags::HEAP_TYPE).then(|| self.class_attribute(class, name))???.into_ref().ok()
    }

    fn call_by_code(&mut self, function: V, tier: &Rc<Tier>, is_only: bool, arguments: &Arguments) {
        let code = self.load(Access::new(Field::I64, function::CODE as i32, Regions::OTHER), &[function]);
        let matches = self.compare_with(Cond::Eq, code, address_of(tier.code()));
        if !Rc::ptr_eq(tier, &self.scopes[0].tier) {
            self.assumptions.held.push(tier.code().to_value());
        }
        self.case(matches, is_only, |this| {
            // Constants from the callee's globals must outlive it, so those have to be the caller's or a module's.
            let namespaces = tier
                .namespaces()
                .filter(|[globals, _]| std::ptr::eq(&**globals, &*this.scope().globals) || this.is_module(globals));
            let target = Target { function, known: None, tier: tier.clone(), namespaces };
            if !this.call_target(&target, arguments, None) {
                this.call_generic(function, arguments);
            }
        });
    }

    fn is_module(&self, globals: &Dict) -> bool {
        let module = globals
            .get_str(intern!("__name__"))
            .and_then(|name| self.t.interpreter().modules().get_str(name.downcast()?));
        module.is_some_and(|module| {
            module.downcast::<Module>().is_some_and(|module| std::ptr::eq(module.dict(), globals))
        })
    }

    pub(super) fn target(&mut self, function: &Function) -> Option<Target> {
        self.depend_on(Subject::function(function));
        let (tier, namespaces) = (Tier::of_function(function)?, entry::namespaces(function));
        Some(Target { function: self.constant(&function.as_value()), known: Some(function.to_ref()), tier, namespaces })
    }

    /// Completes the current instruction with a call to a constant function.
    pub(super) fn call_known(&mut self, function: &Function, values: &[V]) {
        self.call_constant(&function.as_value(), &Arguments::positional(values));
    }

    fn call_constant(&mut self, callee: &Value, arguments: &Arguments) {
        if let Some(method) = callee.downcast_exact::<BoundMethod>() {
            let receiver = self.constant(&method.receiver);
            return self.call_constant(&method.function, &arguments.with_first(receiver));
        }
        if self.drain_generator(callee, arguments) {
            return;
        }
        let value = self.constant(callee);
        if let Some(function) = callee.downcast_exact::<Function>() {
            self.target(function).inspect(|target| _ = self.call_target(target, arguments, None));
        } else if let Some(class) = callee.downcast::<Type>() {
            if class.has_flag(flags::HEAP_TYPE) {
                self.construct(class, arguments);
            } else {
                self.call_builtin_class(class, arguments);
                if let Some(construct) = class.slots().construct.get().filter(|_| callee.is_exactly::<Type>()) {
                    self.call_directly(construct, value, &arguments.values, arguments);
                }
            }
        } else if let Some(builtin) = callee.downcast_exact::<BuiltinFunction>() {
            let receiver = self.constant(&builtin.this());
            self.call_native_new(callee, arguments);
            self.call_native(builtin.function, Some(receiver), arguments);
            self.call_directly(builtin.call, receiver, &arguments.values, arguments);
        } else if let Some(method) = callee.downcast_exact::<MethodDescriptor>() {
            self.call_for_view(method, arguments);
            self.call_native(method.function, None, arguments);
            if let [receiver, ref rest @ ..] = arguments.values[..]
                && self.class_of(receiver).is_some_and(|class| class.is_subtype(method.owner()))
            {
                self.call_directly(method.call, receiver, rest, arguments);
            }
        } else if callee.is_exactly::<WrapperDescriptor>() {
            self.call_method_of_object(callee, arguments);
        } else {
            self.call_instance(value, callee.class(), arguments);
        }
        if self.block.is_some() {
            self.call_generic(value, arguments);
        }
    }

    /// The path goes on unless the callee is one of those at which chains of `super()` end.
    fn call_method_of_object(&mut self, callee: &Value, arguments: &Arguments) {
        match arguments.values[..] {
            _ if arguments.names.is_some()
                || !matches!(self.op(), regcode::Op::Call { .. } | regcode::Op::CallSpread { .. }) => {}
            [_] if is_method_of_object(callee, intern!("__init__")) => {
                let none = self.none();
                self.finish(Some(none));
            }
            [object, name, value] if is_method_of_object(callee, intern!("__setattr__")) => {
                self.store_plainly([object, name, value], &self.view(arguments.profiled_from as usize, object));
            }
            _ => {}
        }
    }

    /// Calls a native function with no search for it, where the interpreter would find that one.
    fn call_directly(&mut self, function: NativeFn, receiver: V, values: &[V], arguments: &Arguments) {
        if self.block.is_some() && arguments.names.is_none() {
            let args: Operands =
                [self.ir.int(function as usize as i64), receiver].iter().chain(values).copied().collect();
            let result = self.call(&table::CALL_NATIVE, &args);
            self.deliver(result);
        }
    }

    /// A bit for each of the values that only a temporary of the current instruction refers to.
    pub(super) fn dying(&self, values: &[V]) -> u64 {
        let inputs = crate::operands::inputs(self.op(), self.program());
        let is_dying = |value: V| {
            self.may_be_last_reference(value)
                && inputs.iter().any(|input| input.taken().is_some_and(|it| self.register(it) == Some(value)))
                && self.env.slots.iter().filter(|&&slot| slot == Some(value)).count() == 1
        };
        values.iter().zip(0..u64::BITS).filter(|&(&value, _)| is_dying(value)).map(|(_, position)| 1 << position).sum()
    }

    fn call_generic(&mut self, callee: V, arguments: &Arguments) {
        let is_builtin = |case: &Case| is::<BuiltinFunction>(&case.class) || is::<MethodDescriptor>(&case.class);
        if arguments.names.is_none()
            && self.view(0, callee).only_objects().is_some_and(|all| all.iter().all(is_builtin))
        {
            let result = self.call(&table::CALL_BUILTIN, &arguments.with_first(callee).values);
            return self.deliver(result);
        }
        let intrinsic = if arguments.names.is_some() { &table::CALL_WITH_NAMES } else { &table::CALL };
        self.call_giving_up(intrinsic, callee, arguments.names.as_deref(), &arguments.values);
    }

    /// Calls `callee` through an intrinsic that releases those of `values` that die with the instruction.
    pub(super) fn call_giving_up(
        &mut self,
        intrinsic: &'static Intrinsic,
        callee: V,
        names: Option<&Tuple>,
        values: &[V],
    ) {
        let given = self.dying(values);
        let mut operands = Operands::from_slice(&[
            self.ir.int(intrinsic.address as i64),
            self.object(callee),
            self.ir.int(given as i64),
        ]);
        operands.extend(names.map(|names| self.constant(&names.as_value())));
        operands.extend(self.objects(values));
        let result = self.call_giving(&intrinsic.callee, &operands, given);
        self.deliver(result);
    }

    /// Inlines the function or calls it directly, unless the arguments cannot be bound here. An `instance` is the
    /// result in place of the function's.
    pub(super) fn call_target(&mut self, target: &Target, arguments: &Arguments, instance: Option<V>) -> bool {
        let code = target.tier.code();
        let is_inlined = self.should_inline(target, &arguments.values);
        let Some(parameters) =
            code.flags.contains(CodeFlags::OPTIMIZED).then(|| self.bind(target, arguments)).flatten()
        else {
            return false;
        };
        if instance.is_none() && self.start_generator(target, &parameters) {
            return true;
        }
        if is_inlined {
            self.inline(target, &parameters, [instance, None], None);
            return true;
        }
        self.assumptions.callees.push(target.tier.clone());
        // A finaliser that ran after the entry was read could have it discarded.
        self.check_if_dropped();
        let entry = self.ir.int(address_of(&target.tier.executable().compiled));
        let (compiled, interpreter) = (
            self.load(Access::new(Field::I64, 0, Regions::OTHER), &[entry]),
            self.ir.int(table::INTERPRET.address as i64),
        );
        let is_compiled = self.compare_with(Cond::Ne, compiled, 0);
        let mut operands = Operands::from_slice(&[self.select(is_compiled, compiled, interpreter), target.function]);
        operands.extend(self.objects(&parameters));
        let result =
            self.call_giving(&table::INTERPRET.callee, &operands, target.tier.executable().taken_parameters.get());
        if instance.is_some() {
            self.call(&table::CHECK_INIT_RESULT, &[result]);
        }
        self.deliver(instance.unwrap_or(result));
        true
    }
}
