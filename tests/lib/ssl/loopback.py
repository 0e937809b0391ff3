"""TLS between two threads on loopback: verification, timeouts, signals, and ends that are clean or not."""

import os
import random
import signal
import socket
import ssl
import subprocess
import tempfile
import threading
import unittest

raises = unittest.TestCase().assertRaisesRegex
folder = tempfile.TemporaryDirectory()
certificate, key = os.path.join(folder.name, "certificate.pem"), os.path.join(folder.name, "key.pem")
subprocess.run(
    ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-passout", "pass:secret"]
    + ["-subj", "/O=Tests/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1,IP:::1"]
    + ["-addext", "keyUsage=digitalSignature,keyCertSign", "-keyout", key, "-out", certificate],
    check=True,
    capture_output=True,
)

server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
with raises(ssl.SSLError, "PEM lib"):
    server.load_cert_chain(certificate, key, "wrong")
with raises(ZeroDivisionError, ""):
    server.load_cert_chain(certificate, key, lambda: 1 / 0)
with raises(FileNotFoundError, ""):
    server.load_cert_chain(certificate + ".absent")
server.load_cert_chain(certificate, key, lambda: "secret")
server.set_alpn_protocols(["h2", "http/1.1"])
names = []
server.sni_callback = lambda connection, name, context: names.append(name)
client = ssl.create_default_context(cafile=certificate)
client.set_alpn_protocols(["http/1.1"])
listener = socket.create_server(("127.0.0.1", 0))
threads = []


def connect(serve, context=client, name="localhost"):
    def accept():
        try:
            with server.wrap_socket(listener.accept()[0], server_side=True) as peer:
                serve(peer)
        except OSError:
            pass

    threads.append(threading.Thread(target=accept))
    threads[-1].start()
    return context.wrap_socket(socket.create_connection(listener.getsockname()), server_hostname=name)


def echo(peer):
    while data := peer.recv(70_000):
        peer.sendall(data)
    peer.unwrap().close()


with connect(echo) as connection:
    fields = connection.getpeercert()
    assert fields["subject"] == ((("organizationName", "Tests"),), (("commonName", "localhost"),))
    assert fields["subjectAltName"] == (
        ("DNS", "localhost"),
        ("IP Address", "127.0.0.1"),
        ("IP Address", "0:0:0:0:0:0:0:1"),
    )
    assert connection.get_verified_chain() == [connection.getpeercert(True)] == client.get_ca_certs(True)
    assert (connection.version(), connection.selected_alpn_protocol(), names) == ("TLSv1.3", "http/1.1", ["localhost"])
    chance = random.Random(1)
    with connection.makefile("rb") as reader:
        for _ in range(30):
            message = chance.randbytes(chance.choice([1, 100, 16384, 16385, 50_000]))
            connection.sendall(message)
            assert reader.read(len(message)) == message

    connection.settimeout(0.01)
    with raises(TimeoutError, "The read operation timed out"):
        connection.recv(1)
    connection.setblocking(False)
    with raises(ssl.SSLWantReadError, "did not complete"):
        connection.recv(1)
    connection.setblocking(True)
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with raises(KeyboardInterrupt, ""):
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        connection.recv(1)
    session = connection.session
    connection.unwrap()

with connect(lambda peer: None, name="127.0.0.1") as connection:
    connection.suppress_ragged_eofs = False
    with raises(ssl.SSLEOFError, "EOF occurred in violation of protocol"):
        connection.recv(1)
assert names[-1] is None and session.has_ticket

with raises(ssl.SSLCertVerificationError, "Hostname mismatch, certificate is not valid for 'other.test'") as caught:
    connect(echo, name="other.test")
assert (caught.exception.library, caught.exception.reason) == ("SSL", "CERTIFICATE_VERIFY_FAILED")

# The default trusts the system's store, and nothing else.
with raises(ssl.SSLCertVerificationError, "self-signed certificate") as caught:
    connect(echo, ssl.create_default_context())
assert caught.exception.verify_code == 18
os.environ["SSL_CERT_FILE"] = certificate
connect(echo, ssl.create_default_context()).close()

for thread in threads:
    thread.join()
listener.close()
folder.cleanup()
