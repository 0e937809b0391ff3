"""A loop over a dict needs no iterator, and still notices when the dict changes."""
import collections

from _warm import agrees, failure, warm

HOLES = dict.fromkeys(range(20), 0.5)
for key in range(0, 19, 3):
    del HOLES[key]
TYPICAL = {"a": 1, "b": 2}
OTHERS = [({},), (HOLES,), ({1: 1, 2: "x", 3: 3},), (collections.OrderedDict(b=1, a=2),)]
for source in "[k for k in a], [*a.keys()]", "[v + 1 for v in a.values()]", "[(k, v + i) for i, (k, v) in enumerate(a.items())]":
    agrees({}, source, (TYPICAL,), OTHERS)
agrees({}, "[k for k in a]", (collections.defaultdict(int, TYPICAL),), [(TYPICAL,)])
agrees({}, "[pair for pair in a]", (TYPICAL.items(),), [(HOLES.items(),), (HOLES.values(),)])


def visit(table, change):
    seen = []
    for key, value in table.items():
        change(table, key)
        seen.append(value)
    return seen


def renew(table, key):
    table["b"] = 7


def swap(table, key):
    if key == "a":
        del table["a"]
        table["c"] = 3


warm(lambda: visit(dict(TYPICAL), renew))
assert visit(dict(TYPICAL), renew) == [1, 7]
assert str(failure(visit, dict(TYPICAL), dict.pop)) == "dictionary changed size during iteration"
assert str(failure(visit, dict(TYPICAL), swap)) == "dictionary keys changed during iteration"
