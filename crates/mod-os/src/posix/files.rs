//! Making, changing and removing files by name.

use std::ffi::CStr;

use taipan_core::audit;
use taipan_core::prelude::*;
use taipan_os::fs::{self, File};
use taipan_os::{self as os, Fd, c, fd};

use super::POSIX;
use super::status::Device;
use crate::call::{OrRaise, blocking, retry};
use crate::convert::{FileLike, GroupId, UserId, as_array, list, os_text};
use crate::path::{DirFd, OptionalPath, Path, PathOrFd, name_value};
use crate::timeout::{self, SECOND};

fn link_flag(follow: bool) -> i32 {
    if follow { 0 } else { c::AT_SYMLINK_NOFOLLOW }
}

/// Audit events have -1 for the working directory.
fn audited(dir: Fd) -> Fd {
    if dir == c::AT_FDCWD { -1 } else { dir }
}

fn call_on_two(t: &Thread, from: &Path, to: &Path, call: impl Fn(&CStr, &CStr) -> os::Result<()>) -> PyResult<()> {
    retry(t, || call(&from.text, &to.text))?.or_raise_for(t, &[&from.object, &to.object])
}

/// Opens a file, and returns a descriptor that children do not inherit.
#[function(POSIX, "open(path, flags, mode=0o777, *, dir_fd=None)")]
fn open(t: &Thread, path: Path, flags: i32, mode: i32, DirFd(dir): DirFd) -> PyResult<Fd> {
    audit!(t, "open", &path.object, (), flags | c::O_CLOEXEC)?;
    path.call(t, |path| fs::openat(dir, path, flags | c::O_CLOEXEC, mode as u32))
}

/// Whether this user may use a file in the ways that the mode names.
#[function(POSIX, "access(path, mode, *, dir_fd=None, effective_ids=False, follow_symlinks=True)")]
fn access(t: &Thread, path: Path, mode: i32, DirFd(dir): DirFd, effective: bool, follow: bool) -> bool {
    let flags = link_flag(follow) | if effective { c::AT_EACCESS } else { 0 };
    t.without_gil(|| fs::faccessat(dir, &path.text, mode, flags)).is_ok()
}

/// Changes the working directory.
#[function(POSIX, "chdir(path)")]
fn chdir(t: &Thread, path: PathOrFd) -> PyResult<()> {
    audit!(t, "os.chdir", &path.object)?;
    path.call(t, |text| path.fd.map_or_else(|| fs::chdir(text), fs::fchdir))
}

/// Changes the working directory to one that is open.
#[function(POSIX, "fchdir(fd)")]
fn fchdir(t: &Thread, FileLike(fd): FileLike) -> PyResult<()> {
    audit!(t, "os.chdir", fd)?;
    blocking(t, || fs::fchdir(fd))
}

/// Changes the root directory.
#[function(POSIX, "chroot(path)")]
fn chroot(t: &Thread, path: Path) -> PyResult<()> {
    path.call(t, fs::chroot)
}

/// The working directory.
#[function(POSIX, "getcwd()")]
fn getcwd(t: &Thread) -> PyResult<Ref<Str>> {
    blocking(t, fs::getcwd).map(os_text)
}

/// The working directory, as bytes.
#[function(POSIX, "getcwdb()")]
fn getcwdb(t: &Thread) -> PyResult<Ref<Bytes>> {
    blocking(t, fs::getcwd).map(|path| Bytes::new(&path))
}

/// Sets a file's permissions.
#[function(POSIX, "chmod(path, mode, *, dir_fd=None, follow_symlinks=True)")]
fn chmod(t: &Thread, path: PathOrFd, mode: i32, DirFd(dir): DirFd, follow: bool) -> PyResult<()> {
    audit!(t, "os.chmod", &path.object, mode, audited(dir))?;
    let outcome = retry(t, || match path.fd {
        Some(fd) => fs::fchmod(fd, mode as u32),
        None => fs::fchmodat(dir, &path.text, mode as u32, link_flag(follow)),
    })?;
    match outcome {
        Err(os::Errno(c::ENOTSUP)) if !follow && dir == c::AT_FDCWD => {
            raise!(t, NotImplementedError, "chmod: follow_symlinks unavailable on this platform")
        }
        Err(os::Errno(c::ENOTSUP)) if !follow => {
            raise!(t, ValueError, "chmod: cannot use dir_fd and follow_symlinks together")
        }
        outcome => outcome.or_raise_for(t, &[&path.object]),
    }
}

/// Sets an open file's permissions.
#[function(POSIX, "fchmod(fd, mode)")]
fn fchmod(t: &Thread, fd: Fd, mode: i32) -> PyResult<()> {
    audit!(t, "os.chmod", fd, mode, -1)?;
    blocking(t, || fs::fchmod(fd, mode as u32))
}

