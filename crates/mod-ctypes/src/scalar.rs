//! C's basic types, and conversions between their bytes and Python's values.

use crate::abi::{f64_to_long_double, long_double_to_f64};
use crate::libffi::{Code, FfiType};
use crate::wide;
use std::ffi::CStr;
use taipan_capi::{Exposed, unbox};
use taipan_ccall::Number::{self, *};
use taipan_core::Complex;
use taipan_core::prelude::*;

/// The letters that `_type_` may be.
pub const LETTERS: &str = "cbBhHiIlLdDFGfuzZqQPOv?g";

#[derive(Clone, Copy, PartialEq)]
pub enum Basic {
    Number(Number),
    /// COM's: a `short` that is -1 for true.
    VariantBool,
    Char,
    WideChar,
    LongDouble,
    FloatComplex,
    DoubleComplex,
    LongDoubleComplex,
    CharPointer,
    WideCharPointer,
    VoidPointer,
    Object,
}

/// The bytes of any basic type, in native order, with zeros after them.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
pub struct Image(pub [[u8; 16]; 2]);

impl Image {
    #[inline]
    pub fn of_word(word: u64) -> Self {
        Self([u128::from(word).to_le_bytes(), [0; 16]])
    }

    #[inline]
    pub fn of_address<T>(address: *const T) -> Self {
        Self::of_word(address as u64)
    }

    fn of_words(first: u64, second: u64) -> Self {
        Self([(u128::from(second) << 64 | u128::from(first)).to_le_bytes(), [0; 16]])
    }

    /// # Safety
    /// `size` bytes must be readable, and fit.
    #[inline]
    pub unsafe fn load(source: *const u8, size: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            match size {
                1 => Self::of_word(source.read().into()),
                2 => Self::of_word(source.cast::<u16>().read_unaligned().into()),
                4 => Self::of_word(source.cast::<u32>().read_unaligned().into()),
                8 => Self::of_word(source.cast::<u64>().read_unaligned()),
                _ => {
                    let mut image = Self::default();
                    image.as_mut_ptr().copy_from_nonoverlapping(source, size);
                    image
                }
            }
        }
    }

    /// # Safety
    /// `size` bytes must be writable, and no more than this has.
    #[inline]
    pub unsafe fn store(&self, target: *mut u8, size: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            match size {
                1 => target.write(self.word() as u8),
                2 => target.cast::<u16>().write_unaligned(self.word() as u16),
                4 => target.cast::<u32>().write_unaligned(self.word() as u32),
                8 => target.cast::<u64>().write_unaligned(self.word()),
                _ => target.copy_from_nonoverlapping(self.0.as_ptr().cast(), size),
            }
        }
    }

    #[inline]
    pub fn word(&self) -> u64 {
        u128::from_le_bytes(self.0[0]) as u64
    }

    fn second_word(&self) -> u64 {
        (u128::from_le_bytes(self.0[0]) >> 64) as u64
    }

    #[inline]
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}

/// A value as C has it, and the object that it points into.
pub type Encoded = (Image, Option<Value>);

impl Basic {
    pub fn from_letter(letter: u8) -> Option<Self> {
        Some(match letter {
            b'v' => Self::VariantBool,
            b'c' => Self::Char,
            b'u' => Self::WideChar,
            b'g' => Self::LongDouble,
            b'F' => Self::FloatComplex,
            b'D' => Self::DoubleComplex,
            b'G' => Self::LongDoubleComplex,
            b'z' => Self::CharPointer,
            b'Z' => Self::WideCharPointer,
            b'P' => Self::VoidPointer,
            b'O' => Self::Object,
            // These two are only `struct`'s.
            b'n' | b'N' => return None,
            _ => Self::Number(Number::of_letter(letter)?),
        })
    }

    #[inline]
    pub fn ffi_type(self) -> FfiType {
        match self {
            Self::Number(I8) | Self::Char => FfiType::plain(Code::I8, 1),
            Self::Number(U8 | Bool) => FfiType::plain(Code::U8, 1),
            Self::Number(I16) | Self::VariantBool => FfiType::plain(Code::I16, 2),
            Self::Number(U16) => FfiType::plain(Code::U16, 2),
            Self::Number(I32) | Self::WideChar => FfiType::INT,
            Self::Number(U32) => FfiType::plain(Code::U32, 4),
            Self::Number(I64) => FfiType::plain(Code::I64, 8),
            Self::Number(U64) => FfiType::WORD,
            Self::Number(F32) => FfiType::FLOAT,
            Self::Number(F64) => FfiType::DOUBLE,
            Self::LongDouble => FfiType::LONG_DOUBLE,
            Self::FloatComplex => FfiType::compound(Code::Complex, 8, 4, &[Some(&FfiType::FLOAT), None]),
            Self::DoubleComplex => FfiType::compound(Code::Complex, 16, 8, &[Some(&FfiType::DOUBLE), None]),
            Self::LongDoubleComplex => FfiType::compound(Code::Complex, 32, 16, &[Some(&FfiType::LONG_DOUBLE), None]),
            Self::CharPointer | Self::WideCharPointer | Self::VoidPointer | Self::Object => FfiType::POINTER,
        }
    }

