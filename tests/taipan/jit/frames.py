"""Frames of compiled and inlined code can be read, written and kept."""
import sys
import time
import traceback

from _warm import count, failure, warm


def look(wanted):
    return [(frame.f_code.co_name, frame.f_lineno, dict(frame.f_locals)) for frame in (sys._getframe(1), sys._getframe(2))] if wanted else None


def inner(n, wanted):
    half = n / 2
    return look(wanted)


def outer(wanted):
    pair = (1, 2.5)
    return inner(pair[0] + 2, wanted)


warm(lambda: outer(True))
first = inner.__code__.co_firstlineno
assert outer(True) == [
    ("inner", first + 2, {"n": 3, "wanted": True, "half": 1.5}),
    ("outer", first + 7, {"wanted": True, "pair": (1, 2.5)}),
]


def overwrite(step):
    if step == 7:
        sys._getframe(1).f_locals["total"] = 1000.5


def add_up(last):
    total = 0
    for step in range(last):
        overwrite(step)
        total += step
    return total


warm(lambda: add_up(5))
assert add_up(10) == 1000.5 + 7 + 8 + 9


def kept(n):
    frame = sys._getframe()
    n += 1
    return frame, frame is sys._getframe()


warm(lambda: kept(1))
frame, is_same = kept(41)
assert is_same and frame.f_locals["n"] == 42


def divide(a, b):
    return a // b


def ratio(b):
    return divide(12, b) + 1


warm(lambda: ratio(3))
entries = traceback.extract_tb(failure(ratio, 0).__traceback__)[1:]
assert [(entry.name, entry.line) for entry in entries] == [("ratio", "return divide(12, b) + 1"), ("divide", "return a // b")]


def unbound_until(n):
    for i in range(n):
        late = i * 0.5
    return locals().get("late", "unbound")


warm(lambda: unbound_until(3))
assert (unbound_until(3), unbound_until(0)) == (1.0, "unbound")


# A call that is under way when a loop is left has no receiver, whatever its register held before.
def gather(*values):
    return values


def calls_across_yields(limit):
    for n in range(limit):
        total = (n + 1) * ((n + 2) * (n + 3))
        total = gather((yield total), 1 if n < 3 else 0.5)
    yield total


warm(lambda: list(calls_across_yields(3)))
assert list(calls_across_yields(4)) == [6, 24, 60, 120, (None, 0.5)]


restricted = {"__builtins__": {"eval": eval, "marker": "inner"}}
exec("def look_up(code): return eval(code, {})", restricted)
look_up, MARKER, LEN = restricted["look_up"], compile("marker", "", "eval"), compile("len", "", "eval")


def inherits_builtins():
    assert look_up(MARKER) == "inner" and eval(LEN, {}) is len


warm(inherits_builtins)


# A loop that does little but have its frame looked at goes back to the interpreter, though it never ends.
def looks_until_refused():
    refused, deadline = count("Refused(ExitsTooOften)"), time.monotonic() + 60
    rounds, statistics = 0, sys._jit.statistics
    while (rounds := rounds + 1) % 4096 or statistics().get("Refused(ExitsTooOften)", 0) == refused:
        assert sys._getframe().f_code is looks_until_refused.__code__
        assert time.monotonic() < deadline, "the loop stayed compiled"


if sys._jit.is_enabled():
    looks_until_refused()
