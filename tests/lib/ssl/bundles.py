"""A long file of authorities is trusted exactly as a short one is, whatever else has been loaded."""

import pathlib
import ssl
import subprocess
import tempfile

temporary = tempfile.TemporaryDirectory()
folder = pathlib.Path(temporary.name)


def issue(name, subject, issuer=None):
    command = ["openssl", "req", "-x509", "-newkey", "ed25519", "-noenc", "-subj", f"/CN={subject}"]
    command += ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
    command += ["-CA", f"{issuer}.pem", "-CAkey", f"{issuer}.key"] if issuer else []
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return (folder / f"{name}.pem").read_text()


root, namesake, other = issue("root", "Root"), issue("namesake", "Root"), issue("other", "Other")
middle, leaf = issue("middle", "Middle", "root"), issue("leaf", "localhost", "middle")


def trusting(*certificates, data=None):
    (folder / "bundle.pem").write_bytes(("# A comment\n" + other * 20 + "".join(certificates)).replace("\n", "\r\n").encode())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(folder / "bundle.pem", cadata=data)
    return context


def verified_length(context, chain):
    (folder / "chain.pem").write_text(chain)
    server_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server_context.load_cert_chain(folder / "chain.pem", folder / "leaf.key")
    up, down = ssl.MemoryBIO(), ssl.MemoryBIO()
    client, server = context.wrap_bio(down, up, server_hostname="localhost"), server_context.wrap_bio(up, down, True)
    for side in (client, server) * 3:
        try:
            side.do_handshake()
        except ssl.SSLWantReadError:
            pass
        except ssl.SSLCertVerificationError:
            return None
    return len(client.get_verified_chain())


assert verified_length(trusting(root), leaf + middle) == 3
assert verified_length(trusting(root, middle), leaf) == 3
assert verified_length(trusting(root, data=middle), leaf) == 3
assert verified_length(trusting(root, data=namesake), leaf + middle) == 3
assert verified_length(trusting(root), leaf) is None
assert verified_length(trusting(namesake), leaf + middle + root) is None

pinned = trusting(leaf)
assert verified_length(pinned, leaf) is None
pinned = trusting(leaf)
pinned.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
assert verified_length(pinned, leaf) == 1

assert trusting(root, namesake).cert_store_stats() == {"x509": 3, "crl": 0, "x509_ca": 3}
try:
    trusting(root[:100] + root[200:])
except ssl.SSLError:
    temporary.cleanup()
else:
    raise AssertionError("a broken file was accepted")
