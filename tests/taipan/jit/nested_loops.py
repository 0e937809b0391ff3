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


def turns_into_ints(rounds):
    """The loop is entered with an int in a variable that its instructions have only seen as a float."""
    x, products = 1.5, []
    for _ in range(rounds):
        products.append(x * x)
        x = len(products) & 3
    return products


for rounds in 3, 50_000:
    assert {type(product) for product in turns_into_ints(rounds)[1:]} == {int}
