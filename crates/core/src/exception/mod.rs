//! Exceptions: their classes, and how they are raised.

mod classes;

pub use classes::*;

use crate::frame::Frame;
use crate::prelude::*;
use std::cell::Cell;

/// The base of every exception.
#[class("BaseException", subclassable, marked_by = EXCEPTION_SUBCLASS)]
pub struct BaseException {
    header: Header,
    #[dict]
    pub dict: Field<Option<Ref<Dict>>>,
    pub args: Field<Ref<Tuple>>,
    pub notes: Field<Option<Value>>,
    pub traceback: Field<Option<Value>>,
    pub context: Field<Option<Value>>,
    pub cause: Field<Option<Value>>,
    pub suppress_context: Cell<bool>,
}

/// What `raise!` calls. It never calls a built-in class through Python's protocol.
#[cold]
pub fn raise_formatted(_t: &Thread, _class: &Type, _message: std::fmt::Arguments) -> Raised { todo!() }
/// Raises `class(*args)`.
pub fn raise_with(_t: &Thread, _class: &Type, _args: &[Value]) -> Raised { todo!() }
/// The `raise` statement: takes a class or an instance, and chains the handled exception as its context.
pub fn raise_object(_t: &Thread, _exception: &Value) -> Raised { todo!() }
/// Replaces the pending exception with a new one that has it as both cause and context.
pub fn raise_from_pending(_t: &Thread, _class: &Type, _message: std::fmt::Arguments) -> Raised { todo!() }
/// Makes `earlier` the context of the pending exception.
pub fn chain_pending(_t: &Thread, _earlier: Value) { todo!() }
/// Adds a note to the pending exception.
pub fn add_note(_t: &Thread, _note: &str) -> Raised { todo!() }
pub fn memory_error(_t: &Thread) -> Raised { todo!() }
pub fn key_error(_t: &Thread, _key: &Value) -> Raised { todo!() }
/// With the `obj` and `name` that suggestions need.
pub fn attribute_error(_t: &Thread, _object: &Value, _name: &Str, _message: std::fmt::Arguments) -> Raised { todo!() }
pub fn name_error(_t: &Thread, _class: &Type, _name: &Str, _message: std::fmt::Arguments) -> Raised { todo!() }
/// The subclass of `OSError` for `errno`, with up to two file names.
pub fn os_error(_t: &Thread, _errno: i32, _filenames: &[&Value]) -> Raised { todo!() }
pub fn stop_iteration(_t: &Thread, _value: Value) -> Raised { todo!() }
/// If the pending exception is a `StopIteration`, takes it and returns its value.
pub fn take_stop_iteration(_t: &Thread) -> PyResult { todo!() }
/// Whether an exception instance or class matches a class or nested tuples of them.
pub fn matches(_exception: &Value, _classes: &Value) -> bool { todo!() }
/// `CHECK_EG_MATCH`: the part of `exception` that matches and the rest, each `None` if empty.
pub fn split_for_except_star(_t: &Thread, _exception: &Value, _classes: &Value) -> PyResult<(Value, Value)> { todo!() }
/// Puts `frame`, at its current instruction, in front of the pending exception's traceback.
pub fn add_traceback(_t: &Thread, _frame: &Frame) { todo!() }
/// Takes the pending exception and reports it through `sys.unraisablehook`.
pub fn write_unraisable(_t: &Thread, _message: Option<&str>, _object: Option<&Value>) { todo!() }
pub fn warn(_t: &Thread, _category: &Type, _message: &str, _stack_level: isize) -> PyResult<()> { todo!() }
