//! An expression as source text, which is what `from __future__ import annotations` stores.

use taipan_numeric::{Complex, float};
use taipan_text::{TextBuf, escape};

use crate::{
    Arg, Arguments, BoolOp, CmpOp, Comprehension, Constant, Expr, ExprKind, Keyword, Operator, UnaryOp, decode_text,
    encode_text,
};

const MAX_DEPTH: u32 = 1000;

/// The expression nests too deeply to be written out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooDeep;

type Written = Result<(), TooDeep>;

/// How tightly an expression binds. It is parenthesised where a higher level is needed.
type Level = u8;
const TUPLE: Level = 0;
const TEST: Level = 1;
const OR: Level = 2;
const AND: Level = 3;
const NOT: Level = 4;
const COMPARISON: Level = 5;
const BIT_OR: Level = 6;
const SHIFT: Level = 9;
const SUM: Level = 10;
const PRODUCT: Level = 11;
const SIGN: Level = 12;
const POWER: Level = 13;
const AWAIT: Level = 14;
const ATOM: Level = 15;

/// The text is in the encoding of [`Constant::Str`].
pub fn unparse(node: &Expr) -> Result<Vec<u8>, TooDeep> {
    let mut writer = Writer { out: Vec::new(), depth: 0 };
    writer.expression(node, TEST).map(|()| writer.out)
}

fn binary(op: Operator) -> (&'static str, Level) {
    match op {
        Operator::BitOr => (" | ", BIT_OR),
        Operator::BitXor => (" ^ ", BIT_OR + 1),
        Operator::BitAnd => (" & ", BIT_OR + 2),
        Operator::LShift => (" << ", SHIFT),
        Operator::RShift => (" >> ", SHIFT),
        Operator::Add => (" + ", SUM),
        Operator::Sub => (" - ", SUM),
        Operator::Mult => (" * ", PRODUCT),
        Operator::MatMult => (" @ ", PRODUCT),
        Operator::Div => (" / ", PRODUCT),
        Operator::Mod => (" % ", PRODUCT),
        Operator::FloorDiv => (" // ", PRODUCT),
        Operator::Pow => (" ** ", POWER),
    }
}

fn unary(op: UnaryOp) -> (&'static str, Level) {
    match op {
        UnaryOp::Not => ("not ", NOT),
        UnaryOp::Invert => ("~", SIGN),
        UnaryOp::UAdd => ("+", SIGN),
        UnaryOp::USub => ("-", SIGN),
    }
}

fn boolean(op: BoolOp) -> (&'static str, Level) {
    if op == BoolOp::And { (" and ", AND) } else { (" or ", OR) }
}

fn comparison(op: CmpOp) -> &'static str {
    match op {
        CmpOp::Eq => " == ",
        CmpOp::NotEq => " != ",
        CmpOp::Lt => " < ",
        CmpOp::LtE => " <= ",
        CmpOp::Gt => " > ",
        CmpOp::GtE => " >= ",
        CmpOp::Is => " is ",
        CmpOp::IsNot => " is not ",
        CmpOp::In => " in ",
        CmpOp::NotIn => " not in ",
    }
}

fn level_of(kind: &ExprKind) -> Level {
    match *kind {
        ExprKind::Tuple { elts: [_, ..], .. } | ExprKind::NamedExpr { .. } => TUPLE,
        ExprKind::Lambda { .. } | ExprKind::IfExp { .. } => TEST,
        ExprKind::BoolOp { op, .. } => boolean(op).1,
        ExprKind::BinOp { op, .. } => binary(op).1,
        ExprKind::UnaryOp { op, .. } => unary(op).1,
        ExprKind::Compare { .. } => COMPARISON,
        ExprKind::Await { .. } => AWAIT,
        _ => ATOM,
    }
}

struct Writer {
    out: Vec<u8>,
    depth: u32,
}

impl Writer {
    fn text(&mut self, text: &str) -> &mut Self {
        self.out.extend_from_slice(text.as_bytes());
        self
    }

    fn end(&mut self, text: &str) -> Written {
        self.text(text);
        Ok(())
    }

    fn then(&mut self, node: &Expr, needed: Level) -> Result<&mut Self, TooDeep> {
        self.expression(node, needed).map(|()| self)
    }

    fn optional(&mut self, prefix: &str, node: Option<&Expr>) -> Result<&mut Self, TooDeep> {
        if let Some(node) = node { self.text(prefix).then(node, TEST) } else { Ok(self) }
    }

    fn joined(&mut self, nodes: &[Expr], separator: &str, needed: Level) -> Result<&mut Self, TooDeep> {
        for (index, node) in nodes.iter().enumerate() {
            self.text(if index == 0 { "" } else { separator }).expression(node, needed)?;
        }
        Ok(self)
    }

    /// A comma, unless nothing has been written since the offset `start`.
    fn comma_since(&mut self, start: usize) -> &mut Self {
        self.text(if self.out.len() == start { "" } else { ", " })
    }

