//! `_local`: an object with different attributes in each thread.
//!
//! The object owns every thread's namespace, so the collector sees cycles through them. Each thread keeps weak
//! references to the objects that it has touched, and takes its namespaces away as it ends.

use std::cell::RefCell;

use taipan_core::BaseObject;
use taipan_core::prelude::*;
use taipan_core::weakref::WeakRef;

/// An object whose attributes are separate in each thread.
#[class("_thread._local", subclassable, weakref)]
pub struct Local {
    header: Header,
    /// From a thread's id to its namespace.
    namespaces: Ref<Dict>,
    /// What `__init__` is called with in each new thread.
    arguments: Ref<Tuple>,
    keywords: Ref<Dict>,
}

/// Lives in a thread's state.
#[class("_thread._localdummy", acyclic)]
struct Visited {
    header: Header,
    thread: u64,
    locals: RefCell<Vec<Ref<WeakRef>>>,
}

impl Visited {
    fn record(t: &Thread, local: &Local) -> PyResult<()> {
        let state = t.dict.get().unwrap_or_else(Dict::new);
        t.dict.set(Some(state.clone()));
        let key = intern!("_thread._local");
        let visited = state.get_str(key).and_then(|found| found.into_ref().ok());
        let visited = visited.unwrap_or_else(|| {
            Self { header: Header::new(), thread: t.id.get(), locals: RefCell::default() }.allocate()
        });
        state.set_str(key, visited.to_value());
        let reference = WeakRef::new(t, &local.as_value(), None)?;
        let mut locals = visited.locals.borrow_mut();
        if locals.len() == locals.capacity() {
            locals.retain(|reference| reference.upgrade().is_some());
            let survivors = locals.len();
            locals.reserve(survivors);
        }
        locals.push(reference);
        Ok(())
    }
}

impl Drop for Visited {
    fn drop(&mut self) {
        for local in self.locals.take().iter().filter_map(|reference| reference.upgrade()?.into_ref::<Local>().ok()) {
            // The keys are ints, so the removal cannot fail.
            _ = local.namespaces.remove(Thread::current(), &self.thread.into());
        }
    }
}

fn has_own_init(class: &Type) -> bool {
    let [own, default] = [class, BaseObject::static_type()].map(|class| class.lookup(intern!("__init__")));
    own.zip(default).is_some_and(|(own, default)| !own.is(&default))
}

impl Local {
    fn add_namespace(&self, t: &Thread) -> PyResult<Ref<Dict>> {
        let namespace = Dict::new();
        self.namespaces.set(t, t.id.get().into(), namespace.to_value())?;
        Visited::record(t, self).map(|()| namespace)
    }

    fn namespace(&self, t: &Thread) -> PyResult<Ref<Dict>> {
        let key = t.id.get().into();
        if let Some(namespace) = self.namespaces.get(t, &key)?.and_then(|found| found.into_ref().ok()) {
            return Ok(namespace);
        }
        let namespace = self.add_namespace(t)?;
        if has_own_init(self.class())
            && let Some(init) = ops::lookup_special(t, &self.as_value(), intern!("__init__"))?
            && let Err(raised) = ops::call_with_dict(t, &init, self.arguments.as_slice(), Some(&self.keywords))
        {
            // The next access tries again.
            _ = t.preserving_exception(|| self.namespaces.remove(t, &key));
            return Err(raised);
        }
        Ok(namespace)
    }
}

#[slot(Local, new, "_local(*args, **kwargs)")]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<Local>> {
    if !args.is_empty() && !has_own_init(class) {
        raise!(t, TypeError, "Initialization arguments are not supported");
    }
    let (arguments, keywords) = (Tuple::from_slice(args.positional()), args.keywords().to_dict());
    let local = Local { header: Header::new(), namespaces: Dict::new(), arguments, keywords }.allocate_as(class);
    local.add_namespace(t).map(|_| local)
}

#[slot(Local, get_attribute)]
fn get_attribute(t: &Thread, this: &Local, name: &Str) -> PyResult {
    let namespace = this.namespace(t)?;
    if name.equals("__dict__") {
        return Ok(namespace.into());
    }
    let inherited = this.class().lookup(name);
    let slots = inherited.as_ref().map(|attribute| attribute.class().slots());
    let getter = slots.and_then(|slots| slots.descriptor_get.get());
    let overrides = getter.is_some() && slots.is_some_and(|slots| slots.descriptor_set.get().is_some());
    match (namespace.get_str(name).filter(|_| !overrides), inherited, getter) {
        (Some(own), ..) => Ok(own),
        (_, Some(descriptor), Some(get)) => get(t, &descriptor, Some(&this.as_value()), Some(&this.class().to_value())),
        (_, inherited, _) => inherited.ok_or_else(|| ops::no_attribute(t, &this.as_value(), name)),
    }
}

#[slot(Local, set_attribute)]
fn set_attribute(t: &Thread, this: &Local, name: &Str, value: Option<&Value>) -> PyResult<()> {
    let namespace = this.namespace(t)?;
    if name.equals("__dict__") {
        raise!(t, AttributeError, "'{}' object attribute '__dict__' is read-only", this.class().name());
    }
    if let Some(descriptor) = this.class().lookup(name)
        && let Some(set) = descriptor.class().slots().descriptor_set.get()
    {
        return set(t, &descriptor, &this.as_value(), value);
    }
    match value {
        Some(value) => namespace.set_str(name, value.clone()),
        None => drop(namespace.remove_str(name).ok_or_else(|| ops::no_attribute(t, &this.as_value(), name))?),
    }
    Ok(())
}
