//! The `marshal` format: its type codes and primitives, and writing plain data in it.

use std::collections::{HashMap, HashSet};

use dashu_int::ops::BitTest;
use dashu_int::{IBig, Sign, UBig};

use crate::{Code, Constant, LocalKind, Name};

/// The newest version of the format.
pub const VERSION: u32 = 5;

/// The byte that opens each value.
pub mod tag {
    pub const NULL: u8 = b'0';
    pub const NONE: u8 = b'N';
    pub const FALSE: u8 = b'F';
    pub const TRUE: u8 = b'T';
    pub const STOP_ITERATION: u8 = b'S';
    pub const ELLIPSIS: u8 = b'.';
    pub const INT: u8 = b'i';
    pub const INT64: u8 = b'I';
    pub const LONG: u8 = b'l';
    pub const TEXT_FLOAT: u8 = b'f';
    pub const FLOAT: u8 = b'g';
    pub const TEXT_COMPLEX: u8 = b'x';
    pub const COMPLEX: u8 = b'y';
    pub const BYTES: u8 = b's';
    pub const STR: u8 = b'u';
    pub const INTERNED: u8 = b't';
    pub const ASCII: u8 = b'a';
    pub const ASCII_INTERNED: u8 = b'A';
    pub const SHORT_ASCII: u8 = b'z';
    pub const SHORT_ASCII_INTERNED: u8 = b'Z';
    pub const TUPLE: u8 = b'(';
    pub const SHORT_TUPLE: u8 = b')';
    pub const LIST: u8 = b'[';
    pub const DICT: u8 = b'{';
    pub const SET: u8 = b'<';
    pub const FROZEN_SET: u8 = b'>';
    pub const SLICE: u8 = b':';
    pub const CODE: u8 = b'c';
    /// Stands for an earlier value, by its place among those marked [`REMEMBER`].
    pub const REFERENCE: u8 = b'r';
    /// Set in another tag.
    pub const REMEMBER: u8 = 0x80;
}

/// The width of a digit of a [`tag::LONG`].
pub const DIGIT_BITS: usize = 15;

/// Marshalled bytes in the making. Where a method takes `mark`, that is [`tag::REMEMBER`] or 0.
#[derive(Default)]
pub struct Output(pub Vec<u8>);

impl Output {
    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.0.push(byte);
    }

    #[inline]
    pub fn word(&mut self, word: u32) {
        self.0.extend(word.to_le_bytes());
    }

    #[inline]
    pub fn counted(&mut self, tag: u8, count: usize) {
        self.byte(tag);
        self.word(count as u32);
    }

    pub fn bytes(&mut self, tag: u8, bytes: &[u8]) {
        self.counted(tag, bytes.len());
        self.0.extend_from_slice(bytes);
    }

    pub fn floats(&mut self, tag: u8, values: &[f64]) {
        self.byte(tag);
        self.0.extend(values.iter().flat_map(|value| value.to_le_bytes()));
    }

    pub fn int(&mut self, mark: u8, value: i64) {
        match i32::try_from(value) {
            Ok(value) => self.counted(tag::INT | mark, value as usize),
            Err(_) => self.long(mark, &value.into()),
        }
    }

    pub fn long(&mut self, mark: u8, value: &IBig) {
        let (sign, magnitude) = value.clone().into_parts();
        let count = magnitude.bit_len().div_ceil(DIGIT_BITS);
        self.counted(tag::LONG | mark, if sign == Sign::Negative { count.wrapping_neg() } else { count });
        for digit in magnitude.to_chunks(DIGIT_BITS) {
            self.0.extend(u16::try_from(digit).expect("a digit has 15 bits").to_le_bytes());
        }
    }

    /// Writes a string in the shortest form that versions from 4 on have.
    pub fn str(&mut self, mark: u8, text: &[u8], is_interned: bool) {
        let pick = |plain: u8, interned: u8| mark | if is_interned { interned } else { plain };
        match (text.is_ascii(), u8::try_from(text.len())) {
            (true, Ok(length)) => {
                self.0.extend([pick(tag::SHORT_ASCII, tag::SHORT_ASCII_INTERNED), length]);
                self.0.extend_from_slice(text);
            }
            (true, _) => self.bytes(pick(tag::ASCII, tag::ASCII_INTERNED), text),
            (false, _) => self.bytes(pick(tag::STR, tag::INTERNED), text),
        }
    }

    /// Opens a tuple in the shortest form that versions from 4 on have.
    pub fn tuple(&mut self, mark: u8, length: usize) {
        match u8::try_from(length) {
            Ok(length) => self.0.extend([tag::SHORT_TUPLE | mark, length]),
            Err(_) => self.counted(tag::TUPLE | mark, length),
        }
    }
}

