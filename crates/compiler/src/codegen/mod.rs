//! Walks the tree and emits naive instructions, one sequence for each scope. Improving them is left to `flow`.

mod annotations;
mod calls;
mod comprehensions;
mod definitions;
mod displays;
mod exceptions;
mod expressions;
mod lints;
mod patterns;
mod statements;
mod unwind;
mod variables;

use std::rc::Rc;

use taipan_ast::{Arena, Mod, Span, Stmt};
use taipan_bytecode::{Code, CodeFlags, Constant, Opcode, ResumePoint};

use crate::diagnostics::{StackGuard, syntax_error};
use crate::symbols::{Binding, IMPLICIT_CELLS, Scope, ScopeId, ScopeKind, Table, Usage};
use crate::unit::{Arity, Constants, Header, Instruction, Label, NOWHERE, Sequence};
use crate::{Diagnostic, Error, IndexSet, Options, Result, assemble};

/// Displays and calls that would put more than this on the stack are built up piece by piece.
pub const STACK_GUIDELINE: usize = 30;

#[derive(Clone, Copy, PartialEq, Eq)]
enum UnitKind {
    Module,
    Class,
    Function,
    Lambda,
    Comprehension,
    /// Annotations, type parameters and the values of type aliases.
    Typing,
}

/// A code object in the making.
struct Unit<'a> {
    kind: UnitKind,
    scope: ScopeId,
    header: Header<'a>,
    code: Sequence,
    constants: Constants,
    /// The class whose name mangles private names.
    class: Option<&'a str>,
    regions: Vec<unwind::Region<'a>>,
    /// The attributes that a class's methods assign to `self`.
    static_attributes: IndexSet<&'a str>,
    annotations: Vec<annotations::Deferred<'a>>,
    /// How many of `annotations` are guarded by whether their statement ran.
    guarded_annotations: i64,
    in_conditional: bool,
    in_inlined_comprehension: bool,
}

struct Generator<'a, 'o> {
    arena: &'a Arena,
    table: Table<'a>,
    options: &'o Options,
    warnings: &'o mut Vec<Diagnostic>,
    stack: StackGuard,
    is_interactive: bool,
    unit: Unit<'a>,
    /// The units that enclose the current one, outermost first.
    outer: Vec<Unit<'a>>,
}

pub fn generate<'a>(
    arena: &'a Arena,
    tree: &Mod<'a>,
    table: Table<'a>,
    options: &Options,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Code> {
    let mut generator = Generator {
        unit: Unit::new(&table, UnitKind::Module, ScopeId::MODULE, "<module>", 1),
        arena,
        table,
        options,
        warnings,
        stack: StackGuard::new(options.stack_budget),
        is_interactive: matches!(tree, Mod::Interactive { .. }),
        outer: Vec::new(),
    };
    generator.emit_with(Span { line: 0, ..line_start(1) }, Opcode::Resume, ResumePoint::Start as u32);
    match *tree {
        Mod::Module { body, .. } | Mod::Interactive { body } => {
            generator.module_body(body)?;
            generator.load_const(NOWHERE, Constant::None);
        }
        Mod::Expression { body } => generator.expression(body)?,
        Mod::FunctionType { .. } => unreachable!("the symbol table refuses function types"),
    }
    generator.emit(NOWHERE, Opcode::ReturnValue);
    generator.unit.assemble(&generator.table, options)
}

fn line_start(line: i32) -> Span {
    Span { line, col: 0, end_line: line, end_col: 0 }
}

impl<'a> Unit<'a> {
    fn new(table: &Table<'a>, kind: UnitKind, id: ScopeId, name: &'a str, first_line: i32) -> Unit<'a> {
        let scope = &table[id];
        let sorted = |binding: Binding, usage: Usage| {
            let symbols = scope.symbols.iter();
            let chosen = symbols.filter(|(_, symbol)| symbol.binding == binding || symbol.usage.contains(usage));
            let mut names: IndexSet<&str> = chosen.map(|(&name, _)| name).collect();
            names.sort_unstable();
            names
        };
        let mut cells = sorted(Binding::Cell, Usage::COMPREHENSION_CELL);
        cells.extend(IMPLICIT_CELLS.into_iter().filter(|cell| scope.supplies(cell)));
        let capacity = if scope.kind.is_function_like() { scope.symbols.len() } else { 0 };
        let mut locals = IndexSet::with_capacity_and_hasher(capacity, Default::default());
        locals.extend(&scope.parameters);
        Unit {
            kind,
            scope: id,
            header: Header {
                name,
                qualname: name,
                first_line,
                parameter_count: scope.parameters.len(),
                locals,
                cells,
                names: IndexSet::with_capacity_and_hasher(scope.symbols.len() + 4, Default::default()),
                frees: sorted(Binding::Free, Usage::FREE_IN_CLASS),
                ..Header::default()
            },
            code: Sequence { instructions: Vec::with_capacity(64), labels: Vec::new() },
            constants: Constants::new(),
            class: None,
            regions: Vec::new(),
            static_attributes: IndexSet::default(),
            annotations: Vec::new(),
            guarded_annotations: 0,
            in_conditional: false,
            in_inlined_comprehension: false,
        }
    }

    fn assemble(mut self, table: &Table, options: &Options) -> Result<Code> {
        let (scope, flags) = (&table[self.scope], &mut self.header.flags);
        *flags |= table.features.flags;
        if scope.kind.is_function_like() {
            *flags |= CodeFlags::OPTIMIZED | CodeFlags::NEWLOCALS;
            flags.set(CodeFlags::NESTED, scope.is_nested);
            flags.set(CodeFlags::METHOD, scope.is_method);
        }
        *flags |= match (scope.is_generator, scope.is_coroutine) {
            (true, true) => CodeFlags::ASYNC_GENERATOR,
            (true, false) => CodeFlags::GENERATOR,
            (false, true) => CodeFlags::COROUTINE,
            (false, false) => CodeFlags::empty(),
        };
        assemble::assemble(self.header, &self.code, self.constants, &options.filename)
    }
}

