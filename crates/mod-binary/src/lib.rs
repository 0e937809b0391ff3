//! `memoryview`, `_struct` and `array`.
