"""An argument that a function rebinds or deletes dies there and then, however it is called."""
import functools
import sys
import weakref

from _warm import warm


class Thing:
    pass


def watched():
    global watcher
    thing = Thing()
    watcher = weakref.ref(thing)
    return thing


def padded(function):
    """A copy that is too long to be inlined."""
    source = f"def copy(first, thing, last=0, *, extra=0):\n{'    first += 0\n' * 130}    {function}\n    return watcher() is None"
    exec(source, globals())
    return globals().pop("copy")


def deletes(first, thing, last=0):
    del thing
    return watcher() is None


def rebinds_cell(first, thing):
    def clear():
        nonlocal thing
        thing = None

    clear()
    return watcher() is None


class Holder:
    def method(self, first, thing):
        thing = None
        return watcher() is None


functions = [deletes, rebinds_cell, padded("del thing"), padded("thing = 1"), Holder().method]
for function in functions:
    def by_position(function=function):
        assert function(0, watched())

    def by_name(function=function):
        assert function(0, thing=watched())

    def spread(function=function):
        assert function(*tuple([0, watched()])) and function(*[0, watched()])
        assert function(0, **dict(thing=watched()))

    def kept(function=function):
        thing = watched()
        before = sys.getrefcount(thing)
        assert not function(0, thing)
        assert not functools.partial(function, 0)(thing)
        assert sys.getrefcount(thing) == before

    for work in by_position, by_name, spread, kept:
        for _ in range(3000):
            work()

long = padded("del thing")


def constant_callee():
    assert long(0, watched())
    assert long(0, watched(), extra=2)


def any_callee():
    for function in functions:
        assert function(0, watched())


warm(constant_callee)
warm(any_callee)
