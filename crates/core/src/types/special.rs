//! The special methods that stand for slots, and how a heap class's slots follow its attributes.
//!
//! Where every name of a slot leads to the same built-in function, the class gets that function. Otherwise it gets a
//! dispatcher, which looks the method up on each call.

use super::{AttributeAccess, C_RUNTIME, Slot, SlotId, Slots, classes_in, dispatch, flags, wrap};
use crate::descriptor::{BuiltinFunction, WrapperDescriptor};
use crate::prelude::*;
use crate::str::Literal;
use crate::{BaseObject, buffer};
use hashbrown::HashMap;
use std::cell::OnceCell;

/// Which of the operations that share a slot a method is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plain,
    /// The instance is the right operand.
    Reflected,
    /// Deletes an item or attribute, or releases a buffer.
    Undo,
    Compare(Comparison),
    /// Changes the slot, but is not made from it.
    Fallback,
}

/// A special method and a slot that it stands for.
pub struct Special {
    name: Literal,
    pub text: &'static str,
    pub slot: SlotId,
    pub(super) role: Role,
    dispatcher: Option<Slot>,
    pub text_signature: &'static str,
    pub doc: &'static str,
}

impl Special {
    pub fn name(&self) -> &'static Str {
        self.name.get()
    }

    pub(super) fn is_wrapped(&self) -> bool {
        self.role != Role::Fallback
    }
}

macro_rules! special {
    ($name:expr, $slot:ident, $role:expr, $dispatcher:expr, $parameters:expr, $doc:expr) => {
        Special {
            name: Literal::new($name),
            text: $name,
            slot: SlotId::$slot,
            role: $role,
            dispatcher: $dispatcher,
            text_signature: concat!("($self, ", $parameters, ")"),
            doc: $doc,
        }
    };
}

macro_rules! specials {
    (
        named { $($name:literal, $slot:ident, $role:expr, $parameters:literal, $doc:literal;)* }
        sequence { $($sequence:literal, $sequence_slot:ident, $sequence_doc:literal;)* }
        unary { $($unary:literal, $unary_slot:ident, $unary_doc:literal;)* }
        binary { $($left:literal $right:literal, $binary_slot:ident, $before:literal $between:literal $after:literal;)* }
        inplace { $($inplace:literal, $inplace_slot:ident, $symbol:literal;)* }
    ) => {
        [
            $(special!($name, $slot, $role, Some(Slot::$slot(dispatch::$slot)), $parameters, $doc),)*
            $(special!($unary, $unary_slot, Role::Plain,
                Some(Slot::$unary_slot(|t, this| ops::call_special(t, this, intern!($unary), &[]))), "/", $unary_doc),)*
            $(
                special!($left, $binary_slot, Role::Plain, Some(Slot::$binary_slot(|t, a, b| {
                    dispatch::operator(t, a, b, None, SlotId::$binary_slot, [intern!($left), intern!($right)])
                })), "value, /", concat!("What ", $before, "self", $between, "value", $after, " calls.")),
                special!($right, $binary_slot, Role::Reflected, None,
                    "value, /", concat!("What ", $before, "value", $between, "self", $after, " calls.")),
            )*
            $(special!($inplace, $inplace_slot, Role::Plain,
                Some(Slot::$inplace_slot(|t, a, b| ops::call_special(t, a, intern!($inplace), std::slice::from_ref(b)))),
                "value, /", concat!("What self", $symbol, "value calls.")),)*
            $(special!($sequence, $sequence_slot, Role::Plain, None, "value, /", $sequence_doc),)*
            special!("__buffer__", get_buffer, Role::Plain, Some(Slot::get_buffer(buffer::python_get_buffer)),
                "flags, /", "Give a memoryview of the object's memory."),
            special!("__release_buffer__", get_buffer, Role::Undo, None, "buffer, /", "End a view of the object's memory."),
        ]
    };
}

