//! Files of many trusted certificates, which are decoded only as handshakes need them.
//!
//! Decoding takes a fifth of a millisecond for each, a system has well over a hundred, and a program meets two or three.

use super::context::Context;
use super::errors;
use super::memory::Memory;
use super::sys::*;
use crate::crypto::{ErrorCode, Owned, bytes};
use std::collections::HashSet;
use std::ffi::CStr;
use std::path::Path;
use std::ptr::{null, null_mut};
use taipan_core::prelude::*;

/// A shorter file is loaded at once.
const LEAST_COUNT: usize = 16;

/// A certificate that is trusted but not yet in the store.
#[derive(Trace)]
pub struct Dormant {
    subject: Owned<Name>,
    der: Vec<u8>,
}

/// The contents of the DER element that `data` starts with, and what follows it.
fn split_element(data: &[u8]) -> Option<(&[u8], &[u8])> {
    let (len, rest) = match *data {
        [_, len @ ..=0x7f, ref rest @ ..] => (len.into(), rest),
        [_, 0x81, len, ref rest @ ..] => (len.into(), rest),
        [_, 0x82, high, low, ref rest @ ..] => (u16::from_be_bytes([high, low]).into(), rest),
        _ => return None,
    };
    rest.split_at_checked(len)
}

impl Dormant {
    fn new(der: &[u8]) -> Option<Self> {
        const VERSION_TAG: u8 = 0xa0;
        let (fields, _) = split_element(split_element(der)?.0)?;
        // The serial number, the algorithm, the issuer and the validity come before the subject.
        let before = if fields.first() == Some(&VERSION_TAG) { 5 } else { 4 };
        let rest = (0..before).try_fold(fields, |rest, _| Some(split_element(rest)?.1))?;
        // SAFETY: the pointer and length are a slice's, and the name is ours to free.
        let subject =
            unsafe { Owned::new(d2i_X509_NAME(null_mut(), &mut rest.as_ptr(), rest.len() as i64), X509_NAME_free) };
        Some(Self { subject: subject?, der: der.into() })
    }
}

/// The next block of PEM, if it is a plain certificate.
fn read_block(input: &Memory) -> Option<Dormant> {
    let (mut label, mut headers, mut data, mut len) = (null_mut(), null_mut(), null_mut(), 0);
    // SAFETY: on success the label and the headers are terminated, the data has that length, and all are ours to free.
    unsafe {
        if PEM_read_bio(input.get(), &mut label, &mut headers, &mut data, &mut len) == 0 {
            return None;
        }
        let is_plain = CStr::from_ptr(label) == c"CERTIFICATE" && CStr::from_ptr(headers).is_empty();
        let dormant = if is_plain { Dormant::new(bytes(data, len as usize)) } else { None };
        [label.cast(), headers.cast(), data].into_iter().for_each(|memory| CRYPTO_free(memory, null(), 0));
        dormant
    }
}

impl Context {
    /// Trusts a file's certificates if they are many and it has nothing else. Otherwise the library must judge it.
    pub fn trust_bundle(&self, t: &Thread, path: &Path) -> PyResult<bool> {
        const HEADING: &[u8] = b"-----BEGIN";
        // A pipe can be read only once.
        let Some(Ok(pem)) = t.without_gil(|| path.is_file().then(|| std::fs::read(path))) else { return Ok(false) };
        let count = memchr::memmem::find_iter(&pem, HEADING).count();
        if count < LEAST_COUNT || i32::try_from(pem.len()).is_err() {
            return Ok(false);
        }
        let input = Memory::holding(t, &pem)?;
        let bundle: Option<Vec<_>> = (0..count).map(|_| read_block(&input)).collect();
        ErrorCode::clear();
        // SAFETY: the store is live, and objects do not move.
        unsafe {
            errors::check(t, X509_STORE_set_ex_data(self.store(), 0, std::ptr::from_ref(self).cast_mut().cast()))?;
            X509_STORE_set_get_issuer(self.store(), find_issuer);
            X509_STORE_set_lookup_certs(self.store(), find_by_subject);
        }
        let Some(bundle) = bundle else { return Ok(false) };
        // Some clients load the same file into a shared context before each connection.
        let mut dormant = self.dormant.borrow_mut();
        let known: HashSet<_> = dormant.iter().map(|it| &it.der).collect();
        let added: Vec<_> = bundle.into_iter().filter(|it| !known.contains(&it.der)).collect();
        dormant.extend(added);
        Ok(true)
    }

    /// Moves the certificates with this subject to the store, or without one all. One that cannot be decoded is dropped.
    ///
    /// # Safety
    /// `subject` must be live.
    pub unsafe fn wake(&self, subject: Option<*const Name>) {
        let mut dormant = self.dormant.borrow_mut();
        // SAFETY: the caller's promise. The pointer and length are a slice's, and the store takes a reference of its own.
        unsafe {
            for chosen in
                dormant.extract_if(.., |it| subject.is_none_or(|name| X509_NAME_cmp(name, it.subject.get()) == 0))
            {
                match Owned::new(d2i_X509(null_mut(), &mut chosen.der.as_ptr(), chosen.der.len() as i64), X509_free) {
                    Some(certificate) => _ = X509_STORE_add_cert(self.store(), certificate.get()),
                    None => ErrorCode::clear(),
                }
            }
        }
    }
}

/// # Safety
/// `check` must be a verification against a store that `trust_bundle` has set up, and `subject` must be live.
unsafe fn wake_for(check: *mut Verification, subject: *const Name) {
    // SAFETY: the caller's promise. A connection verifies against its context's store, and keeps that context alive.
    unsafe { (*X509_STORE_get_ex_data(X509_STORE_CTX_get0_store(check), 0).cast::<Context>()).wake(Some(subject)) }
}

// These two are the only ways in which a verification takes certificates from a store.

unsafe extern "C" fn find_issuer(issuer: *mut *mut X509, check: *mut Verification, certificate: *mut X509) -> i32 {
    // SAFETY: these are the library's arguments, and this is what it would have called.
    unsafe {
        wake_for(check, X509_get_issuer_name(certificate));
        X509_STORE_CTX_get1_issuer(issuer, check, certificate)
    }
}

unsafe extern "C" fn find_by_subject(check: *mut Verification, subject: *const Name) -> *mut Stack {
    // SAFETY: these are the library's arguments, and this is what it would have called.
    unsafe {
        wake_for(check, subject);
        X509_STORE_CTX_get1_certs(check, subject)
    }
}
