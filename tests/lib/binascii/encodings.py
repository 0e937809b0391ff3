import binascii

from _support import message, numbers


random = numbers(4)
for length in range(46):
    data = bytes(next(random) % 256 for _ in range(length))
    assert binascii.a2b_base64(binascii.b2a_base64(data, newline=False), strict_mode=True) == data
    assert binascii.a2b_uu(binascii.b2a_uu(data)) == data
    assert binascii.a2b_qp(binascii.b2a_qp(data * 3, istext=False)) == data * 3
    assert binascii.unhexlify(binascii.hexlify(data)) == data
    assert binascii.crc32(data[9:], binascii.crc32(data[:9])) == binascii.crc32(data)

assert binascii.b2a_base64(b"fooba") == b"Zm9vYmE=\n" and binascii.a2b_base64("Zm\n9v!Yg==") == b"foob"
assert message(binascii.Error, lambda: binascii.a2b_base64("Zm9vYg=")) == "Incorrect padding"
assert binascii.b2a_qp(b"a \n=\xe9") == b"a=20\n=3D=E9"
assert binascii.crc32(b"123456789") == 0xCBF43926 and binascii.crc_hqx(b"123456789", 0) == 0x31C3
