"""Threads that write to one TLS connection while another reads from it do not mix up their messages."""

import socket
import ssl
from concurrent.futures import ThreadPoolExecutor

SIZE = 1_000_000
client_context, server_context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
client_context.check_hostname = False
client_context.set_psk_client_callback(lambda hint: ("me", bytes(32)))
server_context.set_psk_server_callback(lambda identity: bytes(32))
near, far = socket.socketpair()


def echo():
    with server_context.wrap_socket(far, server_side=True) as peer:
        while data := peer.recv(20_000):
            peer.sendall(data)


messages = [bytes([number]) * SIZE for number in range(3)]
with ThreadPoolExecutor(4) as pool:
    tasks = [pool.submit(echo)]
    with client_context.wrap_socket(near) as connection, connection.makefile("rb") as reader:
        tasks += [pool.submit(connection.sendall, message) for message in messages]
        assert sorted(reader.read(SIZE) for _ in messages) == messages
assert [task.result() for task in tasks] == [None] * 4
