//! Finding globals, making instances and restoring their state.

use super::Loader;
use crate::opcode::{INST, PERSID};
use crate::registry::{self, resolve_path};
use crate::unpickling_error;
use taipan_core::descriptor::GetSetDescriptor;
use taipan_core::import::audit;
use taipan_core::instance;
use taipan_core::prelude::*;
use taipan_core::types::AttributeAccess;

/// What `Unpickler.find_class` does.
pub fn find_global(t: &Thread, module: &Value, name: &Value, protocol: u8, fix_imports: bool) -> PyResult {
    if audit::is_active() {
        audit::notify(t, intern!("pickle.find_class"), &[module.clone(), name.clone()])?;
    }
    let (module, name) = match protocol < 3 && fix_imports {
        true => registry::get().from_python2.apply(t, module, name)?,
        false => (module.clone(), name.clone()),
    };
    let (home, path) = (registry::import_named(t, &module)?, ops::attribute_name(t, &name)?);
    if protocol < 4 || path.as_text().chars().all(|code| code != u32::from('.')) {
        return ops::get_attribute(t, &home, path);
    }
    let found = resolve_path(t, &home, path);
    if found.is_ok() || !t.exception_is::<exception::AttributeError>() {
        return found;
    }
    let failure = t.take_exception();
    let raised =
        error!(t, AttributeError, "Can't resolve path {} on module {}", ops::repr(t, &name)?, ops::repr(t, &module)?);
    exception::chain_pending(t, failure);
    Err(raised)
}

