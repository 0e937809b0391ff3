//! Sending and receiving.

use std::io::{IoSlice, IoSliceMut};

use taipan_core::audit;
use taipan_core::buffer::WritableBuffer;
use taipan_core::prelude::*;
use taipan_os::c;
use taipan_os::net::{self, Ancillary, RawAddress};

use super::{SOCKET, Socket, address, family, timed_out};
use crate::call::room_for;
use crate::convert::{items, list};
use crate::timeout::Deadline;

fn size(t: &Thread, requested: isize, function: &str) -> PyResult<usize> {
    requested.try_into().map_err(|_| error!(t, ValueError, "negative buffersize in {function}"))
}

/// Receives at most so many bytes. None at all means that the other end has finished.
#[method(Socket, "recv(self, buffersize, flags=0, /)")]
fn recv(t: &Thread, this: &Socket, limit: isize, flags: i32) -> PyResult<Ref<Bytes>> {
    match size(t, limit, "recv")? {
        0 => Ok(Bytes::empty().to_ref()),
        limit => receive(t, this, limit, flags).map(|(data, _)| data),
    }
}

fn receive(t: &Thread, socket: &Socket, limit: usize, flags: i32) -> PyResult<(Ref<Bytes>, RawAddress)> {
    let mut data = room_for(t, limit)?;
    socket
        .transfer(t, socket.deadline(), (c::POLLIN, flags), |fd, flags| net::receive(fd, &mut data, limit, flags))
        .map(|sender| (Bytes::new(&data), sender))
}

/// As `recv`, with the sender's address.
#[method(Socket, "recvfrom(self, buffersize, flags=0, /)")]
fn recvfrom(t: &Thread, this: &Socket, limit: isize, flags: i32) -> PyResult<(Ref<Bytes>, Value)> {
    receive(t, this, size(t, limit, "recvfrom")?, flags).map(|(data, sender)| (data, this.address(&sender)))
}

/// The first `limit` bytes of a buffer, or for 0 all of them.
fn room_in(buffer: &mut Buffer, limit: usize) -> Option<&mut [u8]> {
    if limit == 0 { Some(buffer.as_mut_slice()) } else { buffer.as_mut_slice().get_mut(..limit) }
}

/// Receives into a buffer, and returns how many bytes came.
#[method(Socket, "recv_into(self, /, buffer, nbytes=0, flags=0)")]
fn recv_into(
    t: &Thread,
    this: &Socket,
    WritableBuffer(mut buffer): WritableBuffer,
    limit: isize,
    flags: i32,
) -> PyResult<usize> {
    match room_in(&mut buffer, size(t, limit, "recv_into")?) {
        None => raise!(t, ValueError, "buffer too small for requested bytes"),
        Some([]) => Ok(0),
        Some(room) => this
            .transfer(t, this.deadline(), (c::POLLIN, flags), |fd, flags| net::receive_into(fd, room, flags))
            .map(|(count, _)| count),
    }
}

/// As `recv_into`, with the sender's address.
#[method(Socket, "recvfrom_into(self, /, buffer, nbytes=0, flags=0)")]
fn recvfrom_into(
    t: &Thread,
    this: &Socket,
    mut buffer: WritableBuffer,
    limit: isize,
    flags: i32,
) -> PyResult<(usize, Value)> {
    let Some(room) = room_in(&mut buffer.0, size(t, limit, "recvfrom_into")?) else {
        raise!(t, ValueError, "nbytes is greater than the length of the buffer");
    };
    this.transfer(t, this.deadline(), (c::POLLIN, flags), |fd, flags| net::receive_into(fd, room, flags))
        .map(|(count, sender)| (count, this.address(&sender)))
}

/// Sends bytes, and returns how many were taken.
#[method(Socket, "send(self, data, flags=0, /)")]
fn send(t: &Thread, this: &Socket, data: Buffer, flags: i32) -> PyResult<usize> {
    let data = data.as_slice();
    this.transfer(t, this.deadline(), (c::POLLOUT, flags), |fd, flags| net::send(fd, data, flags, None))
}

