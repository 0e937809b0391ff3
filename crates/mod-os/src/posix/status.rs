//! What the system knows of a file or a file system.

use taipan_core::prelude::*;
use taipan_core::structseq::StructSeq;
use taipan_os::clock::timespec_seconds;
use taipan_os::fs::{self, File};
use taipan_os::{Fd, c};

use super::POSIX;
use crate::call::blocking;
use crate::convert::{argument_type, id_value, timespec_nanoseconds};
use crate::path::{DirFd, Path, PathOrFd};

/// The three times are whole seconds as items, and floats as attributes.
static STAT_RESULT: StructSeq = StructSeq::new(
    "os.stat_result",
    "The status of a file.",
    &[
        "st_mode",
        "st_ino",
        "st_dev",
        "st_nlink",
        "st_uid",
        "st_gid",
        "st_size",
        "",
        "",
        "",
        "st_atime",
        "st_mtime",
        "st_ctime",
        "st_atime_ns",
        "st_mtime_ns",
        "st_ctime_ns",
        "st_blksize",
        "st_blocks",
        "st_rdev",
    ],
    10,
)
.with_fallbacks(&[(10, 7), (11, 8), (12, 9)]);

static STATVFS_RESULT: StructSeq = StructSeq::new(
    "os.statvfs_result",
    "The status of a file system.",
    &[
        "f_bsize",
        "f_frsize",
        "f_blocks",
        "f_bfree",
        "f_bavail",
        "f_files",
        "f_ffree",
        "f_favail",
        "f_flag",
        "f_namemax",
        "f_fsid",
    ],
    10,
);

#[module_init(POSIX)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    module.add("stat_result", STAT_RESULT.class());
    module.add("statvfs_result", STATVFS_RESULT.class());
    Ok(())
}

pub fn stat_result(status: &c::stat) -> Value {
    let times = [
        (status.st_atime, status.st_atime_nsec),
        (status.st_mtime, status.st_mtime_nsec),
        (status.st_ctime, status.st_ctime_nsec),
    ];
    let times = times.map(|(tv_sec, tv_nsec)| c::timespec { tv_sec, tv_nsec });
    let mut fields = Vec::with_capacity(19);
    fields.extend([status.st_mode.into(), status.st_ino.into(), device_value(status.st_dev), status.st_nlink.into()]);
    fields.extend([id_value(status.st_uid), id_value(status.st_gid), status.st_size.into()]);
    fields.extend(times.map(|time| time.tv_sec.into()));
    fields.extend(times.map(|time| timespec_seconds(time).into()));
    fields.extend(times.map(|time| timespec_nanoseconds(time).into()));
    fields.extend([status.st_blksize.into(), status.st_blocks.into(), device_value(status.st_rdev)]);
    STAT_RESULT.make(fields)
}

/// The status of a file.
#[function(POSIX, "stat(path, *, dir_fd=None, follow_symlinks=True)")]
fn stat(t: &Thread, path: PathOrFd, DirFd(dir): DirFd, follow: bool) -> PyResult {
    let file = path.file_at(t, dir, follow)?;
    path.call(t, |_| fs::stat(dir, file)).map(|status| stat_result(&status))
}

/// The status of a file, or of a symbolic link itself.
#[function(POSIX, "lstat(path, *, dir_fd=None)")]
fn lstat(t: &Thread, path: Path, DirFd(dir): DirFd) -> PyResult {
    path.call(t, |path| fs::stat(dir, File::Link(path))).map(|status| stat_result(&status))
}

/// The status of an open file.
#[function(POSIX, "fstat(fd)")]
fn fstat(t: &Thread, fd: Fd) -> PyResult {
    blocking(t, || fs::fstat(fd)).map(|status| stat_result(&status))
}

fn statvfs_result(status: c::statvfs) -> Value {
    let c::statvfs { f_bsize, f_frsize, f_blocks, f_bfree, f_bavail, f_files, f_ffree, f_favail, .. } = status;
    let counts = [f_bsize, f_frsize, f_blocks, f_bfree, f_bavail, f_files, f_ffree, f_favail];
    STATVFS_RESULT
        .make(counts.into_iter().chain([status.f_flag, status.f_namemax, status.f_fsid]).map(Value::from).collect())
}

/// The status of the file system that holds a file.
#[function(POSIX, "statvfs(path)")]
fn statvfs(t: &Thread, path: PathOrFd) -> PyResult {
    path.call(t, |_| fs::statvfs(path.file())).map(statvfs_result)
}

/// The status of the file system that holds an open file.
#[function(POSIX, "fstatvfs(fd, /)")]
fn fstatvfs(t: &Thread, fd: Fd) -> PyResult {
    blocking(t, || fs::statvfs(File::Open(fd))).map(statvfs_result)
}

const NO_DEVICE: u64 = u64::MAX;

argument_type! {
    /// A device number, or -1 for none.
    Device(u64) = |t, value| if value.as_small() == Some(-1) { Ok(NO_DEVICE) } else { number::to_u64(t, value) }
}

fn device_value(device: u64) -> Value {
    if device == NO_DEVICE { Value::small(-1) } else { device.into() }
}

/// The major part of a device number.
#[function(POSIX, "major(device, /)")]
fn major(Device(device): Device) -> Value {
    id_value(c::major(device))
}

/// The minor part of a device number.
#[function(POSIX, "minor(device, /)")]
fn minor(Device(device): Device) -> Value {
    id_value(c::minor(device))
}

/// The device number with these parts.
#[function(POSIX, "makedev(major, minor, /)")]
fn makedev(t: &Thread, Device(major): Device, Device(minor): Device) -> PyResult {
    if [major, minor].iter().any(|&part| part != NO_DEVICE && part > u32::MAX.into()) {
        raise!(t, OverflowError, "Python int too large to convert to C unsigned int");
    }
    Ok(device_value(c::makedev(major as u32, minor as u32)))
}
