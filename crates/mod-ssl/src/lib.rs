//! `_ssl` and `_hashlib`, on the system's OpenSSL.

mod crypto;
mod hash;
mod tls;
