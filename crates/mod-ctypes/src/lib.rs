//! `_ctypes`.
