//! The tables in which C, or `ctypes`, reads what modules are frozen.

use crate::prelude::*;
use std::cell::Cell;
use std::ffi::CString;
use std::ptr::null;
use taipan_stdlib::{FROZEN, Frozen};

/// `struct _frozen`. A table ends with one that has no name.
#[repr(C)]
struct Entry {
    name: *const c_char,
    code: *const u8,
    size: c_int,
    is_package: c_int,
}

type Table = Global<Cell<*const Entry>>;

#[unsafe(no_mangle)]
static _PyImport_FrozenBootstrap: Table = Global::new(Cell::new(null()));
#[unsafe(no_mangle)]
static _PyImport_FrozenStdlib: Table = Global::new(Cell::new(null()));
#[unsafe(no_mangle)]
static _PyImport_FrozenTest: Table = Global::new(Cell::new(null()));

fn table(includes: impl Fn(&Frozen) -> bool) -> *const Entry {
    let entries = FROZEN.iter().filter(|module| includes(module)).map(|module| Entry {
        name: CString::new(module.name).unwrap_or_default().into_raw(),
        code: module.data.as_ptr(),
        size: module.data.len() as c_int,
        is_package: module.is_package.into(),
    });
    let end = Entry { name: null(), code: null(), size: 0, is_package: 0 };
    entries.chain([end]).collect::<Vec<_>>().leak().as_ptr()
}

pub fn publish() {
    let is_for_tests = |module: &Frozen| module.name.starts_with("__");
    _PyImport_FrozenBootstrap.set(table(|module| module.is_bootstrap));
    _PyImport_FrozenStdlib.set(table(|module| !module.is_bootstrap && !is_for_tests(module)));
    _PyImport_FrozenTest.set(table(is_for_tests));
}
