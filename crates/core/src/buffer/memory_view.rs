//! The payload of `memoryview`, laid out as CPython's.
//!
//! All the views that derive from one export share it through a [`ManagedBuffer`], and the export ends with the last of
//! them. A view's geometry never changes; releasing it only lets go of the export.

use super::{Order, View, flags};
use crate::heap;
use crate::native::plural;
use crate::prelude::*;
use crate::slice::Span;
use std::cell::{Cell, UnsafeCell};
use std::ffi::CStr;
use std::mem::offset_of;

pub const MAX_DIMENSIONS: usize = 64;

#[class("managedbuffer")]
struct ManagedBuffer {
    header: Header,
    export: Option<Buffer>,
}

/// A window on another object's memory, which is read and written without copying.
#[class("memoryview", weakref, flag = SEQUENCE, item_size = 8, size = MemoryView::size)]
pub struct MemoryView {
    header: Header,
    /// The number of words after the struct: the shape and then the strides.
    words: usize,
    /// Empty once the view is released.
    managed: Field<Option<Ref<ManagedBuffer>>>,
    /// -1 until it is known.
    pub hash: Cell<i64>,
    /// Lent to a `__release_buffer__` method, which must not derive anything from it.
    pub(super) restricted: Cell<bool>,
    exports: Cell<usize>,
    #[untraced]
    view: UnsafeCell<View>,
}

const _: () = assert!(offset_of!(MemoryView, view) == 56);

impl MemoryView {
    fn size(&self) -> usize {
        size_of::<Self>() + self.words * size_of::<usize>()
    }

    /// A view like `template`, but with the extent and stride that `axis` gives for each dimension.
    fn derive(managed: Ref<ManagedBuffer>, template: View, axis: impl Fn(usize) -> (usize, isize)) -> Ref<Self> {
        let dimensions = template.dimensions();
        let payload = Self {
            header: Header::new(),
            words: 2 * dimensions,
            managed: Field::new(Some(managed)),
            hash: Cell::new(-1),
            restricted: Cell::new(false),
            exports: Cell::new(0),
            view: UnsafeCell::new(View { format: template.format().as_ptr(), ..template }),
        };
        let this = heap::try_allocate(Self::static_type(), payload).unwrap_or_else(|| heap::out_of_memory());
        // Some exporters give a whole run of bytes no dimensions, and then its length stands.
        // SAFETY: the object is new, and has two words for each dimension after the struct.
        unsafe {
            let shape = this.as_ptr().add(1).cast::<usize>();
            let strides = shape.add(dimensions).cast::<isize>();
            let view = &mut *this.view.get();
            (view.shape, view.strides, view.len) =
                (shape, strides, if dimensions == 0 { view.len } else { view.item_size });
            for dimension in 0..dimensions {
                let (extent, stride) = axis(dimension);
                shape.add(dimension).write(extent);
                strides.add(dimension).write(stride);
                view.len = view.len.wrapping_mul(extent);
            }
        }
        this
    }

    /// `memoryview(object)`.
    pub fn of(t: &Thread, object: &Value) -> PyResult<Ref<Self>> {
        Self::request(t, object, flags::FULL_READ_ONLY)
    }

    pub fn request(t: &Thread, object: &Value, request: i32) -> PyResult<Ref<Self>> {
        if let Some(other) = object.downcast::<Self>() {
            return other.duplicate(t, false);
        }
        if !Buffer::is_supported_by(object) {
            raise!(t, TypeError, "memoryview: a bytes-like object is required, not '{}'", object.type_name());
        }
        Self::from_buffer(t, Buffer::request(t, object, request)?)
    }

    pub fn from_buffer(t: &Thread, buffer: Buffer) -> PyResult<Ref<Self>> {
        if buffer.view.dimensions() > MAX_DIMENSIONS {
            raise!(t, ValueError, "memoryview: number of dimensions must not exceed {MAX_DIMENSIONS}");
        }
        if !buffer.view.suboffsets.is_null() {
            raise!(t, NotImplementedError, "memoryview: buffers with suboffsets are not supported");
        }
        let owner = buffer.owner.unless_none().and_then(Value::header).map_or(std::ptr::null(), std::ptr::from_ref);
        let source = View { owner, ..buffer.view };
        let managed = ManagedBuffer { header: Header::new(), export: Some(buffer) }.allocate();
        Ok(Self::derive(managed, View { ..source }, |at| (source.extent(at), source.stride(at))))
    }

    #[inline]
    pub fn is_released(&self) -> bool {
        !self.managed.is_set()
    }

