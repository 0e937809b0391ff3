"""Each function gives the known digest of b"abc", however the data is fed to it."""

import _blake2
import _md5
import _sha1
import _sha2
import _sha3

for new, start in (
    (_md5.md5, "900150983cd24fb0d6963f7d"),
    (_sha1.sha1, "a9993e364706816aba3e2571"),
    (_sha2.sha224, "23097d223405d8228642a477"),
    (_sha2.sha256, "ba7816bf8f01cfea414140de"),
    (_sha2.sha384, "cb00753f45a35e8bb5a03d69"),
    (_sha2.sha512, "ddaf35a193617abacc417349"),
    (_sha3.sha3_224, "e642824c3f8cf24ad09234ee"),
    (_sha3.sha3_256, "3a985da74fe225b2045c172d"),
    (_sha3.sha3_384, "ec01498288516fc926459f58"),
    (_sha3.sha3_512, "b751850b1a57168a5693cd92"),
    (_blake2.blake2b, "ba80a53f981c4d0d6a2797b6"),
    (_blake2.blake2s, "508c5e8c327c14e2e1a72ba3"),
):
    first = new(b"a")
    second = first.copy()
    first.update(bytes(5000))
    second.update(memoryview(b"bc"))
    assert second.hexdigest().startswith(start) and len(second.digest()) == second.digest_size
    assert first.digest() == new(b"a" + bytes(5000)).digest()

assert _sha3.shake_128(b"abc").hexdigest(8) == "5881092dd818bf5c"
assert _blake2.blake2s(b"abc", digest_size=8, key=b"k", salt=b"s").hexdigest() == "9f46b7e25809fbdf"
