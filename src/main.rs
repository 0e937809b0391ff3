//! The `taipan` command.

// Rust's own entry point would reopen closed standard descriptors, which Python reports as `None` streams.
#![cfg_attr(not(test), no_main)]

mod allocator;
mod ballast;
mod valgrind;

use allocator::PAGE;
use taipan_core::native::{CLASSES, MEMBERS, SLOTS};

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn main() -> std::ffi::c_int {
    populate_statics();
    allocator::configure();
    taipan::run_command_line().into()
}

/// Start-up writes to nearly every page of the executable's initialised variables, and one request is cheaper than their
/// faults. The linker puts the tables of native definitions after them, and those are only read.
fn populate_statics() {
    unsafe extern "C" {
        static mut __data_start: u8;
    }
    let start = (&raw mut __data_start).map_addr(|address| address / PAGE * PAGE);
    let end = MEMBERS.as_ptr().addr().min(SLOTS.as_ptr().addr()).min(CLASSES.as_ptr().addr());
    // SAFETY: this advice leaves the contents alone.
    unsafe { libc::madvise(start.cast(), end.saturating_sub(start.addr()), libc::MADV_POPULATE_WRITE) };
}