impl<'a> Generator<'a, '_> {
    fn scope(&self) -> &Scope<'a> {
        &self.table[self.unit.scope]
    }

    /// Starts a code object inside the current one.
    fn enter(&mut self, kind: UnitKind, scope: ScopeId, name: &'a str, first_line: i32, arity: Arity) {
        let mut unit = Unit::new(&self.table, kind, scope, name, first_line);
        unit.class = self.unit.class;
        unit.header.arity = arity;
        self.outer.push(std::mem::replace(&mut self.unit, unit));
        self.unit.header.qualname = self.qualified_name();
        self.emit_with(line_start(first_line), Opcode::Resume, ResumePoint::Start as u32);
    }

    /// Finishes the current code object, whose last instruction must not fall through, and returns to the one outside.
    fn leave(&mut self) -> Result<Code> {
        let outer = self.outer.pop().expect("only the module has no outer unit");
        std::mem::replace(&mut self.unit, outer).assemble(&self.table, self.options)
    }

    fn qualified_name(&self) -> &'a str {
        let name = self.unit.header.name;
        let parent = match &self.outer[..] {
            [.., parent, Unit { kind: UnitKind::Typing, .. }] | [.., parent] => parent,
            [] => return name,
        };
        let is_global = matches!(self.unit.kind, UnitKind::Function | UnitKind::Class) && {
            let mangled = self.table.mangle(parent.scope, parent.class, name);
            self.table[parent.scope].symbol(mangled).binding == Binding::DeclaredGlobal
        };
        let separator = match parent.kind {
            _ if is_global => return name,
            UnitKind::Module => return name,
            UnitKind::Function | UnitKind::Lambda => ".<locals>.",
            _ => ".",
        };
        self.arena.alloc_str(&[parent.header.qualname, separator, name].concat())
    }

    #[inline]
    fn emit(&mut self, span: Span, opcode: Opcode) {
        self.emit_with(span, opcode, 0);
    }

    #[inline]
    fn emit_with(&mut self, span: Span, opcode: Opcode, arg: u32) {
        self.unit.code.instructions.push(Instruction::new(opcode, arg, span));
    }

    fn emit_all(&mut self, span: Span, instructions: &[(Opcode, u32)]) {
        let instructions = instructions.iter().map(|&(opcode, arg)| Instruction::new(opcode, arg, span));
        self.unit.code.instructions.extend(instructions);
    }

    fn emit_count(&mut self, span: Span, opcode: Opcode, count: usize) {
        self.emit_with(span, opcode, count as u32);
    }

    /// Emits an instruction that refers to `name`, mangled, with `flags` in the low bits of its argument.
    fn emit_name(&mut self, span: Span, opcode: Opcode, name: &'a str, flags: u32) {
        self.emit_mangled(span, opcode, self.mangle(name), flags);
    }

    fn emit_mangled(&mut self, span: Span, opcode: Opcode, name: &'a str, flags: u32) {
        let index = self.unit.header.names.insert_full(name).0 as u32;
        self.emit_with(span, opcode, index << opcode.name_shift() | flags);
    }

    fn load_const(&mut self, span: Span, value: Constant) {
        let index = self.unit.constants.add(value);
        self.emit_with(span, Opcode::LoadConst, index);
    }

    fn load_names(&mut self, span: Span, names: impl IntoIterator<Item = &'a str>) {
        self.load_const(span, Constant::Tuple(names.into_iter().map(Constant::from).collect::<Rc<[_]>>()));
    }

    fn jump(&mut self, span: Span, opcode: Opcode, target: Label) {
        self.emit_with(span, opcode, target.0);
    }

    /// Jumps on the truth of the value on top of the stack, which is popped.
    fn branch(&mut self, span: Span, when: bool, target: Label) {
        self.emit(span, Opcode::ToBool);
        self.jump(span, if when { Opcode::PopJumpIfTrue } else { Opcode::PopJumpIfFalse }, target);
    }

    fn label(&mut self) -> Label {
        self.unit.code.labels.push(u32::MAX);
        Label(self.unit.code.labels.len() as u32 - 1)
    }

    fn labels<const N: usize>(&mut self) -> [Label; N] {
        std::array::from_fn(|_| self.label())
    }

    /// Makes `label` point at the next instruction.
    fn place(&mut self, label: Label) {
        self.unit.code.labels[label.0 as usize] = self.unit.code.instructions.len() as u32;
    }

    fn here(&mut self) -> Label {
        let label = self.label();
        self.place(label);
        label
    }

    fn mangle(&self, name: &'a str) -> &'a str {
        self.table.mangle(self.unit.scope, self.unit.class, name)
    }

    fn statements(&mut self, body: &'a [Stmt<'a>]) -> Result {
        body.iter().try_for_each(|statement| self.statement(statement))
    }
}
