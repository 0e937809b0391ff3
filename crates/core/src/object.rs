//! Object headers, and typed pointers to objects.
//!
//! A payload struct is built by value and moved into the heap at once. Nothing may take a reference to it before
//! then, so every `&T` of an `Object` is a live heap or static object.

use crate::{Borrowed, Trace, Type, Value, heap};
use std::cell::{Cell, UnsafeCell};
use std::mem::{ManuallyDrop, offset_of};
use std::ops::Deref;
use std::ptr::NonNull;
use taipan_layout::header;

/// CPython's `PyObject`.
#[repr(C)]
pub struct Header {
    refcount: Cell<u32>,
    bits: Cell<u32>,
    class: Cell<*const Type>,
}

const _: () = assert!(offset_of!(Header, bits) == header::BITS && offset_of!(Header, class) == header::CLASS);

const IMMORTAL_REFCOUNT: u32 = 3 << 30;
/// CPython's `ob_flags` for an immortal static.
const STATIC_BITS: u32 = 5 << 16;

impl Header {
    /// The header of a payload that is about to be allocated, which fills in the class.
    #[inline(always)]
    pub const fn new() -> Self {
        Self { refcount: Cell::new(1), bits: Cell::new(header::BITS_AT_BIRTH), class: Cell::new(std::ptr::null()) }
    }

    pub const fn immortal(class: Static<Type>) -> Self {
        Self { refcount: Cell::new(IMMORTAL_REFCOUNT), bits: Cell::new(STATIC_BITS), class: Cell::new(class.0) }
    }

    #[inline(always)]
    pub fn class(&self) -> &Type {
        // SAFETY: an object keeps its class alive.
        unsafe { &*self.class.get() }
    }

    /// # Safety
    /// The object must have the layout of `class`, and the caller moves the counts of both classes.
    #[inline(always)]
    pub unsafe fn set_class(&self, class: &Type) {
        self.class.set(class);
    }

    #[inline(always)]
    pub fn refcount(&self) -> u32 {
        self.refcount.get()
    }

    /// # Safety
    /// The count must end up matching the references that exist.
    #[inline(always)]
    pub unsafe fn set_refcount(&self, count: u32) {
        self.refcount.set(count);
    }

    /// The flags of `taipan_layout::header`.
    #[inline(always)]
    pub fn bits(&self) -> &Cell<u32> {
        &self.bits
    }

    #[inline(always)]
    pub fn is_immortal(&self) -> bool {
        (self.refcount.get() as i32) < 0
    }

    pub fn make_immortal(&self) {
        self.refcount.set(IMMORTAL_REFCOUNT);
    }

    #[inline(always)]
    pub fn retain(&self) {
        if !self.is_immortal() {
            self.refcount.set(self.refcount.get() + 1);
        }
    }

    /// As with `retain`, a count that runs out makes the object immortal.
    #[inline]
    pub(crate) fn retain_many(&self, count: usize) {
        if !self.is_immortal() {
            let total = i32::try_from(self.refcount.get() as usize + count);
            self.refcount.set(total.map_or(IMMORTAL_REFCOUNT, i32::cast_unsigned));
        }
    }

    /// # Safety
    /// The caller gives up a reference that it owns.
    #[inline(always)]
    pub unsafe fn release(object: NonNull<Self>) {
        // SAFETY: the caller's reference keeps the object alive until the count drops.
        let refcount = unsafe { &object.as_ref().refcount };
        let count = refcount.get() as i32;
        if count > 1 {
            refcount.set(count as u32 - 1);
        } else if count == 1 {
            // SAFETY: that was the last reference.
            unsafe { heap::destroy(object) }
        }
    }

    #[inline(always)]
    pub fn as_value(&self) -> Borrowed<'_> {
        // SAFETY: a borrowed header belongs to a live object.
        unsafe { Borrowed::from_word(std::ptr::from_ref(self) as u64) }
    }
}

impl Default for Header {
    #[inline(always)]
    fn default() -> Self {
        Self::new()
    }
}

/// # Safety
/// The type must be `repr(C)` and have a `Header` at offset zero.
pub unsafe trait StartsWithHeader {}

// SAFETY: it is one.
unsafe impl StartsWithHeader for Header {}

/// A Rust name for a built-in class; `#[class]` implements it.
pub trait NativeClass {
    const TYPE: Static<Type>;

    #[inline(always)]
    fn static_type() -> &'static Type {
        Self::TYPE.get()
    }
}

