//! The `codegen_func` of each record that has one. An emitter gets arguments of the types in the record's signature.
//! It completes the call, or leaves the path open, and the record's `impl` is then called.

use taipan_bytecode::BinaryOp;
use taipan_core::prelude::*;
use taipan_core::range::Range;
use taipan_core::types::AttributeAccess;
use taipan_core::watch::Subject;
use taipan_core::{BaseObject, Float, Int};
use taipan_intrinsics::abi::Intrinsic;
use taipan_ir::{Cond, FloatOp, IntOp, Op, Repr};

use super::comparisons::inherits;
use super::subscripts::Sequence;
use super::view::{MOST_CLASS_ARMS, Numeric, View};
use super::{Builder, V};
use crate::profile::Plain;
use crate::reason::Reason;

/// An `isinstance` that has seen more classes is likely to see yet others, and searches the MRO.
const MOST_CLASSES_TOLD_APART: usize = 3;

pub struct Argument {
    pub value: V,
    pub view: View,
}

pub type Emitter = fn(&mut Builder, &'static Intrinsic, &[Argument]);

/// Declares emitters that work out one value from their arguments' values.
macro_rules! expressions {
    ($($name:ident($b:ident, $($argument:ident),*) $body:block)*) => {$(
        pub fn $name($b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
            let [$(Argument { value: $argument, .. }),*] = *arguments else { unreachable!("the signature has been matched") };
            let result = $body;
            $b.finish(Some(result));
        }
    )*};
}

expressions! {
    identity(b, number) { number }

    int_absolute(b, number) {
        let zero = b.ir.int(0);
        let (is_negative, negated) = (b.compare(Cond::Lt, number, zero), b.checked(IntOp::Sub, zero, number));
        b.select(is_negative, negated, number)
    }

    float_absolute(b, number) { b.float_op(FloatOp::Abs, &[number]) }

    minimum(b, first, second) { b.choose(Cond::Lt, first, second) }

    maximum(b, first, second) { b.choose(Cond::Gt, first, second) }

    minimum_of_three(b, first, second, third) { [second, third].into_iter().fold(first, |best, next| b.choose(Cond::Lt, best, next)) }

    maximum_of_three(b, first, second, third) { [second, third].into_iter().fold(first, |best, next| b.choose(Cond::Gt, best, next)) }

    truncate(b, number) { b.emit_checked(Op::FloatToInt, Repr::Int, &[number], Reason::Range) }

    floor(b, number) {
        let truncated = b.emit_checked(Op::FloatToInt, Repr::Int, &[number], Reason::Range);
        let whole = b.emit(Op::IntToFloat, Repr::Float, &[truncated]);
        let (is_above, below) = (b.compare(Cond::Gt, whole, number), b.int_op_with(IntOp::Sub, truncated, 1));
        b.select(is_above, below, truncated)
    }

    divide_with_remainder(b, dividend, divisor) {
        let parts = [BinaryOp::FloorDivide, BinaryOp::Remainder].map(|op| b.int_binary(op, dividend, divisor));
        b.new_tuple(&parts)
    }

    square_root(b, number) {
        b.guard_that(Cond::Ge, number, 0, Reason::Range);
        b.float_op(FloatOp::Sqrt, &[number])
    }

    character(b, code) {
        b.guard_that(Cond::Below, code, 256, Reason::Range);
        b.character(code)
    }
}

pub fn ordinal(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
    let Argument { value: text, ref view } = arguments[0];
    if !b.may_not_be_ascii(view) {
        let (length, zero) = (b.sequence_length(text, Sequence::Ascii), b.ir.int(0));
        b.guard_that(Cond::Eq, length, 1, Reason::Range);
        let (base, access) = b.ascii_storage(text, Reason::Type);
        let code = b.load(access, &[base, zero]);
        b.finish(Some(code));
    }
}

impl Builder<'_> {
    /// The first of two numbers, unless the second compares to it in this way.
    fn choose(&mut self, cond: Cond, first: V, second: V) -> V {
        let is_better = self.compare(cond, second, first);
        self.select(is_better, second, first)
    }
}

