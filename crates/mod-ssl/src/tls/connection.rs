//! `_SSLSocket`: making a connection, and moving data through it.

use super::constants::*;
use super::context::Context;
use super::errors::{self, LIBRARY_SSL, Refusal};
use super::memory::MemoryBio;
use super::sys::*;
use super::transport::Transport;
use super::{assigned, callbacks, negotiated};
use crate::crypto::{ErrorCode, Owned, text};
use std::cell::Cell;
use std::ffi::{CStr, CString};
use std::mem::MaybeUninit;
use std::ptr::null;
use std::time::Duration;
use taipan_core::buffer::WritableBuffer;
use taipan_core::prelude::*;
use taipan_core::weakref::WeakRef;
use taipan_mod_os::socket::{Socket, wait_until_ready};
use taipan_mod_os::timeout::Deadline;
use taipan_os::c;

/// The most that one record holds, and so one read returns.
const RECORD_SIZE: usize = 16384;

/// One end of a TLS connection.
#[class("_ssl._SSLSocket")]
pub struct Connection {
    header: Header,
    /// Declared before the transport, which must outlive it.
    #[untraced]
    ssl: Handle,
    #[untraced]
    transport: Option<Transport>,
    socket: Option<Ref<WeakRef>>,
    owner: Field<Option<Ref<WeakRef>>>,
    pub context: Field<Ref<Context>>,
    pub is_server: bool,
    server_hostname: Option<Ref<Str>>,
    /// What a callback raised, for the operation to raise in turn.
    pub deferred: Field<Option<Value>>,
    /// The thread that is inside the library. Others can run then only if a callback lets go of the GIL.
    driver: Turn,
    /// The thread whose write is unfinished. The library would take any other write for its continuation.
    writer: Turn,
    /// Whether the transport ended too early. The library reports that only once.
    was_cut_off: Cell<bool>,
}

/// Something that one thread at a time may do. It is seldom contended, so waiting just polls.
#[derive(Default, Trace)]
struct Turn(Cell<Option<*const Thread>>);

impl Turn {
    fn take<R>(&self, t: &Thread, work: impl FnOnce() -> R) -> PyResult<R> {
        while let Some(holder) = self.0.get() {
            if std::ptr::eq(holder, t) {
                raise!(t, RuntimeError, "reentrant call inside a TLS connection");
            }
            t.without_gil(|| std::thread::sleep(Duration::from_micros(200)));
            t.check_signals()?;
        }
        self.0.set(Some(t));
        let result = work();
        self.0.set(None);
        Ok(result)
    }
}

struct Handle(Owned<Ssl>);

impl Drop for Handle {
    fn drop(&mut self) {
        const SENT_SHUTDOWN: i32 = 1;
        // Keeps the session fit for reuse though the connection was not shut down.
        // SAFETY: the connection is still live.
        unsafe { SSL_set_shutdown(self.0.get(), SENT_SHUTDOWN | SSL_get_shutdown(self.0.get())) }
    }
}

/// Why an operation stopped: an `SSL_ERROR_*`, and the newest queued error.
struct Failure(i32, ErrorCode);

enum Carrier<'a> {
    Socket(&'a Socket),
    Memory { incoming: &'a MemoryBio, outgoing: &'a MemoryBio },
}

fn encode_hostname(t: &Thread, name: &Value) -> PyResult<CString> {
    let bytes = match name.downcast::<Str>() {
        Some(text) => text.encode(t, "ascii", "strict")?,
        None => raise!(t, TypeError, "argument must be str, not {}", name.type_name()),
    };
    let Ok(name) = CString::new(bytes.as_slice()) else {
        raise!(t, TypeError, "argument must be encoded string without null bytes, not str");
    };
    if matches!(name.to_bytes(), [] | [b'.', ..]) {
        raise!(t, ValueError, "server_hostname cannot be an empty string or start with a leading dot.");
    }
    Ok(name)
}

