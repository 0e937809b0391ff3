//! The slots of `type`: calling a class, and reading and writing its attributes.

use super::flags;
use super::lookup::is_mere_rebinding;
use super::special::is_special;
use crate::prelude::*;
use crate::{descriptor, instance};

#[slot(Type, call, "type(*args, **kwargs)")]
fn call(t: &Thread, class: &Type, args: Args) -> PyResult {
    class.ensure_ready(t)?;
    match class.slots().construct.get() {
        Some(construct) => construct(t, &class.as_value(), args),
        None => new_and_init(t, class, args),
    }
}

fn new_and_init(t: &Thread, class: &Type, args: Args) -> PyResult {
    let object = match class.slots().new.get() {
        Some(_) if class.has_object_new() && (args.is_empty() || !class.has_object_init()) => instance::allocate(class),
        Some(new) => new(t, &class.as_value(), args)?,
        None => raise!(t, TypeError, "cannot create '{}' instances", class.name()),
    };
    if object.class().is_subtype(class)
        && let Some(init) =
            object.class().slots().init.get().filter(|_| !args.is_empty() || !object.class().has_object_init())
    {
        init(t, &object, args)?;
    }
    Ok(object)
}

#[slot(Type, construct, "type(*args, **kwargs)")]
fn construct(t: &Thread, metaclass: &Type, args: Args) -> PyResult {
    match args.values() {
        [object] if !args.has_keywords() => Ok(object.class().to_value()),
        _ => construct_class(t, metaclass, args),
    }
}

#[inline(never)]
fn construct_class(t: &Thread, metaclass: &Type, args: Args) -> PyResult {
    match args.positional().len() {
        1 => raise!(t, TypeError, "type() takes no keyword arguments"),
        3 => new_and_init(t, metaclass, args),
        _ => raise!(t, TypeError, "type() takes 1 or 3 arguments"),
    }
}

#[slot(Type, init, "type(*args, **kwargs)")]
fn init(t: &Thread, _class: &Type, args: Args) -> PyResult<()> {
    match args.positional().len() {
        1 if args.has_keywords() => raise!(t, TypeError, "type.__init__() takes no keyword arguments"),
        1 | 3 => Ok(()),
        _ => raise!(t, TypeError, "type.__init__() takes 1 or 3 arguments"),
    }
}

impl Type {
    /// `type.__getattribute__`, with `None` where neither the class nor its metaclass has the name.
    pub fn find_attribute(&self, t: &Thread, name: &Str) -> PyResult<Option<Value>> {
        self.ensure_ready(t)?;
        let on_metaclass = self.class().lookup(name);
        if !on_metaclass.as_ref().is_some_and(descriptor::overrides_instance)
            && let Some(found) = self.lookup(name)
        {
            return match found.class().slots().descriptor_get.get() {
                Some(get) => get(t, &found, None, Some(&self.as_value())).map(Some),
                None => Ok(Some(found)),
            };
        }
        on_metaclass.map(|found| descriptor::bind(t, found, &self.as_value())).transpose()
    }

    /// Fails unless the class's attributes can be changed.
    pub fn check_mutable(&self, t: &Thread, name: &Str) -> PyResult<()> {
        if self.has_flag(flags::IMMUTABLE) {
            raise!(
                t,
                TypeError,
                "cannot set {} attribute of immutable type '{}'",
                ops::repr(t, &name.as_value())?,
                self.name()
            );
        }
        Ok(())
    }

    /// Changes the class's own dict, whatever its metaclass says, and returns what was there. `None` removes.
    pub fn store(&self, name: &Str, value: Option<Value>) -> Option<Value> {
        if !self.has_info() {
            return self.store_before_ready(name, value);
        }
        let dict = self.dict();
        let old = dict.get_str(name);
        // A counter or a current instance in a class must not cost the class its caches.
        let is_mere_rebinding =
            old.as_ref().zip(value.as_ref()).is_some_and(|(old, new)| is_mere_rebinding(old, new)) && !is_special(name);
        if is_mere_rebinding {
            self.value_will_change(name)
        } else {
            self.modified(Some(name))
        }
        let was_watched = dict.watched().replace(dict.observers().get() != 0);
        match value {
            Some(value) => dict.set_str(name, value),
            None => drop(dict.remove_str(name)),
        }
        dict.watched().set(was_watched);
        if self.definition().is_none() && !is_mere_rebinding {
            self.update_slots_for(name);
        }
        old
    }
}

#[slot(Type, get_attribute)]
fn get_attribute(t: &Thread, class: &Type, name: &Str) -> PyResult {
    class.find_attribute(t, name)?.ok_or_else(|| no_attribute(t, class, name))
}

#[slot(Type, set_attribute)]
fn set_attribute(t: &Thread, class: &Type, name: &Str, value: Option<&Value>) -> PyResult<()> {
    class.check_mutable(t, name)?;
    let name = name.intern();
    if let Some(found) = class.class().lookup(&name)
        && let Some(set) = found.class().slots().descriptor_set.get()
    {
        return set(t, &found, &class.as_value(), value);
    }
    match class.store(&name, value.cloned()) {
        None if value.is_none() => Err(no_attribute(t, class, &name)),
        _ => Ok(()),
    }
}

#[cold]
fn no_attribute(t: &Thread, class: &Type, name: &Str) -> Raised {
    exception::attribute_error(
        t,
        &class.as_value(),
        name,
        format_args!("type object '{}' has no attribute '{name}'", class.name()),
    )
}
