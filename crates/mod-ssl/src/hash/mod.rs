//! `_hashlib`: hash functions by name, HMAC and key derivation. OpenSSL is opened only when it is of use.

mod choice;
mod derive;
mod evp;
mod sha512;

use crate::crypto::ErrorCode;
use choice::Fresh;
use evp::OpenSsl;
use std::borrow::Cow;
use std::ffi::CString;
use taipan_core::dict::MappingProxy;
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;
use taipan_mod_digest::catalog::{self, Kind};
use taipan_mod_digest::hasher::{GIL_RELEASE_SIZE, Hasher};
use taipan_mod_digest::{hmac, hmac_class};

native_module!(HASHLIB, "_hashlib", "Hash functions, HMAC and key derivation. Use them through `hashlib` and `hmac`.");

/// There is no such hash function.
#[class("_hashlib.UnsupportedDigestmodError", base = exception::ValueError, subclassable)]
struct Unsupported;

/// The name of the function that each constructor makes.
static CONSTRUCTORS: PerInterpreter<Ref<Dict>> = PerInterpreter::new(Dict::new);

#[module_init(HASHLIB)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    for kind in catalog::ALL {
        if let Some(constructor) = module.dict().get_str(&Str::new(&format!("openssl_{}", kind.name))) {
            CONSTRUCTORS.set(t, constructor, kind.name.into())?;
        }
    }
    let names: Vec<_> = catalog::ALL.iter().map(|kind| kind.name.into()).collect();
    module.add("openssl_md_meth_names", FrozenSet::from_items(t, &names)?);
    module.add("_constructors", MappingProxy::new(CONSTRUCTORS.to_value()));
    module.add("_GIL_MINSIZE", GIL_RELEASE_SIZE);
    module.add_class::<Hash>();
    module.add_class::<ExtendableHash>();
    module.add_class::<Hmac>();
    module.add_class::<Unsupported>();
    Ok(())
}

#[cold]
fn raise_code(t: &Thread, class: &Type, code: ErrorCode) -> Raised {
    match code.library_text().zip(code.reason_text()) {
        Some((library, reason)) => error!(t, class = class, "[{library}] {reason}"),
        None => error!(t, class = class, "no reason supplied"),
    }
}

