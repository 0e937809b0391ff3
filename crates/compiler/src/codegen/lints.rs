//! Warnings about code that is sure to fail or to mislead.

use taipan_ast::{self as ast, CmpOp, Expr, ExprKind};

use super::*;

impl Generator<'_, '_> {
    fn warn(&mut self, span: Span, message: String) {
        self.warnings.push(Diagnostic { message, span });
    }

    /// The type of an expression's value, where its form alone decides that.
    fn evident_type(&self, expression: &Expr) -> Option<&'static str> {
        use ExprKind::*;
        Some(match expression.kind {
            Tuple { .. } => "tuple",
            List { .. } | ListComp { .. } => "list",
            Dict { .. } | DictComp { .. } => "dict",
            Set { .. } | SetComp { .. } => "set",
            GeneratorExp { .. } => "generator",
            Lambda { .. } => "function",
            TemplateStr { .. } | Interpolation { .. } => "string.templatelib.Template",
            JoinedStr { .. } | FormattedValue { .. } => "str",
            _ => self.as_constant(expression)?.type_name(),
        })
    }

    pub(super) fn lint_assertion(&mut self, span: Span, test: &Expr) {
        if let ExprKind::Tuple { elts: [_, ..], .. } | ExprKind::Constant { value: ast::Constant::Tuple([_, ..]), .. } =
            test.kind
        {
            self.warn(span, "assertion is always true, perhaps remove parentheses?".to_owned());
        }
    }

    pub(super) fn lint_callee(&mut self, callee: &Expr) {
        if let Some(name) = self.evident_type(callee).filter(|&name| name != "function") {
            self.warn(callee.span, format!("'{name}' object is not callable; perhaps you missed a comma?"));
        }
    }

    pub(super) fn lint_subscript(&mut self, owner: &Expr, index: &Expr) {
        let problem = match self.evident_type(owner) {
            None | Some("dict") => return,
            Some(name @ ("str" | "bytes" | "tuple" | "list")) => match self.evident_type(index) {
                None | Some("int" | "bool") => return,
                Some(index) => format!("{name} indices must be integers or slices, not {index}"),
            },
            Some(name) => format!("'{name}' object is not subscriptable"),
        };
        self.warn(owner.span, format!("{problem}; perhaps you missed a comma?"));
    }

    pub(super) fn lint_identity(&mut self, span: Span, first: &Expr, ops: &[CmpOp], operands: &[Expr]) {
        let is_literal = |operand: &&Expr| match operand.kind {
            ExprKind::Constant { value, .. } => {
                !matches!(value, ast::Constant::None | ast::Constant::Bool(_) | ast::Constant::Ellipsis)
            }
            ExprKind::Tuple { elts, .. } => elts.iter().all(|item| self.is_constant(item)),
            _ => false,
        };
        let pairs = std::iter::once(first).chain(operands).zip(operands);
        let found = ops.iter().zip(pairs).find_map(|(op, pair)| {
            let (written, meant) = match op {
                CmpOp::Is => ("is", "=="),
                CmpOp::IsNot => ("is not", "!="),
                _ => return None,
            };
            let name = self.evident_type([pair.0, pair.1].into_iter().find(is_literal)?)?;
            Some(format!("\"{written}\" with '{name}' literal. Did you mean \"{meant}\"?"))
        });
        if let Some(message) = found {
            self.warn(span, message);
        }
    }
}
