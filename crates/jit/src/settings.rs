//! `-X jit=` and `TAIPAN_JIT`, and what `sys._jit` says about them.

use std::cell::Cell;

use taipan_backend::Backend;
use taipan_core::native::SYS;
use taipan_core::prelude::*;
use taipan_core::{Code, Function};
use taipan_interp::Executable;
use taipan_interp::tier::FIRST_COUNTDOWN;

use crate::tier::Tier;

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Off,
    On,
    /// Compiles as soon as code has run once, and waits for the result.
    Eager,
}

static MODE: Global<Cell<Mode>> = Global::new(Cell::new(Mode::Off));
static BACKEND: Global<Cell<Backend>> = Global::new(Cell::new(Backend::BEST));

pub fn backend() -> Backend {
    BACKEND.get()
}

pub fn mode() -> Mode {
    MODE.get()
}

/// When things happen, in calls, back edges and resumptions.
pub struct Thresholds {
    /// Before code is profiled. All but one period of it counts towards `hot`.
    pub warm: u32,
    /// Between looks at where it is.
    pub period: u32,
    /// Spent at one door before that is compiled. It doubles with each compilation.
    pub hot: u32,
    /// Added to `hot` for each instruction that has run, since compiling takes that much longer.
    pub per_instruction: u32,
    /// The wrong guesses that a unit may make before it is replaced, which also double.
    pub exits: u32,
}

pub fn thresholds() -> Thresholds {
    match mode() {
        Mode::Eager => Thresholds { warm: 1, period: 1, hot: 1, per_instruction: 0, exits: 1 },
        Mode::On | Mode::Off => Thresholds { warm: 2500, period: 997, hot: 2500, per_instruction: 50, exits: 256 },
    }
}

/// The value of `-X name=`, or else of an environment variable that `-E` does not hide.
fn option(t: &Thread, sys: &Module, name: &str, variable: &str) -> PyResult<Option<String>> {
    let options = sys.dict().get_str(intern!("_xoptions"));
    if let Some(value) = options.and_then(|options| options.downcast::<Dict>()?.get_str(&Str::new(name))) {
        return Ok(Some(ops::str(t, &value)?.to_string()));
    }
    let flags = sys.dict().get_str(intern!("flags")).unwrap_or_default();
    let is_isolated = ops::truth(t, &ops::get_attribute(t, &flags, intern!("ignore_environment"))?)?;
    Ok(std::env::var(variable).ok().filter(|value| !value.is_empty() && !is_isolated))
}

#[module_init(SYS)]
fn add_to_sys(t: &Thread, sys: &Module) -> PyResult<()> {
    sys.add("_jit", Module::from_definition(t, &JIT));
    // The settings are the process's.
    if t.interpreter().is_main() { configure(t, sys) } else { Ok(()) }
}

fn configure(t: &Thread, sys: &Module) -> PyResult<()> {
    MODE.set(match option(t, sys, "jit", "TAIPAN_JIT")?.as_deref() {
        _ if option(t, sys, "jit", "PYTHON_JIT")?.is_some_and(|value| value == "0") => Mode::Off,
        None | Some("on") => Mode::On,
        Some("off") => Mode::Off,
        Some("eager") => Mode::Eager,
        Some(other) => raise!(t, ValueError, "the JIT's mode must be on, off or eager, not '{other}'"),
    });
    BACKEND.set(match option(t, sys, "jit_backend", "TAIPAN_JIT_BACKEND")?.as_deref() {
        None | Some("best") => Backend::BEST,
        Some("cranelift") => Backend::Cranelift,
        Some(other) => raise!(t, ValueError, "the JIT's back end must be best or cranelift, not '{other}'"),
    });
    if mode() != Mode::Off {
        FIRST_COUNTDOWN.set(thresholds().warm);
    }
    crate::statistics::configure_log(t, option(t, sys, "jit_log", "TAIPAN_JIT_LOG")?.as_deref())?;
    if option(t, sys, "jit-report", "TAIPAN_JIT_REPORT")?.is_some() {
        crate::report::start();
    }
    crate::statistics::PERF_MAP.set(option(t, sys, "perf", "PYTHONPERFSUPPORT")?.is_some_and(|value| value != "0"));
    Ok(())
}

native_module!(pub JIT, "sys._jit", "Information about the JIT.");

/// Return True if this executable has a JIT.
#[function(JIT, "is_available()")]
fn is_available() -> bool {
    true
}

/// Return True if hot code is being compiled.
#[function(JIT, "is_enabled()")]
fn is_enabled() -> bool {
    mode() != Mode::Off
}

/// Return True if the caller is running as machine code.
#[function(JIT, "is_active()")]
fn is_active(t: &Thread) -> bool {
    crate::runtime::activation_at(t.frame_link.get()).is_some()
}

/// Compile hot code from now on.
#[function(JIT, "enable()")]
fn enable() {
    if mode() == Mode::Off {
        MODE.set(Mode::On);
        FIRST_COUNTDOWN.set(thresholds().warm);
        Executable::for_each(|code| code.countdown.set(code.countdown.get().clamp(1, thresholds().warm)));
    }
}

/// Discard all machine code, and make no more.
#[function(JIT, "disable()")]
fn disable() {
    MODE.set(Mode::Off);
    FIRST_COUNTDOWN.set(u32::MAX);
    crate::unit::invalidate_all();
}

/// Return True if a function, method or code object has machine code of its own, for calls or for one of its loops.
#[function(JIT, "is_compiled(function, /)")]
fn is_compiled(t: &Thread, function: &Value) -> PyResult<bool> {
    let code = function.downcast::<Code>().map(Code::to_ref).or_else(|| Some(Function::behind(function)?.0.code()));
    let Some(code) = code else {
        raise!(t, TypeError, "is_compiled() argument must be a Python function or code, not {}", function.type_name())
    };
    crate::worker::install_finished();
    Ok(Tier::existing(&code).is_some_and(|tier| tier.is_compiled()))
}
