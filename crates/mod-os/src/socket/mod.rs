//! `_socket`.
//!
//! A socket with a timeout is non-blocking to the kernel, and a call that would block polls.

mod address;
mod families;
mod names;
mod transfer;

use std::cell::Cell;
use std::time::Duration;

use taipan_core::audit;
use taipan_core::prelude::*;
use taipan_os::resolve::SocketKind;
use taipan_os::{self as os, Errno, Fd, c, constants, fd, net, poll};

use crate::call::{OrRaise, blocking, warn_unclosed};
use crate::convert::{add_constants, argument_type};
use crate::timeout::{self, Deadline};

native_module!(pub SOCKET, "_socket", "The native half of `socket`.");

#[class("socket.herror", base = exception::OSError, subclassable)]
struct HostError;

#[class("socket.gaierror", base = exception::OSError, subclassable)]
struct AddressError;

static DEFAULT_TIMEOUT: PerInterpreter<Cell<Option<Duration>>> = PerInterpreter::new(Cell::default);

#[module_init(SOCKET)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    add_constants(module, constants::SOCKET);
    add_constants(module, constants::SPECIAL_SOCKET);
    module.add_class::<Socket>();
    module.add_class::<HostError>();
    module.add_class::<AddressError>();
    module.add("SocketType", Socket::static_type());
    module.add("error", exception::OSError::static_type());
    module.add("timeout", exception::TimeoutError::static_type());
    module.add("has_ipv6", true);
    Ok(())
}

/// One end of a network connection.
#[class("_socket.socket", subclassable, has_finalizer)]
pub struct Socket {
    header: Header,
    /// -1 once closed.
    pub fd: Cell<Fd>,
    kind: Cell<SocketKind>,
    pub timeout: Cell<Option<Duration>>,
}

argument_type! {
    Timeout(Option<Duration>) = |t, value| {
        value.unless_none().map(|seconds| timeout::non_negative(t, seconds, "Timeout value out of range")).transpose()
    }
}

fn timed_out(t: &Thread) -> Raised {
    error!(t, TimeoutError, "timed out")
}

/// False if the time ran out. A closed socket counts as ready, so that the call which follows reports it.
pub fn wait_until_ready(t: &Thread, fd: Fd, events: i16, deadline: Deadline) -> PyResult<bool> {
    Ok(fd < 0 || blocking(t, || poll::poll(&mut [c::pollfd { fd, events, revents: 0 }], deadline.remaining()))? > 0)
}

impl Socket {
    fn adopt(&self, t: &Thread, fd: Fd, kind: SocketKind) -> PyResult<()> {
        self.fd.set(fd);
        self.kind.set(SocketKind { kind: kind.kind & !(c::SOCK_NONBLOCK | c::SOCK_CLOEXEC), ..kind });
        self.timeout.set(if kind.kind & c::SOCK_NONBLOCK != 0 { Some(Duration::ZERO) } else { DEFAULT_TIMEOUT.get() });
        self.timeout.get().map_or(Ok(()), |_| fd::set_blocking(fd, false).or_raise(t))
    }

    /// `None` where the kernel does the waiting, or there is to be none.
    fn deadline(&self) -> Option<Deadline> {
        self.timeout.get().filter(|limit| !limit.is_zero()).map(|limit| Deadline::after(Some(limit)))
    }

    fn call_by<T>(
        &self,
        t: &Thread,
        deadline: Option<Deadline>,
        events: i16,
        mut call: impl FnMut(Fd) -> os::Result<T>,
    ) -> PyResult<T> {
        loop {
            if let Some(deadline) = deadline
                && !wait_until_ready(t, self.fd.get(), events, deadline)?
            {
                return Err(timed_out(t));
            }
            // Another thread or a signal handler may have closed the socket meanwhile.
            let fd = self.fd.get();
            match t.without_gil(|| call(fd)) {
                Err(Errno::INTR) => t.check_signals()?,
                Err(Errno::AGAIN) if deadline.is_some() => {}
                outcome => return outcome.or_raise(t),
            }
        }
    }

    /// Makes a call that waits for `events`, within the timeout.
    fn call<T>(&self, t: &Thread, events: i16, call: impl FnMut(Fd) -> os::Result<T>) -> PyResult<T> {
        self.call_by(t, self.deadline(), events, call)
    }

