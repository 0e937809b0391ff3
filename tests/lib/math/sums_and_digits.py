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
