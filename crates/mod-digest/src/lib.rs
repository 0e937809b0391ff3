//! The message digests.
