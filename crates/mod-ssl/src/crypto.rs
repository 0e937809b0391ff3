//! What `_ssl` and `_hashlib` both need of libcrypto: ownership of its objects, and its queue of errors.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;
use taipan_core::prelude::*;
use taipan_dylib::{Missing, library};

library! {
    fn open() from ["libcrypto.so.3"];

    fn OPENSSL_init_crypto(options: u64, settings: *const c_void) -> i32;
    fn ERR_get_error() -> u64;
    fn ERR_clear_error();
    fn ERR_lib_error_string(code: u64) -> *const c_char;
    fn ERR_reason_error_string(code: u64) -> *const c_char;
}

/// Opens the library. It readies each of its parts when that is first used.
pub fn load() -> Result<(), Missing> {
    /// Daemon threads may still be inside it when the process exits.
    const NO_ATEXIT: u64 = 0x8_0000;
    open()?;
    // SAFETY: the settings may be null.
    unsafe { OPENSSL_init_crypto(NO_ATEXIT, std::ptr::null()) };
    Ok(())
}

pub fn import_error(t: &Thread, missing: Missing) -> Raised {
    error!(t, ImportError, "{missing}")
}

/// Declares C types whose contents are private to the library.
macro_rules! opaque {
    ($($name:ident)*) => {$(
        #[repr(C)]
        pub struct $name([u8; 0]);
    )*};
}
pub(crate) use opaque;

/// One reference to an object of the library's.
pub struct Owned<T>(NonNull<T>, unsafe fn(*mut T));

impl<T> Owned<T> {
    /// # Safety
    /// `pointer` must be null, or a reference that the caller owns and `free` gives up.
    pub unsafe fn new(pointer: *mut T, free: unsafe fn(*mut T)) -> Option<Self> {
        NonNull::new(pointer).map(|pointer| Self(pointer, free))
    }

    pub fn get(&self) -> *mut T {
        self.0.as_ptr()
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: the promise made to `new`.
        unsafe { self.1(self.get()) }
    }
}

impl<T> Trace for Owned<T> {
    const HOLDS_REFERENCES: bool = false;
}

/// # Safety
/// `pointer` must be null or lead to a terminated string.
pub unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

/// # Safety
/// Unless `len` is zero, `pointer` must lead to that many bytes that stay as they are for `'a`.
pub unsafe fn bytes<'a>(pointer: *const u8, len: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(pointer, len) } }
}

/// An entry of the thread's queue of errors. Zero stands for none.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct ErrorCode(u64);

impl ErrorCode {
    const SYSTEM_FLAG: u64 = 1 << 31;
    const SYSTEM_LIBRARY: i32 = 2;

    /// Empties the queue, oldest first.
    pub fn drain() -> impl Iterator<Item = Self> {
        // SAFETY: it takes no arguments.
        std::iter::from_fn(|| Some(Self(unsafe { ERR_get_error() })).filter(|code| code.is_set()))
    }

    /// Empties the queue, and returns its newest entry.
    pub fn take() -> Self {
        Self::drain().last().unwrap_or_default()
    }

    pub fn clear() {
        // SAFETY: it takes no arguments.
        unsafe { ERR_clear_error() }
    }

    pub fn is_set(self) -> bool {
        self.0 != 0
    }

    pub fn library(self) -> i32 {
        if self.0 & Self::SYSTEM_FLAG != 0 { Self::SYSTEM_LIBRARY } else { (self.0 >> 23 & 0xff) as i32 }
    }

    pub fn reason(self) -> i32 {
        (self.0 & if self.0 & Self::SYSTEM_FLAG != 0 { Self::SYSTEM_FLAG - 1 } else { 0x7f_ffff }) as i32
    }

    /// The library and the reason.
    pub fn parts(self) -> (i32, i32) {
        (self.library(), self.reason())
    }

    pub fn errno(self) -> Option<i32> {
        (self.library() == Self::SYSTEM_LIBRARY).then(|| self.reason())
    }

    pub fn library_text(self) -> Option<String> {
        // SAFETY: the result is null or a static string.
        unsafe { text(ERR_lib_error_string(self.0)) }
    }

    pub fn reason_text(self) -> Option<String> {
        // SAFETY: the result is null or a static string.
        unsafe { text(ERR_reason_error_string(self.0)) }
    }
}
