//! A context's own certificate and key, and the certificates that it trusts.

use super::certificate::Certificate;
use super::context::Context;
use super::errors::{self, LIBRARY_PEM};
use super::memory::Memory;
use super::sys::*;
use crate::crypto::{ErrorCode, Owned};
use std::cell::Cell;
use std::ffi::{CStr, CString, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::null_mut;
use taipan_core::prelude::*;
use taipan_mod_os::path::OsText;

pub fn os_path(path: &CStr) -> &OsStr {
    OsStr::from_bytes(path.to_bytes())
}

pub fn read_file(t: &Thread, path: &CStr) -> std::io::Result<Vec<u8>> {
    t.without_gil(|| std::fs::read(os_path(path)))
}

pub fn raise_io(t: &Thread, error: &std::io::Error, files: &[&Value]) -> Raised {
    exception::os_error(t, error.raw_os_error().unwrap_or(taipan_os::c::EIO), files)
}

fn path_argument(t: &Thread, name: &str, value: &Value) -> PyResult<CString> {
    match t.catch::<exception::TypeError, _>(OsText::new(t, value))? {
        Some(OsText(path)) => Ok(path),
        None => raise!(t, TypeError, "{name} should be a valid filesystem path"),
    }
}

fn password_bytes(t: &Thread, password: &Value, complaint: &str) -> PyResult<Vec<u8>> {
    match password.downcast::<Str>() {
        Some(text) => Ok(text.to_str(t)?.into()),
        None if password.is_instance::<Bytes>() || password.is_instance::<ByteArray>() => {
            Ok(Buffer::readable(t, password)?.to_vec())
        }
        None => raise!(t, TypeError, "{complaint}"),
    }
}

enum Password<'a> {
    /// Ask at the terminal.
    Prompt,
    Given(Vec<u8>),
    Callable(&'a Value),
}

struct PasswordRequest<'a> {
    password: Password<'a>,
    /// Set when an exception is pending.
    has_failed: Cell<bool>,
}

unsafe extern "C" fn supply_password(out: *mut u8, room: i32, writing: i32, data: *mut c_void) -> i32 {
    // SAFETY: this callback is installed only together with a request.
    let (t, request) = (Thread::current(), unsafe { &*data.cast::<PasswordRequest>() });
    let supply = || {
        let password = match &request.password {
            Password::Prompt => {
                // SAFETY: these are the library's own arguments.
                return Ok(t.without_gil(|| unsafe { PEM_def_callback(out, room, writing, null_mut()) }));
            }
            Password::Given(password) => password,
            Password::Callable(ask) => &password_bytes(t, &call!(t, ask)?, "password callback must return a string")?,
        };
        if password.len() > room as usize {
            raise!(t, ValueError, "password cannot be longer than {room} bytes");
        }
        // SAFETY: there is room for it.
        unsafe { out.copy_from_nonoverlapping(password.as_ptr(), password.len()) };
        Ok(password.len() as i32)
    };
    let outcome = if request.has_failed.get() { Err(Raised) } else { supply() };
    request.has_failed.set(outcome.is_err());
    outcome.unwrap_or(-1)
}

