//! Operators, conditions, attributes, subscripts, formatted strings and suspension.

use taipan_ast::{self as ast, BoolOp, CmpOp, Expr, ExprContext, ExprKind, Operator, UnaryOp};
use taipan_bytecode::{Awaited, BinaryOp, Comparison, Conversion, Intrinsic1, Text};
use taipan_numeric::big;

use super::displays::Display;
use super::*;
use crate::symbols::ComprehensionKind;

pub(super) const SUBSCRIPT: u32 = BinaryOp::Subscr as u32;

pub(super) fn binary_op(operator: Operator) -> BinaryOp {
    match operator {
        Operator::Add => BinaryOp::Add,
        Operator::Sub => BinaryOp::Subtract,
        Operator::Mult => BinaryOp::Multiply,
        Operator::MatMult => BinaryOp::MatrixMultiply,
        Operator::Div => BinaryOp::TrueDivide,
        Operator::Mod => BinaryOp::Remainder,
        Operator::Pow => BinaryOp::Power,
        Operator::LShift => BinaryOp::Lshift,
        Operator::RShift => BinaryOp::Rshift,
        Operator::BitOr => BinaryOp::Or,
        Operator::BitXor => BinaryOp::Xor,
        Operator::BitAnd => BinaryOp::And,
        Operator::FloorDiv => BinaryOp::FloorDivide,
    }
}

pub(super) fn constant(value: &ast::Constant) -> Constant {
    match *value {
        ast::Constant::None => Constant::None,
        ast::Constant::Ellipsis => Constant::Ellipsis,
        ast::Constant::Bool(value) => Constant::Bool(value),
        ast::Constant::Int(value) => Constant::Int(value),
        ast::Constant::BigInt { negative, magnitude } => {
            let magnitude = big::from_bytes(magnitude, true, false);
            if negative { -magnitude } else { magnitude }.into()
        }
        ast::Constant::Float(value) => Constant::Float(value),
        ast::Constant::Complex { real, imag } => Constant::Complex(real, imag),
        ast::Constant::Str(text) => Constant::Str(Text(text.into())),
        ast::Constant::Bytes(bytes) => Constant::Bytes(bytes.into()),
        ast::Constant::Tuple(items) => Constant::Tuple(items.iter().map(constant).collect()),
        ast::Constant::FrozenSet(items) => Constant::FrozenSet(items.iter().map(constant).collect()),
    }
}

/// Moves the start of `span` to the attribute's name if that is on a later line, so that each link of a chain of calls
/// is reported on its own line.
pub(super) fn at_attribute(span: Span, attribute: &Expr, name: &str) -> Span {
    let line = attribute.span.end_line;
    if span.line == line {
        return span;
    }
    let col = attribute.span.end_col.saturating_sub(name.chars().count() as i32);
    let (col, end_col) = if col >= 0 { (col, span.end_col) } else { (-1, -1) };
    let end_line = span.end_line.max(line);
    Span { line, col, end_line, end_col: if end_line == line { end_col.max(col) } else { end_col } }
}

fn conversion(character: i32) -> Result<Option<Conversion>> {
    let known = Conversion::ALL.iter().find(|conversion| i32::from(conversion.text().as_bytes()[0]) == character);
    match known {
        None if character != -1 => Err(Error::Malformed("Unrecognized conversion character")),
        _ => Ok(known.copied()),
    }
}

