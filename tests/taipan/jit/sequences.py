"""Typed slices, string tests, extremes and loops give what the interpreter gives."""
import itertools
import math

from _warm import agrees, outcome, warm


def agrees_on_all(source, typical, *choices):
    compiled = eval(f"lambda a, b: {source}")
    warm(lambda: [compiled(*args) for args in typical])
    # Other classes come last, since they soon have the code discarded.
    usual = {tuple(map(type, args)) for args in typical}
    for args in sorted(itertools.product(*choices), key=lambda args: tuple(map(type, args)) not in usual):
        assert outcome(compiled, *args) == outcome(eval(f"lambda a, b: {source}"), *args), (source, args)


class Odd(str):
    def __eq__(self, other):
        return True

    def __lt__(self, other):
        return "odd"


BOUNDS = [1, -1, -2, 5, -9, 2**61, 0, 2**70, None, True, 1.5]
for sequence in [1, "two", 3.0], (1, "two", 3.0), "thrée":
    for source in "a[b:]", "a[1:b]", "a[::b]", "a[b::-1] + a[:1]", "(a[1:], a[::-1], a[-2:9])":
        agrees_on_all(source, [(sequence, 2)], [sequence, sequence[:0], b"abc"], BOUNDS)

TEXTS = ["a", "b", "ab", "if", "é", "€", "\U0001f600", "", None, Odd("z"), 3]
for source in "a < b", "a >= b", "a in b", "a[0] <= b[0]", "'a' <= a[0] <= 'z'", "a[0] in 'xia'", "a[0] in ''", "a in ('if', '€', '')":
    agrees_on_all(source, [("a", "bc"), ("if", "a")], TEXTS, TEXTS)
CHARACTERS = [chr(code) for code in range(300)] + TEXTS
for members in r"'\0?@a\x7fé'", r"('\0', '?', '@', 'if', '\x7f', 'é')", "{'a', '?', '', 'if', '€'}", "{'a', 3}":
    agrees_on_all(f"a in {members}", [("a", 0), ("b", 0)], CHARACTERS, [0])
for source in "a == b", "b != a":
    agrees_on_all(source, [("a", "bc"), (None, "a")], TEXTS, TEXTS)
    agrees_on_all(source, [(None, "a")], TEXTS, TEXTS)

NUMBERS = [1, 1.0, -2, 0, -0.0, 2.5, 2.0**53, 2**53 + 1, math.inf, math.nan, True, "a"]
for source in "min(a, b)", "max(a, b)", "min(a, 0, b)", "max(a, b, 1)":
    for typical in [(1, 2)], [(1, 2.5), (3.5, 2)], [(True, False)]:
        agrees_on_all(source, typical, NUMBERS, NUMBERS)


def backward(items, change):
    seen = []
    for item in reversed(items):
        seen.append(item)
        if len(seen) == 2:
            change(items)
    return seen


warm(lambda: backward([1, 2, 3], len))
assert backward([], len) == []
assert backward([1, 2, 3, 4], len) == [4, 3, 2, 1]
assert backward([1, 2, 3, 4], list.pop) == [4, 3, 2, 1]
assert backward([1, 2, 3, 4], list.clear) == [4, 3]
assert backward([1, 2, 3, 4], lambda items: items.insert(0, 0)) == [4, 3, 1, 0]
agrees(globals(), "[item + 1 for item in reversed(a)]", ([1, 2, 3],), [([1, 2.5, 3],), ([1, "a", 3],), ((1, 2),)])
agrees_on_all("[item for item in a]", [([1], 0), ((2, 3), 0), (range(2), 0)], [[], (1,), range(3), [4, 5], "ab", 3], [0])
