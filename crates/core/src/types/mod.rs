//! Classes.

pub mod flags;
mod slots;

pub use slots::*;

use crate::native::Layout;
use crate::prelude::*;
use std::cell::Cell;
use std::ffi::c_char;
use std::mem::offset_of;
use std::ptr::NonNull;
use taipan_layout::class as layout;

/// Makes a class, or finds an object's.
#[class("type", subclassable, weakref, manual_trace, marked_by = TYPE_SUBCLASS)]
pub struct Type {
    header: Header,
    c_size: usize,
    name: Cell<*const c_char>,
    basic_size: Cell<usize>,
    item_size: Cell<usize>,
    c_slots_to_buffer: [Cell<usize>; 15],
    flags: Cell<u64>,
    c_slots_to_getset: [Cell<usize>; 10],
    base: Field<Option<Ref<Type>>>,
    dict: Field<Option<Ref<Dict>>>,
    c_slots_to_is_gc: [Cell<usize>; 8],
    bases: Field<Option<Ref<Tuple>>>,
    mro: Field<Option<Ref<Tuple>>>,
    info: Cell<*const TypeInfo>,
    c_subclasses_to_del: [Cell<usize>; 3],
    version: Cell<u32>,
    c_finalize_to_end: [Cell<usize>; 3],
}

const _: () = assert!(offset_of!(Type, flags) == layout::FLAGS && offset_of!(Type, info) == layout::INFO);
const _: () = assert!(offset_of!(Type, version) == layout::VERSION && size_of::<Type>() == 416);

// SAFETY: classes are touched only under the GIL.
unsafe impl Sync for Type {}

/// The part of a class that C does not see.
#[repr(C)]
pub struct TypeInfo {
    /// Drops all that a dead instance holds, and frees it.
    pub destroy: Cell<unsafe fn(NonNull<Header>)>,
    pub slots: Slots,
    /// The native payload that instances start with.
    pub layout: &'static Layout,
    /// Compiled code depends on this class.
    pub watched: Cell<bool>,
}

impl Trace for Type {
    const HOLDS_REFERENCES: bool = true;
}

/// Readies every class in `native::CLASSES`, with the slots in `native::SLOTS`.
pub(crate) fn initialize() {
    todo!()
}

impl Type {
    /// A built-in class before `initialize`.
    pub const fn unready() -> Self {
        // SAFETY: zero is valid for every field.
        let mut class: Self = unsafe { std::mem::zeroed() };
        class.header = Header::immortal(Self::TYPE);
        class
    }

    #[inline(always)]
    pub fn info(&self) -> &TypeInfo {
        // SAFETY: a class has its info before it has instances.
        unsafe { &*self.info.get() }
    }

    #[inline(always)]
    pub fn slots(&self) -> &Slots {
        &self.info().slots
    }

    #[inline(always)]
    pub fn has_flag(&self, flag: u64) -> bool {
        self.flags.get() & flag != 0
    }

    /// Changes whenever this class or a base does, and is never used twice. Zero while none is assigned.
    #[inline(always)]
    pub fn version(&self) -> u32 {
        self.version.get()
    }

    /// Assigns a version if there is none. Zero if the class cannot be cached.
    pub fn ensure_version(&self) -> u32 { todo!() }
    /// `tp_name`, which has the module in front for most native classes.
    pub fn name(&self) -> &str { todo!() }
    /// `__name__`.
    pub fn short_name(&self) -> &str { todo!() }
    pub fn qualname(&self) -> Ref<Str> { todo!() }
    /// What `%T` formats: the qualified name, after the module unless that is `builtins` or `__main__`.
    pub fn full_name(&self) -> String { todo!() }
    pub fn base(&self) -> Option<&Type> { todo!() }
    pub fn bases(&self) -> Ref<Tuple> { todo!() }
    pub fn mro(&self) -> Ref<Tuple> { todo!() }
    /// A built-in class's dict is filled on first use.
    pub fn dict(&self) -> Ref<Dict> { todo!() }
    pub fn is_subtype(&self, _base: &Type) -> bool { todo!() }
    /// Whether instances start with the payload of the built-in class `native`, and with no larger one.
    pub fn has_layout_of(&self, _native: &Type) -> bool { todo!() }
    pub fn supports_weak_references(&self) -> bool { todo!() }
    /// Searches the MRO, through a cache.
    pub fn lookup(&self, _name: &Str) -> Option<Value> { todo!() }
    /// The live direct subclasses.
    pub fn subclasses(&self) -> Vec<Ref<Type>> { todo!() }
    /// Makes a mutable class, as `type(name, bases, namespace)` does; `name` may have a module in front.
    pub fn create(_t: &Thread, _name: &str, _bases: &[&Type], _namespace: &Dict) -> PyResult<Ref<Type>> { todo!() }
}
