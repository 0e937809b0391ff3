//! Reads and checks intrinsics manifests, and generates the runtime's tables from them.
