//! Deriving keys from passwords.

use super::choice::Fresh;
use super::evp::OpenSsl;
use super::{HASHLIB, named, raise_code};
use crate::crypto::import_error;
use taipan_core::prelude::*;
use taipan_mod_digest::hmac;
use taipan_mod_os::convert::unsigned;

fn positive(t: &Thread, number: i64, name: &str) -> PyResult<usize> {
    match i32::try_from(number.max(0)) {
        Ok(0) => raise!(t, ValueError, "{name} must be greater than 0."),
        Ok(number) => Ok(number as usize),
        Err(_) => raise!(t, OverflowError, "{name} is too great."),
    }
}

/// A key of dklen bytes, or as long as the digest, by PBKDF2 with HMAC (RFC 8018).
#[function(HASHLIB, "pbkdf2_hmac(hash_name, password, salt, iterations, dklen=None)")]
fn pbkdf2(
    t: &Thread,
    name: &str,
    password: Buffer,
    salt: Buffer,
    rounds: i64,
    len: Option<i64>,
) -> PyResult<Ref<Bytes>> {
    let Fresh { block_size, algorithm, .. } = named(t, name, Fresh::chained)?;
    let (rounds, digest_size) = (positive(t, rounds, "iteration value")?, algorithm.digest_size());
    let len = len.map_or(Ok(digest_size), |len| positive(t, len, "key length"))?;
    let (state, salt) = (hmac::State::new(t, algorithm, block_size, password.as_slice())?, salt.as_slice());
    Bytes::overwrite(t, len, |key| t.without_gil(|| state.pbkdf2(salt, rounds, key)))
}

/// A key of dklen bytes by scrypt (RFC 7914), using at most maxmem bytes, or for 0 about 32 MiB.
#[function(HASHLIB, "scrypt(password, *, salt, n, r, p, maxmem=0, dklen=64)")]
#[expect(clippy::too_many_arguments, reason = "the signature is Python's")]
fn scrypt(
    t: &Thread,
    password: Buffer,
    salt: Buffer,
    cost: &Value,
    block_size: &Value,
    parallelism: &Value,
    memory_limit: i64,
    len: i64,
) -> PyResult<Ref<Bytes>> {
    const MOST: i64 = i32::MAX as i64;
    let convert = |value| unsigned::<u64>(t, value, "unsigned long");
    let (cost, block_size, parallelism) = (convert(cost)?, convert(block_size)?, convert(parallelism)?);
    if cost < 2 || !cost.is_power_of_two() {
        raise!(t, ValueError, "n must be a power of 2.");
    }
    if !(0..=MOST).contains(&memory_limit) {
        raise!(t, ValueError, "maxmem must be positive and smaller than {MOST}");
    }
    if !(1..=MOST).contains(&len) {
        raise!(t, ValueError, "dklen must be greater than 0 and smaller than {MOST}");
    }
    if block_size == 0 || parallelism == 0 {
        raise!(t, ValueError, "Invalid parameter combination for n, r, p, maxmem.");
    }
    let library = OpenSsl::open().map_err(|missing| import_error(t, missing))?;
    let (password, salt, mut outcome) = (password.as_slice(), salt.as_slice(), Ok(()));
    let parameters = [cost, block_size, parallelism, memory_limit as u64];
    let key = Bytes::build(t, len as usize, |key| {
        outcome = t.without_gil(|| library.scrypt(password, salt, parameters, key))
    })?;
    outcome.map(|()| key).map_err(|code| raise_code(t, exception::ValueError::static_type(), code))
}
