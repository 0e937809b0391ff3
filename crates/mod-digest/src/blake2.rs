//! BLAKE2b and BLAKE2s, with their keys, salts and tree parameters.

use crate::hasher::{Algorithm, GIL_RELEASE_SIZE, Hasher, fixed_digest_methods, hash_class};
use std::fmt::Display;
use std::ops::RangeInclusive;
use taipan_core::prelude::*;

native_module!(BLAKE2, "_blake2", "The BLAKE2 hash functions. Use them through `hashlib`.");

fn within(t: &Thread, value: i32, range: RangeInclusive<usize>, complaint: impl Display) -> PyResult<u8> {
    let checked = u8::try_from(value).ok().filter(|&value| range.contains(&value.into()));
    checked.ok_or_else(|| error!(t, ValueError, "{complaint}"))
}

fn at_most<'a>(t: &Thread, name: &str, bytes: &'a Buffer, most: usize) -> PyResult<&'a [u8]> {
    Some(bytes.as_slice())
        .filter(|bytes| bytes.len() <= most)
        .ok_or_else(|| error!(t, ValueError, "maximum {name} length is {most} bytes"))
}

fn unsigned(t: &Thread, name: &str, value: &Value, bits: u32) -> PyResult<u64> {
    match number::to_i128_clamped(t, value)? {
        ..0 => raise!(t, ValueError, "Cannot convert negative int"),
        value if value >> bits == 0 => Ok(value as u64),
        _ => raise!(t, OverflowError, "{name} is too large"),
    }
}

macro_rules! variant {
    ($class:ident, $class_name:literal, $name:literal, $library:ident, offset_bits = $offset_bits:literal, $signature:literal) => {
        hash_class!($class, $class_name, $name, block = $library::BLOCKBYTES);
        fixed_digest_methods!($class);

        const _: () = {
            use $library::{KEYBYTES, OUTBYTES, PERSONALBYTES, Params, SALTBYTES, State};

            const LIMITS: [(&str, usize); 4] = [
                ("SALT_SIZE", SALTBYTES),
                ("PERSON_SIZE", PERSONALBYTES),
                ("MAX_KEY_SIZE", KEYBYTES),
                ("MAX_DIGEST_SIZE", OUTBYTES),
            ];

            /// The state, and the size of its digest.
            impl Algorithm for (State, usize) {
                fn absorb(&mut self, data: &[u8]) {
                    self.0.update(data);
                }

                fn squeeze(&self, out: &mut [u8]) {
                    out.copy_from_slice(self.0.finalize().as_bytes());
                }

                fn digest_size(&self) -> usize {
                    self.1
                }

                fn duplicate(&self) -> Box<dyn Algorithm> {
                    Box::new(self.clone())
                }
            }

            #[slot($class, new, $signature)]
            #[expect(clippy::too_many_arguments, reason = "the signature is Python's")]
            fn new(
                t: &Thread,
                _class: &Type,
                data: Option<&Value>,
                digest_size: i32,
                key: Buffer,
                salt: Buffer,
                person: Buffer,
                fanout: i32,
                depth: i32,
                leaf_size: &Value,
                node_offset: &Value,
                node_depth: i32,
                inner_size: i32,
                last_node: bool,
                _for_security: bool,
                string: Option<&Value>,
            ) -> PyResult<Ref<$class>> {
                let variant = stringify!($class);
                let complaint = format_args!(
                    "digest_size for {variant} must be between 1 and {OUTBYTES} bytes, here it is {digest_size}"
                );
                let digest_size = within(t, digest_size, 1..=OUTBYTES, complaint)?.into();
                let inner_size = within(
                    t,
                    inner_size,
                    0..=OUTBYTES,
                    format_args!("inner_size must be between 0 and is {OUTBYTES}"),
                )?;
                let state = Params::new()
                    .hash_length(digest_size)
                    .salt(at_most(t, "salt", &salt, SALTBYTES)?)
                    .personal(at_most(t, "person", &person, PERSONALBYTES)?)
                    .fanout(within(t, fanout, 0..=255, "fanout must be between 0 and 255")?)
                    .max_depth(within(t, depth, 1..=255, "depth must be between 1 and 255")?)
                    .max_leaf_length(unsigned(t, "leaf_size", leaf_size, 32)? as u32)
                    .node_offset(unsigned(t, "node_offset", node_offset, $offset_bits)?)
                    .node_depth(within(t, node_depth, 0..=255, "node_depth must be between 0 and 255")?)
                    .inner_hash_length(inner_size.into())
                    .key(at_most(t, "key", &key, KEYBYTES)?)
                    .last_node(last_node)
                    .to_state();
                Hasher::new(t, Box::new((state, digest_size)), data, string).map($class::new)
            }

            #[class_init($class)]
            fn add_limits(_t: &Thread, namespace: &Dict) -> PyResult<()> {
                LIMITS.into_iter().for_each(|(name, limit)| namespace.set_str(&Str::interned(name), limit.into()));
                Ok(())
            }

            #[module_init(BLAKE2)]
            fn init(_t: &Thread, module: &Module) -> PyResult<()> {
                LIMITS
                    .into_iter()
                    .for_each(|(name, limit)| module.add(&format!("{}_{name}", $name.to_ascii_uppercase()), limit));
                module.add_class::<$class>();
                module.add("_GIL_MINSIZE", GIL_RELEASE_SIZE);
                Ok(())
            }
        };
    };
}

variant!(
    Blake2b,
    "_blake2.blake2b",
    "blake2b",
    blake2b_simd,
    offset_bits = 64,
    "blake2b(data=b'', *, digest_size=64, key=b'', salt=b'', person=b'', fanout=1, depth=1, leaf_size=0, node_offset=0, \
     node_depth=0, inner_size=0, last_node=False, usedforsecurity=True, string=None)"
);
variant!(
    Blake2s,
    "_blake2.blake2s",
    "blake2s",
    blake2s_simd,
    offset_bits = 48,
    "blake2s(data=b'', *, digest_size=32, key=b'', salt=b'', person=b'', fanout=1, depth=1, leaf_size=0, node_offset=0, \
     node_depth=0, inner_size=0, last_node=False, usedforsecurity=True, string=None)"
);
