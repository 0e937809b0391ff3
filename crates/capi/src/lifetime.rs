//! Reference counts, and the tracing and death of objects that C has laid out.
//!
//! The runtime runs an object's finaliser and clears its weak references before it calls `tp_dealloc`. From there, C's
//! slots call their bases' as they do in CPython, so this file also has those of built-in classes and of Python's.

use crate::allocation::{PyObject_GC_UnTrack, PyType_GenericAlloc, is_tracked};
use crate::calling::call_c;
use crate::class::fields::{Fields, Place, tp};
use crate::descriptor::MemberDefinition;
use crate::entries;
use crate::memory::PyObject_Free;
use crate::prelude::*;
use std::ptr::NonNull;
use taipan_core::types::flags;
use taipan_core::{heap, instance, weakref};

pub type VisitFn = unsafe extern "C" fn(Option<Borrowed>, *mut c_void) -> c_int;

/// Fills in these slots for a built-in class or one written in Python.
pub fn furnish(class: &Type) {
    let slots: [*const (); 3] = match class.is_heap() {
        true => [dealloc_subclass as _, traverse_subclass as _, clear_subclass as _],
        false => [dealloc_payload as _, traverse_payload as _, clear_payload as _],
    };
    class.set(tp::DEALLOC, slots[0] as usize);
    if class.has_flag(flags::HAVE_GC) {
        class.set(tp::TRAVERSE, slots[1] as usize);
        class.set(tp::CLEAR, slots[2] as usize);
    }
    class.set(tp::ALLOC, PyType_GenericAlloc as *const () as usize);
    class.set(tp::FREE, PyObject_Free as *const () as usize);
}

/// # Safety
/// The object must be dead.
pub unsafe fn destroy(object: NonNull<Header>) {
    // SAFETY: the caller's promise.
    let header = unsafe { object.as_ref() };
    header.bits().set(0);
    call_c!(header.class().get(tp::DEALLOC), object => ());
}

/// Has C's `traverse` function tell `visit` of what `object` holds.
pub fn trace_with(traverse: usize, object: &Header, mut visit: &mut Visitor) {
    unsafe extern "C" fn relay(target: Option<Borrowed>, visit: *mut c_void) -> c_int {
        // SAFETY: this is the visitor that was passed along with this function.
        target.inspect(|target| unsafe { (*visit.cast::<&mut Visitor>())(target) });
        0
    }
    if traverse != 0 {
        call_c!(traverse, NonNull::from(object), relay as VisitFn, (&raw mut visit).cast::<c_void>() => c_int);
    }
}

pub fn trace(object: &Header, visit: &mut Visitor) {
    if is_tracked(object) {
        trace_with(object.class().get(tp::TRAVERSE), object, visit);
    }
}

/// Calls C's `clear` function for the collector.
pub fn sever_with(clear: usize, object: &Header) {
    let t = Thread::current();
    if clear != 0 {
        call_c!(clear, NonNull::from(object) => c_int);
        if t.has_exception() {
            exception::write_unraisable(
                t,
                Some(&format!("Exception ignored in tp_clear of {}", object.class().name())),
                None,
            );
        }
    }
}

pub fn sever(object: &Header) {
    if is_tracked(object) {
        sever_with(object.class().get(tp::CLEAR), object);
    }
}

/// Tells C's visitor of the objects that `trace` finds, until it objects.
fn visit_from_c(visit: VisitFn, argument: *mut c_void, trace: impl FnOnce(&mut Visitor)) -> c_int {
    let mut verdict = 0;
    trace(&mut |target| {
        if verdict == 0 && target.header().is_some() {
            // SAFETY: C gave the function and its argument together.
            verdict = unsafe { visit(Some(target.borrowed()), argument) };
        }
    });
    verdict
}

unsafe extern "C" fn dealloc_payload(object: NonNull<Header>) {
    // SAFETY: the object is dead, and starts with the payload of its class's layout.
    let free = unsafe {
        let class = object.as_ref().class();
        if !class.has_flag(flags::FOREIGN) {
            return heap::destroy(object);
        }
        (class.info().layout.drop_payload)(object);
        class.get(tp::FREE)
    };
    call_c!(free, object => ());
}

extern "C" fn traverse_payload(object: &Header, visit: VisitFn, argument: *mut c_void) -> c_int {
    // SAFETY: the layout describes the payload.
    visit_from_c(visit, argument, |visit| unsafe { (object.class().info().layout.trace)(object.into(), visit) })
}

unsafe extern "C" fn clear_payload(object: &Header) -> c_int {
    // SAFETY: the layout describes the payload, and C clears only what is garbage.
    unsafe { (object.class().info().layout.sever)(object.into()) };
    0
}

/// The nearest base whose slot at `place` is not `function`.
#[inline]
fn next_base(class: &Type, place: Place, function: *const ()) -> &Type {
    class.lineage().find(|base| base.get(place) != function as usize).expect("`object` has slots of its own")
}

