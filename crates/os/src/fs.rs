//! Calls on paths and directories.

use std::ffi::CStr;
use std::os::unix::ffi::OsStringExt;
use std::ptr;

use crate::errno::check_ambiguous;
use crate::fd::{self, append_with};
use crate::{Errno, Fd, Result, c, check, filled};

plain_calls! {
    openat(dir: Fd, path: &CStr, flags: i32, mode: u32) -> Fd;
    faccessat(dir: Fd, path: &CStr, mode: i32, flags: i32);
    chdir(path: &CStr);
    fchdir(fd: Fd);
    chroot(path: &CStr);
    fchmod(fd: Fd, mode: u32);
    fchmodat(dir: Fd, path: &CStr, mode: u32, flags: i32);
    fchown(fd: Fd, user: u32, group: u32);
    fchownat(dir: Fd, path: &CStr, user: u32, group: u32, flags: i32);
    linkat(from_dir: Fd, from: &CStr, to_dir: Fd, to: &CStr, flags: i32);
    symlinkat(target: &CStr, dir: Fd, path: &CStr);
    renameat(from_dir: Fd, from: &CStr, to_dir: Fd, to: &CStr);
    unlinkat(dir: Fd, path: &CStr, flags: i32);
    mkdirat(dir: Fd, path: &CStr, mode: u32);
    mkfifoat(dir: Fd, path: &CStr, mode: u32);
    mknodat(dir: Fd, path: &CStr, mode: u32, device: u64);
    truncate(path: &CStr, length: i64);
}

infallible_calls! {
    umask(mask: u32) -> u32;
    sync();
}

