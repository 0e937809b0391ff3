//! The class `xmlparser`: its methods and its settings.

use super::ExpatError;
use crate::expat::{self, Event, Failure, Guard, GuardSetting};
use crate::{Names, decode, optional_c_string, raise_at};
use std::cell::{Cell, RefCell};
use std::ffi::CString;
use taipan_core::prelude::*;

const DEFAULT_BUFFER_SIZE: usize = 8192;
/// How much is read from a file at a time. Unbuffered text arrives in pieces that end where these do.
const READ_SIZE: usize = 2048;

/// Parses one XML document, and calls the handlers that are set on it.
#[class("pyexpat.xmlparser")]
pub struct XmlParser {
    header: Header,
    pub parser: expat::Parser,
    pub handlers: [Field<Option<Value>>; Event::ALL.len()],
    pub intern: Option<Ref<Dict>>,
    pub names: Names,
    /// Text that has not been handed over. It is empty unless `buffer_text` is set.
    pub gathered: RefCell<Vec<u8>>,
    pub buffer_text: Cell<bool>,
    pub buffer_size: Cell<usize>,
    pub ordered_attributes: Cell<bool>,
    pub specified_attributes: Cell<bool>,
    namespace_prefixes: Cell<bool>,
}

impl XmlParser {
    pub fn new(parser: expat::Parser, intern: Option<Ref<Dict>>) -> Ref<Self> {
        let payload = Self {
            header: Header::new(),
            parser,
            handlers: Default::default(),
            intern,
            names: Names::default(),
            gathered: RefCell::default(),
            buffer_text: Cell::new(false),
            buffer_size: Cell::new(DEFAULT_BUFFER_SIZE),
            ordered_attributes: Cell::new(false),
            specified_attributes: Cell::new(false),
            namespace_prefixes: Cell::new(false),
        };
        payload.allocate()
    }

    fn error(&self, t: &Thread, code: i32) -> Raised {
        let attributes =
            [("code", code.into()), ("offset", self.parser.column().into()), ("lineno", self.parser.line().into())];
        raise_at(t, ExpatError::static_type(), &self.parser, expat::error_text(code).unwrap_or_default(), &attributes)
    }

    fn check(&self, t: &Thread, outcome: Result<(), Failure>) -> PyResult<()> {
        outcome.map_err(|failure| match failure {
            Failure::Raised(raised) => raised,
            Failure::Rejected => self.error(t, self.parser.error_code()),
        })
    }

    fn configure(&self, t: &Thread, guard: Guard, setting: GuardSetting) -> PyResult<()> {
        let reason = match self.parser.configure(guard, setting) {
            Some(true) => return Ok(()),
            Some(false) if self.parser.is_root() => "'max_factor' must be at least 1.0",
            Some(false) => "parser must be a root parser",
            None => {
                raise!(t, NotImplementedError, "the system's Expat {} lacks this protection", expat::version_text())
            }
        };
        raise!(t, class = ExpatError::static_type(), "{reason}")
    }

    fn set_threshold(&self, t: &Thread, guard: Guard, bytes: &Value) -> PyResult<()> {
        let bytes = number::index(t, bytes)?;
        if number::is_negative(&bytes) {
            raise!(t, ValueError, "Cannot convert negative int");
        }
        self.configure(t, guard, GuardSetting::ActivationThreshold(number::to_u64(t, &bytes)?))
    }
}

/// Parse the next part of the document. `isfinal` says that it is the last.
#[method(XmlParser, "Parse(self, data, isfinal=False, /)")]
fn parse(t: &Thread, this: &XmlParser, data: &Value, is_final: bool) -> PyResult<i32> {
    this.check(t, this.parser.parse_value(t, this, data, is_final))?;
    this.flush(t).map(|()| 1)
}

/// Parse all the bytes that a file's `read` gives.
#[method(XmlParser, "ParseFile(self, file, /)")]
fn parse_file(t: &Thread, this: &XmlParser, file: &Value) -> PyResult<i32> {
    let Some(read) = ops::find_attribute(t, file, intern!("read"))? else {
        raise!(t, TypeError, "argument must have 'read' attribute");
    };
    loop {
        let wanted = this.parser.appetite(READ_SIZE);
        let piece = call!(t, &read, wanted)?;
        if !piece.is_instance::<Bytes>() && !piece.is_instance::<ByteArray>() {
            raise!(t, TypeError, "read() did not return a bytes object (type={})", piece.type_name());
        }
        let piece = Buffer::readable(t, &piece)?;
        if piece.len() > wanted {
            raise!(t, ValueError, "read() returned too much data: {wanted} bytes requested, {} returned", piece.len());
        }
        this.check(t, this.parser.parse(t, this, piece.as_slice(), piece.is_empty()))?;
        if piece.is_empty() {
            return this.flush(t).map(|()| 1);
        }
    }
}

