from _support import chooser

below = chooser(1)


def bound():
    return None if below(4) == 0 else below(25) - 12


for _ in range(1500):
    items = [str(n) if below(2) else n for n in range(below(10))]
    part = slice(bound(), bound(), [None, 1, -1, 2, -2, 3, -5, 2**70][below(8)])
    chosen = range(len(items))[part]
    assert items[part] == [items[n] for n in chosen]
    assert tuple(items)[part] == tuple(items[part])

    shrunk = items.copy()
    del shrunk[part]
    assert shrunk == [item for n, item in enumerate(items) if n not in chosen]

    changed = items.copy()
    if part.step in (None, 1):
        new = ["new"] * below(5)
        changed[part] = iter(new)
        assert changed == items[: chosen.start] + new + items[chosen.start + len(chosen) :]
    else:
        changed[part] = [-n - 1 for n in chosen]
        assert changed == [-n - 1 if n in chosen else item for n, item in enumerate(items)]

items = [1, 2, 3]
items[1:2] = items
assert items == [1, 1, 2, 3, 3]
items[::-1] = items
assert items == [3, 3, 2, 1, 1]
