//! From a tree to Python's nodes, with the compiler's simplifications if they are asked for.

use super::classes::{self, Classes, NodeClass};
use super::{Ast, Part};
use std::cell::Cell;
use taipan_ast::{
    Arena, Constant, Expr, ExprContext, ExprKind, Mod, Pattern, Span, Stmt, StmtKind, TypeParam, simplify,
};
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;

pub struct Exporter<'a> {
    t: &'a Thread,
    arena: &'a Arena,
    pub(super) classes: &'static Classes,
    /// The `-O` level to simplify for, or `None` to leave this part of the tree as written.
    level: Cell<Option<u8>>,
    quotes_annotations: bool,
    in_pattern: Cell<bool>,
}

impl<'a> Exporter<'a> {
    pub fn run(
        t: &'a Thread,
        arena: &'a Arena,
        tree: &Mod<'a>,
        level: Option<u8>,
        quotes_annotations: bool,
    ) -> PyResult {
        let out = Self {
            t,
            arena,
            classes: classes::all(t)?,
            level: Cell::new(level),
            quotes_annotations,
            in_pattern: Cell::new(false),
        };
        match *tree {
            Mod::Module { body, type_ignores } => Mod::Module { body: out.documented(body), type_ignores }.export(&out),
            _ => tree.export(&out),
        }
    }

    pub(super) fn node(&self, node: &NodeClass, fields: &[Value], span: Option<Span>) -> Value {
        let dict = Dict::with_capacity(fields.len() + if span.is_some() { 4 } else { 0 });
        node.fields.iter().zip(fields).for_each(|(field, value)| dict.set_str(field.name, value.clone()));
        if let Some(Span { line, col, end_line, end_col }) = span {
            self.classes
                .positions
                .iter()
                .zip([line, col, end_line, end_col])
                .for_each(|(name, at)| dict.set_str(name, at.into()));
        }
        Ast::new(&node.class, Some(dict)).into()
    }

    #[inline]
    pub(super) fn field(&self, name: &str, part: &impl Part<'a>) -> PyResult {
        if !(matches!(name, "annotation" | "returns") && self.quotes_annotations) {
            return part.export(self);
        }
        let level = self.level.take();
        part.export(self).inspect(|_| self.level.set(level))
    }

    #[inline]
    pub(super) fn visit<T: Simplify<'a>>(&self, node: &T, export: impl FnOnce(&T) -> PyResult) -> PyResult {
        self.t.check_stack(" during ast construction")?;
        let outer = self.in_pattern.replace(self.in_pattern.get() || T::IS_PATTERN);
        let simpler = self.level.get().and_then(|level| node.simplified(self, level));
        export(simpler.unwrap_or(node)).inspect(|_| self.in_pattern.set(outer))
    }

    pub(super) fn constant(&self, constant: Constant) -> PyResult {
        let each = |items: &[Constant]| items.iter().map(|&item| self.constant(item)).collect::<PyResult<Vec<_>>>();
        Ok(match constant {
            Constant::None => Value::none(),
            Constant::Ellipsis => Value::ellipsis(),
            Constant::Bool(truth) => truth.into(),
            Constant::Int(number) => number.into(),
            Constant::BigInt { .. } => constant.to_integer().into(),
            Constant::Float(number) => number.into(),
            Constant::Complex { real, imag } => taipan_core::Complex::instance(
                taipan_core::Complex::static_type(),
                taipan_numeric::Complex { re: real, im: imag },
            ),
            Constant::Str(text) => taipan_core::code::decode_text(self.t, text)?.into(),
            Constant::Bytes(bytes) => Bytes::new(bytes).into(),
            Constant::Tuple(items) => Tuple::from_vec(each(items)?).into(),
            Constant::FrozenSet(items) => FrozenSet::from_items(self.t, &each(items)?)?.into(),
        })
    }

    /// A body that may open with a docstring, less that string if it is to be dropped.
    fn documented(&self, body: &'a [Stmt<'a>]) -> &'a [Stmt<'a>] {
        match body {
            _ if self.level.get() < Some(2) || taipan_ast::docstring(body).is_none() => body,
            &[Stmt { span, .. }] => self.arena.alloc([Stmt {
                kind: StmtKind::Pass,
                span: Span { end_line: span.line, end_col: span.col.saturating_add(4), ..span },
            }]),
            _ => &body[1..],
        }
    }
}

pub(super) trait Simplify<'a>: 'a {
    const IS_PATTERN: bool = false;

    fn simplified(&self, _out: &Exporter<'a>, _level: u8) -> Option<&'a Self> {
        None
    }
}

impl<'a> Simplify<'a> for TypeParam<'a> {}

impl<'a> Simplify<'a> for Pattern<'a> {
    const IS_PATTERN: bool = true;
}

impl<'a> Simplify<'a> for Stmt<'a> {
    fn simplified(&self, out: &Exporter<'a>, _level: u8) -> Option<&'a Self> {
        let mut copy = *self;
        let (StmtKind::FunctionDef { body, .. }
        | StmtKind::AsyncFunctionDef { body, .. }
        | StmtKind::ClassDef { body, .. }) = &mut copy.kind
        else {
            return None;
        };
        *body = out.documented(body);
        Some(out.arena.alloc(copy))
    }
}

impl<'a> Simplify<'a> for Expr<'a> {
    fn simplified(&self, out: &Exporter<'a>, level: u8) -> Option<&'a Self> {
        match self.kind {
            _ if out.in_pattern.get() => simplify::pattern_number(out.arena, self),
            ExprKind::Name { id: "__debug__", ctx: ExprContext::Load } => {
                Some(out.arena.alloc(Expr {
                    kind: ExprKind::Constant { value: Constant::Bool(level == 0), kind: None },
                    ..*self
                }))
            }
            _ => simplify::percent_format(out.arena, self),
        }
    }
}
