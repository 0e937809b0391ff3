//! The birth and death of objects.
//!
//! An object whose size a program controls is made with `try_allocate`, which can fail. Others are small, and running
//! out of room for them is fatal. Allocation never collects: it asks for a poll, so no Python code runs inside it.

mod pages;

pub use pages::{HEAP, Heap, Observer};

use crate::thread::poll;
use crate::types::{C_RUNTIME, flags};
use crate::{Dict, Global, Header, List, NativeClass, Object, PyResult, Ref, Str, Thread, Tuple, Type, Value};
use crate::{exception, instance, weakref};
use std::cell::RefCell;
use std::ptr::NonNull;
use taipan_layout::header::{NO_WEAK_REFERENCES, NOTHING_TO_FINALIZE};

/// Says whether there is memory to spare again, or has been all along.
pub(crate) fn restore_reserve() -> bool {
    crate::hooks::RESTORE_RESERVE.installed().is_none_or(|restore| restore()) && HEAP.has_pages_to_spare()
}

#[cold]
pub fn out_of_memory() -> ! {
    std::alloc::handle_alloc_error(std::alloc::Layout::new::<Header>())
}

/// # Safety
/// `room` must be fresh from the heap, and large enough for an instance of `class`.
#[inline(always)]
unsafe fn place<T: Object>(room: NonNull<u8>, class: &Type, payload: T) -> Ref<T> {
    let object = room.cast::<T>();
    // SAFETY: the caller's promise; the header's count of one becomes the result.
    unsafe {
        object.write(payload);
        object.as_ref().header().set_class(class);
        Ref::from_raw(object)
    }
}

#[inline(always)]
pub fn allocate<T: Object>(payload: T) -> Ref<T> {
    // With nothing to drop on unwinding, the payload can stay in registers.
    let payload = std::mem::ManuallyDrop::new(payload);
    let room = HEAP.allocate(payload.payload_size(), T::COLLECTED).unwrap_or_else(|| out_of_memory());
    // SAFETY: a built-in class adds nothing to its payload.
    unsafe { place(room, T::static_type(), std::mem::ManuallyDrop::into_inner(payload)) }
}

#[inline]
pub fn allocate_as<T: Object>(class: &Type, payload: T) -> Ref<T> {
    try_allocate(class, payload).unwrap_or_else(|| out_of_memory())
}

/// Makes room for `payload.payload_size()` bytes. What lies beyond the struct is for the caller to initialise,
/// before anything drops or traces the object. On failure the payload is forgotten, since its items do not exist.
#[inline]
pub fn try_allocate<T: Object>(class: &Type, payload: T) -> Option<Ref<T>> {
    try_allocate_sized(class, payload.payload_size(), payload)
}

/// As `try_allocate`, with room for `size` bytes, which must be no fewer than the payload asks for.
#[inline(always)]
pub(crate) fn try_allocate_sized<T: Object>(class: &Type, size: usize, payload: T) -> Option<Ref<T>> {
    let payload = std::mem::ManuallyDrop::new(payload);
    let is_exact = std::ptr::eq(class, T::static_type());
    let room = match is_exact {
        true => HEAP.allocate(size, T::COLLECTED)?,
        false => room_for_subclass(class, T::static_type(), size)?,
    };
    // SAFETY: both branches made room for an instance of `class`.
    let object = unsafe { place(room, class, std::mem::ManuallyDrop::into_inner(payload)) };
    if !is_exact && class.has_flag(flags::FOREIGN) {
        // C's destructor may run Python, so the death must count as observed.
        object.header().bits().update(|bits| bits & !NO_WEAK_REFERENCES);
    }
    Some(object)
}

