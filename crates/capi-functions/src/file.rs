//! File objects, paths and C's streams.

use crate::object::{PyObject_Repr, PyObject_Str};
use crate::prelude::*;
use taipan_core::import::import_attribute;
use taipan_mod_os::convert::FileLike;
use taipan_mod_os::path::{OsText, fspath};

/// `Py_PRINT_RAW`: `str` is wanted, not `repr`.
const RAW: c_int = 1;

/// An open `FILE *`, which only C can make.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct CFile(*mut libc::FILE);

impl CFile {
    /// As many bytes as there are, up to `limit`.
    pub fn read(self, limit: usize) -> Vec<u8> {
        // SAFETY: C vouches that the stream is open.
        std::iter::from_fn(|| u8::try_from(unsafe { libc::fgetc(self.0) }).ok()).take(limit).collect()
    }

    pub fn read_rest(self, closes: bool) -> Vec<u8> {
        let contents = self.read(usize::MAX);
        if closes {
            Py_fclose(self);
        }
        contents
    }

    pub fn write(self, t: &Thread, bytes: &[u8]) -> PyResult<()> {
        // SAFETY: C vouches that the stream is open.
        let written = unsafe { libc::fwrite(bytes.as_ptr().cast(), 1, bytes.len(), self.0) };
        if written == bytes.len() { Ok(()) } else { Err(last_os_error(t, &[])) }
    }
}

fn last_os_error(t: &Thread, filenames: &[&Value]) -> Raised {
    exception::os_error(t, std::io::Error::last_os_error().raw_os_error().unwrap_or_default(), filenames)
}

#[export(_Py_fopen_obj)]
fn Py_fopen(t: &Thread, path: &Value, mode: &CStr) -> PyResult<*mut libc::FILE> {
    taipan_core::audit!(t, "open", path, &*mode.to_string_lossy(), 0)?;
    // `e` keeps child processes from inheriting it.
    let (name, mode) = (OsText::new(t, path)?.0, [mode.to_bytes(), b"e\0"].concat());
    // SAFETY: both strings are terminated.
    let file = t.without_gil(|| unsafe { libc::fopen(name.as_ptr(), mode.as_ptr().cast()) });
    if file.is_null() { Err(last_os_error(t, &[path])) } else { Ok(file) }
}

#[export]
fn Py_fclose(file: CFile) -> c_int {
    // SAFETY: C gives the stream up.
    unsafe { libc::fclose(file.0) }
}

fn shown(t: &Thread, object: Option<&Value>, flags: c_int) -> PyResult<Ref<Str>> {
    if flags & RAW != 0 { PyObject_Str(t, object) } else { PyObject_Repr(t, object) }
}

#[export]
fn PyObject_Print(t: &Thread, object: Option<&Value>, file: CFile, flags: c_int) -> PyResult<()> {
    let text = if object.is_some() { shown(t, object, flags)? } else { Str::new("<nil>") };
    file.write(t, text.encode(t, "utf-8", "backslashreplace")?.as_slice())
}

#[export]
fn PyOS_FSPath(t: &Thread, path: &Value) -> PyResult {
    fspath(t, path)
}

#[export]
fn PyObject_AsFileDescriptor(t: &Thread, file: &Value) -> PyResult<c_int> {
    Ok(FileLike::new(t, file)?.0)
}

#[export]
fn PyFile_FromFd(
    t: &Thread,
    descriptor: c_int,
    _name: *const c_char,
    mode: &str,
    buffering: c_int,
    encoding: Option<&str>,
    errors: Option<&str>,
    newline: Option<&str>,
    closes: c_int,
) -> PyResult {
    call!(t, &import_attribute(t, "_io", "open")?, descriptor, mode, buffering, encoding, errors, newline, closes != 0)
}

#[export]
fn PyFile_OpenCodeObject(t: &Thread, path: &Value) -> PyResult {
    call!(t, &import_attribute(t, "_io", "open_code")?, path)
}

#[export]
fn PyFile_OpenCode(t: &Thread, path: &str) -> PyResult {
    PyFile_OpenCodeObject(t, &path.into())
}

/// With a negative limit, the line ends are dropped and the end of the file is an error.
#[export]
fn PyFile_GetLine(t: &Thread, file: &Value, limit: c_int) -> PyResult {
    let line = if limit > 0 { call_method!(t, file, "readline", limit) } else { call_method!(t, file, "readline") }?;
    let newline: Value = match line.is_instance::<Str>() {
        true => "\n".into(),
        false if line.is_instance::<Bytes>() => Bytes::new(b"\n").into(),
        false => raise!(t, TypeError, "object.readline() returned non-string"),
    };
    if limit < 0 && ops::length(t, &line)? == 0 {
        raise!(t, EOFError, "EOF when reading a line");
    }
    if limit < 0 { call_method!(t, &line, "removesuffix", newline) } else { Ok(line) }
}

#[export]
fn PyFile_WriteObject(t: &Thread, object: Option<&Value>, file: Option<&Value>, flags: c_int) -> PyResult<()> {
    let file = file.ok_or_else(|| error!(t, TypeError, "writeobject with NULL file"))?;
    let write = ops::get_attribute(t, file, intern!("write"))?;
    call!(t, &write, shown(t, object, flags)?).map(drop)
}

#[export]
fn PyFile_WriteString(t: &Thread, text: &CStr, file: Option<&Value>) -> PyResult<()> {
    match file {
        _ if t.has_exception() => Err(Raised),
        None => raise!(t, SystemError, "null file for PyFile_WriteString"),
        file => PyFile_WriteObject(t, Some(&taipan_capi::utf8(text.to_bytes())?.into()), file, RAW),
    }
}
