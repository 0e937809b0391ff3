//! Splitting, joining, trimming, padding and translating `bytes` and `bytearray`.

use super::{Binary, BytesLike};
use crate::subject::{self, Justify, Subject};
use taipan_core::native::{FromArg, Parameter};
use taipan_core::prelude::*;
use taipan_core::str::Width;
use taipan_text::split::{End, Ends};

impl<'a> FromArg<'a> for BytesLike<'a> {
    #[inline]
    fn from_arg(t: &Thread, value: &'a Value, _: Parameter) -> PyResult<Self> {
        Self::read(t, value)
    }
}

fn split_from(t: &Thread, this: &Binary, separator: Option<&Value>, most: isize, from: End) -> PyResult<Ref<List>> {
    let separator = separator.map(|value| BytesLike::read(t, value)).transpose()?;
    subject::split(t, this, separator.as_ref().map(BytesLike::text), most, from)
}

/// The pieces between occurrences of sep, cutting at most maxsplit times from the left.
///
/// Without sep, runs of ASCII whitespace separate the pieces and none is empty.
#[method(Bytes, "split(self, /, sep=None, maxsplit=-1)")]
#[method(ByteArray, "split(self, /, sep=None, maxsplit=-1)")]
fn split(t: &Thread, this: Binary, separator: Option<&Value>, most: isize) -> PyResult<Ref<List>> {
    split_from(t, &this, separator, most, End::Left)
}

/// As split, but cutting from the right.
#[method(Bytes, "rsplit(self, /, sep=None, maxsplit=-1)")]
#[method(ByteArray, "rsplit(self, /, sep=None, maxsplit=-1)")]
fn rsplit(t: &Thread, this: Binary, separator: Option<&Value>, most: isize) -> PyResult<Ref<List>> {
    split_from(t, &this, separator, most, End::Right)
}

/// The lines, with their line breaks only if keepends is true.
#[method(Bytes, "splitlines(self, /, keepends=False)")]
#[method(ByteArray, "splitlines(self, /, keepends=False)")]
fn split_lines(t: &Thread, this: Binary, keep_ends: bool) -> PyResult<Ref<List>> {
    subject::split_lines(t, &this, keep_ends)
}

fn partition_from(t: &Thread, this: &Binary, separator: &Value, from: End) -> PyResult<Ref<Tuple>> {
    let bytes = BytesLike::read(t, separator)?;
    let middle = if this.is_bytes() { separator.clone() } else { ByteArray::new(&bytes).into() };
    subject::partition(t, this, bytes.text(), middle, from)
}

/// What precedes the first sep, sep itself, and what follows it; or everything and two empty parts.
#[method(Bytes, "partition(self, sep, /)")]
#[method(ByteArray, "partition(self, sep, /)")]
fn partition(t: &Thread, this: Binary, separator: &Value) -> PyResult<Ref<Tuple>> {
    partition_from(t, &this, separator, End::Left)
}

/// What precedes the last sep, sep itself, and what follows it; or two empty parts and everything.
#[method(Bytes, "rpartition(self, sep, /)")]
#[method(ByteArray, "rpartition(self, sep, /)")]
fn rpartition(t: &Thread, this: Binary, separator: &Value) -> PyResult<Ref<Tuple>> {
    partition_from(t, &this, separator, End::Right)
}

/// The bytes-like objects of an iterable, with these bytes between each pair.
#[method(Bytes, "join(self, iterable_of_bytes, /)")]
#[method(ByteArray, "join(self, iterable_of_bytes, /)")]
fn join(t: &Thread, this: Binary, iterable: &Value) -> PyResult {
    let items = subject::items_to_join(t, iterable)?;
    if items.iter().all(Value::is_exactly::<Bytes>) {
        return match &items[..] {
            [only] if this.is_bytes() => Ok(only.clone()),
            _ => join_slices(t, &this, items.iter().filter_map(Value::downcast_exact).map(Bytes::as_slice)),
        };
    }
    let mut parts = Vec::with_capacity(items.len());
    for (at, item) in items.iter().enumerate() {
        let refuse =
            || error!(t, TypeError, "sequence item {at}: expected a bytes-like object, {} found", item.type_name());
        parts.push(BytesLike::try_read(t, item).ok_or_else(refuse)?);
        if iterable.downcast_exact::<List>().is_some_and(|list| list.len() != items.len()) {
            raise!(t, RuntimeError, "sequence changed size during iteration");
        }
    }
    join_slices(t, &this, parts.iter().map(|part| &**part))
}

