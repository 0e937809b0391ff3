//! The interactive prompt: the library's line editor on a terminal, and a plain loop elsewhere.

use taipan_builtin_exceptions::display;
use taipan_core::exception::{BaseException, SystemExit};
use taipan_core::native::SYS;
use taipan_core::prelude::*;
use taipan_core::{Code, import};
use taipan_mod_runtime::sys;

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

pub fn run(t: &Thread, config: &Config) -> PyResult<()> {
    if let Some(hook) = t.interpreter().sys_attribute(intern!("__interactivehook__")) {
        survive(t, call!(t, &hook))?;
    }
    if !taipan_os::terminal::isatty(0) || config.variable("PYTHON_BASIC_REPL").is_some() {
        return plain_loop(t);
    }
    let main = import::add_module(t, intern!("__main__"))?;
    call_method!(t, &import::import(t, "_pyrepl.main")?, "interactive_console", main).map(drop)
}

/// Run the plain prompt until its input ends.
#[function(SYS, "_baserepl()")]
fn plain_loop(t: &Thread) -> PyResult<()> {
    let sys = t.interpreter().sys();
    for (name, default) in [(intern!("ps1"), ">>> "), (intern!("ps2"), "... ")] {
        sys.set_str(name, sys.get_str(name).unwrap_or_else(|| default.into()));
    }
    // It remembers future statements from one input to the next.
    let compiler = call!(t, &import::import_attribute(t, "codeop", "CommandCompiler")?)?;
    for number in 0u64.. {
        let outcome = match read_statement(t, &compiler, &format!("<stdin-{number}>")) {
            Ok(None) => break,
            Ok(Some(code)) => program::execute(t, &code),
            Err(Raised) => Err(exception::with_pending(t, |failure: &BaseException| failure.traceback.set(None))),
        };
        survive(t, outcome)?;
        streams::flush_quietly(t);
    }
    Ok(())
}

/// `None` at the end of the input.
fn read_statement(t: &Thread, compiler: &Value, filename: &str) -> PyResult<Option<Ref<Code>>> {
    let mut source = Str::empty().to_ref();
    loop {
        let line = read_line(t, if source.is_empty() { intern!("ps1") } else { intern!("ps2") })?;
        if line.is_empty() && source.is_empty() {
            return Ok(None);
        }
        source = source.add(t, if line.is_empty() { intern!("\n") } else { &line })?;
        let unterminated = call_method!(t, &source.as_value(), "removesuffix", "\n")?;
        let code = match call!(t, compiler, unterminated, filename, "single")? {
            incomplete if incomplete.is_none() && line.is_empty() => {
                call!(t, &import::import_attribute(t, "builtins", "compile")?, &source, filename, "single")?
            }
            code => code,
        };
        if let Ok(code) = code.into_ref::<Code>() {
            program::register_source(t, &code, &source.as_value(), intern!("<stdin>"))?;
            return Ok(Some(code));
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
    if line.is_err() && !t.exception_is::<exception::KeyboardInterrupt>() && !t.exception_is::<exception::UnicodeError>() {
        t.clear_exception();
    }
    let line = line.ok().flatten().and_then(|line| line.into_ref::<Str>().ok()).unwrap_or_else(|| Str::empty().to_ref());
    if line.is_empty() {
        complain("\n");
    }
    if t.has_exception() { Err(Raised) } else { Ok(line) }
}
