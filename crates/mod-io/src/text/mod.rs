//! `TextIOWrapper`: text on top of a buffered stream.
//!
//! It has no lock. No borrow of its state lasts across a call, so threads and signal handlers may interleave their
//! text but cannot corrupt it.

mod codec;
mod position;
mod reading;
mod writing;

use std::cell::{Cell, RefCell};

use taipan_core::prelude::*;
use taipan_core::str::codec::LOOKUP_ERROR_HANDLER;
use taipan_mod_os::locale::{flag_is_set, locale_encoding, preferred_encoding};

pub use codec::Decoder;
pub use reading::line_from_override;

use crate::abstract_classes::TextIOBase;
use crate::base::{
    self, Attribute, IOBase, Lower, closed_file, describe, finally, pass_on_warning, refuse_pickling, says_closed,
};
use crate::buffered::Buffered;
use crate::bytes_io::{self, BytesIO};
use crate::file::FileIO;
use crate::newline::Newline;
use crate::open::warn_of_default_encoding;
use crate::unsupported;
use codec::{Codec, Native};

const DEFAULT_CHUNK_SIZE: usize = 8 << 10;

/// Text on top of a buffered binary stream.
///
/// `encoding` defaults to the locale's, and `errors` to 'strict'. With `newline` None, any line ending is read as '\n';
/// with '', any ends a line and is kept; with '\n', '\r' or '\r\n', only that one does, and it is written for '\n'.
/// `line_buffering` flushes after each write that holds an ending, and `write_through` holds no text back.
#[class("_io.TextIOWrapper", base = TextIOBase, subclassable, weakref)]
#[derive(Default)]
pub struct TextFile {
    base: IOBase,
    buffer: Lower,
    /// The file at the bottom, if only its descriptor decides whether the stream is closed.
    file: Field<Option<Ref<FileIO>>>,
    pub mode: Attribute,
    encoding: Field<Option<Ref<Str>>>,
    errors: Field<Option<Ref<Str>>>,
    newline: Cell<Newline>,
    line_buffering: Cell<bool>,
    write_through: Cell<bool>,
    chunk_size: Cell<usize>,
    seekable: Cell<bool>,
    has_read1: Cell<bool>,

    /// A writable stream has one of these two.
    native_encoder: Cell<Option<Native>>,
    encoder: Field<Option<Value>>,
    /// Encoded, and not yet given to the buffer.
    pending: RefCell<Vec<u8>>,

    decoder: Field<Option<Ref<Decoder>>>,
    /// The text of the last chunk, and how much of it has been handed out.
    decoded: Field<Option<Ref<Str>>>,
    consumed: Cell<usize>,
    bytes_per_character: Cell<f64>,
    /// Whether snapshots are being taken. Iteration turns them off, for speed.
    telling: Cell<bool>,
    #[untraced]
    snapshot: Field<Option<position::Snapshot>>,
}

impl TextFile {
    #[inline]
    fn buffer(&self, t: &Thread) -> PyResult {
        self.buffer.get(t, "underlying buffer")
    }

    #[inline]
    fn check_open(&self, t: &Thread) -> PyResult<()> {
        match self.file.get().map(|file| file.is_closed()) {
            Some(false) => Ok(()),
            Some(true) => Err(closed_file(t)),
            None => self.check_open_by_asking(t),
        }
    }

    fn check_open_by_asking(&self, t: &Thread) -> PyResult<()> {
        let buffer = self.buffer(t)?;
        match buffer.downcast_exact::<BytesIO>() {
            _ if !self.is_exact() => base::check_open(t, &self.as_value()),
            Some(memory) => bytes_io::check_open(t, memory),
            None => base::check_open(t, &buffer),
        }
    }

    fn ask_buffer(&self, t: &Thread, method: &Str) -> PyResult {
        ops::call_method(t, &self.buffer(t)?, method, Args::default())
    }

    /// Makes the decoder and the encoder that `buffer` has a use for.
    fn choose_codec(&self, t: &Thread, buffer: &Value, encoding: Ref<Str>, errors: Ref<Str>) -> PyResult<()> {
        let codec = Codec::find(t, encoding.to_str(t)?)?;
        let readable = ops::truth(t, &call_method!(t, buffer, "readable")?)?;
        self.decoder.set(readable.then(|| codec.decoder(t, &errors, self.newline.get())).transpose()?);
        self.native_encoder.set(None);
        self.encoder.set(None);
        match codec {
            _ if !ops::truth(t, &call_method!(t, buffer, "writable")?)? => {}
            Codec::Native(native) => self.native_encoder.set(Some(native)),
            Codec::Registered(info, name) => {
                self.encoder.set(Some(call_method!(t, &info, "incrementalencoder", &errors)?));
                // A byte order mark belongs at the start of a file, and for these two not in a pipe.
                let at_start = match self.seekable.get() {
                    true => is_zero(t, &call_method!(t, buffer, "tell")?)?,
                    false => !matches!(&*name, "utf-16" | "utf-32"),
                };
                (!at_start).then(|| self.reset_encoder(t, false)).transpose()?;
            }
        }
        self.encoding.set(Some(encoding));
        self.errors.set(Some(errors));
        Ok(())
    }
}

