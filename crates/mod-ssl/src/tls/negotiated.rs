//! What a handshake settled: the peer's certificates, the algorithms, and the session.

use super::certificate::Certificate;
use super::connection::Connection;
use super::constants::CERT_NONE;
use super::context::{Context, verify_mode};
use super::sys::*;
use super::{assigned, cipher, errors};
use crate::crypto::{Owned, bytes, text};
use std::ptr::null;
use taipan_core::prelude::*;

impl Connection {
    fn is_established(&self) -> bool {
        // SAFETY: the connection is live.
        unsafe { SSL_is_init_finished(self.get()) != 0 }
    }

    fn peer_certificate(&self) -> Option<Ref<Certificate>> {
        // SAFETY: the connection is live, and so is its certificate if it has one.
        unsafe { Certificate::share(SSL_get0_peer_certificate(self.get())) }
    }

    fn chain(&self, source: unsafe fn(*const Ssl) -> *mut Stack) -> Option<Ref<List>> {
        // SAFETY: the connection is live, and both sources give null or a stack of certificates.
        unsafe {
            let chain = Some(source(self.get())).filter(|chain| !chain.is_null())?;
            Some(List::from_vec(items(chain).into_iter().map(|it| Certificate::share(it).into()).collect()))
        }
    }
}

/// The peer's certificate, or None: in DER, or as a dict, which is empty unless the certificate was verified.
#[method(Connection, "getpeercert(self, der=False, /)")]
fn peer_certificate(t: &Thread, this: &Connection, binary: bool) -> PyResult {
    if !this.is_established() {
        raise!(t, ValueError, "handshake not done yet");
    }
    match this.peer_certificate() {
        None => Ok(Value::none()),
        Some(_) if !binary && verify_mode(&this.context.get()) == CERT_NONE => Ok(Dict::new().into()),
        Some(certificate) => certificate.export(t, binary),
    }
}

/// The certificates that the peer sent, its own first.
#[method(Connection, "get_unverified_chain(self, /)")]
fn unverified_chain(this: &Connection) -> Option<Ref<List>> {
    let chain = this.chain(SSL_get_peer_cert_chain)?;
    // The library leaves a client's own certificate out.
    if this.is_server {
        chain.insert(0, this.peer_certificate().into());
    }
    Some(chain)
}

/// The certificates from the peer's to the trusted one.
#[method(Connection, "get_verified_chain(self, /)")]
fn verified_chain(this: &Connection) -> Option<Ref<List>> {
    this.chain(SSL_get0_verified_chain)
}

/// The cipher suite in use, as (name, protocol, secret bits).
#[method(Connection, "cipher(self, /)")]
fn current_cipher(this: &Connection) -> Option<Value> {
    // SAFETY: the connection is live, and the cipher is null or the library's.
    unsafe { Some(SSL_get_current_cipher(this.get())).filter(|it| !it.is_null()).map(|it| cipher::summary(it)) }
}

/// On a server, the cipher suites that both sides have.
#[method(Connection, "shared_ciphers(self, /)")]
fn shared_ciphers(this: &Connection) -> Option<Ref<List>> {
    // SAFETY: the connection is live, and both stacks hold ciphers.
    unsafe {
        let theirs = items::<Cipher>(Some(SSL_get_client_ciphers(this.get())).filter(|it| !it.is_null())?);
        let shared = items(SSL_get_ciphers(this.get())).into_iter().filter(|ours| theirs.contains(ours));
        Some(List::from_vec(shared.map(|it| cipher::summary(it)).collect()))
    }
}

/// The protocol in use, such as 'TLSv1.3'.
#[method(Connection, "version(self, /)")]
fn version(this: &Connection) -> Option<String> {
    // SAFETY: the connection is live, and the name is a static string.
    unsafe { text(SSL_get_version(this.get())) }.filter(|name| this.is_established() && name != "unknown")
}

/// The application protocol that was agreed on.
#[method(Connection, "selected_alpn_protocol(self, /)")]
fn alpn_protocol(t: &Thread, this: &Connection) -> PyResult<Option<Ref<Str>>> {
    let (mut start, mut len) = (null(), 0);
    // SAFETY: the connection is live, and owns the name.
    let name = unsafe {
        SSL_get0_alpn_selected(this.get(), &mut start, &mut len);
        (!start.is_null()).then(|| bytes(start, len as usize))
    };
    name.map(|name| Str::decode(t, name, "utf-8", "strict")).transpose()
}