    /// As `call_by`, for a call that takes `MSG_*` flags. It is tried before polling, which it seldom needs.
    fn transfer<T>(
        &self,
        t: &Thread,
        deadline: Option<Deadline>,
        (events, flags): (i16, i32),
        mut call: impl FnMut(Fd, i32) -> os::Result<T>,
    ) -> PyResult<T> {
        // With these, not being ready is an error of another kind, or means something else.
        const SPECIAL: i32 = c::MSG_OOB | c::MSG_ERRQUEUE | c::MSG_FASTOPEN;
        let fd = self.fd.get();
        match (deadline.is_some() && flags & SPECIAL == 0).then(|| t.without_gil(|| call(fd, flags | c::MSG_DONTWAIT)))
        {
            None | Some(Err(Errno::AGAIN | Errno::INTR)) => self.call_by(t, deadline, events, |fd| call(fd, flags)),
            Some(outcome) => outcome.or_raise(t),
        }
    }

    fn address(&self, address: &net::RawAddress) -> Value {
        address::to_value(address, self.kind.get().protocol)
    }

    /// `None` if the time ran out.
    fn try_connect(&self, t: &Thread, function: &str, peer: &Value) -> PyResult<Option<os::Result<()>>> {
        let (address, fd) = (address::parse(t, self.kind.get(), peer, function)?, self.fd.get());
        audit!(t, "socket.connect", self, peer)?;
        match t.without_gil(|| net::connect(fd, &address)) {
            // The attempt goes on, and must not be made again.
            Err(Errno::INTR) if self.timeout.get() != Some(Duration::ZERO) => t.check_signals()?,
            Err(Errno(c::EINPROGRESS)) if self.deadline().is_some() => {}
            outcome => return Ok(Some(outcome)),
        }
        let finished = wait_until_ready(t, self.fd.get(), c::POLLOUT, Deadline::after(self.timeout.get()))?;
        Ok(finished.then(|| match net::int_option(self.fd.get(), c::SOL_SOCKET, c::SO_ERROR)? {
            0 | c::EISCONN => Ok(()),
            error => Err(Errno(error)),
        }))
    }
}

#[slot(Socket, new, "socket(*args, **kwargs)")]
fn new(class: &Type, _: Args) -> Ref<Socket> {
    Socket { header: Header::new(), fd: Cell::new(-1), kind: Cell::default(), timeout: Cell::new(None) }
        .allocate_as(class)
}

#[slot(Socket, init, "socket(family=-1, type=-1, proto=-1, fileno=None)")]
fn init(t: &Thread, this: &Socket, family: i32, kind: i32, protocol: i32, given: Option<Fd>) -> PyResult<()> {
    audit!(t, "socket.__new__", this, family, kind, protocol)?;
    if given.is_some_and(|fd| fd < 0) {
        raise!(t, ValueError, "negative file descriptor");
    }
    given.map(|fd| net::int_option(fd, c::SOL_SOCKET, c::SO_TYPE).or_raise(t)).transpose()?;
    let resolve = |chosen, option, default| match (chosen, given) {
        (-1, Some(fd)) => net::int_option(fd, c::SOL_SOCKET, option).or_raise(t),
        (-1, None) => Ok(default),
        _ => Ok(chosen),
    };
    let (family, kind) = (resolve(family, c::SO_DOMAIN, c::AF_INET)?, resolve(kind, c::SO_TYPE, c::SOCK_STREAM)?);
    let protocol = resolve(protocol, c::SO_PROTOCOL, 0)?;
    let fd = given.map_or_else(|| net::socket(family, kind | c::SOCK_CLOEXEC, protocol).or_raise(t), Ok)?;
    this.adopt(t, fd, SocketKind { family, kind, protocol })
}

/// Two sockets that are connected to each other.
#[function(SOCKET, "socketpair(family=AF_UNIX, type=SOCK_STREAM, proto=0, /)")]
fn socketpair(t: &Thread, family: Option<i32>, kind: Option<i32>, protocol: i32) -> PyResult<(Value, Value)> {
    let (family, kind) = (family.unwrap_or(c::AF_UNIX), kind.unwrap_or(c::SOCK_STREAM));
    let [first, second] = net::socketpair(family, kind | c::SOCK_CLOEXEC, protocol).or_raise(t)?.map(|fd| {
        let socket = new(Socket::static_type(), Args::default());
        socket.adopt(t, fd, SocketKind { family, kind, protocol }).map(|()| socket.into())
    });
    Ok((first?, second?))
}