/// The number whose [`tag::LONG`] digits these are, least significant first.
pub fn long_from_digits(is_negative: bool, digits: impl Iterator<Item = u16>) -> IBig {
    let digits: Vec<UBig> = digits.map(UBig::from).collect();
    IBig::from_parts(is_negative.into(), UBig::from_chunks(digits.iter(), DIGIT_BITS))
}

/// Whether a string among a code object's constants is interned: it is if it could be an attribute's name.
pub fn is_name_like(text: &[u8]) -> bool {
    text.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The code object as `marshal.loads` reads it. Equal parts load as one object, as they come from the compiler.
pub fn dump(code: &Code) -> Vec<u8> {
    let mut rehearsal = Writer::default();
    rehearsal.code(code);
    let mut writer = Writer { repeated: rehearsal.repeated, ..Writer::default() };
    writer.code(code);
    writer.out.0
}

/// A value that may be written once and then referred to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Part<'a> {
    Interned(&'a [u8]),
    Str(&'a [u8]),
    Bytes(&'a [u8]),
    Kinds(&'a [LocalKind]),
    Names(&'a [Name]),
    Constants(&'a [Constant]),
}

#[derive(Default)]
struct Writer<'a> {
    out: Output,
    /// The parts written so far, with their places if they were remembered.
    written: HashMap<Part<'a>, Option<usize>>,
    remembered: usize,
    repeated: HashSet<Part<'a>>,
}

impl<'a> Writer<'a> {
    fn code(&mut self, code: &'a Code) {
        self.out.byte(tag::CODE);
        for word in [code.arg_count, code.posonly_arg_count, code.kwonly_arg_count, code.stack_size, code.flags.bits()]
        {
            self.out.word(word);
        }
        let labels = [code.filename.as_bytes(), code.name.as_bytes(), code.qualname.as_bytes()].map(Part::Interned);
        let variables = [Part::Names(&code.local_names), Part::Kinds(&code.local_kinds)];
        let body = [Part::Bytes(&code.bytecode), Part::Constants(&code.consts), Part::Names(&code.names)];
        body.into_iter().chain(variables).chain(labels).for_each(|part| self.part(part));
        self.out.word(code.first_line as u32);
        self.part(Part::Bytes(&code.position_table));
        self.part(Part::Bytes(&code.exception_table));
    }

    fn part(&mut self, part: Part<'a>) {
        match self.written.get(&part) {
            Some(&Some(place)) => return self.out.counted(tag::REFERENCE, place),
            // Only in the rehearsal.
            Some(None) => {
                self.repeated.insert(part);
                return;
            }
            None => {}
        }
        // The reader is quickest with names that are remembered.
        let (mut mark, mut place) = (0, None);
        if matches!(part, Part::Interned(_)) || self.repeated.contains(&part) {
            (mark, place) = (tag::REMEMBER, Some(self.remembered));
            self.remembered += 1;
        }
        self.written.insert(part, place);
        match part {
            Part::Interned(text) => self.out.str(mark, text, true),
            Part::Str(text) => self.out.str(mark, text, false),
            Part::Bytes(bytes) => self.out.bytes(tag::BYTES | mark, bytes),
            Part::Kinds(kinds) => {
                self.out.bytes(tag::BYTES | mark, &kinds.iter().map(|kind| kind.bits()).collect::<Vec<_>>())
            }
            Part::Names(names) => {
                self.out.tuple(mark, names.len());
                names.iter().for_each(|name| self.part(Part::Interned(name.as_bytes())));
            }
            Part::Constants(items) => {
                self.out.tuple(mark, items.len());
                self.constants(items);
            }
        }
    }

    fn constants(&mut self, values: &'a [Constant]) {
        values.iter().for_each(|value| self.constant(value));
    }

    fn constant(&mut self, value: &'a Constant) {
        match value {
            Constant::None => self.out.byte(tag::NONE),
            Constant::Ellipsis => self.out.byte(tag::ELLIPSIS),
            Constant::Bool(value) => self.out.byte(if *value { tag::TRUE } else { tag::FALSE }),
            Constant::Int(value) => self.out.int(0, *value),
            Constant::BigInt(value) => self.out.long(0, value),
            Constant::Float(value) => self.out.floats(tag::FLOAT, &[*value]),
            Constant::Complex(real, imag) => self.out.floats(tag::COMPLEX, &[*real, *imag]),
            Constant::Str(text) if is_name_like(text.as_bytes()) => self.part(Part::Interned(text.as_bytes())),
            Constant::Str(text) => self.part(Part::Str(text.as_bytes())),
            Constant::Bytes(bytes) => self.part(Part::Bytes(bytes)),
            Constant::Tuple(items) => self.part(Part::Constants(items)),
            Constant::FrozenSet(items) => {
                self.out.counted(tag::FROZEN_SET, items.len());
                self.constants(items);
            }
            Constant::Slice(parts) => {
                self.out.byte(tag::SLICE);
                self.constants(&parts[..]);
            }
            Constant::Code(code) => self.code(code),
        }
    }
}
