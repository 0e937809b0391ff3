//! Modules.

mod access;

use crate::descriptor::BuiltinFunction;
use crate::native::{BUILTINS, Member, ModuleDef, Owner, SYS};
use crate::prelude::*;
use crate::types::{C_RUNTIME, CRuntime};
use std::cell::Cell;

/// A namespace that can be imported.
#[class("module", subclassable, weakref, manual_trace)]
pub struct Module {
    header: Header,
    /// Set at birth, and never replaced.
    #[dict]
    dict: Field<Option<Ref<Dict>>>,
    /// The `PyModuleDef` of an extension module, and its state.
    pub c_definition: Cell<*mut ()>,
    pub c_state: Cell<*mut ()>,
    definition: Option<&'static ModuleDef>,
    executed: Cell<bool>,
}

impl Trace for Module {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        self.dict.trace(visit);
        self.c_runtime().inspect(|runtime| (runtime.trace_module)(self, visit));
    }

    fn sever(&mut self) {
        self.c_runtime().inspect(|runtime| (runtime.sever_module)(self));
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.c_runtime().inspect(|runtime| (runtime.drop_module)(self));
    }
}

impl Module {
    fn c_runtime(&self) -> Option<&'static CRuntime> {
        C_RUNTIME.installed().filter(|_| !self.c_definition.get().is_null())
    }

    fn make(class: &Type, dict: Ref<Dict>, definition: Option<&'static ModuleDef>) -> Ref<Self> {
        let (c_definition, c_state) = Default::default();
        let dict = Field::new(Some(dict));
        Self { header: Header::new(), dict, c_definition, c_state, definition, executed: Cell::new(false) }
            .allocate_as(class)
    }

    /// An instance of `class` with nothing in it, not even a name.
    pub fn empty(class: &Type) -> Ref<Self> {
        Self::make(class, Dict::new(), None)
    }

    pub fn new(name: &Str) -> Ref<Self> {
        let module = Self::empty(Self::static_type());
        module.describe(name, Value::none());
        module
    }

    /// Sets the attributes that every module starts with.
    pub fn describe(&self, name: &Str, doc: Value) {
        self.dict().set_str(intern!("__name__"), name.into());
        self.dict().set_str(intern!("__doc__"), doc);
        for name in [intern!("__package__"), intern!("__loader__"), intern!("__spec__")] {
            self.dict().set_str(name, Value::none());
        }
    }

    /// Makes the module, with its functions. `sys` and `builtins` get the interpreter's own dicts.
    pub fn from_definition(t: &Thread, definition: &'static ModuleDef) -> Ref<Self> {
        let dict = match definition {
            _ if std::ptr::eq(definition, &SYS) => t.interpreter().sys().to_ref(),
            _ if std::ptr::eq(definition, &BUILTINS) => t.interpreter().builtins().to_ref(),
            _ => Dict::with_capacity(Owner::module(definition).members().count() + 5),
        };
        let (module, name) = (Self::make(Self::static_type(), dict, Some(definition)), Str::interned(definition.name));
        module.describe(&name, Some(definition.doc).filter(|doc| !doc.is_empty()).into());
        for member in Owner::module(definition).members() {
            if let Member::Function(function) = member {
                let object = BuiltinFunction::new(function, module.to_value());
                object.module.set(Some(name.to_value()));
                module.add(function.name, object);
            }
        }
        module
    }

    /// Runs the `#[module_init]` functions of a module that came from a definition, unless they have run.
    pub fn execute(&self, t: &Thread) -> PyResult<()> {
        let Some(definition) = self.definition.filter(|_| !self.executed.replace(true)) else { return Ok(()) };
        Owner::module(definition).members().try_for_each(|member| match member {
            Member::ModuleInit(complete) => complete(t, self),
            _ => Ok(()),
        })
    }

    pub fn definition(&self) -> Option<&'static ModuleDef> {
        self.definition
    }

    #[inline]
    pub fn dict(&self) -> &Dict {
        // SAFETY: the field is never written.
        unsafe { self.dict.peek() }.as_ref().expect("a module is born with its dict")
    }

    pub fn add(&self, name: &str, value: impl Into<Value>) {
        self.dict().set_str(&Str::interned(name), value.into());
    }

    pub fn add_class<C: NativeClass>(&self) {
        self.add(C::static_type().short_name(), C::static_type());
    }
}