impl<'a> Generator<'a, '_> {
    pub(super) fn is_constant(&self, expression: &Expr) -> bool {
        matches!(expression.kind, ExprKind::Constant { .. } | ExprKind::Name { id: "__debug__", .. })
    }

    pub(super) fn as_constant(&self, expression: &Expr) -> Option<Constant> {
        match &expression.kind {
            ExprKind::Constant { value, .. } => Some(constant(value)),
            ExprKind::Name { id: "__debug__", .. } => Some(Constant::Bool(self.options.optimize == 0)),
            _ => None,
        }
    }

    pub(super) fn expressions(&mut self, expressions: impl IntoIterator<Item = &'a Expr<'a>>) -> Result {
        expressions.into_iter().try_for_each(|expression| self.expression(expression))
    }

    /// Pushes an expression's value, or stores to or deletes a target.
    pub(super) fn expression(&mut self, expression: &'a Expr<'a>) -> Result {
        use ExprKind::*;
        self.stack.check()?;
        let span = expression.span;
        match expression.kind {
            Constant { .. } | Name { id: "__debug__", .. } => {
                let value = self.as_constant(expression).expect("these are the constant expressions");
                self.load_const(span, value);
                Ok(())
            }
            Name { id, ctx } => self.variable(span, id, ctx),
            Attribute { value, attr, ctx } => self.attribute(expression, value, attr, ctx),
            Subscript { value, slice, ctx } => self.subscript(span, value, slice, ctx),
            Call { func, args, keywords } => self.call(span, func, args, keywords),
            BoolOp { op, values } => self.short_circuit(span, op, values),
            NamedExpr { target, value } => {
                self.expression(value)?;
                self.emit_with(span, Opcode::Copy, 1);
                self.expression(target)
            }
            BinOp { left, op, right } => self.binary(expression, left, op, right),
            UnaryOp { op, operand } => self.unary(span, op, operand),
            Lambda { args, body } => self.lambda(expression, args, body),
            IfExp { test, body, orelse } => self.choose(test, body, orelse, Self::expression),
            Compare { left, ops, comparators } => self.comparison(span, left, ops, comparators),
            Dict { keys, values } => self.dict(span, keys, values),
            Set { elts } => self.display(span, Display::Set, elts, 0, None),
            List { elts, ctx } => self.sequence(span, Display::List, elts, ctx),
            Tuple { elts, ctx } => self.sequence(span, Display::Tuple, elts, ctx),
            ListComp { elt, generators } => {
                self.comprehension(expression, ComprehensionKind::List, generators, elt, None)
            }
            SetComp { elt, generators } => {
                self.comprehension(expression, ComprehensionKind::Set, generators, elt, None)
            }
            DictComp { key, value, generators } => {
                self.comprehension(expression, ComprehensionKind::Dict, generators, key, Some(value))
            }
            GeneratorExp { elt, generators } => {
                self.comprehension(expression, ComprehensionKind::Generator, generators, elt, None)
            }
            Await { value } => {
                self.expression(value)?;
                self.await_top(span, Awaited::Expression);
                Ok(())
            }
            Yield { value } => self.yield_expression(span, value),
            YieldFrom { value } => self.yield_from(span, value),
            JoinedStr { values } => self.joined_string(span, values),
            FormattedValue { value, conversion, format_spec } => self.formatted(span, value, conversion, format_spec),
            TemplateStr { values } => self.template(span, values),
            Interpolation { value, str, conversion, format_spec } => {
                self.interpolation(span, value, str, conversion, format_spec)
            }
            Slice { lower, upper, step } => self.slice(span, [lower, upper, step]),
            Starred { ctx: ExprContext::Store, .. } => {
                syntax_error(span, "starred assignment target must be in a list or tuple")
            }
            Starred { .. } => syntax_error(span, "can't use starred expression here"),
        }
    }

    fn value_or_none(&mut self, span: Span, value: Option<&'a Expr<'a>>) -> Result {
        match value {
            Some(value) => self.expression(value)?,
            None => self.load_const(span, Constant::None),
        }
        Ok(())
    }

    fn binary(&mut self, whole: &'a Expr<'a>, left: &'a Expr<'a>, op: Operator, right: &'a Expr<'a>) -> Result {
        if op == Operator::Mod
            && let Some(formatted) = ast::simplify::percent_format(self.arena, whole)
        {
            return self.expression(formatted);
        }
        self.expression(left)?;
        self.expression(right)?;
        self.emit_with(whole.span, Opcode::BinaryOp, binary_op(op) as u32);
        Ok(())
    }

    fn unary(&mut self, span: Span, op: UnaryOp, operand: &'a Expr<'a>) -> Result {
        self.expression(operand)?;
        match op {
            UnaryOp::Invert => self.emit(span, Opcode::UnaryInvert),
            UnaryOp::USub => self.emit(span, Opcode::UnaryNegative),
            UnaryOp::UAdd => self.emit_with(span, Opcode::CallIntrinsic1, Intrinsic1::UnaryPositive as u32),
            UnaryOp::Not => self.emit_all(span, &[(Opcode::ToBool, 0), (Opcode::UnaryNot, 0)]),
        }
        Ok(())
    }

    fn short_circuit(&mut self, span: Span, op: BoolOp, values: &'a [Expr<'a>]) -> Result {
        let end = self.label();
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                self.jump(span, if op == BoolOp::And { Opcode::JumpIfFalse } else { Opcode::JumpIfTrue }, end);
                self.emit(span, Opcode::PopTop);
            }
            self.expression(value)?;
        }
        self.place(end);
        Ok(())
    }

    /// A conditional expression, with `arm` generating whichever side is chosen.
    fn choose(
        &mut self,
        test: &'a Expr<'a>,
        body: &'a Expr<'a>,
        orelse: &'a Expr<'a>,
        arm: impl Fn(&mut Self, &'a Expr<'a>) -> Result,
    ) -> Result {
        let [otherwise, end] = self.labels();
        self.jump_if(test, false, otherwise)?;
        arm(self, body)?;
        self.jump(NOWHERE, Opcode::JumpNoInterrupt, end);
        self.place(otherwise);
        arm(self, orelse)?;
        self.place(end);
        Ok(())
    }

    /// Jumps to `target` if the truth of `test` is `when`, without making values of its logical operators.
    pub(super) fn jump_if(&mut self, test: &'a Expr<'a>, when: bool, target: Label) -> Result {
        self.stack.check()?;
        let span = test.span;
        match test.kind {
            ExprKind::UnaryOp { op: UnaryOp::Not, operand } => self.jump_if(operand, !when, target)?,
            ExprKind::BoolOp { op, values: [leading @ .., last] } => {
                let (decisive, after) = (op == BoolOp::Or, self.label());
                for value in leading {
                    self.jump_if(value, decisive, if decisive == when { target } else { after })?;
                }
                self.jump_if(last, when, target)?;
                self.place(after);
            }
            ExprKind::IfExp { test, body, orelse } => {
                self.choose(test, body, orelse, |this, arm| this.jump_if(arm, when, target))?;
            }
            ExprKind::Compare { left, ops: ops @ [_, _, ..], comparators } => {
                let [failed, end] = self.labels();
                self.comparison_chain(span, left, ops, comparators, |this| this.branch(span, false, failed))?;
                self.branch(span, when, target);
                self.jump(NOWHERE, Opcode::JumpNoInterrupt, end);
                self.place(failed);
                self.emit(span, Opcode::PopTop);
                if !when {
                    self.jump(NOWHERE, Opcode::Jump, target);
                }
                self.place(end);
            }
            _ => {
                self.expression(test)?;
                self.branch(span, when, target);
            }
        }
        Ok(())
    }

    fn comparison(&mut self, span: Span, left: &'a Expr<'a>, ops: &[CmpOp], operands: &'a [Expr<'a>]) -> Result {
        if ops.len() == 1 {
            return self.comparison_chain(span, left, ops, operands, |_| {});
        }
        let [failed, end] = self.labels();
        self.comparison_chain(span, left, ops, operands, |this| {
            this.emit_with(span, Opcode::Copy, 1);
            this.branch(span, false, failed);
            this.emit(span, Opcode::PopTop);
        })?;
        self.jump(NOWHERE, Opcode::JumpNoInterrupt, end);
        self.place(failed);
        self.emit_all(span, &[(Opcode::Swap, 2), (Opcode::PopTop, 0)]);
        self.place(end);
        Ok(())
    }

    /// `check` consumes each result but the last, with the operand that the next comparison reuses beneath it.
    fn comparison_chain(
        &mut self,
        span: Span,
        left: &'a Expr<'a>,
        ops: &[CmpOp],
        operands: &'a [Expr<'a>],
        check: impl Fn(&mut Self),
    ) -> Result {
        self.lint_identity(span, left, ops, operands);
        self.expression(left)?;
        for (index, (&op, operand)) in ops.iter().zip(operands).enumerate() {
            self.expression(operand)?;
            if index + 1 == ops.len() {
                self.compare(span, op);
            } else {
                self.emit_all(span, &[(Opcode::Swap, 2), (Opcode::Copy, 2)]);
                self.compare(span, op);
                check(self);
            }
        }
        Ok(())
    }

    pub(super) fn compare(&mut self, span: Span, op: CmpOp) {
        let rich = |comparison: Comparison| (Opcode::CompareOp, comparison.pack());
        let (opcode, arg) = match op {
            CmpOp::Eq => rich(Comparison::Eq),
            CmpOp::NotEq => rich(Comparison::Ne),
            CmpOp::Lt => rich(Comparison::Lt),
            CmpOp::LtE => rich(Comparison::Le),
            CmpOp::Gt => rich(Comparison::Gt),
            CmpOp::GtE => rich(Comparison::Ge),
            CmpOp::Is => (Opcode::IsOp, 0),
            CmpOp::IsNot => (Opcode::IsOp, 1),
            CmpOp::In => (Opcode::ContainsOp, 0),
            CmpOp::NotIn => (Opcode::ContainsOp, 1),
        };
        self.emit_with(span, opcode, arg);
    }

    fn attribute(&mut self, whole: &'a Expr<'a>, owner: &'a Expr<'a>, name: &'a str, access: ExprContext) -> Result {
        if access == ExprContext::Load {
            return self.load_attribute(whole, owner, name, false);
        }
        if access == ExprContext::Store
            && matches!(owner.kind, ExprKind::Name { id: "self", .. })
            && let Some(class) = self.outer.iter_mut().rfind(|unit| unit.kind == UnitKind::Class)
        {
            class.static_attributes.insert(name);
        }
        self.expression(owner)?;
        let opcode = if access == ExprContext::Store { Opcode::StoreAttr } else { Opcode::DeleteAttr };
        self.emit_name(at_attribute(whole.span, whole, name), opcode, name, 0);
        Ok(())
    }

    fn subscript(&mut self, span: Span, owner: &'a Expr<'a>, index: &'a Expr<'a>, access: ExprContext) -> Result {
        if access == ExprContext::Load {
            self.lint_subscript(owner, index);
        }
        self.expression(owner)?;
        if access == ExprContext::Del {
            self.expression(index)?;
            self.emit(span, Opcode::DeleteSubscr);
            return Ok(());
        }
        match (self.index_or_bounds(index)?, access) {
            (true, ExprContext::Load) => self.emit(span, Opcode::BinarySlice),
            (true, _) => self.emit(span, Opcode::StoreSlice),
            (false, ExprContext::Load) => self.emit_with(span, Opcode::BinaryOp, SUBSCRIPT),
            (false, _) => self.emit(span, Opcode::StoreSubscr),
        }
        Ok(())
    }

    /// Pushes `index`, or its two bounds if it is a slice that need not be built. Returns whether it pushed bounds.
    pub(super) fn index_or_bounds(&mut self, index: &'a Expr<'a>) -> Result<bool> {
        if let ExprKind::Slice { lower, upper, step: None } = index.kind
            && !lower.iter().chain(&upper).all(|bound| self.is_constant(bound))
        {
            self.value_or_none(index.span, lower)?;
            self.value_or_none(index.span, upper)?;
            return Ok(true);
        }
        self.expression(index)?;
        Ok(false)
    }

    fn slice(&mut self, span: Span, parts: [Option<&'a Expr<'a>>; 3]) -> Result {
        if let [Some(start), Some(stop), Some(step)] =
            parts.map(|part| part.map_or(Some(Constant::None), |part| self.as_constant(part)))
        {
            self.load_const(span, Constant::Slice(Rc::new([start, stop, step])));
            return Ok(());
        }
        let count = if parts[2].is_some() { 3 } else { 2 };
        parts[..count].iter().try_for_each(|&part| self.value_or_none(span, part))?;
        self.emit_count(span, Opcode::BuildSlice, count);
        Ok(())
    }

    fn joined_string(&mut self, span: Span, parts: &'a [Expr<'a>]) -> Result {
        if parts.len() > STACK_GUIDELINE {
            self.load_const(span, "".into());
            self.emit_name(span, Opcode::LoadAttr, "join", 1);
            self.emit_with(span, Opcode::BuildList, 0);
            for part in parts {
                self.expression(part)?;
                self.emit_with(span, Opcode::ListAppend, 1);
            }
            self.emit_with(span, Opcode::Call, 1);
            return Ok(());
        }
        self.expressions(parts)?;
        match parts.len() {
            0 => self.load_const(span, "".into()),
            1 => {}
            count => self.emit_count(span, Opcode::BuildString, count),
        }
        Ok(())
    }

    fn formatted(&mut self, span: Span, value: &'a Expr<'a>, convert: i32, spec: Option<&'a Expr<'a>>) -> Result {
        self.expression(value)?;
        if let Some(conversion) = conversion(convert)? {
            self.emit_with(span, Opcode::ConvertValue, conversion as u32);
        }
        self.expressions(spec)?;
        self.emit(span, if spec.is_some() { Opcode::FormatWithSpec } else { Opcode::FormatSimple });
        Ok(())
    }

    /// A template has a string, perhaps empty, before and after each interpolation.
    fn template(&mut self, span: Span, parts: &'a [Expr<'a>]) -> Result {
        let is_field = |part: &Expr| matches!(part.kind, ExprKind::Interpolation { .. });
        let (mut strings, mut has_string) = (0, false);
        for part in parts.iter().map(Some).chain([None]) {
            let text = part.filter(|part| !is_field(part));
            match text {
                Some(text) => self.expression(text)?,
                None if !has_string => self.load_const(span, "".into()),
                None => {}
            }
            strings += usize::from(text.is_some() || !has_string);
            has_string = text.is_some();
        }
        self.emit_count(span, Opcode::BuildTuple, strings);
        let fields = parts.iter().filter(|part| is_field(part));
        self.expressions(fields.clone())?;
        self.emit_count(span, Opcode::BuildTuple, fields.count());
        self.emit(span, Opcode::BuildTemplate);
        Ok(())
    }

    fn interpolation(
        &mut self,
        span: Span,
        value: &'a Expr<'a>,
        source: &ast::Constant,
        convert: i32,
        spec: Option<&'a Expr<'a>>,
    ) -> Result {
        self.expression(value)?;
        self.load_const(span, constant(source));
        self.expressions(spec)?;
        let conversion = conversion(convert)?.map_or(0, |conversion| conversion as u32);
        self.emit_with(span, Opcode::BuildInterpolation, conversion << 2 | (2 + u32::from(spec.is_some())));
        Ok(())
    }

    fn yield_expression(&mut self, span: Span, value: Option<&'a Expr<'a>>) -> Result {
        if !self.scope().kind.is_function_like() {
            return syntax_error(span, "'yield' outside function");
        }
        self.value_or_none(span, value)?;
        self.yield_top(span);
        Ok(())
    }

    pub(super) fn yield_top(&mut self, span: Span) {
        if self.scope().is_coroutine {
            self.emit_with(span, Opcode::CallIntrinsic1, Intrinsic1::AsyncGenWrap as u32);
        }
        self.emit_all(span, &[(Opcode::YieldValue, 0), (Opcode::Resume, ResumePoint::Yield as u32)]);
    }

    fn yield_from(&mut self, span: Span, iterable: &'a Expr<'a>) -> Result {
        if !self.scope().kind.is_function_like() {
            return syntax_error(span, "'yield from' outside function");
        }
        if self.scope().is_coroutine {
            return syntax_error(span, "'yield from' inside async function");
        }
        self.expression(iterable)?;
        self.emit(span, Opcode::GetYieldFromIter);
        self.delegate(span, ResumePoint::YieldFrom);
        Ok(())
    }

    pub(super) fn await_top(&mut self, span: Span, origin: Awaited) {
        self.emit_with(span, Opcode::GetAwaitable, origin as u32);
        self.delegate(span, ResumePoint::Await);
    }

    /// Runs the iterator on the stack to its end, passing values both ways. Returns the label of the `Send`.
    pub(super) fn delegate(&mut self, span: Span, resume: ResumePoint) -> Label {
        use Opcode::*;
        self.load_const(span, Constant::None);
        let (send, [thrown, finished]) = (self.here(), self.labels());
        self.emit_all(span, &[(Send, finished.0), (SetupFinally, thrown.0), (YieldValue, 1)]);
        self.emit(NOWHERE, PopBlock);
        self.emit_all(span, &[(Resume, resume as u32), (JumpNoInterrupt, send.0)]);
        self.place(thrown);
        self.emit(span, CleanupThrow);
        self.place(finished);
        self.emit(span, EndSend);
        send
    }
}
