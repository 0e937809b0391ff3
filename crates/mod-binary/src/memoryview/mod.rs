//! What Python sees of `memoryview`. The payload and its geometry are in the core.

mod cast;
mod comparison;
mod items;

use taipan_core::buffer::{MemoryView, Order, View};
use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;
use taipan_numeric::packing::{Kind, Scalar};

#[module_init(BUILTINS)]
fn add_class(_t: &Thread, builtins: &Module) -> PyResult<()> {
    builtins.add_class::<MemoryView>();
    Ok(())
}

/// The type that a format names, if it is one native number, bool or character.
#[inline]
fn native_scalar(format: &[u8]) -> Option<Scalar> {
    let (&[code] | &[b'@', code]) = format else { return None };
    Scalar::native(code)
        .filter(|scalar| !matches!(scalar.kind, Kind::Complex | Kind::Bytes | Kind::Pascal | Kind::Padding))
}

fn is_byte_format(view: &View) -> bool {
    native_scalar(view.format().to_bytes()).is_some_and(|scalar| matches!(scalar.code, b'B' | b'b' | b'c'))
}

#[slot(MemoryView, construct, "memoryview(object)")]
#[slot(MemoryView, new, "memoryview(object)")]
fn new(t: &Thread, _class: &Type, object: &Value) -> PyResult<Ref<MemoryView>> {
    MemoryView::of(t, object)
}

/// Make a view by a request with the given buffer flags.
#[class_method(MemoryView, "_from_flags(cls, /, object, flags)")]
fn from_flags(t: &Thread, _class: &Type, object: &Value, flags: i32) -> PyResult<Ref<MemoryView>> {
    MemoryView::request(t, object, flags)
}

#[slot(MemoryView, repr)]
fn repr(this: &MemoryView) -> String {
    format!("<{}memory at {this:p}>", if this.is_released() { "released " } else { "" })
}

/// Let go of the memory. The view is then of no further use.
#[method(MemoryView, "release(self, /)")]
fn release(t: &Thread, this: &MemoryView) -> PyResult<()> {
    this.release(t)
}

#[method(MemoryView, "__enter__(self, /)")]
fn enter(t: &Thread, this: &MemoryView) -> PyResult {
    this.view(t).map(|_| this.to_value())
}

/// Let go of the memory.
#[method(MemoryView, "__exit__(self, /, *exc_info)")]
fn exit(t: &Thread, this: &MemoryView, _exception: &[Value]) -> PyResult<()> {
    this.release(t)
}

/// Make a view of the same memory that cannot write to it.
#[method(MemoryView, "toreadonly(self, /)")]
fn to_read_only(t: &Thread, this: &MemoryView) -> PyResult<Ref<MemoryView>> {
    this.duplicate(t, true)
}

/// Copy the items to bytes, in 'C' order, in 'F' (Fortran) order, or with 'A' in whichever they already have.
#[method(MemoryView, "tobytes(self, /, order='C')")]
fn to_bytes(t: &Thread, this: &MemoryView, order: Option<&Value>) -> PyResult<Ref<Bytes>> {
    let view = this.view(t)?;
    let order = match order.and_then(Value::unless_none).map(|order| order.downcast::<Str>().ok_or(order)) {
        None => Order::C,
        Some(Err(order)) => {
            raise!(t, TypeError, "tobytes() argument 'order' must be str or None, not {}", order.type_name())
        }
        Some(Ok(name)) => match name.as_ascii() {
            Some("A") if !view.is_contiguous(Order::Fortran) => Order::C,
            Some("A" | "F") => Order::Fortran,
            Some("C") => Order::C,
            _ => raise!(t, ValueError, "order must be 'C', 'F' or 'A'"),
        },
    };
    Bytes::overwrite(t, view.len(), |out| view.gather(order, out))
}

/// Write the bytes in hexadecimal, as `bytes.hex` does.
///
/// >>> memoryview(b'snake')[1:4].hex(' ')
/// '6e 61 6b'
#[method(MemoryView, "hex(self, /, sep=?, bytes_per_sep=1)")]
fn hex(t: &Thread, this: &MemoryView, args: Args) -> PyResult {
    let hold = Buffer::strided(t, &this.as_value())?;
    if let Some(bytes) = hold.view().as_slice().filter(|_| args.is_empty()) {
        return Str::try_from_text(t, Text::Latin1(&taipan_text::hex::encode(bytes))).map(Value::from);
    }
    ops::call_method(t, &to_bytes(t, this, None)?.as_value(), intern!("hex"), args)
}

#[slot(MemoryView, hash)]
fn hash(t: &Thread, this: &MemoryView) -> PyResult<i64> {
    if this.hash.get() == -1 {
        let hold = Buffer::strided(t, &this.as_value())?;
        if hold.view().is_writable() {
            raise!(t, ValueError, "cannot hash writable memoryview object");
        }
        if !is_byte_format(hold.view()) {
            raise!(t, ValueError, "memoryview: hashing is restricted to formats 'B', 'b' or 'c'");
        }
        ops::hash(t, &this.owner(t)?)?;
        this.hash.set(to_bytes(t, this, None)?.hash());
    }
    Ok(this.hash.get())
}

/// The object whose memory this is.
#[getter(MemoryView, "obj")]
fn owner(t: &Thread, this: &MemoryView) -> PyResult {
    this.owner(t)
}

macro_rules! attributes {
    ($($(#[doc = $doc:tt])+ $function:ident $name:tt: |$view:pat_param| $value:expr;)*) => {$(
        $(#[doc = $doc])+
        #[getter(MemoryView, $name)]
        fn $function(t: &Thread, this: &MemoryView) -> PyResult {
            let $view = this.view(t)?;
            Ok(Value::from($value))
        }
    )*};
}

attributes! {
    /// The number of bytes in all the items.
    byte_count "nbytes": |view| view.len();
    /// Whether writing is refused.
    is_read_only "readonly": |view| !view.is_writable();
    /// The number of bytes in one item.
    item_size "itemsize": |view| view.item_size();
    /// The type of an item, in the syntax of the module `struct`.
    format "format": |view| &*view.format().to_string_lossy();
    /// The number of dimensions.
    dimensions "ndim": |view| view.dimensions();
    /// The number of items along each dimension.
    shape "shape": |view| Tuple::from_fn(view.dimensions(), |at| view.extent(at).into());
    /// The distance in bytes between neighbours along each dimension.
    strides "strides": |view| Tuple::from_fn(view.dimensions(), |at| view.stride(at).into());
    /// The offsets of arrays that hold pointers to their rows. There are none.
    suboffsets "suboffsets": |_| Tuple::empty();
    /// Whether the items lie without gaps, with the last index varying fastest.
    is_c_contiguous "c_contiguous": |view| view.is_contiguous(Order::C);
    /// Whether the items lie without gaps, with the first index varying fastest.
    is_fortran_contiguous "f_contiguous": |view| view.is_contiguous(Order::Fortran);
    /// Whether the items lie without gaps, in either order.
    is_contiguous "contiguous": |view| view.is_contiguous(Order::C) || view.is_contiguous(Order::Fortran);
}

taipan_mod_typing::class_getitem!(MemoryView);
