//! The hash functions behind `hashlib`: `_md5`, `_sha1`, `_sha2`, `_sha3` and `_blake2`.

#![forbid(unsafe_code)]

mod blake2;
mod hasher;
mod keccak;
mod merkle_damgard;
