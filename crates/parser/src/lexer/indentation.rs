//! Indents and dedents.

use super::{Failure, Input, Lexed, Lexer};
use crate::token::{Kind, Token};

const MAX_DEPTH: usize = 99;
const TAB_STOP: u32 = 8;

/// A line's indentation under two tab sizes. Lines must compare alike under both, or their meaning would depend on
/// the reader's editor.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Width {
    wide_tabs: u32,
    narrow_tabs: u32,
}

#[derive(Default)]
pub(super) struct Indentation {
    open: Vec<Width>,
    /// Indents still to yield, or dedents if negative.
    pub pending: i32,
}

impl Indentation {
    fn current(&self) -> Width {
        self.open.last().copied().unwrap_or_default()
    }

    fn move_to(&mut self, width: Width) -> Lexed<()> {
        if width.wide_tabs > self.current().wide_tabs {
            if self.open.len() == MAX_DEPTH {
                return Err(Failure::TooManyIndents);
            }
            if width.narrow_tabs <= self.current().narrow_tabs {
                return Err(Failure::InconsistentTabs);
            }
            self.open.push(width);
            self.pending += 1;
            return Ok(());
        }
        while width.wide_tabs < self.current().wide_tabs {
            self.open.pop();
            self.pending -= 1;
        }
        match self.current() {
            current if current == width => Ok(()),
            current if current.wide_tabs == width.wide_tabs => Err(Failure::InconsistentTabs),
            _ => Err(Failure::UnmatchedDedent),
        }
    }
}

impl<I: Input> Lexer<I> {
    pub(super) fn measure_indentation(&mut self) -> Lexed<()> {
        self.starts_line = false;
        let width = self.leading_width()?;
        self.line_is_blank = matches!(self.peek(), b'#' | b'\n' | b'\r');
        if self.line_is_blank || !self.brackets.is_empty() {
            return Ok(());
        }
        self.indentation.move_to(width).inspect_err(|_| self.at.offset = self.line_end)
    }

    fn leading_width(&mut self) -> Lexed<Width> {
        let mut width = Width::default();
        // Indentation cannot be split over lines: the first backslash that has any before it settles the width.
        let mut before_backslash = 0;
        loop {
            match self.peek() {
                b' ' => {
                    let start = self.at.offset;
                    self.skip_while(|byte| byte == b' ');
                    let count = (self.at.offset - start) as u32;
                    width = Width { wide_tabs: width.wide_tabs + count, narrow_tabs: width.narrow_tabs + count };
                }
                b'\t' => {
                    self.at.offset += 1;
                    let wide_tabs = (width.wide_tabs / TAB_STOP + 1).saturating_mul(TAB_STOP);
                    width = Width { wide_tabs, narrow_tabs: width.narrow_tabs + 1 };
                }
                b'\x0c' => {
                    self.at.offset += 1;
                    width = Width::default();
                }
                b'\\' => {
                    if before_backslash == 0 {
                        before_backslash = width.wide_tabs;
                    }
                    self.join_lines()?;
                }
                _ if before_backslash == 0 => return Ok(width),
                _ => return Ok(Width { wide_tabs: before_backslash, narrow_tabs: before_backslash }),
            }
        }
    }

    pub(super) fn indentation_token(&mut self) -> Token {
        let step = self.indentation.pending.signum();
        self.indentation.pending -= step;
        let kind = if step > 0 { Kind::Indent } else { Kind::Dedent };
        if !self.options.extra_tokens {
            return self.implied(kind);
        }
        self.token_start = self.at;
        if kind == Kind::Indent {
            self.token_start.offset = self.at.line_start;
        }
        self.token(kind)
    }

    /// Closes every open block, as the end of an interactive statement does.
    pub(crate) fn close_blocks(&mut self) {
        self.indentation.pending = -(self.indentation.open.len() as i32);
        self.indentation.open.clear();
    }
}
