//! More types for the parameters and results of exported functions.
//!
//! Only C can make an [`Array`], a [`Room`] or a [`VaList`]. What each holds is laid down by the function that takes it,
//! and reading it as that function's documentation says is sound for as long as the extension keeps its side of the API.

use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use taipan_capi::prelude::*;
use taipan_capi::{Argument, Outcome, as_immediate};

/// A pointer, which may be null, to items whose number C gives apart.
#[repr(transparent)]
pub struct Array<'a, T>(*const T, PhantomData<&'a T>);

impl<T> Clone for Array<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Array<'_, T> {}

impl<'a, T> Array<'a, T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn as_ptr(self) -> *const T {
        self.0
    }

    /// Empty if the pointer is null or the length is negative.
    #[inline]
    pub fn first(self, len: isize) -> &'a [T] {
        // SAFETY: C vouches for the length that it gave.
        if self.is_null() || len <= 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.0, len as usize) } }
    }

    /// The items before the one that `is_end`, or `limit` of them if that comes first.
    #[inline]
    pub fn until(self, limit: usize, is_end: impl Fn(&T) -> bool) -> &'a [T] {
        let limit = if self.is_null() { 0 } else { limit };
        // SAFETY: C vouches that the array has an end or that many items, and nothing is read beyond.
        self.first((0..limit).take_while(|&at| !is_end(unsafe { &*self.0.add(at) })).count() as isize)
    }

    /// A negative length stands for the items before the first zero.
    pub fn first_or_terminated(self, len: isize) -> &'a [T]
    where
        T: Default + PartialEq,
    {
        if len < 0 { self.until(usize::MAX, |item| *item == T::default()) } else { self.first(len) }
    }

    /// For a `void *` whose type another argument tells.
    pub fn cast<U>(self) -> Array<'a, U> {
        Array(self.0.cast(), PhantomData)
    }
}

impl<'a> Array<'a, u8> {
    #[inline]
    pub fn as_c_str(self) -> Option<&'a CStr> {
        // SAFETY: C vouches that this is a string.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0.cast()) })
    }
}

/// A pointer, which may be null, to room for items whose number C gives apart.
#[repr(transparent)]
pub struct Room<'a, T>(*mut T, PhantomData<&'a mut T>);

impl<T: Copy> Room<'_, T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn as_ptr(&self) -> *mut T {
        self.0
    }

    /// For writing only. Empty if the pointer is null or the length is negative.
    pub fn first(&mut self, len: isize) -> &mut [T] {
        if self.is_null() || len <= 0 {
            return &mut [];
        }
        // SAFETY: C vouches for the length that it gave.
        unsafe { std::slice::from_raw_parts_mut(self.0, len as usize) }
    }
}

#[cfg(not(target_arch = "x86_64"))]
compile_error!("`VaList` is that of the System V ABI for x86-64");

/// What a `va_list` points to.
#[derive(Clone)]
#[repr(C)]
pub struct VaList {
    integer_offset: u32,
    float_offset: u32,
    stack: *const u64,
    registers: *const u8,
}

impl VaList {
    const END_OF_INTEGERS: u32 = 6 * 8;
    const END_OF_FLOATS: u32 = Self::END_OF_INTEGERS + 8 * 16;

    /// The next argument of a kind whose saved registers are `size` bytes each, from `offset` to `end`.
    #[inline]
    fn take(offset: &mut u32, size: u32, end: u32, registers: *const u8, stack: &mut *const u64) -> u64 {
        let place = match *offset < end {
            true => registers.wrapping_add(std::mem::replace(offset, *offset + size) as usize).cast(),
            false => std::mem::replace(stack, stack.wrapping_add(1)),
        };
        // SAFETY: C vouches that it passed the arguments that its format calls for.
        unsafe { place.read() }
    }