fn is_zero(t: &Thread, number: &Value) -> PyResult<bool> {
    ops::same_or_equal(t, number, &Value::small(0))
}

fn parse_newline(t: &Thread, argument: Option<&str>) -> PyResult<Newline> {
    Newline::parse(argument)
        .ok_or_else(|| error!(t, ValueError, "illegal newline value: {}", argument.unwrap_or_default()))
}

fn named_encoding(name: &str) -> Ref<Str> {
    if name == "locale" { locale_encoding() } else { Str::new(name) }
}

#[slot(TextFile, new, "TextIOWrapper(*args, **kwargs)")]
fn new(class: &Type, _: Args) -> Ref<TextFile> {
    TextFile::default().allocate_as(class)
}

#[slot(
    TextFile,
    init,
    "TextIOWrapper(buffer, encoding=None, errors=None, newline=None, line_buffering=False, write_through=False)"
)]
#[allow(clippy::too_many_arguments)]
pub fn init(
    t: &Thread,
    this: &TextFile,
    buffer: &Value,
    encoding: Option<&str>,
    errors: Option<&str>,
    newline: Option<&str>,
    line_buffering: bool,
    write_through: bool,
) -> PyResult<()> {
    this.file.set(None);
    this.buffer.set(None);
    this.pending.take();
    this.forget_decoded();
    let encoding = match encoding {
        Some(name) => named_encoding(name),
        None => warn_of_default_encoding(t, 1).and_then(|()| preferred_encoding(t))?,
    };
    if let Some(errors) = errors.filter(|&errors| errors != "strict")
        && flag_is_set(t, intern!("dev_mode"))?
    {
        LOOKUP_ERROR_HANDLER.get()(t, errors)?;
    }
    this.newline.set(parse_newline(t, newline)?);
    this.line_buffering.set(line_buffering);
    this.write_through.set(write_through);
    this.chunk_size.set(DEFAULT_CHUNK_SIZE);
    this.seekable.set(ops::truth(t, &call_method!(t, buffer, "seekable")?)?);
    this.telling.set(this.seekable.get());
    this.has_read1
        .set(Buffered::pristine(buffer).is_some() || ops::find_attribute(t, buffer, intern!("read1"))?.is_some());
    this.choose_codec(t, buffer, encoding, errors.map_or_else(|| intern!("strict").to_ref(), Str::new))?;
    this.buffer.set(Some(buffer.clone()));
    this.file.set(Buffered::file_under(buffer).filter(|_| this.is_exact()));
    Ok(())
}

fn optional_text<'a>(t: &Thread, name: &str, argument: &'a Value) -> PyResult<Option<&'a str>> {
    match argument.downcast::<Str>() {
        None if !argument.is_none() => {
            raise!(t, TypeError, "reconfigure() argument '{name}' must be str or None, not {}", argument.type_name())
        }
        text => text.map(|text| text.to_str(t)).transpose(),
    }
}

/// Changes the settings that are given, after a flush. A new encoding without `errors` is strict.
#[method(
    TextFile,
    "reconfigure(self, /, *, encoding=None, errors=None, newline=?, line_buffering=None, write_through=None)"
)]
fn reconfigure(
    t: &Thread,
    this: &TextFile,
    encoding: &Value,
    errors: &Value,
    newline: Option<&Value>,
    line_buffering: Option<i64>,
    write_through: Option<i64>,
) -> PyResult<()> {
    let (encoding, errors) = (optional_text(t, "encoding", encoding)?, optional_text(t, "errors", errors)?);
    let newline = newline.map(|newline| parse_newline(t, optional_text(t, "newline", newline)?)).transpose()?;
    let changes_codec = encoding.is_some() || errors.is_some() || newline.is_some();
    if changes_codec && this.decoded.is_set() {
        return unsupported(t, "It is not possible to set the encoding or newline of stream after the first read");
    }
    call_method!(t, &this.as_value(), "flush")?;
    if changes_codec {
        this.newline.update(|old| newline.unwrap_or(old));
        let kept_errors = this.errors.get().filter(|_| encoding.is_none());
        let errors = errors.map(Str::new).or(kept_errors).unwrap_or_else(|| intern!("strict").to_ref());
        let encoding =
            encoding.map(named_encoding).or_else(|| this.encoding.get()).ok_or_else(|| base::uninitialized(t))?;
        this.choose_codec(t, &this.buffer(t)?, encoding, errors)?;
    }
    this.line_buffering.update(|old| line_buffering.map_or(old, |flag| flag > 0));
    this.write_through.update(|old| write_through.map_or(old, |flag| flag > 0));
    Ok(())
}

