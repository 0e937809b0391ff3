//! Works out how an attribute of an object is reached. An instruction that meets objects of several kinds leaves its plans
//! in a shared table, and takes each back from there in turn, so it needs no polymorphic form.

use crate::cursor::Cursor;
use crate::instruction::{Instruction, Kind, STORES};
use std::cell::Cell;
use taipan_core::Function;
use taipan_core::descriptor::{self, ClassMethod, GetSetDescriptor, MemberDescriptor, Property, StaticMethod};
use taipan_core::instance::{self, Location, Shape};
use taipan_core::prelude::*;
use taipan_core::types::{AttributeAccess, flags};
use taipan_layout::attributes::INLINE;

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Attribute,
    Method,
    Store,
}

/// Where a value lies, packed into `Instruction::extra`.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// The offset in the object of its shape and spill pointer.
    pub attributes: u16,
    pub spilled: bool,
    /// From the start of the object, or of its spill.
    pub offset: u16,
}

impl Place {
    /// Offsets are multiples of eight, which leaves a bit for `spilled`.
    fn pack(self) -> u32 {
        u32::from(self.attributes) | u32::from(self.offset | u16::from(self.spilled)) << 16
    }

    #[inline(always)]
    pub fn unpack(extra: u32) -> Self {
        Self { attributes: extra as u16, spilled: extra >> 16 & 1 != 0, offset: (extra >> 16) as u16 & !1 }
    }

    fn new(class: &Type, location: Option<Location>) -> Option<Self> {
        let attributes = class.attributes_offset().unwrap_or(0);
        let (spilled, offset) = match location {
            Some(Location::Inline(index)) => (false, attributes + INLINE + index * size_of::<Value>()),
            Some(Location::Spilled(index)) => (true, index * size_of::<Value>()),
            None => (false, 0),
        };
        Some(Self { attributes: attributes.try_into().ok()?, spilled, offset: offset.try_into().ok()? })
    }

    fn of_member(member: &MemberDescriptor, class: &Type) -> Option<Self> {
        Some(Self { offset: member.offset().filter(|_| class.is_subtype(member.owner()))?.try_into().ok()?, ..Self::default() })
    }
}

#[derive(Clone, Copy)]
struct Plan {
    kind: Kind,
    place: u32,
    /// What the class holds under the name, the address of a module's value, or the shape that a store leads to.
    found: u64,
}

/// All that a plan depends on.
#[derive(Clone, Copy, PartialEq)]
struct Key {
    instruction: usize,
    class_version: u32,
    /// The object's shape, or its own version if it is a class, or that of its keys if it is a module.
    state: u64,
}

const ENTRIES: usize = 2048;

static PLANS: Global<[Cell<(Key, Plan)>; ENTRIES]> = Global::new([const { Cell::new((Key { instruction: 0, class_version: 0, state: 0 }, NO_PLAN)) }; ENTRIES]);

const NO_PLAN: Plan = Plan { kind: Kind::Generic, place: 0, found: 0 };

impl Key {
    #[inline(always)]
    fn of(at: Cursor) -> Option<Self> {
        let object = at.borrow(at.object());
        Some(Self { instruction: at.pc().addr(), class_version: nonzero(object.class().version())?, state: state_of(&object)? })
    }

    #[inline(always)]
    fn entry(self) -> &'static Cell<(Key, Plan)> {
        let mixed = self.instruction as u64 ^ self.state.rotate_left(17) ^ u64::from(self.class_version) << 3;
        &PLANS[(mixed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - ENTRIES.ilog2())) as usize]
    }
}

/// Drops the plans of instructions that are about to be freed, whose addresses may be used again.
pub fn forget_plans(instructions: &[Instruction]) {
    let theirs = |entry: &&Cell<(Key, Plan)>| instructions.as_ptr_range().contains(&(entry.get().0.instruction as *const Instruction));
    PLANS.iter().filter(theirs).for_each(|entry| entry.set((Key { instruction: 0, ..entry.get().0 }, NO_PLAN)));
}

#[inline(always)]
fn nonzero(version: u32) -> Option<u32> {
    (version != 0).then_some(version)
}

#[inline(always)]
fn state_of(object: &Value) -> Option<u64> {
    if let Some(attributes) = instance::attributes(object) {
        return Some(std::ptr::from_ref(attributes.shape()) as u64);
    }
    let version = match (object.downcast::<Type>(), object.downcast_exact::<Module>()) {
        (Some(class), _) => class.ensure_version(),
        (_, Some(module)) => module.dict().ensure_keys_version(),
        _ => return Some(0),
    };
    nonzero(version).map(u64::from)
}

/// Says whether there was a plan to follow.
#[inline(always)]
fn follow(at: Cursor, key: Key, plan: Plan) -> bool {
    let instruction = at.instruction;
    if plan.kind != NO_PLAN.kind {
        instruction.kind.set(plan.kind);
        instruction.guard.set(key.class_version);
        instruction.cache.set(key.state);
        instruction.extra.set(plan.place);
        // A store has no constant object, and a load no second operand.
        if at.has(STORES) { &instruction.constant_a } else { &instruction.constant_b }.set(plan.found);
    }
    plan.kind != NO_PLAN.kind
}

