//! Instances: a piece of memory, and the objects that the pointers in it rely on.
//!
//! An instance that is part of another keeps that one alive, and leaves it to hold whatever must be kept. Memory that an
//! instance has owned is freed only with the instance, so an address that was taken from it survives any Python code.

use crate::call::Function;
use crate::ctype::{CType, Kind};
use crate::scalar::{Basic, Image};
use crate::{CTYPES, is_instance, restate_error};
use std::alloc::Layout;
use std::cell::Cell;
use std::fmt::Write;
use std::ptr::NonNull;
use taipan_core::buffer::View;
use taipan_core::prelude::*;
use taipan_core::{audit, import};

/// Enough for any basic type.
const MIN_ALIGNMENT: usize = 16;
/// The longest key in `_objects`.
const MAX_PATH: usize = 255;

/// Zeroed memory from the allocator.
pub struct Block {
    start: NonNull<u8>,
    layout: Layout,
    /// What `resize` outgrew, at most half as large.
    _previous: Option<Box<Block>>,
}

impl Block {
    fn new(t: &Thread, size: usize, alignment: usize) -> PyResult<Self> {
        let alignment = alignment.checked_next_power_of_two().unwrap_or(0).max(MIN_ALIGNMENT);
        let block = Layout::from_size_align(size.max(1), alignment).ok().and_then(|layout| {
            // SAFETY: the size is not zero.
            Some(Self { start: NonNull::new(unsafe { std::alloc::alloc_zeroed(layout) })?, layout, _previous: None })
        });
        block.ok_or_else(|| exception::memory_error(t))
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { std::alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

/// Whose an instance's memory is.
#[derive(Trace)]
pub enum Memory {
    Inline,
    Allocated(#[untraced] Block),
    /// It is item or field number `index` of `whole`, or of what that points to.
    Part {
        whole: Ref<CData>,
        index: isize,
    },
    /// A `memoryview`'s.
    Lent(Value),
    Foreign,
}

/// The base of all C data.
#[class("_ctypes._CData", subclassable)]
pub struct CData {
    header: Header,
    inline: Cell<u128>,
    start: Cell<*mut u8>,
    size: Cell<usize>,
    memory: Field<Memory>,
    /// `_objects`: a dict by the path to each pointer, or for a simple type the one object.
    pub kept: Field<Option<Value>>,
}

impl CData {
    /// An instance that uses memory that is there already. Neither `__new__` nor `__init__` is called.
    pub fn over(t: &Thread, class: &Type, start: *mut u8, memory: Memory) -> PyResult<Ref<Self>> {
        let ctype = CType::concrete(t, class)?;
        ctype.is_final.set(true);
        let payload = Self {
            header: Header::new(),
            inline: Cell::new(0),
            start: Cell::new(start),
            size: ctype.size.clone(),
            memory: Field::new(memory),
            kept: Field::empty(),
        };
        if class.has_layout_of(Self::static_type()) {
            Ok(payload.allocate_as(class))
        } else if class.has_layout_of(Function::static_type()) {
            Ok(Function::around(payload).allocate_as(class).data.to_ref())
        } else {
            raise!(t, TypeError, "'{}' is not a ctypes class.", class.name())
        }
    }

    pub fn zeroed(t: &Thread, class: &Type) -> PyResult<Ref<Self>> {
        let ctype = CType::concrete(t, class)?;
        if ctype.size.get() > size_of::<u128>() || ctype.alignment.get() > MIN_ALIGNMENT {
            let block = Block::new(t, ctype.size.get(), ctype.alignment.get())?;
            return Self::over(t, class, block.start.as_ptr(), Memory::Allocated(block));
        }
        let this = Self::over(t, class, std::ptr::null_mut(), Memory::Inline)?;
        this.start.set(this.inline.as_ptr().cast());
        Ok(this)
    }

    /// What calling a class gives, which must be C data.
    pub fn by_calling(t: &Thread, class: &Value) -> PyResult<Ref<Self>> {
        match call!(t, class)?.into_ref() {
            Ok(this) => Ok(this),
            Err(other) => {
                let (class, other) = (ops::repr(t, class)?, other.class().full_name());
                raise!(t, TypeError, "{class} returned unexpected result of type {other}")
            }
        }
    }

    #[inline]
    pub fn start(&self) -> *mut u8 {
        self.start.get()
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.size.get()
    }

    /// The description of the class, once it is known that the instance is as large, even if `__class__` was assigned.
    #[inline]
    pub fn ctype(&self, t: &Thread) -> PyResult<Ref<CType>> {
        let ctype = CType::concrete(t, self.class())?;
        self.check_room(t, ctype.size.get())?;
        Ok(ctype.to_ref())
    }

    /// Memory that is not the instance's own may go on beyond its size.
    #[inline]
    pub fn check_room(&self, t: &Thread, needed: usize) -> PyResult<()> {
        if needed > self.size() && self.owns_memory() {
            raise!(t, TypeError, "'{}' instance has {} bytes, not {needed}", self.class().name(), self.size());
        }
        Ok(())
    }

    fn with_memory<R>(&self, look: impl FnOnce(&Memory) -> R) -> R {
        // SAFETY: no caller in this file runs Python.
        look(unsafe { self.memory.peek() })
    }

    fn owns_memory(&self) -> bool {
        self.with_memory(|memory| matches!(memory, Memory::Inline | Memory::Allocated(_)))
    }

    /// Lends the memory to code that runs no Python.
    #[inline]
    pub fn with_bytes<R>(&self, work: impl FnOnce(&mut [u8]) -> R) -> R {
        if self.size() == 0 {
            return work(&mut []);
        }
        // SAFETY: the memory is ours, or the program vouched for it.
        work(unsafe { std::slice::from_raw_parts_mut(self.start(), self.size()) })
    }

    /// The first bytes, which for a pointer of any kind are its value.
    #[inline]
    pub fn image(&self) -> Image {
        // SAFETY: as in `with_bytes`.
        unsafe { Image::load(self.start(), self.size().min(size_of::<Image>())) }
    }

    #[inline]
    pub fn address(&self) -> *mut u8 {
        self.image().word() as *mut u8
    }

    pub fn set_address(&self, address: *const u8) {
        // SAFETY: as in `with_bytes`.
        unsafe { Image::of_address(address).store(self.start(), self.size().min(size_of::<usize>())) }
    }

    /// Overwrites as many bytes as both sides have. They may overlap.
    ///
    /// # Safety
    /// `len` bytes must be readable.
    pub unsafe fn fill_from(&self, source: *const u8, len: usize) {
        // SAFETY: the caller's promise, and as in `with_bytes`.
        unsafe { self.start().copy_from(source, len.min(self.size())) }
    }

    /// The instance that this is part of, and which part.
    fn whole(&self) -> Option<(&Self, isize)> {
        // SAFETY: only `resize` writes the field, and not for a part.
        match unsafe { self.memory.peek() } {
            Memory::Part { whole, index } => Some((whole, *index)),
            _ => None,
        }
    }

    /// The outermost instance, ready to keep objects.
    fn keeper(&self) -> &Self {
        let root = std::iter::successors(Some(self), |part| Some(part.whole()?.0)).last().unwrap_or(self);
        if !root.kept.is_set() && CType::of(root.class()).is_some_and(|ctype| ctype.length.get() > 0) {
            root.kept.set(Some(Dict::new().into()));
        }
        root
    }

    /// What a copy of this instance's bytes would rely on.
    pub fn dependencies(&self) -> Option<Value> {
        self.keeper().kept.get()
    }

    /// Keeps an object alive for as long as part number `index` points into it.
    #[inline]
    pub fn keep(&self, t: &Thread, index: isize, object: Option<Value>) -> PyResult<()> {
        object.filter(|object| !object.is_none()).map_or(Ok(()), |object| self.keep_object(t, index, object))
    }

    fn keep_object(&self, t: &Thread, index: isize, object: Value) -> PyResult<()> {
        let keeper = self.keeper();
        let holds_one = CType::of(keeper.class()).is_some_and(|ctype| ctype.basic() == Some(Basic::Object));
        let Some(table) = keeper.kept.get().filter(|_| !holds_one).and_then(|kept| kept.into_ref::<Dict>().ok()) else {
            keeper.kept.set(Some(object));
            return Ok(());
        };
        let mut path = format!("{:x}", index as u32);
        for (_, index) in std::iter::successors(self.whole(), |(whole, _)| whole.whole()) {
            let _infallible = write!(path, ":{:x}", index as u32);
            if path.len() > MAX_PATH {
                raise!(t, ValueError, "ctypes object structure too deep");
            }
        }
        table.set(t, path.into(), object)
    }
}

/// An item or field of an instance, or of what a pointer points to.
pub struct Place<'a> {
    whole: &'a CData,
    index: isize,
    class: &'a Type,
    start: *mut u8,
}

impl<'a> Place<'a> {
    /// # Safety
    /// There must be a `class` at `start` for as long as `whole` lives, or the program must have vouched for that.
    #[inline]
    pub unsafe fn new(whole: &'a CData, index: isize, class: &'a Type, start: *mut u8) -> Self {
        Self { whole, index, class, start }
    }

    #[inline]
    pub fn get(&self, t: &Thread) -> PyResult {
        match CType::concrete(t, self.class)?.kind {
            // SAFETY: the promise made to `new`.
            Kind::Fundamental(scalar) => unsafe { scalar.read(t, self.start) },
            _ => self.instance(t),
        }
    }

    /// An instance that shares the memory.
    pub fn instance(&self, t: &Thread) -> PyResult {
        let memory = Memory::Part { whole: self.whole.to_ref(), index: self.index };
        CData::over(t, self.class, self.start, memory).map(Value::from)
    }

    /// `size` is that of the class when the whole was laid out.
    #[inline]
    pub fn set(&self, t: &Thread, value: &Value, size: usize) -> PyResult<()> {
        let kept = match (CType::concrete(t, self.class)?.scalar(), value.downcast::<CData>()) {
            (_, Some(source)) => self.copy(t, source, size)?,
            // SAFETY: the promise made to `new`.
            (Some(scalar), None) => unsafe { scalar.write(t, self.start, value) }?,
            (None, None) => return self.set_compound(t, value, size),
        };
        self.whole.keep(t, self.index, kept)
    }

    fn set_compound(&self, t: &Thread, value: &Value, size: usize) -> PyResult<()> {
        let name = self.class.name();
        if let Some(arguments) = value.downcast::<Tuple>() {
            t.check_stack(" while converting a tuple")?;
            let made = ops::call(t, &self.class.as_value(), Args::new(arguments.as_slice()));
            let restate = |_| restate_error(t, exception::RuntimeError::static_type(), format_args!("({name}) "));
            return self.set(t, &made.map_err(restate)?, size);
        }
        if !(value.is_none() && self.is_pointer()) {
            raise!(t, TypeError, "expected {name} instance, got {}", value.type_name());
        }
        self.point_to(std::ptr::null());
        Ok(())
    }

    fn is_pointer(&self) -> bool {
        CType::of(self.class).is_some_and(|ctype| matches!(ctype.kind, Kind::Pointer))
    }

    fn point_to(&self, address: *const u8) {
        assert!(self.is_pointer());
        // SAFETY: the promise made to `new`.
        unsafe { self.start.cast::<*const u8>().write_unaligned(address) }
    }

    /// Returns what the copy relies on.
    fn copy(&self, t: &Thread, source: &CData, size: usize) -> PyResult<Option<Value>> {
        if is_instance(t, &source.as_value(), self.class)? {
            // SAFETY: the promise made to `new`, and the source has as many bytes.
            unsafe { self.start.copy_from(source.start(), size.min(source.size())) };
            return Ok(source.dependencies());
        }
        let item_of = |class| CType::of(class)?.item.get().map(|item| item.as_ptr());
        let is_array = matches!(source.ctype(t)?.kind, Kind::Array);
        if !(is_array && self.is_pointer() && item_of(source.class()) == item_of(self.class)) {
            let (given, wanted) = (source.class().name(), self.class.name());
            raise!(t, TypeError, "incompatible types, {given} instance instead of {wanted} instance");
        }
        self.point_to(source.start());
        Ok(Some((source.dependencies(), source).into()))
    }
}

#[slot(CData, hash)]
fn hash(t: &Thread, _this: &CData) -> PyResult<i64> {
    raise!(t, TypeError, "unhashable type")
}

#[slot(CData, get_buffer)]
fn get_buffer(t: &Thread, this: &CData, _request: i32) -> PyResult<Buffer> {
    let (ctype, memory) =
        (CType::concrete(t, this.class())?, std::ptr::slice_from_raw_parts_mut(this.start(), this.size()));
    let geometry = ctype.geometry.get();
    if this.size() != ctype.size.get() || geometry.format.is_empty() {
        // SAFETY: the memory lasts as long as the instance.
        return Ok(unsafe { Buffer::of_bytes(this.to_value(), memory, true, None) });
    }
    let view = View::of_grid(memory, &geometry.format, geometry.item_size, &geometry.shape);
    // SAFETY: as above, and the geometry is held until the release.
    Ok(unsafe { Buffer::with_release(this.to_value(), view, Box::new(move |_| drop(geometry))) })
}

/// The instance whose memory this one shares, or None.
#[getter(CData, "_b_base_")]
fn base(this: &CData) -> Value {
    this.whole().map(|(whole, _)| whole).into()
}

/// Whether the instance owns its memory.
#[getter(CData, "_b_needsfree_")]
fn needs_free(this: &CData) -> i32 {
    this.owns_memory().into()
}

/// The objects that the memory points into. This is for debugging, and must not be changed.
#[getter(CData, "_objects")]
fn objects(this: &CData) -> Value {
    this.kept.get().into()
}

/// Return what an output parameter of this type stands for.
#[method(CData, "__ctypes_from_outparam__(self, /)")]
fn from_output_parameter(this: &Value) -> Value {
    this.clone()
}

/// Help pickle.
#[method(CData, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &CData) -> PyResult {
    if this.ctype(t)?.has_pointer.get() {
        raise!(t, ValueError, "ctypes objects containing pointers cannot be pickled");
    }
    let attributes = ops::get_attribute(t, &this.as_value(), intern!("__dict__"))?;
    let state = (attributes, this.with_bytes(|bytes| Bytes::new(bytes)));
    Ok((import::import_attribute(t, "_ctypes", "_unpickle")?, (this.class(), state)).into())
}

/// Restore the attributes and the bytes that were pickled.
#[method(CData, "__setstate__(self, dict, data, /)")]
fn set_state(t: &Thread, this: &CData, attributes: &Dict, data: &Value) -> PyResult<()> {
    let text = data.downcast::<Str>().map(|text| text.to_str(t)).transpose()?;
    // SAFETY: a slice has the length that it says.
    let fill = |bytes: &[u8]| unsafe { this.fill_from(bytes.as_ptr(), bytes.len()) };
    match text {
        Some(text) => fill(text.as_bytes()),
        None => fill(Buffer::readable(t, data)?.as_slice()),
    }
    let own = ops::get_attribute(t, &this.as_value(), intern!("__dict__"))?;
    match own.downcast::<Dict>() {
        Some(own) => own.merge(t, attributes),
        None => raise!(t, TypeError, "{}.__dict__ must be a dictionary, not {}", this.class().name(), own.type_name()),
    }
}

/// Make an instance from what was pickled.
#[function(CTYPES, "_unpickle(cls, state, /)")]
fn unpickle(t: &Thread, class: &Value, state: &Tuple) -> PyResult {
    let this = call_method!(t, class, "__new__", class)?;
    ops::call_method(t, &this, intern!("__setstate__"), Args::new(state.as_slice()))?;
    Ok(this)
}

/// Return the address of an instance's memory.
#[function(CTYPES, "addressof(obj, /)")]
fn addressof(t: &Thread, this: &CData) -> PyResult<usize> {
    audit!(t, "ctypes.addressof", this)?;
    Ok(this.start() as usize)
}

/// Give an instance more memory than its type needs. The memory may move.
#[function(CTYPES, "resize(obj, size, /)")]
fn resize(t: &Thread, this: &CData, size: isize) -> PyResult<()> {
    let ctype = CType::concrete(t, this.class())?;
    let Some(size) = usize::try_from(size).ok().filter(|&size| size >= ctype.size.get()) else {
        raise!(t, ValueError, "minimum size is {}", ctype.size.get());
    };
    let capacity = this.with_memory(|memory| match memory {
        Memory::Inline => Ok(size_of::<u128>()),
        Memory::Allocated(block) => Ok(block.layout.size()),
        _ => Err(()),
    });
    let capacity =
        capacity.map_err(|()| error!(t, ValueError, "Memory cannot be resized because this object doesn't own it"))?;
    if size > capacity {
        let mut block = Block::new(t, size.max(2 * capacity), ctype.alignment.get())?;
        // SAFETY: the new block is the larger.
        unsafe { block.start.as_ptr().copy_from_nonoverlapping(this.start(), this.size()) };
        if let Memory::Allocated(previous) = this.memory.replace(Memory::Inline) {
            block._previous = Some(Box::new(previous));
        }
        this.start.set(block.start.as_ptr());
        this.memory.set(Memory::Allocated(block));
    }
    let old_size = this.size.replace(size);
    this.with_bytes(|bytes| bytes[old_size.min(size)..].fill(0));
    Ok(())
}