/// The ways to name a file.
#[derive(Clone, Copy)]
pub enum File<'a> {
    Open(Fd),
    Path(&'a CStr),
    /// A path whose last link is not followed.
    Link(&'a CStr),
}

/// `dir` is where a relative path starts.
pub fn stat(dir: Fd, file: File) -> Result<c::stat> {
    // SAFETY: the pointers come from references.
    filled(|status| unsafe {
        match file {
            File::Open(fd) => c::fstat(fd, status),
            File::Path(path) => c::fstatat(dir, path.as_ptr(), status, 0),
            File::Link(path) => c::fstatat(dir, path.as_ptr(), status, c::AT_SYMLINK_NOFOLLOW),
        }
    })
}

pub fn fstat(fd: Fd) -> Result<c::stat> {
    stat(c::AT_FDCWD, File::Open(fd))
}

pub fn statvfs(file: File) -> Result<c::statvfs> {
    // SAFETY: the pointers come from references.
    filled(|status| unsafe {
        match file {
            File::Open(fd) => c::fstatvfs(fd, status),
            File::Path(path) | File::Link(path) => c::statvfs(path.as_ptr(), status),
        }
    })
}

/// Sets the times of access and modification, or both to now.
pub fn set_times(dir: Fd, file: File, times: Option<&[c::timespec; 2]>) -> Result<()> {
    let times = times.map_or(ptr::null(), |times| times.as_ptr());
    // SAFETY: `times` is null or two structures.
    check(unsafe {
        match file {
            File::Open(fd) => c::futimens(fd, times),
            File::Path(path) => c::utimensat(dir, path.as_ptr(), times, 0),
            File::Link(path) => c::utimensat(dir, path.as_ptr(), times, c::AT_SYMLINK_NOFOLLOW),
        }
    })
    .map(drop)
}

pub fn pathconf(file: File, name: i32) -> Result<i64> {
    // SAFETY: the path is terminated.
    check_ambiguous(|| unsafe {
        match file {
            File::Open(fd) => c::fpathconf(fd, name),
            File::Path(path) | File::Link(path) => c::pathconf(path.as_ptr(), name),
        }
    })
}

pub fn getcwd() -> Result<Vec<u8>> {
    let path = std::env::current_dir().map_err(|error| Errno(error.raw_os_error().unwrap_or(c::EIO)))?;
    Ok(path.into_os_string().into_vec())
}

/// Collects the answer of a call that writes at most `limit` bytes and returns their number.
///
/// # Safety
/// `call` must initialise as many bytes as it reports.
unsafe fn collect(limit: usize, call: impl FnOnce(*mut c::c_char, usize) -> isize) -> Result<Vec<u8>> {
    let mut buffer = Vec::new();
    // SAFETY: the caller's promise.
    unsafe { append_with(&mut buffer, limit, |spare| call(spare.as_mut_ptr().cast(), spare.len())) }?;
    Ok(buffer)
}

pub fn readlinkat(dir: Fd, path: &CStr) -> Result<Vec<u8>> {
    // SAFETY: the call reports what it wrote.
    unsafe { collect(c::PATH_MAX as usize, |buffer, size| c::readlinkat(dir, path.as_ptr(), buffer, size)) }
}

pub const XATTR_SIZE_MAX: usize = 1 << 16;

pub fn get_attribute(file: File, name: &CStr) -> Result<Vec<u8>> {
    let name = name.as_ptr();
    // SAFETY: the strings are terminated, and each call reports what it wrote.
    unsafe {
        collect(XATTR_SIZE_MAX, |buffer, size| match file {
            File::Open(fd) => c::fgetxattr(fd, name, buffer.cast(), size),
            File::Path(path) => c::getxattr(path.as_ptr(), name, buffer.cast(), size),
            File::Link(path) => c::lgetxattr(path.as_ptr(), name, buffer.cast(), size),
        })
    }
}

/// The names, each followed by a zero byte.
pub fn list_attributes(file: File) -> Result<Vec<u8>> {
    // SAFETY: the paths are terminated, and each call reports what it wrote.
    unsafe {
        collect(XATTR_SIZE_MAX, |buffer, size| match file {
            File::Open(fd) => c::flistxattr(fd, buffer, size),
            File::Path(path) => c::listxattr(path.as_ptr(), buffer, size),
            File::Link(path) => c::llistxattr(path.as_ptr(), buffer, size),
        })
    }
}

pub fn set_attribute(file: File, name: &CStr, value: &[u8], flags: i32) -> Result<()> {
    let (name, data, size) = (name.as_ptr(), value.as_ptr().cast(), value.len());
    // SAFETY: the strings are terminated and the size is the value's.
    check(unsafe {
        match file {
            File::Open(fd) => c::fsetxattr(fd, name, data, size, flags),
            File::Path(path) => c::setxattr(path.as_ptr(), name, data, size, flags),
            File::Link(path) => c::lsetxattr(path.as_ptr(), name, data, size, flags),
        }
    })
    .map(drop)
}

pub fn remove_attribute(file: File, name: &CStr) -> Result<()> {
    // SAFETY: the strings are terminated.
    check(unsafe {
        match file {
            File::Open(fd) => c::fremovexattr(fd, name.as_ptr()),
            File::Path(path) => c::removexattr(path.as_ptr(), name.as_ptr()),
            File::Link(path) => c::lremovexattr(path.as_ptr(), name.as_ptr()),
        }
    })
    .map(drop)
}

pub struct Entry {
    pub name: Vec<u8>,
    pub inode: u64,
    /// One of the `DT_` constants.
    pub kind: u8,
}

/// An open directory, read a batch at a time so that the caller releases the GIL only once for each.
pub struct Directory {
    fd: Fd,
    /// A duplicate shares its position with the original, whose owner expects to list it again.
    rewind: bool,
}

impl Directory {
    pub fn open(file: File) -> Result<Self> {
        const FLAGS: i32 = c::O_RDONLY | c::O_DIRECTORY | c::O_NONBLOCK | c::O_CLOEXEC;
        match file {
            File::Path(path) | File::Link(path) => Ok(Self { fd: openat(c::AT_FDCWD, path, FLAGS, 0)?, rewind: false }),
            File::Open(fd) if fstat(fd)?.st_mode & c::S_IFMT != c::S_IFDIR => Err(Errno(c::ENOTDIR)),
            File::Open(fd) => Ok(Self { fd: fd::duplicate(fd)?, rewind: true }),
        }
    }

    /// The next entries, without `.` and `..`, or `None` at the end.
    pub fn read(&self) -> Result<Option<Vec<Entry>>> {
        // SAFETY: the call reports what it wrote.
        let read =
            unsafe { collect(1 << 15, |buffer, size| c::syscall(c::SYS_getdents64, self.fd, buffer, size) as isize) };
        let mut records = match read.as_deref() {
            // A directory that has been removed is empty.
            Ok([]) | Err(&Errno::NOENT) => return Ok(None),
            records => records.map_err(|&error| error)?,
        };
        let mut entries = Vec::new();
        // A `linux_dirent64` is the inode, an offset, the record's length, the kind, and then the name.
        while let Some(header) = records.first_chunk::<19>() {
            let (record, rest) = records.split_at(u16::from_ne_bytes([header[16], header[17]]).into());
            let name = crate::until_nul(&record[header.len()..]);
            if !matches!(&name[..], b"." | b"..") {
                let inode = u64::from_ne_bytes(std::array::from_fn(|index| header[index]));
                entries.push(Entry { name, inode, kind: header[18] });
            }
            records = rest;
        }
        Ok(Some(entries))
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        if self.rewind {
            _ = fd::lseek(self.fd, 0, c::SEEK_SET);
        }
        _ = fd::close(self.fd);
    }
}