#[slot(TextFile, repr)]
fn repr(t: &Thread, this: &TextFile) -> PyResult {
    if !this.buffer.was_detached() {
        this.buffer(t)?;
    }
    describe(t, &this.as_value(), &[intern!("name"), intern!("mode"), intern!("encoding")])
}

/// Flushes, and closes the buffer.
#[method(TextFile, "close(self, /)")]
fn close(t: &Thread, this: &TextFile) -> PyResult {
    // Asking may run code that detaches the buffer.
    if says_closed(t, &this.buffer(t)?)? || this.buffer.was_detached() {
        return Ok(Value::none());
    }
    if this.base.finalizing.get() {
        pass_on_warning(t, this.buffer.peek(), &this.as_value());
    }
    finally(t, call_method!(t, &this.as_value(), "flush"), || this.ask_buffer(t, intern!("close")))
}

/// Flushes, returns the buffer, and leaves this stream unusable.
#[method(TextFile, "detach(self, /)")]
fn detach(t: &Thread, this: &TextFile) -> PyResult {
    this.buffer(t)?;
    call_method!(t, &this.as_value(), "flush")?;
    let buffer = this.buffer(t)?;
    this.file.set(None);
    this.buffer.detach();
    Ok(buffer)
}

/// Cuts the file to a size in bytes, or at the buffer's position.
#[method(TextFile, "truncate(self, pos=None, /)")]
fn truncate(t: &Thread, this: &TextFile, size: &Value) -> PyResult {
    this.buffer(t)?;
    call_method!(t, &this.as_value(), "flush")?;
    call_method!(t, &this.buffer(t)?, "truncate", size)
}

macro_rules! asked_of_buffer {
    (methods: $($method:ident $signature:literal),*; attributes: $($attribute:ident $name:literal),*) => {
        $(
            #[method(TextFile, $signature)]
            fn $method(t: &Thread, this: &TextFile) -> PyResult {
                this.ask_buffer(t, intern!(stringify!($method)))
            }
        )*
        $(
            #[getter(TextFile, $name)]
            fn $attribute(t: &Thread, this: &TextFile) -> PyResult {
                ops::get_attribute(t, &this.buffer(t)?, intern!($name))
            }
        )*
    };
}

asked_of_buffer! {
    methods: fileno "fileno(self, /)", isatty "isatty(self, /)", seekable "seekable(self, /)",
        readable "readable(self, /)", writable "writable(self, /)";
    attributes: name "name", closed "closed"
}

#[method(TextFile, "__getstate__(self, /)")]
fn getstate(t: &Thread, this: &Value) -> PyResult<()> {
    refuse_pickling(t, this)
}

#[getter(TextFile, "buffer")]
fn buffer(this: &TextFile) -> Option<Value> {
    this.buffer.peek()
}

#[getter(TextFile, "__dict__")]
fn attributes(t: &Thread, this: &TextFile) -> PyResult {
    this.mode.reveal(t, &this.as_value(), intern!("mode"))
}

/// The mode that `open` was given.
#[getter(TextFile, "mode")]
fn mode(t: &Thread, this: &TextFile) -> PyResult {
    this.mode.get(t, &this.as_value(), intern!("mode"))
}

#[setter(TextFile, "mode")]
fn set_mode(t: &Thread, this: &TextFile, new: Option<&Value>) -> PyResult<()> {
    this.mode.assign(t, &this.as_value(), intern!("mode"), new)
}

#[getter(TextFile, "encoding")]
fn encoding(this: &TextFile) -> Option<Ref<Str>> {
    this.encoding.get()
}

#[getter(TextFile, "errors")]
fn errors(this: &TextFile) -> Option<Ref<Str>> {
    this.errors.get()
}

#[getter(TextFile, "line_buffering")]
fn line_buffering(this: &TextFile) -> bool {
    this.line_buffering.get()
}

#[getter(TextFile, "write_through")]
fn write_through(this: &TextFile) -> bool {
    this.write_through.get()
}

/// The kinds of line ending read so far.
#[getter(TextFile, "newlines")]
fn newlines(t: &Thread, this: &TextFile) -> PyResult<Option<Value>> {
    this.decoder.get().map_or(Ok(None), |decoder| codec::newlines(t, &decoder))
}

#[getter(TextFile, "_CHUNK_SIZE")]
fn chunk_size(t: &Thread, this: &TextFile) -> PyResult<usize> {
    this.buffer(t).map(|_| this.chunk_size.get())
}

#[setter(TextFile, "_CHUNK_SIZE")]
fn set_chunk_size(t: &Thread, this: &TextFile, size: Option<&Value>) -> PyResult<()> {
    this.buffer(t)?;
    match size.map(|size| number::to_index(t, size, exception::ValueError::static_type())).transpose()? {
        None => raise!(t, AttributeError, "attribute '_CHUNK_SIZE' of '_io.TextIOWrapper' objects cannot be deleted"),
        Some(..=0) => raise!(t, ValueError, "a strictly positive integer is required"),
        Some(size) => this.chunk_size.set(size as usize),
    }
    Ok(())
}
