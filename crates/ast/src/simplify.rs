//! The rewrites that CPython makes on the tree, which both code generation and `ast.parse(optimize=1)` show.

use taipan_numeric::BigInt;

use crate::{Arena, Constant, Expr, ExprKind, Operator, Span, UnaryOp};

const NOWHERE: Span = Span { line: -1, col: -1, end_line: -1, end_col: -1 };

/// `"%s and %5r" % (a, b)` as the f-string that does the same, if `node` is that simple.
pub fn percent_format<'a>(arena: &'a Arena, node: &Expr<'a>) -> Option<&'a Expr<'a>> {
    let ExprKind::BinOp { left, op: Operator::Mod, right } = node.kind else { return None };
    let (ExprKind::Constant { value: Constant::Str(mut rest), .. }, ExprKind::Tuple { elts, .. }) =
        (left.kind, right.kind)
    else {
        return None;
    };
    let constant = |text: &[u8]| {
        let value = Constant::Str(arena.alloc_slice_copy(text));
        Expr { kind: ExprKind::Constant { value, kind: None }, span: NOWHERE }
    };
    let (mut arguments, mut values) = (elts.iter(), Vec::new());
    loop {
        let literal = take_literal(&mut rest);
        values.extend((!literal.is_empty()).then(|| constant(&literal)));
        if rest.split_off_first().is_none() {
            break;
        }
        let value = arguments.next().filter(|value| !matches!(value.kind, ExprKind::Starred { .. }))?;
        let (conversion, spec) = take_directive(&mut rest)?;
        let format_spec = (!spec.is_empty()).then(|| &*arena.alloc(constant(spec.as_bytes())));
        let kind = ExprKind::FormattedValue { value, conversion: conversion.into(), format_spec };
        values.push(Expr { kind, span: value.span });
    }
    let kind = ExprKind::JoinedStr { values: arena.alloc_slice_copy(&values) };
    arguments.next().is_none().then(|| &*arena.alloc(Expr { kind, span: node.span }))
}

/// The text before the next directive.
fn take_literal(rest: &mut &[u8]) -> Vec<u8> {
    let mut literal = Vec::new();
    loop {
        literal.extend_from_slice(take_while(rest, |&byte| byte != b'%'));
        let Some(after) = rest.strip_prefix(b"%%") else { return literal };
        literal.push(b'%');
        *rest = after;
    }
}

/// The conversion and the format spec that stand for a directive, from after its `%`.
fn take_directive(rest: &mut &[u8]) -> Option<(u8, String)> {
    let flags = take_while(rest, |byte| b"-+ #0".contains(byte));
    let mut spec = match take_small_number(rest)? {
        0 => String::new(),
        width if flags.contains(&b'-') => format!("{width}"),
        width => format!(">{width}"),
    };
    if let Some(after_dot) = rest.strip_prefix(b".") {
        *rest = after_dot;
        spec += &format!(".{}", take_small_number(rest)?);
    }
    rest.split_off_first().filter(|letter| b"sra".contains(letter)).map(|&letter| (letter, spec))
}

fn take_small_number(rest: &mut &[u8]) -> Option<u8> {
    let digits = take_while(rest, u8::is_ascii_digit);
    (digits.len() < 3).then(|| digits.iter().fold(0, |number, digit| number * 10 + (digit - b'0')))
}

fn take_while<'t>(rest: &mut &'t [u8], wanted: impl Fn(&u8) -> bool) -> &'t [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|byte| wanted(byte)).count());
    taken
}

/// The constant for `-1` or `1 + 2j` in a pattern, if `node` has one of those forms.
pub fn pattern_number<'a>(arena: &'a Arena, node: &Expr<'a>) -> Option<&'a Expr<'a>> {
    let value = match node.kind {
        ExprKind::UnaryOp { .. } => signed(arena, node)?,
        ExprKind::BinOp { left, op, right } => {
            let ExprKind::Constant { value: Constant::Complex { real, imag }, .. } = right.kind else { return None };
            let left = match signed(arena, left)? {
                Constant::Float(value) => value,
                integer => taipan_numeric::big::to_f64(&integer.to_integer()?).ok()?,
            };
            match op {
                Operator::Add => Constant::Complex { real: left + real, imag },
                Operator::Sub => Constant::Complex { real: left - real, imag: -imag },
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(arena.alloc(Expr { kind: ExprKind::Constant { value, kind: None }, span: node.span }))
}

fn signed<'a>(arena: &'a Arena, node: &Expr<'a>) -> Option<Constant<'a>> {
    match node.kind {
        ExprKind::Constant { value, .. } => Some(value),
        ExprKind::UnaryOp { op: UnaryOp::USub, operand: &Expr { kind: ExprKind::Constant { value, .. }, .. } } => {
            Some(match value {
                Constant::Float(value) => Constant::Float(-value),
                Constant::Complex { real, imag } => Constant::Complex { real: -real, imag: -imag },
                integer => Constant::from_integer(arena, &(BigInt::ZERO - integer.to_integer()?)),
            })
        }
        _ => None,
    }
}
