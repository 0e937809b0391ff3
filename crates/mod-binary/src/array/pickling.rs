//! Pickling an array as its bytes, with a code that says how the machine that wrote them stores an item.

use super::item::{self, ITEM_TYPES, ItemType};
use super::{ARRAY, Array, conversion};
use crate::scalar;
use taipan_core::import::import_attribute;
use taipan_core::prelude::*;
use taipan_numeric::packing::{ByteOrder, Kind};

/// An encoding of items. Its code is its index in [`MACHINE_FORMATS`], and is fixed by the pickles that exist.
#[derive(Clone, Copy, PartialEq)]
struct MachineFormat(Kind, u8, ByteOrder);

const MACHINE_FORMATS: [MachineFormat; 22] = {
    use ByteOrder::{Big, Little};
    use Kind::{Char, Float, Signed, Unsigned};
    use MachineFormat as F;
    #[rustfmt::skip]
    let formats = [
        F(Unsigned, 1, ByteOrder::NATIVE), F(Signed, 1, ByteOrder::NATIVE),
        F(Unsigned, 2, Little), F(Unsigned, 2, Big), F(Signed, 2, Little), F(Signed, 2, Big),
        F(Unsigned, 4, Little), F(Unsigned, 4, Big), F(Signed, 4, Little), F(Signed, 4, Big),
        F(Unsigned, 8, Little), F(Unsigned, 8, Big), F(Signed, 8, Little), F(Signed, 8, Big),
        F(Float, 4, Little), F(Float, 4, Big), F(Float, 8, Little), F(Float, 8, Big),
        F(Char, 2, Little), F(Char, 2, Big), F(Char, 4, Little), F(Char, 4, Big),
    ];
    formats
};

fn machine_format(item_type: &ItemType) -> MachineFormat {
    MachineFormat(
        if item_type.is_text() { Kind::Char } else { item_type.scalar.kind },
        item_type.scalar.size,
        ByteOrder::NATIVE,
    )
}

#[method(Array, "__reduce_ex__(self, value, /)")]
fn reduce(t: &Thread, this: &Array, protocol: &Value) -> PyResult {
    if !number::is_int(protocol) {
        raise!(t, TypeError, "__reduce_ex__ argument should be an integer");
    }
    let state = ops::find_attribute(t, &this.as_value(), intern!("__dict__"))?;
    let (class, typecode) = (this.class().to_ref(), this.item_type.name());
    match MACHINE_FORMATS.iter().position(|&known| known == machine_format(this.item_type)) {
        Some(code) if number::to_i64(t, protocol)? >= 3 => {
            let args = tuple![class, typecode, code, conversion::to_bytes(t, this)?];
            Ok((import_attribute(t, "array", "_array_reconstructor")?, args, state).into())
        }
        _ => Ok((class, (typecode, conversion::to_list(t, this)?), state).into()),
    }
}

/// Rebuild a pickled array.
#[function(ARRAY, "_array_reconstructor(arraytype, typecode, mformat_code, items, /)")]
fn reconstruct(t: &Thread, class: &Value, typecode: &Value, code: i32, items: &Value) -> PyResult<Ref<Array>> {
    let named = ItemType::named(item::character(t, typecode, "_array_reconstructor() argument 2")?);
    let Some(class) = class.downcast::<Type>() else {
        raise!(t, TypeError, "first argument must be a type object, not {}", class.type_name());
    };
    if !class.is_subtype(Array::static_type()) {
        raise!(t, TypeError, "{} is not a subtype of array.array", class.name());
    }
    let Some(item_type) = named else { raise!(t, ValueError, "second argument must be a valid type code") };
    let Some(&format) = MACHINE_FORMATS.get(code as usize) else {
        raise!(t, ValueError, "third argument must be a valid machine format code.");
    };
    let Some(bytes) = items.downcast::<Bytes>() else {
        raise!(t, TypeError, "fourth argument should be bytes, not {}", items.type_name());
    };
    if format == machine_format(item_type) {
        return super::create(t, class, typecode, Some(items));
    }
    let (item_type, initial) = translate(t, item_type, format, bytes.as_slice())?;
    super::create(t, class, &item_type.name().as_value(), Some(&initial))
}

/// Decodes another machine's items. Integers keep their size, whatever this machine calls it.
fn translate(
    t: &Thread,
    named: &'static ItemType,
    format: MachineFormat,
    bytes: &[u8],
) -> PyResult<(&'static ItemType, Value)> {
    let MachineFormat(kind, size, order) = format;
    if !bytes.len().is_multiple_of(size.into()) {
        raise!(t, ValueError, "string length is not a multiple of itemsize");
    }
    if kind == Kind::Char {
        let encoding = format!("utf-{}-{}", size * 8, if order == ByteOrder::Little { "le" } else { "be" });
        return Ok((named, Str::decode(t, bytes, &encoding, "surrogatepass")?.into()));
    }
    let is_alike = |known: &&ItemType| machine_format(known) == MachineFormat(kind, size, ByteOrder::NATIVE);
    let item_type = ITEM_TYPES.iter().rfind(is_alike).filter(|_| kind != Kind::Float).unwrap_or(named);
    Ok((
        item_type,
        List::from_vec(bytes.chunks(size.into()).map(|item| scalar::decode(kind, order, item)).collect()).into(),
    ))
}
