//! Whom the process acts for.

use taipan_core::prelude::*;
use taipan_os::identity;

use super::POSIX;
use crate::call::{OrRaise, blocking};
use crate::convert::{CText, GroupId, UserId, id_value, list, os_text};
use crate::path::OsText;

macro_rules! getters {
    ($($(#[$doc:meta])* $name:ident $signature:literal;)*) => {$(
        $(#[$doc])*
        #[function(POSIX, $signature)]
        fn $name() -> Value {
            id_value(identity::$name())
        }
    )*};
}

getters! {
    /// The real user id.
    getuid "getuid()";
    /// The effective user id.
    geteuid "geteuid()";
    /// The real group id.
    getgid "getgid()";
    /// The effective group id.
    getegid "getegid()";
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident $signature:literal ($($id:ident),*): $type:ty;)*) => {$(
        $(#[$doc])*
        #[function(POSIX, $signature)]
        fn $name(t: &Thread, $($id: $type),*) -> PyResult<()> {
            identity::$name($($id.0),*).or_raise(t)
        }
    )*};
}

setters! {
    /// Sets the user id.
    setuid "setuid(uid, /)" (id): UserId;
    /// Sets the effective user id.
    seteuid "seteuid(euid, /)" (effective): UserId;
    /// Sets the real and effective user ids.
    setreuid "setreuid(ruid, euid, /)" (real, effective): UserId;
    /// Sets the real, effective and saved user ids.
    setresuid "setresuid(ruid, euid, suid, /)" (real, effective, saved): UserId;
    /// Sets the group id.
    setgid "setgid(gid, /)" (id): GroupId;
    /// Sets the effective group id.
    setegid "setegid(egid, /)" (effective): GroupId;
    /// Sets the real and effective group ids.
    setregid "setregid(rgid, egid, /)" (real, effective): GroupId;
    /// Sets the real, effective and saved group ids.
    setresgid "setresgid(rgid, egid, sgid, /)" (real, effective, saved): GroupId;
}

/// The real, effective and saved user ids.
#[function(POSIX, "getresuid()")]
fn getresuid(t: &Thread) -> PyResult<Ref<Tuple>> {
    identity::getresuid().or_raise(t).map(|ids| Tuple::from_array(ids.map(id_value)))
}

/// The real, effective and saved group ids.
#[function(POSIX, "getresgid()")]
fn getresgid(t: &Thread) -> PyResult<Ref<Tuple>> {
    identity::getresgid().or_raise(t).map(|ids| Tuple::from_array(ids.map(id_value)))
}

/// The supplementary groups.
#[function(POSIX, "getgroups()")]
fn getgroups(t: &Thread) -> PyResult<Ref<List>> {
    identity::getgroups().or_raise(t).map(list)
}

/// Sets the supplementary groups.
#[function(POSIX, "setgroups(groups, /)")]
fn setgroups(t: &Thread, groups: &Value) -> PyResult<()> {
    if !ops::is_sequence(groups) {
        raise!(t, TypeError, "setgroups argument must be a sequence");
    }
    if ops::length(t, groups)? > identity::MAX_GROUPS {
        raise!(t, ValueError, "too many groups");
    }
    let ids = ops::collect(t, groups)?.into_iter().map(|group| match number::is_int(&group) {
        true => GroupId::new(t, &group).map(|id| id.0),
        false => raise!(t, TypeError, "groups must be integers"),
    });
    identity::setgroups(&ids.collect::<PyResult<Vec<_>>>()?).or_raise(t)
}

/// The groups that a user is in, and the given one.
#[function(POSIX, "getgrouplist(user, group, /)")]
fn getgrouplist(t: &Thread, CText(user): CText, GroupId(group): GroupId) -> Ref<List> {
    list(t.without_gil(|| identity::getgrouplist(&user, group)).into_iter().map(id_value))
}

/// Sets the supplementary groups to those that a user is in, and the given one.
#[function(POSIX, "initgroups(username, gid, /)")]
fn initgroups(t: &Thread, OsText(user): OsText, GroupId(group): GroupId) -> PyResult<()> {
    identity::initgroups(&user, group).or_raise(t)
}

/// The name of the user who logged in on this terminal.
#[function(POSIX, "getlogin()")]
fn getlogin(t: &Thread) -> PyResult<Ref<Str>> {
    blocking(t, identity::getlogin).map(os_text)
}
