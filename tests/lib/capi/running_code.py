"""Running source, calling objects and entering contexts from C."""

import contextvars
import ctypes as c
from unittest import TestCase

raises = TestCase().assertRaisesRegex
api, obj = c.pythonapi, c.py_object
for name in ["PyRun_StringFlags", "PyObject_CallFunction", "PyObject_CallMethod", "PyObject_CallFunctionObjArgs"]:
    getattr(api, name).restype = obj
MODULE, EXPRESSION = 257, 258

names = {}
api.PyRun_StringFlags("def f(*args): return args, 'é'".encode(), MODULE, obj(names), obj(names), None)
assert api.PyRun_StringFlags(b"f(len('ab'))", EXPRESSION, obj(names), obj(names), None) == ((2,), "é")
with raises(SyntaxError, "<string>"):
    api.PyRun_StringFlags(b"x = 1", EXPRESSION, obj(names), obj(names), None)

function = obj(names["f"])
assert api.PyObject_CallFunction(function, None)[0] == ()
assert api.PyObject_CallFunction(function, b"O", obj((1, 2)))[0] == (1, 2)
assert api.PyObject_CallFunction(function, b"(O)", obj((1, 2)))[0] == ((1, 2),)
assert api.PyObject_CallFunctionObjArgs(function, *map(obj, range(1000, 1012)), None)[0] == tuple(range(1000, 1012))
assert api.PyObject_CallMethod(obj("a,b,c"), b"split", b"si", b",", 1) == ["a", "b,c"]

variable, outer, inner = contextvars.ContextVar("v", default=0), contextvars.Context(), contextvars.Context()
api.PyContext_Enter(obj(outer))
variable.set(1)
api.PyContext_Enter(obj(inner))
assert variable.get() == 0
with raises(RuntimeError, "different context"):
    api.PyContext_Exit(obj(outer))
api.PyContext_Exit(obj(inner))
assert variable.get() == 1
api.PyContext_Exit(obj(outer))
assert variable.get() == 0 and outer[variable] == 1
