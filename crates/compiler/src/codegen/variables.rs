//! Reading, writing and capturing variables.

use taipan_ast::ExprContext;
use taipan_bytecode::{FunctionAttribute, LocalKind};

use super::*;
use crate::symbols::CLASS_DICT_CELL;

impl<'a> Generator<'a, '_> {
    pub(super) fn load(&mut self, span: Span, name: &'a str) -> Result {
        self.variable(span, name, ExprContext::Load)
    }

    pub(super) fn store(&mut self, span: Span, name: &'a str) -> Result {
        self.variable(span, name, ExprContext::Store)
    }

    pub(super) fn variable(&mut self, span: Span, name: &'a str, access: ExprContext) -> Result {
        use Opcode::*;
        let name = self.mangle(name);
        let scope = self.scope();
        let (binding, in_function) = (scope.symbol(name).binding, scope.kind.is_function_like());
        let is_load = access == ExprContext::Load;
        let (in_class, reads_class_dict) = (scope.kind == ScopeKind::Class, is_load && scope.sees_class);
        let pick = |opcodes: [Opcode; 3]| opcodes[access as usize];
        match binding {
            Binding::Free | Binding::Cell => {
                let opcode = if is_load && in_class && !self.unit.in_inlined_comprehension {
                    self.emit(span, LoadLocals);
                    LoadFromDictOrDeref
                } else if reads_class_dict {
                    self.emit_free(span, LoadDeref, CLASS_DICT_CELL)?;
                    LoadFromDictOrDeref
                } else {
                    pick([LoadDeref, StoreDeref, DeleteDeref])
                };
                let emit = if binding == Binding::Free { Self::emit_free } else { Self::emit_cell };
                emit(self, span, opcode, name)?;
            }
            Binding::Local if in_function || self.unit.header.hidden.get(name) == Some(&true) => {
                self.emit_local(span, pick([LoadFast, StoreFast, DeleteFast]), name);
            }
            Binding::ImplicitGlobal if reads_class_dict => {
                self.emit_free(span, LoadDeref, CLASS_DICT_CELL)?;
                self.emit_mangled(span, LoadFromDictOrGlobals, name, 0);
            }
            _ => {
                // A comprehension does not see the class that it is inlined into.
                let is_global = binding == Binding::DeclaredGlobal
                    || (binding == Binding::ImplicitGlobal && in_function)
                    || (is_load && in_class && self.unit.in_inlined_comprehension);
                let opcodes =
                    if is_global { [LoadGlobal, StoreGlobal, DeleteGlobal] } else { [LoadName, StoreName, DeleteName] };
                self.emit_mangled(span, pick(opcodes), name, 0);
            }
        }
        Ok(())
    }

    pub(super) fn emit_local(&mut self, span: Span, opcode: Opcode, name: &'a str) {
        let index = self.unit.header.locals.insert_full(name).0;
        self.emit_count(span, opcode, index);
    }

    pub(super) fn emit_cell(&mut self, span: Span, opcode: Opcode, name: &str) -> Result {
        let index = self.unit.header.cells.get_index_of(name).ok_or(Error::Malformed("unknown cell variable"))?;
        self.emit_count(span, opcode, index);
        Ok(())
    }

    pub(super) fn emit_free(&mut self, span: Span, opcode: Opcode, name: &str) -> Result {
        let index = self.unit.header.frees.get_index_of(name).ok_or(Error::Malformed("unknown free variable"))?;
        self.emit_count(span, opcode, self.unit.header.cells.len() + index);
        Ok(())
    }

    /// Where an inner scope gets `name` from.
    pub(super) fn captured_binding(&self, name: &str) -> Binding {
        if self.unit.kind == UnitKind::Class && IMPLICIT_CELLS.contains(&name) {
            return Binding::Cell;
        }
        self.scope().symbol(name).binding
    }

    /// Makes a function of `code`. `attributes` is a set of [`FunctionAttribute`]s, whose values are on the stack.
    pub(super) fn make_function(&mut self, span: Span, code: Code, mut attributes: u32) -> Result {
        use FunctionAttribute::*;
        let frees = code.local_kinds.iter().filter(|kind| kind.contains(LocalKind::FREE)).count();
        for name in &code.local_names[code.local_names.len() - frees..] {
            let emit = if self.captured_binding(name) == Binding::Cell { Self::emit_cell } else { Self::emit_free };
            emit(self, span, Opcode::LoadClosure, name)?;
        }
        if frees > 0 {
            self.emit_count(span, Opcode::BuildTuple, frees);
            attributes |= Closure as u32;
        }
        self.load_const(span, Constant::Code(Rc::new(code)));
        self.emit(span, Opcode::MakeFunction);
        for attribute in [Closure, Annotate, KwDefaults, Defaults].map(|attribute| attribute as u32) {
            if attributes & attribute != 0 {
                self.emit_with(span, Opcode::SetFunctionAttribute, attribute);
            }
        }
        Ok(())
    }
}
