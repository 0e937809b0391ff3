//! The links between classes and their subclasses, and the assignments that change them.

use super::create::best_base;
use super::{classes_in, flags};
use crate::native::CLASSES;
use crate::prelude::*;
use std::cell::Cell;
use std::ptr::NonNull;

static LAST_WALK: Global<Cell<u64>> = Global::new(Cell::new(0));

/// A class whose MRO was replaced, with the old one and the new.
type Replaced = (Ref<Type>, Option<Ref<Tuple>>, Ref<Tuple>);

impl Type {
    /// The live direct subclasses.
    pub fn subclasses(&self) -> Vec<Ref<Type>> {
        let natives = if self.is_heap() { &[] } else { &CLASSES[..] };
        let natives =
            natives.iter().map(|it| it.class.get()).filter(|class| class.base().is_some_and(|base| base.is(self)));
        let on_heap = self.info().subclasses.borrow();
        // SAFETY: a class leaves the lists of its bases before it is freed.
        let on_heap = on_heap.values().map(|class| unsafe { class.as_ref() });
        let is_alive = |class: &&Type| class.header.refcount() != 0 && class.mro.is_set();
        natives.map(Type::to_ref).chain(on_heap.filter(is_alive).map(Type::to_ref)).collect()
    }

    /// Visits this class, and then once each the heap classes that derive from it. `visit` must not run Python.
    #[inline]
    pub(super) fn for_each_descendant(&self, visit: &mut dyn FnMut(&Type)) {
        let is_leaf = self.info().subclasses.borrow().is_empty();
        if is_leaf { visit(self) } else { self.walk_descendants(visit) }
    }

    fn walk_descendants(&self, visit: &mut dyn FnMut(&Type)) {
        LAST_WALK.set(LAST_WALK.get() + 1);
        let (walk, mut pending, mut class) = (LAST_WALK.get(), Vec::new(), self);
        loop {
            if class.info().visited_by.replace(walk) != walk {
                visit(class);
                pending.extend(class.info().subclasses.borrow().values().copied());
            }
            let Some(next) = pending.pop() else { return };
            // SAFETY: a class leaves the lists of its bases before it is freed, and none is freed meanwhile.
            class = unsafe { next.as_ref() };
        }
    }

    /// This class and the live ones that derive from it, each after its bases.
    pub(super) fn descendants(&self) -> Vec<Ref<Type>> {
        let mut found = Vec::new();
        self.for_each_descendant(&mut |class| found.extend((class.header.refcount() != 0).then(|| class.to_ref())));
        found.sort_by_cached_key(|class| class.lineage().count());
        found
    }

    pub(super) fn join_bases(&self) {
        for base in classes_in(&self.bases()) {
            base.info().subclasses.borrow_mut().insert(self.info().serial, NonNull::from(self));
        }
    }

    pub(super) fn leave_bases(&self) {
        for base in classes_in(&self.bases()) {
            base.info().subclasses.borrow_mut().remove(&self.info().serial);
        }
    }

    /// Whether instances have just what instances of the base have.
    fn adds_nothing_to(&self, base: &Type) -> bool {
        self.is_heap()
            && self.basic_size() == base.basic_size()
            && self.gives_dict() == base.gives_dict()
            && self.supports_weak_references() == base.supports_weak_references()
            && self.has_flag(flags::HAVE_GC) == base.has_flag(flags::HAVE_GC)
    }

    /// Checks that an instance of this class can pass for one of `new`, for an assignment to `attribute`.
    pub fn check_interchangeable(&self, t: &Thread, new: &Type, attribute: &str) -> PyResult<()> {
        if (self.flags() ^ new.flags()) & (flags::HAVE_GC | flags::FOREIGN) != 0 {
            raise!(t, TypeError, "{attribute} assignment: '{}' deallocator differs from '{}'", new.name(), self.name());
        }
        fn shaper(class: &Type) -> &Type {
            class.lineage().find(|it| it.base().is_none_or(|base| !it.adds_nothing_to(base))).unwrap_or(class)
        }
        let (a, b) = (shaper(self), shaper(new));
        let adds_the_same = || match (a.tail(), b.tail(), a.base(), b.base()) {
            (Some(a), Some(b), Some(a_base), Some(b_base))
                if a_base.is(b_base) && self.basic_size() == new.basic_size() =>
            {
                let (a, b) = (a.slot_names.as_slice(), b.slot_names.as_slice());
                a.iter().map(Value::downcast::<Str>).eq(b.iter().map(Value::downcast::<Str>))
            }
            _ => false,
        };
        let same_extras =
            self.gives_dict() == new.gives_dict() && self.supports_weak_references() == new.supports_weak_references();
        if !same_extras || !a.is(b) && !adds_the_same() {
            raise!(
                t,
                TypeError,
                "{attribute} assignment: '{}' object layout differs from '{}'",
                new.name(),
                self.name()
            );
        }
        Ok(())
    }

    /// Assigns `__bases__` of a mutable class.
    pub fn set_bases(&self, t: &Thread, bases: &Tuple) -> PyResult<()> {
        self.check_new_bases(t, bases)?;
        let base = best_base(t, bases)?;
        if let Some(old) = self.base() {
            old.check_interchangeable(t, &base, "__bases__")?;
        }
        let (old_bases, old_base) = (self.bases(), self.base.get());
        self.reparent(bases.to_ref(), Some(base));
        let mut replaced = Vec::new();
        let outcome = self.recompute_mros(t, &mut replaced);
        if outcome.is_err() {
            for (class, old, new) in replaced.into_iter().rev() {
                if std::ptr::eq(&*class.mro(), &*new) {
                    class.replace_mro(old);
                }
            }
            // A metaclass's `mro` may have assigned other bases meanwhile, and those stand.
            if std::ptr::eq(&*self.bases(), bases) {
                self.reparent(old_bases, old_base);
            }
        }
        self.descendants().iter().for_each(|class| class.update_all_slots());
        outcome
    }

    fn check_new_bases(&self, t: &Thread, bases: &Tuple) -> PyResult<()> {
        if bases.is_empty() {
            raise!(t, TypeError, "can only assign non-empty tuple to {}.__bases__, not ()", self.name());
        }
        for base in bases.as_slice() {
            let Some(base) = base.downcast::<Type>() else {
                raise!(t, TypeError, "{}.__bases__ must be tuple of classes, not '{}'", self.name(), base.type_name());
            };
            let mut is_descendant = base.is_subtype(self) || base.lineage().any(|class| class.is(self));
            self.for_each_descendant(&mut |class| is_descendant |= class.is(base));
            if is_descendant {
                raise!(t, TypeError, "a __bases__ item causes an inheritance cycle");
            }
        }
        Ok(())
    }

    fn reparent(&self, bases: Ref<Tuple>, base: Option<Ref<Type>>) {
        self.modified(None);
        self.leave_bases();
        let _old = (self.bases.replace(Some(bases)), self.base.replace(base));
        self.join_bases();
    }

    fn recompute_mros(&self, t: &Thread, replaced: &mut Vec<Replaced>) -> PyResult<()> {
        t.check_stack(" while computing an MRO")?;
        let old = self.mro.get();
        if !self.compute_mro(t)? {
            return Ok(());
        }
        replaced.push((self.to_ref(), old, self.mro()));
        self.subclasses().iter().try_for_each(|class| class.recompute_mros(t, replaced))
    }
}
