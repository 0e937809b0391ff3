"""Structs hold what `struct` would pack, and keep alive what they point to."""
import ctypes as c
import gc
import pickle
import random
import struct

TYPES = {"b": c.c_byte, "H": c.c_ushort, "i": c.c_int, "Q": c.c_ulonglong, "f": c.c_float, "d": c.c_double}
random.seed(1)
for _ in range(100):
    letters = "".join(random.choices(list(TYPES), k=random.randint(1, 8)))
    values = [random.randint(0, 127) for _ in letters]
    fields = {"_fields_": [(f"f{at}", TYPES[letter]) for at, letter in enumerate(letters)]}
    native = type("Native", (c.Structure,), fields)(*values)
    assert bytes(native).startswith(struct.pack(letters, *values)) and c.sizeof(native) % c.alignment(native) == 0
    packed = type("Packed", (c.BigEndianStructure,), {"_pack_": 1, "_layout_": "ms", **fields})
    assert bytes(packed(*values)) == struct.pack(">" + letters, *values)
    copy = packed.from_buffer_copy(struct.pack(">" + letters, *values))
    assert [getattr(copy, name) for name, _ in fields["_fields_"]] == values


class Bits(c.Structure):
    _fields_ = [("low", c.c_uint, 3), ("signed", c.c_int, 4)]


bits = pickle.loads(pickle.dumps(Bits(13, -3)))
assert (bits.low, bits.signed, bytes(bits)) == (5, -3, bytes([0b1101101, 0, 0, 0]))


class Node(c.Structure):
    pass


Node._fields_ = [("name", c.c_char_p), ("next", c.POINTER(Node))]
head = Node(b"first".upper(), c.pointer(Node(b"second".upper())))
gc.collect()
assert (head.name, head.next[0].name, bool(head.next.contents.next)) == (b"FIRST", b"SECOND", False)

for text in ["", "abc", "é" * 70, "€a", "😀\ud800"]:
    for offset in (0, 1):
        wide = (c.c_wchar * (len(text) + 2)).from_buffer(bytearray(b"\1" * 400), offset)
        wide.value = text
        assert wide.value == wide[: len(text)] == text and wide[: len(text) : 2] == text[::2]
        assert c.wstring_at(wide, len(text) + 1) == text + "\0"
    assert c.wstring_at(c.create_unicode_buffer(text)) == c.c_wchar_p(text).value == text
