//! `_SSLContext`: the settings that connections are made from.

#![allow(non_upper_case_globals, reason = "the constants keep the names that Python gives them")]

use super::bundle::Dormant;
use super::constants::*;
use super::sys::*;
use super::{assigned, cipher, errors};
use crate::crypto::{Owned, import_error};
use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::ptr::{null, null_mut};
use taipan_core::prelude::*;
use taipan_mod_os::convert::{CText, unsigned};
use taipan_mod_os::path::OsText;

/// The settings, certificates and keys that TLS connections are made from.
#[class("_ssl._SSLContext", subclassable)]
pub struct Context {
    header: Header,
    ctx: Owned<Ctx>,
    pub protocol: i32,
    pub checks_hostname: Cell<bool>,
    pub post_handshake_auth: Cell<bool>,
    pub hooks: Hooks,
    pub dormant: RefCell<Vec<Dormant>>,
}

/// What the library's callbacks consult.
#[derive(Default, Trace)]
pub struct Hooks {
    pub server_name: Field<Option<Value>>,
    pub message: Field<Option<Value>>,
    pub psk_client: Field<Option<Value>>,
    pub psk_server: Field<Option<Value>>,
    pub alpn_protocols: Field<Option<Ref<Bytes>>>,
    pub key_log_name: Field<Option<Value>>,
    pub key_log: KeyLog,
}

#[derive(Default)]
pub struct KeyLog(pub RefCell<Option<std::fs::File>>);

impl Trace for KeyLog {
    const HOLDS_REFERENCES: bool = false;
}

fn deprecate(t: &Thread, message: &str) -> PyResult<()> {
    exception::warn(t, exception::DeprecationWarning::static_type(), message, 2)
}

fn method_for(t: &Thread, protocol: i32) -> PyResult<*const Method> {
    let (function, deprecated) = match protocol {
        PROTOCOL_TLS_CLIENT => ("TLS_client_method", None),
        PROTOCOL_TLS_SERVER => ("TLS_server_method", None),
        PROTOCOL_TLS => ("TLS_method", Some("TLS")),
        PROTOCOL_TLSv1 => ("TLSv1_method", Some("TLSv1")),
        PROTOCOL_TLSv1_1 => ("TLSv1_1_method", Some("TLSv1_1")),
        PROTOCOL_TLSv1_2 => ("TLSv1_2_method", Some("TLSv1_2")),
        _ => raise!(t, ValueError, "invalid or unsupported protocol version {protocol}"),
    };
    deprecated.map_or(Ok(()), |name| deprecate(t, &format!("ssl.PROTOCOL_{name} is deprecated")))?;
    // SAFETY: each of those functions has this type.
    let function = load().and_then(|library| unsafe { library.symbol::<extern "C" fn() -> *const Method>(function) });
    function.map(|function| function()).map_err(|missing| import_error(t, missing))
}

#[slot(Context, new, "_SSLContext(protocol, /)")]
fn new(t: &Thread, class: &Type, protocol: i32) -> PyResult<Ref<Context>> {
    const LOAD_ERROR_STRINGS: u64 = 0x20_0002;
    let method = method_for(t, protocol)?;
    // SAFETY: the settings may be null.
    unsafe { OPENSSL_init_ssl(LOAD_ERROR_STRINGS, std::ptr::null()) };
    // SAFETY: the method is the library's, and the context is ours to free.
    let ctx = unsafe { Owned::new(SSL_CTX_new(method), SSL_CTX_free) }.ok_or_else(|| errors::raise_queued(t))?;
    let is_client = protocol == PROTOCOL_TLS_CLIENT;
    let this = Context {
        header: Header::new(),
        ctx,
        protocol,
        checks_hostname: Cell::new(is_client),
        post_handshake_auth: Cell::new(false),
        hooks: Hooks::default(),
        dormant: RefCell::default(),
    };
    this.verify(t, if is_client { CERT_REQUIRED } else { CERT_NONE })?;
    set_ciphers(t, &this, CText(CString::new(_DEFAULT_CIPHERS).expect("it has no zeros")))?;
    if this.negotiates_version() {
        this.control(CTRL_SET_MIN_PROTO_VERSION, PROTO_TLSv1_2);
    }
    this.control(CTRL_MODE, MODE_RELEASE_BUFFERS | MODE_ACCEPT_MOVING_WRITE_BUFFER | MODE_AUTO_RETRY);
    // SAFETY: the context is live.
    unsafe {
        SSL_CTX_set_options(this.get(), OP_ALL | OP_NO_SSLv3 | OP_NO_COMPRESSION | OP_CIPHER_SERVER_PREFERENCE);
        X509_VERIFY_PARAM_set_flags(this.parameters(), VERIFY_X509_TRUSTED_FIRST);
        X509_VERIFY_PARAM_set_hostflags(this.parameters(), HOSTFLAG_NO_PARTIAL_WILDCARDS);
    }
    Ok(this.allocate_as(class))
}

