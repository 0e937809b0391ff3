"""Code is entered in the middle of loops whose instructions overlap."""
import sys


def search(limit):
    total, rest = 0, 0
    while True:
        step = 0
        while step < 7:
            step += 1
            total += step
        while rest < limit:
            rest += 1
            if rest % 3 == 0:
                break
            total += rest & 1
        else:
            return total


assert search(300_000) == 100_001 * 28 + 100_000
assert "Refused(Irreducible)" not in sys._jit.statistics()


def squares(x, rounds, found):
    """The second loop is entered with an int in a variable that its instructions have only seen as a float."""
    for _ in range(2):
        yield
    for _ in range(rounds):
        found.append(x * x)
        x = len(found) & 3


found = []
for rounds in 0, 6:
    list(squares(1.5, rounds, found))
assert repr(found) == "[2.25, 1, 4, 9, 0, 1]"