/// Follows what the table has for this instruction and object, if it has anything.
#[inline(always)]
pub fn recall(at: Cursor) -> Option<bool> {
    let key = Key::of(at)?;
    let (known, plan) = key.entry().get();
    (known == key).then(|| follow(at, key, plan))
}

pub fn install(at: Cursor, name: &Str, access: Access) -> Option<()> {
    let object = at.borrow(at.object());
    object.class().ensure_version();
    let (key, plan) = (Key::of(at)?, make_plan(&object, name, access).unwrap_or(NO_PLAN));
    // Most instructions make one plan, and never need the table.
    if at.instruction.kind.get() == Kind::Adaptive {
        at.instruction.kind.set(Kind::Unplanned);
    } else {
        at.executable().has_shared_plans.set(true);
        key.entry().set((key, plan));
    }
    follow(at, key, plan).then_some(())
}

fn make_plan(object: &Value, name: &Str, access: Access) -> Option<Plan> {
    let class = object.class();
    let in_class = class.lookup(name);
    match (access, class.attribute_access()) {
        (Access::Store, _) => plan_store(object, name, in_class),
        (_, AttributeAccess::Generic | AttributeAccess::GenericThenGetattr) => plan_load(object, name, in_class, access),
        (_, AttributeAccess::Class) if in_class.is_none() => plan_class_load(object.downcast()?, name, access),
        (_, AttributeAccess::Module) if in_class.is_none() => {
            let address = object.downcast_exact::<Module>()?.dict().value_address(name)?;
            Some(Plan { kind: Kind::LoadFromModule, place: 0, found: address.as_ptr() as u64 })
        }
        _ => None,
    }
}

/// `Some(None)` for an object with no attributes of its own, and `None` for one whose attributes no shape describes.
fn shape_of(object: &Value) -> Option<Option<&Shape>> {
    match instance::attributes(object) {
        Some(attributes) => Some(Some(attributes.shape())).filter(|_| !attributes.shape().is_dictionary() && object.class().attributes_offset().is_some()),
        None => object.class().dict_offset().is_none().then_some(None),
    }
}

/// Whether the value is no descriptor, and its class cannot become one.
fn is_inert(value: &Value) -> bool {
    value.class().has_flag(flags::IMMUTABLE) && !descriptor::is_data(value)
}

fn plan_load(object: &Value, name: &Str, in_class: Option<Value>, access: Access) -> Option<Plan> {
    let class = object.class();
    let plan = |kind, place: Place| Some(Plan { kind, place: place.pack(), found: in_class.as_ref().map_or(0, Value::word) });
    if let Some(found) = in_class.as_ref().filter(|found| descriptor::is_data(found)) {
        // A descriptor that raises `AttributeError` may have to fall back on `__getattr__`.
        let is_final = matches!(class.attribute_access(), AttributeAccess::Generic);
        return match found.downcast_exact::<GetSetDescriptor>() {
            Some(getter) if is_final && class.is_subtype(getter.owner()) => plan(Kind::LoadGetter, Place::default()),
            _ if is_final && found.is_exactly::<Property>() => plan(Kind::LoadProperty, Place::default()),
            _ => plan(Kind::LoadMember, Place::of_member(found.downcast_exact()?, class)?),
        };
    }
    let shape = shape_of(object)?;
    if let Some(location) = shape.and_then(|shape| shape.find(name)) {
        let place = Place::new(class, Some(location)).filter(|_| in_class.as_ref().is_none_or(is_inert))?;
        return plan(if place.spilled { Kind::LoadSpilled } else { Kind::LoadInline }, place);
    }
    let found = in_class.as_ref()?.class();
    let kinds = match found.slots().descriptor_get.get() {
        Some(_) if access == Access::Method && found.has_flag(flags::METHOD_DESCRIPTOR) => [Kind::LoadMethod, Kind::LoadShapedMethod],
        Some(_) => return None,
        None => [Kind::LoadClassValue, Kind::LoadShapedClassValue],
    };
    plan(kinds[usize::from(shape.is_some())], Place::new(class, None)?)
}

fn plan_class_load(class: &Type, name: &Str, access: Access) -> Option<Plan> {
    let found = class.lookup(name)?;
    let kind = match () {
        () if found.is_exactly::<ClassMethod>() && access == Access::Method => Kind::LoadClassMethod,
        () if found.is_exactly::<Function>() || found.is_exactly::<StaticMethod>() || found.class().slots().descriptor_get.get().is_none() => Kind::LoadFromClass,
        () => return None,
    };
    Some(Plan { kind, place: 0, found: found.word() })
}

fn plan_store(object: &Value, name: &Str, in_class: Option<Value>) -> Option<Plan> {
    let class = Some(object.class()).filter(|class| class.has_generic_set_attribute())?;
    if let Some(found) = in_class.filter(|found| !is_inert(found)) {
        return Some(Plan { kind: Kind::StoreMember, place: Place::of_member(found.downcast_exact()?, class)?.pack(), found: 0 });
    }
    let shape = shape_of(object)??;
    if let Some(location) = shape.find(name) {
        return Some(Plan { kind: Kind::StoreShaped, place: Place::new(class, Some(location))?.pack(), found: 0 });
    }
    let transition = shape.with(name).filter(|transition| !transition.grows_spill)?;
    Some(Plan { kind: Kind::StoreNew, place: Place::new(class, Some(transition.location))?.pack(), found: std::ptr::from_ref(transition.shape) as u64 })
}
