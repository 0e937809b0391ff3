//! What a class written in Python adds to its native payload: `__slots__`, and attributes laid out by a shape.
//!
//! An instance is its payload, then the slots of each class in its lineage, then the attributes. A payload whose size
//! varies has no slots after it, and one with a `__dict__` of its own has no attributes after it.

mod attributes;
mod shape;

pub use attributes::{Attributes, reveal_identity};
pub use shape::{Location, Shape, Transition};

use crate::heap::{self, HEAP};
use crate::prelude::*;
use crate::types::{C_RUNTIME, flags};
use shape::Shapes;
use std::ptr::NonNull;

const WORD: usize = size_of::<Value>();

/// Where a class's instances keep what is not native.
pub(crate) struct Storage {
    /// Zero if there are no attributes, or if they follow a payload whose size varies.
    attributes_offset: usize,
    has_attributes: bool,
    payload_varies: bool,
    /// The slots lie between these offsets.
    slots_start: usize,
    slots_end: usize,
    /// Zero if the payload has no `__dict__`.
    pub(crate) dict_offset: usize,
    shapes: Shapes,
}

impl Storage {
    pub(crate) fn native(payload_size: usize, payload_varies: bool, dict_offset: usize) -> Self {
        let (slots_start, slots_end, shapes) = (payload_size, payload_size, Shapes::default());
        Self {
            attributes_offset: 0,
            has_attributes: false,
            payload_varies,
            slots_start,
            slots_end,
            dict_offset,
            shapes,
        }
    }

    /// The storage of a subclass, whose slots end at `slots_end`.
    pub(crate) fn derive(&self, slots_end: usize, has_attributes: bool) -> Self {
        assert!(
            !self.payload_varies || slots_end == self.slots_start,
            "a class whose size varies declares `item_size`"
        );
        let attributes_offset = if has_attributes && !self.payload_varies { slots_end } else { 0 };
        Self { attributes_offset, has_attributes, slots_end, shapes: Shapes::default(), ..*self }
    }

    /// The storage of a subclass from C, whose fields end at `size`.
    pub(crate) fn derive_in_c(&self, size: usize, has_items: bool, has_attributes: bool, dict_offset: usize) -> Self {
        let payload_varies = self.payload_varies || has_items;
        let end = if payload_varies { size } else { size.next_multiple_of(WORD) };
        let slots_start = if end == self.slots_end { self.slots_start } else { end };
        Self { payload_varies, slots_start, ..Self::native(end, payload_varies, dict_offset) }
            .derive(end, has_attributes)
    }

    pub(crate) fn destructor(&self) -> unsafe fn(NonNull<Header>) {
        if self.attributes_offset == size_of::<Header>() { destroy_plain } else { destroy }
    }

    #[inline(always)]
    fn has_attributes(&self) -> bool {
        self.has_attributes
    }

    #[inline(always)]
    fn attributes_offset(&self) -> Option<usize> {
        Some(self.attributes_offset).filter(|&offset| offset != 0)
    }

    #[inline(always)]
    fn slot_offsets(&self) -> impl ExactSizeIterator<Item = usize> + use<> {
        (self.slots_start / WORD..self.slots_end / WORD).map(|index| index * WORD)
    }

    /// Where the attributes start, or the instance ends.
    #[inline(always)]
    fn end_of_slots(&self, payload_size: usize) -> usize {
        debug_assert!(self.payload_varies || payload_size <= self.slots_start);
        if self.payload_varies { payload_size.next_multiple_of(WORD) } else { self.slots_end }
    }
}

impl Type {
    /// Where instances keep their `Attributes`, if they have them and all in the same place.
    #[inline(always)]
    pub fn attributes_offset(&self) -> Option<usize> {
        self.info().storage.attributes_offset()
    }

    /// Where instances keep their `__slots__`. An empty one is zero.
    #[inline]
    pub fn slot_offsets(&self) -> impl ExactSizeIterator<Item = usize> + use<> {
        self.info().storage.slot_offsets()
    }

    /// The size of the next instance, without any items.
    #[inline]
    pub fn instance_size(&self) -> usize {
        allocation_size(self, self.info().storage.slots_start)
    }
}

/// The size of an instance of a heap class whose payload has `payload_size` bytes.
#[inline]
pub fn allocation_size(class: &Type, payload_size: usize) -> usize {
    let attributes = class.root_shape().map_or(0, Shape::size);
    class.info().storage.end_of_slots(payload_size).saturating_add(attributes)
}

/// The size of any object's payload, with its items, and of its slots.
pub fn fixed_and_item_size(object: &Value) -> usize {
    let class = object.class();
    match (object.header(), class.info().layout.variable_size) {
        // SAFETY: the layout describes the payload.
        (Some(header), Some(size)) => unsafe { size(NonNull::from(header)) },
        _ => class.basic_size(),
    }
}

/// Initialises what follows the payload.
///
/// # Safety
/// `room` must have `allocation_size` bytes.
#[inline]
pub unsafe fn initialize(room: NonNull<u8>, class: &Type, payload_size: usize) {
    let storage = &class.info().storage;
    // SAFETY: the caller's promise.
    unsafe { fill(room, storage, storage.end_of_slots(payload_size), class.root_shape()) }
}

