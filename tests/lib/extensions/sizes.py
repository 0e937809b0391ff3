"""C writes anywhere in the struct that it knows, and puts a subclass's fields after it."""

import array
import datetime
import types
import weakref

assert types.CodeType.__basicsize__ >= 208 and types.FunctionType.__basicsize__ >= 152
assert weakref.ref.__basicsize__ == 64
for base, size in {
    dict: 48,
    list: 40,
    set: 200,
    frozenset: 200,
    str: 64,
    bytearray: 56,
    float: 24,
    complex: 32,
    property: 64,
    Exception: 72,
    OSError: 112,
    AttributeError: 88,
    type: 936,
    array.array: 64,
    datetime.date: 32,
    datetime.datetime: 48,
    datetime.time: 40,
    datetime.timedelta: 40,
    datetime.tzinfo: 16,
}.items():
    assert base.__basicsize__ <= size, base