/// Visits the fields that the classes derived from `base` add, if nothing in C knows of them.
fn added_fields(object: &Header, base: &Type, mut visit: impl FnMut(&Field<Option<Value>>)) {
    instance::slots(object).for_each(&mut visit);
    let classes = object.class().lineage().take_while(|class| !class.is(base));
    for class in classes.filter(|class| class.has_flag(flags::DEFINED_IN_C)) {
        // SAFETY: the API ends the array with an entry that has no name.
        let members = unsafe { entries::<MemberDefinition>(class.get(tp::MEMBERS) as _) };
        members.filter_map(|member| member.as_slot(object)).for_each(&mut visit);
    }
    if let Some(offset) = object.class().dict_offset().filter(|_| base.dict_offset().is_none()) {
        // SAFETY: the class says that a dict, or null, is there.
        visit(unsafe { &*std::ptr::from_ref(object).byte_add(offset).cast() });
    }
}

fn clear_additions(object: &Header, base: &Type) {
    added_fields(object, base, |field| field.set(None));
    PyObject_ClearManagedDict(object.as_value());
}

/// # Safety
/// The object must be dead.
pub unsafe extern "C" fn dealloc_subclass(object: NonNull<Header>) {
    // SAFETY: the caller's promise.
    let header = unsafe { object.as_ref() };
    let class = header.class();
    if !class.has_flag(flags::FOREIGN) {
        // SAFETY: the caller's promise.
        return unsafe { heap::destroy(object) };
    }
    let base = next_base(class, tp::DEALLOC, dealloc_subclass as _);
    PyObject_GC_UnTrack(header.as_value());
    clear_additions(header, base);
    // A heap class's own destructor releases the class.
    let owed = (class.is_heap() && !base.is_heap()).then(|| NonNull::from(class.header()));
    call_c!(base.get(tp::DEALLOC), object => ());
    // SAFETY: the instance had this reference.
    owed.inspect(|&class| unsafe { Header::release(class) });
}

extern "C" fn traverse_subclass(object: &Header, visit: VisitFn, argument: *mut c_void) -> c_int {
    let (class, this) = (object.class(), object.as_value());
    let base = next_base(class, tp::TRAVERSE, traverse_subclass as _);
    let inherited = base.get(tp::TRAVERSE);
    let verdict = visit_from_c(visit, argument, |visit| {
        added_fields(object, base, |field| field.trace(visit));
        if let Some(attributes) = instance::attributes(&this).filter(|_| !base.has_flag(flags::MANAGED_DICT)) {
            attributes.trace(visit);
        }
        if class.is_heap() && (inherited == 0 || !base.is_heap()) {
            visit(&class.as_value());
        }
    });
    if verdict != 0 || inherited == 0 {
        verdict
    } else {
        call_c!(inherited, NonNull::from(object), visit, argument => c_int)
    }
}

extern "C" fn clear_subclass(object: &Header) -> c_int {
    let base = next_base(object.class(), tp::CLEAR, clear_subclass as _);
    clear_additions(object, base);
    match base.get(tp::CLEAR) {
        0 => 0,
        inherited => call_c!(inherited, NonNull::from(object) => c_int),
    }
}

#[export]
fn PyObject_VisitManagedDict(object: Borrowed, visit: VisitFn, argument: *mut c_void) -> c_int {
    instance::attributes(&object).map_or(0, |attributes| visit_from_c(visit, argument, |visit| attributes.trace(visit)))
}

#[export]
fn PyObject_ClearManagedDict(object: Borrowed) {
    instance::attributes(&object).inspect(|attributes| attributes.replace(None));
}

#[export(PyUnstable_Object_ClearWeakRefsNoCallbacks)]
fn PyObject_ClearWeakRefs(t: &Thread, object: &'static Header) {
    weakref::clear_referent(t, object);
}

#[export]
fn PyObject_CallFinalizer(t: &Thread, object: &'static Header) {
    heap::finalize(t, object);
}

/// The finaliser has run by now, and has not revived the object.
#[export]
fn PyObject_CallFinalizerFromDealloc(_object: Borrowed) {}

#[export]
unsafe fn _Py_Dealloc(object: NonNull<Header>) {
    // SAFETY: `Py_DECREF` calls this when it has dropped the last reference.
    unsafe { heap::destroy(object) }
}

#[export(_Py_IncRef, Py_NewRef, Py_XNewRef)]
fn Py_IncRef(object: Option<&'static Header>) -> *const Header {
    object.inspect(|object| object.retain()).map_or(std::ptr::null(), std::ptr::from_ref)
}

#[export(_Py_DecRef)]
fn Py_DecRef(object: Option<Value>) {
    drop(object);
}

#[export]
fn Py_REFCNT(object: &'static Header) -> usize {
    object.refcount() as usize
}

#[export]
unsafe fn _Py_SetRefcnt(object: &'static Header, count: usize) {
    if !object.is_immortal() {
        // SAFETY: C vouches for the count.
        unsafe { object.set_refcount(count as u32) };
    }
}

#[export]
fn Py_TYPE(object: &'static Header) -> *const Type {
    object.class()
}

#[export]
fn _Py_SetImmortal(object: &'static Header) {
    object.make_immortal();
}

#[export]
fn PyUnstable_IsImmortal(object: &'static Header) -> bool {
    object.is_immortal()
}

#[export]
fn PyUnstable_TryIncRef(object: &'static Header) -> bool {
    object.refcount() > 0 && !Py_IncRef(Some(object)).is_null()
}

/// Both are hints that only a build without a GIL acts on.
#[export(PyUnstable_EnableTryIncRef)]
fn PyUnstable_Object_EnableDeferredRefcount(_object: &'static Header) -> bool {
    false
}
