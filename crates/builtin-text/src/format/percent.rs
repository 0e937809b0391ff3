//! The `%` operator of `str`, `bytes` and `bytearray`.

use super::{WellFormed, radix_and_prefix, with_buffer, write_decimal, write_float, write_small_int, write_text};
use crate::binary::{self, Binary};
use crate::subject::Subject;
use taipan_core::prelude::*;
use taipan_core::str::Fits;
use taipan_numeric::big;
use taipan_text::MAX_CODE_POINT;
use taipan_text::format::percent::{Count, Layout, Template};

#[derive(Clone, Copy, PartialEq)]
enum Output {
    Str,
    Bytes,
}

struct Formatter<'a> {
    t: &'a Thread,
    output: Output,
    operand: &'a Value,
    unused: &'a [Value],
    /// What the current directive's key selected, which is then its only argument.
    selected: Option<Value>,
    out: &'a mut TextBuf,
}

impl<'a> Formatter<'a> {
    fn run(t: &'a Thread, output: Output, template: Text, operand: &'a Value, out: &'a mut TextBuf) -> PyResult<()> {
        let unused = operand.downcast::<Tuple>().map_or(std::slice::from_ref(operand), Tuple::as_slice);
        let mut this = Self { t, output, operand, unused, selected: None, out };
        let mut template = Template::new(template);
        while template.copy_literal(this.out) {
            if template.has_key() {
                this.select(&mut template)?;
            }
            if let Some(kind) = template.bare_kind() {
                let value = this.next_argument()?;
                this.write_bare(&value, kind)?;
                continue;
            }
            let layout = this.read_layout(&mut template)?;
            let kind = template.kind().well_formed(t)?;
            let value = this.next_argument()?;
            this.write(&value, &layout, kind, template.position() - 1)?;
        }
        if !this.unused.is_empty() && !this.has_mapping() {
            let kind = if output == Output::Str { "string" } else { "bytes" };
            raise!(t, TypeError, "not all arguments converted during {kind} formatting");
        }
        Ok(())
    }

    fn has_mapping(&self) -> bool {
        let operand = self.operand;
        let is_text =
            operand.downcast::<Str>().is_some() || (self.output == Output::Bytes && Binary::of(operand).is_some());
        operand.class().slots().get_item.get().is_some() && operand.downcast::<Tuple>().is_none() && !is_text
    }

    #[inline]
    fn next_argument(&mut self) -> PyResult {
        let next = self.selected.take().or_else(|| self.unused.split_off_first().cloned());
        next.ok_or_else(|| error!(self.t, TypeError, "not enough arguments for format string"))
    }

    fn select(&mut self, template: &mut Template) -> PyResult<()> {
        if !self.has_mapping() {
            raise!(self.t, TypeError, "format requires a mapping");
        }
        let key = template.key().well_formed(self.t)?;
        let key = if self.output == Output::Str { key.into() } else { Bytes::new(key.raw_bytes()).into() };
        (self.selected, self.unused) = (Some(ops::get_item(self.t, self.operand, &key)?), &[]);
        Ok(())
    }

    fn star_argument(&mut self) -> PyResult {
        Some(self.next_argument()?).filter(number::is_int).ok_or_else(|| error!(self.t, TypeError, "* wants int"))
    }

    #[inline]
    fn read_layout(&mut self, template: &mut Template) -> PyResult<Layout> {
        let t = self.t;
        let mut layout = template.flags();
        layout.width = match template.width() {
            Count::Absent => 0,
            Count::Given(width) => width,
            Count::TooBig => raise!(t, ValueError, "width too big"),
            Count::FromArguments => {
                let width = number::to_isize(t, &self.star_argument()?)?;
                layout.left |= width < 0;
                width.unsigned_abs()
            }
        };
        layout.precision = match template.precision() {
            Count::Absent => None,
            Count::Given(precision) => Some(precision),
            Count::TooBig if self.output == Output::Bytes => raise!(t, ValueError, "prec too big"),
            Count::TooBig => raise!(t, ValueError, "precision too big"),
            Count::FromArguments => Some(number::to_i32(t, &self.star_argument()?)?.max(0) as usize),
        };
        Ok(layout)
    }

