//! The hash functions that can be asked for by name.

use crate::hasher::{Algorithm, Fixed};

pub struct Kind {
    /// As Python spells it.
    pub name: &'static str,
    /// As its standard and OpenSSL spell it.
    pub standard_name: &'static str,
    pub block_size: usize,
    /// Zero if the output is extendable.
    pub digest_size: usize,
    pub start: fn() -> Box<dyn Algorithm>,
    /// Hashes a whole input.
    pub hash: fn(data: &[u8], out: &mut [u8]),
}

macro_rules! kinds {
    ($($static:ident: $name:literal, $standard_name:literal, $block_size:literal, $digest_size:literal, $state:expr;)*) => {
        $(
            pub static $static: Kind = Kind {
                name: $name,
                standard_name: $standard_name,
                block_size: $block_size,
                digest_size: $digest_size,
                start: || Box::new($state),
                hash: |data, out| {
                    let mut state = $state;
                    state.absorb(data);
                    state.squeeze(out);
                },
            };
        )*

        pub static ALL: &[&Kind] = &[$(&$static),*];
    };
}

kinds! {
    SHA256: "sha256", "SHA-256", 64, 32, Fixed::<sha2::Sha256>::default();
    SHA1: "sha1", "SHA-1", 64, 20, Fixed::<sha1::Sha1>::default();
    MD5: "md5", "MD5", 64, 16, Fixed::<md5::Md5>::default();
    SHA512: "sha512", "SHA-512", 128, 64, Fixed::<sha2::Sha512>::default();
    SHA224: "sha224", "SHA-224", 64, 28, Fixed::<sha2::Sha224>::default();
    SHA384: "sha384", "SHA-384", 128, 48, Fixed::<sha2::Sha384>::default();
    SHA512_224: "sha512_224", "SHA-512/224", 128, 28, Fixed::<sha2::Sha512_224>::default();
    SHA512_256: "sha512_256", "SHA-512/256", 128, 32, Fixed::<sha2::Sha512_256>::default();
    SHA3_224: "sha3_224", "SHA3-224", 144, 28, Fixed::<sha3::Sha3_224>::default();
    SHA3_256: "sha3_256", "SHA3-256", 136, 32, Fixed::<sha3::Sha3_256>::default();
    SHA3_384: "sha3_384", "SHA3-384", 104, 48, Fixed::<sha3::Sha3_384>::default();
    SHA3_512: "sha3_512", "SHA3-512", 72, 64, Fixed::<sha3::Sha3_512>::default();
    SHAKE_128: "shake_128", "SHAKE-128", 168, 0, shake::Shake128::default();
    SHAKE_256: "shake_256", "SHAKE-256", 136, 0, shake::Shake256::default();
    BLAKE2B: "blake2b", "BLAKE2B-512", 128, 64, (blake2b_simd::State::new(), 64usize);
    BLAKE2S: "blake2s", "BLAKE2S-256", 64, 32, (blake2s_simd::State::new(), 32usize);
    RIPEMD160: "ripemd160", "RIPEMD-160", 64, 20, Fixed::<ripemd::Ripemd160>::default();
    SM3: "sm3", "SM3", 64, 32, Fixed::<sm3::Sm3>::default();
    MD5_SHA1: "md5-sha1", "MD5-SHA1", 64, 36, Md5AndSha1::default();
}

/// By either name, or the standard one with `SHA2` for `SHA`, in any letter case.
pub fn find(name: &str) -> Option<&'static Kind> {
    let after = |prefix: &str| {
        name.get(..prefix.len()).filter(|it| it.eq_ignore_ascii_case(prefix)).map(|_| &name[prefix.len()..])
    };
    let is_sha2_name =
        |kind: &Kind| after("SHA2-").is_some_and(|size| kind.standard_name.strip_prefix("SHA-") == Some(size));
    let is_named = |kind: &&Kind| kind.name.eq_ignore_ascii_case(name) || kind.standard_name.eq_ignore_ascii_case(name);
    ALL.iter().copied().find(is_named).or_else(|| ALL.iter().copied().find(|kind| is_sha2_name(kind)))
}

/// Both digests, one after the other, as TLS 1.1 signed them.
#[derive(Clone, Default)]
struct Md5AndSha1(Fixed<md5::Md5>, Fixed<sha1::Sha1>);

impl Algorithm for Md5AndSha1 {
    fn absorb(&mut self, data: &[u8]) {
        self.0.absorb(data);
        self.1.absorb(data);
    }

    fn squeeze(&self, out: &mut [u8]) {
        let (first, second) = out.split_at_mut(self.0.digest_size());
        self.0.squeeze(first);
        self.1.squeeze(second);
    }

    fn digest_size(&self) -> usize {
        self.0.digest_size() + self.1.digest_size()
    }

    fn duplicate(&self) -> Box<dyn Algorithm> {
        Box::new(self.clone())
    }
}
