//! The scanner for Python's command line.
//!
//! It is not GNU getopt: long options are never abbreviated or joined to their argument with `=`, and words are never
//! reordered. Scanning ends at the first word that is not an option, at a lone `-`, after `--`, and after `-c` or `-m`.

#![forbid(unsafe_code)]

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

const FLAGS: &[u8] = b"bBdEhiIOPqRsStuvVx?";
const TAKE_AN_ARGUMENT: &[u8] = b"cmWX";

/// One option from the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opt<'a> {
    /// A letter that stands alone. `--help` arrives as `h` and `--version` as `V`.
    Flag(char),
    /// `-c`, which ends the options.
    Command(&'a OsStr),
    /// `-m`, which ends the options.
    Module(&'a OsStr),
    /// `-W`
    Warning(&'a OsStr),
    /// `-X`
    Extension(&'a OsStr),
    CheckHashBasedPycs(&'a OsStr),
    HelpAll,
    HelpEnv,
    HelpXOptions,
}

/// A fault in the command line. Scanning ends with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error<'a> {
    UnknownLetter(char),
    UnknownWord(&'a OsStr),
    LetterNeedsArgument(char),
    WordNeedsArgument(&'a OsStr),
    /// A cluster ends in a dash, as in `-b-`.
    DanglingDash,
}

impl Error<'_> {
    /// The line for standard error, as bytes because it quotes the command line.
    pub fn message(&self) -> Vec<u8> {
        match *self {
            // Python prints only the low byte of the letter, and treats a colon as a letter with no meaning.
            Self::UnknownLetter(':') => Vec::new(),
            Self::UnknownLetter(letter) => [b"Unknown option: -", &[letter as u8][..], b"\n"].concat(),
            Self::UnknownWord(word) => [b"Unknown option: ", word.as_bytes(), b"\n"].concat(),
            Self::LetterNeedsArgument(letter) => format!("Argument expected for the -{letter} option\n").into_bytes(),
            Self::WordNeedsArgument(word) => [b"Argument expected for the ", word.as_bytes(), b" options\n"].concat(),
            Self::DanglingDash => b"Expected long option\n".to_vec(),
        }
    }

    /// Whether the usage lines and status 2 follow the message. Otherwise the program runs with [`Scanner::rest`].
    pub fn is_fatal(&self) -> bool {
        *self != Self::DanglingDash
    }
}

/// An iterator over the options at the front of a command line.
#[derive(Clone, Debug)]
pub struct Scanner<'a> {
    unread: &'a [OsString],
    /// The word being scanned, and the part of it that is left.
    word: &'a OsStr,
    cluster: &'a [u8],
    finished: bool,
}

impl<'a> Scanner<'a> {
    /// `words` does not include the program's name.
    pub fn new(words: &'a [OsString]) -> Self {
        Self { unread: words, word: OsStr::new(""), cluster: &[], finished: false }
    }

    /// The words not yet scanned. Once the iterator ends, they are the script and its arguments.
    pub fn rest(&self) -> &'a [OsString] {
        self.unread
    }

    fn take_word(&mut self) -> Option<&'a OsStr> {
        self.unread.split_off_first().map(OsString::as_os_str)
    }

    /// Moves on to the next word, unless the options end here.
    fn open_word(&mut self) -> Option<()> {
        let cluster = self.unread.first()?.as_bytes().strip_prefix(b"-").filter(|cluster| !cluster.is_empty())?;
        self.word = self.take_word()?;
        self.cluster = match cluster {
            b"-" => return None,
            b"-help" => b"h",
            b"-version" => b"V",
            _ => cluster,
        };
        Some(())
    }

    fn long_option(&mut self) -> Result<Opt<'a>, Error<'a>> {
        match std::mem::take(&mut self.cluster) {
            b"" => Err(Error::DanglingDash),
            b"check-hash-based-pycs" => {
                self.take_word().map(Opt::CheckHashBasedPycs).ok_or(Error::WordNeedsArgument(self.word))
            }
            b"help-all" => Ok(Opt::HelpAll),
            b"help-env" => Ok(Opt::HelpEnv),
            b"help-xoptions" => Ok(Opt::HelpXOptions),
            _ => Err(Error::UnknownWord(self.word)),
        }
    }

    fn option_with_argument(&mut self, letter: char) -> Result<Opt<'a>, Error<'a>> {
        let argument = match std::mem::take(&mut self.cluster) {
            b"" => self.take_word().ok_or(Error::LetterNeedsArgument(letter))?,
            glued => OsStr::from_bytes(glued),
        };
        Ok(match letter {
            'c' => Opt::Command(argument),
            'm' => Opt::Module(argument),
            'W' => Opt::Warning(argument),
            _ => Opt::Extension(argument),
        })
    }

    fn scan(&mut self) -> Option<Result<Opt<'a>, Error<'a>>> {
        if self.cluster.is_empty() {
            self.open_word()?;
        }
        let from_letter = self.cluster;
        let byte = *self.cluster.split_off_first()?;
        Some(match byte {
            b'-' => self.long_option(),
            _ if FLAGS.contains(&byte) => Ok(Opt::Flag(byte.into())),
            _ if TAKE_AN_ARGUMENT.contains(&byte) => self.option_with_argument(byte.into()),
            _ => {
                let letter = from_letter.utf8_chunks().next().and_then(|chunk| chunk.valid().chars().next());
                Err(Error::UnknownLetter(letter.unwrap_or(byte.into())))
            }
        })
    }
}

impl<'a> Iterator for Scanner<'a> {
    type Item = Result<Opt<'a>, Error<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.finished {
            return None;
        }
        let item = self.scan();
        self.finished = matches!(item, None | Some(Err(_) | Ok(Opt::Command(_) | Opt::Module(_))));
        item
    }
}

#[cfg(test)]
mod tests;
