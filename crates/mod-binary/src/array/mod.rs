//! The module `array`.

mod conversion;
mod item;
mod methods;
mod pickling;
mod sequence;
mod storage;

use item::{ITEM_TYPES, ItemType};
use storage::Array;
use taipan_core::import::import_attribute;
use taipan_core::prelude::*;

native_module!(ARRAY, "array", "Compact sequences of numbers or characters of one machine type.");

#[module_init(ARRAY)]
fn init(t: &Thread, module: &Module) -> PyResult<()> {
    module.add("ArrayType", Array::static_type());
    module.add_class::<Array>();
    module.add("typecodes", ITEM_TYPES.iter().map(|it| char::from(it.typecode)).collect::<String>());
    call_method!(t, &import_attribute(t, "collections.abc", "MutableSequence")?, "register", Array::static_type())
        .map(drop)
}

#[hook(taipan_core::buffer::ARRAY_CLASS)]
fn array_class() -> &'static Type {
    Array::static_type()
}

#[slot(Array, new)]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult<Ref<Array>> {
    // Keywords are left for a subclass's own `__init__`.
    let initializer = |class: &Type| class.lookup(intern!("__init__")).map(|method| method.word());
    if args.has_keywords() && initializer(class) == initializer(Array::static_type()) {
        raise!(t, TypeError, "array.array() takes no keyword arguments");
    }
    match args.positional() {
        [] => raise!(t, TypeError, "array() takes at least 1 argument (0 given)"),
        [typecode] => create(t, class, typecode, None),
        [typecode, initial] => create(t, class, typecode, Some(initial)),
        more => raise!(t, TypeError, "array() takes at most 2 arguments ({} given)", more.len()),
    }
}

fn create(t: &Thread, class: &Type, typecode: &Value, initial: Option<&Value>) -> PyResult<Ref<Array>> {
    let Some(item_type) = ItemType::named(item::character(t, typecode, "array() argument 1")?) else {
        raise!(t, ValueError, "bad typecode (must be b, B, u, w, h, H, i, I, l, L, q, Q, f or d)");
    };
    if item_type.typecode == b'u' {
        let message = "The 'u' type code is deprecated and will be removed in Python 3.16";
        exception::warn(t, exception::DeprecationWarning::static_type(), message, 1)?;
    }
    taipan_core::audit!(t, "array.__new__", typecode, initial)?;
    let this = Array::empty(class, item_type);
    initial.map_or(Ok(()), |initial| fill(t, &this, initial))?;
    Ok(this)
}

fn fill(t: &Thread, this: &Array, initial: &Value) -> PyResult<()> {
    let (is_text, typecode) = (this.item_type.is_text(), char::from(this.item_type.typecode));
    match (initial.downcast::<Str>(), initial.downcast::<Array>()) {
        (Some(text), _) if is_text => conversion::from_unicode(t, this, text),
        (Some(_), _) => raise!(t, TypeError, "cannot use a str to initialize an array with typecode '{typecode}'"),
        (_, Some(other)) if other.item_type.is_text() && !is_text => {
            raise!(t, TypeError, "cannot use a unicode array to initialize an array with typecode '{typecode}'")
        }
        (_, Some(other)) if this.holds_same_type(other) => this.extend_from(t, other),
        _ if initial.is_instance::<Bytes>() || initial.is_instance::<ByteArray>() => {
            conversion::from_bytes(t, this, Buffer::readable(t, initial)?)
        }
        _ => ops::for_each(t, initial, |value| this.push(t, &value)),
    }
}

impl Array {
    fn holds_same_type(&self, other: &Self) -> bool {
        self.item_type.typecode == other.item_type.typecode
    }

    /// An empty instance of the built-in class with the same type of item.
    fn similar(&self) -> Ref<Self> {
        Self::empty(Self::static_type(), self.item_type)
    }

    #[inline(always)]
    fn get(&self, t: &Thread, index: usize) -> PyResult<Option<Value>> {
        if index >= self.len() {
            return Ok(None);
        }
        // The commonest types skip the general decoding.
        match self.item_type.typecode {
            b'B' => return Ok(Some(self.with_bytes(|bytes| bytes[index]).into())),
            b'i' => return Ok(Some(self.with_bytes(|bytes| i32::from_ne_bytes(bytes.as_chunks().0[index])).into())),
            b'd' => return Ok(Some(self.with_bytes(|bytes| f64::from_ne_bytes(bytes.as_chunks().0[index])).into())),
            _ => {}
        }
        self.with_bytes(|bytes| self.item_type.decode(t, &bytes[self.span(index..index + 1)])).map(Some)
    }

    #[inline]
    fn put(&self, index: usize, item: item::Encoded) {
        self.with_bytes_mut(|bytes| crate::scalar::copy_item(&item, &mut bytes[self.span(index..index + 1)]));
    }

    fn push(&self, t: &Thread, value: &Value) -> PyResult<()> {
        let item = self.item_type.encode(t, value)?;
        self.resize(t, self.len() + 1)?;
        self.put(self.len() - 1, item);
        Ok(())
    }

    /// `other`, or a copy if it is this array.
    fn unaliased(&self, t: &Thread, other: &Self) -> PyResult<Ref<Self>> {
        if std::ptr::eq(self, other) { methods::copy(t, other) } else { Ok(other.to_ref()) }
    }

    fn extend_from(&self, t: &Thread, other: &Self) -> PyResult<()> {
        self.unaliased(t, other)?.with_bytes(|bytes| self.extend(t, bytes))
    }

    /// The index of the first item among these that equals `value`.
    fn find(&self, t: &Thread, value: &Value, indices: std::ops::Range<usize>) -> PyResult<Option<usize>> {
        for index in indices {
            match self.get(t, index)? {
                Some(item) if ops::same_or_equal(t, &item, value)? => return Ok(Some(index)),
                Some(_) => {}
                None => break,
            }
        }
        Ok(None)
    }
}

#[slot(Array, repr)]
fn repr(t: &Thread, this: &Array) -> PyResult<String> {
    let contents = match this.len() {
        0 => String::new(),
        _ if this.item_type.is_text() => format!(", {}", ops::repr(t, &conversion::to_unicode(t, this)?)?),
        _ => format!(", {}", ops::repr(t, &conversion::to_list(t, this)?)?),
    };
    Ok(format!("{}('{}'{contents})", this.class().short_name(), this.item_type.name()))
}

/// The character that names the type of the items.
#[getter(Array, "typecode")]
fn typecode(this: &Array) -> Ref<Str> {
    this.item_type.name()
}

/// The number of bytes in one item.
#[getter(Array, "itemsize")]
fn item_size(this: &Array) -> usize {
    this.item_size()
}

taipan_mod_typing::class_getitem!(Array);
