"""C may overwrite an operand only if nothing else can see it."""

from _build import load

Box = load().Box


def same(value):
    return value


class Forwarding:
    def __rsub__(self, other):
        return other - 1


def check(argument):
    kept = Box()
    holder = (Box(),)
    assert (Box() - kept)[1] == 0 and (kept - Box())[0] == 0
    assert argument - kept == (0, 0) and same(kept) - same(argument) == (0, 0)
    assert holder[0] - 1 == (0, 0) and holder[0].number == 0
    assert (named := Box()) - 1 == (0, 0) and named.number == 0
    assert Forwarding().__rsub__(Box()) == (0, 0)
    kept = kept - 1
    assert kept == (0, 0)


assert Box() - 1 == (1, 0) and 1 - Box() == (0, 1)
for _ in range(20_000):
    check(Box())
