//! Modules.

use crate::native::ModuleDef;
use crate::prelude::*;

/// A namespace that can be imported.
#[class("module", subclassable, weakref)]
pub struct Module {
    header: Header,
    #[dict]
    dict: Field<Option<Ref<Dict>>>,
}

impl Module {
    pub fn new(_name: &Str) -> Ref<Self> { todo!() }
    /// Makes the module, with its functions. `sys` and `builtins` get the interpreter's own dicts.
    pub fn from_definition(_t: &Thread, _definition: &'static ModuleDef) -> Ref<Self> { todo!() }
    /// Runs the `#[module_init]` functions of a module that came from a definition.
    pub fn execute(&self, _t: &Thread) -> PyResult<()> { todo!() }
    pub fn dict(&self) -> &Dict { todo!() }

    pub fn add(&self, name: &str, value: impl Into<Value>) {
        self.dict().set_str(&Str::interned(name), value.into());
    }

    pub fn add_class<C: NativeClass>(&self) {
        self.add(C::static_type().short_name(), C::static_type());
    }
}
