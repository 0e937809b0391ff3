//! The descriptors for the fields of structs and unions.

use crate::array::until_nul;
use crate::ctype::{CType, Kind};
use crate::data::{CData, Place};
use crate::scalar::{Basic, Image, Scalar};
use crate::{assigned, is_instance, wide};
use std::cell::Cell;
use taipan_core::prelude::*;

#[derive(Clone, Copy)]
struct Bits {
    size: u32,
    offset: u32,
}

impl Bits {
    fn extract(self, unit: u64, is_signed: bool) -> u64 {
        let (at_top, spare) = (unit << (u64::BITS - self.size - self.offset), u64::BITS - self.size);
        if is_signed { (at_top as i64 >> spare) as u64 } else { at_top >> spare }
    }

    fn insert(self, unit: u64, bits: u64) -> u64 {
        let mask = u64::MAX >> (u64::BITS - self.size) << self.offset;
        unit & !mask | bits << self.offset & mask
    }
}

/// How a field is read and written.
#[derive(Clone, Copy)]
enum Access {
    Whole,
    Bits(Scalar, Bits),
    /// An array of characters, which stands for the string in it.
    Bytes,
    Text,
}

/// A field of a struct or union.
#[class("ctypes.CField")]
pub struct CField {
    header: Header,
    pub name: Ref<Str>,
    pub member: Ref<Type>,
    pub offset: usize,
    size: usize,
    pub index: isize,
    #[untraced]
    access: Access,
    pub is_anonymous: Cell<bool>,
}

impl CField {
    fn bits(&self) -> Option<Bits> {
        if let Access::Bits(_, bits) = self.access { Some(bits) } else { None }
    }

    /// Whether the field lies where its type would naturally be.
    pub fn is_aligned(&self, member: &CType) -> bool {
        self.bits().is_some() || self.offset.is_multiple_of(member.alignment.get().max(1))
    }

    /// The same field as the record that holds `outer` sees it.
    pub fn seen_through(&self, outer: &Self) -> Ref<Self> {
        Self {
            header: Header::new(),
            name: self.name.clone(),
            member: self.member.clone(),
            offset: self.offset.saturating_add(outer.offset),
            index: self.index.wrapping_add(outer.index),
            is_anonymous: Cell::new(false),
            ..*self
        }
        .allocate()
    }

    #[inline]
    fn locate<'a>(&self, t: &Thread, instance: &'a Value) -> PyResult<(&'a CData, *mut u8)> {
        let Some(whole) = instance.downcast::<CData>() else { raise!(t, TypeError, "not a ctype instance") };
        whole.check_room(t, self.offset.saturating_add(self.size))?;
        Ok((whole, whole.start().wrapping_add(self.offset)))
    }
}

fn bit_field(t: &Thread, name: &str, class: &Type, size: isize, offset: Option<isize>) -> PyResult<Access> {
    let ctype = CType::concrete(t, class)?;
    let Some(scalar) = ctype.scalar().filter(|scalar| scalar.basic.is_integer()) else {
        raise!(t, TypeError, "bit fields not allowed for type {}", class.name());
    };
    if !(1..=255).contains(&size) {
        raise!(t, ValueError, "bit size of field {name} out of range, got {size}");
    }
    let (offset, available) = (offset.unwrap_or(0), 8 * ctype.size.get() as isize);
    if !(0..=255).contains(&offset) {
        raise!(t, ValueError, "bit offset of field {name} out of range, got {offset}");
    }
    if offset + size > available {
        raise!(t, ValueError, "bit field {name} overflows its type ({offset} + {size} > {available})");
    }
    Ok(Access::Bits(scalar, Bits { size: size as u32, offset: offset as u32 }))
}

#[slot(
    CField,
    new,
    "CField(*, name, type, byte_size, byte_offset, index, _internal_use, bit_size=None, bit_offset=None)"
)]
#[expect(clippy::too_many_arguments, reason = "`ctypes._layout` calls it so")]
fn new(
    t: &Thread,
    _class: &Type,
    name: &Str,
    member: &Value,
    size: isize,
    offset: isize,
    index: isize,
    is_internal: bool,
    bit_size: Option<isize>,
    bit_offset: Option<isize>,
) -> PyResult<Ref<CField>> {
    let shown = || ops::repr(t, &name.as_value());
    if !is_internal {
        raise!(t, TypeError, "cannot create type object");
    }
    let Ok(size) = usize::try_from(size) else {
        raise!(t, ValueError, "byte size of field {} must not be negative, got {size}", shown()?);
    };
    let (Some(member), Some(ctype)) = (member.downcast::<Type>(), CType::of_class(member)) else {
        raise!(t, TypeError, "type of field {} must be a C type", shown()?);
    };
    if size != ctype.size.get() {
        raise!(
            t,
            ValueError,
            "byte size of field {} ({size}) does not match type size ({})",
            shown()?,
            ctype.size.get()
        );
    }
    let access = match (bit_size, ctype.kind, ctype.basic_item()) {
        (Some(bit_size), ..) => bit_field(t, shown()?.to_str(t)?, member, bit_size, bit_offset)?,
        _ if bit_offset.is_some() => {
            raise!(t, ValueError, "field {}: bit_offset must be specified if bit_size is", shown()?)
        }
        (_, Kind::Array, Some(Basic::Char)) => Access::Bytes,
        (_, Kind::Array, Some(Basic::WideChar)) => Access::Text,
        _ => Access::Whole,
    };
    let (name, member, offset, is_anonymous) =
        (name.to_exact().intern(), member.to_ref(), offset as usize, false.into());
    Ok(CField { header: Header::new(), name, member, offset, size, index, access, is_anonymous }.allocate())
}

