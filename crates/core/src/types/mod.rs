//! Classes.
//!
//! A built-in class is an immortal static whose dict, bases and MRO are made on first use. A heap class is in its own
//! MRO, so only the collector frees one. Slots and the dicts along the MRO always agree: `special` keeps them in step.

mod access;
mod builtin;
mod create;
mod dispatch;
pub mod flags;
mod foreign;
mod hierarchy;
mod lookup;
mod mro;
mod root;
mod slots;
mod special;
mod wrap;

pub(crate) use builtin::initialize;
pub use create::most_derived_metaclass;
pub use dispatch::{returned_length, returned_truth};
pub use foreign::{C_RUNTIME, CRuntime};
pub use lookup::dict_will_change;
pub use slots::*;
pub use special::Special;

use crate::instance::Storage;
use crate::native::{ClassDef, Layout};
use crate::prelude::*;
use crate::{BaseObject, watch};
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char};
use std::mem::offset_of;
use std::ptr::NonNull;
use taipan_layout::class as layout;

/// Makes a class, or finds an object's.
#[class("type", subclassable, weakref, manual_trace, marked_by = TYPE_SUBCLASS, item_size = 40, size = heap_class_size)]
pub struct Type {
    header: Header,
    c_size: usize,
    name: Cell<*const c_char>,
    basic_size: Cell<usize>,
    item_size: Cell<usize>,
    c_slots_to_buffer: [Cell<usize>; 15],
    flags: Cell<u64>,
    c_slots_to_compare: [Cell<usize>; 4],
    /// Cython sets this after it has made the class ready.
    c_weak_list_offset: Cell<usize>,
    c_slots_to_getset: [Cell<usize>; 5],
    base: Field<Option<Ref<Type>>>,
    #[dict]
    dict: Field<Option<Ref<Dict>>>,
    c_slots_to_is_gc: [Cell<usize>; 8],
    bases: Field<Option<Ref<Tuple>>>,
    /// A heap class has none while it is being made, and once the collector has severed it.
    mro: Field<Option<Ref<Tuple>>>,
    info: Cell<*const TypeInfo>,
    c_subclasses_to_del: [Cell<usize>; 3],
    version: Cell<u32>,
    c_finalize_to_end: [Cell<usize>; 3],
}

/// What follows a heap class, as in `PyHeapTypeObject`.
#[repr(C)]
struct HeapTail {
    c_slot_tables: [Cell<usize>; 55],
    name: Field<Ref<Str>>,
    /// The sorted names of the `__slots__` that the class adds.
    slot_names: Ref<Tuple>,
    qualname: Field<Ref<Str>>,
    c_cached_keys: usize,
    /// The extension module that defined the class.
    module: Option<Value>,
    c_rest: [Cell<usize>; 5],
}

const HEAP_CLASS_SIZE: usize = size_of::<Type>() + size_of::<HeapTail>();

const _: () = assert!(offset_of!(Type, flags) == layout::FLAGS && offset_of!(Type, info) == layout::INFO);
const _: () =
    assert!(offset_of!(Type, version) == layout::VERSION && size_of::<Type>() == 416 && HEAP_CLASS_SIZE == 936);

fn heap_class_size(_class: &Type) -> usize {
    HEAP_CLASS_SIZE
}

// SAFETY: classes are touched only under the GIL.
unsafe impl Sync for Type {}

/// How a class's `get_attribute` slot works, for callers that can do better than calling it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AttributeAccess {
    /// As `object`'s.
    Generic,
    /// As `object`'s, and `__getattr__` after an `AttributeError`.
    GenericThenGetattr,
    /// As `type`'s.
    Class,
    /// As a module's.
    Module,
    Custom,
}

