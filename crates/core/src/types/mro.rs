//! Method resolution orders: the C3 merge, and what a metaclass's own `mro` may return.

use super::classes_in;
use super::create::solid_base;
use crate::prelude::*;

impl Type {
    /// What `type.mro` returns.
    pub fn linearize(&self, t: &Thread) -> PyResult<Vec<Value>> {
        let bases = self.bases();
        let mut orders = Vec::with_capacity(bases.len() + 1);
        for (at, base) in classes_in(&bases).enumerate() {
            orders.push(base.mro());
            if orders[at].is_empty() {
                raise!(t, TypeError, "Cannot extend an incomplete type '{}'", base.name());
            }
            if classes_in(&bases).skip(at + 1).any(|other| other.is(base)) {
                raise!(t, TypeError, "duplicate base class {}", base.short_name());
            }
        }
        let mut merged = vec![self.to_value()];
        if let [only] = &orders[..] {
            merged.extend_from_slice(only.as_slice());
            return Ok(merged);
        }
        let mut rests: Vec<_> = orders.iter().chain([&bases]).map(|order| order.as_slice()).collect();
        loop {
            rests.retain(|rest| !rest.is_empty());
            let is_free = |head: &&Value| rests.iter().all(|rest| !rest[1..].iter().any(|later| later.is(head)));
            let Some(next) = rests.iter().map(|rest| &rest[0]).find(is_free) else {
                return if rests.is_empty() { Ok(merged) } else { Err(inconsistent(t, &rests)) };
            };
            rests.iter_mut().filter(|rest| rest[0].is(next)).for_each(|rest| *rest = &rest[1..]);
            merged.push(next.clone());
        }
    }

    /// Sets the MRO. False if the metaclass's `mro` set one meanwhile, which then stands.
    pub(super) fn compute_mro(&self, t: &Thread) -> PyResult<bool> {
        let old = self.mro.get();
        let name = intern!("mro");
        let is_custom = !self.is_exact() && self.class().search(name).is_none_or(|(holder, _)| holder.is_heap());
        let order = match is_custom {
            true => Tuple::from_iterable(t, &ops::call_special(t, &self.as_value(), name, &[])?)?,
            false => Tuple::from_vec(self.linearize(t)?),
        };
        if is_custom {
            self.check_custom_mro(t, &order)?;
        }
        if self.mro.get().map(|it| it.as_ptr()) != old.as_ref().map(Ref::as_ptr) {
            return Ok(false);
        }
        let is_inherited =
            |class: &Type| class.is(self) || classes_in(&self.bases()).any(|base| base.is_subtype(class));
        self.info().cacheable.set(!is_custom || classes_in(&order).all(is_inherited));
        self.replace_mro(Some(order));
        Ok(true)
    }

    pub(super) fn replace_mro(&self, mro: Option<Ref<Tuple>>) {
        self.modified(None);
        self.mro.set(mro);
    }

    fn check_custom_mro(&self, t: &Thread, order: &Tuple) -> PyResult<()> {
        if order.is_empty() {
            raise!(t, TypeError, "type MRO must not be empty");
        }
        for item in order.as_slice() {
            let Some(class) = item.downcast::<Type>() else {
                raise!(t, TypeError, "mro() returned a non-class ('{}')", item.type_name());
            };
            if !self.lineage().any(|ancestor| ancestor.is(solid_base(class))) {
                raise!(t, TypeError, "mro() returned base with unsuitable layout ('{}')", class.name());
            }
        }
        Ok(())
    }
}

#[cold]
fn inconsistent(t: &Thread, rests: &[&[Value]]) -> Raised {
    let is_first = |&(at, rest): &(usize, &&[Value])| !rests[..at].iter().any(|earlier| earlier[0].is(&rest[0]));
    let heads = rests.iter().enumerate().filter(is_first).filter_map(|(_, rest)| rest[0].downcast::<Type>());
    let names: Vec<_> = heads.map(Type::short_name).collect();
    error!(t, TypeError, "Cannot create a consistent method resolution order (MRO) for bases {}", names.join(", "))
}
