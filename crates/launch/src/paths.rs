//! Finding the executable, its prefixes and the module search path.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::{env, fmt, fs};

use crate::Refusal;
use crate::config::Config;

pub struct Paths {
    /// As it was named, links and all, since that is what tells a virtual environment.
    pub executable: PathBuf,
    pub base_executable: PathBuf,
    pub prefix: PathBuf,
    pub base_prefix: PathBuf,
    pub library: PathBuf,
    pub search: Vec<PathBuf>,
}

impl Paths {
    pub fn find(config: &Config) -> Result<Self, Refusal> {
        let fatal = |error: std::io::Error| Refusal::Fatal(error.to_string());
        let resolved = env::current_exe().map_err(fatal)?;
        let executable = locate(config.line.name()).unwrap_or_else(|| resolved.clone());
        let home = config.variable("PYTHONHOME").and_then(|home| env::split_paths(&home).next());
        let environment = if home.is_none() { virtual_environment(&executable) } else { None };
        let base_executable = match &environment {
            // An environment made with copies has only its configuration to say where they came from.
            Some((_, settings)) if resolved == executable => {
                setting(settings, "executable").map_or(resolved, PathBuf::from)
            }
            Some(_) => resolved,
            None => executable.clone(),
        };
        let base_prefix = match home {
            Some(home) => home,
            None => taipan_stdlib::prefix(&fs::canonicalize(&base_executable).map_err(fatal)?).map_err(fatal)?,
        };
        let library = base_prefix.join(taipan_stdlib::LIB);
        let listed = config.variable("PYTHONPATH");
        let search = config.fixed_search.clone().unwrap_or_else(|| {
            listed.iter().flat_map(env::split_paths).map(|folder| absolute(&folder)).chain([library.clone()]).collect()
        });
        let prefix = environment.map_or_else(|| base_prefix.clone(), |(root, _)| root);
        Ok(Self { executable, base_executable, prefix, base_prefix, library, search })
    }
}

/// For when start-up fails, which is nearly always for want of the library.
impl fmt::Display for Paths {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "Python path configuration:")?;
        for name in ["PYTHONHOME", "PYTHONPATH"] {
            let value = env::var_os(name).map_or("(not set)".into(), |value| format!("'{}'", value.display()));
            writeln!(out, "  {name} = {value}")?;
        }
        writeln!(
            out,
            "  sys.executable = '{}'\n  sys.prefix = '{}'",
            self.executable.display(),
            self.prefix.display()
        )?;
        writeln!(out, "  sys.path = {:?}", self.search)
    }
}

/// The folders that a `._pth` file beside the executable lists, and whether it asks for `site`.
pub fn fixed_search(name: &OsStr) -> Option<(Vec<PathBuf>, bool)> {
    let (file, text) = locate(name).into_iter().chain(env::current_exe()).find_map(|executable| {
        let mut file = executable.into_os_string();
        file.push("._pth");
        fs::read(&file).ok().map(|text| (PathBuf::from(file), text))
    })?;
    let lines = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(&text).split(|&byte| byte == b'\n');
    let entries = lines.filter_map(|line| line.split(|&byte| byte == b'#').next()).map(<[u8]>::trim_ascii);
    let (imports, folders): (Vec<_>, Vec<_>) =
        entries.filter(|entry| !entry.is_empty()).partition(|entry| entry.starts_with(b"import "));
    let is_site = |entry: &&[u8]| *entry == b"import site";
    if !imports.iter().all(is_site) {
        crate::complain("unsupported 'import' line in ._pth file\n");
    }
    let beside = file.parent()?;
    let search = folders.into_iter().map(|folder| absolute(&beside.join(OsStr::from_bytes(folder)))).collect();
    Some((search, imports.iter().any(is_site)))
}

/// As `os.path.abspath`: dots are resolved without looking at the disk.
fn absolute(path: &Path) -> PathBuf {
    let mut result = if path.is_absolute() { PathBuf::new() } else { env::current_dir().unwrap_or_default() };
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(result.pop()),
            _ => result.push(component),
        }
    }
    result
}

/// The file that a shell would have run for `name`.
fn locate(name: &OsStr) -> Option<PathBuf> {
    let is_program =
        |path: &PathBuf| fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0);
    if name.as_bytes().contains(&b'/') {
        return Some(absolute(name.as_ref())).filter(is_program);
    }
    env::split_paths(&env::var_os("PATH")?).map(|folder| absolute(&folder.join(name))).find(is_program)
}

/// The root of the environment that `executable` lies in, and the text of its `pyvenv.cfg`.
fn virtual_environment(executable: &Path) -> Option<(PathBuf, Vec<u8>)> {
    let folder = executable.parent()?;
    folder
        .parent()
        .into_iter()
        .chain([folder])
        .find_map(|root| Some((root.into(), fs::read(root.join("pyvenv.cfg")).ok()?)))
}

fn setting<'a>(settings: &'a [u8], key: &str) -> Option<&'a OsStr> {
    settings.split(|&byte| byte == b'\n').find_map(|line| {
        let (name, value) = line.split_at(line.iter().position(|&byte| byte == b'=')?);
        name.trim_ascii().eq_ignore_ascii_case(key.as_bytes()).then(|| OsStr::from_bytes(value[1..].trim_ascii()))
    })
}
