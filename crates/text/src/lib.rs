//! Algorithms on Python's text and bytes, and the Unicode database.
