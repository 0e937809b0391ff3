//! Packing and unpacking with a compiled format.

use super::{Compiled, Struct, struct_error};
use crate::scalar::{self, Fault};
use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;
use taipan_core::prelude::*;
use taipan_numeric::packing::{self, Kind, Layout, Scalar};

#[cold]
fn explain(t: &Thread, scalar: Scalar, value: &Value, fault: Fault) -> Raised {
    let (code, (least, greatest)) = (char::from(scalar.code), scalar.limits());
    let instead = |expected: &str| {
        t.clear_exception();
        struct_error!(t, "required argument is not {expected}")
    };
    match (fault, scalar.kind) {
        (Fault::Raised, Kind::Float) => instead("a float"),
        (Fault::Raised, Kind::Complex) => instead("a complex"),
        (Fault::Raised, Kind::Signed | Kind::Unsigned | Kind::Pointer) if !number::has_index(value) => {
            instead("an integer")
        }
        (Fault::Raised, _) => Raised,
        (Fault::OutOfRange(_), Kind::Pointer) => struct_error!(t, "int too large to convert"),
        (Fault::OutOfRange(_), _) => struct_error!(t, "'{code}' format requires {least} <= number <= {greatest}"),
        (Fault::TooLarge(_), _) if number::is_int(value) => struct_error!(t, "int too large to convert"),
        (Fault::TooLarge(error), _) => number::raise_error(t, error),
        (_, Kind::Char) => struct_error!(t, "char format requires a bytes object of length 1"),
        _ => struct_error!(t, "argument for '{code}' must be a bytes object"),
    }
}

fn check_count(t: &Thread, layout: &Layout, function: &str, given: usize) -> PyResult<()> {
    if given != layout.values {
        return Err(struct_error!(t, "{function} expected {} items for packing (got {given})", layout.values));
    }
    Ok(())
}

/// `out` must be zeroed, and out of Python's reach.
fn encode(t: &Thread, layout: &Layout, values: &[Value], out: &mut [u8]) -> PyResult<()> {
    let mut values = values.iter();
    // Loops of their own let the compiler decide once for all the items of a field.
    for &packing::Field { scalar, offset, size, count } in &layout.fields {
        for (index, value) in (0..count).zip(&mut values) {
            scalar::encode(t, scalar, layout.order, value, &mut out[offset + index * size..][..size])
                .map_err(|fault| explain(t, scalar, value, fault))?;
        }
    }
    Ok(())
}

fn encode_to_bytes(t: &Thread, layout: &Layout, values: &[Value]) -> PyResult<Ref<Bytes>> {
    let mut outcome = Ok(());
    let bytes = Bytes::build(t, layout.size, |out| outcome = encode(t, layout, values, out))?;
    outcome.map(|()| bytes)
}

fn decode(layout: &Layout, bytes: &[u8]) -> Ref<Tuple> {
    let mut items = layout.items();
    Tuple::from_fn(layout.values, |_| {
        let (scalar, place) = items.next().expect("there is an item for each value");
        scalar::decode(scalar.kind, layout.order, &bytes[place])
    })
}

/// Encode values as bytes.
#[method(Struct, "pack(self, /, *values)")]
pub fn pack(t: &Thread, this: &Struct, values: &[Value]) -> PyResult<Ref<Bytes>> {
    let Compiled { layout, .. } = &*this.compiled(t)?;
    check_count(t, layout, "pack", values.len())?;
    encode_to_bytes(t, layout, values)
}

/// How errors name a direction of work.
struct Wording {
    function: &'static str,
    shortage: &'static str,
    activity: &'static str,
}

const PACKING: Wording = Wording { function: "pack_into", shortage: "no space to pack", activity: "packing" };
const UNPACKING: Wording =
    Wording { function: "unpack_from", shortage: "not enough data to unpack", activity: "unpacking" };

/// Where `size` bytes at `offset`, which counts from the end if it is negative, lie among `len`.
fn locate(t: &Thread, wording: &Wording, size: usize, offset: isize, len: usize) -> PyResult<Range<usize>> {
    let Wording { function, shortage, activity } = wording;
    match if offset < 0 { len.checked_add_signed(offset) } else { Some(offset as usize) } {
        _ if offset < 0 && size > offset.unsigned_abs() => {
            Err(struct_error!(t, "{shortage} {size} bytes at offset {offset}"))
        }
        None => Err(struct_error!(t, "offset {offset} out of range for {len}-byte buffer")),
        Some(start) if start + size <= len => Ok(start..start + size),
        Some(start) => Err(struct_error!(
            t,
            "{function} requires a buffer of at least {} bytes for {activity} {size} bytes at offset {start} \
             (actual buffer size is {len})",
            start + size
        )),
    }
}

