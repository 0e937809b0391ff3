"""Addresses in Linux's own families, where the kernel has them and allows them."""

import contextlib
import hashlib
import socket
import unittest

raises = unittest.TestCase().assertRaisesRegex
assert (socket.AF_PACKET, socket.AF_CAN, socket.AF_TIPC, socket.AF_ALG, socket.AF_VSOCK) == (17, 29, 30, 38, 40)


def disguised(family):
    """A socket whose addresses are read as the family's, though the kernel will refuse them."""
    return socket.socket(family, socket.SOCK_DGRAM, 0, socket.socket(type=socket.SOCK_DGRAM).detach())


for family, address, error, message in [
    (socket.AF_PACKET, ("lo",), TypeError, "two to five elements"),
    (socket.AF_PACKET, ("lo", 65536), OverflowError, "proto must be 0-65535"),
    (socket.AF_PACKET, ("lo", 1, 0, 0, bytes(9)), ValueError, "8 bytes or less"),
    (socket.AF_TIPC, (9, 0, 0, 0), TypeError, "Invalid address type"),
    (socket.AF_ALG, ("t" * 14, "name"), ValueError, "type too long"),
    (socket.AF_ALG, ("hash", "n" * 64), ValueError, "name too long"),
    (socket.AF_VSOCK, [1, 2], TypeError, "AF_VSOCK address must be tuple"),
]:
    with disguised(family) as endpoint, raises(error, message):
        endpoint.bind(address)


def if_allowed(family, kind):
    with contextlib.suppress(OSError):
        return [socket.socket(family, kind)]
    return []


for packets in if_allowed(socket.AF_PACKET, socket.SOCK_DGRAM):
    with packets:
        packets.bind(("lo", 0x88B5))
        assert packets.getsockname() == ("lo", 0x88B5, socket.PACKET_HOST, 772, bytes(6))

for algorithm in if_allowed(socket.AF_ALG, socket.SOCK_SEQPACKET):
    with algorithm:
        algorithm.bind(("hash", "sha256"))
        with algorithm.accept()[0] as operation:
            operation.sendall(b"abc")
            assert operation.recv(32) == hashlib.sha256(b"abc").digest()