impl Context {
    fn connect(
        &self,
        t: &Thread,
        carrier: Carrier,
        is_server: bool,
        [hostname, owner, session]: [Option<&Value>; 3],
    ) -> PyResult<Ref<Connection>> {
        let encoded_hostname = hostname.map(|name| encode_hostname(t, name)).transpose()?;
        let (side, unfit, name) = if is_server {
            ("server", PROTOCOL_TLS_CLIENT, "CLIENT")
        } else {
            ("client", PROTOCOL_TLS_SERVER, "SERVER")
        };
        if self.protocol == unfit {
            return Err(errors::raise_message(
                t,
                &format!("Cannot create a {side} socket with a PROTOCOL_TLS_{name} context"),
            ));
        }
        let (socket, transport, bios) = match carrier {
            Carrier::Socket(socket) => {
                let transport = Transport::new(t)?;
                let bio = transport.bio.get();
                (Some(WeakRef::new(t, &socket.as_value(), None)?), Some(transport), [bio, bio])
            }
            Carrier::Memory { incoming, outgoing } => (None, None, [incoming.memory.get(), outgoing.memory.get()]),
        };
        ErrorCode::clear();
        // SAFETY: the context is live, and the connection is ours to free.
        let ssl = unsafe { Owned::new(SSL_new(self.get()), SSL_free) }.ok_or_else(|| errors::raise_queued(t))?;
        let connection = Connection {
            header: Header::new(),
            ssl: Handle(ssl),
            transport,
            socket,
            owner: Field::new(owner.map(|owner| WeakRef::new(t, owner, None)).transpose()?),
            context: Field::new(self.to_ref()),
            is_server,
            server_hostname: hostname.and_then(Value::downcast::<Str>).map(Str::to_exact),
            deferred: Field::empty(),
            driver: Turn::default(),
            writer: Turn::default(),
            was_cut_off: Cell::new(false),
        }
        .allocate();
        // SAFETY: both buffers are live.
        unsafe { connection.configure(bios) };
        encoded_hostname.map_or(Ok(()), |name| connection.expect_host(t, &name))?;
        session.map_or(Ok(()), |session| negotiated::set_session(t, &connection, Some(session)))?;
        Ok(connection)
    }
}

#[method(Context, "_wrap_socket(self, /, sock, server_side, server_hostname=None, *, owner=None, session=None)")]
fn wrap_socket(
    t: &Thread,
    this: &Context,
    socket: &Socket,
    is_server: bool,
    hostname: Option<&Value>,
    owner: Option<&Value>,
    session: Option<&Value>,
) -> PyResult<Ref<Connection>> {
    this.connect(t, Carrier::Socket(socket), is_server, [hostname, owner, session])
}

#[method(
    Context,
    "_wrap_bio(self, /, incoming, outgoing, server_side, server_hostname=None, *, owner=None, session=None)"
)]
#[expect(clippy::too_many_arguments, reason = "the signature is Python's")]
fn wrap_memory(
    t: &Thread,
    this: &Context,
    incoming: &MemoryBio,
    outgoing: &MemoryBio,
    is_server: bool,
    hostname: Option<&Value>,
    owner: Option<&Value>,
    session: Option<&Value>,
) -> PyResult<Ref<Connection>> {
    this.connect(t, Carrier::Memory { incoming, outgoing }, is_server, [hostname, owner, session])
}

impl Connection {
    pub fn get(&self) -> *mut Ssl {
        self.ssl.0.get()
    }

    /// # Safety
    /// `ssl` must be a connection's, and that connection must stay live for `'a`.
    pub unsafe fn of<'a>(ssl: *const Ssl) -> &'a Self {
        // SAFETY: `configure` stored the pointer.
        unsafe { &*SSL_get_ex_data(ssl, 0).cast() }
    }

