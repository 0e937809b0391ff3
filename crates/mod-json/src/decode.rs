//! The scanner: a recursive descent over a document's own storage.
//!
//! The members of the open containers wait on one stack, so that each container is made once, at its final size.

use crate::string::Unquoter;
use crate::{attributes, first_argument};
use taipan_core::prelude::*;
use taipan_core::{Float, Int};
use taipan_numeric::parse;
use taipan_text::{Unit, with_units};

/// Reads one JSON value from a string, with the settings of a JSONDecoder.
#[class("_json.Scanner")]
pub struct Scanner {
    header: Header,
    strict: bool,
    object_hook: Value,
    object_pairs_hook: Value,
    parse_float: Value,
    parse_int: Value,
    parse_constant: Value,
}

attributes! { Scanner:
    strict "strict", object_hook "object_hook", object_pairs_hook "object_pairs_hook",
    parse_float "parse_float", parse_int "parse_int", parse_constant "parse_constant"
}

#[slot(Scanner, new, "make_scanner(context)")]
fn new(t: &Thread, _class: &Type, context: &Value) -> PyResult<Ref<Scanner>> {
    let setting = |name| ops::get_attribute(t, context, name);
    let scanner = Scanner {
        header: Header::new(),
        strict: ops::truth(t, &setting(intern!("strict"))?)?,
        object_hook: setting(intern!("object_hook"))?,
        object_pairs_hook: setting(intern!("object_pairs_hook"))?,
        parse_float: setting(intern!("parse_float"))?,
        parse_int: setting(intern!("parse_int"))?,
        parse_constant: setting(intern!("parse_constant"))?,
    };
    Ok(scanner.allocate())
}

#[slot(Scanner, call, "scan_once(string, idx)")]
fn scan_once(t: &Thread, scanner: &Scanner, document: &Value, start: isize) -> PyResult<(Value, usize)> {
    let document = first_argument(t, document)?;
    let Ok(at) = usize::try_from(start) else { raise!(t, ValueError, "idx cannot be negative") };
    with_units!(document.as_text(), |units| {
        let source = Unquoter::new(t, document, units, scanner.strict);
        let mut parser = Parser { t, scanner, source, at, members: Vec::new() };
        Ok((parser.value()?, parser.at))
    })
}

struct Parser<'a, U> {
    t: &'a Thread,
    scanner: &'a Scanner,
    source: Unquoter<'a, U>,
    at: usize,
    members: Vec<Value>,
}