    fn expression(&mut self, node: &Expr, needed: Level) -> Written {
        if self.depth == MAX_DEPTH {
            return Err(TooDeep);
        }
        let level = level_of(&node.kind);
        let (open, close) = if needed > level { ("(", ")") } else { ("", "") };
        self.depth += 1;
        self.text(open).bare(node, level)?;
        self.depth -= 1;
        self.end(close)
    }

    fn bare(&mut self, node: &Expr, level: Level) -> Written {
        match node.kind {
            ExprKind::BoolOp { op, values } => self.joined(values, boolean(op).0, level + 1).map(drop),
            ExprKind::NamedExpr { target, value } => self.then(target, ATOM)?.text(" := ").expression(value, ATOM),
            ExprKind::BinOp { left, op, right } => {
                let groups_right = Level::from(op == Operator::Pow);
                self.then(left, level + groups_right)?.text(binary(op).0).expression(right, level + 1 - groups_right)
            }
            ExprKind::UnaryOp { op, operand } => self.text(unary(op).0).expression(operand, level),
            ExprKind::Lambda { args, body } => self.lambda(args)?.text(": ").expression(body, TEST),
            ExprKind::IfExp { test, body, orelse } => {
                self.then(body, OR)?.text(" if ").then(test, OR)?.text(" else ").expression(orelse, TEST)
            }
            ExprKind::Dict { keys, values } => self.dict(keys, values),
            ExprKind::Set { elts: [] } => self.end("{*()}"),
            ExprKind::Set { elts } => self.text("{").joined(elts, ", ", TEST)?.end("}"),
            ExprKind::List { elts, .. } => self.text("[").joined(elts, ", ", TEST)?.end("]"),
            ExprKind::Tuple { elts: [], .. } => self.end("()"),
            ExprKind::Tuple { elts, .. } => self.joined(elts, ", ", TEST)?.end(if elts.len() == 1 { "," } else { "" }),
            ExprKind::ListComp { elt, generators } => self.text("[").clauses(elt, generators)?.end("]"),
            ExprKind::SetComp { elt, generators } => self.text("{").clauses(elt, generators)?.end("}"),
            ExprKind::GeneratorExp { elt, generators } => self.text("(").clauses(elt, generators)?.end(")"),
            ExprKind::DictComp { key, value, generators } => {
                self.text("{").then(key, TEST)?.text(": ").clauses(value, generators)?.end("}")
            }
            ExprKind::Await { value } => self.text("await ").expression(value, ATOM),
            ExprKind::Yield { value } => self.text("(yield").optional(" ", value)?.end(")"),
            ExprKind::YieldFrom { value } => self.text("(yield from ").then(value, TEST)?.end(")"),
            ExprKind::Compare { left, ops, comparators } => {
                self.expression(left, BIT_OR)?;
                ops.iter()
                    .zip(comparators)
                    .try_for_each(|(&op, right)| self.text(comparison(op)).expression(right, BIT_OR))
            }
            ExprKind::Call { func, args, keywords } => self.then(func, ATOM)?.arguments(args, keywords),
            ExprKind::FormattedValue { .. } | ExprKind::Interpolation { .. } => self.string_piece(node),
            ExprKind::JoinedStr { values } => self.text("f").quoted_pieces(values),
            ExprKind::TemplateStr { values } => self.text("t").quoted_pieces(values),
            ExprKind::Constant { value, kind } => self.text(kind.unwrap_or_default()).constant(value).end(""),
            ExprKind::Attribute { value, attr, .. } => {
                let is_integer =
                    matches!(value.kind, ExprKind::Constant { value: Constant::Int(_) | Constant::BigInt { .. }, .. });
                self.then(value, ATOM)?.text(if is_integer { " ." } else { "." }).end(attr)
            }
            ExprKind::Subscript { value, slice, .. } => self.then(value, ATOM)?.text("[").then(slice, TUPLE)?.end("]"),
            ExprKind::Starred { value, .. } => self.text("*").expression(value, BIT_OR),
            ExprKind::Name { id, .. } => self.end(id),
            ExprKind::Slice { lower, upper, step } => {
                self.optional("", lower)?.text(":").optional("", upper)?.optional(":", step).map(drop)
            }
        }
    }

    fn dict(&mut self, keys: &[Option<&Expr>], values: &[Expr]) -> Written {
        let start = self.text("{").out.len();
        for (key, value) in keys.iter().zip(values) {
            match key {
                Some(key) => self.comma_since(start).then(key, TEST)?.text(": ").expression(value, TEST)?,
                None => self.comma_since(start).text("**").expression(value, BIT_OR)?,
            }
        }
        self.end("}")
    }

    fn clauses(&mut self, element: &Expr, clauses: &[Comprehension]) -> Result<&mut Self, TooDeep> {
        self.expression(element, TEST)?;
        for clause in clauses {
            self.text(if clause.is_async { " async for " } else { " for " });
            self.then(clause.target, TUPLE)?.text(" in ").expression(clause.iter, OR)?;
            clause.ifs.iter().try_for_each(|test| self.text(" if ").expression(test, OR))?;
        }
        Ok(self)
    }