/// Load this side's certificate chain and private key from PEM files. The key may be in the first file.
///
/// password, if the key is encrypted, is a string, bytes, or a function that returns one of those.
#[method(Context, "load_cert_chain(self, /, certfile, keyfile=None, password=None)")]
fn load_chain(
    t: &Thread,
    this: &Context,
    chain: &Value,
    key: Option<&Value>,
    password: Option<&Value>,
) -> PyResult<()> {
    let chain = path_argument(t, "certfile", chain)?;
    let key = key.map(|key| path_argument(t, "keyfile", key)).transpose()?;
    let password = match password {
        None => Password::Prompt,
        Some(password) if ops::is_callable(password) => Password::Callable(password),
        Some(password) => Password::Given(password_bytes(t, password, "password should be a string or callable")?),
    };
    let (ctx, request) = (this.get(), PasswordRequest { password, has_failed: Cell::new(false) });
    // SAFETY: the context is live, the paths are terminated, and the request is withdrawn before it goes.
    unsafe {
        // Each step installs the request anew, since another thread may load a chain while the password is asked for.
        let step = |load: &dyn Fn() -> i32| {
            ErrorCode::clear();
            SSL_CTX_set_default_passwd_cb(ctx, Some(supply_password));
            SSL_CTX_set_default_passwd_cb_userdata(ctx, (&raw const request).cast_mut().cast());
            let status = load();
            SSL_CTX_set_default_passwd_cb(ctx, None);
            SSL_CTX_set_default_passwd_cb_userdata(ctx, null_mut());
            if request.has_failed.get() {
                ErrorCode::clear();
                return Err(Raised);
            }
            errors::check_file(t, status)
        };
        step(&|| SSL_CTX_use_certificate_chain_file(ctx, chain.as_ptr()))?;
        step(&|| SSL_CTX_use_PrivateKey_file(ctx, key.as_ref().unwrap_or(&chain).as_ptr(), FILETYPE_PEM))?;
        errors::check(t, SSL_CTX_check_private_key(ctx))
    }
}

/// Load the parameters for Diffie-Hellman key exchange from a PEM file.
#[method(Context, "load_dh_params(self, path, /)")]
fn load_dh_parameters(t: &Thread, this: &Context, path: &Value) -> PyResult<()> {
    taipan_core::audit!(t, "open", path, "rb", 0)?;
    let pem = read_file(t, &OsText::new(t, path)?.0).map_err(|error| raise_io(t, &error, &[path]))?;
    let input = Memory::holding(t, &pem)?;
    // SAFETY: the buffer and the context are live. The parameters are ours to free, and the context copies them.
    unsafe {
        let parameters = Owned::new(PEM_read_bio_DHparams(input.get(), null_mut(), None, null_mut()), DH_free);
        let parameters = parameters.ok_or_else(|| errors::raise_queued(t))?;
        errors::check(t, SSL_CTX_ctrl(this.get(), CTRL_SET_TMP_DH, 0, parameters.get().cast()) as i32)
    }
}

impl Context {
    pub fn store(&self) -> *mut Store {
        // SAFETY: the context is live.
        unsafe { SSL_CTX_get_cert_store(self.get()) }
    }

    /// Returns the library's status.
    fn trust_file(&self, t: &Thread, path: &CStr) -> PyResult<i32> {
        const LOAD_FILE: i32 = 1;
        if self.trust_bundle(t, os_path(path).as_ref())? {
            return Ok(1);
        }
        // SAFETY: the store is live. Loading only adds objects to it, under its own lock, so it needs no GIL.
        unsafe {
            let lookup = X509_STORE_add_lookup(self.store(), X509_LOOKUP_file());
            let load = || X509_LOOKUP_ctrl(lookup, LOAD_FILE, path.as_ptr(), FILETYPE_PEM.into(), null_mut());
            Ok(if lookup.is_null() { 0 } else { t.without_gil(load) })
        }
    }

    fn trust_data(&self, t: &Thread, data: &[u8], is_pem: bool) -> PyResult<()> {
        const NO_START_LINE: (i32, i32) = (LIBRARY_PEM, 108);
        if data.is_empty() {
            raise!(t, ValueError, "Empty certificate data");
        }
        let (input, mut is_first) = (Memory::holding(t, data)?, true);
        while is_pem || input.pending() > 0 {
            match Certificate::read(&input, is_pem) {
                // SAFETY: both are live, and the store takes a reference of its own.
                Some(found) => errors::check(t, unsafe { X509_STORE_add_cert(self.store(), found.get()) })?,
                None if is_first => {
                    let cause = if is_pem { "no start line" } else { "not enough data" };
                    return Err(errors::raise_message(t, &format!("{cause}: cadata does not contain a certificate")));
                }
                None => {
                    let code = ErrorCode::take();
                    return if code.parts() == NO_START_LINE { Ok(()) } else { Err(errors::raise_code(t, code)) };
                }
            }
            is_first = false;
        }
        Ok(())
    }