/// Sets a file's owner and group. -1 leaves one as it is.
#[function(POSIX, "chown(path, uid, gid, *, dir_fd=None, follow_symlinks=True)")]
fn chown(t: &Thread, path: PathOrFd, user: UserId, group: GroupId, DirFd(dir): DirFd, follow: bool) -> PyResult<()> {
    audit!(t, "os.chown", &path.object, user.0, group.0, audited(dir))?;
    let file = path.file_at(t, dir, follow)?;
    path.call(t, |text| match file {
        File::Open(fd) => fs::fchown(fd, user.0, group.0),
        _ => fs::fchownat(dir, text, user.0, group.0, link_flag(follow)),
    })
}

/// Sets an open file's owner and group.
#[function(POSIX, "fchown(fd, uid, gid)")]
fn fchown(t: &Thread, fd: Fd, user: UserId, group: GroupId) -> PyResult<()> {
    audit!(t, "os.chown", fd, user.0, group.0, -1)?;
    blocking(t, || fs::fchown(fd, user.0, group.0))
}

/// Sets the owner and group of a file, or of a symbolic link itself.
#[function(POSIX, "lchown(path, uid, gid)")]
fn lchown(t: &Thread, path: Path, user: UserId, group: GroupId) -> PyResult<()> {
    audit!(t, "os.chown", &path.object, user.0, group.0, -1)?;
    path.call(t, |path| fs::fchownat(c::AT_FDCWD, path, user.0, group.0, link_flag(false)))
}

/// Gives a file another name.
#[function(POSIX, "link(src, dst, *, src_dir_fd=None, dst_dir_fd=None, follow_symlinks=True)")]
fn link(t: &Thread, from: Path, to: Path, from_dir: DirFd, to_dir: DirFd, follow: bool) -> PyResult<()> {
    audit!(t, "os.link", &from.object, &to.object, audited(from_dir.0), audited(to_dir.0))?;
    let flags = if follow { c::AT_SYMLINK_FOLLOW } else { 0 };
    call_on_two(t, &from, &to, |from, to| fs::linkat(from_dir.0, from, to_dir.0, to, flags))
}

/// Makes `dst` a symbolic link to `src`.
#[function(POSIX, "symlink(src, dst, target_is_directory=False, *, dir_fd=None)")]
fn symlink(t: &Thread, target: Path, path: Path, _: bool, DirFd(dir): DirFd) -> PyResult<()> {
    audit!(t, "os.symlink", &target.object, &path.object, audited(dir))?;
    call_on_two(t, &target, &path, |target, path| fs::symlinkat(target, dir, path))
}

/// Where a symbolic link points.
#[function(POSIX, "readlink(path, *, dir_fd=None)")]
fn readlink(t: &Thread, path: Path, DirFd(dir): DirFd) -> PyResult {
    path.call(t, |path| fs::readlinkat(dir, path)).map(|target| name_value(&target, path.is_bytes()))
}

/// Moves a file, replacing whatever is at the new name.
#[function(POSIX, "rename(src, dst, *, src_dir_fd=None, dst_dir_fd=None)")]
#[function(POSIX, "replace(src, dst, *, src_dir_fd=None, dst_dir_fd=None)")]
fn rename(t: &Thread, from: Path, to: Path, from_dir: DirFd, to_dir: DirFd) -> PyResult<()> {
    audit!(t, "os.rename", &from.object, &to.object, audited(from_dir.0), audited(to_dir.0))?;
    call_on_two(t, &from, &to, |from, to| fs::renameat(from_dir.0, from, to_dir.0, to))
}

/// Removes a file.
#[function(POSIX, "unlink(path, *, dir_fd=None)")]
#[function(POSIX, "remove(path, *, dir_fd=None)")]
fn unlink(t: &Thread, path: Path, DirFd(dir): DirFd) -> PyResult<()> {
    audit!(t, "os.remove", &path.object, audited(dir))?;
    path.call(t, |path| fs::unlinkat(dir, path, 0))
}

/// Removes an empty directory.
#[function(POSIX, "rmdir(path, *, dir_fd=None)")]
fn rmdir(t: &Thread, path: Path, DirFd(dir): DirFd) -> PyResult<()> {
    audit!(t, "os.rmdir", &path.object, audited(dir))?;
    path.call(t, |path| fs::unlinkat(dir, path, c::AT_REMOVEDIR))
}

/// Makes a directory.
#[function(POSIX, "mkdir(path, mode=0o777, *, dir_fd=None)")]
fn mkdir(t: &Thread, path: Path, mode: i32, DirFd(dir): DirFd) -> PyResult<()> {
    audit!(t, "os.mkdir", &path.object, mode, audited(dir))?;
    path.call(t, |path| fs::mkdirat(dir, path, mode as u32))
}

/// Makes a named pipe.
#[function(POSIX, "mkfifo(path, mode=0o666, *, dir_fd=None)")]
fn mkfifo(t: &Thread, path: Path, mode: i32, DirFd(dir): DirFd) -> PyResult<()> {
    blocking(t, || fs::mkfifoat(dir, &path.text, mode as u32))
}