fn join_slices<'a>(t: &Thread, separator: &Binary, parts: impl Iterator<Item = &'a [u8]> + Clone) -> PyResult {
    let len = parts.clone().fold(0usize, |len, part| len.saturating_add(part.len() + separator.len()));
    separator.build(t, len.saturating_sub(separator.len()), Width::Latin1, |mut out| {
        for (at, part) in parts.enumerate() {
            if at > 0 {
                out.write(separator.text());
            }
            out.write(Text::Latin1(part));
        }
    })
}

fn strip_ends(this: &Binary, unwanted: Option<BytesLike>, ends: Ends) -> Value {
    subject::strip(this, ends, unwanted.as_ref().map(BytesLike::text))
}

/// A copy without ASCII whitespace, or without the given bytes, at either end.
#[method(Bytes, "strip(self, bytes=None, /)")]
#[method(ByteArray, "strip(self, bytes=None, /)")]
fn strip(this: Binary, unwanted: Option<BytesLike>) -> Value {
    strip_ends(&this, unwanted, Ends::Both)
}

/// A copy without ASCII whitespace, or without the given bytes, at its start.
#[method(Bytes, "lstrip(self, bytes=None, /)")]
#[method(ByteArray, "lstrip(self, bytes=None, /)")]
fn lstrip(this: Binary, unwanted: Option<BytesLike>) -> Value {
    strip_ends(&this, unwanted, Ends::Left)
}

/// A copy without ASCII whitespace, or without the given bytes, at its end.
#[method(Bytes, "rstrip(self, bytes=None, /)")]
#[method(ByteArray, "rstrip(self, bytes=None, /)")]
fn rstrip(this: Binary, unwanted: Option<BytesLike>) -> Value {
    strip_ends(&this, unwanted, Ends::Right)
}

/// A copy without prefix, if it starts with that.
#[method(Bytes, "removeprefix(self, prefix, /)")]
#[method(ByteArray, "removeprefix(self, prefix, /)")]
fn remove_prefix(this: Binary, prefix: BytesLike) -> Value {
    subject::remove_affix(&this, prefix.text(), End::Left)
}

/// A copy without suffix, if it ends with that.
#[method(Bytes, "removesuffix(self, suffix, /)")]
#[method(ByteArray, "removesuffix(self, suffix, /)")]
fn remove_suffix(this: Binary, suffix: BytesLike) -> Value {
    subject::remove_affix(&this, suffix.text(), End::Right)
}

/// A copy with new in place of the first count occurrences of old, or of all of them.
#[method(Bytes, "replace(self, old, new, count=-1, /)")]
#[method(ByteArray, "replace(self, old, new, count=-1, /)")]
fn replace(t: &Thread, this: Binary, old: BytesLike, new: BytesLike, most: isize) -> PyResult {
    subject::replace(t, &this, old.text(), new.text(), most)
}

/// A copy with each tab replaced by spaces up to the next tab stop.
#[method(Bytes, "expandtabs(self, /, tabsize=8)")]
#[method(ByteArray, "expandtabs(self, /, tabsize=8)")]
fn expand_tabs(t: &Thread, this: Binary, tab_size: i32) -> PyResult {
    subject::expand_tabs(t, &this, tab_size)
}

struct FillByte(u8);

impl FromArg<'_> for FillByte {
    fn from_arg(t: &Thread, value: &Value, parameter: Parameter) -> PyResult<Self> {
        const EXPECTED: &str = "a byte string of length 1";
        match Binary::of(value).ok_or_else(|| parameter.wrong_type(t, EXPECTED, value))? {
            fill if fill.len() == 1 => Ok(Self(fill[0])),
            fill => raise!(
                t,
                TypeError,
                "{}(): argument 2 must be {EXPECTED}, not {}",
                parameter.function(),
                fill.describe()
            ),
        }
    }
}

impl Binary<'_> {
    /// How a message describes one that should have been a single byte.
    pub fn describe(&self) -> String {
        format!("a {} object of length {}", if self.is_bytes() { "bytes" } else { "bytearray" }, self.len())
    }
}