impl Context {
    pub fn get(&self) -> *mut Ctx {
        self.ctx.get()
    }

    fn parameters(&self) -> *mut Param {
        // SAFETY: the context is live.
        unsafe { SSL_CTX_get0_param(self.get()) }
    }

    fn control(&self, command: i32, number: i64) -> i64 {
        // SAFETY: the context is live, and the commands given here take no pointer.
        unsafe { SSL_CTX_ctrl(self.get(), command, number, null_mut()) }
    }

    fn negotiates_version(&self) -> bool {
        matches!(self.protocol, PROTOCOL_TLS | PROTOCOL_TLS_CLIENT | PROTOCOL_TLS_SERVER)
    }

    fn verify(&self, t: &Thread, requirement: i32) -> PyResult<()> {
        let mode = match requirement {
            CERT_NONE => 0,
            CERT_OPTIONAL => VERIFY_PEER,
            CERT_REQUIRED => VERIFY_PEER | VERIFY_FAIL_IF_NO_PEER_CERT,
            _ => raise!(t, ValueError, "invalid value for verify_mode"),
        };
        // SAFETY: the context is live, and the callback is optional.
        unsafe { SSL_CTX_set_verify(self.get(), mode, null()) };
        Ok(())
    }

    /// `extremes` are what the least and the greatest supported versions stand for.
    fn limit_version(&self, t: &Thread, command: i32, value: &Value, extremes: [i64; 2]) -> PyResult<()> {
        let version = number::to_i64(t, value)?;
        if !self.negotiates_version() {
            raise!(t, ValueError, "The context's protocol doesn't support modification of highest and lowest version.");
        }
        let version = match version {
            PROTO_MINIMUM_SUPPORTED => extremes[0],
            PROTO_MAXIMUM_SUPPORTED => extremes[1],
            PROTO_SSLv3..=PROTO_TLSv1_1 => {
                let name = ["SSLv3", "TLSv1", "TLSv1_1"][(version - PROTO_SSLv3) as usize];
                deprecate(t, &format!("ssl.TLSVersion.{name} is deprecated")).map(|()| version)?
            }
            PROTO_TLSv1_2 | PROTO_TLSv1_3 => version,
            _ => raise!(t, ValueError, "Unsupported TLS/SSL version {:#x}", version as i32),
        };
        if self.control(command, version) == 0 {
            raise!(t, ValueError, "Unsupported protocol version {version:#x}");
        }
        Ok(())
    }
}

#[getter(Context, "protocol")]
fn protocol(this: &Context) -> i32 {
    this.protocol
}

#[getter(Context, "minimum_version")]
fn minimum_version(this: &Context) -> i64 {
    Some(this.control(CTRL_GET_MIN_PROTO_VERSION, 0)).filter(|&it| it != 0).unwrap_or(PROTO_MINIMUM_SUPPORTED)
}

#[setter(Context, "minimum_version")]
fn set_minimum_version(t: &Thread, this: &Context, value: Option<&Value>) -> PyResult<()> {
    let value = assigned(t, this.header(), "minimum_version", value)?;
    this.limit_version(t, CTRL_SET_MIN_PROTO_VERSION, value, [0, PROTO_TLSv1_3])
}

