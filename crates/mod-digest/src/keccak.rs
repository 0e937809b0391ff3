//! SHA-3 and SHAKE.

use crate::hasher::{Algorithm, Fixed, GIL_RELEASE_SIZE, Hasher, fixed_digest_methods, hash_class};
use digest::{ExtendableOutput, Update};
use taipan_core::prelude::*;

native_module!(SHA3, "_sha3", "The SHA-3 and SHAKE hash functions. Use them through `hashlib`.");

const STATE_BITS: usize = 1600;

#[module_init(SHA3)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add("implementation", "RustCrypto");
    module.add("_GIL_MINSIZE", GIL_RELEASE_SIZE);
    Ok(())
}

impl<const RATE: usize> Algorithm for shake::Shake<RATE> {
    fn absorb(&mut self, data: &[u8]) {
        self.update(data);
    }

    fn squeeze(&self, out: &mut [u8]) {
        self.clone().finalize_xof_into(out);
    }

    fn digest_size(&self) -> usize {
        0
    }

    fn duplicate(&self) -> Box<dyn Algorithm> {
        Box::new(self.clone())
    }
}

fn checked_length(t: &Thread, length: &Value) -> PyResult<usize> {
    match number::to_i128_clamped(t, length)? {
        ..0 => raise!(t, ValueError, "Cannot convert negative int"),
        length @ 0..0x2000_0000 => Ok(length as usize),
        0x2000_0000..0x1_0000_0000_0000_0000 => raise!(t, ValueError, "length is too large"),
        _ => raise!(t, OverflowError, "Python int too large for C unsigned long"),
    }
}

macro_rules! extendable_digest_methods {
    ($class:ident) => {
        const _: () = {
            /// The first length bytes of the hash of the data so far.
            #[method($class, "digest(self, /, length)")]
            fn digest(t: &Thread, this: &$class, length: &Value) -> PyResult<Ref<Bytes>> {
                this.hasher.digest(t, checked_length(t, length)?)
            }

            /// The first length bytes of the hash of the data so far, in hexadecimal.
            #[method($class, "hexdigest(self, /, length)")]
            fn hex_digest(t: &Thread, this: &$class, length: &Value) -> PyResult<Ref<Str>> {
                this.hasher.hex_digest(t, checked_length(t, length)?)
            }
        };
    };
}

macro_rules! sponges {
    ($($class:ident, $class_name:literal, $name:literal, $algorithm:ty, $capacity:literal, $suffix:literal, $digest_methods:ident, $signature:literal;)*) => {$(
        hash_class!($class, $class_name, $name, block = (STATE_BITS - $capacity) / 8);
        $digest_methods!($class);

        const _: () = {
            #[slot($class, new, $signature)]
            fn new(t: &Thread, _class: &Type, data: Option<&Value>, _for_security: bool, string: Option<&Value>) -> PyResult<Ref<$class>> {
                Hasher::new(t, Box::new(<$algorithm>::default()), data, string).map($class::new)
            }

            #[getter($class, "_capacity_bits")]
            fn capacity_bits() -> usize {
                $capacity
            }

            #[getter($class, "_rate_bits")]
            fn rate_bits() -> usize {
                STATE_BITS - $capacity
            }

            #[getter($class, "_suffix")]
            fn suffix() -> Ref<Bytes> {
                Bytes::new(&[$suffix])
            }

            #[module_init(SHA3)]
            fn add_class(_t: &Thread, module: &Module) -> PyResult<()> {
                module.add_class::<$class>();
                Ok(())
            }
        };
    )*};
}

sponges! {
    Sha3x224, "_sha3.sha3_224", "sha3_224", Fixed<sha3::Sha3_224>, 448, 0x06, fixed_digest_methods,
        "sha3_224(data=b'', *, usedforsecurity=True, string=None)";
    Sha3x256, "_sha3.sha3_256", "sha3_256", Fixed<sha3::Sha3_256>, 512, 0x06, fixed_digest_methods,
        "sha3_256(data=b'', *, usedforsecurity=True, string=None)";
    Sha3x384, "_sha3.sha3_384", "sha3_384", Fixed<sha3::Sha3_384>, 768, 0x06, fixed_digest_methods,
        "sha3_384(data=b'', *, usedforsecurity=True, string=None)";
    Sha3x512, "_sha3.sha3_512", "sha3_512", Fixed<sha3::Sha3_512>, 1024, 0x06, fixed_digest_methods,
        "sha3_512(data=b'', *, usedforsecurity=True, string=None)";
    Shake128, "_sha3.shake_128", "shake_128", shake::Shake128, 256, 0x1f, extendable_digest_methods,
        "shake_128(data=b'', *, usedforsecurity=True, string=None)";
    Shake256, "_sha3.shake_256", "shake_256", shake::Shake256, 512, 0x1f, extendable_digest_methods,
        "shake_256(data=b'', *, usedforsecurity=True, string=None)";
}
