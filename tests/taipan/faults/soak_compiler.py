"""Functions and classes that get hot and are then dropped leave nothing behind, machine code included.

    taipan soak_compiler.py [ROUNDS]
"""

import itertools
import sys

from _soak import soak

SOURCE = """
class Shape{n}(Base):
    def __init__(self, size): self.size{n} = size
    def area(self): return self.size{n} * {n} + self.margin
def sizes(count):
    yield from range(count)
def total(count):
    return sum(measure(Shape{n}(size)) for size in sizes(count))
"""
COUNT = 8000
numbers = itertools.count()


class Base:
    """This and `measure` outlive every class that they meet."""

    margin = 1


def measure(shape):
    return shape.area()


def churn(rounds):
    for n in itertools.islice(numbers, rounds):
        namespace = {"Base": Base, "measure": measure, "__name__": "churned"}
        exec(SOURCE.format(n=n), namespace)
        assert namespace["total"](COUNT) == n * COUNT * (COUNT - 1) // 2 + COUNT


soak(churn, 50)
assert not sys._jit.is_enabled() or sys._jit.statistics()["Compiled"] >= next(numbers) // 2