/// A copy filled out to width on the right.
#[method(Bytes, "ljust(self, width, fillchar=b' ', /)")]
#[method(ByteArray, "ljust(self, width, fillchar=b' ', /)")]
fn ljust(t: &Thread, this: Binary, width: isize, fill: FillByte) -> PyResult {
    subject::pad(t, &this, width, fill.0.into(), Justify::Left)
}

/// A copy filled out to width on the left.
#[method(Bytes, "rjust(self, width, fillchar=b' ', /)")]
#[method(ByteArray, "rjust(self, width, fillchar=b' ', /)")]
fn rjust(t: &Thread, this: Binary, width: isize, fill: FillByte) -> PyResult {
    subject::pad(t, &this, width, fill.0.into(), Justify::Right)
}

/// A copy filled out to width on both sides.
#[method(Bytes, "center(self, width, fillchar=b' ', /)")]
#[method(ByteArray, "center(self, width, fillchar=b' ', /)")]
fn center(t: &Thread, this: Binary, width: isize, fill: FillByte) -> PyResult {
    subject::pad(t, &this, width, fill.0.into(), Justify::Center)
}

/// A copy filled out to width with zeros on the left but after any sign.
#[method(Bytes, "zfill(self, width, /)")]
#[method(ByteArray, "zfill(self, width, /)")]
fn zfill(t: &Thread, this: Binary, width: isize) -> PyResult {
    subject::pad(t, &this, width, b'0'.into(), Justify::Number)
}

const IDENTITY: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0);
    while byte < table.len() {
        table[byte] = byte as u8;
        byte += 1;
    }
    table
};

/// A copy without the bytes in delete, and with each other byte b replaced by table[b] unless table is None.
#[method(Bytes, "translate(self, table, /, delete=b'')")]
#[method(ByteArray, "translate(self, table, /, delete=b'')")]
fn translate(t: &Thread, this: Binary, table: &Value, deleted: Option<&Value>) -> PyResult {
    let table = table.unless_none().map(|table| BytesLike::read(t, table)).transpose()?;
    let Ok(table) = <&[u8; 256]>::try_from(table.as_deref().unwrap_or(&IDENTITY)) else {
        raise!(t, ValueError, "translation table must be 256 characters long");
    };
    let Some(deleted) = deleted else {
        return this.overwrite(t, this.len(), |out| {
            out.iter_mut().zip(&*this).for_each(|(to, &from)| *to = table[usize::from(from)])
        });
    };
    let mut is_kept = [true; 256];
    BytesLike::read(t, deleted)?.iter().for_each(|&byte| is_kept[usize::from(byte)] = false);
    this.copy(t, Text::Latin1(&translate_kept(&this, table, &is_kept)))
}

#[inline(never)]
fn translate_kept(bytes: &[u8], table: &[u8; 256], is_kept: &[bool; 256]) -> Vec<u8> {
    const GROUP: usize = 16;
    let (mut out, mut len) = (vec![0; bytes.len()], 0);
    let (groups, rest) = bytes.as_chunks::<GROUP>();
    for group in groups {
        // All of a group is read before any is stored, since a load waits for earlier stores whose places are unknown.
        let entries = group.map(|byte| (table[usize::from(byte)], is_kept[usize::from(byte)]));
        if entries.iter().fold(true, |all, entry| all & entry.1) {
            out[len..][..GROUP].copy_from_slice(&entries.map(|entry| entry.0));
            len += GROUP;
            continue;
        }
        for (byte, is_kept) in entries {
            out[len] = byte;
            len += usize::from(is_kept);
        }
    }
    out.truncate(len);
    out.extend(rest.iter().map(|&byte| usize::from(byte)).filter(|&byte| is_kept[byte]).map(|byte| table[byte]));
    out
}

/// A table for translate that maps each byte of frm to the one at the same position in to.
#[static_method(Bytes, "maketrans(frm, to, /)")]
#[static_method(ByteArray, "maketrans(frm, to, /)")]
fn make_table(t: &Thread, from: BytesLike, to: BytesLike) -> PyResult<Ref<Bytes>> {
    if from.len() != to.len() {
        raise!(t, ValueError, "maketrans arguments must have same length");
    }
    let mut table = IDENTITY;
    from.iter().zip(&*to).for_each(|(&from, &to)| table[usize::from(from)] = to);
    Ok(Bytes::new(&table))
}
