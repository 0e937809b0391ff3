//! Facts about the machine, and its randomness.

use crate::errno::check_ambiguous;
use crate::fd::append_with;
use crate::{Result, c, check, filled, until_nul};

/// The system, host, release, version and machine.
pub fn uname() -> Result<[Vec<u8>; 5]> {
    // SAFETY: the pointer comes from a reference.
    let names: c::utsname = filled(|names| unsafe { c::uname(names) })?;
    let fields = [names.sysname, names.nodename, names.release, names.version, names.machine];
    Ok(fields.map(|field| until_nul(&field.map(|byte| byte as u8))))
}

pub fn sethostname(name: &[u8]) -> Result<()> {
    // SAFETY: the length is the slice's.
    check(unsafe { c::sethostname(name.as_ptr().cast(), name.len()) }).map(drop)
}

pub fn sysconf(name: i32) -> Result<i64> {
    // SAFETY: the argument is a number.
    check_ambiguous(|| unsafe { c::sysconf(name) })
}

pub fn confstr(name: i32) -> Result<Option<Vec<u8>>> {
    // SAFETY: with no buffer it only reports the size, terminator included, or zero if there is no value.
    let length = check_ambiguous(|| unsafe { c::confstr(name, std::ptr::null_mut(), 0) } as isize - 1)?;
    Ok(usize::try_from(length).ok().map(|length| {
        let mut value = vec![0u8; length + 1];
        // SAFETY: the length is the buffer's.
        unsafe { c::confstr(name, value.as_mut_ptr().cast(), value.len()) };
        until_nul(&value)
    }))
}

pub fn load_average() -> Option<[f64; 3]> {
    let mut load = [0.0; 3];
    // SAFETY: there is room for three.
    (unsafe { c::getloadavg(load.as_mut_ptr(), 3) } == 3).then_some(load)
}

/// Appends up to `limit` random bytes.
pub fn random_more(buffer: &mut Vec<u8>, limit: usize, flags: u32) -> Result<usize> {
    // SAFETY: the length is the slice's, and the call reports what it wrote.
    unsafe { append_with(buffer, limit, |spare| c::getrandom(spare.as_mut_ptr().cast(), spare.len(), flags)) }
}
