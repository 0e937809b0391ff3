//! Users and groups: the process's own, and the system's databases of them.

use std::ffi::{CStr, c_char};
use std::ptr;
use std::sync::{Mutex, PoisonError};

use crate::errno::check_returned;
use crate::{Errno, Plain, Result, c, check, copy_string, filled, until_null};

infallible_calls! {
    getuid() -> u32;
    geteuid() -> u32;
    getgid() -> u32;
    getegid() -> u32;
}

plain_calls! {
    setuid(user: u32);
    seteuid(user: u32);
    setreuid(real: u32, effective: u32);
    setresuid(real: u32, effective: u32, saved: u32);
    setgid(group: u32);
    setegid(group: u32);
    setregid(real: u32, effective: u32);
    setresgid(real: u32, effective: u32, saved: u32);
    initgroups(user: &CStr, group: u32);
}

pub const MAX_GROUPS: usize = 1 << 16;

pub fn getresuid() -> Result<[u32; 3]> {
    // SAFETY: the pointers come from references.
    filled(|[real, effective, saved]: &mut [u32; 3]| unsafe { c::getresuid(real, effective, saved) })
}

pub fn getresgid() -> Result<[u32; 3]> {
    // SAFETY: the pointers come from references.
    filled(|[real, effective, saved]: &mut [u32; 3]| unsafe { c::getresgid(real, effective, saved) })
}

pub fn getgroups() -> Result<Vec<u32>> {
    let mut groups = vec![0; MAX_GROUPS];
    // SAFETY: the length is the buffer's.
    let count = check(unsafe { c::getgroups(MAX_GROUPS as i32, groups.as_mut_ptr()) })?;
    groups.truncate(count as usize);
    Ok(groups)
}

pub fn setgroups(groups: &[u32]) -> Result<()> {
    // SAFETY: the length is the slice's.
    check(unsafe { c::setgroups(groups.len(), groups.as_ptr()) }).map(drop)
}

pub fn getgrouplist(user: &CStr, group: u32) -> Vec<u32> {
    let mut count = 64;
    loop {
        let mut groups = vec![0; count as usize];
        // SAFETY: `count` is the buffer's length. On failure it becomes the length that is needed.
        if unsafe { c::getgrouplist(user.as_ptr(), group, groups.as_mut_ptr(), &mut count) } != -1 {
            groups.truncate(count as usize);
            return groups;
        }
    }
}

pub fn getlogin() -> Result<Vec<u8>> {
    unsafe extern "C" {
        fn getlogin_r(buffer: *mut c_char, size: usize) -> i32;
    }
    let mut name = [0u8; 257];
    // SAFETY: the length is the buffer's.
    check_returned(unsafe { getlogin_r(name.as_mut_ptr().cast(), name.len()) })?;
    Ok(crate::until_nul(&name))
}

type Field = Option<Vec<u8>>;

pub struct User {
    pub name: Field,
    pub password: Field,
    pub id: u32,
    pub group: u32,
    pub description: Field,
    pub home: Field,
    pub shell: Field,
}

pub struct Group {
    pub name: Field,
    pub password: Field,
    pub id: u32,
    pub members: Vec<Vec<u8>>,
}

#[derive(Clone, Copy)]
pub enum Key<'a> {
    Id(u32),
    Name(&'a CStr),
}

/// The C library has one cursor for each database.
static ENUMERATION: Mutex<()> = Mutex::new(());

impl User {
    /// # Safety
    /// `record` must be one that the C library filled in, with its strings still there.
    unsafe fn copy(record: &c::passwd) -> Self {
        let strings = [record.pw_name, record.pw_passwd, record.pw_gecos, record.pw_dir, record.pw_shell];
        // SAFETY: the caller's promise.
        let [name, password, description, home, shell] = strings.map(|text| unsafe { copy_string(text) });
        Self { name, password, id: record.pw_uid, group: record.pw_gid, description, home, shell }
    }

    pub fn find(key: Key) -> Option<Self> {
        // SAFETY: `look_up` passes a buffer with its size, and copies the record while that buffer lives.
        unsafe {
            look_up(Self::copy, |record, buffer, size, found| match key {
                Key::Id(id) => c::getpwuid_r(id, record, buffer, size, found),
                Key::Name(name) => c::getpwnam_r(name.as_ptr(), record, buffer, size, found),
            })
        }
    }

    pub fn all() -> Vec<Self> {
        let _cursor = ENUMERATION.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: each record is copied before the next call, which only this thread can make.
        unsafe {
            c::setpwent();
            let users = std::iter::from_fn(|| c::getpwent().as_ref().map(|record| Self::copy(record))).collect();
            c::endpwent();
            users
        }
    }
}

impl Group {
    /// # Safety
    /// `record` must be one that the C library filled in, with its strings still there.
    unsafe fn copy(record: &c::group) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let members = until_null(record.gr_mem).filter_map(|name| copy_string(name)).collect();
            Self {
                name: copy_string(record.gr_name),
                password: copy_string(record.gr_passwd),
                id: record.gr_gid,
                members,
            }
        }
    }

    pub fn find(key: Key) -> Option<Self> {
        // SAFETY: `look_up` passes a buffer with its size, and copies the record while that buffer lives.
        unsafe {
            look_up(Self::copy, |record, buffer, size, found| match key {
                Key::Id(id) => c::getgrgid_r(id, record, buffer, size, found),
                Key::Name(name) => c::getgrnam_r(name.as_ptr(), record, buffer, size, found),
            })
        }
    }

    pub fn all() -> Vec<Self> {
        let _cursor = ENUMERATION.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: each record is copied before the next call, which only this thread can make.
        unsafe {
            c::setgrent();
            let groups = std::iter::from_fn(|| c::getgrent().as_ref().map(|record| Self::copy(record))).collect();
            c::endgrent();
            groups
        }
    }
}

/// Runs a function of the `getpwnam_r` family, with a buffer that grows until the record fits.
///
/// # Safety
/// When `call` sets its last argument, the record must be fit for `copy`.
pub(crate) unsafe fn look_up<R: Plain, T>(
    copy: unsafe fn(&R) -> T,
    mut call: impl FnMut(&mut R, *mut c_char, usize, &mut *mut R) -> i32,
) -> Option<T> {
    let mut buffer = vec![0; 1024];
    loop {
        let (mut record, mut found) = (R::zeroed(), ptr::null_mut());
        if Errno(call(&mut record, buffer.as_mut_ptr(), buffer.len(), &mut found)) != Errno::RANGE {
            // SAFETY: the caller's promise.
            return (!found.is_null()).then(|| unsafe { copy(&record) });
        }
        buffer.resize(buffer.len() * 2, 0);
    }
}
