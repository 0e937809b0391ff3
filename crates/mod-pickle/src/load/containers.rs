//! Making containers from the top of the stack, and adding that to existing ones.

use super::Loader;
use crate::opcode::{DICT, LIST, TUPLE};
use crate::unpickling_error;
use taipan_core::Set;
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;

impl Loader<'_> {
    /// The container that `opcode` makes of the values above the mark.
    pub(super) fn collect(&mut self, opcode: u8) -> PyResult {
        let (t, height) = (self.t, self.stack.unmark(self.t)?);
        Ok(match opcode {
            TUPLE => self.stack.take_tuple(t, height)?.into(),
            LIST => self.stack.take_list(t, height)?.into(),
            DICT => {
                let dict = Dict::new().into();
                self.assign_to(&dict, height, "DICT").map(|()| dict)?
            }
            _ => FrozenSet::from_items(t, self.stack.take_above(height).as_slice())?.into(),
        })
    }

    pub(super) fn append(&mut self, height: usize) -> PyResult<()> {
        let (t, target) = (self.t, self.stack.target(self.t, height)?);
        if let Some(list) = target.downcast_exact::<List>() {
            let items = self.stack.take_above(height);
            list.reserve(t, items.len())?;
            items.for_each(|item| list.push(item));
            return Ok(());
        }
        let items = self.stack.take_list(t, height)?;
        if items.is_empty() {
            return Ok(());
        }
        match ops::find_attribute(t, &target, intern!("extend"))? {
            Some(extend) => call!(t, &extend, items).map(drop),
            None => call_for_each(t, &target, intern!("append"), &items),
        }
    }

    pub(super) fn assign(&mut self, height: usize) -> PyResult<()> {
        self.assign_to(&self.stack.target(self.t, height)?, height, "SETITEMS")
    }

    fn assign_to(&mut self, target: &Value, height: usize, instruction: &str) -> PyResult<()> {
        let (t, mut items) = (self.t, self.stack.take_above(height));
        if items.len() % 2 == 1 {
            return Err(unpickling_error!(t, "odd number of items for {instruction}"));
        }
        let dict = target.downcast_exact::<Dict>();
        dict.map_or(Ok(()), |dict| dict.reserve(t, items.len() / 2))?;
        while let (Some(key), Some(value)) = (items.next(), items.next()) {
            match dict {
                Some(dict) => dict.set(t, key, value)?,
                None => ops::set_item(t, target, &key, &value)?,
            }
        }
        Ok(())
    }

    pub(super) fn add(&mut self, height: usize) -> PyResult<()> {
        let (t, target) = (self.t, self.stack.target(self.t, height)?);
        match target.downcast::<Set>() {
            Some(set) => self.stack.take_above(height).try_for_each(|item| set.add(t, item)),
            None => call_for_each(t, &target, intern!("add"), &*self.stack.take_list(t, height)?),
        }
    }
}

fn call_for_each(t: &Thread, target: &Value, method: &Str, items: &List) -> PyResult<()> {
    if items.is_empty() {
        return Ok(());
    }
    let method = ops::get_attribute(t, target, method)?;
    items.items().try_for_each(|item| call!(t, &method, item).map(drop))
}
