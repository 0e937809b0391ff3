//! Numbers, strings and bytes.

use super::{Owners, Saver};
use crate::buffer::PickleBuffer;
use crate::opcode::*;
use crate::pickling_error;
use std::io::Write;
use taipan_core::import;
use taipan_core::prelude::*;
use taipan_numeric::big;

impl Saver<'_> {
    pub(super) fn save_bool(&mut self, truth: bool) -> PyResult<()> {
        if self.protocol < 2 {
            return self.out.line(self.t, INT, if truth { b"01" } else { b"00" });
        }
        self.out.op(if truth { NEWTRUE } else { NEWFALSE });
        Ok(())
    }

    pub(super) fn save_small_int(&mut self, number: i64) -> PyResult<()> {
        match i32::try_from(number) {
            Ok(_) if !self.binary => self.out.line(self.t, INT, number.to_string().as_bytes())?,
            Ok(0..=0xFF) => self.out.op_with(BININT1, [number as u8]),
            Ok(0..=0xFFFF) => self.out.op_with(BININT2, (number as u16).to_le_bytes()),
            Ok(number) => self.out.op_with(BININT, number.to_le_bytes()),
            Err(_) if self.protocol >= 2 => self.save_twos_complement(&number.to_le_bytes())?,
            Err(_) => self.out.line(self.t, LONG, format!("{number}L").as_bytes())?,
        }
        Ok(())
    }

    pub(super) fn save_big_int(&mut self, object: &Value) -> PyResult<()> {
        if let Some(number) = number::as_i64(object) {
            return self.save_small_int(number);
        }
        if self.protocol < 2 {
            return self.out.line(self.t, LONG, format!("{}L", ops::repr(self.t, object)?).as_bytes());
        }
        let number = number::to_big(self.t, object)?;
        let mut bytes = vec![0; big::bit_length(&number) as usize / 8 + 1];
        big::to_bytes(&number, &mut bytes, true, true).map_err(|error| number::raise_error(self.t, error))?;
        self.save_twos_complement(&bytes)
    }

    /// Writes a little-endian number without the bytes that only repeat its sign.
    fn save_twos_complement(&mut self, mut bytes: &[u8]) -> PyResult<()> {
        while let [.., 0..0x80, 0] | [.., 0x80..=0xFF, 0xFF] = bytes {
            bytes = &bytes[..bytes.len() - 1];
        }
        match (u8::try_from(bytes.len()), i32::try_from(bytes.len())) {
            (Ok(len), _) => self.out.op_with(LONG1, [len]),
            (_, Ok(len)) => self.out.op_with(LONG4, len.to_le_bytes()),
            _ => raise!(self.t, OverflowError, "int too large to pickle"),
        }
        self.out.append(self.t, bytes)
    }

    pub(super) fn save_float(&mut self, number: f64) -> PyResult<()> {
        if !self.binary {
            return self.out.line(self.t, FLOAT, ops::repr(self.t, &number.into())?.to_string().as_bytes());
        }
        self.out.op_with(BINFLOAT, number.to_be_bytes());
        Ok(())
    }

    #[inline(always)]
    pub(super) fn save_str(&mut self, text: &Str, owners: Owners) -> PyResult<()> {
        let opcodes = [
            (self.protocol >= 4).then_some(SHORT_BINUNICODE),
            Some(BINUNICODE),
            (self.protocol >= 4).then_some(BINUNICODE8),
        ];
        match text.as_ascii() {
            _ if !self.binary => self.out.line(self.t, UNICODE, &escape(text.as_text()))?,
            Some(ascii) => self.save_counted(opcodes, ascii.as_bytes(), Some(&text.as_value()), "string")?,
            None => self.save_encoded(opcodes, text)?,
        }
        self.memoize(&text.as_value(), owners)
    }

    /// A string keeps its UTF-8 for the next time, unless it has surrogates.
    #[inline(never)]
    fn save_encoded(&mut self, opcodes: [Option<u8>; 3], text: &Str) -> PyResult<()> {
        match self.t.catch::<exception::UnicodeEncodeError, _>(text.to_str(self.t))? {
            Some(utf8) => self.save_counted(opcodes, utf8.as_bytes(), Some(&text.as_value()), "string"),
            None => {
                self.save_counted(opcodes, text.encode(self.t, "utf-8", "surrogatepass")?.as_slice(), None, "string")
            }
        }
    }

    /// Writes bytes with the first of the `opcodes`, for a count of one, four and eight bytes, that is there and fits.
    #[inline(always)]
    fn save_counted(
        &mut self,
        opcodes: [Option<u8>; 3],
        bytes: &[u8],
        object: Option<&Value>,
        kind: &str,
    ) -> PyResult<()> {
        let (opcode, width) = match (opcodes, bytes.len()) {
            ([Some(opcode), ..], ..0x100) => {
                self.out.short_payload(opcode, bytes);
                return Ok(());
            }
            ([_, Some(opcode), _], ..0x1_0000_0000) => (opcode, 4),
            ([.., Some(opcode)], _) => (opcode, 8),
            _ => raise!(
                self.t,
                OverflowError,
                "serializing a {kind} larger than 4 GiB requires pickle protocol 4 or higher"
            ),
        };
        let mut header = [opcode; 9];
        header[1..].copy_from_slice(&(bytes.len() as u64).to_le_bytes());
        self.out.payload(self.t, &header[..=width], bytes, object)
    }

    /// Writes `bytes` so that they come back as a `bytearray` or as a `bytes`, and memoises `object`.
    fn save_memory(&mut self, object: &Value, bytes: &[u8], is_mutable: bool) -> PyResult<()> {
        let opcodes = match is_mutable {
            true => [None, None, Some(BYTEARRAY8)],
            false => [Some(SHORT_BINBYTES), Some(BINBYTES), (self.protocol >= 4).then_some(BINBYTES8)],
        };
        self.save_counted(opcodes, bytes, Some(object), "bytes object")?;
        self.memoize(object, Owners::Unknown)
    }

    pub(super) fn save_bytes(&mut self, bytes: &Bytes) -> PyResult<()> {
        let object = bytes.as_value();
        match bytes.as_slice() {
            contents if self.protocol >= 3 => self.save_memory(&object, contents, false),
            [] => self.save_call(&object, Bytes::static_type().into(), tuple![]),
            contents => {
                let text = Str::try_from_text(self.t, Text::Latin1(contents))?;
                self.save_call(
                    &object,
                    import::import_attribute(self.t, "codecs", "encode")?,
                    tuple![text, intern!("latin1")],
                )
            }
        }
    }

    pub(super) fn save_byte_array(&mut self, array: &Value) -> PyResult<()> {
        let buffer = Buffer::readable(self.t, array)?;
        if self.protocol >= 5 {
            return self.save_memory(array, buffer.as_slice(), true);
        }
        let args = if buffer.is_empty() {
            tuple![]
        } else {
            tuple![Bytes::new_as(self.t, Bytes::static_type(), buffer.as_slice())?]
        };
        drop(buffer);
        self.save_call(array, ByteArray::static_type().into(), args)
    }

    pub(super) fn save_buffer(&mut self, buffer: &PickleBuffer) -> PyResult<()> {
        let t = self.t;
        if self.protocol < 5 {
            return Err(pickling_error!(t, "PickleBuffer can only be pickled with protocol >= 5"));
        }
        let Some(flat) = buffer.flat(t)? else {
            return Err(pickling_error!(t, "PickleBuffer can not be pickled when pointing to a non-contiguous buffer"));
        };
        let is_writable = flat.view(t)?.is_writable();
        let keeps_in_band = |callback| ops::truth(t, &call!(t, callback, buffer)?);
        if self.settings.buffer_callback.as_ref().map_or(Ok(true), keeps_in_band)? {
            return self.save_memory(&buffer.as_value(), Buffer::readable(t, &flat.into())?.as_slice(), is_writable);
        }
        self.out.raw(if is_writable { &[NEXT_BUFFER] } else { &[NEXT_BUFFER, READONLY_BUFFER] });
        Ok(())
    }
}

/// `raw-unicode-escape`, which also hides the characters that could end a line or a text file early.
fn escape(text: Text) -> Vec<u8> {
    let mut escaped = Vec::with_capacity(text.len());
    for code in text.chars() {
        // Writing to a vector cannot fail.
        let _ = match code {
            0x1_0000.. => write!(escaped, "\\U{code:08x}"),
            0x100.. | 0x00 | 0x0A | 0x0D | 0x1A | 0x5C => write!(escaped, "\\u{code:04x}"),
            _ => escaped.write_all(&[code as u8]),
        };
    }
    escaped
}
