"""Compiled `match` statements choose the case that the interpreter chooses, and bind the same values."""
import collections.abc
import dataclasses

from _warm import outcome, warm

SOURCE = """
def choose(subject):
    match subject:
        case Pair(0, b): return "zero", b
        case Pair(a, second=Pair(b, c)): return "nested", a, b, c
        case Pair(first=a, extra=b): return "extra", a, b
        case Pair(): return "pair"
        case int(a) | str(a): return "itself", a
        case [a, b]: return "two", a, b
        case [a, *rest]: return "more", a, rest
        case {"key": a}: return "mapping", a
        case Odd(a, first=b): return "twice"
        case None: return "none"
    return "other"
"""


@dataclasses.dataclass
class Pair:
    first: object
    second: object


class Computed(Pair):
    extra = property(lambda self: 1 / self.first.real)


class Odd:
    __match_args__ = ("first",)
    first = 1


class Posing:
    __class__ = Pair
    first = second = 0


class Row:
    def __len__(self):
        return 2

    def __getitem__(self, index):
        return "ab"[index]


def make():
    exec(SOURCE, globals())
    return globals().pop("choose")


extended, bare = Pair(1, 2), Pair(1, 2)
extended.extra = 3
del bare.first
subjects = [Pair(0, 1), Pair(1, Pair(2, 3)), Pair(1, 2), extended, bare, Computed(2, 1), Computed("a", 1), Posing(), Odd()]
subjects += [1, True, 2**70, 1.5, "ab", b"ab", (1, 2), [1, 2, 3], [], range(2), {"key": 1}, {}, None, Row()]


def check(compiled):
    assert [outcome(compiled, it) for it in subjects] == [outcome(make(), it) for it in subjects]


for typical in [Pair(0, 1)], [Pair(1, Pair(2, 3)), extended], [1, "a"], [(1, 2), [1]], [Row(), {"key": 1}], subjects[:8]:
    compiled = make()
    warm(lambda: [outcome(compiled, it) for it in typical])
    check(compiled)

compiled = make()
warm(lambda: [compiled(it) for it in (Row(), Pair(0, 1))])
collections.abc.Sequence.register(Row)
Pair.__match_args__ = "second", "first"
assert compiled(Row()) == ("two", "a", "b") and compiled(Pair(1, 0)) == ("zero", 1)
check(compiled)
