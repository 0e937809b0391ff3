//! The system's log.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::sync::{Mutex, PoisonError};

use crate::c;

/// The C library keeps the name that it is given, and another thread may be logging with an old one. So none is freed.
static NAMES: Mutex<BTreeSet<&CStr>> = Mutex::new(BTreeSet::new());

pub fn open(name: Option<&CStr>, options: i32, facility: i32) {
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let name = name.map(|name| names.get(name).copied().unwrap_or_else(|| Box::leak(name.into())));
    names.extend(name);
    // SAFETY: the name is null, or a terminated string that lives for ever.
    unsafe { c::openlog(name.map_or(std::ptr::null(), CStr::as_ptr), options, facility) }
}

pub fn write(priority: i32, message: &CStr) {
    // SAFETY: the format takes one terminated string.
    unsafe { c::syslog(priority, c"%s".as_ptr(), message.as_ptr()) }
}

infallible_calls! {
    closelog();
    setlogmask(mask: i32) -> i32;
}
