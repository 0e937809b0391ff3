"""Calls into C, and back into Python."""
import ctypes as c
import errno
import random
import threading

libc = c.CDLL("libc.so.6", use_errno=True)
random.seed(2)

TYPES = [c.c_byte, c.c_ushort, c.c_int, c.c_longlong, c.c_float, c.c_double, c.c_longdouble]
for _ in range(100):
    kinds = random.choices(TYPES, k=random.randint(1, 20))
    args, seen = [random.randint(0, 127) for _ in kinds], []
    echo = c.CFUNCTYPE(kinds[-1], *kinds)(lambda *given: seen.extend(given) or given[-1])
    assert echo(*args) == args[-1] and seen == args, kinds


class Division(c.Structure):
    _fields_ = [("quotient", c.c_long), ("remainder", c.c_long)]


libc.ldiv.restype, libc.ldiv.argtypes = Division, [c.c_long, c.c_long]
result = libc.ldiv(2**40 + 3, 4)
assert (result.quotient, result.remainder) == (2**38, 3)
try:
    libc.ldiv(1.5, 2)
    raise AssertionError("a float was passed as a long")
except c.ArgumentError as error:
    assert str(error).startswith("argument 1: TypeError: ")

assert repr(c.c_ubyte.from_param(200)) == "<cparam 'B' (-56)>"

text = c.create_string_buffer(32)
assert libc.snprintf(text, 32, b"%d %.1f %s", -4, c.c_double(2.5), b"x") == 8 and text.value == b"-4 2.5 x"
assert libc.close(-1) == -1 and c.get_errno() == errno.EBADF

items = (c.c_int * 50)(*random.sample(range(50), 50))
libc.qsort(items, 50, 4, c.CFUNCTYPE(c.c_int, c.POINTER(c.c_int), c.POINTER(c.c_int))(lambda a, b: a[0] - b[0]))
assert items[:] == list(range(50))

# A thread that C started gets a state of its own.
idents, thread, returned = [], c.c_ulong(), c.c_void_p()
start = c.CFUNCTYPE(c.c_void_p, c.c_void_p)(lambda given: idents.append(threading.get_ident()) or given + 1)
assert libc.pthread_create(c.byref(thread), None, start, c.c_void_p(41)) == libc.pthread_join(thread, c.byref(returned)) == 0
assert (idents, returned.value) == ([thread.value], 42)

add = c.PYFUNCTYPE(c.py_object, c.py_object, c.py_object)(("PyNumber_Add", c.pythonapi))
assert (add(1, 2.5), add([1], [2.5])) == (3.5, [1, 2.5])
try:
    add(1, "a")
    raise AssertionError("the error was lost")
except TypeError:
    pass
