//! Names of hosts, services and protocols, and the text form of addresses.

use std::ffi::{CStr, c_char, c_void};
use std::net::IpAddr;
use std::ptr;
use std::sync::{Mutex, PoisonError};

use crate::identity::look_up;
use crate::net::RawAddress;
use crate::{Errno, Plain, ToC, c, copy_string, until_nul, until_null};

unsafe extern "C" {
    fn inet_aton(text: *const c_char, address: *mut [u8; 4]) -> i32;
    fn inet_ntop(family: i32, address: *const u8, text: *mut u8, size: u32) -> *const c_char;
    fn gethostbyname_r(
        name: *const c_char,
        record: *mut c::hostent,
        buffer: *mut c_char,
        size: usize,
        found: *mut *mut c::hostent,
        error: *mut i32,
    ) -> i32;
    fn gethostbyaddr_r(
        address: *const c_void,
        length: u32,
        family: i32,
        record: *mut c::hostent,
        buffer: *mut c_char,
        size: usize,
        found: *mut *mut c::hostent,
        error: *mut i32,
    ) -> i32;
}

pub enum Error {
    System(Errno),
    /// From `getaddrinfo` or `getnameinfo`: the code and its description.
    Address(i32, Vec<u8>),
    /// From the older `gethostby` functions.
    Host(i32, Vec<u8>),
}

fn check_resolved(code: i32) -> Result<(), Error> {
    match code {
        0 => Ok(()),
        c::EAI_SYSTEM => Err(Error::System(Errno::last())),
        // SAFETY: the description is a constant.
        _ => Err(Error::Address(code, unsafe { copy_string(c::gai_strerror(code)) }.unwrap_or_default())),
    }
}

#[derive(Clone, Copy, Default)]
pub struct SocketKind {
    pub family: i32,
    pub kind: i32,
    pub protocol: i32,
}

pub struct Found {
    pub socket: SocketKind,
    pub canonical_name: Option<Vec<u8>>,
    pub address: RawAddress,
}

pub fn addresses(
    host: Option<&CStr>,
    service: Option<&CStr>,
    like: SocketKind,
    flags: i32,
) -> Result<Vec<Found>, Error> {
    let SocketKind { family: ai_family, kind: ai_socktype, protocol: ai_protocol } = like;
    let hints = c::addrinfo { ai_flags: flags, ai_family, ai_socktype, ai_protocol, ..Plain::zeroed() };
    let mut list = ptr::null_mut();
    // SAFETY: the strings are null or terminated. The list is the C library's, and is freed after it has been copied.
    unsafe {
        check_resolved(c::getaddrinfo(host.to_c(), service.to_c(), &hints, &mut list))?;
        let found = std::iter::successors(list.as_ref(), |entry| entry.ai_next.as_ref()).map(|entry| Found {
            socket: SocketKind { family: entry.ai_family, kind: entry.ai_socktype, protocol: entry.ai_protocol },
            canonical_name: copy_string(entry.ai_canonname),
            address: RawAddress::from_bytes(std::slice::from_raw_parts(
                entry.ai_addr.cast(),
                entry.ai_addrlen as usize,
            )),
        });
        let found = found.collect();
        c::freeaddrinfo(list);
        Ok(found)
    }
}

/// The host and the service.
pub fn names(address: &RawAddress, flags: i32) -> Result<[Vec<u8>; 2], Error> {
    const SIZE: u32 = c::NI_MAXHOST;
    let (address, length) = address.parts();
    let mut names = [[0u8; SIZE as usize]; 2];
    let [host, service] = names.each_mut().map(|name| name.as_mut_ptr().cast());
    // SAFETY: each length belongs to its pointer.
    check_resolved(unsafe { c::getnameinfo(address, length, host, SIZE, service, SIZE, flags) })?;
    Ok(names.map(|name| until_nul(&name)))
}

pub struct Host {
    pub name: Vec<u8>,
    pub aliases: Vec<Vec<u8>>,
    pub addresses: Vec<IpAddr>,
}

