//! Short cuts through `importlib` for a source file in a plain folder, which `patches/imports.patch` calls.
//!
//! Each stands for calls that end before the module's own code starts, so that code sees the frames that it would in
//! CPython. One that meets anything unusual declines, having changed only caches, and then the Python code decides. All
//! decline for good once a program has replaced any of what they stand for, and while it traces or audits.

mod attributes;
mod bytecode;
mod search;

use std::cell::{Cell, OnceCell};
use std::ffi::CString;
use std::rc::Rc;

use taipan_core::prelude::*;
use taipan_core::watch::{Dependent, Subject};
use taipan_core::{hooks, import};
use taipan_os::c;
use taipan_os::fs::{self, File};

const EXTERNAL: &str = "_frozen_importlib_external";

/// What the short cuts stand for, in modules and in the classes of `EXTERNAL`.
const SKIPPED_GLOBALS: [(&str, &str); 6] = [
    ("_frozen_importlib", "ModuleSpec _verbose_message _bootstrap_external"),
    (
        EXTERNAL,
        "_os _io marshal _bootstrap _path_stat _path_isfile _path_isdir _path_join _relax_case _PYCACHE MAGIC_NUMBER \
         cache_from_source _get_cached spec_from_file_location _classify_pyc _validate_timestamp_pyc _compile_bytecode \
         _path_is_mode_type _path_split _path_abspath _path_isabs _unpack_uint32 _imp _code_type _OPT path_sep \
         path_separators SOURCE_SUFFIXES BYTECODE_SUFFIXES",
    ),
    ("posix", "stat getcwd fspath"),
    ("_io", "open_code"),
    ("marshal", "loads"),
    ("_imp", "_fix_co_filename"),
];
const SKIPPED_METHODS: [(&str, &str); 3] = [
    ("PathFinder", "_get_spec _path_importer_cache"),
    ("FileFinder", SKIPPED_METHODS_OF_FINDERS),
    ("SourceFileLoader", SKIPPED_METHODS_OF_LOADERS),
];
const SKIPPED_METHODS_OF_FINDERS: &str = "find_spec _get_spec";
const SKIPPED_METHODS_OF_LOADERS: &str = "get_filename path_stats get_data";
const SKIPPED_PROPERTIES_OF_SPECS: &str = "parent has_location cached";

/// The classes of the import system that start-up made. A copy imported from source has others.
struct Importlib {
    spec: Ref<Type>,
    path_finder: Ref<Type>,
    file_finder: Ref<Type>,
    source_loader: Ref<Type>,
    finder_methods: Vec<Ref<Str>>,
    loader_methods: Vec<Ref<Str>>,
    is_altered: Cell<bool>,
}

impl Dependent for Importlib {
    fn invalidate(&self) {
        self.is_altered.set(true);
    }
}

static IMPORTLIB: PerInterpreter<OnceCell<Rc<Importlib>>> = PerInterpreter::new(OnceCell::new);

/// Called once `importlib` is installed, before any program has run.
pub fn allow_short_cuts(t: &Thread) -> PyResult<()> {
    let class = |module, name| {
        let class = import::import_attribute(t, module, name)?.into_ref::<Type>();
        PyResult::Ok(class.expect("importlib defines this class"))
    };
    let importlib = Rc::new(Importlib {
        spec: class("_frozen_importlib", "ModuleSpec")?,
        path_finder: class(EXTERNAL, "PathFinder")?,
        file_finder: class(EXTERNAL, "FileFinder")?,
        source_loader: class(EXTERNAL, "SourceFileLoader")?,
        finder_methods: names_in(SKIPPED_METHODS_OF_FINDERS).collect(),
        loader_methods: names_in(SKIPPED_METHODS_OF_LOADERS).collect(),
        is_altered: Cell::new(false),
    });
    let watch = |names: &str, subject: &dyn Fn(Option<&Str>) -> Subject| {
        let subjects = names_in(names).map(|name| subject(Some(&name))).chain([subject(None)]);
        subjects.for_each(|subject| subject.add_dependent(Rc::<Importlib>::downgrade(&importlib)));
    };
    for (module, names) in SKIPPED_GLOBALS {
        let module = import::add_module(t, &Str::interned(module))?;
        watch(names, &|name| Subject::dict(module.dict(), name));
    }
    for (owner, names) in SKIPPED_METHODS {
        let owner = class(EXTERNAL, owner)?;
        watch(names, &|name| Subject::class(&owner, name));
    }
    watch(SKIPPED_PROPERTIES_OF_SPECS, &|name| Subject::class(&importlib.spec, name));
    IMPORTLIB.get_or_init(|| importlib);
    Ok(())
}

fn names_in(list: &str) -> impl Iterator<Item = Ref<Str>> {
    list.split(' ').map(Str::interned)
}

/// The import system, if short cuts may be taken through it now.
fn importlib(t: &Thread) -> Option<Rc<Importlib>> {
    let is_observed = hooks::IS_TRACING.get() || import::audit::is_active();
    let importlib = IMPORTLIB.get().filter(|importlib| !importlib.is_altered.get() && !is_observed)?;
    (setting(t, intern!("flags"), intern!("verbose"))?.as_small()? == 0).then(|| importlib.clone())
}

/// A field of an object in `sys`.
fn setting(t: &Thread, holder: &Str, name: &Str) -> Option<Value> {
    let found = ops::get_attribute(t, &t.interpreter().sys_attribute(holder)?, name);
    found.map_err(|Raised| t.clear_exception()).ok()
}

/// What an instance itself has under that name.
fn own(object: &Value, name: &Str) -> Option<Value> {
    taipan_core::instance::attributes(object)?.get(name)
}

/// Whether an object is of exactly that class, and has none of those methods as its own.
fn is_plain(object: &Value, class: &Type, methods: &[Ref<Str>]) -> bool {
    object.class().is(class) && methods.iter().all(|name| own(object, name).is_none())
}

/// The text of an exact string that has no surrogates.
fn plain_text<'a>(t: &Thread, value: &'a Value) -> Option<&'a str> {
    value.downcast_exact::<Str>()?.to_str(t).map_err(|Raised| t.clear_exception()).ok()
}

fn status_of(t: &Thread, path: &str) -> Option<c::stat> {
    let path = CString::new(path).ok()?;
    t.without_gil(|| fs::stat(c::AT_FDCWD, File::Path(&path))).ok()
}

/// The `st_mtime` that Python sees.
fn modification_time(status: &c::stat) -> f64 {
    taipan_os::clock::timespec_seconds(c::timespec { tv_sec: status.st_mtime, tv_nsec: status.st_mtime_nsec })
}