/// The part of a class that C does not see.
#[repr(C)]
pub struct TypeInfo {
    /// Drops all that a dead instance holds, and frees it.
    pub destroy: Cell<unsafe fn(NonNull<Header>)>,
    /// The native payload that instances start with.
    pub layout: &'static Layout,
    pub(crate) storage: Storage,
    /// Compiled code depends on this class.
    pub watched: Cell<bool>,
    /// Some instance has had a weak reference, or outlived its finaliser.
    pub(crate) has_observed_instances: Cell<bool>,
    access: Cell<AttributeAccess>,
    reports_own_class: Cell<bool>,
    weakly_referable: bool,
    /// Cleared if the MRO has a class whose changes would not reach this one through the lists of subclasses.
    cacheable: Cell<bool>,
    pub slots: Slots,
    /// One bit for each slot that calls Python methods.
    dispatching: Cell<u64>,
    /// The slots that names in the class's own dict bear on, or once did.
    named_slots: Cell<u64>,
    /// Orders heap classes by age.
    serial: u64,
    /// The last walk over subclasses that came here.
    visited_by: Cell<u64>,
    /// The direct subclasses on the heap, by their serial numbers. Each removes itself when it dies.
    subclasses: RefCell<BTreeMap<u64, NonNull<Type>>>,
    /// Every name that a heap class has had, since `name` lends them out.
    names: RefCell<Vec<CString>>,
    name_has_module: Cell<bool>,
    definition: Option<&'static ClassDef>,
    /// A built-in class's `__name__`, once it has been asked for.
    name_object: OnceCell<Ref<Str>>,
    /// What a native metaclass keeps about the class, since a class has no room for a larger payload.
    pub metaclass_data: Field<Option<Value>>,
}

impl TypeInfo {
    fn new(layout: &'static Layout, storage: Storage, weakly_referable: bool) -> Self {
        Self {
            destroy: Cell::new(layout.destroy),
            layout,
            storage,
            watched: Cell::new(false),
            has_observed_instances: Cell::new(false),
            access: Cell::new(AttributeAccess::Custom),
            reports_own_class: Cell::new(false),
            weakly_referable,
            cacheable: Cell::new(true),
            slots: Slots::default(),
            dispatching: Cell::new(0),
            named_slots: Cell::new(0),
            serial: 0,
            visited_by: Cell::new(0),
            subclasses: RefCell::default(),
            names: RefCell::default(),
            name_has_module: Cell::new(true),
            definition: None,
            name_object: OnceCell::new(),
            metaclass_data: Field::empty(),
        }
    }
}

impl Trace for Type {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        self.base.trace(visit);
        self.dict.trace(visit);
        self.bases.trace(visit);
        self.mro.trace(visit);
        if self.has_info() {
            self.info().metaclass_data.trace(visit);
            self.tail().inspect(|tail| tail.module.trace(visit));
        }
    }

    /// The bases stay, because instances that die later need their layout.
    fn sever(&mut self) {
        if !self.has_info() {
            return;
        }
        self.modified(None);
        let (mro, dict) = (self.mro.take(), self.dict.get());
        dict.inspect(|dict| dict.clear());
        drop(mro);
    }
}

impl Drop for Type {
    fn drop(&mut self) {
        if !self.has_info() {
            return;
        }
        if self.info().watched.get() {
            watch::class_will_change(self, None);
        }
        self.leave_bases();
        self.release_dict();
        // SAFETY: only heap classes die, and `create` gave each a tail and a boxed info.
        unsafe {
            std::ptr::from_mut(self).add(1).cast::<HeapTail>().drop_in_place();
            drop(Box::from_raw(self.info.get().cast_mut()));
        }
    }
}

