//! Numbers, strings and bytes.

use super::Loader;
use super::input::truncated;
use crate::unpickling_error;
use taipan_core::buffer::MemoryView;
use taipan_core::import;
use taipan_core::prelude::*;
use taipan_numeric::big;

#[inline(always)]
fn decode(t: &Thread, utf8: &[u8]) -> PyResult {
    Ok(Str::from_ascii_bytes(utf8).map_or_else(|| Str::decode(t, utf8, "utf-8", "surrogatepass"), Ok)?.into())
}

impl Loader<'_> {
    /// A line that is not empty.
    pub(super) fn word(&mut self) -> PyResult<&[u8]> {
        let t = self.t;
        Some(self.input.line(t)?).filter(|line| !line.is_empty()).ok_or_else(|| truncated(t))
    }

    pub(super) fn decimal_int(&mut self) -> PyResult {
        let t = self.t;
        match self.word()? {
            b"00" => Ok(false.into()),
            b"01" => Ok(true.into()),
            digits => number::int_from_ascii(t, digits, 10)?
                .ok_or_else(|| error!(t, ValueError, "could not convert string to int")),
        }
    }

    pub(super) fn decimal_long(&mut self) -> PyResult {
        let (t, digits) = (self.t, self.word()?);
        parse_int(t, digits.strip_suffix(b"L").unwrap_or(digits))
    }

    pub(super) fn decimal_index(&mut self) -> PyResult<i64> {
        let t = self.t;
        Ok(number::to_isize(t, &parse_int(t, self.word()?)?)? as i64)
    }

    pub(super) fn decimal_float(&mut self) -> PyResult {
        let t = self.t;
        Ok(number::parse_float(t, &Str::from_text(Text::Latin1(self.word()?)).into())?.into())
    }

    pub(super) fn signed_count(&mut self, instruction: &str) -> PyResult<usize> {
        let count = i32::from_le_bytes(self.input.array(self.t)?);
        usize::try_from(count).map_err(|_| unpickling_error!(self.t, "{instruction} pickle has negative byte count"))
    }

    #[inline(always)]
    fn count<const N: usize>(&mut self, instruction: &str) -> PyResult<usize> {
        match isize::try_from(self.unsigned::<N>()?) {
            Ok(count) => Ok(count as usize),
            Err(_) => {
                raise!(self.t, OverflowError, "{instruction} exceeds system's maximum size of {} bytes", isize::MAX)
            }
        }
    }

    pub(super) fn binary_long(&mut self, count: usize) -> PyResult {
        let bytes = self.input.take(self.t, count)?;
        Ok(match bytes.split_last() {
            None => Value::small(0),
            Some((&top, rest)) if count <= 8 => {
                rest.iter().rfold(i64::from(top as i8), |high, &low| high << 8 | i64::from(low)).into()
            }
            Some(_) => big::from_bytes(bytes, true, true).into(),
        })
    }

    #[inline(always)]
    pub(super) fn text<const N: usize>(&mut self) -> PyResult {
        let count = self.count::<N>("BINUNICODE")?;
        decode(self.t, self.input.take(self.t, count)?)
    }

    #[inline(always)]
    pub(super) fn short_text(&mut self) -> PyResult {
        let [count] = self.input.array(self.t)?;
        let bytes = self.input.take(self.t, count.into())?;
        if self.stack.expects_common_key() && bytes.is_ascii() {
            return Ok(Str::recurring(Text::Latin1(bytes)).into());
        }
        decode(self.t, bytes)
    }

    pub(super) fn bytes<const N: usize>(&mut self) -> PyResult {
        let count = self.count::<N>("BINBYTES")?;
        Ok(self.input.take_object(self.t, count)?.into())
    }

    pub(super) fn byte_array(&mut self) -> PyResult {
        let count = self.count::<8>("BYTEARRAY8")?;
        let bytes = self.input.take(self.t, count)?;
        Ok(ByteArray::overwrite(self.t, count, |room| room.copy_from_slice(bytes))?.into())
    }

    pub(super) fn binary_string(&mut self, count: usize) -> PyResult {
        let bytes = self.input.take_object(self.t, count)?;
        self.python2_string(bytes.into())
    }

    pub(super) fn quoted_string(&mut self) -> PyResult {
        let t = self.t;
        let ([b'\'', escaped @ .., b'\''] | [b'"', escaped @ .., b'"']) = self.input.line(t)? else {
            return Err(unpickling_error!(t, "the STRING opcode argument must be quoted"));
        };
        let decoded = call!(t, &import::import_attribute(t, "_codecs", "escape_decode")?, Bytes::new(escaped))?;
        self.python2_string(ops::get_item(t, &decoded, &Value::small(0))?)
    }

    fn python2_string(&self, bytes: Value) -> PyResult {
        match self.settings.codec() {
            ("bytes", _) => Ok(bytes),
            (encoding, errors) => {
                Ok(Str::decode(self.t, Buffer::readable(self.t, &bytes)?.as_slice(), encoding, errors)?.into())
            }
        }
    }

    pub(super) fn next_buffer(&self) -> PyResult {
        let t = self.t;
        let Some(buffers) = &self.settings.buffers else {
            return Err(unpickling_error!(
                t,
                "pickle stream refers to out-of-band data but no *buffers* argument was given"
            ));
        };
        ops::next(t, buffers)?.ok_or_else(|| unpickling_error!(t, "not enough out-of-band buffers"))
    }

    pub(super) fn read_only_buffer(&mut self) -> PyResult {
        let (t, buffer) = (self.t, self.stack.pop(self.t)?);
        let memory = MemoryView::of(t, &buffer)?;
        Ok(if memory.view(t)?.is_writable() { memory.duplicate(t, true)?.into() } else { buffer })
    }
}

fn parse_int(t: &Thread, digits: &[u8]) -> PyResult {
    match number::int_from_ascii(t, digits, 10)? {
        Some(number) => Ok(number),
        None => raise!(
            t,
            ValueError,
            "invalid literal for int() with base 10: {}",
            ops::repr(t, &Text::Latin1(digits).into())?
        ),
    }
}
