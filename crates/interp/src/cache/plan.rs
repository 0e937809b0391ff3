//! Works out how an attribute of an object is reached.
//!
//! A plan holds for every object whose class has the same version and that is in the same *state*: its shape, or its own
//! version if it is a class, or that of its keys if it is a module, or whether it has made its native `__dict__`.

use crate::kind::Kind;
use std::ptr::NonNull;
use taipan_core::Function;
use taipan_core::descriptor::{self, ClassMethod, GetSetDescriptor, MemberDescriptor, Property};
use taipan_core::instance::{self, Location, Shape};
use taipan_core::prelude::*;
use taipan_core::types::{AttributeAccess, SlotId, flags};
use taipan_layout::attributes::INLINE;

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum Access {
    Attribute,
    Method,
    Store,
    Super,
}

/// What to do. Each says what `Plan::found` is, if anything.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// Leave it all to the generic operation.
    Generic,
    Inline,
    Spilled,
    Member,
    /// Search attributes that have no fixed place.
    Own,
    /// Search a native `__dict__`, looking first at the position that the name had in the first one seen.
    InDict,
    /// The address of a value in the class, which is no descriptor now.
    ClassValue,
    /// A function in the class.
    Method,
    /// A function in the class, which attributes with no fixed place may hide.
    OwnOrMethod,
    /// A `classmethod`, called through an instance.
    MethodOfClass,
    Property,
    /// A `GetterFn`.
    Getter,
    /// The address of any other descriptor.
    Descriptor,
    /// The address of a value in the module.
    FromModule,
    /// The address of a value along the MRO of the object, which is a class.
    FromClass,
    /// A `classmethod`, called through a class.
    ClassMethod,
    /// The forms from here on store.
    StoreShaped,
    /// The shape that the object gets.
    StoreNew,
    StoreMember,
    /// Store among attributes that have no fixed place, or that must grow.
    StoreOwn,
    StoreProperty,
    /// A `__setattr__` written in Python.
    StoreByMethod,
}

impl Form {
    #[inline(always)]
    pub fn stores(self) -> bool {
        self as u8 >= Self::StoreShaped as u8
    }
}

/// Where a value lies, packed into half a word.
#[derive(Clone, Copy, Default)]
pub struct Place(pub u32);

impl Place {
    fn new(class: &Type, location: Option<Location>) -> Option<Self> {
        let attributes = class.attributes_offset().unwrap_or(0);
        // Offsets are multiples of eight, which leaves a bit to say that one is into the spill.
        let offset = match location {
            Some(Location::Inline(index)) => attributes + INLINE + index * size_of::<Value>(),
            Some(Location::Spilled(index)) => index * size_of::<Value>() + 1,
            None => 0,
        };
        Self::pack(attributes, offset)
    }

    fn pack(attributes: usize, offset: usize) -> Option<Self> {
        Some(Self(u32::from(u16::try_from(attributes).ok()?) | u32::from(u16::try_from(offset).ok()?) << 16))
    }

    fn of_member(member: &MemberDescriptor, class: &Type) -> Option<Self> {
        let offset = u16::try_from(member.offset().filter(|_| class.is_subtype(member.owner()))?).ok()?;
        Some(Self(u32::from(offset) << 16))
    }

    /// The offset in the object of its shape and spill pointer, or of its dict, or zero.
    #[inline(always)]
    pub fn attributes(self) -> usize {
        usize::from(self.0 as u16)
    }

    #[inline(always)]
    pub fn is_spilled(self) -> bool {
        self.0 >> 16 & 1 != 0
    }

    /// From the start of the object, or one more than the offset in its spill, or a position in its dict.
    #[inline(always)]
    pub fn offset(self) -> usize {
        (self.0 >> 16) as usize
    }
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub form: Form,
    /// The instruction that carries this plan out by itself, or `Shared` if there is none.
    pub kind: Kind,
    pub place: Place,
    pub found: u64,
}

impl Plan {
    pub const GENERIC: Self = Self::shared(Form::Generic, 0);
    /// All zero, so that a table of these takes no room in the executable.
    pub const EMPTY: Self = Self { kind: Kind::Generic, ..Self::GENERIC };

    pub const fn shared(form: Form, found: u64) -> Self {
        Self { form, kind: Kind::Shared, place: Place(0), found }
    }

    fn resident(form: Form, kind: Kind, found: u64) -> Self {
        Self { kind, ..Self::shared(form, found) }
    }

