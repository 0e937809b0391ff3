//! Cipher suites, as Python sees them. They are static data in the library.

use super::sys::*;
use crate::crypto::text;
use std::ptr::null_mut;
use taipan_core::prelude::*;

/// The name, the protocol that introduced it, and its number of secret bits.
///
/// # Safety
/// `cipher` must be one of the library's.
pub unsafe fn summary(cipher: *const Cipher) -> Value {
    // SAFETY: the caller's promise.
    unsafe {
        let (name, version) = (text(SSL_CIPHER_get_name(cipher)), text(SSL_CIPHER_get_version(cipher)));
        (name, version, SSL_CIPHER_get_bits(cipher, null_mut())).into()
    }
}

/// # Safety
/// `cipher` must be one of the library's.
pub unsafe fn details(cipher: *const Cipher) -> Value {
    let (details, mut algorithm_bits, mut line) = (Dict::new(), 0, [0; 512]);
    let add = |key, value: Value| details.set_str(&Str::interned(key), value);
    // SAFETY: the caller's promise, and the description is terminated within the buffer.
    unsafe {
        let description = text(SSL_CIPHER_description(cipher, line.as_mut_ptr(), line.len() as i32));
        add("id", SSL_CIPHER_get_id(cipher).into());
        add("name", text(SSL_CIPHER_get_name(cipher)).into());
        add("protocol", text(SSL_CIPHER_get_version(cipher)).into());
        add("description", description.as_deref().map(|text| text.trim_end_matches('\n')).into());
        add("strength_bits", SSL_CIPHER_get_bits(cipher, &mut algorithm_bits).into());
        add("alg_bits", algorithm_bits.into());
        add("aead", (SSL_CIPHER_is_aead(cipher) != 0).into());
        for (key, nid) in [
            ("symmetric", SSL_CIPHER_get_cipher_nid(cipher)),
            ("digest", SSL_CIPHER_get_digest_nid(cipher)),
            ("kea", SSL_CIPHER_get_kx_nid(cipher)),
            ("auth", SSL_CIPHER_get_auth_nid(cipher)),
        ] {
            add(key, (nid != 0).then(|| text(OBJ_nid2ln(nid))).into());
        }
    }
    details.into()
}
