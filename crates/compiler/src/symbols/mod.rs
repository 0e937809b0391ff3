//! The symbol table: which scopes there are, and where each name that they mention lives.
//!
//! `collect` and its two walkers record what each scope does with each name; `resolve` then decides every name's
//! [`Binding`]. Flags and kinds are numbered as the `symtable` module expects.

mod collect;
mod expressions;
mod resolve;
mod statements;

use std::ops::{Index, IndexMut};

use taipan_ast::{Arena, Mod, Span};

use crate::{Diagnostic, Features, IndexMap, IndexSet, Options, Result};

pub(crate) const CLASS_CELL: &str = "__class__";
pub(crate) const CLASS_DICT_CELL: &str = "__classdict__";
/// The set that records which annotated assignments have run.
pub(crate) const EXECUTED_ANNOTATIONS: &str = "__conditional_annotations__";
/// The cells that a class body supplies to the scopes inside it, without binding them itself.
pub(crate) const IMPLICIT_CELLS: [&str; 3] = [CLASS_CELL, CLASS_DICT_CELL, EXECUTED_ANNOTATIONS];
/// The parameter of a lazily evaluated scope. The dot keeps it apart from a `format` that an annotation names.
pub(crate) const FORMAT_PARAMETER: &str = ".format";
pub(crate) const TYPE_PARAMS: &str = ".type_params";
pub(crate) const GENERIC_BASE: &str = ".generic_base";

bitflags::bitflags! {
    /// What a scope does with a name.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Usage: u16 {
        const GLOBAL = 1;
        const ASSIGNED = 2;
        const PARAMETER = 4;
        const NONLOCAL = 8;
        const READ = 0x10;
        /// A class passes it through to its methods, whatever it does with the name itself.
        const FREE_IN_CLASS = 0x40;
        const IMPORTED = 0x80;
        const ANNOTATED = 0x100;
        const ITERATION_VARIABLE = 0x200;
        const TYPE_PARAMETER = 0x400;
        /// It is a cell within an inlined comprehension.
        const COMPREHENSION_CELL = 0x800;

        const BOUND = Self::ASSIGNED.bits() | Self::PARAMETER.bits() | Self::IMPORTED.bits();
    }
}

/// Where a name lives.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    /// The scope does not mention it.
    #[default]
    Unknown = 0,
    Local = 1,
    DeclaredGlobal = 2,
    ImplicitGlobal = 3,
    Free = 4,
    Cell = 5,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Symbol {
    pub usage: Usage,
    pub binding: Binding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Function = 0,
    Class = 1,
    Module = 2,
    Annotation = 3,
    TypeAlias = 4,
    TypeParameters = 5,
    /// The bound, constraints or default of a type parameter.
    TypeVariable = 6,
}

impl ScopeKind {
    /// Whether its variables live in the frame, and not in a dictionary.
    pub fn is_function_like(self) -> bool {
        !matches!(self, ScopeKind::Class | ScopeKind::Module)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ComprehensionKind {
    List,
    Set,
    Dict,
    Generator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScopeId(pub u32);

impl ScopeId {
    pub const MODULE: ScopeId = ScopeId(0);
}

/// Identifies a scope by the node that opens it. A type parameter opens two, and its list a third at the same address.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum ScopeKey {
    Body(usize),
    Signature(usize),
    TypeParameters(usize),
    Bound(usize),
    Default(usize),
}

pub(crate) fn address<T>(node: &T) -> usize {
    std::ptr::from_ref(node).addr()
}

#[derive(Debug)]
pub struct Scope<'a> {
    pub name: &'a str,
    pub kind: ScopeKind,
    pub span: Span,
    /// By mangled name, in the order of first mention.
    pub symbols: IndexMap<&'a str, Symbol>,
    pub parameters: Vec<&'a str>,
    /// The scopes directly inside; those inside an inlined comprehension take its place.
    pub children: Vec<ScopeId>,
    /// Whether some function encloses it.
    pub is_nested: bool,
    pub(crate) parent: Option<ScopeId>,
    pub(crate) comprehension: Option<ComprehensionKind>,
    pub(crate) is_inlined: bool,
    pub(crate) is_method: bool,
    pub(crate) is_generator: bool,
    pub(crate) is_coroutine: bool,
    /// Whether names are first looked up in the enclosing class, as annotations and type parameters do.
    pub(crate) sees_class: bool,
    pub(crate) has_annotations: bool,
    /// The scope shared by all of its annotated assignments.
    pub(crate) annotations: Option<ScopeId>,
    /// Which of [`IMPLICIT_CELLS`] it must supply.
    pub(crate) implicit_cells: [bool; 3],
    /// Within a generic class's header only its type parameters are mangled; this is the scope that lists them.
    mangles_like: Option<ScopeId>,
    mangled_names: IndexSet<&'a str>,
    /// The `global` and `nonlocal` declarations, for errors that are found later.
    declarations: Vec<(&'a str, Span)>,
}

impl Scope<'_> {
    pub fn symbol(&self, mangled: &str) -> Symbol {
        self.symbols.get(mangled).copied().unwrap_or_default()
    }

    pub(crate) fn supplies(&self, cell: &str) -> bool {
        IMPLICIT_CELLS.iter().zip(self.implicit_cells).any(|(&name, needed)| needed && name == cell)
    }

    fn supply(&mut self, cell: &str) {
        for (name, needed) in IMPLICIT_CELLS.iter().zip(&mut self.implicit_cells) {
            *needed |= *name == cell;
        }
    }
}

pub struct Table<'a> {
    pub features: Features,
    arena: &'a Arena,
    scopes: Vec<Scope<'a>>,
    by_node: foldhash::HashMap<ScopeKey, ScopeId>,
}

impl<'a> Table<'a> {
    pub fn build(
        arena: &'a Arena,
        tree: &Mod<'a>,
        options: &Options,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Table<'a>> {
        let features = Features::scan(tree, options.flags)?;
        crate::finally::check(tree, options, warnings)?;
        let mut table = Table { features, arena, scopes: Vec::new(), by_node: Default::default() };
        collect::Collector::new(&mut table, options).module(tree)?;
        resolve::resolve(&mut table, options)?;
        Ok(table)
    }

    pub(crate) fn scope_of(&self, key: ScopeKey) -> ScopeId {
        self.by_node[&key]
    }

    /// The name that `name` stands for in `scope`, which lies within `class`.
    #[inline]
    pub(crate) fn mangle(&self, scope: ScopeId, class: Option<&str>, name: &'a str) -> &'a str {
        match class {
            Some(class) if name.starts_with("__") => self.mangle_private(scope, class, name),
            _ => name,
        }
    }

    fn mangle_private(&self, scope: ScopeId, class: &str, name: &'a str) -> &'a str {
        let class = class.trim_start_matches('_');
        let exempt = self[scope].mangles_like.is_some_and(|header| !self[header].mangled_names.contains(name));
        if exempt || class.is_empty() || name.ends_with("__") || name.contains('.') {
            return name;
        }
        self.arena.alloc_str(&["_", class, name].concat())
    }
}

impl<'a> Index<ScopeId> for Table<'a> {
    type Output = Scope<'a>;

    fn index(&self, id: ScopeId) -> &Scope<'a> {
        &self.scopes[id.0 as usize]
    }
}

impl<'a> IndexMut<ScopeId> for Table<'a> {
    fn index_mut(&mut self, id: ScopeId) -> &mut Scope<'a> {
        &mut self.scopes[id.0 as usize]
    }
}