    /// What has been loaded into the store. `None` stands for a revocation list.
    fn trusted(&self) -> Vec<Option<Ref<Certificate>>> {
        // SAFETY: the store is live, and its lock keeps the stack of objects still. Allocating runs no Python.
        unsafe {
            self.wake(None);
            X509_STORE_lock(self.store());
            let objects = items(X509_STORE_get0_objects(self.store())).into_iter();
            let certificates = objects.map(|object| Certificate::share(X509_OBJECT_get0_X509(object))).collect();
            X509_STORE_unlock(self.store());
            certificates
        }
    }
}

/// Trust the certificates in a PEM file, in a folder of hashed names, or in PEM text or DER bytes.
#[method(Context, "load_verify_locations(self, /, cafile=None, capath=None, cadata=None)")]
fn trust(
    t: &Thread,
    this: &Context,
    file: Option<&Value>,
    folder: Option<&Value>,
    data: Option<&Value>,
) -> PyResult<()> {
    if file.or(folder).or(data).is_none() {
        raise!(t, TypeError, "cafile, capath and cadata cannot be all omitted");
    }
    let file = file.map(|file| path_argument(t, "cafile", file)).transpose()?;
    let folder = folder.map(|folder| path_argument(t, "capath", folder)).transpose()?;
    ErrorCode::clear();
    if let Some(data) = data {
        match data.downcast::<Str>().and_then(Str::as_ascii) {
            Some(pem) => this.trust_data(t, pem.as_bytes(), true)?,
            None if Buffer::is_supported_by(data) => Buffer::with_bytes(t, data, |der| this.trust_data(t, der, false))?,
            None => raise!(t, TypeError, "cadata should be an ASCII string or a bytes-like object"),
        }
    }
    file.map_or(Ok(()), |file| errors::check_file(t, this.trust_file(t, &file)?))?;
    // SAFETY: the context is live, and the path is terminated.
    folder
        .map_or(Ok(()), |folder| errors::check_file(t, unsafe { SSL_CTX_load_verify_dir(this.get(), folder.as_ptr()) }))
}

/// Trust the system's certificates, or those that SSL_CERT_FILE and SSL_CERT_DIR name.
#[method(Context, "set_default_verify_paths(self, /)")]
fn trust_system(t: &Thread, this: &Context) -> PyResult<()> {
    // SAFETY: both are static strings.
    let [variable, default] =
        [X509_get_default_cert_file_env, X509_get_default_cert_file].map(|it| unsafe { CStr::from_ptr(it()) });
    let chosen = std::env::var_os(os_path(variable)).and_then(|path| CString::new(path.as_bytes()).ok());
    // A system need not have the file.
    this.trust_file(t, chosen.as_deref().unwrap_or(default))?;
    ErrorCode::clear();
    // SAFETY: the context is live.
    errors::check(t, unsafe {
        SSL_CTX_set_default_verify_dir(this.get()) & SSL_CTX_set_default_verify_store(this.get())
    })
}

/// How many certificates, revocation lists and authorities' certificates have been loaded.
#[method(Context, "cert_store_stats(self, /)")]
fn store_stats(this: &Context) -> Ref<Dict> {
    let (stats, objects) = (Dict::new(), this.trusted());
    let certificates = objects.iter().flatten();
    stats.set_str(intern!("x509"), certificates.clone().count().into());
    stats.set_str(intern!("crl"), objects.iter().filter(|it| it.is_none()).count().into());
    stats.set_str(intern!("x509_ca"), certificates.filter(|it| it.is_authority()).count().into());
    stats
}

/// The authorities' certificates that have been loaded, as dicts or in DER. Those in a folder are loaded on first use.
#[method(Context, "get_ca_certs(self, /, binary_form=False)")]
fn authorities(t: &Thread, this: &Context, binary: bool) -> PyResult<Ref<List>> {
    let authorities = this.trusted().into_iter().flatten().filter(|it| it.is_authority());
    authorities.map(|it| it.export(t, binary)).collect::<PyResult<_>>().map(List::from_vec)
}
