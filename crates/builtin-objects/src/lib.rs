//! `object`, `type`, descriptors, modules and the built-in functions.
