//! MD5, SHA-1 and SHA-2, whose objects are made by functions.

use crate::hasher::{Fixed, GIL_RELEASE_SIZE, Hasher, fixed_digest_methods, hash_class};
use taipan_core::prelude::*;

native_module!(MD5, "_md5", "The MD5 hash function. Use it through `hashlib`.");
native_module!(SHA1, "_sha1", "The SHA-1 hash function. Use it through `hashlib`.");
native_module!(SHA2, "_sha2", "The SHA-2 hash functions. Use them through `hashlib`.");

macro_rules! hash_functions {
    ($($module:ident, $class:ident, $class_name:literal, $name:literal, $algorithm:ty, $block_size:literal, $signature:literal;)*) => {$(
        hash_class!($class, $class_name, $name, block = $block_size);
        fixed_digest_methods!($class);

        const _: () = {
            /// A new hash object, which starts with the given data.
            #[function($module, $signature)]
            fn new(t: &Thread, data: Option<&Value>, _for_security: bool, string: Option<&Value>) -> PyResult<Ref<$class>> {
                Hasher::new(t, Box::new(Fixed::<$algorithm>::default()), data, string).map($class::new)
            }

            #[module_init($module)]
            fn init(_t: &Thread, module: &Module) -> PyResult<()> {
                module.add(&format!("{}Type", $name.to_ascii_uppercase()), $class::static_type());
                module.add("_GIL_MINSIZE", GIL_RELEASE_SIZE);
                Ok(())
            }
        };
    )*};
}

hash_functions! {
    MD5, Md5, "_md5.md5", "md5", md5::Md5, 64,
        "md5(data=b'', *, usedforsecurity=True, string=None)";
    SHA1, Sha1, "_sha1.sha1", "sha1", sha1::Sha1, 64,
        "sha1(data=b'', *, usedforsecurity=True, string=None)";
    SHA2, Sha224, "_sha2.SHA224Type", "sha224", sha2::Sha224, 64,
        "sha224(data=b'', *, usedforsecurity=True, string=None)";
    SHA2, Sha256, "_sha2.SHA256Type", "sha256", sha2::Sha256, 64,
        "sha256(data=b'', *, usedforsecurity=True, string=None)";
    SHA2, Sha384, "_sha2.SHA384Type", "sha384", sha2::Sha384, 128,
        "sha384(data=b'', *, usedforsecurity=True, string=None)";
    SHA2, Sha512, "_sha2.SHA512Type", "sha512", sha2::Sha512, 128,
        "sha512(data=b'', *, usedforsecurity=True, string=None)";
}
