"""An iterator that compiled code never allocated is rebuilt where it stood, and sees its sequence change."""
from _warm import warm


def walk(items, text):
    seen = []
    for index, (item, letter) in enumerate(zip(items, text), 1):
        seen.append((index, item + 1, letter))
        for step in reversed(range(0, index, 2)):
            seen.append(step * item)
    return seen


warm(lambda: walk([1, 2, 3], "abc"))
assert walk([1, 2**70, 0.5], "abcd") == [(1, 2, "a"), 0, (2, 2**70 + 1, "b"), 0, (3, 1.5, "c"), 1.0, 0.0]
assert walk([1, 2], "é€") == [(1, 2, "é"), 0, (2, 3, "€"), 0]


def grow(items):
    for item in items:
        if item > 0:
            items.append(item - 1)
    return items


warm(lambda: grow([2]))
assert grow([20]) == list(range(20, -1, -1))


def shared(items):
    numbered = enumerate(items)
    for _, first in numbered:
        break
    rest = [pair for pair in numbered]
    items.append(0)
    return first, rest, list(numbered)


warm(lambda: shared([1, 2]))
assert shared([5, 6, 7]) == (5, [(1, 6), (2, 7)], [])


def pairs(mapping):
    for limit in range(2):
        for key, value in mapping.items():
            if value > limit:
                yield key, value * 2 + limit


warm(lambda: list(pairs({"a": 1, "b": 2})))
assert list(pairs({"a": 0.5, "b": 2**62})) == [("a", 1.0), ("b", 2**63), ("b", 2**63 + 1)]


def nested(items, text):
    backward = reversed(items)
    shared = [pair for pair in zip(text, backward)]
    return shared, [*backward], [(at, a + 1, b) for at, (a, b) in enumerate(zip(reversed(items), iter(text)))]


for typical in "ab", "é€":
    warm(lambda: nested([1, 2, 3], typical))
    assert nested([1, 2**70, 3], "a€") == ([("a", 3), ("€", 2**70)], [1], [(0, 4, "a"), (1, 2**70 + 1, "€")])
    assert nested([0.5], "xy") == ([("x", 0.5)], [], [(0, 1.5, "x")])
