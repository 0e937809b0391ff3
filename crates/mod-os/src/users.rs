//! `pwd` and `grp`.

use taipan_core::prelude::*;
use taipan_core::structseq::StructSeq;
use taipan_os::identity::{Group, Key, User};

use crate::convert::{GroupId, UserId, id_value, list, os_text};
use crate::path::OsText;

native_module!(PWD, "pwd", "The system's database of users.");
native_module!(GRP, "grp", "The system's database of groups.");

static USER: StructSeq = StructSeq::new(
    "pwd.struct_passwd",
    "A user's account.",
    &["pw_name", "pw_passwd", "pw_uid", "pw_gid", "pw_gecos", "pw_dir", "pw_shell"],
    7,
);
static GROUP: StructSeq =
    StructSeq::new("grp.struct_group", "A group of users.", &["gr_name", "gr_passwd", "gr_gid", "gr_mem"], 4);

#[module_init(PWD)]
fn initialize_pwd(_: &Thread, module: &Module) -> PyResult<()> {
    module.add("struct_passwd", USER.class());
    Ok(())
}

#[module_init(GRP)]
fn initialize_grp(_: &Thread, module: &Module) -> PyResult<()> {
    module.add("struct_group", GROUP.class());
    Ok(())
}

fn field(text: Option<Vec<u8>>) -> Value {
    text.map(os_text).into()
}

fn user_struct(User { name, password, id, group, description, home, shell }: User) -> Value {
    USER.make(vec![
        field(name),
        field(password),
        id_value(id),
        id_value(group),
        field(description),
        field(home),
        field(shell),
    ])
}

fn group_struct(Group { name, password, id, members }: Group) -> Value {
    GROUP.make(vec![field(name), field(password), id_value(id), list(members.into_iter().map(os_text)).into()])
}

fn not_found(t: &Thread, function: &str, what: &str, key: &Value) -> PyResult {
    raise!(t, KeyError, "{function}(): {what} not found: {}", ops::repr(t, key)?)
}

/// The account with a user id.
#[function(PWD, "getpwuid(uidobj, /)")]
fn getpwuid(t: &Thread, id: &Value) -> PyResult {
    let Some(UserId(number)) = t.catch::<exception::OverflowError, _>(UserId::new(t, id))? else {
        raise!(t, KeyError, "getpwuid(): uid not found");
    };
    t.without_gil(|| User::find(Key::Id(number)))
        .map(user_struct)
        .map_or_else(|| not_found(t, "getpwuid", "uid", id), Ok)
}

/// The account with a name.
#[function(PWD, "getpwnam(name, /)")]
fn getpwnam(t: &Thread, name: &Str) -> PyResult {
    let OsText(encoded) = OsText::new(t, &name.as_value())?;
    let user = t.without_gil(|| User::find(Key::Name(&encoded)));
    user.map(user_struct).map_or_else(|| not_found(t, "getpwnam", "name", &name.as_value()), Ok)
}

/// All accounts.
#[function(PWD, "getpwall()")]
fn getpwall() -> Ref<List> {
    list(User::all().into_iter().map(user_struct))
}

/// The group with an id.
#[function(GRP, "getgrgid(id)")]
fn getgrgid(t: &Thread, GroupId(id): GroupId) -> PyResult {
    let group = t.without_gil(|| Group::find(Key::Id(id)));
    group.map(group_struct).map_or_else(|| not_found(t, "getgrgid", "gid", &id_value(id)), Ok)
}

/// The group with a name.
#[function(GRP, "getgrnam(name)")]
fn getgrnam(t: &Thread, name: &Str) -> PyResult {
    let OsText(encoded) = OsText::new(t, &name.as_value())?;
    let group = t.without_gil(|| Group::find(Key::Name(&encoded)));
    group.map(group_struct).map_or_else(|| not_found(t, "getgrnam", "name", &name.as_value()), Ok)
}

/// All groups.
#[function(GRP, "getgrall()")]
fn getgrall() -> Ref<List> {
    list(Group::all().into_iter().map(group_struct))
}
