//! Compiles modules ahead of time: those that live inside the executable, and the caches of all the rest.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use taipan_bytecode::{Code, marshal};

use crate::{Library, MODIFIED, prepare};

const MAGIC: u32 = taipan_bytecode::MAGIC_NUMBER as u32 | u32::from_le_bytes(*b"\0\0\r\n");

/// Modules that go by another name than their file's: the name, then the module that supplies the code.
const ALIASES: &[(&str, &str)] = &[
    ("_frozen_importlib", "importlib._bootstrap"),
    ("_frozen_importlib_external", "importlib._bootstrap_external"),
    ("__hello_alias__", "__hello__"),
    ("__phello_alias__", "__hello__"),
    ("__phello_alias__.spam", "__hello__"),
];

const BOOTSTRAP: &[&str] = &["_frozen_importlib", "_frozen_importlib_external", "zipimport"];

const OPTIONAL: &[&str] = &[
    "abc",
    "codecs",
    "encodings",
    "encodings.aliases",
    "encodings.utf_8",
    "io",
    "_collections_abc",
    "_sitebuiltins",
    "genericpath",
    "posixpath",
    "os",
    "site",
    "stat",
    "importlib.util",
    "importlib.machinery",
    "runpy",
    "__hello__",
    "__hello_alias__",
    "__phello_alias__",
    "__phello_alias__.spam",
    "__phello__",
    "__phello__.spam",
];

/// Writes `frozen.rs`, an array of `Frozen`, and the data that it includes.
pub fn write_table(library: &Library, out: &Path) -> Result<()> {
    let (mut table, mut data, data_file) = (String::from("[\n"), Vec::new(), out.join("frozen.marshal"));
    for &name in BOOTSTRAP.iter().chain(OPTIONAL) {
        let origin = ALIASES.iter().find(|alias| alias.0 == name).map_or(name, |alias| alias.1);
        let stem = origin.replace('.', "/");
        let package = library.get(&format!("{stem}/__init__.py"));
        let source = package.or(library.get(&format!("{stem}.py"))).with_context(|| format!("Lib lacks {origin}"))?;
        let filename = format!("<frozen {origin}>");
        let (code, start) = (compile(source, &filename)?, data.len());
        data.extend(marshal::dump(&code));
        let (code, end) = (prepare::as_rust(&code)?, data.len());
        let is_package = package.is_some() || name == "__phello_alias__";
        let is_bootstrap = BOOTSTRAP.contains(&name);
        writeln!(
            table,
            "Frozen {{ name: {name:?}, origin: {origin:?}, is_package: {is_package}, is_bootstrap: {is_bootstrap}, \
             filename: {filename:?}, code: &{code}, data: DATA.split_at({end}).0.split_at({start}).1 }},"
        )?;
    }
    fs::write(&data_file, data)?;
    // In one piece, so that it lies apart from what start-up reads.
    let data = format!("const DATA: &[u8] = include_bytes!({data_file:?});");
    Ok(fs::write(out.join("frozen.rs"), format!("{{ {data} {table}] }}"))?)
}

/// Adds a `.pyc` for each module, so that none is compiled at run time even where caches cannot be written.
pub fn add_caches(library: &mut Library) {
    let caches = library.iter().filter_map(|(path, source)| {
        let (folder, module) = path.strip_suffix(".py")?.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        // One that fails is left for its import to report.
        let code = marshal::dump(&compile(source, path).ok()?);
        let header = [MAGIC, 0, MODIFIED, source.len() as u32].map(u32::to_le_bytes);
        Some((format!("{folder}__pycache__/{module}.taipan-314.pyc"), [header.as_flattened(), &code].concat()))
    });
    library.extend(caches.collect::<Vec<_>>());
}

fn compile(source: &[u8], filename: &str) -> Result<Code> {
    let arena = taipan_ast::Arena::new();
    let tree = taipan_parser::parse(&arena, str::from_utf8(source)?, &Default::default(), &mut Vec::new())
        .map_err(|error| anyhow!("{filename}: {error:?}"))?;
    taipan_compiler::compile(&arena, &tree, &taipan_compiler::Options::new(filename), &mut Vec::new())
        .map_err(|error| anyhow!("{filename}: {error:?}"))
}