    #[inline(always)]
    fn write_bare(&mut self, value: &Value, kind: u8) -> PyResult<()> {
        match (kind, self.output, value.as_small(), value.downcast_exact::<Str>()) {
            (b's', Output::Str, _, Some(text)) => write_text(self.t, self.out, text.as_text())?,
            (b's', Output::Str, Some(int), _) | (b'd' | b'i', _, Some(int), _) => write_decimal(self.out, int),
            _ => self.write(value, &Layout::default(), kind.into(), 0)?,
        }
        Ok(())
    }

    fn write(&mut self, value: &Value, layout: &Layout, kind: u32, position: usize) -> PyResult<()> {
        let t = self.t;
        let text = match (u8::try_from(kind), self.output) {
            (Ok(b's'), Output::Str) => {
                value.downcast_exact::<Str>().map_or_else(|| ops::str(t, value), |text| Ok(text.to_ref()))?
            }
            (Ok(b'r'), Output::Str) => ops::repr(t, value)?,
            (Ok(b'r' | b'a'), _) => ops::ascii(t, value)?,
            (Ok(b's' | b'b'), Output::Bytes) => {
                return layout.write_text(self.out, Text::Latin1(to_bytes(t, value)?.as_slice())).fits(t);
            }
            (Ok(kind @ (b'd' | b'i' | b'u' | b'o' | b'x' | b'X')), _) => {
                return self.write_integer(value, layout, kind);
            }
            (Ok(kind @ (b'e' | b'E' | b'f' | b'F' | b'g' | b'G')), _) => {
                let number = self.to_float(value)?;
                return write_float(t, self.out, number, &layout.number_spec(kind));
            }
            (Ok(b'c'), output) => {
                let code = if output == Output::Str { to_character(t, value)? } else { to_byte(t, value)?.into() };
                return Layout { precision: None, ..*layout }.write_text(self.out, Text::Ucs4(&[code])).fits(t);
            }
            (shown, output) => {
                let shown = shown
                    .ok()
                    .filter(|byte| matches!(byte, 31..=126) || output == Output::Bytes)
                    .map_or('?', char::from);
                raise!(t, ValueError, "unsupported format character '{shown}' ({kind:#x}) at index {position}");
            }
        };
        self.out.try_reserve(text.len().min(layout.precision.unwrap_or(usize::MAX))).fits(t)?;
        layout.write_text(self.out, text.as_text()).fits(t)
    }

    fn to_float(&self, value: &Value) -> PyResult<f64> {
        number::to_f64(self.t, value).map_err(|raised| match self.output {
            Output::Str => raised,
            Output::Bytes => error!(self.t, TypeError, "float argument required, not {}", value.type_name()),
        })
    }

    /// The decimal conversions truncate any real number; the others take integers only.
    fn to_integer(&self, value: &Value, kind: u8) -> PyResult {
        if number::is_int(value) {
            return Ok(value.clone());
        }
        let (t, slots, is_decimal) = (self.t, value.class().slots(), matches!(kind, b'd' | b'i' | b'u'));
        let converted = match slots.index.get().or(slots.to_int.get()).or(slots.to_float.get()) {
            Some(_) if is_decimal => t.catch::<exception::TypeError, _>(number::to_int(t, value))?,
            Some(_) => t.catch::<exception::TypeError, _>(number::index(t, value))?,
            None => None,
        };
        let kind = char::from(kind);
        let needed = if is_decimal { "a real number" } else { "an integer" };
        converted.ok_or_else(|| error!(t, TypeError, "%{kind} format: {needed} is required, not {}", value.type_name()))
    }

