//! Arrays, and the rows of items that they share with pointers.

use crate::abi::{Classes, MAX_IN_REGISTERS};
use crate::ctype::{CType, Geometry, Kind, Metaclass, begin_initializing};
use crate::data::{CData, Place};
use crate::scalar::Basic;
use crate::{assigned, wide};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use taipan_ccall::Number;
use taipan_core::descriptor::GetSetDescriptor;
use taipan_core::native::{GetterFn, SetterFn};
use taipan_core::prelude::*;
use taipan_core::slice::{Slice, Span};
use taipan_core::weakref::WeakRef;

/// The metaclass of arrays.
#[class("_ctypes.PyCArrayType", base = Metaclass, subclassable)]
pub struct ArrayType;

/// The base of arrays. Multiply a C type by a length to get one, or set `_type_` and `_length_` in a subclass.
#[class("_ctypes.Array", base = CData, subclassable)]
pub struct Array;

taipan_mod_typing::class_getitem!(Array);

/// The array classes that have been made of one type, by their lengths.
#[derive(Default)]
pub struct ArrayClasses(RefCell<HashMap<isize, Ref<WeakRef>>>);

impl ArrayClasses {
    fn get(&self, length: isize) -> Option<Value> {
        self.0.borrow().get(&length)?.upgrade()
    }

    fn insert(&self, length: isize, class: Ref<WeakRef>) {
        let mut classes = self.0.borrow_mut();
        let capacity = classes.capacity();
        if classes.len() == capacity {
            classes.retain(|_, class| class.upgrade().is_some());
            classes.reserve(capacity / 2);
        }
        classes.insert(length, class);
    }
}

#[slot(Metaclass, repeat)]
fn array_of(t: &Thread, item: &Type, length: isize) -> PyResult {
    if length < 0 {
        raise!(t, ValueError, "Array length must be >= 0, not {length}");
    }
    let Some(ctype) = CType::of(item) else { raise!(t, TypeError, "_type_ must have storage info") };
    if let Some(class) = ctype.array_classes.get(length) {
        return Ok(class);
    }
    let namespace = Dict::new();
    namespace.set_str(intern!("_length_"), length.into());
    namespace.set_str(intern!("_type_"), item.to_value());
    let name = format!("{}_Array_{length}", item.name());
    let class = call!(t, &ArrayType::static_type().as_value(), name, (Array::static_type(),), namespace)?;
    ctype.array_classes.insert(length, WeakRef::new(t, &class, None)?);
    Ok(class)
}

fn declared_length(t: &Thread, class: &Type) -> PyResult<usize> {
    match ops::find_attribute(t, &class.as_value(), intern!("_length_"))? {
        None => raise!(t, AttributeError, "class must define a '_length_' attribute"),
        Some(length) if !number::is_int(&length) => raise!(t, TypeError, "The '_length_' attribute must be an integer"),
        Some(length) if number::is_negative(&length) => {
            raise!(t, ValueError, "The '_length_' attribute must not be negative")
        }
        Some(length) => number::as_i64(&length)
            .map(|length| length as usize)
            .ok_or_else(|| error!(t, OverflowError, "The '_length_' attribute is too large")),
    }
}

#[slot(ArrayType, init, "PyCArrayType(*args, **kwargs)")]
fn initialize_class(t: &Thread, class: &Type, args: Args) -> PyResult<()> {
    begin_initializing(t, class, args)?;
    let length = declared_length(t, class)?;
    let Some(item_class) = ops::find_attribute(t, &class.as_value(), intern!("_type_"))? else {
        raise!(t, AttributeError, "class must define a '_type_' attribute");
    };
    let Some(item) = CType::of_class(&item_class) else { raise!(t, TypeError, "_type_ must have storage info") };
    let Some(size) = item.size.get().checked_mul(length).filter(|&size| isize::try_from(size).is_ok()) else {
        raise!(t, OverflowError, "array too large");
    };
    let inner = item.geometry.get();
    let shape = [&[length], &inner.shape[..]].concat();
    let ctype = CType::new(Kind::Array, Rc::new(Geometry { format: inner.format.clone(), shape, ..*inner }));
    let mut classes = Classes::default();
    (0..length.min(MAX_IN_REGISTERS)).for_each(|at| classes.include(item.classes.get(), at * item.size.get(), true));
    ctype.classes.set(classes);
    ctype.size.set(size);
    ctype.alignment.set(item.alignment.get());
    ctype.length.set(length);
    ctype.has_pointer.set(item.has_pointer.get());
    ctype.item.set(item_class.downcast().map(Type::to_ref));
    ctype.attach(t, class)?;

    let add = |name, doc, get: GetterFn, set: SetterFn| {
        let descriptor = GetSetDescriptor::new(class, name, doc, get, Some(set));
        ops::set_attribute(t, &class.as_value(), &Str::interned(name), &descriptor.into())
    };
    match item.basic() {
        Some(Basic::Char) => {
            add("raw", "All the bytes.", get_raw, set_raw)?;
            add("value", "The bytes before the first NUL.", get_bytes, set_bytes)
        }
        Some(Basic::WideChar) => add("value", "The text before the first NUL.", get_text, set_text),
        _ => Ok(()),
    }
}