fn room_for_subclass(class: &Type, base: &Type, payload_size: usize) -> Option<NonNull<u8>> {
    assert!(class.has_layout_of(base), "a payload of {} cannot make a {}", base.name(), class.name());
    if class.has_flag(flags::FOREIGN) {
        return (C_RUNTIME.get().allocate)(class, payload_size);
    }
    if !class.has_flag(flags::HEAP_TYPE) {
        return HEAP.allocate(payload_size, class.has_flag(flags::HAVE_GC));
    }
    let room = HEAP.allocate(instance::allocation_size(class, payload_size), class.has_flag(flags::HAVE_GC))?;
    // SAFETY: the room has the size that the class asked for.
    unsafe { instance::initialize(room, class, payload_size) };
    class.header().retain();
    Some(room)
}

/// Ends an object's life, unless its finaliser revives it.
///
/// # Safety
/// The caller gives up the object's last reference.
#[inline(never)]
pub unsafe extern "C" fn destroy(object: NonNull<Header>) {
    // SAFETY: nothing else refers to the object, and its class outlives it.
    unsafe {
        let header = object.as_ref();
        header.set_refcount(0);
        // The commonest classes have no finaliser, and telling them apart here saves following two pointers to learn that.
        let is_plain = |class: &Type| header.class().is(class) && header.bits().get() & NO_WEAK_REFERENCES != 0;
        match () {
            () if is_plain(Str::static_type()) => dismantle::<Str>(object),
            () if Thread::current().is_deep_in_native_stack() => destroy_observed(object),
            () if is_plain(Tuple::static_type()) => dismantle::<Tuple>(object),
            () if is_plain(List::static_type()) => dismantle::<List>(object),
            () if is_plain(Dict::static_type()) => dismantle::<Dict>(object),
            () if is_observed(header) => destroy_observed(object),
            () => header.class().info().destroy.get()(object),
        }
    }
}

/// Drops the payload and frees the cell.
///
/// # Safety
/// The object must be dead, and start with a `T`.
#[inline(never)]
pub unsafe fn dismantle<T: Object>(object: NonNull<Header>) {
    // SAFETY: the caller's promise.
    unsafe {
        object.cast::<T>().drop_in_place();
        HEAP.free(object);
    }
}

/// Whether the object's death may run Python code.
#[inline(always)]
fn is_observed(object: &Header) -> bool {
    let class = object.class();
    object.bits().get() & NO_WEAK_REFERENCES == 0 && (class.has_flag(flags::FOREIGN) || can_be_observed(class))
        || needs_finalizing(object)
}

/// Makes the object's death come through `notify_observers`.
pub(crate) fn observe(object: &Header) {
    object.bits().update(|bits| bits & !NO_WEAK_REFERENCES);
    object.class().info().has_observed_instances.set(true);
}

/// Most objects that come here have only a destructor in C, which can run at once.
#[inline(never)]
unsafe fn destroy_observed(object: NonNull<Header>) {
    // SAFETY: as for `destroy`.
    unsafe {
        let (t, header) = (Thread::current(), object.as_ref());
        let must_wait = t.defers_finalizers.get() || t.is_deep_in_native_stack();
        if must_wait || can_be_observed(header.class()) || needs_finalizing(header) {
            return destroy_carefully(object);
        }
        header.class().info().destroy.get()(object);
    }
}

/// All that C has seen has lost `NO_WEAK_REFERENCES`, so the class must rule out what it can. A metaclass cannot, since C
/// changes the classes of classes behind the runtime's back.
#[inline]
fn can_be_observed(class: &Type) -> bool {
    class.info().has_observed_instances.get() || class.has_flag(flags::TYPE_SUBCLASS)
}

#[inline(always)]
pub fn needs_finalizing(object: &Header) -> bool {
    object.class().slots().finalize.get().is_some() && object.bits().get() & NOTHING_TO_FINALIZE == 0
}

/// Declares that the object's finaliser has nothing left to do, which makes its death cheaper.
#[inline]
pub fn skip_finalizer(object: &Header) {
    object.bits().set(object.bits().get() | NOTHING_TO_FINALIZE);
}

/// Completes, in order, the frees that waited while `Thread::defers_finalizers` was set.
pub fn run_deferred_frees(t: &Thread) {
    let deferring = t.defers_finalizers.replace(false);
    let mut queue = t.deferred_frees.take();
    queue.drain(..).for_each(drop);
    if t.deferred_frees.borrow().is_empty() {
        t.deferred_frees.replace(queue);
    }
    t.defers_finalizers.set(deferring);
}