#[slot(Socket, finalize)]
fn finalize(t: &Thread, this: &Socket) {
    if this.fd.get() != -1 {
        warn_unclosed(t, "", &this.as_value());
        _ = fd::close(detach(this));
    }
}

#[slot(Socket, repr)]
fn repr(this: &Socket) -> String {
    let SocketKind { family, kind, protocol } = this.kind.get();
    format!("<socket object, fd={}, family={family}, type={kind}, proto={protocol}>", this.fd.get())
}

/// Closes a socket's descriptor.
#[function(SOCKET, "close(fd, /)")]
fn close_descriptor(t: &Thread, fd: Fd) -> PyResult<()> {
    match t.without_gil(|| fd::close(fd)) {
        Err(Errno(c::ECONNRESET)) => Ok(()),
        outcome => outcome.or_raise(t),
    }
}

/// A copy of a socket's descriptor.
#[function(SOCKET, "dup(fd, /)")]
fn dup(t: &Thread, fd: Fd) -> PyResult<Fd> {
    fd::duplicate(fd).or_raise(t)
}

/// Closes the socket.
#[method(Socket, "close(self, /)")]
fn close(t: &Thread, this: &Socket) -> PyResult<()> {
    Some(detach(this)).filter(|&fd| fd != -1).map_or(Ok(()), |fd| close_descriptor(t, fd))
}

/// Returns the descriptor, still open, and leaves the socket closed.
#[method(Socket, "detach(self, /)")]
fn detach(this: &Socket) -> Fd {
    this.fd.replace(-1)
}

/// The descriptor, or -1.
#[method(Socket, "fileno(self, /)")]
fn fileno(this: &Socket) -> Fd {
    this.fd.get()
}

#[getter(Socket, "family")]
fn family(this: &Socket) -> i32 {
    this.kind.get().family
}

#[getter(Socket, "type")]
fn kind(this: &Socket) -> i32 {
    this.kind.get().kind
}

#[getter(Socket, "proto")]
fn protocol(this: &Socket) -> i32 {
    this.kind.get().protocol
}

/// The timeout in seconds, or None.
#[getter(Socket, "timeout")]
#[method(Socket, "gettimeout(self, /)")]
fn gettimeout(this: &Socket) -> Option<f64> {
    this.timeout.get().map(seconds)
}

fn seconds(limit: Duration) -> f64 {
    limit.as_nanos() as f64 / 1e9
}

/// Limits how long each call may wait: for ever with None, and not at all with 0.
#[method(Socket, "settimeout(self, timeout, /)")]
fn settimeout(t: &Thread, this: &Socket, Timeout(limit): Timeout) -> PyResult<()> {
    this.timeout.set(limit);
    fd::set_blocking(this.fd.get(), limit.is_none()).or_raise(t)
}

/// Whether calls wait at all.
#[method(Socket, "getblocking(self, /)")]
fn getblocking(this: &Socket) -> bool {
    this.timeout.get() != Some(Duration::ZERO)
}

/// Has calls wait for ever, or not at all.
#[method(Socket, "setblocking(self, flag, /)")]
fn setblocking(t: &Thread, this: &Socket, wait: bool) -> PyResult<()> {
    settimeout(t, this, Timeout((!wait).then_some(Duration::ZERO)))
}

/// The timeout that new sockets get.
#[function(SOCKET, "getdefaulttimeout()")]
fn getdefaulttimeout() -> Option<f64> {
    DEFAULT_TIMEOUT.get().map(seconds)
}

/// Sets the timeout that new sockets get.
#[function(SOCKET, "setdefaulttimeout(timeout, /)")]
fn setdefaulttimeout(Timeout(limit): Timeout) {
    DEFAULT_TIMEOUT.set(limit);
}

