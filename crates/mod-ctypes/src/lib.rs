//! `_ctypes`: C's data types as Python classes, and calls to and from shared libraries.
//!
//! Each class that describes C data has a [`ctype::CType`], which its metaclass makes. Each instance is a
//! [`data::CData`]: a piece of memory, and the objects that the pointers in it rely on.
//!
//! Following addresses that a program supplies is what this module is for. Where a comment says that the program
//! vouches for an address, a wrong one is as fatal as it is in C.

mod abi;
mod array;
mod call;
mod ctype;
mod data;
mod field;
mod libffi;
mod library;
mod memory;
mod pointer;
mod record;
mod scalar;
mod simple;
mod wide;

use taipan_core::prelude::*;

native_module!(CTYPES, "_ctypes", "C's data types, and calls to shared libraries. Use it through `ctypes`.");

#[module_init(CTYPES)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    libffi::load().map_err(|missing| error!(t, ImportError, "{missing}"))?;
    // From now on any call may hand an object to C.
    taipan_capi::activate();
    add_base::<record::Structure, record::StructureType>(module);
    add_base::<record::Union, record::UnionType>(module);
    add_base::<array::Array, array::ArrayType>(module);
    add_base::<pointer::Pointer, pointer::PointerType>(module);
    add_base::<simple::Simple, simple::SimpleType>(module);
    add_base::<call::Function, call::FunctionType>(module);
    module.add_class::<field::CField>();
    module.add("__version__", "1.1.0");
    module.add("SIZEOF_TIME_T", size_of::<libc::time_t>());
    Ok(())
}

/// Adds an abstract base class, whose subclasses get its metaclass.
fn add_base<Base: NativeClass, Metaclass: NativeClass>(module: &Module) {
    // SAFETY: the metaclass has the layout of `type`, and both are immortal.
    unsafe { Base::static_type().header().set_class(Metaclass::static_type()) };
    module.add_class::<Base>();
}

/// `isinstance`, without a call where the answer is plain.
#[inline]
fn is_instance(t: &Thread, value: &Value, class: &Type) -> PyResult<bool> {
    if value.class().is(class) {
        return Ok(true);
    }
    if !class.class().is_heap() && value.class().reports_own_class() {
        return Ok(value.class().is_subtype(class));
    }
    ops::is_instance(t, value, &class.as_value())
}

/// Replaces the pending exception with one of `class` that quotes it after `prefix`.
#[cold]
fn restate_error(t: &Thread, class: &Type, prefix: std::fmt::Arguments) -> Raised {
    let original = t.take_exception();
    let message = ops::str(t, &original).map(|text| text.to_string()).unwrap_or_else(|_| {
        t.clear_exception();
        "???".into()
    });
    error!(t, class = class, "{prefix}{}: {message}", original.class().short_name())
}

/// What a setter was given, unless it was asked to delete.
fn assigned<'a>(t: &Thread, value: Option<&'a Value>) -> PyResult<&'a Value> {
    value.ok_or_else(|| error!(t, TypeError, "can't delete attribute"))
}
