//! The environment, the machine and its configuration.

use taipan_core::audit;
use taipan_core::prelude::*;
use taipan_core::structseq::StructSeq;
use taipan_os::constants::{CONFSTR, PATHCONF, SYSCONF, Table};
use taipan_os::fs::{self, File};
use taipan_os::{Errno, c, process, system};

use super::POSIX;
use crate::call::{OrRaise, blocking, room_for};
use crate::convert::{FileLike, locale_text, os_text};
use crate::path::{OsText, PathOrFd};

static UNAME_RESULT: StructSeq = StructSeq::new(
    "posix.uname_result",
    "The names of the operating system and the machine.",
    &["sysname", "nodename", "release", "version", "machine"],
    5,
);

#[module_init(POSIX)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    module.add("uname_result", UNAME_RESULT.class());
    module.add("environ", create_environ(t)?);
    for (attribute, table) in [("sysconf_names", SYSCONF), ("pathconf_names", PATHCONF), ("confstr_names", CONFSTR)] {
        let names = Dict::with_capacity(table.len());
        without_underscores(table).for_each(|(name, number)| names.set_str(&Str::new(name), number.into()));
        module.add(attribute, names);
    }
    Ok(())
}

#[function(POSIX, "_create_environ()")]
fn create_environ(t: &Thread) -> PyResult<Ref<Dict>> {
    let variables = Dict::new();
    for (name, value) in process::environment() {
        // As for `getenv`, the first of two definitions counts.
        let name = Bytes::new(&name).into();
        if !variables.contains(t, &name)? {
            variables.set(t, name, Bytes::new(&value).into())?;
        }
    }
    Ok(variables)
}

/// Sets an environment variable, without telling `os.environ`.
#[function(POSIX, "putenv(name, value, /)")]
fn putenv(t: &Thread, OsText(name): OsText, OsText(value): OsText) -> PyResult<()> {
    audit!(t, "os.putenv", Bytes::new(name.as_bytes()), Bytes::new(value.as_bytes()))?;
    if name.as_bytes().contains(&b'=') {
        raise!(t, ValueError, "illegal environment variable name");
    }
    process::setenv(&name, &value, 1).or_raise(t)
}

/// Removes an environment variable, without telling `os.environ`.
#[function(POSIX, "unsetenv(name, /)")]
fn unsetenv(t: &Thread, OsText(name): OsText) -> PyResult<()> {
    audit!(t, "os.unsetenv", Bytes::new(name.as_bytes()))?;
    process::unsetenv(&name).or_raise(t)
}

/// The description of an error number.
#[function(POSIX, "strerror(code, /)")]
fn strerror(code: i32) -> Ref<Str> {
    locale_text(Errno(code).message())
}

/// The names of the operating system and the machine.
#[function(POSIX, "uname()")]
fn uname(t: &Thread) -> PyResult {
    Ok(UNAME_RESULT.make(system::uname().or_raise(t)?.map(|name| os_text(name).into()).into()))
}

/// The number of processors, or None if that is unknown.
#[function(POSIX, "cpu_count()")]
fn cpu_count(t: &Thread) -> PyResult<Option<i64>> {
    let chosen =
        t.interpreter().sys_attribute(intern!("_get_cpu_count_config")).map(|get| call!(t, &get)).transpose()?;
    let chosen = chosen.as_ref().and_then(Value::as_small).filter(|&count| count > 0);
    Ok(chosen.or_else(|| system::sysconf(c::_SC_NPROCESSORS_ONLN).ok().filter(|&count| count > 0)))
}

/// How many processes wanted to run, on average, over the last 1, 5 and 15 minutes.
#[function(POSIX, "getloadavg()")]
fn getloadavg(t: &Thread) -> PyResult<(f64, f64, f64)> {
    system::load_average().map(Into::into).ok_or_else(|| error!(t, OSError, "Load averages are unobtainable"))
}

/// Random bytes that are fit for cryptography.
#[function(POSIX, "urandom(size, /)")]
fn urandom(t: &Thread, size: isize) -> PyResult<Ref<Bytes>> {
    let size = usize::try_from(size).map_err(|_| error!(t, ValueError, "negative argument not allowed"))?;
    let mut bytes = room_for(t, size)?;
    while let missing @ 1.. = size - bytes.len() {
        blocking(t, || system::random_more(&mut bytes, missing, 0))?;
    }
    Ok(Bytes::new(&bytes))
}

/// At most so many random bytes from the kernel.
#[function(POSIX, "getrandom(size, flags=0)")]
fn getrandom(t: &Thread, size: isize, flags: i32) -> PyResult<Ref<Bytes>> {
    let size = usize::try_from(size).map_err(|_| Errno::INVAL).or_raise(t)?;
    let mut bytes = room_for(t, size)?;
    blocking(t, || system::random_more(&mut bytes, size, flags as u32)).map(|_| Bytes::new(&bytes))
}

fn without_underscores(table: Table) -> impl Iterator<Item = (&'static str, i64)> {
    table.iter().map(|&(name, number)| (&name[1..], number))
}

fn setting_number(t: &Thread, table: Table, setting: &Value) -> PyResult<i32> {
    match setting.downcast::<Str>() {
        Some(wanted) => match without_underscores(table).find(|(name, _)| wanted.equals(name)) {
            Some((_, number)) => Ok(number as i32),
            None => raise!(t, ValueError, "unrecognized configuration name"),
        },
        None if number::has_index(setting) => number::to_i32(t, setting),
        None => raise!(t, TypeError, "configuration names must be strings or integers"),
    }
}

/// A numeric setting of the system.
#[function(POSIX, "sysconf(name, /)")]
fn sysconf(t: &Thread, name: &Value) -> PyResult<i64> {
    system::sysconf(setting_number(t, SYSCONF, name)?).or_raise(t)
}

/// A textual setting of the system, or None if it has no value.
#[function(POSIX, "confstr(name, /)")]
fn confstr(t: &Thread, name: &Value) -> PyResult<Option<Ref<Str>>> {
    Ok(system::confstr(setting_number(t, CONFSTR, name)?).or_raise(t)?.map(os_text))
}

/// A limit that applies to a file, or -1 if there is none.
#[function(POSIX, "pathconf(path, name)")]
fn pathconf(t: &Thread, path: PathOrFd, name: &Value) -> PyResult<i64> {
    match fs::pathconf(path.file(), setting_number(t, PATHCONF, name)?) {
        // The fault may lie with the name.
        Err(Errno::INVAL) => Err(Errno::INVAL).or_raise(t),
        outcome => outcome.or_raise_for(t, &[&path.object]),
    }
}

/// A limit that applies to an open file, or -1 if there is none.
#[function(POSIX, "fpathconf(fd, name, /)")]
fn fpathconf(t: &Thread, FileLike(fd): FileLike, name: &Value) -> PyResult<i64> {
    fs::pathconf(File::Open(fd), setting_number(t, PATHCONF, name)?).or_raise(t)
}
