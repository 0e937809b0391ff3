//! Carries out the plans for attributes.
//!
//! In an instruction with a plan of its own, `guard` is the version of the object's class, `cache` the object's state and
//! `extra` the `Place`. What the plan found is in whichever constant the instruction has no operand for.

use super::plan::{Access, Form, Place};
use super::table::{self, Key};
use crate::cursor::{Cursor, Onward, Step};
use crate::fast::or_step;
use crate::instruction::Input;
use std::cell::Cell;
use taipan_core::descriptor::{self, ClassMethod, Property, StaticMethod};
use taipan_core::frame::Register;
use taipan_core::instance;
use taipan_core::native::GetterFn;
use taipan_core::ops::Method;
use taipan_core::prelude::*;
use taipan_core::types::flags;
use taipan_layout::attributes::{SHAPE, SPILL};

/// What an instruction must check, besides the version of the object's class, before it follows its own plan.
#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Irrelevant,
    Shape,
    ClassVersion,
    ModuleKeys,
}

#[inline(always)]
pub(super) fn field<'f, T>(base: u64, offset: usize) -> &'f T {
    // SAFETY: the plan found this field, and the guards say that the plan still holds.
    unsafe { &*((base as usize + offset) as *const T) }
}

/// An object, and a plan that is known to hold for it.
#[derive(Clone, Copy)]
struct Planned<'f> {
    object: Borrowed<'f>,
    place: Place,
    found: u64,
    /// What the instruction had in `cache`, which for a shared one is its name.
    cached: u64,
}

impl<'f> Planned<'f> {
    #[inline(always)]
    fn shape(self) -> &'f Cell<u64> {
        field(self.object.word(), self.place.attributes() + SHAPE)
    }

    #[inline(always)]
    fn slot<T>(self, spilled: bool) -> &'f T {
        let spill = || *field::<u64>(self.object.word(), self.place.attributes() + SPILL) - 1;
        field(if spilled { spill() } else { self.object.word() }, self.place.offset())
    }

    #[inline(always)]
    fn guess_in_dict(self, name: &Str) -> Option<Value> {
        // SAFETY: the borrow ends before anything runs.
        let dict = unsafe { field::<Field<Option<Ref<Dict>>>>(self.object.word(), self.place.attributes()).peek() };
        dict.as_ref()?.value_if_at(self.place.offset(), &name.as_value())
    }

    /// For the forms that store in a known place.
    #[inline(always)]
    fn store(self, form: Form, value: Value) {
        match form {
            Form::StoreShaped => self.slot::<Field>(self.place.is_spilled()).set(value),
            Form::StoreMember => self.slot::<Register>(false).set(Some(value)),
            _ => {
                self.slot::<Cell<u64>>(self.place.is_spilled()).set(value.into_word());
                self.shape().set(self.found);
            }
        }
    }

    /// What the plan found in a class, which holds it while the guarded versions stand.
    #[inline(always)]
    fn found(self) -> Borrowed<'f> {
        // SAFETY: see above.
        unsafe { Borrowed::from_word(self.found) }
    }

    #[inline(always)]
    fn name(self) -> &'f Str {
        field(self.cached, 0)
    }

    #[inline(always)]
    fn found_as<T>(self) -> &'f T {
        field(self.found, 0)
    }
}

