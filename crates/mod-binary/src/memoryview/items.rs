//! Indexing, slicing, searching and iterating over a view.
//!
//! Converting an index or a value can run Python that releases the view, so the memory is asked for again afterwards.

use super::comparison::have_same_shape;
use crate::scalar::{self, Fault, MAX_ITEM_SIZE};
use std::cell::Cell;
use taipan_core::buffer::{MemoryView, View};
use taipan_core::prelude::*;
use taipan_core::{Slice, slice};
use taipan_numeric::packing::{ByteOrder, Scalar};

#[inline]
fn item_type(t: &Thread, view: &View) -> PyResult<Scalar> {
    let scalar = super::native_scalar(view.format().to_bytes());
    scalar.filter(|scalar| usize::from(scalar.size) == view.item_size()).ok_or_else(|| unsupported(t, view))
}

#[cold]
fn unsupported(t: &Thread, view: &View) -> Raised {
    let format = view.format().to_string_lossy();
    match format.strip_prefix('@').unwrap_or(&format) {
        code if code.len() == 1 => error!(t, NotImplementedError, "memoryview: format {code} not supported"),
        _ => error!(t, NotImplementedError, "memoryview: unsupported format {format}"),
    }
}

#[inline]
fn read(t: &Thread, this: &MemoryView, position: usize) -> PyResult {
    let view = this.view(t)?;
    Ok(scalar::decode(item_type(t, view)?.kind, ByteOrder::NATIVE, view.item(position)))
}

fn write(t: &Thread, this: &MemoryView, position: usize, value: &Value) -> PyResult<()> {
    let scalar = item_type(t, this.view(t)?)?;
    let item = &mut [0; MAX_ITEM_SIZE][..scalar.size.into()];
    let is_wrong_type = match scalar::encode(t, scalar, ByteOrder::NATIVE, value, item) {
        Ok(()) => None,
        Err(Fault::TooLarge(_)) if scalar.code == b'f' => None,
        Err(Fault::Raised) if t.exception_is::<exception::TypeError>() => Some(true),
        Err(Fault::Raised)
            if t.exception_is::<exception::OverflowError>() || t.exception_is::<exception::ValueError>() =>
        {
            Some(false)
        }
        Err(Fault::Raised) => return Err(Raised),
        Err(fault) => Some(matches!(fault, Fault::NotBytes)),
    };
    let code = char::from(scalar.code);
    match is_wrong_type.inspect(|_| t.clear_exception()) {
        Some(true) => raise!(t, TypeError, "memoryview: invalid type for format '{code}'"),
        Some(false) => raise!(t, ValueError, "memoryview: invalid value for format '{code}'"),
        None => this.view(t).map(|view| view.set_item(position, item)),
    }
}

/// The position, in C order, of the item that has one of these indices for each dimension.
#[inline]
fn position(t: &Thread, this: &MemoryView, indices: &[Value]) -> PyResult<usize> {
    indices.iter().enumerate().try_fold(0, |position, (dimension, index)| {
        let index = number::to_index(t, index, exception::IndexError::static_type())?;
        let extent = this.view(t)?.extent(dimension);
        match scalar::resolve_index(index, extent) {
            Some(index) => Ok(position * extent + index),
            None => raise!(t, IndexError, "index out of bounds on dimension {}", dimension + 1),
        }
    })
}

enum Key<'a> {
    Item(usize),
    Slice(&'a Slice),
    /// `...` on a view without dimensions.
    Whole,
    /// One index where there are several dimensions.
    Row,
    Slices,
}

