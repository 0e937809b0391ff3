//! Intrinsics manifests: reading, checking and generating tables.
