//! `memoryview.cast`.

use super::{is_byte_format, native_scalar};
use std::ffi::CStr;
use taipan_core::buffer::{MAX_DIMENSIONS, MemoryView, Order};
use taipan_core::prelude::*;

/// Every format that a cast can give, as the C strings that a view points to. Each also serves without its `@`.
const FORMATS: [&CStr; 18] = [
    c"@B", c"@b", c"@c", c"@?", c"@h", c"@H", c"@i", c"@I", c"@l", c"@L", c"@q", c"@Q", c"@n", c"@N", c"@P", c"@e",
    c"@f", c"@d",
];

fn read_shape(t: &Thread, shape: &Value) -> PyResult<Vec<Value>> {
    let extents = match (shape.downcast::<List>(), shape.downcast::<Tuple>()) {
        (Some(list), _) => list.to_vec(),
        (_, Some(tuple)) => tuple.as_slice().to_vec(),
        _ => raise!(t, TypeError, "shape must be a list or a tuple"),
    };
    if extents.len() > MAX_DIMENSIONS {
        raise!(t, ValueError, "memoryview: number of dimensions must not exceed {MAX_DIMENSIONS}");
    }
    Ok(extents)
}

/// Checks that a shape holds exactly `count` items.
fn check_shape(t: &Thread, shape: &[Value], item_size: usize, count: usize) -> PyResult<Vec<usize>> {
    let (mut extents, mut size) = (Vec::new(), item_size as isize);
    for extent in shape {
        if !number::is_int(extent) {
            raise!(t, TypeError, "memoryview.cast(): elements of shape must be integers");
        }
        let extent @ 1.. = number::to_isize(t, extent)? else {
            raise!(t, ValueError, "memoryview.cast(): elements of shape must be integers > 0");
        };
        size = size
            .checked_mul(extent)
            .ok_or_else(|| error!(t, ValueError, "memoryview.cast(): product(shape) > SSIZE_MAX"))?;
        extents.push(extent as usize);
    }
    if size as usize != count * item_size {
        raise!(t, TypeError, "memoryview: product(shape) * itemsize != buffer size");
    }
    Ok(extents)
}

/// View the same memory as items of another type, or in another shape. One of the two types must be a byte.
#[method(MemoryView, "cast(self, /, format, shape=?)")]
fn cast(t: &Thread, this: &MemoryView, format: &Str, shape: Option<&Value>) -> PyResult<Ref<MemoryView>> {
    let view = this.view(t)?;
    if !view.is_contiguous(Order::C) {
        raise!(t, TypeError, "memoryview: casts are restricted to C-contiguous views");
    }
    if (shape.is_some() || view.dimensions() != 1) && view.shape().any(|extent| extent == 0) {
        raise!(t, TypeError, "memoryview: cannot cast view with zeros in shape or strides");
    }
    let shape = shape.map(|shape| read_shape(t, shape)).transpose()?;
    if view.dimensions() != 1 && shape.as_ref().is_some_and(|shape| shape.len() != 1) {
        raise!(t, TypeError, "memoryview: cast must be 1D -> ND or ND -> 1D");
    }
    if !format.is_ascii() {
        format.encode(t, "ascii", "strict")?;
    }
    let format = format.to_str(t)?.as_bytes();
    let spelled = |known: &&CStr| known.to_bytes().last() == format.last();
    let known = FORMATS.iter().copied().find(spelled).map(|known| if format.len() == 1 { &known[1..] } else { known });
    let Some((format, scalar)) = known.zip(native_scalar(format)) else {
        raise!(
            t,
            ValueError,
            "memoryview: destination format must be a native single character format prefixed with an optional '@'"
        );
    };
    if !is_byte_format(view) && !matches!(scalar.code, b'B' | b'b' | b'c') {
        raise!(t, TypeError, "memoryview: cannot cast between two non-byte formats");
    }
    let item_size = usize::from(scalar.size);
    if view.len() % item_size != 0 {
        raise!(t, TypeError, "memoryview: length is not a multiple of itemsize");
    }
    let count = view.len() / item_size;
    match shape {
        Some(shape) => this.reshape(t, format, item_size, &check_shape(t, &shape, item_size, count)?),
        None => this.reshape(t, format, item_size, &[count]),
    }
}