/// A function of ours, started by `start`, or else one that only the system's OpenSSL has.
fn named(t: &Thread, name: &str, start: fn(&'static Kind) -> Fresh) -> PyResult<Fresh> {
    if let Some(kind) = catalog::find(name) {
        return Ok(start(kind));
    }
    let class = Unsupported::static_type();
    let library =
        OpenSsl::open().map_err(|missing| error!(t, class = class, "unsupported hash type {name}: {missing}"))?;
    let Ok(name) = CString::new(name) else { raise!(t, ValueError, "embedded null character") };
    let (state, name, block_size) = library.start(&name).map_err(|code| raise_code(t, class, code))?;
    let name = name.to_string_lossy().to_ascii_lowercase();
    Ok(catalog::find(&name).map_or_else(|| Fresh { name: name.into(), block_size, algorithm: Box::new(state) }, start))
}

/// The running hash of the data given so far.
#[class("_hashlib.HASH", subclassable)]
struct Hash {
    header: Header,
    #[untraced]
    hasher: Hasher,
    #[untraced]
    name: Cow<'static, str>,
    block_size: usize,
}

/// The running hash of the data given so far, whose digest has any length.
#[class("_hashlib.HASHXOF", base = Hash, subclassable)]
struct ExtendableHash;

impl Hash {
    fn start(t: &Thread, fresh: Fresh, data: Option<&Value>, string: Option<&Value>) -> PyResult<Ref<Self>> {
        let Fresh { name, block_size, algorithm } = fresh;
        let class = if algorithm.digest_size() == 0 { ExtendableHash::static_type() } else { Self::static_type() };
        let hasher = Hasher::new(t, algorithm, data, string)?;
        Ok(Self { header: Header::new(), hasher, name, block_size }.allocate_as(class))
    }
}

/// A new hash object for the function with this name.
#[function(HASHLIB, "new(name, data=b'', *, usedforsecurity=True, string=None)")]
fn new(
    t: &Thread,
    name: &str,
    data: Option<&Value>,
    _for_security: bool,
    string: Option<&Value>,
) -> PyResult<Ref<Hash>> {
    Hash::start(t, named(t, name, Fresh::adaptive)?, data, string)
}

macro_rules! constructors {
    ($($kind:ident $signature:literal)*) => {$(
        const _: () = {
            /// A new hash object, which starts with the given data.
            #[function(HASHLIB, $signature)]
            fn new(t: &Thread, data: Option<&Value>, _for_security: bool, string: Option<&Value>) -> PyResult<Ref<Hash>> {
                Hash::start(t, Fresh::adaptive(&catalog::$kind), data, string)
            }
        };
    )*};
}

constructors! {
    MD5 "openssl_md5(data=b'', *, usedforsecurity=True, string=None)"
    SHA1 "openssl_sha1(data=b'', *, usedforsecurity=True, string=None)"
    SHA224 "openssl_sha224(data=b'', *, usedforsecurity=True, string=None)"
    SHA256 "openssl_sha256(data=b'', *, usedforsecurity=True, string=None)"
    SHA384 "openssl_sha384(data=b'', *, usedforsecurity=True, string=None)"
    SHA512 "openssl_sha512(data=b'', *, usedforsecurity=True, string=None)"
    SHA3_224 "openssl_sha3_224(data=b'', *, usedforsecurity=True, string=None)"
    SHA3_256 "openssl_sha3_256(data=b'', *, usedforsecurity=True, string=None)"
    SHA3_384 "openssl_sha3_384(data=b'', *, usedforsecurity=True, string=None)"
    SHA3_512 "openssl_sha3_512(data=b'', *, usedforsecurity=True, string=None)"
    SHAKE_128 "openssl_shake_128(data=b'', *, usedforsecurity=True, string=None)"
    SHAKE_256 "openssl_shake_256(data=b'', *, usedforsecurity=True, string=None)"
}

/// Add the contents of a bytes-like object to the data.
#[method(Hash, "update(self, obj, /)")]
fn update(t: &Thread, this: &Hash, data: &Value) -> PyResult<()> {
    this.hasher.update(t, data)
}

/// An independent hash object in the same state.
#[method(Hash, "copy(self, /)")]
fn copy(this: &Hash) -> Ref<Hash> {
    Hash { header: Header::new(), hasher: this.hasher.copy(), name: this.name.clone(), block_size: this.block_size }
        .allocate_as(this.class())
}

/// The hash of the data so far, as bytes.
#[method(Hash, "digest(self, /)")]
fn digest(t: &Thread, this: &Hash) -> PyResult<Ref<Bytes>> {
    this.hasher.digest(t, this.hasher.digest_size())
}

/// The hash of the data so far, in hexadecimal.
#[method(Hash, "hexdigest(self, /)")]
fn hex_digest(t: &Thread, this: &Hash) -> PyResult<Ref<Str>> {
    this.hasher.hex_digest(t, this.hasher.digest_size())
}

fn digest_length(t: &Thread, length: isize) -> PyResult<usize> {
    length.try_into().map_err(|_| error!(t, ValueError, "negative digest length"))
}

/// The first length bytes of the hash of the data so far.
#[method(ExtendableHash, "digest(self, /, length)")]
fn extended_digest(t: &Thread, this: &Hash, length: isize) -> PyResult<Ref<Bytes>> {
    this.hasher.digest(t, digest_length(t, length)?)
}

/// The first length bytes of the hash of the data so far, in hexadecimal.
#[method(ExtendableHash, "hexdigest(self, /, length)")]
fn extended_hex_digest(t: &Thread, this: &Hash, length: isize) -> PyResult<Ref<Str>> {
    this.hasher.hex_digest(t, digest_length(t, length)?)
}

#[getter(Hash, "name")]
fn name(this: &Hash) -> &str {
    &this.name
}

#[getter(Hash, "block_size")]
fn block_size(this: &Hash) -> usize {
    this.block_size
}

#[getter(Hash, "digest_size")]
fn digest_size(this: &Hash) -> usize {
    this.hasher.digest_size()
}

#[slot(Hash, repr)]
fn repr(this: &Hash) -> String {
    format!("<{} {} object @ {this:p}>", this.name, this.class().name())
}

hmac_class!(Hmac, "_hashlib.HMAC");

/// `function` is a name, or one of this module's constructors.
fn keyed(t: &Thread, key: &[u8], function: &Value) -> PyResult<hmac::Keyed> {
    let name = if function.is_instance::<Str>() { Some(function.clone()) } else { CONSTRUCTORS.get(t, function)? };
    let Some(name) = name.as_ref().and_then(Value::downcast::<Str>) else {
        raise!(t, class = Unsupported::static_type(), "Unsupported digestmod {}", ops::repr(t, function)?);
    };
    let Fresh { name, block_size, algorithm } = named(t, name.to_str(t)?, Fresh::adaptive)?;
    let state = hmac::State::new(t, algorithm, block_size, key)?;
    Ok(hmac::Keyed::new(name, block_size, state))
}

/// A new HMAC object.
#[function(HASHLIB, "hmac_new(key, msg=b'', digestmod=None)")]
fn new_hmac(t: &Thread, key: Buffer, message: Option<&Value>, function: Option<&Value>) -> PyResult<Ref<Hmac>> {
    let Some(function) = function else { raise!(t, TypeError, "Missing required parameter 'digestmod'.") };
    Hmac::start(t, keyed(t, key.as_slice(), function)?, message)
}

/// The HMAC of one message.
#[function(HASHLIB, "hmac_digest(key, msg, digest)")]
fn hmac_digest(t: &Thread, key: Buffer, message: Buffer, function: &Value) -> PyResult<Ref<Bytes>> {
    keyed(t, key.as_slice(), function)?.digest_of(t, message.as_slice())
}

/// Whether two ASCII strings or two buffers are equal, in a time that does not depend on their contents.
#[function(HASHLIB, "compare_digest(a, b, /)")]
fn compare_digest(t: &Thread, a: &Value, b: &Value) -> PyResult<bool> {
    taipan_mod_collections::compare_digest(t, a, b)
}

/// 1 if the system's OpenSSL is in FIPS mode, and otherwise 0.
#[function(HASHLIB, "get_fips_mode()")]
fn fips_mode() -> i32 {
    OpenSsl::open().is_ok_and(OpenSsl::is_in_fips_mode).into()
}
