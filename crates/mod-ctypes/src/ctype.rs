//! What is known of a C type, and what the six metaclasses share.

use crate::abi::Classes;
use crate::array::ArrayClasses;
use crate::call::Prototype;
use crate::data::{CData, Memory};
use crate::libffi::FfiType;
use crate::scalar::{Basic, Scalar};
use crate::{CTYPES, library};
use std::cell::Cell;
use std::ffi::CString;
use std::rc::Rc;
use taipan_core::audit;
use taipan_core::buffer::{MemoryView, Order};
use taipan_core::prelude::*;

#[derive(Clone, Copy)]
pub enum Kind {
    /// A direct subclass of `_SimpleCData`, which reads as a Python value.
    Fundamental(Scalar),
    /// Any other simple type, which reads as an instance.
    Simple(Scalar),
    Array,
    Pointer,
    /// A struct or a union.
    Record,
    Function,
}

/// How the buffer protocol presents a type.
pub struct Geometry {
    pub format: CString,
    pub item_size: usize,
    pub shape: Vec<usize>,
}

impl Geometry {
    /// A field's name can hold a NUL, and then the format ends there.
    pub fn single(format: &str, item_size: usize) -> Rc<Self> {
        let format = CString::new(format.split('\0').next().unwrap_or_default()).unwrap_or_default();
        Rc::new(Self { format, item_size, shape: Vec::new() })
    }
}

/// The description of a C type.
#[class("_ctypes.CTypeInfo")]
pub struct CType {
    header: Header,
    #[untraced]
    pub kind: Kind,
    pub size: Cell<usize>,
    pub alignment: Cell<usize>,
    /// The number of items or fields, each of which can rely on an object of its own.
    pub length: Cell<usize>,
    pub classes: Cell<Classes>,
    pub has_pointer: Cell<bool>,
    /// Something relies on the size, so `_fields_` can no longer be set.
    pub is_final: Cell<bool>,
    #[untraced]
    pub geometry: Field<Rc<Geometry>>,
    /// What an array holds, or a pointer points to.
    pub item: Field<Option<Ref<Type>>>,
    /// The `CField`s of a record, with those of its bases first.
    pub fields: Field<Option<Ref<Tuple>>>,
    pub prototype: Option<Prototype>,
    pub pointer_class: Field<Option<Value>>,
    #[untraced]
    pub array_classes: ArrayClasses,
}

impl CType {
    /// A type with no size.
    pub fn new(kind: Kind, geometry: Rc<Geometry>) -> Self {
        Self {
            header: Header::new(),
            kind,
            size: Cell::new(0),
            alignment: Cell::new(0),
            length: Cell::new(0),
            classes: Cell::default(),
            has_pointer: Cell::new(false),
            is_final: Cell::new(false),
            geometry: Field::new(geometry),
            item: Field::empty(),
            fields: Field::empty(),
            prototype: None,
            pointer_class: Field::empty(),
            array_classes: ArrayClasses::default(),
        }
    }

    /// A type that is laid out as a basic one is.
    pub fn like(basic: Basic, kind: Kind, format: &str) -> Self {
        let (passed_as, this);
        passed_as = basic.ffi_type();
        this = Self::new(kind, Geometry::single(format, passed_as.size));
        this.size.set(passed_as.size);
        this.alignment.set(passed_as.alignment());
        this.classes.set(Classes::of_scalar(passed_as));
        this.has_pointer.set(basic.is_pointer());
        this
    }

    /// Gives a class its description, which is never replaced.
    pub fn attach(self, t: &Thread, class: &Type) -> PyResult<Ref<Self>> {
        Self::check_absent(t, class)?;
        let this = self.allocate();
        class.info().metaclass_data.set(Some(this.to_value()));
        Ok(this)
    }

    fn check_absent(t: &Thread, class: &Type) -> PyResult<()> {
        if class.info().metaclass_data.is_set() {
            raise!(t, SystemError, "StgInfo of '{}' is already initialized.", class.name());
        }
        Ok(())
    }

    /// `None` for an abstract class, or one that has nothing to do with C.
    #[inline]
    pub fn of(class: &Type) -> Option<&Self> {
        // SAFETY: the field is written once, while it is empty.
        unsafe { class.info().metaclass_data.peek() }.as_ref()?.downcast_exact()
    }

