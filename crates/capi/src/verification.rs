//! The stress mode that runs any script as if C had seen all its data.

use crate::exposure::{expose, visible_fields};
use crate::prelude::*;

#[hook(taipan_core::stress::EXPOSE)]
fn expose_all(t: &Thread, objects: &[Value]) -> PyResult<()> {
    // The C API cannot start before the import system has.
    if t.interpreter().modules().get_str(intern!("__main__")).is_none() {
        return Ok(());
    }
    crate::activate();
    for object in objects {
        let Some(header) = object.header() else { continue };
        let is_immediate = |field: &Field<Option<Value>>| field.get().is_some_and(|item| item.header().is_none());
        if header.bits().get() == 0 && visible_fields(object).into_iter().flatten().any(is_immediate) {
            raise!(t, SystemError, "C can reach an immediate number from a '{}' object", object.type_name());
        }
        expose(header);
        // A dict keeps the box of a value that it has lent.
        if let Some(dict) = object.downcast::<Dict>() {
            for position in std::iter::successors(dict.next_position(0), |&position| dict.next_position(position + 1)) {
                dict.value_at(position).inspect(|value| _ = Lent::storing(value, |boxed| dict.rebind(position, boxed)));
            }
        }
    }
    Ok(())
}
