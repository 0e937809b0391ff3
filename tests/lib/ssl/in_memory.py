"""TLS over MemoryBIO with a pre-shared key, however the bytes are cut up on the way."""

import random
import ssl

chance = random.Random(2)
client_context, server_context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
client_context.check_hostname = False
client_context.set_psk_client_callback(lambda hint: ("me", b"k" * 32))
server_context.set_psk_server_callback(lambda identity: b"k" * 32 if identity == "me" else b"")
client_in, client_out, server_in, server_out = (ssl.MemoryBIO() for _ in range(4))
client = client_context.wrap_bio(client_in, client_out)
server = server_context.wrap_bio(server_in, server_out, server_side=True)


def attempt(operation, *arguments):
    server_in.write(client_out.read(chance.randrange(3000)))
    client_in.write(server_out.read(chance.randrange(3000)))
    try:
        return operation(*arguments)
    except ssl.SSLWantReadError:
        return b""


while not (client.version() and server.version()):
    attempt(client.do_handshake)
    attempt(server.do_handshake)
assert client.cipher() == server.cipher() and client.getpeercert() is None

for _ in range(20):
    sender, receiver = chance.sample([client, server], 2)
    message, received = chance.randbytes(chance.randrange(1, 40_000)), b""
    assert sender.write(message) == len(message)
    while len(received) < len(message):
        received += attempt(receiver.read, chance.randrange(1, 20_000))
    assert received == message

client.write(b"tampered")
record = bytearray(client_out.read())
record[-1] ^= 1
server_in.write(record)
try:
    server.read()
except ssl.SSLError as error:
    assert error.library == "SSL" and error.reason in ("DECRYPTION_FAILED_OR_BAD_RECORD_MAC", "RECORD_LAYER_FAILURE")
else:
    raise AssertionError("the record was accepted")
