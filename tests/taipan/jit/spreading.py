"""Arguments that are passed on with stars, and functions that are only called, need not exist until they are seen."""
import sys

from _warm import agrees, warm


def decorate(function):
    def wrapper(*args, **keywords):
        return function(*args, **keywords)

    return wrapper


def target(a, b=2, *rest, c=3, **others):
    return a, b, rest, c, others


def prefix(*args, **keywords):
    return target(0, *args, c=1, **keywords)


names = {"target": target, "wrapped": decorate(target), "prefix": prefix, "other": decorate(lambda a, c: a - c)}
for source in "wrapped(a, c=b, d=1), other(a, c=b)", "prefix(a, b, e=a)":
    agrees(names, source, (1, 2), [("x", 2.5)])
agrees(names, "prefix(a, c=1) if b else prefix(a, d=1)", (1, 0), [(1, 1)])
agrees(names, "prefix(*a, **b)", ((1, 2), {"z": 1}), [([1], {"c": 2}), ((), {1: 2}), (5, {})])
agrees(names, "{'k': a, 'j': b, 'k': 3}, [a, *(b, 1)], (a, *b)", (1, (2,)), [(1, [2]), (1, 2)])
agrees(names, "(lambda n: n + a)(b)", (1, 2), [(1.5, 2), ("x", 2)])


class Base:
    def __init__(self, a, b=2):
        self.both = a, b


class Derived(Base):
    def __init__(self, *args, **keywords):
        super().__init__(*args, **keywords)


agrees({"Derived": Derived}, "Derived(a, b=b).both", (1, 2), [("x", 2.5)])

meddle = False


def meddler(a, c):
    if meddle:
        sys._getframe(1).f_locals["keywords"]["c"] = 50
    return a + c


def twice(*args, **keywords):
    return meddler(*args, **keywords) + meddler(*args, **keywords)


def run():
    return twice(1, c=2)


warm(run)
meddle = True
assert run() == 3 + 51

adder = decorate(lambda n: n + 1)


def add():
    return adder(1)


warm(add)
adder.__closure__[0].cell_contents = lambda n: n + 2
assert add() == 3


def make(rename):
    def inner():
        pass

    if rename:
        globals()["__name__"] = "renamed"
        return inner


warm(lambda: make(False))
assert make(True).__module__ == "__main__"
