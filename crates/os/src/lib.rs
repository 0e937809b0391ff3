//! Safe wrappers over the operating system: Linux with glibc.
//!
//! Python hands programs raw descriptors and raw flags, so this crate does too. Each function is one call that reports
//! `errno`; retrying after a signal is the caller's job, because a Python handler must run first.

/// Declares safe wrappers for C functions that take only numbers and strings, and fail by returning -1.
macro_rules! plain_calls {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)?;)*) => {$(
        #[allow(unused_parens)]
        pub fn $name($($argument: $type),*) -> $crate::Result<($($output)?)> {
            // SAFETY: the arguments are numbers, which the callee checks, and terminated strings, which it only reads.
            let _output = $crate::check(unsafe { libc::$name($($crate::ToC::to_c($argument)),*) })?;
            Ok(($(_output as $output)?))
        }
    )*};
}

/// The same, for functions that cannot fail.
macro_rules! infallible_calls {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $output:ty)?;)*) => {$(
        pub fn $name($($argument: $type),*) $(-> $output)? {
            // SAFETY: the arguments are numbers, and any value is allowed.
            unsafe { libc::$name($($argument),*) }
        }
    )*};
}

pub mod clock;
pub mod constants;
mod errno;
pub mod fd;
pub mod fs;
pub mod identity;
pub mod locale;
pub mod net;
pub mod poll;
pub mod process;
pub mod resolve;
pub mod shared;
pub mod signal;
pub mod spawn;
pub mod syslog;
pub mod system;
pub mod terminal;
pub mod thread;

use std::ffi::{CStr, c_char};

use errno::check;
pub use errno::{Errno, Result};
/// For its constants and plain structures.
pub use libc as c;

/// A file descriptor, open or not.
pub type Fd = i32;

trait ToC {
    type C;
    fn to_c(self) -> Self::C;
}

macro_rules! numbers_are_themselves {
    ($($type:ty)*) => {$(
        impl ToC for $type {
            type C = Self;
            fn to_c(self) -> Self {
                self
            }
        }
    )*};
}
numbers_are_themselves!(i32 u32 i64 u64);

impl ToC for &CStr {
    type C = *const c_char;
    fn to_c(self) -> Self::C {
        self.as_ptr()
    }
}

impl ToC for Option<&CStr> {
    type C = *const c_char;
    fn to_c(self) -> Self::C {
        self.map_or(std::ptr::null(), CStr::as_ptr)
    }
}

/// A C structure made of numbers, raw pointers and arrays of those.
///
/// # Safety
/// Every bit pattern must be a value of the type.
unsafe trait Plain: Copy {
    fn zeroed() -> Self {
        // SAFETY: the trait's contract.
        unsafe { std::mem::zeroed() }
    }
}

macro_rules! plain {
    ($($type:ty),*) => {$(
        // SAFETY: it holds no references, enums or booleans.
        unsafe impl Plain for $type {}
    )*};
}
plain!(i32, [i32; 2], [u32; 3], c::stat, c::statvfs, c::timespec, c::tm, c::itimerval, c::itimerspec, c::rusage);
plain!(c::rlimit, c::utsname, c::tms, c::termios, c::winsize, c::sigset_t, c::siginfo_t, c::sched_param, c::flock);
plain!(c::msghdr, c::addrinfo, c::passwd, c::group, c::posix_spawnattr_t, c::posix_spawn_file_actions_t);
plain!(c::sigaction, c::hostent, c::Dl_info);

/// Runs a C function that fills in a structure and returns -1 on failure.
fn filled<T: Plain>(call: impl FnOnce(&mut T) -> i32) -> Result<T> {
    let mut value = T::zeroed();
    check(call(&mut value))?;
    Ok(value)
}

/// Copies a C string, if the pointer is not null.
///
/// # Safety
/// A pointer that is not null must lead to a terminated string.
unsafe fn copy_string(text: *const c_char) -> Option<Vec<u8>> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes().to_vec())
}

/// The entries of an array of pointers that ends with a null.
///
/// # Safety
/// `array` must be null, or such an array that outlives the iterator.
unsafe fn until_null<T>(array: *const *mut T) -> impl Iterator<Item = *mut T> {
    // SAFETY: reading stops at the terminator.
    (0..).map_while(move |index| (!array.is_null()).then(|| unsafe { *array.add(index) }).filter(|at| !at.is_null()))
}

/// The text in a buffer that C filled in.
fn until_nul(buffer: &[u8]) -> Vec<u8> {
    CStr::from_bytes_until_nul(buffer).map_or(buffer, CStr::to_bytes).to_vec()
}
