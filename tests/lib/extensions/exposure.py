"""C reads numbers out of nested lists and tuples, including those stored after it first saw them."""

import bisect
import heapq
import itertools
import random

from _build import load

total = load().total
random.seed(5)


def make(depth):
    if depth == 0 or random.random() < 0.3:
        return random.choice([random.randint(-9, 300), random.randint(-(2**40), 2**40), random.randint(-99, 99) / 4])
    return random.choice([list, tuple])(make(depth - 1) for _ in range(random.randrange(5)))


def expected(value):
    return sum(map(expected, value)) if isinstance(value, list | tuple) else value


changes = [
    lambda items: items.append(make(2)),
    lambda items: items.insert(0, make(2)),
    lambda items: items.extend(make(1) for _ in range(3)),
    lambda items: items.__iadd__([make(1), 7_000]),
    lambda items: items.__setitem__(slice(0, 1), [make(2), 0.5]),
    lambda items: items.__setitem__(-1, make(2)),
    lambda items: items.sort(key=expected),
    lambda items: items.__imul__(2),
    lambda items: items.extend(range(1000, 1003)),
    lambda items: items.extend({0.5: 1, 2000: 2}),
    lambda items: items.__init__(b"ab"),
]
for _ in range(300):
    items = [make(3), make(0)]
    outer = (items, make(2))
    for change in random.sample(changes, 4):
        assert total(outer) == expected(outer)
        change(items)
    assert total(outer) == expected(outer)

assert total(2**100) == 2.0**100 and total(-(2**62)) == -(2.0**62) and total(1e300) == 1e300


def are_identical(a, b):
    return a is b and id(a) == id(b)


for number in [3, 1000, 2.5, 2**50] * 500:
    kept = [number]
    total(kept)
    assert are_identical(kept[0], number) and not are_identical(kept[0], number + 1)

counts = [0, 0.0]
for step in range(5000):
    counts[0] += step
    counts[1] += 0.5
    assert total(counts) == counts[0] + counts[1]

# An iterator may fill its last tuple again.
numbers = range(1000, 1006)
for make_iterator in [
    lambda: zip(numbers, numbers),
    lambda: enumerate(numbers, 1000),
    lambda: iter(dict.fromkeys(numbers, 0.5).items()),
    lambda: reversed(dict.fromkeys(numbers, 0.5).items()),
    lambda: itertools.product(numbers, numbers),
    lambda: itertools.combinations(numbers, 2),
    lambda: itertools.combinations_with_replacement(numbers, 2),
    lambda: itertools.permutations(numbers, 2),
    lambda: itertools.pairwise(numbers),
    lambda: itertools.zip_longest(numbers, numbers),
    lambda: itertools.batched(numbers, 2),
]:
    assert list(map(total, make_iterator())) == list(map(sum, make_iterator()))

queue = [1000]
for change in [heapq.heappush, heapq.heapreplace, heapq.heappushpop, bisect.insort] * 100:
    assert total(queue) == sum(queue)
    change(queue, random.randrange(1000, 9000))

big = 2**70
for _ in range(2000):
    assert total(big) == float(big)
    big += 2**60


def count_in_a_cell():
    count = 0

    def add(n):
        nonlocal count
        for _ in range(n):
            count += 1

    for expected in 20_000, 40_000, 60_000:
        add(20_000)
        assert total(add.__closure__) == expected
    add.__closure__[0].cell_contents = [0.5, 1000]
    assert total(add.__closure__) == 1000.5


count_in_a_cell()
