"""A generator that is inlined into what drains it behaves as a real one, however it ends."""
import asyncio
import sys
import traceback

from _warm import agrees, failure, warm

NUMBERS = [3, 1, 4, 1, 5]
ODD = [([],), ([2, 2.5, 1],), ([1, "x"],), ([1, True, 2**62, 2**62, 2**62, 2**70],), ((7, 8),)]


def pairs(items):
    previous = 0
    for item in items:
        yield previous
        yield item
        previous = item
    return "ignored"


for consumer in "sum", "max", "list", "tuple", "any":
    agrees({}, f"{consumer}(x * 2 for x in a)", (NUMBERS,), ODD)
agrees({}, "min(x - b for x in a for _ in (1, 2) if x != b)", (NUMBERS, 1), [([1], 1), ([4, 0.5], 1)])
agrees({}, "sum(x > 1 for x in a), all(x for x in a)", (NUMBERS,), [([0, 5],)])
agrees({}, "'-'.join(x[0] for x in a)", (["ab", "cd"],), [(["ab", b"cd"],), (["ab", ""],)])
agrees({}, "sorted((-x for x in a), key=abs)", (NUMBERS,), [([2, 1.5],)])
agrees({}, "sum(x / 10 for x in a), max(x / 2 for x in a)", (NUMBERS,), [([1e17, 1, 1e-300, -1e17],), (range(5000),)])
agrees({}, "list(set(x for x in a)), min(x for x in a)", (["b", "a"],), [(["b", 1],), (["b", []],)])
agrees({}, "next((x for x in a if x > b), None)", (NUMBERS, 3), [(NUMBERS, 9), ([1, 4.5], 3)])
agrees({}, "(c := [0]).extend(x + len(c) for x in a), c", (NUMBERS,), [([1, 2.5, 3],)])
agrees({"pairs": pairs}, "[x + 1 for x in pairs(a)], sum(pairs(a))", (NUMBERS,), ODD[1:3])


def look(x):
    if x == 9:
        return sys._getframe(1)
    return 10 // x


def looked(items):
    return list(look(x) for x in items)


warm(lambda: looked(NUMBERS))
frame = looked([1, 9, 2])[1]
assert frame.f_code.co_name == "<genexpr>" and set(frame.f_locals) == {".0", "x"}
entries = traceback.extract_tb(failure(looked, [1, 0]).__traceback__)
assert [entry.name for entry in entries] == ["failure", "looked", "<genexpr>", "look"]


def stop_at(items):
    return list(next(item) for item in items)


warm(lambda: stop_at([iter(NUMBERS)] * 3))
assert str(failure(stop_at, [iter(NUMBERS)] * 6)) == "generator raised StopIteration"

events = []


class Noisy:
    def __del__(self):
        events.append("died")


def holding(make):
    held = make()
    yield 1
    yield 2


def first(make, limit):
    for item in holding(make):
        if item >= limit:
            break
        events.append(item)
    events.append("after")


warm(lambda: (first(list, 2), first(list, 3), events.clear()))
for limit, expected in (2, [1, "died", "after"]), (3, [1, 2, "died", "after"]), (1.5, [1, "died", "after"]):
    events.clear()
    first(Noisy, limit)
    assert events == expected, events

SCALE = 1


def rescale(x):
    if x == 9:
        globals()["SCALE"] = 100
    return x


def scaled(items):
    total = 0
    for x in (item * SCALE for item in items):
        total += rescale(x)
    return total


warm(lambda: scaled(NUMBERS))
assert scaled([1, 9, 2]) == 210


async def half(n):
    if n == 7:
        await asyncio.sleep(0)
    return 12 // n


async def halves(numbers):
    total = 0
    for n in numbers:
        total += await half(n) + await half(1)
    return total


def drive(coroutine):
    for steps in range(9):
        try:
            coroutine.send(None)
        except StopIteration as stop:
            return stop.value, steps


warm(lambda: drive(halves([1, 2])))
assert drive(halves([1, 7, 0.5])) == (73.0, 1)
entries = traceback.extract_tb(failure(drive, halves([1, 0])).__traceback__)
assert [entry.name for entry in entries] == ["failure", "drive", "halves", "half"]
waiting = halves([1, 7])
waiting.send(None)
assert waiting.cr_await.cr_frame.f_locals == {"n": 7}
waiting.close()
