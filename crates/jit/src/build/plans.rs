//! Works out how an attribute is reached for one kind of object. What classes hold is constant, under watchpoints.

use std::ptr::NonNull;

use taipan_core::descriptor::{
    self, BuiltinFunction, ClassMethod, ClassMethodDescriptor, GetSetDescriptor, MemberDescriptor, Property,
    StaticMethod, Super,
};
use taipan_core::instance::{Location, Shape};
use taipan_core::prelude::*;
use taipan_core::types::{AttributeAccess, flags};
use taipan_core::watch::Subject;
use taipan_core::{BaseObject, Function};
use taipan_mod_collections::TupleGetter;

use super::Builder;
use super::comparisons::inherits;
use super::view::Case;
use crate::profile::Detail;
use crate::reason::Reason;

/// How to reach an attribute of one kind of object.
pub enum Plan {
    /// In the object, or in its spill. A store that adds the attribute also gives the next shape.
    Slot(Location, Option<NonNull<Shape>>),
    /// A member of `__slots__`, at this offset.
    Member(usize),
    Constant(Value),
    /// To be bound to the object, or to this.
    Method(Value, Option<Value>),
    /// A property's getter or setter.
    Accessor(Ref<Function>),
    /// A special method that is a Python function, with these arguments. `None` stands for the object.
    Special(Ref<Function>, Vec<Option<Value>>),
    NativeGetter(Value),
    /// A field of a named tuple.
    Item(i64),
    /// `__class__`.
    Class,
    /// Reading it would raise `AttributeError`, and call nothing.
    Absent,
}

impl Plan {
    /// Whether the attribute, unless it is called at once, is a kind of method that compiled code does not make.
    fn needs_native_binding(&self) -> bool {
        matches!(self, Self::Method(method, _) if !method.is_exactly::<Function>())
    }
}

pub struct Arm {
    pub case: Case,
    /// The shape that the plan relies on.
    pub shape: Option<NonNull<Shape>>,
    /// Where a native object keeps a `__dict__`, which the plan relies on its not having.
    pub empty_dict: Option<usize>,
    pub plan: Plan,
}

/// What tells objects apart, once they are known to be of certain classes.
#[derive(PartialEq)]
pub enum Discriminant {
    /// The shape, in the attributes at this offset.
    Shape(Option<usize>),
    /// Each is a class, with attributes of its own.
    Identity,
    Class,
}

impl Arm {
    pub fn discriminant(&self) -> Discriminant {
        match (self.shape, &self.case.detail) {
            (Some(_), _) => Discriminant::Shape(self.case.class.attributes_offset()),
            (None, Detail::Class(_)) => Discriminant::Identity,
            (None, _) => Discriminant::Class,
        }
    }

    /// Whether the same code serves both.
    pub fn is_like(&self, other: &Self) -> bool {
        let word = |value: &Option<Value>| value.as_ref().map(Value::word);
        (self.discriminant(), self.empty_dict) == (other.discriminant(), other.empty_dict)
            && match (&self.plan, &other.plan) {
                (Plan::Slot(a, next), Plan::Slot(b, other_next)) => (a, next) == (b, other_next),
                (Plan::Member(a), Plan::Member(b)) => a == b,
                (Plan::Class, Plan::Class) | (Plan::Absent, Plan::Absent) => true,
                (Plan::Item(a), Plan::Item(b)) => a == b,
                (Plan::Constant(a), Plan::Constant(b)) | (Plan::NativeGetter(a), Plan::NativeGetter(b)) => a.is(b),
                (Plan::Method(a, bound), Plan::Method(b, other_bound)) => a.is(b) && word(bound) == word(other_bound),
                (Plan::Accessor(a), Plan::Accessor(b)) => a.as_ptr() == b.as_ptr(),
                (Plan::Special(a, arguments), Plan::Special(b, others)) => {
                    a.as_ptr() == b.as_ptr() && arguments.iter().map(word).eq(others.iter().map(word))
                }
                _ => false,
            }
    }
}

/// `Some(None)` for objects with no attributes of their own, and `None` if no shape describes theirs.
fn shape_of(case: &Case) -> Option<Option<&Shape>> {
    match case.detail {
        // SAFETY: a shape lives as long as its class, which the case holds.
        Detail::Shape(shape) => Some(Some(unsafe { shape.as_ref() }))
            .filter(|it| case.class.attributes_offset().is_some() && it.is_some_and(|it| !it.is_dictionary())),
        _ => (case.class.dict_offset().is_none()
            && case.class.root_shape().is_none()
            && case.class.lookup(intern!("__dict__")).is_none())
        .then_some(None),
    }
}

