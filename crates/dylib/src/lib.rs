//! System libraries that are opened on first use, behind typed functions.
