//! Attributes and methods. The class is guarded, then the shape, and kinds of object with the same plan share code.

use std::rc::Rc;

use taipan_bytecode::SpecialMethod;
use taipan_core::Function;
use taipan_core::descriptor::Super;
use taipan_core::instance::Location;
use taipan_core::prelude::*;
use taipan_core::types::flags;
use taipan_core::watch::Subject;
use taipan_intrinsics::abi::Intrinsic;
use taipan_ir::{Access, Cond, Field, Regions};
use taipan_layout::attributes::{INLINE, SHAPE, SPILL};
use taipan_regcode::Register;

use super::calls::Arguments;
use super::env::KnownShapes;
use super::inlining::Purpose;
use super::objects::position_of;
use super::plans::{Arm, Discriminant, Plan};
use super::subscripts::Sequence;
use super::values::{CLASS, address_of};
use super::view::{Case, View};
use super::{Builder, V};
use crate::profile::Detail;
use crate::reason::Reason;
use crate::table;

/// An attribute that needs more plans than this is left to the generic operation.
const MOST_ARMS: usize = 6;
/// A place that has seen more classes than this is likely to see yet others, as a walk over a tree's nodes does.
const MOST_CLASSES_TAKEN_FOR_ALL: usize = 4;

fn groups<'a>(
    arms: impl IntoIterator<Item = &'a Arm>,
    belong_together: impl Fn(&Arm, &Arm) -> bool,
) -> Vec<Vec<&'a Arm>> {
    let mut groups: Vec<Vec<&Arm>> = Vec::new();
    for arm in arms {
        match groups.iter_mut().find(|group| belong_together(group[0], arm)) {
            Some(group) => group.push(arm),
            None => groups.push(vec![arm]),
        }
    }
    groups
}

fn attributes_field(class: &Type, field: Field, offset: usize) -> Access {
    Access::new(field, (class.attributes_offset().expect("the class has shapes") + offset) as i32, Regions::SHAPE)
}

fn attribute_at(field: Field, offset: usize) -> Access {
    Access::new(field, offset as i32, Regions::attribute(offset as i32))
}

