"""The code of a frozen module is whole, whichever part of it is asked for first."""

import _imp
import ctypes
import marshal
import random
import subprocess
import sys
import tracemalloc
import types

FIELDS = [name for name in dir(types.CodeType) if name.startswith("co_") and name != "co_lnotab"]
rng = random.Random(4)


def nested(code):
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from nested(constant)


def read(code, field):
    value = getattr(code, field)
    return list(value()) if callable(value) else value


for name in _imp._frozen_module_names():
    whole = marshal.loads(_imp.find_frozen(name, withdata=True)[0])
    for code, expected in zip(nested(_imp.get_frozen_object(name)), nested(whole), strict=True):
        for field in rng.sample(FIELDS, len(FIELDS)):
            assert read(code, field) == read(expected, field), (code, field)
    assert _imp.get_frozen_object(name) == whole == marshal.loads(marshal.dumps(_imp.get_frozen_object(name)))
    assert hash(_imp.get_frozen_object(name)) == hash(whole)

renamed = _imp.get_frozen_object("os")
_imp._fix_co_filename(renamed, "elsewhere.py")
assert {code.co_filename for code in nested(renamed)} == {"elsewhere.py"}


def fresh_function(module, name):
    namespace = {"__name__": module}
    exec(_imp.get_frozen_object(module), namespace)
    return namespace[name]


function = fresh_function("genericpath", "commonprefix")
assert function.__doc__ == function.__code__.co_consts[0] and "leading" in function.__doc__
assert function.__doc__ is function.__doc__
docstring = function.__doc__

assert staticmethod(fresh_function("genericpath", "commonprefix")).__doc__ == docstring
assert property(fresh_function("genericpath", "commonprefix")).__doc__ == docstring

function = fresh_function("genericpath", "commonprefix")
function.__code__ = fresh_function("genericpath", "exists").__code__
assert function.__doc__ == docstring

function = fresh_function("genericpath", "commonprefix")
del function.__doc__
assert function.__doc__ is None

# C reads the head of a function's code by macro.
CO_NAMES, FUNC_DOC = 32, 80
function = fresh_function("genericpath", "commonprefix")
assert ctypes.pythonapi.PyCallable_Check(ctypes.py_object(function))
assert ctypes.py_object.from_address(id(function.__code__) + CO_NAMES).value == function.__code__.co_names
assert ctypes.py_object.from_address(id(function) + FUNC_DOC).value == docstring

# The allocator's observer is the first to ask for this function's lines.
function = fresh_function("genericpath", "commonprefix")
tracemalloc.start()
prefix = function(["frozen code", "frozen cod, fried"])
(frame,) = tracemalloc.get_object_traceback(prefix)
tracemalloc.stop()
assert frame.filename == "<frozen genericpath>"
assert frame.lineno in {line for _, _, line in function.__code__.co_lines()}

program = "import os; print({position[2:] for position in os.walk.__code__.co_positions()})"
shown = subprocess.check_output([sys.executable, "-X", "no_debug_ranges", "-c", program], text=True)
assert shown == "{(None, None)}\n", shown
