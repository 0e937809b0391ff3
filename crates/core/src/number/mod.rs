//! Numbers. Most ints and floats are immediates, which have no payload: ask this module instead of downcasting.

mod convert;
mod int;
mod long;
mod text;

pub use convert::*;
pub use int::*;
pub use long::{interruptibly, product_cost, tree_cost};
pub use taipan_numeric::BigInt;
pub use text::*;

use crate::Static;
use crate::prelude::*;
use taipan_numeric::{Error, hash};

/// A double-precision number.
#[class("float", subclassable, flag = MATCH_SELF)]
pub struct BoxedFloat {
    header: Header,
    pub value: f64,
}

/// A complex number.
#[class("complex", subclassable)]
pub struct Complex {
    header: Header,
    pub real: f64,
    pub imaginary: f64,
}

/// Names the class `int`, whose methods take a `&Value`.
pub struct Int;
/// Names the class `float`, whose methods take a `&Value`.
pub struct Float;

impl NativeClass for Int {
    const TYPE: Static<Type> = BoxedInt::TYPE;
}

impl NativeClass for Float {
    const TYPE: Static<Type> = BoxedFloat::TYPE;
}

impl BoxedFloat {
    /// An instance of `class`, which is `float` or a subclass.
    pub fn instance(class: &Type, value: f64) -> Value {
        if std::ptr::eq(class, Self::static_type()) {
            return value.into();
        }
        Self { header: Header::new(), value }.allocate_as(class).into()
    }
}

impl Complex {
    #[inline]
    pub fn new(real: f64, imaginary: f64) -> Ref<Self> {
        Self { header: Header::new(), real, imaginary }.allocate()
    }

    /// An instance of `class`, which is `complex` or a subclass.
    pub fn instance(class: &Type, value: taipan_numeric::Complex) -> Value {
        Self { header: Header::new(), real: value.re, imaginary: value.im }.allocate_as(class).into()
    }

    #[inline]
    pub fn get(&self) -> taipan_numeric::Complex {
        taipan_numeric::Complex::new(self.real, self.imaginary)
    }
}

impl From<taipan_numeric::Complex> for Value {
    #[inline]
    fn from(value: taipan_numeric::Complex) -> Self {
        Complex::new(value.re, value.im).into()
    }
}

/// Boxes a float whether or not it would fit an immediate.
pub fn box_float(value: f64) -> Value {
    BoxedFloat { header: Header::new(), value }.allocate().into()
}

/// The number in any instance of `float`.
#[inline]
pub fn as_f64(value: &Value) -> Option<f64> {
    value.as_immediate_float().or_else(|| Some(value.downcast::<BoxedFloat>()?.value))
}

/// The hash of any instance of `int` or `float`, as the built-in class computes it.
#[inline]
pub fn hash_of(value: &Value) -> Option<i64> {
    if let Some(small) = value.as_small() {
        Some(hash::of_i64(small))
    } else if let Some(int) = IntView::of(value) {
        Some(hash::of_limbs(int.limbs().negative, int.limbs().magnitude))
    } else {
        Some(hash::of_f64(as_f64(value)?).unwrap_or_else(|| ops::identity_hash(value)))
    }
}

/// Raises the exception that an arithmetic failure stands for.
#[cold]
pub fn raise_error(t: &Thread, error: Error) -> Raised {
    match error {
        Error::ZeroDivision(message) => error!(t, ZeroDivisionError, "{message}"),
        Error::Overflow(message) => error!(t, OverflowError, "{message}"),
        Error::Value(message) => error!(t, ValueError, "{message}"),
        Error::Memory => exception::memory_error(t),
        Error::Range => {
            let args = [libc::ERANGE.into(), "Numerical result out of range".into()];
            exception::raise_with(t, exception::OverflowError::static_type(), &args)
        }
    }
}

/// Carries the results of `taipan_numeric` over to Python.
pub trait OrRaise<T> {
    fn or_raise(self, t: &Thread) -> PyResult<T>;
}

impl<T> OrRaise<T> for taipan_numeric::Result<T> {
    #[inline]
    fn or_raise(self, t: &Thread) -> PyResult<T> {
        self.map_err(|error| raise_error(t, error))
    }
}
