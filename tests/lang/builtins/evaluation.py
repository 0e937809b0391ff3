"""eval and exec use the namespaces that they are given, or else the caller's."""

value = "global"


def caller():
    value = "local"
    exec("value = 'lost'")
    return value, eval(" \tvalue"), eval("value", {"value": 1}), eval("value", None, {"value": 2})


assert caller() == ("local", "local", 1, 2)

namespace = {}
exec(b"def f(): return len('ab')", namespace)
assert namespace["f"]() == 2 and "__builtins__" in namespace
assert eval("len", {"__builtins__": {"len": 3}}) == 3


def outer():
    captured = 0

    def inner():
        nonlocal captured
        captured += 1

    exec(inner.__code__, {}, closure=inner.__closure__)
    return captured


assert outer() == 1


def generator():
    return "result"
    yield


try:
    next(generator())
except StopIteration as stop:
    assert stop.value == "result"
else:
    raise AssertionError
