//! The members and computed attributes that an extension declares.

use crate::calling::{Passed, call_c, result, status};
use crate::class::fields::{Place, tp};
use crate::prelude::*;
use crate::thunk::{Thunk, context};
use crate::{as_immediate, utf8};
use hashbrown::HashSet;
use std::cell::RefCell;
use std::ffi::CString;
use std::ptr::{from_ref, null};
use taipan_core::descriptor::{GetSetDescriptor, MemberDescriptor};
use taipan_core::structseq::StructSeq;

/// `PyGetSetDef`.
#[repr(C)]
pub struct GetSetDefinition {
    name: *const c_char,
    get: usize,
    set: usize,
    doc: *const c_char,
    closure: *mut c_void,
}

/// # Safety
/// `F` must be the type of `adapter`, which must expect a `T` as its context.
unsafe fn accessor<T, F>(adapter: *const (), definition: &T) -> F {
    // SAFETY: the caller's promise.
    unsafe { Thunk { adapter: adapter as usize, context: from_ref(definition) as usize }.as_function() }
}

impl GetSetDefinition {
    pub fn name(&self) -> PyResult<&str> {
        // SAFETY: every entry but the last has a name.
        utf8(unsafe { CStr::from_ptr(self.name) }.to_bytes())
    }

    pub fn describe(&self, class: &Type) -> PyResult<Ref<GetSetDescriptor>> {
        // SAFETY: the adapters are a getter and a setter.
        let (get, set) =
            unsafe { (accessor(Self::get as _, self), (self.set != 0).then(|| accessor(Self::set as _, self))) };
        let descriptor = GetSetDescriptor::new(class, self.name()?, "", get, set);
        descriptor.common.c_definition.set(from_ref(self).cast());
        Ok(descriptor)
    }

    fn get(t: &Thread, object: &Value) -> PyResult {
        // SAFETY: `describe` made the thunk with a definition.
        let this = unsafe { &*(context() as *const Self) };
        if this.get == 0 {
            raise!(
                t,
                AttributeError,
                "attribute '{}' of '{}' objects is not readable",
                this.name()?,
                object.type_name()
            );
        }
        result(t, call_c!(this.get, Passed::new(object).get(), this.closure => Option<Exposed>))
    }

    fn set(t: &Thread, object: &Value, value: Option<&Value>) -> PyResult<()> {
        // SAFETY: `describe` made the thunk with a definition.
        let this = unsafe { &*(context() as *const Self) };
        let value = value.map(Passed::new);
        status(t, call_c!(this.set, Passed::new(object).get(), value.as_ref().map(Passed::get), this.closure => c_int))
            .map(drop)
    }
}

#[export]
fn PyDescr_NewGetSet(class: &Type, definition: &'static GetSetDefinition) -> PyResult<Ref<GetSetDescriptor>> {
    definition.describe(class)
}

#[export]
fn PyWrapper_New(t: &Thread, wrapper: &Value, receiver: &Value) -> PyResult {
    taipan_core::descriptor::bind(t, wrapper.clone(), receiver)
}

/// `PyMemberDef`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct MemberDefinition {
    name: *const c_char,
    kind: c_int,
    pub offset: isize,
    flags: c_int,
    doc: *const c_char,
}

const READ_ONLY: c_int = 1;
const AUDIT_READ: c_int = 2;
const RELATIVE_OFFSET: c_int = 8;

/// C's `Py_T_*`, but for the integers.
mod kind {
    pub const FLOAT: i32 = 3;
    pub const DOUBLE: i32 = 4;
    pub const STRING: i32 = 5;
    /// Reads as `None` while it is empty.
    pub const OBJECT_OR_NONE: i32 = 6;
    pub const CHARACTER: i32 = 7;
    pub const INLINE_STRING: i32 = 13;
    pub const BOOL: i32 = 14;
    pub const OBJECT: i32 = 16;
    pub const NONE: i32 = 20;
}

/// The size in bytes of an integer member, whether it is signed, and its name in C.
fn integer(kind: c_int) -> Option<(usize, bool, &'static str)> {
    Some(match kind {
        0 => (2, true, "short"),
        1 => (4, true, "int"),
        2 | 17 | 19 => (8, true, "long"),
        8 => (1, true, "char"),
        9 => (1, false, "unsigned char"),
        10 => (2, false, "unsigned short"),
        11 => (4, false, "unsigned int"),
        12 | 18 => (8, false, "unsigned long"),
        _ => return None,
    })
}

/// Thunks point into these for ever, so equal arrays are shared.
static KEPT: Global<RefCell<Option<HashSet<&'static [MemberDefinition]>>>> = Global::new(RefCell::new(None));

impl MemberDefinition {
    pub fn name(&self) -> PyResult<&str> {
        // SAFETY: every entry but the last has a name.
        utf8(unsafe { CStr::from_ptr(self.name) }.to_bytes())
    }

