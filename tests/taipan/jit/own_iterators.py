"""Loops over inlined `__iter__` and `__next__` end, fail and let go of things as the interpreter's do."""
import traceback

from _warm import agrees, count, failure, warm


class Countdown:
    def __init__(self, left, ending=StopIteration):
        self.left, self.ending = left, ending

    def __iter__(self):
        return self

    def __next__(self):
        if self.left <= 0:
            raise self.ending
        self.left -= 1
        return self.left


class ByClass(Countdown):
    def __next__(self):
        if self.left <= 0:
            raise StopIteration
        self.left -= 1
        return 6 // (self.left - 7)


class ByInstance(Countdown):
    def __next__(self):
        if self.left <= 0:
            raise self.ending()
        self.left -= 1
        return self.left


class Wrapper:
    def __init__(self, source):
        self.source = source

    def __iter__(self):
        self.inner = iter(self.source)
        return self

    def __next__(self):
        return next(self.inner)


class Handing(Wrapper):
    def __iter__(self):
        return self.source


class Listing(Wrapper):
    def __iter__(self):
        return iter(self.source)


class Finished(StopIteration):
    pass


def keeping():
    kept.append(StopIteration())
    return kept[-1]


kept = []
endings = [StopIteration, Finished, ValueError, StopAsyncIteration, int, keeping]
agrees(globals(), "[x for x in Countdown(a, b)]", (3, StopIteration), [(2, it) for it in endings])
agrees(globals(), "[x for x in ByInstance(a, b)]", (3, StopIteration), [(2, it) for it in endings])
assert all(it.__traceback__.tb_frame.f_code.co_name == "__next__" for it in kept[2:]), "a kept exception has its traceback"
agrees(globals(), "[x for x in ByClass(a)]", (3,), [(0,), (9,), (1.5,), ("a",)])
agrees(globals(), "[x for x in Wrapper(a)]", ([1, 2],), [((),), ("ab",), (5,)])
agrees(globals(), "[x for x in Wrapper(Countdown(a, b))]", (2, StopIteration), [(2, Finished), (2, ValueError)])
agrees(globals(), "[x for x in Wrapper(1 // y for y in a)]", ([1, 2],), [([1, 0],)])
agrees(globals(), "[x for x in Handing(b(a))]", ([1, 2], iter), [([1], list), ([1], len), ([1], reversed)])
agrees(globals(), "[x for x in Listing(a)]", ([1, 2],), [((3,),), ({4: 5},), (None,)])
agrees(globals(), "(it := iter(a), next(it), [*it], [*it])[1:]", ([1, 2, 3],), [([],), ("abc",), (range(2),)])


# The loop takes the exception, not a handler around it.
def stop():
    raise StopIteration()


class Delegating(Countdown):
    def __next__(self):
        self.left -= 1
        return self.left if self.left >= 0 else stop()


def guarded(iterable):
    total = 0
    try:
        for item in iterable:
            total += item
        else:
            total += 100
    except StopIteration:
        total = -1
    return total


for make in Delegating, Countdown, ByInstance:

    def check():
        assert guarded(make(3)) == 103

    warm(check)

frames = traceback.extract_tb(failure(guarded, ByInstance(3, KeyError)).__traceback__)
assert [frame.name for frame in frames] == ["failure", "guarded", "__next__"]


# The variables of `__next__` die before the loop goes on.
class Mortal:
    def __del__(self):
        events.append("died")


class Holding(Countdown):
    def __next__(self):
        _held = Mortal()
        raise StopIteration


def drain():
    events.clear()
    for _ in Holding(0):
        pass
    events.append("after")
    assert events == ["died", "after"]


events = []
warm(drain)


# The end of such a loop is no exit.
class Short(Countdown):
    def __next__(self):
        self.left -= 1
        if self.left < 0:
            raise StopIteration
        return self.left


def total():
    assert sum([x for x in Short(3)]) == 3


warm(total)
[total() for _ in range(20_000)]
exits = count("Unsupported") + count("Raise")
[total() for _ in range(100)]
assert count("Unsupported") + count("Raise") == exits

# A class that changes in mid-loop is obeyed.
def switching(iterator, replacement):
    items = []
    for item in iterator:
        items.append(item)
        if item == 2 and replacement:
            Short.__next__ = replacement
    return items


warm(lambda: switching(Short(4), None))
assert switching(Short(4), lambda self: stop()) == [3, 2]