#[inline]
fn classify<'a>(t: &Thread, this: &MemoryView, key: &'a Value) -> PyResult<Key<'a>> {
    let dimensions = this.view(t)?.dimensions();
    if dimensions == 1 && number::has_index(key) {
        return position(t, this, std::slice::from_ref(key)).map(Key::Item);
    }
    Ok(match key.downcast::<Tuple>().map(Tuple::as_slice) {
        Some([]) if dimensions == 0 => Key::Item(0),
        _ if dimensions == 0 && key.is(&Value::ellipsis()) => Key::Whole,
        _ if dimensions == 0 => raise!(t, TypeError, "invalid indexing of 0-dim memory"),
        Some(indices) if indices.iter().all(number::has_index) => match indices.len() {
            count if count < dimensions => raise!(t, NotImplementedError, "sub-views are not implemented"),
            count if count > dimensions => {
                raise!(t, TypeError, "cannot index {dimensions}-dimension view with {count}-element tuple")
            }
            _ => Key::Item(position(t, this, indices)?),
        },
        Some(keys) if keys.iter().all(Value::is_exactly::<Slice>) => Key::Slices,
        _ if number::has_index(key) => Key::Row,
        _ => Key::Slice(key.downcast().ok_or_else(|| error!(t, TypeError, "memoryview: invalid slice key"))?),
    })
}

fn slice_of(t: &Thread, this: &MemoryView, slice: &Slice) -> PyResult<Ref<MemoryView>> {
    // Bounds that run Python may release this view, which must not affect a slice that was begun before.
    let is_plain = |bound: &Value| bound.is_small() || bound.is_none();
    let source = if [&slice.start, &slice.stop, &slice.step].into_iter().all(is_plain) {
        this.to_ref()
    } else {
        this.duplicate(t, false)?
    };
    let bounds = slice.bounds(t)?;
    source.slice(t, bounds.within(source.view(t)?.extent(0)))
}

fn no_rows(t: &Thread) -> Raised {
    error!(t, NotImplementedError, "multi-dimensional sub-views are not implemented")
}

#[slot(MemoryView, get_item)]
fn get_item(t: &Thread, this: &MemoryView, key: &Value) -> PyResult {
    match classify(t, this, key)? {
        Key::Item(position) => read(t, this, position),
        Key::Slice(slice) => slice_of(t, this, slice).map(Value::from),
        Key::Whole => Ok(this.to_value()),
        Key::Row => Err(no_rows(t)),
        Key::Slices => raise!(t, NotImplementedError, "multi-dimensional slicing is not implemented"),
    }
}

#[slot(MemoryView, set_item)]
fn set_item(t: &Thread, this: &MemoryView, key: &Value, value: Option<&Value>) -> PyResult<()> {
    if !this.view(t)?.is_writable() {
        raise!(t, TypeError, "cannot modify read-only memory");
    }
    let Some(value) = value else { raise!(t, TypeError, "cannot delete memory") };
    match classify(t, this, key)? {
        Key::Item(position) => write(t, this, position, value),
        Key::Whole => write(t, this, 0, value),
        Key::Slice(slice) if this.view(t)?.dimensions() == 1 => assign_slice(t, this, slice, value),
        Key::Row => raise!(t, NotImplementedError, "sub-views are not implemented"),
        _ => raise!(t, NotImplementedError, "memoryview slice assignments are currently restricted to ndim = 1"),
    }
}

fn assign_slice(t: &Thread, this: &MemoryView, slice: &Slice, value: &Value) -> PyResult<()> {
    let (source, bounds) = (Buffer::strided(t, value)?, slice.bounds(t)?);
    let target = this.slice(t, bounds.within(this.view(t)?.extent(0)))?;
    let (source, target) = (source.view(), target.view(t)?);
    let [source_format, target_format] =
        [source, target].map(|view| view.format().to_bytes()).map(|it| it.strip_prefix(b"@").unwrap_or(it));
    if source_format != target_format || source.item_size() != target.item_size() || !have_same_shape(source, target) {
        raise!(t, ValueError, "memoryview assignment: lvalue and rvalue have different structures");
    }
    target.copy_from(source);
    Ok(())
}

#[slot(MemoryView, length)]
fn length(t: &Thread, this: &MemoryView) -> PyResult<usize> {
    this.view(t)?.shape().next().ok_or_else(|| error!(t, TypeError, "0-dim memory has no length"))
}