    /// The field of the class that this entry of a spec stands for, if it is no real member.
    pub fn offset_field(&self) -> Option<Place> {
        // SAFETY: as in `name`.
        match unsafe { CStr::from_ptr(self.name) }.to_bytes() {
            b"__dictoffset__" => Some(tp::DICT_OFFSET),
            b"__weaklistoffset__" => Some(tp::WEAK_LIST_OFFSET),
            b"__vectorcalloffset__" => Some(tp::VECTORCALL_OFFSET),
            _ => None,
        }
    }

    /// A copy with an absolute offset. `own` is the start and size of the class's own data, if its size was relative.
    pub fn placed_at(&self, t: &Thread, own: Option<(isize, isize)>) -> PyResult<Self> {
        match (self.flags & RELATIVE_OFFSET != 0, own) {
            (false, _) => Ok(*self),
            (true, Some((start, size))) if (0..size).contains(&self.offset) => {
                Ok(Self { offset: self.offset + start, flags: self.flags & !RELATIVE_OFFSET, ..*self })
            }
            (true, Some(_)) => raise!(t, SystemError, "Member offset out of range (0..-basicsize)"),
            (true, None) => raise!(t, SystemError, "With Py_RELATIVE_OFFSET, basicsize must be negative."),
        }
    }

    /// A lasting array of the members, with its end.
    pub fn keep(mut members: Vec<Self>) -> *const Self {
        members.push(Self { name: null(), kind: 0, offset: 0, flags: 0, doc: null() });
        KEPT.borrow_mut().get_or_insert_default().get_or_insert_with(&members[..], |it| it.to_vec().leak()).as_ptr()
    }

    /// C reads the names of a struct sequence's items from its members.
    pub fn of_items(definition: &StructSeq) -> *const Self {
        let describe = |(index, name): (usize, &str)| Self {
            name: crate::lasting_text(&CString::new(name).unwrap_or_default()).as_ptr(),
            kind: kind::OBJECT_OR_NONE,
            offset: (taipan_layout::tuple::ITEMS + index * size_of::<Value>()) as isize,
            flags: READ_ONLY,
            doc: null(),
        };
        Self::keep(definition.named_items().map(describe).collect())
    }

    /// The member's field in an instance, if it works as one of `__slots__` does.
    pub fn as_slot<'a>(&self, object: &'a Header) -> Option<&'a Field<Option<Value>>> {
        // SAFETY: the definition says that an object, or null, is there.
        (self.kind == kind::OBJECT && self.flags & READ_ONLY == 0)
            .then(|| unsafe { &*from_ref(object).byte_offset(self.offset).cast() })
    }

    pub fn describe(&self, t: &Thread, class: &Type) -> PyResult<Ref<MemberDescriptor>> {
        if self.flags & RELATIVE_OFFSET != 0 {
            raise!(t, SystemError, "PyDescr_NewMember used with Py_RELATIVE_OFFSET");
        }
        // SAFETY: the adapters are a getter and a setter.
        let (get, set) = unsafe { (accessor(Self::get as _, self), accessor(Self::set as _, self)) };
        let descriptor = MemberDescriptor::computed(class, self.name()?, get, set);
        descriptor.common.c_definition.set(from_ref(self).cast());
        Ok(descriptor)
    }

    fn get(t: &Thread, object: &Value) -> PyResult {
        // SAFETY: `describe` made the thunk with a definition, and the descriptor has checked the object's class.
        unsafe {
            let this = &*(context() as *const Self);
            if this.flags & AUDIT_READ != 0 {
                taipan_core::audit!(t, "object.__getattr__", object, this.name()?)?;
            }
            PyMember_GetOne(t, object.word() as *mut u8, this)
        }
    }

    fn set(t: &Thread, object: &Value, value: Option<&Value>) -> PyResult<()> {
        // SAFETY: as in `get`.
        unsafe {
            PyMember_SetOne(t, object.word() as *mut u8, &*(context() as *const Self), value.map(Value::borrowed))
        }
    }
}

#[export]
fn PyDescr_NewMember(
    t: &Thread,
    class: &Type,
    definition: &'static MemberDefinition,
) -> PyResult<Ref<MemberDescriptor>> {
    definition.describe(t, class)
}

