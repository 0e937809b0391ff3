"""Where the system refuses executable memory, from the start or from some point on, the interpreter carries on."""

import ctypes
import mmap
import os
import struct
import sys

# These are the numbers of Linux on x86-64.
MMAP, MPROTECT = 9, 10
SET_SECCOMP, SET_NO_NEW_PRIVS, FILTER_MODE = 22, 38, 2
LOAD, IF_EQUAL, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x45, 0x06
CALL_NUMBER, THIRD_ARGUMENT = 0, 32
NOT_PERMITTED, ALLOW = 0x0005_0001, 0x7FFF_0000


def refuse(call):
    """Makes that system call fail, in this process, whenever it asks for executable pages."""
    steps = [
        (LOAD, 0, 0, CALL_NUMBER), (IF_EQUAL, 0, 3, call), (LOAD, 0, 0, THIRD_ARGUMENT),
        (IF_ANY_BIT, 0, 1, mmap.PROT_EXEC), (RETURN, 0, 0, NOT_PERMITTED), (RETURN, 0, 0, ALLOW),
    ]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    description = struct.pack("HP", len(steps), ctypes.addressof(program))
    prctl = ctypes.CDLL(None).prctl
    assert prctl(SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
    assert prctl(SET_SECCOMP, ctypes.c_ulong(FILTER_MODE), description) == 0


def fresh_function():
    return eval("lambda count: sum([number * 3 for number in range(count)])")


def run_hot(function):
    assert all(function(1000) == 1_498_500 for _ in range(50))


def carries_on(call, is_late):
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    earlier = fresh_function()
    if is_late:
        run_hot(earlier)
    refuse(call)
    for function in fresh_function(), earlier, fresh_function():
        run_hot(function)
    assert call == MMAP or not sys._jit.is_compiled(function)
    os._exit(0)


for call in MMAP, MPROTECT:
    for is_late in False, True:
        assert carries_on(call, is_late), (call, is_late)
