//! Compiling and running source, and the namespaces of the code that is running.

use crate::file::CFile;
use crate::prelude::*;
use taipan_capi::PyErr_Print;
use taipan_core::frame::{Frame, FrameObject};
use taipan_core::function::current_builtins;
use taipan_core::hooks::{COMPILE, CompileOptions, RUN_CODE};
use taipan_core::import::{add_module, import_attribute};
use taipan_core::{BoundMethod, Code, Function};

/// The grammar to start with.
const INTERACTIVE: c_int = 256;
const MODULE: c_int = 257;
const EXPRESSION: c_int = 258;
const FUNCTION_TYPE: c_int = 345;

/// The bits of `PyCompilerFlags` for `from __future__`, and the one that overrides a coding line.
const FUTURES: c_int = 0x1fe_0000;
const IGNORE_COOKIE: c_int = 0x800;
/// Those that `compile` does not take.
const INTERNAL_FLAGS: c_int = IGNORE_COOKIE | 0x100;

/// The first field of `PyCompilerFlags`.
type Flags<'a> = Option<&'a mut c_int>;

fn mode_of(t: &Thread, start: c_int) -> PyResult<&'static str> {
    Ok(match start {
        INTERACTIVE => "single",
        MODULE => "exec",
        EXPRESSION => "eval",
        FUNCTION_TYPE => "func_type",
        _ => raise!(t, ValueError, "invalid start token"),
    })
}

fn source_of(source: &[u8], flags: c_int) -> PyResult {
    Ok(if flags & IGNORE_COOKIE != 0 { taipan_capi::utf8(source)?.into() } else { Bytes::new(source).into() })
}

/// The result is a syntax tree if the flags ask for one.
#[export]
fn Py_CompileStringObject(
    t: &Thread,
    source: &CStr,
    filename: &Value,
    start: c_int,
    flags: Flags,
    optimize: c_int,
) -> PyResult {
    let (flags, compile) = (flags.map_or(0, |flags| *flags), import_attribute(t, "builtins", "compile")?);
    let source = source_of(source.to_bytes(), flags)?;
    call!(t, &compile, source, filename, mode_of(t, start)?, flags & !INTERNAL_FLAGS, true, optimize.min(2))
}

#[export]
fn Py_CompileStringExFlags(
    t: &Thread,
    source: &CStr,
    filename: &CStr,
    start: c_int,
    flags: Flags,
    optimize: c_int,
) -> PyResult {
    Py_CompileStringObject(t, source, &Str::from_os_bytes(filename.to_bytes()).into(), start, flags, optimize)
}

#[export]
fn Py_CompileStringFlags(t: &Thread, source: &CStr, filename: &CStr, start: c_int, flags: Flags) -> PyResult {
    Py_CompileStringExFlags(t, source, filename, start, flags, -1)
}

#[export]
fn Py_CompileString(t: &Thread, source: &CStr, filename: &CStr, start: c_int) -> PyResult {
    Py_CompileStringFlags(t, source, filename, start, None)
}

#[export]
fn PyEval_EvalCode(t: &Thread, code: &Code, globals: &Dict, locals: Option<&Value>) -> PyResult {
    RUN_CODE.get()(t, code, globals, locals.unwrap_or(&globals.as_value()), None)
}

/// Runs a frame that `PyFrame_New` made, or fails with the pending exception if it `throws`.
#[export]
fn PyEval_EvalFrameEx(t: &Thread, frame: &FrameObject, throws: c_int) -> PyResult {
    if throws != 0 {
        return Err(taipan_capi::null_argument());
    }
    let frame = frame.frame();
    let (code, globals, locals) = (frame.code.clone(), frame.globals().to_ref(), frame.namespace.get());
    PyEval_EvalCode(t, &code, &globals, locals.as_ref())
}

#[export]
fn PyEval_EvalFrame(t: &Thread, frame: &FrameObject) -> PyResult {
    PyEval_EvalFrameEx(t, frame, 0)
}

#[export]
fn PyUnstable_Exc_PrepReraiseStar(t: &Thread, original: &Value, raised: &Value) -> PyResult {
    if !original.is_instance::<exception::BaseException>() {
        raise!(t, TypeError, "orig must be an exception instance");
    }
    let Some(list) = raised.downcast::<List>() else {
        raise!(t, TypeError, "excs must be a list of exception instances")
    };
    if let Some(index) = list.items().position(|it| !it.is_none() && !it.is_instance::<exception::BaseException>()) {
        raise!(t, TypeError, "item {index} of excs is not an exception");
    }
    exception::prep_reraise_star(t, original, raised)
}

