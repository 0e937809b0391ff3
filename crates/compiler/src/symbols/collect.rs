//! The state of the first pass: opening scopes and noting what they do with names.

use taipan_ast::{Mod, Span};

use super::*;
use crate::Error;
use crate::diagnostics::{StackGuard, syntax_error};

/// What is true of the place being visited, and restored on leaving a construct.
#[derive(Clone, Copy, Default)]
pub(super) struct Context<'a> {
    pub class: Option<&'a str>,
    /// Inside a statement whose body may not run.
    pub conditional: bool,
    pub in_iteration_target: bool,
    pub in_comprehension_iterable: bool,
    /// Inside the annotation of a function's variable, which is never evaluated.
    pub unevaluated: bool,
    /// What a [`ScopeKind::TypeVariable`] scope computes, for messages.
    pub type_variable_part: &'static str,
}

pub(super) struct Collector<'a, 't> {
    pub table: &'t mut Table<'a>,
    pub options: &'t Options,
    pub current: ScopeId,
    pub context: Context<'a>,
    pub stack: StackGuard,
}

impl<'a, 't> Collector<'a, 't> {
    pub fn new(table: &'t mut Table<'a>, options: &'t Options) -> Self {
        let stack = StackGuard::new(options.stack_budget);
        Collector { table, options, current: ScopeId::MODULE, context: Context::default(), stack }
    }

    pub fn module(&mut self, tree: &Mod<'a>) -> Result {
        self.new_scope("top", ScopeKind::Module, Span::default());
        match *tree {
            Mod::Module { body, .. } | Mod::Interactive { body } => self.statements(body),
            Mod::Expression { body } => self.expression(body),
            Mod::FunctionType { .. } => Err(Error::Malformed("this compiler does not handle FunctionTypes")),
        }
    }