/// Given a writable buffer, an offset and then values, encode the values there.
#[method(Struct, "pack_into(self, /, *args)")]
pub fn pack_into(t: &Thread, this: &Struct, args: &[Value]) -> PyResult<()> {
    let Compiled { layout, .. } = &*this.compiled(t)?;
    let [target, offset, values @ ..] = args else {
        return Err(struct_error!(
            t,
            "pack_into expected {} argument",
            if args.is_empty() { "buffer" } else { "offset" }
        ));
    };
    check_count(t, layout, "pack_into", values.len())?;
    let mut buffer = Buffer::writable(t, target).map_err(|_| {
        t.clear_exception();
        let name = target.unless_none().map_or("None", Value::type_name);
        error!(t, TypeError, "argument must be read-write bytes-like object, not {name}")
    })?;
    let offset = number::to_index(t, offset, exception::IndexError::static_type())?;
    let place = locate(t, &PACKING, layout.size, offset, buffer.len())?;
    // Converting a value can run Python that reads the target, so the bytes are staged.
    match [0; 64].get_mut(..layout.size) {
        Some(staged) => {
            encode(t, layout, values, staged).map(|()| buffer.as_mut_slice()[place].copy_from_slice(staged))
        }
        None => encode_to_bytes(t, layout, values)
            .map(|staged| buffer.as_mut_slice()[place].copy_from_slice(staged.as_slice())),
    }
}

/// Decode a buffer of exactly the format's size to a tuple.
#[method(Struct, "unpack(self, buffer, /)")]
pub fn unpack(t: &Thread, this: &Struct, source: &Value) -> PyResult<Ref<Tuple>> {
    let Compiled { layout, .. } = &*this.compiled(t)?;
    Buffer::with_bytes(t, source, |bytes| match bytes.len() == layout.size {
        true => Ok(decode(layout, bytes)),
        false => Err(struct_error!(t, "unpack requires a buffer of {} bytes", layout.size)),
    })
}

/// Decode the bytes at an offset in a buffer to a tuple.
#[method(Struct, "unpack_from(self, /, buffer, offset=0)")]
pub fn unpack_from(t: &Thread, this: &Struct, source: &Value, offset: isize) -> PyResult<Ref<Tuple>> {
    let Compiled { layout, .. } = &*this.compiled(t)?;
    Buffer::with_bytes(t, source, |bytes| {
        Ok(decode(layout, &bytes[locate(t, &UNPACKING, layout.size, offset, bytes.len())?]))
    })
}

#[class("_struct.unpack_iterator")]
struct Unpacker {
    header: Header,
    #[untraced]
    compiled: Rc<Compiled>,
    /// Let go at the end, so that the exporter can be resized again.
    source: Field<Option<Buffer>>,
    remaining_bytes: Cell<usize>,
}

/// Iterate over the tuples in a buffer that holds a whole number of them.
#[method(Struct, "iter_unpack(self, buffer, /)")]
pub fn iter_unpack(t: &Thread, this: &Struct, source: &Value) -> PyResult {
    let compiled = this.compiled(t)?;
    let size @ 1.. = compiled.layout.size else {
        return Err(struct_error!(t, "cannot iteratively unpack with a struct of length 0"));
    };
    let source = Buffer::readable(t, source)?;
    if source.len() % size != 0 {
        return Err(struct_error!(t, "iterative unpacking requires a buffer of a multiple of {size} bytes"));
    }
    let remaining_bytes = Cell::new(source.len());
    Ok(Unpacker { header: Header::new(), compiled, source: Field::new(Some(source)), remaining_bytes }
        .allocate()
        .into())
}

#[slot(Unpacker, iter)]
fn iter(this: &Value) -> Value {
    this.clone()
}

#[slot(Unpacker, next)]
fn next(this: &Unpacker) -> Option<Value> {
    let (source, layout) = (this.source.take()?, &this.compiled.layout);
    let remaining = this.remaining_bytes.replace(this.remaining_bytes.get().checked_sub(layout.size)?);
    let values = decode(layout, &source.as_slice()[source.len() - remaining..]);
    this.source.set(Some(source));
    Some(values.into())
}

#[method(Unpacker, "__length_hint__(self, /)")]
fn length_hint(this: &Unpacker) -> usize {
    this.remaining_bytes.get() / this.compiled.layout.size
}