/// Give the items as a list, nested as deep as there are dimensions.
#[method(MemoryView, "tolist(self, /)")]
fn to_list(t: &Thread, this: &MemoryView) -> PyResult {
    fn nest(view: &View, scalar: Scalar, dimension: usize, position: usize) -> Value {
        let item = |position| scalar::decode(scalar.kind, ByteOrder::NATIVE, view.item(position));
        let Some(extent) = view.shape().nth(dimension) else { return item(position) };
        let is_innermost = dimension + 1 == view.dimensions();
        let entry = |position| if is_innermost { item(position) } else { nest(view, scalar, dimension + 1, position) };
        List::from_fn(extent, |index| entry(position * extent + index)).into()
    }
    let view = this.view(t)?;
    Ok(match (item_type(t, view)?, view.as_slice()) {
        (Scalar { code: b'B', .. }, Some(bytes)) if view.dimensions() == 1 => {
            List::from_fn(bytes.len(), |at| bytes[at].into()).into()
        }
        (scalar, _) => nest(view, scalar, 0, 0),
    })
}

/// Count the items that equal a value.
#[method(MemoryView, "count(self, value, /)")]
fn count(t: &Thread, this: &Value, value: &Value) -> PyResult<usize> {
    let mut count = 0;
    ops::for_each(t, this, |item| ops::same_or_equal(t, &item, value).map(|equal| count += usize::from(equal)))?;
    Ok(count)
}

/// Find the first item that equals a value, or raise ValueError.
#[method(MemoryView, "index(self, value, start=0, stop=sys.maxsize, /)")]
fn index(t: &Thread, this: &MemoryView, value: &Value, start: &Value, stop: Option<&Value>) -> PyResult<usize> {
    let read_bound = |bound| number::to_isize_clamped(t, &slice::exact_bound(t, bound)?);
    let (start, stop) = (read_bound(start)?, stop.map_or(Ok(isize::MAX), read_bound)?);
    let len = match this.view(t)?.dimensions() {
        0 => raise!(t, TypeError, "invalid lookup on 0-dim memory"),
        1 => length(t, this)?,
        _ => raise!(t, NotImplementedError, "multi-dimensional lookup is not implemented"),
    };
    for position in scalar::clamp_position(start, len)..scalar::clamp_position(stop, len) {
        if ops::same_or_equal(t, &read(t, this, position)?, value)? {
            return Ok(position);
        }
    }
    raise!(t, ValueError, "memoryview.index(x): x not found")
}

#[class("memory_iterator")]
struct Items {
    header: Header,
    /// Let go at the end.
    source: Field<Option<Ref<MemoryView>>>,
    #[untraced]
    scalar: Scalar,
    position: Cell<usize>,
    len: usize,
}

#[slot(MemoryView, iter)]
fn iter(t: &Thread, this: &MemoryView) -> PyResult<Ref<Items>> {
    let view = this.view(t)?;
    let (scalar, len) = match view.dimensions() {
        0 => raise!(t, TypeError, "invalid indexing of 0-dim memory"),
        1 => (item_type(t, view)?, view.extent(0)),
        _ => return Err(no_rows(t)),
    };
    Ok(Items { header: Header::new(), source: Field::new(Some(this.to_ref())), scalar, position: Cell::new(0), len }
        .allocate())
}

#[slot(Items, iter)]
fn items_iter(this: &Value) -> Value {
    this.clone()
}

#[slot(Items, next)]
fn items_next(t: &Thread, this: &Items) -> PyResult<Option<Value>> {
    let Some(source) = this.source.get().filter(|_| this.position.get() < this.len) else {
        this.source.set(None);
        return Ok(None);
    };
    let item = source.view(t)?.item(this.position.replace(this.position.get() + 1));
    Ok(Some(scalar::decode(this.scalar.kind, ByteOrder::NATIVE, item)))
}