/// Calls the code as a function. `named` holds names and values in turn.
#[export]
fn PyEval_EvalCodeEx(
    t: &Thread,
    code: &Code,
    globals: &Dict,
    locals: Option<&Value>,
    positional: Array<Value>,
    positional_count: c_int,
    named: Array<[Value; 2]>,
    named_count: c_int,
    defaults: Array<Value>,
    default_count: c_int,
    keyword_defaults: Option<&Dict>,
    closure: Option<&Tuple>,
) -> PyResult {
    const OPTIMIZED: u32 = 1;
    if code.flags.bits() & OPTIMIZED == 0 && positional_count == 0 && named_count == 0 {
        return RUN_CODE.get()(t, code, globals, locals.unwrap_or(&globals.as_value()), closure);
    }
    let function = Function::new(t, code, globals);
    function.set_defaults(Some(Tuple::from_slice(defaults.first(default_count as isize))));
    function.set_keyword_defaults(keyword_defaults.map(Dict::to_ref));
    function.closure.set(closure.map(Tuple::to_ref));
    let keywords = Dict::new();
    named
        .first(named_count as isize)
        .iter()
        .try_for_each(|[name, value]| keywords.set(t, name.clone(), value.clone()))?;
    ops::call_with_dict(t, &function.into(), positional.first(positional_count as isize), Some(&keywords))
}

struct Script<'a> {
    source: &'a [u8],
    filename: &'a CStr,
    start: c_int,
}

impl Script<'_> {
    /// Adds the script's own future features to `flags`.
    fn run(&self, t: &Thread, globals: Option<&Value>, locals: Option<&Value>, flags: Flags) -> PyResult {
        let (filename, given) = (Str::from_os_bytes(self.filename.to_bytes()), flags.as_deref().copied().unwrap_or(0));
        let (mode, bits) = (mode_of(t, self.start)?, (given & !INTERNAL_FLAGS) as u32);
        let options = CompileOptions { filename: &filename, mode, flags: bits, optimize: -1 };
        let code = COMPILE.get()(t, &source_of(self.source, given)?, &options)?;
        *flags.unwrap_or(&mut 0) |= code.flags.bits() as c_int & FUTURES;
        taipan_core::audit!(t, "exec", &code)?;
        let Some(globals) = globals.and_then(Value::downcast::<Dict>) else {
            raise!(t, SystemError, "globals must be a real dict")
        };
        globals.set_default(t, &intern!("__builtins__").as_value(), &t.interpreter().builtins().as_value())?;
        PyEval_EvalCode(t, &code, globals, locals)
    }

    /// Runs in `__main__`, and prints any exception.
    fn run_simply(&self, t: &Thread, flags: Flags) -> c_int {
        let main = add_module(t, intern!("__main__"));
        let outcome = main.and_then(|main| self.run(t, Some(&main.dict().as_value()), None, flags));
        outcome.map_err(|_| PyErr_Print(t)).map_or(-1, |_| 0)
    }
}

#[export]
fn PyRun_StringFlags(
    t: &Thread,
    source: &CStr,
    start: c_int,
    globals: Option<&Value>,
    locals: Option<&Value>,
    flags: Flags,
) -> PyResult {
    Script { source: source.to_bytes(), filename: c"<string>", start }.run(t, globals, locals, flags)
}

#[export]
fn PyRun_String(t: &Thread, source: &CStr, start: c_int, globals: Option<&Value>, locals: Option<&Value>) -> PyResult {
    PyRun_StringFlags(t, source, start, globals, locals, None)
}

#[export]
fn PyRun_SimpleStringFlags(t: &Thread, source: &CStr, flags: Flags) -> c_int {
    Script { source: source.to_bytes(), filename: c"<string>", start: MODULE }.run_simply(t, flags)
}

#[export]
fn PyRun_SimpleString(t: &Thread, source: &CStr) -> c_int {
    PyRun_SimpleStringFlags(t, source, None)
}

