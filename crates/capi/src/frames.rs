//! Frames, code objects and generators. Cython and mypyc make frames that never run, to put their own lines in tracebacks.

use crate::prelude::*;
use exception::{BaseException, Traceback};
use taipan_bytecode::{CodeFlags, Opcode, Position, position_table};
use taipan_core::frame::{Frame, FrameObject};
use taipan_core::generator::Generator;
use taipan_core::{Code, Function};

#[export]
fn PyCode_NewEmpty(t: &Thread, filename: &CStr, name: &str, line: c_int) -> PyResult<Ref<Code>> {
    // If it is ever run, it raises `AssertionError`.
    let bytecode = [Opcode::Resume as u8, 0, Opcode::LoadCommonConstant as u8, 0, Opcode::RaiseVarargs as u8, 1];
    let mut positions = position_table::Writer::new(line, 2);
    positions.push(Position { line, end_line: line, ..Position::NONE }, bytecode.len() as u32 / 2);
    let (empty, name) = (|| Tuple::empty().to_ref(), Str::new(name));
    let parts = taipan_core::code::Parts {
        arg_count: 0,
        posonly_arg_count: 0,
        kwonly_arg_count: 0,
        stack_size: 1,
        flags: CodeFlags::empty(),
        bytecode: Bytes::new(&bytecode),
        consts: empty(),
        names: empty(),
        local_names: empty(),
        local_kinds: Bytes::new(&[]),
        filename: Str::from_os_bytes(filename.to_bytes()),
        name: name.clone(),
        qualname: name,
        first_line: line,
        position_table: Bytes::new(&positions.finish()),
        exception_table: Bytes::new(&[]),
    };
    Code::new(t, parts)
}

#[export]
fn PyUnstable_Code_NewWithPosOnlyArgs(
    t: &Thread,
    arg_count: c_int,
    posonly_arg_count: c_int,
    kwonly_arg_count: c_int,
    local_count: c_int,
    stack_size: c_int,
    flags: c_int,
    bytecode: &Value,
    consts: &Value,
    names: &Value,
    locals: &Value,
    free_variables: &Value,
    cell_variables: &Value,
    filename: &Value,
    name: &Value,
    qualname: &Value,
    first_line: c_int,
    position_table: &Value,
    exception_table: &Value,
) -> PyResult {
    let counts = [arg_count, posonly_arg_count, kwonly_arg_count, local_count, stack_size, flags].map(Value::from);
    let first_line = first_line.into();
    let rest =
        [bytecode, consts, names, locals, filename, name, qualname, &first_line, position_table, exception_table];
    let all = counts.iter().chain(rest).chain([free_variables, cell_variables]).map(Value::borrowed);
    ops::call(t, &Code::static_type().as_value(), Args::new(Borrowed::as_values(&all.collect::<Vec<_>>())))
}

#[export]
fn PyCode_Addr2Line(code: &Code, offset: c_int) -> c_int {
    usize::try_from(offset).map_or(code.first_line, |offset| code.line_at(offset).unwrap_or(-1))
}

#[export]
fn PyCode_Addr2Location(
    code: &Code,
    offset: c_int,
    mut line: Out<c_int>,
    mut column: Out<c_int>,
    mut end_line: Out<c_int>,
    mut end_column: Out<c_int>,
) -> bool {
    let start = Position { line: code.first_line, end_line: code.first_line, column: 0, end_column: 0 };
    let position = usize::try_from(offset).map_or(start, |offset| code.position_at(offset));
    line.put(position.line);
    column.put(position.column);
    end_line.put(position.end_line);
    end_column.put(position.end_column);
    true
}

/// `f_locals` writes through, so there is nothing to copy either way.
#[export(PyFrame_FastToLocals, PyFrame_LocalsToFast)]
fn PyFrame_FastToLocalsWithError() {}

macro_rules! attributes {
    ($($function:ident $name:literal;)*) => {$(
        #[export]
        fn $function(t: &Thread, object: &Value) -> PyResult {
            ops::get_attribute(t, object, intern!($name))
        }
    )*};
}

attributes! {
    PyCode_GetCode "co_code";
    PyCode_GetVarnames "co_varnames";
    PyCode_GetCellvars "co_cellvars";
    PyCode_GetFreevars "co_freevars";
    PyFrame_GetLocals "f_locals";
    PyFrame_GetGlobals "f_globals";
    PyFrame_GetBuiltins "f_builtins";
}

#[export]
fn PyFrame_New(
    t: &Thread,
    _state: *const Thread,
    code: &Code,
    globals: &Dict,
    locals: Option<&Value>,
) -> Ref<FrameObject> {
    FrameObject::inert(Function::new(t, code, globals), locals.cloned())
}

#[export]
fn PyFrame_GetCode(frame: &FrameObject) -> Ref<Code> {
    frame.frame().code.clone()
}

#[export]
fn PyFrame_GetBack(frame: &FrameObject) -> Option<Ref<FrameObject>> {
    frame.back()
}

#[export]
fn PyFrame_GetLineNumber(frame: &FrameObject) -> c_int {
    frame.assigned_line().or_else(|| frame.frame().line()).unwrap_or(-1)
}

#[export]
fn PyFrame_GetLasti(frame: &FrameObject) -> c_int {
    frame.frame().offset() as c_int
}

#[export]
fn PyFrame_GetGenerator(frame: &FrameObject) -> Option<Value> {
    Generator::around(frame.frame()).map(Generator::to_value)
}

#[export]
fn PyFrame_GetVar(t: &Thread, frame: &FrameObject, name: &Value) -> PyResult {
    if !name.is_instance::<Str>() {
        raise!(t, TypeError, "name must be str, not {}", name.type_name());
    }
    match ops::find_item(t, &PyFrame_GetLocals(t, &frame.as_value())?, name)? {
        Some(value) => Ok(value),
        None => raise!(t, NameError, "variable {} does not exist", ops::repr(t, name)?),
    }
}

#[export]
fn PyFrame_GetVarString(t: &Thread, frame: &FrameObject, name: &str) -> PyResult {
    PyFrame_GetVar(t, frame, &name.into())
}

#[export]
fn PyEval_GetFrame(t: &Thread) -> Option<Lent> {
    t.frame().map(|frame| Lent::object(&*frame.to_object()))
}

#[export]
unsafe fn PyThreadState_GetFrame(state: *const Thread) -> Option<Ref<FrameObject>> {
    // SAFETY: C vouches for the state.
    unsafe { &*state }.frame().map(Frame::to_object)
}

#[export]
fn PyGen_GetCode(generator: Borrowed) -> PyResult<Ref<Code>> {
    Generator::of(&generator).map(|generator| generator.code.clone()).ok_or_else(bad_internal_call)
}

#[export]
fn PyTraceBack_Here(t: &Thread, frame: &FrameObject) {
    exception::with_pending(t, |exception: &BaseException| {
        let next = exception.traceback.take().and_then(|next| next.into_ref().ok());
        let (offset, line) = (PyFrame_GetLasti(frame), frame.assigned_line().unwrap_or(-1));
        exception.traceback.set(Some(Traceback::new(next, frame.to_ref(), offset, line).into()));
    });
}

#[export]
fn _PyTraceback_Add(t: &Thread, name: &str, filename: &CStr, line: c_int) {
    if let Ok(code) = t.preserving_exception(|| PyCode_NewEmpty(t, filename, name, line)) {
        PyTraceBack_Here(t, &PyFrame_New(t, t, &code, &Dict::new(), None));
    }
}
