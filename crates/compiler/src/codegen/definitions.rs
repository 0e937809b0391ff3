//! Modules, functions, classes, type aliases and their type parameters.

use taipan_ast::{Arguments, Expr, ExprKind, StmtKind, TypeParam, TypeParamKind};
use taipan_bytecode::Opcode::*;
use taipan_bytecode::{FunctionAttribute, Intrinsic1, Intrinsic2, Text};

use super::calls::check_keywords;
use super::unwind::Region;
use super::*;
use crate::symbols::{CLASS_CELL, CLASS_DICT_CELL, EXECUTED_ANNOTATIONS, GENERIC_BASE, ScopeKey, TYPE_PARAMS, address};

const TAB_STOP: usize = 8;

/// Expands tabs and removes the indentation that a docstring's lines share.
fn dedent(docstring: &[u8]) -> Text {
    let mut expanded = Vec::new();
    let mut text = docstring;
    if memchr::memchr(b'\t', docstring).is_some() {
        let mut column = 0;
        for &byte in docstring {
            let (filler, width) = if byte == b'\t' { (b' ', TAB_STOP - column % TAB_STOP) } else { (byte, 1) };
            expanded.extend(std::iter::repeat_n(filler, width));
            column = match byte {
                b'\n' | b'\r' => 0,
                0x80..0xC0 => column,
                _ => column + width,
            };
        }
        text = &expanded;
    }
    let indent = |line: &[u8]| line.iter().take_while(|&&byte| byte == b' ').count();
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text).map(|newline| newline + 1).chain([text.len()]);
    let lines: Vec<&[u8]> = ends.map(|end| &text[std::mem::replace(&mut start, end)..end]).collect();
    let margin =
        lines.iter().copied().skip(1).filter(|line| !matches!(line[indent(line)..], [] | [b'\n'])).map(indent).min();
    let mut dedented = Vec::with_capacity(text.len());
    for (index, line) in lines.into_iter().enumerate() {
        let removed = if index == 0 { indent(line) } else { indent(line).min(margin.unwrap_or(0)) };
        dedented.extend_from_slice(&line[removed..]);
    }
    Text(dedented.into())
}

fn first_line(statement: &Stmt, decorators: &[Expr]) -> i32 {
    decorators.first().map_or(statement.span, |decorator| decorator.span).line
}

