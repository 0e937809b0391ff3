//! The module `_struct`.

mod operations;

use std::cell::OnceCell;
use std::rc::Rc;
use taipan_core::prelude::*;
use taipan_numeric::packing::Layout;

const MAX_CACHED_FORMATS: usize = 100;

native_module!(
    STRUCT,
    "_struct",
    "Conversion between Python values and C structs held in bytes, guided by a format string."
);

/// A bad format, or values or bytes that do not match one.
#[class("struct.error", base = exception::Exception, subclassable)]
struct StructError;

/// Makes a `struct.error` pending, and evaluates to `Raised`.
macro_rules! struct_error {
    ($t:expr, $($message:tt)+) => {
        error!($t, class = $crate::structs::StructError::static_type(), $($message)+)
    };
}
use struct_error;

/// A compiled format string.
#[class("_struct.Struct", subclassable, weakref)]
struct Struct {
    header: Header,
    /// Shared with each operation under way, since converting a value can run `__init__` again.
    #[untraced]
    compiled: Field<Option<Rc<Compiled>>>,
}

struct Compiled {
    format: String,
    layout: Layout,
}

/// Map the formats that the module's functions were given to their `Struct`s. Strings have a cache of their own,
/// since comparing one with bytes can warn.
static CACHES: Global<[OnceCell<Ref<Dict>>; 2]> = Global::new([const { OnceCell::new() }; 2]);

#[module_init(STRUCT)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<Struct>();
    module.add_class::<StructError>();
    Ok(())
}

impl Struct {
    fn compiled(&self, t: &Thread) -> PyResult<Rc<Compiled>> {
        self.compiled.get().ok_or_else(|| error!(t, RuntimeError, "Struct object is not initialized"))
    }

    #[inline]
    fn cached(t: &Thread, format: &Value) -> PyResult<Ref<Self>> {
        let cache = CACHES[usize::from(format.is_instance::<Str>())].get_or_init(Dict::new);
        if let Some(known) = cache.get(t, format)?.and_then(|known| known.into_ref().ok()) {
            return Ok(known);
        }
        let this = new(Self::static_type(), Args::default());
        initialize(t, &this, format)?;
        if cache.len() >= MAX_CACHED_FORMATS {
            cache.clear();
        }
        cache.set(t, format.clone(), this.to_value())?;
        Ok(this)
    }
}

#[slot(Struct, new)]
fn new(class: &Type, _args: Args) -> Ref<Struct> {
    Struct { header: Header::new(), compiled: Field::empty() }.allocate_as(class)
}

#[slot(Struct, init, "Struct(format)")]
fn initialize(t: &Thread, this: &Struct, format: &Value) -> PyResult<()> {
    let format = match (format.downcast::<Str>(), format.downcast::<Bytes>()) {
        (Some(text), _) => text.encode(t, "ascii", "strict")?,
        (_, Some(bytes)) => bytes.to_ref(),
        _ => raise!(t, TypeError, "Struct() argument 1 must be a str or bytes object, not {}", format.type_name()),
    };
    let layout = Layout::parse(format.as_slice()).map_err(|message| struct_error!(t, "{message}"))?;
    this.compiled.set(Some(Rc::new(Compiled { format: String::from_utf8_lossy(format.as_slice()).into(), layout })));
    Ok(())
}

#[slot(Struct, repr)]
fn repr(t: &Thread, this: &Struct) -> PyResult<String> {
    let format = ops::repr(t, &format(t, this)?)?;
    Ok(format!("{}({format})", this.class().short_name()))
}

/// The format string.
#[getter(Struct, "format")]
fn format(t: &Thread, this: &Struct) -> PyResult {
    Ok(this.compiled(t)?.format.as_str().into())
}

/// The number of bytes that the format describes.
#[getter(Struct, "size")]
fn size(this: &Struct) -> Value {
    this.compiled.get().map_or(Value::small(-1), |compiled| compiled.layout.size.into())
}

/// Give the size of the object in memory, in bytes.
#[method(Struct, "__sizeof__(self, /)")]
fn size_in_memory(t: &Thread, this: &Struct) -> PyResult<usize> {
    Ok(size_of::<Struct>() + size_of::<Compiled>() + size_of_val(this.compiled(t)?.layout.fields.as_slice()))
}

/// Forget the formats that have been compiled for the module's functions.
#[function(STRUCT, "_clearcache()")]
fn clear_cache() {
    CACHES.iter().filter_map(OnceCell::get).for_each(|cache| cache.clear());
}

/// Give the number of bytes that a format describes.
#[function(STRUCT, "calcsize(format, /)")]
fn calculate_size(t: &Thread, format: &Value) -> PyResult {
    Ok(size(&*Struct::cached(t, format)?))
}

fn split_format<'a>(t: &Thread, args: &'a [Value]) -> PyResult<(Ref<Struct>, &'a [Value])> {
    let [format, rest @ ..] = args else { raise!(t, TypeError, "missing format argument") };
    Ok((Struct::cached(t, format)?, rest))
}

/// Given a format and then values, encode the values as bytes.
#[function(STRUCT, "pack(*args)")]
fn pack(t: &Thread, args: &[Value]) -> PyResult<Ref<Bytes>> {
    split_format(t, args).and_then(|(this, values)| operations::pack(t, &this, values))
}

/// Given a format, a writable buffer, an offset and then values, encode the values there.
#[function(STRUCT, "pack_into(*args)")]
fn pack_into(t: &Thread, args: &[Value]) -> PyResult<()> {
    split_format(t, args).and_then(|(this, rest)| operations::pack_into(t, &this, rest))
}

/// Decode a buffer of exactly the format's size to a tuple.
#[function(STRUCT, "unpack(format, buffer, /)")]
fn unpack(t: &Thread, format: &Value, source: &Value) -> PyResult<Ref<Tuple>> {
    operations::unpack(t, &*Struct::cached(t, format)?, source)
}

/// Decode the bytes at an offset in a buffer to a tuple.
#[function(STRUCT, "unpack_from(format, /, buffer, offset=0)")]
fn unpack_from(t: &Thread, format: &Value, source: &Value, offset: isize) -> PyResult<Ref<Tuple>> {
    operations::unpack_from(t, &*Struct::cached(t, format)?, source, offset)
}

/// Iterate over the tuples in a buffer that holds a whole number of them.
#[function(STRUCT, "iter_unpack(format, buffer, /)")]
fn iter_unpack(t: &Thread, format: &Value, source: &Value) -> PyResult {
    operations::iter_unpack(t, &*Struct::cached(t, format)?, source)
}