fn data<'a>(t: &Thread, this: &'a Value) -> PyResult<&'a CData> {
    this.downcast().ok_or_else(|| error!(t, TypeError, "not a ctype instance"))
}

pub fn until_nul(bytes: &[u8]) -> &[u8] {
    std::ffi::CStr::from_bytes_until_nul(bytes).map_or(bytes, std::ffi::CStr::to_bytes)
}

fn get_raw(t: &Thread, this: &Value) -> PyResult {
    Ok(data(t, this)?.with_bytes(|bytes| Bytes::new(bytes)).into())
}

fn overwrite(t: &Thread, this: &CData, bytes: &[u8]) -> PyResult<()> {
    if bytes.len() > this.size() {
        raise!(t, ValueError, "byte string too long");
    }
    // SAFETY: a slice has the length that it says.
    unsafe { this.fill_from(bytes.as_ptr(), bytes.len()) };
    Ok(())
}

fn set_raw(t: &Thread, this: &Value, value: Option<&Value>) -> PyResult<()> {
    let Some(value) = value else {
        raise!(t, AttributeError, "attribute 'raw' of '{}' objects cannot be deleted", this.type_name());
    };
    Buffer::with_bytes(t, value, |bytes| overwrite(t, data(t, this)?, bytes))
}

fn get_bytes(t: &Thread, this: &Value) -> PyResult {
    Ok(data(t, this)?.with_bytes(|bytes| Bytes::new(until_nul(bytes))).into())
}

fn set_bytes(t: &Thread, this: &Value, value: Option<&Value>) -> PyResult<()> {
    let (this, value) = (data(t, this)?, assigned(t, value)?);
    let Some(bytes) = value.downcast::<Bytes>() else {
        raise!(t, TypeError, "bytes expected instead of {} instance", value.type_name());
    };
    overwrite(t, this, bytes.as_slice())?;
    this.with_bytes(|room| room.iter_mut().skip(bytes.len()).take(1).for_each(|end| *end = 0));
    Ok(())
}

fn get_text(t: &Thread, this: &Value) -> PyResult {
    let this = data(t, this)?;
    // SAFETY: the limit is the instance's size.
    unsafe { wide::read(t, this.start(), this.size() / wide::UNIT) }
}

fn set_text(t: &Thread, this: &Value, value: Option<&Value>) -> PyResult<()> {
    let (this, text) = (data(t, this)?, wide::argument(t, assigned(t, value)?)?);
    if text.len() > this.size() / wide::UNIT {
        raise!(t, ValueError, "string too long");
    }
    this.with_bytes(|room| wide::write(text, room));
    Ok(())
}

/// The items of an array, or those that a pointer points to. Its users check the indices that can be checked.
pub struct Row<'a> {
    whole: &'a CData,
    item: Ref<Type>,
    start: *mut u8,
    stride: usize,
}

impl<'a> Row<'a> {
    /// # Safety
    /// Every index that is used must be that of an item, or the program must have vouched for it.
    #[inline]
    pub unsafe fn new(whole: &'a CData, item: Ref<Type>, start: *mut u8, stride: usize) -> Self {
        Self { whole, item, start, stride }
    }

    #[inline]
    fn address(&self, index: isize) -> *mut u8 {
        self.start.wrapping_offset(index.wrapping_mul(self.stride as isize))
    }

    #[inline]
    pub fn place(&self, index: isize) -> Place<'_> {
        // SAFETY: the promise made to `new`.
        unsafe { Place::new(self.whole, index, &self.item, self.address(index)) }
    }

    #[inline]
    pub fn set(&self, t: &Thread, index: isize, value: &Value) -> PyResult<()> {
        self.place(index).set(t, value, self.stride)
    }

    fn basic(&self) -> Option<Basic> {
        CType::of(&self.item)?.basic()
    }

    /// Characters come as a string, and other items as a list.
    pub fn slice(&self, t: &Thread, span: Span) -> PyResult {
        let indices = (0..span.len as isize).map(|at| span.start.wrapping_add(at.wrapping_mul(span.step)));
        match self.basic() {
            Some(Basic::Char) => Ok(Bytes::overwrite(t, span.len, |room| match span.step {
                // SAFETY: the promise made to `new`.
                1 if span.len > 0 => unsafe { room.as_mut_ptr().copy_from(self.address(span.start), span.len) },
                // SAFETY: the promise made to `new`.
                _ => room.iter_mut().zip(indices).for_each(|(byte, at)| *byte = unsafe { self.address(at).read() }),
            })?
            .into()),
            // SAFETY: the promise made to `new`.
            Some(Basic::WideChar) if span.step == 1 => unsafe {
                wide::read_exactly(t, self.address(span.start), span.len)
            },
            Some(Basic::WideChar) => {
                // SAFETY: the promise made to `new`.
                let units = indices.map(|at| unsafe { self.address(at).cast::<u32>().read_unaligned() });
                wide::decode(t, &units.collect::<Vec<_>>())
            }
            _ => {
                let list = List::new();
                list.reserve(t, span.len)?;
                for at in indices {
                    list.push(self.place(at).get(t)?);
                }
                Ok(list.into())
            }
        }
    }
}

