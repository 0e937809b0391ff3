"""Copying and repeating long runs takes one reference for each place, and dropping them gives all back, last first."""

import sys

for length in 1, 2, 23, 24, 25, 27, 100:
    item = object()
    items = [item if at % 3 == 0 else at for at in range(length)]
    before, places = sys.getrefcount(item), items.count(item)
    for times in 0, 1, 2, 7:
        copy = items * times
        frozen = tuple(copy)
        assert copy == [it for _ in range(times) for it in items] == list(frozen)
        assert sys.getrefcount(item) == before + 2 * times * places
        del copy, frozen
        assert sys.getrefcount(item) == before

dropped = []


class Numbered(int):
    def __del__(self):
        dropped.append(int(self))


list(map(Numbered, range(30)))
assert dropped == list(range(30))[::-1]
