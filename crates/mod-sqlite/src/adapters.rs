//! Adapters, which turn Python's objects into values that SQLite stores, and converters, which turn them back.

use crate::SQLITE;
use crate::errors::fail;
use std::cell::Cell;
use taipan_core::Float;
use taipan_core::prelude::*;

/// The protocol of PEP 246 that objects are adapted to, to be stored.
#[class("sqlite3.PrepareProtocol")]
pub struct PrepareProtocol {
    header: Header,
}

#[slot(PrepareProtocol, new, "PrepareProtocol(*args, **kwargs)")]
fn new_protocol(_class: &Type, _arguments: Args) -> Ref<PrepareProtocol> {
    PrepareProtocol { header: Header::new() }.allocate()
}

pub struct Registry {
    /// By `(class, protocol)`.
    pub adapters: Ref<Dict>,
    /// By the name of a column's type, in upper case.
    pub converters: Ref<Dict>,
    adapts_native_types: Cell<bool>,
}

pub static REGISTRY: PerInterpreter<Registry> = PerInterpreter::new(|| Registry {
    adapters: Dict::new(),
    converters: Dict::new(),
    adapts_native_types: Cell::new(false),
});

fn is_native(class: &Type) -> bool {
    let natives = [taipan_core::Int::static_type(), Str::static_type(), Float::static_type(), Bytes::static_type()];
    natives.into_iter().any(|native| class.is(native)) || class.is(Value::none().class())
}

/// Whether all of these can be stored as they are.
#[inline]
pub fn are_ready(values: &[Value]) -> bool {
    values.iter().all(|value| is_native(value.class())) && !REGISTRY.adapts_native_types.get()
}

/// Have adapter turn instances of exactly this class into values that SQLite stores.
#[function(SQLITE, "register_adapter(type, adapter, /)")]
fn register_adapter(t: &Thread, class: &Value, adapter: Value) -> PyResult<()> {
    if class.downcast::<Type>().is_some_and(is_native) {
        REGISTRY.adapts_native_types.set(true);
    }
    REGISTRY.adapters.set(t, (class, PrepareProtocol::static_type()).into(), adapter)
}

/// Have converter turn the bytes of columns with this type into objects. Letter case does not matter.
#[function(SQLITE, "register_converter(typename, converter, /)")]
fn register_converter(t: &Thread, name: &Str, converter: Value) -> PyResult<()> {
    REGISTRY.converters.set(t, call_method!(t, &name.as_value(), "upper")?, converter)
}

pub fn converter(t: &Thread, name: &[u8]) -> PyResult<Option<Value>> {
    REGISTRY.converters.get(t, &String::from_utf8_lossy(name).to_uppercase().into())
}

/// The object in a form that suits proto, from a registered adapter, `proto.__adapt__` or `obj.__conform__`, or else alt.
#[function(SQLITE, "adapt(obj, proto=PrepareProtocolType, alt=?, /)")]
pub fn adapt(t: &Thread, object: &Value, protocol: Option<&Value>, fallback: Option<&Value>) -> PyResult {
    let default = PrepareProtocol::static_type().as_value();
    let protocol = protocol.unwrap_or(&default);
    if let Some(adapter) = REGISTRY.adapters.get(t, &(object.class(), protocol).into())? {
        return call!(t, &adapter, object);
    }
    for (asked, name, other) in [(protocol, intern!("__adapt__"), object), (object, intern!("__conform__"), protocol)] {
        if let Some(method) = ops::find_attribute(t, asked, name)?
            && let Some(adapted) = t.catch::<exception::TypeError, _>(call!(t, &method, other))?
            && !adapted.is_none()
        {
            return Ok(adapted);
        }
    }
    let Some(fallback) = fallback else { fail!(t, ProgrammingError, "can't adapt") };
    Ok(fallback.clone())
}
