//! `_sqlite3`.
