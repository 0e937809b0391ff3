//! The built-in functions that belong to no one type.

mod attributes;
mod class_statement;
mod console;
mod evaluation;
mod iteration;
mod operators;

use taipan_core::BaseObject;
use taipan_core::descriptor::{ClassMethod, Property, StaticMethod, Super};
use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;

#[module_init(BUILTINS)]
fn add_constants(t: &Thread, module: &Module) -> PyResult<()> {
    module.add("None", ());
    module.add("Ellipsis", Value::ellipsis());
    module.add("NotImplemented", Value::not_implemented());
    module.add("False", false);
    module.add("True", true);
    module.add("__debug__", t.interpreter().optimize.get() == 0);
    module.add_class::<BaseObject>();
    module.add_class::<Type>();
    module.add_class::<Super>();
    module.add_class::<Property>();
    module.add_class::<ClassMethod>();
    module.add_class::<StaticMethod>();
    Ok(())
}
