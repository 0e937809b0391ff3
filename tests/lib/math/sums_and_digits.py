import math
import random
from fractions import Fraction

random = random.Random(9)

for _ in range(200):
    spread = random.choice([1, 30, 300, 900])
    terms = [math.ldexp(random.uniform(-1, 1), random.randint(-spread, spread)) for _ in range(random.randrange(20))]
    terms += [-term for term in terms[::3]]
    assert math.fsum(terms) == float(sum(map(Fraction, terms))), terms

    number = random.choice([-1, 1]) * (random.getrandbits(random.randrange(1200)) + 1)
    number = random.choice([number, 10 ** random.randrange(330), 10 ** random.randrange(330) - 1])
    digits = str(abs(number))
    assert sum(int(digit) * 10**place for place, digit in enumerate(reversed(digits))) == abs(number)
    assert int(str(number)) == int(hex(number), 0) == int(oct(number), 0) == int(bin(number), 0) == number

assert (hex(0), bin(-(2**62)), oct(8)) == ("0x0", "-0b1" + "0" * 62, "0o10")
assert math.prod([1e200, 1e100, 2, 0.5]) == 1e200 * 1e100 and math.prod([2, 3]) == 6

EDGES = [0, 1, 2**63, 2**64 - 1, 2**64 - 2]
for _ in range(2000):
    a, b = (
        sum(random.choice([*EDGES, random.getrandbits(64)]) << 64 * at for at in range(limbs))
        for limbs in (random.randint(2, 6), random.randint(1, 2))
    )
    if b:
        assert 0 <= a - a // b * b < b and -a // -b == a // b, (a, b)
    small = random.randint(-(10**6), 10**6) * 50
    assert round(small, -2) == round(Fraction(small, 100)) * 100, small
