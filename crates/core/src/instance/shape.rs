//! Shapes: which attributes an instance has, and where each lies.
//!
//! The shapes of instances with the same class and the same number of inline slots form a tree, whose edges add one
//! name each. A shape therefore implies the class and the size of the object. Shapes never move or change what they
//! say, and die only with their class. Their names are interned.

use super::{Attributes, Storage};
use crate::prelude::*;
use crate::types::classes_in;
use std::cell::{Cell, OnceCell, RefCell};
use std::ptr::NonNull;

/// An instance that would need more names, or a class that would need more shapes, uses a dict instead.
const MOST_NAMES: usize = 96;
const MOST_SHAPES: usize = 512;
const MOST_BRANCHES: usize = 32;
/// What fits in the largest cell of a page.
const MOST_DECLARED_SLOTS: usize = 60;
/// One instance with many attributes must not bloat all that follow.
const MOST_LEARNT_SLOTS: usize = 30;
const ACCESSES_FOR_EACH_MOVE: usize = 8;
const LEAST_SPILL: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Location {
    Inline(usize),
    Spilled(usize),
}

/// What adding a name does to an instance.
#[derive(Clone, Copy)]
pub struct Transition<'a> {
    pub shape: &'a Shape,
    pub location: Location,
    /// Whether the spill must be allocated or enlarged first.
    pub grows_spill: bool,
}

pub struct Shape {
    len: u16,
    inline_capacity: u16,
    is_dictionary: bool,
    /// One bit for each name, so that most searches for other names end at once.
    filter: u64,
    /// The last is `added`, and the shape's ancestors own the rest.
    names: Box<[NonNull<Str>]>,
    added: Option<Ref<Str>>,
    parent: Option<NonNull<Shape>>,
    #[expect(clippy::vec_box, reason = "shapes must not move")]
    branches: RefCell<Vec<Box<Shape>>>,
    class: NonNull<Type>,
    /// For a root, the shape of its instances once their attributes are in a dict.
    dictionary: OnceCell<Box<Shape>>,
}

#[inline(always)]
fn filter_bit(name: &Str) -> u64 {
    1 << ((std::ptr::from_ref(name) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58)
}

/// The room in the spill of an instance that has spilled `count` attributes.
#[inline]
pub(super) fn spill_capacity(count: usize) -> usize {
    if count == 0 { 0 } else { count.next_power_of_two().max(LEAST_SPILL) }
}

impl Shape {
    fn empty(class: &Type, inline_capacity: usize) -> Self {
        Self {
            len: 0,
            inline_capacity: inline_capacity as u16,
            is_dictionary: false,
            filter: 0,
            names: Box::default(),
            added: None,
            parent: None,
            branches: RefCell::default(),
            class: NonNull::from(class),
            dictionary: OnceCell::new(),
        }
    }

    /// How many attributes an instance has. Their slots all hold values.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len.into()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    #[inline(always)]
    pub fn inline_capacity(&self) -> usize {
        self.inline_capacity.into()
    }

    /// The bytes that the attributes take inside an instance.
    #[inline(always)]
    pub(super) fn size(&self) -> usize {
        size_of::<Attributes>() + self.inline_capacity() * size_of::<Value>()
    }

    /// The shape without the last name.
    #[inline]
    fn parent(&self) -> Option<&Shape> {
        // SAFETY: a shape lives as long as its branches.
        self.parent.map(|parent| unsafe { parent.as_ref() })
    }

    #[inline(always)]
    pub fn spilled(&self) -> usize {
        self.len().saturating_sub(self.inline_capacity())
    }

    /// Whether the attributes are in a dict, which takes the place of the spill.
    #[inline(always)]
    pub fn is_dictionary(&self) -> bool {
        self.is_dictionary
    }

    #[inline]
    pub fn class(&self) -> &Type {
        // SAFETY: the class owns its shapes.
        unsafe { self.class.as_ref() }
    }

    /// In the order of their slots.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &Str> {
        // SAFETY: this shape and its ancestors own the names.
        self.names.iter().map(|name| unsafe { name.as_ref() })
    }

    #[inline(always)]
    pub fn location(&self, index: usize) -> Location {
        index.checked_sub(self.inline_capacity()).map_or(Location::Inline(index), Location::Spilled)
    }

    #[inline]
    pub fn find(&self, name: &Str) -> Option<Location> {
        let index = match name.is_interned() {
            true if self.filter & filter_bit(name) == 0 => None,
            true => self.names.iter().position(|known| std::ptr::eq(known.as_ptr(), name)),
            false => self.find_by_text(name),
        };
        index.map(|index| self.location(index))
    }

    fn find_by_text(&self, name: &Str) -> Option<usize> {
        let hash = name.hash();
        self.names().position(|known| known.hash() == hash && known == name)
    }

    /// Adds a name that this shape lacks. `None` if the instance must move its attributes to a dict instead.
    #[inline]
    pub fn with(&self, name: &Str) -> Option<Transition<'_>> {
        let shape = self.branch(name).or_else(|| self.grow_branch(name))?;
        let grows_spill = shape.spilled() > spill_capacity(self.spilled());
        Some(Transition { shape, location: self.location(self.len()), grows_spill })
    }

    /// The shape with all the names but the one at `index`, unless the class has too many shapes.
    pub(super) fn without(&self, index: usize) -> Option<&Shape> {
        let before = (index..self.len()).try_fold(self, |shape, _| shape.parent())?;
        self.names().skip(index + 1).try_fold(before, |shape, name| Some(shape.with(name)?.shape))
    }

    #[inline]
    fn branch(&self, name: &Str) -> Option<&Shape> {
        let branches = self.branches.borrow();
        let found =
            branches.iter().find(|shape| shape.added.as_deref().is_some_and(|added| std::ptr::eq(added, name)))?;
        // SAFETY: a branch is boxed, and lives as long as its parent.
        Some(unsafe { &*std::ptr::from_ref::<Shape>(found) })
    }

    #[inline(never)]
    fn grow_branch(&self, name: &Str) -> Option<&Shape> {
        if self.is_dictionary || !name.is_exact() {
            return None;
        }
        let (name, shapes) = (name.intern(), &self.class().info().storage.shapes);
        if let Some(known) = self.branch(&name) {
            return Some(known);
        }
        if self.len() == MOST_NAMES
            || shapes.count.get() == MOST_SHAPES
            || self.branches.borrow().len() == MOST_BRANCHES
        {
            return None;
        }
        shapes.count.set(shapes.count.get() + 1);
        self.branches.borrow_mut().push(Box::new(Self {
            len: self.len + 1,
            filter: self.filter | filter_bit(&name),
            names: self.names.iter().copied().chain([NonNull::from(&*name)]).collect(),
            added: Some(name.clone()),
            parent: Some(NonNull::from(self)),
            ..Self::empty(self.class(), self.inline_capacity())
        }));
        shapes.learn(self.class(), self.len() + 1);
        self.branch(&name)
    }

    /// Counts one slow access, and says whether those of the class now outweigh moving `len` attributes out of a dict and
    /// back. However a program alternates, moving therefore costs no more than a share of the accesses.
    #[inline]
    pub(super) fn earn_move(&self, len: usize) -> bool {
        let (credit, cost) = (&self.class().shapes().credit, ACCESSES_FOR_EACH_MOVE * (len + 2));
        let is_due = credit.get() >= cost && len <= MOST_NAMES;
        credit.set(if is_due { 0 } else { credit.get() + 1 });
        is_due
    }

    /// The shape of an instance of this size with no attributes.
    pub fn root(&self) -> &Shape {
        self.class().root_with_capacity(self.inline_capacity())
    }

    /// The shape of an instance of this size whose attributes are in a dict.
    pub fn dictionary(&self) -> &Shape {
        let make = || Box::new(Self { is_dictionary: true, ..Self::empty(self.class(), self.inline_capacity()) });
        self.root().dictionary.get_or_init(make)
    }
}

