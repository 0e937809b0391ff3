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
