//! The names, text and references of a plain document. Each reader gives `None` for what is unusual or cut short.

use super::Name;

/// The input that has yet to be read.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

/// Where text stands, which decides what ends it.
#[derive(Clone, Copy, PartialEq)]
pub enum Context {
    Content,
    Quoted(u8),
    Section,
    Comment,
}

const STARTS_NAME: u8 = 1;
const CONTINUES_NAME: u8 = 2;
/// It stands for itself in any context.
const ORDINARY: u8 = 4;
const SPACE: u8 = 8;

static KINDS: [u8; 256] = {
    let (mut kinds, mut byte) = ([0; 256], 0);
    while byte < kinds.len() {
        kinds[byte] = match byte as u8 {
            b'A'..=b'Z' | b'a'..=b'z' | b'_' => STARTS_NAME | CONTINUES_NAME | ORDINARY,
            b'0'..=b'9' | b'.' => CONTINUES_NAME | ORDINARY,
            b'-' => CONTINUES_NAME,
            b' ' => SPACE | ORDINARY,
            b'\t' | b'\n' | b'\r' => SPACE,
            ..0x20 | b'<' | b'&' | b']' | b'"' | b'\'' | 0xEF => 0,
            _ => ORDINARY,
        };
        byte += 1;
    }
    kinds
};

impl<'a> Cursor<'a> {
    #[inline(always)]
    pub fn take<const N: usize>(&mut self, expected: &[u8; N]) -> bool {
        self.0.split_first_chunk().filter(|(found, _)| *found == expected).map(|(_, rest)| self.0 = rest).is_some()
    }

    #[inline(always)]
    fn take_run(&mut self, kind: u8) -> &'a [u8] {
        let run;
        (run, self.0) =
            self.0.split_at(self.0.iter().take_while(|&&byte| KINDS[usize::from(byte)] & kind != 0).count());
        run
    }

    /// Says whether there was any.
    #[inline(always)]
    pub fn skip_space(&mut self) -> bool {
        !self.take_run(SPACE).is_empty()
    }

    #[inline(always)]
    fn name_part(&mut self) -> Option<usize> {
        let part = self.take_run(CONTINUES_NAME);
        (KINDS[usize::from(*part.first()?)] & STARTS_NAME != 0).then_some(part.len())
    }

    /// The caller must check that what follows cannot be more of the name.
    #[inline(always)]
    pub fn name(&mut self) -> Option<Name<'a>> {
        let (source, first) = (self.0, self.name_part()?);
        Some(if self.take(b":") {
            (&source[..first + 1 + self.name_part()?], Some(first))
        } else {
            (&source[..first], None)
        })
    }

    /// Reads `="value"`.
    #[inline(always)]
    pub fn read_value(&mut self, out: &mut Vec<u8>) -> Option<()> {
        self.skip_space();
        self.take(b"=").then(|| self.skip_space())?;
        let quote = self.0.split_off_first().filter(|quote| b"\"'".contains(quote))?;
        self.read_text(Context::Quoted(*quote), out)
    }

    /// Appends the text up to the end of its context, and steps over that end unless it is a tag. What is appended may
    /// not be valid UTF-8.
    #[inline(always)]
    pub fn read_text(&mut self, context: Context, out: &mut Vec<u8>) -> Option<()> {
        // The bytes of a character that is split by a comment or a section would look valid once they were joined.
        if let [0x80..0xC0, ..] = self.0 {
            return None;
        }
        let is_quoted = matches!(context, Context::Quoted(_));
        loop {
            out.extend_from_slice(self.take_run(ORDINARY));
            let (byte, length) = match (self.0, context) {
                ([b'<', ..], Context::Content) => return Some(()),
                ([found, ..], Context::Quoted(quote)) if *found == quote => return self.0.split_off_first().map(drop),
                ([b'-', b'-', ..], Context::Comment) => return self.take(b"-->").then_some(()),
                ([b']', b']', b'>', ..], Context::Section) => return self.take(b"]]>").then_some(()),
                ([b']', b']', b'>', ..], Context::Content) | ([b'<', ..], Context::Quoted(_)) => return None,
                ([b'&', ..], Context::Content | Context::Quoted(_)) => {
                    out.extend_from_slice(self.reference()?.encode_utf8(&mut [0; 4]).as_bytes());
                    continue;
                }
                ([b'\r', b'\n', ..], _) => (if is_quoted { b' ' } else { b'\n' }, 2),
                ([b'\t' | b'\n' | b'\r', ..], Context::Quoted(_)) => (b' ', 1),
                ([b'\r' | b'\n', ..], _) => (b'\n', 1),
                ([0xEF, 0xBF, 0xBE | 0xBF, ..], _) => return None,
                (&[byte @ (b'\t' | 0x20..), ..], _) => (byte, 1),
                _ => return None,
            };
            out.push(byte);
            self.0 = &self.0[length..];
        }
    }

    #[inline(never)]
    fn reference(&mut self) -> Option<char> {
        // Short enough that the number cannot overflow.
        const LONGEST: usize = 12;
        let end = self.0.iter().take(LONGEST).position(|&byte| byte == b';')?;
        let (digits, radix) = match &self.0.split_off(..=end)?[1..end] {
            b"amp" => return Some('&'),
            b"lt" => return Some('<'),
            b"gt" => return Some('>'),
            b"quot" => return Some('"'),
            b"apos" => return Some('\''),
            [b'#', b'x', digits @ ..] => (digits, 16),
            [b'#', digits @ ..] => (digits, 10),
            _ => return None,
        };
        let code = digits.iter().try_fold(0, |code, &digit| Some(code * radix + char::from(digit).to_digit(radix)?))?;
        char::from_u32(code).filter(|found| matches!(found, '\t' | '\n' | '\r' | ' '..='\u{FFFD}' | '\u{10000}'..))
    }

    /// Steps over the rest of a comment.
    pub fn skip_comment(&mut self, scratch: &mut Vec<u8>) -> Option<()> {
        scratch.clear();
        self.read_text(Context::Comment, scratch)?;
        str::from_utf8(scratch).ok().map(drop)
    }

    /// What follows the XML declaration, if there is one and it says nothing unusual.
    pub fn after_declaration(mut self) -> Option<Self> {
        self.take(b"<?xml").then_some(())?;
        let mut setting = |name: &[u8], values: &[&str]| {
            let mut ahead = self;
            (ahead.skip_space() && ahead.name()?.0 == name && ahead.take(b"=")).then_some(())?;
            let quote = ahead.0.split_off_first().filter(|quote| b"\"'".contains(quote))?;
            let value = ahead.take_run(CONTINUES_NAME);
            (ahead.take(&[*quote]) && values.iter().any(|known| known.as_bytes() == value)).then(|| self = ahead)
        };
        setting(b"version", &["1.0"])?;
        setting(b"encoding", &["utf-8", "UTF-8"]);
        setting(b"standalone", &["yes", "no"]);
        self.skip_space();
        self.take(b"?>").then_some(self)
    }
}