/// Sends all of some bytes. The timeout is for the whole.
#[method(Socket, "sendall(self, data, flags=0, /)")]
fn sendall(t: &Thread, this: &Socket, data: Buffer, flags: i32) -> PyResult<()> {
    let (mut rest, deadline) = (data.as_slice(), this.deadline());
    loop {
        rest =
            &rest[this.transfer(t, deadline, (c::POLLOUT, flags), |fd, flags| net::send(fd, rest, flags, None))?..];
        // A signal can cut a send short without an error.
        t.check_signals()?;
        if rest.is_empty() {
            return Ok(());
        }
        if deadline.and_then(Deadline::remaining).is_some_and(|left| left.is_zero()) {
            return Err(timed_out(t));
        }
    }
}

/// `sendto(data[, flags], address)` sends bytes to an address, and returns how many were taken.
#[method(Socket, "sendto(self, /, *args)")]
fn sendto(t: &Thread, this: &Socket, args: &[Value]) -> PyResult<usize> {
    let (data, flags, peer) = match args {
        [data, peer] => (Buffer::readable(t, data)?, 0, peer),
        [data, flags, peer] => (Buffer::readable(t, data)?, number::to_i32(t, flags)?, peer),
        _ => raise!(t, TypeError, "sendto() takes 2 or 3 arguments ({} given)", args.len()),
    };
    let (data, address) = (data.as_slice(), address::parse(t, this.kind.get(), peer, "sendto")?);
    audit!(t, "socket.sendto", this, peer)?;
    this.transfer(t, this.deadline(), (c::POLLOUT, flags), |fd, flags| net::send(fd, data, flags, Some(&address)))
}

fn control_message(t: &Thread, item: &Value) -> PyResult<Ancillary> {
    let fields = if ops::is_sequence(item) { ops::collect(t, item)? } else { Vec::new() };
    let [level, kind, data] = &fields[..] else {
        raise!(
            t,
            TypeError,
            "[sendmsg ancillary data items]() argument must be 3-item tuple, not {}",
            item.type_name()
        );
    };
    Ok(Ancillary {
        level: number::to_i32(t, level)?,
        kind: number::to_i32(t, kind)?,
        data: Buffer::readable(t, data)?.to_vec(),
    })
}

fn readable_buffers(t: &Thread, buffers: &Value) -> PyResult<Vec<Buffer>> {
    items(t, buffers, "sendmsg() argument 1 must be an iterable")?
        .iter()
        .map(|item| Buffer::readable(t, item))
        .collect()
}

/// Sends buffers to the kernel's cryptography, with the operation, the IV and the length of any associated data.
#[method(Socket, "sendmsg_afalg(self, /, msg=(), *, op=?, iv=?, assoclen=?, flags=0)")]
fn sendmsg_afalg(
    t: &Thread,
    this: &Socket,
    buffers: &Value,
    operation: Option<i32>,
    iv: Option<Buffer>,
    associated: Option<i32>,
    flags: i32,
) -> PyResult<usize> {
    if family(this) != c::AF_ALG {
        raise!(t, OSError, "algset is only supported for AF_ALG");
    }
    let Some(operation @ 0..) = operation else { raise!(t, TypeError, "Invalid or missing argument 'op'") };
    if associated.is_some_and(i32::is_negative) {
        raise!(t, TypeError, "assoclen must be positive");
    }
    let settings = [
        (c::ALG_SET_OP, Some(operation.to_ne_bytes().to_vec())),
        (c::ALG_SET_IV, iv.map(|iv| [&(iv.len() as u32).to_ne_bytes(), iv.as_slice()].concat())),
        (c::ALG_SET_AEAD_ASSOCLEN, associated.map(|len| len.to_ne_bytes().to_vec())),
    ];
    let extra: Vec<_> = settings
        .into_iter()
        .filter_map(|(kind, data)| Some(Ancillary { level: c::SOL_ALG, kind, data: data? }))
        .collect();
    let buffers = readable_buffers(t, buffers)?;
    let slices: Vec<_> = buffers.iter().map(|buffer| IoSlice::new(buffer.as_slice())).collect();
    this.call(t, c::POLLOUT, |fd| net::send_message(fd, &slices, &extra, flags, None))
}

