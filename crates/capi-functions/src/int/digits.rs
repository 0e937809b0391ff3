//! Ints of any size, to and from arrays of bytes and of 30-bit digits.

use super::view;
use crate::prelude::*;
use taipan_core::number::{BoxedInt, IntView, OrRaise};
use taipan_numeric::limbs::{self, DIGIT_BITS, Limbs};
use taipan_numeric::{big, small};

/// The flags of `PyLong_AsNativeBytes`. -1 stands for the defaults.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Flags(c_int);

impl Flags {
    const LITTLE_ENDIAN: c_int = 1;
    const NATIVE_ENDIAN: c_int = 2;
    const UNSIGNED: c_int = 4;
    const REJECT_NEGATIVE: c_int = 8;
    const ALLOW_INDEX: c_int = 16;

    fn chosen(self, flag: c_int) -> bool {
        self.0 != -1 && self.0 & flag != 0
    }

    fn is_little_endian(self) -> bool {
        if self.0 & Self::NATIVE_ENDIAN != 0 {
            cfg!(target_endian = "little")
        } else {
            self.chosen(Self::LITTLE_ENDIAN)
        }
    }
}

#[export]
fn _PyLong_FromByteArray(bytes: Array<u8>, len: isize, little_endian: c_int, signed: c_int) -> Value {
    let (bytes, little_endian, signed) = (bytes.first(len), little_endian != 0, signed != 0);
    small::from_bytes(bytes, little_endian, signed)
        .map_or_else(|| big::from_bytes(bytes, little_endian, signed).into(), Value::from)
}

#[export]
fn PyLong_FromNativeBytes(bytes: Array<u8>, len: isize, flags: Flags) -> Value {
    _PyLong_FromByteArray(bytes, len, flags.is_little_endian().into(), (!flags.chosen(Flags::UNSIGNED)).into())
}

#[export]
fn PyLong_FromUnsignedNativeBytes(bytes: Array<u8>, len: isize, flags: Flags) -> Value {
    _PyLong_FromByteArray(bytes, len, flags.is_little_endian().into(), 0)
}

#[export]
fn _PyLong_AsByteArray(
    t: &Thread,
    int: &Value,
    mut out: Room<u8>,
    len: isize,
    little_endian: c_int,
    signed: c_int,
    raises: c_int,
) -> PyResult<c_int> {
    let outcome = view(t, int)?.limbs().to_bytes(out.first(len), little_endian != 0, signed != 0);
    if raises == 0 && outcome.is_err() { Ok(-1) } else { outcome.or_raise(t).map(|()| 0) }
}

/// Writes the low bytes, and returns how many the whole number needs.
#[export]
fn PyLong_AsNativeBytes(t: &Thread, object: &Value, mut out: Room<u8>, len: isize, flags: Flags) -> PyResult<usize> {
    let room = usize::try_from(len).map_err(|_| bad_internal_call())?;
    let int = if flags.chosen(Flags::ALLOW_INDEX) { number::index(t, object)? } else { object.clone() };
    let Some(int) = IntView::of(&int) else { raise!(t, TypeError, "expect int, got {}", int.class().full_name()) };
    let int = int.limbs();
    if int.negative && flags.chosen(Flags::REJECT_NEGATIVE) {
        raise!(t, ValueError, "Cannot convert negative int");
    }
    let fits = int.to_bytes(out.first(len), flags.is_little_endian(), true).is_ok()
        || !int.negative && flags.0 & Flags::UNSIGNED != 0 && int.bit_length() <= 8 * room as u64;
    let with_sign = int.bit_length() as usize / 8 + 1;
    Ok(match int.digits().len() {
        ..=1 if fits && room > 0 => room.min(size_of::<isize>()),
        ..=1 if room > 0 && int.bit_length() == 8 * room as u64 && !int.negative => with_sign,
        ..=1 => size_of::<isize>(),
        _ if fits => with_sign.min(room),
        _ => with_sign,
    })
}

/// `PyLongLayout`: the bits in a digit, its size, and the least significant digit and byte first.
#[export]
fn PyLong_GetNativeLayout() -> *const [i8; 4] {
    &const { [DIGIT_BITS as i8, size_of::<u32>() as i8, -1, if cfg!(target_endian = "little") { -1 } else { 1 }] }
}

/// `PyLongExport`. The number is in `value` unless there are `digits`.
#[repr(C)]
struct Export {
    value: i64,
    /// A byte in C. With its padding, the struct is written in whole words.
    negative: u64,
    len: usize,
    digits: *const u32,
    owner: Option<Value>,
}

#[export]
fn PyLong_Export(t: &Thread, int: Borrowed, mut out: Out<Export>) -> PyResult<()> {
    let small = |value| Export { value, negative: 0, len: 0, digits: std::ptr::null(), owner: None };
    let fitting = taipan_capi::unbox(int).as_small();
    out.put(small(fitting.unwrap_or(0)));
    if fitting.is_some() {
        return Ok(());
    }
    let view = view(t, &int)?;
    out.put(number::as_i64(&int).map_or_else(
        || Export {
            value: 0,
            negative: view.limbs().negative.into(),
            len: view.limbs().digits().len(),
            // An exposed int is followed by its digits.
            digits: (int.word() as usize + size_of::<BoxedInt>()) as *const u32,
            owner: Some(int.to_value()),
        },
        small,
    ));
    Ok(())
}

#[export]
fn PyLong_FreeExport(export: &mut Export) {
    export.owner = None;
}

/// `PyLongWriter`.
struct Writer {
    negative: bool,
    digits: Vec<u32>,
}

#[export]
fn PyLongWriter_Create(t: &Thread, negative: c_int, len: isize, mut out: Out<*mut u32>) -> PyResult<*mut Writer> {
    out.put(std::ptr::null_mut());
    if len <= 0 {
        raise!(t, ValueError, "ndigits must be positive");
    }
    let mut digits = Vec::new();
    digits.try_reserve_exact(len as usize).map_err(|_| exception::memory_error(t))?;
    digits.resize(len as usize, 0);
    out.put(digits.as_mut_ptr());
    Ok(Box::into_raw(Box::new(Writer { negative: negative != 0, digits })))
}

#[export]
fn PyLongWriter_Finish(writer: Option<Box<Writer>>) -> Option<Value> {
    writer.map(|writer| number::from_limbs(Limbs::new(writer.negative, &limbs::from_digits(&writer.digits))))
}

#[export]
fn PyLongWriter_Discard(_writer: Option<Box<Writer>>) {}

#[export]
fn _PyLong_FromDigits(negative: c_int, len: isize, digits: Array<u32>) -> Value {
    number::from_limbs(Limbs::new(negative != 0, &limbs::from_digits(digits.first(len))))
}
