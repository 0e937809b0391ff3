//! Floats and complex numbers.

use crate::prelude::*;
use taipan_capi::Outcome;
use taipan_core::Complex;
use taipan_core::number::{BoxedFloat, OrRaise};
use taipan_numeric::packing::ByteOrder;
use taipan_numeric::{self as numeric, Error};

#[export]
fn PyFloat_FromDouble(number: f64) -> Value {
    number.into()
}

#[export]
fn PyFloat_FromString(t: &Thread, text: &Value) -> PyResult {
    number::parse_float(t, text).map(Value::from)
}

#[export]
fn PyFloat_AsDouble(t: &Thread, object: Option<Borrowed>) -> PyResult<f64> {
    let object = object.ok_or_else(|| bad_argument(t))?;
    object
        .downcast_exact::<BoxedFloat>()
        .map_or_else(|| number::to_f64(t, &taipan_capi::unbox(object)), |float| Ok(float.value))
}

#[export]
fn PyFloat_GetMax() -> f64 {
    f64::MAX
}

#[export]
fn PyFloat_GetMin() -> f64 {
    f64::MIN_POSITIVE
}

#[export]
fn PyFloat_GetInfo(t: &Thread) -> PyResult {
    taipan_core::import::import_attribute(t, "sys", "float_info")
}

fn byte_order(little_endian: c_int) -> ByteOrder {
    if little_endian != 0 { ByteOrder::Little } else { ByteOrder::Big }
}

macro_rules! packed_forms {
    ($($pack:ident $unpack:ident $size:literal;)*) => {$(
        #[export]
        fn $pack(t: &Thread, number: f64, mut out: Room<u8>, little_endian: c_int) -> PyResult<()> {
            byte_order(little_endian).write_float(number, out.first($size)).or_raise(t)
        }

        #[export]
        fn $unpack(bytes: Array<u8>, little_endian: c_int) -> f64 {
            byte_order(little_endian).read_float(bytes.first($size))
        }
    )*};
}

packed_forms! {
    PyFloat_Pack2 PyFloat_Unpack2 2;
    PyFloat_Pack4 PyFloat_Unpack4 4;
    PyFloat_Pack8 PyFloat_Unpack8 8;
}

/// `Py_complex`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Parts(f64, f64);

impl Parts {
    pub fn get(self) -> numeric::Complex {
        numeric::Complex::new(self.0, self.1)
    }

    pub fn of(number: numeric::Complex) -> Self {
        Self(number.re, number.im)
    }
}

impl Outcome for Parts {
    type C = Self;
    const FAILURE: Self = Self(-1.0, 0.0);

    fn into_c(self) -> Self {
        self
    }
}

#[export]
fn PyComplex_FromDoubles(real: f64, imaginary: f64) -> Ref<Complex> {
    Complex::new(real, imaginary)
}

#[export]
fn PyComplex_FromCComplex(parts: Parts) -> Value {
    parts.get().into()
}

#[export]
fn PyComplex_AsCComplex(t: &Thread, object: &Value) -> PyResult<Parts> {
    number::to_complex(t, object).map(Parts::of)
}

#[export]
fn PyComplex_RealAsDouble(t: &Thread, object: &Value) -> PyResult<f64> {
    Ok(number::to_complex(t, object)?.re)
}

#[export]
fn PyComplex_ImagAsDouble(t: &Thread, object: &Value) -> PyResult<f64> {
    Ok(number::to_complex(t, object)?.im)
}

#[export]
fn _Py_c_sum(a: Parts, b: Parts) -> Parts {
    Parts::of(a.get() + b.get())
}

#[export]
fn _Py_c_diff(a: Parts, b: Parts) -> Parts {
    Parts::of(a.get() - b.get())
}

#[export]
fn _Py_c_prod(a: Parts, b: Parts) -> Parts {
    Parts::of(a.get() * b.get())
}

#[export]
fn _Py_c_neg(a: Parts) -> Parts {
    Parts::of(-a.get())
}

/// The remaining operations report failure through `errno`, and give `zero` or `huge` then.
fn or_errno<T>(result: numeric::Result<T>, zero: T, huge: T) -> T {
    result.unwrap_or_else(|error| {
        let is_overflow = matches!(error, Error::Overflow(_));
        crate::strings::set_errno(if is_overflow { libc::ERANGE } else { libc::EDOM });
        if is_overflow { huge } else { zero }
    })
}

#[export]
fn _Py_c_quot(a: Parts, b: Parts) -> Parts {
    or_errno(a.get().true_div(b.get()).map(Parts::of), Parts(0.0, 0.0), Parts(f64::INFINITY, f64::INFINITY))
}

#[export]
fn _Py_c_pow(a: Parts, b: Parts) -> Parts {
    or_errno(a.get().pow(b.get()).map(Parts::of), Parts(0.0, 0.0), Parts(f64::INFINITY, f64::INFINITY))
}

#[export]
fn _Py_c_abs(a: Parts) -> f64 {
    or_errno(a.get().abs(), 0.0, f64::INFINITY)
}