/// For an int and a float, either of which is the result as it stands.
fn choose_among_mixed(b: &mut Builder, cond: Cond, arguments: &[Argument]) {
    let is_number = |argument: &Argument| argument.view.only_numbers().is_some();
    if !arguments.iter().all(is_number) {
        return;
    }
    let [first, second] = [0, 1].map(|at| {
        // No int of 2**53 or more rounds to less than that, so smaller numbers compare exactly.
        let number = b.float(arguments[at].value, &arguments[at].view);
        if arguments[at].view.plain.contains(Plain::INT) {
            let magnitude = b.float_op(FloatOp::Abs, &[number]);
            b.guard_that(Cond::Lt, magnitude, 1 << f64::MANTISSA_DIGITS, Reason::Range);
        }
        number
    });
    let is_better = b.compare(cond, second, first);
    if b.when(is_better, |b| b.finish(Some(arguments[1].value))) {
        b.finish(Some(arguments[0].value));
    }
}

pub fn lesser(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
    choose_among_mixed(b, Cond::Lt, arguments);
}

pub fn greater(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
    choose_among_mixed(b, Cond::Gt, arguments);
}

pub fn list_append(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
    b.append_item(arguments[0].value, arguments[1].value);
}

pub fn dict_get(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
    if let Some(place) = b.find_key(arguments[0].value, arguments[1].value, &arguments[1].view) {
        let default = arguments.get(2).map_or(b.none(), |default| default.value);
        b.finish_with_value(place, |b| b.finish(Some(default)));
    }
}

pub fn length(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
    let (Argument { value, view }, classes) = (&arguments[0], arguments[0].view.classes());
    if view.only_objects().is_some() && classes.iter().all(|class| b.length_field(class).is_some()) {
        for (position, class) in classes.iter().enumerate() {
            b.class_case(*value, class, position + 1 == classes.len(), |b| {
                let length = b.length(*value, class);
                b.finish(length);
            });
        }
    } else if let Some(class) = view.only_class() {
        b.inline_length(*value, &class);
    }
}

/// Completes the call with a constant that depends only on the class of the value.
pub(super) fn by_class(b: &mut Builder, Argument { value, view }: &Argument, answer: impl Fn(&Type) -> Value) {
    let finish = |b: &mut Builder, class: &Type| {
        let answer = b.constant(&answer(class));
        b.finish(Some(answer));
    };
    let classes = view.classes();
    if classes.len() > MOST_CLASS_ARMS
        || view.plain.contains(Plain::TOO_MANY_OBJECTS)
        || view.plain.intersects(Plain::FLOAT | Plain::BOXED_FLOAT) && !classes.is_empty()
    {
        return;
    }
    if view.plain.contains(Plain::INT) {
        let is_int = b.is_int(*value);
        b.case(is_int, view.is_int(), |b| finish(b, b.class_of(*value).as_deref().unwrap_or(Int::static_type())));
    }
    if matches!(view.numbers(), Some(Numeric::Float | Numeric::Either)) && b.block.is_some() {
        b.float(*value, &View { plain: view.plain - Plain::INT, cases: Vec::new() });
        finish(b, Float::static_type());
    }
    for (position, class) in classes.iter().enumerate() {
        b.class_case(*value, class, position + 1 == classes.len(), |b| finish(b, class));
    }
}

pub fn type_of(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
    by_class(b, &arguments[0], Type::to_value);
}

