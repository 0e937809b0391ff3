//! Binds users' manifests to their shared libraries.
