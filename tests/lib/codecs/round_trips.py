"""Random text survives each codec, also when it is decoded a byte at a time."""

import codecs

from _support import numbers


random = numbers(3)
LETTERS = "aaaa+-\\\n\0éЖ€😀"
for encoding in "utf-8", "utf-7", "utf-16", "utf-16-be", "utf-32", "unicode_escape":
    for _ in range(25):
        text = "".join(LETTERS[next(random) % len(LETTERS)] for _ in range(next(random) % 30))
        encoded = text.encode(encoding)
        assert encoded.decode(encoding) == text
        assert "".join(codecs.iterdecode((bytes([byte]) for byte in encoded), encoding)) == text

for encoding in "utf-8", "ascii", "cp1252":
    for _ in range(50):
        noise = bytes(next(random) % 256 for _ in range(20))
        assert noise.decode(encoding, "surrogateescape").encode(encoding, "surrogateescape") == noise