fn must_defer(t: &Thread, object: &Header) -> bool {
    // The death of a weak reference runs nothing, but cancels a callback that an earlier death may yet owe.
    let only_cancels = || {
        let is_reference = weakref::WeakRef::of(&object.as_value()).is_some();
        is_reference && !needs_finalizing(object) && !object.class().supports_weak_references()
    };
    t.defers_finalizers.get() && is_observed(object) && !(t.deferred_frees.borrow().is_empty() && only_cancels())
}

/// Deep in the stack, frees are queued and the outermost one runs them in turn, so a long chain does not recurse.
#[cold]
unsafe fn destroy_carefully(object: NonNull<Header>) {
    let t = Thread::current();
    let finish = |object: NonNull<Header>| {
        // SAFETY: the object is dead, and was handed to us alone.
        unsafe {
            if must_defer(t, object.as_ref()) {
                // It lives on until its turn, since what dies before it can tell through a weak reference.
                object.as_ref().set_refcount(1);
                t.deferred_frees.borrow_mut().push(Value::from_word(object.as_ptr() as u64));
                poll::request(poll::DEFERRED_FREES);
            } else if notify_observers(t, object.as_ref()) {
                object.as_ref().class().info().destroy.get()(object);
            }
        }
    };
    if !t.is_deep_in_native_stack() {
        return finish(object);
    }
    if let Some(queue) = t.queued_frees.borrow_mut().as_mut() {
        return queue.push(object);
    }
    t.queued_frees.replace(Some(vec![object]));
    let next = || t.queued_frees.borrow_mut().as_mut()?.pop();
    while let Some(object) = next() {
        finish(object);
    }
    t.queued_frees.replace(None);
}

/// The objects that are alive although their finaliser has run.
static FINALIZED: Global<RefCell<Option<hashbrown::HashSet<usize>>>> = Global::new(RefCell::new(None));

pub fn is_finalized(object: &Header) -> bool {
    FINALIZED.borrow().as_ref().is_some_and(|set| set.contains(&(std::ptr::from_ref(object) as usize)))
}

fn mark_finalized(object: &Header) {
    // Its class may lose the finaliser.
    observe(object);
    FINALIZED.borrow_mut().get_or_insert_default().insert(std::ptr::from_ref(object) as usize);
}

fn call_finalizer(t: &Thread, object: &Value) {
    if let Some(finalize) = object.class().slots().finalize.get() {
        t.preserving_exception(|| {
            let outcome: PyResult<()> = finalize(t, object);
            if outcome.is_err() {
                exception::write_unraisable(t, Some("Exception ignored while finalizing"), Some(object));
            }
        });
    }
}

/// Runs the finaliser of a live object, unless it has none or has run before.
pub fn finalize(t: &Thread, object: &Header) {
    if needs_finalizing(object) && !is_finalized(object) {
        mark_finalized(object);
        call_finalizer(t, &object.as_value());
    }
}

/// Runs the finaliser and the weak reference callbacks of a dead object, and says whether it is still dead.
fn notify_observers(t: &Thread, object: &Header) -> bool {
    let address = std::ptr::from_ref(object) as usize;
    let finalized = FINALIZED.borrow_mut().as_mut().is_some_and(|set| !set.is_empty() && set.remove(&address));
    if !finalized && needs_finalizing(object) {
        // SAFETY: the object is lent one reference for the call, which is taken back without destroying it.
        unsafe {
            object.set_refcount(1);
            call_finalizer(t, &object.as_value());
            object.set_refcount(object.refcount() - 1);
        }
        if object.refcount() != 0 {
            mark_finalized(object);
            return false;
        }
    }
    if object.bits().get() & NO_WEAK_REFERENCES == 0 && object.class().supports_weak_references() {
        weakref::clear_referent(t, object);
    }
    true
}
