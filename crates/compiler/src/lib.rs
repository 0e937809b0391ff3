//! Turns a syntax tree into CPython 3.14's bytecode, byte for byte.
//!
//! ```text
//! tree -> future features -> symbols -> instructions -> flow graph -> code
//!         (future)           (symbols)  (codegen)       (flow)        (assemble)
//! ```
//!
//! Debuggers, coverage tools and serialisers read bytecode and its tables, so matching CPython matters more here than
//! producing the best code: the interpreter lowers it again. Where a pass holds back, that is why.

#![forbid(unsafe_code)]

mod assemble;
mod codegen;
mod diagnostics;
mod evaluate;
mod finally;
mod flow;
mod future;
pub mod symbols;
mod unit;

pub use diagnostics::{Diagnostic, Error};
pub use future::Features;
use taipan_ast::{Arena, Mod};
use taipan_bytecode::{Code, CodeFlags, Text};

type Result<T = (), E = Error> = std::result::Result<T, E>;
type IndexMap<K, V> = indexmap::IndexMap<K, V, foldhash::fast::FixedState>;
type IndexSet<T> = indexmap::IndexSet<T, foldhash::fast::FixedState>;

#[derive(Clone, Debug)]
pub struct Options {
    pub filename: Text,
    /// 1 drops assertions and makes `__debug__` false; 2 drops docstrings too.
    pub optimize: u8,
    /// The future features in force before the source's own imports.
    pub flags: CodeFlags,
    pub allow_top_level_await: bool,
    /// How many bytes of native stack may be spent on nesting before [`Error::TooDeep`].
    pub stack_budget: usize,
}

impl Options {
    pub fn new(filename: impl Into<Text>) -> Options {
        Options {
            filename: filename.into(),
            optimize: 0,
            flags: CodeFlags::empty(),
            allow_top_level_await: false,
            stack_budget: 1 << 20,
        }
    }
}

/// Compiles a module, an interactive statement or an expression. `warnings` is filled even if this fails.
pub fn compile<'a>(
    arena: &'a Arena,
    tree: &Mod<'a>,
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Code> {
    let table = symbols::Table::build(arena, tree, options, warnings)?;
    codegen::generate(arena, tree, table, options, warnings)
}
