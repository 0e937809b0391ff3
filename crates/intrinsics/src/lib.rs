//! The functions that the intrinsics manifests name.
