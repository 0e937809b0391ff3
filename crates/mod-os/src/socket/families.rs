//! Addresses in Linux's special families: packets, CAN, TIPC, VSOCK and the kernel's cryptography.
//!
//! Each is laid out here as the fields of its `sockaddr` that follow the family.

use std::ffi::CString;
use std::ops::RangeInclusive;

use taipan_core::prelude::*;
use taipan_os::resolve::SocketKind;
use taipan_os::{c, net};

use crate::call::OrRaise;
use crate::convert::{Bits, os_text};
use crate::path;

const CAN_ISOTP: i32 = 6;
const CAN_J1939: i32 = 7;
const TIPC_ADDR_NAMESEQ: u32 = 1;
const TIPC_ADDR_NAME: u32 = 2;
const TIPC_ADDR_ID: u32 = 3;
const TIPC_CLUSTER_SCOPE: u32 = 2;
const ALG_TYPE_SIZE: usize = 14;
const ALG_NAME_SIZE: usize = 64;

/// The family's name, how many items its addresses have, and what those are.
fn form(kind: SocketKind) -> Option<(&'static str, RangeInclusive<usize>, &'static str)> {
    Some(match (kind.family, kind.protocol) {
        (c::AF_PACKET, _) => ("AF_PACKET", 2..=5, "of two to five elements"),
        (c::AF_CAN, CAN_ISOTP) => ("AF_CAN", 3..=3, "(interface, rx_addr, tx_addr)"),
        (c::AF_CAN, CAN_J1939) => ("AF_CAN", 4..=4, "(interface, name, pgn, addr)"),
        (c::AF_CAN, _) => ("AF_CAN", 1..=1, "(interface, )"),
        (c::AF_TIPC, _) => ("AF_TIPC", 4..=5, "(addr_type, v1, v2, v3[, scope])"),
        (c::AF_VSOCK, _) => ("AF_VSOCK", 2..=2, "(cid, port)"),
        (c::AF_ALG, _) => ("AF_ALG", 2..=4, "(type, name[, feat[, mask]])"),
        _ => return None,
    })
}

/// `bytes` padded with zeros to `size`, if it fits.
fn padded(bytes: &[u8], size: usize) -> Option<Vec<u8>> {
    Some([bytes, &vec![0; size.checked_sub(bytes.len())?]].concat())
}

fn interface_index(t: &Thread, name: Vec<u8>) -> PyResult<[u8; 4]> {
    let Ok(name) = CString::new(name) else { raise!(t, ValueError, "embedded null character") };
    net::interface_index(&name).or_raise(t).map(u32::to_ne_bytes)
}

