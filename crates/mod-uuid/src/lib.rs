//! The module `_uuid`, on the system's libuuid.
