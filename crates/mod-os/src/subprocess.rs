//! `_posixsubprocess`.

use std::ffi::CString;

use taipan_core::prelude::*;
use taipan_os::Fd;
use taipan_os::identity::MAX_GROUPS;
use taipan_os::process::{Pid, StringArray};
use taipan_os::spawn::Child;

use crate::call::blocking;
use crate::convert::{GroupId, UserId};
use crate::path::OsText;
use crate::posix::fork_with_hooks;

native_module!(SUBPROCESS, "_posixsubprocess", "The native half of `subprocess`.");

fn strings(t: &Thread, items: &Value) -> PyResult<Vec<CString>> {
    ops::collect(t, items)?.iter().map(|item| Ok(OsText::new(t, item)?.0)).collect()
}

fn byte_strings(t: &Thread, items: &Value) -> PyResult<Vec<CString>> {
    let items = (0..ops::length(t, items)?).map(|index| match ops::get_item(t, items, &index.into())? {
        item if item.is_instance::<Bytes>() => Ok(OsText::new(t, &item)?.0),
        item => raise!(t, TypeError, "expected bytes, {} found", item.type_name()),
    });
    items.collect()
}

fn kept_descriptors(t: &Thread, kept: &Tuple) -> PyResult<Vec<Fd>> {
    let numbers = kept.as_slice().iter().map(|fd| Fd::try_from(number::as_i64(fd)?).ok().filter(|&fd| fd >= 0));
    let sorted = numbers.collect::<Option<Vec<_>>>().filter(|kept| kept.is_sorted_by(|a, b| a < b));
    sorted.ok_or_else(|| error!(t, ValueError, "bad value(s) in fds_to_keep"))
}

fn extra_groups(t: &Thread, groups: &Value) -> PyResult<Vec<u32>> {
    let Some(groups) = groups.downcast::<List>() else { raise!(t, TypeError, "setgroups argument must be a list") };
    if groups.len() > MAX_GROUPS {
        raise!(t, ValueError, "too many extra_groups");
    }
    let ids = groups.items().map(|group| match number::is_int(&group) {
        true => GroupId::new(t, &group).map(|id| id.0).map_err(|Raised| error!(t, ValueError, "invalid group id")),
        false => raise!(t, TypeError, "extra_groups must be integers"),
    });
    ids.collect()
}

/// Starts a program as `subprocess.Popen` describes it, and returns its process id. A failure after the fork is
/// written to `errpipe_write`.
#[function(SUBPROCESS, "fork_exec(args, executable_list, close_fds, pass_fds, cwd, env, p2cread, p2cwrite, c2pread, \
    c2pwrite, errread, errwrite, errpipe_read, errpipe_write, restore_signals, call_setsid, pgid_to_set, gid, \
    extra_groups, uid, child_umask, preexec_fn, /)")]
#[allow(clippy::too_many_arguments)]
#[rustfmt::skip]
fn fork_exec(
    t: &Thread, arguments: &Value, executables: &Value, close_others: bool, kept: &Tuple, directory: &Value, environment: &Value,
    stdin: Fd, to_stdin: Fd, from_stdout: Fd, stdout: Fd, from_stderr: Fd, stderr: Fd, from_error_pipe: Fd, error_pipe: Fd,
    restore_signals: bool, new_session: bool, process_group: Pid, group: &Value, groups: &Value, user: &Value, umask: i32,
    hook: &Value,
) -> PyResult<Pid> {
    if !hook.is_none() && t.interpreter().finalizing.get() {
        raise!(t, PythonFinalizationError, "preexec_fn not supported at interpreter shutdown");
    }
    if !hook.is_none() && !t.interpreter().is_main() {
        raise!(t, RuntimeError, "preexec_fn not supported within subinterpreters");
    }
    if close_others && error_pipe < 3 {
        raise!(t, ValueError, "errpipe_write must be >= 3");
    }
    let child = Child {
        kept: kept_descriptors(t, kept)?,
        executables: byte_strings(t, executables)?,
        arguments: StringArray::new(arguments.unless_none().map_or(Ok(Vec::new()), |all| strings(t, all))?),
        environment: environment.unless_none().map(|all| byte_strings(t, all)).transpose()?.map(StringArray::new),
        directory: directory.unless_none().map(|path| OsText::new(t, path)).transpose()?.map(|path| path.0),
        groups: groups.unless_none().map(|groups| extra_groups(t, groups)).transpose()?,
        group: group.unless_none().map(|id| GroupId::new(t, id)).transpose()?.map(|id| id.0),
        user: user.unless_none().map(|id| UserId::new(t, id)).transpose()?.map(|id| id.0),
        streams: [stdin, stdout, stderr].map(|fd| (fd != -1).then_some(fd)),
        parent_ends: [to_stdin, from_stdout, from_stderr, from_error_pipe].into_iter().filter(|&fd| fd != -1).collect(),
        process_group: (process_group >= 0).then_some(process_group),
        umask: umask.try_into().ok(),
        error_pipe, close_others, restore_signals, new_session,
    };
    taipan_core::audit!(t, "_posixsubprocess.fork_exec", executables, arguments, environment)?;
    if hook.is_none() {
        return blocking(t, || child.spawn());
    }
    fork_with_hooks(t).map(|pid| if pid == 0 { child.take_over(|| call!(t, hook).is_ok()) } else { pid })
}
