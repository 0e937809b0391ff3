//! The register interpreter and its inline caches.
