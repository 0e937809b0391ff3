//! `eval` and `exec`.

use taipan_bytecode::CodeFlags;
use taipan_core::function::current_builtins;
use taipan_core::hooks::{COMPILE, CompileOptions, RUN_CODE};
use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;
use taipan_core::{CellObject, Code, audit};

/// The globals and locals to run in, which default to the caller's.
fn namespaces(t: &Thread, globals: Option<&Dict>, locals: Option<&Value>) -> PyResult<(Ref<Dict>, Value)> {
    let (globals, locals) = match (globals, globals.is_none().then(|| t.frame()).flatten()) {
        (Some(globals), _) => (globals.to_ref(), locals.map_or_else(|| globals.to_value(), Value::clone)),
        (None, Some(frame)) => (frame.globals().to_ref(), locals.map_or_else(|| frame.locals(t), |it| Ok(it.clone()))?),
        (None, None) => raise!(t, SystemError, "globals and locals cannot be NULL"),
    };
    let name = intern!("__builtins__");
    if globals.get_str(name).is_none() {
        globals.set_str(name, current_builtins(t));
    }
    Ok((globals, locals))
}

/// Compiles with the caller's future features. `mode` is also the name of the function that was called.
fn compile(t: &Thread, source: &Value, mode: &str) -> PyResult<Ref<Code>> {
    let is_indent = |code: u32| mode == "eval" && (code == u32::from(b' ') || code == u32::from(b'\t'));
    let source: Value = match source.downcast::<Str>() {
        Some(text) => text.slice(text.as_text().chars().take_while(|&code| is_indent(code)).count()..text.len()).into(),
        None if Buffer::is_supported_by(source) => {
            let buffer = Buffer::readable(t, source)?;
            let indent = buffer.as_slice().iter().take_while(|&&byte| is_indent(byte.into())).count();
            Bytes::new(&buffer.as_slice()[indent..]).into()
        }
        None => raise!(t, TypeError, "{mode}() arg 1 must be a string, bytes or code object"),
    };
    let flags = t.frame().map_or(0, |frame| (frame.code.flags & CodeFlags::FUTURES).bits());
    COMPILE.get()(t, &source, &CompileOptions { filename: intern!("<string>"), mode, flags, optimize: -1 })
}

fn run(t: &Thread, code: &Code, (globals, locals): &(Ref<Dict>, Value), closure: Option<&Tuple>) -> PyResult {
    audit!(t, "exec", code)?;
    t.check_stack(" while calling a Python object")?;
    RUN_CODE.get()(t, code, globals, locals, closure)
}

/// The value of an expression, given as text or compiled.
///
/// globals must be a dict, and locals may be any mapping. Both default to the caller's; locals defaults to globals if
/// only that is given.
#[function(BUILTINS, "eval(source, /, globals=None, locals=None)")]
fn eval(t: &Thread, source: &Value, globals: Option<&Value>, locals: Option<&Value>) -> PyResult {
    if locals.is_some_and(|locals| !ops::is_mapping(locals)) {
        raise!(t, TypeError, "locals must be a mapping");
    }
    let refuse = |given| match ops::is_mapping(given) {
        true => error!(t, TypeError, "globals must be a real dict; try eval(expr, {{}}, mapping)"),
        false => error!(t, TypeError, "globals must be a dict"),
    };
    let namespaces = namespaces(t, globals.map(|it| it.downcast().ok_or_else(|| refuse(it))).transpose()?, locals)?;
    match source.downcast::<Code>() {
        Some(code) if code.free_count != 0 => {
            raise!(t, TypeError, "code object passed to eval() may not contain free variables")
        }
        Some(code) => run(t, code, &namespaces, None),
        None => run(t, &*compile(t, source, "eval")?, &namespaces, None),
    }
}

/// Run statements, given as text or compiled.
///
/// globals and locals are as for eval(). Compiled code with free variables needs closure, a tuple of one cell for each.
#[function(BUILTINS, "exec(source, /, globals=None, locals=None, *, closure=None)")]
fn exec(
    t: &Thread,
    source: &Value,
    globals: Option<&Value>,
    locals: Option<&Value>,
    closure: Option<&Value>,
) -> PyResult<()> {
    let refuse = |given: &Value| error!(t, TypeError, "exec() globals must be a dict, not {}", given.type_name());
    let globals = globals.map(|it| it.downcast().ok_or_else(|| refuse(it))).transpose()?;
    if let Some(locals) = locals.filter(|locals| !ops::is_mapping(locals)) {
        raise!(t, TypeError, "locals must be a mapping or None, not {}", locals.type_name());
    }
    let namespaces = namespaces(t, globals, locals)?;
    match source.downcast::<Code>() {
        Some(code) => run(t, code, &namespaces, checked_closure(t, code, closure)?),
        None if closure.is_some() => raise!(t, TypeError, "closure can only be used when source is a code object"),
        None => run(t, &*compile(t, source, "exec")?, &namespaces, None),
    }
    .map(drop)
}

fn checked_closure<'a>(t: &Thread, code: &Code, closure: Option<&'a Value>) -> PyResult<Option<&'a Tuple>> {
    let fits = |cells: &&Tuple| {
        cells.len() == code.free_count as usize && cells.as_slice().iter().all(Value::is_exactly::<CellObject>)
    };
    match (code.free_count, closure) {
        (0, None) => Ok(None),
        (0, Some(_)) => raise!(t, TypeError, "cannot use a closure with this code object"),
        (count, _) => match closure.and_then(Value::downcast_exact).filter(fits) {
            None => raise!(t, TypeError, "code object requires a closure of exactly length {count}"),
            cells => Ok(cells),
        },
    }
}
