//! Which implementation of a hash function to run.
//!
//! Ours start at once and need no library, which takes milliseconds to open. OpenSSL's are faster on long inputs.

use super::evp::OpenSsl;
use std::borrow::Cow;
use std::ffi::CString;
use taipan_mod_digest::catalog::Kind;
use taipan_mod_digest::hasher::Algorithm;

/// An input is long from this many bytes on.
const LONG: usize = 2048;

/// A hash function that has seen no data.
pub struct Fresh {
    pub name: Cow<'static, str>,
    pub block_size: usize,
    pub algorithm: Box<dyn Algorithm>,
}

impl Fresh {
    /// For many short inputs.
    pub fn built_in(kind: &'static Kind) -> Self {
        Self { name: kind.name.into(), block_size: kind.block_size, algorithm: (kind.start)() }
    }

    /// For a long chain of short inputs.
    pub fn chained(kind: &'static Kind) -> Self {
        match (kind.name == "sha512").then(super::sha512::Sha512::new).flatten() {
            Some(state) => Self { algorithm: Box::new(state), ..Self::built_in(kind) },
            None => Self::built_in(kind),
        }
    }

    /// For one input of any length.
    pub fn adaptive(kind: &'static Kind) -> Self {
        let is_ours_as_fast = kind.name.starts_with("blake2")
            || (matches!(kind.name, "sha1" | "sha224" | "sha256") && is_x86_feature_detected!("sha"));
        if is_ours_as_fast {
            return Self::built_in(kind);
        }
        let algorithm = Box::new(Adaptive::Short(kind, Vec::new()));
        Self { name: kind.name.into(), block_size: kind.block_size, algorithm }
    }
}

enum Adaptive {
    /// The input so far.
    Short(&'static Kind, Vec<u8>),
    Long(Box<dyn Algorithm>),
}

fn start_long(kind: &Kind) -> Box<dyn Algorithm> {
    let name = CString::new(kind.standard_name).expect("it has no zeros");
    match OpenSsl::open().ok().and_then(|library| library.start(&name).ok()) {
        Some((state, ..)) => Box::new(state),
        None => (kind.start)(),
    }
}

impl Algorithm for Adaptive {
    fn absorb(&mut self, data: &[u8]) {
        match self {
            Self::Long(algorithm) => algorithm.absorb(data),
            Self::Short(_, held) if held.len() + data.len() < LONG => held.extend_from_slice(data),
            Self::Short(kind, held) => {
                let mut algorithm = start_long(kind);
                algorithm.absorb(held);
                algorithm.absorb(data);
                *self = Self::Long(algorithm);
            }
        }
    }

    fn squeeze(&self, out: &mut [u8]) {
        match self {
            Self::Long(algorithm) => algorithm.squeeze(out),
            Self::Short(kind, held) => (kind.hash)(held, out),
        }
    }

    fn digest_size(&self) -> usize {
        match self {
            Self::Long(algorithm) => algorithm.digest_size(),
            Self::Short(kind, _) => kind.digest_size,
        }
    }

    fn duplicate(&self) -> Box<dyn Algorithm> {
        match self {
            Self::Long(algorithm) => algorithm.duplicate(),
            Self::Short(kind, held) => Box::new(Self::Short(kind, held.clone())),
        }
    }
}
