//! Weak references.
//!
//! Objects have no field for them. A table maps each referent's address to a doubly linked list, and a header bit spares
//! all other objects the lookup when they die. A list starts with the shared plain reference and the shared proxy, if
//! there are any, and the rest follow from the newest.
//!
//! A count of zero means that an object is dying, so neither a referent nor a reference is handed out in that state.

use crate::Static;
use crate::prelude::*;
use crate::singleton::NONE;
use std::cell::{Cell, RefCell};
use std::mem::offset_of;
use std::ptr::NonNull;
use taipan_layout::header::NO_WEAK_REFERENCES;

type Link = Option<NonNull<WeakRef>>;
type Lists = hashbrown::HashMap<*const Header, NonNull<WeakRef>, foldhash::fast::FixedState>;

static LISTS: Global<RefCell<Lists>> =
    Global::new(RefCell::new(Lists::with_hasher(foldhash::fast::FixedState::with_seed(0))));

/// A reference that does not keep its referent alive.
#[class("weakref.ReferenceType", subclassable, manual_trace)]
pub struct WeakRef {
    header: Header,
    /// `None`, as C expects, once the reference is dead; it is then in no list.
    referent: Cell<*const Header>,
    callback: Field<Option<Value>>,
    /// The referent's hash, or -1 until that is asked for.
    pub hash: Cell<i64>,
    previous: Cell<Link>,
    next: Cell<Link>,
    /// Cython refuses a class that is smaller than C's struct.
    c_vectorcall: usize,
}

const _: () = assert!(offset_of!(WeakRef, referent) == 16 && offset_of!(WeakRef, next) == 48);

/// Stands in for an object without keeping it alive.
#[class("weakref.ProxyType", unhashable)]
pub struct Proxy {
    pub reference: WeakRef,
}

/// Stands in for a callable without keeping it alive.
#[class("weakref.CallableProxyType", unhashable)]
pub struct CallableProxy {
    pub reference: WeakRef,
}

fn dead() -> *const Header {
    (&raw const NONE).cast()
}

fn follow<'a>(link: Link) -> Option<&'a WeakRef> {
    // SAFETY: a reference leaves its list before it is freed.
    link.map(|reference| unsafe { reference.as_ref() })
}

/// The list must not change while this is in use.
fn list<'a>(referent: &Header) -> impl Iterator<Item = &'a WeakRef> + use<'a> {
    let may_have_list = referent.bits().get() & NO_WEAK_REFERENCES == 0;
    let head = may_have_list.then(|| LISTS.borrow().get(&std::ptr::from_ref(referent)).copied()).flatten();
    std::iter::successors(follow(head), |reference| follow(reference.next.get()))
}

impl WeakRef {
    pub fn new(t: &Thread, referent: &Value, callback: Option<Value>) -> PyResult<Ref<Self>> {
        Self::new_as(t, Self::static_type(), referent, callback)
    }

    /// `weakref.proxy`.
    pub fn new_proxy(t: &Thread, referent: &Value, callback: Option<Value>) -> PyResult {
        let class: Static<Type> = if ops::is_callable(referent) { CallableProxy::TYPE } else { Proxy::TYPE };
        Ok(Self::new_as(t, class.get(), referent, callback)?.into())
    }

    /// `class` is this one, a subclass, or a class of proxies.
    pub fn new_as(t: &Thread, class: &Type, referent: &Value, callback: Option<Value>) -> PyResult<Ref<Self>> {
        let Some(referent) = referent.header().filter(|header| header.class().supports_weak_references()) else {
            raise!(t, TypeError, "cannot create weak reference to '{}' object", referent.type_name());
        };
        let callback = callback.filter(|callback| !callback.is_none());
        let is_wanted = |shared: &&Self| std::ptr::eq(shared.class(), class) && shared.header.refcount() != 0;
        let shared = || list(referent).take_while(|reference| reference.is_shared());
        if callback.is_none()
            && let Some(existing) = shared().find(is_wanted)
        {
            return Ok(existing.to_ref());
        }
        let this = Self::allocate_dead(class, callback);
        if this.callback.is_set() {
            crate::heap::observe(&this.header);
        }
        let goes_first = this.is_shared() && this.is_exact();
        this.link(referent, if goes_first { None } else { shared().last() });
        Ok(this)
    }

