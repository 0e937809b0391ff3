//! Cached attributes. `guard` is the version of the object's class, `cache` the state that the plan was made for, and
//! `extra` a `Place`. What the plan found is in whichever constant the instruction has no operand for.

use super::plan::Place;
use crate::cursor::{Cursor, Onward, Step};
use crate::fast::or_step;
use crate::instruction::{Input, Kind};
use std::cell::Cell;
use taipan_core::Function;
use taipan_core::descriptor::{ClassMethod, GetSetDescriptor, Property, StaticMethod, Super};
use taipan_core::frame::Register;
use taipan_core::prelude::*;
use taipan_core::types::flags;
use taipan_layout::attributes::{SHAPE, SPILL};

/// An object that passed the instruction's guards, so that its `Place` applies.
#[derive(Clone, Copy)]
struct Guarded<'f> {
    object: Borrowed<'f>,
    place: Place,
}

impl<'f> Guarded<'f> {
    #[inline(always)]
    fn field<T>(base: u64, offset: usize) -> &'f T {
        // SAFETY: the plan found this field in an object of the same class and shape.
        unsafe { &*((base as usize + offset) as *const T) }
    }

    #[inline(always)]
    fn shape(self) -> &'f Cell<u64> {
        Self::field(self.object.word(), usize::from(self.place.attributes) + SHAPE)
    }

    #[inline(always)]
    fn slot<T>(self, spilled: bool) -> &'f T {
        let spill = || *Self::field::<u64>(self.object.word(), usize::from(self.place.attributes) + SPILL);
        Self::field(if spilled { spill() } else { self.object.word() }, self.place.offset.into())
    }
}