/// # Safety
/// `room` must have space for the slots, and for attributes of the shape `root` at `end_of_slots`.
#[inline(always)]
unsafe fn fill(room: NonNull<u8>, storage: &Storage, end_of_slots: usize, root: Option<&Shape>) {
    // SAFETY: the caller's promise. Volatile writes keep the short loop from becoming a call to `memset`.
    unsafe {
        storage.slot_offsets().for_each(|offset| room.add(offset).cast::<Option<Value>>().write_volatile(None));
        root.inspect(|root| room.add(end_of_slots).cast().write(Attributes::new(root)));
    }
}

/// A new instance of a class whose payload is `object`'s.
#[inline]
pub fn allocate(class: &Type) -> Value {
    let (storage, root) = (&class.info().storage, class.root_shape());
    assert!(storage.slots_start == size_of::<Header>(), "only a class without a payload has object's `new`");
    let size = storage.slots_end + root.map_or(0, Shape::size);
    let room = HEAP.allocate(size, class.has_flag(flags::HAVE_GC)).unwrap_or_else(|| heap::out_of_memory());
    class.header().retain();
    // SAFETY: the room has the size that the class asked for, and the header's count of one becomes the result.
    unsafe {
        fill(room, storage, storage.slots_end, root);
        room.cast().write(Header::new());
        room.cast::<Header>().as_ref().set_class(class);
        Value::from_word(room.as_ptr() as u64)
    }
}

/// # Safety
/// The object must have a `T` at that offset.
#[inline(always)]
pub(crate) unsafe fn field_at<T>(object: &Header, offset: usize) -> &T {
    // SAFETY: the caller's promise.
    unsafe { &*std::ptr::from_ref(object).byte_add(offset).cast() }
}

/// The `__slots__` of an instance.
#[inline]
pub fn slots(object: &Header) -> impl Iterator<Item = &Field<Option<Value>>> {
    // SAFETY: the class says where its slots are.
    object.class().slot_offsets().map(|offset| unsafe { field_at(object, offset) })
}

#[inline(always)]
fn attributes_in(object: &Header) -> Option<&Attributes> {
    let info = object.class().info();
    // SAFETY: the class says where the attributes are, and its layout describes the payload.
    unsafe {
        let offset = match info.storage.attributes_offset() {
            Some(offset) => offset,
            None if !info.storage.has_attributes => return None,
            None => info.storage.end_of_slots(info.layout.variable_size?(NonNull::from(object))),
        };
        Some(field_at(object, offset))
    }
}

/// The attributes of an instance of a heap class whose payload has no `__dict__`.
#[inline(always)]
pub fn attributes(object: &Value) -> Option<&Attributes> {
    attributes_in(object.header()?)
}

/// The `__dict__` field of a native payload.
#[inline]
pub fn native_dict(object: &Value) -> Option<&Field<Option<Ref<Dict>>>> {
    let header = object.header()?;
    // SAFETY: the class says where the field is.
    header.class().dict_offset().map(|offset| unsafe { field_at(header, offset) })
}

/// Destroys an instance that has attributes and nothing else.
unsafe fn destroy_plain(object: NonNull<Header>) {
    // SAFETY: the object is dead, and its reference to its class ends last.
    unsafe {
        let class = Ref::from_raw(NonNull::from(object.as_ref().class()));
        field_at::<Attributes>(object.as_ref(), size_of::<Header>()).drop_values();
        HEAP.free(object);
        drop(class);
    }
}

unsafe fn destroy(object: NonNull<Header>) {
    // SAFETY: the object is dead, and its reference to its class ends last.
    unsafe {
        let class = Ref::from_raw(NonNull::from(object.as_ref().class()));
        slots(object.as_ref()).for_each(|slot| slot.set(None));
        attributes_in(object.as_ref()).inspect(|attributes| attributes.drop_values());
        (class.info().layout.destroy)(object);
    }
}

/// Visits all that any object refers to: its payload, slots, attributes and heap class.
#[inline]
pub fn trace(object: &Header, visit: &mut Visitor) {
    let class = object.class();
    if class.has_flag(flags::HEAP_TYPE | flags::FOREIGN) {
        if class.has_flag(flags::FOREIGN) {
            return (C_RUNTIME.get().trace)(object, visit);
        }
        slots(object).for_each(|slot| slot.trace(visit));
        attributes_in(object).into_iter().for_each(|attributes| attributes.trace(visit));
        visit(&class.as_value());
    }
    // SAFETY: the layout describes the payload.
    unsafe { (class.info().layout.trace)(NonNull::from(object), visit) }
}

/// Drops what references it can from any object.
///
/// # Safety
/// The object must be unreachable.
pub unsafe fn sever(object: &Header) {
    if object.class().has_flag(flags::FOREIGN) {
        return (C_RUNTIME.get().sever)(object);
    }
    slots(object).for_each(|slot| slot.set(None));
    attributes_in(object).inspect(|attributes| attributes.replace(None));
    // SAFETY: the layout describes the payload, and the caller says that nothing reaches it.
    unsafe { (object.class().info().layout.sever)(NonNull::from(object)) }
}

