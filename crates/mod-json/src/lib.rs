//! `_json`.
