//! What can be asked of any object: its text, hash, truth, class and order.

use crate::prelude::*;
use std::cell::RefCell;
use taipan_core::import::import_attribute;

fn shown(t: &Thread, object: Option<&Value>, show: fn(&Thread, &Value) -> PyResult<Ref<Str>>) -> PyResult<Ref<Str>> {
    object.map_or_else(|| Ok(Str::new("<NULL>")), |object| show(t, object))
}

#[export]
pub fn PyObject_Repr(t: &Thread, object: Option<&Value>) -> PyResult<Ref<Str>> {
    shown(t, object, ops::repr)
}

#[export]
pub fn PyObject_Str(t: &Thread, object: Option<&Value>) -> PyResult<Ref<Str>> {
    shown(t, object, ops::str)
}

#[export]
pub fn PyObject_ASCII(t: &Thread, object: Option<&Value>) -> PyResult<Ref<Str>> {
    shown(t, object, ops::ascii)
}

#[export]
fn PyObject_Bytes(t: &Thread, object: Option<&Value>) -> PyResult {
    let Some(object) = object else { return Ok(Bytes::new(b"<NULL>").into()) };
    match ops::find_special(t, object, intern!("__bytes__"))? {
        Some(_) => call!(t, &Bytes::static_type().as_value(), object),
        None => crate::bytes::PyBytes_FromObject(t, object),
    }
}

#[export]
fn PyObject_Format(t: &Thread, object: &Value, spec: Option<&Value>) -> PyResult<Ref<Str>> {
    let wrong = |spec: &Value| error!(t, SystemError, "Format specifier must be a string, not {}", spec.type_name());
    ops::format(t, object, spec.map_or(Ok(Str::empty()), |spec| spec.downcast().ok_or_else(|| wrong(spec)))?)
}

#[export]
fn PyObject_Dir(t: &Thread, object: Option<&Value>) -> PyResult {
    ops::call(t, &import_attribute(t, "builtins", "dir")?, Args::new(object.cloned().as_slice()))
}

#[export]
fn PyObject_Type(object: Borrowed) -> Ref<Type> {
    object.class().to_ref()
}

#[export]
fn PyObject_Hash(t: &Thread, object: &Value) -> PyResult<i64> {
    ops::hash(t, object)
}

#[export(_Py_HashPointer)]
fn Py_HashPointer(address: usize) -> i64 {
    match address.rotate_right(4) as i64 {
        -1 => -2,
        hash => hash,
    }
}

#[export]
fn Py_HashBuffer(bytes: Array<u8>, len: isize) -> isize {
    taipan_text::hash::hash_bytes(bytes.first(len))
}

/// A NaN hashes as the object that holds it does.
#[export]
fn _Py_HashDouble(holder: usize, number: f64) -> i64 {
    taipan_numeric::hash::of_f64(number).unwrap_or_else(|| Py_HashPointer(holder))
}

/// `PyHash_FuncDef`.
#[repr(C)]
struct HashFunction(extern "C" fn(Array<u8>, isize) -> isize, *const c_char, c_int, c_int);

#[export]
fn PyHash_GetFuncDef() -> *const HashFunction {
    extern "C" fn hash(bytes: Array<u8>, len: isize) -> isize {
        Py_HashBuffer(bytes, len)
    }
    static DEFINITION: Global<HashFunction> = Global::new(HashFunction(hash, c"siphash13".as_ptr(), 64, 128));
    &*DEFINITION
}

#[export]
fn PyObject_IsTrue(t: &Thread, object: &Value) -> PyResult<bool> {
    ops::truth(t, object)
}

#[export]
fn PyObject_Not(t: &Thread, object: &Value) -> PyResult<bool> {
    Ok(!ops::truth(t, object)?)
}

#[export]
fn PyBool_FromLong(truth: c_long) -> Value {
    Value::bool(truth != 0)
}

pub fn comparison(op: c_int) -> PyResult<Comparison> {
    Comparison::ALL.get(op as usize).copied().ok_or_else(bad_internal_call)
}

#[unsafe(no_mangle)]
static _Py_SwappedOp: [c_int; 6] = [4, 5, 2, 3, 0, 1];

#[export]
fn PyObject_RichCompare(t: &Thread, a: &Value, b: &Value, op: c_int) -> PyResult {
    ops::compare(t, a, b, comparison(op)?)
}

#[export]
fn PyObject_RichCompareBool(t: &Thread, a: &Value, b: &Value, op: c_int) -> PyResult<bool> {
    match comparison(op)? {
        op if op.is_equality() && a.is(b) => Ok(op == Comparison::Eq),
        op => ops::compare_truth(t, a, b, op),
    }
}

#[export]
fn PyObject_IsInstance(t: &Thread, object: Borrowed, classes: &Value) -> PyResult<bool> {
    ops::is_instance(t, &object, classes)
}

#[export]
fn PyObject_IsSubclass(t: &Thread, class: &Value, classes: &Value) -> PyResult<bool> {
    ops::is_subclass(t, class, classes)
}

#[export]
fn Py_Is(a: usize, b: usize) -> bool {
    a == b
}

#[export]
fn Py_IsNone(object: u64) -> bool {
    object == Value::none().word()
}

#[export]
fn Py_IsTrue(object: u64) -> bool {
    object == Value::bool(true).word()
}

#[export]
fn Py_IsFalse(object: u64) -> bool {
    object == Value::bool(false).word()
}

#[export]
fn Py_GetConstant(id: c_uint) -> PyResult {
    Ok(match id {
        0 => Value::none(),
        1 | 2 => Value::bool(id == 2),
        3 => Value::ellipsis(),
        4 => Value::not_implemented(),
        5 | 6 => (id - 5).into(),
        7 => Str::empty().into(),
        8 => Bytes::empty().into(),
        9 => Tuple::empty().into(),
        _ => return Err(bad_internal_call()),
    })
}

#[export]
fn Py_GetConstantBorrowed(id: c_uint) -> PyResult<Lent> {
    Ok(Lent::of(&Py_GetConstant(id)?))
}

#[export]
fn Py_GenericAlias(t: &Thread, origin: &Value, arguments: &Value) -> PyResult {
    ops::GENERIC_ALIAS.get()(t, origin, arguments)
}

thread_local! {
    /// The addresses of the objects whose `repr` C is making.
    static BEING_SHOWN: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

#[export]
fn Py_ReprEnter(object: usize) -> bool {
    BEING_SHOWN.with_borrow_mut(|shown| {
        if shown.contains(&object) {
            return true;
        }
        shown.push(object);
        false
    })
}

#[export]
fn Py_ReprLeave(object: usize) {
    BEING_SHOWN.with_borrow_mut(|shown| shown.retain(|&other| other != object));
}

#[export]
fn Py_EnterRecursiveCall(t: &Thread, place: Array<u8>) -> PyResult<()> {
    if t.stack_remaining() > 0 {
        return Ok(());
    }
    t.check_stack(&place.as_c_str().unwrap_or_default().to_string_lossy())
}

/// Native recursion is bounded by the stack itself, so there is no count to restore.
#[export]
fn Py_LeaveRecursiveCall() {}

#[export]
fn Py_GetRecursionLimit(t: &Thread) -> c_int {
    t.recursion_limit()
}

#[export]
fn Py_SetRecursionLimit(t: &Thread, limit: c_int) {
    t.set_recursion_limit(limit);
}

#[export]
fn _Py_CheckRecursiveCall(t: &Thread, _state: usize, place: Array<u8>) -> PyResult<()> {
    Py_EnterRecursiveCall(t, place)
}
