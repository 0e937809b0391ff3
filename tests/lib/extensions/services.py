import array
import threading
import traceback

from _build import load
from _support import message

sample = load()
assert sample.__doc__ == "A sample." and sample.total.__module__ == "sample" and sample.total.__self__ is sample

row = sample.Row()
with memoryview(row) as view:
    view[1] = 9
    assert (row.exports, row[1], view.obj) == (1, 9, row)
assert row.exports == 0 and bytes(row) == b"\0\t\0\0"

data = bytearray(b"abcdef")
assert sample.packed(data) == (b"abcdef", "B", 6, 1) and sample.packed(b"xy") == (b"xy", "B", 2, 1)
data.append(0)
assert sample.packed(memoryview(data)[::2]) == (b"ace\0", "B", 4, 2)
assert sample.packed(array.array("h", [1, 2])) == (b"\1\0\2\0", "h", 2, 2)
assert message(TypeError, sample.packed, 1) == "a bytes-like object is required, not 'int'"

for size in 0, 1, 60, 70, 5000:
    items = list(range(10_000))
    del items[size:]
    sample.resize_storage(items)
    items.append(size)
    assert items == list(range(size + 1))

try:
    sample.raise_at_line(77)
except ValueError as error:
    place = traceback.extract_tb(error.__traceback__)[-1]
assert (place.filename, place.name, place.lineno) == ("sample.pyx", "generated", 77)
assert "without" in message(SystemError, sample.silent_failure)

assert sample.on_new_thread(threading.get_ident) != threading.get_ident()
assert sample.on_new_thread(lambda: sample.on_new_thread(lambda: 5)) == 5

assert "PyNoSuchFunction" in message(ImportError, load, "sample", "-DMISSING")
assert "(PyInit_other)" in message(ImportError, load, "other")
