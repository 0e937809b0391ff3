//! The hash functions behind `hashlib`: `_md5`, `_sha1`, `_sha2`, `_sha3`, `_blake2` and `_hmac`.

#![forbid(unsafe_code)]

mod blake2;
pub mod catalog;
pub mod hasher;
pub mod hmac;
mod keccak;
mod merkle_damgard;