/// Assigns `__class__`.
pub fn set_class(t: &Thread, object: &Value, class: &Type) -> PyResult<()> {
    let old = object.class();
    let both_are_modules = [old, class].iter().all(|class| class.is_subtype(Module::static_type()));
    let both_are_mutable = [old, class].iter().all(|class| !class.has_flag(flags::IMMUTABLE));
    let Some(header) = object.header().filter(|_| both_are_modules || both_are_mutable) else {
        raise!(t, TypeError, "__class__ assignment only supported for mutable types or ModuleType subclasses");
    };
    old.check_interchangeable(t, class, "__class__")?;
    object.downcast::<Type>().inspect(|changed| changed.modified(None));
    if old.info().watched.get() {
        crate::watch::class_will_change(old, None);
    }
    attributes_in(header).inspect(|attributes| attributes.move_to(class));
    class.info().has_observed_instances.update(|has| has || old.info().has_observed_instances.get());
    class.header().retain();
    // SAFETY: the classes lay instances out alike, and the object's reference moves from one to the other.
    unsafe {
        let old = Ref::from_raw(NonNull::from(old));
        header.set_class(class);
        drop(old);
    }
    Ok(())
}

/// An entry of the object's `__dict__`, which is not made for this.
#[inline(always)]
pub fn find(t: &Thread, object: &Value, name: &Str) -> PyResult<Option<Value>> {
    match attributes(object) {
        Some(attributes) if !attributes.shape().is_dictionary() => Ok(attributes.get(name)),
        None if object.class().dict_offset().is_none() => Ok(None),
        _ => find_in_dict(t, object, name),
    }
}

fn find_in_dict(t: &Thread, object: &Value, name: &Str) -> PyResult<Option<Value>> {
    let search = |dict: &Dict| match dict.has_only_string_keys() && name.is_exact() {
        true => Ok(dict.get_str(name)),
        false => dict.to_ref().get(t, &name.as_value()),
    };
    if let Some(attributes) = attributes(object) {
        let found = attributes.dictionary().map_or(Ok(None), search);
        attributes.consider_leaving_dict();
        return found;
    }
    let dict = native_dict(object).and_then(Field::get).or_else(|| object.downcast().map(Type::dict));
    dict.map_or(Ok(None), |dict| search(&dict))
}

/// Sets an entry of the object's `__dict__`, if it has one.
#[inline]
pub fn store(object: &Value, name: &Str, value: Value) {
    match attributes(object) {
        Some(attributes) => {
            attributes.consider_leaving_dict();
            attributes.set(name, value);
        }
        None if let Some(dict) = dict(object) => dict.set_str(name, value),
        None => {}
    }
}

/// The object's `__dict__`, made if need be, or `None` if its class gives it none.
pub fn dict(object: &Value) -> Option<Ref<Dict>> {
    if let Some(class) = object.downcast::<Type>() {
        return Some(class.dict());
    }
    let Some(field) = native_dict(object) else { return attributes(object).map(Attributes::to_dict) };
    if !field.is_set() {
        field.set(Some(Dict::new()));
    }
    field.get()
}

/// The getter of a `__dict__` attribute.
pub fn get_dict(t: &Thread, object: &Value) -> PyResult {
    match object.downcast::<Type>() {
        Some(class) => Ok(crate::dict::MappingProxy::new(class.dict().into()).into()),
        None => dict(object).map(Value::from).ok_or_else(|| error!(t, AttributeError, "This object has no __dict__")),
    }
}

/// The setter of a `__dict__` attribute.
pub fn set_dict(t: &Thread, object: &Value, dict: Option<&Value>) -> PyResult<()> {
    if object.is_instance::<Type>() {
        raise!(t, AttributeError, "attribute '__dict__' of 'type' objects is not writable");
    }
    if object.is_instance::<Module>() {
        raise!(t, AttributeError, "readonly attribute");
    }
    let refuse =
        |given: &Value| error!(t, TypeError, "__dict__ must be set to a dictionary, not a '{}'", given.type_name());
    let dict = dict.map(|given| given.downcast().map(Dict::to_ref).ok_or_else(|| refuse(given))).transpose()?;
    match (attributes(object), native_dict(object)) {
        (Some(attributes), _) => attributes.replace(dict),
        (_, Some(_)) if dict.is_none() => raise!(t, TypeError, "cannot delete __dict__"),
        (_, Some(field)) => field.set(dict),
        _ => raise!(t, AttributeError, "This object has no __dict__"),
    }
    Ok(())
}

/// Gives a native class that has a `#[dict]` field the attribute `__dict__`.
#[macro_export]
macro_rules! expose_dict {
    ($class:ident) => {
        const _: () = {
            #[getter($class, "__dict__")]
            fn get(t: &Thread, this: &Value) -> PyResult {
                $crate::instance::get_dict(t, this)
            }

            #[setter($class, "__dict__")]
            fn set(t: &Thread, this: &Value, dict: Option<&Value>) -> PyResult<()> {
                $crate::instance::set_dict(t, this, dict)
            }
        };
    };
}