/// Gives the socket a local address.
#[method(Socket, "bind(self, address, /)")]
fn bind(t: &Thread, this: &Socket, local: &Value) -> PyResult<()> {
    let (address, fd) = (address::parse(t, this.kind.get(), local, "bind")?, this.fd.get());
    audit!(t, "socket.bind", this, local)?;
    blocking(t, || net::bind(fd, &address))
}

/// Starts to take connections, and keeps so many waiting.
#[method(Socket, "listen(self, backlog=128, /)")]
fn listen(t: &Thread, this: &Socket, backlog: i32) -> PyResult<()> {
    net::listen(this.fd.get(), backlog.max(0)).or_raise(t)
}

#[method(Socket, "_accept(self, /)")]
fn accept(t: &Thread, this: &Socket) -> PyResult<(Fd, Value)> {
    if family(this) == c::AF_ALG {
        return this.call(t, c::POLLIN, net::accept_nameless).map(|fd| (fd, Value::none()));
    }
    this.call(t, c::POLLIN, net::accept).map(|(fd, peer)| (fd, this.address(&peer)))
}

/// Connects to an address.
#[method(Socket, "connect(self, address, /)")]
fn connect(t: &Thread, this: &Socket, peer: &Value) -> PyResult<()> {
    this.try_connect(t, "connect", peer)?.ok_or_else(|| timed_out(t))?.or_raise(t)
}

/// Connects to an address, and returns 0 or the error number.
#[method(Socket, "connect_ex(self, address, /)")]
fn connect_ex(t: &Thread, this: &Socket, peer: &Value) -> PyResult<i32> {
    Ok(this.try_connect(t, "connect_ex", peer)?.unwrap_or(Err(Errno::AGAIN)).err().map_or(0, |error| error.0))
}

/// Ends reading, writing or both.
#[method(Socket, "shutdown(self, how, /)")]
fn shutdown(t: &Thread, this: &Socket, how: i32) -> PyResult<()> {
    let fd = this.fd.get();
    blocking(t, || net::shutdown(fd, how))
}

/// The local address.
#[method(Socket, "getsockname(self, /)")]
fn getsockname(t: &Thread, this: &Socket) -> PyResult {
    net::local_address(this.fd.get()).or_raise(t).map(|found| this.address(&found))
}

/// The address of the other end.
#[method(Socket, "getpeername(self, /)")]
fn getpeername(t: &Thread, this: &Socket) -> PyResult {
    net::peer_address(this.fd.get()).or_raise(t).map(|found| this.address(&found))
}

/// The value of an option: an integer, or with a size at most so many bytes.
#[method(Socket, "getsockopt(self, level, option, buffersize=0, /)")]
fn getsockopt(t: &Thread, this: &Socket, level: i32, name: i32, size: i32) -> PyResult {
    match size {
        0 if family(this) == c::AF_VSOCK => {
            let value = net::option(this.fd.get(), level, name, 8).or_raise(t)?;
            Ok(value.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)).into())
        }
        0 => net::int_option(this.fd.get(), level, name).or_raise(t).map(Value::from),
        1..=1024 => {
            net::option(this.fd.get(), level, name, size as u32).or_raise(t).map(|value| Bytes::new(&value).into())
        }
        _ => raise!(t, OSError, "getsockopt buflen out of range"),
    }
}

/// Sets an option to an integer, to bytes, or to None with a length.
#[method(Socket, "setsockopt(self, level, option, value, optlen=?, /)")]
fn setsockopt(t: &Thread, this: &Socket, level: i32, name: i32, value: &Value, size: Option<i32>) -> PyResult<()> {
    let bytes = match (value.is_none(), size) {
        (true, Some(size)) => return net::set_null_option(this.fd.get(), level, name, size as u32).or_raise(t),
        (true, None) => raise!(t, TypeError, "setsockopt() requires 4 arguments when the third argument is None"),
        (false, Some(_)) => raise!(t, TypeError, "setsockopt() takes exactly 3 arguments (4 given)"),
        _ if family(this) == c::AF_VSOCK => number::to_u64_masked(t, value)?.to_ne_bytes().to_vec(),
        _ if number::has_index(value) => number::to_i32(t, value)?.to_ne_bytes().to_vec(),
        _ => Buffer::readable(t, value)?.to_vec(),
    };
    net::set_option(this.fd.get(), level, name, &bytes).or_raise(t)
}