impl<'a> Generator<'a, '_> {
    /// Splits a body into its docstring, unless those are being dropped, and the rest.
    fn take_docstring(&mut self, body: &'a [Stmt<'a>]) -> (Option<(Constant, Span)>, &'a [Stmt<'a>]) {
        let (Some(text), Some((&Stmt { kind: StmtKind::Expr { value }, span }, rest))) =
            (taipan_ast::docstring(body), body.split_first())
        else {
            return (None, body);
        };
        if self.options.optimize < 2 {
            return (Some((Constant::Str(dedent(text)), value.span)), rest);
        }
        if rest.is_empty() {
            let span = Span { end_line: span.line, end_col: span.col.saturating_add("pass".len() as i32), ..span };
            return (None, std::slice::from_ref(self.arena.alloc(Stmt { kind: StmtKind::Pass, span })));
        }
        // A string that is now first is no docstring, but it keeps the first place among the constants.
        if let Some(text) = taipan_ast::docstring(rest) {
            self.unit.constants.add(Constant::Str(Text(text.into())));
        }
        (None, rest)
    }

    pub(super) fn module_body(&mut self, body: &'a [Stmt<'a>]) -> Result {
        let code = if self.options.optimize >= 2 && !self.is_interactive { self.take_docstring(body).1 } else { body };
        let span = code.first().map_or(line_start(1), |statement| statement.span);
        let start = self.unit.code.instructions.len();
        if self.scope().supplies(EXECUTED_ANNOTATIONS) {
            self.emit(span, BuildSet);
            self.emit_mangled(span, StoreName, EXECUTED_ANNOTATIONS, 0);
        }
        self.namespace_body(span, body)?;
        // `__annotate__` is defined first, so that a module still being imported can be asked for its annotations.
        let end = self.unit.code.instructions.len();
        self.define_annotate(span, "__annotate__")?;
        self.hoist(self.unit.code.instructions.len() - end, start);
        Ok(())
    }

    fn namespace_body(&mut self, span: Span, body: &'a [Stmt<'a>]) -> Result {
        if self.table.features.quotes_annotations() && self.scope().has_annotations {
            self.emit(span, SetupAnnotations);
        }
        let echoes = self.is_interactive && self.outer.is_empty();
        let (docstring, rest) = if echoes { (None, body) } else { self.take_docstring(body) };
        if let Some((text, span)) = docstring {
            self.load_const(span, text);
            self.store(NOWHERE, "__doc__")?;
        }
        self.statements(rest)
    }

    fn apply_decorators(&mut self, span: Span, decorators: &[Expr], name: &'a str) -> Result {
        for decorator in decorators.iter().rev() {
            self.emit_with(decorator.span, Call, 0);
        }
        self.store(span, name)
    }

    pub(super) fn function(&mut self, statement: &'a Stmt<'a>) -> Result {
        let (StmtKind::FunctionDef { name, args, body, decorator_list, returns, type_params, .. }
        | StmtKind::AsyncFunctionDef { name, args, body, decorator_list, returns, type_params, .. }) = statement.kind
        else {
            unreachable!("the caller matched a function")
        };
        let (span, line) = (statement.span, first_line(statement, decorator_list));
        self.expressions(decorator_list)?;
        let mut attributes = self.defaults(span, args)?;
        // Defaults are evaluated outside the scope of the type parameters, and passed into it.
        let passed = attributes.count_ones();
        if !type_params.is_empty() {
            if passed == 2 {
                self.emit_with(span, Swap, 2);
            }
            self.enter_generic(statement, name, line, passed);
            self.type_parameters(type_params)?;
            (0..passed).for_each(|index| self.emit_with(span, LoadFast, index));
        }
        attributes |= self.signature_annotations(statement, args, returns)?;
        self.enter_function(UnitKind::Function, address(statement), name, line, args);
        self.function_body(body)?;
        let code = self.leave()?;
        self.make_function(span, code, attributes)?;
        if !type_params.is_empty() {
            self.emit_all(span, &[(Swap, 2), (CallIntrinsic2, Intrinsic2::SetFunctionTypeParams as u32)]);
            self.leave_generic(span, passed)?;
        }
        self.apply_decorators(span, decorator_list, name)
    }

    fn enter_function(&mut self, kind: UnitKind, node: usize, name: &'a str, line: i32, args: &Arguments) {
        let arity = Arity {
            positional_only: args.posonlyargs.len() as u32,
            positional_or_keyword: args.args.len() as u32,
            keyword_only: args.kwonlyargs.len() as u32,
        };
        self.enter(kind, self.table.scope_of(ScopeKey::Body(node)), name, line, arity);
        self.unit.header.flags.set(CodeFlags::VARARGS, args.vararg.is_some());
        self.unit.header.flags.set(CodeFlags::VARKEYWORDS, args.kwarg.is_some());
    }

    fn function_body(&mut self, body: &'a [Stmt<'a>]) -> Result {
        let (docstring, rest) = self.take_docstring(body);
        if let Some((text, _)) = docstring {
            self.unit.constants.add(text);
            self.unit.header.flags |= CodeFlags::HAS_DOCSTRING;
        }
        if self.scope().is_generator || self.scope().is_coroutine {
            self.in_region(NOWHERE, Region::Plain, |this| this.statements(rest))?;
            self.guard_against_stop_iteration();
        } else {
            self.statements(rest)?;
            self.load_const(NOWHERE, Constant::None);
            self.emit(NOWHERE, ReturnValue);
        }
        Ok(())
    }

    pub(super) fn lambda(&mut self, whole: &'a Expr<'a>, args: &'a Arguments<'a>, body: &'a Expr<'a>) -> Result {
        let attributes = self.defaults(whole.span, args)?;
        self.enter_function(UnitKind::Lambda, address(whole), "<lambda>", whole.span.line, args);
        self.expression(body)?;
        if self.scope().is_generator {
            self.emit(NOWHERE, ReturnValue);
        } else {
            self.return_top(body.span);
        }
        let code = self.leave()?;
        self.make_function(whole.span, code, attributes)
    }

    /// Ends a code object by returning the value on the stack.
    pub(super) fn return_top(&mut self, span: Span) {
        self.emit(span, ReturnValue);
        // Nothing loads this `None`, but as the first constant it would be kept.
        self.unit.constants.add(Constant::None);
    }

    /// Pushes the tuple and the dict of default values, and returns which of them there are.
    fn defaults(&mut self, span: Span, args: &'a Arguments<'a>) -> Result<u32> {
        let mut attributes = 0;
        if !args.defaults.is_empty() {
            self.expressions(args.defaults)?;
            self.emit_count(span, BuildTuple, args.defaults.len());
            attributes |= FunctionAttribute::Defaults as u32;
        }
        let mut count = 0;
        for (arg, &default) in args.kwonlyargs.iter().zip(args.kw_defaults) {
            let Some(default) = default else { continue };
            self.load_const(span, self.mangle(arg.arg).into());
            self.expression(default)?;
            count += 1;
        }
        if count > 0 {
            self.emit_with(span, BuildMap, count);
            attributes |= FunctionAttribute::KwDefaults as u32;
        }
        Ok(attributes)
    }

    pub(super) fn class(&mut self, statement: &'a Stmt<'a>) -> Result {
        let StmtKind::ClassDef { name, bases, keywords, body, decorator_list, type_params } = statement.kind else {
            unreachable!("the caller matched a class")
        };
        let (span, line, is_generic) = (statement.span, first_line(statement, decorator_list), !type_params.is_empty());
        self.expressions(decorator_list)?;
        if is_generic {
            self.enter_generic(statement, name, line, 0);
            self.unit.class = Some(name);
            self.type_parameters(type_params)?;
            self.store(span, TYPE_PARAMS)?;
        }
        let scope = self.table.scope_of(ScopeKey::Body(address(statement)));
        self.enter(UnitKind::Class, scope, name, line, Arity::default());
        self.unit.class = Some(name);
        self.class_body(line_start(line), body, is_generic)?;
        let code = self.leave()?;
        self.emit_all(span, &[(LoadBuildClass, 0), (PushNull, 0)]);
        self.make_function(span, code, 0)?;
        self.load_const(span, name.into());
        if is_generic {
            self.load(span, TYPE_PARAMS)?;
            self.emit_with(span, CallIntrinsic1, Intrinsic1::SubscriptGeneric as u32);
            self.store(span, GENERIC_BASE)?;
        }
        check_keywords(keywords)?;
        self.call_with(span, 2, bases, is_generic.then_some(GENERIC_BASE), keywords)?;
        if is_generic {
            self.leave_generic(span, 0)?;
        }
        self.apply_decorators(span, decorator_list, name)
    }

    fn class_body(&mut self, span: Span, body: &'a [Stmt<'a>], is_generic: bool) -> Result {
        self.load(span, "__name__")?;
        self.store(span, "__module__")?;
        self.load_const(span, self.unit.header.qualname.into());
        self.store(span, "__qualname__")?;
        self.load_const(span, Constant::Int(span.line.into()));
        self.store(span, "__firstlineno__")?;
        if is_generic {
            self.load(span, TYPE_PARAMS)?;
            self.store(span, "__type_params__")?;
        }
        for (cell, initial) in [(CLASS_DICT_CELL, LoadLocals), (EXECUTED_ANNOTATIONS, BuildSet)] {
            if self.scope().supplies(cell) {
                self.emit(span, initial);
                self.emit_cell(span, StoreDeref, cell)?;
            }
        }
        self.namespace_body(span, body)?;
        self.define_annotate(span, "__annotate_func__")?;

        let mut attributes = std::mem::take(&mut self.unit.static_attributes);
        attributes.sort_unstable();
        self.load_names(NOWHERE, attributes);
        self.store(NOWHERE, "__static_attributes__")?;
        if self.scope().supplies(CLASS_DICT_CELL) {
            self.emit_cell(NOWHERE, LoadClosure, CLASS_DICT_CELL)?;
            self.store(NOWHERE, "__classdictcell__")?;
        }
        if self.scope().supplies(CLASS_CELL) {
            self.emit_cell(NOWHERE, LoadClosure, CLASS_CELL)?;
            self.emit_with(NOWHERE, Copy, 1);
            self.store(NOWHERE, "__classcell__")?;
        } else {
            self.load_const(NOWHERE, Constant::None);
        }
        self.emit(NOWHERE, ReturnValue);
        Ok(())
    }

    pub(super) fn type_alias(
        &mut self,
        statement: &'a Stmt<'a>,
        target: &'a Expr<'a>,
        type_params: &'a [TypeParam<'a>],
        value: &'a Expr<'a>,
    ) -> Result {
        let (ExprKind::Name { id: name, .. }, span) = (target.kind, statement.span) else {
            unreachable!("the symbol table refuses other targets")
        };
        if type_params.is_empty() {
            self.load_const(span, name.into());
            self.load_const(span, Constant::None);
        } else {
            self.enter_generic(statement, name, span.line, 0);
            self.load_const(span, name.into());
            self.type_parameters(type_params)?;
        }
        self.lazy_value(span, ScopeKey::Body(address(statement)), name, value, false)?;
        self.emit_all(span, &[(BuildTuple, 3), (CallIntrinsic1, Intrinsic1::TypeAlias as u32)]);
        if !type_params.is_empty() {
            self.leave_generic(span, 0)?;
        }
        self.store(span, name)
    }

    /// Starts the function in which a generic definition is made. It takes `passed` arguments.
    fn enter_generic(&mut self, statement: &Stmt, name: &str, line: i32, passed: u32) {
        let name = self.arena.alloc_str(&format!("<generic parameters of {name}>"));
        let scope = self.table.scope_of(ScopeKey::TypeParameters(address(statement)));
        self.enter(UnitKind::Typing, scope, name, line, Arity { positional_or_keyword: passed, ..Arity::default() });
    }

    /// Ends that function and calls it, which leaves the definition on the stack.
    fn leave_generic(&mut self, span: Span, passed: u32) -> Result {
        self.emit(NOWHERE, ReturnValue);
        let code = self.leave()?;
        self.make_function(span, code, 0)?;
        match passed {
            0 => self.emit_all(span, &[(PushNull, 0), (Call, 0)]),
            _ => self.emit_all(span, &[(Swap, passed + 1), (Call, passed - 1)]),
        }
        Ok(())
    }

    /// Binds each type parameter, and pushes a tuple of them all.
    fn type_parameters(&mut self, parameters: &'a [TypeParam<'a>]) -> Result {
        let mut seen_default = false;
        for parameter in parameters {
            let (span, node) = (parameter.span, address(parameter));
            let (name, bound, default, make) = match parameter.kind {
                TypeParamKind::TypeVar { name, bound, default_value } => {
                    (name, bound, default_value, Intrinsic1::TypeVar)
                }
                TypeParamKind::ParamSpec { name, default_value } => (name, None, default_value, Intrinsic1::ParamSpec),
                TypeParamKind::TypeVarTuple { name, default_value } => {
                    (name, None, default_value, Intrinsic1::TypeVarTuple)
                }
            };
            self.load_const(span, name.into());
            if let Some(bound) = bound {
                self.lazy_value(bound.span, ScopeKey::Bound(node), name, bound, false)?;
                let make = match bound.kind {
                    ExprKind::Tuple { .. } => Intrinsic2::TypeVarWithConstraints,
                    _ => Intrinsic2::TypeVarWithBound,
                };
                self.emit_with(span, CallIntrinsic2, make as u32);
            } else {
                self.emit_with(span, CallIntrinsic1, make as u32);
            }
            if let Some(default) = default {
                self.lazy_value(
                    default.span,
                    ScopeKey::Default(node),
                    name,
                    default,
                    make == Intrinsic1::TypeVarTuple,
                )?;
                self.emit_with(span, CallIntrinsic2, Intrinsic2::SetTypeParamDefault as u32);
                seen_default = true;
            } else if seen_default {
                return syntax_error(
                    span,
                    format!("non-default type parameter '{name}' follows default type parameter"),
                );
            }
            self.emit_with(span, Copy, 1);
            self.store(span, name)?;
        }
        self.emit_count(parameters[0].span, BuildTuple, parameters.len());
        Ok(())
    }
}
