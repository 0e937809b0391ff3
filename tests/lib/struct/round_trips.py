import _struct as struct

for order in "@=<>":
    for code in "bBhHiIlLqQ":
        bits = 8 * struct.calcsize(order + code)
        least = -(2 ** (bits - 1)) if code.islower() else 0
        limits = least, least + 2**bits - 1
        assert struct.unpack(f"{order}2{code}", struct.pack(f"{order}2{code}", *limits)) == limits
        for outside in (limits[0] - 1, limits[1] + 1):
            try:
                struct.pack(order + code, outside)
            except struct.error as error:
                assert str(error) == f"'{code}' format requires {limits[0]} <= number <= {limits[1]}"
            else:
                raise AssertionError((order, code, outside))

assert struct.calcsize("bi0q") == 8 and struct.calcsize("<bi0q") == 5
assert struct.pack(">e3sx4p?", 1.5, b"a", b"hello", []) == b"\x3e\x00a\0\0\0\x03hel\0"
assert list(struct.iter_unpack(">H", b"\0\1\1\0")) == [(1,), (256,)]

target = bytearray(b"....")
struct.pack_into("<bx", target, -3, 65)
assert target == b".A\0." and struct.unpack_from("c", target, -1) == (b".",)
