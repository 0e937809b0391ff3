//! The values that a code object can hold.

use std::collections::HashSet;
use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use dashu_int::IBig;

use crate::Code;

/// A Python string as UTF-8 in which each surrogate is encoded like any other code point, as by `surrogatepass`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Text(pub Rc<[u8]>);

impl Text {
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// `None` if there is a surrogate.
    pub fn to_str(&self) -> Option<&str> {
        str::from_utf8(&self.0).ok()
    }

    /// The bytes of each code point in turn.
    pub fn characters(&self) -> impl Iterator<Item = &[u8]> {
        self.0.chunk_by(|_, next| next & 0xC0 == 0x80)
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        Text(text.as_bytes().into())
    }
}

impl From<Rc<str>> for Text {
    fn from(text: Rc<str>) -> Text {
        Text(text.into())
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&String::from_utf8_lossy(&self.0), f)
    }
}

/// An item of `co_consts`.
///
/// Two constants are equal when one can stand in for the other, so `1`, `1.0` and `True` differ, as do `0.0` and
/// `-0.0`.
#[derive(Clone, Debug)]
pub enum Constant {
    None,
    Ellipsis,
    Bool(bool),
    Int(i64),
    /// Never fits an `i64`.
    BigInt(Rc<IBig>),
    Float(f64),
    Complex(f64, f64),
    Str(Text),
    Bytes(Rc<[u8]>),
    Tuple(Rc<[Constant]>),
    /// Members in the order of insertion.
    FrozenSet(Rc<[Constant]>),
    /// Start, stop and step.
    Slice(Rc<[Constant; 3]>),
    Code(Rc<Code>),
}

impl From<IBig> for Constant {
    fn from(value: IBig) -> Constant {
        i64::try_from(&value).map_or_else(|_| Constant::BigInt(Rc::new(value)), Constant::Int)
    }
}

impl From<&str> for Constant {
    fn from(text: &str) -> Constant {
        Constant::Str(text.into())
    }
}

impl Constant {
    /// What `bool` says of it.
    pub fn is_true(&self) -> bool {
        match self {
            Constant::None => false,
            Constant::Bool(value) => *value,
            Constant::Int(value) => *value != 0,
            Constant::Float(value) => *value != 0.0,
            Constant::Complex(real, imag) => *real != 0.0 || *imag != 0.0,
            Constant::Str(Text(bytes)) | Constant::Bytes(bytes) => !bytes.is_empty(),
            Constant::Tuple(items) | Constant::FrozenSet(items) => !items.is_empty(),
            Constant::Ellipsis | Constant::BigInt(_) | Constant::Slice(_) | Constant::Code(_) => true,
        }
    }

    /// The name of its Python type.
    pub fn type_name(&self) -> &'static str {
        match self {
            Constant::None => "NoneType",
            Constant::Ellipsis => "ellipsis",
            Constant::Bool(_) => "bool",
            Constant::Int(_) | Constant::BigInt(_) => "int",
            Constant::Float(_) => "float",
            Constant::Complex(..) => "complex",
            Constant::Str(_) => "str",
            Constant::Bytes(_) => "bytes",
            Constant::Tuple(_) => "tuple",
            Constant::FrozenSet(_) => "frozenset",
            Constant::Slice(_) => "slice",
            Constant::Code(_) => "code",
        }
    }
}

impl PartialEq for Constant {
    fn eq(&self, other: &Constant) -> bool {
        use Constant::*;
        let same = |a: &f64, b: &f64| a.to_bits() == b.to_bits();
        match (self, other) {
            (None, None) | (Ellipsis, Ellipsis) => true,
            (Bool(a), Bool(b)) => a == b,
            (Int(a), Int(b)) => a == b,
            (BigInt(a), BigInt(b)) => a == b,
            (Float(a), Float(b)) => same(a, b),
            (Complex(a, b), Complex(c, d)) => same(a, c) && same(b, d),
            (Str(a), Str(b)) => a == b,
            (Bytes(a), Bytes(b)) => a == b,
            (Tuple(a), Tuple(b)) => a == b,
            (FrozenSet(a), FrozenSet(b)) => a == b || HashSet::<_>::from_iter(&a[..]) == HashSet::from_iter(&b[..]),
            (Slice(a), Slice(b)) => a == b,
            (Code(a), Code(b)) => a == b,
            _ => false,
        }
    }
}

impl Eq for Constant {}

impl Hash for Constant {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Constant::None | Constant::Ellipsis => {}
            Constant::Bool(value) => value.hash(state),
            Constant::Int(value) => value.hash(state),
            Constant::BigInt(value) => value.hash(state),
            Constant::Float(value) => value.to_bits().hash(state),
            Constant::Complex(real, imag) => (real.to_bits(), imag.to_bits()).hash(state),
            Constant::Str(Text(bytes)) | Constant::Bytes(bytes) => bytes.hash(state),
            Constant::Tuple(items) => items.hash(state),
            Constant::FrozenSet(items) => {
                let hasher = BuildHasherDefault::<DefaultHasher>::new();
                items.iter().fold(0u64, |sum, item| sum.wrapping_add(hasher.hash_one(item))).hash(state);
            }
            Constant::Slice(parts) => parts.hash(state),
            Constant::Code(code) => (code.first_line, &code.position_table).hash(state),
        }
    }
}
