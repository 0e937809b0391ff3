//! Sockets.

use std::ffi::CStr;
use std::io::{IoSlice, IoSliceMut};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddrV4, SocketAddrV6};
use std::ptr;

use crate::errno::check_size;
use crate::fd::append_with;
use crate::{Errno, Fd, Plain, Result, c, check, copy_string, filled, until_nul};

plain_calls! {
    socket(family: i32, kind: i32, protocol: i32) -> Fd;
    listen(fd: Fd, backlog: i32);
    shutdown(fd: Fd, how: i32);
}

/// A `sockaddr` of any family, as the kernel sees it.
#[derive(Clone)]
#[repr(C, align(8))]
pub struct RawAddress {
    bytes: [u8; Self::CAPACITY],
    length: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Inet(SocketAddrV4),
    Inet6(SocketAddrV6),
    /// A path, or an abstract name with its leading zero.
    Unix(Vec<u8>),
    Netlink {
        pid: u32,
        groups: u32,
    },
    /// When decoded, `data` is padded with zeros to the size of the largest address.
    Other {
        family: u16,
        data: Vec<u8>,
    },
}

/// The size of `sun_path`.
pub const UNIX_PATH_MAX: usize = 108;

impl RawAddress {
    const CAPACITY: usize = size_of::<c::sockaddr_storage>();

