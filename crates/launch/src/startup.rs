//! Building the interpreter: `sys` and `builtins`, the import system, the standard streams, `__main__` and `site`.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use taipan_core::import;
use taipan_core::native::{BUILTINS, ModuleDef, SYS};
use taipan_core::prelude::*;
use taipan_mod_runtime::{imp, sys};

use crate::config::{self, Config};
use crate::paths::Paths;
use crate::{shutdown, streams};

pub fn text(os: impl AsRef<OsStr>) -> Ref<Str> {
    Str::from_os_bytes(os.as_ref().as_bytes())
}

fn texts(items: &[impl AsRef<OsStr>]) -> Ref<List> {
    List::from_fn(items.len(), |index| text(&items[index]).into())
}

pub fn start(t: &Thread, config: &Config, paths: &Paths) -> PyResult<()> {
    let optimize = config.level('O', "PYTHONOPTIMIZE");
    t.interpreter().optimize.set(optimize.min(2) as u8);
    number::MAX_STR_DIGITS.set(config.max_int_digits);
    import::REPORT_TIMES.set(config.import_time);
    taipan_core::code::KEEP_COLUMNS.set(!config.has(config::NO_DEBUG_RANGES));
    imp::USE_FROZEN.set(config.frozen_modules);
    sys::CPU_COUNT.set(config.cpu_count.unwrap_or(-1));
    sys::READS_ENVIRONMENT.set(config.reads_environment());

    let sys = load_native(t, &SYS, |sys| {
        describe_command_line(sys, config);
        describe_paths(sys, config, paths);
    })?;
    let builtins = load_native(t, &BUILTINS, |_| {})?;
    builtins.add("__debug__", optimize == 0);
    shutdown::remember_builtins(builtins.dict());
    start_importlib(t, &sys, config)?;
    import::import(t, "encodings")?;
    import::import(t, "_signal")?;
    streams::open(t, &sys, config)?;
    if t.interpreter().is_main() {
        start_diagnostics(t, config)?;
    }

    let main = import::add_module(t, intern!("__main__"))?;
    main.add("__loader__", ops::get_attribute(t, &import::importlib(t)?, intern!("BuiltinImporter"))?);
    main.add("__builtins__", builtins);
    if !config.warning_filters().is_empty() {
        import::import(t, "warnings")?;
    }
    if !config.line.has('S') {
        import::import(t, "site")?;
    }
    Ok(())
}

/// Makes and registers a native module without `importlib`. `prepare` runs before the module's own initialisers.
fn load_native(t: &Thread, definition: &'static ModuleDef, prepare: impl FnOnce(&Module)) -> PyResult<Ref<Module>> {
    let module = Module::from_definition(t, definition);
    t.interpreter().modules().set_str(&Str::interned(definition.name), module.to_value());
    prepare(&module);
    module.execute(t)?;
    Ok(module)
}

fn describe_command_line(sys: &Module, config: &Config) {
    let line = &config.line;
    let writes_no_bytecode = config.level('B', "PYTHONDONTWRITEBYTECODE") > 0;
    let bit = |flag: bool| Value::from(i32::from(flag));
    let flags = vec![
        bit(config.level('d', "PYTHONDEBUG") > 0),
        bit(config.level('i', "PYTHONINSPECT") > 0),
        bit(line.has('i')),
        config.level('O', "PYTHONOPTIMIZE").into(),
        bit(writes_no_bytecode),
        bit(config.is_isolated() || config.level('s', "PYTHONNOUSERSITE") > 0),
        bit(line.has('S')),
        bit(!config.reads_environment()),
        config.level('v', "PYTHONVERBOSE").into(),
        line.count('b').into(),
        bit(line.has('q')),
        bit(config.hash_seed != Some(0)),
        bit(config.is_isolated()),
        config.has(config::DEV_MODE).into(),
        bit(config.utf8_mode),
        bit(config.has(config::WARN_DEFAULT_ENCODING)),
        config.has_safe_path().into(),
        config.max_int_digits.into(),
        bit(true),
        bit(config.thread_inherit_context),
        bit(config.context_aware_warnings),
    ];
    sys.add("flags", sys::FLAGS.make(flags));
    sys.add("dont_write_bytecode", writes_no_bytecode);
    sys.add("argv", texts(&line.arguments));
    sys.add("orig_argv", texts(&line.words));
    sys.add("warnoptions", texts(&config.warning_filters()));
    let extensions = Dict::new();
    for (name, value) in config.extensions() {
        extensions.set_str(&text(name), value.map_or(true.into(), |value| text(value).into()));
    }
    sys.add("_xoptions", extensions);
}

fn describe_paths(sys: &Module, config: &Config, paths: &Paths) {
    let places = [
        ("executable", &paths.executable),
        ("_base_executable", &paths.base_executable),
        ("prefix", &paths.prefix),
        ("exec_prefix", &paths.prefix),
        ("base_prefix", &paths.base_prefix),
        ("base_exec_prefix", &paths.base_prefix),
        ("_stdlib_dir", &paths.library),
    ];
    places.into_iter().for_each(|(name, path)| sys.add(name, text(path)));
    sys.add("path", texts(&paths.search));
    sys.add("_home", ());
    sys.add("platlibdir", text(config.variable("PYTHONPLATLIBDIR").unwrap_or_else(|| "lib".into())));
    sys.add("pycache_prefix", config.get(config::PYCACHE_PREFIX).filter(|path| !path.is_empty()).map(text));
}

fn start_importlib(t: &Thread, sys: &Module, config: &Config) -> PyResult<()> {
    import::ORIGINAL_IMPORT.set(t.interpreter().builtins().get_str(intern!("__import__")));
    // `-v` makes importlib print before the real streams exist.
    sys.add("stderr", streams::EarlyStream::new());
    let importlib = Value::from(imp::run_frozen(t, intern!("_frozen_importlib"))?);
    t.interpreter().importlib.set(Some(importlib.clone()));
    let imp = load_native(t, &imp::IMP, |_| {})?;
    if let Some(mode) = &config.line.check_hash_based_pycs {
        imp.add("check_hash_based_pycs", mode.as_str());
    }
    call_method!(t, &importlib, "_install", sys, imp)?;
    call_method!(t, &importlib, "_install_external_importers")?;
    imp::allow_short_cuts(t)?;
    let zip_importer = import::import_attribute(t, "zipimport", "zipimporter")?;
    call_method!(t, &ops::get_attribute(t, &sys.as_value(), intern!("path_hooks"))?, "insert", 0, zip_importer)
        .map(drop)
}

fn start_diagnostics(t: &Thread, config: &Config) -> PyResult<()> {
    if config.has(config::FAULT_HANDLER) || config.has(config::DEV_MODE) {
        call_method!(t, &import::import(t, "faulthandler")?, "enable")?;
    }
    if config.traced_frames > 0 {
        call_method!(t, &import::import(t, "_tracemalloc")?, "start", config.traced_frames)?;
    }
    Ok(())
}
