//! Annotations and the other values that are computed on demand, each by a function that takes a format.

use taipan_ast::{Arguments, CmpOp, Expr, ExprKind};
use taipan_bytecode::Opcode::*;
use taipan_bytecode::{CommonConstant, FunctionAttribute, Text};

use super::displays::starred;
use super::*;
use crate::symbols::{EXECUTED_ANNOTATIONS, ScopeKey, address};

/// `annotationlib.Format.VALUE`.
const VALUE_FORMAT: i64 = 1;
/// `annotationlib.Format.VALUE_WITH_FAKE_GLOBALS`, the last format that compiled code can supply.
const LAST_SUPPORTED_FORMAT: i64 = 2;

/// The annotation of a module's or class's variable.
pub(super) struct Deferred<'a> {
    span: Span,
    name: &'a str,
    annotation: &'a Expr<'a>,
    /// What its statement adds to the set of executed annotations, unless it is sure to run.
    ticket: Option<i64>,
}

impl<'a> Generator<'a, '_> {
    fn enter_lazy(&mut self, span: Span, scope: ScopeId, name: &'a str) {
        self.enter(UnitKind::Typing, scope, name, span.line, Arity { positional_only: 1, ..Arity::default() });
        let supported = self.label();
        self.emit_with(span, LoadFast, 0);
        self.load_const(span, Constant::Int(LAST_SUPPORTED_FORMAT));
        self.compare(span, CmpOp::Gt);
        self.jump(span, PopJumpIfFalse, supported);
        self.emit_all(span, &[(LoadCommonConstant, CommonConstant::NotImplementedError as u32), (RaiseVarargs, 1)]);
        self.place(supported);
    }

    /// Ends an `__annotate__` function that has its dict on the stack, and pushes it.
    fn leave_annotate(&mut self, span: Span) -> Result {
        self.emit(span, ReturnValue);
        let mut code = self.leave()?;
        code.local_names[0] = "format".into();
        self.make_function(span, code, 0)
    }

    /// Pushes a function that computes `value`.
    pub(super) fn lazy_value(
        &mut self,
        span: Span,
        key: ScopeKey,
        name: &'a str,
        value: &'a Expr<'a>,
        allow_star: bool,
    ) -> Result {
        self.load_const(span, Constant::Tuple([Constant::Int(VALUE_FORMAT)].into()));
        self.enter_lazy(span, self.table.scope_of(key), name);
        if allow_star { self.type_expression(span, value) } else { self.expression(value) }?;
        self.emit(span, ReturnValue);
        let code = self.leave()?;
        self.make_function(span, code, FunctionAttribute::Defaults as u32)
    }

    /// `*Ts` stands for the one item that iterating over `Ts` gives.
    fn type_expression(&mut self, span: Span, value: &'a Expr<'a>) -> Result {
        self.expression(starred(value).unwrap_or(value))?;
        if starred(value).is_some() {
            self.emit_with(span, UnpackSequence, 1);
        }
        Ok(())
    }

    fn load_quoted(&mut self, annotation: &Expr) -> Result {
        let source = taipan_ast::unparse(annotation).map_err(|_| Error::TooDeep)?;
        self.load_const(annotation.span, Constant::Str(Text(source.into())));
        Ok(())
    }

    /// Pushes a function's `__annotate__` if it needs one, and returns the attribute to set.
    pub(super) fn signature_annotations(
        &mut self,
        function: &'a Stmt<'a>,
        args: &'a Arguments<'a>,
        returns: Option<&'a Expr<'a>>,
    ) -> Result<u32> {
        let (span, scope) = (function.span, self.table.scope_of(ScopeKey::Signature(address(function))));
        if !self.table[scope].has_annotations {
            return Ok(0);
        }
        self.enter_lazy(span, scope, "__annotate__");
        let parameters = args.args.iter().chain(args.posonlyargs).chain(args.vararg).chain(args.kwonlyargs);
        let annotated = parameters.chain(args.kwarg).filter_map(|arg| Some((arg.arg, arg.annotation?)));
        let mut count = 0;
        for (name, annotation) in annotated.chain(returns.map(|annotation| ("return", annotation))) {
            self.load_const(span, self.mangle(name).into());
            if self.table.features.quotes_annotations() {
                self.load_quoted(annotation)?;
            } else {
                self.type_expression(span, annotation)?;
            }
            count += 1;
        }
        self.emit_with(span, BuildMap, count);
        self.leave_annotate(span)?;
        Ok(FunctionAttribute::Annotate as u32)
    }

    pub(super) fn annotated_assignment(
        &mut self,
        span: Span,
        target: &'a Expr<'a>,
        annotation: &'a Expr<'a>,
        value: Option<&'a Expr<'a>>,
        simple: bool,
    ) -> Result {
        if let Some(value) = value {
            self.expressions([value, target])?;
        }
        match target.kind {
            ExprKind::Name { id, .. } if simple && !self.scope().kind.is_function_like() => {
                self.record_annotation(span, self.mangle(id), annotation)
            }
            ExprKind::Attribute { value: owner, .. } if value.is_none() => self.evaluate_and_drop(owner),
            ExprKind::Subscript { value: owner, slice, .. } if value.is_none() => {
                self.evaluate_and_drop(owner)?;
                self.evaluate_index_parts(slice)
            }
            ExprKind::Name { .. } | ExprKind::Attribute { .. } | ExprKind::Subscript { .. } => Ok(()),
            _ => Err(Error::Malformed("invalid node type for annotated assignment")),
        }
    }

    fn evaluate_and_drop(&mut self, expression: &'a Expr<'a>) -> Result {
        self.expression(expression)?;
        self.emit(expression.span, PopTop);
        Ok(())
    }

    fn evaluate_index_parts(&mut self, index: &'a Expr<'a>) -> Result {
        self.stack.check()?;
        match index.kind {
            ExprKind::Slice { lower, upper, step } => {
                [lower, upper, step].into_iter().flatten().try_for_each(|part| self.evaluate_and_drop(part))
            }
            ExprKind::Tuple { elts, .. } => elts.iter().try_for_each(|item| self.evaluate_index_parts(item)),
            _ => self.evaluate_and_drop(index),
        }
    }

    fn record_annotation(&mut self, span: Span, name: &'a str, annotation: &'a Expr<'a>) -> Result {
        if self.table.features.quotes_annotations() {
            self.load_quoted(annotation)?;
            self.emit_name(span, LoadName, "__annotations__", 0);
            self.load_const(span, name.into());
            self.emit(span, StoreSubscr);
            return Ok(());
        }
        let in_module = self.unit.kind == UnitKind::Module;
        let ticket = (in_module || self.unit.in_conditional).then_some(self.unit.guarded_annotations);
        self.unit.annotations.push(Deferred { span, name, annotation, ticket });
        let Some(ticket) = ticket else { return Ok(()) };
        self.unit.guarded_annotations += 1;
        if in_module {
            self.emit_name(span, LoadName, EXECUTED_ANNOTATIONS, 0);
        } else {
            self.emit_cell(span, LoadDeref, EXECUTED_ANNOTATIONS)?;
        }
        self.load_const(span, Constant::Int(ticket));
        self.emit_all(span, &[(SetAdd, 1), (PopTop, 0)]);
        Ok(())
    }

    /// Binds `name` to the function that computes the annotations of the current module or class, if it has any.
    pub(super) fn define_annotate(&mut self, span: Span, name: &'a str) -> Result {
        let annotations = std::mem::take(&mut self.unit.annotations);
        let Some(scope) = self.scope().annotations.filter(|_| !annotations.is_empty()) else {
            return Ok(());
        };
        let in_module = self.unit.kind == UnitKind::Module;
        self.enter_lazy(span, scope, "__annotate__");
        self.emit_with(span, BuildMap, 0);
        for Deferred { span: at, name, annotation, ticket } in annotations {
            let skipped = self.label();
            if let Some(ticket) = ticket {
                self.load_const(at, Constant::Int(ticket));
                if in_module {
                    self.emit_name(at, LoadGlobal, EXECUTED_ANNOTATIONS, 0);
                } else {
                    self.unit.header.frees.insert(EXECUTED_ANNOTATIONS);
                    self.emit_free(at, LoadDeref, EXECUTED_ANNOTATIONS)?;
                }
                self.emit_all(at, &[(ContainsOp, 0), (PopJumpIfFalse, skipped.0)]);
            }
            self.expression(annotation)?;
            self.emit_with(at, Copy, 2);
            self.load_const(at, name.into());
            self.emit(span, StoreSubscr);
            self.place(skipped);
        }
        self.leave_annotate(span)?;
        self.store(span, name)
    }
}
