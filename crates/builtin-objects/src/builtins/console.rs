//! The functions that talk to the user.

use taipan_core::audit;
use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;

fn from_sys(t: &Thread, name: &Str) -> PyResult {
    t.interpreter().sys_attribute(name).ok_or_else(|| error!(t, RuntimeError, "lost sys.{name}"))
}

fn write(t: &Thread, file: &Value, value: &Value) -> PyResult<()> {
    let method = ops::get_method(t, file, intern!("write"))?;
    method.call(t, file, Args::new(&[ops::str(t, value)?.into()])).map(drop)
}

fn punctuation(t: &Thread, name: &str, given: Option<&Value>, default: &Str) -> PyResult {
    match given {
        Some(given) if given.is_instance::<Str>() => Ok(given.clone()),
        Some(given) if !given.is_none() => {
            raise!(t, TypeError, "{name} must be None or a string, not {}", given.type_name())
        }
        _ => Ok(default.into()),
    }
}

/// Write the str() of each value to a file, by default sys.stdout, with sep between them and end after the last.
///
/// If flush is true, the file is flushed afterwards.
#[function(BUILTINS, "print(*args, sep=' ', end='\\n', file=None, flush=False)")]
fn print(
    t: &Thread,
    values: &[Value],
    sep: Option<&Value>,
    end: Option<&Value>,
    file: Option<Value>,
    flush: bool,
) -> PyResult<()> {
    let file = file.map_or_else(|| from_sys(t, intern!("stdout")), Ok)?;
    if file.is_none() {
        return Ok(());
    }
    let (sep, end) = (punctuation(t, "sep", sep, intern!(" "))?, punctuation(t, "end", end, intern!("\n"))?);
    for (index, value) in values.iter().enumerate() {
        if index != 0 {
            write(t, &file, &sep)?;
        }
        write(t, &file, value)?;
    }
    write(t, &file, &end)?;
    if flush {
        call_method!(t, &file, "flush")?;
    }
    Ok(())
}

/// Reads a line as a stream would, with the editor of `readline`. `None` unless that is imported and has a terminal.
fn edit_line(t: &Thread, prompt: &Value) -> PyResult<Option<Value>> {
    let Some(module) = taipan_core::import::loaded(t, intern!("readline"))? else { return Ok(None) };
    let editor = ops::find_attribute(t, &module, intern!("_edit_line"))?;
    Ok(editor.map(|editor| call!(t, &editor, prompt)).transpose()?.filter(|line| !line.is_none()))
}

/// Show the prompt, and read a line from sys.stdin without its newline. At the end of the input, raise EOFError.
#[function(BUILTINS, "input(prompt='', /)")]
fn input(t: &Thread, prompt: Option<&Value>) -> PyResult {
    let stream = |name| match from_sys(t, name)? {
        lost if lost.is_none() => raise!(t, RuntimeError, "lost sys.{name}"),
        stream => Ok(stream),
    };
    let (stdin, stdout, stderr) = (stream(intern!("stdin"))?, stream(intern!("stdout"))?, stream(intern!("stderr"))?);
    audit!(t, "builtins.input", prompt)?;
    // A stream that cannot be flushed must not stop the reading.
    let flush = |stream| call_method!(t, stream, "flush").map_or_else(|_| t.clear_exception(), drop);
    flush(&stderr);
    let line = edit_line(t, prompt.unwrap_or(&Str::empty().as_value()))?.map(Ok).unwrap_or_else(|| {
        prompt.map_or(Ok(()), |prompt| write(t, &stdout, prompt))?;
        flush(&stdout);
        call_method!(t, &stdin, "readline")
    })?;
    if !line.is_instance::<Str>() && !line.is_instance::<Bytes>() {
        raise!(t, TypeError, "object.readline() returned non-string");
    }
    if ops::length(t, &line)? == 0 {
        raise!(t, EOFError, "EOF when reading a line");
    }
    let newline: Value = if line.is_instance::<Str>() { "\n".into() } else { Bytes::new(b"\n").into() };
    let line = call_method!(t, &line, "removesuffix", newline)?;
    audit!(t, "builtins.input/result", &line)?;
    Ok(line)
}

/// Enter the debugger, by passing the arguments to sys.breakpointhook.
#[function(BUILTINS, "breakpoint(*args, **kws)")]
fn breakpoint(t: &Thread, args: Args) -> PyResult {
    let hook = from_sys(t, intern!("breakpointhook"))?;
    audit!(t, "builtins.breakpoint", &hook)?;
    ops::call(t, &hook, args)
}