#[getter(Context, "maximum_version")]
fn maximum_version(this: &Context) -> i64 {
    Some(this.control(CTRL_GET_MAX_PROTO_VERSION, 0)).filter(|&it| it != 0).unwrap_or(PROTO_MAXIMUM_SUPPORTED)
}

#[setter(Context, "maximum_version")]
fn set_maximum_version(t: &Thread, this: &Context, value: Option<&Value>) -> PyResult<()> {
    let value = assigned(t, this.header(), "maximum_version", value)?;
    this.limit_version(t, CTRL_SET_MAX_PROTO_VERSION, value, [PROTO_TLSv1, 0])
}

#[getter(Context, "verify_mode")]
pub fn verify_mode(this: &Context) -> i32 {
    // SAFETY: the context is live.
    match unsafe { SSL_CTX_get_verify_mode(this.get()) } & (VERIFY_PEER | VERIFY_FAIL_IF_NO_PEER_CERT) {
        0 => CERT_NONE,
        VERIFY_PEER => CERT_OPTIONAL,
        _ => CERT_REQUIRED,
    }
}

#[setter(Context, "verify_mode")]
fn set_verify_mode(t: &Thread, this: &Context, value: Option<&Value>) -> PyResult<()> {
    let requirement = number::to_i32(t, assigned(t, this.header(), "verify_mode", value)?)?;
    if requirement == CERT_NONE && this.checks_hostname.get() {
        raise!(t, ValueError, "Cannot set verify_mode to CERT_NONE when check_hostname is enabled.");
    }
    this.verify(t, requirement)
}

#[getter(Context, "check_hostname")]
fn checks_hostname(this: &Context) -> bool {
    this.checks_hostname.get()
}

#[setter(Context, "check_hostname")]
fn set_check_hostname(t: &Thread, this: &Context, value: Option<&Value>) -> PyResult<()> {
    this.checks_hostname.set(ops::truth(t, assigned(t, this.header(), "check_hostname", value)?)?);
    if this.checks_hostname.get() && verify_mode(this) == CERT_NONE { this.verify(t, CERT_REQUIRED) } else { Ok(()) }
}

#[getter(Context, "verify_flags")]
fn verify_flags(this: &Context) -> u64 {
    // SAFETY: the parameters are live.
    unsafe { X509_VERIFY_PARAM_get_flags(this.parameters()) }
}

#[setter(Context, "verify_flags")]
fn set_verify_flags(t: &Thread, this: &Context, value: Option<&Value>) -> PyResult<()> {
    let flags = number::to_u64_masked(t, assigned(t, this.header(), "verify_flags", value)?)?;
    // SAFETY: the parameters are live.
    unsafe {
        X509_VERIFY_PARAM_clear_flags(this.parameters(), !flags);
        errors::check(t, X509_VERIFY_PARAM_set_flags(this.parameters(), flags))
    }
}

#[getter(Context, "_host_flags")]
fn host_flags(this: &Context) -> u32 {
    // SAFETY: the parameters are live.
    unsafe { X509_VERIFY_PARAM_get_hostflags(this.parameters()) }
}

#[setter(Context, "_host_flags")]
fn set_host_flags(t: &Thread, this: &Context, value: Option<&Value>) -> PyResult<()> {
    let flags = number::to_u64_masked(t, assigned(t, this.header(), "_host_flags", value)?)?;
    // SAFETY: the parameters are live.
    unsafe { X509_VERIFY_PARAM_set_hostflags(this.parameters(), flags as u32) };
    Ok(())
}

#[getter(Context, "options")]
fn options(this: &Context) -> u64 {
    // SAFETY: the context is live.
    unsafe { SSL_CTX_get_options(this.get()) }
}

#[setter(Context, "options")]
fn set_options(t: &Thread, this: &Context, value: Option<&Value>) -> PyResult<()> {
    const VERSION_SWITCHES: u64 = OP_NO_SSLv3 | OP_NO_TLSv1 | OP_NO_TLSv1_1 | OP_NO_TLSv1_2 | OP_NO_TLSv1_3;
    let wanted: u64 = unsigned(t, assigned(t, this.header(), "options", value)?, "unsigned long long")?;
    if wanted & !options(this) & VERSION_SWITCHES != 0 {
        deprecate(t, "ssl.OP_NO_SSL*/ssl.OP_NO_TLS* options are deprecated")?;
    }
    // SAFETY: the context is live.
    unsafe {
        SSL_CTX_clear_options(this.get(), !wanted);
        SSL_CTX_set_options(this.get(), wanted);
    }
    Ok(())
}

