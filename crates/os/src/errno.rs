//! The result of a system call.

pub type Result<T> = std::result::Result<T, Errno>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Errno(pub i32);

impl Errno {
    pub const AGAIN: Self = Self(libc::EAGAIN);
    pub const BADF: Self = Self(libc::EBADF);
    pub const INTR: Self = Self(libc::EINTR);
    pub const INVAL: Self = Self(libc::EINVAL);
    pub const NOENT: Self = Self(libc::ENOENT);
    pub const NOMEM: Self = Self(libc::ENOMEM);
    pub const RANGE: Self = Self(libc::ERANGE);

    pub(crate) fn last() -> Self {
        // SAFETY: the location is this thread's own.
        Self(unsafe { *libc::__errno_location() })
    }

    /// The system's description, in the locale's encoding.
    pub fn message(self) -> Vec<u8> {
        let mut buffer = [0u8; 256];
        // SAFETY: the length is the buffer's. An unknown number still gets a message.
        unsafe { libc::strerror_r(self.0, buffer.as_mut_ptr().cast(), buffer.len()) };
        crate::until_nul(&buffer)
    }
}

impl From<Errno> for std::io::Error {
    fn from(error: Errno) -> Self {
        Self::from_raw_os_error(error.0)
    }
}

pub(crate) fn check<T: PartialEq + From<i8>>(status: T) -> Result<T> {
    if status == T::from(-1) { Err(Errno::last()) } else { Ok(status) }
}

pub(crate) fn check_size(status: isize) -> Result<usize> {
    check(status).map(isize::cast_unsigned)
}

/// For functions that return the error number itself.
pub(crate) fn check_returned(status: i32) -> Result<()> {
    if status == 0 { Ok(()) } else { Err(Errno(status)) }
}

/// For functions whose -1 may also be an answer.
pub(crate) fn check_ambiguous<T: PartialEq + From<i8>>(call: impl FnOnce() -> T) -> Result<T> {
    // SAFETY: the location is this thread's own.
    unsafe { *libc::__errno_location() = 0 };
    check(call()).or_else(|error| if error.0 == 0 { Ok(T::from(-1)) } else { Err(error) })
}

/// Keeps `errno` as it was across `action`, as a signal handler must.
pub(crate) fn preserved(action: impl FnOnce()) {
    let saved = Errno::last();
    action();
    // SAFETY: the location is this thread's own.
    unsafe { *libc::__errno_location() = saved.0 };
}
