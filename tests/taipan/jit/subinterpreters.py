"""Code that has been replaced while it runs outlasts the compilations of another interpreter."""
import sys
from concurrent import interpreters

from _warm import warm

other = interpreters.create()


def outer(value, action):
    doubled = value + value
    return action(), doubled


def replace_and_look():
    for _ in range(200):
        list(map(outer, [1.5, "a", (1,)], [int] * 3))
    other.exec("def hot(n): return n + 1\nfor _ in range(9): sum(map(hot, range(20_000)))")
    return sys._getframe(1).f_locals["doubled"]


warm(lambda: list(map(outer, [1] * 4, [int, list, dict, set])))
assert list(map(outer, [21], [replace_and_look])) == [(42, 42)]
other.close()