    /// # Safety
    /// Both buffers must be live.
    unsafe fn configure(&self, [incoming, outgoing]: [*mut Bio; 2]) {
        const SESSION_SCOPE: &[u8] = b"Python\0";
        let (ssl, context) = (self.get(), self.context.get());
        let authenticates_late = context.post_handshake_auth.get();
        // SAFETY: objects do not move. The connection takes over one reference to each distinct buffer.
        unsafe {
            SSL_set_ex_data(ssl, 0, std::ptr::from_ref(self).cast_mut().cast());
            BIO_up_ref(incoming);
            if outgoing != incoming {
                BIO_up_ref(outgoing);
            }
            SSL_set_bio(ssl, incoming, outgoing);
            SSL_set_msg_callback(ssl, callbacks::message_callback(&context));
            if self.is_server {
                SSL_set_session_id_context(ssl, SESSION_SCOPE.as_ptr(), SESSION_SCOPE.len() as u32);
                let mode = SSL_get_verify_mode(ssl);
                if authenticates_late && mode & VERIFY_PEER != 0 {
                    SSL_set_verify(ssl, mode | VERIFY_POST_HANDSHAKE, null());
                }
                SSL_set_accept_state(ssl);
            } else {
                SSL_set_post_handshake_auth(ssl, authenticates_late.into());
                SSL_set_connect_state(ssl);
            }
        }
    }

    fn expect_host(&self, t: &Thread, name: &CStr) -> PyResult<()> {
        // SAFETY: the connection is live, the name is terminated, and the library copies it.
        unsafe {
            let is_address = Owned::new(a2i_IPADDRESS(name.as_ptr()), ASN1_OCTET_STRING_free).is_some();
            ErrorCode::clear();
            if !is_address {
                errors::check(
                    t,
                    SSL_ctrl(self.get(), CTRL_SET_TLSEXT_HOSTNAME, 0, name.as_ptr().cast_mut().cast()) as i32,
                )?;
            }
            let parameters = SSL_get0_param(self.get());
            match (self.context.get().checks_hostname.get(), is_address) {
                (false, _) => Ok(()),
                (true, true) => errors::check(t, X509_VERIFY_PARAM_set1_ip_asc(parameters, name.as_ptr())),
                (true, false) => {
                    errors::check(t, X509_VERIFY_PARAM_set1_host(parameters, name.as_ptr(), name.count_bytes()))
                }
            }
        }
    }

    /// What callbacks are given for this connection, unless that is gone.
    pub fn public_face(&self) -> Option<Value> {
        self.owner.get().or_else(|| self.socket.clone()).map_or_else(|| Some(self.to_value()), |face| face.upgrade())
    }

    fn socket(&self, t: &Thread) -> PyResult<Option<Ref<Socket>>> {
        let upgrade = |socket: &Ref<WeakRef>| socket.upgrade().and_then(|socket| socket.into_ref().ok());
        let gone = || errors::raise_message(t, "Underlying socket connection gone");
        self.socket.as_ref().map(|socket| upgrade(socket).ok_or_else(gone)).transpose()
    }

    /// The library is not reentrant, so this waits for another thread's callback and refuses this thread's own.
    pub fn wait_for_turn(&self, t: &Thread) -> PyResult<()> {
        self.driver.take(t, || ())
    }

    /// Repeats `step`, which succeeds with a positive number, waiting for the socket as its timeout allows.
    fn drive(
        &self,
        t: &Thread,
        activity: Option<&str>,
        mut step: impl FnMut(*mut Ssl) -> i32,
    ) -> PyResult<Result<(), Failure>> {
        let socket = self.socket(t)?;
        let mut deadline = None;
        loop {
            self.wait_for_turn(t)?;
            if let Some((socket, transport)) = socket.as_ref().zip(self.transport.as_ref()) {
                if socket.fd.get() < 0 {
                    return Err(errors::raise_plain(t, "Underlying socket has been closed."));
                }
                transport.point_at(socket.fd.get());
            }
            ErrorCode::clear();
            let result = self.driver.take(t, || step(self.get()))?;
            if let Some(exception) = self.deferred.take() {
                return Err(t.restore_exception(exception));
            }
            if result > 0 {
                return Ok(Ok(()));
            }
            // SAFETY: the connection is live.
            let status = unsafe { SSL_get_error(self.get(), result) };
            let patient = socket.as_ref().filter(|socket| socket.timeout.get() != Some(Duration::ZERO));
            let (socket, events) = match (patient, status) {
                (Some(socket), SSL_ERROR_WANT_READ) => (socket, c::POLLIN),
                (Some(socket), SSL_ERROR_WANT_WRITE) => (socket, c::POLLOUT),
                _ => return Ok(Err(Failure(status, ErrorCode::take()))),
            };
            t.check_signals()?;
            let deadline = *deadline.get_or_insert_with(|| Deadline::after(socket.timeout.get()));
            if !wait_until_ready(t, socket.fd.get(), events, deadline)? {
                let activity = activity.unwrap_or(if events == c::POLLIN { "read" } else { "write" });
                raise!(t, TimeoutError, "The {activity} operation timed out");
            }
        }
    }