/// Make a parser, with the same handlers, for the entity that ExternalEntityRefHandler was told of.
#[method(XmlParser, "ExternalEntityParserCreate(self, context, encoding=?, /)")]
fn parser_for_entity(t: &Thread, this: &XmlParser, context: &Value, encoding: Option<&str>) -> PyResult {
    let context = optional_c_string(t, "ExternalEntityParserCreate() argument 1", Some(context))?;
    let encoding = encoding.and_then(|name| CString::new(name).ok());
    let child =
        XmlParser::new(this.parser.for_entity(t, context.as_deref(), encoding.as_deref())?, this.intern.clone());
    child.handlers.iter().zip(&this.handlers).for_each(|(own, inherited)| own.set(inherited.get()));
    child.buffer_text.set(this.buffer_text.get());
    child.buffer_size.set(this.buffer_size.get());
    child.ordered_attributes.set(this.ordered_attributes.get());
    child.specified_attributes.set(this.specified_attributes.get());
    child.namespace_prefixes.set(this.namespace_prefixes.get());
    Ok(child.into())
}

/// Set the address that handlers are to resolve relative ones against.
#[method(XmlParser, "SetBase(self, base, /)")]
fn set_base(t: &Thread, this: &XmlParser, base: &str) -> PyResult<()> {
    this.parser.set_base(t, &CString::new(base).unwrap_or_default())
}

/// Give what SetBase set, or None.
#[method(XmlParser, "GetBase(self, /)")]
fn base(t: &Thread, this: &XmlParser) -> PyResult {
    this.parser.base().map(|base| decode(t, &base)).transpose().map(Value::from)
}

/// Give the raw input from the present event on, or None outside a handler.
#[method(XmlParser, "GetInputContext(self, /)")]
fn input_context(this: &XmlParser) -> Value {
    this.parser.input_context().into()
}

/// Choose, by an XML_PARAM_ENTITY_PARSING constant, when parameter entities are parsed. Gives 0 if that is refused.
#[method(XmlParser, "SetParamEntityParsing(self, flag, /)")]
fn set_parameter_entity_parsing(this: &XmlParser, mode: i32) -> i32 {
    this.parser.set_parameter_entity_parsing(mode)
}

/// Have ExternalEntityRefHandler asked for a DTD even if the document names none.
#[method(XmlParser, "UseForeignDTD(self, flag=True, /)")]
fn use_foreign_dtd(t: &Thread, this: &XmlParser, enabled: bool) -> PyResult<()> {
    match this.parser.use_foreign_dtd(enabled) {
        0 => Ok(()),
        code => Err(this.error(t, code)),
    }
}

/// Choose whether an unfinished token waits for much more input before it is scanned again. Needs Expat 2.6.
#[method(XmlParser, "SetReparseDeferralEnabled(self, flag, /)")]
fn defer_reparsing(this: &XmlParser, enabled: bool) {
    this.parser.defer_reparsing(enabled);
}

/// Say whether an unfinished token waits for much more input before it is scanned again.
#[method(XmlParser, "GetReparseDeferralEnabled(self, /)")]
fn defers_reparsing(this: &XmlParser) -> bool {
    this.parser.defers_reparsing()
}

/// Set how many bytes entities may expand to before the limit on their amplification applies.
#[method(XmlParser, "SetBillionLaughsAttackProtectionActivationThreshold(self, threshold, /)")]
fn set_expansion_threshold(t: &Thread, this: &XmlParser, bytes: &Value) -> PyResult<()> {
    this.set_threshold(t, Guard::EntityExpansion, bytes)
}

/// Set how many times larger than the input its entities may make it.
#[method(XmlParser, "SetBillionLaughsAttackProtectionMaximumAmplification(self, max_factor, /)")]
fn set_expansion_factor(t: &Thread, this: &XmlParser, factor: f64) -> PyResult<()> {
    this.configure(t, Guard::EntityExpansion, GuardSetting::MaximumAmplification(factor as f32))
}