/// The entries of one slot are adjacent, and the first has the dispatcher. Numbers come before sequences.
pub(super) static SPECIALS: [Special; 86] = specials! {
    named {
        "__new__", new, Role::Plain, "*args, **kwargs", "";
        "__init__", init, Role::Plain, "/, *args, **kwargs", "Set up a new instance; the class's help lists the arguments.";
        "__del__", finalize, Role::Plain, "/", "Runs just before the instance is freed.";
        "__call__", call, Role::Plain, "/, *args, **kwargs", "What self(*args, **kwargs) calls.";
        "__getattribute__", get_attribute, Role::Plain, "name, /", "What getattr(self, name) calls.";
        "__getattr__", get_attribute, Role::Fallback, "name, /", "";
        "__setattr__", set_attribute, Role::Plain, "name, value, /", "What setattr(self, name, value) calls.";
        "__delattr__", set_attribute, Role::Undo, "name, /", "What delattr(self, name) calls.";
        "__get__", descriptor_get, Role::Plain, "instance, owner=None, /", "Read this attribute of an instance or its class.";
        "__set__", descriptor_set, Role::Plain, "instance, value, /", "Assign this attribute of an instance.";
        "__delete__", descriptor_set, Role::Undo, "instance, /", "Remove this attribute from an instance.";
        "__hash__", hash, Role::Plain, "/", "What hash(self) calls.";
        "__lt__", compare, Role::Compare(Comparison::Lt), "value, /", "What self<value calls.";
        "__le__", compare, Role::Compare(Comparison::Le), "value, /", "What self<=value calls.";
        "__eq__", compare, Role::Compare(Comparison::Eq), "value, /", "What self==value calls.";
        "__ne__", compare, Role::Compare(Comparison::Ne), "value, /", "What self!=value calls.";
        "__gt__", compare, Role::Compare(Comparison::Gt), "value, /", "What self>value calls.";
        "__ge__", compare, Role::Compare(Comparison::Ge), "value, /", "What self>=value calls.";
        "__bool__", truth, Role::Plain, "/", "What bool(self) calls.";
        "__iter__", iter, Role::Plain, "/", "What iter(self) calls.";
        "__next__", next, Role::Plain, "/", "What next(self) calls.";
        "__len__", length, Role::Plain, "/", "What len(self) calls.";
        "__getitem__", get_item, Role::Plain, "key, /", "What self[key] calls.";
        "__setitem__", set_item, Role::Plain, "key, value, /", "What self[key] = value calls.";
        "__delitem__", set_item, Role::Undo, "key, /", "What del self[key] calls.";
        "__contains__", contains, Role::Plain, "key, /", "What key in self calls.";
        "__pow__", power, Role::Plain, "value, mod=None, /", "What pow(self, value, mod) calls.";
        "__rpow__", power, Role::Reflected, "value, mod=None, /", "What pow(value, self, mod) calls.";
        "__ipow__", inplace_power, Role::Plain, "value, /", "What self**=value calls.";
    }
    sequence {
        "__add__", concat, "What self+value calls.";
        "__iadd__", inplace_concat, "What self+=value calls.";
        "__mul__", repeat, "What self*value calls.";
        "__rmul__", repeat, "What value*self calls.";
        "__imul__", inplace_repeat, "What self*=value calls.";
    }
    unary {
        "__repr__", repr, "What repr(self) calls.";
        "__str__", str, "What str(self) calls.";
        "__await__", awaitable, "Return the iterator that await drives.";
        "__aiter__", async_iter, "What aiter(self) calls.";
        "__anext__", async_next, "What anext(self) calls.";
        "__neg__", negative, "What -self calls.";
        "__pos__", positive, "What +self calls.";
        "__abs__", absolute, "What abs(self) calls.";
        "__invert__", invert, "What ~self calls.";
        "__int__", to_int, "What int(self) calls.";
        "__float__", to_float, "What float(self) calls.";
        "__index__", index, "Return the int that self stands for as an index.";
    }
    binary {
        "__add__" "__radd__", add, "" "+" "";
        "__sub__" "__rsub__", subtract, "" "-" "";
        "__mul__" "__rmul__", multiply, "" "*" "";
        "__matmul__" "__rmatmul__", matrix_multiply, "" "@" "";
        "__truediv__" "__rtruediv__", true_divide, "" "/" "";
        "__floordiv__" "__rfloordiv__", floor_divide, "" "//" "";
        "__mod__" "__rmod__", remainder, "" "%" "";
        "__divmod__" "__rdivmod__", divmod, "divmod(" ", " ")";
        "__lshift__" "__rlshift__", lshift, "" "<<" "";
        "__rshift__" "__rrshift__", rshift, "" ">>" "";
        "__and__" "__rand__", and, "" "&" "";
        "__or__" "__ror__", or, "" "|" "";
        "__xor__" "__rxor__", xor, "" "^" "";
    }
    inplace {
        "__iadd__", inplace_add, "+=";
        "__isub__", inplace_subtract, "-=";
        "__imul__", inplace_multiply, "*=";
        "__imatmul__", inplace_matrix_multiply, "@=";
        "__itruediv__", inplace_true_divide, "/=";
        "__ifloordiv__", inplace_floor_divide, "//=";
        "__imod__", inplace_remainder, "%=";
        "__ilshift__", inplace_lshift, "<<=";
        "__irshift__", inplace_rshift, ">>=";
        "__iand__", inplace_and, "&=";
        "__ior__", inplace_or, "|=";
        "__ixor__", inplace_xor, "^=";
    }
};

