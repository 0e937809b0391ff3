//! What the library calls during a handshake, and the context's attributes that turn each call on.
//!
//! These run with the GIL, inside `Connection::drive`.

use super::connection::Connection;
use super::constants::*;
use super::context::Context;
use super::credentials::{os_path, raise_io};
use super::sys::*;
use super::{assigned, errors};
use crate::crypto::bytes;
use std::ffi::{CStr, c_char, c_void};
use std::io::Write;
use std::ptr::{null, null_mut};
use taipan_core::prelude::*;
use taipan_mod_os::convert::CText;
use taipan_mod_os::path::OsText;

const EXTENSION_OK: i32 = 0;
const EXTENSION_FATAL: i32 = 2;
const EXTENSION_IGNORED: i32 = 3;

fn callable(t: &Thread, value: &Value, complaint: &str) -> PyResult<Option<Value>> {
    if !value.is_none() && !ops::is_callable(value) {
        raise!(t, TypeError, "{complaint}");
    }
    Ok(value.unless_none().cloned())
}

/// The library cannot carry an exception, so it is reported here.
fn or_report<T>(t: &Thread, callback: &Value, what: &str, outcome: PyResult<T>) -> Option<T> {
    let message = format!("Exception ignored in ssl {what} callback");
    outcome.map_err(|Raised| exception::write_unraisable(t, Some(&message), Some(callback))).ok()
}

/// # Safety
/// `pointer` must be null or lead to a terminated string.
unsafe fn decode(t: &Thread, pointer: *const c_char, encoding: &str) -> PyResult<Option<Ref<Str>>> {
    // SAFETY: the caller's promise.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) });
    text.map(|text| Str::decode(t, text.to_bytes(), encoding, "strict")).transpose()
}

/// Called as f(socket, server_name, context) when a client says which server it wants.
#[getter(Context, "sni_callback")]
fn server_name_hook(this: &Context) -> Option<Value> {
    this.hooks.server_name.get()
}

#[setter(Context, "sni_callback")]
fn set_server_name_hook(t: &Thread, this: &Context, value: Option<&Value>) -> PyResult<()> {
    let value = assigned(t, this.header(), "sni_callback", value)?;
    if this.protocol == PROTOCOL_TLS_CLIENT {
        raise!(t, ValueError, "sni_callback cannot be set on TLS_CLIENT context");
    }
    let hook = callable(t, value, "not a callable object")?;
    // SAFETY: the context is live, and the command takes a callback of this type.
    unsafe {
        SSL_CTX_callback_ctrl(this.get(), CTRL_SET_TLSEXT_SERVERNAME_CB, hook.as_ref().and(Some(on_server_name)))
    };
    this.hooks.server_name.set(hook);
    Ok(())
}

unsafe extern "C" fn on_server_name(ssl: *mut Ssl, alert: *mut i32, _data: *mut c_void) -> i32 {
    // SAFETY: the library passes one of our connections.
    let (t, connection) = (Thread::current(), unsafe { Connection::of(ssl) });
    let context = connection.context.get();
    let Some(hook) = context.hooks.server_name.get() else { return EXTENSION_OK };
    // SAFETY: the name is null or terminated.
    let name = or_report(t, &hook, "servername", unsafe { decode(t, SSL_get_servername(ssl, 0), "ascii") });
    let refusal = match name.zip(connection.public_face()) {
        None => ALERT_DESCRIPTION_INTERNAL_ERROR,
        Some((name, face)) => match or_report(t, &hook, "servername", call!(t, &hook, face, name, context)) {
            None => ALERT_DESCRIPTION_HANDSHAKE_FAILURE,
            Some(answer) if answer.is_none() => return EXTENSION_OK,
            Some(answer) => or_report(t, &answer, "servername", number::to_i32(t, &answer))
                .unwrap_or(ALERT_DESCRIPTION_INTERNAL_ERROR),
        },
    };
    // SAFETY: the library passes somewhere to put it.
    unsafe { alert.write(refusal) };
    EXTENSION_FATAL
}

/// Offer these application protocols, each preceded by its length.
#[method(Context, "_set_alpn_protocols(self, protos, /)")]
fn set_alpn_protocols(t: &Thread, this: &Context, protocols: Buffer) -> PyResult<()> {
    let Ok(len) = protocols.len().try_into() else {
        raise!(t, OverflowError, "protocols longer than {} bytes", u32::MAX);
    };
    // SAFETY: the context is live. It checks the list and copies it, and returns zero for success.
    unsafe {
        if SSL_CTX_set_alpn_protos(this.get(), protocols.as_slice().as_ptr(), len) != 0 {
            return Err(exception::memory_error(t));
        }
        SSL_CTX_set_alpn_select_cb(this.get(), on_alpn_offer, null_mut());
    }
    this.hooks.alpn_protocols.set(Some(Bytes::new(protocols.as_slice())));
    Ok(())
}