/// How many session tickets a TLS 1.3 server issues.
#[getter(Context, "num_tickets")]
fn ticket_count(this: &Context) -> usize {
    // SAFETY: the context is live.
    unsafe { SSL_CTX_get_num_tickets(this.get()) }
}

#[setter(Context, "num_tickets")]
fn set_ticket_count(t: &Thread, this: &Context, value: Option<&Value>) -> PyResult<()> {
    let Ok(count) = number::to_i64(t, assigned(t, this.header(), "num_tickets", value)?)?.try_into() else {
        raise!(t, ValueError, "value must be non-negative");
    };
    if this.protocol != PROTOCOL_TLS_SERVER {
        raise!(t, ValueError, "SSLContext is not a server context.");
    }
    // SAFETY: the context is live.
    errors::check(t, unsafe { SSL_CTX_set_num_tickets(this.get(), count) })
}

#[getter(Context, "post_handshake_auth")]
fn post_handshake_auth(this: &Context) -> bool {
    this.post_handshake_auth.get()
}

#[setter(Context, "post_handshake_auth")]
fn set_post_handshake_auth(t: &Thread, this: &Context, value: Option<&Value>) -> PyResult<()> {
    let Some(value) = value else { raise!(t, AttributeError, "cannot delete attribute") };
    ops::truth(t, value).map(|enable| this.post_handshake_auth.set(enable))
}

/// How strong keys and algorithms must be, from 0 to 5.
#[getter(Context, "security_level")]
fn security_level(this: &Context) -> i32 {
    // SAFETY: the context is live.
    unsafe { SSL_CTX_get_security_level(this.get()) }
}

/// Choose the cipher suites for TLS 1.2 and earlier, in OpenSSL's notation.
#[method(Context, "set_ciphers(self, cipherlist, /)")]
fn set_ciphers(t: &Thread, this: &Context, list: CText) -> PyResult<()> {
    // SAFETY: the context is live, and the list is terminated.
    match unsafe { SSL_CTX_set_cipher_list(this.get(), list.0.as_ptr()) } {
        0 => Err(errors::raise_plain(t, "No cipher can be selected.")),
        _ => Ok(()),
    }
}

/// The enabled cipher suites, most preferred first.
#[method(Context, "get_ciphers(self, /)")]
fn ciphers(this: &Context) -> Ref<List> {
    // SAFETY: the context is live, and the stack holds ciphers.
    List::from_vec(unsafe {
        items(SSL_CTX_get_ciphers(this.get())).into_iter().map(|it| cipher::details(it)).collect()
    })
}

/// Allow only this curve for key exchange.
#[method(Context, "set_ecdh_curve(self, name, /)")]
fn set_curve(t: &Thread, this: &Context, name: &Value) -> PyResult<()> {
    // SAFETY: the name is terminated, and the command reads one NID.
    unsafe {
        let mut nid = OBJ_sn2nid(OsText::new(t, name)?.0.as_ptr());
        if nid == 0 {
            raise!(t, ValueError, "unknown elliptic curve name {}", ops::repr(t, name)?);
        }
        errors::check(t, SSL_CTX_ctrl(this.get(), CTRL_SET_GROUPS, 1, (&raw mut nid).cast()) as i32)
    }
}

/// Counts of the sessions that were made with this context.
#[method(Context, "session_stats(self, /)")]
fn session_stats(this: &Context) -> Ref<Dict> {
    const COUNTERS: &str = "number connect connect_good connect_renegotiate accept accept_good accept_renegotiate hits - misses timeouts cache_full";
    let stats = Dict::new();
    for (name, command) in COUNTERS.split(' ').zip(CTRL_SESS_NUMBER..).filter(|&(name, _)| name != "-") {
        stats.set_str(&Str::interned(name), this.control(command, 0).into());
    }
    stats
}
