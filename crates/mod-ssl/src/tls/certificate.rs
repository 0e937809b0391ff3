//! X.509 certificates, and their fields as Python data.

use super::constants::{ENCODING_DER, ENCODING_PEM};
use super::memory::Memory;
use super::sys::*;
use super::{SSL, errors};
use crate::crypto::{ErrorCode, Owned, bytes};
use std::ptr::{null, null_mut};
use taipan_core::prelude::*;
use taipan_mod_os::path::OsText;

const SUBJECT_ALT_NAME: i32 = 85;
const CRL_DISTRIBUTION_POINTS: i32 = 103;
const INFO_ACCESS: i32 = 177;
const ACCESS_OCSP: i32 = 178;
const ACCESS_CA_ISSUERS: i32 = 179;

const NAME_EMAIL: i32 = 1;
const NAME_DNS: i32 = 2;
const NAME_DIRECTORY: i32 = 4;
const NAME_URI: i32 = 6;
const NAME_IP_ADDRESS: i32 = 7;
const NAME_REGISTERED_ID: i32 = 8;

/// An X.509 certificate.
#[class("_ssl.Certificate")]
pub struct Certificate {
    header: Header,
    x509: Owned<X509>,
}

fn utf8(t: &Thread, bytes: &[u8]) -> PyResult {
    Str::decode(t, bytes, "utf-8", "strict").map(Value::from)
}

/// The object's name, or if it has none or `numeric` is set, its dotted number.
///
/// # Safety
/// `object` must be live.
pub unsafe fn object_text(object: *const Asn1Object, numeric: bool) -> String {
    // SAFETY: the first call only measures, and the second has room for the terminator too.
    unsafe {
        let len = OBJ_obj2txt(null_mut(), 0, object, numeric.into()).max(0);
        let mut text = vec![0; len as usize + 1];
        OBJ_obj2txt(text.as_mut_ptr(), len + 1, object, numeric.into());
        String::from_utf8_lossy(&text[..len as usize]).into_owned()
    }
}

/// # Safety
/// `string` must stay live for `'a`.
unsafe fn contents<'a>(string: *const Asn1String) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe { bytes(ASN1_STRING_get0_data(string), ASN1_STRING_length(string) as usize) }
}

/// # Safety
/// `entry` must be live.
unsafe fn attribute(t: &Thread, entry: *const NameEntry) -> PyResult {
    const BIT_STRING: i32 = 3;
    // SAFETY: the caller's promise. The converted text is ours to free.
    unsafe {
        let (name, data) = (object_text(X509_NAME_ENTRY_get_object(entry), false), X509_NAME_ENTRY_get_data(entry));
        if ASN1_STRING_type(data) == BIT_STRING {
            return Ok((name, Bytes::new(contents(data))).into());
        }
        let mut converted = null_mut();
        let len = ASN1_STRING_to_UTF8(&mut converted, data).try_into().map_err(|_| errors::raise_queued(t))?;
        let value = utf8(t, bytes(converted, len));
        CRYPTO_free(converted, null(), 0);
        Ok((name, value?).into())
    }
}

/// A distinguished name, as a tuple of its sets of attributes.
///
/// # Safety
/// `name` must be live.
unsafe fn distinguished_name(t: &Thread, name: *const Name) -> PyResult {
    // SAFETY: the caller's promise, which covers the entries.
    unsafe {
        let entries: Vec<_> = (0..X509_NAME_entry_count(name)).map(|at| X509_NAME_get_entry(name, at)).collect();
        let sets = entries.chunk_by(|&a, &b| X509_NAME_ENTRY_set(a) == X509_NAME_ENTRY_set(b));
        tuple_of(sets.map(|set| tuple_of(set.iter().map(|&entry| attribute(t, entry)))))
    }
}

fn tuple_of(items: impl Iterator<Item = PyResult>) -> PyResult {
    Ok(Tuple::from_vec(items.collect::<PyResult<_>>()?).into())
}

fn address_text(address: &[u8]) -> String {
    let groups = address.as_chunks().0.iter().map(|&pair| format!("{:X}", u16::from_be_bytes(pair)));
    match address {
        [a, b, c, d] => format!("{a}.{b}.{c}.{d}"),
        _ if address.len() == 16 => groups.collect::<Vec<_>>().join(":"),
        _ => "<invalid>".into(),
    }
}

