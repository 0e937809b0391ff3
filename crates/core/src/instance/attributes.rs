//! The attributes of one instance: a shape, a spill, and inline slots.
//!
//! The shape says how many slots hold values; the rest are uninitialised. The spill's size follows from the shape too.
//!
//! Asking for `__dict__` moves the attributes into a real dict. They move back once nothing else holds that dict or could
//! tell it from a later one, so that copying an object, or a `cached_property`, does not slow it for good.

use super::shape::{Location, Shape, Transition, spill_capacity};
use crate::heap;
use crate::prelude::*;
use std::alloc::{Layout, alloc, dealloc, realloc};
use std::cell::Cell;
use std::mem::offset_of;
use std::ptr::{NonNull, null_mut};
use taipan_layout::{attributes as layout, header};

#[repr(C)]
pub struct Attributes {
    shape: Cell<NonNull<Shape>>,
    /// Under a dictionary shape, an owned `Dict`.
    spill: Cell<*mut Field>,
    inline: [Field; 0],
}

const _: () =
    assert!(offset_of!(Attributes, spill) == layout::SPILL && offset_of!(Attributes, inline) == layout::INLINE);

/// Means nothing else for a dict, and is cleared when C sees the object.
const IDENTITY_UNSEEN: u32 = header::MAY_HOLD_IMMEDIATES;

/// What `id` returns. From now on the object cannot be swapped for an equal one.
#[inline]
pub fn reveal_identity(object: &Value) -> u64 {
    if let Some(dict) = object.downcast_exact::<Dict>() {
        dict.header().bits().set(dict.header().bits().get() & !IDENTITY_UNSEEN);
    }
    object.word()
}

fn spill_layout(count: usize) -> Layout {
    Layout::array::<Value>(spill_capacity(count)).expect("shapes have few names")
}

impl Attributes {
    #[inline(always)]
    pub(super) fn new(root: &Shape) -> Self {
        Self { shape: Cell::new(NonNull::from(root)), spill: Cell::new(null_mut()), inline: [] }
    }

    /// The borrow must end before Python code runs.
    #[inline(always)]
    pub fn shape(&self) -> &Shape {
        // SAFETY: the instance keeps its class alive, and the class its shapes.
        unsafe { self.shape.get().as_ref() }
    }

    /// The borrow must end before Python code runs.
    #[inline]
    pub fn dictionary(&self) -> Option<&Dict> {
        // SAFETY: the shape says that the spill is a dict.
        self.shape().is_dictionary().then(|| unsafe { &*self.spill.get().cast() })
    }

    /// Where a slot is, or would be.
    #[inline(always)]
    fn address(&self, location: Location) -> *mut Field {
        match location {
            Location::Inline(index) => self.inline.as_ptr().cast_mut().wrapping_add(index),
            Location::Spilled(index) => self.spill.get().wrapping_add(index),
        }
    }

    /// # Safety
    /// `location` must come from the present shape, and the borrow must end before Python code runs.
    #[inline(always)]
    pub unsafe fn slot(&self, location: Location) -> &Field {
        // SAFETY: the caller's promise.
        unsafe { &*self.address(location) }
    }

    #[inline(always)]
    pub fn get(&self, name: &Str) -> Option<Value> {
        match self.shape().find(name) {
            // SAFETY: the location is the shape's.
            Some(location) => Some(unsafe { self.slot(location) }.get()),
            None => self.dictionary()?.get_str(name),
        }
    }

    #[inline]
    pub fn set(&self, name: &Str, value: Value) {
        if let Some(location) = self.shape().find(name) {
            // SAFETY: the location is the shape's, and the old value is dropped after the borrow.
            drop(unsafe { self.slot(location) }.replace(value));
        } else if let Some(transition) = self.shape().with(name) {
            // SAFETY: the transition is the shape's.
            unsafe { self.append(transition, value) }
        } else {
            self.to_dict().set_str(name, value);
        }
    }

    /// # Safety
    /// `transition` must come from the present shape.
    #[inline]
    pub unsafe fn append(&self, transition: Transition, value: Value) {
        if transition.grows_spill {
            self.grow_spill();
        }
        // SAFETY: there is room for the next slot, which holds nothing yet.
        unsafe { self.address(transition.location).write(Field::new(value)) };
        self.shape.set(NonNull::from(transition.shape));
    }

    fn grow_spill(&self) {
        let (count, old) = (self.shape().spilled(), self.spill.get().cast());
        let layout = spill_layout(count + 1);
        // SAFETY: the new layout is not empty, and the old spill was allocated for `count` values.
        let new = unsafe { if count == 0 { alloc(layout) } else { realloc(old, spill_layout(count), layout.size()) } };
        self.spill.set(NonNull::new(new).unwrap_or_else(|| heap::out_of_memory()).as_ptr().cast());
    }

    /// Empties the slots, and leaves the instance with the shape `then`.
    fn drain(&self, then: &Shape, mut take: impl FnMut(&Str, Value)) {
        // SAFETY: `take` runs no Python. Each slot is read once, and the new shape disowns them all.
        unsafe {
            let shape = self.shape.replace(NonNull::from(then)).as_ref();
            for (index, name) in shape.names().enumerate() {
                take(name, self.address(shape.location(index)).cast::<Value>().read());
            }
            if shape.spilled() != 0 {
                dealloc(self.spill.replace(null_mut()).cast(), spill_layout(shape.spilled()));
            }
        }
    }