pub fn is_instance(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
    let candidates = b.tuple_items(arguments[1].value).unwrap_or_else(|| [arguments[1].value][..].into());
    let Some(candidates) =
        candidates.iter().map(|&it| b.known(it)?.into_ref::<Type>().ok()).collect::<Option<Vec<_>>>()
    else {
        return;
    };
    let has_plain_check = |candidate: &Ref<Type>| inherits::<Type>(candidate.class(), intern!("__instancecheck__"));
    let is_candid = |class: &Type| {
        inherits::<BaseObject>(class, intern!("__class__"))
            && !matches!(class.attribute_access(), AttributeAccess::Custom)
    };
    // An instance of exactly the class passes whatever the metaclass says.
    let is_decided = |class: &Ref<Type>| {
        std::ptr::eq(&**class, candidates.first().map_or(std::ptr::null(), |it| &raw const **it))
            || is_candid(class) && candidates.iter().all(has_plain_check)
    };
    let (Argument { value, view }, are_plain) = (&arguments[0], candidates.iter().all(has_plain_check));
    candidates.iter().for_each(|candidate| b.depend_on(Subject::class(candidate.class(), None)));
    let has_few_classes = !are_plain || view.classes().len() <= MOST_CLASSES_TOLD_APART;
    if has_few_classes && view.classes().iter().all(is_decided) && (view.numbers().is_none() || are_plain) {
        by_class(b, &arguments[0], |class| candidates.iter().any(|candidate| class.is_subtype(candidate)).into());
    }
    if b.block.is_some() && are_plain {
        let mut answer = b.ir.bool(false);
        for candidate in &candidates {
            let (yes, class) = (b.ir.bool(true), b.constant(&candidate.as_value()));
            b.when(answer, |b| b.finish(Some(yes)));
            answer = b.call(&crate::table::IS_INSTANCE_OF_CLASS, &[*value, class]);
        }
        b.finish(Some(answer));
    }
}

fn constant_name(b: &Builder, name: &Argument) -> Option<Ref<Str>> {
    b.known(name.value)?.into_ref().ok()
}

pub fn get_attribute(b: &mut Builder, intrinsic: &'static Intrinsic, arguments: &[Argument]) {
    let Some(name) = constant_name(b, &arguments[1]) else { return };
    b.find_attribute(arguments[0].value, &arguments[0].view, &name, |b, found| {
        match found.or(arguments.get(2).map(|default| default.value)) {
            Some(result) => b.finish(Some(result)),
            None => b.finish_with(intrinsic, &[arguments[0].value, arguments[1].value]),
        }
    });
}

pub fn has_attribute(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
    let Some(name) = constant_name(b, &arguments[1]) else { return };
    b.find_attribute(arguments[0].value, &arguments[0].view, &name, |b, found| {
        let answer = b.ir.bool(found.is_some());
        b.finish(Some(answer));
    });
}

pub fn range(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
    if (1..=3).contains(&arguments.len()) && arguments.iter().all(|argument| argument.view.is_int()) {
        let mut bounds = [0, 0, 1].map(|default| b.ir.int(default));
        bounds[usize::from(arguments.len() == 1)..]
            .iter_mut()
            .zip(arguments)
            .for_each(|(bound, argument)| *bound = b.int(argument.value));
        let range = b.new_range(bounds);
        b.finish(Some(range));
    }
}

pub fn iterate(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
    if b.can_iterate_in_parts(arguments[0].value, &arguments[0].view) {
        let iterator = b.iterate_in_parts(arguments[0].value, &arguments[0].view);
        b.finish(Some(iterator));
    }
}

pub fn enumerate(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
    let [iterable, start @ ..] = arguments else { return };
    if b.can_iterate_in_parts(iterable.value, &iterable.view)
        && start.len() <= 1
        && start.iter().all(|start| start.view.is_int())
    {
        let first = start.first().map_or(b.ir.int(0), |start| start.value);
        let first = b.int(first);
        b.guard_that(Cond::Lt, first, 1 << 61, Reason::Range);
        let inner = b.iterate_in_parts(iterable.value, &iterable.view);
        let iterator = b.enumerate(inner, first);
        b.finish(Some(iterator));
    }
}

pub fn zip(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
    if !arguments.is_empty() && arguments.iter().all(|iterable| b.can_iterate_in_parts(iterable.value, &iterable.view))
    {
        let inners: Vec<V> =
            arguments.iter().map(|iterable| b.iterate_in_parts(iterable.value, &iterable.view)).collect();
        let iterator = b.zip(&inners);
        b.finish(Some(iterator));
    }
}

pub fn reversed(b: &mut Builder, _: &'static Intrinsic, arguments: &[Argument]) {
    if arguments[0].view.is_exactly::<Range>() {
        let iterator = b.reversed_range(arguments[0].value);
        b.finish(Some(iterator));
    } else if arguments[0].view.is_exactly::<List>() {
        let iterator = b.reversed_list(arguments[0].value);
        b.finish(Some(iterator));
    }
}