/// The payload of a built-in class's instances; `#[class]` implements it.
///
/// # Safety
/// Every object whose class passes `is_instance` must start with a `Self`.
pub unsafe trait Object: NativeClass + StartsWithHeader + Trace + Sized + 'static {
    /// Whether instances of exactly this class can be part of a cycle.
    const COLLECTED: bool;
    const VARIABLE_SIZE: bool = false;

    fn is_instance(class: &Type) -> bool;

    /// The size of the struct with the items that follow it.
    #[inline]
    fn payload_size(&self) -> usize {
        size_of::<Self>()
    }

    #[inline(always)]
    fn header(&self) -> &Header {
        // SAFETY: `StartsWithHeader`.
        unsafe { &*std::ptr::from_ref(self).cast() }
    }

    #[inline(always)]
    fn class(&self) -> &Type {
        self.header().class()
    }

    /// Whether this is an instance of the built-in class itself, and not of a subclass.
    #[inline(always)]
    fn is_exact(&self) -> bool {
        std::ptr::eq(self.class(), Self::static_type())
    }

    #[inline(always)]
    fn as_value(&self) -> Borrowed<'_> {
        self.header().as_value()
    }

    #[inline(always)]
    fn to_value(&self) -> Value {
        self.to_ref().into_value()
    }

    #[inline(always)]
    fn to_ref(&self) -> Ref<Self> {
        self.header().retain();
        Ref(NonNull::from(self))
    }

    /// Moves the payload into a new instance of its own class.
    #[inline(always)]
    fn allocate(self) -> Ref<Self> {
        heap::allocate(self)
    }

    /// Moves the payload into a new instance of `class`, which must derive from the payload's.
    #[inline]
    fn allocate_as(self, class: &Type) -> Ref<Self> {
        heap::allocate_as(class, self)
    }
}

/// An owned reference to an object of a known type.
#[repr(transparent)]
pub struct Ref<T: Object>(NonNull<T>);

impl<T: Object> Ref<T> {
    /// # Safety
    /// The caller gives up a reference that it owns.
    #[inline(always)]
    pub const unsafe fn from_raw(pointer: NonNull<T>) -> Self {
        Self(pointer)
    }

    #[inline(always)]
    pub fn into_raw(self) -> NonNull<T> {
        ManuallyDrop::new(self).0
    }

    #[inline(always)]
    pub fn as_ptr(&self) -> *mut T {
        self.0.as_ptr()
    }

    #[inline(always)]
    pub fn into_value(self) -> Value {
        // SAFETY: an object's address is its word, and the reference moves with it.
        unsafe { Value::from_word(self.into_raw().as_ptr() as u64) }
    }
}

impl<T: Object> Deref for Ref<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: this reference keeps the object alive.
        unsafe { self.0.as_ref() }
    }
}

impl<T: Object> Clone for Ref<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        self.to_ref()
    }
}

impl<T: Object> Drop for Ref<T> {
    #[inline(always)]
    fn drop(&mut self) {
        // SAFETY: this reference ends here.
        unsafe { Header::release(self.0.cast()) }
    }
}

impl<T: Object + std::fmt::Display> std::fmt::Display for Ref<T> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        T::fmt(self, out)
    }
}

/// A pointer to a static that other statics can hold, even in a cycle.
pub struct Static<T>(*const T);

impl<T> Static<T> {
    /// # Safety
    /// `pointer` must point to a static.
    pub const unsafe fn from_raw(pointer: *const T) -> Self {
        Self(pointer)
    }

    pub const fn as_ptr(self) -> *const T {
        self.0
    }

    #[inline(always)]
    pub fn get(self) -> &'static T {
        // SAFETY: statics live for ever.
        unsafe { &*self.0 }
    }
}

impl<T> Clone for Static<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Static<T> {}

// SAFETY: it is a `&'static T` in all but name.
unsafe impl<T: Sync> Sync for Static<T> {}

/// A mutable field of an object. It lends nothing out, so Python code may run between any two of its calls.
#[derive(Default)]
#[repr(transparent)]
pub struct Field<T = Value>(UnsafeCell<T>);

impl<T> Field<T> {
    #[inline(always)]
    pub const fn new(contents: T) -> Self {
        Self(UnsafeCell::new(contents))
    }

    #[inline(always)]
    pub fn get(&self) -> T
    where
        T: Clone,
    {
        // SAFETY: cloning a reference runs no Python.
        unsafe { self.peek() }.clone()
    }

    /// The old contents are dropped once the new ones are in place.
    #[inline(always)]
    pub fn set(&self, contents: T) {
        drop(self.replace(contents));
    }

    #[inline(always)]
    pub fn replace(&self, contents: T) -> T {
        // SAFETY: no borrow of the contents outlives a call.
        unsafe { self.0.get().replace(contents) }
    }

    #[inline(always)]
    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.replace(T::default())
    }

    /// # Safety
    /// The field must not be written while the borrow lasts, so no Python code may run.
    #[inline(always)]
    pub unsafe fn peek(&self) -> &T {
        // SAFETY: the caller's promise.
        unsafe { &*self.0.get() }
    }

    #[inline]
    pub fn get_mut(&mut self) -> &mut T {
        self.0.get_mut()
    }
}

impl<T> Field<Option<T>> {
    #[inline(always)]
    pub const fn empty() -> Self {
        Self::new(None)
    }

    #[inline(always)]
    pub fn is_set(&self) -> bool {
        // SAFETY: the borrow ends at once.
        unsafe { self.peek() }.is_some()
    }
}

/// State in a static that only the holder of the GIL may touch.
#[repr(transparent)]
pub struct Global<T>(T);

impl<T> Global<T> {
    pub const fn new(state: T) -> Self {
        Self(state)
    }
}

impl<T> Deref for Global<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        &self.0
    }
}

// SAFETY: the GIL serialises all code that can name runtime state.
unsafe impl<T> Sync for Global<T> {}