unsafe extern "C" fn on_alpn_offer(
    ssl: *mut Ssl,
    chosen: *mut *const u8,
    chosen_len: *mut u8,
    offer: *const u8,
    offer_len: u32,
    _data: *mut c_void,
) -> i32 {
    const NEGOTIATED: i32 = 1;
    // SAFETY: the library passes one of our connections, and copies the choice before the context can change.
    unsafe {
        let ours = Connection::of(ssl).context.get().hooks.alpn_protocols.get().filter(|ours| !ours.is_empty());
        let select = |ours: Ref<Bytes>| {
            SSL_select_next_proto(chosen, chosen_len, ours.data(), ours.len() as u32, offer, offer_len)
        };
        if ours.map(select) == Some(NEGOTIATED) { EXTENSION_OK } else { EXTENSION_IGNORED }
    }
}

#[getter(Context, "_msg_callback")]
fn message_hook(this: &Context) -> Option<Value> {
    this.hooks.message.get()
}

#[setter(Context, "_msg_callback")]
fn set_message_hook(t: &Thread, this: &Context, value: Option<&Value>) -> PyResult<()> {
    let value = assigned(t, this.header(), "_msg_callback", value)?;
    callable(t, value, "callback must be callable.").map(|hook| this.hooks.message.set(hook))
}

pub fn message_callback(context: &Context) -> Option<MessageCallback> {
    context.hooks.message.is_set().then_some(on_message)
}

unsafe extern "C" fn on_message(
    is_write: i32,
    version: i32,
    content: i32,
    data: *const u8,
    len: usize,
    ssl: *mut Ssl,
    _argument: *mut c_void,
) {
    const CHANGE_CIPHER_SPEC: i32 = 20;
    const ALERT: i32 = 21;
    const HANDSHAKE: i32 = 22;
    const HEADER: i32 = 0x100;
    const INNER_CONTENT_TYPE: i32 = 0x101;
    // SAFETY: the library passes one of our connections, and `len` bytes.
    let (t, connection, data) = unsafe { (Thread::current(), Connection::of(ssl), bytes(data, len)) };
    let Some(hook) = connection.context.get().hooks.message.get() else { return };
    let (version, kind) = match (content, data) {
        (CHANGE_CIPHER_SPEC, _) => (version, 0x101),
        (ALERT, &[_, kind, ..]) | (HANDSHAKE | INNER_CONTENT_TYPE, &[kind, ..]) => (version, kind.into()),
        (HEADER, &[kind, major, minor, ..]) => (u16::from_be_bytes([major, minor]).into(), kind.into()),
        _ => (version, -1),
    };
    let direction = if is_write == 0 { "read" } else { "write" };
    if call!(t, &hook, connection.public_face(), direction, version, content, kind, Bytes::new(data)).is_err() {
        connection.deferred.set(Some(t.take_exception()));
    }
}

/// The file that secrets are appended to, for a tool that decrypts traffic.
#[getter(Context, "keylog_filename")]
fn key_log_name(this: &Context) -> Option<Value> {
    this.hooks.key_log_name.get()
}

#[setter(Context, "keylog_filename")]
fn set_key_log_name(t: &Thread, this: &Context, value: Option<&Value>) -> PyResult<()> {
    let name = assigned(t, this.header(), "keylog_filename", value)?.unless_none();
    let open = |name| {
        let OsText(path) = OsText::new(t, name)?;
        let opened = t.without_gil(|| {
            let mut file = std::fs::File::options().append(true).create(true).open(os_path(&path))?;
            if file.metadata()?.len() == 0 {
                file.write_all(b"# TLS secrets log file, generated by OpenSSL / Python\n")?;
            }
            Ok(file)
        });
        opened.map_err(|error| raise_io(t, &error, &[name]))
    };
    this.hooks.key_log.0.replace(name.map(open).transpose()?);
    // SAFETY: the context is live.
    unsafe { SSL_CTX_set_keylog_callback(this.get(), name.and(Some(on_secret))) };
    this.hooks.key_log_name.set(name.cloned());
    Ok(())
}

unsafe extern "C" fn on_secret(ssl: *mut Ssl, line: *const c_char) {
    // SAFETY: the library passes one of our connections, and a terminated line.
    let (context, line) = unsafe { (Connection::of(ssl).context.get(), CStr::from_ptr(line)) };
    if let Some(file) = &mut *context.hooks.key_log.0.borrow_mut() {
        // A full log is no reason to fail the connection.
        _ = file.write_all(&[line.to_bytes(), b"\n"].concat());
    }
}