    pub fn of_class(class: &Value) -> Option<&Self> {
        Self::of(class.downcast()?)
    }

    #[inline]
    pub fn concrete<'a>(t: &Thread, class: &'a Type) -> PyResult<&'a Self> {
        Self::of(class).ok_or_else(|| error!(t, TypeError, "abstract class"))
    }

    #[inline]
    pub fn scalar(&self) -> Option<Scalar> {
        match self.kind {
            Kind::Fundamental(scalar) | Kind::Simple(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn basic(&self) -> Option<Basic> {
        self.scalar().map(|scalar| scalar.basic)
    }

    /// The type of the items, if they are simple.
    pub fn basic_item(&self) -> Option<Basic> {
        Self::of(&*self.item.get()?)?.basic()
    }

    /// How it is passed to a function.
    #[inline]
    pub fn ffi_type(&self) -> FfiType {
        match self.kind {
            Kind::Fundamental(scalar) | Kind::Simple(scalar) => scalar.basic.ffi_type(),
            Kind::Array | Kind::Pointer | Kind::Function => FfiType::POINTER,
            Kind::Record => self.classes.get().to_ffi_type(self.size.get(), self.alignment.get()),
        }
    }
}

/// Checks a call of a metaclass's `__init__`, and returns the namespace that it was given.
pub fn begin_initializing<'a>(t: &Thread, class: &Type, args: Args<'a>) -> PyResult<Option<&'a Dict>> {
    if !matches!(args.positional().len(), 1 | 3) {
        raise!(t, TypeError, "type.__init__() takes 1 or 3 arguments");
    }
    class.check_mutable(t, intern!("_type_"))?;
    CType::check_absent(t, class)?;
    Ok(args.positional().get(2).and_then(Value::downcast))
}

/// The base of the metaclasses of C types.
#[class("_ctypes.CType_Type", base = Type, subclassable)]
pub struct Metaclass;

fn described<'a>(t: &Thread, class: &'a Type) -> PyResult<&'a CType> {
    match CType::of(class) {
        Some(ctype) => Ok(ctype),
        None => raise!(t, TypeError, "{} must have storage info", ops::repr(t, &class.as_value())?),
    }
}

/// The class that POINTER() gives for this one.
#[getter(Metaclass, "__pointer_type__")]
fn pointer_class(t: &Thread, class: &Type) -> PyResult {
    match described(t, class)?.pointer_class.get() {
        Some(pointer) => Ok(pointer),
        None => raise!(t, AttributeError, "{} has no attribute '__pointer_type__'", ops::repr(t, &class.as_value())?),
    }
}

#[setter(Metaclass, "__pointer_type__")]
fn set_pointer_class(t: &Thread, class: &Type, value: Option<&Value>) -> PyResult<()> {
    described(t, class).map(|ctype| ctype.pointer_class.set(value.cloned()))
}

/// An int as a pointer, which it may fill as a signed number or an unsigned one.
pub fn to_address(t: &Thread, value: &Value) -> PyResult<usize> {
    match number::is_negative(value) {
        true => number::to_i64(t, value).map(|address| address as usize),
        false => u64::try_from(number::to_i128_clamped(t, value)?)
            .map(|address| address as usize)
            .map_err(|_| error!(t, OverflowError, "Python int too large to convert to C unsigned long")),
    }
}

fn at_address(t: &Thread, class: &Type, address: usize, memory: Memory) -> PyResult<Ref<CData>> {
    audit!(t, "ctypes.cdata", address)?;
    CData::over(t, class, address as *mut u8, memory)
}

/// Make an instance that uses the memory at an address.
#[method(Metaclass, "from_address(self, value, /)")]
fn from_address(t: &Thread, class: &Type, value: &Value) -> PyResult<Ref<CData>> {
    if !number::is_int(value) {
        raise!(t, TypeError, "integer expected");
    }
    at_address(t, class, to_address(t, value)?, Memory::Foreign)
}

