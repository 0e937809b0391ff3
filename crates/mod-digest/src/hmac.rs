//! HMAC (RFC 2104) over any hash function, PBKDF2 over that, and the module `_hmac`.

use crate::catalog::{self, Kind};
use crate::hasher::{Algorithm, GIL_RELEASE_SIZE, Hasher, with_data};
use std::borrow::Cow;
use taipan_core::prelude::*;

pub struct State {
    inner: Box<dyn Algorithm>,
    outer: Box<dyn Algorithm>,
}

impl State {
    /// `fresh` has seen no data.
    pub fn new(t: &Thread, fresh: Box<dyn Algorithm>, block_size: usize, key: &[u8]) -> PyResult<Self> {
        let (digest_size, mut block) = (fresh.digest_size(), [0; 256]);
        let Some(block) = block.get_mut(..block_size).filter(|_| (1..=block_size).contains(&digest_size)) else {
            raise!(t, ValueError, "HMAC needs a hash function whose digest has a fixed size");
        };
        if key.len() > block_size {
            let mut shortener = fresh.duplicate();
            shortener.absorb(key);
            shortener.squeeze(&mut block[..digest_size]);
        } else {
            block[..key.len()].copy_from_slice(key);
        }
        let mut state = Self { inner: fresh.duplicate(), outer: fresh };
        block.iter_mut().for_each(|byte| *byte ^= 0x36);
        state.inner.absorb(block);
        block.iter_mut().for_each(|byte| *byte ^= 0x36 ^ 0x5c);
        state.outer.absorb(block);
        Ok(state)
    }

    /// Fills `key` as RFC 8018 says. The state has seen nothing but the password.
    pub fn pbkdf2(&self, salt: &[u8], rounds: usize, key: &mut [u8]) {
        let mut link = vec![0; self.digest_size()];
        for (part, index) in key.chunks_mut(link.len()).zip(1u32..) {
            let mut first = self.duplicate();
            first.absorb(salt);
            first.absorb(&index.to_be_bytes());
            first.squeeze(&mut link);
            part.copy_from_slice(&link[..part.len()]);
            for _ in 1..rounds {
                self.inner.rehash(&mut link);
                self.outer.rehash(&mut link);
                part.iter_mut().zip(&link).for_each(|(sum, byte)| *sum ^= byte);
            }
        }
    }
}

impl Algorithm for State {
    fn absorb(&mut self, data: &[u8]) {
        self.inner.absorb(data);
    }

    fn squeeze(&self, out: &mut [u8]) {
        self.inner.squeeze(out);
        self.outer.rehash(out);
    }

    fn digest_size(&self) -> usize {
        self.outer.digest_size()
    }

    fn duplicate(&self) -> Box<dyn Algorithm> {
        Box::new(Self { inner: self.inner.duplicate(), outer: self.outer.duplicate() })
    }
}

/// The contents of an HMAC object.
pub struct Keyed {
    /// That of the hash function.
    pub name: Cow<'static, str>,
    pub block_size: usize,
    pub hasher: Hasher,
}

impl Keyed {
    pub fn new(name: Cow<'static, str>, block_size: usize, state: State) -> Self {
        Self { name, block_size, hasher: Hasher::of(Box::new(state)) }
    }

    pub fn copy(&self) -> Self {
        Self { name: self.name.clone(), block_size: self.block_size, hasher: self.hasher.copy() }
    }

    pub fn digest_of(self, t: &Thread, message: &[u8]) -> PyResult<Ref<Bytes>> {
        self.hasher.absorb(t, message);
        self.hasher.digest(t, self.hasher.digest_size())
    }
}

