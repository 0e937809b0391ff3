"""Each slot of CALL_INTRINSIC_1, under CPython's number."""

import sys
import types

from _support import failure


CALL_INTRINSIC_1 = 53


def slots(code):
    found = {arg for op, arg in zip(code.co_code[::2], code.co_code[1::2]) if op == CALL_INTRINSIC_1}
    return found.union(*(slots(inner) for inner in code.co_consts if isinstance(inner, types.CodeType)))


def run(source, slot, mode="exec"):
    code = compile(source, "<test>", mode)
    assert slot in slots(code), (source, slots(code))
    namespace = {}
    exec(code, namespace)
    return namespace


def invalid():
    code = compile("+int", "<test>", "eval")
    patched = code.replace(co_code=code.co_code.replace(bytes([CALL_INTRINSIC_1, 5]), bytes([CALL_INTRINSIC_1, 0])))
    assert repr(failure(eval, patched)) == "SystemError('invalid intrinsic function')"


def print_():
    shown, sys.displayhook = [], lambda value: shown.append(value)
    run("6 * 7", 1, "single")
    assert shown == [42]
    del sys.displayhook
    assert repr(failure(run, "1", 1, "single")) == "RuntimeError('lost sys.displayhook')"


def import_star():
    module = sys.modules["exporter"] = types.ModuleType("exporter")
    module.public, module._private = 1, 2
    assert run("from exporter import *", 2).keys() == {"__builtins__", "public"}
    module.__all__ = ("_private",)
    assert run("from exporter import *", 2).keys() == {"__builtins__", "_private"}
    module.__all__ = [3]
    assert str(failure(run, "from exporter import *", 2)) == "Item in exporter.__all__ must be str, not int"


def stop_iteration_error():
    made = run(
        "def generator():\n raise StopIteration\n yield\n"
        "async def coroutine():\n raise StopIteration\n"
        "async def stream():\n raise StopAsyncIteration\n yield\n",
        3,
    )
    for started, message in [
        (made["generator"](), "generator raised StopIteration"),
        (made["coroutine"](), "coroutine raised StopIteration"),
        (made["stream"]().asend(None), "async generator raised StopAsyncIteration"),
    ]:
        error = failure(started.send, None)
        assert type(error) is RuntimeError and str(error) == message
        assert error.__cause__ is error.__context__ and message.endswith(type(error.__cause__).__name__)


def async_gen_wrap():
    stream = run("async def stream():\n yield 7", 4)["stream"]()
    assert failure(stream.asend(None).send, None).value == 7


def unary_positive():
    plus = run("def plus(x): return +x", 5)["plus"]
    assert [repr(plus(x)) for x in (3, -2.5, True)] == ["3", "-2.5", "1"]
    assert str(failure(plus, "")) == "bad operand type for unary +: 'str'"


def list_to_tuple():
    assert run("t = (*range(2), 5)", 6)["t"] == (0, 1, 5)


def type_parameters():
    for slot, spelling, kind in [(7, "T", "TypeVar"), (8, "**T", "ParamSpec"), (9, "*T", "TypeVarTuple")]:
        (parameter,) = run(f"def f[{spelling}](): pass", slot)["f"].__type_params__
        assert (type(parameter).__name__, repr(parameter)) == (kind, "T")


def subscript_generic():
    assert repr(run("class C[T]: pass", 10)["C"].__orig_bases__) == "(typing.Generic[T],)"


def type_alias():
    assert run("type X = later\nlater = int", 11)["X"].__value__ is int


invalid()
print_()
import_star()
stop_iteration_error()
async_gen_wrap()
unary_positive()
list_to_tuple()
type_parameters()
subscript_generic()
type_alias()
