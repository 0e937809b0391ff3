//! The methods of modules.

use crate::annotations::module_namespace;
use crate::object::keys;
use taipan_core::descriptor::present_as_members;
use taipan_core::import::import;
use taipan_core::prelude::*;

#[slot(Module, new, "module(*args, **kwargs)")]
fn new(class: &Type, _args: Args) -> Ref<Module> {
    Module::empty(class)
}

#[slot(Module, init, "module(name, doc=None)")]
fn init(this: &Module, name: &Str, doc: Value) {
    this.describe(name, doc);
}

#[slot(Module, repr)]
fn repr(t: &Thread, this: &Value) -> PyResult {
    let importlib = t.interpreter().importlib.get().map_or_else(|| import(t, "_frozen_importlib"), Ok)?;
    call_method!(t, &importlib, "_module_repr", this)
}

#[getter(Module, "__dict__")]
fn dict(this: &Module) -> Ref<Dict> {
    this.dict().to_ref()
}

#[class_init(Module)]
fn members(_t: &Thread, dict: &Dict) -> PyResult<()> {
    present_as_members(dict, &["__dict__"]);
    Ok(())
}

/// The names that dir() lists, which the module's own __dir__ function may choose.
#[method(Module, "__dir__(self, /)")]
fn dir(t: &Thread, this: &Value) -> PyResult {
    let namespace = module_namespace(t, this)?;
    namespace.get_str(intern!("__dir__")).map_or_else(|| Ok(keys(&namespace).into()), |choose| call!(t, &choose))
}