pub fn parse(t: &Thread, kind: SocketKind, address: &Value, function: &str) -> PyResult<Vec<u8>> {
    let Some((family, counts, shape)) = form(kind) else { raise!(t, OSError, "{function}(): bad family") };
    let Some(items) = address.downcast::<Tuple>().map(Tuple::as_slice) else {
        raise!(t, TypeError, "{function}(): {family} address must be tuple, not {}", address.type_name());
    };
    if !counts.contains(&items.len()) {
        raise!(t, TypeError, "{family} address must be a tuple {shape}");
    }
    let bits = |at: usize| items.get(at).map_or(Ok(0), |item| Bits::new(t, item).map(|bits| bits.0));
    let word = |at| bits(at).map(|bits| (bits as u32).to_ne_bytes());
    let text = |at: usize| match items[at].downcast::<Str>() {
        Some(text) => text.to_str(t).map(str::as_bytes),
        None => raise!(t, TypeError, "argument must be str, not {}", items[at].type_name()),
    };
    Ok(match kind.family {
        c::AF_PACKET => {
            let interface = interface_index(t, text(0)?.into())?;
            let Ok(protocol) = u16::try_from(number::to_isize_clamped(t, &items[1])?) else {
                raise!(t, OverflowError, "{function}(): proto must be 0-65535.");
            };
            let hardware =
                items.get(4).map_or(Ok(Vec::new()), |item| Buffer::readable(t, item).map(|it| it.to_vec()))?;
            let Some(field) = padded(&hardware, 8) else {
                raise!(t, ValueError, "Hardware address must be 8 bytes or less")
            };
            let (hardware_type, packet_type) = ((bits(3)? as u16).to_ne_bytes(), bits(2)? as u8);
            [&protocol.to_be_bytes()[..], &interface, &hardware_type, &[packet_type, hardware.len() as u8], &field]
                .concat()
        }
        c::AF_CAN => {
            let interface = match path::encode(t, &items[0])? {
                name if name.is_empty() => [0; 4],
                name if name.len() >= c::IF_NAMESIZE => raise!(t, OSError, "AF_CAN interface name too long"),
                name => interface_index(t, name)?,
            };
            let details = match kind.protocol {
                CAN_J1939 => [&bits(1)?.to_ne_bytes()[..], &word(2)?, &[bits(3)? as u8, 0, 0, 0]].concat(),
                _ => [word(1)?, word(2)?, [0; 4], [0; 4]].concat(),
            };
            [&[0; 2][..], &interface, &details].concat()
        }
        c::AF_TIPC => {
            let (address_type, scope) =
                (bits(0)? as u32, if items.len() > 4 { bits(4)? as u32 } else { TIPC_CLUSTER_SCOPE });
            let details = match address_type {
                TIPC_ADDR_NAMESEQ => [word(1)?, word(2)?, word(3)?],
                TIPC_ADDR_NAME => [word(1)?, word(2)?, [0; 4]],
                TIPC_ADDR_ID => [word(2)?, word(1)?, [0; 4]],
                _ => raise!(t, TypeError, "Invalid address type"),
            };
            [&[address_type as u8, scope as u8], details.as_flattened()].concat()
        }
        c::AF_VSOCK => [&[0; 2][..], &word(1)?, &word(0)?, &[0; 4]].concat(),
        _ => {
            let field = |at, size, name| {
                let terminated = [text(at)?, &[0]].concat();
                padded(&terminated, size).ok_or_else(|| error!(t, ValueError, "AF_ALG {name} too long."))
            };
            [&field(0, ALG_TYPE_SIZE, "type")?[..], &word(2)?, &word(3)?, &field(1, ALG_NAME_SIZE, "name")?].concat()
        }
    })
}

/// `data` has zeros after the address, as far as the largest that there is.
pub fn to_value(family: i32, protocol: i32, data: &[u8]) -> Value {
    fn field<const N: usize>(data: &[u8], at: usize) -> [u8; N] {
        std::array::from_fn(|index| data[at + index])
    }
    let word = |at| u32::from_ne_bytes(field(data, at));
    let interface = || os_text(net::interface_name(word(2)).unwrap_or_default());
    let text = |bytes: &[u8]| Str::from_os_bytes(bytes.split(|&byte| byte == 0).next().unwrap_or_default());
    Value::from(match (family, protocol) {
        (c::AF_PACKET, _) => {
            let (protocol, hardware_type) = (u16::from_be_bytes(field(data, 0)), u16::from_ne_bytes(field(data, 6)));
            tuple![
                interface(),
                protocol,
                data[8],
                hardware_type,
                Bytes::new(&data[10..data.len().min(10 + usize::from(data[9]))])
            ]
        }
        (c::AF_CAN, CAN_ISOTP) => tuple![interface(), word(6), word(10)],
        (c::AF_CAN, CAN_J1939) => tuple![interface(), u64::from_ne_bytes(field(data, 6)), word(14), data[18]],
        (c::AF_CAN, _) => tuple![interface()],
        (c::AF_TIPC, _) => {
            let [first, second, third] = match data[0].into() {
                TIPC_ADDR_NAME => [word(2), word(6), word(6)],
                TIPC_ADDR_ID => [word(6), word(2), 0],
                _ => [word(2), word(6), word(10)],
            };
            tuple![data[0], first, second, third, data[1] as i8]
        }
        (c::AF_VSOCK, _) => tuple![word(6), word(2)],
        (c::AF_ALG, _) => tuple![text(&data[..ALG_TYPE_SIZE]), text(&data[22..22 + ALG_NAME_SIZE]), word(14), word(18)],
        _ => tuple![family, Bytes::new(&data[..14])],
    })
}