impl<'f> Cursor<'f> {
    /// Follows the instruction's own plan, which is of this form.
    #[inline(always)]
    pub fn follow_own(self, t: &Thread, form: Form, state: State) -> Step<'f> {
        let (instruction, stores) = (self.instruction, form.stores());
        let found = if stores { &instruction.constant_a } else { &instruction.constant_b }.get();
        let (place, cached) = (Place(instruction.extra.get()), instruction.cache.get());
        let planned = Planned { object: self.borrow(self.target_of(stores)), place, found, cached };
        if planned.object.class().version() != instruction.guard.get() {
            return Step::Miss;
        }
        let is_in_state = match state {
            State::Irrelevant => true,
            State::Shape => planned.shape().get() == cached,
            State::ClassVersion => u64::from(field::<Type>(planned.object.word(), 0).version()) == cached,
            State::ModuleKeys => u64::from(field::<Module>(planned.object.word(), 0).dict().keys_version()) == cached,
        };
        if is_in_state { self.follow(t, form, planned) } else { Step::Miss }
    }

    /// Follows whichever shared plan suits the object.
    #[inline(always)]
    pub fn follow_shared(self, t: &Thread) -> Step<'f> {
        let (instruction, object) = (self.instruction, self.borrow(self.object()));
        let key = Key::of(&object, field(instruction.cache.get(), 0), instruction.extra.get());
        let plan = or_step!(key.recall(), Miss);
        if instruction.guard.replace(instruction.guard.get().wrapping_sub(1)) == 0 {
            table::settle(self, key.class_version, key.state, plan);
            return Step::Continue(self);
        }
        let planned = Planned { object, place: plan.place, found: plan.found, cached: instruction.cache.get() };
        match plan.form {
            Form::Inline => self.follow(t, Form::Inline, planned),
            Form::Method => self.follow(t, Form::Method, planned),
            Form::StoreShaped => self.follow(t, Form::StoreShaped, planned),
            Form::StoreNew => self.follow(t, Form::StoreNew, planned),
            form => self.follow_rare(t, form, plan.place, plan.found).into(),
        }
    }

    #[inline(always)]
    fn target_of(self, stores: bool) -> Input {
        if stores { Input { constant: 0, ..self.a() } } else { self.a() }
    }

    #[inline(never)]
    fn follow_rare(self, t: &Thread, form: Form, place: Place, found: u64) -> Onward<'f> {
        // Python code that runs meanwhile may rewrite the instruction.
        let (planned, access) = (
            Planned { object: self.borrow(self.object()), place, found, cached: self.instruction.cache.get() },
            self.instruction.extra.get(),
        );
        match self.follow(t, form, planned) {
            Step::Next => Some(self.next()),
            Step::Continue(elsewhere) => Some(elsewhere),
            Step::Raise => None,
            _ => self.follow_nothing(t, planned.name(), access),
        }
    }

    /// The generic operation, for a shared instruction.
    #[inline(never)]
    fn follow_nothing(self, t: &Thread, name: &Str, access: u32) -> Onward<'f> {
        let object = self.borrow(self.object());
        match access {
            access if access == Access::Store as u32 => {
                ops::set_attribute(t, &object, name, &self.borrow(self.b())).ok()?;
                self.release(self.b());
                self.release(self.object());
            }
            access if access == Access::Method as u32 => match ops::get_method(t, &object, name).ok()? {
                Method::Unbound(method) => _ = self.give_method(method, self.own(self.a())),
                Method::Bound(attribute) => _ = self.give_attribute(attribute),
            },
            _ => _ = self.give_attribute(ops::get_attribute(t, &object, name).ok()?),
        }
        Some(self.next())
    }

    #[inline(always)]
    fn follow(self, t: &Thread, form: Form, it: Planned<'f>) -> Step<'f> {
        let attribute = match form {
            Form::Generic => return Step::Generic,
            Form::Inline | Form::Spilled => it.slot::<Field>(form == Form::Spilled).get(),
            Form::Member => or_step!(it.slot::<Register>(false).get(), Generic),
            Form::InDict if let Some(attribute) = it.guess_in_dict(it.name()) => attribute,
            Form::Own | Form::InDict => {
                or_step!(or_step!(instance::find(t, &it.object, it.name()).ok(), Raise), Generic)
            }
            Form::OwnOrMethod => {
                match (it.found().to_value(), or_step!(instance::find(t, &it.object, it.name()).ok(), Raise)) {
                    (_, Some(own)) => own,
                    (method, None) => return self.give_method(method, self.own(self.a())),
                }
            }
            Form::ClassValue if it.found_as::<Value>().class().slots().descriptor_get.get().is_some() => {
                return Step::Generic;
            }
            Form::ClassValue | Form::FromModule => it.found_as::<Field>().get(),
            Form::Method => return self.give_method(it.found().to_value(), self.own(self.a())),
            Form::ClassMethod => {
                return self.give_method(it.found_as::<ClassMethod>().callable.get(), self.own(self.a()));
            }
            Form::MethodOfClass => {
                let (method, class) = (it.found_as::<ClassMethod>().callable.get(), it.object.class().to_value());
                self.release(self.a());
                return self.give_method(method, class);
            }
            Form::Property => {
                return self.call_getter(t, or_step!(it.found_as::<Property>().getter.get(), Generic)).into();
            }
            Form::Getter => {
                // SAFETY: that is what a plan of this form found.
                let get = unsafe { std::mem::transmute::<usize, GetterFn>(it.found as usize) };
                or_step!(get(t, &it.object).ok(), Raise)
            }
            Form::Descriptor if !is_still_descriptor(it.found_as()) => return Step::Generic,
            Form::Descriptor => or_step!(descriptor::bind(t, it.found_as::<Field>().get(), &it.object).ok(), Raise),
            Form::FromClass => or_step!(unbound(t, it.found_as::<Field>().get(), &it.object).ok(), Raise),
            Form::StoreShaped
            | Form::StoreNew
            | Form::StoreMember
            | Form::StoreOwn
            | Form::StoreProperty
            | Form::StoreByMethod => {
                return self.store(t, form, it);
            }
        };
        self.give_attribute(attribute)
    }

    #[inline(always)]
    fn store(self, t: &Thread, form: Form, it: Planned<'f>) -> Step<'f> {
        let object = self.target_of(true);
        match form {
            Form::StoreShaped | Form::StoreMember | Form::StoreNew => it.store(form, self.own(self.b())),
            Form::StoreProperty => {
                let setter = or_step!(it.found_as::<Property>().setter.get(), Generic);
                return self.call_implicitly(t, setter, [object, self.b()]).into();
            }
            Form::StoreByMethod => {
                let name = Input { constant: it.cached, register: self.frame.register_count as u16 - 1, taken: false };
                return self.call_implicitly(t, it.found().to_value(), [object, name, self.b()]).into();
            }
            _ => instance::store(&it.object, it.name(), self.own(self.b())),
        }
        self.release(object);
        Step::Next
    }

    #[inline(always)]
    fn give_attribute(self, attribute: Value) -> Step<'f> {
        self.release(self.a());
        std::mem::forget(self.register(self.instruction.b).take());
        self.give(attribute)
    }

    #[inline(always)]
    fn give_method(self, method: Value, receiver: Value) -> Step<'f> {
        std::mem::forget(self.register(self.instruction.b).replace(Some(receiver)));
        self.give(method)
    }

    #[inline(never)]
    fn call_getter(self, t: &Thread, getter: Value) -> Onward<'f> {
        // An object in the receiver's own register leaves it when the call takes it.
        if self.instruction.a != self.instruction.b {
            self.write(self.instruction.b, None);
        }
        self.call_implicitly(t, getter, [self.a()])
    }
}

