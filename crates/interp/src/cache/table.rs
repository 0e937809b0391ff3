//! The plans that all instructions share.
//!
//! An instruction that meets objects of several kinds, or whose plan is rare, becomes `Shared`: it keeps its name in
//! `cache` and its `Access` in `extra`, and finds a plan here on each run. `guard` counts down to when it next tries to
//! carry a plan of its own.

use super::plan::{Access, Plan};
use crate::cursor::Cursor;
use crate::instruction::STORES;
use crate::kind::Kind;
use std::cell::Cell;
use taipan_core::prelude::*;
use taipan_core::types::flags;
use taipan_core::{GlobalTable, instance};
use taipan_layout::header;

const ENTRIES: usize = 4096;
/// Long enough that a wrong guess costs little for each run.
const RUNS_BEFORE_SETTLING: u32 = 400;

/// All that a plan depends on.
#[derive(Clone, Copy)]
pub struct Key<'a> {
    pub name: &'a Str,
    pub access: u32,
    pub class_version: u32,
    pub state: u64,
}

struct Entry {
    /// Keeps the name's address from being used again.
    name: Field<Option<Ref<Str>>>,
    access_and_version: Cell<u64>,
    state: Cell<u64>,
    plan: Cell<Plan>,
}

static PLANS: GlobalTable<Entry, ENTRIES> = GlobalTable::new(|| Entry {
    name: Field::empty(),
    access_and_version: Cell::new(0),
    state: Cell::new(0),
    plan: Cell::new(Plan::EMPTY),
});

impl<'a> Key<'a> {
    #[inline(always)]
    pub fn of(object: &Value, name: &'a Str, access: u32) -> Self {
        Self { name, access, class_version: object.class().version(), state: state_of(object) }
    }

    #[inline(always)]
    fn access_and_version(self) -> u64 {
        u64::from(self.access) << 32 | u64::from(self.class_version)
    }

    #[inline(always)]
    fn entry(self) -> &'static Entry {
        let mixed = (self.name.as_value().word() << 16 ^ self.state).wrapping_add(self.access_and_version());
        &PLANS[(mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - ENTRIES.ilog2())) as usize]
    }

    #[inline(always)]
    pub fn recall(self) -> Option<Plan> {
        let entry = self.entry();
        // SAFETY: the borrow ends at once.
        let has_name = unsafe { entry.name.peek() }.as_deref().is_some_and(|name| std::ptr::eq(name, self.name));
        (has_name && entry.access_and_version.get() == self.access_and_version() && entry.state.get() == self.state)
            .then(|| entry.plan.get())
    }

    /// The versions in the key must not be zero.
    pub fn remember(self, plan: Plan) {
        let entry = self.entry();
        entry.access_and_version.set(self.access_and_version());
        entry.state.set(self.state);
        entry.plan.set(plan);
        entry.name.set(Some(self.name.to_ref()));
    }
}

#[inline(always)]
fn state_of(object: &Value) -> u64 {
    let class = object.class();
    if class.has_flag(flags::INLINE_VALUES) {
        // SAFETY: the flag says that the attributes, which start with the shape, follow the header.
        unsafe { *((object.word() as usize + header::SIZE) as *const u64) }
    } else if class.has_flag(flags::MANAGED_DICT) {
        instance::attributes(object).map_or(0, |attributes| std::ptr::from_ref(attributes.shape()) as u64)
    } else if let Some(class) = object.downcast::<Type>() {
        class.version().into()
    } else if let Some(module) = object.downcast_exact::<Module>() {
        module.dict().keys_version().into()
    } else {
        instance::native_dict(object).is_some_and(Field::is_set).into()
    }
}

/// Assigns the versions that a key is made of, and says whether there are any to be had.
fn ensure_versions(object: &Value) -> bool {
    object.class().ensure_version() != 0
        && object.downcast::<Type>().is_none_or(|class| class.ensure_version() != 0)
        && object.downcast_exact::<Module>().is_none_or(|module| module.dict().ensure_keys_version() != 0)
}

/// The shared plan for an object, which is made if need be.
#[inline(always)]
pub fn shared_plan(object: &Value, name: &Str, access: Access) -> Plan {
    #[cold]
    fn make(object: &Value, name: &Str, access: Access) -> Plan {
        if !ensure_versions(object) {
            return Plan::GENERIC;
        }
        let plan = Plan::make(object, name, access);
        Key::of(object, name, access as u32).remember(plan);
        plan
    }
    Key::of(object, name, access as u32).recall().unwrap_or_else(|| make(object, name, access))
}

/// Gives the instruction a plan for its present object: its own if this is its first run, and else a shared one.
pub fn install(at: Cursor, name: &Str, access: Access) -> Option<()> {
    let (object, instruction) = (at.borrow(at.object()), at.instruction);
    ensure_versions(&object).then_some(())?;
    let key = Key::of(&object, name, access as u32);
    if at.form().get() == Kind::Adaptive {
        let plan = Plan::make(&object, name, access);
        if plan.kind != Kind::Shared {
            settle(at, key.class_version, key.state, plan);
            return Some(());
        }
    }
    shared_plan(&object, name, access);
    if at.form().replace(Kind::Shared) != Kind::Shared {
        instruction.guard.set(RUNS_BEFORE_SETTLING);
        instruction.cache.set(name.as_value().word());
        instruction.extra.set(access as u32);
    }
    Some(())
}

/// Makes the plan the instruction's own, if it can be.
#[cold]
pub fn settle(at: Cursor, class_version: u32, state: u64, plan: Plan) {
    let instruction = at.instruction;
    if plan.kind == Kind::Shared {
        return instruction.guard.set(RUNS_BEFORE_SETTLING);
    }
    at.form().set(plan.kind);
    instruction.guard.set(class_version);
    instruction.cache.set(state);
    instruction.extra.set(plan.place.0);
    // A store has no constant object, and a load no second operand.
    if at.has(STORES) { &instruction.constant_a } else { &instruction.constant_b }.set(plan.found);
}
