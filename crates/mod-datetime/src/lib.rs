//! `_datetime`.
