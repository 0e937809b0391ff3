//! `posix`, the native half of `os`.

mod descriptors;
mod directory;
mod events;
mod files;
mod fork;
mod identity;
mod names;
mod process;
mod scheduling;
mod spawn;
mod status;
mod system;
mod terminal;

use taipan_core::prelude::*;
use taipan_os::constants;

pub use fork::{after_fork, before_fork, fork_with_hooks};

use crate::convert::{add_constants, list};

native_module!(pub POSIX, "posix", "The system calls behind `os`, which is the module to import.");

/// What `os` builds its `supports_` sets from.
const FEATURES: &str = "HAVE_EVENTFD HAVE_TIMERFD_CREATE HAVE_FACCESSAT HAVE_FCHDIR HAVE_FCHMOD HAVE_FCHMODAT HAVE_FCHOWN \
    HAVE_FCHOWNAT HAVE_FEXECVE HAVE_FDOPENDIR HAVE_FPATHCONF HAVE_FSTATAT HAVE_FSTATVFS HAVE_FTRUNCATE HAVE_FUTIMENS \
    HAVE_FUTIMES HAVE_FUTIMESAT HAVE_LINKAT HAVE_LCHOWN HAVE_LSTAT HAVE_LUTIMES HAVE_MEMFD_CREATE HAVE_MKDIRAT \
    HAVE_MKFIFOAT HAVE_MKNODAT HAVE_OPENAT HAVE_READLINKAT HAVE_RENAMEAT HAVE_SYMLINKAT HAVE_UNLINKAT HAVE_UTIMENSAT \
    HAVE_PTSNAME_R";

#[module_init(POSIX)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    add_constants(module, constants::POSIX);
    module.add("_have_functions", list(FEATURES.split(' ')));
    module.add("error", exception::OSError::static_type());
    Ok(())
}

/// The `str` or `bytes` that a path-like object stands for.
#[function(POSIX, "fspath(path)")]
fn fspath(t: &Thread, path: &Value) -> PyResult {
    crate::path::fspath(t, path)
}
