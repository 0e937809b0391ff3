//! The settings that result from the command line, the environment and the locale, in that order of precedence.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use taipan_core::number::DEFAULT_MAX_STR_DIGITS;
use taipan_mod_runtime::sys::MIN_INT_DIGITS;
use taipan_os::c::{CODESET, LC_CTYPE};
use taipan_os::locale;

use crate::Refusal;
use crate::command_line::CommandLine;

/// A setting that has both a `-X` option, spelt as messages have it, and a variable.
#[derive(Clone, Copy)]
pub struct Setting(&'static str, &'static str);

pub const DEV_MODE: Setting = Setting("dev", "PYTHONDEVMODE");
pub const FAULT_HANDLER: Setting = Setting("faulthandler", "PYTHONFAULTHANDLER");
pub const NO_DEBUG_RANGES: Setting = Setting("no_debug_ranges", "PYTHONNODEBUGRANGES");
pub const PYCACHE_PREFIX: Setting = Setting("pycache_prefix", "PYTHONPYCACHEPREFIX");
pub const WARN_DEFAULT_ENCODING: Setting = Setting("warn_default_encoding", "PYTHONWARNDEFAULTENCODING");

/// What the interpreter runs in.
#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    Command,
    /// Another program, whose threads may be reading the environment, so that must not be changed.
    Embedder,
}

#[derive(Default)]
pub struct Config {
    pub line: CommandLine,
    /// All of `sys.path`, if a `._pth` file gives it.
    pub fixed_search: Option<Vec<PathBuf>>,
    pub utf8_mode: bool,
    /// `None` asks for a random one.
    pub hash_seed: Option<u32>,
    pub max_int_digits: usize,
    pub cpu_count: Option<i32>,
    pub import_time: u8,
    pub traced_frames: i32,
    pub frozen_modules: bool,
    pub thread_inherit_context: bool,
    pub context_aware_warnings: bool,
    pub stream_encoding: String,
    pub stream_errors: String,
}

impl Config {
    pub fn read(words: Vec<OsString>, host: Host) -> Result<Self, Refusal> {
        let mut config = Self { line: CommandLine::parse(words)?, ..Self::default() };
        if let Some((search, imports_site)) = crate::paths::fixed_search(config.line.name()) {
            config.line.imply(if imports_site { "I" } else { "IS" });
            config.fixed_search = Some(search);
        }
        config.read_checked_settings()?;
        config.read_locale(host)?;
        config.hash_seed =
            match config.variable("PYTHONHASHSEED").filter(|seed| seed != "random" && !config.line.has('R')) {
                None => None,
                Some(seed) => Some(seed.to_str().and_then(|seed| seed.parse().ok()).ok_or_else(|| {
                    Refusal::Fatal("PYTHONHASHSEED must be \"random\" or an integer in range [0; 4294967295]".into())
                })?),
            };
        Ok(config)
    }

    fn read_checked_settings(&mut self) -> Result<(), Refusal> {
        let expected = format!("invalid limit; must be >= {MIN_INT_DIGITS} or 0 for unlimited.");
        let digits = self.checked(Setting("int_max_str_digits", "PYTHONINTMAXSTRDIGITS"), &expected, |text| {
            text.parse::<i32>().ok()?.try_into().ok().filter(|&digits| digits == 0 || digits >= MIN_INT_DIGITS)
        })?;
        self.max_int_digits = digits.unwrap_or(DEFAULT_MAX_STR_DIGITS);
        let expected = "n is missing or an invalid number, n must be greater than 0";
        let count = self.checked(Setting("cpu_count=n option", "PYTHON_CPU_COUNT"), expected, |text| match text {
            "default" => Some(None),
            _ => text.parse().ok().filter(|&count| count > 0).map(Some),
        })?;
        self.cpu_count = count.flatten();
        let frames =
            self.checked(Setting("tracemalloc=NFRAME", "PYTHONTRACEMALLOC"), "invalid number of frames", |text| {
                if text.is_empty() { Some(1) } else { text.parse().ok().filter(|&frames| frames >= 0) }
            })?;
        self.traced_frames = frames.unwrap_or(0);
        let expected = "values other than 1 and 2 are reserved for future use.";
        let level = self.checked(Setting("importtime", "PYTHONPROFILEIMPORTTIME"), expected, |text| {
            text.parse().unwrap_or(1i64).try_into().ok().filter(|&level| level <= 2)
        })?;
        self.import_time = level.unwrap_or(0);
        let frozen =
            self.checked(Setting("frozen_modules", "PYTHON_FROZEN_MODULES"), "expected \"on\" or \"off\"", |text| {
                matches!(text, "" | "on" | "off").then_some(text != "off")
            })?;
        self.frozen_modules = frozen.unwrap_or(true);
        self.checked(Setting("gil", "PYTHON_GIL"), "Disabling the GIL is not supported by this build", |text| {
            (text == "1").then_some(())
        })?;
        self.thread_inherit_context =
            self.switch(Setting("thread_inherit_context", "PYTHON_THREAD_INHERIT_CONTEXT"))? == Some(true);
        self.context_aware_warnings =
            self.switch(Setting("context_aware_warnings", "PYTHON_CONTEXT_AWARE_WARNINGS"))? == Some(true);
        Ok(())
    }