/// Sends several buffers as one message, with control messages given as `(level, type, data)`.
#[method(Socket, "sendmsg(self, buffers, ancdata=(), flags=0, address=None, /)")]
fn sendmsg(
    t: &Thread,
    this: &Socket,
    buffers: &Value,
    extra: &Value,
    flags: i32,
    peer: Option<&Value>,
) -> PyResult<usize> {
    let address = peer.map(|peer| address::parse(t, this.kind.get(), peer, "sendmsg")).transpose()?;
    audit!(t, "socket.sendmsg", this, peer)?;
    let buffers = readable_buffers(t, buffers)?;
    let extra = items(t, extra, "sendmsg() argument 2 must be an iterable")?;
    let extra = extra.iter().map(|item| control_message(t, item)).collect::<PyResult<Vec<_>>>()?;
    let slices: Vec<_> = buffers.iter().map(|buffer| IoSlice::new(buffer.as_slice())).collect();
    this.call(t, c::POLLOUT, |fd| net::send_message(fd, &slices, &extra, flags, address.as_ref()))
}

/// The size of the message, and the last three items of what `recvmsg` returns.
fn receive_message(
    t: &Thread,
    socket: &Socket,
    rooms: &mut [IoSliceMut],
    extra: isize,
    flags: i32,
) -> PyResult<(usize, [Value; 3])> {
    if !(0..=i32::MAX as isize).contains(&extra) {
        raise!(t, ValueError, "invalid ancillary data buffer length");
    }
    let received = socket.call(t, c::POLLIN, |fd| net::receive_message(fd, rooms, extra as usize, flags))?;
    let extra = list(received.extra.iter().map(|message| (message.level, message.kind, Bytes::new(&message.data))));
    Ok((received.size, [extra.into(), received.flags.into(), socket.address(&received.sender)]))
}

/// Receives a message, as `(data, ancdata, flags, address)`.
#[method(Socket, "recvmsg(self, bufsize, ancbufsize=0, flags=0, /)")]
fn recvmsg(t: &Thread, this: &Socket, limit: isize, extra: isize, flags: i32) -> PyResult<Ref<Tuple>> {
    let Ok(limit) = limit.try_into() else { raise!(t, ValueError, "negative buffer size in recvmsg()") };
    let mut data = room_for(t, limit)?;
    data.resize(limit, 0);
    let (size, [extra, flags, sender]) = receive_message(t, this, &mut [IoSliceMut::new(&mut data)], extra, flags)?;
    Ok(tuple![Bytes::new(&data[..size.min(limit)]), extra, flags, sender])
}

/// Receives a message into several buffers, as `(nbytes, ancdata, flags, address)`.
#[method(Socket, "recvmsg_into(self, buffers, ancbufsize=0, flags=0, /)")]
fn recvmsg_into(t: &Thread, this: &Socket, buffers: &Value, extra: isize, flags: i32) -> PyResult<Ref<Tuple>> {
    let buffers = items(t, buffers, "recvmsg_into() argument 1 must be an iterable")?;
    let writable = |item| {
        let complaint = "recvmsg_into() argument 1 must be an iterable of single-segment read-write buffers";
        Buffer::writable(t, item).map_err(|Raised| error!(t, TypeError, "{complaint}"))
    };
    let mut buffers = buffers.iter().map(writable).collect::<PyResult<Vec<_>>>()?;
    let mut rooms: Vec<_> = buffers.iter_mut().map(|buffer| IoSliceMut::new(buffer.as_mut_slice())).collect();
    receive_message(t, this, &mut rooms, extra, flags)
        .map(|(size, [extra, flags, sender])| tuple![size, extra, flags, sender])
}

fn control_size(t: &Thread, function: &str, data: isize, alignment: usize) -> PyResult<i32> {
    let total = usize::try_from(data)
        .ok()
        .filter(|data| alignment == 1 || Ancillary::HEADER + data + alignment <= i32::MAX as usize)
        .and_then(|data| (Ancillary::HEADER + data).next_multiple_of(alignment).try_into().ok());
    total.ok_or_else(|| error!(t, OverflowError, "{function}() argument out of range"))
}

/// The size of a control message with so much data.
#[function(SOCKET, "CMSG_LEN(length, /)")]
fn control_length(t: &Thread, data: isize) -> PyResult<i32> {
    control_size(t, "CMSG_LEN", data, 1)
}

/// The room that a control message with so much data takes, padding included.
#[function(SOCKET, "CMSG_SPACE(length, /)")]
fn control_space(t: &Thread, data: isize) -> PyResult<i32> {
    control_size(t, "CMSG_SPACE", data, Ancillary::ALIGNMENT)
}
