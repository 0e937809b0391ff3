//! The values of number literals.

use std::borrow::Cow;

use dashu_int::UBig;
use taipan_ast::{Constant, ExprKind, Span};

use crate::parser::{Node, Parsed, Parser};
use crate::token::Kind;

const WELL_FORMED: &str = "the lexer admits only well-formed numbers";

impl<'a> Parser<'a> {
    pub fn number(&mut self) -> Parsed<Node<'a>> {
        let span = self.expect(Kind::Number)?;
        let mut text = Cow::Borrowed(self.text(self.previous()));
        if text.contains('_') {
            if self.options.feature_version < 6 {
                let message = "Underscores in numeric literals are only supported in Python 3.6 and greater";
                return Err(self.error_at_furthest(message));
            }
            text = Cow::Owned(text.replace('_', ""));
        }
        let value = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => self.integer(&text[2..], 16, span)?,
            [b'0', b'o' | b'O', ..] => self.integer(&text[2..], 8, span)?,
            [b'0', b'b' | b'B', ..] => self.integer(&text[2..], 2, span)?,
            [.., b'j' | b'J'] => {
                Constant::Complex { real: 0.0, imag: text[..text.len() - 1].parse().expect(WELL_FORMED) }
            }
            digits if digits.iter().all(u8::is_ascii_digit) => self.integer(&text, 10, span)?,
            _ => Constant::Float(text.parse().expect(WELL_FORMED)),
        };
        Ok(self.node(span, ExprKind::Constant { value, kind: None }))
    }

    fn integer(&mut self, digits: &str, radix: u32, span: Span) -> Parsed<Constant<'a>> {
        if let Ok(small) = i64::from_str_radix(digits, radix) {
            return Ok(Constant::Int(small));
        }
        let limit = self.options.max_int_digits;
        if radix == 10 && limit != 0 && digits.len() > limit {
            let message = format!(
                "Exceeds the limit ({limit} digits) for integer string conversion: value has {} digits; \
                 use sys.set_int_max_str_digits() to increase the limit - \
                 Consider hexadecimal for huge integer literals to avoid decimal conversion limits.",
                digits.len()
            );
            return Err(self.error(Span { col: -1, end_col: -1, ..span }, message));
        }
        let magnitude = UBig::from_str_radix(digits, radix).expect(WELL_FORMED).to_le_bytes();
        Ok(Constant::BigInt { negative: false, magnitude: self.slice(&magnitude) })
    }
}
