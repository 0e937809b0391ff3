//! `super`, and its lookups for callers that need no object.

use crate::ops::Method;
use crate::prelude::*;
use crate::types::flags;
use std::ptr::NonNull;

/// Finds attributes in the classes that follow a given one in an object's MRO.
#[class("super", subclassable)]
pub struct Super {
    header: Header,
    /// The search starts after this class.
    pub class: Field<Option<Ref<Type>>>,
    pub receiver: Field<Option<Value>>,
    /// The class whose MRO is searched.
    pub owner: Field<Option<Ref<Type>>>,
}

impl Super {
    pub fn empty(class: &Type) -> Ref<Self> {
        Self { header: Header::new(), class: Field::empty(), receiver: Field::empty(), owner: Field::empty() }
            .allocate_as(class)
    }

    /// Does what `__init__` does with two arguments, or one.
    pub fn aim(&self, t: &Thread, class: &Type, receiver: Option<&Value>) -> PyResult<()> {
        let receiver = receiver.and_then(Value::unless_none);
        let owner = receiver.map(|receiver| Self::owner_for(t, class, receiver)).transpose()?;
        let _old = (
            self.class.replace(Some(class.to_ref())),
            self.receiver.replace(receiver.cloned()),
            self.owner.replace(owner),
        );
        Ok(())
    }

    /// The class whose MRO `super(class, receiver)` searches.
    pub fn owner_for(t: &Thread, class: &Type, receiver: &Value) -> PyResult<Ref<Type>> {
        let as_class = receiver.downcast::<Type>();
        if let Some(owner) = as_class.into_iter().chain([receiver.class()]).find(|owner| owner.descends_from(class)) {
            return Ok(owner.to_ref());
        }
        let claimed = ops::find_attribute(t, receiver, intern!("__class__"))?.and_then(|it| it.into_ref::<Type>().ok());
        claimed.filter(|owner| owner.is_subtype(class)).ok_or_else(|| {
            let (kind, name) = as_class.map_or(("instance of", receiver.type_name()), |class| ("type", class.name()));
            error!(
                t,
                TypeError,
                "super(type, obj): obj ({kind} {name}) is not an instance or subtype of type ({}).",
                class.name()
            )
        })
    }

    /// The attribute as it lies in the dict of a class after `class` in the MRO of `owner`.
    pub fn find(class: &Type, owner: &Type, name: &Str) -> Option<Value> {
        // SAFETY: nothing has changed since the search.
        Self::locate(class, owner, name).map(|place| unsafe { place.as_ref() }.clone())
    }

    /// Where `find` finds its value, on the terms of `Type::locate` for `owner`.
    pub fn locate(class: &Type, owner: &Type, name: &Str) -> Option<NonNull<Value>> {
        let mro = owner.mro();
        let rest = &mro.as_slice()[mro.as_slice().iter().position(|other| other.is(&class.as_value()))? + 1..];
        let next = rest.first()?.downcast::<Type>()?;
        // Unless a mixin comes between, the rest is the next class's own MRO, whose searches are cached.
        let own = next.mro();
        if own.len() == rest.len() && own.as_slice().iter().zip(rest).all(|(a, b)| a.is(b)) {
            return next.locate(name);
        }
        rest.iter().filter_map(Value::downcast::<Type>).find_map(|later| later.dict().value_address(name))
    }

    fn bind(t: &Thread, found: Value, receiver: &Value, owner: &Type) -> PyResult {
        let owner = owner.as_value();
        match found.class().slots().descriptor_get.get() {
            Some(get) => get(t, &found, Some(receiver).filter(|receiver| !receiver.is(&owner)), Some(&owner)),
            None => Ok(found),
        }
    }

    /// `super(class, receiver).name`, left unbound if that is the same as passing `receiver` first.
    pub fn get_method(t: &Thread, class: &Type, receiver: &Value, name: &Str) -> PyResult<Method> {
        if !receiver.is_none() && !name.equals("__class__") {
            let owner = Self::owner_for(t, class, receiver)?;
            match Self::find(class, &owner, name) {
                Some(found) if found.class().has_flag(flags::METHOD_DESCRIPTOR) && !receiver.is(&owner.as_value()) => {
                    return Ok(Method::Unbound(found));
                }
                Some(found) => return Self::bind(t, found, receiver, &owner).map(Method::Bound),
                None => {}
            }
        }
        let object = Self::empty(Self::static_type());
        object.aim(t, class, Some(receiver))?;
        ops::generic_get_attribute(t, &object.as_value(), name).map(Method::Bound)
    }

    /// `super(class, receiver).name`.
    pub fn get_attribute(t: &Thread, class: &Type, receiver: &Value, name: &Str) -> PyResult {
        match Self::get_method(t, class, receiver, name)? {
            Method::Unbound(function) => super::bind(t, function, receiver),
            Method::Bound(value) => Ok(value),
        }
    }
}

#[slot(Super, get_attribute)]
fn get_attribute(t: &Thread, this: &Super, name: &Str) -> PyResult {
    if let (Some(class), Some(receiver), Some(owner)) = (this.class.get(), this.receiver.get(), this.owner.get())
        && !name.equals("__class__")
        && let Some(found) = Super::find(&class, &owner, name)
    {
        return Super::bind(t, found, &receiver, &owner);
    }
    ops::generic_get_attribute(t, &this.as_value(), name)
}
