"""However a frame ends, its variables are released from the last to the first."""

import sys

deaths = []


class Mortal(str):
    def __del__(self):
        deaths.append(str(self))


def returns(a):
    b, c = Mortal("b"), Mortal("c")


def raises(a):
    b, c = Mortal("b"), Mortal("c")
    raise KeyError


def yields(a):
    b, c = Mortal("b"), Mortal("c")
    yield


def escapes(a):
    b, c = Mortal("b"), Mortal("c")
    return sys._getframe()


ENDINGS = [
    lambda: returns(Mortal("a")),
    lambda: raises(Mortal("a")),
    lambda: list(yields(Mortal("a"))),
    lambda: next(yields(Mortal("a"))),
    lambda: escapes(Mortal("a")).f_lineno,
    lambda: escapes(Mortal("a")).clear(),
]
for number, ending in enumerate(ENDINGS):
    for _ in range(10):
        try:
            ending()
        except KeyError:
            pass
        assert deaths == ["c", "b", "a"], (number, deaths)
        deaths.clear()
