//! Turns the `Lib` of `rustpython-pylib` back into CPython's.
//!
//! Every edit must find its place exactly once, so that a new release of the crate cannot slip past one.

use anyhow::{Context, Result, bail, ensure};

use crate::Library;

enum Edit {
    Replace(&'static str, &'static str),
    /// Removes from the start of the first text to the end of the second, the next time that it occurs.
    Cut(&'static str, &'static str),
    Rename(&'static str),
    Remove,
}
use Edit::{Cut, Remove, Rename, Replace};

const EDITS: &[(&str, Edit)] = &[
    ("PSF-LICENSE", Rename("LICENSE.txt")),
    ("README.md", Remove),
    ("_dummy_os.py", Remove),
    ("_dummy_thread.py", Remove),
    ("_pycodecs.py", Remove),
    ("dummy_threading.py", Remove),
    ("_compat_pickle.py", Cut("# NOTE: RUSTPYTHON", "(\"JitError\",)\n\n")),
    ("io.py", Replace("open_code, BytesIO", "open_code, FileIO, BytesIO")),
    ("io.py", Cut("# XXX: RUSTPYTHON; FileIO", "FileIO = None\n")),
    ("io.py", Cut("if FileIO is not None:", "\n    ")),
    ("json/decoder.py", Cut("    # RUSTPYTHON SPECIFIC", "doc, pos)\n\n")),
    ("platform.py", Cut("# XXX: RUSTPYTHON", "else:\n            ")),
    ("site.py", Replace("'RustPython' # XXX: RUSTPYTHON; for site-packages", "'Python'")),
    ("site.py", Cut("    # XXX: RUSTPYTHON\n", "\n")),
    ("site.py", Replace("/lib/rustpython", "/lib/python")),
    ("sysconfig/__init__.py", Replace("'RustPython'  # XXX: RUSTPYTHON; For site-packages", "'Python'")),
    ("unittest/__init__.py", Cut("\n\n\n# XXX: RUSTPYTHON\n# This", "return test_item\n")),
];

pub fn apply(library: &mut Library) -> Result<()> {
    EDITS.iter().try_for_each(|(path, edit)| apply_one(library, path, edit).with_context(|| format!("patching {path}")))
}

fn apply_one(library: &mut Library, path: &str, edit: &Edit) -> Result<()> {
    let mut text = String::from_utf8(library.remove(path).context("the file is missing")?)?;
    let mut path = path;
    match *edit {
        Remove => return Ok(()),
        Rename(new_path) => path = new_path,
        Replace(old, new) => {
            let start = find_once(&text, old)?;
            text.replace_range(start..start + old.len(), new);
        }
        Cut(first, last) => {
            let start = find_once(&text, first)?;
            let length = text[start..].find(last).with_context(|| format!("{last:?} does not follow {first:?}"))?;
            text.replace_range(start..start + length + last.len(), "");
        }
    }
    library.insert(path.to_owned(), text.into_bytes());
    Ok(())
}

fn find_once(text: &str, needle: &str) -> Result<usize> {
    let Some(start) = text.find(needle) else { bail!("{needle:?} does not occur") };
    ensure!(text.rfind(needle) == Some(start), "{needle:?} occurs more than once");
    Ok(start)
}
