//! Runs the lexer over a whole text.

use taipan_ast::TypeIgnore;

use crate::lexer::{Failure, Lexer, LexerOptions};
use crate::token::{Kind, Token};
use crate::{Mode, Options};

pub(crate) struct TokenList<'a> {
    /// Ends with an end marker, or with an error token if there is a `failure`.
    pub tokens: Vec<Token>,
    pub failure: Option<Failure>,
    pub type_ignores: Vec<TypeIgnore<'a>>,
    /// The index of the first token that needed to see the end of the text.
    pub first_to_see_end: usize,
    /// As it stopped.
    pub lexer: Lexer<&'a str>,
}

impl<'a> TokenList<'a> {
    pub fn new(source: &'a str, options: &Options) -> Self {
        let mut list = TokenList {
            tokens: Vec::with_capacity(source.len() / 5 + 4),
            failure: None,
            type_ignores: Vec::new(),
            first_to_see_end: 0,
            lexer: Lexer::new(source, LexerOptions { extra_tokens: false, type_comments: options.type_comments }),
        };
        let mut statement_is_open = false;
        loop {
            let mut token = list.lexer.next_token().unwrap_or_else(|failure| {
                list.failure = Some(failure);
                list.lexer.implied(Kind::Error)
            });
            if token.kind == Kind::TypeIgnore {
                let tag = &source[token.start as usize..token.end as usize];
                list.type_ignores.push(TypeIgnore { lineno: token.span.line, tag });
                continue;
            }
            let ends = token.kind == Kind::EndMarker;
            // The end of interactive text stands for the blank line that would finish its statement.
            if ends && statement_is_open && options.mode == Mode::Single {
                token.kind = Kind::Newline;
                if !options.dont_imply_dedent {
                    list.lexer.close_blocks();
                }
            }
            statement_is_open = !ends;
            list.tokens.push(token);
            list.first_to_see_end += usize::from(!list.lexer.saw_end());
            if matches!(token.kind, Kind::EndMarker | Kind::Error) {
                return list;
            }
        }
    }
}
