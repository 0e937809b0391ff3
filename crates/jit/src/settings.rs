//! `-X jit=` and `TAIPAN_JIT`, and what `sys._jit` says about them.

use std::cell::Cell;

use taipan_backend::Backend;
use taipan_core::native::SYS;
use taipan_core::prelude::*;
use taipan_interp::tier::FIRST_COUNTDOWN;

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
    /// Before code is profiled.
    pub warm: u32,
    /// From then until it is compiled. It doubles with each compilation.
    pub hot: u32,
    /// The wrong guesses that a unit may make before it is replaced, which also double.
    pub exits: u32,
}

pub fn thresholds() -> Thresholds {
    match mode() {
        Mode::Eager => Thresholds { warm: 1, hot: 1, exits: 1 },
        Mode::On | Mode::Off => Thresholds { warm: 600, hot: 1500, exits: 16 },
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
fn configure(t: &Thread, sys: &Module) -> PyResult<()> {
    MODE.set(match option(t, sys, "jit", "TAIPAN_JIT")?.as_deref() {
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
    sys.add("_jit", Module::from_definition(t, &JIT));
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
