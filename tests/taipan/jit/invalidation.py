"""Whatever compiled code takes for a constant can change, even while that code is running."""
import gc
import weakref

from _warm import warm

LIMIT = [10]


class Shape:
    sides = 4

    def area(self):
        return 1

    @property
    def name(self):
        return "shape"


class Square(Shape):
    pass


class Other:
    sides, name = 9, "other"

    def area(self):
        return 9


def scaled(n, factor=2, *, offset=0):
    return n * factor + offset


def observe(item, change):
    before = item.area(), item.sides, item.name, LIMIT[0], scaled(1)
    change()
    return before, (item.area(), item.sides, item.name, LIMIT[0], scaled(1))


def check(change, *after):
    item = Square()
    warm(lambda: observe(item, int))
    before = observe(item, int)[0]
    assert observe(item, lambda: change(item)) == (before, after), after


pristine = observe.__code__
for change, *after in [
    (lambda item: setattr(Shape, "area", lambda self: 2), 2, 4, "shape", 10, 2),
    (lambda item: setattr(Square, "sides", 5), 2, 5, "shape", 10, 2),
    (lambda item: Shape.name.__init__(lambda self: "renamed"), 2, 5, "renamed", 10, 2),
    (lambda item: globals().update(LIMIT=[11]), 2, 5, "renamed", 11, 2),
    (lambda item: setattr(scaled, "__defaults__", (3,)), 2, 5, "renamed", 11, 3),
    (lambda item: scaled.__kwdefaults__.update(offset=4), 2, 5, "renamed", 11, 7),
    (lambda item: setattr(scaled, "__code__", (lambda n, factor=0, *, offset=0: -1).__code__), 2, 5, "renamed", 11, -1),
    (lambda item: setattr(item, "area", lambda: 3), 3, 5, "renamed", 11, -1),
    (lambda item: setattr(item, "__class__", Other), 9, 9, "other", 11, -1),
    (lambda item: setattr(Square, "__bases__", (Other,)), 9, 5, "other", 11, -1),
]:
    observe.__code__ = pristine.replace()
    check(change, *after)


# A constant that is an argument outlives the rebinding of its global.
TEXT = "".join(["con", "stant"])


def rebind(text, now):
    if now:
        exec("global TEXT; TEXT = None")
    return len(text), str.upper(text)


def pass_constant(now):
    return rebind(*[TEXT, now]) if now is None else rebind(TEXT, now)


warm(lambda: pass_constant(False))
assert pass_constant(True) == (8, "CONSTANT")


# Compiled code keeps nothing alive.
def read(item):
    return item.value + item.twice()


def make_class():
    class Temporary:
        value = 1

        def twice(self):
            return 2

    warm(lambda: read(Temporary()))
    return weakref.ref(Temporary)


reference = make_class()
gc.collect()
assert reference() is None


# A callee that is known only by its code may be followed by one with no closure.
def apply_all(function, items):
    total = 0
    for item in items:
        total += function(item) + len(repr(item))
    return total


def adder(amount):
    return lambda item: item + amount


warm(lambda: apply_all(adder(1), [1, 2]))
assert (apply_all(adder(5), [1, 2]), apply_all(lambda item: item, [1, 2])) == (15, 5)
