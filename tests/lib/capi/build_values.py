"""Py_BuildValue makes what its format describes, and PyUnicode_FromFormat agrees with the % operator."""

import ctypes as c
import random
import sys
from unittest import TestCase

raises = TestCase().assertRaisesRegex
build, from_format = c.pythonapi.Py_BuildValue, c.pythonapi.PyUnicode_FromFormat
build.restype = from_format.restype = c.py_object
rng = random.Random(7)


def sample(depth):
    """A format, C's arguments for it, and the value that they stand for."""
    number, text = rng.getrandbits(64) - 2**63 >> rng.randrange(64), "".join(rng.choices("aé€😀", k=rng.randrange(4)))
    kind = rng.randrange(8 if depth else 5)
    if kind < 5:
        return [
            ("L", [c.c_longlong(number)], number),
            ("d", [c.c_double(number / 3)], number / 3),
            ("s", [text.encode()], text),
            ("y#", [b"a\0bc", c.c_ssize_t(3)], b"a\0b"),
            ("O", [c.py_object([number])], [number]),
        ][kind]
    parts = [sample(depth - 1) for _ in range(rng.randrange(5))]
    if kind == 7:
        parts = [(f"i:{units}", [at, *given], (at, value)) for at, (units, given, value) in enumerate(parts)]
    (start, end), make = [("()", tuple), ("[]", list), ("{}", dict)][kind - 5]
    units = start + ", ".join(part[0] for part in parts) + end
    return units, [argument for part in parts for argument in part[1]], make(part[2] for part in parts)


for _ in range(300):
    units, arguments, value = sample(3)
    assert build(units.encode(), *arguments) == value, units
assert build(b"") is None and build(b"z", None) is None and build(b"ii", 1, 2) == (1, 2)

# A reference that C gave up is released even if an earlier unit fails.
given = object()
count = sys.getrefcount(given)
c.pythonapi.Py_IncRef(c.py_object(given))
with raises(SystemError, "NULL object"):
    build(b"(O[N])", None, c.py_object(given))
assert sys.getrefcount(given) == count

for _ in range(300):
    options = rng.choice(["", "-", "0"]) + rng.choice(["", "1", "9"]) + rng.choice(["", ".2", ".6"])
    number, letter = rng.randrange(-(10**6), 10**6), rng.choice("dxo")
    number = number if letter == "d" else abs(number)
    assert from_format(f"<%{options}l{letter}>".encode(), c.c_long(number)) == f"<%{options}{letter}>" % number
    text, letter = "".join(rng.choices("aé€😀", k=rng.randrange(8))), rng.choice("SRA")
    assert from_format(f"%{options}{letter}".encode(), c.py_object(text)) == f"%{options}{letter.lower()}" % text
assert from_format(b"%.2s|%c|%T|%%", "aé".encode(), 0x20AC, c.py_object(rng)) == "a|€|random.Random|%"
with raises(KeyError, "3 of x"):
    c.pythonapi.PyErr_Format(c.py_object(KeyError), b"%d of %s", 3, b"x")
