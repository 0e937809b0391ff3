//! Runs the interpreter in a folder of its own, with none of the user's settings.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::time::Duration;
use std::{env, fmt, io};

use tempfile::TempDir;
use wait_timeout::ChildExt;

/// Only there so that a hang ends.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Python {
    pub command: Command,
    folder: TempDir,
}

pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Python {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let mut command = Command::new(env::var_os("TEST_PYTHON").unwrap_or(env!("CARGO_BIN_EXE_taipan").into()));
        command.current_dir(&folder).env_clear().envs(env::var_os("PATH").map(|path| ("PATH", path)));
        command.env("LC_ALL", "C.UTF-8").env("HOME", folder.path()).env("XDG_DATA_HOME", env!("CARGO_TARGET_TMPDIR"));
        Ok(Self { command, folder })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn run(mut self, input: &str) -> io::Result<Outcome> {
        // Files, since a pipe that nobody is reading fills up.
        let streams = tempfile::tempdir()?;
        let [stdin, stdout, stderr] = ["in", "out", "err"].map(|name| streams.path().join(name));
        fs::write(&stdin, input)?;
        self.command.stdin(File::open(stdin)?).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let mut child = self.command.spawn()?;
        if child.wait_timeout(PATIENCE)?.is_none() {
            child.kill()?;
        }
        let text = |path| fs::read(path).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Ok(Outcome { status: child.wait()?, stdout: text(stdout)?, stderr: text(stderr)? })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}\n--- stdout\n{}--- stderr\n{}", self.status, self.stdout, self.stderr)
    }
}
