//! Sends each instruction to the part of the builder that knows it.

use taipan_bytecode::{CommonConstant, FunctionAttribute, Intrinsic1};
use taipan_core::prelude::*;
use taipan_interp::semantics::routines;
use taipan_intrinsics::{BINARY_RECORDS, UNARY_RECORDS};
use taipan_ir::{Inst, Operands, Repr};
use taipan_regcode::{Collection, Op, Operand, Routine};

use super::{Builder, V};
use crate::reason::Reason;
use crate::table;

impl Builder<'_> {
    pub(super) fn instruction(&mut self) {
        let op = self.op();
        match op {
            Op::Yield { .. } if self.scope().consumer.is_none() => self.hand_over(),
            // These need no profile, and one that has never run is likely to run once a loop ends.
            Op::Jump { target } | Op::Loop { target } => self.go_to(target),
            Op::Move { dst, source } => {
                let value = self.optional(source);
                self.move_iterator(dst, source);
                self.finish(value);
            }
            _ if !self.is_reached(self.scope().pc) && !matches!(op, Op::Return { .. }) => self.leave(Reason::Unreached),
            Op::CheckBound { variable } => self.check_bound(variable),
            Op::MakeCell { variable } => {
                let cell = self.new_cell(self.register(variable));
                self.finish(Some(cell));
            }
            Op::Test { test, a, b, .. } | Op::Branch { test, a, b, .. } => match (self.optional(a), self.optional(b)) {
                (Some(a), b) => self.test(test, a, b),
                _ => self.leave(Reason::Unsupported),
            },
            Op::Raise { exception: exception @ Operand::Take(_), cause: Operand::Absent } => {
                match self.optional(exception) {
                    Some(exception) => self.raise(exception),
                    None => self.leave(Reason::Unsupported),
                }
            }
            Op::Call { inputs, names, .. } => self.call_instruction(inputs, names),
            Op::CallSpread { callee, positional, keywords, .. } => {
                match [callee, positional, keywords].map(|it| self.optional(it)) {
                    [Some(callee), Some(positional), keywords] => self.call_spread(callee, positional, keywords),
                    _ => self.leave(Reason::Unsupported),
                }
            }
            _ => match self.inputs() {
                Some(inputs) => self.with_inputs(op, &inputs),
                None => self.leave(Reason::Unsupported),
            },
        }
    }

    fn with_inputs(&mut self, op: Op, inputs: &[V]) {
        match (op, inputs) {
            (Op::CopyClosure { count }, []) => self.copy_closure(count),
            (Op::LoadCell { cell: register, .. }, &[cell]) => self.load_cell(register, cell),
            (Op::StoreCell { cell: register, .. }, &[cell, value]) => self.store_cell(register, cell, value),
            // Code with a namespace is entered only if that is its globals.
            (Op::LoadGlobal { name, .. } | Op::LoadName { name, .. }, []) => self.load_global(&self.name(name)),
            (Op::StoreGlobal { name, .. } | Op::StoreName { name, .. }, &[value]) => {
                self.store_global(&self.name(name), value)
            }

            (Op::LoadAttribute { name, .. }, &[object]) => self.load_attribute(object, &self.name(name), None),
            (Op::LoadMethod { name, receiver, .. }, &[object]) => {
                self.load_attribute(object, &self.name(name), Some(receiver))
            }
            (Op::LoadSpecial { receiver, method, .. }, &[object]) => self.load_special(object, method, receiver),
            (Op::LoadSuper { receiver, name, explicit, .. }, &[global, class, object]) => {
                self.load_super([global, class, object], &self.name(name), receiver, explicit);
            }
            (Op::StoreAttribute { name, .. }, &[object, value]) => {
                self.store_attribute(object, &self.name(name), value)
            }
            (Op::GetItem { .. }, &[container, key]) => self.get_item(container, key),
            (Op::SetItem { .. }, &[container, key, value]) => self.set_item(container, key, value),
            (Op::GetSlice { .. }, &[container, start, stop]) => {
                let step = self.none();
                self.get_slice(container, [start, stop, step]);
            }
            (Op::SetSlice { .. }, &[value, container, start, stop]) => {
                self.finish_with(&table::SET_SLICE, &[container, start, stop, value])
            }

            (Op::Binary { op, .. }, &[a, b]) => self.binary(op, a, b),
            (Op::Negate { .. }, &[value]) => self.negate(value),
            (Op::Invert { .. }, &[value]) => self.invert(value),
            (Op::Compare { op, .. }, &[a, b]) => self.compare_objects(super::comparisons::comparison(op), a, b),

            (Op::Build { collection, .. }, items) => self.build_collection(collection, items),
            (Op::Append { .. }, &[list, item]) if self.may_guess(Reason::Range) => {
                self.guard_class(list, List::static_type());
                self.append_item(list, item);
            }
            (Op::Unpack { targets, star, .. }, &[source]) => {
                self.unpack(source, &self.scope().tier.clone().program().operands[targets.range()], star)
            }
            (Op::Routine { routine, arg, .. }, inputs) => self.routine(routine, arg, inputs),
            (Op::GetIterator { .. }, &[iterable]) => self.get_iterator(iterable),
            (Op::Next { target, .. }, &[iterator]) => self.next(iterator, target),
            (Op::Send { dst, target, .. }, &[receiver, value]) => self.send(receiver, value, dst, target),
            (Op::Yield { .. }, &[item]) => self.yield_to_consumer(item),
            (Op::BeginHandling { .. }, &[exception]) => self.begin_handling(exception),
            (Op::EndHandling { .. }, &[previous]) => self.end_handling(previous),
            (Op::Return { .. }, &[value]) => {
                self.keep_variables(value);
                self.return_value(value);
            }
            _ => self.leave(Reason::Unsupported),
        }
    }

    /// Values die at their last use, so one state must use all the variables for them to die in CPython's order.
    /// The check that carries it is usually idle, and is removed once references have been counted.
    pub(super) fn keep_variables(&mut self, result: V) {
        let variables = self.env.slots[self.scope().base..].iter().flatten();
        if variables.filter(|&&value| value != result && self.may_be_last_reference(value)).count() > 1 {
            let exit = self.exit(Reason::Attention);
            self.append(Inst { exit, ..Inst::new(taipan_ir::Op::Check, Repr::Void, &[]) });
        }
    }

    fn build_collection(&mut self, collection: Collection, items: &[V]) {
        let built = match collection {
            Collection::Tuple => self.new_tuple(items),
            Collection::Slice => self.new_slice(items),
            Collection::List => self.call(&table::BUILD_LIST, items),
            Collection::Dict if let Some(keywords) = self.new_keywords(items) => keywords,
            Collection::Dict => self.call(&table::BUILD_DICT, items),
            Collection::Set => self.call(&table::BUILD_SET, items),
            Collection::String => self.call(&table::BUILD_STRING, items),
        };
        self.finish(Some(built));
    }

    fn routine(&mut self, routine: Routine, arg: u32, inputs: &[V]) {
        if let Some(result) = self.simple_routine(routine, arg, inputs) {
            return self.finish(Some(result));
        }
        if routine == Routine::GetYieldFromIter && inputs.first().is_some_and(|&it| self.iterate_by_generator(it)) {
            return;
        }
        if let (Routine::ListExtend, &[list, iterable]) = (routine, inputs) {
            self.extend_fresh_list(list, iterable);
        }
        self.match_routine(routine, arg, inputs);
        if self.block.is_none() {
            return;
        }
        let intrinsic = match routine {
            Routine::CallIntrinsic1 => UNARY_RECORDS.get(arg as usize),
            Routine::CallIntrinsic2 => BINARY_RECORDS.get(arg as usize),
            _ => None,
        };
        if let Some(intrinsic) = intrinsic {
            return self.finish_with(intrinsic, inputs);
        }
        if let (Routine::MapAdd, &[dict, key, value]) = (routine, inputs) {
            self.guard_class(dict, Dict::static_type());
            return self.finish_with(&table::DICT_SET_ITEM, &[dict, key, value]);
        }
        self.run_routine(inputs);
    }

    /// Completes the current instruction as the interpreter does.
    pub(super) fn run_routine(&mut self, inputs: &[V]) {
        let (function, code) = (self.held()[0].expect("a frame has a function"), self.scope().code.clone());
        let mut args =
            Operands::from_slice(&[function, self.constant(&code.as_value()), self.ir.int(self.scope().pc.into())]);
        args.extend_from_slice(inputs);
        self.finish_with(&table::RUN_ROUTINE, &args);
    }

    fn simple_routine(&mut self, routine: Routine, arg: u32, inputs: &[V]) -> Option<V> {
        match (routine, inputs) {
            (Routine::LoadCommonConstant, []) => {
                Some(self.constant(&routines::common_constant(CommonConstant::from_arg(arg)?)))
            }
            (Routine::CallIntrinsic1, &[value]) if arg == Intrinsic1::UnaryPositive as u32 => self.positive(value),
            (Routine::CallIntrinsic1, &[list]) if arg == Intrinsic1::ListToTuple as u32 => {
                self.fresh_list_as_tuple(list)
            }
            (Routine::MakeFunction, &[code]) => self.make_function(code),
            (Routine::SetFunctionAttribute, &[cells, function]) if arg == FunctionAttribute::Closure as u32 => {
                self.set_closure(function, cells)
            }
            (Routine::GetAwaitable | Routine::GetYieldFromIter, &[value]) if self.is_own_delegate(routine, value) => {
                Some(value)
            }
            (Routine::ImportName, &[level, from_list]) => self.import(&self.name(arg), level, from_list),
            (Routine::DictMerge, &[_, keywords, mapping]) => {
                self.merge_keywords(keywords, mapping).then(|| self.none())
            }
            (Routine::FormatSimple, &[value]) if self.view(0, value).is_exactly::<Str>() => {
                self.guard_class(value, Str::static_type());
                Some(value)
            }
            _ => None,
        }
    }
}
