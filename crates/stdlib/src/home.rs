//! Where `Lib` is on disk.
//!
//! An executable that was not installed with a `Lib` unpacks its own into a per-user store:
//!
//! ```text
//! ~/.local/share/taipan/
//!     runtime-HASH/    sys.prefix, one for each build
//!     packages/        what pip installs, reached through links in each prefix, so it survives an upgrade
//! ```
//!
//! A prefix is built under a temporary name and renamed, so one that has the marker is complete.

use std::fs::{self, DirBuilder};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, iter};

/// The library's folder, relative to a prefix.
pub const LIB: &str = "lib/python3.14";

/// Tells Taipan's `Lib` from that of a CPython installed under the same prefix.
const MARKER: &str = "lib/python3.14/TAIPAN";
const RUNTIME: &str = concat!("runtime-", env!("LIBRARY_HASH"));
const STAGING: &str = "unpacking-";
/// Far longer than unpacking takes.
const ABANDONED_AFTER: Duration = Duration::from_hours(1);
const INSTALL_TARGETS: [&str; 5] = ["bin", "etc", "include", "share", "lib/python3.14/site-packages"];

static ARCHIVE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/lib.tar.lz4"));

/// The `sys.base_prefix` of `executable` (with its links resolved) when `PYTHONHOME` does not give one.
pub fn prefix(executable: &Path) -> io::Result<PathBuf> {
    if let Some(installed) = executable.ancestors().skip(1).take(2).find(|folder| is_prefix(folder)) {
        return Ok(installed.to_owned());
    }
    let in_home = user_store().and_then(|store| prefix_in(&store));
    in_home.or_else(|home_error| {
        temporary_store().and_then(|store| prefix_in(&store)).map_err(|error| {
            let cause = format!("home folder: {home_error}; temporary folder: {error}");
            io::Error::new(error.kind(), format!("cannot unpack the standard library ({cause})"))
        })
    })
}

fn is_prefix(folder: &Path) -> bool {
    folder.join(MARKER).exists()
}

fn user_store() -> io::Result<PathBuf> {
    let configured = env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    // A home that does not exist is not ours to create.
    let default = || Some(env::home_dir().filter(|home| home.is_absolute() && home.is_dir())?.join(".local/share"));
    Ok(configured.or_else(default).ok_or(ErrorKind::NotFound)?.join("taipan"))
}

/// Code is run from the store, so one in a shared place must be ours alone.
fn temporary_store() -> io::Result<PathBuf> {
    let user = taipan_os::identity::geteuid();
    let store = std::path::absolute(env::temp_dir())?.join(format!("taipan-{user}"));
    DirBuilder::new().recursive(true).mode(0o700).create(&store)?;
    let status = fs::symlink_metadata(&store)?;
    if !status.is_dir() || status.uid() != user || status.mode() & 0o022 != 0 {
        return Err(io::Error::other(format!("{} is open to other users", store.display())));
    }
    Ok(store)
}

fn prefix_in(store: &Path) -> io::Result<PathBuf> {
    let prefix = store.join(RUNTIME);
    if is_prefix(&prefix) {
        return Ok(prefix);
    }
    fs::create_dir_all(store)?;
    remove_abandoned(store);
    let staging = tempfile::Builder::new().prefix(STAGING).tempdir_in(store)?;
    unpack(staging.path(), store)?;
    match fs::rename(&staging, &prefix) {
        // Another process may have won the race, which is as good.
        Err(error) if !is_prefix(&prefix) => Err(error),
        _ => Ok(prefix),
    }
}

/// Clears away what processes that were killed had unpacked. Failing to is no reason not to start.
fn remove_abandoned(store: &Path) {
    for entry in fs::read_dir(store).into_iter().flatten().flatten() {
        let age = entry.metadata().ok().and_then(|status| status.modified().ok()?.elapsed().ok());
        if entry.file_name().as_encoded_bytes().starts_with(STAGING.as_bytes()) && age > Some(ABANDONED_AFTER) {
            drop(fs::remove_dir_all(entry.path()));
        }
    }
}

fn unpack(prefix: &Path, store: &Path) -> io::Result<()> {
    let archive = lz4_flex::decompress_size_prepended(ARCHIVE).map_err(io::Error::other)?;
    tar::Archive::new(archive.as_slice()).unpack(prefix.join(LIB))?;
    for target in INSTALL_TARGETS.map(Path::new) {
        let shared = Path::new("packages").join(target);
        fs::create_dir_all(store.join(&shared))?;
        let up_to_store: PathBuf = iter::repeat_n("..", target.components().count()).collect();
        symlink(up_to_store.join(shared), prefix.join(target))?;
    }
    fs::write(prefix.join(MARKER), "This library belongs to Taipan.\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn racing_processes_agree_on_one_complete_prefix() {
        let store = tempfile::tempdir().unwrap();
        let prefixes = std::thread::scope(|scope| {
            [(); 3].map(|()| scope.spawn(|| prefix_in(store.path()).unwrap())).map(|racer| racer.join().unwrap())
        });
        assert!(prefixes.iter().all(|prefix| *prefix == store.path().join(RUNTIME)));
        assert_eq!(fs::read_dir(&store).unwrap().count(), 2);
        let lib = prefixes[0].join(LIB);
        assert!(lib.join("LICENSE.txt").is_file() && !lib.join("test").exists());
        for module in ["site.py", "io.py", "sysconfig/__init__.py", "unittest/__init__.py", "platform.py"] {
            assert!(!fs::read_to_string(lib.join(module)).unwrap().to_lowercase().contains("rustpython"), "{module}");
        }

        fs::write(lib.join("site-packages/kept.py"), "").unwrap();
        assert!(store.path().join("packages").join(LIB).join("site-packages/kept.py").is_file());
    }

    #[test]
    fn an_installed_library_is_preferred() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join(LIB)).unwrap();
        assert!(!is_prefix(root.path()));
        fs::write(root.path().join(MARKER), "").unwrap();
        assert_eq!(prefix(&root.path().join("bin/taipan")).unwrap(), root.path());
    }
}
