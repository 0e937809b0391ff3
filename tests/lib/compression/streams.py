"""Each format gives back its input, however that is cut up and however little output is asked for at a time."""

import bz2
import lzma
import random
import unittest
import zlib
from compression import zstd

raises = unittest.TestCase().assertRaises
chance = random.Random(4)
words = [chance.randbytes(chance.randrange(1, 9)) for _ in range(200)]
filters = [{"id": lzma.FILTER_DELTA, "dist": 3}, {"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "preset": 0}]
dictionary = zstd.ZstdDict(b"".join(words), is_raw=True)
formats = [
    (lambda: bz2.BZ2Compressor(1), bz2.BZ2Decompressor),
    (lambda: lzma.LZMACompressor(preset=0), lzma.LZMADecompressor),
    (lambda: lzma.LZMACompressor(lzma.FORMAT_ALONE, preset=0), lzma.LZMADecompressor),
    (lambda: lzma.LZMACompressor(lzma.FORMAT_RAW, filters=filters), lambda: lzma.LZMADecompressor(lzma.FORMAT_RAW, None, filters)),
    (zstd.ZstdCompressor, zstd.ZstdDecompressor),
    (lambda: zstd.ZstdCompressor(zstd_dict=dictionary.as_digested_dict), lambda: zstd.ZstdDecompressor(dictionary)),
    (lambda: zstd.ZstdCompressor(zstd_dict=dictionary.as_prefix), lambda: zstd.ZstdDecompressor(dictionary.as_prefix)),
]


def pieces(data):
    at = 0
    while at < len(data):
        yield data[at : (at := at + chance.choice([0, 1, 500, 20_000]))]


for make_compressor, make_decompressor in formats:
    for count in (0, 1, 300, 30_000):
        data, compressor = b"".join(chance.choices(words, k=count)), make_compressor()
        packed = b"".join(map(compressor.compress, pieces(data))) + compressor.flush()
        decompressor, unread, unpacked = make_decompressor(), pieces(packed + b"tail"), []
        while not decompressor.eof:
            limit = chance.choice([-1, 1, 3000])
            unpacked.append(decompressor.decompress(next(unread) if decompressor.needs_input else b"", limit))
            assert limit < 0 or len(unpacked[-1]) <= limit
        assert b"".join(unpacked) == data
        assert decompressor.unused_data + b"".join(unread) == b"tail"
        with raises(EOFError):
            decompressor.decompress(b"")

for module in (bz2, lzma, zstd):
    packed = module.compress(data)
    for broken in (packed[:-9], b"no" + packed):
        with raises((OSError, ValueError, lzma.LZMAError, zstd.ZstdError)):
            module.decompress(broken)

# Nothing carries over from one compressor to the next, even if that was left in the middle of a frame.
plain = zstd.compress(data)
zstd.ZstdCompressor(level=9).compress(data)
zstd.ZstdCompressor().set_pledged_input_size(1)
zstd.ZstdDecompressor(options={zstd.DecompressionParameter.window_log_max: 10}).decompress(plain[:3])
assert zstd.compress(data) == plain and zstd.decompress(plain) == data
for _ in range(100):
    part, level, bits = data[: chance.randrange(3000)], chance.choice([1, 6]), chance.choice([15, 31, -15, 9])
    deflated = zlib.compress(part, level, bits)
    zlib.compress(data[chance.randrange(9) : 9000], level, bits)
    with raises(zlib.error):
        zlib.decompress(deflated[:-1], bits)
    assert zlib.compress(part, level, bits) == deflated and zlib.decompress(deflated, bits) == part
