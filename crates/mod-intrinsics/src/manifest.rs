//! A manifest that has been read, and the binding of its spaces.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use taipan_core::prelude::*;
use taipan_manifest::foreign::Overload;
use taipan_manifest_reader::{Dialect, Manifest, Record};

use crate::library::Library;
use crate::{Function, INTRINSICS, describe};

static BUILT_IN: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/manifests.rs"));

/// The checked contents of a manifest. Unless it is strict or has a library, unknown keys and types pass.
#[class("_intrinsics.Manifest")]
pub struct Loaded {
    header: Header,
    #[untraced]
    manifest: Manifest,
}

fn read(t: &Thread, path: &str, contents: &[u8], dialect: Dialect) -> PyResult<Ref<Loaded>> {
    let manifest = Manifest::parse(path, contents, dialect).map_err(|report| error!(t, ValueError, "{report}"))?;
    Ok(Loaded { header: Header::new(), manifest }.allocate())
}

#[slot(Loaded, new, "Manifest(path, contents, strict, /)")]
fn new(t: &Thread, _class: &Type, path: &Str, contents: &Bytes, is_strict: bool) -> PyResult<Ref<Loaded>> {
    read(t, &path.to_string(), contents.as_slice(), if is_strict { Dialect::Runtime } else { Dialect::Any })
}

/// Return a list of the runtime's own manifests.
#[function(INTRINSICS, "built_in()")]
fn built_in(t: &Thread) -> PyResult<Ref<List>> {
    let all = BUILT_IN.iter().map(|(name, contents)| read(t, name, contents, Dialect::Runtime));
    Ok(describe::list(all.collect::<PyResult<Vec<_>>>()?))
}

/// The file that it was read from.
#[getter(Loaded, "path")]
fn path(this: &Loaded) -> String {
    this.manifest.source.path.clone()
}

/// The library as it is written, or None.
#[getter(Loaded, "library")]
fn library(this: &Loaded) -> Value {
    this.manifest.library.as_deref().into()
}

/// The description, or None.
#[getter(Loaded, "description")]
fn description(this: &Loaded) -> Value {
    this.manifest.description.as_deref().into()
}

/// Return a list with a dict for each record.
#[method(Loaded, "records(self, /)")]
fn records(this: &Loaded) -> Ref<List> {
    describe::list(this.manifest.records.iter().map(describe::record))
}

/// Return the name of each record's space.
#[method(Loaded, "spaces(self, /)")]
fn spaces(this: &Loaded) -> Ref<List> {
    describe::list(this.manifest.records.iter().map(Record::space_name))
}

/// Give a module the functions of one space, or with None of them all. If one is missing, it gets none.
#[method(Loaded, "bind(self, module, file, space, /)")]
fn bind(t: &Thread, this: &Loaded, module: &Module, file: &Bytes, space: &Value) -> PyResult<()> {
    let Manifest { source, library, records, .. } = &this.manifest;
    let Some(name) = library else { raise!(t, ValueError, "{} names no library", source.path) };
    let refuse = |problems| error!(t, ImportError, "{}", source.report(problems));
    let library = Library::open(OsStr::from_bytes(file.as_slice()))
        .map_err(|reason| refuse(vec![name.problem(format!("the library cannot be opened: {reason}"))]))?;
    let space = space.downcast::<Str>().map(|space| space.to_str(t)).transpose()?;
    let (mut functions, mut problems) = (BTreeMap::<&str, (Vec<_>, Vec<_>)>::new(), Vec::new());
    for record in records.iter().filter(|record| space.is_none_or(|space| space == record.space_name())) {
        let Record { method_name: Some(method), implementation: Some(symbol), overload: Some(overload), .. } = record
        else {
            unreachable!("a library's records have been resolved")
        };
        match library.function(symbol) {
            Ok(address) => {
                let (overloads, paragraphs) = functions.entry(method).or_default();
                overloads.push(Overload { address, ..overload.clone() });
                let description = record.description.as_deref().unwrap_or_default();
                paragraphs.push(format!("{}{overload}\n{description}", &**method).trim_end().to_owned());
            }
            Err(fault) => problems.push(symbol.problem(format!("{} {fault}", symbol.quoted()))),
        }
    }
    if !problems.is_empty() {
        return Err(refuse(problems));
    }
    for (name, (overloads, paragraphs)) in functions {
        module.add(name, Function::create(module, name, paragraphs.join("\n\n"), overloads));
    }
    Ok(())
}
