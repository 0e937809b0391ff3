//! `_intrinsics`, the native half of `taipan.intrinsics`: binds users' manifests to their shared libraries.
//!
//! A manifest vouches for its library as a C header does. All that can be checked on Python's side of a call is.

mod arguments;
mod describe;
mod function;
mod library;
mod manifest;
mod pointer;

pub use function::Function;
pub use pointer::Pointer;

use taipan_core::prelude::*;

native_module!(INTRINSICS, "_intrinsics", "Reads and binds manifests. Use it through `taipan.intrinsics`.");

#[module_init(INTRINSICS)]
fn initialize(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<manifest::Loaded>();
    module.add_class::<Pointer>();
    module.add("MAX_FILE_SIZE", taipan_manifest_reader::MAX_FILE_SIZE);
    Ok(())
}
