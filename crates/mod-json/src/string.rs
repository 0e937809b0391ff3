//! String literals, in both directions.

use crate::{JSON, first_argument, malformed};
use taipan_core::descriptor::BuiltinFunction;
use taipan_core::prelude::*;
use taipan_text::{Unit, with_units};

const QUOTE: u32 = b'"' as u32;
const BACKSLASH: u32 = b'\\' as u32;
const LAST_PRINTABLE: u32 = b'~' as u32;
const HIGH_SURROGATES: std::ops::Range<u32> = 0xD800..0xDC00;
const LOW_SURROGATES: std::ops::Range<u32> = 0xDC00..0xE000;
const FIRST_ASTRAL: u32 = 0x1_0000;

/// What is not a digit has a value that puts any four digits out of range, so they need one test between them.
static HEX_VALUES: [u32; 256] = {
    let (mut values, mut byte) = ([FIRST_ASTRAL; 256], 0);
    while byte < values.len() {
        if let Some(value) = (byte as u8 as char).to_digit(16) {
            values[byte] = value;
        }
        byte += 1;
    }
    values
};

/// How many of the first characters stand for themselves in a literal. It tests a word of them at a time.
#[inline(always)]
fn plain_run<U: Unit, const ASCII_ONLY: bool>(units: &[U]) -> usize {
    let lane_bits = 8 * size_of::<U>() as u32;
    let (ones, lane_sign) = (u64::MAX / ((1 << lane_bits) - 1), 1 << (lane_bits - 1));
    // A borrow or a carry can mark a lane wrongly, but only above one that is marked rightly.
    let below = |word: u64, limit: u32| word.wrapping_sub(ones * u64::from(limit)) & !word;
    let equal = |word: u64, code: u32| below(word ^ (ones * u64::from(code)), 1);
    let above = |word: u64, limit: u32| word.wrapping_add(ones * (lane_sign - 1 - u64::from(limit))) | word;
    let mut length = 0;
    for word in U::text(units).raw_bytes().as_chunks().0 {
        let word = u64::from_le_bytes(*word);
        let unprintable = if ASCII_ONLY { above(word, LAST_PRINTABLE) } else { 0 };
        let marks =
            (below(word, 0x20) | equal(word, QUOTE) | equal(word, BACKSLASH) | unprintable) & (ones * lane_sign);
        if marks != 0 {
            return length + (marks.trailing_zeros() / lane_bits) as usize;
        }
        length += 8 / size_of::<U>();
    }
    let is_plain = |code| !matches!(code, ..0x20 | QUOTE | BACKSLASH) && (!ASCII_ONLY || code <= LAST_PRINTABLE);
    length + units[length..].iter().take_while(|unit| is_plain(unit.code())).count()
}

/// Between widths, a short run is not worth a call that converts it in bulk.
#[inline(always)]
fn push_run<U: Unit>(out: &mut TextBuf, run: &[U]) {
    match (out.as_text(), U::text(run)) {
        (Text::Latin1(_), Text::Latin1(run)) => out.push_latin1(run),
        _ if run.len() <= 16 => run.iter().for_each(|unit| out.push(unit.code())),
        (_, run) => out.push_text(run),
    }
}

/// Reads the literals of one document.
pub struct Unquoter<'a, U> {
    pub t: &'a Thread,
    pub document: &'a Str,
    pub units: &'a [U],
    /// Whether control characters are refused.
    strict: bool,
    unescaped: TextBuf,
}

impl<'a, U: Unit> Unquoter<'a, U> {
    pub fn new(t: &'a Thread, document: &'a Str, units: &'a [U], strict: bool) -> Self {
        Self { t, document, units, strict, unescaped: TextBuf::new() }
    }

    /// The contents and the end of the literal whose opening quote is just before `start`, if it has no escapes.
    #[inline(always)]
    pub fn verbatim(&self, start: usize) -> Option<(Text<'a>, usize)> {
        let rest = &self.units[start..];
        let length = plain_run::<U, false>(rest);
        (rest.get(length)?.code() == QUOTE).then(|| (U::text(&rest[..length]), start + length + 1))
    }

    /// The value and the end of the literal whose opening quote is just before `start`.
    #[inline(always)]
    pub fn read(&mut self, start: usize) -> PyResult<(Ref<Str>, usize)> {
        match self.verbatim(start) {
            Some((contents, end)) => Ok((self.document.part(contents), end)),
            None => self.unescape(start),
        }
    }

    #[inline(never)]
    pub fn unescape(&mut self, start: usize) -> PyResult<(Ref<Str>, usize)> {
        let mut at = start;
        loop {
            let length = plain_run::<U, false>(&self.units[at..]);
            push_run(&mut self.unescaped, &self.units[at..at + length]);
            at += length;
            let (code, length) = match self.units.get(at).map(|unit| unit.code()) {
                Some(QUOTE) => return Ok((self.take_unescaped(), at + 1)),
                Some(BACKSLASH) if at + 1 < self.units.len() => self.escape(at)?,
                Some(BACKSLASH) | None => return Err(self.unterminated(start)),
                Some(_) if self.strict => return Err(self.malformed("Invalid control character at", at)),
                Some(control) => (control, 1),
            };
            self.unescaped.push(code);
            at += length;
        }
    }

    /// The next literal is likely to be as wide as this one, so wide storage is kept just while it is needed.
    fn take_unescaped(&mut self) -> Ref<Str> {
        let string = Str::from_text(self.unescaped.as_text());
        match string.as_text() {
            Text::Latin1(_) => self.unescaped.reset(usize::MAX),
            _ => self.unescaped.clear(),
        }
        string
    }

