//! `_lsprof` and `faulthandler`.
