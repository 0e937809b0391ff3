//! Tuples, which C fills after it has made them.

use crate::list::{clamped, lend, slots, vacate};
use crate::parameters::born_exposed;
use crate::prelude::*;

#[export]
fn PyTuple_New(t: &Thread, len: isize) -> PyResult<Ref<Tuple>> {
    let tuple = Tuple::try_from_fn(t, len.try_into().map_err(|_| bad_internal_call())?, |_| Value::small(0))?;
    vacate(slots(tuple.as_slice()));
    Ok(born_exposed(tuple))
}

#[export]
fn taipan_pack_tuple(t: &Thread, len: isize, items: &mut VaList) -> PyResult<Ref<Tuple>> {
    let len = len.try_into().map_err(|_| bad_internal_call())?;
    Tuple::try_from_fn(t, len, |_| items.object().into()).map(born_exposed)
}

#[export]
fn PyTuple_Size(tuple: &Tuple) -> usize {
    tuple.len()
}

#[export]
fn PyTuple_GetItem(t: &Thread, tuple: &Tuple, index: isize) -> PyResult<Option<Lent>> {
    let Some(slot) = slots(tuple.as_slice()).get(index as usize) else {
        raise!(t, IndexError, "tuple index out of range")
    };
    Ok(lend(slot))
}

#[export]
fn PyTuple_SetItem(t: &Thread, tuple: &Tuple, index: isize, item: Option<Value>) -> PyResult<()> {
    if tuple.header().refcount() != 1 {
        return Err(bad_internal_call());
    }
    let slot = slots(tuple.as_slice()).get(index as usize);
    slot.ok_or_else(|| error!(t, IndexError, "tuple assignment index out of range"))?.set(item);
    Ok(())
}

#[export]
fn PyTuple_GetSlice(t: &Thread, tuple: &Tuple, start: isize, stop: isize) -> PyResult<Ref<Tuple>> {
    tuple.slice(t, clamped(start, stop))
}

#[export]
fn _PyTuple_Resize(t: &Thread, place: &mut Option<Exposed>, len: isize) -> PyResult<()> {
    let old = place.take();
    let is_private = |tuple: &&Tuple| tuple.is_empty() || tuple.header().refcount() == 1;
    let old = old.as_ref().and_then(|old| old.downcast_exact()).filter(is_private).ok_or_else(bad_internal_call)?;
    let new = if old.len() as isize == len { old.to_ref() } else { PyTuple_New(t, len)? };
    slots(new.as_slice()).iter().zip(slots(old.as_slice())).for_each(|(to, from)| to.set(from.take()));
    *place = Some(Exposed::new(new.into()));
    Ok(())
}
