//! Running what the command line names in `__main__`, and turning how it ends into a status.

use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use taipan_builtin_exceptions::display;
use taipan_core::exception::{KeyboardInterrupt, SystemExit};
use taipan_core::hooks::{self, CompileOptions};
use taipan_core::prelude::*;
use taipan_core::{Code, audit, import};
use taipan_mod_runtime::imp::MAGIC_TOKEN;
use taipan_mod_runtime::marshal;

use crate::command_line::Program;
use crate::config::Config;
use crate::startup::text;
use crate::{prompt, streams};

const CANNOT_OPEN: u8 = 2;
const PYC_HEADER_SIZE: usize = 16;

#[derive(Clone, Copy)]
pub enum Ending {
    Finished(u8),
    /// By `SystemExit`.
    Exited(u8),
    /// By an uncaught `KeyboardInterrupt`.
    Interrupted,
}

pub fn run(t: &Thread, config: &Config) -> Ending {
    let has_terminal = config.line.has('i') || taipan_os::terminal::isatty(0);
    let wants_prompt = matches!(config.line.program, Program::StandardInput) && has_terminal;
    let inspects = config.level('i', "PYTHONINSPECT") > 0;
    if !config.line.has('q') && (wants_prompt || config.level('v', "PYTHONVERBOSE") > 0) {
        prompt::show_banner(config);
    }
    let outcome = dispatch(t, config, wants_prompt);
    let ending = conclude(t, outcome, inspects && !wants_prompt);
    // The program may have set the variable itself.
    let inspects = inspects || config.variable("PYTHONINSPECT").is_some();
    if inspects && has_terminal && !wants_prompt && !matches!(ending, Ending::Exited(_)) {
        return conclude(t, prompt::run(t, config, config.reads_environment()).map(|()| 0), false);
    }
    ending
}

fn dispatch(t: &Thread, config: &Config, wants_prompt: bool) -> PyResult<u8> {
    let add_to_path = |folder: &Path| if config.has_safe_path() { Ok(()) } else { prepend_to_path(t, folder) };
    match &config.line.program {
        Program::Command(source) => add_to_path("".as_ref()).and_then(|()| run_command(t, source))?,
        Program::Module(name) => {
            env::current_dir().map_or(Ok(()), |folder| add_to_path(&folder))?;
            run_module(t, &text(name), true)?;
        }
        Program::File(name) => {
            let path = absolute(name.as_ref());
            if has_importer(t, &text(&path))? {
                prepend_to_path(t, &path)?;
                run_module(t, intern!("__main__"), false)?;
                return Ok(0);
            }
            add_to_path(fs::canonicalize(&path).as_ref().unwrap_or(&path).parent().unwrap_or(&path))?;
            return run_file(t, config, &path);
        }
        Program::StandardInput => {
            add_to_path("".as_ref())?;
            audit!(t, "cpython.run_stdin")?;
            if wants_prompt {
                prompt::run_startup_file(t, config).and_then(|()| prompt::run(t, config, false))
            } else {
                run_input(t)
            }?;
        }
    }
    Ok(0)
}

/// Reports an uncaught exception. With `is_inspected`, even `SystemExit` is only shown.
pub fn conclude(t: &Thread, outcome: PyResult<u8>, is_inspected: bool) -> Ending {
    streams::flush_quietly(t);
    if let Ok(status) = outcome {
        return Ending::Finished(status);
    }
    let is_interrupt = t.pending_exception().is_some_and(|pending| pending.is_exactly::<KeyboardInterrupt>());
    if is_inspected || !t.exception_is::<SystemExit>() {
        display::print_pending(t);
    }
    match t.has_exception() {
        true => Ending::Exited(exit_status(t, t.take_exception())),
        false if is_interrupt => Ending::Interrupted,
        false => Ending::Finished(1),
    }
}

fn exit_status(t: &Thread, exit: Value) -> u8 {
    let code = ops::get_attribute(t, &exit, intern!("code")).unwrap_or(exit);
    t.clear_exception();
    if code.is_none() {
        return 0;
    }
    if number::is_int(&code) {
        return number::as_i64(&code).unwrap_or(-1) as u8;
    }
    match ops::str(t, &code) {
        Ok(message) => streams::report(t, &message),
        Err(Raised) => t.clear_exception(),
    }
    streams::report(t, intern!("\n"));
    1
}

/// Dots stay, so that `__file__` reads as it was typed.
fn absolute(path: &Path) -> PathBuf {
    let folder = env::current_dir().unwrap_or_default();
    if path.as_os_str().is_empty() || path.as_os_str() == "." { folder } else { folder.join(path) }
}

fn sys_attribute(t: &Thread, name: &Str) -> PyResult {
    t.interpreter().sys_attribute(name).ok_or_else(|| error!(t, RuntimeError, "lost sys.{name}"))
}

fn prepend_to_path(t: &Thread, folder: &Path) -> PyResult<()> {
    let folder = text(folder);
    import::SCRIPT_FOLDER.set(Some(folder.clone()));
    call_method!(t, &sys_attribute(t, intern!("path"))?, "insert", 0, folder).map(drop)
}

/// Whether modules can be imported from `path`, as from a folder or a zip file.
fn has_importer(t: &Thread, path: &Str) -> PyResult<bool> {
    for hook in ops::collect(t, &sys_attribute(t, intern!("path_hooks"))?)? {
        if let Some(importer) = t.catch::<exception::ImportError, _>(call!(t, &hook, path))? {
            ops::set_item(t, &sys_attribute(t, intern!("path_importer_cache"))?, &path.as_value(), &importer)?;
            return Ok(true);
        }
    }
    Ok(false)
}

