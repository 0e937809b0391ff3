//! Putting arguments straight into registers, without libffi.

use super::argument::{Argument, Prepared};
use super::conversion::{Conversion, Converter};
use crate::ctype::CType;
use crate::libffi::Code;
use crate::scalar::Basic;
use taipan_ccall::{Call, MAX_ARGUMENTS, Number};
use taipan_core::prelude::*;

/// `None` for what is no number or pointer.
#[inline]
fn push(call: &mut Call, code: Code, word: u64) -> Option<()> {
    match code {
        Code::I8 => call.push_word(word as i8 as u64),
        Code::U8 => call.push_word((word as u8).into()),
        Code::I16 => call.push_word(word as i16 as u64),
        Code::U16 => call.push_word((word as u16).into()),
        Code::I32 => call.push_word(word as i32 as u64),
        Code::U32 => call.push_word((word as u32).into()),
        Code::I64 | Code::U64 | Code::Pointer => call.push_word(word),
        Code::Float => call.push_single(f32::from_bits(word as u32)),
        Code::Double => call.push_double(f64::from_bits(word)),
        Code::Void | Code::LongDouble | Code::Struct | Code::Complex => return None,
    }
    Some(())
}

#[inline]
pub fn push_converted(call: &mut Call, arguments: &[Argument]) -> Option<()> {
    (arguments.len() <= MAX_ARGUMENTS).then_some(())?;
    arguments.iter().try_for_each(|argument| push(call, argument.passed_as.code, argument.image.word()))
}

/// Takes the commonest values as they are. `None` leaves the whole call to the converters.
#[inline]
pub fn push_unconverted(call: &mut Call, given: &[Value], converters: &[Converter]) -> Option<()> {
    (given.len() <= MAX_ARGUMENTS).then_some(())?;
    for (at, value) in given.iter().enumerate() {
        let (code, word) = match converters.get(at) {
            None if let Some(number) = value.as_small() => (Code::I32, number as u64),
            None => (Code::Pointer, bytes_address(value).or_else(|| Some(reference(value)?.0))?),
            Some(Converter::BuiltIn(conversion, class)) if !class.class().is_heap() => {
                declared(*conversion, class, value)?
            }
            Some(_) => return None,
        };
        push(call, code, word)?;
    }
    Some(())
}

#[inline]
fn bytes_address(value: &Value) -> Option<u64> {
    if value.is_none() { Some(0) } else { Some(value.downcast_exact::<Bytes>()?.data() as u64) }
}

/// The address and the instance that `byref` was given.
#[inline]
fn reference(value: &Value) -> Option<(u64, &Value)> {
    let prepared = value.downcast_exact::<Prepared>().filter(|prepared| prepared.letter == b'P')?;
    Some((prepared.argument.image.word(), prepared.object()?))
}

#[inline]
fn declared(conversion: Conversion, class: &Type, value: &Value) -> Option<(Code, u64)> {
    let address = match conversion {
        Conversion::Simple => {
            return Some(match CType::of(class)?.basic()? {
                Basic::Number(Number::F64) => (Code::Double, value.as_immediate_float()?.to_bits()),
                Basic::Number(Number::F32) => (Code::Float, (value.as_immediate_float()? as f32).to_bits().into()),
                Basic::Number(Number::Bool) | Basic::VariantBool => return None,
                basic => (basic.ffi_type().code, value.as_small().filter(|_| basic.is_integer())? as u64),
            });
        }
        Conversion::VoidPointer if let Some(address) = value.as_small() => address as u64,
        Conversion::VoidPointer => bytes_address(value).or_else(|| Some(reference(value)?.0))?,
        Conversion::CharPointer => bytes_address(value)?,
        Conversion::Pointer => {
            let item = CType::of(class)?.item.get()?;
            reference(value).filter(|(_, target)| target.class().is(&item))?.0
        }
        Conversion::Instance | Conversion::WideCharPointer => return None,
    };
    Some((Code::Pointer, address))
}
