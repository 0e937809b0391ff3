//! The variables in which C reads the runtime's version and settings.

use crate::prelude::*;
use std::cell::Cell;
use taipan_core::structseq::StructSeq;

#[unsafe(no_mangle)]
static Py_Version: c_ulong = taipan_mod_runtime::sys::HEX_VERSION as c_ulong;
#[unsafe(no_mangle)]
static Py_FileSystemDefaultEncoding: Global<*const c_char> = Global::new(c"utf-8".as_ptr());
#[unsafe(no_mangle)]
static Py_FileSystemDefaultEncodeErrors: Global<*const c_char> = Global::new(c"surrogateescape".as_ptr());
#[unsafe(no_mangle)]
static Py_HasFileSystemDefaultEncoding: c_int = 1;

#[hook(taipan_capi::class::PUBLISH_SETTINGS)]
fn publish(t: &Thread) {
    crate::frozen::publish();
    copy_flags(t);
}

/// Starts with the key of SipHash, so that compiled code can hash strings as the runtime does.
#[unsafe(no_mangle)]
static _Py_HashSecret: Global<Cell<[u64; 3]>> = Global::new(Cell::new([0; 3]));

macro_rules! flags {
    ($($name:ident $field:literal,)*) => {
        $(
            #[unsafe(no_mangle)]
            static $name: Global<Cell<c_int>> = Global::new(Cell::new(0));
        )*

        fn copy_flags(t: &Thread) {
            let [first, second] = taipan_text::hash::key();
            _Py_HashSecret.set([first, second, 0]);
            let Some(flags) = t.interpreter().sys_attribute(intern!("flags")) else { return };
            // Only the original is read, so that no Python runs.
            if StructSeq::of(t, flags.class()).is_ok() {
                let read = |field| ops::get_attribute(t, &flags, field).and_then(|it| number::to_i32(t, &it));
                $($name.set(read(intern!($field)).unwrap_or_default());)*
            }
            t.clear_exception();
        }
    };
}

flags! {
    Py_BytesWarningFlag "bytes_warning",
    Py_DebugFlag "debug",
    Py_DontWriteBytecodeFlag "dont_write_bytecode",
    Py_HashRandomizationFlag "hash_randomization",
    Py_IgnoreEnvironmentFlag "ignore_environment",
    Py_InspectFlag "inspect",
    Py_InteractiveFlag "interactive",
    Py_IsolatedFlag "isolated",
    Py_NoSiteFlag "no_site",
    Py_NoUserSiteDirectory "no_user_site",
    Py_OptimizeFlag "optimize",
    Py_QuietFlag "quiet",
    Py_UTF8Mode "utf8_mode",
    Py_VerboseFlag "verbose",
}

/// `getenv`, unless the environment is to be ignored.
#[export]
pub fn Py_GETENV(name: &CStr) -> *mut c_char {
    // SAFETY: the name is terminated.
    if Py_IgnoreEnvironmentFlag.get() != 0 { std::ptr::null_mut() } else { unsafe { libc::getenv(name.as_ptr()) } }
}
