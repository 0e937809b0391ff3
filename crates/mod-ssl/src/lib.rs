//! `_ssl` and `_hashlib`, on the system's OpenSSL.
