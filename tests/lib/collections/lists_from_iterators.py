"""`list` takes what an iterator has left, and leaves it exhausted."""

from collections import deque
from itertools import repeat

for size in range(12):
    queue = deque(range(20), maxlen=size)
    queue.rotate(3)
    for skipped in range(size + 1):
        for iterator, expected in (reversed(queue), list(queue)[::-1]), (repeat(queue, size), [queue] * size):
            assert [next(iterator) for _ in range(skipped)] + list(iterator) == expected
            assert list(iterator) == []

backwards = reversed(queue)
queue.pop()
try:
    list(backwards)
except RuntimeError as error:
    assert str(error) == "deque mutated during iteration"
else:
    raise AssertionError
