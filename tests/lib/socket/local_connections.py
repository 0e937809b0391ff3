import os
import socket

with socket.create_server(("127.0.0.1", 0)) as server, socket.create_connection(server.getsockname(), 30) as client:
    accepted, address = server.accept()
    with accepted, accepted.makefile() as lines:
        assert address == client.getsockname()
        client.sendall(b"one\ntwo")
        client.shutdown(socket.SHUT_WR)
        assert list(lines) == ["one\n", "two"]
        client.settimeout(0.001)
        try:
            client.recv(1)
        except TimeoutError as error:
            assert str(error) == "timed out"
        else:
            raise AssertionError

with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as named:
    named.bind("address")
    assert named.sendto(b"note", "address") == 4 and named.recvfrom(10) == (b"note", "address")

left, right = socket.socketpair()
with left, right:
    reader, writer = os.pipe()
    socket.send_fds(left, [b"a", b"b"], [writer])
    message, [copy], _, _ = socket.recv_fds(right, 10, 1)
    os.write(copy, message)
    assert os.read(reader, 10) == b"ab"

assert socket.inet_ntop(socket.AF_INET6, socket.inet_pton(socket.AF_INET6, "0:0::FFFF:1.2.3.4")) == "::ffff:1.2.3.4"
assert socket.inet_aton("127.1") == b"\x7f\0\0\1"
