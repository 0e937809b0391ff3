//! Named tuples that native modules define.
//!
//! An instance is a tuple of its visible fields, with the others in the tuple's attachment.

mod methods;

use crate::descriptor::{BuiltinFunction, MemberDescriptor, MethodDescriptor};
use crate::heap;
use crate::native::Signature;
use crate::prelude::*;
use crate::types::{C_RUNTIME, flags};
use std::cell::{Cell, RefCell};

/// Describes a class that is made on first use. It lives in a static.
pub struct StructSeq {
    name: &'static str,
    doc: &'static str,
    fields: &'static [&'static str],
    visible: usize,
    is_sealed: bool,
    fallbacks: &'static [(usize, usize)],
    signature: Option<&'static Signature>,
    class: Global<Cell<Option<&'static Type>>>,
}

/// Every description whose class exists.
static DEFINED: Global<RefCell<Vec<&'static StructSeq>>> = Global::new(RefCell::new(Vec::new()));

impl StructSeq {
    /// `name` has the module in front. The first `visible` fields are the tuple's items; a field named "" has no attribute.
    pub const fn new(name: &'static str, doc: &'static str, fields: &'static [&'static str], visible: usize) -> Self {
        assert!(visible <= fields.len());
        Self {
            name,
            doc,
            fields,
            visible,
            is_sealed: false,
            fallbacks: &[],
            signature: None,
            class: Global::new(Cell::new(None)),
        }
    }

    /// Python code cannot make instances, or change the class.
    pub const fn sealed(self) -> Self {
        Self { is_sealed: true, ..self }
    }

    /// Pairs of indices: where Python code leaves the first field `None`, it gets the value of the second.
    pub const fn with_fallbacks(self, fallbacks: &'static [(usize, usize)]) -> Self {
        Self { fallbacks, ..self }
    }

    /// The class is called with its only field, as `signature` describes, and not with a sequence.
    pub const fn called_with_field(self, signature: &'static Signature) -> Self {
        assert!(self.fields.len() == 1 && signature.parameters.len() == 1 && signature.required == 1);
        Self { signature: Some(signature), ..self }
    }

    pub fn class(&'static self) -> &'static Type {
        self.class.get().unwrap_or_else(|| {
            let t = Thread::current();
            let class = t.preserving_exception(|| self.create_class(t)).expect("a plain subclass of tuple can be made");
            self.adopt(class)
        })
    }

    pub fn field_count(&self) -> usize {
        self.fields.len()
    }

    /// Takes one value for each field.
    pub fn make(&'static self, values: Vec<Value>) -> Value {
        assert_eq!(values.len(), self.fields.len(), "the fields of {}", self.name);
        let (visible, hidden) = values.split_at(self.visible);
        let instance =
            Tuple::from_slice_as(Thread::current(), self.class(), visible).unwrap_or_else(|_| heap::out_of_memory());
        if !hidden.is_empty() {
            instance.attach(Tuple::from_slice(hidden));
        }
        instance.into()
    }

    pub fn find(class: &Type) -> Option<&'static Self> {
        DEFINED.borrow().iter().copied().find(|it| it.class.get().is_some_and(|known| known.is(class)))
    }

    pub fn of(t: &Thread, class: &Type) -> PyResult<&'static Self> {
        Self::find(class).ok_or_else(|| error!(t, TypeError, "'{}' is not a struct sequence", class.name()))
    }

    /// As `named_fields`, for those that are items of the tuple.
    pub fn named_items(&self) -> impl Iterator<Item = (usize, &'static str)> {
        self.named_fields().take_while(|&(index, _)| index < self.visible)
    }

    /// The index and name of each field that has an attribute.
    fn named_fields(&self) -> impl Iterator<Item = (usize, &'static str)> + Clone {
        self.fields.iter().copied().enumerate().filter(|(_, name)| !name.is_empty())
    }

    fn create_class(&self, t: &Thread) -> PyResult<Ref<Type>> {
        let namespace = Dict::new();
        namespace.set_str(intern!("__slots__"), tuple![].into());
        namespace.set_str(intern!("__doc__"), self.doc.into());
        let class = Type::create(t, self.name, &[Tuple::static_type()], &namespace)?;
        class.set_dotted_name(self.name);
        class.store(intern!("__slots__"), None);
        Ok(class)
    }

    /// Makes this description's class out of a subclass of `tuple` that adds nothing. It is never freed.
    pub fn adopt(&'static self, class: Ref<Type>) -> &'static Type {
        let positional = self.named_items().map(|(_, name)| name.into());
        class.store(intern!("n_sequence_fields"), Some(self.visible.into()));
        class.store(intern!("n_fields"), Some(self.fields.len().into()));
        class.store(intern!("n_unnamed_fields"), Some((self.fields.len() - self.named_fields().count()).into()));
        class.store(intern!("__match_args__"), Some(Tuple::from_vec(positional.collect()).into()));
        for method in [&methods::REPR, &methods::REDUCE, &methods::REPLACE] {
            class.store(&Str::interned(method.name), Some(MethodDescriptor::new(&class, method).into()));
        }
        for (index, name) in self.named_fields() {
            class.store(&Str::interned(name), Some(MemberDescriptor::item(&class, name, index, field).into()));
        }
        if self.is_sealed {
            let sealed = flags::DISALLOW_INSTANTIATION | flags::IMMUTABLE;
            class.set_flags(sealed, sealed);
            class.slots().new.set(None);
        } else {
            class.store(intern!("__new__"), Some(BuiltinFunction::new(&methods::NEW, class.to_value()).into()));
        }
        class.set_flags(flags::BASE_TYPE, 0);
        // SAFETY: the reference is never released.
        let class = unsafe { class.into_raw().as_ref() };
        self.class.set(Some(class));
        DEFINED.borrow_mut().push(self);
        C_RUNTIME.installed().inspect(|c| (c.slots_changed)(class));
        class
    }
}

/// A field of a struct sequence, visible or not. One that the instance lacks is `None`.
pub fn field(instance: &Value, index: usize) -> Value {
    let find = |tuple: &Tuple| tuple.get(index).or_else(|| tuple.attachment()?.get(index - tuple.len())).cloned();
    instance.downcast().and_then(find).into()
}
