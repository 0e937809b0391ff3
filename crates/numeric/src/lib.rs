//! Python's arithmetic, parsing and formatting of numbers, on plain values.
