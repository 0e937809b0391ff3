"""What profilers and debuggers ask: settings, threads, positions, and words of their own on code."""

import ctypes as c
import posix
import sys
import threading

from _support import message

api, obj, pointer = c.pythonapi, c.py_object, c.c_void_p
api.PyConfig_Get.restype = api.PyConfig_Names.restype = obj
assert api.PyConfig_Get(b"argv") == sys.argv and api.PyConfig_Get(b"site_import") is True
assert "isolated" in api.PyConfig_Names()
for name in api.PyConfig_Names():
    api.PyConfig_Get(name.encode())
assert message(ValueError, api.PyConfig_Get, b"colour") == "unknown config option name: colour"
number = c.c_int()
api.PyConfig_GetInt(b"int_max_str_digits", c.byref(number))
assert number.value == sys.get_int_max_str_digits()

for name in "InterpreterState_Head", "InterpreterState_Next", "InterpreterState_ThreadHead", "ThreadState_Next":
    getattr(api, "Py" + name).restype = pointer
api.PyThreadState_Get.restype = pointer
interpreter = pointer(api.PyInterpreterState_Head())
assert api.PyInterpreterState_Next(interpreter) is None
main, listed = api.PyThreadState_Get(), []


def list_threads():
    state = api.PyInterpreterState_ThreadHead(interpreter)
    while state:
        listed.append({main: "main", api.PyThreadState_Get(): "own"}[state])
        state = api.PyThreadState_Next(pointer(state))


thread = threading.Thread(target=list_threads)
thread.start()
thread.join()
assert listed == ["own", "main"]

code = compile("\nfirst + second", "<test>", "eval")
parts = [c.c_int() for _ in range(4)]
api.PyCode_Addr2Location(obj(code), 4, *map(c.byref, parts))
assert [part.value for part in parts] == [2, 8, 2, 14]

freed, word = [], pointer()
free = c.PYFUNCTYPE(None, pointer)(freed.append)
index = c.c_ssize_t(api.PyUnstable_Eval_RequestCodeExtraIndex(free))
for value in 16, 32:
    api.PyUnstable_Code_SetExtra(obj(code), index, pointer(value))
api.PyUnstable_Code_GetExtra(obj(code), index, c.byref(word))
assert word.value == 32 and freed == [16]
del code
assert freed == [16, 32]

hook, callback = pointer.in_dll(api, "PyOS_InputHook"), c.CFUNCTYPE(c.c_int)(lambda: 7)
assert not posix._is_inputhook_installed()
hook.value = c.cast(callback, pointer).value
assert posix._is_inputhook_installed() and posix._inputhook() == 7
hook.value = None
