//! Arguments that name files.

use std::ffi::{CStr, CString};

use taipan_core::native::{FromArg, Parameter};
use taipan_core::prelude::*;
use taipan_os::fs::File;
use taipan_os::{self as os, Fd, c};

use crate::call::{OrRaise, retry};
use crate::convert::{argument_type, bounded, warn_if_bool};

fn is_path(value: &Value) -> bool {
    value.is_instance::<Str>() || value.is_instance::<Bytes>()
}

/// The `str` or `bytes` that a path stands for, or `None` if this is no kind of path.
fn resolve(t: &Thread, path: &Value) -> PyResult<Option<Value>> {
    if is_path(path) {
        return Ok(Some(path.clone()));
    }
    let Some(method) = ops::lookup_special(t, path, intern!("__fspath__"))?.filter(|method| !method.is_none()) else {
        return Ok(None);
    };
    let answer = call!(t, &method)?;
    if !is_path(&answer) {
        let (asked, given) = (path.class().short_name(), answer.class().short_name());
        raise!(t, TypeError, "expected {asked}.__fspath__() to return str or bytes, not {given}");
    }
    Ok(Some(answer))
}

pub fn fspath(t: &Thread, path: &Value) -> PyResult {
    resolve(t, path)?.ok_or_else(|| {
        error!(t, TypeError, "expected str, bytes or os.PathLike object, not {}", path.class().short_name())
    })
}

/// `os.fsencode`.
pub fn encode(t: &Thread, path: &Value) -> PyResult<Vec<u8>> {
    let path = fspath(t, path)?;
    match path.downcast::<Str>() {
        Some(text) => text.to_os_bytes(t),
        None => Ok(path.downcast::<Bytes>().map(|bytes| bytes.as_slice().to_vec()).unwrap_or_default()),
    }
}

argument_type! {
    /// Anything that `os.fsencode` takes.
    OsText(CString) = |t, value| CString::new(encode(t, value)?).map_err(|_| error!(t, ValueError, "embedded null byte"))
}

argument_type! {
    /// Where a relative path starts.
    DirFd(Fd) = |t, value| match value {
        _ if value.is_none() => Ok(c::AT_FDCWD),
        _ if number::has_index(value) => descriptor(t, value),
        _ => raise!(t, TypeError, "argument should be integer or None, not {}", value.class().short_name()),
    }
}

fn descriptor(t: &Thread, value: &Value) -> PyResult<Fd> {
    warn_if_bool(t, value)?;
    bounded(t, value, "fd", Fd::MIN.into()..=Fd::MAX.into()).map(|fd| fd as Fd)
}

/// A path, or where the parameters allow it a descriptor, or `None` for the working directory.
pub struct PathArgument<const FD: bool, const NONE: bool> {
    /// What errors name.
    pub object: Value,
    pub fd: Option<Fd>,
    /// Empty for a descriptor.
    pub text: CString,
    function: &'static str,
}

pub type Path = PathArgument<false, false>;
pub type PathOrFd = PathArgument<true, false>;
pub type OptionalPath = PathArgument<true, true>;

impl<const FD: bool, const NONE: bool> FromArg<'_> for PathArgument<FD, NONE> {
    fn from_arg(t: &Thread, value: &Value, parameter: Parameter) -> PyResult<Self> {
        let (function, name) = (parameter.function(), parameter.name());
        if NONE && value.is_none() {
            return Ok(Self { object: value.clone(), fd: None, text: c".".into(), function });
        }
        if FD && number::has_index(value) {
            return Ok(Self { object: value.clone(), fd: Some(descriptor(t, value)?), text: c"".into(), function });
        }
        let Some(object) = resolve(t, value)? else {
            let allowed = match (FD, NONE) {
                (true, true) => "string, bytes, os.PathLike, integer or None",
                (true, false) => "string, bytes, os.PathLike or integer",
                (false, _) => "string, bytes or os.PathLike",
            };
            raise!(t, TypeError, "{function}: {name} should be {allowed}, not {}", value.class().short_name());
        };
        match CString::new(encode(t, &object)?) {
            Ok(text) => Ok(Self { object, fd: None, text, function }),
            Err(_) => raise!(t, ValueError, "{function}: embedded null character in {name}"),
        }
    }
}

impl<const FD: bool, const NONE: bool> PathArgument<FD, NONE> {
    pub fn is_bytes(&self) -> bool {
        self.object.is_instance::<Bytes>()
    }

    pub fn file(&self) -> File<'_> {
        self.fd.map_or(File::Path(&self.text), File::Open)
    }

    /// As [`Self::file`], for functions with `dir_fd` and `follow_symlinks`, which make no sense with a descriptor.
    pub fn file_at(&self, t: &Thread, dir: Fd, follow: bool) -> PyResult<File<'_>> {
        let function = self.function;
        match self.file() {
            File::Open(_) if dir != c::AT_FDCWD => {
                raise!(t, ValueError, "{function}: can't specify dir_fd without matching path")
            }
            File::Open(_) if !follow => raise!(t, ValueError, "{function}: cannot use fd and follow_symlinks together"),
            _ if !follow => Ok(File::Link(&self.text)),
            file => Ok(file),
        }
    }

    /// Makes a blocking call whose failure names this file.
    pub fn call<T>(&self, t: &Thread, mut call: impl FnMut(&CStr) -> os::Result<T>) -> PyResult<T> {
        retry(t, || call(&self.text))?.or_raise_for(t, &[&self.object])
    }
}

/// A name that the system gave, as `bytes` or as `str`.
pub fn name_value(name: &[u8], as_bytes: bool) -> Value {
    if as_bytes { Bytes::new(name).into() } else { Str::from_os_bytes(name).into() }
}