    /// Adopts the environment's character set. The C locale is taken for a lack of configuration, and means UTF-8.
    fn read_locale(&mut self, host: Host) -> Result<(), Refusal> {
        let name = locale::setlocale(LC_CTYPE, Some(c"")).unwrap_or_else(|| b"C".into());
        let is_plain = matches!(&name[..], b"C" | b"POSIX");
        let mode = self.switch(Setting("utf8", "PYTHONUTF8")).map_err(|_| {
            let is_option = self.extensions().any(|(name, _)| name == "utf8");
            let source = if is_option { "-X utf8 option" } else { "PYTHONUTF8 environment variable" };
            Refusal::Fatal(format!("invalid {source} value: expected 0 or 1"))
        })?;
        self.utf8_mode = mode.unwrap_or(is_plain);
        let is_forced = std::env::var_os("LC_ALL").is_some_and(|name| !name.is_empty());
        let may_coerce = !is_forced && self.variable("PYTHONCOERCECLOCALE").is_none_or(|setting| setting != "0");
        if is_plain && may_coerce && host == Host::Command && locale::setlocale(LC_CTYPE, Some(c"C.UTF-8")).is_some() {
            taipan_os::process::setenv(c"LC_CTYPE", c"C.UTF-8", 1)
                .map_err(|_| Refusal::Fatal("cannot set LC_CTYPE".into()))?;
        }

        let requested = self.variable("PYTHONIOENCODING").unwrap_or_default().to_string_lossy().into_owned();
        let (encoding, errors) = requested.split_once(':').unwrap_or((&requested, ""));
        let is_lenient = self.utf8_mode || is_plain || matches!(&name[..], b"C.UTF-8" | b"C.utf8" | b"UTF-8");
        self.stream_errors = match errors {
            "" if encoding.is_empty() && is_lenient => "surrogateescape",
            "" => "strict",
            errors => errors,
        }
        .into();
        self.stream_encoding = match encoding {
            "" if self.utf8_mode => "utf-8".into(),
            "" => String::from_utf8_lossy(&locale::language_info(CODESET)).to_ascii_lowercase(),
            encoding => encoding.into(),
        };
        Ok(())
    }

    pub fn is_isolated(&self) -> bool {
        self.line.has('I')
    }

    pub fn reads_environment(&self) -> bool {
        !self.line.has('E') && !self.is_isolated()
    }

    pub fn has_safe_path(&self) -> bool {
        self.line.has('P') || self.is_isolated() || self.variable("PYTHONSAFEPATH").is_some()
    }

    /// One of the `PYTHON…` variables, unless it is empty or they are being ignored.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        std::env::var_os(name).filter(|value| self.reads_environment() && !value.is_empty())
    }

    /// The greater of how often an option was given and what its variable says. Any word there counts as 1.
    pub fn level(&self, letter: char, variable: &str) -> i32 {
        let parse = |value: OsString| {
            value.to_str().and_then(|text| text.parse().ok()).filter(|&level| level >= 0).unwrap_or(1)
        };
        self.line.count(letter).max(self.variable(variable).map_or(0, parse))
    }

    /// The `-X` options, as names with their values.
    pub fn extensions(&self) -> impl Iterator<Item = (&OsStr, Option<&OsStr>)> {
        self.line.extensions.iter().map(|option| {
            let mut parts = option.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
            (parts.next().unwrap_or_default(), parts.next())
        })
    }

    /// The value of the setting's `-X` option, which is empty for a bare one.
    fn given(&self, Setting(option, _): Setting) -> Option<&OsStr> {
        let wanted = option.split_once('=').map_or(option, |(name, _)| name);
        self.extensions().find(|(name, _)| *name == wanted).map(|(_, value)| value.unwrap_or_default())
    }

    pub fn get(&self, setting: Setting) -> Option<OsString> {
        self.given(setting).map(OsString::from).or_else(|| self.variable(setting.1))
    }

    pub fn has(&self, setting: Setting) -> bool {
        self.get(setting).is_some()
    }

    fn checked<T>(
        &self,
        setting: Setting,
        problem: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>, Refusal> {
        let Some(value) = self.get(setting) else { return Ok(None) };
        let Setting(option, variable) = setting;
        let source = if self.given(setting).is_some() { format!("-X {option}") } else { variable.into() };
        value.to_str().and_then(parse).map(Some).ok_or_else(|| Refusal::Fatal(format!("{source}: {problem}")))
    }

    fn switch(&self, setting: Setting) -> Result<Option<bool>, Refusal> {
        self.checked(setting, "expected 0 or 1", |text| matches!(text, "" | "0" | "1").then_some(text != "0"))
    }

    /// `sys.warnoptions`, in which later filters win.
    pub fn warning_filters(&self) -> Vec<OsString> {
        let listed = self.variable("PYTHONWARNINGS").unwrap_or_default();
        let listed =
            listed.as_bytes().split(|&byte| byte == b',').filter(|filter| !filter.is_empty()).map(OsStr::from_bytes);
        let of_bytes =
            [None, Some("default::BytesWarning"), Some("error::BytesWarning")][self.line.count('b').min(2) as usize];
        let given = self.line.warnings.iter().map(OsString::as_os_str);
        let mut filters: Vec<OsString> = Vec::new();
        for filter in self
            .has(DEV_MODE)
            .then_some("default".as_ref())
            .into_iter()
            .chain(listed)
            .chain(given)
            .chain(of_bytes.map(OsStr::new))
        {
            if !filters.iter().any(|known| known == filter) {
                filters.push(filter.into());
            }
        }
        filters
    }

    pub fn hash_key(&self) -> Result<[u8; 16], Refusal> {
        if let Some(seed) = self.hash_seed {
            return Ok(taipan_text::hash::key_from_seed(seed));
        }
        let mut key = Vec::new();
        let filled = taipan_os::system::random_more(&mut key, 16, 0).ok().and_then(|_| key.try_into().ok());
        filled.ok_or_else(|| Refusal::Fatal("failed to get random numbers to initialize Python".into()))
    }
}
