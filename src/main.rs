//! The `taipan` command.

// Rust's own entry point would reopen closed standard descriptors, which Python reports as `None` streams.
#![cfg_attr(not(test), no_main)]

mod allocator;
mod ballast;
mod valgrind;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

#[cfg_attr(not(test), unsafe(no_mangle))]
extern "C" fn main() -> std::ffi::c_int {
    allocator::configure();
    taipan::run_command_line().into()
}
