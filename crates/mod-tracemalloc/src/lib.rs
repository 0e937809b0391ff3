//! `_tracemalloc`.
