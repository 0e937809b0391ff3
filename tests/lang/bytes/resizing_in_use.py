"""Python code that runs in the middle of a method cannot pull the bytes out from under it."""

from _support import message


class Clears:
    def __index__(self):
        array.clear()
        return 1


array = bytearray(b"abc")
for action in lambda: array.find(Clears()), lambda: array.join(array.clear() for _ in "a"):
    assert message(BufferError, action) == "Existing exports of data: object cannot be re-sized"
assert array == b"abc"

with memoryview(array) as view:
    message(BufferError, lambda: array.append(0))
    array[1:] = view[:2]
assert array == b"aab"

array.extend(array)
array[1:2] = array
assert array == b"aaabaabbaab"
assert message(IndexError, lambda: array.__setitem__(2, Clears())) == "bytearray index out of range"