    /// The character that the escape at `at` stands for, and the escape's length.
    #[inline(always)]
    fn escape(&self, at: usize) -> PyResult<(u32, usize)> {
        let code = match u8::try_from(self.units[at + 1].code()) {
            Ok(same @ (b'"' | b'\\' | b'/')) => same,
            Ok(b'b') => 0x08,
            Ok(b'f') => 0x0C,
            Ok(b'n') => b'\n',
            Ok(b'r') => b'\r',
            Ok(b't') => b'\t',
            Ok(b'u') => return self.numbered_escape(at),
            _ => return Err(self.malformed("Invalid \\escape", at)),
        };
        Ok((code.into(), 2))
    }

    #[inline(always)]
    fn numbered_escape(&self, at: usize) -> PyResult<(u32, usize)> {
        let first = self.hex_of_escape(at)?;
        if HIGH_SURROGATES.contains(&first)
            && let Some([backslash, letter, ..]) = self.units.get(at + 6..=at + 12)
            && (backslash.code(), letter.code()) == (BACKSLASH, b'u'.into())
            && let second = self.hex_of_escape(at + 6)?
            && LOW_SURROGATES.contains(&second)
        {
            return Ok((FIRST_ASTRAL + ((first - HIGH_SURROGATES.start) << 10) + (second - LOW_SURROGATES.start), 12));
        }
        Ok((first, 6))
    }

    #[inline(always)]
    fn hex_of_escape(&self, at: usize) -> PyResult<u32> {
        let append = |total, unit: &U| total << 4 | HEX_VALUES[unit.code().min(0xFF) as usize];
        let code = self.units.get(at + 2..at + 6).map(|digits| digits.iter().fold(0, append));
        code.filter(|&code| code < FIRST_ASTRAL).ok_or_else(|| self.malformed("Invalid \\uXXXX escape", at + 1))
    }

    fn unterminated(&self, start: usize) -> Raised {
        malformed(self.t, self.document, "Unterminated string starting at", start as isize - 1)
    }

    pub fn malformed(&self, message: &str, at: usize) -> Raised {
        malformed(self.t, self.document, message, at as isize)
    }
}

/// Read the string literal whose opening quote is just before `end`, and give its value and the index after it.
///
/// Control characters are refused if `strict` is true.
#[function(JSON, "scanstring(string, end, strict=True, /)")]
fn scan_string(t: &Thread, document: &Value, start: isize, strict: bool) -> PyResult<(Ref<Str>, usize)> {
    let document = first_argument(t, document)?;
    let Some(start) = usize::try_from(start).ok().filter(|&start| start <= document.len()) else {
        raise!(t, ValueError, "end is out of bounds");
    };
    with_units!(document.as_text(), |units| Unquoter::new(t, document, units, strict).read(start))
}

/// Which characters a literal may hold as they are.
#[derive(Clone, Copy)]
pub enum Quoting {
    Ascii,
    Unicode,
}

impl Quoting {
    /// What `function` does, if it is one of this module's.
    pub fn of(function: &Value) -> Option<Self> {
        let function = function.downcast::<BuiltinFunction>()?;
        let definition = function.receiver.as_ref()?.downcast::<Module>()?.definition()?;
        match function.function.name {
            _ if !std::ptr::eq(definition, &JSON) => None,
            "encode_basestring_ascii" => Some(Self::Ascii),
            "encode_basestring" => Some(Self::Unicode),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn write(self, out: &mut TextBuf, text: Text) {
        match self {
            Self::Ascii => with_units!(text, |units| write_literal::<_, true>(out, units)),
            Self::Unicode => with_units!(text, |units| write_literal::<_, false>(out, units)),
        }
    }

    fn quote(self, t: &Thread, text: &Value) -> PyResult<Ref<Str>> {
        let text = first_argument(t, text)?;
        let mut out = TextBuf::with_capacity(text.len() + 16);
        self.write(&mut out, text.as_text());
        Str::try_from_text(t, out.as_text())
    }
}

fn write_literal<U: Unit, const ASCII_ONLY: bool>(out: &mut TextBuf, mut units: &[U]) {
    out.push(QUOTE);
    loop {
        let (plain, rest) = units.split_at(plain_run::<U, ASCII_ONLY>(units));
        push_run(out, plain);
        let Some((special, rest)) = rest.split_first() else { return out.push(QUOTE) };
        write_escape(out, special.code());
        units = rest;
    }
}

#[inline(always)]
fn write_escape(out: &mut TextBuf, code: u32) {
    let mut numbered = |unit: u32| {
        let digit = |shift: u32| b"0123456789abcdef"[(unit >> shift & 0xF) as usize];
        out.push_latin1(&[b'\\', b'u', digit(12), digit(8), digit(4), digit(0)]);
    };
    let letter = match code {
        QUOTE | BACKSLASH => code as u8,
        0x08 => b'b',
        0x09 => b't',
        0x0A => b'n',
        0x0C => b'f',
        0x0D => b'r',
        FIRST_ASTRAL.. => {
            numbered(HIGH_SURROGATES.start + ((code - FIRST_ASTRAL) >> 10));
            return numbered(LOW_SURROGATES.start + (code & 0x3FF));
        }
        _ => return numbered(code),
    };
    out.push_latin1(&[b'\\', letter]);
}

/// Write a string as a JSON literal that holds only ASCII.
#[function(JSON, "encode_basestring_ascii(string, /)")]
fn quote_as_ascii(t: &Thread, text: &Value) -> PyResult<Ref<Str>> {
    Quoting::Ascii.quote(t, text)
}

/// Write a string as a JSON literal.
#[function(JSON, "encode_basestring(string, /)")]
fn quote(t: &Thread, text: &Value) -> PyResult<Ref<Str>> {
    Quoting::Unicode.quote(t, text)
}
