"""A traced function sees changes to classes and globals, and reports each line once as they happen."""

import sys


class Base:
    def name(self):
        return "base"


class Shape(Base):
    sides = 3

    def name(self):
        return super().name()


def describe(shape):
    shape.seen = scale
    sides = shape.sides
    return sides * shape.seen, shape.name(), abs(-1)


def tracer(frame, event, argument):
    if frame.f_code is describe.__code__:
        events.append((event, frame.f_lineno - frame.f_code.co_firstlineno))
        return tracer


def check(expected):
    for function in None, tracer, tracer, None, tracer:
        events.clear()
        sys.settrace(function)
        results = [describe(shape) for _ in range(30)]
        sys.settrace(None)
        assert results == [expected] * 30
        assert events == [("call", 0), ("line", 1), ("line", 2), ("line", 3), ("return", 3)] * 30 * bool(function)


events, shape, scale = [], Shape(), 1
check((3, "base", 1))
scale = 2
shape.sides = 4
check((8, "base", 1))
Shape.sides = property(lambda self: 5)
Base.name = lambda self: "changed"
check((10, "changed", 1))
abs = str
shape = type("Other", (Shape,), {"sides": 6})()
check((12, "changed", "-1"))