/// The classes in a tuple of bases or an MRO.
pub fn classes_in(tuple: &Tuple) -> impl DoubleEndedIterator<Item = &Type> + Clone {
    tuple.as_slice().iter().filter_map(Value::downcast)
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

    /// False of a class that C has yet to make ready.
    #[inline]
    pub fn has_info(&self) -> bool {
        !self.info.get().is_null()
    }

    #[inline]
    fn tail(&self) -> Option<&HeapTail> {
        // SAFETY: a heap class is allocated with its tail.
        self.is_heap().then(|| unsafe { &*std::ptr::from_ref(self).add(1).cast() })
    }

    #[inline(always)]
    pub fn slots(&self) -> &Slots {
        &self.info().slots
    }

    #[inline(always)]
    pub fn is(&self, other: &Type) -> bool {
        std::ptr::eq(self, other)
    }

    #[inline(always)]
    pub fn flags(&self) -> u64 {
        self.flags.get()
    }

    #[inline(always)]
    pub fn has_flag(&self, flag: u64) -> bool {
        self.flags.get() & flag != 0
    }

    /// Replaces the flags under `mask`, which must say nothing about layout.
    pub fn set_flags(&self, mask: u64, bits: u64) {
        if self.flags() & mask != bits {
            self.modified(None);
            self.flags.set(self.flags() & !mask | bits);
        }
    }

    #[inline(always)]
    pub fn is_heap(&self) -> bool {
        self.has_flag(flags::HEAP_TYPE)
    }

    #[inline]
    pub fn is_written_in_python(&self) -> bool {
        self.is_heap() && !self.has_flag(flags::DEFINED_IN_C)
    }

    /// Changes whenever this class or a base does, except as `locate` allows, and is never used twice. Zero while none is assigned.
    #[inline(always)]
    pub fn version(&self) -> u32 {
        self.version.get()
    }

    /// `tp_name`, which has the module in front for most native classes.
    pub fn name(&self) -> &str {
        // SAFETY: a name is a C string of UTF-8 that lives as long as its class.
        unsafe { std::str::from_utf8_unchecked(CStr::from_ptr(self.name.get()).to_bytes()) }
    }

    /// `__name__`.
    pub fn short_name(&self) -> &str {
        let name = self.name();
        name.rsplit_once('.').filter(|_| self.info().name_has_module.get()).map_or(name, |(_, short)| short)
    }

    /// `__name__`, as an object.
    pub fn name_object(&self) -> Ref<Str> {
        match self.tail() {
            Some(tail) => tail.name.get(),
            None => self.info().name_object.get_or_init(|| Str::interned(self.short_name())).clone(),
        }
    }

    pub fn qualname(&self) -> Ref<Str> {
        self.tail().map_or_else(|| self.name_object(), |tail| tail.qualname.get())
    }

    /// `__module__`, which a heap class may lack.
    pub fn module(&self) -> Option<Value> {
        if self.is_heap() {
            return self.dict().get_str(intern!("__module__"));
        }
        Some(Str::interned(self.name().rsplit_once('.').map_or("builtins", |(module, _)| module)).into())
    }

    /// The qualified name, after the module unless that is `builtins`.
    pub fn name_in_repr(&self) -> String {
        match self.module().as_ref().and_then(Value::downcast::<Str>) {
            Some(module) if !module.equals("builtins") => format!("{module}.{}", self.qualname()),
            _ => self.name().to_owned(),
        }
    }

    /// What `%T` formats: the qualified name, after the module unless that is `builtins` or `__main__`.
    pub fn full_name(&self) -> String {
        match self.module().as_ref().and_then(Value::downcast::<Str>) {
            Some(module) if !module.equals("builtins") && !module.equals("__main__") => {
                format!("{module}.{}", self.qualname())
            }
            _ => self.qualname().to_string(),
        }
    }

    /// Renames a heap class.
    pub fn set_name(&self, t: &Thread, name: &Str) -> PyResult<()> {
        self.keep_c_name(c_name(t, name)?);
        self.tail().inspect(|tail| tail.name.set(name.to_ref()));
        Ok(())
    }

    pub fn set_qualname(&self, qualname: &Str) {
        self.tail().inspect(|tail| tail.qualname.set(qualname.to_ref()));
    }

    /// Makes messages call a heap class by a name with the module in front, as they do a built-in one.
    pub fn set_dotted_name(&self, name: &str) {
        self.keep_c_name(CString::new(name).expect("a native class's name has no NUL"));
        self.info().name_has_module.set(true);
    }

    fn keep_c_name(&self, name: CString) {
        self.info().name_has_module.set(false);
        let mut names = self.info().names.borrow_mut();
        let at = names.binary_search(&name).unwrap_or_else(|at| {
            names.insert(at, name);
            at
        });
        self.name.set(names[at].as_ptr());
    }

    /// A number that no other class has had or will have.
    #[inline]
    pub fn serial(&self) -> u64 {
        if self.is_heap() { self.info().serial << 1 | 1 } else { self.as_value().word() }
    }

    /// How a built-in class was declared.
    pub fn definition(&self) -> Option<&'static ClassDef> {
        self.info().definition
    }

    /// The borrow must end before Python code runs, which may assign `__bases__`.
    #[inline]
    pub fn base(&self) -> Option<&Type> {
        // SAFETY: the caller's promise.
        unsafe { self.base.peek() }.as_deref()
    }

    /// This class, its base, the base of that, and so on.
    #[inline]
    pub fn lineage(&self) -> impl Iterator<Item = &Type> {
        std::iter::successors(Some(self), |class| class.base())
    }

    /// The built-in class that this one is or derives its payload from.
    pub fn native_base(&self) -> &Type {
        self.lineage().find(|class| !class.is_heap()).unwrap_or(BaseObject::static_type())
    }

    pub fn bases(&self) -> Ref<Tuple> {
        self.bases.get().unwrap_or_else(|| {
            let bases = Tuple::from_vec(self.base().map(Type::to_value).into_iter().collect());
            self.bases.set(Some(bases.clone()));
            bases
        })
    }

    /// Empty for a class that is being made.
    #[inline]
    pub fn mro(&self) -> Ref<Tuple> {
        self.mro.get().unwrap_or_else(|| self.first_mro())
    }

    #[cold]
    fn first_mro(&self) -> Ref<Tuple> {
        if self.is_heap() {
            return Tuple::empty().to_ref();
        }
        let mro = Tuple::from_vec(self.lineage().map(Type::to_value).collect());
        self.mro.set(Some(mro.clone()));
        mro
    }

    /// A built-in class's dict is filled on first use. Only `store` keeps the slots in step with it.
    #[inline]
    pub fn dict(&self) -> Ref<Dict> {
        self.dict.get().unwrap_or_else(|| builtin::fill_dict(self))
    }

    #[inline]
    pub fn is_subtype(&self, base: &Type) -> bool {
        self.is(base) || self.descends_from(base)
    }

    /// Unlike `is_subtype`, false of a class and itself if its MRO leaves it out.
    #[inline]
    pub(crate) fn descends_from(&self, base: &Type) -> bool {
        // SAFETY: the search runs no Python.
        match unsafe { self.mro.peek() } {
            Some(mro) => mro.as_slice().iter().any(|class| class.is(&base.as_value())),
            None => self.lineage().any(|class| class.is(base)),
        }
    }

    /// Whether instances start with the payload of the built-in class `native`, and with no larger one.
    #[inline]
    pub fn has_layout_of(&self, native: &Type) -> bool {
        let (own, wanted) = (self.info().layout, native.info().layout);
        std::ptr::eq(own, wanted)
            || own.basic_size == wanted.basic_size && own.item_size == wanted.item_size && self.is_subtype(native)
    }

    /// The size of the payload and the `__slots__`.
    #[inline]
    pub fn basic_size(&self) -> usize {
        self.basic_size.get()
    }

    #[inline]
    pub fn item_size(&self) -> usize {
        self.item_size.get()
    }

    /// Where the native payload keeps `__dict__`.
    #[inline]
    pub fn dict_offset(&self) -> Option<usize> {
        Some(self.info().storage.dict_offset).filter(|&offset| offset != 0)
    }

    /// Whether instances have a `__dict__`.
    pub fn gives_dict(&self) -> bool {
        self.has_flag(flags::MANAGED_DICT) || self.dict_offset().is_some()
    }

    #[inline]
    pub fn supports_weak_references(&self) -> bool {
        self.info().weakly_referable || self.c_weak_list_offset.get() != 0
    }

    #[inline]
    pub fn attribute_access(&self) -> AttributeAccess {
        self.info().access.get()
    }

    /// Whether `instance.__class__` is sure to be this class, and reading it runs no Python.
    #[inline]
    pub fn reports_own_class(&self) -> bool {
        self.info().reports_own_class.get()
    }

    #[inline]
    pub(crate) fn shares_with_object(&self, id: SlotId) -> bool {
        self.slots().agree(BaseObject::static_type().slots(), id)
    }

    #[inline]
    pub fn has_generic_set_attribute(&self) -> bool {
        self.shares_with_object(SlotId::set_attribute)
    }

    /// Whether `instance::allocate` does all that `__new__` would.
    #[inline]
    pub fn has_object_new(&self) -> bool {
        self.shares_with_object(SlotId::new) && !self.has_flag(flags::IS_ABSTRACT | flags::FOREIGN)
    }

    #[inline]
    pub fn has_object_init(&self) -> bool {
        self.shares_with_object(SlotId::init)
    }

    /// Whether calling this class runs `new` and `init` as `type` does.
    #[inline]
    pub fn has_type_call(&self) -> bool {
        self.class().slots().agree(Type::static_type().slots(), SlotId::call)
    }

    /// Whether a slot works by calling special methods that it looks up.
    #[inline]
    pub fn dispatches(&self, id: SlotId) -> bool {
        self.info().dispatching.get() >> id as u32 & 1 != 0
    }
}

fn c_name(t: &Thread, name: &Str) -> PyResult<CString> {
    CString::new(name.to_str(t)?).map_err(|_| error!(t, ValueError, "type name must not contain null characters"))
}