/// Makes a file of the kind that the mode gives.
#[function(POSIX, "mknod(path, mode=0o600, device=0, *, dir_fd=None)")]
fn mknod(t: &Thread, path: Path, mode: i32, Device(device): Device, DirFd(dir): DirFd) -> PyResult<()> {
    blocking(t, || fs::mknodat(dir, &path.text, mode as u32, device))
}

/// Cuts or extends a file to a length.
#[function(POSIX, "truncate(path, length)")]
fn truncate(t: &Thread, path: PathOrFd, length: i64) -> PyResult<()> {
    audit!(t, "os.truncate", &path.object, length)?;
    match path.fd {
        Some(fd) => blocking(t, || fd::ftruncate(fd, length)),
        None => path.call(t, |path| fs::truncate(path, length)),
    }
}

/// Sets which permissions new files are denied, and returns the previous mask.
#[function(POSIX, "umask(mask, /)")]
fn umask(mask: i32) -> u32 {
    fs::umask(mask as u32)
}

/// Writes everything to disk.
#[function(POSIX, "sync()")]
fn sync(t: &Thread) {
    t.without_gil(fs::sync);
}

fn from_nanoseconds(t: &Thread, nanoseconds: &Value) -> PyResult<c::timespec> {
    let parts = ops::divmod(t, nanoseconds, &SECOND.into())?;
    let Some([seconds, rest]) = as_array(&parts) else {
        raise!(
            t,
            TypeError,
            "{}.__divmod__() must return a 2-tuple, not {}",
            nanoseconds.type_name(),
            parts.type_name()
        );
    };
    Ok(c::timespec { tv_nsec: number::to_i64(t, rest)?, ..timeout::timestamp(t, &number::index(t, seconds)?)? })
}

/// Sets a file's times of access and modification, in seconds or nanoseconds, or both to now.
#[function(POSIX, "utime(path, times=None, *, ns=?, dir_fd=None, follow_symlinks=True)")]
fn utime(
    t: &Thread,
    path: PathOrFd,
    seconds: Option<&Value>,
    ns: Option<&Value>,
    dir: DirFd,
    follow: bool,
) -> PyResult<()> {
    audit!(t, "os.utime", &path.object, seconds, ns, audited(dir.0))?;
    let times = match (seconds.map(as_array), ns.map(as_array)) {
        (Some(_), Some(_)) => raise!(t, ValueError, "utime: you may specify either 'times' or 'ns' but not both"),
        (Some(None), _) => raise!(t, TypeError, "utime: 'times' must be either a tuple of two ints or None"),
        (_, Some(None)) => raise!(t, TypeError, "utime: 'ns' must be a tuple of two ints"),
        (Some(Some([read, written])), _) => Some([timeout::timestamp(t, read)?, timeout::timestamp(t, written)?]),
        (_, Some(Some([read, written]))) => Some([from_nanoseconds(t, read)?, from_nanoseconds(t, written)?]),
        (None, None) => None,
    };
    let file = path.file_at(t, dir.0, follow)?;
    path.call(t, |_| fs::set_times(dir.0, file, times.as_ref()))
}

/// The value of an extended attribute.
#[function(POSIX, "getxattr(path, attribute, *, follow_symlinks=True)")]
fn getxattr(t: &Thread, path: PathOrFd, name: Path, follow: bool) -> PyResult<Ref<Bytes>> {
    audit!(t, "os.getxattr", &path.object, &name.object)?;
    let file = path.file_at(t, c::AT_FDCWD, follow)?;
    path.call(t, |_| fs::get_attribute(file, &name.text)).map(|value| Bytes::new(&value))
}

/// Sets an extended attribute.
#[function(POSIX, "setxattr(path, attribute, value, flags=0, *, follow_symlinks=True)")]
fn setxattr(t: &Thread, path: PathOrFd, name: Path, value: Buffer, flags: i32, follow: bool) -> PyResult<()> {
    audit!(t, "os.setxattr", &path.object, &name.object, value.owner(), flags)?;
    let (file, value) = (path.file_at(t, c::AT_FDCWD, follow)?, value.as_slice());
    path.call(t, |_| fs::set_attribute(file, &name.text, value, flags))
}

/// Removes an extended attribute.
#[function(POSIX, "removexattr(path, attribute, *, follow_symlinks=True)")]
fn removexattr(t: &Thread, path: PathOrFd, name: Path, follow: bool) -> PyResult<()> {
    audit!(t, "os.removexattr", &path.object, &name.object)?;
    let file = path.file_at(t, c::AT_FDCWD, follow)?;
    path.call(t, |_| fs::remove_attribute(file, &name.text))
}

/// The names of a file's extended attributes.
#[function(POSIX, "listxattr(path=None, *, follow_symlinks=True)")]
fn listxattr(t: &Thread, path: OptionalPath, follow: bool) -> PyResult<Ref<List>> {
    audit!(t, "os.listxattr", &path.object)?;
    let file = path.file_at(t, c::AT_FDCWD, follow)?;
    let names = path.call(t, |_| fs::list_attributes(file))?;
    Ok(list(names.split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(os_text)))
}