/// An array's items, and how many they are.
#[inline]
fn items<'a>(t: &Thread, this: &'a CData) -> PyResult<(Row<'a>, usize)> {
    let ctype = this.ctype(t)?;
    let Some(item) = ctype.item.get().filter(|_| matches!(ctype.kind, Kind::Array)) else {
        raise!(t, TypeError, "abstract class");
    };
    let (length, stride) = (ctype.length.get(), CType::concrete(t, &item)?.size.get());
    if length.checked_mul(stride) != Some(ctype.size.get()) {
        raise!(t, TypeError, "'{}' was given its fields after this array of it was declared", item.name());
    }
    // SAFETY: every caller keeps below `length`, and the instance has room for that many.
    Ok((unsafe { Row::new(this, item, this.start(), stride) }, length))
}

#[inline]
fn position(t: &Thread, key: &Value, length: usize) -> PyResult<isize> {
    let index = number::to_index(t, key, exception::IndexError::static_type())?;
    let index = if index < 0 { index + length as isize } else { index };
    if (index as usize) < length { Ok(index) } else { raise!(t, IndexError, "invalid index") }
}

#[slot(Array, new, "Array(*args, **kwargs)")]
fn new(t: &Thread, class: &Type, _args: Args) -> PyResult<Ref<CData>> {
    CData::zeroed(t, class)
}

#[slot(Array, init, "Array(*args, **kwargs)")]
fn initialize(t: &Thread, this: &CData, args: Args) -> PyResult<()> {
    if this.class().dispatches(taipan_core::types::SlotId::set_item) {
        let mut given = args.positional().iter().enumerate();
        return given.try_for_each(|(at, value)| ops::set_item(t, &this.as_value(), &at.into(), value));
    }
    let (row, length) = items(t, this)?;
    for (at, value) in args.positional().iter().enumerate() {
        row.set(t, position(t, &at.into(), length)?, value)?;
    }
    Ok(())
}

#[slot(Array, length)]
fn length(t: &Thread, this: &CData) -> PyResult<usize> {
    Ok(this.ctype(t)?.length.get())
}

#[slot(Array, get_item)]
fn get_item(t: &Thread, this: &CData, key: &Value) -> PyResult {
    let (row, length) = items(t, this)?;
    match key.downcast_exact::<Slice>() {
        Some(slice) => row.slice(t, slice.bounds(t)?.within(length)),
        None if number::has_index(key) => row.place(position(t, key, length)?).get(t),
        None => raise!(t, TypeError, "indices must be integers"),
    }
}

#[slot(Array, set_item)]
fn set_item(t: &Thread, this: &CData, key: &Value, value: Option<&Value>) -> PyResult<()> {
    let Some(value) = value else { raise!(t, TypeError, "Array does not support item deletion") };
    let (row, length) = items(t, this)?;
    match key.downcast_exact::<Slice>() {
        Some(slice) => set_slice(t, &row, slice.bounds(t)?.within(length), value),
        None if number::has_index(key) => row.set(t, position(t, key, length)?, value),
        None => raise!(t, TypeError, "indices must be integer"),
    }
}

fn set_slice(t: &Thread, row: &Row, span: Span, values: &Value) -> PyResult<()> {
    let count =
        if ops::is_sequence(values) { t.catch::<exception::TypeError, _>(ops::length(t, values))? } else { None };
    if count != Some(span.len) {
        raise!(t, ValueError, "Can only assign sequence of same size");
    }
    if let Some(bytes) = values.downcast_exact::<Bytes>()
        && span.step == 1
        && matches!(row.basic(), Some(Basic::Char | Basic::Number(Number::I8 | Number::U8)))
    {
        // SAFETY: the span lies within the array, and is as long as the bytes.
        unsafe { row.address(span.start).copy_from(bytes.data(), span.len) };
        return Ok(());
    }
    span.indices()
        .enumerate()
        .try_for_each(|(from, to)| row.set(t, to as isize, &ops::get_item(t, values, &from.into())?))
}