impl<U: Unit> Parser<'_, U> {
    /// Gives a byte that has no meaning in JSON for the end, and for a wide character.
    #[inline(always)]
    fn byte_at(&self, at: usize) -> u8 {
        self.source.units.get(at).map_or(0, |unit| unit.code().min(0xFF) as u8)
    }

    /// Skips white space, and gives what follows it.
    #[inline(always)]
    fn next_token(&mut self) -> u8 {
        let mut at = self.at;
        while let b' ' | b'\t' | b'\n' | b'\r' = self.byte_at(at) {
            at += 1;
        }
        self.at = at;
        self.byte_at(at)
    }

    #[inline(always)]
    fn value(&mut self) -> PyResult {
        match self.byte_at(self.at) {
            b'"' => {
                let string;
                (string, self.at) = self.source.read(self.at + 1)?;
                Ok(string.into())
            }
            b'{' => self.object(),
            b'[' => self.array(),
            b'0'..=b'9' => self.number(),
            b'-' if self.byte_at(self.at + 1).is_ascii_digit() => self.number(),
            b'n' => self.word("null").map(|()| Value::none()),
            b't' => self.word("true").map(|()| true.into()),
            b'f' => self.word("false").map(|()| false.into()),
            b'N' => self.constant("NaN"),
            b'I' => self.constant("Infinity"),
            b'-' => self.constant("-Infinity"),
            _ => Err(self.no_value()),
        }
    }

    /// `JSONDecoder` turns this into "Expecting value".
    #[cold]
    fn no_value(&self) -> Raised {
        exception::stop_iteration(self.t, self.at.into())
    }

    #[inline(always)]
    fn word(&mut self, word: &str) -> PyResult<()> {
        if !word.bytes().zip(self.at..).all(|(letter, at)| self.byte_at(at) == letter) {
            return Err(self.no_value());
        }
        self.at += word.len();
        Ok(())
    }

    #[inline(never)]
    fn constant(&mut self, name: &str) -> PyResult {
        self.word(name)?;
        call!(self.t, &self.scanner.parse_constant, name)
    }

    #[inline(always)]
    fn end_of_digits(&self, mut at: usize) -> usize {
        while self.byte_at(at).is_ascii_digit() {
            at += 1;
        }
        at
    }

    /// There is a digit here, or after a minus sign.
    fn number(&mut self) -> PyResult {
        let start = self.at;
        let first_digit = if self.byte_at(start) == b'-' { start + 1 } else { start };
        let end_of_whole =
            if self.byte_at(first_digit) == b'0' { first_digit + 1 } else { self.end_of_digits(first_digit) };
        let mut end = end_of_whole;
        if self.byte_at(end) == b'.' && self.byte_at(end + 1).is_ascii_digit() {
            end = self.end_of_digits(end + 2);
        }
        if let b'e' | b'E' = self.byte_at(end) {
            let exponent = if let b'+' | b'-' = self.byte_at(end + 1) { end + 2 } else { end + 1 };
            if self.byte_at(exponent).is_ascii_digit() {
                end = self.end_of_digits(exponent);
            }
        }
        self.at = end;
        let narrowed: Vec<u8>;
        let numeral = match U::text(&self.source.units[start..end]) {
            Text::Latin1(numeral) => numeral,
            wide => {
                narrowed = wide.chars().map(|code| code as u8).collect();
                &narrowed
            }
        };
        if end == end_of_whole { self.scanner.int(self.t, numeral) } else { self.scanner.float(self.t, numeral) }
    }

    /// Steps into a container, and says whether it has any members. If not, steps out again.
    #[inline(always)]
    fn open(&mut self, closer: u8) -> bool {
        self.at += 1;
        if self.next_token() != closer {
            return true;
        }
        self.at += 1;
        false
    }

    /// Steps over what follows a member, and says whether there is another.
    #[inline(always)]
    fn has_more(&mut self, closer: u8, on_trailing_comma: &str) -> PyResult<bool> {
        let (token, place) = (self.next_token(), self.at);
        self.at += 1;
        match token {
            b',' if self.next_token() == closer => Err(self.source.malformed(on_trailing_comma, place)),
            b',' => Ok(true),
            _ if token == closer => Ok(false),
            _ => Err(self.source.malformed("Expecting ',' delimiter", place)),
        }
    }

    #[inline(never)]
    fn array(&mut self) -> PyResult {
        self.t.check_stack(" while decoding a JSON array from a unicode string")?;
        let first = self.members.len();
        let mut has_more = self.open(b']');
        while has_more {
            let item = self.value()?;
            self.members.push(item);
            has_more = self.has_more(b']', "Illegal trailing comma before end of array")?;
        }
        let mut items = self.members.drain(first..);
        Ok(List::try_from_fn(self.t, items.len(), |_| items.next().unwrap_or_default())?.into())
    }

    #[inline(always)]
    fn key(&mut self) -> PyResult<Ref<Str>> {
        if self.byte_at(self.at) != b'"' {
            return Err(self.source.malformed("Expecting property name enclosed in double quotes", self.at));
        }
        let key;
        (key, self.at) = match self.source.verbatim(self.at + 1) {
            Some((text, end)) => (Str::recurring(text), end),
            None => self.source.unescape(self.at + 1).map(|(key, end)| (key.intern(), end))?,
        };
        if self.next_token() != b':' {
            return Err(self.source.malformed("Expecting ':' delimiter", self.at));
        }
        self.at += 1;
        self.next_token();
        Ok(key)
    }

    #[inline(never)]
    fn object(&mut self) -> PyResult {
        self.t.check_stack(" while decoding a JSON object from a unicode string")?;
        let first = self.members.len();
        let mut has_more = self.open(b'}');
        while has_more {
            let member = [self.key()?.into(), self.value()?];
            self.members.extend(member);
            has_more = self.has_more(b'}', "Illegal trailing comma before end of object")?;
        }
        self.scanner.object(self.t, self.members.drain(first..))
    }
}

impl Scanner {
    #[inline(always)]
    fn int(&self, t: &Thread, numeral: &[u8]) -> PyResult {
        if !self.parse_int.is(&Int::static_type().as_value()) {
            return call!(t, &self.parse_int, Text::Latin1(numeral));
        }
        match parse::small_decimal(numeral) {
            Some(small) => Ok(small.into()),
            None => number::int_from_ascii(t, numeral, 10).map(Value::from),
        }
    }

    fn float(&self, t: &Thread, numeral: &[u8]) -> PyResult {
        if !self.parse_float.is(&Float::static_type().as_value()) {
            return call!(t, &self.parse_float, Text::Latin1(numeral));
        }
        Ok(parse::float(numeral).into())
    }

    /// Keys and values take turns in `members`.
    #[inline(never)]
    fn object(&self, t: &Thread, mut members: std::vec::Drain<Value>) -> PyResult {
        let count = members.len() / 2;
        let pairs = std::iter::from_fn(|| members.next().zip(members.next()));
        if !self.object_pairs_hook.is_none() {
            return call!(t, &self.object_pairs_hook, List::from_vec(pairs.map(Value::from).collect()));
        }
        let dict = Dict::with_capacity(count);
        for (key, value) in pairs {
            let hash = ops::hash(t, &key)?;
            dict.set_hashed(t, key, hash, value)?;
        }
        if self.object_hook.is_none() { Ok(dict.into()) } else { call!(t, &self.object_hook, dict) }
    }
}
