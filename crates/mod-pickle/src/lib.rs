//! `_pickle`.