/// Use a pre-shared key as a client. The callback takes the server's hint and returns (identity, key).
#[method(Context, "set_psk_client_callback(self, /, callback)")]
fn set_psk_client_hook(t: &Thread, this: &Context, hook: &Value) -> PyResult<()> {
    if this.protocol == PROTOCOL_TLS_SERVER {
        return Err(errors::raise_message(t, "Cannot add PSK client callback to a PROTOCOL_TLS_SERVER context"));
    }
    let hook = callable(t, hook, "callback must be callable")?;
    // SAFETY: the context is live.
    unsafe { SSL_CTX_set_psk_client_callback(this.get(), hook.as_ref().and(Some(on_psk_hint))) };
    this.hooks.psk_client.set(hook);
    Ok(())
}

/// Use a pre-shared key as a server. The callback takes the client's identity and returns its key.
#[method(Context, "set_psk_server_callback(self, /, callback, identity_hint=None)")]
fn set_psk_server_hook(t: &Thread, this: &Context, hook: &Value, hint: Option<CText>) -> PyResult<()> {
    if this.protocol == PROTOCOL_TLS_CLIENT {
        return Err(errors::raise_message(t, "Cannot add PSK server callback to a PROTOCOL_TLS_CLIENT context"));
    }
    let hook = callable(t, hook, "callback must be callable")?;
    // SAFETY: the context is live, and copies the hint, which is null or terminated.
    unsafe {
        if SSL_CTX_use_psk_identity_hint(this.get(), hint.as_ref().map_or(null(), |hint| hint.0.as_ptr())) == 0 {
            raise!(t, ValueError, "failed to set server identity hint");
        }
        SSL_CTX_set_psk_server_callback(this.get(), hook.as_ref().and(Some(on_psk_identity)));
    }
    this.hooks.psk_server.set(hook);
    Ok(())
}

/// Returns the length, or zero if it does not fit.
///
/// # Safety
/// `out` must have room for `room` bytes.
unsafe fn hand_over(data: &[u8], out: *mut u8, room: u32) -> u32 {
    if data.len() > room as usize {
        return 0;
    }
    // SAFETY: the caller's promise.
    unsafe { out.copy_from_nonoverlapping(data.as_ptr(), data.len()) };
    data.len() as u32
}

/// Calls the hook with the peer's name, or `None` if that is empty, and has `answer` return the key's length.
///
/// # Safety
/// `name` must be null or terminated.
unsafe fn ask_for_key(
    hook: Option<Value>,
    name: *const c_char,
    answer: impl FnOnce(&Thread, Value) -> PyResult<u32>,
) -> u32 {
    let (t, Some(hook)) = (Thread::current(), hook) else { return 0 };
    // SAFETY: the caller's promise.
    let Ok(name) = (unsafe { decode(t, name, "utf-8") }) else {
        // A name that is not UTF-8 is the peer's fault, and only fails the handshake.
        t.clear_exception();
        return 0;
    };
    let length = call!(t, &hook, name.filter(|name| !name.is_empty())).and_then(|result| answer(t, result));
    or_report(t, &hook, "PSK", length).unwrap_or(0)
}

fn key_of<'a>(t: &Thread, key: &'a Value) -> PyResult<&'a [u8]> {
    let bytes = key.downcast::<Bytes>().map(Bytes::as_slice);
    bytes.ok_or_else(|| error!(t, TypeError, "expected bytes, {} found", key.type_name()))
}

unsafe extern "C" fn on_psk_hint(
    ssl: *mut Ssl,
    hint: *const c_char,
    identity_out: *mut u8,
    identity_room: u32,
    key_out: *mut u8,
    key_room: u32,
) -> u32 {
    // SAFETY: the library passes one of our connections, a hint, and buffers of the sizes given.
    unsafe {
        ask_for_key(Connection::of(ssl).context.get().hooks.psk_client.get(), hint, |t, result| {
            let Some([identity, key]) = result.downcast::<Tuple>().map(Tuple::as_slice) else {
                raise!(t, TypeError, "the callback must return (identity, key), not {}", result.type_name());
            };
            let identity = match identity.downcast::<Str>() {
                Some(text) => text.to_str(t)?.as_bytes(),
                None => identity.unless_none().map_or(Ok(&[][..]), |identity| key_of(t, identity))?,
            };
            let (key, fits) =
                (key_of(t, key)?, hand_over(&[identity, &[0]].concat(), identity_out, identity_room) != 0);
            Ok(if fits { hand_over(key, key_out, key_room) } else { 0 })
        })
    }
}

unsafe extern "C" fn on_psk_identity(ssl: *mut Ssl, identity: *const c_char, key_out: *mut u8, key_room: u32) -> u32 {
    // SAFETY: the library passes one of our connections, an identity, and a buffer of the size given.
    unsafe {
        let hook = Connection::of(ssl).context.get().hooks.psk_server.get();
        ask_for_key(hook, identity, |t, key| Ok(hand_over(key_of(t, &key)?, key_out, key_room)))
    }
}
