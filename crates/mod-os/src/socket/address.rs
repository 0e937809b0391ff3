//! Addresses as Python writes them.

use std::ffi::CString;
use std::net::{IpAddr, Ipv4Addr, SocketAddrV4, SocketAddrV6};

use taipan_core::native::{FromArg, Parameter};
use taipan_core::prelude::*;
use taipan_os::c;
use taipan_os::net::{Address, RawAddress, UNIX_PATH_MAX};
use taipan_os::resolve::{self, SocketKind, format_address};

use super::{AddressError, HostError, families};
use crate::convert::{Bits, locale_text, os_text};

pub fn raise_resolver_error(t: &Thread, error: resolve::Error) -> Raised {
    let (class, code, message) = match error {
        resolve::Error::System(error) => return exception::os_error(t, error.0, &[]),
        resolve::Error::Address(code, message) => (AddressError::static_type(), code, message),
        resolve::Error::Host(code, message) => (HostError::static_type(), code, message),
    };
    exception::raise_with(t, class, &[code.into(), locale_text(message).into()])
}

/// A host's name or address, in ASCII.
pub struct HostName(pub CString);

impl HostName {
    pub fn new(t: &Thread, host: &Value) -> PyResult<Self> {
        let bytes = match host.downcast::<Str>() {
            Some(text) if text.is_ascii() => text.to_os_bytes(t)?,
            Some(text) => text.encode(t, "idna", "strict")?.as_slice().to_vec(),
            None if host.is_instance::<Bytes>() || host.is_instance::<ByteArray>() => {
                Buffer::readable(t, host)?.to_vec()
            }
            None => raise!(t, TypeError, "str, bytes or bytearray expected, not {}", host.type_name()),
        };
        CString::new(bytes).map(Self).map_err(|_| error!(t, TypeError, "host name must not contain null character"))
    }

    /// The first address in `family`, which may be `AF_UNSPEC`. An empty name is the wildcard.
    pub fn resolve(&self, t: &Thread, family: i32) -> PyResult<IpAddr> {
        let numeric = match self.0.to_str() {
            Ok("") if family == c::AF_INET6 => Some(IpAddr::from([0; 16])),
            Ok("") => Some(Ipv4Addr::UNSPECIFIED.into()),
            Ok("<broadcast>") if family == c::AF_INET6 => raise!(t, OSError, "address family mismatched"),
            Ok("<broadcast>") => Some(Ipv4Addr::BROADCAST.into()),
            text => text.ok().and_then(|text| text.parse().ok()),
        };
        if let Some(address) =
            numeric.filter(|address| family != if address.is_ipv4() { c::AF_INET6 } else { c::AF_INET })
        {
            return Ok(address);
        }
        let found = t
            .without_gil(|| resolve::addresses(Some(&self.0), None, SocketKind { family, ..SocketKind::default() }, 0));
        match found.map_err(|error| raise_resolver_error(t, error))?.first().and_then(|found| found.address.decode()) {
            Some(Address::Inet(address)) => Ok((*address.ip()).into()),
            Some(Address::Inet6(address)) => Ok((*address.ip()).into()),
            _ => raise!(t, OSError, "unknown address family"),
        }
    }
}

impl FromArg<'_> for HostName {
    fn from_arg(t: &Thread, value: &Value, _: Parameter) -> PyResult<Self> {
        Self::new(t, value)
    }
}

pub fn flow_label(t: &Thread, flow: Option<&Value>, function: &str) -> PyResult<u32> {
    match flow.map_or(Ok(0), |flow| Bits::new(t, flow).map(|bits| bits.0 as u32))? {
        label @ ..=0xf_ffff => Ok(label),
        _ => raise!(t, OverflowError, "{function}(): flowinfo must be 0-1048575."),
    }
}

fn parse_internet(t: &Thread, family: i32, items: &[Value], function: &str) -> PyResult<Address> {
    let (host, port, extra) = match items {
        [host, port, extra @ ..] if extra.len() <= if family == c::AF_INET6 { 2 } else { 0 } => (host, port, extra),
        _ if family == c::AF_INET => raise!(t, TypeError, "AF_INET address must be a pair (host, port)"),
        _ => raise!(t, TypeError, "AF_INET6 address must be a tuple (host, port[, flowinfo[, scopeid]])"),
    };
    let host = HostName::new(t, host)?;
    let Ok(port) = number::to_isize_clamped(t, port)?.try_into() else {
        raise!(t, OverflowError, "{function}(): port must be 0-65535.")
    };
    let flow = flow_label(t, extra.first(), function)?;
    let scope = extra.get(1).map_or(Ok(Bits(0)), |scope| Bits::new(t, scope))?.0 as u32;
    Ok(match host.resolve(t, family)? {
        IpAddr::V4(host) => Address::Inet(SocketAddrV4::new(host, port)),
        IpAddr::V6(host) => Address::Inet6(SocketAddrV6::new(host, port, flow, scope)),
    })
}

fn parse_unix(t: &Thread, name: &Value) -> PyResult<Address> {
    let name =
        name.downcast::<Str>().map_or_else(|| Ok(Buffer::readable(t, name)?.to_vec()), |text| text.to_os_bytes(t))?;
    // A path needs room for its terminator, and an abstract name does not.
    if name.len() + usize::from(name.first().is_some_and(|&first| first != 0)) > UNIX_PATH_MAX {
        raise!(t, OSError, "AF_UNIX path too long");
    }
    Ok(Address::Unix(name))
}

pub fn parse(t: &Thread, kind: SocketKind, address: &Value, function: &str) -> PyResult<RawAddress> {
    let items = |family| match address.downcast::<Tuple>() {
        Some(items) => Ok(items.as_slice()),
        None => raise!(t, TypeError, "{function}(): {family} address must be tuple, not {}", address.type_name()),
    };
    let parsed = match kind.family {
        c::AF_UNIX => parse_unix(t, address)?,
        c::AF_INET | c::AF_RDS => parse_internet(t, c::AF_INET, items("AF_INET")?, function)?,
        c::AF_INET6 => parse_internet(t, c::AF_INET6, items("AF_INET6")?, function)?,
        c::AF_NETLINK => match items("AF_NETLINK")? {
            [pid, groups] => {
                Address::Netlink { pid: Bits::new(t, pid)?.0 as u32, groups: Bits::new(t, groups)?.0 as u32 }
            }
            _ => raise!(t, TypeError, "AF_NETLINK address must be a pair (pid, groups)"),
        },
        family => Address::Other { family: family as u16, data: families::parse(t, kind, address, function)? },
    };
    Ok(parsed.encode())
}

pub fn to_value(address: &RawAddress, protocol: i32) -> Value {
    match address.decode() {
        None => Value::none(),
        Some(Address::Inet(at)) => (at.ip().to_string(), at.port()).into(),
        Some(Address::Inet6(at)) => {
            tuple![format_address((*at.ip()).into()), at.port(), at.flowinfo(), at.scope_id()].into()
        }
        Some(Address::Unix(name)) if name.first() == Some(&0) => Bytes::new(&name).into(),
        Some(Address::Unix(path)) => os_text(path).into(),
        Some(Address::Netlink { pid, groups }) => (pid, groups).into(),
        Some(Address::Other { family, data }) => families::to_value(family.into(), protocol, &data),
    }
}
