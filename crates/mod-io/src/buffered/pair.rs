//! `BufferedRWPair`.

use taipan_core::prelude::*;

use super::wrap;
use crate::abstract_classes::BufferedIOBase;
use crate::base::{self, IOBase, Lower, finally};

/// A buffered reader and a buffered writer as one stream, for a socket or a pair of pipes.
#[class("_io.BufferedRWPair", base = BufferedIOBase, subclassable, weakref)]
#[derive(Default)]
pub struct Pair {
    base: IOBase,
    reader: Lower,
    writer: Lower,
}

#[slot(Pair, new, "BufferedRWPair(*args, **kwargs)")]
fn new(class: &Type, _: Args) -> Ref<Pair> {
    Pair::default().allocate_as(class)
}

#[slot(Pair, init, "BufferedRWPair(reader, writer, buffer_size=DEFAULT_BUFFER_SIZE, /)")]
fn init(t: &Thread, this: &Pair, reader: &Value, writer: &Value, size: Option<isize>) -> PyResult<()> {
    base::check_readable(t, reader)?;
    base::check_writable(t, writer)?;
    let (reader, writer) = (wrap(t, reader, size, true, false)?, wrap(t, writer, size, false, true)?);
    this.reader.set(Some(reader));
    this.writer.set(Some(writer));
    Ok(())
}

fn forward(t: &Thread, half: &Lower, method: &Str, args: &[Value]) -> PyResult {
    ops::call_method(t, &half.get(t, "stream")?, method, Args::new(args))
}

macro_rules! forwarded {
    ($($half:ident . $name:ident $signature:literal;)*) => {$(
        #[method(Pair, $signature)]
        fn $name(t: &Thread, this: &Pair, args: &[Value]) -> PyResult {
            forward(t, &this.$half, intern!(stringify!($name)), args)
        }
    )*};
}

forwarded! {
    reader.read "read(self, /, *args)";
    reader.read1 "read1(self, /, *args)";
    reader.readinto "readinto(self, /, *args)";
    reader.readinto1 "readinto1(self, /, *args)";
    reader.peek "peek(self, /, *args)";
    reader.readable "readable(self, /, *args)";
    writer.write "write(self, /, *args)";
    writer.flush "flush(self, /, *args)";
    writer.writable "writable(self, /, *args)";
}

#[method(Pair, "close(self, /)")]
fn close(t: &Thread, this: &Pair) -> PyResult {
    finally(t, forward(t, &this.writer, intern!("close"), &[]), || forward(t, &this.reader, intern!("close"), &[]))
}

#[method(Pair, "isatty(self, /)")]
fn isatty(t: &Thread, this: &Pair) -> PyResult {
    let answer = forward(t, &this.writer, intern!("isatty"), &[])?;
    if answer.is_false() { forward(t, &this.reader, intern!("isatty"), &[]) } else { Ok(answer) }
}

#[getter(Pair, "closed")]
fn closed(t: &Thread, this: &Pair) -> PyResult {
    let Some(writer) = this.writer.peek() else {
        raise!(t, RuntimeError, "the BufferedRWPair object is being garbage-collected")
    };
    ops::get_attribute(t, &writer, intern!("closed"))
}