impl Loader<'_> {
    fn find(&self, module: &Value, name: &Value) -> PyResult {
        match self.owner {
            Some(owner) => call_method!(self.t, owner, "find_class", module, name),
            None => find_global(self.t, module, name, self.progress.protocol.get(), self.settings.fix_imports),
        }
    }

    pub(super) fn global_from_lines(&mut self, encoding: &str) -> PyResult {
        let t = self.t;
        let module = Str::decode(t, self.word()?, encoding, "strict")?;
        let name = Str::decode(t, self.word()?, encoding, "strict")?;
        self.find(&module.into(), &name.into())
    }

    pub(super) fn global_from_stack(&mut self) -> PyResult {
        let (name, module) = (self.stack.pop(self.t)?, self.stack.pop(self.t)?);
        if !name.is_exactly::<Str>() || !module.is_exactly::<Str>() {
            return Err(unpickling_error!(self.t, "STACK_GLOBAL requires str"));
        }
        self.find(&module, &name)
    }

    pub(super) fn extension(&self, code: i32) -> PyResult {
        let (t, registry, key) = (self.t, registry::get(), Value::from(code));
        if code <= 0 {
            return Err(unpickling_error!(t, "EXT specifies code <= 0"));
        }
        if let Some(cached) = registry.extension_cache.get(t, &key)? {
            return Ok(cached);
        }
        let names = registry
            .extension_names
            .get(t, &key)?
            .ok_or_else(|| error!(t, ValueError, "unregistered extension code {code}"))?;
        let Some((module, name)) = registry::two_names(&names) else {
            raise!(t, ValueError, "_inverted_registry[{code}] isn't a 2-tuple of strings");
        };
        let found = self.find(module, name)?;
        registry.extension_cache.set(t, key, found.clone()).map(|()| found)
    }

    pub(super) fn persistent(&mut self, opcode: u8) -> PyResult {
        let t = self.t;
        let not_ascii = || unpickling_error!(t, "persistent IDs in protocol 0 must be ASCII strings");
        let id = match opcode {
            PERSID => Str::from_ascii_bytes(self.input.line(t)?).ok_or_else(not_ascii)?.into(),
            _ => self.stack.pop(t)?,
        };
        self.owner.map_or_else(
            || Err(crate::unpickler::no_persistent_load(t)),
            |owner| call_method!(t, owner, "persistent_load", id),
        )
    }

    pub(super) fn reduce(&mut self) -> PyResult {
        let (t, args, callable) = (self.t, self.stack.pop(self.t)?, self.stack.pop(self.t)?);
        let args = args.downcast::<Tuple>().ok_or_else(|| error!(t, TypeError, "argument list must be a tuple"))?;
        ops::call(t, &callable, Args::new(args.as_slice()))
    }

    pub(super) fn new_object(&mut self, instruction: &str, keywords: Option<Value>) -> PyResult {
        let (t, args, class) = (self.t, self.stack.pop(self.t)?, self.stack.pop(self.t)?);
        let misfit = |what, expected, found: &Value| {
            unpickling_error!(t, "{instruction} {what} argument must be a {expected}, not {}", found.type_name())
        };
        let maker = class.downcast::<Type>().ok_or_else(|| misfit("class", "type", &class))?;
        let Some(new) = maker.slots().new.get() else {
            return Err(unpickling_error!(t, "{instruction} class argument '{}' doesn't have __new__", maker.name()));
        };
        let args = args.downcast::<Tuple>().ok_or_else(|| misfit("args", "tuple", &args))?.as_slice();
        let Some(keywords) = keywords else { return new(t, &class, Args::new(args)) };
        let keywords = keywords.downcast::<Dict>().ok_or_else(|| misfit("kwargs", "dict", &keywords))?;
        let new = ops::get_attribute(t, &class, intern!("__new__"))?;
        Args::new(args).with_first(&class, |args| ops::call_with_dict(t, &new, args.values(), Some(keywords)))
    }

    /// The instances of Python 2's classic classes were made without `__init__` unless they asked for arguments.
    pub(super) fn old_style_instance(&mut self, opcode: u8) -> PyResult {
        let (t, height) = (self.t, self.stack.unmark(self.t)?);
        let mut args: Vec<_> = self.stack.take_above(height).collect();
        let class = match opcode {
            INST => self.global_from_lines("ascii")?,
            _ if args.is_empty() => return Err(self.stack.underflow(t)),
            _ => args.remove(0),
        };
        if args.is_empty()
            && class.is_instance::<Type>()
            && ops::find_attribute(t, &class, intern!("__getinitargs__"))?.is_none()
        {
            return call_method!(t, &class, "__new__", &class);
        }
        ops::call(t, &class, Args::new(&args))
    }

    pub(super) fn build(&mut self) -> PyResult<()> {
        let t = self.t;
        self.stack.below(t, 2)?;
        let (state, object) = (self.stack.pop(t)?, self.stack.top(t)?);
        if let Some(set_state) = ops::find_attribute(t, object, intern!("__setstate__"))? {
            return call!(t, &set_state, state).map(drop);
        }
        let (attributes, slots) = match state.downcast::<Tuple>().map(Tuple::as_slice) {
            Some([attributes, slots]) => (attributes, Some(slots)),
            _ => (&state, None),
        };
        let as_dict = |state, what| {
            Value::downcast::<Dict>(state).ok_or_else(|| unpickling_error!(t, "{what} is not a dictionary"))
        };
        if !attributes.is_none() {
            restore_attributes(t, object, as_dict(attributes, "state")?)?;
        }
        let Some(slots) = slots else { return Ok(()) };
        let mut slots = as_dict(slots, "slot state")?.entries();
        slots.try_for_each(|(name, value)| ops::set_attribute(t, object, ops::attribute_name(t, &name)?, &value))
    }
}

/// Stores into `object.__dict__`. An ordinary instance takes the attributes directly, and so keeps its shape.
fn restore_attributes(t: &Thread, object: &Value, attributes: &Dict) -> PyResult<()> {
    let is_ordinary = instance::attributes(object).is_some()
        && object.class().attribute_access() == AttributeAccess::Generic
        && object.class().lookup(intern!("__dict__")).is_some_and(|getter| getter.is_exactly::<GetSetDescriptor>());
    let namespace = || ops::get_attribute(t, object, intern!("__dict__"));
    let namespace = (!is_ordinary || !attributes.has_only_string_keys()).then(namespace).transpose()?;
    for (key, value) in attributes.entries() {
        match (key.downcast_exact::<Str>().map(Str::intern), &namespace) {
            (Some(name), None) => instance::store(object, &name, value),
            (name, Some(namespace)) => ops::set_item(t, namespace, &name.map_or(key, Value::from), &value)?,
            (None, None) => raise!(t, RuntimeError, "dictionary keys changed during iteration"),
        }
    }
    Ok(())
}