/// The shapes of one class.
#[derive(Default)]
pub(super) struct Shapes {
    /// The root that new instances get, once it has been chosen.
    current: Cell<Option<NonNull<Shape>>>,
    #[expect(clippy::vec_box, reason = "shapes must not move")]
    roots: RefCell<Vec<Box<Shape>>>,
    count: Cell<usize>,
    /// The most attributes that any shape has.
    deepest: Cell<usize>,
    /// Accesses through private dicts since attributes last left one.
    credit: Cell<usize>,
}

impl Shapes {
    /// Gives later instances room for `len` attributes.
    fn learn(&self, class: &Type, len: usize) {
        self.deepest.set(self.deepest.get().max(len));
        // SAFETY: the roots live as long as `self`.
        let capacity = self.current.get().map(|root| unsafe { root.as_ref() }.inline_capacity());
        if capacity.is_some_and(|capacity| capacity < len.min(MOST_LEARNT_SLOTS)) {
            class.modified_alone();
            self.current.set(None);
        }
    }
}

impl Type {
    #[inline(always)]
    fn shapes(&self) -> &Shapes {
        &self.info().storage.shapes
    }

    /// The shape of a new instance, if instances have attributes.
    #[inline]
    pub fn root_shape(&self) -> Option<&Shape> {
        match self.shapes().current.get() {
            // SAFETY: the class owns its shapes.
            Some(root) => Some(unsafe { root.as_ref() }),
            None => self.info().storage.has_attributes().then(|| self.choose_root()),
        }
    }

    #[cold]
    fn choose_root(&self) -> &Shape {
        let mut declared = hashbrown::HashSet::new();
        for class in classes_in(&self.mro()).filter(|class| class.is_heap()) {
            let names = class.dict().get_str(intern!("__static_attributes__"));
            declared
                .extend(names.iter().filter_map(Value::downcast::<Tuple>).flat_map(Tuple::as_slice).map(Value::word));
        }
        let wanted = declared.len().min(MOST_DECLARED_SLOTS).max(self.shapes().deepest.get().min(MOST_LEARNT_SLOTS));
        let root = self.root_with_capacity(self.info().storage.round_capacity(wanted));
        self.shapes().current.set(Some(NonNull::from(root)));
        root
    }

    pub(super) fn root_with_capacity(&self, inline_capacity: usize) -> &Shape {
        let mut roots = self.shapes().roots.borrow_mut();
        let at = roots.iter().position(|root| root.inline_capacity() == inline_capacity).unwrap_or_else(|| {
            roots.push(Box::new(Shape::empty(self, inline_capacity)));
            roots.len() - 1
        });
        // SAFETY: a root is boxed, and lives as long as its class.
        unsafe { &*std::ptr::from_ref::<Shape>(&roots[at]) }
    }
}

impl Storage {
    /// Takes the slots that the allocator's rounding would waste anyway.
    fn round_capacity(&self, wanted: usize) -> usize {
        let words_before = self.attributes_offset().unwrap_or(0) / size_of::<Value>();
        wanted + (words_before + wanted) % 2
    }
}
