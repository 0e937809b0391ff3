//! The command line, start-up and shutdown.
//!
//! `config` and `paths` work everything out before any object exists. `startup` builds the interpreter from that,
//! `program` and `prompt` run what was asked for, and `shutdown` lets finalisers run and output reach its files.

#![forbid(unsafe_code)]

mod command_line;
mod config;
mod last_words;
mod paths;
mod program;
mod prompt;
mod shutdown;
mod startup;
mod streams;
mod subinterpreters;

use std::ffi::OsString;
use std::io::Write;

use taipan_builtin_exceptions::display;
use taipan_core::Thread;
use taipan_os::signal::{self, Disposition};

use config::{Config, Host};
use program::Ending;
pub use program::execute;
pub use shutdown::finalize;

/// The status when the program's output could not be flushed.
const FLUSH_FAILED: u8 = 120;

/// Why the interpreter stops before it has started.
enum Refusal {
    /// It has answered a request for help or for its version, or has explained a usage error.
    Answered(u8),
    Fatal(String),
}

/// Writes to the process's standard error. There is nowhere to report that this failed.
fn complain(text: impl AsRef<[u8]>) {
    drop(std::io::stderr().write_all(text.as_ref()));
}

/// Runs the process's command line, and returns its exit status.
pub fn main() -> u8 {
    taipan_mod_runtime::explain_panics();
    run().unwrap_or_else(|refusal| match refusal {
        Refusal::Answered(status) => status,
        Refusal::Fatal(reason) => {
            complain(format!("Fatal Python error: {reason}\n"));
            1
        }
    })
}

fn run() -> Result<u8, Refusal> {
    let (t, config) = start(Config::read(std::env::args_os().collect(), Host::Command)?)?;
    let ending = program::run(t, config);
    let flushed = shutdown::finalize_for_exit(t);
    Ok(match ending {
        Ending::Interrupted => die_of_interrupt(),
        _ if !flushed => FLUSH_FAILED,
        Ending::Finished(status) | Ending::Exited(status) => status,
    })
}

#[taipan_core::hook(taipan_mod_runtime::atexit::EXIT_PROCESS)]
fn exit_process(t: &Thread, status: u8) -> ! {
    std::process::exit(if finalize(t) { status } else { FLUSH_FAILED }.into())
}

#[taipan_core::hook(display::REPORT_UNCAUGHT)]
fn report_uncaught(t: &Thread) {
    if let Ending::Exited(status) = program::conclude(t, Err(taipan_core::Raised), false) {
        exit_process(t, status);
    }
}

/// Builds the interpreter for another program, from the options of a command line. Called at most once.
pub fn start_embedded(options: impl Iterator<Item = OsString>) -> Result<&'static Thread, String> {
    let words = std::env::args_os().take(1).chain(options).collect();
    match Config::read(words, Host::Embedder).and_then(start) {
        Ok((t, _)) => Ok(t),
        Err(Refusal::Answered(_)) => Err("these options do not start an interpreter".into()),
        Err(Refusal::Fatal(reason)) => Err(reason),
    }
}

fn start(config: Config) -> Result<(&'static Thread, &'static Config), Refusal> {
    let paths = paths::Paths::find(&config)?;
    taipan_text::hash::set_key(config.hash_key()?);
    if let Some(modes) = config.variable("TAIPAN_STRESS") {
        taipan_core::stress::select(&modes.to_string_lossy()).map_err(Refusal::Fatal)?;
    }
    let t = taipan_core::initialize();
    let (config, paths) = subinterpreters::keep_settings(config, paths);
    if startup::start(t, config, paths).is_err() {
        complain(paths.to_string());
        display::display(t, &t.take_exception());
        return Err(Refusal::Fatal("the interpreter could not start".into()));
    }
    Ok((t, config))
}

/// A shell stops its own script only if the child died of the signal. The status is for when that is blocked.
fn die_of_interrupt() -> u8 {
    let interrupt = taipan_os::c::SIGINT;
    let _survived = signal::set_disposition(interrupt, Disposition::Default).and_then(|()| signal::raise(interrupt));
    128 + interrupt as u8
}