#[slot(CField, descriptor_get)]
fn get(t: &Thread, this: &CField, instance: Option<&Value>, _owner: Option<&Value>) -> PyResult {
    let Some(instance) = instance else { return Ok(this.to_value()) };
    let (whole, start) = this.locate(t, instance)?;
    // SAFETY: `locate` found room for the field.
    unsafe {
        match this.access {
            Access::Bits(scalar, bits) if matches!(CType::concrete(t, &this.member)?.kind, Kind::Fundamental(_)) => {
                let number = bits.extract(scalar.load(start).word(), scalar.basic.is_signed());
                scalar.basic.decode(t, &Image::of_word(number))
            }
            Access::Whole | Access::Bits(..) => Place::new(whole, this.index, &this.member, start).get(t),
            Access::Bytes => Ok(Bytes::new(until_nul(std::slice::from_raw_parts(start, this.size))).into()),
            Access::Text => wide::read(t, start, this.size / wide::UNIT),
        }
    }
}

#[slot(CField, descriptor_set)]
fn set(t: &Thread, this: &CField, instance: &Value, value: Option<&Value>) -> PyResult<()> {
    let ((whole, start), value) = (this.locate(t, instance)?, assigned(t, value)?);
    // SAFETY: `locate` found room for the field, and no Python runs while the slice is in use.
    let room = || unsafe { std::slice::from_raw_parts_mut(start, this.size) };
    match this.access {
        // SAFETY: as above.
        Access::Whole => unsafe { Place::new(whole, this.index, &this.member, start) }.set(t, value, this.size),
        Access::Bits(scalar, bits) => {
            let number = match value.downcast::<CData>() {
                Some(source) if is_instance(t, value, &this.member)? => scalar.reorder(source.image()),
                _ => scalar.basic.encode(t, value)?.0,
            };
            // SAFETY: as above.
            unsafe { scalar.store(start, Image::of_word(bits.insert(scalar.load(start).word(), number.word()))) };
            Ok(())
        }
        Access::Bytes => {
            let Some(bytes) = value.downcast::<Bytes>().map(|bytes| until_nul(bytes.as_slice())) else {
                raise!(t, TypeError, "expected bytes, {} found", value.type_name());
            };
            let Some((filled, rest)) = room().split_at_mut_checked(bytes.len()) else {
                raise!(t, ValueError, "bytes too long ({}, maximum length {})", bytes.len(), this.size);
            };
            filled.copy_from_slice(bytes);
            rest.iter_mut().take(1).for_each(|end| *end = 0);
            Ok(())
        }
        Access::Text => {
            let (text, limit) = (wide::argument(t, value)?, this.size / wide::UNIT);
            if text.len() > limit {
                raise!(t, ValueError, "string too long ({}, maximum length {limit})", text.len());
            }
            wide::write(text, room());
            whole.keep(t, this.index, Some(value.clone()))
        }
    }
}

#[slot(CField, repr)]
fn repr(t: &Thread, this: &CField) -> PyResult<String> {
    let extent = match this.bits() {
        Some(Bits { size, offset }) => format!("bit_size={size}, bit_offset={offset}"),
        None => format!("size={}", this.size),
    };
    let name = ops::repr(t, &this.name.as_value())?;
    Ok(format!("<ctypes.CField {name} type={}, ofs={}, {extent}>", this.member.name(), this.offset))
}

/// The field's name.
#[getter(CField, "name")]
fn name(this: &CField) -> Ref<Str> {
    this.name.clone()
}

/// The field's C type.
#[getter(CField, "type")]
fn member(this: &CField) -> Ref<Type> {
    this.member.clone()
}

/// Where the field starts, or the integer that holds its bits.
#[getter(CField, "byte_offset")]
fn byte_offset(this: &CField) -> usize {
    this.offset
}

/// The same as byte_offset.
#[getter(CField, "offset")]
fn offset(this: &CField) -> usize {
    this.offset
}

/// The size of the field's type.
#[getter(CField, "byte_size")]
fn byte_size(this: &CField) -> usize {
    this.size
}

/// The same as byte_size, but for a bit field bit_size << 16 | bit_offset.
#[getter(CField, "size")]
fn size(this: &CField) -> usize {
    this.bits().map_or(this.size, |bits| (bits.size << 16 | bits.offset) as usize)
}

/// How many bits the field has.
#[getter(CField, "bit_size")]
fn bit_size(this: &CField) -> i128 {
    this.bits().map_or(8 * this.size as i128, |bits| bits.size.into())
}

/// How far a bit field is shifted within its integer.
#[getter(CField, "bit_offset")]
fn bit_offset(this: &CField) -> u32 {
    this.bits().map_or(0, |bits| bits.offset)
}

/// Whether the field was declared with a number of bits.
#[getter(CField, "is_bitfield")]
fn is_bit_field(this: &CField) -> bool {
    this.bits().is_some()
}

/// Whether the field is named in _anonymous_.
#[getter(CField, "is_anonymous")]
fn is_anonymous(this: &CField) -> bool {
    this.is_anonymous.get()
}