/// # Safety
/// `name` must be the library's.
unsafe fn alternative_name(t: &Thread, name: &GeneralName) -> PyResult {
    // SAFETY: the kind says what the value is.
    let (label, value) = unsafe {
        match name.kind {
            NAME_EMAIL => ("email", utf8(t, contents(name.value.cast()))?),
            NAME_DNS => ("DNS", utf8(t, contents(name.value.cast()))?),
            NAME_URI => ("URI", utf8(t, contents(name.value.cast()))?),
            NAME_DIRECTORY => ("DirName", distinguished_name(t, name.value.cast())?),
            NAME_IP_ADDRESS => ("IP Address", address_text(contents(name.value.cast())).into()),
            NAME_REGISTERED_ID => ("Registered ID", object_text(name.value.cast(), false).into()),
            _ => {
                let printed = Memory::printed(t, |out| GENERAL_NAME_print(out, name))?;
                let Some(colon) = printed.iter().position(|&byte| byte == b':') else {
                    raise!(t, ValueError, "Invalid value {:.200}", String::from_utf8_lossy(&printed));
                };
                return Ok((utf8(t, &printed[..colon])?, utf8(t, &printed[colon + 1..])?).into());
            }
        }
    };
    Ok((label, value).into())
}

/// Those of `names` that are URIs, unless there are none.
///
/// # Safety
/// Each name must be live.
unsafe fn uris(t: &Thread, names: impl Iterator<Item = *mut GeneralName>) -> PyResult<Option<Value>> {
    // SAFETY: the caller's promise, and a URI's value is a string.
    unsafe {
        let mut uris = names.map(|name| &*name).filter(|name| name.kind == NAME_URI).peekable();
        uris.peek().is_some().then(|| tuple_of(uris.map(|uri| utf8(t, contents(uri.value.cast()))))).transpose()
    }
}

impl Certificate {
    /// # Safety
    /// `x509` must be null, or a reference that the caller owns.
    pub unsafe fn adopt(x509: *mut X509) -> Option<Ref<Self>> {
        // SAFETY: the caller's promise.
        unsafe { Owned::new(x509, X509_free) }.map(|x509| Self { header: Header::new(), x509 }.allocate())
    }

    /// # Safety
    /// `x509` must be null or live.
    pub unsafe fn share(x509: *mut X509) -> Option<Ref<Self>> {
        // SAFETY: the caller's promise, and the new reference is ours.
        unsafe { if !x509.is_null() && X509_up_ref(x509) == 1 { Self::adopt(x509) } else { None } }
    }

    /// The next certificate in `input`.
    pub fn read(input: &Memory, is_pem: bool) -> Option<Ref<Self>> {
        // SAFETY: the buffer is live, the other arguments are optional, and the result is ours.
        unsafe {
            Self::adopt(match is_pem {
                true => PEM_read_bio_X509(input.get(), null_mut(), None, null_mut()),
                false => d2i_X509_bio(input.get(), null_mut()),
            })
        }
    }

    pub fn get(&self) -> *mut X509 {
        self.x509.get()
    }

    pub fn is_authority(&self) -> bool {
        // SAFETY: the certificate is live.
        unsafe { X509_check_ca(self.get()) != 0 }
    }

    /// Its DER encoding, or its fields.
    pub fn export(&self, t: &Thread, binary: bool) -> PyResult {
        if binary { encoded(t, self, None) } else { fields(t, self).map(Value::from) }
    }
}