    fn allocate_dead(class: &Type, callback: Option<Value>) -> Ref<Self> {
        let reference = Self {
            header: Header::new(),
            referent: Cell::new(dead()),
            callback: Field::new(callback),
            hash: Cell::new(-1),
            previous: Cell::new(None),
            next: Cell::new(None),
            c_vectorcall: 0,
        };
        if std::ptr::eq(class, Proxy::static_type()) {
            Proxy { reference }.allocate().reference.to_ref()
        } else if std::ptr::eq(class, CallableProxy::static_type()) {
            CallableProxy { reference }.allocate().reference.to_ref()
        } else {
            reference.allocate_as(class)
        }
    }

    /// The reference in any weak reference or proxy.
    #[inline]
    pub fn of(value: &Value) -> Option<&Self> {
        Self::of_proxy(value).or_else(|| value.downcast())
    }

    #[inline]
    pub fn of_proxy(value: &Value) -> Option<&Self> {
        let plain = value.downcast_exact::<Proxy>().map(|proxy| &proxy.reference);
        plain.or_else(|| value.downcast_exact::<CallableProxy>().map(|proxy| &proxy.reference))
    }

    fn is_shared(&self) -> bool {
        !self.callback.is_set() && (self.is_exact() || Self::of_proxy(&self.as_value()).is_some())
    }

    fn link(&self, referent: &Header, after: Option<&Self>) {
        crate::heap::observe(referent);
        self.referent.set(referent);
        self.previous.set(after.map(NonNull::from));
        self.next.set(match after {
            Some(after) => after.next.replace(Some(self.into())),
            None => LISTS.borrow_mut().insert(referent, self.into()),
        });
        follow(self.next.get()).inspect(|next| next.previous.set(Some(self.into())));
    }

    /// Makes the reference dead, without a call to its callback.
    pub fn kill(&self) {
        let referent = self.referent.replace(dead());
        if referent == dead() {
            return;
        }
        let (previous, next) = (self.previous.take(), self.next.take());
        follow(next).inspect(|next| next.previous.set(previous));
        match (follow(previous), next) {
            (Some(previous), _) => previous.next.set(next),
            (None, Some(next)) => drop(LISTS.borrow_mut().insert(referent, next)),
            (None, None) => drop(LISTS.borrow_mut().remove(&referent)),
        }
    }

    #[inline]
    pub fn upgrade(&self) -> Option<Value> {
        // SAFETY: a referent kills its references before it is freed.
        let referent = unsafe { &*self.referent.get() };
        (self.referent.get() != dead() && referent.refcount() != 0).then(|| referent.as_value().to_value())
    }

    pub fn callback(&self) -> Option<Value> {
        self.callback.get()
    }
}

impl Drop for WeakRef {
    fn drop(&mut self) {
        self.kill();
    }
}

impl Trace for WeakRef {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        self.callback.trace(visit);
    }

    fn sever(&mut self) {
        self.kill();
        self.callback.sever();
    }
}

/// The live weak references and proxies to an object.
pub fn references_to(object: &Value) -> Vec<Ref<WeakRef>> {
    let references = object.header().into_iter().flat_map(list);
    references.filter(|reference| reference.header.refcount() != 0).map(WeakRef::to_ref).collect()
}

/// Kills the weak references to an object, and adds those whose callbacks are due to `due`.
pub(crate) fn kill_references(object: &Header, due: &mut Vec<Ref<WeakRef>>) {
    if object.bits().get() & NO_WEAK_REFERENCES != 0 {
        return;
    }
    let mut next = LISTS.borrow_mut().remove(&std::ptr::from_ref(object));
    while let Some(reference) = follow(next) {
        reference.referent.set(dead());
        reference.previous.set(None);
        next = reference.next.take();
        if reference.callback.is_set() && reference.header.refcount() != 0 {
            due.push(reference.to_ref());
        }
    }
}

pub(crate) fn run_callbacks(t: &Thread, due: Vec<Ref<WeakRef>>) {
    for reference in due {
        let Some(callback) = reference.callback.take() else { continue };
        t.preserving_exception(|| {
            if call!(t, &callback, &reference).is_err() {
                let shown = t.preserving_exception(|| ops::repr(t, &callback).map(|text| text.to_string()));
                let message = format!("Exception ignored while calling weakref callback {}", shown.unwrap_or_default());
                exception::write_unraisable(t, Some(&message), None);
            }
        });
    }
}

/// Kills the weak references to a dead object and runs their callbacks. The object may have none.
pub fn clear_referent(t: &Thread, object: &Header) {
    let mut due = Vec::new();
    kill_references(object, &mut due);
    run_callbacks(t, due);
}
