//! `_ssl`: TLS over sockets and over buffers in memory.
//!
//! The library never waits for a peer: it is told that a socket would block, and the waiting is done here, without the
//! GIL. So its objects are used only under the GIL, and threads can share a connection or a context safely.

mod bundle;
mod callbacks;
mod certificate;
mod cipher;
mod connection;
mod constants;
mod context;
mod credentials;
mod errors;
mod memory;
mod negotiated;
mod sys;
mod transport;

use crate::crypto::{self, ErrorCode, Owned, import_error, text};
use sys::*;
use taipan_core::prelude::*;
use taipan_mod_os::convert::CText;

native_module!(SSL, "_ssl", "The native half of `ssl`, on the system's OpenSSL.");

#[module_init(SSL)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    sys::load().and_then(|_| crypto::load()).map_err(|missing| import_error(t, missing))?;
    // SAFETY: the version is a static string.
    let (number, version) = unsafe { (OpenSSL_version_num(), text(OpenSSL_version(0))) };
    let parts = tuple![number >> 28, number >> 20 & 0xff, number >> 12 & 0xff, number >> 4 & 0xff, number & 0xf];
    module.add("OPENSSL_VERSION_NUMBER", number);
    module.add("OPENSSL_VERSION_INFO", parts);
    module.add("OPENSSL_VERSION", version);
    module.add("_OPENSSL_API_VERSION", tuple![3, 0, 0, 0, 0]);
    module.add_class::<context::Context>();
    module.add_class::<connection::Connection>();
    module.add_class::<memory::MemoryBio>();
    module.add_class::<negotiated::SavedSession>();
    module.add_class::<certificate::Certificate>();
    constants::add_to(module);
    errors::add_to(t, module)
}

/// The value given to a setter of an attribute that cannot be deleted.
fn assigned<'a>(t: &Thread, object: &Header, name: &str, value: Option<&'a Value>) -> PyResult<&'a Value> {
    let class = object.class().name();
    value.ok_or_else(|| error!(t, AttributeError, "attribute '{name}' of '{class}' objects cannot be deleted"))
}

/// Mix bytes into the state of the random number generator. entropy is a lower bound on how random they are.
#[function(SSL, "RAND_add(string, entropy, /)")]
fn add_randomness(t: &Thread, data: &Value, entropy: f64) -> PyResult<()> {
    let add = |bytes: &[u8]| {
        // SAFETY: the pointer and length are a slice's.
        bytes.chunks(i32::MAX as usize).for_each(|part| unsafe { RAND_add(part.as_ptr(), part.len() as i32, entropy) });
        Ok(())
    };
    match data.downcast::<Str>() {
        Some(text) => add(text.to_str(t)?.as_bytes()),
        None => Buffer::with_bytes(t, data, add),
    }
}

/// So many random bytes, fit for cryptography.
#[function(SSL, "RAND_bytes(n, /)")]
fn random_bytes(t: &Thread, count: i32) -> PyResult<Ref<Bytes>> {
    let Ok(len) = count.try_into() else { raise!(t, ValueError, "num must be positive") };
    let mut status = 0;
    // SAFETY: the slice has `count` bytes.
    let bytes = Bytes::build(t, len, |out| status = unsafe { RAND_bytes(out.as_mut_ptr(), count) })?;
    errors::check(t, status).map(|()| bytes)
}

/// Whether the random number generator has been given enough entropy.
#[function(SSL, "RAND_status()")]
fn is_seeded() -> bool {
    // SAFETY: it takes no arguments.
    unsafe { RAND_status() == 1 }
}

/// Where trusted certificates are sought: a variable and its default for a file, and the same for a folder.
#[function(SSL, "get_default_verify_paths()")]
fn default_verify_paths() -> Ref<Tuple> {
    let sources = [
        X509_get_default_cert_file_env,
        X509_get_default_cert_file,
        X509_get_default_cert_dir_env,
        X509_get_default_cert_dir,
    ];
    // SAFETY: each returns a static string.
    Tuple::from_array(sources.map(|source| unsafe { text(source()) }.into()))
}

/// # Safety
/// `object` must be live.
unsafe fn describe_object(t: &Thread, object: *const Asn1Object) -> PyResult<Ref<Tuple>> {
    // SAFETY: the caller's promise, and the names are static strings.
    unsafe {
        match OBJ_obj2nid(object) {
            0 => raise!(t, ValueError, "Unknown object"),
            nid => {
                Ok(tuple![nid, text(OBJ_nid2sn(nid)), text(OBJ_nid2ln(nid)), certificate::object_text(object, true)])
            }
        }
    }
}

/// The NID, short name, long name and OID of the ASN.1 object with this OID, or if name is true with this name.
#[function(SSL, "txt2obj(txt, name=False)")]
fn object_from_text(t: &Thread, CText(name): CText, by_name: bool) -> PyResult<Ref<Tuple>> {
    // `ssl` asks for these as it is imported, and a search would have the library read its configuration first.
    match name.to_bytes() {
        b"1.3.6.1.5.5.7.3.1" => return object_from_nid(t, NID_SERVER_AUTH),
        b"1.3.6.1.5.5.7.3.2" => return object_from_nid(t, NID_CLIENT_AUTH),
        _ => {}
    }
    // SAFETY: the name is terminated, and the object is ours to free.
    unsafe {
        let Some(object) = Owned::new(OBJ_txt2obj(name.as_ptr(), (!by_name).into()), ASN1_OBJECT_free) else {
            ErrorCode::clear();
            raise!(t, ValueError, "unknown object '{:.100}'", name.to_string_lossy());
        };
        describe_object(t, object.get())
    }
}

/// The NID, short name, long name and OID of the ASN.1 object with this NID.
#[function(SSL, "nid2obj(nid, /)")]
fn object_from_nid(t: &Thread, nid: i32) -> PyResult<Ref<Tuple>> {
    if nid < 0 {
        raise!(t, ValueError, "NID must be positive.");
    }
    // SAFETY: the object is null or belongs to the library's table.
    unsafe {
        let object = OBJ_nid2obj(nid);
        if object.is_null() {
            ErrorCode::clear();
            raise!(t, ValueError, "unknown NID {nid}");
        }
        describe_object(t, object)
    }
}