fn main_module(t: &Thread) -> PyResult<Ref<Module>> {
    import::add_module(t, intern!("__main__"))
}

fn options(filename: &Str) -> CompileOptions<'_> {
    CompileOptions { filename, mode: "exec", flags: 0, optimize: -1 }
}

fn compile(t: &Thread, contents: &[u8], filename: &Str) -> PyResult<Ref<Code>> {
    taipan_mod_syntax::compile_file(t, &Bytes::new(contents).into(), &options(filename))
}

/// Runs code in `__main__`.
pub fn execute(t: &Thread, code: &Code) -> PyResult {
    let main = main_module(t)?;
    audit!(t, "exec", code)?;
    hooks::RUN_CODE.get()(t, code, main.dict(), &main.dict().as_value(), None)
}

/// Lets tracebacks quote source that is in no file.
pub fn register_source(t: &Thread, code: &Code, source: &Value, name: &Str) -> PyResult<()> {
    call_method!(t, &import::import(t, "linecache")?, "_register_code", code, source, name).map(drop)
}

/// Removes the indentation that all lines share, and empties those that are blank.
fn dedent(source: &[u8]) -> Vec<u8> {
    let indent = |line: &[u8]| line.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    let lines = source.split(|&byte| byte == b'\n');
    let indents = lines.clone().filter(|line| indent(line) < line.len()).map(|line| &line[..indent(line)]);
    let shared =
        indents.reduce(|a, b| &a[..a.iter().zip(b).take_while(|(a, b)| a == b).count()]).map_or(0, <[u8]>::len);
    let kept = lines.map(|line| if shared > 0 && indent(line) == line.len() { &[] } else { &line[shared..] });
    kept.flat_map(|line| line.iter().chain(b"\n")).copied().collect()
}

fn run_command(t: &Thread, source: &OsStr) -> PyResult<()> {
    if source.to_str().is_none() {
        streams::report(t, intern!("Unable to decode the command from the command line:\n"));
    }
    let source = Value::from(Str::from_os_bytes(&dedent(source.as_bytes())));
    audit!(t, "cpython.run_command", &source)?;
    let code = hooks::COMPILE.get()(t, &source, &options(intern!("<string>")))?;
    register_source(t, &code, &source, intern!("<string>"))?;
    execute(t, &code).map(drop)
}

fn run_module(t: &Thread, name: &Str, sets_argv: bool) -> PyResult<()> {
    audit!(t, "cpython.run_module", name)?;
    call_method!(t, &import::import(t, "runpy")?, "_run_module_as_main", name, sets_argv).map(drop)
}

fn run_input(t: &Thread) -> PyResult<()> {
    let mut source = Vec::new();
    t.without_gil(|| io::stdin().read_to_end(&mut source)).map_err(|error| os_error(t, &error, &[]))?;
    run_script(t, intern!("<stdin>"), &*compile(t, &source, intern!("<stdin>"))?)
}

fn os_error(t: &Thread, error: &io::Error, filenames: &[&Value]) -> Raised {
    exception::os_error(t, error.raw_os_error().unwrap_or(taipan_os::c::EIO), filenames)
}

pub fn run_file(t: &Thread, config: &Config, path: &Path) -> PyResult<u8> {
    let name = text(path);
    audit!(t, "cpython.run_file", &name)?;
    let contents = match fs::read(path) {
        Ok(contents) => contents,
        Err(error) => {
            os_error(t, &error, &[]);
            let (reason, name) = (ops::str(t, &t.take_exception())?, ops::repr(t, &name.as_value())?);
            streams::report(
                t,
                &Str::new(&format!("{}: can't open file {name}: {reason}\n", config.line.name().display())),
            );
            return Ok(CANNOT_OPEN);
        }
    };
    let magic = MAGIC_TOKEN.to_le_bytes();
    let is_compiled = path.extension().is_some_and(|ending| ending == "pyc") || contents.starts_with(&magic);
    let loader = if is_compiled { "SourcelessFileLoader" } else { "SourceFileLoader" };
    let loader = import::import_attribute(t, "_frozen_importlib_external", loader)?;
    main_module(t)?.add("__loader__", call!(t, &loader, "__main__", &name)?);
    let code = if is_compiled {
        let Some(body) = contents.get(PYC_HEADER_SIZE..).filter(|_| contents.starts_with(&magic)) else {
            raise!(t, RuntimeError, "Bad magic number in .pyc file");
        };
        let code = marshal::from_bytes(t, body).ok().and_then(|code| code.into_ref().ok());
        code.ok_or_else(|| error!(t, RuntimeError, "Bad code object in .pyc file"))?
    } else {
        // The skipped line's newline stays, so that later lines keep their numbers.
        let skipped = if config.line.has('x') { contents.iter().take_while(|&&byte| byte != b'\n').count() } else { 0 };
        compile(t, &contents[skipped..], &name)?
    };
    run_script(t, &name, &code).map(|()| 0)
}

/// Runs code with `__file__` set for as long as it lasts.
fn run_script(t: &Thread, name: &Str, code: &Code) -> PyResult<()> {
    let main = main_module(t)?;
    main.add("__file__", name);
    main.add("__cached__", ());
    execute(t, code)?;
    main.dict().remove_str(intern!("__file__"));
    main.dict().remove_str(intern!("__cached__"));
    Ok(())
}
