//! The interactive prompt: the library's line editor on a terminal, and a plain loop elsewhere.

use taipan_ast::Arena;
use taipan_builtin_exceptions::display;
use taipan_bytecode::CodeFlags;
use taipan_core::exception::SystemExit;
use taipan_core::hooks::{self, CompileOptions};
use taipan_core::import;
use taipan_core::native::SYS;
use taipan_core::prelude::*;
use taipan_mod_runtime::sys;
use taipan_parser::{ErrorKind, Mode, Options, parse};

use crate::config::Config;
use crate::{complain, program, streams};

pub fn show_banner(config: &Config) {
    complain(format!("Python {} on {}\n", sys::long_version(), std::env::consts::OS));
    if !config.line.has('S') {
        complain("Type \"help\", \"copyright\", \"credits\" or \"license\" for more information.\n");
    }
}

/// Shows a failure, and lets only `SystemExit` go on.
fn survive<T>(t: &Thread, result: PyResult<T>) -> PyResult<()> {
    if result.is_err() && !t.exception_is::<SystemExit>() {
        display::print_pending(t);
    }
    if t.has_exception() { Err(Raised) } else { Ok(()) }
}

pub fn run_startup_file(t: &Thread, config: &Config) -> PyResult<()> {
    config.variable("PYTHONSTARTUP").map_or(Ok(()), |path| survive(t, program::run_file(t, config, path.as_ref())))
}

/// `runs_startup_file` is for after a program, where only the line editor runs that file.
pub fn run(t: &Thread, config: &Config, runs_startup_file: bool) -> PyResult<()> {
    if let Some(hook) = t.interpreter().sys_attribute(intern!("__interactivehook__")) {
        survive(t, call!(t, &hook))?;
    }
    if !taipan_os::terminal::isatty(0) || config.variable("PYTHON_BASIC_REPL").is_some() {
        return plain_loop(t);
    }
    let main = import::add_module(t, intern!("__main__"))?;
    call_method!(t, &import::import(t, "_pyrepl.main")?, "interactive_console", main, false, runs_startup_file)
        .map(drop)
}

/// Run the plain prompt until its input ends.
#[function(SYS, "_baserepl()")]
fn plain_loop(t: &Thread) -> PyResult<()> {
    let sys = t.interpreter().sys();
    for (name, default) in [(intern!("ps1"), ">>> "), (intern!("ps2"), "... ")] {
        sys.set_str(name, sys.get_str(name).unwrap_or_else(|| default.into()));
    }
    let mut futures = CodeFlags::empty();
    for number in 0u64.. {
        let outcome = match read_statement(t) {
            Ok(None) => break,
            Ok(Some(source)) => run_statement(t, source.into(), number, &mut futures),
            Err(Raised) => Err(Raised),
        };
        survive(t, outcome)?;
        streams::flush_quietly(t);
    }
    Ok(())
}

fn run_statement(t: &Thread, source: Value, number: u64, futures: &mut CodeFlags) -> PyResult<()> {
    let filename = Str::new(&format!("<stdin-{number}>"));
    let options = CompileOptions { filename: &filename, mode: "single", flags: futures.bits(), optimize: -1 };
    let code = hooks::COMPILE.get()(t, &source, &options).map_err(|_| quote_source(t, &source))?;
    *futures |= code.flags & CodeFlags::FUTURES;
    program::register_source(t, &code, &source, intern!("<stdin>"))?;
    program::execute(t, &code).map(drop)
}

/// Gives a pending `SyntaxError` its line, which the compiler could look for only in a file.
fn quote_source(t: &Thread, source: &Value) -> Raised {
    exception::with_pending(t, |error: &exception::SyntaxError| {
        let (Some(source), Some(line)) =
            (source.downcast::<Str>(), error.lineno.get().and_then(|line| line.as_small()))
        else {
            return;
        };
        if error.text.get().is_none_or(|text| text.is_none()) {
            error
                .text
                .set(source.to_string().split_inclusive('\n').nth((line as usize).wrapping_sub(1)).map(Value::from));
        }
    })
}

/// Whether more lines could make a statement of `source`, which lacks its last newline.
fn is_incomplete(t: &Thread, source: &str) -> bool {
    let options = Options {
        mode: Mode::Single,
        dont_imply_dedent: true,
        allow_incomplete_input: true,
        stack_floor: (&raw const source).addr() - t.stack_remaining(),
        ..Options::default()
    };
    let fault = |text: &str| parse(&Arena::new(), text, &options, &mut Vec::new()).err().map(|error| error.kind);
    fault(source).is_some() && matches!(fault(&format!("{source}\n")), None | Some(ErrorKind::IncompleteInput))
}

/// `None` at the end of the input.
fn read_statement(t: &Thread) -> PyResult<Option<Ref<Str>>> {
    let mut source = Str::empty().to_ref();
    loop {
        let line = read_line(t, if source.is_empty() { intern!("ps1") } else { intern!("ps2") })?;
        if line.is_empty() {
            return Ok((!source.is_empty()).then_some(source));
        }
        source = source.add(t, &line)?;
        let text = source.to_string();
        if text.trim_start().chars().next().is_none_or(|first| first == '#') {
            source = Str::empty().to_ref();
        } else if text.strip_suffix('\n').is_some_and(|text| !is_incomplete(t, text)) {
            return Ok(Some(source));
        }
    }
}

/// The next line with its ending, which is empty at the end of the input.
fn read_line(t: &Thread, prompt: &Str) -> PyResult<Ref<Str>> {
    if let Some(prompt) = t.interpreter().sys_attribute(prompt) {
        complain(ops::str(t, &prompt)?.to_string());
    }
    let input = streams::get(t, intern!("__stdin__"));
    let line = input.map(|input| call_method!(t, &input, "readline")).transpose();
    // Input that cannot be read has ended; asking again would only fail again.
    if line.is_err()
        && !t.exception_is::<exception::KeyboardInterrupt>()
        && !t.exception_is::<exception::UnicodeError>()
    {
        t.clear_exception();
    }
    let line =
        line.ok().flatten().and_then(|line| line.into_ref::<Str>().ok()).unwrap_or_else(|| Str::empty().to_ref());
    if line.is_empty() {
        complain("\n");
    }
    if t.has_exception() {
        return Err(Raised);
    }
    if let Some(readline) = import::loaded(t, intern!("readline"))?.filter(|_| taipan_os::terminal::isatty(0)) {
        ops::find_attribute(t, &readline, intern!("_note_line"))?.map(|note| call!(t, &note, &line)).transpose()?;
    }
    Ok(line)
}