    /// The borrow must end before Python code runs, since that may release the view.
    #[inline]
    pub fn view(&self, t: &Thread) -> PyResult<&View> {
        if self.is_released() {
            raise!(t, ValueError, "operation forbidden on released memoryview object");
        }
        // SAFETY: the view is written only as the object is made.
        Ok(unsafe { &*self.view.get() })
    }

    fn parts(&self, t: &Thread) -> PyResult<(&View, Ref<ManagedBuffer>)> {
        if self.restricted.get() {
            raise!(t, ValueError, "cannot create new view on restricted memoryview");
        }
        Ok((self.view(t)?, self.managed.get().expect("the view is not released")))
    }

    /// The object that exports the memory.
    pub fn owner(&self, t: &Thread) -> PyResult {
        self.view(t).map(|_| self.managed.get().and_then(|managed| Some(managed.export.as_ref()?.owner.clone())).into())
    }

    pub fn duplicate(&self, t: &Thread, read_only: bool) -> PyResult<Ref<Self>> {
        let (view, managed) = self.parts(t)?;
        let template = View { read_only: view.read_only | i32::from(read_only), ..*view };
        Ok(Self::derive(managed, template, |at| (view.extent(at), view.stride(at))))
    }

    /// Selects along the first dimension.
    pub fn slice(&self, t: &Thread, span: Span) -> PyResult<Ref<Self>> {
        let (view, managed) = self.parts(t)?;
        let mut indices = span.indices();
        assert!([indices.next(), indices.next_back()].into_iter().flatten().all(|index| index < view.extent(0)));
        let template = View { start: view.start.wrapping_offset(view.stride(0) * span.start), ..*view };
        let first = (span.len, view.stride(0).wrapping_mul(span.step));
        Ok(Self::derive(managed, template, |at| if at == 0 { first } else { (view.extent(at), view.stride(at)) }))
    }

    /// The same contiguous bytes as other items in another shape, which must account for all of them.
    pub fn reshape(&self, t: &Thread, format: &'static CStr, item_size: usize, shape: &[usize]) -> PyResult<Ref<Self>> {
        let (view, managed) = self.parts(t)?;
        let size_of_rows = |from: usize| item_size * shape[from..].iter().product::<usize>();
        assert!(view.is_contiguous(Order::C) && size_of_rows(0) == view.len && shape.len() <= MAX_DIMENSIONS);
        let template = View { format: format.as_ptr(), item_size, dimensions: shape.len() as i32, ..*view };
        Ok(Self::derive(managed, template, |at| (shape[at], size_of_rows(at + 1) as isize)))
    }

    /// Exports the memory again, which keeps this view from being released.
    pub fn export(&self, t: &Thread, request: i32) -> PyResult<Buffer> {
        let (view, _) = self.parts(t)?;
        let wants = |flag: i32| request & flag == flag;
        let (in_c_order, in_fortran_order) = (view.is_contiguous(Order::C), view.is_contiguous(Order::Fortran));
        let complaint = if wants(flags::WRITABLE) && !view.is_writable() {
            "underlying buffer is not writable"
        } else if (wants(flags::C_CONTIGUOUS) || !wants(flags::STRIDES)) && !in_c_order {
            "underlying buffer is not C-contiguous"
        } else if wants(flags::F_CONTIGUOUS) && !in_fortran_order {
            "underlying buffer is not Fortran contiguous"
        } else if wants(flags::ANY_CONTIGUOUS) && !in_c_order && !in_fortran_order {
            "underlying buffer is not contiguous"
        } else if wants(flags::FORMAT) && !wants(flags::ND) {
            "cannot cast to unsigned bytes if the format flag is present"
        } else {
            let mut granted = View { ..*view };
            if !wants(flags::FORMAT) {
                granted.format = std::ptr::null();
            }
            if !wants(flags::STRIDES) {
                granted.strides = std::ptr::null();
            }
            if !wants(flags::ND) {
                (granted.dimensions, granted.shape) = (1, std::ptr::null());
            }
            // SAFETY: while there are exports this object keeps its own, and the geometry lies inside it.
            return Ok(unsafe { Buffer::of_view(self.to_value(), granted, Some(&self.exports)) });
        };
        raise!(t, BufferError, "memoryview: {complaint}")
    }

    /// Lets go of the memory, unless it is exported from here.
    pub fn release(&self, t: &Thread) -> PyResult<()> {
        match self.exports.get() {
            0 => self.managed.set(None),
            count => {
                raise!(t, BufferError, "memoryview has {count} exported buffer{}", plural(count))
            }
        }
        Ok(())
    }
}

#[slot(MemoryView, get_buffer)]
fn get_buffer(t: &Thread, this: &MemoryView, request: i32) -> PyResult<Buffer> {
    this.export(t, request)
}