/// The name of the compression in use.
#[method(Connection, "compression(self, /)")]
fn compression(this: &Connection) -> Option<String> {
    // SAFETY: the connection is live, and the name is a static string.
    unsafe { text(SSL_COMP_get_name(Some(SSL_get_current_compression(this.get())).filter(|it| !it.is_null())?)) }
}

/// Bytes that identify this connection, as RFC 5929 defines them.
#[method(Connection, "get_channel_binding(self, /, cb_type='tls-unique')")]
fn channel_binding(t: &Thread, this: &Connection, kind: &str) -> PyResult<Option<Ref<Bytes>>> {
    if kind != "tls-unique" {
        raise!(t, ValueError, "'{kind}' channel binding type not implemented");
    }
    // It is the first Finished message: the client's, unless the session was resumed.
    let finished = if is_session_reused(this) == this.is_server { SSL_get_finished } else { SSL_get_peer_finished };
    let mut message = [0; 128];
    // SAFETY: the connection is live, and the length is the array's.
    let len = unsafe { finished(this.get(), message.as_mut_ptr(), message.len()) }.min(message.len());
    Ok((len > 0).then(|| Bytes::new(&message[..len])))
}

/// What a client needs to resume a connection without a full handshake.
#[class("_ssl.SSLSession", unhashable)]
pub struct SavedSession {
    header: Header,
    session: Owned<Session>,
    context: Ref<Context>,
}

/// Whether the handshake resumed an earlier session.
#[getter(Connection, "session_reused")]
fn is_session_reused(this: &Connection) -> bool {
    // SAFETY: the connection is live.
    unsafe { SSL_session_reused(this.get()) != 0 }
}

/// The session. Set it before the handshake to resume it.
#[getter(Connection, "session")]
fn session(this: &Connection) -> Option<Ref<SavedSession>> {
    // SAFETY: the connection is live, and the reference is ours to free.
    let session = unsafe { Owned::new(SSL_get1_session(this.get()), SSL_SESSION_free) }?;
    Some(SavedSession { header: Header::new(), session, context: this.context.get() }.allocate())
}

#[setter(Connection, "session")]
pub fn set_session(t: &Thread, this: &Connection, value: Option<&Value>) -> PyResult<()> {
    let Some(saved) = assigned(t, this.header(), "session", value)?.downcast::<SavedSession>() else {
        raise!(t, TypeError, "Value is not a SSLSession.");
    };
    if saved.context.get() != this.context.get().get() {
        raise!(t, ValueError, "Session refers to a different SSLContext.");
    }
    if this.is_server {
        raise!(t, ValueError, "Cannot set session for server-side SSLSocket.");
    }
    this.wait_for_turn(t)?;
    if this.is_established() {
        raise!(t, ValueError, "Cannot set session after handshake.");
    }
    // SAFETY: both are live, and the connection takes a reference of its own.
    errors::check(t, unsafe { SSL_set_session(this.get(), saved.session.get()) })
}

#[getter(SavedSession, "id")]
fn id(this: &SavedSession) -> Ref<Bytes> {
    let mut len = 0;
    // SAFETY: the session is live, and owns the id.
    Bytes::new(unsafe { bytes(SSL_SESSION_get_id(this.session.get(), &mut len), len as usize) })
}

/// When the session began, in seconds since the epoch.
#[getter(SavedSession, "time")]
fn time(this: &SavedSession) -> i64 {
    // SAFETY: the session is live.
    unsafe { SSL_SESSION_get_time(this.session.get()) }
}

/// How long the session lasts, in seconds.
#[getter(SavedSession, "timeout")]
fn timeout(this: &SavedSession) -> i64 {
    // SAFETY: the session is live.
    unsafe { SSL_SESSION_get_timeout(this.session.get()) }
}

#[getter(SavedSession, "has_ticket")]
fn has_ticket(this: &SavedSession) -> bool {
    // SAFETY: the session is live.
    unsafe { SSL_SESSION_has_ticket(this.session.get()) != 0 }
}

/// How long the server says that its ticket lasts, in seconds.
#[getter(SavedSession, "ticket_lifetime_hint")]
fn ticket_lifetime(this: &SavedSession) -> u64 {
    // SAFETY: the session is live.
    unsafe { SSL_SESSION_get_ticket_lifetime_hint(this.session.get()) }
}

#[slot(SavedSession, compare)]
fn compare(this: &SavedSession, other: &Value, comparison: Comparison) -> Value {
    match other.downcast::<SavedSession>().filter(|_| comparison.is_equality()) {
        Some(other) => comparison.holds(id(this).as_slice(), id(other).as_slice()).into(),
        None => Value::not_implemented(),
    }
}
