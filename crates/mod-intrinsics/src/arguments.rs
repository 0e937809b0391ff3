//! From Python's values to C's. Nothing is truncated, and no buffer is copied.

use std::fmt;

use taipan_ccall::Call;
use taipan_core::buffer::Order;
use taipan_core::prelude::*;
use taipan_manifest::foreign::{CType, Fit, Form, Given, Items, Number};

use crate::Pointer;

#[inline]
pub fn classify(value: &Value) -> Given {
    match () {
        _ if value.is_small() => Given::Int,
        _ if value.as_bool().is_some() => Given::Bool,
        _ if number::is_int(value) => Given::Int,
        _ if number::as_f64(value).is_some() => Given::Float,
        _ if value.is_none() => Given::None,
        _ if value.is_instance::<Str>() => Given::Text,
        _ if value.is_exactly::<Pointer>() => Given::Pointer,
        _ => Given::Other,
    }
}

/// Names an argument in a message.
#[derive(Clone, Copy)]
struct Place<'a> {
    function: &'a str,
    index: usize,
    param: CType,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}() argument {} ({})", self.function, self.index + 1, self.param)
    }
}

impl Place<'_> {
    #[cold]
    fn wrong_type(self, t: &Thread, value: &Value) -> Raised {
        let expected = match self.param.form {
            Form::Number(Number::Bool) => "bool",
            Form::Number(number) if number.is_float() => "a real number",
            Form::Number(_) | Form::Void => "int",
            Form::Text => "str",
            Form::Opaque => "Pointer",
            Form::Items(_) => "a buffer",
        };
        let or_none = if self.param.is_nullable { " or None" } else { "" };
        error!(t, TypeError, "{self} must be {expected}{or_none}, not {}", value.type_name())
    }
}

/// The arguments of one call. It points into the values that it was made from.
#[derive(Default)]
pub struct Arguments {
    pub call: Call,
    /// These keep the memory where it is.
    exports: Vec<Buffer>,
}

impl Arguments {
    #[inline]
    pub fn convert(&mut self, t: &Thread, function: &str, params: &[CType], values: &[Value]) -> PyResult<()> {
        for (index, (&param, value)) in params.iter().zip(values).enumerate() {
            match param.form {
                Form::Number(Number::F64) if let Some(number) = value.as_immediate_float() => {
                    self.call.push_double(number)
                }
                Form::Number(kind) if let Some(number) = value.as_small().filter(|&it| kind.holds(it.into())) => {
                    self.call.push_word(number as u64);
                }
                _ => self.push(t, Place { function, index, param }, value)?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn push(&mut self, t: &Thread, place: Place, value: &Value) -> PyResult<()> {
        let given = classify(value);
        match place.param.form {
            _ if place.param.fit(given) == Fit::Wrong => return Err(place.wrong_type(t, value)),
            Form::Number(number) if number.is_float() => self.push_float(t, place, number, value)?,
            Form::Number(number) => self.call.push_word(integer(t, place, number, value)?),
            Form::Items(items) if given == Given::Other => self.push_items(t, place, items, value)?,
            _ if let Some(pointer) = value.downcast_exact::<Pointer>() => self.call.push_word(pointer.address),
            _ if let Some(text) = value.downcast::<Str>() => match text.to_str(t)? {
                text if text.contains('\0') => raise!(t, ValueError, "{place} has a null character"),
                text => self.call.push_word(text.as_ptr() as u64),
            },
            _ => place.param.passed_as().for_each(|_| self.call.push_word(0)),
        }
        Ok(())
    }

    #[inline]
    fn push_float(&mut self, t: &Thread, place: Place, kind: Number, value: &Value) -> PyResult<()> {
        let number = match number::as_f64(value) {
            Some(number) => number,
            None if number::is_real(value) => number::to_f64(t, value)?,
            None => return Err(place.wrong_type(t, value)),
        };
        match kind {
            Number::F64 => self.call.push_double(number),
            _ if (number as f32).is_infinite() && number.is_finite() => {
                raise!(t, OverflowError, "{place} is too large")
            }
            _ => self.call.push_single(number as f32),
        }
        Ok(())
    }

    fn push_items(&mut self, t: &Thread, place: Place, items: Items, value: &Value) -> PyResult<()> {
        if !Buffer::is_supported_by(value) {
            return Err(place.wrong_type(t, value));
        }
        let export = Buffer::strided(t, value)?;
        let (view, size) = (export.view(), items.item.size());
        if item_of(view.format().to_bytes(), view.item_size()) != Some(items.item) {
            let (wanted, format) = (items.item.name(), view.format().to_string_lossy());
            raise!(t, TypeError, "{place} must be a buffer of {wanted}, not of format '{format}'");
        }
        if !items.is_const && !view.is_writable() {
            raise!(t, TypeError, "{place} must be writable, but this {} is read-only", value.type_name());
        }
        // An empty buffer may start anywhere, but a Rust slice must be aligned and not null even then.
        let start = if view.is_empty() { size } else { view.start() as usize };
        if !view.is_contiguous(Order::C) || !start.is_multiple_of(size) {
            raise!(t, TypeError, "{place} must be C-contiguous and aligned");
        }
        self.call.push_word(start as u64);
        if items.is_counted {
            self.call.push_word((view.len() / size) as u64);
        }
        self.exports.push(export);
        Ok(())
    }
}

#[inline]
fn integer(t: &Thread, place: Place, kind: Number, value: &Value) -> PyResult<u64> {
    if !number::has_index(value) {
        return Err(place.wrong_type(t, value));
    }
    let number = number::to_i128_clamped(t, value)?;
    if !kind.holds(number) {
        let (least, greatest) = kind.bounds();
        raise!(t, OverflowError, "{place} must be from {least} to {greatest}");
    }
    Ok(number as u64)
}

/// What a buffer holds, if that is numbers in this machine's byte order.
fn item_of(format: &[u8], item_size: usize) -> Option<Number> {
    const NATIVE: u8 = if cfg!(target_endian = "little") { b'<' } else { b'>' };
    let (&[letter] | &[b'@' | b'=' | NATIVE, letter]) = format else { return None };
    match (letter, item_size) {
        (b'l', 4) => Some(Number::I32),
        (b'L', 4) => Some(Number::U32),
        _ => Number::of_letter(letter).filter(|item| item.size() == item_size),
    }
}
