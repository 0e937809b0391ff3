//! Gathers `Lib`, packs it, and compiles and lowers the modules that start-up imports.

mod freeze;
mod hunks;
mod patches;
mod prepare;

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

/// The contents of each file, by its path below `Lib`.
type Library = BTreeMap<String, Vec<u8>>;

/// The time of every file: fixed, so that builds are reproducible, and after 1980, so that the files can go in a zip.
const MODIFIED: u32 = 1_700_000_000;

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut library = upstream_library()?;
    apply_patches(&mut library, "patches")?;
    library.extend(read_tree(Path::new("python"), |name| name == "__pycache__")?);
    // In other profiles this script is not optimised, and would take too long.
    if env::var("PROFILE")? == "release" {
        freeze::add_caches(&mut library);
    }
    let archive = pack(&library)?;
    println!("cargo::rustc-env=LIBRARY_HASH={:016x}", fingerprint(&archive)?);
    fs::write(out.join("lib.tar.lz4"), archive)?;
    freeze::write_table(&library, &out)
}

fn upstream_library() -> Result<Library> {
    println!("cargo::rerun-if-env-changed=TAIPAN_STDLIB");
    let Some(folder) = env::var_os("TAIPAN_STDLIB") else {
        let mut library = read_tree(Path::new(rustpython_pylib::LIB_PATH), is_left_out)?;
        patches::apply(&mut library)?;
        apply_patches(&mut library, "backports")?;
        return Ok(library);
    };
    let library = read_tree(Path::new(&folder), is_left_out)?;
    ensure!(
        library.contains_key("annotationlib.py") && library.contains_key("os.py"),
        "TAIPAN_STDLIB is {folder:?}, which is not the Lib folder of Python 3.14"
    );
    ensure!(
        library.keys().any(|path| path.starts_with("ensurepip/_bundled/pip-")),
        "the Lib in {folder:?} has no pip, so a distribution has altered it: take the one in CPython's source, or \
         conda-forge's"
    );
    Ok(library)
}

fn apply_patches(library: &mut Library, folder: &str) -> Result<()> {
    let patches = read_tree(Path::new(folder), |_| false)?;
    patches.values().try_for_each(|patch| hunks::apply(library, str::from_utf8(patch)?))
}

/// Tests, and whatever belongs to one installation of CPython.
fn is_left_out(name: &str) -> bool {
    matches!(name, "test" | "idle_test" | "__pycache__" | "site-packages" | "lib-dynload" | "build-details.json")
        || name == "EXTERNALLY-MANAGED"
        || name.starts_with("config-3.")
        || name.starts_with("_sysconfig")
}

fn read_tree(root: &Path, skip: fn(&str) -> bool) -> Result<Library> {
    println!("cargo::rerun-if-changed={}", root.display());
    let mut library = Library::new();
    let entries = WalkDir::new(root).min_depth(1).follow_links(true).into_iter();
    for entry in entries.filter_entry(|entry| !skip(&entry.file_name().to_string_lossy())) {
        let entry = entry?;
        if entry.file_type().is_file() {
            let path = entry.path();
            let name = path.strip_prefix(root)?.to_str().with_context(|| format!("{path:?} is not UTF-8"))?;
            library.insert(name.to_owned(), fs::read(path).with_context(|| format!("cannot read {path:?}"))?);
        }
    }
    Ok(library)
}

fn pack(library: &Library) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, contents) in library {
        let mut header = tar::Header::new_gnu();
        header.set_size(contents.len() as u64);
        header.set_mode(0o644);
        header.set_mtime(MODIFIED.into());
        archive.append_data(&mut header, name, contents.as_slice())?;
    }
    Ok(lz4_flex::compress_prepend_size(&archive.into_inner()?))
}

/// Names the unpacked folder. Bytecode gets cached in there, so the name also covers the compiler, which is linked
/// into this script.
fn fingerprint(archive: &[u8]) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    (archive, fs::read(env::current_exe()?)?).hash(&mut hasher);
    Ok(hasher.finish())
}
