"""Each slot of CALL_INTRINSIC_2, under CPython's number."""

import types

from _support import failure


CALL_INTRINSIC_2 = 54


def slots(code):
    found = {arg for op, arg in zip(code.co_code[::2], code.co_code[1::2]) if op == CALL_INTRINSIC_2}
    return found.union(*(slots(inner) for inner in code.co_consts if isinstance(inner, types.CodeType)))


def define(source, slot):
    code = compile(source, "<test>", "exec")
    assert slot in slots(code), (source, slots(code))
    namespace = {}
    exec(code, namespace)
    return namespace["f"]


split = define("def f():\n try: raise ExceptionGroup('g', [KeyError(1), OSError(2)])\n except* KeyError: pass", 1)
assert repr(failure(split)) == "ExceptionGroup('g', [OSError(2)])"

bytecode = split.__code__.co_code.replace(bytes([CALL_INTRINSIC_2, 1]), bytes([CALL_INTRINSIC_2, 0]))
split.__code__ = split.__code__.replace(co_code=bytecode)
assert repr(failure(split)) == "SystemError('invalid intrinsic function')"

assert define("def f[T: later](): pass\nlater = int", 2).__type_params__[0].__bound__ is int
assert define("def f[T: (later, str)](): pass\nlater = int", 3).__type_params__[0].__constraints__ == (int, str)
assert repr(define("def f[A, B](): pass", 4).__type_params__) == "(A, B)"
assert define("def f[T = later](): pass\nlater = int", 5).__type_params__[0].__default__ is int
