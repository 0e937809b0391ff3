//! `_tokenize`: the lexer, fed by a `readline` function.

use crate::errors::{Reporter, class_for};
use std::cell::RefCell;
use taipan_core::exception::StopIteration;
use taipan_core::prelude::*;
use taipan_parser::lexer::{Failure, Input, Lexer, LexerOptions};
use taipan_parser::token::{Kind, Token};

native_module!(TOKENIZE, "_tokenize", "The tokenizer behind the tokenize module.");

#[module_init(TOKENIZE)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<TokenizerIter>();
    Ok(())
}

#[derive(Default)]
struct Lines {
    /// Lent for the length of each step, so that the collector sees the only lasting reference.
    readline: Value,
    encoding: Option<String>,
    text: String,
    /// Whether the last line came without the newline that it has here.
    newline_is_implied: bool,
    failed: bool,
}

impl Lines {
    /// Whether there was another line.
    fn read(&mut self, t: &Thread) -> PyResult<bool> {
        let Some(line) = t.catch::<StopIteration, _>(call!(t, &self.readline))? else { return Ok(false) };
        let line = match (&self.encoding, line.downcast::<Bytes>()) {
            (Some(encoding), Some(bytes)) => Str::decode(t, bytes.as_slice(), encoding, "replace")?,
            (Some(_), None) => raise!(t, TypeError, "readline() returned a non-bytes object"),
            (None, _) => {
                line.into_ref().map_err(|_| error!(t, TypeError, "readline() returned a non-string object"))?
            }
        };
        let line = line.to_str(t)?;
        if line.contains('\0') {
            raise!(t, SyntaxError, "source code cannot contain null bytes");
        }
        if self.text.len() + line.len() >= i32::MAX as usize {
            raise!(t, SyntaxError, "source code cannot be larger than 2 GiB");
        }
        if !line.is_empty() {
            self.newline_is_implied = !line.ends_with('\n');
            self.text.extend([line, if self.newline_is_implied { "\n" } else { "" }]);
        }
        Ok(!line.is_empty())
    }
}

impl Input for Lines {
    fn text(&self) -> &str {
        &self.text
    }

    fn line_end(&mut self, _start: usize) -> Option<usize> {
        let outcome = self.read(Thread::current());
        self.failed |= outcome.is_err();
        outcome.ok()?.then_some(self.text.len())
    }
}

struct Stream {
    lexer: Lexer<Lines>,
    extra_tokens: bool,
    is_finished: bool,
    /// The last string of whole lines that was given out, and the offsets that it lies between.
    lines: Option<(usize, usize, Ref<Str>)>,
    /// An offset and its column in characters, from which later columns on its line are counted.
    known_column: (usize, usize),
}

/// Yields the tokens of the lines that a function returns.
#[class("_tokenize.TokenizerIter")]
struct TokenizerIter {
    header: Header,
    readline: Value,
    #[untraced]
    stream: RefCell<Stream>,
}

#[slot(TokenizerIter, new, "TokenizerIter(readline, /, *, extra_tokens, encoding=?)")]
fn new(_class: &Type, readline: Value, extra_tokens: bool, encoding: Option<&str>) -> Ref<TokenizerIter> {
    let lines = Lines { encoding: encoding.map(str::to_owned), ..Lines::default() };
    let lexer = Lexer::new(lines, LexerOptions { extra_tokens, type_comments: false });
    let stream = Stream { lexer, extra_tokens, is_finished: false, lines: None, known_column: (0, 0) };
    TokenizerIter { header: Header::new(), readline, stream: RefCell::new(stream) }.allocate()
}

#[slot(TokenizerIter, iter)]
fn iter(this: &Value) -> Value {
    this.clone()
}