impl Builder<'_> {
    /// The arms for an object, if each kind that it may be has a plan, and whether it is known to be of those kinds.
    fn plan_all(
        &mut self,
        object: V,
        view: &View,
        mut plan: impl FnMut(&mut Self, &Case) -> Option<Arm>,
    ) -> Option<(Vec<Arm>, bool)> {
        let mut plan_each =
            |this: &mut Self, cases: &[Case]| cases.iter().map(|case| plan(this, case)).collect::<Option<Vec<_>>>();
        if let Some(known) = self.env.shapes.iter().find(|known| known.object == object).cloned()
            && let Some(arms) =
                plan_each(self, &known.cases).filter(|arms| arms.iter().all(|arm| arm.is_like(&arms[0])))
        {
            self.proof = known.proof;
            return Some((arms, true));
        }
        let arms = plan_each(self, view.only_objects()?)?;
        (groups(&arms, Arm::is_like).len() <= MOST_ARMS).then_some((arms, false))
    }

    /// Builds `work` once for each distinct plan, behind the tests that tell them apart. The path goes on if other
    /// classes are to be expected, since each would otherwise cost another compilation.
    fn dispatch(&mut self, object: V, (arms, is_known): (Vec<Arm>, bool), mut work: impl FnMut(&mut Self, &Arm)) {
        if is_known {
            return work(self, &arms[0]);
        }
        let is_closed =
            groups(&arms, |a, b| std::ptr::eq(&*a.case.class, &*b.case.class)).len() <= MOST_CLASSES_TAKEN_FOR_ALL;
        let families = groups(&arms, |a, b| a.discriminant() == b.discriminant());
        for (position, family) in families.iter().enumerate() {
            let classes: Vec<&Type> = family.iter().map(|arm| &*arm.case.class).collect();
            self.classes_case(object, &classes, is_closed && position + 1 == families.len(), |this| {
                let alike = groups(family.iter().copied(), Arm::is_like);
                for (position, arms) in alike.iter().enumerate() {
                    if this.block.is_some() {
                        let matches = this.matches_arms(object, arms, alike.len() == 1);
                        this.case(matches, position + 1 == alike.len(), |this| {
                            this.note_arms(object, arms);
                            if let Some(offset) = arms[0].empty_dict {
                                let dict = this.load(Access::new(Field::I64, offset as i32, Regions::OTHER), &[object]);
                                this.guard_that(Cond::Eq, dict, 0, Reason::Range);
                            }
                            work(this, arms[0]);
                        });
                    }
                }
            });
        }
    }

    /// Whether an object of their family is one that these arms are for.
    fn matches_arms(&mut self, object: V, arms: &[&Arm], is_whole_family: bool) -> V {
        match arms[0].discriminant() {
            Discriminant::Shape(_) if !self.is_fresh(object) => {
                let shape = self.load(attributes_field(&arms[0].case.class, Field::I64, SHAPE), &[object]);
                self.one_of(shape, arms.iter().filter_map(|arm| Some(arm.shape?.addr().get() as i64)))
            }
            Discriminant::Identity => {
                let classes: Vec<_> = arms
                    .iter()
                    .filter_map(|arm| if let Detail::Class(class) = &arm.case.detail { class.get() } else { None })
                    .collect();
                classes.iter().for_each(|class| self.depend_on(Subject::class(class, None)));
                self.one_of(object, classes.iter().map(|class| address_of(&**class)))
            }
            Discriminant::Class if !is_whole_family => {
                self.has_class(object, &arms.iter().map(|arm| &*arm.case.class).collect::<Vec<_>>())
            }
            _ => self.ir.bool(true),
        }
    }

    fn note_arms(&mut self, object: V, arms: &[&Arm]) {
        if arms.iter().all(|arm| std::ptr::eq(&*arm.case.class, &*arms[0].case.class)) {
            self.note_class(object, &arms[0].case.class);
        }
        if arms[0].shape.is_some() && !self.is_fresh(object) {
            self.env.shapes.retain(|known| known.object != object);
            self.env.shapes.push(KnownShapes {
                object,
                cases: arms.iter().map(|arm| arm.case.clone()).collect(),
                proof: self.proof,
            });
        }
    }

    /// Whether a value is this very class.
    pub(super) fn is_class(&mut self, value: V, class: &Type) -> V {
        self.depend_on(Subject::class(class, None));
        let value = self.object(value);
        self.compare_with(Cond::Eq, value, address_of(class))
    }

    /// Builds `arm` for the value's being each of these classes, whose position it is given.
    pub(super) fn identity_cases(&mut self, value: V, classes: &[Ref<Type>], mut arm: impl FnMut(&mut Self, usize)) {
        for (position, class) in classes.iter().enumerate() {
            if self.block.is_some() {
                let matches = self.is_class(value, class);
                self.case(matches, position + 1 == classes.len(), |this| arm(this, position));
            }
        }
    }

    fn slot(&mut self, object: V, class: &Type, location: Location) -> (V, Access) {
        match location {
            Location::Inline(index) => (
                object,
                attribute_at(Field::Object, attributes_field(class, Field::I64, INLINE).offset as usize + 8 * index),
            ),
            Location::Spilled(index) => (
                self.load(attributes_field(class, Field::Address, SPILL), &[object]),
                attribute_at(Field::Object, 8 * index),
            ),
        }
    }

    fn read_field(&mut self, object: V, access: Access) -> V {
        let part = self.is_fresh(object).then(|| self.part(object, position_of(access.offset as usize))).flatten();
        part.unwrap_or_else(|| {
            let loaded = self.load(access, &[object]);
            if access.field == Field::Optional {
                self.guard_that(Cond::Ne, loaded, 0, Reason::Range);
            }
            loaded
        })
    }

    pub(super) fn write_field(&mut self, object: V, access: Access, value: V) {
        self.escaped.insert(value);
        if self.is_fresh(object) {
            self.rewrite(object, &[(access.offset as usize, value)])
        } else {
            self.swap(access, &[object, value])
        }
    }

    /// `receiver` is where a method's receiver goes, if the attribute is about to be called.
    pub(super) fn load_attribute(&mut self, object: V, name: &Str, receiver: Option<Register>) {
        if let Some(value) = self.module_attribute(object, name) {
            return self.finish_method(value, None, receiver);
        }
        let arms = self.plan_all(object, &self.view(0, object), |this, case| {
            this.plan_load(case, name, receiver.is_some()).filter(|arm| !matches!(arm.plan, Plan::Absent))
        });
        let name = self.constant(&name.as_value());
        if let Some(arms) = arms {
            self.dispatch(object, arms, |this, arm| match &arm.plan {
                Plan::Special(method, arguments) => this.inline_getting(method, arguments, [object, name]),
                plan => this.load_by_plan(object, &arm.case.class, plan, receiver),
            });
        }
        match receiver {
            _ if self.block.is_none() => {}
            Some(receiver) => self.load_any_method(&table::GET_METHOD, &[object, name], object, receiver),
            None => self.finish_with(&table::GET_ATTRIBUTE, &[object, name]),
        }
    }

    /// Builds `outcome` with the attribute, or with none, if finding out calls nothing. Otherwise the path goes on.
    pub(super) fn find_attribute(
        &mut self,
        object: V,
        view: &View,
        name: &Str,
        outcome: impl Fn(&mut Self, Option<V>),
    ) {
        let is_plain = |arm: &Arm| !matches!(arm.plan, Plan::Accessor(_) | Plan::Special(..) | Plan::NativeGetter(_));
        if let Some(arms) = self.plan_all(object, view, |this, case| this.plan_load(case, name, false).filter(is_plain))
        {
            self.dispatch(object, arms, |this, arm| {
                let found = (!matches!(arm.plan, Plan::Absent)).then(|| {
                    let (attribute, bound_to) = this.read_by_plan(object, &arm.case.class, &arm.plan);
                    bound_to.map_or(attribute, |object| this.new_method(attribute, object))
                });
                outcome(this, found);
            });
        }
    }

    fn module_attribute(&mut self, object: V, name: &Str) -> Option<V> {
        let module = self.known(object)?;
        let module = module
            .downcast_exact::<Module>()
            .filter(|module| module.class().lookup(name).is_none() && module.dict().has_only_string_keys())?;
        self.depend_on(Subject::class(module.class(), None));
        self.read_namespace(module.dict(), name)
    }

    fn special_arguments(&mut self, arguments: &[Option<Value>], object: V) -> Vec<V> {
        arguments.iter().map(|argument| argument.as_ref().map_or(object, |it| self.constant(it))).collect()
    }

    fn inline_getting(&mut self, method: &Function, arguments: &[Option<Value>], [object, name]: [V; 2]) {
        let arguments = Arguments::positional(&self.special_arguments(arguments, object));
        let target = self.target(method).expect("the plan has found it");
        let parameters = self.bind(&target, &arguments).expect("the plan has counted them");
        self.inline(&target, &parameters, [Some(object), Some(name)], Some(Purpose::Attribute));
    }

    fn load_by_plan(&mut self, object: V, class: &Type, plan: &Plan, receiver: Option<Register>) {
        if let Plan::Accessor(getter) = plan {
            return self.call_known(getter, &[object]);
        }
        let (attribute, bound_to) = self.read_by_plan(object, class, plan);
        self.finish_method(attribute, bound_to, receiver);
    }

    /// Gives the attribute, and what it is to be bound to.
    fn read_by_plan(&mut self, object: V, class: &Type, plan: &Plan) -> (V, Option<V>) {
        match plan {
            &Plan::Slot(location, _) => {
                let (base, access) = self.slot(object, class, location);
                (self.read_field(base, access), None)
            }
            &Plan::Member(offset) => (self.read_field(object, attribute_at(Field::Optional, offset)), None),
            &Plan::Item(index) if let Some(item) = self.own_item(object, index as usize) => (item, None),
            &Plan::Item(index) => {
                let (index, length, storage) = (
                    self.ir.int(index),
                    self.sequence_length(object, Sequence::Tuple),
                    self.storage(object, Sequence::Tuple),
                );
                let is_within = self.compare(Cond::Below, index, length);
                self.guard(is_within, Reason::Range);
                (self.item(Sequence::Tuple, storage, index), None)
            }
            Plan::Constant(value) => (self.constant(value), None),
            Plan::Method(method, bound_to) => {
                (self.constant(method), Some(bound_to.as_ref().map_or(object, |it| self.constant(it))))
            }
            Plan::Class => match self.class_of(object) {
                Some(class) => (self.constant(&class.as_value()), None),
                None => (self.load(Access::new(Field::Object, CLASS.offset, Regions::OTHER), &[object]), None),
            },
            Plan::Accessor(_) | Plan::Special(..) | Plan::Absent => unreachable!("there is nothing to read"),
            Plan::NativeGetter(getter) => {
                let getter = self.constant(getter);
                (self.call(&table::CALL_GETTER, &[getter, object]), None)
            }
        }
    }

    pub(super) fn finish_method(&mut self, attribute: V, bound_to: Option<V>, receiver: Option<Register>) {
        let Some(receiver) = receiver else {
            let result = bound_to.map_or(attribute, |object| self.new_method(attribute, object));
            return self.finish(Some(result));
        };
        self.take_inputs();
        self.set_register(receiver, bound_to);
        self.set_register(self.op().destination().expect("a load has a result"), Some(attribute));
        self.go_on();
    }

    /// Completes the instruction with a lookup that gives either an attribute or an unbound method.
    pub(super) fn load_any_method(&mut self, lookup: &'static Intrinsic, args: &[V], object: V, receiver: Register) {
        let (found, is_unbound) = (self.call(lookup, args), self.second_result());
        self.when(is_unbound, |this| this.finish_method(found, Some(object), Some(receiver)));
        self.finish_method(found, None, Some(receiver));
    }

    pub(super) fn load_special(&mut self, object: V, method: SpecialMethod, receiver: Register) {
        let name = Str::interned(method.text());
        let is_method = |found: &Value| found.class().has_flag(flags::METHOD_DESCRIPTOR);
        if let Some((found, class)) = self
            .view(0, object)
            .only_class()
            .and_then(|class| Some((self.descriptor(&class, &name)?.filter(is_method)?, class)))
        {
            self.guard_class(object, &class);
            return self.load_by_plan(object, &class, &Plan::Method(found, None), Some(receiver));
        }
        let method = self.ir.int(method as i64);
        self.load_any_method(&table::LOAD_SPECIAL, &[object, method], object, receiver);
    }

    pub(super) fn load_super(
        &mut self,
        [global, class, object]: [V; 3],
        name: &Str,
        receiver: Register,
        explicit: bool,
    ) {
        let receiver = Some(receiver).filter(|&receiver| receiver != Register::DISCARD);
        let is_builtin = self.known(global).is_some_and(|global| global.is(&Super::static_type().as_value()));
        let start = match self.view(1, class).only_objects() {
            Some([Case { detail: Detail::Class(start), .. }]) if is_builtin => start.get(),
            _ => None,
        };
        // In `__new__` or a class method, the object is itself the class whose bases are searched.
        let view = self.view(2, object);
        let themselves = view.few_class_objects();
        let for_instance = themselves.is_none();
        if let Some((start, owners)) = start.zip(themselves.or_else(|| view.few_classes()))
            && let Some(plans) = owners
                .iter()
                .map(|owner| self.plan_super([&start, owner], name, for_instance, receiver.is_some()))
                .collect::<Option<Vec<_>>>()
        {
            let is_start = self.is_class(class, &start);
            self.guard(is_start, Reason::Type);
            let load = |this: &mut Self, at: usize| this.load_by_plan(object, &owners[at], &plans[at], receiver);
            if !for_instance {
                return self.identity_cases(object, &owners, load);
            }
            for (position, owner) in owners.iter().enumerate() {
                self.class_case(object, owner, position + 1 == owners.len(), |this| load(this, position));
            }
            return;
        }
        let args = [
            global,
            class,
            object,
            self.constant(&name.as_value()),
            self.ir.bool(explicit),
            self.ir.bool(receiver.is_some()),
        ];
        match receiver {
            Some(receiver) => self.load_any_method(&table::LOAD_SUPER, &args, object, receiver),
            None => self.finish_with(&table::LOAD_SUPER, &args),
        }
    }

    pub(super) fn store_attribute(&mut self, object: V, name: &Str, value: V) {
        let view = self.view(0, object);
        let plan = |this: &mut Self, case: &Case| {
            case.class.has_generic_set_attribute().then(|| this.plan_store(case, name))?
        };
        if let Some(arms) = self.plan_all(object, &view, plan) {
            self.dispatch(object, arms, |this, arm| this.store_by_plan(object, arm, value));
        }
        let operands = [object, self.constant(&name.as_value()), value];
        if self.block.is_some() && !self.call_special(&view, intern!("__setattr__"), &operands) {
            self.finish_with(&table::SET_ATTRIBUTE, &operands);
        }
    }

    /// A call to `object.__setattr__`, as frozen classes make. The path goes on unless there are plans for it.
    pub(super) fn store_plainly(&mut self, [object, name, value]: [V; 3], view: &View) {
        let Some(name) = self.known(name).filter(Value::is_exactly::<Str>).and_then(|name| name.into_ref::<Str>().ok())
        else {
            return;
        };
        // A native base may have rules of its own, and the result of a setter is not the call's.
        let is_plain = |class: &Type| {
            class.info().layout.basic_size == taipan_layout::header::SIZE
                && class.has_flag(flags::HEAP_TYPE)
                && !class.has_flag(flags::FOREIGN)
        };
        let plan = |this: &mut Self, case: &Case| {
            is_plain(&case.class)
                .then(|| this.plan_store(case, &name))?
                .filter(|arm| !matches!(arm.plan, Plan::Accessor(_) | Plan::Special(..)))
        };
        if let Some(arms) = name.is_interned().then(|| self.plan_all(object, view, plan)).flatten() {
            self.dispatch(object, arms, |this, arm| this.store_by_plan(object, arm, value));
        }
    }

    fn store_by_plan(&mut self, object: V, arm: &Arm, value: V) {
        if let Plan::Accessor(setter) = &arm.plan {
            return self.call_known(setter, &[object, value]);
        }
        if let Plan::Special(setter, arguments) = &arm.plan {
            let arguments = [self.special_arguments(arguments, object), vec![value]].concat();
            return self.call_known(setter, &arguments);
        }
        let (class, value) = (&*arm.case.class, self.object(value));
        match arm.plan {
            Plan::Member(offset) => self.write_field(object, attribute_at(Field::Optional, offset), value),
            Plan::Slot(location, None) => {
                let (base, access) = self.slot(object, class, location);
                self.write_field(base, access, value);
            }
            Plan::Slot(location, Some(next)) => {
                let ((base, access), shape) =
                    (self.slot(object, class, location), attributes_field(class, Field::I64, SHAPE));
                let (after, next) = (
                    Case { class: arm.case.class.clone(), detail: Detail::Shape(next) },
                    self.ir.int(next.addr().get() as i64),
                );
                self.escaped.insert(value);
                if self.is_fresh(base) {
                    self.rewrite(object, &[(shape.offset as usize, next), (access.offset as usize, value)]);
                } else {
                    // The slot is new, so no load of it or borrow from it exists.
                    self.store(Access { region: Regions::SHAPE, ..access }, &[base, value]);
                    self.store(shape, &[object, next]);
                    self.env.shapes = vec![KnownShapes { object, cases: Rc::new([after]), proof: self.proof }];
                }
            }
            _ => unreachable!("no store has such a plan"),
        }
        let none = self.none();
        self.finish(Some(none));
    }
}