impl<'f> Planned<'f> {
    #[inline(always)]
    fn shared(object: &'f Value, name: &Str, access: Access) -> (Form, Self) {
        let plan = table::shared_plan(object, name, access);
        (plan.form, Self { object: object.borrowed(), place: plan.place, found: plan.found, cached: 0 })
    }
}

/// For compiled code: an attribute that the shared plans reach with no call. `None` leaves it to the generic operation.
#[inline(always)]
pub fn peek_attribute(object: &Value, name: &Str, as_method: bool) -> Option<Method> {
    let (form, it) = Planned::shared(object, name, if as_method { Access::Method } else { Access::Attribute });
    Some(Method::Bound(match form {
        Form::Method => return Some(Method::Unbound(it.found().to_value())),
        Form::Inline | Form::Spilled => it.slot::<Field>(form == Form::Spilled).get(),
        Form::Member => it.slot::<Register>(false).get()?,
        Form::InDict => it.guess_in_dict(name)?,
        Form::ClassValue | Form::FromClass if it.found_as::<Value>().class().slots().descriptor_get.get().is_some() => {
            return None;
        }
        Form::ClassValue | Form::FromClass | Form::FromModule => it.found_as::<Field>().get(),
        _ => return None,
    }))
}

/// As `peek_attribute`, for a store.
#[inline(always)]
pub fn poke_attribute(object: &Value, name: &Str, value: &Value) -> Option<()> {
    let (form, it) = Planned::shared(object, name, Access::Store);
    matches!(form, Form::StoreShaped | Form::StoreMember | Form::StoreNew).then(|| it.store(form, value.clone()))
}

/// A descriptor's own class can change without the owner's version doing so, and what is then mere data can be replaced.
#[inline(always)]
fn is_still_descriptor(found: &Value) -> bool {
    descriptor::overrides_instance(found)
        || !found.class().is_heap() && found.class().slots().descriptor_get.get().is_some()
}

/// What an attribute gives when it is read from a class that has it.
#[inline(always)]
fn unbound(t: &Thread, attribute: Value, class: &Value) -> PyResult {
    match attribute.class().slots().descriptor_get.get() {
        Some(_) if let Some(method) = attribute.downcast_exact::<StaticMethod>() => Ok(method.callable.get()),
        Some(get) if !attribute.class().has_flag(flags::METHOD_DESCRIPTOR) => get(t, &attribute, None, Some(class)),
        _ => Ok(attribute),
    }
}
