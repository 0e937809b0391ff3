from _support import message

assert bytes(2) == b"\0\0" and bytes([1, 255]) == b"\x01\xff" and bytes("é", "latin-1") == b"\xe9"
assert bytes(memoryview(b"abcdef")[::-2]) == b"fdb"
assert message(ValueError, lambda: bytes([256])) == "bytes must be in range(0, 256)"
assert message(TypeError, lambda: bytearray("a")) == "string argument without an encoding"

assert repr(b"'\\\t\x7f") == r'''b"'\\\t\x7f"'''
assert repr(bytearray(b"'")) == r"""bytearray(b"\'")"""

assert b"\x01\x02\xff".hex(":", 2) == "01:02ff" and b"\x01\x02\xff".hex(":", -2) == "0102:ff"
assert bytearray.fromhex(" 01 Ff") == b"\x01\xff"
assert message(ValueError, lambda: bytes.fromhex("01 f f")).endswith("at position 4")
assert b"hello".translate(bytes.maketrans(b"el", b"ip"), b"h") == b"ippo"
