"""Data survives compression however the input and the output are cut up."""

import zlib

from _support import numbers


def pieces(data):
    while data:
        size = 1 + next(random) % 3000
        yield data[:size]
        data = data[size:]


random = numbers(6)
DATA = b"".join(b"%d " % (next(random) % 500) for _ in range(5000))
for options in {"wbits": 15}, {"wbits": 31}, {"wbits": -15, "zdict": DATA[:99]}:
    compressor = zlib.compressobj(**options)
    packed = b"".join(map(compressor.compress, pieces(DATA))) + compressor.copy().flush()

    handing_back, out = zlib.decompressobj(**options), b""
    for piece in pieces(packed):
        out += handing_back.decompress(handing_back.unconsumed_tail + piece, 700)
    assert out + handing_back.flush() == DATA and handing_back.eof

    buffering, out, source = zlib._ZlibDecompressor(**options), b"", iter([packed[:999], packed[999:] + b"after"])
    while not buffering.eof:
        out += buffering.decompress(next(source) if buffering.needs_input else b"", next(random) % 900)
    assert out == DATA and buffering.unused_data == b"after"

assert zlib.decompress(b"x\x9cKLJ\x06\x00\x02M\x01'") == b"abc"
assert zlib.adler32(b"abc") == 0x024D0127 and zlib.crc32(b"123456789") == 0xCBF43926
try:
    zlib.decompress(zlib.compress(DATA)[:-1])
except zlib.error as error:
    assert str(error) == "Error -5 while decompressing data: incomplete or truncated stream"
else:
    raise AssertionError("truncation went unnoticed")

compressor = zlib.compressobj(zdict=b"known")
assert zlib.decompressobj(zdict=b"known").decompress(compressor.compress(b"unknown") + compressor.flush()) == b"unknown"
assert zlib.decompressobj().copy().decompress(zlib.compress(DATA)) == DATA

for size in range(0, 900, 29):
    for message in DATA[:size], bytes(next(random) % 256 for _ in range(size)):
        level, wbits = next(random) % 10, (9, 15, 31, -15)[next(random) % 4]
        assert zlib.decompress(zlib.compress(message, level, wbits), wbits) == message
