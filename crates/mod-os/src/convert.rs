//! Arguments and results in the forms that C wants and gives.

use std::ffi::CString;

use taipan_core::native::{FromArg, Parameter};
use taipan_core::prelude::*;
use taipan_os::constants::Table;
use taipan_os::{Fd, c};

/// Declares a type for arguments that one function converts.
macro_rules! argument_type {
    ($(#[$doc:meta])* $name:ident($inner:ty) = |$t:ident, $value:ident| $convert:expr) => {
        $(#[$doc])*
        pub struct $name(pub $inner);

        impl $name {
            pub fn new($t: &Thread, $value: &Value) -> PyResult<Self> {
                $convert.map(Self)
            }
        }

        impl taipan_core::native::FromArg<'_> for $name {
            fn from_arg(t: &Thread, value: &Value, _: taipan_core::native::Parameter) -> PyResult<Self> {
                Self::new(t, value)
            }
        }
    };
}
pub(crate) use argument_type;

argument_type! {
    /// A descriptor, or an object with a `fileno` method.
    FileLike(Fd) = |t, value| descriptor_of(t, value)
}
argument_type!(UserId(u32) = |t, value| id(t, value, "uid"));
argument_type!(GroupId(u32) = |t, value| id(t, value, "gid"));
argument_type! {
    /// The low bits of any integer.
    Bits(u64) = |t, value| number::to_u64_masked(t, value)
}

/// A string without zeros, as UTF-8.
pub struct CText(pub CString);

impl FromArg<'_> for CText {
    fn from_arg(t: &Thread, value: &Value, parameter: Parameter) -> PyResult<Self> {
        <&str>::from_arg(t, value, parameter).map(|text| Self(CString::new(text).expect("it has no zeros")))
    }
}

pub fn warn_if_bool(t: &Thread, descriptor: &Value) -> PyResult<()> {
    if descriptor.as_bool().is_none() {
        return Ok(());
    }
    exception::warn(t, exception::RuntimeWarning::static_type(), "bool is used as a file descriptor", 1)
}

fn descriptor_of(t: &Thread, file: &Value) -> PyResult<Fd> {
    let fd = if number::is_int(file) {
        warn_if_bool(t, file)?;
        number::to_i32(t, file)?
    } else if let Some(method) = ops::find_attribute(t, file, intern!("fileno"))? {
        let answer = call!(t, &method)?;
        if !number::is_int(&answer) {
            raise!(t, TypeError, "fileno() returned a non-integer");
        }
        number::to_i32(t, &answer)?
    } else {
        raise!(t, TypeError, "argument must be an int, or have a fileno() method.");
    };
    if fd < 0 {
        raise!(t, ValueError, "file descriptor cannot be a negative integer ({fd})");
    }
    Ok(fd)
}

/// An integer within `range`, or an `OverflowError` that calls it `name`.
pub fn bounded(t: &Thread, value: &Value, name: &str, range: std::ops::RangeInclusive<i64>) -> PyResult<i64> {
    match number::to_isize_clamped(t, value)? as i64 {
        number if number > *range.end() => raise!(t, OverflowError, "{name} is greater than maximum"),
        number if number < *range.start() => raise!(t, OverflowError, "{name} is less than minimum"),
        number => Ok(number),
    }
}

/// -1 stands for no id, and the number that shares its bits is refused.
fn id(t: &Thread, value: &Value, name: &str) -> PyResult<u32> {
    if !number::has_index(value) {
        raise!(t, TypeError, "{name} should be integer, not {}", value.type_name());
    }
    bounded(t, value, name, -1..=i64::from(u32::MAX - 1)).map(|id| id as u32)
}

pub fn id_value(id: u32) -> Value {
    if id == u32::MAX { Value::small(-1) } else { id.into() }
}

/// An integer that C takes as the unsigned type `T`, called `name` there.
pub fn unsigned<T: TryFrom<u64>>(t: &Thread, value: &Value, name: &str) -> PyResult<T> {
    let integer = number::index(t, value)?;
    if number::to_isize_clamped(t, &integer)? < 0 {
        raise!(t, ValueError, "Cannot convert negative int");
    }
    let wide = t.catch::<exception::OverflowError, _>(number::to_u64(t, &integer))?;
    wide.and_then(|wide| wide.try_into().ok())
        .ok_or_else(|| error!(t, OverflowError, "Python int too large for C {name}"))
}

/// The items of an iterable, or a `TypeError` with `complaint`.
pub fn items(t: &Thread, iterable: &Value, complaint: &str) -> PyResult<Vec<Value>> {
    match t.catch::<exception::TypeError, _>(ops::iter(t, iterable))? {
        Some(iterator) => ops::collect(t, &iterator),
        None => raise!(t, TypeError, "{complaint}"),
    }
}

/// The items of a tuple that has exactly `N`.
pub fn as_array<const N: usize>(value: &Value) -> Option<&[Value; N]> {
    value.downcast::<Tuple>()?.as_slice().try_into().ok()
}

pub fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Ref<List> {
    List::from_vec(items.into_iter().map(Into::into).collect())
}

pub fn set<T: Into<Value>>(t: &Thread, items: impl IntoIterator<Item = T>) -> PyResult<Ref<taipan_core::Set>> {
    let set = taipan_core::Set::new();
    items.into_iter().try_for_each(|item| set.add(t, item.into())).map(|()| set)
}

pub fn os_text(bytes: impl AsRef<[u8]>) -> Ref<Str> {
    Str::from_os_bytes(bytes.as_ref())
}

pub fn locale_text(bytes: impl AsRef<[u8]>) -> Ref<Str> {
    match bytes.as_ref() {
        ascii if ascii.is_ascii() => Str::from_text(Text::Latin1(ascii)),
        bytes => Str::from_text(Text::Ucs4(&taipan_os::locale::decode(bytes))),
    }
}

pub fn timespec_nanoseconds(time: c::timespec) -> i128 {
    i128::from(time.tv_sec) * 1_000_000_000 + i128::from(time.tv_nsec)
}

pub fn timeval_seconds(time: c::timeval) -> f64 {
    time.tv_sec as f64 + time.tv_usec as f64 / 1e6
}

pub fn add_constants(module: &Module, table: Table) {
    table.iter().for_each(|&(name, value)| module.add(name, value));
}

/// Raises `class(errno, message)`, for a module's own error class.
pub fn raise_errno(t: &Thread, class: &Type, error: taipan_os::Errno) -> Raised {
    exception::raise_with(t, class, &[error.0.into(), locale_text(error.message()).into()])
}
