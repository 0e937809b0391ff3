//! String, bytes, f-string and t-string literals, and runs of adjacent ones.

use std::ops::Range;

use smallvec::SmallVec;
use taipan_ast::{Constant, Expr, ExprKind, Span};

use crate::error::Warning;
use crate::escape::{Literal, invalid_escape_messages, unescape};
use crate::parser::{Node, Parsed, Parser, Stop};
use crate::token::{Kind, Token};

/// How the text and fields of one f-string or t-string are to be read.
#[derive(Clone, Copy)]
struct Style {
    letter: char,
    raw: bool,
}

/// One of a run of adjacent literals.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Flavor {
    Text,
    Bytes,
    Formatted,
    Template,
}

type Pieces<'a> = SmallVec<[Expr<'a>; 4]>;

impl<'a> Parser<'a> {
    #[inline(never)]
    pub fn strings(&mut self) -> Parsed<Node<'a>> {
        let start = self.here();
        let mut pieces = Pieces::new();
        let first = self.literal(&mut pieces)?;
        let (mut last_span, mut is_formatted, mut mixes_bytes) = (self.since(start), first == Flavor::Formatted, false);
        while let Kind::String | Kind::FStringStart | Kind::TStringStart = self.peek() {
            let next_start = self.here();
            if (self.peek() == Kind::TStringStart) != (first == Flavor::Template) {
                self.diagnose(|parser| {
                    parser.literal(&mut Pieces::new())?;
                    let message = "cannot mix t-string literals with string or bytes literals";
                    Err(parser.error(parser.since(last_span), message))
                })?;
                break;
            }
            let kept = pieces.len();
            let Some(flavor) = self.attempt(|parser| parser.literal(&mut pieces))? else {
                pieces.truncate(kept);
                break;
            };
            is_formatted |= flavor == Flavor::Formatted;
            mixes_bytes |= (flavor == Flavor::Bytes) != (first == Flavor::Bytes);
            last_span = self.since(next_start);
        }
        if mixes_bytes {
            return Err(self.error_at_furthest("cannot mix bytes and nonbytes literals"));
        }
        let kind = match first {
            Flavor::Template => {
                self.needs_version(14, "t-strings are")?;
                ExprKind::TemplateStr { values: self.merge_constants(&pieces) }
            }
            _ if is_formatted => ExprKind::JoinedStr { values: self.merge_constants(&pieces) },
            _ => self.concatenate(&pieces).kind,
        };
        Ok(self.node(start, kind))
    }

    /// Joins each run of constants into one, and drops those that are then empty.
    fn merge_constants(&self, pieces: &[Expr<'a>]) -> &'a [Expr<'a>] {
        let runs = pieces.chunk_by(|left, right| text_of(left).is_some() && text_of(right).is_some());
        let merged = runs.map(|run| self.concatenate(run)).filter(|piece| text_of(piece) != Some(&[]));
        self.slice(&merged.collect::<Pieces>())
    }

    /// One piece, or several constants of one type.
    fn concatenate(&self, run: &[Expr<'a>]) -> Expr<'a> {
        let [first @ Expr { kind: ExprKind::Constant { value, kind }, .. }, .., last] = run else { return run[0] };
        let text = self.slice(&run.iter().filter_map(text_of).collect::<Vec<_>>().concat());
        let value = if let Constant::Bytes(_) = value { Constant::Bytes(text) } else { Constant::Str(text) };
        Expr { kind: ExprKind::Constant { value, kind: *kind }, span: first.span.to(last.span) }
    }

    fn literal(&mut self, pieces: &mut Pieces<'a>) -> Parsed<Flavor> {
        let token = *self.token();
        let text = self.text(&token).as_bytes();
        let prefix = &text[..text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()];
        let has = |letter: u8| prefix.iter().any(|byte| byte.eq_ignore_ascii_case(&letter));
        self.advance();
        if token.kind != Kind::String {
            let (letter, flavor) = if has(b't') { ('t', Flavor::Template) } else { ('f', Flavor::Formatted) };
            self.text_and_fields(Style { letter, raw: has(b'r') }, has(b't'), pieces)?;
            return self.expect(if has(b't') { Kind::TStringEnd } else { Kind::FStringEnd }).map(|_| flavor);
        }
        let quoted = &text[prefix.len()..];
        let quotes = if quoted.len() >= 6 && quoted[0] == quoted[1] { 3 } else { 1 };
        let body = token.start as usize + prefix.len() + quotes..token.end as usize - quotes;
        let (value, flavor) = if has(b'b') {
            if !text.is_ascii() {
                return Err(self.error(token.span, "bytes can only contain ASCII literal characters"));
            }
            (Constant::Bytes(self.decode(body, Literal::Bytes, has(b'r'))?), Flavor::Bytes)
        } else {
            (Constant::Str(self.decode(body, Literal::Str, has(b'r'))?), Flavor::Text)
        };
        pieces
            .push(Expr { kind: ExprKind::Constant { value, kind: (prefix == b"u").then_some("u") }, span: token.span });
        Ok(flavor)
    }

    /// The value of the text at `body`, within the token just taken.
    fn decode(&mut self, body: Range<usize>, literal: Literal, raw: bool) -> Parsed<&'a [u8]> {
        let text = &self.source[body.clone()];
        if raw || !text.contains('\\') {
            return Ok(text.as_bytes());
        }
        let token = *self.previous();
        let unescaped = unescape(text, literal).map_err(|message| match token.kind {
            Kind::String => self.error(token.span, message),
            _ => self.error_at_end_of_string(message),
        })?;
        // The lexer has warned of an escaped brace in an f-string.
        let is_new =
            |escaped: &Range<usize>| token.kind == Kind::String || !matches!(&text[escaped.clone()], "{" | "}");
        if let Some(escaped) = unescaped.first_invalid.filter(is_new)
            && self.position > self.warned_until
        {
            self.warned_until = self.position;
            self.warn_of_escape(&token, body.start + escaped.start..body.start + escaped.end);
        }
        Ok(self.slice(&unescaped.bytes))
    }

    #[cold]
    fn error_at_end_of_string(&mut self, message: String) -> Stop {
        let mut depth = 1;
        let end = self.list.tokens[self.position..].iter().position(|token| {
            depth += i32::from(matches!(token.kind, Kind::FStringStart | Kind::TStringStart));
            depth -= i32::from(matches!(token.kind, Kind::FStringEnd | Kind::TStringEnd));
            depth == 0
        });
        self.furthest.set(end.map_or(self.list.tokens.len() - 1, |distance| self.position + distance));
        self.error_at_furthest(message)
    }

    #[cold]
    fn warn_of_escape(&mut self, token: &Token, escaped: Range<usize>) {
        let (message, message_as_error) = invalid_escape_messages(&self.source[escaped.clone()]);
        let before = &self.source[token.start as usize..escaped.start - 1];
        let line = token.span.line + before.matches('\n').count() as i32;
        let col = match before.rsplit_once('\n') {
            Some((_, on_its_line)) => on_its_line.len() as i32,
            None => token.span.col + before.len() as i32,
        };
        self.warnings.push(Warning {
            message,
            message_as_error,
            span: Span { line, col, end_line: line, end_col: col + 2 },
        });
    }

    fn text_and_fields(&mut self, style: Style, interpolates: bool, pieces: &mut Pieces<'a>) -> Parsed<()> {
        loop {
            match self.peek() {
                Kind::LeftBrace => self.field(style, interpolates, pieces)?,
                Kind::FStringMiddle | Kind::TStringMiddle => {
                    let Token { start, end, span, .. } = *self.token();
                    self.advance();
                    let text = self.decode(start as usize..end as usize, Literal::Str, style.raw)?;
                    pieces.extend((!text.is_empty()).then(|| text_constant(text, span)));
                }
                _ => return Ok(()),
            }
        }
    }

    /// A replacement field, preceded by its own source if it ends in `=`.
    fn field(&mut self, style: Style, interpolates: bool, pieces: &mut Pieces<'a>) -> Parsed<()> {
        let opening = self.position;
        let start = self.advance();
        let value = self.or_diagnose(Self::assigned_value, |parser| parser.missing_field_value(style.letter))?;
        let shows_source = self.eat(Kind::Equal);
        let (code_tokens, code_end) = (opening..self.position, self.here());
        self.expect_in_field(style, if shows_source { 1 } else { 0 })?;
        let conversion = self.conversion(style)?;
        self.expect_in_field(style, 2)?;
        let format_spec = self.format_spec(style)?;
        self.expect_in_field(style, 3)?;
        self.advance();
        let conversion = conversion.unwrap_or(if shows_source && format_spec.is_none() { b'r'.into() } else { -1 });
        let code = if shows_source || interpolates { self.code_without_comments(code_tokens) } else { "" };
        if shows_source {
            let span = Span { col: start.end_col, end_line: code_end.line, end_col: code_end.col, ..start };
            pieces.push(text_constant(code.as_bytes(), span));
        }
        let kind = if interpolates {
            let code = if shows_source { code.rsplit_once('=').map_or(code, |(before, _)| before) } else { code };
            ExprKind::Interpolation {
                value,
                str: self.arena.alloc(Constant::Str(code.as_bytes())),
                conversion,
                format_spec,
            }
        } else {
            ExprKind::FormattedValue { value, conversion, format_spec }
        };
        pieces.push(Expr { kind, span: self.since(start) });
        Ok(())
    }

    /// Checks that the field goes on with one of its parts, the first `passed` of them being over.
    fn expect_in_field(&mut self, style: Style, passed: usize) -> Parsed<()> {
        const PARTS: [(Kind, &str); 4] = [
            (Kind::Equal, "'=', or '!', or ':', or '}'"),
            (Kind::Exclamation, "'!', or ':', or '}'"),
            (Kind::Colon, "':' or '}'"),
            (Kind::RightBrace, "'}', or format specs"),
        ];
        if PARTS[passed..].iter().any(|&(kind, _)| kind == self.peek()) {
            return Ok(());
        }
        Err(self.hint(self.here(), format!("{}-string: expecting {}", style.letter, PARTS[passed].1)))
    }

    fn conversion(&mut self, Style { letter, .. }: Style) -> Parsed<Option<i32>> {
        let mark = self.here();
        if !self.eat(Kind::Exclamation) {
            return Ok(None);
        }
        let span = self.here();
        let too_far = format_args!("{letter}-string: conversion type must come right after the exclamation mark");
        match self.name() {
            Err(_) if matches!(self.peek(), Kind::Colon | Kind::RightBrace) => {
                Err(self.hint(span, format!("{letter}-string: missing conversion character")))
            }
            Err(_) => Err(self.hint(span, format!("{letter}-string: invalid conversion character"))),
            Ok(_) if (span.line, span.col) != (mark.line, mark.end_col) => {
                Err(self.error(mark.to(span), too_far.to_string()))
            }
            Ok(name @ ("s" | "r" | "a")) => Ok(Some(name.as_bytes()[0].into())),
            Ok(name) => {
                let message =
                    format!("{letter}-string: invalid conversion character '{name}': expected 's', 'r', or 'a'");
                Err(self.error(span, message))
            }
        }
    }

    fn format_spec(&mut self, style: Style) -> Parsed<Option<Node<'a>>> {
        let start = self.here();
        if !self.eat(Kind::Colon) {
            return Ok(None);
        }
        let mut pieces = Pieces::new();
        self.text_and_fields(style, false, &mut pieces)?;
        Ok(Some(self.node(start, ExprKind::JoinedStr { values: self.merge_constants(&pieces) })))
    }

    /// The source after the first of `tokens`, up to the token that follows them.
    fn code_without_comments(&self, tokens: Range<usize>) -> &'a str {
        let mut code = String::new();
        for pair in self.list.tokens[tokens.start..=tokens.end].windows(2) {
            let gap = &self.source[pair[0].end as usize..pair[1].start as usize];
            for line in gap.split_inclusive('\n') {
                code.extend(line.split_once('#').map_or([line, ""], |(blanks, _)| [blanks, "\n"]));
            }
            code += self.text(&pair[1]);
        }
        self.arena.alloc_str(&code[..code.len() - self.text(&self.list.tokens[tokens.end]).len()])
    }
}

fn text_constant(text: &[u8], span: Span) -> Expr<'_> {
    Expr { kind: ExprKind::Constant { value: Constant::Str(text), kind: None }, span }
}

fn text_of<'a>(piece: &Expr<'a>) -> Option<&'a [u8]> {
    match piece.kind {
        ExprKind::Constant { value: Constant::Str(text) | Constant::Bytes(text), .. } => Some(text),
        _ => None,
    }
}