/// Set how many bytes the parser may allocate before the limit on its amplification applies. Needs Expat 2.7.2.
#[method(XmlParser, "SetAllocTrackerActivationThreshold(self, threshold, /)")]
fn set_allocation_threshold(t: &Thread, this: &XmlParser, bytes: &Value) -> PyResult<()> {
    this.set_threshold(t, Guard::Allocation, bytes)
}

/// Set how many times more memory than input the parser may use. Needs Expat 2.7.2.
#[method(XmlParser, "SetAllocTrackerMaximumAmplification(self, max_factor, /)")]
fn set_allocation_factor(t: &Thread, this: &XmlParser, factor: f64) -> PyResult<()> {
    this.configure(t, Guard::Allocation, GuardSetting::MaximumAmplification(factor as f32))
}

macro_rules! getters {
    (|$this:ident| $($name:tt: $value:expr;)*) => {$(
        const _: () = {
            #[getter(XmlParser, $name)]
            fn get($this: &XmlParser) -> Value {
                $value.into()
            }
        };
    )*};
}

getters! { |this|
    "ErrorCode": this.parser.error_code();
    "ErrorLineNumber": this.parser.line();
    "ErrorColumnNumber": this.parser.column();
    "ErrorByteIndex": this.parser.byte_index();
    "CurrentLineNumber": this.parser.line();
    "CurrentColumnNumber": this.parser.column();
    "CurrentByteIndex": this.parser.byte_index();
    "intern": this.intern.as_ref();
    "buffer_text": this.buffer_text.get();
    "buffer_size": this.buffer_size.get();
    "buffer_used": this.gathered.borrow().len();
    "ordered_attributes": this.ordered_attributes.get();
    "specified_attributes": this.specified_attributes.get();
    "namespace_prefixes": this.namespace_prefixes.get();
}

pub fn undeletable<'a>(t: &Thread, value: Option<&'a Value>) -> PyResult<&'a Value> {
    value.ok_or_else(|| error!(t, RuntimeError, "Cannot delete attribute"))
}

fn flag(t: &Thread, value: Option<&Value>) -> PyResult<bool> {
    ops::truth(t, undeletable(t, value)?)
}

#[setter(XmlParser, "buffer_text")]
fn set_buffer_text(t: &Thread, this: &XmlParser, value: Option<&Value>) -> PyResult<()> {
    let enabled = flag(t, value)?;
    if !enabled {
        this.flush(t)?;
    }
    this.buffer_text.set(enabled);
    Ok(())
}

#[setter(XmlParser, "buffer_size")]
fn set_buffer_size(t: &Thread, this: &XmlParser, value: Option<&Value>) -> PyResult<()> {
    let value = undeletable(t, value)?;
    if !number::is_int(value) {
        raise!(t, TypeError, "buffer_size must be an integer");
    }
    let size = match number::to_i64(t, value)? {
        ..=0 => raise!(t, ValueError, "buffer_size must be greater than zero"),
        size if size > i32::MAX.into() => raise!(t, ValueError, "buffer_size must not be greater than {}", i32::MAX),
        size => size as usize,
    };
    if size != this.buffer_size.get() {
        this.flush(t)?;
        this.buffer_size.set(size);
        this.buffer_text.set(true);
    }
    Ok(())
}

#[setter(XmlParser, "ordered_attributes")]
fn set_ordered_attributes(t: &Thread, this: &XmlParser, value: Option<&Value>) -> PyResult<()> {
    flag(t, value).map(|enabled| this.ordered_attributes.set(enabled))
}

#[setter(XmlParser, "specified_attributes")]
fn set_specified_attributes(t: &Thread, this: &XmlParser, value: Option<&Value>) -> PyResult<()> {
    flag(t, value).map(|enabled| this.specified_attributes.set(enabled))
}

#[setter(XmlParser, "namespace_prefixes")]
fn set_namespace_prefixes(t: &Thread, this: &XmlParser, value: Option<&Value>) -> PyResult<()> {
    this.namespace_prefixes.set(flag(t, value)?);
    this.parser.report_prefixes(this.namespace_prefixes.get());
    Ok(())
}
