"""Arithmetic on long coefficients agrees with that on ints, at the sizes where the algorithms change."""

import decimal
import math
import random
import sys
from decimal import Context, Decimal

sys.set_int_max_str_digits(0)
random = random.Random(3)
exact = Context(prec=decimal.MAX_PREC, Emax=decimal.MAX_EMAX, Emin=decimal.MIN_EMIN)


def digits(most):
    """Runs of nines and zeros make carries travel, and make the estimates in a division miss."""
    length = random.randint(most // 2 + 1, most)
    run = random.choice([1, 1, 8, 16, length // 3 + 1])
    alphabet = random.choice(["0123456789", "09", "9", "0", "0459"])
    return (random.choice("1459") + "".join(digit * run for digit in random.choices(alphabet, k=length)))[:length]


def check(first, second):
    a, b, x, y = int(first), int(second), Decimal(first), Decimal(second)
    assert str(x) == first and int(x) == a and Decimal(a) == x and hash(x) == hash(a), first
    assert (x < y) == (a < b)
    assert str(exact.add(x, y)) == str(a + b) and str(exact.subtract(x, y)) == str(a - b), (first, second)
    product = exact.multiply(x, y)
    assert int(product) == a * b and int(exact.multiply(x, x)) == a * a, (first, second)
    assert tuple(map(int, exact.divmod(x, y))) == divmod(a, b), (first, second)
    assert exact.divmod(product, y) == (x, 0), (first, second)
    assert exact.divmod(exact.subtract(product, 1), y) == (exact.subtract(x, 1), exact.subtract(y, 1)), (first, second)
    places = random.randint(1, len(first) + 20)
    assert int(exact.quantize(x, Decimal(f"1e{places}"))) == round(a, -places), (first, places)
    assert str(exact.quantize(x, Decimal(f"1e-{places}"))) == f"{first}.{'0' * places}", (first, places)
    assert exact.normalize(x).as_tuple().exponent == len(first) - len(first.rstrip("0")), first


for rounds, sizes in [
    (1000, [3, 17, 33, 40, 50, 80]),
    (150, [20, 300, 700]),
    (25, [40, 2000, 3500]),
    (4, [5000, 9000]),
]:
    for _ in range(rounds):
        check(digits(random.choice(sizes)), digits(random.choice(sizes)))
check(digits(20_000), digits(2500))

for edge in (2**64, 2**115, 2**128, 10**32, 10**48):
    for step in (-1, 0, 1):
        check(str(edge + step), "1")
        check(str(edge * edge - 1), str(edge + step))

for precision in (30, 200, 1500):
    root = Context(prec=precision).sqrt(7)
    assert int(exact.scaleb(root, precision - 1)) == (math.isqrt(28 * 100 ** (precision - 1)) + 1) // 2
