//! Attributes that declare native classes, functions and slots.