    fn complete(&self, t: &Thread, activity: Option<&str>, step: impl FnMut(*mut Ssl) -> i32) -> PyResult<()> {
        self.drive(t, activity, step)?.map_err(|failure| self.raise(t, failure))
    }

    fn raise(&self, t: &Thread, Failure(status, code): Failure) -> Raised {
        const VERIFY_FAILED: (i32, i32) = (LIBRARY_SSL, 134);
        const UNEXPECTED_EOF: (i32, i32) = (LIBRARY_SSL, 294);
        if !matches!(status, SSL_ERROR_SSL | SSL_ERROR_SYSCALL) {
            return errors::raise_status(t, status, code);
        }
        let socket_error = self.transport.as_ref().and_then(Transport::failure).filter(|_| !code.is_set());
        if let Some(errno) = code.errno().or(socket_error.map(|error| error.0)) {
            return exception::os_error(t, errno, &[]);
        }
        match code.parts() {
            VERIFY_FAILED => errors::raise_refusal(t, code, self.refusal()),
            UNEXPECTED_EOF => {
                self.was_cut_off.set(true);
                errors::raise_status(t, SSL_ERROR_EOF, code)
            }
            _ if status == SSL_ERROR_SYSCALL && !code.is_set() => errors::raise_status(t, SSL_ERROR_EOF, code),
            _ => errors::raise_status(t, status, code),
        }
    }

    fn refusal(&self) -> Refusal {
        const HOSTNAME_MISMATCH: i64 = 62;
        const ADDRESS_MISMATCH: i64 = 64;
        // SAFETY: the connection is live.
        let code = unsafe { SSL_get_verify_result(self.get()) };
        let mismatch = |kind, name| Some(format!("{kind} mismatch, certificate is not valid for '{name}'."));
        let message = match (code, &self.server_hostname) {
            (HOSTNAME_MISMATCH, Some(name)) => mismatch("Hostname", name),
            (ADDRESS_MISMATCH, Some(name)) => mismatch("IP address", name),
            // SAFETY: the result is a static string.
            _ => unsafe { text(X509_verify_cert_error_string(code)) },
        };
        Refusal { code, message }
    }

    fn ensure_not_cut_off(&self, t: &Thread) -> PyResult<()> {
        if self.was_cut_off.get() { Err(errors::raise_status(t, SSL_ERROR_EOF, ErrorCode::default())) } else { Ok(()) }
    }

    /// Returns zero once the peer has closed the connection.
    ///
    /// # Safety
    /// `out` must have room for `len` bytes.
    unsafe fn read_into(&self, t: &Thread, out: *mut u8, len: usize) -> PyResult<usize> {
        self.ensure_not_cut_off(t)?;
        let mut count = 0;
        // SAFETY: the caller's promise, and the connection is live.
        unsafe {
            match if len == 0 {
                Ok(())
            } else {
                self.drive(t, Some("read"), |ssl| SSL_read_ex(ssl, out, len, &mut count))?
            } {
                Ok(()) => Ok(count),
                Err(Failure(SSL_ERROR_ZERO_RETURN, _)) if SSL_get_shutdown(self.get()) == RECEIVED_SHUTDOWN => Ok(0),
                Err(failure) => Err(self.raise(t, failure)),
            }
        }
    }
}

/// Agree on keys with the peer, and verify it.
#[method(Connection, "do_handshake(self, /)")]
fn handshake(t: &Thread, this: &Connection) -> PyResult<()> {
    // SAFETY: the connection is live.
    this.complete(t, Some("handshake"), |ssl| unsafe { SSL_do_handshake(ssl) })
}

