//! `PyConfig_Get`: the settings that `sys` shows, under the names that C has for them.

use crate::prelude::*;
use Source::*;
use taipan_core::import::import_attribute;
use taipan_core::set::FrozenSet;

#[derive(Clone, Copy)]
enum Source {
    Attribute(&'static str),
    /// The result of a function of `sys`.
    Getter(&'static str),
    /// A field of `sys.flags`: as it is, as a truth value, or as its opposite.
    Level(&'static str),
    Flag(&'static str),
    NotFlag(&'static str),
}

const OPTIONS: &[(&str, Source)] = &[
    ("argv", Attribute("argv")),
    ("base_exec_prefix", Attribute("base_exec_prefix")),
    ("base_executable", Attribute("_base_executable")),
    ("base_prefix", Attribute("base_prefix")),
    ("bytes_warning", Level("bytes_warning")),
    ("context_aware_warnings", Level("context_aware_warnings")),
    ("dev_mode", Flag("dev_mode")),
    ("exec_prefix", Attribute("exec_prefix")),
    ("executable", Attribute("executable")),
    ("filesystem_encoding", Getter("getfilesystemencoding")),
    ("filesystem_errors", Getter("getfilesystemencodeerrors")),
    ("home", Attribute("_home")),
    ("inspect", Flag("inspect")),
    ("int_max_str_digits", Getter("get_int_max_str_digits")),
    ("interactive", Flag("interactive")),
    ("isolated", Flag("isolated")),
    ("module_search_paths", Attribute("path")),
    ("optimization_level", Level("optimize")),
    ("orig_argv", Attribute("orig_argv")),
    ("parser_debug", Flag("debug")),
    ("platlibdir", Attribute("platlibdir")),
    ("prefix", Attribute("prefix")),
    ("pycache_prefix", Attribute("pycache_prefix")),
    ("quiet", Flag("quiet")),
    ("safe_path", Flag("safe_path")),
    ("site_import", NotFlag("no_site")),
    ("stdlib_dir", Attribute("_stdlib_dir")),
    ("thread_inherit_context", Level("thread_inherit_context")),
    ("use_environment", NotFlag("ignore_environment")),
    ("user_site_directory", NotFlag("no_user_site")),
    ("utf8_mode", Flag("utf8_mode")),
    ("verbose", Level("verbose")),
    ("warn_default_encoding", Flag("warn_default_encoding")),
    ("warnoptions", Attribute("warnoptions")),
    ("write_bytecode", NotFlag("dont_write_bytecode")),
    ("xoptions", Attribute("_xoptions")),
];

#[export]
fn PyConfig_Get(t: &Thread, name: &str) -> PyResult {
    let Some(&(_, source)) = OPTIONS.iter().find(|option| option.0 == name) else {
        raise!(t, ValueError, "unknown config option name: {name}")
    };
    let flag = |name| ops::get_attribute(t, &import_attribute(t, "sys", "flags")?, &Str::interned(name));
    match source {
        Attribute(name) => import_attribute(t, "sys", name),
        Getter(name) => call!(t, &import_attribute(t, "sys", name)?),
        Level(name) => flag(name),
        Flag(name) => Ok(ops::truth(t, &flag(name)?)?.into()),
        NotFlag(name) => Ok((!ops::truth(t, &flag(name)?)?).into()),
    }
}

#[export]
fn PyConfig_GetInt(t: &Thread, name: &str, mut out: Out<c_int>) -> PyResult<()> {
    let value = PyConfig_Get(t, name)?;
    if !number::is_int(&value) {
        raise!(t, TypeError, "config option {name} is not an int");
    }
    number::to_i32(t, &value).map(|number| out.put(number))
}

#[export]
fn PyConfig_Names(t: &Thread) -> PyResult {
    let names = List::from_vec(OPTIONS.iter().map(|option| option.0.into()).collect());
    call!(t, &FrozenSet::static_type().as_value(), names)
}
