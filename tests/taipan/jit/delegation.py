"""await and yield from, in compiled code."""
import sys
import types

from _warm import failure, warm


@types.coroutine
def pause(value):
    return (yield value)


async def fibonacci(n):
    if n < 2:
        return await pause(n) if n else 0
    return await fibonacci(n - 1) + await fibonacci(n - 2)


def drive(coroutine, answer):
    try:
        asked = coroutine.send(None)
        while True:
            asked = coroutine.send(answer(asked))
    except StopIteration as stop:
        return stop.value


def walk(tree):
    total = 0
    for branch in tree:
        if isinstance(branch, list):
            total += yield from walk(branch)
        else:
            yield from (branch, -branch)
            total += branch
    return total


async def guarded(n):
    try:
        return await fibonacci(n)
    except KeyError as error:
        depth, traceback = 0, error.__traceback__
        while traceback:
            depth, traceback = depth + 1, traceback.tb_next
        return -depth


def work():
    assert drive(fibonacci(5), lambda asked: asked * 10) == 50
    assert list(walk([1, [2, [3], []], 4])) == [1, -1, 2, -2, 3, -3, 4, -4]
    assert drive(walk([1, [2, [3]]]), lambda asked: None) == 6
    coroutine = guarded(3)
    coroutine.send(None)
    assert coroutine.cr_await.cr_frame.f_locals == {"n": 3}
    assert failure(coroutine.throw, KeyError()).value == -5


warm(work)


def nested(depth):
    if depth:
        return 1 + (yield from nested(depth - 1))
    yield
    return 0


warm(lambda: drive(nested(3), lambda asked: None))
assert isinstance(failure(next, nested(5000)), RecursionError)
sys.setrecursionlimit(100_000)
assert drive(nested(50_000), lambda asked: None) == 50_000


def started():
    coroutine = fibonacci(1)
    coroutine.send(None)
    return coroutine


async def awaits_started():
    first = 1
    second = first + 1
    return first + second + await started()


def twice():
    assert "being awaited already" in str(failure(awaits_started().send, None))


warm(twice)


def origin():
    coroutine = fibonacci(0)
    coroutine.close()
    return coroutine.cr_origin


warm(origin)
sys.set_coroutine_origin_tracking_depth(1)
assert origin()[0][2] == "origin"


class Bag:
    def __iter__(self):
        yield 1
        yield 2


def emptied(bag):
    total = sum([item for item in bag])
    yield total
    yield total + 1
    total += 2
    yield from bag


bag = Bag()
warm(lambda: list(emptied(bag)))
assert list(emptied(bag)) == [3, 4, 1, 2]
Bag.__iter__ = lambda self: iter([5])
assert list(emptied(bag)) == [5, 6, 5]