#[slot(TokenizerIter, next)]
fn next(t: &Thread, this: &TokenizerIter) -> PyResult<Option<Value>> {
    let Ok(mut stream) = this.stream.try_borrow_mut() else {
        raise!(t, RuntimeError, "the tokenizer is already running")
    };
    if std::mem::replace(&mut stream.is_finished, true) {
        return Ok(None);
    }
    stream.lexer.input().readline = this.readline.clone();
    let token = stream.lexer.next_token();
    stream.lexer.input().readline = Value::none();
    if stream.lexer.input().failed {
        return Err(Raised);
    }
    let report = Reporter { t, filename: intern!("<string>") };
    for warning in std::mem::take(&mut stream.lexer.warnings) {
        let text = &stream.lexer.input().text;
        report.warn(&warning.message, warning.span.line, || report.parser_error(&warning.to_error(text), text))?;
    }
    let token = token.map_err(|failure| stream.raise(&report, &failure))?;
    stream.is_finished = token.kind == Kind::EndMarker;
    Ok(Some(stream.describe(token).into()))
}

impl Stream {
    fn column(&mut self, line_start: usize, offset: usize) -> i32 {
        let (from, before) =
            Some(self.known_column).filter(|known| (line_start..=offset).contains(&known.0)).unwrap_or((line_start, 0));
        let before = if from == line_start { 0 } else { before };
        self.known_column = (offset, before + self.lexer.input().text[from..offset].chars().count());
        self.known_column.1 as i32
    }

    /// The lines from the offset `start` to the last one read.
    fn lines_from(&mut self, start: usize) -> Ref<Str> {
        let Lines { text, newline_is_implied, .. } = self.lexer.input();
        let end = text.len() - usize::from(*newline_is_implied);
        self.lines.take_if(|known| (known.0, known.1) != (start, end));
        self.lines.get_or_insert_with(|| (start, end, Str::new(&text[start..end]))).2.clone()
    }

    /// The type, text, start, end and lines of a token.
    fn describe(&mut self, token: Token) -> Ref<Tuple> {
        let Token { kind, span, .. } = token;
        let number = if self.extra_tokens && kind.is_operator() { Kind::UnknownOperator } else { kind }.number();
        if self.extra_tokens && matches!(kind, Kind::Dedent | Kind::EndMarker) && self.lexer.saw_end() {
            return tuple![number, "", (span.line + 1, 0), (span.line + 1, 0), ""];
        }
        let (start, mut end) = (token.start as usize, token.end as usize);
        let line_start = start - span.col as usize;
        let lines = self.lines_from(line_start);
        if token.implied {
            return tuple![number, "", (span.line, -1), (span.line, -1), lines];
        }
        let is_implied = self.lexer.input().newline_is_implied;
        if kind == Kind::Newline && !self.extra_tokens {
            end -= 1;
        }
        let column = self.column(line_start, start);
        let end_column = self.column(self.lexer.cursor().line_start, end);
        let text = if matches!(kind, Kind::Newline | Kind::BlankNewline) && is_implied {
            ""
        } else {
            &self.lexer.input().text[start..end]
        };
        tuple![number, text, (span.line, column), (span.end_line, end_column), lines]
    }

    fn raise(&mut self, report: &Reporter, failure: &Failure) -> Raised {
        let at = self.lexer.cursor();
        let text = self.lexer.input().text[at.line_start..].trim_end_matches('\n');
        let (kind, message) = failure.describe();
        let details = match failure {
            Failure::Token(error) | Failure::OpenString(error) => return report.parser_error(error, ""),
            Failure::EndOfInput => {
                let continues_code = text.trim_end().strip_suffix('\\').is_some_and(|code| !code.trim().is_empty());
                let details = tuple![report.filename, at.line, if continues_code { at.column() } else { 0 }, ()];
                return exception::raise_with(
                    report.t,
                    class_for(kind),
                    &["unexpected EOF in multi-line statement".into(), details.into()],
                );
            }
            _ => tuple![report.filename, at.line, text.chars().count() + 1, text, (), ()],
        };
        exception::raise_with(report.t, class_for(kind), &[message.into(), details.into()])
    }
}