    /// Room for the kernel to fill in.
    fn blank() -> Self {
        Self { bytes: [0; Self::CAPACITY], length: Self::CAPACITY as u32 }
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Self {
        let length = bytes.len().min(Self::CAPACITY);
        let mut address = Self { length: length as u32, ..Self::blank() };
        address.bytes[..length].copy_from_slice(&bytes[..length]);
        address
    }

    pub(crate) fn parts(&self) -> (*const c::sockaddr, u32) {
        (self.bytes.as_ptr().cast(), self.length.min(Self::CAPACITY as u32))
    }

    fn field<const N: usize>(&self, offset: usize) -> [u8; N] {
        std::array::from_fn(|index| self.bytes[offset + index])
    }

    /// `None` where the kernel gave no address, as for data from a connected stream.
    pub fn decode(&self) -> Option<Address> {
        let data = self.bytes.get(2..self.parts().1 as usize)?;
        let family = u16::from_ne_bytes(self.field(0));
        let port = u16::from_be_bytes(self.field(2));
        let word = |offset| u32::from_ne_bytes(self.field(offset));
        Some(match family.into() {
            c::AF_INET => Address::Inet(SocketAddrV4::new(Ipv4Addr::from(self.field::<4>(4)), port)),
            c::AF_INET6 => {
                let host = Ipv6Addr::from(self.field::<16>(8));
                Address::Inet6(SocketAddrV6::new(host, port, u32::from_be(word(4)), word(24)))
            }
            c::AF_UNIX if data.first() == Some(&0) => Address::Unix(data.to_vec()),
            c::AF_UNIX => Address::Unix(until_nul(data)),
            c::AF_NETLINK => Address::Netlink { pid: word(4), groups: word(8) },
            _ => Address::Other { family, data: self.bytes[2..].to_vec() },
        })
    }
}

impl Address {
    pub fn encode(&self) -> RawAddress {
        let (family, data) = match self {
            Self::Inet(at) => (c::AF_INET, [&at.port().to_be_bytes()[..], &at.ip().octets(), &[0; 8]].concat()),
            Self::Inet6(at) => {
                let (flow, scope) = (at.flowinfo().to_be_bytes(), at.scope_id().to_ne_bytes());
                (c::AF_INET6, [&at.port().to_be_bytes()[..], &flow, &at.ip().octets(), &scope].concat())
            }
            Self::Unix(name) if matches!(name.first(), None | Some(0)) => (c::AF_UNIX, name.clone()),
            Self::Unix(path) => (c::AF_UNIX, [path, &[0][..]].concat()),
            Self::Netlink { pid, groups } => {
                (c::AF_NETLINK, [&[0; 2][..], &pid.to_ne_bytes(), &groups.to_ne_bytes()].concat())
            }
            Self::Other { family, data } => ((*family).into(), data.clone()),
        };
        RawAddress::from_bytes(&[&(family as u16).to_ne_bytes()[..], &data].concat())
    }
}

/// Runs a call that fills in an address and its length.
fn with_address<T>(call: impl FnOnce(*mut c::sockaddr, &mut u32) -> Result<T>) -> Result<(T, RawAddress)> {
    let mut address = RawAddress::blank();
    call(address.bytes.as_mut_ptr().cast(), &mut address.length).map(|output| (output, address))
}

pub fn socketpair(family: i32, kind: i32, protocol: i32) -> Result<[Fd; 2]> {
    // SAFETY: there is room for both ends.
    filled(|ends: &mut [Fd; 2]| unsafe { c::socketpair(family, kind, protocol, ends.as_mut_ptr()) })
}

pub fn bind(fd: Fd, address: &RawAddress) -> Result<()> {
    let (address, length) = address.parts();
    // SAFETY: the length is within the address.
    check(unsafe { c::bind(fd, address, length) }).map(drop)
}

pub fn connect(fd: Fd, address: &RawAddress) -> Result<()> {
    let (address, length) = address.parts();
    // SAFETY: the length is within the address.
    check(unsafe { c::connect(fd, address, length) }).map(drop)
}

pub fn accept(fd: Fd) -> Result<(Fd, RawAddress)> {
    // SAFETY: the length is the room at the address.
    with_address(|address, length| check(unsafe { c::accept4(fd, address, length, c::SOCK_CLOEXEC) }))
}

/// For sockets whose peers have no address.
pub fn accept_nameless(fd: Fd) -> Result<Fd> {
    // SAFETY: null asks for no address.
    check(unsafe { c::accept4(fd, ptr::null_mut(), ptr::null_mut(), c::SOCK_CLOEXEC) })
}

pub fn local_address(fd: Fd) -> Result<RawAddress> {
    // SAFETY: the length is the room at the address.
    Ok(with_address(|address, length| check(unsafe { c::getsockname(fd, address, length) }))?.1)
}

pub fn peer_address(fd: Fd) -> Result<RawAddress> {
    // SAFETY: the length is the room at the address.
    Ok(with_address(|address, length| check(unsafe { c::getpeername(fd, address, length) }))?.1)
}

pub fn option(fd: Fd, level: i32, name: i32, size: u32) -> Result<Vec<u8>> {
    let (mut value, mut size) = (vec![0u8; size as usize], size);
    // SAFETY: the size is the buffer's.
    check(unsafe { c::getsockopt(fd, level, name, value.as_mut_ptr().cast(), &mut size) })?;
    value.truncate(size as usize);
    Ok(value)
}

pub fn int_option(fd: Fd, level: i32, name: i32) -> Result<i32> {
    // SAFETY: the size is the number's.
    filled(|value: &mut i32| unsafe { c::getsockopt(fd, level, name, ptr::from_mut(value).cast(), &mut 4) })
}

pub fn set_option(fd: Fd, level: i32, name: i32, value: &[u8]) -> Result<()> {
    let size = value.len().try_into().map_err(|_| Errno::INVAL)?;
    // SAFETY: the size is the slice's.
    check(unsafe { c::setsockopt(fd, level, name, value.as_ptr().cast(), size) }).map(drop)
}

/// For options whose value is carried by the length alone.
pub fn set_null_option(fd: Fd, level: i32, name: i32, size: u32) -> Result<()> {
    // SAFETY: the kernel refuses to read from null.
    check(unsafe { c::setsockopt(fd, level, name, ptr::null(), size) }).map(drop)
}

pub fn send(fd: Fd, data: &[u8], flags: i32, to: Option<&RawAddress>) -> Result<usize> {
    let (address, length) = to.map_or((ptr::null(), 0), RawAddress::parts);
    // SAFETY: each length belongs to its pointer.
    check_size(unsafe { c::sendto(fd, data.as_ptr().cast(), data.len(), flags, address, length) })
}

pub fn receive_into(fd: Fd, buffer: &mut [u8], flags: i32) -> Result<(usize, RawAddress)> {
    // SAFETY: each length belongs to its pointer.
    with_address(|address, length| unsafe {
        check_size(c::recvfrom(fd, buffer.as_mut_ptr().cast(), buffer.len(), flags, address, length))
    })
}

/// Appends up to `limit` bytes, and returns their sender.
pub fn receive(fd: Fd, data: &mut Vec<u8>, limit: usize, flags: i32) -> Result<RawAddress> {
    // With this flag TCP counts bytes without writing them.
    if flags & c::MSG_TRUNC != 0 {
        data.try_reserve(limit).map_err(|_| Errno::NOMEM)?;
        data.spare_capacity_mut().fill(std::mem::MaybeUninit::new(0));
    }
    // SAFETY: each length belongs to its pointer, and the bytes that are reported have been written.
    let (_, address) = with_address(|address, length| unsafe {
        append_with(data, limit, |spare| {
            c::recvfrom(fd, spare.as_mut_ptr().cast(), spare.len(), flags, address, length)
        })
    })?;
    Ok(address)
}

/// A control message.
pub struct Ancillary {
    pub level: i32,
    pub kind: i32,
    pub data: Vec<u8>,
}

impl Ancillary {
    /// The size of a `cmsghdr`: a length, a level and a kind.
    pub const HEADER: usize = 16;
    pub const ALIGNMENT: usize = 8;

