//! Conversions between Rust's values and Python's. They copy.

use std::collections::BTreeMap;

use taipan_core::native::plural;
use taipan_core::prelude::*;

/// A Rust value that Python can be given.
///
/// | Rust | Python |
/// |---|---|
/// | `()`, `bool`, `i32`, `i64`, `f64` | `None`, `bool`, `int`, `float` |
/// | `&str`, `String`, `&[u8]`, `Vec<u8>` | `str`, `bytes` |
/// | `Option<T>` | `T` or `None` |
/// | `Vec<T>`, `BTreeMap<K, V>`, tuples of up to six | `list`, `dict`, `tuple` |
/// | `&Object` | Itself |
pub trait IntoPython {
    #[doc(hidden)]
    fn into_python(self, t: &Thread) -> PyResult;
}

/// A Rust value that can be made from a Python one: any owned type in the table of [`IntoPython`].
///
/// Numbers convert as for a built-in function's argument, and `bool` takes any object's truth. A `Vec` or a tuple takes
/// any iterable.
pub trait FromPython: Sized {
    #[doc(hidden)]
    fn from_python(t: &Thread, value: &Value) -> PyResult<Self>;
}

fn expect<'a, T: taipan_core::Object>(t: &Thread, value: &'a Value) -> PyResult<&'a T> {
    let refuse = || error!(t, TypeError, "expected {}, not {}", T::static_type().name(), value.type_name());
    value.downcast().ok_or_else(refuse)
}

macro_rules! scalars {
    ($($rust:ty: |$t:pat_param, $value:pat_param| $conversion:expr;)*) => {$(
        impl IntoPython for $rust {
            fn into_python(self, _: &Thread) -> PyResult {
                Ok(self.into())
            }
        }

        impl FromPython for $rust {
            fn from_python($t: &Thread, $value: &Value) -> PyResult<Self> {
                $conversion
            }
        }
    )*};
}

scalars! {
    (): |_, _| Ok(());
    bool: |t, value| ops::truth(t, value);
    i32: |t, value| number::to_i32(t, value);
    i64: |t, value| number::to_i64(t, value);
    f64: |t, value| number::to_f64(t, value);
    String: |t, value| expect::<Str>(t, value)?.to_str(t).map(Into::into);
}

impl IntoPython for &str {
    fn into_python(self, _: &Thread) -> PyResult {
        Ok(self.into())
    }
}

impl IntoPython for &[u8] {
    fn into_python(self, _: &Thread) -> PyResult {
        Ok(Bytes::new(self).into())
    }
}

impl IntoPython for Vec<u8> {
    fn into_python(self, t: &Thread) -> PyResult {
        self.as_slice().into_python(t)
    }
}

impl FromPython for Vec<u8> {
    fn from_python(t: &Thread, value: &Value) -> PyResult<Self> {
        Ok(expect::<Bytes>(t, value)?.as_slice().into())
    }
}

impl<T: IntoPython> IntoPython for Option<T> {
    fn into_python(self, t: &Thread) -> PyResult {
        self.map_or(Ok(Value::none()), |value| value.into_python(t))
    }
}

impl<T: FromPython> FromPython for Option<T> {
    fn from_python(t: &Thread, value: &Value) -> PyResult<Self> {
        value.unless_none().map(|value| T::from_python(t, value)).transpose()
    }
}

impl<T: IntoPython> IntoPython for Vec<T> {
    fn into_python(self, t: &Thread) -> PyResult {
        Ok(List::from_vec(self.into_iter().map(|item| item.into_python(t)).collect::<PyResult<_>>()?).into())
    }
}

impl<T: FromPython> FromPython for Vec<T> {
    fn from_python(t: &Thread, value: &Value) -> PyResult<Self> {
        ops::collect(t, value)?.iter().map(|item| T::from_python(t, item)).collect()
    }
}

impl<K: IntoPython, V: IntoPython> IntoPython for BTreeMap<K, V> {
    fn into_python(self, t: &Thread) -> PyResult {
        let dict = Dict::new();
        self.into_iter().try_for_each(|(key, value)| dict.set(t, key.into_python(t)?, value.into_python(t)?))?;
        Ok(dict.into())
    }
}

impl<K: FromPython + Ord, V: FromPython> FromPython for BTreeMap<K, V> {
    fn from_python(t: &Thread, value: &Value) -> PyResult<Self> {
        let entries = expect::<Dict>(t, value)?.entries();
        entries.map(|(key, value)| Ok((K::from_python(t, &key)?, V::from_python(t, &value)?))).collect()
    }
}

/// Invokes a macro for each length of tuple, with a type and a variable for each item.
macro_rules! for_tuples {
    ($macro:ident) => {
        $macro!(A a);
        $macro!(A a, B b);
        $macro!(A a, B b, C c);
        $macro!(A a, B b, C c, D d);
        $macro!(A a, B b, C c, D d, E e);
        $macro!(A a, B b, C c, D d, E e, F f);
    };
}
pub(crate) use for_tuples;

pub(crate) fn exactly<'a, const N: usize>(t: &Thread, values: &'a [Value], what: &str) -> PyResult<&'a [Value; N]> {
    let plural = plural(N);
    values.try_into().map_err(|_| error!(t, TypeError, "expected {N} {what}{plural}, got {}", values.len()))
}

macro_rules! tuple_conversions {
    ($($type:ident $item:ident),*) => {
        impl<$($type: IntoPython),*> IntoPython for ($($type,)*) {
            fn into_python(self, t: &Thread) -> PyResult {
                let ($($item,)*) = self;
                Ok(Tuple::from_array([$($item.into_python(t)?),*]).into())
            }
        }

        impl<$($type: FromPython),*> FromPython for ($($type,)*) {
            fn from_python(t: &Thread, value: &Value) -> PyResult<Self> {
                let items = ops::collect(t, value)?;
                let [$($item),*] = exactly(t, &items, "item")?;
                Ok(($($type::from_python(t, $item)?,)*))
            }
        }
    };
}
for_tuples!(tuple_conversions);
