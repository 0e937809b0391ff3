//! Looking up hosts, services and interfaces, and converting addresses and numbers.

use std::ffi::CString;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use taipan_core::audit;
use taipan_core::prelude::*;
use taipan_os::net::{self, Address};
use taipan_os::resolve::{self, Host, SocketKind, format_address};
use taipan_os::{c, system};

use super::SOCKET;
use super::address::{self, HostName, flow_label, raise_resolver_error};
use crate::call::OrRaise;
use crate::convert::{Bits, CText, list, os_text, unsigned};
use crate::path::OsText;

fn look_up<T>(t: &Thread, call: impl FnOnce() -> Result<T, resolve::Error>) -> PyResult<T> {
    t.without_gil(call).map_err(|error| raise_resolver_error(t, error))
}

/// This machine's name.
#[function(SOCKET, "gethostname()")]
fn gethostname(t: &Thread) -> PyResult<Ref<Str>> {
    audit!(t, "socket.gethostname")?;
    system::uname().or_raise(t).map(|[_, host, ..]| os_text(host))
}

/// Sets this machine's name.
#[function(SOCKET, "sethostname(name, /)")]
fn sethostname(t: &Thread, OsText(name): OsText) -> PyResult<()> {
    system::sethostname(name.as_bytes()).or_raise(t)
}

/// An IPv4 address of a host.
#[function(SOCKET, "gethostbyname(host, /)")]
fn gethostbyname(t: &Thread, host: HostName) -> PyResult<String> {
    host.resolve(t, c::AF_INET).map(format_address)
}

fn describe(Host { name, aliases, addresses }: Host) -> Value {
    (os_text(name), list(aliases.into_iter().map(os_text)), list(addresses.into_iter().map(format_address))).into()
}

/// A host's main name, its other names and its IPv4 addresses.
#[function(SOCKET, "gethostbyname_ex(host, /)")]
fn gethostbyname_ex(t: &Thread, host: HostName) -> PyResult {
    host.resolve(t, c::AF_INET)?;
    look_up(t, || Host::by_name(&host.0)).map(describe)
}

/// The main name, other names and addresses of the host at an address.
#[function(SOCKET, "gethostbyaddr(host, /)")]
fn gethostbyaddr(t: &Thread, host: HostName) -> PyResult {
    let address = host.resolve(t, c::AF_UNSPEC)?;
    look_up(t, || Host::by_address(address)).map(describe)
}

/// A `str` in the given encoding or `bytes`, up to any zero, as C would read it.
fn c_text(t: &Thread, value: &Value, encoding: &str) -> PyResult<Option<CString>> {
    let bytes = match value.downcast::<Str>() {
        Some(text) => Some(text.encode(t, encoding, "strict")?),
        None => value.downcast::<Bytes>().map(Bytes::to_ref),
    };
    Ok(bytes.and_then(|bytes| CString::new(bytes.as_slice().split(|&byte| byte == 0).next()?).ok()))
}

/// The ways to reach a service on a host, each as `(family, type, proto, canonname, sockaddr)`.
#[function(SOCKET, "getaddrinfo(host, port, family=0, type=0, proto=0, flags=0)")]
fn getaddrinfo(
    t: &Thread,
    host: &Value,
    port: &Value,
    family: i32,
    kind: i32,
    protocol: i32,
    flags: i32,
) -> PyResult<Ref<List>> {
    let name = c_text(t, host, "idna")?;
    if name.is_none() && !host.is_none() {
        raise!(t, TypeError, "getaddrinfo() argument 1 must be string or None");
    }
    let spelt = if number::has_index(port) { ops::str(t, &number::index(t, port)?)?.into() } else { port.clone() };
    let service = c_text(t, &spelt, "utf-8")?;
    if service.is_none() && !port.is_none() {
        raise!(t, OSError, "Int or String expected");
    }
    audit!(t, "socket.getaddrinfo", host, port, family, kind, protocol)?;
    let found = look_up(t, || {
        resolve::addresses(name.as_deref(), service.as_deref(), SocketKind { family, kind, protocol }, flags)
    })?;
    Ok(list(found.into_iter().map(|found| {
        let (SocketKind { family, kind, protocol }, name) =
            (found.socket, os_text(found.canonical_name.unwrap_or_default()));
        tuple![family, kind, protocol, name, address::to_value(&found.address, protocol)]
    })))
}

/// The names of the host and the service at a numeric address.
#[function(SOCKET, "getnameinfo(sockaddr, flags, /)")]
fn getnameinfo(t: &Thread, address: &Value, flags: i32) -> PyResult<(Ref<Str>, Ref<Str>)> {
    let (host, port, extra) = match address.downcast::<Tuple>().map(Tuple::as_slice) {
        Some([host, port, extra @ ..]) if host.is_instance::<Str>() && extra.len() <= 2 => (host, port, extra),
        Some(_) => raise!(t, TypeError, "getnameinfo(): illegal sockaddr argument"),
        None => raise!(t, TypeError, "getnameinfo() argument 1 must be a tuple"),
    };
    let (OsText(host), port) = (OsText::new(t, host)?, CString::new(number::to_i32(t, port)?.to_string()).ok());
    let flow = flow_label(t, extra.first(), "getnameinfo")?;
    let scope = extra.get(1).map_or(Ok(Bits(0)), |scope| Bits::new(t, scope))?.0 as u32;
    let like = SocketKind { kind: c::SOCK_DGRAM, ..SocketKind::default() };
    let found = look_up(t, || resolve::addresses(Some(&host), port.as_deref(), like, c::AI_NUMERICHOST))?;
    let address = match found.first().and_then(|found| found.address.decode()) {
        Some(Address::Inet6(at)) => Address::Inet6(std::net::SocketAddrV6::new(*at.ip(), at.port(), flow, scope)),
        Some(address) if extra.is_empty() => address,
        _ => raise!(t, OSError, "IPv4 sockaddr must be 2 tuple"),
    };
    look_up(t, || resolve::names(&address.encode(), flags)).map(|names| names.map(os_text).into())
}

