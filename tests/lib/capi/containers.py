"""What C borrows from a container, or stores in one, stays valid, numbers included."""

import ctypes as c
import gc
import random

api, obj, size = c.pythonapi, c.py_object, c.c_ssize_t
for name in ["PyDict_GetItem", "PyList_GetItem", "PyTuple_GetItem"]:
    getattr(api, name).restype = c.c_void_p
api.PyLong_AsNativeBytes.restype = size
api.PyLong_FromNativeBytes.restype = obj
rng = random.Random(13)

values = [rng.choice([rng.getrandbits(rng.randrange(90)), rng.random(), str(at)]) for at in range(1500)]
table, frozen = dict(enumerate(values)), tuple(values)
borrowed = [
    (api.PyDict_GetItem(obj(table), obj(at)), api.PyList_GetItem(obj(values), size(at)))
    + (api.PyTuple_GetItem(obj(frozen), size(at)),)
    for at in range(len(values))
]
gc.collect()
for value, addresses in zip(values, borrowed, strict=True):
    assert [c.cast(address, obj).value for address in addresses] == [value] * 3

cursor, key, value, seen = size(), c.c_void_p(), c.c_void_p(), []
while api.PyDict_Next(obj(table), c.byref(cursor), c.byref(key), c.byref(value)):
    seen.append((key.value, value.value))
assert {c.cast(key, obj).value: c.cast(value, obj).value for key, value in seen} == table

for _ in range(300):
    number, room = rng.getrandbits(rng.randrange(150)) * rng.choice([1, -1]), c.create_string_buffer(20)
    assert 0 < api.PyLong_AsNativeBytes(obj(number), room, size(20), 1) <= 20
    assert room.raw == number.to_bytes(20, "little", signed=True)
    assert api.PyLong_FromNativeBytes(room, size(20), 1) == number

# Ints of every length in digits cross in both directions.
api.PyLong_FromLongLong.restype = api.PyLong_FromUnsignedLongLong.restype = obj
for bits in range(65):
    for number in {2**bits - 1, rng.getrandbits(bits)}:
        assert api.PyLong_FromUnsignedLongLong(c.c_ulonglong(number)) + 1 == number + 1
        assert str(api.PyLong_FromLongLong(c.c_longlong(-(number // 2)))) == str(-(number // 2))


# C often releases an attribute at once, and relies on its owner to keep it.
class Point:
    __slots__ = ("x",)


point = Point()
point.x = rng.random()
api.PyObject_GetAttrString.restype = c.c_void_p
address = api.PyObject_GetAttrString(obj(point), b"x")
api.Py_DecRef(c.c_void_p(address))
others = [api.PyObject_GetAttrString(obj(1.5), b"real") for _ in range(5)]
assert address not in others and c.cast(address, obj).value == point.x

# A new tuple is empty for C to fill, and C lays its subclasses of dict out after this many bytes.
api.PyTuple_New.restype = c.c_void_p
fresh = c.c_void_p(api.PyTuple_New(size(3)))
assert api.PyTuple_GetItem(fresh, size(2)) is None
api.Py_DecRef(fresh)
assert dict.__basicsize__ == 48