/// Declares a class of HMAC objects. The core's prelude must be in scope.
#[macro_export]
macro_rules! hmac_class {
    ($class:ident, $name:literal) => {
        /// The running authentication code of the message given so far.
        #[class($name)]
        struct $class {
            header: Header,
            #[untraced]
            keyed: $crate::hmac::Keyed,
        }

        impl $class {
            fn start(t: &Thread, keyed: $crate::hmac::Keyed, message: Option<&Value>) -> PyResult<Ref<Self>> {
                message.and_then(Value::unless_none).map_or(Ok(()), |message| keyed.hasher.update(t, message))?;
                Ok(Self { header: Header::new(), keyed }.allocate())
            }
        }

        const _: () = {
            /// Add the contents of a bytes-like object to the message.
            #[method($class, "update(self, /, msg)")]
            fn update(t: &Thread, this: &$class, data: &Value) -> PyResult<()> {
                this.keyed.hasher.update(t, data)
            }

            /// An independent HMAC object in the same state.
            #[method($class, "copy(self, /)")]
            fn copy(t: &Thread, this: &$class) -> PyResult<Ref<$class>> {
                $class::start(t, this.keyed.copy(), None)
            }

            /// The code of the message so far, as bytes.
            #[method($class, "digest(self, /)")]
            fn digest(t: &Thread, this: &$class) -> PyResult<Ref<Bytes>> {
                this.keyed.hasher.digest(t, digest_size(this))
            }

            /// The code of the message so far, in hexadecimal.
            #[method($class, "hexdigest(self, /)")]
            fn hex_digest(t: &Thread, this: &$class) -> PyResult<Ref<Str>> {
                this.keyed.hasher.hex_digest(t, digest_size(this))
            }

            #[getter($class, "name")]
            fn name(this: &$class) -> String {
                format!("hmac-{}", this.keyed.name)
            }

            #[getter($class, "block_size")]
            fn block_size(this: &$class) -> usize {
                this.keyed.block_size
            }

            #[getter($class, "digest_size")]
            fn digest_size(this: &$class) -> usize {
                this.keyed.hasher.digest_size()
            }

            #[slot($class, repr)]
            fn repr(this: &$class) -> String {
                format!("<{} HMAC object @ {this:p}>", this.keyed.name)
            }
        };
    };
}

native_module!(HMAC, "_hmac", "HMAC over the built-in hash functions. Use it through `hmac`.");

hmac_class!(Hmac, "_hmac.HMAC");

/// There is no such hash function.
#[class("_hmac.UnknownHashError", base = exception::ValueError, subclassable)]
struct UnknownHashError;

#[module_init(HMAC)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<Hmac>();
    module.add_class::<UnknownHashError>();
    module.add("_GIL_MINSIZE", GIL_RELEASE_SIZE);
    Ok(())
}

fn named(t: &Thread, name: &Value) -> PyResult<&'static Kind> {
    match name.downcast::<Str>().and_then(Str::as_ascii).and_then(catalog::find).filter(|kind| kind.digest_size > 0) {
        Some(kind) => Ok(kind),
        None => raise!(t, class = UnknownHashError::static_type(), "unsupported hash type: {}", ops::repr(t, name)?),
    }
}

fn keyed(t: &Thread, kind: &Kind, key: &Value) -> PyResult<Keyed> {
    let state = with_data(t, key, |key| State::new(t, (kind.start)(), kind.block_size, key))?;
    Ok(Keyed::new(kind.name.into(), kind.block_size, state))
}

fn compute(t: &Thread, kind: &Kind, key: &Value, message: &Value) -> PyResult<Ref<Bytes>> {
    with_data(t, message, |message| keyed(t, kind, key)?.digest_of(t, message))
}

/// A new HMAC object, over the hash function that digestmod names.
#[function(HMAC, "new(key, msg=None, digestmod=None)")]
fn new(t: &Thread, key: &Value, message: Option<&Value>, name: Option<&Value>) -> PyResult<Ref<Hmac>> {
    let Some(name) = name else { raise!(t, TypeError, "new() missing 1 required argument 'digestmod'") };
    Hmac::start(t, keyed(t, named(t, name)?, key)?, message)
}

/// The HMAC of one message, over the hash function that digest names.
#[function(HMAC, "compute_digest(key, msg, digest)")]
fn compute_named(t: &Thread, key: &Value, message: &Value, name: &Value) -> PyResult<Ref<Bytes>> {
    compute(t, named(t, name)?, key, message)
}

macro_rules! one_message_functions {
    ($($kind:ident $signature:literal)*) => {$(
        const _: () = {
            /// The HMAC of one message.
            #[function(HMAC, $signature)]
            fn compute_one(t: &Thread, key: &Value, message: &Value) -> PyResult<Ref<Bytes>> {
                compute(t, &catalog::$kind, key, message)
            }
        };
    )*};
}

one_message_functions! {
    MD5 "compute_md5(key, msg, /)"
    SHA1 "compute_sha1(key, msg, /)"
    SHA224 "compute_sha224(key, msg, /)"
    SHA256 "compute_sha256(key, msg, /)"
    SHA384 "compute_sha384(key, msg, /)"
    SHA512 "compute_sha512(key, msg, /)"
    SHA3_224 "compute_sha3_224(key, msg, /)"
    SHA3_256 "compute_sha3_256(key, msg, /)"
    SHA3_384 "compute_sha3_384(key, msg, /)"
    SHA3_512 "compute_sha3_512(key, msg, /)"
    BLAKE2S "compute_blake2s_32(key, msg, /)"
    BLAKE2B "compute_blake2b_32(key, msg, /)"
}