#[export]
fn PyRun_FileExFlags(
    t: &Thread,
    file: CFile,
    filename: &CStr,
    start: c_int,
    globals: Option<&Value>,
    locals: Option<&Value>,
    closes: c_int,
    flags: Flags,
) -> PyResult {
    Script { source: &file.read_rest(closes != 0), filename, start }.run(t, globals, locals, flags)
}

#[export]
fn PyRun_SimpleFileExFlags(t: &Thread, file: CFile, filename: &CStr, closes: c_int, flags: Flags) -> PyResult<c_int> {
    let (source, main) = (file.read_rest(closes != 0), add_module(t, intern!("__main__"))?);
    let is_unnamed = main.dict().get_str(intern!("__file__")).is_none();
    if is_unnamed {
        main.add("__file__", Str::from_os_bytes(filename.to_bytes()));
    }
    let outcome = Script { source: &source, filename, start: MODULE }.run_simply(t, flags);
    if is_unnamed {
        main.dict().remove_str(intern!("__file__"));
    }
    Ok(outcome)
}

#[export]
fn PyEval_MergeCompilerFlags(t: &Thread, flags: &mut c_int) -> bool {
    *flags |= t.frame().map_or(0, |frame| frame.code.flags.bits() as c_int & FUTURES);
    *flags != 0
}

#[export]
fn PyEval_GetFrameBuiltins(t: &Thread) -> Value {
    current_builtins(t)
}

#[export]
fn PyEval_GetBuiltins(t: &Thread) -> Lent {
    Lent::of(&current_builtins(t))
}

#[export]
fn PyEval_GetFrameGlobals(t: &Thread) -> Option<Ref<Dict>> {
    t.frame().map(|frame| frame.globals().to_ref())
}

#[export]
fn PyEval_GetGlobals(t: &Thread) -> Option<Lent> {
    t.frame().map(Frame::globals).map(Lent::object)
}

#[export]
fn PyEval_GetFrameLocals(t: &Thread) -> PyResult {
    t.frame().ok_or_else(|| error!(t, SystemError, "frame does not exist"))?.locals(t)
}

/// A function's variables are a snapshot, which lasts until the thread asks for the next.
#[export]
fn PyEval_GetLocals(t: &Thread) -> PyResult<Lent> {
    let (locals, state) = (PyEval_GetFrameLocals(t)?, t.dict.get().unwrap_or_else(Dict::new));
    state.set_str(intern!("PyEval_GetLocals"), locals.clone());
    t.dict.set(Some(state));
    Ok(Lent::of(&locals))
}

/// The Python or C function that is called, if it is one.
fn as_function(callable: &Value) -> Option<&Value> {
    match callable.downcast::<BoundMethod>() {
        Some(method) => Some(as_function(&method.function).unwrap_or(&method.function)),
        None => {
            Some(callable).filter(|it| it.is_exactly::<Function>() || it.type_name() == "builtin_function_or_method")
        }
    }
}

#[export]
fn PyEval_GetFuncName(t: &Thread, callable: &Value) -> PyResult<*const u8> {
    let name = as_function(callable).map(|it| ops::find_attribute(t, it, intern!("__name__"))).transpose()?.flatten();
    let name = name.and_then(|name| name.into_ref().ok()).unwrap_or_else(|| Str::new(callable.type_name()));
    Ok(name.intern_for_ever().to_str(t)?.as_ptr())
}

#[export]
fn PyEval_GetFuncDesc(callable: &Value) -> *const c_char {
    if as_function(callable).is_some() { c"()" } else { c" object" }.as_ptr()
}

#[export]
fn PyCompile_OpcodeStackEffectWithJump(t: &Thread, opcode: c_int, argument: c_int, jumps: c_int) -> c_int {
    let named = Dict::new();
    named.set_str(intern!("jump"), (jumps >= 0).then_some(jumps > 0).into());
    let effect = import_attribute(t, "_opcode", "stack_effect")
        .and_then(|function| ops::call_with_dict(t, &function, &[opcode.into(), argument.into()], Some(&named)));
    effect.and_then(|effect| number::to_i32(t, &effect)).map_err(|_| t.clear_exception()).unwrap_or(c_int::MAX)
}

#[export]
fn PyCompile_OpcodeStackEffect(t: &Thread, opcode: c_int, argument: c_int) -> c_int {
    PyCompile_OpcodeStackEffectWithJump(t, opcode, argument, -1)
}
