//! Built-in functions, and the descriptors that classes hold.

mod decorator;
mod documentation;
mod field;
mod function;
mod method;
mod superclass;

pub use decorator::{ClassMethod, Property, StaticMethod};
pub use documentation::Documentation;
pub use field::{GetSetDescriptor, MemberDescriptor, present_as_members};
pub use function::BuiltinFunction;
pub use method::{ClassMethodDescriptor, MethodDescriptor, MethodWrapper, WrapperDescriptor};
pub use superclass::Super;

use crate::object::StartsWithHeader;
use crate::prelude::*;
use std::cell::Cell;

/// The start of each descriptor that belongs to one class, as `PyDescrObject` and the pointer that always follows it.
#[derive(Trace)]
#[repr(C)]
pub struct Descriptor {
    header: Header,
    pub owner: Ref<Type>,
    pub name: Ref<Str>,
    c_qualname: usize,
    /// The C struct that this descriptor was made from or is shown as, or null.
    pub c_definition: Cell<*const ()>,
}

// SAFETY: it does.
unsafe impl StartsWithHeader for Descriptor {}

impl Descriptor {
    fn new(owner: &Type, name: Ref<Str>) -> Self {
        Self {
            header: Header::new(),
            owner: owner.to_ref(),
            name,
            c_qualname: 0,
            c_definition: Cell::new(std::ptr::null()),
        }
    }

    /// Native code may assume the owner's layout once this has passed.
    #[inline]
    fn check(&self, t: &Thread, instance: &Value) -> PyResult<()> {
        if instance.class().is_subtype(&self.owner) { Ok(()) } else { Err(self.does_not_apply(t, instance)) }
    }

    #[cold]
    fn does_not_apply(&self, t: &Thread, instance: &Value) -> Raised {
        let (name, owner) = (&self.name, self.owner.name());
        error!(
            t,
            TypeError,
            "descriptor '{name}' for '{owner}' objects doesn't apply to a '{}' object",
            instance.type_name()
        )
    }

    #[cold]
    fn needs_argument(&self, t: &Thread) -> Raised {
        error!(t, TypeError, "descriptor '{}' of '{}' object needs an argument", self.name, self.owner.name())
    }
}

/// Whether a class attribute takes over assignments to its name.
#[inline]
pub fn is_data(attribute: &Value) -> bool {
    attribute.class().slots().descriptor_set.get().is_some()
}

/// Whether a class attribute is read in preference to an instance's own.
#[inline]
pub fn overrides_instance(attribute: &Value) -> bool {
    is_data(attribute) && attribute.class().slots().descriptor_get.get().is_some()
}

/// What an attribute of its class gives when it is read from `instance`.
#[inline]
pub fn bind(t: &Thread, attribute: Value, instance: &Value) -> PyResult {
    match attribute.class().slots().descriptor_get.get() {
        Some(get) => get(t, &attribute, Some(instance), Some(&instance.class().to_value())),
        None => Ok(attribute),
    }
}