/// The fields, as getpeercert gives them.
#[method(Certificate, "get_info(self, /)")]
fn fields(t: &Thread, this: &Certificate) -> PyResult<Ref<Dict>> {
    let (fields, x509) = (Dict::new(), this.get());
    let add = |key, value: Option<Value>| value.into_iter().for_each(|it| fields.set_str(&Str::interned(key), it));
    // SAFETY: the certificate is live. Each decoded extension is a stack of the type named, and is ours to free.
    unsafe {
        let extension = |nid, free| Owned::new(X509_get_ext_d2i(x509, nid, null_mut(), null_mut()), free);
        let time = |time| utf8(t, &Memory::printed(t, |out| ASN1_TIME_print(out, time))?);
        let serial = Memory::printed(t, |out| i2a_ASN1_INTEGER(out, X509_get0_serialNumber(x509)))?;
        add("subject", Some(distinguished_name(t, X509_get_subject_name(x509))?));
        add("issuer", Some(distinguished_name(t, X509_get_issuer_name(x509))?));
        add("version", Some(X509_get_version(x509).wrapping_add(1).into()));
        add("serialNumber", Some(utf8(t, &serial)?));
        add("notBefore", Some(time(X509_get0_notBefore(x509))?));
        add("notAfter", Some(time(X509_get0_notAfter(x509))?));
        if let Some(names) = extension(SUBJECT_ALT_NAME, GENERAL_NAMES_free as unsafe fn(_)) {
            let names = items(names.get()).into_iter().map(|name| alternative_name(t, &*name));
            add("subjectAltName", Some(tuple_of(names)?));
        }
        if let Some(access) = extension(INFO_ACCESS, AUTHORITY_INFO_ACCESS_free) {
            for (key, method) in [("OCSP", ACCESS_OCSP), ("caIssuers", ACCESS_CA_ISSUERS)] {
                let entries = items::<AccessDescription>(access.get()).into_iter().map(|entry| &*entry);
                add(key, uris(t, entries.filter(|it| OBJ_obj2nid(it.method) == method).map(|it| it.location))?);
            }
        }
        if let Some(points) = extension(CRL_DISTRIBUTION_POINTS, CRL_DIST_POINTS_free) {
            let names = items::<DistributionPoint>(points.get()).into_iter().filter_map(|it| (*it).name.as_ref());
            let names = names.filter(|name| name.is_relative == 0).flat_map(|name| items(name.names));
            add("crlDistributionPoints", uris(t, names)?);
        }
    }
    ErrorCode::clear();
    Ok(fields)
}

/// The certificate as PEM text or DER bytes.
#[method(Certificate, "public_bytes(self, /, format=Encoding.PEM)")]
fn encoded_as(t: &Thread, this: &Certificate, format: Option<i32>) -> PyResult {
    const ENCODING_PEM_AUX: i32 = ENCODING_PEM + 0x100;
    match format.unwrap_or(ENCODING_PEM) {
        ENCODING_PEM => encoded(t, this, Some(PEM_write_bio_X509)),
        ENCODING_PEM_AUX => encoded(t, this, Some(PEM_write_bio_X509_AUX)),
        ENCODING_DER => encoded(t, this, None),
        _ => raise!(t, ValueError, "Unsupported format"),
    }
}

fn encoded(t: &Thread, this: &Certificate, pem: Option<unsafe fn(*mut Bio, *const X509) -> i32>) -> PyResult {
    // SAFETY: the buffer and the certificate are live. These functions return 1 for success and 0 for failure.
    let data = Memory::printed(t, |out| unsafe { pem.unwrap_or(i2d_X509_bio)(out, this.get()) } - 1)?;
    if pem.is_some() { utf8(t, &data) } else { Ok(Bytes::new(&data).into()) }
}

#[slot(Certificate, repr)]
fn repr(t: &Thread, this: &Certificate) -> PyResult<String> {
    const RFC_2253: u64 = 0x111_0317;
    // SAFETY: the buffer and the certificate are live.
    let name =
        Memory::printed(t, |out| unsafe { X509_NAME_print_ex(out, X509_get_subject_name(this.get()), 0, RFC_2253) })?;
    Ok(format!("<{} {}>", this.class().name(), ops::repr(t, &utf8(t, &name)?)?))
}

#[slot(Certificate, hash)]
fn hash(this: &Certificate) -> i64 {
    // SAFETY: the certificate is live. The hash has 32 bits.
    unsafe { X509_subject_name_hash(this.get()) as i64 }
}

#[slot(Certificate, compare)]
fn compare(this: &Certificate, other: &Value, comparison: Comparison) -> Value {
    match other.downcast::<Certificate>().filter(|_| comparison.is_equality()) {
        // SAFETY: both are live.
        Some(other) => comparison.holds(&unsafe { X509_cmp(this.get(), other.get()) }, &0).into(),
        None => Value::not_implemented(),
    }
}

/// The fields of the first certificate in a PEM file.
#[function(SSL, "_test_decode_cert(path, /)")]
fn decode_file(t: &Thread, OsText(path): OsText) -> PyResult<Ref<Dict>> {
    let pem = super::credentials::read_file(t, &path).map_err(|_| errors::raise_plain(t, "Can't open file"))?;
    match Certificate::read(&Memory::holding(t, &pem)?, true) {
        Some(certificate) => fields(t, &certificate),
        None => Err(errors::raise_plain(t, "Error decoding PEM-encoded file")),
    }
}
