//! The module `_uuid`, on the system's libuuid, which keeps time-based UUIDs unique between processes where it can.

use std::ffi::c_int;
use taipan_core::prelude::*;

taipan_dylib::library! {
    fn load() from ["libuuid.so.1"];

    fn uuid_generate_time_safe(out: *mut [u8; 16]) -> c_int;
}

native_module!(UUID, "_uuid", "The system's generator of time-based UUIDs.");

#[module_init(UUID)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    load().map_err(|missing| error!(t, ImportError, "{missing}"))?;
    module.add("has_uuid_generate_time_safe", 1);
    // libuuid makes a node up when it finds no network card, and does not say so.
    module.add("has_stable_extractable_node", 0);
    Ok(())
}

/// Give the bytes of a new version 1 UUID, and 0 if no other process can have made the same one, or else -1.
#[function(UUID, "generate_time_safe()")]
fn generate_time_safe() -> (Ref<Bytes>, i32) {
    let mut uuid = [0; 16];
    // SAFETY: it writes sixteen bytes.
    let safety = unsafe { uuid_generate_time_safe(&mut uuid) };
    (Bytes::new(&uuid), safety)
}
