//! The Python half of the standard library, packed at build time.