impl<'f> Cursor<'f> {
    #[inline(always)]
    fn guard(self, object: Input, shaped: bool) -> Option<Guarded<'f>> {
        let guarded = Guarded { object: self.borrow(object), place: Place::unpack(self.instruction.extra.get()) };
        let same_class = guarded.object.class().version() == self.instruction.guard.get();
        (same_class && (!shaped || guarded.shape().get() == self.instruction.cache.get())).then_some(guarded)
    }

    /// What the plan found in a class, which holds it while the guarded versions stand.
    #[inline(always)]
    fn found(self) -> Borrowed<'f> {
        // SAFETY: callers have passed the guards.
        unsafe { Borrowed::from_word(self.instruction.constant_b.get()) }
    }

    #[inline(always)]
    fn give_attribute(self, attribute: Value) -> Step<'f> {
        self.release(self.a());
        std::mem::forget(self.register(self.instruction.b).take());
        self.give(attribute)
    }

    #[inline(always)]
    fn give_method(self, method: Value) -> Step<'f> {
        let receiver = self.own(self.a());
        std::mem::forget(self.register(self.instruction.b).replace(Some(receiver)));
        self.give(method)
    }

    #[inline(always)]
    pub fn load_shaped(self, spilled: bool) -> Step<'f> {
        self.give_attribute(or_step!(self.guard(self.a(), true), Miss).slot::<Field>(spilled).get())
    }

    #[inline(always)]
    pub fn load_member(self) -> Step<'f> {
        self.give_attribute(or_step!(or_step!(self.guard(self.a(), false), Miss).slot::<Register>(false).get(), Generic))
    }

    #[inline(always)]
    pub fn load_class_value(self, shaped: bool) -> Step<'f> {
        or_step!(self.guard(self.a(), shaped), Miss);
        let is_plain = self.found().class().slots().descriptor_get.get().is_none();
        if is_plain { self.give_attribute(self.found().to_value()) } else { Step::Generic }
    }

    #[inline(always)]
    pub fn load_method(self, shaped: bool) -> Step<'f> {
        or_step!(self.guard(self.a(), shaped), Miss);
        self.give_method(self.found().to_value())
    }

    #[inline(always)]
    pub fn load_property(self, t: &Thread) -> Step<'f> {
        or_step!(self.guard(self.a(), false), Miss);
        let getter = self.found().downcast_exact::<Property>().and_then(|property| property.getter.get());
        self.call_getter(t, or_step!(getter.filter(|_| self.instruction.a != self.instruction.b), Generic)).into()
    }

    #[inline(never)]
    fn call_getter(self, t: &Thread, getter: Value) -> Onward<'f> {
        self.write(self.instruction.b, None);
        self.call_implicitly(t, getter, [self.a()])
    }

    #[inline(always)]
    pub fn load_getter(self, t: &Thread) -> Step<'f> {
        let object = or_step!(self.guard(self.a(), false), Miss).object;
        let get = or_step!(self.found().downcast_exact::<GetSetDescriptor>(), Generic).get;
        self.give_attribute(or_step!(get(t, &object).ok(), Raise))
    }

    #[inline(always)]
    pub fn load_from_module(self) -> Step<'f> {
        let object = or_step!(self.guard(self.a(), false), Miss).object;
        or_step!(object.downcast_exact::<Module>().filter(|it| u64::from(it.dict().keys_version()) == self.instruction.cache.get()), Miss);
        self.give_attribute(Guarded::field::<Field>(self.instruction.constant_b.get(), 0).get())
    }

    #[inline(always)]
    pub fn load_from_class(self, is_class_method: bool) -> Step<'f> {
        let object = or_step!(self.guard(self.a(), false), Miss).object;
        or_step!(object.downcast::<Type>().filter(|class| u64::from(class.version()) == self.instruction.cache.get()), Miss);
        let found = self.found();
        if is_class_method {
            return self.give_method(or_step!(found.downcast_exact::<ClassMethod>(), Generic).callable.get());
        }
        match found.downcast_exact::<StaticMethod>() {
            Some(method) => self.give_attribute(method.callable.get()),
            None if found.is_exactly::<Function>() || found.class().slots().descriptor_get.get().is_none() => self.give_attribute(found.to_value()),
            None => Step::Generic,
        }
    }

    /// Here `cache` and `extra` are the inputs, so the class that the search starts after is in `constant_a`.
    #[inline(always)]
    pub fn load_super_method(self) -> Step<'f> {
        let &[global, class, object] = self.inputs() else { return Step::Generic };
        let same_classes = self.word(class) == self.instruction.constant_a.get() && self.borrow(object).class().version() == self.instruction.guard.get();
        if !same_classes || !self.borrow(global).is(&Super::static_type().as_value()) {
            return Step::Miss;
        }
        let (method, receiver) = (self.found().to_value(), self.own(object));
        self.release(global);
        self.release(class);
        self.register(self.instruction.b).set(Some(receiver));
        self.give(method)
    }

    #[inline(always)]
    fn store(self, shaped: bool, write: impl FnOnce(Guarded<'f>, Value)) -> Step<'f> {
        let object = Input { constant: 0, ..self.a() };
        write(or_step!(self.guard(object, shaped), Miss), self.own(self.b()));
        self.release(object);
        Step::Next
    }

    #[inline(always)]
    pub fn store_shaped(self) -> Step<'f> {
        self.store(true, |it, value| it.slot::<Field>(it.place.spilled).set(value))
    }

    #[inline(always)]
    pub fn store_new(self) -> Step<'f> {
        self.store(true, |it, value| {
            it.slot::<Cell<u64>>(it.place.spilled).set(value.into_word());
            it.shape().set(self.instruction.constant_a.get());
        })
    }

    #[inline(always)]
    pub fn store_member(self) -> Step<'f> {
        self.store(false, |it, value| it.slot::<Register>(false).set(Some(value)))
    }
}

pub fn specialize_super(at: Cursor, name: &Str) -> Option<()> {
    let [global, class, object] = <[Input; 3]>::try_from(at.inputs()).ok()?.map(|input| at.borrow(input));
    let wants_method = at.instruction.b != taipan_regcode::Register::DISCARD.0;
    let is_instance = |class: &&Type| object.downcast::<Type>().is_none() && object.class().is_subtype(class);
    let start = class.downcast::<Type>().filter(is_instance).filter(|_| wants_method && global.is(&Super::static_type().as_value()))?;
    let version = Some(object.class().ensure_version()).filter(|&version| version != 0)?;
    let method = Super::find(start, object.class(), name).filter(|it| it.class().has_flag(flags::METHOD_DESCRIPTOR))?;
    at.instruction.kind.set(Kind::LoadSuperMethod);
    at.instruction.guard.set(version);
    at.instruction.constant_a.set(class.word());
    at.instruction.constant_b.set(method.word());
    Some(())
}