/// Make an instance that uses a variable in a shared library.
#[method(Metaclass, "in_dll(self, dll, name, /)")]
fn in_dll(t: &Thread, class: &Type, dll: &Value, name: &str) -> PyResult<Ref<CData>> {
    let found = library::find_in(t, dll, name.as_bytes(), "symbol")?;
    let address = found.map_err(|reason| exception::raise_with(t, exception::ValueError::static_type(), &[reason]))?;
    at_address(t, class, address, Memory::Foreign)
}

/// Where an instance of `class` starts in a buffer.
fn locate(t: &Thread, class: &Type, buffer: &Buffer, offset: isize) -> PyResult<*mut u8> {
    let (size, len, start) = (CType::concrete(t, class)?.size.get(), buffer.len(), buffer.view().start());
    let Ok(offset) = usize::try_from(offset) else { raise!(t, ValueError, "offset cannot be negative") };
    if size + offset > len {
        raise!(t, ValueError, "Buffer size too small ({len} instead of at least {} bytes)", size + offset);
    }
    audit!(t, "ctypes.cdata/buffer", start as usize, len, offset)?;
    Ok(start.wrapping_add(offset))
}

/// Make an instance that shares the memory of a writable buffer.
#[method(Metaclass, "from_buffer(self, obj, offset=0, /)")]
fn from_buffer(t: &Thread, class: &Type, object: &Value, offset: isize) -> PyResult<Ref<CData>> {
    CType::concrete(t, class)?;
    let view = MemoryView::of(t, object)?;
    let buffer = Buffer::strided(t, &view.duplicate(t, false)?.as_value())?;
    if !buffer.view().is_writable() {
        raise!(t, TypeError, "underlying buffer is not writable");
    }
    if !buffer.view().is_contiguous(Order::C) {
        raise!(t, TypeError, "underlying buffer is not C contiguous");
    }
    let start = locate(t, class, &buffer, offset)?;
    // The view in `_objects` can be released or replaced, so the memory is pinned by another.
    let this = at_address(t, class, start as usize, Memory::Lent(buffer.owner().clone()))?;
    this.keep(t, -1, Some(view.into()))?;
    Ok(this)
}

/// Make an instance from a copy of the bytes in a buffer.
#[method(Metaclass, "from_buffer_copy(self, buffer, offset=0, /)")]
fn from_buffer_copy(t: &Thread, class: &Type, buffer: Buffer, offset: isize) -> PyResult<Ref<CData>> {
    CType::concrete(t, class)?.is_final.set(true);
    let (source, this) = (locate(t, class, &buffer, offset)?, CData::zeroed(t, class)?);
    // SAFETY: `locate` checked the size.
    unsafe { this.start().copy_from_nonoverlapping(source, this.size()) };
    Ok(this)
}

fn of_class_or_instance(value: &Value) -> Option<&CType> {
    CType::of_class(value).or_else(|| CType::of(value.class()))
}

/// Return the size in bytes of a C type or instance.
#[function(CTYPES, "sizeof(obj, /)")]
fn sizeof(t: &Thread, object: &Value) -> PyResult<usize> {
    let size = CType::of_class(object).map(|ctype| ctype.size.get()).or_else(|| object.downcast().map(CData::size));
    size.ok_or_else(|| error!(t, TypeError, "this type has no size"))
}

/// Return the alignment of a C type or instance.
#[function(CTYPES, "alignment(obj, /)")]
fn alignment(t: &Thread, object: &Value) -> PyResult<usize> {
    of_class_or_instance(object).map(|it| it.alignment.get()).ok_or_else(|| error!(t, TypeError, "no alignment info"))
}

/// Return the format, number of dimensions and shape that a C type has as a buffer.
#[function(CTYPES, "buffer_info(obj, /)")]
fn buffer_info(t: &Thread, object: &Value) -> PyResult {
    let Some(ctype) = of_class_or_instance(object) else { raise!(t, TypeError, "not a ctypes type or object") };
    let Geometry { format, shape, .. } = &*ctype.geometry.get();
    let format = Some(format.to_string_lossy().into_owned()).filter(|format| !format.is_empty());
    Ok((format, shape.len(), Tuple::from_fn(shape.len(), |at| shape[at].into())).into())
}
