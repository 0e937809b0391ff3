//! What an operand is likely to be: the profile, narrowed by what this path knows.

use taipan_core::prelude::*;
use taipan_core::{Bool, Float, Int};
use taipan_ir::{Op, Repr};

use super::{Builder, V};
use crate::profile::{Detail, Plain, Seen};
use crate::reason::Reason;

#[derive(Clone)]
pub struct Case {
    pub class: Ref<Type>,
    pub detail: Detail,
}

#[derive(Clone)]
pub struct View {
    pub plain: Plain,
    pub cases: Vec<Case>,
}

/// The numbers among what an operand may be.
#[derive(Clone, Copy, PartialEq)]
pub enum Numeric {
    Int,
    Float,
    Either,
}

pub const MOST_CLASS_ARMS: usize = 6;
const ANY_FLOAT: Plain = Plain::FLOAT.union(Plain::BOXED_FLOAT);

impl View {
    const UNKNOWN: Self = Self { plain: Plain::TOO_MANY_OBJECTS, cases: Vec::new() };

    fn of(seen: &Seen) -> Self {
        let live = seen.objects.iter().filter(|sighting| !sighting.is_stale());
        let cases: Vec<_> =
            live.filter_map(|it| Some(Case { class: it.class.get()?, detail: it.detail.clone() })).collect();
        if seen.plain.is_empty() && cases.is_empty() { Self::UNKNOWN } else { Self { plain: seen.plain, cases } }
    }

    pub fn has_objects(&self) -> bool {
        !self.cases.is_empty() || self.plain.contains(Plain::TOO_MANY_OBJECTS)
    }

    pub fn numbers(&self) -> Option<Numeric> {
        match (self.plain.contains(Plain::INT), self.plain.intersects(ANY_FLOAT)) {
            (true, false) => Some(Numeric::Int),
            (false, true) => Some(Numeric::Float),
            (true, true) => Some(Numeric::Either),
            (false, false) => None,
        }
    }

    /// Which numbers it is, if it is nothing else.
    pub fn only_numbers(&self) -> Option<Numeric> {
        self.numbers().filter(|_| !self.has_objects())
    }

    pub fn is_int(&self) -> bool {
        self.only_numbers() == Some(Numeric::Int)
    }

    /// The objects that it may be, if it is nothing else and they are few.
    pub fn only_objects(&self) -> Option<&[Case]> {
        (self.numbers().is_none() && !self.plain.contains(Plain::TOO_MANY_OBJECTS) && !self.cases.is_empty())
            .then_some(&self.cases)
    }

    /// The distinct classes among its objects.
    pub fn classes(&self) -> Vec<Ref<Type>> {
        let mut classes: Vec<Ref<Type>> = Vec::new();
        for case in &self.cases {
            if !classes.iter().any(|class| std::ptr::eq(&**class, &*case.class)) {
                classes.push(case.class.clone());
            }
        }
        classes
    }

    /// As `only_objects`, for code that has an arm for each class.
    pub fn few_classes(&self) -> Option<Vec<Ref<Type>>> {
        self.only_objects().map(|_| self.classes()).filter(|classes| classes.len() <= MOST_CLASS_ARMS)
    }

    /// The classes that it may itself be, if it is nothing else and they are few.
    pub fn few_class_objects(&self) -> Option<Vec<Ref<Type>>> {
        let class = |case: &Case| if let Detail::Class(class) = &case.detail { class.get() } else { None };
        self.only_objects().filter(|cases| cases.len() <= MOST_CLASS_ARMS)?.iter().map(class).collect()
    }

    pub fn only_class(&self) -> Option<Ref<Type>> {
        self.only_objects()?;
        <[_; 1]>::try_from(self.classes()).ok().map(|[class]| class)
    }

    pub fn is_exactly<C: NativeClass>(&self) -> bool {
        self.only_class().is_some_and(|class| is::<C>(&class))
    }
}

pub fn is<C: NativeClass>(class: &Type) -> bool {
    std::ptr::eq(class, C::static_type())
}