    fn arguments(&mut self, args: &[Expr], keywords: &[Keyword]) -> Written {
        if let ([only @ Expr { kind: ExprKind::GeneratorExp { .. }, .. }], []) = (args, keywords) {
            return self.expression(only, TEST);
        }
        let start = self.text("(").out.len();
        self.joined(args, ", ", TEST)?;
        for keyword in keywords {
            let (name, sign) = keyword.arg.map_or(("", "**"), |name| (name, "="));
            self.comma_since(start).text(name).text(sign).expression(keyword.value, TEST)?;
        }
        self.end(")")
    }

    fn lambda(&mut self, all: &Arguments) -> Result<&mut Self, TooDeep> {
        let positional = all.posonlyargs.len() + all.args.len();
        let start = self.text(if positional == 0 { "lambda" } else { "lambda " }).out.len();
        for (index, Arg { arg, .. }) in all.posonlyargs.iter().chain(all.args).enumerate() {
            let default = (index + all.defaults.len()).checked_sub(positional).map(|at| &all.defaults[at]);
            self.comma_since(start).text(arg).optional("=", default)?;
            self.text(if index + 1 == all.posonlyargs.len() { ", /" } else { "" });
        }
        if all.vararg.is_some() || !all.kwonlyargs.is_empty() {
            self.comma_since(start).text("*").text(all.vararg.map_or("", |vararg| vararg.arg));
        }
        for (Arg { arg, .. }, &default) in all.kwonlyargs.iter().zip(all.kw_defaults) {
            self.text(", ").text(arg).optional("=", default)?;
        }
        Ok(if let Some(kwarg) = all.kwarg { self.comma_since(start).text("**").text(kwarg.arg) } else { self })
    }

    fn constant(&mut self, value: Constant) -> &mut Self {
        // Infinity has no literal, but one too large to hold means the same.
        let finite = |repr: String| repr.replace("inf", "1e309");
        match value {
            Constant::None => self.text("None"),
            Constant::Ellipsis => self.text("..."),
            Constant::Bool(value) => self.text(if value { "True" } else { "False" }),
            Constant::Int(_) | Constant::BigInt { .. } => {
                self.text(&value.to_integer().unwrap_or_default().to_string())
            }
            Constant::Float(value) => self.text(&finite(float::repr(value))),
            Constant::Complex { real, imag } => self.text(&finite(Complex { re: real, im: imag }.repr())),
            Constant::Str(text) => self.repr(|out| escape::write_str_repr(out, decode_text(text).as_text())),
            Constant::Bytes(bytes) => self.repr(|out| escape::write_bytes_repr(out, bytes)),
            Constant::Tuple(items) => self.text("(").constants(items).text(if items.len() == 1 { ",)" } else { ")" }),
            Constant::FrozenSet([]) => self.text("frozenset()"),
            Constant::FrozenSet(items) => self.text("frozenset({").constants(items).text("})"),
        }
    }

    fn constants(&mut self, items: &[Constant]) -> &mut Self {
        let start = self.out.len();
        items.iter().fold(self, |writer, &item| writer.comma_since(start).constant(item))
    }

    fn repr(&mut self, write: impl FnOnce(&mut TextBuf)) -> &mut Self {
        let mut repr = TextBuf::new();
        write(&mut repr);
        self.out.extend(encode_text(repr.as_text()));
        self
    }

    fn quoted_pieces(&mut self, pieces: &[Expr]) -> Written {
        let start = self.out.len();
        pieces.iter().try_for_each(|piece| self.string_piece(piece))?;
        let body = self.out.split_off(start);
        self.constant(Constant::Str(&body)).end("")
    }

    /// Part of an f-string or t-string, before it is quoted.
    fn string_piece(&mut self, piece: &Expr) -> Written {
        let start = self.out.len();
        let (conversion, format_spec) = match piece.kind {
            ExprKind::Constant { value: Constant::Str(text), .. } => {
                self.out.extend(
                    text.iter().flat_map(|&byte| std::iter::repeat_n(byte, 1 + usize::from(b"{}".contains(&byte)))),
                );
                return Ok(());
            }
            ExprKind::JoinedStr { values } => return values.iter().try_for_each(|piece| self.string_piece(piece)),
            ExprKind::Interpolation { str: Constant::Str(code), conversion, format_spec, .. } => {
                self.text("{").out.extend_from_slice(code);
                (conversion, format_spec)
            }
            ExprKind::FormattedValue { value, conversion, format_spec }
            | ExprKind::Interpolation { value, conversion, format_spec, .. } => {
                self.text("{").expression(value, OR)?;
                (conversion, format_spec)
            }
            _ => return self.expression(piece, TEST),
        };
        if self.out[start..].starts_with(b"{{") {
            self.out.insert(start + 1, b' ');
        }
        self.out.extend(u8::try_from(conversion).iter().flat_map(|&letter| [b'!', letter]));
        if let Some(spec) = format_spec {
            self.text(":").string_piece(spec)?;
        }
        self.end("}")
    }
}
