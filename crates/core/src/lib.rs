//! The object model: values, the heap, classes, the built-in containers, frames and the generic operations.
//!
//! Python-visible methods live in the crates above, which the core reaches only through slots and [`hooks`].

extern crate self as taipan_core;

pub mod buffer;
pub mod bytes;
pub mod code;
pub mod descriptor;
pub mod dict;
mod error;
pub mod exception;
pub mod frame;
pub mod function;
pub mod gc;
pub mod generator;
mod global_table;
pub mod heap;
pub mod hooks;
pub mod import;
pub mod instance;
pub mod list;
pub mod module;
pub mod native;
pub mod number;
pub mod object;
pub mod ops;
pub mod range;
pub mod set;
pub mod singleton;
pub mod slice;
pub mod str;
pub mod stress;
pub mod structseq;
pub mod suggestion;
pub mod thread;
pub mod tier;
mod trace;
pub mod tuple;
pub mod types;
mod value;
pub mod watch;
pub mod weakref;

pub use buffer::Buffer;
pub use bytes::{ByteArray, Bytes};
pub use code::Code;
pub use dict::Dict;
pub use error::{PyResult, Raised};
pub use function::{BoundMethod, CellObject, Function};
pub use global_table::GlobalTable;
pub use list::List;
pub use module::Module;
pub use native::{Args, Keywords};
pub use number::{Bool, Complex, Float, Int};
pub use object::{Field, Global, Header, NativeClass, Object, Ref, Static};
pub use range::Range;
pub use set::Set;
pub use singleton::BaseObject;
pub use slice::Slice;
pub use str::Str;
pub use taipan_macros::{
    Trace, class, class_init, class_method, function, getter, hook, method, module_init, setter, slot, static_method,
};
pub use taipan_text::{Text, TextBuf};
pub use thread::{PerInterpreter, Thread};
pub use trace::{Trace, Visitor};
pub use tuple::Tuple;
pub use types::{Comparison, Type};
pub use value::{Borrowed, Value};

/// What nearly every file that defines something for Python needs.
pub mod prelude {
    pub use crate::{
        Args, Borrowed, Buffer, ByteArray, Bytes, Comparison, Dict, Field, Global, Header, Keywords, List, Module,
        NativeClass, Object, PerInterpreter, PyResult, Raised, Ref, Str, Text, TextBuf, Thread, Trace, Tuple, Type,
        Value, Visitor, call, call_method, class, class_init, class_method, error, exception, function, getter, hook,
        intern, method, module_init, native_module, number, ops, raise, setter, slot, static_method, tuple,
    };
}

/// Readies the built-in classes, and returns the calling thread's state with the GIL held. Called once.
pub fn initialize() -> &'static Thread {
    native::INSTALLERS.iter().for_each(|install| install());
    let t = thread::start_main();
    Str::expect_interned(7000);
    types::initialize();
    gc::initialize();
    t
}
