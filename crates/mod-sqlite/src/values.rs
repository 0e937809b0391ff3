//! SQLite's five kinds of value, to and from Python's.

use libsqlite3_sys::*;
use taipan_core::prelude::*;

#[derive(Clone, Copy)]
pub enum Datum<'a> {
    Null,
    Integer(i64),
    Real(f64),
    /// Meant to be UTF-8, which the library does not check.
    Text(&'a [u8]),
    Blob(&'a [u8]),
}

/// # Safety
/// Unless `pointer` is null, it must lead to `len` bytes that stay as they are for `'a`.
pub unsafe fn bytes<'a>(pointer: *const u8, len: i32) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if pointer.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(pointer, len as usize) } }
}

#[inline]
pub fn decode(t: &Thread, text: &[u8]) -> PyResult<Ref<Str>> {
    Str::from_ascii_bytes(text).map_or_else(|| Str::decode(t, text, "utf-8", "strict"), Ok)
}

impl<'a> Datum<'a> {
    /// # Safety
    /// `value` must stay live and unchanged for `'a`, and its database must be locked.
    #[inline]
    pub unsafe fn of(value: *mut sqlite3_value) -> Self {
        // SAFETY: the caller's promise. The length is asked for after the contents, as the library requires.
        unsafe {
            match sqlite3_value_type(value) {
                SQLITE_INTEGER => Self::Integer(sqlite3_value_int64(value)),
                SQLITE_FLOAT => Self::Real(sqlite3_value_double(value)),
                SQLITE_TEXT => Self::Text(bytes(sqlite3_value_text(value), sqlite3_value_bytes(value))),
                SQLITE_BLOB => Self::Blob(bytes(sqlite3_value_blob(value).cast(), sqlite3_value_bytes(value))),
                _ => Self::Null,
            }
        }
    }

    #[inline]
    pub fn to_value(self, t: &Thread) -> PyResult {
        Ok(match self {
            Self::Null => Value::none(),
            Self::Integer(number) => number.into(),
            Self::Real(number) => number.into(),
            Self::Text(text) => decode(t, text)?.into(),
            Self::Blob(data) => Bytes::new_as(t, Bytes::static_type(), data)?.into(),
        })
    }

    /// `None` unless the value is `None`, an int, a float, a string or `bytes`. See [`freeze`] for other buffers.
    #[inline]
    pub fn from_value(t: &Thread, value: &'a Value) -> PyResult<Option<Self>> {
        Ok(Some(if number::is_int(value) {
            let too_large = || error!(t, OverflowError, "Python int too large to convert to SQLite INTEGER");
            Self::Integer(number::as_i64(value).ok_or_else(too_large)?)
        } else if let Some(text) = value.downcast::<Str>() {
            Self::Text(text.to_str(t)?.as_bytes())
        } else if let Some(number) = number::as_f64(value) {
            Self::Real(number)
        } else if let Some(data) = value.downcast::<Bytes>() {
            Self::Blob(data.as_slice())
        } else if value.is_none() {
            Self::Null
        } else {
            return Ok(None);
        }))
    }

    /// # Safety
    /// `context` must be that of a function call in progress.
    pub unsafe fn return_from(self, context: *mut sqlite3_context) {
        // SAFETY: the caller's promise, and the library copies text and blobs.
        unsafe {
            match self {
                Self::Null => sqlite3_result_null(context),
                Self::Integer(number) => sqlite3_result_int64(context, number),
                Self::Real(number) => sqlite3_result_double(context, number),
                Self::Text(text) => sqlite3_result_text64(
                    context,
                    text.as_ptr().cast(),
                    text.len() as u64,
                    SQLITE_TRANSIENT(),
                    SQLITE_UTF8 as u8,
                ),
                Self::Blob(data) => {
                    sqlite3_result_blob64(context, data.as_ptr().cast(), data.len() as u64, SQLITE_TRANSIENT())
                }
            }
        }
    }

    /// # Safety
    /// The statement must be live and its database locked. Text and blobs must last until it is next reset.
    #[inline]
    pub unsafe fn bind(self, statement: *mut sqlite3_stmt, at: i32) -> i32 {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Null => sqlite3_bind_null(statement, at),
                Self::Integer(number) => sqlite3_bind_int64(statement, at, number),
                Self::Real(number) => sqlite3_bind_double(statement, at, number),
                Self::Text(text) => {
                    sqlite3_bind_text64(statement, at, text.as_ptr().cast(), text.len() as u64, None, SQLITE_UTF8 as u8)
                }
                Self::Blob(data) => sqlite3_bind_blob64(statement, at, data.as_ptr().cast(), data.len() as u64, None),
            }
        }
    }
}

/// Copies any buffer to `bytes`, and leaves other values as they are.
pub fn freeze(t: &Thread, value: Value) -> PyResult {
    // NumPy's floats and strings have buffers too.
    let is_datum = value.is_instance::<Bytes>() || value.is_instance::<Str>() || number::as_f64(&value).is_some();
    if is_datum || number::is_int(&value) || !Buffer::is_supported_by(&value) {
        return Ok(value);
    }
    Bytes::new_as(t, Bytes::static_type(), Buffer::request(t, &value, 0)?.as_slice()).map(Value::from)
}