    /// A `long`, `size_t` or the like.
    #[inline]
    pub fn word(&mut self) -> u64 {
        Self::take(&mut self.integer_offset, 8, Self::END_OF_INTEGERS, self.registers, &mut self.stack)
    }

    pub fn int(&mut self) -> c_int {
        self.word() as c_int
    }

    pub fn double(&mut self) -> f64 {
        f64::from_bits(Self::take(&mut self.float_offset, 16, Self::END_OF_FLOATS, self.registers, &mut self.stack))
    }

    pub fn pointer<T>(&mut self) -> *mut T {
        self.word() as *mut T
    }

    pub fn array<'a, T>(&mut self) -> Array<'a, T> {
        Array(self.pointer(), PhantomData)
    }

    /// A borrowed object, as C holds it.
    #[inline]
    pub fn object<'a>(&mut self) -> Option<Borrowed<'a>> {
        // SAFETY: C vouches that this argument is null or an object, which it keeps alive during the call.
        Some(self.word()).filter(|&word| word != 0).map(|word| unsafe { Borrowed::from_word(word) })
    }

    /// Stores a result through the next argument.
    #[inline]
    pub fn put<T>(&mut self, result: T) {
        // SAFETY: C vouches that this argument points to room for what its format calls for.
        unsafe { self.pointer::<T>().write(result) }
    }

    /// An object whose reference C gives up.
    pub fn stolen(&mut self) -> Option<Value> {
        let mut word = self.word();
        // SAFETY: C vouches that this argument is null or an object.
        unsafe { Option::<Value>::from_c(&mut word) }.ok().flatten()
    }
}

/// The result of a function that returns a positive number for success and zero for failure, as converters do.
pub struct Success(pub c_int);

pub const SUCCESS: Success = Success(1);

impl Outcome for Success {
    type C = c_int;
    const FAILURE: c_int = 0;

    fn into_c(self) -> c_int {
        self.0
    }
}

/// What to keep of an argument that goes into a container. C may go on using a box on the strength of that reference.
#[inline]
pub fn stored(object: Borrowed) -> Value {
    let is_immortal = object.header().is_some_and(Header::is_immortal);
    is_immortal.then(|| as_immediate(&object)).flatten().unwrap_or_else(|| object.to_value())
}

/// Marks a new list or tuple that holds no immediates, which saves searching it.
#[inline]
pub fn born_exposed<T: Object>(object: Ref<T>) -> Ref<T> {
    object.header().bits().update(|bits| bits & !taipan_layout::header::BITS_AT_BIRTH);
    object
}

/// `PyErr_BadArgument`.
#[cold]
pub fn bad_argument(t: &Thread) -> Raised {
    error!(t, TypeError, "bad argument type for built-in operation")
}

/// Calls a method as the built-in class `C` has it, whatever the receiver's own class overrides.
pub fn call_inherited<C: NativeClass>(t: &Thread, name: &Str, arguments: &[Value]) -> PyResult {
    let method = C::static_type().lookup(name).expect("the class has this method");
    ops::call(t, &method, Args::new(arguments))
}

/// A zero-terminated copy, which C frees with `PyMem_Free`.
pub fn terminated_copy<T: Default>(t: &Thread, len: usize, items: impl Iterator<Item = T>) -> PyResult<*mut T> {
    terminated_copy_in(t, taipan_capi::memory::PyMem_Malloc, len, items)
}

pub fn terminated_copy_in<T: Default>(
    t: &Thread,
    allocate: fn(usize) -> *mut c_void,
    len: usize,
    items: impl Iterator<Item = T>,
) -> PyResult<*mut T> {
    let block = NonNull::new(allocate((len + 1) * size_of::<T>()).cast::<T>());
    let block = block.ok_or_else(|| exception::memory_error(t))?.as_ptr();
    for (at, item) in items.take(len).chain([T::default()]).enumerate() {
        // SAFETY: the block has room for `len` items and one more.
        unsafe { ptr::write(block.add(at), item) };
    }
    Ok(block)
}