impl Builder<'_> {
    /// What a class has under a name, given that whether that is a descriptor cannot change unnoticed.
    pub(super) fn descriptor(&mut self, class: &Type, name: &Str) -> Option<Option<Value>> {
        let found = self.class_attribute(class, name)?;
        if let Some(found) = found.as_ref().filter(|found| !found.class().has_flag(flags::IMMUTABLE)) {
            self.depend_on(Subject::class(found.class(), None));
        }
        Some(found)
    }

    /// The function inside a property, class method or static method.
    fn wrapped(&mut self, descriptor: &Value, function: Option<Value>) -> Option<Value> {
        self.depend_on(Subject::descriptor(descriptor.header()?));
        function.filter(Value::is_exactly::<Function>)
    }

    /// A method that gets an attribute is always inlined, so that an exit can tell an `AttributeError` what was sought.
    fn plan_getting(&mut self, class: &Type, method: &Str, arguments: Vec<Option<Value>>) -> Option<Plan> {
        let function = self.python_method(class, method)?;
        let target = self.target(&function)?;
        let fits = target.tier.code().arg_count as usize == arguments.len() && target.tier.code().kwonly_arg_count == 0;
        (fits && self.should_inline(&target, &[])).then_some(Plan::Special(function, arguments))
    }

    /// `instance` is `None` where that is the object itself.
    fn plan_descriptor_get(&mut self, found: &Value, instance: Option<Value>, owner: &Type) -> Option<Plan> {
        // An `AttributeError` may have to fall back on `__getattr__`.
        let reader = if instance.is_some() { owner.class() } else { owner };
        matches!(reader.attribute_access(), AttributeAccess::Generic | AttributeAccess::Class).then_some(())?;
        self.plan_getting(
            found.class(),
            intern!("__get__"),
            vec![Some(found.clone()), instance, Some(owner.to_value())],
        )
    }

    fn plan_data_descriptor(&mut self, class: &Type, found: &Value, is_store: bool) -> Option<Plan> {
        if let Some(member) = found.downcast_exact::<MemberDescriptor>() {
            return if is_store { member.offset_for_storing() } else { member.offset() }
                .filter(|_| class.is_subtype(member.owner()) && self.may_guess(Reason::Range))
                .map(Plan::Member);
        }
        if let Some(field) = found.downcast_exact::<TupleGetter>() {
            let is_readable = !is_store && class.is_subtype(Tuple::static_type()) && self.may_guess(Reason::Range);
            return is_readable.then_some(Plan::Item(field.index as i64));
        }
        // A getter that raises `AttributeError` may have to fall back on `__getattr__`.
        if !is_store && !matches!(class.attribute_access(), AttributeAccess::Generic | AttributeAccess::Class) {
            return None;
        }
        if let Some(property) = found.downcast_exact::<Property>() {
            let accessor = if is_store { &property.setter } else { &property.getter };
            return self.wrapped(found, accessor.get())?.into_ref().ok().map(Plan::Accessor);
        }
        let Some(getter) = found.downcast_exact::<GetSetDescriptor>() else {
            return match is_store {
                true => Some(Plan::Special(
                    self.python_method(found.class(), intern!("__set__"))?,
                    vec![Some(found.clone()), None],
                )),
                false => self.plan_descriptor_get(found, None, class),
            };
        };
        (!is_store && class.is_subtype(getter.owner())).then(|| Plan::NativeGetter(found.clone()))
    }

    /// For something that is no data descriptor, found on `class` for an instance or for the class itself.
    fn plan_class_value(&mut self, class: &Type, found: Value, for_instance: bool) -> Option<Plan> {
        if let Some(method) = found.downcast_exact::<ClassMethod>() {
            return Some(Plan::Method(self.wrapped(&found, method.callable.get().into())?, Some(class.to_value())));
        }
        if let Some(method) = found.downcast_exact::<StaticMethod>() {
            return self.wrapped(&found, method.callable.get().into()).map(Plan::Constant);
        }
        if found.is_exactly::<ClassMethodDescriptor>() {
            return Some(Plan::Method(found, Some(class.to_value())));
        }
        match found.class().slots().descriptor_get.get() {
            Some(_) if !found.class().has_flag(flags::METHOD_DESCRIPTOR) => {
                self.plan_descriptor_get(&found, (!for_instance).then(Value::none), class)
            }
            Some(_) if for_instance => Some(Plan::Method(found, None)),
            _ => Some(Plan::Constant(found)),
        }
    }

    pub(super) fn plan_load(&mut self, case: &Case, name: &Str, as_method: bool) -> Option<Arm> {
        let (class, mut shape, mut empty_dict) = (&*case.class, None, None);
        let found = self.descriptor(class, name)?;
        let plan = match (class.attribute_access(), &case.detail) {
            (AttributeAccess::Custom, _) => return None,
            _ if name.equals("__class__") && inherits::<BaseObject>(class, name) => Plan::Class,
            (AttributeAccess::Class, _) if let Some(found) = found.as_ref().filter(|it| descriptor::is_data(it)) => {
                self.plan_data_descriptor(class, found, false)?
            }
            (AttributeAccess::Class, Detail::Class(object)) => {
                let object = object.get()?;
                match (self.descriptor(&object, name)?, found) {
                    (Some(own), _) => self.plan_class_value(&object, own, false)?,
                    (None, Some(inherited)) => self.plan_class_value(class, inherited, true)?,
                    (None, None) => Plan::Absent,
                }
            }
            (AttributeAccess::Generic | AttributeAccess::GenericThenGetattr, _) => match found {
                Some(found) if descriptor::is_data(&found) => self.plan_data_descriptor(class, &found, false)?,
                Some(found) if class.dict_offset().is_some() && self.may_guess(Reason::Range) => {
                    empty_dict = class.dict_offset();
                    self.plan_class_value(class, found, true)?
                }
                _ => {
                    let own = shape_of(case)?;
                    shape = own.map(NonNull::from);
                    match own.and_then(|own| own.find(name)) {
                        Some(location) => Plan::Slot(location, None),
                        None if found.is_none() && matches!(class.attribute_access(), AttributeAccess::Generic) => {
                            Plan::Absent
                        }
                        None => match found {
                            Some(found) => self.plan_class_value(class, found, true)?,
                            None => {
                                self.plan_getting(class, intern!("__getattr__"), vec![None, Some(name.to_value())])?
                            }
                        },
                    }
                }
            },
            _ => return None,
        };
        (as_method || !plan.needs_native_binding()).then(|| Arm { case: case.clone(), shape, empty_dict, plan })
    }

    /// As `object.__setattr__` would do it.
    pub(super) fn plan_store(&mut self, case: &Case, name: &Str) -> Option<Arm> {
        let class = &*case.class;
        if let Some(found) = self.descriptor(class, name)?.filter(descriptor::is_data) {
            return Some(Arm {
                case: case.clone(),
                shape: None,
                empty_dict: None,
                plan: self.plan_data_descriptor(class, &found, true)?,
            });
        }
        let shape = shape_of(case)??;
        let plan = match shape.find(name) {
            Some(location) => Plan::Slot(location, None),
            None => shape
                .with(name)
                .filter(|next| !next.grows_spill)
                .map(|next| Plan::Slot(next.location, Some(next.shape.into())))?,
        };
        Some(Arm { case: case.clone(), shape: Some(shape.into()), empty_dict: None, plan })
    }

    /// For what follows `start` among the bases of `owner`.
    pub(super) fn plan_super(
        &mut self,
        [start, owner]: [&Type; 2],
        name: &Str,
        for_instance: bool,
        as_method: bool,
    ) -> Option<Plan> {
        self.class_attribute(owner, name)
            .filter(|_| owner.is_subtype(start) && !owner.is_subtype(Type::static_type()))?;
        let is_plain = |found: &Value| {
            found.class().has_flag(flags::METHOD_DESCRIPTOR)
                || found.is_exactly::<ClassMethod>()
                || found.is_exactly::<StaticMethod>()
                || found.is_exactly::<BuiltinFunction>()
        };
        let plan = self.plan_class_value(owner, Super::find(start, owner, name).filter(is_plain)?, for_instance)?;
        (as_method || !plan.needs_native_binding()).then_some(plan)
    }
}
