//! Direct calls to functions in users' libraries.
//!
//! Only the overload that the interpreter would try first is built. Whatever would make it try another, or raise, exits.

use taipan_core::Bool;
use taipan_core::prelude::*;
use taipan_core::singleton::NoneType;
use taipan_ir::{Access, Cond, Field, FloatOp, IntOp, Op, Operands, Range, Repr};
use taipan_manifest::foreign::{CType, Form, Given, Items, Number, Overload, candidates};
use taipan_mod_intrinsics::{Function, Pointer};

use super::calls::Arguments;
use super::subscripts::Sequence;
use super::view::{Numeric, View, is};
use super::{Builder, V};
use crate::profile::Detail;
use crate::reason::Reason;
use crate::table;

/// A buffer that compiled code can reach without exporting it, and what it holds.
fn storage_of(view: &View) -> Option<(Sequence, Number)> {
    let [case] = view.only_objects()? else { return None };
    match case.detail {
        Detail::Typecode(code) => Some((Sequence::Array(code, Field::U8), Number::of_letter(code)?)),
        _ if is::<Bytes>(&case.class) => Some((Sequence::Bytes, Number::U8)),
        _ if is::<ByteArray>(&case.class) => Some((Sequence::ByteArray, Number::U8)),
        _ => None,
    }
}

/// Without overloads there is no need to tell an int from a float.
fn classify(view: &View, is_overloaded: bool) -> Option<Given> {
    Some(match view.only_numbers() {
        Some(Numeric::Int) => Given::Int,
        Some(Numeric::Float) => Given::Float,
        Some(Numeric::Either) if !is_overloaded => Given::Float,
        _ if view.is_exactly::<Bool>() => Given::Bool,
        _ if view.is_exactly::<NoneType>() => Given::None,
        _ if view.is_exactly::<Str>() => Given::Text,
        _ if view.is_exactly::<Pointer>() => Given::Pointer,
        _ => storage_of(view).map(|_| Given::Other)?,
    })
}

fn suits_buffer(param: CType, view: &View) -> bool {
    storage_of(view).is_none_or(|(sequence, item)| {
        matches!(param.form, Form::Items(items) if items.item == item && (items.is_const || sequence != Sequence::Bytes))
    })
}

/// Python code that ran during the call could resize a buffer that has not been exported.
fn needs_export(overload: &Overload, view: &View) -> bool {
    overload.effects.runs_python() && storage_of(view).is_some_and(|(sequence, _)| sequence != Sequence::Bytes)
}

impl Builder<'_> {
    /// The path goes on unless the call can be direct.
    pub(super) fn call_foreign(&mut self, function: &'static Function, arguments: &Arguments) {
        if self.block.is_none() || arguments.names.is_some() || !self.may_guess(Reason::Range) {
            return;
        }
        let view = |(index, &value)| self.view((arguments.profiled_from + index as isize) as usize, value);
        let views: Vec<View> = arguments.values.iter().enumerate().map(view).collect();
        let is_overloaded = function.overloads.len() > 1;
        let Some(given) = views.iter().map(|view| classify(view, is_overloaded)).collect::<Option<Vec<_>>>() else {
            return;
        };
        let suits =
            |overload: &Overload| overload.params.iter().zip(&views).all(|(&param, view)| suits_buffer(param, view));
        let Some((position, overload, _)) = candidates(&function.overloads, &given).find(|it| suits(it.1)) else {
            return;
        };
        if !overload.is_direct() || views.iter().any(|view| needs_export(overload, view)) {
            return;
        }
        // The call relies on no guard but its own, and so may leave a loop that the others stay in.
        let outer_proof = self.proof.take();
        let mut operands = Operands::from_slice(&[self.ir.int(overload.address as i64)]);
        for ((&param, &value), view) in overload.params.iter().zip(&arguments.values).zip(&views) {
            self.pass(param, value, view, &mut operands);
        }
        let owners =
            arguments.values.iter().zip(&given).filter(|(_, given)| matches!(given, Given::Text | Given::Other));
        operands.extend(owners.map(|(&owner, _)| self.object(owner)));
        let returned = self.call_address(function.callee(position), &operands);
        if self.block.is_some() {
            let result = self.receive(overload.result, returned);
            self.proof = self.proof.or(outer_proof);
            self.finish(Some(result));
        }
    }

    fn pass(&mut self, param: CType, value: V, view: &View, operands: &mut Operands) {
        if let Form::Number(kind) = param.form {
            let value = if view.is_exactly::<Bool>() { self.truth_value(value, Reason::Type) } else { value };
            return operands.push(self.pass_number(kind, value, view));
        }
        self.guard_class(value, &view.only_class().expect("it was classified"));
        match param.form {
            _ if view.is_exactly::<NoneType>() => operands.extend(param.passed_as().map(|_| self.ir.int(0))),
            Form::Items(items) => self.pass_items(items, value, view, operands),
            Form::Text => operands.push(self.call(&table::FOREIGN_TEXT, &[value])),
            _ => operands.push(self.load(Access::fixed(Field::I64, Pointer::ADDRESS_OFFSET as i32), &[value])),
        }
    }

    fn pass_number(&mut self, kind: Number, value: V, view: &View) -> V {
        if kind.is_float() {
            let number = self.float(value, view);
            if kind == Number::F32 {
                let (magnitude, largest) = (self.float_op(FloatOp::Abs, &[number]), self.ir.float(f32::MAX.into()));
                let fits = self.compare(Cond::Le, magnitude, largest);
                self.guard(fits, Reason::Range);
            }
            return number;
        }
        let (number, (least, greatest)) = (self.int(value), kind.bounds());
        match kind {
            Number::I64 => {}
            Number::U64 => self.guard_that(Cond::Ge, number, 0, Reason::Range),
            _ if self.ir[number].range.is_within(Range::new(least as i64, greatest as i64)) => {}
            _ => {
                let offset = self.int_op_with(IntOp::Sub, number, least as i64);
                self.guard_that(Cond::Below, offset, (greatest - least + 1) as i64, Reason::Range);
            }
        }
        number
    }

    fn pass_items(&mut self, items: Items, buffer: V, view: &View, operands: &mut Operands) {
        let (sequence, _) = storage_of(view).expect("it was classified");
        let ((base, access), length) = (self.storage(buffer, sequence), self.sequence_length(buffer, sequence));
        let offset = self.ir.int(access.offset.into());
        let start =
            if access.offset == 0 { base } else { self.emit_proven(Op::Int(IntOp::Add), Repr::Int, &[base, offset]) };
        let (is_empty, dangling) = (self.compare_with(Cond::Eq, length, 0), self.ir.int(items.item.size() as i64));
        operands.push(self.select(is_empty, dangling, start));
        operands.extend(items.is_counted.then_some(length));
    }

    /// Nothing here may exit, since the call cannot be made again.
    fn receive(&mut self, result: CType, returned: V) -> V {
        match result.form {
            Form::Void => self.none(),
            Form::Opaque => self.call(&table::FOREIGN_POINTER, &[returned]),
            Form::Number(Number::U64) => self.call(&table::FOREIGN_UNSIGNED, &[returned]),
            Form::Number(kind) if self.ir[returned].repr == Repr::Int && !self.ir[returned].op.is_constant() => {
                let (least, greatest) = kind.bounds();
                self.ir[returned].range = Range::new(least as i64, greatest as i64);
                returned
            }
            _ => returned,
        }
    }
}
