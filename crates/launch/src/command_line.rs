//! What the command line says, and the answers that need no interpreter.

use std::ffi::{OsStr, OsString};
use std::io::Write;

use taipan_getopt::{Opt, Scanner};
use taipan_mod_runtime::sys;

use crate::{Refusal, complain};

const USAGE_ERROR: u8 = 2;
const OPTIONS: &str = include_str!("help/options.txt");
const VARIABLES: &str = include_str!("help/variables.txt");
const EXTENSIONS: &str = include_str!("help/extensions.txt");

/// Where the code to run comes from.
#[derive(Default)]
pub enum Program {
    Command(OsString),
    Module(OsString),
    File(OsString),
    #[default]
    StandardInput,
}

#[derive(Default)]
pub struct CommandLine {
    /// As the process was given them.
    pub words: Vec<OsString>,
    pub program: Program,
    /// `sys.argv`.
    pub arguments: Vec<OsString>,
    pub warnings: Vec<OsString>,
    pub extensions: Vec<OsString>,
    pub check_hash_based_pycs: Option<String>,
    /// The options without an argument, each as often as it was given.
    letters: String,
}

impl CommandLine {
    pub fn parse(words: Vec<OsString>) -> Result<Self, Refusal> {
        let mut line = Self { words: words.clone(), ..Self::default() };
        let mut scanner = Scanner::new(words.get(1..).unwrap_or_default());
        for option in &mut scanner {
            match option {
                Ok(option) => line.take(option)?,
                Err(error) if error.is_fatal() => return Err(line.misuse(&error.message())),
                Err(error) => complain(error.message()),
            }
        }
        match line.count('V') {
            0 => {}
            1 => return Err(answer(&format!("Python {}\n", sys::VERSION.map(|part| part.to_string()).join(".")))),
            _ => return Err(answer(&format!("Python {}\n", sys::long_version()))),
        }
        let rest = scanner.rest();
        let first = match (&line.program, rest.first()) {
            (Program::Command(_), _) => Some("-c"),
            (Program::Module(_), _) => Some("-m"),
            (_, None) => Some(""),
            (_, Some(dash)) if dash == "-" => None,
            (_, Some(file)) => {
                line.program = Program::File(file.clone());
                None
            }
        };
        line.arguments = first.map(OsString::from).into_iter().chain(rest.iter().cloned()).collect();
        Ok(line)
    }

    fn take(&mut self, option: Opt) -> Result<(), Refusal> {
        match option {
            Opt::Flag('h' | '?') => return Err(answer(&(self.usage() + OPTIONS))),
            Opt::HelpEnv => return Err(answer(VARIABLES)),
            Opt::HelpXOptions => return Err(answer(EXTENSIONS)),
            Opt::HelpAll => return Err(answer(&[&(self.usage() + OPTIONS), VARIABLES, EXTENSIONS].join("\n"))),
            Opt::Flag(letter) => self.letters.push(letter),
            Opt::Command(source) => self.program = Program::Command(source.into()),
            Opt::Module(name) => self.program = Program::Module(name.into()),
            Opt::Warning(filter) => self.warnings.push(filter.into()),
            Opt::Extension(option) => self.extensions.push(option.into()),
            Opt::CheckHashBasedPycs(mode) => match mode.to_str() {
                Some(mode @ ("always" | "never" | "default")) => self.check_hash_based_pycs = Some(mode.into()),
                _ => {
                    return Err(
                        self.misuse(b"--check-hash-based-pycs must be one of 'default', 'always', or 'never'\n")
                    );
                }
            },
        }
        Ok(())
    }

    /// How often a one-letter option was given.
    pub fn count(&self, letter: char) -> i32 {
        self.letters.matches(letter).count() as i32
    }

    /// Acts as if these options had been given too.
    pub fn imply(&mut self, letters: &str) {
        self.letters.push_str(letters);
    }

    pub fn has(&self, letter: char) -> bool {
        self.letters.contains(letter)
    }

    /// The name by which the interpreter was started.
    pub fn name(&self) -> &OsStr {
        self.words.first().filter(|name| !name.is_empty()).map_or("taipan".as_ref(), OsString::as_os_str)
    }

    fn usage(&self) -> String {
        format!("usage: {} [option] ... [-c cmd | -m mod | file | -] [arg] ...\n", self.name().display())
    }

    fn misuse(&self, message: &[u8]) -> Refusal {
        complain([message, self.usage().as_bytes(), b"Try `python -h' for more information.\n"].concat());
        Refusal::Answered(USAGE_ERROR)
    }
}

fn answer(text: &str) -> Refusal {
    Refusal::Answered(std::io::stdout().write_all(text.as_bytes()).is_err().into())
}
