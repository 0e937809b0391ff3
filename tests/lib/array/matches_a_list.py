"""Seeded: slicing, assigning and deleting do to an array what they do to a list."""

from _random import Random
from array import array

rng = Random(5)

for typecode in "bHid" * 100:
    model = list(range(rng.getrandbits(4)))
    items = array(typecode, model)
    where = slice(rng.getrandbits(5) - 16, rng.getrandbits(5) - 16, (1, 1, 2, -3)[rng.getrandbits(2)])
    assert items[where].tolist() == model[where]
    if rng.getrandbits(1):
        del items[where], model[where]
    elif where.step == 1:
        items[where], model[where] = items, model
    else:
        items[where], model[where] = items[where][::-1], model[where][::-1]
    items *= 3
    assert list(items) == model * 3

items = array("i", [1])
with memoryview(items):
    try:
        items.append(2)
    except BufferError:
        pass
assert items == array("d", [1.0])
