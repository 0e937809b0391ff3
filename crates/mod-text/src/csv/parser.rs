//! Splits lines into fields. A record may span lines, inside quotes or after an escape.

use super::syntax::{Quoting, SPACE, Syntax, is_line_break};
use taipan_text::{Text, TextBuf, Unit, with_units};

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    RecordStart,
    FieldStart,
    Bare,
    BareEscape,
    /// In a bare field that has an escaped line break, so the end of a line does not end it.
    BareContinued,
    Quoted,
    QuotedEscape,
    /// After a quote in a quoted field, which either closes it or is the first of a pair.
    AfterQuote,
    LineBreak,
}

pub enum Error {
    FieldTooLong,
    TextAfterQuote,
    TextAfterLineBreak,
    /// The sink refused a field.
    Refused,
}

/// Receives each field, and whether it was quoted.
pub type Sink<'a> = dyn FnMut(Text<'_>, bool) -> Result<(), Error> + 'a;

/// The state of one record.
pub struct Parser<'a> {
    syntax: Syntax,
    field_limit: usize,
    sink: &'a mut Sink<'a>,
    state: State,
    field: TextBuf,
    quoted: bool,
}

impl<'a> Parser<'a> {
    pub fn new(mut syntax: Syntax, field_limit: usize, sink: &'a mut Sink<'a>) -> Self {
        syntax.quote = syntax.quote.filter(|_| syntax.quoting != Quoting::None);
        Self { syntax, field_limit, sink, state: State::default(), field: TextBuf::new(), quoted: false }
    }

    /// Returns whether the line completed the record.
    pub fn feed(&mut self, line: Text<'_>) -> Result<bool, Error> {
        with_units!(line, |units| self.feed_units(units))?;
        self.state = match self.state {
            State::RecordStart | State::LineBreak => State::RecordStart,
            State::FieldStart | State::Bare | State::AfterQuote => self.end_field(State::RecordStart)?,
            State::BareEscape => self.keep(b'\n'.into(), State::Bare)?,
            State::QuotedEscape => self.keep(b'\n'.into(), State::Quoted)?,
            State::BareContinued | State::Quoted => self.state,
        };
        Ok(self.state == State::RecordStart)
    }

    /// Whether the end of the input would cut a field short.
    pub fn is_inside_field(&self) -> bool {
        !self.field.is_empty() || self.state == State::Quoted
    }

    pub fn finish_field(&mut self) -> Result<(), Error> {
        self.end_field(State::RecordStart).map(drop)
    }

    fn feed_units<U: Unit>(&mut self, mut units: &[U]) -> Result<(), Error> {
        let Syntax { delimiter, quote, escape, skip_initial_space, .. } = self.syntax;
        let (quote, escape) = (quote.unwrap_or(u32::MAX), escape.unwrap_or(u32::MAX));
        let ends_quoted = |unit: &U| unit.code() == quote || unit.code() == escape;
        let ends_bare = |unit: &U| unit.code() == delimiter || ends_quoted(unit) || is_line_break(unit.code());
        while let Some(first) = units.first() {
            // Runs of ordinary characters bypass the state machine.
            let run = match self.state {
                State::Quoted => units.iter().position(ends_quoted),
                State::RecordStart | State::FieldStart if skip_initial_space && first.code() == SPACE => Some(0),
                State::RecordStart | State::FieldStart | State::Bare => units.iter().position(ends_bare),
                _ => Some(0),
            };
            let (run, rest) = units.split_at(run.unwrap_or(units.len()));
            units = rest;
            if run.is_empty() {
                self.state = self.step(first.code())?;
                units = &units[1..];
                continue;
            }
            self.check_room(run.len())?;
            if self.state != State::Quoted
                && self.field.is_empty()
                && rest.first().is_some_and(|next| next.code() == delimiter)
            {
                (self.sink)(U::text(run), std::mem::take(&mut self.quoted))?;
                (self.state, units) = (State::FieldStart, &rest[1..]);
            } else {
                self.field.push_text(U::text(run));
                self.state = if self.state == State::Quoted { State::Quoted } else { State::Bare };
            }
        }
        Ok(())
    }

    #[inline]
    fn step(&mut self, code: u32) -> Result<State, Error> {
        let Syntax { delimiter, quote, escape, double_quote, skip_initial_space, strict, .. } = self.syntax;
        let (is_quote, is_escape) = (Some(code) == quote, Some(code) == escape);
        match self.state {
            State::RecordStart | State::LineBreak if is_line_break(code) => Ok(State::LineBreak),
            State::LineBreak => Err(Error::TextAfterLineBreak),
            State::RecordStart | State::FieldStart if is_quote => {
                self.quoted = true;
                Ok(State::Quoted)
            }
            State::RecordStart | State::FieldStart if skip_initial_space && code == SPACE => Ok(State::FieldStart),
            State::BareEscape => self.keep(code, if is_line_break(code) { State::BareContinued } else { State::Bare }),
            State::Quoted if is_escape => Ok(State::QuotedEscape),
            State::Quoted if is_quote => Ok(if double_quote { State::AfterQuote } else { State::Bare }),
            State::Quoted | State::QuotedEscape => self.keep(code, State::Quoted),
            State::AfterQuote if is_quote => self.keep(code, State::Quoted),
            _ if is_line_break(code) => self.end_field(State::LineBreak),
            _ if code == delimiter => self.end_field(State::FieldStart),
            State::AfterQuote if strict => Err(Error::TextAfterQuote),
            State::AfterQuote => self.keep(code, State::Bare),
            _ if is_escape => Ok(State::BareEscape),
            State::BareContinued => self.keep(code, State::BareContinued),
            _ => self.keep(code, State::Bare),
        }
    }

    fn check_room(&self, more: usize) -> Result<(), Error> {
        if self.field.len() + more > self.field_limit { Err(Error::FieldTooLong) } else { Ok(()) }
    }

    fn keep(&mut self, code: u32, next: State) -> Result<State, Error> {
        self.check_room(1)?;
        self.field.push(code);
        Ok(next)
    }

    fn end_field(&mut self, next: State) -> Result<State, Error> {
        (self.sink)(self.field.as_text(), std::mem::take(&mut self.quoted))?;
        self.field.clear();
        Ok(next)
    }
}
