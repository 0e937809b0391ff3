"""Seeded: strided views read and write what the same slices of a list do, even where they overlap."""

from _random import Random

rng = Random(2)


def draw_slice():
    return slice(rng.getrandbits(5) - 16, rng.getrandbits(5) - 16, (1, 2, -1, -3)[rng.getrandbits(2)])


for _ in range(500):
    model = list(range(12))
    view = memoryview(bytearray(24)).cast("h")
    for index in model:
        view[index] = index
    source, target = draw_slice(), draw_slice()
    assert view[source][target].tolist() == model[source][target]
    if len(model[source]) == len(model[target]):
        model[target] = model[source]
        view[target] = view[source]
        assert list(view) == model

grid = memoryview(bytes(range(6))).cast("B", (2, 3))
assert grid[1, -1] == 5 and grid[::-1].tolist() == [[3, 4, 5], [0, 1, 2]]
assert grid.tobytes("F") == bytes([0, 3, 1, 4, 2, 5])
