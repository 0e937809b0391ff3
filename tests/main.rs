//! The one integration-test binary.
//!
//! Each Python script under `lang`, `lib` and `taipan` is a test in each JIT mode, and passes by exiting with 0 and
//! nothing on standard error. Names that start with `_` are helpers. Those in `lang` and `lib` are true of CPython too:
//! set `TEST_PYTHON` to run them with another interpreter. Some also run under stress: set `TAIPAN_STRESS` to run them
//! all so, except those that have a comment like `# Not under stress: collect, expose, since ...`.

mod command_line;
mod run;

use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

use run::Python;

const JIT_MODES: [&str; 3] = ["on", "off", "eager"];
/// The subjects in `lang` that always run under each of `STRESSES` too.
const STRESSED_SUBJECTS: [&str; 9] = ["calls", "control", "dict", "float", "int", "iterators", "list", "set", "tuple"];
const STRESSES: [&str; 3] = ["collect", "expose", "guards,verify,leaks"];

fn main() -> ExitCode {
    let trials = script_trials().into_iter().chain(command_line::trials()).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn script_trials() -> Vec<Trial> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
    let mut trials = Vec::new();
    for folder in ["lang", "lib", "taipan"] {
        let entries = WalkDir::new(root.join(folder)).sort_by_file_name().into_iter();
        for entry in
            entries.filter_entry(|entry| entry.depth() < 2 || !entry.file_name().as_encoded_bytes().starts_with(b"_"))
        {
            let script = entry.expect("the tests are readable").into_path();
            if script.extension().is_some_and(|extension| extension == "py") {
                let name = script.strip_prefix(&root).expect("it was found there").display().to_string();
                trials.extend(settings(&name).into_iter().map(|(jit, stress)| {
                    let title = format!("{name} jit={jit} {stress}").trim_end().to_owned();
                    let (is_excused, script) = (is_excused(&script, &stress), script.clone());
                    Trial::test(title, move || run_script(&script, jit, &stress)).with_ignored_flag(is_excused)
                }));
            }
        }
    }
    trials
}

/// The values of `TAIPAN_JIT` and `TAIPAN_STRESS` that a script runs with.
fn settings(name: &str) -> Vec<(&'static str, String)> {
    let chosen = env::var("TAIPAN_STRESS").unwrap_or_default();
    let mut settings = Vec::from(JIT_MODES.map(|jit| (jit, chosen.clone())));
    if chosen.is_empty() && STRESSED_SUBJECTS.iter().any(|subject| name.starts_with(&format!("lang/{subject}/"))) {
        settings.extend(STRESSES.map(|stress| ("eager", stress.into())));
    }
    settings
}

fn is_excused(script: &Path, stress: &str) -> bool {
    let source = fs::read(script).expect("the tests are readable");
    let source = String::from_utf8_lossy(&source);
    let mut excuses = source.lines().filter_map(|line| line.strip_prefix("# Not under stress: "));
    excuses.any(|modes| modes.split(", ").any(|mode| stress.split(',').any(|chosen| chosen == mode)))
}

fn run_script(script: &Path, jit: &str, stress: &str) -> Result<(), Failed> {
    let mut python = Python::new()?;
    python.command.arg(script).env("TAIPAN_JIT", jit).env("TAIPAN_STRESS", stress);
    let outcome = python.run("")?;
    if outcome.status.success() && outcome.stderr.is_empty() { Ok(()) } else { Err(outcome.into()) }
}
