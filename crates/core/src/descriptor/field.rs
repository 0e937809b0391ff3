//! Descriptors for the data of instances: computed attributes, and `__slots__`.

use super::Descriptor;
use crate::instance::field_at;
use crate::native::{GetterFn, SetterFn};
use crate::prelude::*;

/// An attribute that a built-in class computes.
#[class("getset_descriptor")]
pub struct GetSetDescriptor {
    pub common: Descriptor,
    pub doc: &'static str,
    #[untraced]
    pub get: GetterFn,
    #[untraced]
    pub set: Option<SetterFn>,
}

impl GetSetDescriptor {
    /// The functions are only ever called with an instance of `owner`.
    pub fn new(owner: &Type, name: &str, doc: &'static str, get: GetterFn, set: Option<SetterFn>) -> Ref<Self> {
        Self { common: Descriptor::new(owner, Str::interned(name)), doc, get, set }.allocate()
    }

    #[inline]
    pub fn owner(&self) -> &Type {
        &self.common.owner
    }
}

#[slot(GetSetDescriptor, descriptor_get)]
fn get_computed(t: &Thread, this: &GetSetDescriptor, instance: Option<&Value>, _owner: Option<&Value>) -> PyResult {
    let Some(instance) = instance else { return Ok(this.to_value()) };
    this.common.check(t, instance)?;
    (this.get)(t, instance)
}

#[slot(GetSetDescriptor, descriptor_set)]
fn set_computed(t: &Thread, this: &GetSetDescriptor, instance: &Value, value: Option<&Value>) -> PyResult<()> {
    this.common.check(t, instance)?;
    match this.set {
        Some(set) => set(t, instance, value),
        None => raise!(
            t,
            AttributeError,
            "attribute '{}' of '{}' objects is not writable",
            this.common.name,
            this.owner().name()
        ),
    }
}

#[derive(Clone, Copy)]
enum Place {
    Slot { offset: usize },
    Item { index: usize, get: fn(&Value, usize) -> Value },
    Native { get: GetterFn, set: Option<SetterFn> },
}

/// An attribute that is a field of the instance.
#[class("member_descriptor")]
pub struct MemberDescriptor {
    pub common: Descriptor,
    pub doc: &'static str,
    #[untraced]
    place: Place,
}

impl MemberDescriptor {
    /// # Safety
    /// Every instance of `owner` must have an optional value at `offset`.
    pub unsafe fn slot(owner: &Type, name: &Str, offset: usize) -> Ref<Self> {
        Self { common: Descriptor::new(owner, name.to_ref()), doc: "", place: Place::Slot { offset } }.allocate()
    }

    /// The functions are only ever called with an instance of `owner`.
    pub fn computed(owner: &Type, name: &str, get: GetterFn, set: SetterFn) -> Ref<Self> {
        let place = Place::Native { get, set: Some(set) };
        Self { common: Descriptor::new(owner, Str::interned(name)), doc: "", place }.allocate()
    }

    /// A read-only member. `get` is called with an instance of `owner`, and `index`.
    pub fn item(owner: &Type, name: &str, index: usize, get: fn(&Value, usize) -> Value) -> Ref<Self> {
        Self { common: Descriptor::new(owner, Str::interned(name)), doc: "", place: Place::Item { index, get } }
            .allocate()
    }

    #[inline]
    pub fn owner(&self) -> &Type {
        &self.common.owner
    }

    /// Where one of `__slots__` lies in an instance.
    #[inline]
    pub fn offset(&self) -> Option<usize> {
        match self.place {
            Place::Slot { offset } => Some(offset),
            _ => None,
        }
    }

    /// As `offset`, if a value may be stored there as it is.
    #[inline]
    pub fn offset_for_storing(&self) -> Option<usize> {
        self.offset().filter(|_| !self.is_read_by_c())
    }

    /// A metaclass from C is told where the slots of its classes lie.
    #[inline]
    fn is_read_by_c(&self) -> bool {
        self.owner().class().has_flag(crate::types::flags::FOREIGN)
    }

    /// The function behind a member of a built-in class.
    pub fn getter(&self) -> Option<GetterFn> {
        match self.place {
            Place::Native { get, .. } => Some(get),
            _ => None,
        }
    }
}

/// Turns some of the getters in a built-in class's dict into members, which differ in their class and their errors.
pub fn present_as_members(dict: &Dict, names: &[&str]) {
    for name in names.iter().map(|name| Str::interned(name)) {
        if let Some(&GetSetDescriptor { ref common, doc, get, set }) =
            dict.get_str(&name).as_ref().and_then(Value::downcast)
        {
            let common = Descriptor::new(&common.owner, name.clone());
            dict.set_str(&name, MemberDescriptor { common, doc, place: Place::Native { get, set } }.allocate().into());
        }
    }
}

/// # Safety
/// `instance` must have passed the check of a descriptor with this offset.
#[inline]
unsafe fn slot_in(instance: &Value, offset: usize) -> &Field<Option<Value>> {
    // SAFETY: an instance of a class with slots is no immediate, and has them where its class does.
    unsafe { field_at(instance.header().unwrap_unchecked(), offset) }
}

#[slot(MemberDescriptor, descriptor_get)]
fn get_member(t: &Thread, this: &MemberDescriptor, instance: Option<&Value>, _owner: Option<&Value>) -> PyResult {
    let Some(instance) = instance else { return Ok(this.to_value()) };
    this.common.check(t, instance)?;
    match this.place {
        // SAFETY: checked above.
        Place::Slot { offset } => unsafe { slot_in(instance, offset) }.get().ok_or_else(|| {
            let name = &this.common.name;
            exception::attribute_error(
                t,
                instance,
                name,
                format_args!("'{}' object has no attribute '{name}'", instance.class().full_name()),
            )
        }),
        Place::Item { index, get } => Ok(get(instance, index)),
        Place::Native { get, .. } => get(t, instance),
    }
}

#[slot(MemberDescriptor, descriptor_set)]
fn set_member(t: &Thread, this: &MemberDescriptor, instance: &Value, value: Option<&Value>) -> PyResult<()> {
    this.common.check(t, instance)?;
    let stored =
        |value: &Value| if this.is_read_by_c() { crate::list::EXPOSE.get()(value.clone()) } else { value.clone() };
    match this.place {
        // SAFETY: checked above.
        Place::Slot { offset } => match unsafe { slot_in(instance, offset) }.replace(value.map(stored)) {
            None if value.is_none() => raise!(t, AttributeError, "{}", this.common.name),
            _ => Ok(()),
        },
        Place::Native { set: Some(set), .. } => set(t, instance, value),
        _ => raise!(t, AttributeError, "readonly attribute"),
    }
}