    pub fn scope(&mut self) -> &mut Scope<'a> {
        &mut self.table[self.current]
    }

    /// Makes a scope inside the current one, without entering it.
    pub fn new_scope(&mut self, name: &'a str, kind: ScopeKind, span: Span) -> ScopeId {
        let id = ScopeId(self.table.scopes.len() as u32);
        let parent = self.table.scopes.get(self.current.0 as usize);
        let scope = Scope {
            name,
            kind,
            span,
            symbols: IndexMap::with_capacity_and_hasher(
                if kind == ScopeKind::Function { 14 } else { 0 },
                Default::default(),
            ),
            parameters: Vec::new(),
            children: Vec::new(),
            is_nested: parent.is_some_and(|parent| parent.is_nested || parent.kind.is_function_like()),
            parent: parent.map(|_| self.current),
            comprehension: None,
            is_inlined: false,
            is_method: kind == ScopeKind::Function && parent.is_some_and(|parent| parent.kind == ScopeKind::Class),
            is_generator: false,
            is_coroutine: false,
            sees_class: false,
            has_annotations: false,
            annotations: None,
            implicit_cells: [false; 3],
            mangles_like: parent.and_then(|parent| parent.mangles_like).filter(|_| kind != ScopeKind::Class),
            mangled_names: IndexSet::default(),
            declarations: Vec::new(),
        };
        // Quoted annotations are checked like any others, but nothing that they mention is captured.
        let is_quoted = kind == ScopeKind::Annotation && self.table.features.quotes_annotations();
        if parent.is_some() && !is_quoted {
            self.scope().children.push(id);
        }
        self.table.scopes.push(scope);
        if matches!(kind, ScopeKind::Annotation | ScopeKind::TypeAlias | ScopeKind::TypeVariable) {
            let symbol = Symbol { usage: Usage::PARAMETER | Usage::READ, binding: Binding::Unknown };
            self.table[id].symbols.insert(FORMAT_PARAMETER, symbol);
            self.table[id].parameters.push(FORMAT_PARAMETER);
        }
        id
    }

    /// Runs `visit` in a new scope.
    pub fn open(
        &mut self,
        key: ScopeKey,
        (name, kind, span): (&'a str, ScopeKind, Span),
        visit: impl FnOnce(&mut Self) -> Result,
    ) -> Result<ScopeId> {
        let id = self.new_scope(name, kind, span);
        self.table.by_node.insert(key, id);
        self.within(id, visit)?;
        Ok(id)
    }

    pub fn within(&mut self, scope: ScopeId, visit: impl FnOnce(&mut Self) -> Result) -> Result {
        let outer = std::mem::replace(&mut self.current, scope);
        let context = Context { conditional: false, in_iteration_target: false, unevaluated: false, ..self.context };
        self.with_context(context, visit)?;
        self.current = outer;
        Ok(())
    }

    pub fn with_context(&mut self, context: Context<'a>, visit: impl FnOnce(&mut Self) -> Result) -> Result {
        let outer = std::mem::replace(&mut self.context, context);
        visit(self)?;
        self.context = outer;
        Ok(())
    }

    /// Lets the current scope read the namespace of the class that it is in.
    pub fn see_class_if(&mut self, in_class: bool, span: Span) -> Result {
        self.scope().sees_class = in_class;
        if in_class { self.note(CLASS_DICT_CELL, Usage::READ, span) } else { Ok(()) }
    }

    pub fn mangle(&self, name: &'a str) -> &'a str {
        self.table.mangle(self.current, self.context.class, name)
    }

    pub fn usage_in(&self, scope: ScopeId, name: &'a str) -> Usage {
        self.table[scope].symbol(self.table.mangle(scope, self.context.class, name)).usage
    }

    /// Notes a use of `name` in the current scope.
    pub fn note(&mut self, name: &'a str, mut usage: Usage, span: Span) -> Result {
        if usage.intersects(Usage::BOUND) {
            check_assignable(name, span)?;
        }
        if self.context.in_iteration_target {
            if (usage | self.usage_in(self.current, name)).intersects(Usage::GLOBAL | Usage::NONLOCAL) {
                let message = format!("comprehension inner loop cannot rebind assignment expression target '{name}'");
                return syntax_error(span, message);
            }
            usage |= Usage::ITERATION_VARIABLE;
        }
        self.note_in(self.current, name, usage, span)
    }

    pub fn note_in(&mut self, scope: ScopeId, name: &'a str, usage: Usage, span: Span) -> Result {
        if usage.contains(Usage::TYPE_PARAMETER)
            && let Some(header) = self.scope().mangles_like
        {
            self.table[header].mangled_names.insert(name);
        }
        let mangled = self.mangle(name);
        let symbol = self.table[scope].symbols.entry(mangled).or_default();
        let repeated = symbol.usage & usage;
        symbol.usage |= usage;
        if repeated.contains(Usage::PARAMETER) {
            return syntax_error(span, format!("duplicate argument '{name}' in function definition"));
        }
        if repeated.contains(Usage::TYPE_PARAMETER) {
            return syntax_error(span, format!("duplicate type parameter '{name}'"));
        }
        if usage.contains(Usage::PARAMETER) {
            self.table[scope].parameters.push(mangled);
        } else if usage.contains(Usage::GLOBAL) {
            self.table[ScopeId::MODULE].symbols.entry(mangled).or_default().usage |= usage;
        }
        Ok(())
    }

    /// Notes that `name` is `global` or `nonlocal` in the current scope.
    pub fn declare(&mut self, name: &'a str, usage: Usage, span: Span) -> Result {
        self.note(name, usage, span)?;
        let mangled = self.mangle(name);
        self.scope().declarations.push((mangled, span));
        Ok(())
    }

    pub fn allows_top_level_await(&self) -> bool {
        self.options.allow_top_level_await && self.current == ScopeId::MODULE
    }

    pub fn is_async_function(&self) -> bool {
        let scope = &self.table[self.current];
        scope.kind == ScopeKind::Function && scope.is_coroutine
    }
}

pub(super) fn check_assignable(name: &str, span: Span) -> Result {
    if name == "__debug__" { syntax_error(span, "cannot assign to __debug__") } else { Ok(()) }
}
