//! Machine values in memory: the class `memoryview` and the modules `_struct` and `array`.
#![deny(unsafe_code)]

mod array;
mod memoryview;
mod scalar;
mod structs;
