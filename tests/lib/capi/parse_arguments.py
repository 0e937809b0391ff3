"""PyArg_ParseTupleAndKeywords binds as a Python function with the same signature does, and converts each unit."""

import ctypes as c
import random
from unittest import TestCase

raises = TestCase().assertRaisesRegex


def parse(format, names, args, kwargs, *places):
    names = (c.c_char_p * (len(names) + 1))(*(name.encode() for name in names))
    references = map(c.byref, places)
    c.pythonapi.PyArg_ParseTupleAndKeywords(c.py_object(args), c.py_object(kwargs), format.encode(), names, *references)
    return [place.value for place in places]


rng = random.Random(5)
for _ in range(150):
    names = list("abcde"[: rng.randint(1, 5)])
    unnamed, required, positional = sorted(rng.randint(0, len(names)) for _ in range(3))
    parameters = [name if at < required else f"{name}=-1" for at, name in enumerate(names)]
    units = ["l"] * len(names)
    if positional < len(names):
        parameters.insert(positional, "*")
        units.insert(positional, "$")
    if unnamed:
        parameters.insert(unnamed, "/")
    units.insert(required, "|")
    function = eval(f"lambda {', '.join(parameters)}: [{', '.join(names)}]")
    for _ in range(6):
        args = tuple(range(rng.randint(0, len(names))))
        kwargs = {name: 1000 + ord(name) for name in [*names, "z"] if rng.random() < 0.25}
        places = [c.c_long(-1) for _ in names]
        try:
            found = parse("".join(units), [""] * unnamed + names[unnamed:], args, kwargs, *places)
        except TypeError:
            with raises(TypeError, "lambda"):
                function(*args, **kwargs)
        else:
            assert found == function(*args, **kwargs), (units, args, kwargs)


def one(unit, argument, *places):
    return parse(f"{unit}:f", ["x"], (argument,), {}, *places)


assert one("B", 257, c.c_ubyte()) == [1]
assert one("K", -1, c.c_ulonglong()) == [2**64 - 1]
assert one("d", 3, c.c_double()) == [3.0]
assert one("p", [0], c.c_int()) == [1]
assert one("C", "€", c.c_int()) == [0x20AC]
assert one("s#", "é", c.c_char_p(), c.c_ssize_t()) == ["é".encode(), 2]
assert one("z", None, c.c_char_p(b"old")) == [None]
assert one("(i(di))", [1, (2.5, 3)], c.c_int(), c.c_double(), c.c_int()) == [1, 2.5, 3]
with raises(OverflowError, "^signed short integer is greater than maximum$"):
    one("h", 2**15, c.c_short())
with raises(ValueError, "^embedded null character$"):
    one("s", "a\0", c.c_char_p())
with raises(TypeError, r"^f\(\) argument 1, item 1 must be str, not None$"):
    one("(is)", (1, None), c.c_int(), c.c_char_p())
with raises(TypeError, r"^f\(\) got an unexpected keyword argument 'colour'. Did you mean 'color'\?$"):
    parse("|i:f", ["color"], (), {"colour": 1}, c.c_int())

# A buffer that was taken for one argument is given back when a later one is wrong.
array = bytearray(b"abc")
with raises(TypeError, "integer"):
    parse("y*i", ["", ""], (array, "x"), {}, c.create_string_buffer(128), c.c_int())
array.clear()
