//! The functions of CPython's C API that act on objects, each a thin adapter over an operation of the runtime.
//!
//! There is a file for each family. `taipan_capi::convert` says what the types of parameters and results stand for, and
//! [`parameters`] adds arrays and lists of variadic arguments. Functions named `taipan_*` are the other halves of those in
//! `variadic.c`.

mod arguments;
mod attributes;
mod build_value;
mod bytes;
mod call;
mod capsule;
mod characters;
mod code_extras;
mod codecs;
mod config;
mod context;
mod dict;
mod errors;
mod eval;
mod file;
mod float;
mod frozen;
mod function;
mod instance_method;
mod int;
mod iteration;
mod list;
mod mapping;
mod marshal;
mod module_capsules;
mod monitoring;
mod numbers;
mod object;
mod parameters;
mod process;
mod sequence;
mod set;
mod slice;
mod strings;
mod structseq;
mod sys;
mod tuple;
mod unicode;
mod unsupported;
mod variables;
mod watchers;
mod weakref;

pub use capsule::Capsule;

mod prelude {
    pub use crate::parameters::{Array, Room, VaList, bad_argument, call_inherited, stored};
    pub use taipan_capi::prelude::*;
}