    pub fn is_signed(self) -> bool {
        self == Self::VariantBool || matches!(self, Self::Number(number) if number.is_signed())
    }

    pub fn is_integer(self) -> bool {
        self == Self::VariantBool || matches!(self, Self::Number(number) if !number.is_float())
    }

    pub fn is_pointer(self) -> bool {
        self.ffi_type().code == Code::Pointer
    }

    pub fn has_other_byte_order(self) -> bool {
        matches!(self, Self::Number(_) | Self::FloatComplex | Self::DoubleComplex)
    }

    /// Bits beyond the type's size are ignored.
    ///
    /// # Safety
    /// If this is a pointer to text or to an object, it must be null or valid.
    #[inline]
    pub unsafe fn decode(self, t: &Thread, image: &Image) -> PyResult {
        let word = image.word();
        let single = |bits: u64| f64::from(f32::from_bits(bits as u32));
        Ok(match self {
            Self::Number(I8) => (word as i8).into(),
            Self::Number(U8) => (word as u8).into(),
            Self::Number(I16) => (word as i16).into(),
            Self::Number(U16) => (word as u16).into(),
            Self::Number(I32) => (word as i32).into(),
            Self::Number(U32) => (word as u32).into(),
            Self::Number(I64) => (word as i64).into(),
            Self::Number(U64) => word.into(),
            Self::Number(Bool) => (word as u8 != 0).into(),
            Self::VariantBool => (word as u16 != 0).into(),
            Self::Char => Bytes::new(&[word as u8]).into(),
            Self::WideChar => wide::decode(t, &[word as u32])?,
            Self::Number(F32) => single(word).into(),
            Self::Number(F64) => f64::from_bits(word).into(),
            Self::LongDouble => long_double_to_f64(image.0[0]).into(),
            Self::FloatComplex => Complex::new(single(word), single(word >> 32)).into(),
            Self::DoubleComplex => Complex::new(f64::from_bits(word), f64::from_bits(image.second_word())).into(),
            Self::LongDoubleComplex => {
                Complex::new(long_double_to_f64(image.0[0]), long_double_to_f64(image.0[1])).into()
            }
            Self::Object if word == 0 => raise!(t, ValueError, "PyObject is NULL"),
            _ if word == 0 => Value::none(),
            Self::VoidPointer => word.into(),
            // SAFETY: the caller's promise.
            Self::CharPointer => Bytes::new(unsafe { CStr::from_ptr(word as *const _) }.to_bytes()).into(),
            // SAFETY: the caller's promise.
            Self::WideCharPointer => unsafe { wide::read(t, word as *const _, usize::MAX) }?,
            // SAFETY: the caller's promise. The `id` of an immediate is its word, so that serves too.
            Self::Object => unbox(unsafe { Borrowed::from_word(word) }).to_value(),
        })
    }

    /// Integers wrap round, as they do in C.
    #[inline]
    pub fn encode(self, t: &Thread, value: &Value) -> PyResult<Encoded> {
        let single = |number: f64| u64::from((number as f32).to_bits());
        let image = match self {
            Self::Number(Bool) => Image::of_word(ops::truth(t, value)?.into()),
            Self::VariantBool => Image::of_word(if ops::truth(t, value)? { u16::MAX.into() } else { 0 }),
            Self::Char => Image::of_word(character(t, value)?.into()),
            Self::WideChar => Image::of_word(wide_character(t, value)?.into()),
            Self::Number(F32) => Image::of_word(single(number::to_f64(t, value)?)),
            Self::Number(F64) => Image::of_word(number::to_f64(t, value)?.to_bits()),
            Self::Number(_) => Image::of_word(wrapped(t, value)?),
            Self::LongDouble => Image([f64_to_long_double(number::to_f64(t, value)?), [0; 16]]),
            Self::FloatComplex | Self::DoubleComplex | Self::LongDoubleComplex => {
                let taipan_numeric::Complex { re, im } = number::to_complex(t, value)?;
                match self {
                    Self::FloatComplex => Image::of_word(single(im) << 32 | single(re)),
                    Self::DoubleComplex => Image::of_words(re.to_bits(), im.to_bits()),
                    _ => Image([re, im].map(f64_to_long_double)),
                }
            }
            Self::Object => {
                let exposed = Exposed::of(value).into_boxed();
                return Ok((Image::of_word(exposed.word()), Some(exposed)));
            }
            Self::CharPointer | Self::WideCharPointer | Self::VoidPointer => return self.encode_pointer(t, value),
        };
        Ok((image, None))
    }

