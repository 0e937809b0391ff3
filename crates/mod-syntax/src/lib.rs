//! Where the front end meets Python: `compile`, `_ast`, `_symtable` and `_tokenize`.
#![forbid(unsafe_code)]

mod compile;
mod errors;
mod nodes;
mod source;
mod symtable;
mod tokenize;

pub use compile::compile_file;