const _: () = assert!(size_of::<Slots>() / size_of::<usize>() <= u64::BITS as usize, "sets of slots are words");

/// Whether a name might be that of a special method.
pub(super) fn is_special(name: &Str) -> bool {
    name.as_ascii().is_some_and(|name| name.starts_with("__") && name.ends_with("__"))
}

static SLOTS_BY_NAME: Global<OnceCell<HashMap<&str, u64>>> = Global::new(OnceCell::new());

/// The slots that an attribute bears on, one bit each.
fn slots_named(name: &Str) -> u64 {
    let Some(name) = name.as_ascii().filter(|_| is_special(name)) else { return 0 };
    let by_name = SLOTS_BY_NAME.get_or_init(|| {
        let mut sets = HashMap::with_capacity(SPECIALS.len());
        SPECIALS.iter().for_each(|special| *sets.entry(special.text).or_default() |= 1 << special.slot as u32);
        sets
    });
    by_name.get(name).copied().unwrap_or(0)
}

static SPECIALS_BY_SLOT: Global<OnceCell<[&[Special]; u64::BITS as usize]>> = Global::new(OnceCell::new());

/// The special methods of each slot in the set that has any.
fn specials_of(mut set: u64) -> impl Iterator<Item = &'static [Special]> {
    let by_slot = SPECIALS_BY_SLOT.get_or_init(|| {
        let mut by_slot = [&SPECIALS[..0]; _];
        SPECIALS.chunk_by(|a, b| a.slot == b.slot).for_each(|names| by_slot[names[0].slot as usize] = names);
        by_slot
    });
    let next = move || {
        let names = *by_slot.get(set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(names)
    };
    std::iter::from_fn(next).filter(|names| !names.is_empty())
}

/// What a class has under the name of a special method.
enum Provider {
    Nobody,
    /// A method that stands for this built-in class's slot.
    Native(Ref<Type>),
    Python,
}

impl Type {
    fn provider(&self, special: &Special) -> Provider {
        let Some((holder, method)) = self.search(special.name()) else { return Provider::Nobody };
        let native = match method.downcast_exact::<WrapperDescriptor>() {
            // Only `type`'s own may assign to a class, and the wrapper checks that.
            Some(it)
                if special.slot == SlotId::set_attribute
                    && self.has_flag(flags::TYPE_SUBCLASS)
                    && it.owner().base().is_none() =>
            {
                return Provider::Python;
            }
            Some(wrapper) if wrapper.special.text == special.text && self.is_subtype(wrapper.owner()) => {
                wrapper.owner()
            }
            _ if special.slot == SlotId::hash && method.is_none() => return Provider::Nobody,
            _ if special.slot == SlotId::new => return self.provider_of_new(&method),
            None if holder.definition().is_some() => &holder,
            _ => return Provider::Python,
        };
        let has_slot = |special: &Special| native.slots().has(special.slot) && special.is_wrapped();
        match has_slot(special) {
            true => Provider::Native(native.to_ref()),
            false if SPECIALS.iter().any(|other| other.text == special.text && has_slot(other)) => Provider::Nobody,
            false => Provider::Python,
        }
    }

    /// Any built-in `__new__` stands for the base's, which alone makes instances of the right layout.
    fn provider_of_new(&self, method: &Value) -> Provider {
        let native = method.downcast::<BuiltinFunction>().filter(|it| std::ptr::eq(it.function, &wrap::NEW));
        match self.base() {
            _ if native.is_some_and(|it| it.this().is(&self.as_value())) => Provider::Native(self.to_ref()),
            Some(base) if native.is_some() && !base.dispatches(SlotId::new) => Provider::Native(base.to_ref()),
            _ => Provider::Python,
        }
    }

