//! A short cut for instances that leave pickling to `object`. It writes what their reduction would, without making that,
//! and without moving their attributes into a dict.

use super::{Owners, Saver};
use crate::opcode::*;
use crate::registry;
use taipan_core::prelude::*;
use taipan_core::types::AttributeAccess;
use taipan_core::{BaseObject, instance};

/// Whether `object` would be reduced to its class and its attributes, by no code of the program's.
fn is_ordinary(object: &Value, attributes: &instance::Attributes) -> bool {
    let (class, root) = (object.class(), BaseObject::static_type());
    let is_inherited = |name: &Str| {
        class.lookup(name).map(|it| it.word()) == root.lookup(name).map(|it| it.word())
            && attributes.get(name).is_none()
    };
    // The first reduction of a class leaves this in its dict.
    let slot_names = || class.dict().get_str(intern!("__slotnames__"));
    class.attribute_access() == AttributeAccess::Generic
        && class.native_base().is(root)
        && class.slot_offsets().len() == 0
        && class.reports_own_class()
        && [intern!("__reduce_ex__"), intern!("__reduce__"), intern!("__getstate__")].into_iter().all(is_inherited)
        && [intern!("__getnewargs_ex__"), intern!("__getnewargs__")]
            .into_iter()
            .all(|name| class.lookup(name).is_none())
        && slot_names().is_some_and(|names| names.downcast().is_some_and(List::is_empty))
}

impl Saver<'_> {
    /// Declines, with nothing written, unless `object` is an ordinary instance.
    pub(super) fn save_instance(&mut self, object: &Value, owners: Owners) -> PyResult<bool> {
        let customs = self.customs;
        let is_unobserved =
            customs.reducer_override.is_none() && customs.dispatch_table.is_none() && customs.persistent_id.is_none();
        let class = object.class().to_value();
        // A class that has been written once is recalled, which runs no Python.
        if self.protocol < 2 || !is_unobserved || !class.is_exactly::<Type>() || self.number_of(&class).is_none() {
            return Ok(false);
        }
        let Some(attributes) = instance::attributes(object).filter(|attributes| is_ordinary(object, attributes)) else {
            return Ok(false);
        };
        if registry::get().reducers.contains(self.t, &class)? {
            return Ok(false);
        }
        self.out.boundary(self.t)?;
        self.recall(&class)?;
        self.out.raw(&[EMPTY_TUPLE, NEWOBJ]);
        self.memoize(object, owners)?;
        self.save_attributes(attributes).map_err(|_| {
            self.add_note(object, &"state");
            self.add_note(object, &"object")
        })?;
        Ok(true)
    }

    fn save_attributes(&mut self, attributes: &instance::Attributes) -> PyResult<()> {
        if let Some(dict) = attributes.dictionary() {
            if dict.is_empty() {
                return Ok(());
            }
            self.save(&dict.to_value())?;
        } else {
            let entry = |name: &Str| (name.to_value(), attributes.get(name).into());
            let entries: Vec<(Value, Value)> = attributes.shape().names().map(entry).collect();
            let count @ 1.. = entries.len() else { return Ok(()) };
            // An empty dict takes the place of the one that is not made, in the memo and in notes on errors.
            self.save_entries::<false>(&Dict::new().into(), Owners::One, || count, entries.into_iter())?;
        }
        self.out.op(BUILD);
        Ok(())
    }
}