    fn at(self, place: Place) -> Self {
        Self { place, ..self }
    }

    pub fn make(object: &Value, name: &Str, access: Access) -> Self {
        let planner = Planner { object, class: object.class(), name, in_class: object.class().lookup(name), access };
        if access == Access::Store { planner.store() } else { planner.load() }.unwrap_or(Self::GENERIC)
    }
}

/// How much the state says about an object's own attributes.
#[derive(Clone, Copy)]
enum Own<'a> {
    None,
    /// The shape lies at the same offset in every instance.
    Fixed(&'a Shape),
    /// The payload has a field for a dict, at this offset, but no dict yet. That null stands in for a shape.
    Unmade(usize),
    /// The shape follows a payload whose size varies.
    Floating(&'a Shape),
    Unknown,
}

/// Whether the value takes no assignments, and its class cannot come to.
fn is_inert(value: &Value) -> bool {
    value.class().has_flag(flags::IMMUTABLE) && !descriptor::is_data(value)
}

pub fn address(place: NonNull<Value>) -> u64 {
    place.as_ptr() as u64
}

struct Planner<'a> {
    object: &'a Value,
    class: &'a Type,
    name: &'a Str,
    in_class: Option<Value>,
    access: Access,
}

impl<'a> Planner<'a> {
    fn own(&self) -> Own<'a> {
        match instance::attributes(self.object).map(|attributes| attributes.shape()) {
            None => match (self.class.dict_offset(), instance::native_dict(self.object)) {
                (None, _) => Own::None,
                (Some(offset), Some(dict)) if !dict.is_set() && !self.object.is_instance::<Type>() => {
                    Own::Unmade(offset)
                }
                _ => Own::Unknown,
            },
            Some(shape) if !shape.is_dictionary() && self.class.attributes_offset().is_some() => Own::Fixed(shape),
            Some(shape) if !shape.is_dictionary() => Own::Floating(shape),
            _ => Own::Unknown,
        }
    }

    fn can_be_hidden(&self) -> bool {
        self.in_class.as_ref().is_none_or(is_inert)
    }

    fn load(&self) -> Option<Plan> {
        let access = self.class.attribute_access();
        match (access, &self.in_class) {
            (AttributeAccess::Custom, _) => None,
            (_, Some(found)) if descriptor::overrides_instance(found) => self.through_data_descriptor(found),
            (AttributeAccess::Class, _) if self.can_be_hidden() => self.out_of_class(self.object.downcast()?),
            (AttributeAccess::Module, _) if self.can_be_hidden() => {
                let place = self.object.downcast_exact::<Module>()?.dict().value_address(self.name)?;
                Some(Plan::resident(Form::FromModule, Kind::LoadFromModule, address(place)))
            }
            (AttributeAccess::Generic | AttributeAccess::GenericThenGetattr, _) => self.out_of_instance(),
            _ => None,
        }
    }

    /// Whether an `AttributeError` from a descriptor is the end of the matter.
    fn has_no_fallback(&self) -> bool {
        matches!(self.class.attribute_access(), AttributeAccess::Generic | AttributeAccess::Class)
    }

    fn through_data_descriptor(&self, found: &Value) -> Option<Plan> {
        let member = found.downcast_exact::<MemberDescriptor>();
        if let Some(place) = member.and_then(|member| Place::of_member(member, self.class)) {
            return Some(Plan::resident(Form::Member, Kind::LoadMember, 0).at(place));
        }
        let computed = found.downcast_exact::<GetSetDescriptor>().map(|it| (it.owner(), it.get));
        let getter = computed.or_else(|| Some((member?.owner(), member?.getter()?)));
        self.has_no_fallback().then_some(match getter {
            Some((owner, get)) if self.class.is_subtype(owner) => {
                Plan::resident(Form::Getter, Kind::LoadGetter, get as usize as u64)
            }
            _ if found.is_exactly::<Property>() => Plan::resident(Form::Property, Kind::LoadProperty, found.word()),
            _ => Plan::shared(Form::Descriptor, address(self.class.locate(self.name)?)),
        })
    }

    fn out_of_class(&self, class: &Type) -> Option<Plan> {
        Some(match class.lookup(self.name)? {
            found if found.is_exactly::<ClassMethod>() && self.access == Access::Method => {
                Plan::resident(Form::ClassMethod, Kind::LoadClassMethod, found.word())
            }
            _ => Plan::resident(Form::FromClass, Kind::LoadFromClass, address(class.locate(self.name)?)),
        })
    }

    fn out_of_instance(&self) -> Option<Plan> {
        let own = self.own();
        let location = match own {
            Own::Fixed(shape) | Own::Floating(shape) => shape.find(self.name),
            Own::None => None,
            Own::Unmade(offset) => return Some(self.unhidden(own)?.at(Place(u16::try_from(offset).ok()?.into()))),
            Own::Unknown if let Some(method) = self.method() => return Some(Plan::shared(Form::OwnOrMethod, method)),
            Own::Unknown if let Some(place) = self.place_in_dict() => {
                return Some(Plan::shared(Form::InDict, 0).at(place));
            }
            Own::Unknown => return self.can_be_hidden().then_some(Plan::shared(Form::Own, 0)),
        };
        let plan = match (own, location) {
            (_, None) => self.unhidden(own)?,
            _ if !self.can_be_hidden() => return None,
            (Own::Fixed(_), Some(Location::Inline(_))) => Plan::resident(Form::Inline, Kind::LoadInline, 0),
            (Own::Fixed(_), _) => Plan::resident(Form::Spilled, Kind::LoadSpilled, 0),
            _ => Plan::shared(Form::Own, 0),
        };
        Some(plan.at(Place::new(self.class, location)?))
    }

    fn place_in_dict(&self) -> Option<Place> {
        let dict = instance::native_dict(self.object).filter(|_| self.can_be_hidden())?.get()?;
        Place::pack(self.class.dict_offset()?, dict.find_plainly(&self.name.as_value())??)
    }

    fn method(&self) -> Option<u64> {
        let is_method =
            |found: &&Value| self.access == Access::Method && found.class().has_flag(flags::METHOD_DESCRIPTOR);
        self.in_class.as_ref().filter(is_method).map(Value::word)
    }

    /// The plan for what the class has, when the instance is known to have nothing of that name.
    fn unhidden(&self, own: Own) -> Option<Plan> {
        let kind = |unshaped, shaped| match own {
            Own::None => unshaped,
            Own::Fixed(_) | Own::Unmade(_) => shaped,
            _ => Kind::Shared,
        };
        let found = self.in_class.as_ref()?;
        Some(if let Some(method) = self.method() {
            Plan::resident(Form::Method, kind(Kind::LoadMethod, Kind::LoadShapedMethod), method)
        } else if !found.class().slots().has(SlotId::descriptor_get) {
            Plan::resident(
                Form::ClassValue,
                kind(Kind::LoadClassValue, Kind::LoadShapedClassValue),
                address(self.class.locate(self.name)?),
            )
        } else if found.is_exactly::<ClassMethod>() && self.access == Access::Method {
            Plan::shared(Form::MethodOfClass, found.word())
        } else {
            self.has_no_fallback().then_some(Plan::shared(Form::Descriptor, address(self.class.locate(self.name)?)))?
        })
    }

    fn store(&self) -> Option<Plan> {
        if !self.class.has_generic_set_attribute() {
            let method = self.class.lookup(intern!("__setattr__")).filter(Value::is_exactly::<Function>)?;
            return Some(Plan::shared(Form::StoreByMethod, method.word()));
        }
        if let Some(found) = self.in_class.as_ref().filter(|found| !is_inert(found)) {
            return Some(match found.downcast_exact() {
                Some(member) => {
                    MemberDescriptor::offset_for_storing(member)?;
                    Plan::resident(Form::StoreMember, Kind::StoreMember, 0).at(Place::of_member(member, self.class)?)
                }
                None => found.is_exactly::<Property>().then_some(Plan::shared(Form::StoreProperty, found.word()))?,
            });
        }
        let anywhere = Plan::shared(Form::StoreOwn, 0);
        let Own::Fixed(shape) = self.own() else { return self.class.gives_dict().then_some(anywhere) };
        if let Some(location) = shape.find(self.name) {
            return Some(
                Plan::resident(Form::StoreShaped, Kind::StoreShaped, 0).at(Place::new(self.class, Some(location))?),
            );
        }
        let Some(transition) = shape.with(self.name).filter(|transition| !transition.grows_spill) else {
            return Some(anywhere);
        };
        let place = Place::new(self.class, Some(transition.location))?;
        Some(Plan::resident(Form::StoreNew, Kind::StoreNew, std::ptr::from_ref(transition.shape) as u64).at(place))
    }
}
