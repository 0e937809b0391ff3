//! Comprehensions and generator expressions.
//!
//! Most comprehensions are inlined: their variables borrow slots in the enclosing frame, whose values wait on the stack
//! and are put back however the comprehension ends.

use taipan_ast::{Comprehension, Expr, ExprKind};
use taipan_bytecode::Awaited;
use taipan_bytecode::Opcode::*;

use super::displays::starred;
use super::unwind::Region;
use super::*;
use crate::symbols::{ComprehensionKind, ScopeKey, Symbol, address};

/// What a comprehension does with each combination of its variables.
#[derive(Clone, Copy)]
struct Output<'a> {
    span: Span,
    kind: ComprehensionKind,
    element: &'a Expr<'a>,
    value: Option<&'a Expr<'a>>,
}

/// What was changed for the sake of an inlined comprehension.
#[derive(Default)]
struct Shadowed<'a> {
    symbols: Vec<(&'a str, Symbol)>,
    hidden: Vec<&'a str>,
    slots: Vec<&'a str>,
}

impl<'a> Generator<'a, '_> {
    pub(super) fn comprehension(
        &mut self,
        whole: &'a Expr<'a>,
        kind: ComprehensionKind,
        clauses: &'a [Comprehension<'a>],
        element: &'a Expr<'a>,
        value: Option<&'a Expr<'a>>,
    ) -> Result {
        let (span, scope) = (whole.span, self.table.scope_of(ScopeKey::Body(address(whole))));
        let output = Output { span, kind, element, value };
        if self.table[scope].is_inlined {
            return self.inlined_comprehension(scope, clauses, output);
        }
        let arity = Arity { positional_or_keyword: 1, ..Arity::default() };
        self.enter(UnitKind::Comprehension, scope, kind.name(), span.line, arity);
        self.start_collection(output);
        self.emit_with(span, LoadFast, 0);
        self.iterate(clauses, 0, output)?;
        if kind == ComprehensionKind::Generator {
            self.guard_against_stop_iteration();
        } else {
            self.return_top(span);
        }
        let code = self.leave()?;
        self.make_function(span, code, 0)?;
        self.iterator(&clauses[0])?;
        self.emit_with(span, Call, 0);
        if self.table[scope].is_coroutine && kind != ComprehensionKind::Generator {
            self.await_top(span, Awaited::Expression);
        }
        Ok(())
    }

    fn start_collection(&mut self, output: Output) {
        match output.kind {
            ComprehensionKind::List => self.emit(output.span, BuildList),
            ComprehensionKind::Set => self.emit(output.span, BuildSet),
            ComprehensionKind::Dict => self.emit(output.span, BuildMap),
            ComprehensionKind::Generator => {}
        }
    }

    fn iterator(&mut self, clause: &'a Comprehension<'a>) -> Result {
        self.expression(clause.iter)?;
        self.emit(clause.iter.span, if clause.is_async { GetAiter } else { GetIter });
        Ok(())
    }

    /// Loops over the first of `clauses`, whose iterator is on the stack above `depth` others and the collection.
    fn iterate(&mut self, clauses: &'a [Comprehension<'a>], depth: u32, output: Output<'a>) -> Result {
        let (next, exhausted) = (self.here(), self.label());
        if clauses[0].is_async {
            let send = self.await_next(output.span, exhausted);
            self.in_region(output.span, Region::Plain, |this| this.take_item(clauses, depth + 1, Some(next), output))?;
            self.place(exhausted);
            self.jump(output.span, EndAsyncFor, send);
        } else {
            self.jump(clauses[0].iter.span, ForIter, exhausted);
            self.take_item(clauses, depth + 1, Some(next), output)?;
            self.end_for(exhausted);
        }
        Ok(())
    }

    /// Binds and filters one item of the first of `clauses`, does the rest with it, and goes on to `next`.
    fn take_item(
        &mut self,
        clauses: &'a [Comprehension<'a>],
        depth: u32,
        next: Option<Label>,
        output: Output<'a>,
    ) -> Result {
        self.stack.check()?;
        let (rejected, inner) = (self.label(), &clauses[1..]);
        self.expression(clauses[0].target)?;
        clauses[0].ifs.iter().try_for_each(|test| self.jump_if(test, false, rejected))?;
        let mut span = output.element.span;
        match inner.first().map(|clause| (clause, clause.iter.kind)) {
            None => span = self.produce(depth, output)?,
            // `for name in [value]` is the idiom for an assignment, and needs no loop.
            Some((clause, ExprKind::List { elts: [only], .. } | ExprKind::Tuple { elts: [only], .. }))
                if !clause.is_async && starred(only).is_none() =>
            {
                self.expression(only)?;
                self.take_item(inner, depth, None, output)?;
            }
            Some((clause, _)) => {
                self.iterator(clause)?;
                self.iterate(inner, depth, output)?;
            }
        }
        self.place(rejected);
        if let Some(next) = next {
            self.jump(span, Jump, next);
        }
        Ok(())
    }

    /// Yields or collects one element, and returns where it is written.
    fn produce(&mut self, depth: u32, Output { kind, element, value, .. }: Output<'a>) -> Result<Span> {
        self.expression(element)?;
        self.expressions(value)?;
        let span = element.span.to(value.unwrap_or(element).span);
        match kind {
            ComprehensionKind::List => self.emit_with(span, ListAppend, depth + 1),
            ComprehensionKind::Set => self.emit_with(span, SetAdd, depth + 1),
            ComprehensionKind::Dict => self.emit_with(span, MapAdd, depth + 1),
            ComprehensionKind::Generator => {
                self.yield_top(span);
                self.emit(span, PopTop);
            }
        }
        Ok(span)
    }

    fn inlined_comprehension(
        &mut self,
        scope: ScopeId,
        clauses: &'a [Comprehension<'a>],
        output: Output<'a>,
    ) -> Result {
        let (span, [failed, end]) = (output.span, self.labels());
        self.iterator(&clauses[0])?;
        let shadowed = self.shadow(span, scope)?;
        let was_inlined = std::mem::replace(&mut self.unit.in_inlined_comprehension, true);
        let collect = |this: &mut Self| {
            this.start_collection(output);
            this.emit_with(span, Swap, 2);
            this.iterate(clauses, 0, output)
        };
        if shadowed.slots.is_empty() {
            collect(self)?;
        } else {
            self.emit_count(span, Swap, shadowed.slots.len() + 1);
            self.jump(span, SetupFinally, failed);
            self.in_region(span, Region::Plain, collect)?;
            self.emit_all(NOWHERE, &[(PopBlock, 0), (JumpNoInterrupt, end.0)]);
            self.place(failed);
            self.emit_all(NOWHERE, &[(Swap, 2), (PopTop, 0)]);
            self.restore_slots(span, &shadowed.slots);
            self.emit_with(NOWHERE, Reraise, 0);
            self.place(end);
            self.restore_slots(span, &shadowed.slots);
        }
        self.unit.in_inlined_comprehension = was_inlined;
        self.unit.header.hidden.extend(shadowed.hidden.into_iter().map(|name| (name, false)));
        self.table[self.unit.scope].symbols.extend(shadowed.symbols);
        Ok(())
    }

    /// Makes names mean what they do in the comprehension, and saves the slots of its variables on the stack.
    fn shadow(&mut self, span: Span, comprehension: ScopeId) -> Result<Shadowed<'a>> {
        let (host, kind) = (self.unit.scope, self.scope().kind);
        let in_class_body = kind == ScopeKind::Class && !self.unit.in_inlined_comprehension;
        let mut shadowed = Shadowed::default();
        for index in 0..self.table[comprehension].symbols.len() {
            let (&name, &inner) = self.table[comprehension].symbols.get_index(index).expect("the index is in range");
            if inner.usage.contains(Usage::PARAMETER) {
                continue;
            }
            let outer = self.table[host].symbol(name);
            // A cell of the comprehension that is free in the host takes the free variable's slot.
            let reuses_free = inner.binding == Binding::Cell && outer.binding == Binding::Free;
            if in_class_body || (inner.binding != outer.binding && inner.binding != Binding::Free && !reuses_free) {
                self.table[host].symbols.insert(name, inner);
                shadowed.symbols.push((name, outer));
            }
            if !inner.usage.contains(Usage::ASSIGNED) || inner.usage.contains(Usage::NONLOCAL) {
                continue;
            }
            if !kind.is_function_like() && self.unit.header.hidden.insert(name, true) != Some(true) {
                shadowed.hidden.push(name);
            }
            self.emit_local(span, LoadFastAndClear, name);
            shadowed.slots.push(name);
            if inner.binding == Binding::Cell {
                let emit =
                    if self.scope().symbol(name).binding == Binding::Free { Self::emit_free } else { Self::emit_cell };
                emit(self, span, MakeCell, name)?;
            }
        }
        Ok(shadowed)
    }

    fn restore_slots(&mut self, span: Span, slots: &[&'a str]) {
        self.emit_count(span, Swap, slots.len() + 1);
        for name in slots.iter().rev() {
            self.emit_local(span, StoreFastMaybeNull, name);
        }
    }
}