impl Host {
    /// # Safety
    /// `record` must be one that the C library filled in, with its strings still there.
    unsafe fn copy(record: &c::hostent) -> Self {
        // SAFETY: the caller's promise. The family gives the size of each address.
        unsafe {
            let addresses = until_null(record.h_addr_list).map(|address| match record.h_addrtype {
                c::AF_INET6 => IpAddr::from(*address.cast::<[u8; 16]>()),
                _ => IpAddr::from(*address.cast::<[u8; 4]>()),
            });
            Self {
                name: copy_string(record.h_name).unwrap_or_default(),
                aliases: until_null(record.h_aliases).filter_map(|alias| copy_string(alias)).collect(),
                addresses: addresses.collect(),
            }
        }
    }

    fn error(code: i32) -> Error {
        // SAFETY: the description is a constant.
        Error::Host(code, unsafe { copy_string(c::hstrerror(code)) }.unwrap_or_default())
    }

    pub fn by_name(name: &CStr) -> Result<Self, Error> {
        let mut code = 0;
        // SAFETY: `look_up` passes a buffer with its size, and copies the record while that buffer lives.
        let host = unsafe {
            look_up(Self::copy, |record, buffer, size, found| {
                gethostbyname_r(name.as_ptr(), record, buffer, size, found, &mut code)
            })
        };
        host.ok_or_else(|| Self::error(code))
    }

    pub fn by_address(address: IpAddr) -> Result<Self, Error> {
        let ((family, octets), mut code) = (family_and_octets(address), 0);
        // SAFETY: as for `by_name`.
        let host = unsafe {
            look_up(Self::copy, |record, buffer, size, found| {
                gethostbyaddr_r(
                    octets.as_ptr().cast(),
                    octets.len() as u32,
                    family,
                    record,
                    buffer,
                    size,
                    found,
                    &mut code,
                )
            })
        };
        host.ok_or_else(|| Self::error(code))
    }
}

fn family_and_octets(address: IpAddr) -> (i32, Vec<u8>) {
    match address {
        IpAddr::V4(address) => (c::AF_INET, address.octets().to_vec()),
        IpAddr::V6(address) => (c::AF_INET6, address.octets().to_vec()),
    }
}

/// The C library's spelling, which differs from Rust's for IPv4 addresses inside IPv6 ones.
pub fn format_address(address: IpAddr) -> String {
    let ((family, octets), mut text) = (family_and_octets(address), [0u8; 46]);
    // SAFETY: the family gives the size of the address, and the buffer holds the longest result.
    unsafe { inet_ntop(family, octets.as_ptr(), text.as_mut_ptr(), text.len() as u32) };
    String::from_utf8_lossy(&until_nul(&text)).into_owned()
}

/// Accepts the old forms too, such as `127.1` and `0x7f000001`.
pub fn parse_loose_ipv4(text: &CStr) -> Option<[u8; 4]> {
    let mut address = 0u32;
    // SAFETY: the text is terminated, and the output is an aligned word.
    (unsafe { inet_aton(text.as_ptr(), (&raw mut address).cast()) } != 0).then_some(address.to_ne_bytes())
}

/// The functions below answer in one static record.
static STATIC_RECORD: Mutex<()> = Mutex::new(());

pub fn service_port(name: &CStr, protocol: Option<&CStr>) -> Option<u16> {
    let _record = STATIC_RECORD.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the strings are null or terminated, and the record is read under the lock.
    unsafe { c::getservbyname(name.as_ptr(), protocol.to_c()).as_ref() }.map(|found| u16::from_be(found.s_port as u16))
}

pub fn service_name(port: u16, protocol: Option<&CStr>) -> Option<Vec<u8>> {
    let _record = STATIC_RECORD.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: as for `service_port`.
    unsafe { copy_string(c::getservbyport(port.to_be().into(), protocol.to_c()).as_ref()?.s_name) }
}

pub fn protocol_number(name: &CStr) -> Option<i32> {
    let _record = STATIC_RECORD.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: as for `service_port`.
    unsafe { c::getprotobyname(name.as_ptr()).as_ref() }.map(|found| found.p_proto)
}
