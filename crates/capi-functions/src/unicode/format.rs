//! `PyUnicode_FromFormat`: a `printf` that knows objects.

use super::{checked_code_points, decode_utf8};
use crate::object::{PyObject_ASCII, PyObject_Repr, PyObject_Str};
use crate::prelude::*;
use taipan_core::str::Fits;
use taipan_text::MAX_CODE_POINT;

/// What stands between a `%` and its conversion.
#[derive(Default, PartialEq)]
struct Options {
    pads_on_right: bool,
    pads_with_zeros: bool,
    is_alternate: bool,
    width: Option<usize>,
    precision: Option<usize>,
    /// The letters that give an integer's size. All of them mean 64 bits.
    size: &'static [u8],
}

struct Formatter<'a> {
    t: &'a Thread,
    rest: &'a [u8],
    arguments: VaList,
    out: TextBuf,
}

impl Formatter<'_> {
    fn eat(&mut self, mark: &[u8]) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn count(&mut self, name: &str) -> PyResult<Option<isize>> {
        if self.eat(b"*") {
            return Ok(Some(self.arguments.int() as isize));
        }
        let (digits, rest) = self.rest.split_at(self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        self.rest = rest;
        let parse = |digits: &str| digits.parse().map_err(|_| error!(self.t, ValueError, "{name} too big"));
        str::from_utf8(digits).ok().filter(|digits| !digits.is_empty()).map(parse).transpose()
    }

    fn options(&mut self) -> PyResult<Options> {
        let mut options = Options::default();
        while let [flag @ (b'-' | b'0' | b'#'), rest @ ..] = self.rest {
            self.rest = rest;
            match flag {
                b'-' => options.pads_on_right = true,
                b'0' => options.pads_with_zeros = true,
                _ => options.is_alternate = true,
            }
        }
        let width = self.count("width")?;
        options.pads_on_right |= width.is_some_and(isize::is_negative);
        options.width = width.map(isize::unsigned_abs);
        if self.eat(b".") {
            options.precision = self.count("precision")?.and_then(|precision| precision.try_into().ok());
        }
        options.size = [&b"ll"[..], b"l", b"z", b"t", b"j"].into_iter().find(|size| self.eat(size)).unwrap_or_default();
        Ok(options)
    }

    /// Writes `len` characters by means of `write`, with spaces to make up the width.
    fn padded(&mut self, options: &Options, len: usize, write: impl FnOnce(&mut TextBuf)) -> PyResult<()> {
        let spare = options.width.unwrap_or(0).saturating_sub(len);
        self.out.try_reserve(len + spare).fits(self.t)?;
        self.out.push_repeated(b' '.into(), if options.pads_on_right { 0 } else { spare }).fits(self.t)?;
        write(&mut self.out);
        self.out.push_repeated(b' '.into(), if options.pads_on_right { spare } else { 0 }).fits(self.t)
    }

    fn text(&mut self, options: &Options, text: Text) -> PyResult<()> {
        let text = text.slice(..text.len().min(options.precision.unwrap_or(usize::MAX)));
        self.padded(options, text.len(), |out| out.push_text(text))
    }

    fn integer(&mut self, options: &Options, conversion: u8) -> PyResult<()> {
        let word = self.arguments.word();
        let number: i128 = match (matches!(conversion, b'd' | b'i'), options.size.is_empty()) {
            (true, true) => (word as i32).into(),
            (true, false) => (word as i64).into(),
            (false, true) => (word as u32).into(),
            (false, false) => word.into(),
        };
        let (sign, magnitude) = (if number < 0 { "-" } else { "" }, number.unsigned_abs() as u64);
        let digits = match conversion {
            b'o' => format!("{magnitude:o}"),
            b'x' => format!("{magnitude:x}"),
            b'X' => format!("{magnitude:X}"),
            _ => magnitude.to_string(),
        };
        let filled = options.width.filter(|_| options.pads_with_zeros && !options.pads_on_right).unwrap_or(0);
        let places = digits.len().max(options.precision.unwrap_or(0)).max(filled.saturating_sub(sign.len()));
        self.padded(options, sign.len() + places, |out| {
            out.push_str(sign);
            (digits.len()..places).for_each(|_| out.push_char('0'));
            out.push_str(&digits);
        })
    }

    /// The precision counts bytes, and a character that it cuts is left out.
    fn c_string(&mut self, options: &Options, start: Array<u8>) -> PyResult<()> {
        let limit = options.precision.unwrap_or(usize::MAX);
        if !options.size.is_empty() {
            return self.text(options, checked_code_points(self.t, start.cast().until(limit, |&code| code == 0))?);
        }
        let mut bytes = start.until(limit, |&byte| byte == 0);
        if let Some(last) = bytes.utf8_chunks().last().filter(|_| bytes.len() == limit)
            && str::from_utf8(last.invalid()).is_err_and(|fault| fault.error_len().is_none())
        {
            bytes = &bytes[..limit - last.invalid().len()];
        }
        self.text(options, decode_utf8(self.t, bytes, Some("replace"))?.as_text())
    }

    fn class_name(&mut self, options: &Options, class: &Type) -> PyResult<()> {
        let (name, qualname) = (class.full_name(), class.qualname().to_string());
        let module = name.strip_suffix(&qualname).and_then(|it| it.strip_suffix('.')).filter(|_| options.is_alternate);
        let name = module.map(|module| format!("{module}:{qualname}")).unwrap_or(name);
        self.text(options, TextBuf::from(&*name).as_text())
    }

    /// Whether the conversion after a `%` was valid.
    fn conversion(&mut self) -> PyResult<bool> {
        let t = self.t;
        if self.eat(b"%") {
            self.out.push_char('%');
            return Ok(true);
        }
        let options = self.options()?;
        let is_bare = options.size.is_empty() && options.width.is_none() && options.precision.is_none();
        match (self.rest.split_off_first().copied().unwrap_or_default(), options.size) {
            (conversion @ (b'd' | b'i' | b'u' | b'o' | b'x' | b'X'), _) => self.integer(&options, conversion)?,
            (b'c', _) if is_bare => match self.arguments.int() as u32 {
                code @ ..=MAX_CODE_POINT => self.out.push(code),
                _ => raise!(t, OverflowError, "character argument not in range(0x110000)"),
            },
            (b'p', _) if is_bare => self.out.push_str(&format!("{:#x}", self.arguments.word())),
            (b's', b"" | b"l") => {
                let start = self.arguments.array();
                self.c_string(&options, start)?;
            }
            (b'V', b"" | b"l") => match (self.arguments.object(), self.arguments.array()) {
                (Some(text), _) => {
                    self.text(&options, text.downcast().map(Str::as_text).ok_or_else(bad_internal_call)?)?
                }
                (None, start) => self.c_string(&options, start)?,
            },
            (conversion @ (b'U' | b'S' | b'R' | b'A' | b'T' | b'N'), b"") => {
                let object = self.arguments.object();
                self.object(&options, conversion, object.as_deref())?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn object(&mut self, options: &Options, conversion: u8, object: Option<&Value>) -> PyResult<()> {
        let t = self.t;
        let text = match (conversion, object) {
            (b'S', _) => PyObject_Str(t, object)?,
            (b'R', _) => PyObject_Repr(t, object)?,
            (b'A', _) => PyObject_ASCII(t, object)?,
            (b'T', Some(object)) => return self.class_name(options, object.class()),
            (b'N', Some(object)) => {
                let class = object.downcast().ok_or_else(|| error!(t, TypeError, "%N argument must be a type"))?;
                return self.class_name(options, class);
            }
            _ => object.and_then(Value::downcast).map(Str::to_ref).ok_or_else(bad_internal_call)?,
        };
        self.text(options, text.as_text())
    }
}

pub use PyUnicode_FromFormatV as formatted;

#[export]
pub fn PyUnicode_FromFormatV(t: &Thread, format: &CStr, arguments: &mut VaList) -> PyResult<Ref<Str>> {
    let rest = format.to_bytes();
    if let Some(byte) = rest.iter().find(|byte| !byte.is_ascii()) {
        let expectation = "PyUnicode_FromFormatV() expects an ASCII-encoded format string";
        raise!(t, ValueError, "{expectation}, got a non-ASCII byte: {byte:#04x}");
    }
    let mut formatter =
        Formatter { t, rest, arguments: arguments.clone(), out: TextBuf::with_capacity(rest.len() + 64) };
    while let Some(at) = formatter.rest.iter().position(|&byte| byte == b'%') {
        let (literal, conversion) = formatter.rest.split_at(at);
        formatter.out.push_latin1(literal);
        formatter.rest = &conversion[1..];
        if !formatter.conversion()? {
            raise!(t, SystemError, "invalid format string: {}", String::from_utf8_lossy(conversion));
        }
    }
    formatter.out.push_latin1(formatter.rest);
    Str::try_from_text(t, formatter.out.as_text())
}
