//! `_ast`: a class for each kind of node, and the conversion of whole trees in both directions.

mod base;
mod classes;
mod export;
mod grammar;
mod import;
mod validate;

pub use base::Ast;
pub use export::Exporter;
pub use import::import;

use crate::compile::flag;
use taipan_core::prelude::*;

native_module!(AST, "_ast", "The classes of syntax trees, which the ast module re-exports.");

#[module_init(AST)]
fn init(t: &Thread, module: &Module) -> PyResult<()> {
    let classes = classes::all(t)?;
    module.add("AST", &classes.root);
    module.add("PyCF_ALLOW_TOP_LEVEL_AWAIT", flag::ALLOW_TOP_LEVEL_AWAIT);
    module.add("PyCF_ONLY_AST", flag::ONLY_AST);
    module.add("PyCF_TYPE_COMMENTS", flag::TYPE_COMMENTS);
    module.add("PyCF_OPTIMIZED_AST", flag::OPTIMIZED_AST);
    classes.list.iter().for_each(|node| module.add(node.spec.name, &node.class));
    Ok(())
}

/// What a field can hold.
#[derive(Clone, Copy)]
struct FieldType {
    /// A class of nodes, or one of `identifier`, `int` and `constant`.
    name: &'static str,
    is_optional: bool,
    is_list: bool,
}

impl FieldType {
    const fn of(name: &'static str) -> Self {
        Self { name, is_optional: false, is_list: false }
    }
}

/// A Rust type that occurs in a tree.
trait Part<'a>: Sized {
    const TYPE: FieldType;

    fn export(&self, out: &Exporter<'a>) -> PyResult;
    fn import(value: &Value, from: &import::Importer<'a>) -> PyResult<Self>;
}
