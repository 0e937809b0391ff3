//! Safe wrappers over the operating system.

pub mod identity {
    pub fn geteuid() -> u32 {
        // SAFETY: no preconditions.
        unsafe { libc::geteuid() }
    }
}