impl Builder<'_> {
    /// The view of the current instruction's input at `position`, whose value is `value`.
    pub(super) fn view(&self, position: usize, value: V) -> View {
        let mut view = match self.site().operands.get(position) {
            Some(seen) if self.may_guess(Reason::Type) => View::of(seen),
            _ => View::UNKNOWN,
        };
        let number = self.unboxed(value);
        let Some(class) = self.class_of(value) else { return view };
        if self.ir[number].repr == Repr::Int {
            let range = self.ir[number].range;
            let is_negative = range.max < 0 || range.min < 0 && view.plain.contains(Plain::NEGATIVE_INT);
            return View {
                plain: if is_negative { Plain::INT | Plain::NEGATIVE_INT } else { Plain::INT },
                cases: Vec::new(),
            };
        }
        if is::<Float>(&class) {
            let plain = if self.ir[number].repr == Repr::Float { Plain::FLOAT } else { ANY_FLOAT };
            return View { plain, cases: Vec::new() };
        }
        if is::<Int>(&class) && !self.ir[value].op.is_constant() {
            return view;
        }
        view.plain = Plain::empty();
        view.cases.retain(|case| std::ptr::eq(&*case.class, &*class));
        if let Some(detail) = self.known(value).map(|object| Detail::of(&object)).or_else(|| self.fresh_shape(value)) {
            // A constant instance may yet change shape, so the shapes that were seen stay among the cases.
            view.cases.retain(|case| matches!((&case.detail, &detail), (Detail::Shape(a), Detail::Shape(b)) if a != b && self.ir[value].op.is_constant()));
            view.cases.insert(0, Case { class, detail });
        } else if view.cases.is_empty() {
            view.cases.push(Case { class, detail: Detail::None });
        }
        view
    }

    /// An input that has always been `True` or `False`, guarded and unboxed, or else the input as it is.
    pub(super) fn unbox_if_truth(&mut self, position: usize, value: V) -> V {
        if self.view(position, value).is_exactly::<Bool>() { self.truth_value(value, Reason::Type) } else { value }
    }

    /// As `view`, for arithmetic, where a truth value that is at hand counts as an int.
    pub(super) fn numeric_view(&self, position: usize, value: V) -> View {
        match self.class_of(value) {
            Some(class) if is::<Bool>(&class) && self.ir[self.unboxed(value)].repr == Repr::Bool => {
                View { plain: Plain::INT, cases: Vec::new() }
            }
            _ => self.view(position, value),
        }
    }

    /// Whether an object that nothing is known about could turn out to be an immediate with this representation.
    pub(super) fn could_be(&self, value: V, repr: Repr) -> bool {
        if let Some(&sample) = self.samples.get(&value) {
            return sample == repr && repr != Repr::Object;
        }
        let is_merged_number = self.ir[value].op == Op::Phi
            && self.ir[value].args.iter().any(|&arg| self.class_of(arg).is_some() || self.unboxed(arg) != arg);
        matches!(repr, Repr::Int | Repr::Float)
            && self.class_of(value).is_none()
            && !self.maybe_empty.contains(&value)
            && !is_merged_number
    }

    /// Guards that a value is a float, or an int too if the view has seen one, and gives it as a float.
    pub(super) fn float(&mut self, value: V, view: &View) -> V {
        let number = self.unboxed(value);
        match (self.ir[number].repr, view.numbers()) {
            (Repr::Float, _) => number,
            (Repr::Int | Repr::Bool, _) | (_, Some(Numeric::Int)) => {
                let number = self.int(value);
                self.emit(Op::IntToFloat, Repr::Float, &[number])
            }
            (_, Some(Numeric::Either)) => self.emit_checked(Op::UnboxNumber, Repr::Float, &[value], Reason::Type),
            _ if view.plain.contains(Plain::BOXED_FLOAT) => {
                self.emit_checked(Op::UnboxFloat, Repr::Float, &[value], Reason::Type)
            }
            _ => self.untag(value, Repr::Float, Reason::Type),
        }
    }
}