    fn encode_pointer(self, t: &Thread, value: &Value) -> PyResult<Encoded> {
        let inside = |bytes: Ref<Bytes>| Ok((Image::of_address(bytes.data()), Some(bytes.into())));
        let name = || value.type_name();
        match self {
            _ if value.is_none() => Ok((Image::default(), None)),
            _ if number::is_int(value) => Ok((Image::of_word(wrapped(t, value)?), None)),
            Self::CharPointer if let Some(bytes) = value.downcast::<Bytes>() => inside(bytes.to_ref()),
            Self::CharPointer => {
                raise!(t, TypeError, "bytes or integer address expected instead of {} instance", name())
            }
            Self::WideCharPointer if let Some(text) = value.downcast::<Str>() => inside(wide::encode(t, text)?),
            Self::WideCharPointer => {
                raise!(t, TypeError, "unicode string or integer address expected instead of {} instance", name())
            }
            _ => raise!(t, TypeError, "cannot be converted to pointer"),
        }
    }
}

#[inline]
fn wrapped(t: &Thread, value: &Value) -> PyResult<u64> {
    value.as_small().map_or_else(|| number::to_u64_masked(t, value), |small| Ok(small as u64))
}

fn character(t: &Thread, value: &Value) -> PyResult<u8> {
    const EXPECTED: &str = "one character bytes, bytearray, or an integer in range(256) expected";
    let only = |kind: &str, bytes: &[u8]| match bytes {
        &[byte] => Ok(byte),
        _ => raise!(t, TypeError, "{EXPECTED}, not {kind} of length {}", bytes.len()),
    };
    if let Some(bytes) = value.downcast::<Bytes>() {
        only("bytes", bytes.as_slice())
    } else if let Some(array) = value.downcast::<ByteArray>() {
        only("bytearray", &array.view())
    } else if number::is_int(value) {
        let byte = number::as_i64(value).and_then(|number| u8::try_from(number).ok());
        byte.ok_or_else(|| error!(t, TypeError, "integer not in range(256)"))
    } else {
        raise!(t, TypeError, "{EXPECTED}, not {}", value.class().full_name())
    }
}

fn wide_character(t: &Thread, value: &Value) -> PyResult<u32> {
    match value.downcast::<Str>() {
        Some(text) if text.len() == 1 => Ok(text.as_text().at(0)),
        Some(text) => raise!(t, TypeError, "a unicode character expected, not a string of length {}", text.len()),
        None => raise!(t, TypeError, "a unicode character expected, not instance of {}", value.class().full_name()),
    }
}

/// A basic type as it lies in memory.
#[derive(Clone, Copy)]
pub struct Scalar {
    pub basic: Basic,
    pub letter: u8,
    size: u8,
    is_swapped: bool,
}

impl Scalar {
    pub fn from_letter(letter: u8) -> Option<Self> {
        let basic = Basic::from_letter(letter)?;
        Some(Self { basic, letter, size: basic.ffi_type().size as u8, is_swapped: false })
    }

    pub fn swapped(self) -> Self {
        Self { is_swapped: true, ..self }
    }

    /// In the syntax of `struct`, with standard sizes.
    pub fn format(self) -> String {
        let letter = match self.letter {
            b'l' => 'q',
            b'L' => 'Q',
            letter => letter.into(),
        };
        format!("{}{letter}", if self.is_swapped { '>' } else { '<' })
    }

    /// Converts between native order and this type's.
    #[inline]
    pub fn reorder(self, mut image: Image) -> Image {
        if self.is_swapped {
            let bytes = &mut image.0.as_flattened_mut()[..self.size.into()];
            bytes.chunks_exact_mut(self.basic.ffi_type().alignment()).for_each(<[u8]>::reverse);
        }
        image
    }

    /// # Safety
    /// A value of this type must be there.
    #[inline]
    pub unsafe fn load(self, source: *const u8) -> Image {
        // SAFETY: the caller's promise.
        self.reorder(unsafe { Image::load(source, self.size.into()) })
    }

    /// # Safety
    /// There must be room for this type.
    #[inline]
    pub unsafe fn store(self, target: *mut u8, image: Image) {
        // SAFETY: the caller's promise.
        unsafe { self.reorder(image).store(target, self.size.into()) }
    }

    /// # Safety
    /// A valid value of this type must be there.
    #[inline]
    pub unsafe fn read(self, t: &Thread, source: *const u8) -> PyResult {
        // SAFETY: the caller's promise.
        unsafe { self.basic.decode(t, &self.load(source)) }
    }

    /// Returns the object that must outlive what was written.
    ///
    /// # Safety
    /// There must be room for this type.
    #[inline]
    pub unsafe fn write(self, t: &Thread, target: *mut u8, value: &Value) -> PyResult<Option<Value>> {
        let (image, kept) = self.basic.encode(t, value)?;
        // SAFETY: the caller's promise.
        unsafe { self.store(target, image) };
        Ok(kept)
    }
}