/// The port of a service.
#[function(SOCKET, "getservbyname(servicename, protocolname=?, /)")]
fn getservbyname(t: &Thread, CText(name): CText, protocol: Option<CText>) -> PyResult<u16> {
    resolve::service_port(&name, protocol.as_ref().map(|text| &*text.0))
        .ok_or_else(|| error!(t, OSError, "service/proto not found"))
}

/// The service at a port.
#[function(SOCKET, "getservbyport(port, protocolname=?, /)")]
fn getservbyport(t: &Thread, port: i32, protocol: Option<CText>) -> PyResult<Ref<Str>> {
    let Ok(port) = port.try_into() else { raise!(t, OverflowError, "getservbyport: port must be 0-65535.") };
    let name = resolve::service_name(port, protocol.as_ref().map(|text| &*text.0));
    name.map(os_text).ok_or_else(|| error!(t, OSError, "port/proto not found"))
}

/// The number of a protocol.
#[function(SOCKET, "getprotobyname(name, /)")]
fn getprotobyname(t: &Thread, CText(name): CText) -> PyResult<i32> {
    resolve::protocol_number(&name).ok_or_else(|| error!(t, OSError, "protocol not found"))
}

/// Converts 16 bits between this machine's byte order and the network's.
#[function(SOCKET, "htons(integer, /)")]
#[function(SOCKET, "ntohs(integer, /)")]
fn convert_short(t: &Thread, number: &Value) -> PyResult<u16> {
    unsigned(t, number, "uint16_t").map(u16::to_be)
}

/// Converts 32 bits between this machine's byte order and the network's.
#[function(SOCKET, "htonl(integer, /)")]
#[function(SOCKET, "ntohl(integer, /)")]
fn convert_long(t: &Thread, number: &Value) -> PyResult<u32> {
    unsigned(t, number, "uint32_t").map(u32::to_be)
}

/// The four bytes of an IPv4 address.
#[function(SOCKET, "inet_aton(ip_addr, /)")]
fn inet_aton(t: &Thread, CText(text): CText) -> PyResult<Ref<Bytes>> {
    let octets = resolve::parse_loose_ipv4(&text);
    octets
        .map(|octets| Bytes::new(&octets))
        .ok_or_else(|| error!(t, OSError, "illegal IP address string passed to inet_aton"))
}

/// The text of a packed IPv4 address.
#[function(SOCKET, "inet_ntoa(packed_ip, /)")]
fn inet_ntoa(t: &Thread, packed: Buffer) -> PyResult<String> {
    let octets = <[u8; 4]>::try_from(packed.as_slice()).map_err(|_| error!(t, OSError, "packed IP wrong length"))?;
    Ok(Ipv4Addr::from(octets).to_string())
}

/// The bytes of an IP address.
#[function(SOCKET, "inet_pton(af, ip, /)")]
fn inet_pton(t: &Thread, family: i32, text: &str) -> PyResult<Ref<Bytes>> {
    let packed = match family {
        c::AF_INET => text.parse().map(|address: Ipv4Addr| Bytes::new(&address.octets())),
        c::AF_INET6 => text.parse().map(|address: Ipv6Addr| Bytes::new(&address.octets())),
        _ => return Err(exception::os_error(t, c::EAFNOSUPPORT, &[])),
    };
    packed.map_err(|_| error!(t, OSError, "illegal IP address string passed to inet_pton"))
}

/// The text of a packed IP address.
#[function(SOCKET, "inet_ntop(af, packed_ip, /)")]
fn inet_ntop(t: &Thread, family: i32, packed: Buffer) -> PyResult<String> {
    let address = match family {
        c::AF_INET => <[u8; 4]>::try_from(packed.as_slice()).map(IpAddr::from),
        c::AF_INET6 => <[u8; 16]>::try_from(packed.as_slice()).map(IpAddr::from),
        _ => raise!(t, ValueError, "unknown address family {family}"),
    };
    address.map(format_address).map_err(|_| error!(t, ValueError, "invalid length of packed IP address string"))
}

/// The index and name of each network interface.
#[function(SOCKET, "if_nameindex()")]
fn if_nameindex(t: &Thread) -> PyResult<Ref<List>> {
    Ok(list(net::interfaces().or_raise(t)?.into_iter().map(|(index, name)| (index, os_text(name)))))
}

/// The index of a network interface.
#[function(SOCKET, "if_nametoindex(oname, /)")]
fn if_nametoindex(t: &Thread, OsText(name): OsText) -> PyResult<u32> {
    net::interface_index(&name).or_raise(t)
}

/// The name of a network interface.
#[function(SOCKET, "if_indextoname(if_index, /)")]
fn if_indextoname(t: &Thread, index: &Value) -> PyResult<Ref<Str>> {
    net::interface_name(unsigned(t, index, "unsigned int")?).or_raise(t).map(os_text)
}
