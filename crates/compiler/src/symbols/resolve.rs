//! The second pass: deciding where each name lives.
//!
//! On the way down, a scope's names are looked up in its ancestors. On the way back, the names that inner scopes
//! capture become cells where they are bound and free variables in between, and inlined comprehensions merge their
//! variables into their host.

use super::*;
use crate::diagnostics::{StackGuard, syntax_error};

type Names<'a> = IndexSet<&'a str>;

struct Resolver<'a, 't> {
    table: &'t mut Table<'a>,
    /// The enclosing scopes, each with the number of symbols that it had before this pass added any.
    ancestors: Vec<(ScopeId, usize)>,
    stack: StackGuard,
}

pub(super) fn resolve(table: &mut Table, options: &Options) -> Result {
    let mut resolver = Resolver { table, ancestors: Vec::new(), stack: StackGuard::new(options.stack_budget) };
    resolver.scope(ScopeId::MODULE, None).map(drop)
}

impl<'a> Resolver<'a, '_> {
    /// Resolves a scope and all within it, and returns the names that they need from further out.
    fn scope(&mut self, id: ScopeId, visible_class: Option<ScopeId>) -> Result<Names<'a>> {
        self.stack.check()?;
        let own = self.table[id].symbols.len();
        for index in 0..own {
            let (&name, symbol) = self.table[id].symbols.get_index(index).expect("the index is in range");
            let binding = self.binding(id, name, symbol.usage, visible_class)?;
            self.table[id].symbols[index].binding = binding;
        }

        self.ancestors.push((id, own));
        let class = if self.table[id].kind == ScopeKind::Class { Some(id) } else { visible_class };
        let (mut captured, mut inlined_cells) = (Names::default(), Names::default());
        let mut children = Vec::new();
        for child in std::mem::take(&mut self.table[id].children) {
            let mut needed = self.scope(child, class.filter(|_| self.table[child].sees_class))?;
            let inner = &self.table[child];
            if inner.comprehension.is_some() && !inner.is_generator && !self.table[id].sees_class {
                children.extend(&inner.children);
                self.inline(id, child, &mut needed, &mut inlined_cells);
            } else {
                children.push(child);
            }
            captured.extend(needed);
        }
        self.table[id].children = children;
        self.ancestors.pop();

        self.settle(id, &mut captured, &inlined_cells);
        let symbols = self.table[id].symbols.iter().take(own);
        captured.extend(symbols.filter(|(_, symbol)| symbol.binding == Binding::Free).map(|(&name, _)| name));
        Ok(captured)
    }

    fn binding(&self, id: ScopeId, name: &str, usage: Usage, visible_class: Option<ScopeId>) -> Result<Binding> {
        if usage.contains(Usage::NONLOCAL) {
            let message = match self.enclosing_usage(name) {
                _ if usage.contains(Usage::GLOBAL) => format!("name '{name}' is nonlocal and global"),
                _ if id == ScopeId::MODULE => "nonlocal declaration not allowed at module level".to_owned(),
                None => format!("no binding for nonlocal '{name}' found"),
                Some(_) if self.is_type_parameter(name) => {
                    format!("nonlocal binding not allowed for type parameter '{name}'")
                }
                Some(_) => return Ok(Binding::Free),
            };
            let scope = &self.table[id];
            let declaration = scope.declarations.iter().find(|(declared, _)| *declared == name);
            return syntax_error(declaration.map_or(scope.span, |&(_, span)| span), message);
        }
        if usage.contains(Usage::GLOBAL) {
            return Ok(Binding::DeclaredGlobal);
        }
        if usage.intersects(Usage::BOUND) {
            return Ok(Binding::Local);
        }
        let visible_class = visible_class.filter(|_| name != CLASS_DICT_CELL);
        let in_class = visible_class.map_or(Usage::empty(), |class| self.table[class].symbol(name).usage);
        if in_class.contains(Usage::GLOBAL) {
            return Ok(Binding::DeclaredGlobal);
        }
        // What the class binds is looked for there and then among the globals, like any name in its body.
        let hidden_by_class = in_class.intersects(Usage::BOUND) && !in_class.contains(Usage::NONLOCAL);
        Ok(if hidden_by_class || self.enclosing_usage(name).is_none() {
            Binding::ImplicitGlobal
        } else {
            Binding::Free
        })
    }

    /// Each ancestor's kind and its own use of `name`, innermost first.
    fn usages(&self, name: &str) -> impl Iterator<Item = (ScopeKind, Usage)> {
        self.ancestors.iter().skip(1).rev().map(move |&(id, own)| {
            let scope = &self.table[id];
            let symbol = scope.symbols.get_full(name).filter(|&(index, ..)| index < own);
            (scope.kind, symbol.map_or(Usage::empty(), |(.., symbol)| symbol.usage))
        })
    }

    /// How the nearest enclosing scope that can supply `name` in a cell uses it.
    fn enclosing_usage(&self, name: &str) -> Option<Usage> {
        let supplies = |&(kind, usage): &(ScopeKind, Usage)| match kind {
            ScopeKind::Class => IMPLICIT_CELLS.contains(&name),
            _ => usage.intersects(Usage::GLOBAL | Usage::BOUND),
        };
        let (kind, usage) = self.usages(name).find(supplies)?;
        (kind == ScopeKind::Class || !usage.contains(Usage::GLOBAL)).then_some(usage)
    }

    fn is_type_parameter(&self, name: &str) -> bool {
        let mut usages = self.usages(name).map(|(_, usage)| usage);
        let nearest = usages.find(|usage| usage.intersects(Usage::BOUND) && !usage.contains(Usage::NONLOCAL));
        nearest.is_some_and(|usage| usage.contains(Usage::TYPE_PARAMETER))
    }

    /// Merges a comprehension's variables into `host`, and takes from `needed` those that no longer need a cell.
    fn inline(&mut self, host: ScopeId, inner: ScopeId, needed: &mut Names<'a>, cells: &mut Names<'a>) {
        let in_class = self.table[host].kind == ScopeKind::Class;
        let mut symbols = std::mem::take(&mut self.table[inner].symbols);
        symbols.retain(|&name, symbol| {
            if symbol.usage.contains(Usage::PARAMETER) {
                return true;
            }
            let mut children = self.table[inner].children.iter();
            let is_captured = children.any(|&child| self.table[child].symbol(name).binding == Binding::Free);
            // A class's body cannot read the cells that it supplies, and the comprehension becomes part of that body.
            let is_own_cell = in_class && symbol.binding == Binding::Free && IMPLICIT_CELLS.contains(&name);
            let binding = if is_own_cell { Binding::ImplicitGlobal } else { symbol.binding };
            if binding == Binding::Cell || symbol.usage.contains(Usage::COMPREHENSION_CELL) {
                cells.insert(name);
            }
            let is_bound_in_host = !in_class && self.table[host].symbol(name).usage.intersects(Usage::BOUND);
            self.table[host].symbols.entry(name).or_insert(Symbol { usage: symbol.usage, binding });
            if !is_captured && (is_own_cell || is_bound_in_host) {
                needed.swap_remove(name);
            }
            !is_own_cell
        });
        self.table[inner].symbols = symbols;
        self.table[inner].is_inlined = true;
    }

    /// Supplies the `captured` names that the scope binds, and passes the others through it.
    fn settle(&mut self, id: ScopeId, captured: &mut Names<'a>, inlined_cells: &Names<'a>) {
        let kind = self.table[id].kind;
        for name in inlined_cells {
            let symbol = &mut self.table[id].symbols[name];
            symbol.usage |= Usage::COMPREHENSION_CELL;
            if kind.is_function_like() && symbol.binding == Binding::Local {
                symbol.binding = Binding::Cell;
                captured.swap_remove(name);
            }
        }
        captured.retain(|&name| {
            let is_bound_outside = self.enclosing_usage(name).is_some();
            let scope = &mut self.table[id];
            if kind == ScopeKind::Class && IMPLICIT_CELLS.contains(&name) {
                scope.supply(name);
                return false;
            }
            match scope.symbols.get_mut(name) {
                Some(symbol) if kind.is_function_like() && symbol.binding == Binding::Local => {
                    symbol.binding = Binding::Cell;
                    return false;
                }
                Some(symbol) if kind == ScopeKind::Class || scope.sees_class => symbol.usage |= Usage::FREE_IN_CLASS,
                None if is_bound_outside => {
                    scope.symbols.insert(name, Symbol { usage: Usage::empty(), binding: Binding::Free });
                }
                _ => {}
            }
            true
        });
    }
}
