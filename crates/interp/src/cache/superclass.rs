//! Cached `super().name`. The instruction keeps its name in `constant_a`, and finds the address of the attribute among the
//! shared plans, with the class that the search starts after for the state.

use super::attribute::field;
use super::plan::{Access, Form, Plan, address};
use super::table::Key;
use crate::cursor::{Cursor, Onward, Step};
use crate::fast::or_step;
use crate::kind::Kind;
use taipan_core::descriptor::{ClassMethod, Super};
use taipan_core::prelude::*;
use taipan_core::types::flags;
use taipan_regcode::Register;

/// The class whose MRO is searched, as far as that can be told without running Python.
#[inline(always)]
fn owner<'a>(start: &Value, object: &'a Value) -> &'a Type {
    object
        .downcast::<Type>()
        .filter(|class| start.downcast().is_some_and(|start| class.is_subtype(start)))
        .unwrap_or(object.class())
}

#[inline(always)]
fn key<'a>(name: &'a Str, start: &Value, owner: &Type) -> Key<'a> {
    Key { name, access: Access::Super as u32, class_version: owner.version(), state: start.word() }
}

impl<'f> Cursor<'f> {
    /// The class and the object, if the name `super` has its usual meaning.
    #[inline(always)]
    fn super_operands(self) -> Option<(Borrowed<'f>, Borrowed<'f>)> {
        let &[global, start, object] = self.inputs() else { return None };
        self.borrow(global).is(&Super::static_type().as_value()).then(|| (self.borrow(start), self.borrow(object)))
    }

    #[inline(always)]
    pub fn load_super(self, t: &Thread) -> Step<'f> {
        let (start, object) = or_step!(self.super_operands(), Generic);
        let owner = owner(&start, &object);
        let plan = or_step!(key(field(self.instruction.constant_a.get(), 0), &start, owner).recall(), Miss);
        self.give_inherited(t, field::<Field>(plan.found, 0).get(), owner).into()
    }

    #[inline(never)]
    fn give_inherited(self, t: &Thread, found: Value, owner: &Type) -> Onward<'f> {
        let (object, wants_method) = (self.borrow(self.inputs()[2]), self.instruction.b != Register::DISCARD.0);
        let instance = Some(&*object).filter(|object| !object.is(&owner.as_value()));
        let (attribute, receiver) = match found.class().slots().descriptor_get.get() {
            None => (found, None),
            Some(_) if wants_method && instance.is_some() && found.class().has_flag(flags::METHOD_DESCRIPTOR) => {
                (found, instance.cloned())
            }
            Some(_) if wants_method && let Some(method) = found.downcast_exact::<ClassMethod>() => {
                (method.callable.get(), Some(owner.into()))
            }
            Some(get) => (get(t, &found, instance, Some(&owner.to_value())).ok()?, None),
        };
        self.inputs().iter().for_each(|&input| self.release(input));
        if wants_method {
            self.write(self.instruction.b, receiver);
        }
        Some(self.deliver(attribute))
    }
}

pub fn specialize(at: Cursor, name: &Str) -> Option<()> {
    let (start, object) = at.super_operands().filter(|(_, object)| !object.is_none() && !name.equals("__class__"))?;
    let owner = Some(owner(&start, &object)).filter(|owner| owner.ensure_version() != 0)?;
    let place = Super::locate(start.downcast()?, owner, name)?;
    key(name, &start, owner).remember(Plan::shared(Form::FromClass, address(place)));
    at.form().set(Kind::LoadSuper);
    at.instruction.constant_a.set(name.as_value().word());
    Some(())
}
