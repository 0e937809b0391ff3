"""HMAC and PBKDF2 against their definitions, and every hash function however its input is cut up."""

import hashlib
import hmac
import random

chance = random.Random(3)


def reference_hmac(name, key, message):
    size = hashlib.new(name).block_size
    key = (hashlib.new(name, key).digest() if len(key) > size else key).ljust(size, b"\0")
    inner = hashlib.new(name, bytes(byte ^ 0x36 for byte in key) + message).digest()
    return hashlib.new(name, bytes(byte ^ 0x5C for byte in key) + inner).digest()


for name in sorted(hashlib.algorithms_guaranteed | {"sha512_256", "sm3", "md5-sha1"}):
    length = (40,) if name.startswith("shake") else ()
    for size in (0, 100, 2047, 2048, 9000):
        data, pieces, at = chance.randbytes(size), hashlib.new(name), 0
        while at < size:
            piece = data[at : (at := at + chance.randrange(700))]
            pieces = pieces.copy()
            pieces.update(piece)
        assert pieces.digest(*length) == hashlib.new(name, data).digest(*length), (name, size)
        if not length:
            key = chance.randbytes(chance.randrange(300))
            assert hmac.digest(key, data, name) == hmac.new(key, data, name).digest() == reference_hmac(name, key, data)

for name in ("sha1", "sha256", "sha512", "sha3_256", "blake2s"):
    password, salt, expected = chance.randbytes(chance.randrange(200)), chance.randbytes(16), b""
    for block in (1, 2, 3, 4):
        link, total = salt + block.to_bytes(4), 0
        for _ in range(5):
            link = reference_hmac(name, password, link)
            total ^= int.from_bytes(link)
        expected += total.to_bytes(len(link))
    assert hashlib.pbkdf2_hmac(name, password, salt, 5, 70) == expected[:70]

# Published values: RFC 7914, FIPS 180's million a's, and GB/T 32905.
assert hashlib.scrypt(b"", salt=b"", n=16, r=1, p=1).hex().startswith("77d6576238657b203b19ca42c18a0497")
assert hashlib.sha512(b"a" * 1_000_000).hexdigest().startswith("e718483d0ce769644e2e42c7bc15b463")
assert hashlib.new("sm3", b"abc").hexdigest().startswith("66c7f0f462eeedd9d1f2d46bdc10e4e2")
assert [hashlib.new(name).name for name in ("SHA-256", "SHA2-512/256", "blake2b512")] == ["sha256", "sha512_256", "blake2b"]