    fn encode_all(messages: &[Self]) -> Vec<u8> {
        let mut control = Vec::new();
        for Self { level, kind, data } in messages {
            let length = (Self::HEADER + data.len()).to_ne_bytes();
            control.extend([&length[..], &level.to_ne_bytes(), &kind.to_ne_bytes(), data].concat());
            control.resize(control.len().next_multiple_of(Self::ALIGNMENT), 0);
        }
        control
    }

    fn decode(control: &mut &[u8]) -> Option<Self> {
        let (length, rest) = control.split_first_chunk()?;
        let (level, rest) = rest.split_first_chunk()?;
        let (kind, rest) = rest.split_first_chunk()?;
        let size = usize::from_ne_bytes(*length).checked_sub(Self::HEADER)?.min(rest.len());
        *control = rest.get(size.next_multiple_of(Self::ALIGNMENT)..).unwrap_or_default();
        Some(Self { level: i32::from_ne_bytes(*level), kind: i32::from_ne_bytes(*kind), data: rest[..size].to_vec() })
    }
}

pub fn send_message(
    fd: Fd,
    data: &[IoSlice],
    extra: &[Ancillary],
    flags: i32,
    to: Option<&RawAddress>,
) -> Result<usize> {
    let (address, msg_namelen) = to.map_or((ptr::null(), 0), RawAddress::parts);
    let mut control = Ancillary::encode_all(extra);
    let header = c::msghdr {
        msg_name: address.cast_mut().cast(),
        msg_namelen,
        msg_iov: data.as_ptr().cast_mut().cast(),
        msg_iovlen: data.len(),
        msg_control: control.as_mut_ptr().cast(),
        msg_controllen: control.len(),
        msg_flags: 0,
    };
    // SAFETY: each length belongs to its pointer, and `IoSlice` has the layout of `iovec`.
    check_size(unsafe { c::sendmsg(fd, &header, flags) })
}

pub struct Received {
    pub size: usize,
    pub extra: Vec<Ancillary>,
    pub flags: i32,
    pub sender: RawAddress,
}

pub fn receive_message(fd: Fd, buffers: &mut [IoSliceMut], control_size: usize, flags: i32) -> Result<Received> {
    let mut control = vec![0u8; control_size];
    let mut header = c::msghdr {
        msg_iov: buffers.as_mut_ptr().cast(),
        msg_iovlen: buffers.len(),
        msg_control: control.as_mut_ptr().cast(),
        msg_controllen: control.len(),
        ..Plain::zeroed()
    };
    let (size, sender) = with_address(|address, length| {
        (header.msg_name, header.msg_namelen) = (address.cast(), *length);
        // SAFETY: each length belongs to its pointer, and `IoSliceMut` has the layout of `iovec`.
        check_size(unsafe { c::recvmsg(fd, &mut header, flags) }).inspect(|_| *length = header.msg_namelen)
    })?;
    let mut unread = &control[..header.msg_controllen.min(control_size)];
    let extra = std::iter::from_fn(|| Ancillary::decode(&mut unread)).collect();
    Ok(Received { size, extra, flags: header.msg_flags, sender })
}

pub fn interfaces() -> Result<Vec<(u32, Vec<u8>)>> {
    // SAFETY: the array ends with a null name, and is freed after it has been copied.
    unsafe {
        let array = c::if_nameindex();
        if array.is_null() {
            return Err(Errno::last());
        }
        let entries = (0..).map(|index| &*array.add(index));
        let found = entries.map_while(|entry| Some((entry.if_index, copy_string(entry.if_name)?))).collect();
        c::if_freenameindex(array);
        Ok(found)
    }
}

pub fn interface_index(name: &CStr) -> Result<u32> {
    // SAFETY: the name is terminated.
    Some(unsafe { c::if_nametoindex(name.as_ptr()) }).filter(|&index| index != 0).ok_or_else(Errno::last)
}

pub fn interface_name(index: u32) -> Result<Vec<u8>> {
    let mut name = [0u8; c::IF_NAMESIZE];
    // SAFETY: the buffer has the size that the call requires.
    let found = unsafe { c::if_indextoname(index, name.as_mut_ptr().cast()) };
    if found.is_null() { Err(Errno::last()) } else { Ok(until_nul(&name)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_survive_encoding() {
        for address in [
            Address::Inet("127.0.0.1:8080".parse().unwrap()),
            Address::Inet6(SocketAddrV6::new("fe80::1".parse().unwrap(), 443, 0x12345, 7)),
            Address::Unix(b"socket".to_vec()),
            Address::Unix(b"\0abstract\0name".to_vec()),
            Address::Unix(Vec::new()),
            Address::Netlink { pid: 1, groups: 2 },
        ] {
            assert_eq!(address.encode().decode(), Some(address));
        }
    }
}