/// # Safety
/// The object must have this member.
#[export]
unsafe fn PyMember_GetOne(t: &Thread, object: *mut u8, member: &'static MemberDefinition) -> PyResult {
    if member.flags & RELATIVE_OFFSET != 0 {
        raise!(t, SystemError, "PyMember_GetOne used with Py_RELATIVE_OFFSET");
    }
    // SAFETY: the caller's promise; the kind says what is there.
    unsafe {
        let place = object.offset(member.offset);
        let text = |text: *const c_char| utf8(CStr::from_ptr(text).to_bytes()).map(Value::from);
        Ok(match member.kind {
            kind::OBJECT | kind::OBJECT_OR_NONE => match &*place.cast::<Option<Value>>() {
                Some(value) => as_immediate(value).unwrap_or_else(|| value.clone()),
                None if member.kind == kind::OBJECT_OR_NONE => Value::none(),
                None => {
                    let class = (*object.cast::<Header>()).class().full_name();
                    raise!(t, AttributeError, "'{class}' object has no attribute '{}'", member.name()?)
                }
            },
            kind::FLOAT => f64::from(place.cast::<f32>().read_unaligned()).into(),
            kind::DOUBLE => place.cast::<f64>().read_unaligned().into(),
            kind::BOOL => (*place != 0).into(),
            kind::CHARACTER => utf8(&[*place])?.into(),
            kind::INLINE_STRING => text(place.cast())?,
            kind::STRING if !place.cast::<*const c_char>().read().is_null() => text(*place.cast())?,
            kind::STRING | kind::NONE => Value::none(),
            other => match integer(other) {
                Some((1, true, _)) => place.cast::<i8>().read().into(),
                Some((1, ..)) => place.read().into(),
                Some((2, true, _)) => place.cast::<i16>().read_unaligned().into(),
                Some((2, ..)) => place.cast::<u16>().read_unaligned().into(),
                Some((4, true, _)) => place.cast::<i32>().read_unaligned().into(),
                Some((4, ..)) => place.cast::<u32>().read_unaligned().into(),
                Some((_, true, _)) => place.cast::<i64>().read_unaligned().into(),
                Some(_) => place.cast::<u64>().read_unaligned().into(),
                None => raise!(t, SystemError, "bad memberdescr type"),
            },
        })
    }
}

/// # Safety
/// The object must have this member.
#[export]
unsafe fn PyMember_SetOne(
    t: &Thread,
    object: *mut u8,
    member: &'static MemberDefinition,
    value: Option<Borrowed>,
) -> PyResult<()> {
    if member.flags & RELATIVE_OFFSET != 0 {
        raise!(t, SystemError, "PyMember_SetOne used with Py_RELATIVE_OFFSET");
    }
    if member.flags & READ_ONLY != 0 {
        raise!(t, AttributeError, "readonly attribute");
    }
    let place = object.wrapping_offset(member.offset);
    // SAFETY: the caller's promise; each arm passes as many bytes as its kind has.
    let write = |bytes: &[u8]| unsafe { place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    match (member.kind, value) {
        (kind::OBJECT | kind::OBJECT_OR_NONE, _) => {
            // SAFETY: the caller's promise.
            let old =
                unsafe { &*place.cast::<Field<Option<Exposed>>>() }.replace(value.map(|value| Exposed::of(&value)));
            if old.is_none() && value.is_none() && member.kind == kind::OBJECT {
                raise!(t, AttributeError, "{}", member.name()?);
            }
        }
        (_, None) => raise!(t, TypeError, "can't delete numeric/char attribute"),
        (kind::FLOAT, Some(value)) => write(&(number::to_f64(t, &value)? as f32).to_ne_bytes()),
        (kind::DOUBLE, Some(value)) => write(&number::to_f64(t, &value)?.to_ne_bytes()),
        (kind::BOOL, Some(value)) => match value.as_bool() {
            Some(truth) => write(&[truth.into()]),
            None => raise!(t, TypeError, "attribute value type must be bool"),
        },
        (kind::CHARACTER, Some(value)) => match value.downcast().and_then(Str::as_ascii).filter(|text| text.len() == 1)
        {
            Some(character) => write(character.as_bytes()),
            None => raise!(t, TypeError, "bad argument type for built-in operation"),
        },
        (kind::STRING | kind::INLINE_STRING, _) => raise!(t, TypeError, "readonly attribute"),
        (other, Some(value)) => {
            let Some((size, is_signed, name)) = integer(other) else {
                raise!(t, SystemError, "bad memberdescr type for {}", member.name()?)
            };
            let (number, warning) = narrow(t, &value, size, is_signed, name)?;
            write(&number.to_le_bytes()[..size]);
            warning
                .map_or(Ok(()), |warning| exception::warn(t, exception::RuntimeWarning::static_type(), &warning, 1))?;
        }
    }
    Ok(())
}

/// The number for an integer member, with a warning if it does not fit.
fn narrow(t: &Thread, value: &Value, size: usize, is_signed: bool, name: &str) -> PyResult<(i128, Option<String>)> {
    let (value, is_wide_unsigned) = (number::index(t, value)?, !is_signed && size >= 4);
    let number: i128 = match is_wide_unsigned && number::to_isize_clamped(t, &value)? >= 0 {
        true => number::to_u64(t, &value)?.into(),
        false => number::to_i64(t, &value)?.into(),
    };
    let least = if is_signed { -1 << (size * 8 - 1) } else { 0 };
    let warning = match number {
        ..0 if is_wide_unsigned => Some("Writing negative value into unsigned field".to_owned()),
        _ if (least..least + (1 << (size * 8))).contains(&number) => None,
        _ => Some(format!("Truncation of value to {name}")),
    };
    Ok((number, warning))
}