    fn update_slot(&self, names: &[Special]) {
        let (id, mut native, mut dispatches) = (names[0].slot, None::<Ref<Type>>, false);
        for special in names {
            match self.provider(special) {
                Provider::Nobody => {}
                Provider::Native(class) if native.as_ref().is_none_or(|it| it.slots().agree(class.slots(), id)) => {
                    native = Some(class)
                }
                _ => {
                    dispatches = true;
                    break;
                }
            }
        }
        let dispatcher = names[0].dispatcher.filter(|_| dispatches);
        match (dispatcher, native) {
            (Some(dispatcher), _) => self.slots().install(dispatcher),
            (None, Some(native)) if !dispatches => self.slots().copy_from(native.slots(), id),
            _ => self.slots().clear(id),
        }
        let dispatching = &self.info().dispatching;
        dispatching.set(dispatching.get() & !(1 << id as u32) | u64::from(dispatcher.is_some()) << id as u32);
    }

    fn update_slots(&self, set: u64) {
        specials_of(set).for_each(|names| self.update_slot(names));
        // A subclass's `+=` stays in place even if the subclass has an `__add__` of its own.
        let slots = self.slots();
        slots.inplace_add.set(slots.inplace_add.get().or(slots.inplace_concat.get()));
        if self.dispatches(SlotId::get_item) && !self.has_flag(flags::DICT_SUBCLASS) {
            self.flags.set(self.flags() & !flags::NOT_A_SEQUENCE);
        }
        C_RUNTIME.installed().inspect(|runtime| (runtime.slots_changed)(self));
    }

    pub(super) fn update_all_slots(&self) {
        self.update_slots(u64::MAX);
        self.classify_attribute_access();
    }

    /// A new class starts with its base's slots, so only the classes that its MRO adds to the base's make a difference.
    pub(super) fn update_new_class_slots(&self) {
        self.info()
            .named_slots
            .set(self.dict().entries().fold(0, |set, (key, _)| set | key.downcast().map_or(0, slots_named)));
        let inherited = self.base().map_or_else(|| Tuple::empty().to_ref(), Type::mro);
        let (mut inherited, mut set) = (classes_in(&inherited).peekable(), 0);
        for class in classes_in(&self.mro()) {
            if inherited.next_if(|next| next.is(class)).is_none() {
                set |= if class.is_heap() { class.info().named_slots.get() } else { u64::MAX };
            }
        }
        self.update_slots(if inherited.peek().is_none() { set } else { u64::MAX });
        self.classify_attribute_access();
    }

    /// Brings this class and those below it in line with an attribute that has changed.
    pub(super) fn update_slots_for(&self, name: &Str) {
        let set = slots_named(name);
        let bears_on_access = set & 1 << SlotId::get_attribute as u32 != 0 || name.equals("__class__");
        if set != 0 || bears_on_access {
            self.info().named_slots.set(self.info().named_slots.get() | set);
            for class in self.descendants() {
                class.update_slots(set);
                if bears_on_access {
                    class.classify_attribute_access();
                }
            }
        }
    }

    pub(super) fn classify_attribute_access(&self) {
        let id = SlotId::get_attribute;
        let works_as = |class: &Type, model: &Type| class.slots().agree(model.slots(), id);
        let tries_generic_first = || {
            let first = SPECIALS.iter().find(|special| special.slot == id).map(|special| self.provider(special));
            matches!(first, Some(Provider::Native(class)) if works_as(&class, BaseObject::static_type()))
        };
        self.info().access.set(match self {
            _ if works_as(self, BaseObject::static_type()) => AttributeAccess::Generic,
            _ if works_as(self, Type::static_type()) => AttributeAccess::Class,
            _ if works_as(self, Module::static_type()) => AttributeAccess::Module,
            _ if self.dispatches(id) && tries_generic_first() => AttributeAccess::GenericThenGetattr,
            _ => AttributeAccess::Custom,
        });
        let is_inherited =
            || self.search(intern!("__class__")).is_some_and(|(holder, _)| holder.is(BaseObject::static_type()));
        self.info()
            .reports_own_class
            .set(self.attribute_access() != AttributeAccess::Custom && (self.definition().is_some() || is_inherited()));
    }
}
