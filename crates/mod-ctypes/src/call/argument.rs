//! Arguments as C takes them.

use crate::CTYPES;
use crate::abi::MAX_IN_REGISTERS;
use crate::ctype::Kind;
use crate::data::CData;
use crate::libffi::{Code, FfiType};
use crate::scalar::{Basic, Image};
use taipan_ccall::Number;
use taipan_core::prelude::*;

#[derive(Clone, Trace)]
pub struct Argument {
    #[untraced]
    pub image: Image,
    #[untraced]
    pub passed_as: FfiType,
    /// What the argument points into or was taken from.
    pub kept: Option<Value>,
}

impl Argument {
    #[inline]
    pub fn encode(t: &Thread, basic: Basic, value: &Value) -> PyResult<Self> {
        basic.encode(t, value).map(|(image, kept)| Self { image, passed_as: basic.ffi_type(), kept })
    }

    #[inline]
    pub fn pointer(address: *const u8, owner: &CData) -> Self {
        Self { image: Image::of_address(address), passed_as: FfiType::POINTER, kept: Some(owner.to_value()) }
    }

    fn of_instance(t: &Thread, instance: &CData) -> PyResult<Self> {
        let ctype = instance.ctype(t)?;
        let image = match ctype.kind {
            Kind::Array => Image::of_address(instance.start()),
            Kind::Record if ctype.size.get() > MAX_IN_REGISTERS => Image::of_address(instance.start()),
            _ => instance.image(),
        };
        Ok(Self { image, passed_as: ctype.ffi_type(), kept: Some(instance.to_value()) })
    }

    /// What an object is passed as when no type has been declared for it. `position` counts from one.
    pub fn undeclared(t: &Thread, value: &Value, position: usize) -> PyResult<Self> {
        if number::is_int(value) {
            if !number::as_i128(value).is_some_and(|number| (i64::MIN.into()..=u64::MAX.into()).contains(&number)) {
                raise!(t, OverflowError, "int too long to convert");
            }
            Self::encode(t, Basic::Number(Number::I32), value)
        } else if value.is_none() || value.is_instance::<Bytes>() {
            Self::encode(t, Basic::CharPointer, value)
        } else if let Some(prepared) = value.downcast_exact::<Prepared>() {
            Ok(prepared.argument.clone())
        } else if let Some(instance) = value.downcast::<CData>() {
            Self::of_instance(t, instance)
        } else if let Some(text) = value.downcast::<Str>() {
            if taipan_text::search::find_char(text.as_text(), 0).is_some() {
                raise!(t, ValueError, "embedded null character");
            }
            Self::encode(t, Basic::WideCharPointer, value)
        } else {
            match substitute(t, value, |substitute| Self::undeclared(t, substitute, position))? {
                Some(argument) => Ok(argument),
                None => raise!(t, TypeError, "Don't know how to convert parameter {position}"),
            }
        }
    }

    /// Where libffi finds the value. A large struct is left where it is.
    pub fn location(&mut self) -> *mut u8 {
        let is_large = self.passed_as.code == Code::Struct && self.passed_as.size > MAX_IN_REGISTERS;
        if is_large { self.image.word() as *mut u8 } else { self.image.as_mut_ptr() }
    }
}

/// Converts an object's `_as_parameter_`, if it has one.
pub fn substitute<R>(t: &Thread, value: &Value, convert: impl FnOnce(&Value) -> PyResult<R>) -> PyResult<Option<R>> {
    let Some(substitute) = ops::find_attribute(t, value, intern!("_as_parameter_"))? else { return Ok(None) };
    t.check_stack(" while processing _as_parameter_")?;
    // The result goes through memory, so that a cycle of substitutes is no tail call, and uses up the stack.
    std::hint::black_box(convert(&substitute)).map(Some)
}

/// An argument that is ready to be passed to C.
#[class("_ctypes.CArgObject")]
pub struct Prepared {
    header: Header,
    /// The letter of the type that it was made for.
    pub letter: u8,
    pub argument: Argument,
}

impl Prepared {
    #[inline]
    pub fn new(letter: u8, argument: Argument) -> Ref<Self> {
        Self { header: Header::new(), letter, argument }.allocate()
    }

    #[inline]
    pub fn object(&self) -> Option<&Value> {
        self.argument.kept.as_ref()
    }
}

/// The object that the argument points into, or None.
#[getter(Prepared, "_obj")]
fn object(this: &Prepared) -> Value {
    this.object().into()
}

#[slot(Prepared, repr)]
fn repr(t: &Thread, this: &Prepared) -> PyResult<String> {
    let (letter, image) = (char::from(this.letter), &this.argument.image);
    // Unsigned numbers are shown as signed ones.
    let contents = match (letter, Basic::from_letter(this.letter.to_ascii_lowercase())) {
        ('b' | 'B' | 'h' | 'H' | 'i' | 'I' | 'l' | 'L' | 'q' | 'Q' | 'f' | 'd', Some(basic)) => {
            // SAFETY: it is a number.
            ops::repr(t, &unsafe { basic.decode(t, image) }?)?.to_string()
        }
        ('c', _) => match image.word() as u8 {
            byte @ b' '..=b'~' if byte != b'\\' && byte != b'\'' => format!("'{}'", char::from(byte)),
            byte => format!("'\\x{byte:02x}'"),
        },
        ('z' | 'Z' | 'P', _) if image.word() == 0 => "0x(nil)".into(),
        ('z' | 'Z' | 'P', _) => format!("{:#x}", image.word()),
        _ => return Ok(format!("<cparam '{letter}' at {:#x}>", this.as_value().word())),
    };
    Ok(format!("<cparam '{letter}' ({contents})>"))
}

/// Return a pointer to an instance that can only be passed to a function, and is cheaper than pointer().
#[function(CTYPES, "byref(obj, offset=0, /)")]
fn byref(instance: &CData, offset: isize) -> Ref<Prepared> {
    Prepared::new(b'P', Argument::pointer(instance.start().wrapping_offset(offset), instance))
}