    fn write_integer(&mut self, value: &Value, layout: &Layout, kind: u8) -> PyResult<()> {
        let (t, integer) = (self.t, self.to_integer(value, kind)?);
        if layout.precision.is_some_and(|precision| precision > i32::MAX as usize - 3) {
            raise!(t, OverflowError, "precision too large");
        }
        if let Some(small) = integer.as_small() {
            return write_small_int(t, self.out, small, layout, kind);
        }
        let (radix, prefix) = radix_and_prefix(kind, layout);
        let number = number::as_big(&integer).expect("it is an int");
        let mut digits = if radix == 10 {
            number::int_to_decimal(t, &integer)?.to_string()
        } else {
            big::magnitude_in_radix(&number, radix)
        };
        if kind == b'X' {
            digits.make_ascii_uppercase();
        }
        layout
            .write_integer(self.out, big::is_negative(&number), prefix, digits.trim_start_matches('-').as_bytes())
            .fits(t)
    }
}

fn to_character(t: &Thread, value: &Value) -> PyResult<u32> {
    let given = match value.downcast::<Str>().map(Str::as_text) {
        Some(text) if text.len() == 1 => return Ok(text.at(0)),
        Some(text) => format!("a string of length {}", text.len()),
        None => match t.catch::<exception::TypeError, _>(number::to_isize_clamped(t, value))?.map(u32::try_from) {
            Some(Ok(code @ ..=MAX_CODE_POINT)) => return Ok(code),
            Some(_) => raise!(t, OverflowError, "%c arg not in range(0x110000)"),
            None => value.class().full_name(),
        },
    };
    raise!(t, TypeError, "%c requires an int or a unicode character, not {given}")
}

fn to_byte(t: &Thread, value: &Value) -> PyResult<u8> {
    let given = match Binary::of(value) {
        Some(bytes) if bytes.len() == 1 => return Ok(bytes[0]),
        Some(bytes) => bytes.describe(),
        None if number::has_index(value) => {
            return u8::try_from(number::to_isize_clamped(t, value)?)
                .map_err(|_| error!(t, OverflowError, "%c arg not in range(256)"));
        }
        None => value.class().full_name(),
    };
    raise!(t, TypeError, "%c requires an integer in range(256) or a single byte, not {given}")
}

fn to_bytes(t: &Thread, value: &Value) -> PyResult<Ref<Bytes>> {
    if let Some(bytes) = value.downcast::<Bytes>() {
        Ok(bytes.to_ref())
    } else if value.downcast::<ByteArray>().is_none()
        && let Some(bytes) = binary::call_bytes_method(t, value)?
    {
        Ok(bytes)
    } else if Buffer::is_supported_by(value) {
        binary::bytes_from_object(t, value)
    } else {
        let given = value.type_name();
        raise!(t, TypeError, "%b requires a bytes-like object, or an object that implements __bytes__, not '{given}'")
    }
}

/// `template % operand`.
pub fn format_str(t: &Thread, template: &Str, operand: &Value) -> PyResult<Ref<Str>> {
    with_buffer(|out| {
        Formatter::run(t, Output::Str, template.as_text(), operand, out)?;
        super::finish(t, template, Some(operand), out)
    })
}

#[slot(Str, remainder)]
fn str_remainder(t: &Thread, template: &Value, operand: &Value) -> PyResult {
    template
        .downcast()
        .map_or(Ok(Value::not_implemented()), |template| format_str(t, template, operand).map(Value::from))
}

fn format_binary(t: &Thread, template: Option<Binary>, operand: &Value) -> PyResult {
    let Some(template) = template else { return Ok(Value::not_implemented()) };
    with_buffer(|out| {
        Formatter::run(t, Output::Bytes, template.text(), operand, out)?;
        template.copy(t, out.as_text())
    })
}

#[slot(Bytes, remainder)]
fn bytes_remainder(t: &Thread, template: &Value, operand: &Value) -> PyResult {
    format_binary(t, template.downcast().map(Binary::Bytes), operand)
}

#[slot(ByteArray, remainder)]
fn bytearray_remainder(t: &Thread, template: &Value, operand: &Value) -> PyResult {
    format_binary(t, template.downcast().map(ByteArray::view).map(Binary::Array), operand)
}
