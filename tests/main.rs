//! The one integration-test binary.
//!
//! Each Python script under `lang`, `lib` and `taipan` is a test in each JIT mode, and passes by exiting with 0 and
//! nothing on standard error. Names that start with `_` are helpers. Those in `lang` and `lib` are true of CPython too:
//! set `TEST_PYTHON` to run them with another interpreter.

mod command_line;
mod run;

use std::path::Path;
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};
use walkdir::WalkDir;

use run::Python;

const JIT_MODES: [&str; 3] = ["on", "off", "eager"];
/// These also run as if C had seen all their data.
const EXPOSED_SUBJECTS: [&str; 9] = ["calls", "control", "dict", "float", "int", "iterators", "list", "set", "tuple"];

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
                trials.extend(JIT_MODES.map(|mode| {
                    let script = script.clone();
                    Trial::test(format!("{name} jit={mode}"), move || run_script(&[&script], mode))
                }));
                if EXPOSED_SUBJECTS.iter().any(|subject| name.starts_with(&format!("lang/{subject}/"))) {
                    let runner = root.join("_exposed.py");
                    trials
                        .push(Trial::test(format!("{name} exposed"), move || run_script(&[&runner, &script], "eager")));
                }
            }
        }
    }
    trials
}

fn run_script(arguments: &[&Path], mode: &str) -> Result<(), Failed> {
    let mut python = Python::new()?;
    python.command.args(arguments).env("TAIPAN_JIT", mode);
    let outcome = python.run("")?;
    if outcome.status.success() && outcome.stderr.is_empty() { Ok(()) } else { Err(outcome.into()) }
}
