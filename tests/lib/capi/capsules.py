"""Capsules, and the table of functions that datetime offers in one."""

import ctypes as c
import datetime
import types
from unittest import TestCase

raises = TestCase().assertRaisesRegex
api, obj, pointer = c.pythonapi, c.py_object, c.c_void_p
api.PyCapsule_New.restype = obj
api.PyCapsule_GetPointer.restype = api.PyCapsule_Import.restype = pointer

name, destroyed = b"some.name", []
destructor = c.PYFUNCTYPE(None, pointer)(lambda it: destroyed.append(api.PyCapsule_GetPointer(pointer(it), name)))
capsule = api.PyCapsule_New(pointer(1234), name, destructor)
assert type(capsule) is types.CapsuleType is type(datetime.datetime_CAPI)
assert repr(capsule).startswith('<capsule object "some.name" at 0x')
with raises(ValueError, "incorrect name"):
    api.PyCapsule_GetPointer(obj(capsule), b"other")
del capsule
assert destroyed == [1234]

table = (pointer * 15).from_address(api.PyCapsule_Import(b"datetime.datetime_CAPI", 0))
assert [c.cast(table[at], obj).value for at in [0, 1, 5]] == [datetime.date, datetime.datetime, datetime.UTC]
date = c.PYFUNCTYPE(obj, *[c.c_int] * 3, obj)(table[6])
delta = c.PYFUNCTYPE(obj, *[c.c_int] * 4, obj)(table[9])
moment = c.PYFUNCTYPE(obj, *[c.c_int] * 7, obj, c.c_int, obj)(table[13])
assert date(2024, 2, 29, datetime.date) == datetime.date(2024, 2, 29)
assert delta(1, -1, 2_000_001, 1, datetime.timedelta) == datetime.timedelta(1, 1, 1)
made = moment(2024, 2, 29, 1, 2, 3, 4, datetime.UTC, 1, datetime.datetime)
assert made.isoformat() == "2024-02-29T01:02:03.000004+00:00" and made.fold == 1
with raises(ValueError, "day"):
    date(2023, 2, 29, datetime.date)