/// Send bytes, and return how many they were.
#[method(Connection, "write(self, b, /)")]
fn write(t: &Thread, this: &Connection, data: Buffer) -> PyResult<usize> {
    let (data, mut count) = (data.as_slice(), 0);
    this.ensure_not_cut_off(t)?;
    // SAFETY: the connection is live, and the pointer and length are a slice's.
    let step = |ssl| unsafe { SSL_write_ex(ssl, data.as_ptr(), data.len(), &mut count) };
    this.writer.take(t, || this.complete(t, Some("write"), step))??;
    Ok(count)
}

/// Receive at most size bytes. Given a buffer, put them there and return how many came.
#[method(Connection, "read(self, size, buffer=?, /)")]
fn read(t: &Thread, this: &Connection, limit: isize, buffer: Option<WritableBuffer>) -> PyResult {
    if let Some(WritableBuffer(mut buffer)) = buffer {
        let room = buffer.as_mut_slice();
        let len = if limit > 0 { room.len().min(limit as usize) } else { room.len() };
        // SAFETY: the slice has that much room.
        return unsafe { this.read_into(t, room.as_mut_ptr(), len) }.map(Value::from);
    }
    let Ok(limit) = usize::try_from(limit) else { raise!(t, ValueError, "size should not be negative") };
    let mut record = MaybeUninit::<[u8; RECORD_SIZE]>::uninit();
    let start = record.as_mut_ptr().cast();
    // SAFETY: the array has that much room, and the library fills what it counts.
    unsafe {
        let count = this.read_into(t, start, limit.min(RECORD_SIZE))?;
        Ok(Bytes::new(crate::crypto::bytes(start, count)).into())
    }
}

/// How many decrypted bytes are waiting to be read.
#[method(Connection, "pending(self, /)")]
fn pending(this: &Connection) -> i32 {
    // SAFETY: the connection is live.
    unsafe { SSL_pending(this.get()) }
}

/// Close the TLS connection, wait for the peer to do the same, and return the socket beneath.
#[method(Connection, "shutdown(self, /)")]
fn shutdown(t: &Thread, this: &Connection) -> PyResult<Option<Ref<Socket>>> {
    // Zero means that our notice has gone and the peer's has not come. A second call waits for that.
    // SAFETY: the connection is live.
    this.complete(t, None, |ssl| unsafe {
        let status = match SSL_shutdown(ssl) {
            0 => SSL_shutdown(ssl),
            status => status,
        };
        if status == 0 { 1 } else { status }
    })?;
    this.socket(t)
}

/// Ask a TLS 1.3 client for its certificate with the next write.
#[method(Connection, "verify_client_post_handshake(self, /)")]
fn verify_client(t: &Thread, this: &Connection) -> PyResult<()> {
    this.wait_for_turn(t)?;
    // SAFETY: the connection is live.
    errors::check(t, unsafe { SSL_verify_client_post_handshake(this.get()) })
}

/// The context in use. An sni_callback may replace it.
#[getter(Connection, "context")]
fn context(this: &Connection) -> Ref<Context> {
    this.context.get()
}

#[setter(Connection, "context")]
fn set_context(t: &Thread, this: &Connection, value: Option<&Value>) -> PyResult<()> {
    let Some(context) = assigned(t, this.header(), "context", value)?.downcast::<Context>() else {
        raise!(t, TypeError, "The value must be a SSLContext");
    };
    // SAFETY: both are live, and the connection takes a reference of its own.
    unsafe {
        SSL_set_SSL_CTX(this.get(), context.get());
        SSL_set_msg_callback(this.get(), callbacks::message_callback(context));
    }
    this.context.set(context.to_ref());
    Ok(())
}

/// The object that stands for this connection in callbacks. It is held weakly.
#[getter(Connection, "owner")]
fn owner(this: &Connection) -> Option<Value> {
    this.owner.get()?.upgrade()
}

#[setter(Connection, "owner")]
fn set_owner(t: &Thread, this: &Connection, value: Option<&Value>) -> PyResult<()> {
    WeakRef::new(t, assigned(t, this.header(), "owner", value)?, None).map(|owner| this.owner.set(Some(owner)))
}

#[getter(Connection, "server_side")]
fn is_server(this: &Connection) -> bool {
    this.is_server
}

/// The name that the client asked for.
#[getter(Connection, "server_hostname")]
fn server_hostname(this: &Connection) -> Option<Ref<Str>> {
    this.server_hostname.clone()
}