    /// Moves the attributes under `root`, all but one, which is returned.
    fn rebuild(&self, root: &Shape, without: Option<&Str>) -> Option<Value> {
        let (mut kept, mut removed) = (Vec::with_capacity(self.shape().len()), None);
        self.drain(
            root,
            |name, value| if without == Some(name) { removed = Some(value) } else { kept.push((name.to_ref(), value)) },
        );
        kept.into_iter().for_each(|(name, value)| self.set(&name, value));
        removed
    }

    pub fn remove(&self, name: &Str) -> Option<Value> {
        let shape = self.shape();
        let Some(location) = shape.find(name) else { return self.dictionary()?.remove_str(name) };
        let index = (0..shape.len()).rfind(|&index| shape.location(index) == location)?;
        let keeps_spill = |smaller: &&Shape| spill_capacity(smaller.spilled()) == spill_capacity(shape.spilled());
        let Some(smaller) = shape.without(index).filter(keeps_spill) else {
            return self.rebuild(shape.root(), Some(name));
        };
        let slot = |index| self.address(shape.location(index)).cast::<Value>();
        self.shape.set(NonNull::from(smaller));
        // SAFETY: each later value moves down a slot, and the smaller shape disowns the last.
        unsafe {
            let removed = slot(index).read();
            (index..smaller.len()).for_each(|index| slot(index).write(slot(index + 1).read()));
            Some(removed)
        }
    }

    /// Moves the attributes into a dict, unless they are in one.
    pub fn to_dict(&self) -> Ref<Dict> {
        if let Some(dict) = self.dictionary() {
            return dict.to_ref();
        }
        let dict = Dict::with_capacity(self.shape().len());
        self.drain(self.shape().dictionary(), |name, value| dict.add_absent_str(name, value));
        self.spill.set(dict.clone().into_raw().as_ptr().cast());
        dict
    }

    /// Notes a use of attributes that are in a dict, and moves them back to slots if that has come to pay.
    #[inline]
    pub(super) fn consider_leaving_dict(&self) {
        let is_private = |dict: &&Dict| {
            let header = dict.header();
            header.refcount() == 1
                && header.bits().get() & IDENTITY_UNSEEN != 0
                && dict.has_only_string_keys()
                && !dict.watched().get()
        };
        if let Some(dict) = self.dictionary().filter(is_private).filter(|dict| dict.is_exact())
            && self.shape().earn_move(dict.len())
        {
            self.leave_dict(dict.to_ref());
        }
    }

    #[cold]
    fn leave_dict(&self, dict: Ref<Dict>) {
        self.replace(None);
        for (name, value) in dict.entries() {
            self.set(name.downcast().expect("the keys are all strings"), value);
        }
    }

    /// Replaces all the attributes with a dict, or with none.
    pub fn replace(&self, dict: Option<Ref<Dict>>) {
        let (shape, mut old) = (self.shape(), Vec::new());
        let then = if dict.is_some() { shape.dictionary() } else { shape.root() };
        if shape.is_dictionary() {
            // SAFETY: the spill's reference moves here.
            old.push(unsafe { Value::from_word(self.spill.get() as u64) });
        }
        self.drain(then, |_, value| old.push(value));
        self.spill.set(dict.map_or(null_mut(), |dict| dict.into_raw().as_ptr().cast()));
    }

    /// Takes a shape of `class`, which the instance is about to get.
    pub(super) fn move_to(&self, class: &Type) {
        let root = class.root_with_capacity(self.shape().inline_capacity());
        match self.shape().is_dictionary() {
            true => self.shape.set(NonNull::from(root.dictionary())),
            false => drop(self.rebuild(root, None)),
        }
    }

    #[inline]
    pub fn trace(&self, visit: &mut Visitor) {
        let shape = self.shape();
        // SAFETY: the locations are the shape's, and visitors run no Python.
        (0..shape.len()).for_each(|index| unsafe { self.slot(shape.location(index)) }.trace(visit));
        self.dictionary().inspect(|dict| visit(&dict.as_value()));
    }

    /// # Safety
    /// The instance must be dead.
    #[inline(always)]
    pub(super) unsafe fn drop_values(&self) {
        let shape = self.shape();
        // SAFETY: nothing can reach the instance while its values go.
        unsafe {
            let inline = std::ptr::slice_from_raw_parts_mut(
                self.address(Location::Inline(0)),
                shape.len().min(shape.inline_capacity()),
            );
            inline.drop_in_place();
            if !self.spill.get().is_null() {
                self.drop_spill();
            }
        }
    }

    unsafe fn drop_spill(&self) {
        let (spill, count) = (self.spill.get(), self.shape().spilled());
        // SAFETY: the shape says what the spill is, and the caller that the instance is dead.
        unsafe {
            if self.shape().is_dictionary() {
                return drop(Value::from_word(spill as u64));
            }
            std::ptr::slice_from_raw_parts_mut(spill, count).drop_in_place();
            dealloc(spill.cast(), spill_layout(count));
        }
    }
}
